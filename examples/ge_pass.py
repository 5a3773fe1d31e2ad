"""A pass for GE's Python API, with a mistake that docs/how-to/ge-python-passes.md finds."""

from ge.es.nn import LeakyRelu, Relu
from ge.passes import PassStage, PatternFusionPass, pattern, register_fusion_pass


@register_fusion_pass(name="DropLeakyRelu", stage=PassStage.BEFORE_INFER_SHAPE)
class DropLeakyRelu(PatternFusionPass):
    """A Relu hides what a LeakyRelu did before it."""

    @pattern
    def both(self, inputs):
        return Relu(LeakyRelu(inputs[0], negative_slope=0.1))

    def replacement(self, inputs):
        return Relu(inputs[0])
