"""A seeded training graph in which each of the four passes finds work: training_graph.py NODES OUT

It is for timing, not for running: the shapes of its convolutions are drawn at random.
"""

import gc
import random
import sys
from collections.abc import Sequence
from functools import cache

from shapes import packed
from xdsl.dialects.builtin import ModuleOp

from xdsl_ge.dialects.ge import (
    GraphBuilder,
    GraphOp,
    NodeOp,
    Port,
    Tensor,
    TensorType,
    tensor,
    to_attribute,
)
from xdsl_ge.dialects.ir.ports import REF_PORT_INDEX, MetaAttr, PortsAttr
from xdsl_ge.formats import save

_BATCH = 8
_SIDES = (7, 14, 28, 56)
_CHANNELS = range(16, 513, 16)
_NODES_PER_LAYER = 12
_STACK_HANDLE = tensor([2], "resource")


def training_graph(nodes: int, seed: int = 0) -> ModuleOp:
    draw, g = random.Random(seed), GraphBuilder()
    x = g.data("image", _image(side=56, channels=64))
    rate, depth = g.data("rate", tensor([], "f16")), g.data("depth", tensor([], "i32"))
    updates: list[NodeOp] = []
    for layer in range(max(nodes // _NODES_PER_LAYER, 1)):
        scope = f"network/layer_{layer}_{draw.randrange(10_000):04}"
        result = _image(draw.choice(_SIDES), draw.choice(_CHANNELS))
        weight = g.variable(f"{scope}/weight", _filter(x.type, result))
        x = _forward(g, scope, x, weight, result)
        gradient = _gradient(g, scope, _through_stack(g, scope, x, depth), weight.type)
        updates.append(_update(g, scope, weight, gradient, rate))
    g.output(x, after=[g.node("NoOp", "train", after=updates)])
    _add_bookkeeping(g.graph)
    return g.module()


def _image(side: int, channels: int) -> TensorType:
    return tensor([_BATCH, side, side, channels], "f16", "NHWC")


def _filter(source: TensorType, result: TensorType) -> TensorType:
    return tensor([3, 3, source.shape[-1], result.shape[-1]], "f16", "HWCN")


def _forward(g: GraphBuilder, scope: str, x: Tensor, weight: Tensor, result: TensorType) -> Tensor:
    """A transpose before a TransData, for `transpose-transdata`."""
    inputs = {"x": packed(g, scope, x), "filter": weight}
    window = {"strides": [1] * 4, "pads": [1] * 4, "data_format": "NHWC"}
    convolution = g.node("Conv2D", f"{scope}/conv", inputs, {"y": result}, **window)
    return g.node("Relu", f"{scope}/relu", {"x": convolution.outputs[0]}, {"y": result}).outputs[0]


def _through_stack(g: GraphBuilder, scope: str, x: Tensor, depth: Tensor) -> Tensor:
    """A push and a pop that nothing orders, for `resource-pair-add-control`."""
    stack = g.op("Stack", f"{scope}/stack", [depth], _STACK_HANDLE)
    g.op("StackPush", f"{scope}/StackPushV2", [stack, x], x.type)
    return g.op("StackPop", f"{scope}/StackPopV2", [stack], x.type)


def _gradient(g: GraphBuilder, scope: str, x: Tensor, type: TensorType) -> Tensor:
    """An empty tensor, for `replace-with-empty-const`."""
    empty = g.op("SliceD", f"{scope}/empty", [x], offsets=[0] * 4, size=[0, *x.type.shape[1:]])
    inputs = {"x": x, "out_backprop": empty}
    return g.node("Conv2DBackpropFilter", f"{scope}/gradient", inputs, {"y": type}).outputs[0]


def _update(g: GraphBuilder, scope: str, weight: Tensor, gradient: Tensor, rate: Tensor) -> NodeOp:
    """Two writes for `variable-prepare`: one ref is known by its name, and one by its mark."""
    velocity = g.variable(f"{scope}/velocity", weight.type)
    inputs = {"var": weight, "accum": velocity, "lr": rate, "grad": gradient, "momentum": rate}
    update = g.node("ApplyMomentum", f"{scope}/update", inputs, {"var": weight.type})
    update.set_input_port(1, update.input_ports[1].with_attr(REF_PORT_INDEX, to_attribute([1])))
    return update


def _add_bookkeeping(graph: GraphOp) -> None:
    """What real dumps note of the model and at both ends of an edge, which a writer must keep."""

    def noted(ports: Sequence[Port], values: Sequence[Tensor]) -> list[Port]:
        pairs = zip(ports, values, strict=True)
        return [port._replace(meta=_notes(value.type)) for port, value in pairs]

    graph.model = MetaAttr.of({"name": to_attribute("training")}, {})
    for node in graph.nodes():
        node.ports_attr = PortsAttr.of(
            noted(node.input_ports, node.inputs), noted(node.output_ports, node.outputs)
        )


@cache
def _notes(type: TensorType) -> MetaAttr | None:
    if type.layout in ("NCHW", "NC1HWC0") or type == _STACK_HANDLE:
        return None  # These stand for what GE itself adds, and has not described yet.
    fields = {"device_type": "NPU", "real_dim_cnt": len(type.shape)}
    origin = {
        "origin_shape": type.shape,
        "origin_format": type.layout,
        "origin_data_type": f"DT_{type.dtype.name}",
    }
    return MetaAttr.of(
        *({key: to_attribute(value) for key, value in part.items()} for part in (fields, origin))
    )


if __name__ == "__main__":
    gc.disable()
    save(training_graph(int(sys.argv[1])), sys.argv[2])
