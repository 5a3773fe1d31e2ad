"""The editor among xDSL's own edits and listeners, and what a pass reports."""

from itertools import product

import pytest
from xdsl.context import Context
from xdsl.pattern_rewriter import PatternRewriter, PatternRewriterListener
from xdsl.rewriter import Rewriter
from xdsl.utils.exceptions import PassFailedException

from xdsl_ge.dialects.ir.builder import GraphBuilder, new_node
from xdsl_ge.dialects.ir.literals import TRUE, to_attribute
from xdsl_ge.dialects.ir.types import tensor
from xdsl_ge.transforms import GraphEditor, GraphPass, Optimize, Prune
from xdsl_ge.transforms.rewriting.pattern_editor import editor_for

TYPE = tensor([4], "f32")


class Sample:
    def __init__(self):
        g = GraphBuilder()
        self.x, self.y, self.z = (g.data(name, TYPE) for name in "xyz")
        self.add = g.node("Add", "add", [self.x, self.x], [TYPE])
        self.idle = g.node("NoOp", "idle")
        g.output(*self.add.outputs)
        self.graph, self.module = g.graph, g.module()

    def expect_true_use_lists(self):
        nodes = self.graph.nodes()
        uses = [(id(v), u.operation, u.index) for n in nodes for v in n.results for u in v.uses]
        operands = [(id(v), n, i) for n in nodes for i, v in enumerate(n.operands)]
        assert len(uses) == len(operands)
        assert set(uses) == set(operands)
        self.module.verify()


def set_all(s, _):
    s.add.operands = [s.z, s.y, s.idle.token]


# Each edit, and what it makes of the list of operands.
EDITS = [
    (lambda s, e: e.set_input(s.add, 0, s.y), lambda s, old: [s.y, *old[1:]]),
    (lambda s, e: e.order(s.idle, s.add), lambda s, old: [*old[:2], s.idle.token]),
    (lambda s, e: e.unorder(s.idle, s.add), lambda s, old: old[:2]),
    (lambda s, e: s.add.operands.__setitem__(1, s.z), lambda s, old: [old[0], s.z, *old[2:]]),
    (
        lambda s, e: s.y.replace_all_uses_with(s.x),
        lambda s, old: [s.x if value is s.y else value for value in old],
    ),
    (set_all, lambda s, old: [s.z, s.y, s.idle.token]),
]


def test_edits_of_both_kinds_can_be_mixed_in_any_order():
    for edits in product(EDITS, repeat=3):
        s = Sample()
        expected = [s.x, s.x]
        with GraphEditor(s.graph) as editor:
            for edit, effect in edits:
                edit(s, editor)
                expected = effect(s, expected)
        assert list(s.add.operands) == expected
        s.expect_true_use_lists()


def test_xdsl_can_read_operands_that_are_being_edited():
    s = Sample()
    twin = new_node("Add", "twin", [s.y, s.x], [TYPE])
    with GraphEditor(s.graph) as editor:
        editor.set_input(s.add, 0, s.y)
        assert s.add.operands == twin.operands
        assert twin.operands == s.add.operands
        assert hash(s.add.operands) == hash(twin.operands)
        assert s.add.operand_types == (TYPE, TYPE)


def test_a_node_that_xdsl_erased_cannot_be_edited():
    s = Sample()
    with GraphEditor(s.graph) as editor:
        editor.order(s.x.op, s.idle)
        Rewriter.erase_op(s.idle)
        with pytest.raises(ValueError, match="has been erased"):
            editor.order(s.y.op, s.idle)
        with pytest.raises(ValueError, match="is not in"):
            editor.erase(s.idle)
        with pytest.raises(ValueError, match="is not in"):
            editor.insert(new_node("NoOp", "new"), s.idle)
        with pytest.raises(ValueError, match="in a graph already"):
            editor.insert(s.add, s.x.op)
    s.expect_true_use_lists()


def test_a_listener_hears_of_each_edit():
    s, heard = Sample(), []

    def hear(event):
        return [lambda op, *_: heard.append(f"{event} {op.node_name}")]

    listener = PatternRewriterListener(
        operation_insertion_handler=hear("inserted"),
        operation_modification_handler=hear("changed"),
        operation_replacement_handler=hear("replacing"),
        operation_removal_handler=hear("removing"),
    )
    with GraphEditor(s.graph, listener) as editor:
        editor.set_attribute(s.add, "_mark", TRUE)
        editor.replace(s.add, new_node("Sub", "sub", [s.x, s.y], [TYPE]))
        editor.order(s.x.op, s.idle)
        editor.rename(s.idle, "busy")
    assert list(dict.fromkeys(heard)) == [
        *("changed add", "inserted sub", "replacing add", "changed main_output"),
        *("removing add", "changed idle", "changed busy"),
    ]
    assert {node.node_name for node in editor.touched} == {"sub", "main_output", "busy"}


def test_a_rewriter_and_its_editor_know_of_each_other():
    s = Sample()
    rewriter = PatternRewriter(s.add)
    with editor_for(s.graph, rewriter) as editor:
        editor.set_attribute(s.add, "_absent", None)
        assert not editor.has("new")
        assert not rewriter.has_done_action
        editor.order(s.idle, s.add)
        assert rewriter.has_done_action
        rewriter.insert(new_node("NoOp", "new"))
        assert editor.insert(new_node("NoOp", "new"), s.add).node_name != "new"


@pytest.mark.parametrize(
    ("edit", "touched"),
    [
        (lambda s: s.add.attributes.update(_mark=TRUE), {"add"}),
        (lambda s: setattr(s.idle, "node_name", "busy"), {"busy"}),
        (lambda s: s.add.operands.__setitem__(0, s.y), {"add"}),
        (lambda s: Rewriter.replace_value_with_new_type(s.z, TYPE.replace([2])), {"z"}),
        (lambda s: s.graph.block.insert_op_after(new_node("NoOp", "new"), s.add), {"new"}),
        (lambda s: Rewriter.erase_op(s.idle), set()),
        (lambda s: s.graph.attributes.update(_mark=TRUE), set()),
        (lambda s: s.x.op.attributes.update(index=to_attribute(0)), None),
    ],
)
def test_a_pass_reports_changes_that_bypass_the_editor(edit, touched):
    s, editors = Sample(), []

    class Direct(GraphPass):
        name = "direct"

        def run(self, graph, editor):
            editors.append(editor)
            edit(s)

    assert Direct().rewrite(s.module) == (touched is not None)
    assert {node.node_name for node in editors[0].touched} == (touched or set())


def test_the_pipeline_gives_up_on_passes_that_never_settle(monkeypatch):
    monkeypatch.setattr(Prune, "rewrite", lambda *_: True)
    with pytest.raises(PassFailedException, match="ge-prune still changes the graph"):
        Optimize().apply(Context(), Sample().module)
