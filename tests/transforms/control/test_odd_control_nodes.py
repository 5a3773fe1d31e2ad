"""A Switch or a Merge with unusual ports still verifies, and the passes leave it alone."""

import pytest
from support import apply_passes

from xdsl_ge.dialects.ge import GraphBuilder, new_node, tensor
from xdsl_ge.dialects.ir.literals import new_string

PAIR = tensor([2], "f32")


def count_after(name, g, kind):
    module = g.module()
    apply_passes(module, name)
    return sum(node.kind == kind for node in g.graph.nodes())


@pytest.mark.parametrize(("inputs", "left"), [(0, 2), (1, 2), (2, 1), (3, 2)])
def test_only_switches_of_two_inputs_merge(inputs, left):
    g = GraphBuilder()
    x, p = g.data("x", PAIR), g.data("p", tensor([], "bool"))
    original = {"original_type": new_string("Switch")}
    switches = [
        new_node("FrameworkOp", name, [x, p, x][:inputs], [PAIR, PAIR], attributes=original)
        for name in "ab"
    ]
    g.graph.block.add_ops(switches)
    g.output(*[switch.outputs[0] for switch in switches])
    assert count_after("merge-routes", g, "Switch") == left


@pytest.mark.parametrize(
    ("index", "left"),
    [(tensor([], "i32"), 0), (tensor(None, "undefined"), 1), (tensor([2], "i32"), 1)],
)
def test_a_merge_stays_unless_a_constant_can_give_its_index(index, left):
    g = GraphBuilder()
    merge = new_node("Merge", "m", [g.data("x", PAIR)], [PAIR, index])
    g.graph.block.add_op(merge)
    g.output(*merge.outputs)
    assert count_after("remove-dead-branches", g, "Merge") == left
