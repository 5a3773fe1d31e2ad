"""An untouched node is written from the bytes it was read from, and any other from the IR."""

import pytest

from xdsl_ge.dialects.ge import tensor, to_attribute
from xdsl_ge.dialects.ir import wiring
from xdsl_ge.dialects.ir.ports import MetaAttr, Port
from xdsl_ge.formats import parse_mlir, print_mlir
from xdsl_ge.formats.ge.reader import read_model
from xdsl_ge.formats.ge.schema import messages
from xdsl_ge.formats.ge.templates import ORIGINALS
from xdsl_ge.formats.ge.writer import write_model

GRAPH = """ge.graph "g" {
  %x, %0 = ge.data "x" index 0 : !ge.tensor<6xf32>
  %y, %1 = ge.node Foo "y"(%x) {slope = 0.0 : f32} : !ge.tensor<6xf32>
  ge.return %y
}"""
OTHER = tensor([7], "f32")
EDITS = {
    "attribute": lambda y: y.attributes.update(slope=to_attribute(-0.0)),
    "type": lambda y: y.properties.update(node_type=to_attribute("Bar")),
    "meta": lambda y: y.properties.update(node_meta=MetaAttr.of({}, {"_a": to_attribute(1)})),
    "port": lambda y: y.set_output_port(0, Port("z")),
    "result": lambda y: wiring.set_type(y.outputs[0], OTHER),
    "operand": lambda y: wiring.set_type(y.inputs[0], OTHER),
}


def written(module):
    model = messages(shallow=False).ModelDef.FromString(b"".join(write_model(module)))
    return model.SerializeToString(deterministic=True)


@pytest.mark.parametrize("edit", [None, *EDITS])
def test_the_file_is_the_same_as_from_text(edit):
    module = read_model(written(parse_mlir(GRAPH)))
    y = module.ops.first.nodes()[1]
    y.node_name = "renamed"
    if edit:
        EDITS[edit](y)
    assert (ORIGINALS[module].template_of(y, y.op_type) is None) == bool(edit)
    assert written(module) == written(parse_mlir(print_mlir(module)))


def test_a_file_rewrites_to_the_same_bytes():
    constant = '%c, %2 = ge.const "c" value [1] : !ge.tensor<1xi32>\n  ge.return'
    wire = b"".join(write_model(parse_mlir(GRAPH.replace("ge.return", constant))))
    assert b"".join(write_model(read_model(wire))) == wire


def test_an_input_with_notes_comes_back_without_the_port_that_the_writer_added():
    module = parse_mlir(GRAPH)
    module.ops.first.nodes()[0].meta = MetaAttr.of({}, {"_tf_device": to_attribute("/cpu:0")})
    assert print_mlir(read_model(written(module))) == print_mlir(module)


def test_equal_nodes_that_do_not_fit_their_op_are_all_generic():
    line = '%{0}, %{0}.done = ge.node Identity "{0}"(%x, %x) : !ge.tensor<6xf32>\n'
    text = GRAPH.replace("ge.return", f"{line.format('a')}{line.format('b')}ge.return")
    module = read_model(b"".join(write_model(parse_mlir(text))))
    assert print_mlir(module).count("ge.node Identity") == 2
