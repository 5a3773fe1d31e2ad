"""An untouched node is written from the bytes it was read from, and any other from the IR."""

import pytest

from xdsl_ge.dialects.ge import tensor, to_attribute
from xdsl_ge.dialects.ir import wiring
from xdsl_ge.dialects.ir.ports import MetaAttr, Port
from xdsl_ge.formats import parse_mlir, print_mlir
from xdsl_ge.formats.errors import FormatError
from xdsl_ge.formats.ge.conventions import AS_READ, has_note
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


def model_of(text):
    return messages(shallow=False).ModelDef.FromString(written(parse_mlir(text)))


@pytest.mark.parametrize("edit", [None, *EDITS])
def test_views_and_unset_inputs_leave_a_node_untouched(edit):
    model = model_of(GRAPH)
    op = model.graph[0].op[1]
    op.input_desc[0].shape.dim[:] = [2, 3]
    op.input_desc.append(op.input_desc[0])
    op.input.append("")
    module = read_model(model.SerializeToString())
    x, y = module.ops.first.nodes()
    assert ORIGINALS[module].template_of(x, "Data")
    if edit:
        EDITS[edit](y)
    assert (ORIGINALS[module].template_of(y, y.op_type) is None) == bool(edit)
    assert written(module) == written(parse_mlir(print_mlir(module)))


@pytest.mark.parametrize("number", [0, 127, 128, 2**63 - 1, -1])
@pytest.mark.parametrize("name", ["", "a:0", "é" * 64])
def test_names_and_ids_are_spelled_as_protobuf_spells_them(name, number):
    model = model_of(GRAPH)
    x, y = model.graph[0].op
    x.name, x.id, y.input[0] = name, number, f"{name}:0"
    wire = model.SerializeToString(deterministic=True)
    assert written(read_model(wire)) == wire


@pytest.mark.parametrize("port", ["1", "00", "+0", "-", ""])
def test_only_a_negative_port_is_the_token(port):
    model = model_of(GRAPH)
    edges = model.graph[0].op[1].input
    edges.append("x:-2")
    assert read_model(model.SerializeToString()).ops.first.nodes()[1].control_inputs
    edges[1] = f"x:{port}"
    with pytest.raises(FormatError, match="names no port of a node with 1 outputs"):
        read_model(model.SerializeToString())


def test_an_op_that_lacks_something_is_marked_behind_one_that_does_not():
    pop = '%{0}, %{0}.done = ge.node StackPop "{0}"(%x) : !ge.tensor<6x{1}>\n'
    pops = pop.format("a", "undefined") + pop.format("b", "f32")
    model = model_of(GRAPH.replace("ge.return", f"{pops}ge.return"))
    del model.graph[0].op[3].attr["elem_type"]
    a, b = read_model(model.SerializeToString()).ops.first.nodes()[2:]
    assert (has_note(a, AS_READ), has_note(b, AS_READ)) == (False, True)
