"""Each pass leaves alone the node that it would rewrite, once that node is opaque."""

import pytest
from support import apply_passes

from xdsl_ge.dialects.ir.builder import GraphBuilder
from xdsl_ge.dialects.ir.literals import to_attribute
from xdsl_ge.dialects.ir.types import tensor
from xdsl_ge.formats.mlir.text import print_mlir

NCHW, NHWC = tensor([1, 16, 2, 2], "f16", "NCHW"), tensor([1, 2, 2, 16], "f16", "NHWC")
PACKED = tensor([1, 1, 2, 2, 16], "f16", "NC1HWC0")
PAIR, EMPTY = tensor([2], "f32"), tensor([0], "f32")


def transposed_then_packed(g):
    transposed = g.op("TransposeD", "a", [g.data("x", NHWC)], NCHW, perm=[0, 3, 1, 2])
    return [g.op("TransData", "b", [transposed], PACKED)]


def unpacked_then_transposed(g):
    unpacked = g.op("TransData", "a", [g.data("x", PACKED)], NCHW)
    return [g.op("TransposeD", "b", [unpacked], NHWC, perm=[0, 2, 3, 1])]


def unpacked_then_packed(g):
    unpacked = g.op("TransData", "a", [g.data("x", PACKED)], NCHW)
    return [g.op("Neg", "n", [g.op("TransData", "b", [unpacked], PACKED)], PACKED)]


def relu_between_conversions(g):
    unpacked = g.op("TransData", "u", [g.data("x", PACKED)], NCHW)
    return [g.op("TransData", "p", [g.op("Relu", "a", [unpacked], NCHW)], PACKED)]


def stored_and_packed(g):
    variable = g.variable("w", NCHW)
    value = g.op("TransData", "u", [g.data("x", PACKED)], NCHW)
    stored = g.op("Assign", "a", [variable, value], NCHW)
    return [g.op("Neg", "n", [g.op("TransData", "b", [stored], PACKED)], PACKED)]


def twins(g, **attributes):
    x = g.data("x", PAIR)
    return [g.op("Add", "sum", [g.op("Relu", n, [x], PAIR, **attributes) for n in "ab"], PAIR)]


def stateless_twins(g):
    return twins(g, _stateless=True)


def unused_relu(g):
    g.op("Relu", "a", [x := g.data("x", PAIR)], PAIR)
    return [x]


def unused_ref_identity(g):
    g.op("RefIdentity", "a", [x := g.data("x", PAIR)], PAIR)
    return [x]


def identity(g):
    return [g.op("Neg", "n", [g.op("Identity", "a", [g.data("x", PAIR)], PAIR)], PAIR)]


def empty_result(g):
    return [g.op("Relu", "a", [g.data("x", EMPTY)], EMPTY)]


def empty_operand(g):
    return [g.op("ConcatD", "a", [g.data("x", PAIR), g.data("e", EMPTY)], PAIR, concat_dim=0, N=2)]


def cast_constant(g):
    return [g.op("Cast", "a", [g.const("c", PAIR, [1.0, 2.0])], tensor([2], "f16"))]


CASES = [
    ("transpose-transdata", transposed_then_packed, "ab"),
    ("transdata-transpose", unpacked_then_transposed, "ab"),
    ("ge-simplify", unpacked_then_packed, "ab"),
    ("propagate-layouts", relu_between_conversions, "a"),
    ("variable-layout", stored_and_packed, "ab"),
    ("ge-cse", twins, ["ab"]),
    ("ge-cse", stateless_twins, ["ab"]),
    ("ge-prune", unused_relu, "a"),
    ("ge-prune", unused_ref_identity, "a"),
    ("remove-identity", identity, "a"),
    ("replace-with-empty-const", empty_result, "a"),
    ("drop-empty-concat-operands", empty_operand, "a"),
    ("fold-constants", cast_constant, "a"),
]


def is_rewritten(name, build, spoilt):
    g = GraphBuilder()
    g.output(*build(g))
    for node in g.graph.nodes():
        if node.node_name in spoilt:
            node.attributes["unheard_of"] = to_attribute(7)
        assert (node.misfit is not None) == (node.node_name in spoilt), node.misfit
    module = g.module()
    return print_mlir(module) != print_mlir(apply_passes(module, name))


@pytest.mark.parametrize(("name", "build", "choices"), CASES)
def test_an_opaque_node_stops_the_rewrite(name, build, choices):
    assert is_rewritten(name, build, set())
    for spoilt in choices:
        assert not is_rewritten(name, build, set(spoilt)), spoilt
