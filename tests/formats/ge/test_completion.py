"""What we create is written as atc needs it, and what GE wrote is written as it was."""

import pytest
from ge_preflight import findings, written
from ge_samples import model
from random_graphs import random_module
from support import FIVE_PASSES, apply_passes, needs_shared, run

from xdsl_ge.dialects.ir.graph import graphs_in
from xdsl_ge.formats import FormatError, load, parse_mlir, print_mlir, save
from xdsl_ge.formats.ge import writer
from xdsl_ge.formats.ge.legality import illegalities_in
from xdsl_ge.formats.ge.reader import read_model

X = '%x, %x.done = ge.data "x" index 0 : !ge.tensor<1x4x4x3xf32>'
PACKED = "!ge.tensor<1x1x4x4x16xf32, NC1HWC0>"
WINDOW = "dilations = [1, 1, 1, 1], pads = [0, 0, 0, 0], strides = [1, 1, 1, 1]"
CONVOLUTION = f"""
  %w, %w.done = ge.data "w" index 1 : !ge.tensor<1x1x3x2xf32>
  %c, %c.done = ge.node Conv2D "c"(%x, %w) {{{WINDOW}}} : !ge.tensor<1x4x4x2xf32>
  %y, %y.done = ge.node Relu "y"(%c) : !ge.tensor<1x4x4x2xf32>"""
PACKING = f"""
  %i, %i.done = ge.identity "i"(%x) : !ge.tensor<1x4x4x3xf32, NHWC>
  %p, %p.done = ge.trans_data "p"(%i) : {PACKED}
  %y, %y.done = ge.node Relu "y"(%p) : {PACKED}"""
BRANCH = """ge.graph "g" {
  %a, %a.done = ge.data "a" : !ge.tensor<1x4x4x3xf32>
  %out.done = ge.net_output "out"(%a)
}"""
BRANCHES = f'%y, %y.done = ge.if "y"(%x, %x) : !ge.tensor<1x4x4x3xf32> subgraphs {{ {BRANCH * 2} }}'


def graph(nodes, end="ge.return %y"):
    module = parse_mlir(f'ge.graph "g" {{\n{X}\n{nodes}\n{end}\n}}')
    module.verify()
    return module


def ops_of(module):
    return {op.name: op for op in written(module).graph[0].op}


def read_back(module):
    return read_model(written(module).SerializeToString())


def test_data_gets_its_input_and_its_index():
    ops = ops_of(graph('%y, %y.done = ge.data "y" : !ge.tensor<2xi8>'))
    assert [ops[name].attr["index"].i for name in "xy"] == [0, 1]
    assert (ops["y"].input, ops["y"].input_desc) == ([""], ops["y"].output_desc)


def test_counts_types_and_kinds_follow_from_the_definition():
    ops = ops_of(
        graph("""
        %p, %p.done = ge.node AddN "p"(%x, %x) : !ge.tensor<1x4x4x3xf32>
        %r, %r.done = ge.node LeakyRelu "r"(%p) {negative_slope = 2} : !ge.tensor<1x4x4x3xf32>
        %y, %y.done = ge.node Cast "y"(%r) : !ge.tensor<1x4x4x3xf16>""")
    )
    assert ops["p"].attr["_input_name_key"].list.s == [b"x0", b"x1"]
    assert (ops["p"].attr["N"].i, ops["y"].attr["dst_type"].i) == (2, 1)
    assert ops["r"].attr["negative_slope"].f == 2.0


@pytest.mark.parametrize(
    ("own", "names"),
    [("a, b", {"x1": 0, "x2": 1}), ("x2, x1", {"x2": 0, "x1": 1}), ("y, b", {"y": 0, "b": 1})],
)
def test_port_names_are_replaced_unless_they_say_something(own, names):
    text = f'%y, %y.done = ge.node Sub "y"(%x, %x) : ({own}) -> (y: !ge.tensor<1x4x4x3xf32>)'
    attr = ops_of(graph(text))["y"].attr
    keys = map(bytes.decode, attr["_input_name_key"].list.s)
    assert dict(zip(keys, attr["_input_name_value"].list.i, strict=True)) == names


def test_convolution_gets_its_layouts():
    ops = ops_of(graph(CONVOLUTION))
    layouts = [desc.layout for desc in (*ops["c"].input_desc, *ops["c"].output_desc)]
    assert (layouts, ops["y"].input_desc[0].layout) == (["NHWC", "HWCN", "NHWC"], "ND")


def test_packed_tensors_get_their_origins():
    ops = ops_of(graph(PACKING))
    assert [ops["p"].attr[key].s for key in ("src_format", "dst_format")] == [b"NHWC", b"NC1HWC0"]
    for desc in (*ops["p"].output_desc, *ops["y"].input_desc, *ops["y"].output_desc):
        assert desc.attr["origin_shape"].list.i == [1, 4, 4, 3]
        assert desc.attr["origin_format"].s == b"NHWC"


def test_subgraphs_get_names_and_parent_indices():
    root, *branches = written(graph(BRANCHES)).graph
    assert root.op[1].subgraph_name == [branch.name for branch in branches] == ["g_1", "g_2"]
    for data, end in (branch.op for branch in branches):
        assert data.attr["_parent_node_index"].i == 1
        assert end.input_desc[0].attr.get("_parent_node_index").HasField("i")


def test_text_comes_back_as_it_was():
    module = graph(CONVOLUTION)
    assert print_mlir(read_back(module)) == print_mlir(module)


@needs_shared
@pytest.mark.parametrize("nodes", [CONVOLUTION, PACKING, BRANCHES], ids=range(3))
def test_complete_graph_passes_preflight(nodes):
    module = graph(nodes)
    assert not findings(module)
    assert not illegalities_in(module)
    assert written(read_back(module)) == written(module)


@needs_shared
@pytest.mark.parametrize("passes", [FIVE_PASSES, ["ge-optimize"]], ids=["five", "optimize"])
def test_preflight_finds_in_random_graphs_only_what_is_reported(passes):
    for seed in range(8):
        module = apply_passes(random_module(seed), *passes)
        found, gaps = findings(module), "\n".join(illegalities_in(module))
        assert any("origin" in each for each in found) == ("origin" in gaps), seed
        assert ("the graph names no outputs" in found) == ("no outputs" in gaps), seed
        assert not [each for each in found if "origin" not in each and "no outputs" not in each]


SPARSE = """graph { name: "g"
  op { name: "x" type: "Data" output_desc { dtype: DT_FLOAT layout: "ND" } }
  op { name: "same" type: "Identity" input: "x:0"
    input_desc { dtype: DT_FLOAT layout: "ND" } output_desc { dtype: DT_FLOAT layout: "ND" } }
  op { name: "cast" type: "Cast" input: "x:0"
    input_desc { dtype: DT_FLOAT layout: "ND" } output_desc { dtype: DT_INT8 layout: "ND" } } }"""


def test_nodes_of_a_file_stay_incomplete_when_others_change():
    given = model(SPARSE)
    module = parse_mlir(print_mlir(read_model(given.SerializeToString())))
    (root,) = graphs_in(module)
    root.block.erase_op(root.nodes()[1])
    del given.graph[0].op[1]
    assert written(module) == given
    assert not illegalities_in(module)
    assert "dst_type" in ops_of(apply_passes(module, "strip-metadata"))["cast"].attr


GAPS = {
    'ge.framework_op "ai.onnx::17::Det" "y"(%x) : !ge.tensor<f32>': "replace it in the ONNX",
    'ge.framework_op "com.microsoft::1::Rfft" "y"(%x) : !ge.tensor<f32>': "replace it in the ONNX",
    'ge.framework_op Unique "y"(%x) : !ge.tensor<f32>': "has no node_def",
    'ge.node Relu "y"(%x) : !ge.tensor<f32>': "make it fit its op",
    'ge.node Relu "y"(%x) : (x: !ge.tensor<48xf32>) -> (y: !ge.tensor<48xf32>)': "a Reshape",
    'ge.node Reshape "y"(%x) {shape = [48]} : !ge.tensor<48xf32>': "needs shape as an input",
    'ge.node Enter "y"(%x) : !ge.tensor<1x4x4x3xf32>': "needs the attribute frame_name",
    f'ge.data "y" index 1 : {PACKED}': "give the port an origin_shape",
}


@pytest.mark.parametrize(("node", "advice"), GAPS.items(), ids=range(len(GAPS)))
def test_gap_is_named(node, advice):
    (gap,) = illegalities_in(graph(f"%y, %y.done = {node}"))
    assert gap.startswith('graph "g", node "y": ')
    assert advice in gap


def test_a_node_def_counts_where_the_readers_put_it():
    meta = '#ge.meta<{}, {node_def = #ge.bytes<"EgZVbmlxdWU=">}>'
    node = f'ge.framework_op Unique "y"(%x) : !ge.tensor<f32> meta {meta}'
    assert not illegalities_in(graph(f"%y, %y.done = {node}"))


def test_ge_opt_warns_of_gaps_and_strict_refuses_them(tmp_path):
    text, path = print_mlir(graph("", end="")), tmp_path / "m.air"
    refused = run("ge-opt", "--strict", "-o", path, stdin=text)
    assert (refused.returncode, path.exists()) == (1, False)
    warned = run("ge-opt", "-o", path, stdin=text)
    assert (warned.returncode, path.exists()) == (0, True)
    assert "names no outputs" in warned.stderr
    assert "names no outputs" in refused.stderr


def heavy(byte):
    value = f'value "0x{byte * 4000}" : !ge.tensor<4000xi8>'
    return graph(f'%y, %y.done = ge.const "y" {value}\n%z, %z.done = ge.constant "z" {value}')


@pytest.fixture
def low_limit(monkeypatch):
    monkeypatch.setattr(writer, "MAX_MODEL_BYTES", 2000)


def test_large_weights_go_beside_the_model_and_come_back(tmp_path, low_limit):
    for byte in ("01", "02"):
        save(heavy(byte), tmp_path / f"{byte}.air")
    assert [file.stat().st_size for file in (tmp_path / "air_weight").iterdir()] == [4000, 4000]
    for byte in ("01", "02"):
        assert print_mlir(load(tmp_path / f"{byte}.air")) == print_mlir(heavy(byte))


def test_small_weights_stay_inside(tmp_path):
    save(heavy("01"), tmp_path / "m.air")
    assert [file.name for file in tmp_path.iterdir()] == ["m.air"]


@pytest.mark.parametrize(("name", "format"), [("-", "air"), ("m.txt", "txt")])
def test_streams_and_text_have_no_weight_files(tmp_path, monkeypatch, low_limit, name, format):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(FormatError, match="limit of 2 GB"):
        save(heavy("01"), name, format)
    assert not list(tmp_path.iterdir())


def test_weights_do_not_follow_a_link_out_of_the_folder(tmp_path, low_limit):
    for name in ("model", "outside"):
        (tmp_path / name).mkdir()
    (tmp_path / "model/air_weight").symlink_to("../outside")
    with pytest.raises(FormatError, match="outside the model's folder"):
        save(heavy("01"), tmp_path / "model/m.air")
    assert not list((tmp_path / "outside").iterdir())


ELEMENT = "!ge.tensor<1x4x4x3xf32>"
HANDLE = "!ge.tensor<resource>"


@pytest.mark.parametrize(
    ("use", "has_type"),
    [
        ('%u.done = ge.stack_push "u"(%same, %x)', True),
        ('%u, %u.done = ge.stack_pop "u"(%same) : !ge.tensor<*xundefined>', True),
        ('%u.done = ge.stack_push "u"(%same, %y)', False),
        ('%u, %u.done = ge.stack_pop "u"(%same) : !ge.tensor<*xf16>', False),
        (f'%u, %u.done = ge.if "u"(%x, %same) : {ELEMENT} subgraphs {{ {BRANCH * 2} }}', False),
    ],
)
def test_a_stack_gets_a_type_only_if_all_its_uses_show_it(use, has_type):
    module = graph(f"""
        %y, %y.done = ge.data "y" index 1 : !ge.tensor<f16>
        %s, %s.done = ge.stack "s" : {HANDLE}
        %push.done = ge.stack_push "push"(%s, %x)
        %same, %same.done = ge.identity "same"(%s) : {HANDLE}
        {use}""")
    ops = ops_of(module)
    assert ("elem_type" in ops["s"].attr) == has_type
    assert ("needs the attribute elem_type" in str(illegalities_in(module))) or has_type
    assert "undefined" not in use or "elem_type" not in ops["u"].attr


def saved_by_the_first_release(header, note=""):
    return parse_mlir(f"""ge.graph "g" {header} {{
      %x, %x.done = ge.data "x" : {ELEMENT} meta #ge.meta<{{stream_id = 1{note}}}>
      %r, %r.done = ge.node Relu "r"(%x) : (features) -> (activations: {ELEMENT})
        meta #ge.meta<{{stream_id = 1}}>
      %new, %new.done = ge.node Relu "new"(%r) : {ELEMENT}
    }}""")


@pytest.mark.parametrize(
    "header",
    [
        "model #ge.meta<{}, {memory_size = 64}>",
        'meta #ge.meta<{}, {_session_graph_id = "0"}>',
        'meta #ge.meta<{}, {hiai_version = "ir"}>',
    ],
)
def test_a_compiled_graph_without_marks_is_written_as_it_was(header):
    ops = ops_of(saved_by_the_first_release(header))
    assert "index" not in ops["x"].attr
    assert not ops["x"].input_desc
    assert ops["r"].attr["_input_name_key"].list.s == [b"features"]
    assert ops["new"].attr["_input_name_key"].list.s == [b"x"]


@pytest.mark.parametrize(
    ("header", "note"),
    [
        ("", ""),
        ("model #ge.meta<{}, {memory_size = 64}>", ", as_read = true"),
        ('meta #ge.meta<{as_read = true}, {_session_graph_id = "0"}>', ""),
    ],
)
def test_other_unmarked_nodes_are_completed(header, note):
    ops = ops_of(saved_by_the_first_release(header, note))
    assert ops["r"].attr["_input_name_key"].list.s == [b"x"]


def test_a_dump_that_lacks_nothing_says_so():
    dump = parse_mlir(f'ge.graph "g" meta #ge.meta<{{}}, {{_session_graph_id = "0"}}> {{ {X} }}')
    assert "as_read" in read_back(dump).body.block.first_op.meta.data.fields
    assert written(read_back(dump)) == written(dump)
