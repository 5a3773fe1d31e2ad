"""The TensorFlow reader, on graphs that TensorFlow makes here and on real ones."""

import random
from collections import Counter
from importlib.util import find_spec

import numpy as np
import pytest
from support import FIVE_PASSES, SHARED, apply_passes, needs_shared, run, shared_files

from xdsl_ge.dialects.ir.attributes import decode_strings
from xdsl_ge.dialects.ir.literals import to_python
from xdsl_ge.dialects.ir.node import producer
from xdsl_ge.formats import FormatError, load, parse_mlir, print_mlir
from xdsl_ge.formats.ge.reader import read_model
from xdsl_ge.formats.ge.writer import write_model

if find_spec("tensorflow") is None:
    pytest.skip("needs the tf extra", allow_module_level=True)

from xdsl_ge.formats.tf import values
from xdsl_ge.formats.tf.api import tf, v1


def nodes_of(module):
    return {node.node_name: node for node in module.ops.first.nodes()}


def shape_of(node):
    return node.outputs[0].type.shape


def assert_round_trips(module):
    wire = b"".join(write_model(module))
    assert b"".join(write_model(parse_mlir(print_mlir(module)))) == wire
    assert b"".join(write_model(read_model(wire))) == wire


@pytest.fixture
def read(tmp_path):
    def read(content, suffix=".pb"):
        if isinstance(content, tf.Graph):
            content = content.as_graph_def(add_shapes=True).SerializeToString()
        path = tmp_path / f"g{suffix}"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return load(path)

    return read


def build_training():
    x = v1.placeholder(tf.float32, [None, 2], "x")
    w = v1.Variable(np.eye(2, dtype="f"), name="w", use_resource=False)
    r = v1.Variable(1.0, name="r", use_resource=True)
    _, y = v1.while_loop(lambda i, _: i < 3, lambda i, h: (i + 1, tf.tanh(h @ w)), (0, x))
    v1.train.MomentumOptimizer(0.1, 0.9).minimize(tf.reduce_sum(y) * r, name="train")
    v1.cond(r > 0, lambda: v1.assign_add(w, w, name="bump"), lambda: tf.identity(w))


def test_training_graph_in_each_format(graph, read):
    build_training()
    module = read(graph)
    text = print_mlir(module)
    assert print_mlir(read(str(graph.as_graph_def(add_shapes=True)), ".pbtxt")) == text
    assert print_mlir(read(v1.train.export_meta_graph().SerializeToString(), ".meta")) == text
    nodes = nodes_of(module)
    assert list(nodes) == [op.name for op in graph.get_operations()]
    types = {(op.type, nodes[op.name].op_type) for op in graph.get_operations()}
    assert types >= {
        *[("Placeholder", "Data"), ("VariableV2", "Variable"), ("StackPushV2", "StackPush")],
        *[("AddV2", "Add"), ("Enter", "Enter"), ("RefSwitch", "FrameworkOp")],
        *[("MatMul", "MatMulV2"), ("ResourceApplyMomentum", "FrameworkOp")],
    }
    assert nodes["train/update_w/ApplyMomentum"].ports.refs == {0: 0, 1: None}
    assert nodes["while/matmul"].is_pure
    assert not any(node.is_pure for node in nodes.values() if "VariableOp" in node.kind)
    assert_round_trips(apply_passes(module, *FIVE_PASSES))
    assert "w_TO_cond/bump_REF_0" in nodes_of(module)


def test_twins_have_the_ports_and_attributes_of_ge(graph, read):
    x, shape = v1.placeholder(tf.float32, [None, 2, 8, 8], "x"), v1.placeholder(tf.int32, [2], "s")
    pads = [[0, 0], [0, 0], [1, 2], [3, 4]]
    tf.nn.conv2d(x, np.ones((3, 3, 2, 5), "f"), 1, pads, "NCHW", name="conv")
    tf.cast(x, tf.int64, name="cast"), tf.concat([x, x], 1, name="join")
    tf.reshape(x, [-1, 4], name="known"), tf.reshape(x, shape, name="may_hold_zero")
    v1.assign_sub(v1.Variable(1, use_resource=False), 1, name="write")
    nodes = nodes_of(read(graph))

    def ports(name):
        return [port.name for port in (*nodes[name].input_ports, *nodes[name].output_ports)]

    assert [ports(name) for name in ("conv", "join", "write")] == [
        ["x", "filter", "y"],
        ["x0", "x1", "concat_dim", "y"],
        ["var", "value", "var"],
    ]
    conv = nodes["conv"]
    assert [value.type.layout for value in conv.inputs + conv.outputs] == ["NCHW", "HWCN", "NCHW"]
    assert to_python(conv.attributes["pads"]) == (1, 2, 3, 4)
    assert to_python(nodes["cast"].attributes["dst_type"]) == 9
    assert to_python(nodes["s"].attributes["index"]) == 1
    assert "allowzero" in nodes["may_hold_zero"].attributes.keys() - nodes["known"].attributes


def test_ops_that_check_or_draw_are_not_pure(graph, read):
    x = v1.placeholder(tf.float32, [2])
    impure = [v1.placeholder_with_default(x, [None]), v1.check_numerics(x, "m")]
    impure += [tf.raw_ops.RandomUniform(shape=[2], dtype=tf.float32)]
    nodes = nodes_of(read(graph))
    assert not any(nodes[t.op.name].is_pure for t in impure)


def test_a_framework_op_has_its_node_def_out_of_sight(graph, read):
    x = v1.placeholder(tf.float32, [2])
    with tf.device("/cpu:0"):
        checked = tf.ensure_shape(x, [None], name="checked")
    module = read_model(b"".join(write_model(read(graph))))
    node = nodes_of(module)["checked"]
    assert "node_def" not in node.attributes
    kept = v1.NodeDef.FromString(node.meta.data.attrs["node_def"].data)
    assert kept == v1.NodeDef(op="EnsureShape", attr=checked.op.node_def.attr)


@pytest.mark.parametrize("through_air", [False, True])
def test_an_edit_that_the_node_def_lacks_is_refused(graph, read, through_air):
    tf.ensure_shape(v1.placeholder(tf.float32), [12345], name="checked")
    module = read(graph)
    text = print_mlir(read_model(b"".join(write_model(module))) if through_air else module)
    assert write_model(parse_mlir(text.replace('"checked"', '"renamed"')))
    with pytest.raises(FormatError, match='"checked": its attribute shape has changed'):
        write_model(parse_mlir(text.replace("12345", "7")))


def test_constants_and_functions_are_kept(graph, read):
    tf.constant([1.5, 2.5], tf.half, name="half")
    tf.constant(7, shape=[2, 2], name="repeated")
    tf.constant([b"a", b"\xff\0"], name="strings")
    tf.function(lambda x: x + 1)(tf.constant(1.0))
    module = read(graph)
    nodes = nodes_of(module)
    assert nodes["half"].value.elements() == (1.5, 2.5)
    assert nodes["repeated"].value.elements() == (7,) * 4
    assert list(decode_strings(nodes["strings"].value.content, 2)) == [b"a", b"\xff\0"]
    library = graph.as_graph_def().library
    kept = library.FromString(module.ops.first.meta.data.attrs["_tf_library"].data)
    assert nodes["PartitionedCall"].attributes["f"].data.name == kept.function[0].signature.name
    assert not nodes["PartitionedCall"].is_pure
    assert_round_trips(module)


def test_a_loop_keeps_only_the_dims_that_stay(graph, read):
    v1.while_loop(
        lambda grows, _: tf.size(grows) < 9,
        lambda grows, stays: (tf.concat([grows, stays], 0), -stays),
        (tf.zeros([0, 3]), tf.ones([1, 3])),
        (tf.TensorShape([None, 3]), tf.TensorShape(None)),
    )
    nodes = nodes_of(read(graph))
    assert shape_of(nodes["while/Merge"]) == shape_of(nodes["while/concat"]) == (-1, 3)
    assert shape_of(nodes["while/Exit_1"]) == (1, 3)


@pytest.mark.parametrize(("validate", "shape"), [(True, (0,)), (False, None)])
def test_an_unchecked_assign_may_resize(graph, read, validate, shape):
    w = v1.Variable(tf.zeros([0]), name="w", use_resource=False)
    x, go = v1.placeholder(tf.float32), v1.placeholder(tf.bool, [])
    v1.cond(go, lambda: v1.assign(w, x, validate_shape=validate), lambda: x)
    assert shape_of(nodes_of(read(graph))["w/read"]) == shape


def node(name, op, *inputs, **attrs):
    entries = "".join(f'attr {{ key: "{k}" value {{ {v} }} }} ' for k, v in attrs.items())
    return f'node {{ name: "{name}" op: "{op}" input: {list(inputs)} {entries}}}\n'


def const(name, size, content):
    value = f"tensor {{ dtype: DT_FLOAT tensor_shape {{ dim {{ size: {size} }} }} {content} }}"
    return node(name, "Const", dtype=F32, value=value)


F32 = "type: DT_FLOAT"
X = node("x", "Placeholder", dtype=F32, shape="shape {}")


@pytest.mark.parametrize(("version", "shape"), [(21, None), (22, ())])
def test_old_scalar_placeholders_and_stale_shapes(read, version, shape):
    stale = node("y", "Neg", "x", T=F32, _output_shapes="list { shape { dim { size: 0 } } }")
    module = read(f"{X}{stale} versions {{ producer: {version} }}", ".pbtxt")
    assert shape_of(nodes_of(module)["y"]) == shape


def test_an_undefined_op_has_the_outputs_that_are_used(read):
    module = read(X + node("c", "Custom", "x") + node("y", "Neg", "c:2", T=F32), ".pbtxt")
    custom = nodes_of(module)["c"]
    assert (custom.kind, len(custom.outputs), custom.is_pure) == ("Custom", 3, False)
    assert_round_trips(module)


BAD_TEXTS = {
    "the file is empty": "",
    "holds no node": "versions {}",
    r"g.pbtxt:2:\d+: not a valid GraphDef": X + "node { nam: 1 }",
    "open the ge_proto dump": 'graph { node { op_type: "ge:Data" } }',
    "open its .txt dump": node("a", "Add", **{"[i]x1": 's: ""'}),
    'node "y": edge "z" comes from a node that is not': X + node("y", "Neg", "z", T=F32),
    'edge "x:1" names no port': X + node("y", "Neg", "x:1", T=F32),
    'edge "c:9999999" names no port': node("c", "Custom") + node("y", "Neg", "c:9999999", T=F32),
    'node "x": two nodes': X + X,
    "illegal cycle": node("a", "Neg", "b", T=F32) + node("b", "Neg", "a", T=F32),
    "takes 2 inputs, not 1": X + node("y", "Sub", "x", T=F32),
    "must be i32, not f32": X + node("y", "Neg", "x", T="type: DT_INT32"),
    '"T" must be a type': X + node("y", "Neg", "x"),
    '"num" must be 0 to': X + node("y", "Unpack", "x", T=F32, num="i: 2000000000"),
    "takes 8 bytes, not 3": const("c", 2, 'tensor_content: "abc"'),
    "has 1 elements, not 2": const("c", 1, "float_val: [1, 2]"),
    "expands to over 1 GB": const("c", 2**40, "float_val: 1"),
    "no tensor can have the shape": const("c", -5, ""),
}


@pytest.mark.parametrize("message", BAD_TEXTS)
def test_bad_text(read, message):
    with pytest.raises(FormatError, match=message):
        read(BAD_TEXTS[message], ".pbtxt")


def test_an_abort_in_tensorflow_is_an_error(graph, read):
    x, axis = v1.placeholder(tf.float32, [2]), v1.placeholder(tf.int32, [])
    tf.raw_ops.GatherV2(params=x, indices=[0], axis=axis, name="pick")
    graph_def = graph.as_graph_def()
    assert shape_of(nodes_of(read(graph_def.SerializeToString()))["pick"]) == (-1,)
    graph_def.node[-1].attr["batch_dims"].i = 9
    with pytest.raises(FormatError, match=r'node "pick": .* crash or stall shape inference'):
        read(graph_def.SerializeToString())


def test_expansion_is_limited_in_total(read, monkeypatch):
    monkeypatch.setattr(values, "MAX_EXPANDED_BYTES", 80)
    two = const("a", 10, "") + const("b", 10, "")
    assert len(nodes_of(read(two, ".pbtxt"))) == 2
    with pytest.raises(FormatError, match=r'node "c": .*constants expand to over'):
        read(two + const("c", 10, ""), ".pbtxt")


@pytest.mark.parametrize("suffix", [".pb", ".meta"])
def test_truncated_and_foreign_bytes(graph, read, suffix):
    tf.constant([1.0] * 99 + [2.0])
    whole = graph.as_graph_def() if suffix == ".pb" else v1.train.export_meta_graph()
    for content in (whole.SerializeToString()[:-99], b"ge.graph", b"\x08\x01"):
        with pytest.raises(FormatError, match="not a "):
            read(content, suffix)


@pytest.mark.parametrize("suffix", [".pb", ".pbtxt", ".meta"])
def test_mutated_files_load_or_are_refused(graph, read, suffix):
    w = v1.Variable([[1, 2]], name="w", use_resource=False)
    parts = tf.split(tf.reshape(tf.concat([w, w], 0), [4]), 2)
    v1.while_loop(lambda i: i < 3, lambda i: i + parts[0][1], [0])
    whole = v1.train.export_meta_graph() if suffix == ".meta" else graph.as_graph_def()
    original = str(whole).encode() if suffix == ".pbtxt" else whole.SerializeToString()
    rng, outcomes = random.Random(0), Counter()
    for _ in range(100):
        data = bytearray(original)
        data[rng.randrange(len(data))] = rng.choice([0, 1, 2, 9, 32, 49, 127, rng.randrange(256)])
        try:
            outcomes["loaded"] += bool(write_model(read(bytes(data), suffix)))
        except FormatError:
            outcomes["refused"] += 1
    assert outcomes["loaded"]
    assert outcomes["refused"]


def test_the_command_is_quiet(tmp_path):
    (tmp_path / "g.pbtxt").write_text(X + node("y", "Neg", "x", T=F32))
    result = run("env", "-u", "TF_CPP_MIN_LOG_LEVEL", "ge-opt", tmp_path / "g.pbtxt")
    assert (result.returncode, result.stderr) == (0, "")
    assert 'ge.data "x" index 0' in result.stdout


@pytest.mark.parametrize("path", shared_files("corpus/tf/*"))
def test_real_graph_takes_the_passes_and_round_trips(path):
    assert_round_trips(apply_passes(load(path), *FIVE_PASSES))


def edges_of(module):
    """Every edge, looking through the Identity nodes that a pass puts before a Merge."""

    def is_added(node):
        return node.node_name.endswith("_identity")

    edges = set()
    for user in nodes_of(module).values():
        pending = [] if is_added(user) else list(user.all_inputs)
        for value in pending:
            source = producer(value)
            if is_added(source):
                pending += source.all_inputs
            # A batch norm that trains loses its empty statistics, as in GE's own parser.
            elif not (source.op_type == "Const" and user.kind.endswith("BatchNorm")):
                port = -1 if value is source.token else value.index
                edges.add((source.node_name, port, user.node_name))
    return edges


@needs_shared
@pytest.mark.parametrize(
    ("name", "case", "file"),
    [
        ("variable-prepare", "dynamic-rnn", "catamount_dynamic_rnn_backprop"),
        ("variable-prepare", "kmeans", "tfnet_kmeans"),
        ("variable-prepare", "lstm-crf", "tfnet_lstm_crf_ner"),
        ("variable-prepare", "resnet18", "catamount_resnet18"),
        ("variable-prepare", "vd-cnn", "tfnet_vd_cnn"),
        ("resource-pair-add-control", "dynamic-rnn", "catamount_dynamic_rnn_backprop"),
        ("resource-pair-add-control", "lstm-crf", "tfnet_lstm_crf_ner"),
    ],
)
def test_passes_add_what_ge_adds(name, case, file):
    ours = apply_passes(load(SHARED / f"corpus/tf/{file}.meta"), name)
    assert edges_of(ours) == edges_of(load(SHARED / f"reference/{name}/tf-{case}.out.air"))
