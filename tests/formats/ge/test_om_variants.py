"""Compiled models that are not today's usual kind: of 2019, for phones, and flow models."""

import pytest
from ge_samples import (
    DATA,
    FLOW_SUBMODEL,
    MODEL_DEF,
    const_model,
    descriptor,
    model,
    old_model,
    om,
    proto,
    weighted,
)
from google.protobuf import text_format
from support import apply_passes
from xdsl.dialects.builtin import ModuleOp

from xdsl_ge.dialects.analysis.subgraph_ports import port_bindings
from xdsl_ge.dialects.ir.declared import GenericOp, TransDataOp
from xdsl_ge.dialects.ir.file_constants import read_file_constant
from xdsl_ge.dialects.ir.graph import graphs_in, root_graphs
from xdsl_ge.dialects.origins import logical_type
from xdsl_ge.formats import FormatError, load, parse_mlir, print_mlir
from xdsl_ge.formats.ge.reader import read_model
from xdsl_ge.formats.ge.writer import write_model
from xdsl_ge.tools.inspection.subgraph_cut import cut_out

ADDED = "_graph_has_been_added"


@pytest.fixture
def read(tmp_path):
    def module_of(*models, **options):
        (tmp_path / "m.om").write_bytes(om(*models, **options))
        module = load(tmp_path / "m.om")
        module.verify()
        return module

    return module_of


def nodes(module):
    return {node.node_name: node for graph in graphs_in(module) for node in graph.nodes()}


def written(module):
    return proto.ModelDef.FromString(b"".join(write_model(module)))


def reread(module):
    return read_model(b"".join(write_model(module)))


def filled(size):
    return bytes(index % 255 + 1 for index in range(size))


@pytest.mark.parametrize(
    ("dims", "layout", "dtype", "size", "alignment", "stored"),
    [
        ([16, 1, 5, 5], "FRACTAL_Z", "FLOAT16", 12800, 0, "25x1x16x16xf16"),
        ([16, 1, 3, 3], "FRACTAL_Z", "INT8", 4608, 0, "9x1x16x32xi8"),
        ([16, 3, 5, 5], "FRACTAL_Z_C04", "FLOAT16", 3584, 0, "7x1x16x16xf16"),
        ([1, 100, 1, 1], "NC1HWC0", "FLOAT16", 224, 32, "1x7x1x1x16xf16"),
        # Where no known packing has this size, the bytes stay in one row.
        ([2, 3, 1, 1], "FRACTAL_DECONV", "FLOAT16", 512, 0, "256xf16"),
        ([16, 1, 5, 5], "FRACTAL_Z", "FLOAT16", 3200, 0, "1600xf16"),
        ([16, 1, 1, 1], "FRACTAL_Z", "FLOAT16", 1024, 0, "512xf16"),
        ([1, 16, 1, 1], "NC1HWC0", "FLOAT16", 35, 0, "35xui8"),
    ],
)
def test_old_constant_keeps_every_byte(read, dims, layout, dtype, size, alignment, stored):
    definition = old_model(dims, layout, size + alignment, dtype)
    module = read(weighted(definition, filled(size) + bytes(alignment)))
    for each in (module, reread(module), parse_mlir(print_mlir(module))):
        weights, conv = nodes(each)["w"], nodes(each)["conv"]
        assert weights.value.content == filled(size)
        assert weights.value.type.summary == f"{stored}, {layout}"
        assert conv.input_type(1) == weights.outputs[0].type == weights.value.type
        assert logical_type(conv.input_type(1), conv.input_ports[1]).shape == tuple(dims)
    definition.graph[0].op[0].attr["value"].t.data = filled(size)
    definition.graph[0].attr[ADDED].b = True
    assert written(parse_mlir(print_mlir(module))) == definition
    stripped = reread(apply_passes(module, "strip-metadata"))
    assert nodes(stripped)["w"].value.content == filled(size)


def test_old_trans_data_is_a_conversion(read):
    pack = nodes(read(weighted(old_model([1, 16, 1, 1], "NC1HWC0", 32), bytes(32))))["pack"]
    assert type(pack) is TransDataOp
    assert pack.outputs[0].type.summary == "1x1x2x2x16xf16, NC1HWC0"
    assert logical_type(pack.outputs[0].type, pack.output_ports[0]) == pack.input_type(0)


@pytest.mark.parametrize("difference", ["not compiled", "has an origin", "other size"])
def test_other_four_dim_packed_tensors_stay(difference):
    definition = old_model([1, 16, 1, 1], "NC1HWC0", 32)
    packed = definition.graph[0].op[2].output_desc[0]
    if difference == "not compiled":
        definition.attr["memory_size"].i = 0
    elif difference == "has an origin":
        packed.attr["origin_format"].s = b"NHWC"
    else:
        packed.size = 24
    assert nodes(read_model(definition.SerializeToString()))["pack"].outputs[0].type.size == 12


def test_bytes_behind_a_plain_constant_stay_unless_they_are_zeros(read):
    value = nodes(read(weighted(const_model(size=16), DATA * 2)))["c"].value
    assert value.elements() == (7, 9, 7, 9)


def test_one_byte_weights_under_a_float_descriptor():
    definition = old_model([], "ND", 0)
    weights = definition.graph[0].op[0].attr["value"].t
    weights.desc.CopyFrom(descriptor("FLOAT", [3], "ND"))
    weights.data = b"\xec\x00\x7f"
    module = read_model(definition.SerializeToString())
    assert nodes(module)["w"].value.elements() == (-20, 0, 127)
    assert written(module) == definition
    weights.data = b"\xec\x00"
    with pytest.raises(FormatError, match="takes 12 bytes, not 2"):
        read_model(definition.SerializeToString())


def test_network_of_a_graph_op_is_its_subgraph(read):
    definition = model("""graph { name: "g" op { name: "npu" type: "GraphOp" input_desc {} } }""")
    network = const_model(offset=500).graph[0]
    network.op.add(name="x", type="Data", output_desc=[descriptor("FLOAT", [], "ND")])
    network.input.append("x:0")
    attr = definition.graph[0].op[0].attr
    attr["subgraph"].g.CopyFrom(network)
    attr["graphop_weight_offset"].i = 12
    found = nodes(reread(read(weighted(definition))))
    assert found["c"].graph.owner is found["npu"]
    assert found["c"].value.content == DATA
    assert port_bindings(found["npu"], 0).arguments == [(found["x"], 0)]
    attr["graphop_weight_offset"].i = -520
    with pytest.raises(FormatError, match="graphop_weight_offset is negative"):
        read(weighted(definition))


def test_flow_model_has_its_subgraphs_in_later_partitions(read):
    flow = model("""graph { name: "flow"
      op { name: "first" type: "PartitionedCall" subgraph_name: "a" }
      op { name: "second" type: "PartitionedCall" subgraph_name: "function" } }""")
    submodels = [
        proto.SubmodelDef(om_data=om(weighted(const_model("flow"), bytes(8)))),
        proto.SubmodelDef(graph=const_model("function").graph[0], om_data=b"code"),
        proto.SubmodelDef(om_data=om(weighted(const_model("a")))),
    ]
    partitions = [(FLOW_SUBMODEL, submodel.SerializeToString()) for submodel in submodels]
    module = read([(MODEL_DEF, flow.SerializeToString()), *partitions], bits=64, kind=3)
    root, uncalled = root_graphs(reread(module))
    first, second = (node.subgraphs[0] for node in root.nodes())
    assert (first.nodes()[0].value.content, second.graph_name) == (DATA, "function")
    assert (root.graph_name, uncalled.graph_name) == ("flow", "flow_1")
    with pytest.raises(FormatError, match='subgraph "a" is not in the file'):
        read([(MODEL_DEF, flow.SerializeToString()), *partitions[:2]], bits=64, kind=3)


def test_file_constants_of_a_compiled_model_are_in_its_weight_folder(read, tmp_path):
    definition = const_model()
    op = definition.graph[0].op[0]
    op.type, op.attr["location"].s = "FileConstant", b"/build/tmp_weight/w"
    (tmp_path / "weight").mkdir()
    (tmp_path / "weight/w").write_bytes(DATA)
    assert read_file_constant(nodes(read(weighted(definition)))["c"]) == DATA


def test_atc_refuses_what_was_compiled(read):
    module = read(weighted(const_model()))
    for _ in range(2):
        module = reread(apply_passes(module, "strip-metadata"))
        assert written(module).graph[0].attr[ADDED].b
    assert ADDED not in written(read_model(const_model().SerializeToString())).graph[0].attr


def test_part_of_an_old_model_keeps_its_stored_types_and_is_refused_too(read):
    conv = nodes(read(weighted(old_model([1, 16, 1, 1], "NC1HWC0", 32), bytes(32))))["conv"]
    part = reread(ModuleOp([cut_out(conv.graph, {conv})]))
    assert nodes(part)["conv"].input_type(1) == conv.input_type(1)
    assert written(part).graph[0].attr[ADDED].b


@pytest.mark.parametrize("op_type", ["Relu", "Identity"])
@pytest.mark.parametrize(
    ("key", "value", "is_fused"),
    [
        ("fusion_scope", "i: 0", True),
        ("fusion_scope", "i: -1", False),
        ("_is_compiled_fusion_op", "b: true", True),
        ("_is_compiled_fusion_op", "b: false", False),
        ("n_kernelname", 's: "te_fused_op_relu_abs_12"', True),
        ("_kernelname", 's: "te_fused_op_relu_abs_12"', True),
        ("n_kernelname", 's: "te_fusedmuladd_12"', False),
    ],
)
def test_signs_of_a_fused_node(op_type, key, value, is_fused):
    definition = const_model()
    op = definition.graph[0].op[1]
    op.type = op_type
    op.output_desc.extend(op.input_desc)
    text_format.Parse(value, op.attr[key])
    module = read_model(definition.SerializeToString())
    stripped = apply_passes(module.clone(), "strip-metadata")
    for each in (module, stripped, parse_mlir(print_mlir(stripped)), reread(stripped)):
        node = nodes(each)["out"]
        assert (node.is_fused, node.is_pure) == (is_fused, not is_fused)
        assert type(node) is GenericOp or not is_fused


def test_subgraph_named_like_the_root_gets_another_name():
    definition = model("""graph { name: "g" op { name: "call" type: "PartitionedCall"
      subgraph_name: "g" } } graph { name: "g" }""")
    root, body = written(read_model(definition.SerializeToString())).graph
    assert (root.name, root.op[0].subgraph_name, body.name) == ("g", ["g_1"], "g_1")
