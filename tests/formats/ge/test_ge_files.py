"""atc's JSON, external weights, the readers' limits and the writer's errors."""

import json
import math
import sys

import pytest
from ge_samples import DATA, atc_json, const_model, model, proto
from support import run

from xdsl_ge.dialects.ir.graph import MAX_NESTING, graphs_in
from xdsl_ge.dialects.ir.literals import to_python
from xdsl_ge.formats import FormatError, load, parse_mlir, save
from xdsl_ge.formats.files import format_of
from xdsl_ge.formats.ge.decoding import MAX_ATTRIBUTE_NESTING


@pytest.fixture
def read(tmp_path):
    def module_of(name, content):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return load(path)

    return module_of


def attributes(module):
    return next(iter(graphs_in(module))).nodes()[0].attributes


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ({"s": "plain"}, "plain"),
        ({"s": r"\345\215\267\n\"a\""}, '卷\n"a"'),
        ({"s": '卷\n"a"'}, '卷\n"a"'),
        ({"s": r"C:\models"}, r"C:\models"),
        ({"f": "0.500000"}, 0.5),
        ({"f": "-inf"}, -math.inf),
        ({"f": 2}, 2.0),
        ({"i": -(2**63)}, -(2**63)),
        ({"b": False}, False),
    ],
)
def test_json_value(read, value, expected):
    found = to_python(attributes(read("m.om.json", json.dumps(atc_json(("a", value)))))["a"])
    assert (found, type(found)) == (expected, type(expected))


def test_json_nulls(read):
    floats = {"list": {"f": [None, 1.5], "val_type": 3}}
    rows = {"list_list_int": {"list_list_i": [None, {"list_i": [1]}]}}
    found = attributes(
        read("m.json", json.dumps(atc_json(("f", floats), ("r", rows), ("e", None))))
    )
    assert [str(number) for number in to_python(found["f"])] == ["nan", "1.5"]
    assert list(map(list, to_python(found["r"]))) == [[], [1]]
    assert found["e"].data == b""


AT_VALUE = r"at graph\[0\]\.op\[0\]\.attr\[0\]"
BAD_JSON = {
    "syntax": ('{\n "name": }', r"m\.json:2:10: not valid JSON"),
    "list": ("[]", "not the JSON of a GE model: expected an object"),
    "no graph": ("{}", "it holds no graph"),
    "field": ('{"graph": [{"colour": 1}]}', r"at graph\[0\]\.colour: there is no such field"),
    "no list": ('{"graph": {}}', "at graph: expected a list"),
    "type": (json.dumps(atc_json(("a", {"i": "x"}))), rf"{AT_VALUE}\.i: "),
    "large float": (json.dumps(atc_json(("a", {"f": 10**400}))), rf"{AT_VALUE}\.f: "),
    "digits": ('{"version": ' + "1" * 5000 + "}", "a number has too many digits"),
    "depth": ("[" * 100_000, "it nests too deeply"),
}


@pytest.mark.parametrize(("text", "message"), BAD_JSON.values(), ids=BAD_JSON)
def test_bad_json(read, text, message):
    with pytest.raises(FormatError, match=message):
        read("m.json", text)


@pytest.fixture
def read_external(read, tmp_path):
    (tmp_path / "model/weights").mkdir(parents=True)
    (tmp_path / "outside").write_bytes(DATA)
    (tmp_path / "model/weights/c").write_bytes(DATA)
    for link, target in {"in": "weights/c", "out": "../outside", "loop": "loop"}.items():
        (tmp_path / "model" / link).symlink_to(target)

    def module_of(location, length=8):
        definition = const_model()
        attr = definition.graph[0].op[0].attr
        attr["location"].s, attr["length"].i = location.format(tmp_path).encode(), length
        return read("model/m.air", definition.SerializeToString())

    return module_of


@pytest.mark.parametrize("location", ["weights/c", "./weights/../weights/c", "in"])
def test_external_weights_move_into_the_node(read_external, location):
    found = attributes(read_external(location))
    assert (list(found), found["value"].content) == (["value"], DATA)


@pytest.mark.parametrize(
    ("location", "length", "message"),
    [
        ("../outside", 8, "lies outside the model's folder"),
        ("{}/outside", 8, "lies outside the model's folder"),
        ("out", 8, "lies outside the model's folder"),
        ("a\0b", 8, "lies outside the model's folder"),
        ("gone", 8, "is not there"),
        ("loop", 8, "is not there"),
        ("weights", 8, "is not there"),
        ("weights/c", 2**62, "has 8 bytes, too few"),
        ("weights/c", -1, "has 8 bytes, too few"),
        ("weights/c", 4, "takes 8 bytes, not 4"),
    ],
)
def test_bad_external_weights(read_external, location, length, message):
    with pytest.raises(FormatError, match=f'node "c": .*{message}'):
        read_external(location, length)


def test_heavy_ops_that_differ_only_in_weights(read, tmp_path):
    definition, size = model('graph { name: "g" }'), 2**21
    for fill in (1, 2):
        op = definition.graph[0].op.add(name=f"c{fill}", type="Const")
        desc = op.output_desc.add(dtype="DT_INT8", shape={"dim": [size]}, layout="ND")
        op.attr["value"].t.CopyFrom(proto.TensorDef(desc=desc, data=bytes([fill]) * size))
        op.attr["_note"].i = op.attr["kept"].i = fill
    save(read("m.air", definition.SerializeToString()), tmp_path / "again.air")
    is_equal = proto.ModelDef.FromString((tmp_path / "again.air").read_bytes()) == definition
    assert is_equal


def test_ge_onnx_dump_points_to_its_twin(read):
    text = 'ir_version: 6 graph { node { op_type: "ge:Data" } }'
    with pytest.raises(FormatError, match=r"same number: ge_proto_00012\*\.txt"):
        read("ge_onnx_00012_graph_1_Build.pbtxt", text)
    with pytest.raises(FormatError, match="open the ge_proto dump"):
        read("renamed.txt", text)


@pytest.mark.parametrize(("name", "extra"), [("m.onnx", "onnx"), ("m.pb", "tf"), ("m.air", None)])
def test_missing_extra_is_named(tmp_path, name, extra):
    graph_def = b"\n\t\n\x01n\x12\x04NoOp"  # One node, named "n".
    (tmp_path / name).write_bytes(graph_def if extra == "tf" else const_model().SerializeToString())
    script = (
        "import sys; sys.modules.update(onnx=None, onnxruntime=None, tensorflow=None, numpy=None);"
        "from xdsl_ge.tools.ge_opt import main; main()"
    )
    result = run(sys.executable, "-c", script, tmp_path / name)
    assert result.returncode == (1 if extra else 0), result.stderr
    assert (f'pip install "xdsl-ge[{extra}]"' in result.stderr) == bool(extra)


def test_subgraph_nesting_limit(read):
    def nested(depth):
        definition = proto.ModelDef()
        for level in range(depth):
            graph = definition.graph.add(name=f"g{level}")
            graph.op.add(name="n", type="Call", subgraph_name=[f"g{level + 1}"])
        definition.graph.add(name=f"g{depth}")
        return definition.SerializeToString()

    assert len(list(graphs_in(read("m.air", nested(MAX_NESTING))))) == MAX_NESTING + 1
    with pytest.raises(FormatError, match=f"subgraphs nest more than {MAX_NESTING} deep"):
        read("m.air", nested(MAX_NESTING + 1))


def test_attribute_nesting_limit(read, tmp_path):
    def nested(depth):
        definition = const_model()
        value = definition.graph[0].op[0].attr["a"]
        for _ in range(depth):
            value = value.func.attr["a"]
        value.i = 1
        return definition.SerializeToString()

    module = read("m.air", nested(MAX_ATTRIBUTE_NESTING))
    for name in ("again.mlir", "again.txt"):
        save(module, tmp_path / name)
        assert attributes(load(tmp_path / name))["a"] == attributes(module)["a"]
    with pytest.raises(FormatError, match=r'node "c": attributes nest more than \d+ deep'):
        read("m.air", nested(MAX_ATTRIBUTE_NESTING + 1))


def graph_with(rest):
    return f'ge.graph "g" {{\n %n.done = ge.node Op "n" {rest}\n}}'


UNWRITABLE = {
    "builtin.module {}": "the module holds no ge.graph",
    "builtin.module { builtin.module {} }": "holds only graphs",
    graph_with('{a = [1, "x"]}'): 'node "n": GE has no attribute like a',
    graph_with("{a = i32}"): 'node "n": GE has no attribute like a',
    graph_with("meta #ge.meta<{colour = 1}>"): 'node "n": its bookkeeping does not fit',
}


@pytest.mark.parametrize(("text", "message"), UNWRITABLE.items(), ids=range(len(UNWRITABLE)))
def test_unwritable_module_leaves_the_file_alone(tmp_path, text, message):
    path, module = tmp_path / "m.air", parse_mlir(text)
    path.write_text("old")
    with pytest.raises(FormatError, match=message):
        save(module, path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_text_cannot_hold_unknown_fields(read, tmp_path):
    module = read("m.air", const_model().SerializeToString() + b"\xf8\x07\x01")
    with pytest.raises(FormatError, match="fields of a newer GE"):
        save(module, tmp_path / "out.txt")


@pytest.mark.parametrize("path", ["-", "/dev/stdout", "/dev/fd/63", "/dev/pts/0"])
def test_a_stream_holds_mlir(path):
    assert format_of(path) == "mlir"


@pytest.mark.parametrize("path", ["/dev/shm/m.air", "/dev/shm/models/m.air"])
def test_a_file_in_shared_memory_is_no_stream(path):
    assert format_of(path) == "air"
