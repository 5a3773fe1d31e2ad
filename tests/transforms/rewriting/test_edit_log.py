"""What one editor hands on to the next, and what is verified after them."""

from contextlib import nullcontext

import pytest
from xdsl.utils.exceptions import VerifyException

from xdsl_ge.dialects.ir.builder import GraphBuilder, new_node
from xdsl_ge.dialects.ir.graph import GraphOp
from xdsl_ge.dialects.ir.literals import to_attribute
from xdsl_ge.dialects.ir.types import tensor
from xdsl_ge.transforms import GraphEditor
from xdsl_ge.transforms.rewriting.edit_log import logging_edits, subgraphs_of, verify_edits

TYPE = tensor([2, 2], "f32")
BAD_PERM = to_attribute([0, 0])


def transpose(name, value):
    return new_node("TransposeD", name, [value], [TYPE], attributes={"perm": to_attribute([1, 0])})


def branch(name):
    data = new_node("Data", "x", [], [TYPE])
    return GraphOp(name, [data, transpose("inner", data.outputs[0])])


class Sample:
    def __init__(self):
        g = GraphBuilder()
        self.x = g.data("x", TYPE)
        g.output(self.x)
        self.graph, self.module = g.graph, g.module()
        self.branch = branch("then")
        self.parent = new_node("If", "if", [self.x], subgraphs=[self.branch, branch("else")])
        self.first = transpose("first", self.x)
        self.second = transpose("second", self.first.outputs[0])
        with GraphEditor(self.graph) as editor:
            for node in (self.parent, self.second, self.first):
                editor.insert(node, self.x.op)
        self.inner = self.branch.nodes()[1]
        self.module.verify()


def spoil_subgraph_directly(s, editor):
    s.inner.attributes["perm"] = BAD_PERM
    editor.notify_changed(s.parent)


def spoil_subgraph(s, _):
    with GraphEditor(s.branch) as editor:
        editor.set_attribute(s.inner, "perm", BAD_PERM)


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda s, e: e.set_attribute(s.first, "perm", BAD_PERM), "not a permutation"),
        (lambda s, e: e.insert(new_node("Identity", "new"), s.first), "takes 1 input"),
        (lambda s, e: e.order(s.inner, s.first), "not the result of a node of this graph"),
        (lambda s, e: e.order(s.second, s.first), "illegal cycle"),
        (lambda s, e: setattr(s.second, "node_name", "first"), "two nodes are named"),
        (lambda s, e: e.refine(s.x, tensor([2, 3], "f32")), "gives shape"),
        (spoil_subgraph_directly, "not a permutation"),
        (spoil_subgraph, "not a permutation"),
    ],
)
def test_what_an_edit_spoils_is_refused(edit, message):
    s = Sample()
    with logging_edits(s.module, is_verified=True):
        with GraphEditor(s.graph) as editor:
            edit(s, editor)
        with GraphEditor(s.graph) as editor:
            editor.insert(new_node("NoOp", "later"), s.first)
        with pytest.raises(VerifyException, match=message):
            verify_edits(s.module)


@pytest.mark.parametrize("is_verified", [True, False, None])
def test_an_untouched_node_is_skipped_only_in_a_verified_module_with_a_log(is_verified):
    s = Sample()
    s.first.attributes["perm"] = BAD_PERM
    log = nullcontext() if is_verified is None else logging_edits(s.module, is_verified)
    with log, nullcontext() if is_verified else pytest.raises(VerifyException):
        verify_edits(s.module)


def test_an_editor_knows_the_names_that_earlier_ones_took_and_freed():
    s = Sample()
    with logging_edits(s.module, is_verified=True):
        with GraphEditor(s.graph) as editor:
            editor.insert(new_node("NoOp", "new"), s.first)
        with GraphEditor(s.graph) as editor:
            editor.erase(s.second)
        with GraphEditor(s.graph) as editor:
            added = [editor.insert(new_node("NoOp", name), s.first) for name in ("new", "second")]
    assert [node.node_name for node in added] == ["new_1", "second"]


def test_a_graph_may_get_its_first_subgraphs():
    s, branches = Sample(), [branch("a"), branch("b")]
    with logging_edits(s.module, is_verified=True):
        with GraphEditor(s.branch) as editor:
            editor.insert(new_node("If", "if", s.inner.outputs, subgraphs=branches), s.inner)
        assert subgraphs_of(s.branch) == branches
