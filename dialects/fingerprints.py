"""Keys that are equal for nodes that do the same, whatever their names and bookkeeping."""

from xdsl.ir import Attribute

from .attributes import DenseAttr
from .node import NodeOp
from .ports import PARENT_INDEX
from .text import TextCache

_WITHOUT_EFFECT_ON_VALUES = frozenset({PARENT_INDEX, "_node_need_compile", "fusion_scope"})


class Fingerprints:
    def __init__(self) -> None:
        self._texts = TextCache()

    def attribute(self, attr: Attribute) -> object:
        # Text tells -0.0 from 0.0, and finds NaN equal to itself.
        return (attr.type, attr.content) if type(attr) is DenseAttr else self._texts.value(attr)

    def attributes(self, node: NodeOp) -> tuple[tuple[str, object], ...]:
        keys = sorted(node.attributes.keys() - _WITHOUT_EFFECT_ON_VALUES)
        return tuple([(key, self.attribute(node.attributes[key])) for key in keys])
