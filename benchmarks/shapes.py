"""Graphs of awkward shapes: shapes.py SHAPE NODES OUT"""

import sys
from collections.abc import Callable

from xdsl.dialects.builtin import ModuleOp

from xdsl_ge.dialects import ops
from xdsl_ge.dialects.ge import GraphBuilder, GraphOp, Tensor, producer, tensor
from xdsl_ge.formats import save

_VECTOR = tensor([4], "f32")
_WEIGHT_BYTES_PER_NODE = 5_000


def packed(g: GraphBuilder, scope: str, x: Tensor) -> Tensor:
    """An NHWC image as NC1HWC0, by way of NCHW."""
    n, h, w, c = x.type.shape
    planes = tensor([n, c, h, w], x.type.dtype, "NCHW")
    blocks = tensor([n, -(-c // 16), h, w, 16], x.type.dtype, "NC1HWC0")
    x = g.op("TransposeD", f"{scope}/transpose", [x], planes, perm=[0, 3, 1, 2])
    return g.op("TransData", f"{scope}/pack", [x], blocks, src_format="NCHW", dst_format="NC1HWC0")


def chain(g: GraphBuilder, nodes: int) -> None:
    x = g.data("x", _VECTOR)
    for n in range(nodes):
        x = g.op(("Relu", "Identity", "Neg")[n % 3], f"n{n}", [x])
    g.output(x)


def consumers(g: GraphBuilder, nodes: int) -> None:
    """One value that half the nodes use, and one node that uses the other half."""
    x = g.data("x", tensor([1, 2, 2, 16], "f16", "NHWC"))
    g.output(*[packed(g, f"n{n}", x) for n in range(nodes // 2)])


def control_inputs(g: GraphBuilder, nodes: int) -> None:
    x = g.data("x", _VECTOR)
    writes = [g.op("Assign", f"a{n}", [g.variable(f"v{n}", _VECTOR), x]) for n in range(nodes // 2)]
    g.output(x, after=[g.node("NoOp", "train", after=map(producer, writes))])


def subgraphs(g: GraphBuilder, nodes: int) -> None:
    def branch(name: str) -> GraphOp:
        inner = GraphBuilder(name)
        chain(inner, 18)
        return inner.graph

    condition, x = g.data("condition", tensor([], "bool")), g.data("x", _VECTOR)
    for n in range(max(nodes // 40, 1)):
        branches = [branch(f"then{n}"), branch(f"else{n}")]
        x = g.node("If", f"if{n}", [condition, x], [_VECTOR], subgraphs=branches).outputs[0]
    g.output(x)


def ref_chain(g: GraphBuilder, nodes: int) -> None:
    x = g.data("x", _VECTOR)
    ref = g.op("Assign", "init", [g.variable("v", _VECTOR), x])
    for n in range(nodes):
        ref = g.node("AssignAdd", f"a{n}", {"ref": ref, "value": x}, {"ref": _VECTOR}).outputs[0]
    g.output(ref)


def distinct_shapes(g: GraphBuilder, nodes: int) -> None:
    types = [
        tensor([1, n % 7 + 1, n // 448 + 1, n // 7 % 64 + 1], "f16", "NHWC")
        for n in range(nodes // 3)
    ]
    g.output(*[packed(g, f"n{n}", g.data(f"x{n}", type)) for n, type in enumerate(types)])


def symbolic_shapes(g: GraphBuilder, nodes: int) -> None:
    """A sequence that grows with each layer, and is reshaped by way of its own shape."""
    x, step = g.data("x", tensor(["batch", "length", 8], "f32")), tensor(["batch", 1, 8], "f32")
    token, last = g.data("token", step), g.const("last", tensor([2], "i32"), [2, 4])
    for _ in range(nodes // 8):
        longer = ops.ConcatD(x, token, concat_dim=1)
        leading = ops.SliceD(ops.Shape(longer), offsets=[0], size=[2])
        heads = ops.Reshape(longer, ops.ConcatD(leading, last, concat_dim=0))
        x = ops.Relu(ops.FlattenV2(ops.Tanh(heads), axis=2))
    g.output(x)


def weights(g: GraphBuilder, nodes: int) -> None:
    """125 constants, which weigh 500 MB where other shapes have 100,000 nodes."""
    type = tensor([nodes * _WEIGHT_BYTES_PER_NODE // 125], "i8")
    x = g.data("x", type)
    for n in range(125):
        x = g.op("Add", f"a{n}", [x, g.const(f"w{n}", type, bytes([n]) * type.size)])
    g.output(x)


SHAPES: dict[str, Callable[[GraphBuilder, int], None]] = {
    shape.__name__.replace("_", "-"): shape
    for shape in (
        *(chain, consumers, control_inputs, subgraphs, ref_chain),
        *(distinct_shapes, symbolic_shapes, weights),
    )
}


def build(shape: str, nodes: int) -> ModuleOp:
    g = GraphBuilder()
    SHAPES[shape](g, nodes)
    return g.module()


if __name__ == "__main__":
    save(build(sys.argv[1], int(sys.argv[2])), sys.argv[3])
