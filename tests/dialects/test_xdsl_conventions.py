"""The dialect behaves as users of xDSL expect: verifiers, edits and locations."""

from io import StringIO

import pytest
from xdsl.context import Context
from xdsl.dialects.builtin import I32, Builtin, IntegerAttr, StringAttr, i32, i64
from xdsl.ir import Block
from xdsl.irdl import attr_def, irdl_op_definition, opt_prop_def, traits_def
from xdsl.parser import Parser
from xdsl.printer import Printer
from xdsl.rewriter import Rewriter
from xdsl.traits import OpTrait
from xdsl.transforms.dead_code_elimination import dce
from xdsl.utils.exceptions import VerifyException

from xdsl_ge.dialects.ge import GE
from xdsl_ge.dialects.ir.builder import GraphBuilder, new_node
from xdsl_ge.dialects.ir.declared import GenericOp
from xdsl_ge.dialects.ir.file_constants import file_constants_in, model_folder
from xdsl_ge.dialects.ir.graph import GraphOp, ReturnOp
from xdsl_ge.dialects.ir.node import NodeOp
from xdsl_ge.dialects.ir.types import CONTROL, tensor
from xdsl_ge.formats import load

TYPE = tensor([4], "f32")


class NotForbidden(OpTrait):
    def verify(self, op):
        if "forbidden" in op.attributes:
            raise VerifyException("the trait forbids it")


@irdl_op_definition
class UsersOp(NodeOp):
    name = "user.op"

    label = attr_def(StringAttr)
    width = opt_prop_def(IntegerAttr[I32])

    traits = traits_def(NotForbidden())

    def verify_(self):
        if not self.label.data:
            raise VerifyException("its label is empty")


def users_op(name):
    properties = {
        "node_name": StringAttr(name),
        "node_ports": UsersOp.usual_ports(0, 0),
        "width": IntegerAttr(1, i32),
    }
    attributes = {"label": StringAttr("a")}
    return UsersOp.create(result_types=[CONTROL], properties=properties, attributes=attributes)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda op: op.attributes.update(label=StringAttr("")), "its label is empty"),
        (lambda op: op.attributes.update(forbidden=StringAttr("")), "the trait forbids it"),
        (lambda op: op.attributes.pop("label"), "attribute 'label' expected"),
        (lambda op: op.properties.update(width=IntegerAttr(1, i64)), "i32"),
    ],
)
def test_a_bad_op_fails_behind_a_good_one(spoil, message):
    bad = users_op("bad")
    graph = GraphOp("main", [users_op("good"), bad])
    graph.verify()
    spoil(bad)
    for op in (graph, bad):
        with pytest.raises(VerifyException, match=f'(?s)node "bad".*{message}'):
            op.verify()


def test_a_trait_that_is_added_to_one_of_our_ops_is_verified(monkeypatch):
    graph = GraphOp("main", [new_node("Mine", "a", attributes={"forbidden": StringAttr("")})])
    graph.verify()
    monkeypatch.setattr(GenericOp.traits, "_traits", GenericOp.traits.traits)
    GenericOp.traits.add_trait(NotForbidden())
    with pytest.raises(VerifyException, match="the trait forbids it"):
        graph.verify()


def test_a_node_has_no_successors():
    graph = GraphOp("main", [new_node("NoOp", "a"), bad := new_node("NoOp", "b")])
    bad.successors = [Block()]
    with pytest.raises(VerifyException, match="successor"):
        graph.verify()


def test_has_outputs_follows_each_edit():
    g = GraphBuilder()
    x = g.data("x", TYPE)
    dead = g.op("Relu", "dead", [x])
    graph, module = g.graph, g.module()
    dce(module)
    assert not graph.has_outputs()
    for _ in range(2):
        graph.block.insert_op_after(output := new_node("NetOutput", "out", [x]), x.op)
        assert graph.has_outputs()
        Rewriter.erase_op(output)
        assert not graph.has_outputs()
    graph.block.add_op(end := ReturnOp([]))
    assert not graph.has_outputs()
    dce(module)
    assert dead.op.parent is not None
    end.operands = [x]
    assert graph.has_outputs()
    module.verify()
    dce(module)
    assert dead.op.parent is None


LOCATED = """
ge.graph "main" {
  %x, %x.done = ge.data "x" index 0 : !ge.tensor<4xf32> loc("model.py":1:2)
  %a, %a.done = ge.node Relu "a"(%x) : !ge.tensor<4xf32> loc("model.py":2:2)
  %b, %b.done = ge.node Relu "b"(%a) : !ge.tensor<4xf32>
  %n.done = ge.no_op "n" loc("model.py":3:2)
  %w, %w.done = ge.node FileConstant "w" {location = "w"} : !ge.tensor<4xf32> loc("model.py":4:2)
  %c.done = ge.node PartitionedCall "c" subgraphs {
    ge.graph "inner" {
      %m.done = ge.no_op "m" loc("model.py":5:2)
    } loc("model.py":6:2)
  } loc("model.py":7:2)
  ge.return %b loc("model.py":8:2)
} loc("model.py":9:2)
"""


@pytest.mark.parametrize("is_generic", [False, True])
def test_locations_survive_and_the_folder_is_not_saved(is_generic, tmp_path):
    (tmp_path / "m.mlir").write_text(LOCATED)
    module, text = load(tmp_path / "m.mlir").clone(), StringIO()
    assert model_folder(file_constants_in(module)[0]) == tmp_path
    Printer(text, print_debuginfo=True, print_generic_format=is_generic).print_op(module)
    assert tmp_path.name not in text.getvalue()
    assert text.getvalue().count("model.py") == LOCATED.count("model.py")
    context = Context()
    context.load_dialect(Builtin)
    context.load_dialect(GE)
    again = Parser(context, text.getvalue()).parse_module()
    assert [op.location for op in again.walk()] == [op.location for op in module.walk()]
    assert "model.py" not in str(module)
