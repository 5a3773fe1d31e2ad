"""The ONNX reader, on models built here and on the shared corpus."""

import random

import numpy as np
import onnx
import pytest
from onnx import TensorProto as T
from onnx import helper, numpy_helper
from support import FIVE_PASSES, apply_passes, shared_files
from xdsl.utils.exceptions import VerifyException

from xdsl_ge.dialects.analysis.interface import is_fed_by_name, outputs_of
from xdsl_ge.dialects.ge import graphs_in, producer, to_python
from xdsl_ge.dialects.ir.attributes import decode_strings, encode_strings
from xdsl_ge.dialects.ir.graph import inputs_of
from xdsl_ge.formats import FormatError, load, parse_mlir, print_mlir, save
from xdsl_ge.formats.ge.writer import write_model

node = helper.make_node


def info(name, shape=(2,), dtype=T.FLOAT):
    return helper.make_tensor_value_info(name, dtype, shape)


def const(name, values, dtype=np.float32):
    return numpy_helper.from_array(np.array(values, dtype), name)


X, C, N = info("x"), info("c", (), T.BOOL), info("n", (), T.INT64)


def graph(nodes, outputs="y", inputs=(), initializers=(), **more):
    if isinstance(outputs, str):
        outputs = [helper.make_empty_tensor_value_info(name) for name in outputs.split()]
    return helper.make_graph(nodes, "g", inputs, outputs, initializers, **more)


def model(nodes, outputs="y", inputs=(X, C, N), initializers=(), opset=17, functions=(), **more):
    opsets = [helper.make_opsetid("", opset), helper.make_opsetid("my", 1)]
    root = graph(nodes, outputs, inputs, initializers, **more)
    return helper.make_model(root, opset_imports=opsets, functions=functions)


def branch(then, otherwise, outputs="y", cond="c"):
    return node("If", [cond], outputs.split(), "if", then_branch=then, else_branch=otherwise)


def loop(nodes, results, carried=(), outputs="y"):
    inputs = [info("i", (), T.INT64), info("go", (), T.BOOL), *carried]
    body = graph(nodes, f"go {results}", inputs)
    return node("Loop", ["n", "", *["x"] * len(carried)], outputs.split(), "loop", body=body)


def nested(depth):
    """Built from the outside in, since protobuf copies no deep message."""
    result = model([], "x")
    inner = result.graph
    for level in range(depth):
        inner.output[0].name = f"y{level}"
        inner.node.append(branch(graph([], "x"), graph([], "x"), f"y{level}"))
        inner = inner.node[0].attribute[0].g
    return result


def assert_round_trips(module, folder):
    expected = b"".join(write_model(module))
    assert b"".join(write_model(parse_mlir(print_mlir(module)))) == expected
    save(module, folder / "trip.air")
    assert b"".join(write_model(load(folder / "trip.air"))) == expected


@pytest.fixture
def read(tmp_path):
    """Loads a model, checks that it round-trips, and gives its nodes by name."""

    def read(proto, *passes):
        path = tmp_path / "model.onnx"
        path.write_bytes(proto if isinstance(proto, bytes) else proto.SerializeToString())
        module = apply_passes(load(path), *passes)
        assert_round_trips(module, tmp_path)
        return {op.node_name: op for each in graphs_in(module) for op in each.nodes()}

    return read


def sources(op):
    return [producer(value).node_name for value in op.inputs]


def attr(op, key):
    return to_python(op.attributes.get(key))


def type_of(op, index=0):
    return op.outputs[index].type.summary


def marks(op):
    return [to_python(port.attrs.get("_parent_node_index")) for port in op.input_ports]


def test_inputs_initializers_and_outputs(read):
    inputs = [info("w"), info("x", ["batch", -1, 2])]
    ops = read(model([node("Add", ["x", "w"], ["y"])], "y y", inputs, [const("w", [1, 2])]))
    assert (ops["x"].kind, attr(ops["x"], "index")) == ("Data", 0)
    assert (ops["w"].kind, attr(ops["w"], "index")) == ("Data", 1)
    assert ops["w"].attributes["default_value"].elements() == (1, 2)
    assert type_of(ops["y"]) == "{batch}x?x2xf32"


@pytest.mark.parametrize(("version", "kind", "rank"), [(3, "Const", "2x1"), (4, "Data", None)])
def test_a_default_is_not_trusted(read, version, kind, rank):
    inputs, shape = [X, info("s", dtype=T.INT64)], const("s", [2, 1], np.int64)
    proto = model([node("Reshape", ["x", "s"], ["y"])], "y", inputs, [shape])
    proto.ir_version = version
    ops = read(proto)
    assert ops["s"].kind == kind
    assert type_of(ops["y"]) in ([f"{rank}xf32"] if rank else ["?x?xf32", "*xf32"])


@pytest.mark.parametrize("suffix", [".mlir", ".txt", ".air"])
def test_the_interface_has_the_names_of_the_source(tmp_path, suffix):
    names = ["x0", "y", "y", "y_1", "__input4", "x:0"]
    nodes = [node("Neg", ["x:0"], [name], "x:0") for name in dict.fromkeys(names[:-1])]
    onnx_file, copy = tmp_path / "model.onnx", tmp_path / f"copy{suffix}"
    onnx_file.write_bytes(model(nodes, " ".join(names), [info("x:0")]).SerializeToString())
    save(load(onnx_file), copy)
    root = load(copy).ops.first
    assert is_fed_by_name(root)
    assert [each.node_name for each in inputs_of(root)] == ["x:0"]
    assert [output.name for output in outputs_of(root)] == names


def test_unsorted_nodes_of_one_name(read):
    ops = read(model([node("Neg", ["a"], ["y"], "x"), node("Abs", ["x"], ["a"], "x")]))
    assert [ops[name].kind for name in ("x", "x_1", "x_2")] == ["Data", "Abs", "Neg"]
    assert type_of(ops["x_2"]) == "2xf32"


def test_shapes_flow_through_large_weights(read):
    weights = [const("w", np.ones((2, 5000)))]
    ops = read(model([node("MatMul", ["x", "w"], ["y"])], initializers=weights))
    assert type_of(ops["y"]) == "5000xf32"


@pytest.mark.parametrize("dtype", "? i1 u1 i2 u2 i4 u4 i8 u8 f2 f4 f8 c8 c16".split())  # noqa: SIM905
def test_listed_elements(read, dtype):
    array = np.array([-1, 0, 3]).astype(dtype)
    listed = helper.make_tensor("y", helper.np_dtype_to_tensor_dtype(array.dtype), [3], array)
    assert read(model([], initializers=[listed]))["y"].value.content == array.tobytes()


@pytest.mark.parametrize(
    ("attribute", "type", "content"),
    [
        ({"value_int": 1}, "i64", np.int64(1).tobytes()),
        ({"value_floats": [0.5]}, "1xf32", np.float32(0.5).tobytes()),
        ({"value_string": "a"}, "string", np.array([16, 1]).tobytes() + b"a\0"),
        ({"value": helper.make_tensor("", T.INT4, [3], [1, 2, 3])}, "3xi4", b"\x21\x03"),
    ],
)
def test_constant_nodes(read, attribute, type, content):
    op = read(model([node("Constant", [], ["y"], **attribute)]))["y"]
    assert (type_of(op), op.value.content) == (type, content)


def test_string_codec():
    texts = [b"", b"a\0b", b"\xff"]
    assert decode_strings(encode_strings(texts), 3) == texts
    with pytest.raises(VerifyException, match="too few"):
        decode_strings(b"short", 1)
    with pytest.raises(VerifyException, match="string 0 lies outside"):
        decode_strings(encode_strings([b"text"])[:-2], 1)


def sparse(indices, dims=(2, 2)):
    tensor = helper.make_sparse_tensor(const("y", [5, 6]), const("", indices, np.int64), dims)
    return model([], sparse_initializer=[tensor])


@pytest.mark.parametrize("indices", [[1, 2], [[0, 1], [1, 0]]])
def test_sparse_initializer(read, indices):
    assert read(sparse(indices))["y"].value.elements() == (0, 5, 6, 0)


def external(**entries):
    tensor = T(name="y", data_type=T.UINT8, dims=[4], data_location=T.EXTERNAL)
    for key, value in entries.items():
        tensor.external_data.add(key=key, value=value)
    return model([], initializers=[tensor])


def test_external_data(read, tmp_path):
    (tmp_path / "w.bin").write_bytes(b"abcdefg")
    assert read(external(location="w.bin", offset="2"))["y"].value.content == b"cdef"
    with pytest.raises(FormatError, match=r'initializer "y": .* 7 bytes, too few for 4 from'):
        read(external(location="w.bin", offset="4"))


@pytest.mark.parametrize(
    ("op", "opset", "kind", "attributes"),
    [
        (node("Div", ["x", "x"], ["y"]), 17, "RealDiv", {}),
        (node("Div", ["n", "n"], ["y"]), 17, "RealDiv", {}),
        (node("Add", ["x", "x"], ["y"]), 6, "Add", {}),
        (node("Add", ["x", "x"], ["y"], broadcast=1), 6, "ai.onnx::6::Add", {"broadcast": 1}),
        (node("Add", ["x", "x"], ["y"], domain="my"), 17, "my::1::Add", {"_stateless": None}),
        (node("Max", ["x", "x"], ["y"]), 17, "Maximum", {}),
        (node("Max", ["x"] * 3, ["y"]), 17, "Maximum", {}),
        (node("Det", ["m"], ["y"]), 17, "ai.onnx::17::Det", {"_stateless": True}),
        (node("LeakyRelu", ["x"], ["y"], alpha=0.5), 17, "LeakyRelu", {"negative_slope": 0.5}),
        (node("Cast", ["x"], ["y"], to=T.INT64), 17, "Cast", {"dst_type": 9}),
        (node("Cast", ["x"], ["y"], to=T.STRING), 17, "ai.onnx::17::Cast", {"to": 8}),
        (node("Transpose", ["m"], ["y"]), 17, "Transpose", {}),
        (node("Concat", ["x", "x"], ["y"], axis=-1), 17, "ConcatD", {"concat_dim": -1, "N": 2}),
        (node("Reshape", ["x", "flat"], ["y"]), 17, "Reshape", {}),
        (node("Reshape", ["x", "zero"], ["y"]), 17, "Reshape", {}),
        (node("Dropout", ["x"], ["y"]), 17, "Identity", {}),
        (node("Dropout", ["x", "", "c"], ["y"]), 17, "ai.onnx::17::Dropout", {"_stateless": None}),
        (
            node("Bernoulli", ["x"], ["y"], seed=-1.0),
            17,
            "ai.onnx::17::Bernoulli",
            {"_stateless": None},
        ),
    ],
)
def test_ge_type_only_for_the_same_meaning(read, op, opset, kind, attributes):
    values = [const("flat", [-1], np.int64), const("zero", [0], np.int64), const("m", [[1, 2]])]
    result = read(model([op], initializers=values, opset=opset))["y"]
    assert result.kind == kind
    assert {key: attr(result, key) for key in attributes} == attributes
    assert not result.ports.refs


def test_attributes_are_kept(read):
    op = node("Op", ["x"], ["y"], domain="my", raw=b"\xff", names=["a"], original_type=1, _own=2)
    op.attribute.add(name="none", type=onnx.AttributeProto.FLOATS)
    op.attribute.add(name="untyped", i=3)
    result = read(model([op], [info("y", [0])]))["y"]
    keys = ("raw", "names", "untyped", "onnx(original_type)", "onnx(_own)")
    assert [attr(result, key) for key in keys] == [b"\xff", ("a",), 3, 1, 2]
    assert result.attributes["none"].data.kind == "float"
    assert type_of(result) == "*xf32"


def test_omitted_inputs_and_outputs(read):
    nodes = [
        node("Op", ["x", "", "top"], ["y"], domain="my"),
        node("Unique", ["x"], ["u", "", "back"]),
    ]
    ops = read(model(nodes, "y back", initializers=[const("top", 1)]))
    assert [port.is_set for port in ops["y"].input_ports] == [True, False, True]
    assert attr(ops["u"], "omitted_outputs") == (1,)
    assert ops["net_output"].inputs[1] is ops["u"].outputs[2]


def test_an_omitted_input_is_the_same_after_a_ge_file(tmp_path):
    onnx.save(model([node("Op", ["x", "", "n"], ["y"], domain="my")]), tmp_path / "m.onnx")
    save(module := load(tmp_path / "m.onnx"), tmp_path / "m.air")
    assert print_mlir(load(tmp_path / "m.air")) == print_mlir(module)


def test_sequences_are_variants(read):
    nodes = [node("SequenceConstruct", ["x"], ["s"]), node("SequenceAt", ["s", "n"], ["y"])]
    ops = read(model(nodes))
    assert (type_of(ops["s"]), type_of(ops["y"])) == ("*xvariant", "*xf32")


def test_resize_with_empty_scales(read):
    values = [const("scales", []), const("sizes", [4], np.int64)]
    resize = node("Resize", ["x", "", "scales", "sizes"], ["y"])
    ops = read(model([resize], initializers=values), *FIVE_PASSES)
    assert (sources(ops["y"]), type_of(ops["y"])) == (["x", "scales", "sizes"], "4xf32")


def test_empty_slice_feeds_concat(read):
    nodes = [node("Slice", ["x", "at", "at"], ["s"]), node("Concat", ["s", "x"], ["y"], axis=0)]
    ops = read(model(nodes, initializers=[const("at", [1], np.int64)]), *FIVE_PASSES)
    empty = producer(ops["y"].inputs[0])
    assert (empty.kind, type_of(empty), type_of(ops["y"])) == ("Const", "0xf32", "2xf32")


def test_value_captured_only_by_a_nested_branch(read):
    inner = branch(graph([node("Neg", ["x"], ["a"])], "a"), graph([], "x"), "b")
    own = graph([], "k", initializers=[const("k", [1, 2])])
    ops = read(model([branch(graph([inner], "b"), own)]))
    assert sources(ops["if"]) == ["c", "c", "x"]
    assert sources(ops["if_0_then_branch/if"]) == ["if_0_then_branch/c", "if_0_then_branch/x"]
    unused = ops["if_1_else_branch/x"]
    assert (attr(unused, "index"), attr(unused, "_parent_node_index")) == (1, 2)
    assert ops["if_1_else_branch/k"].value.elements() == (1, 2)
    assert type_of(ops["if"]) == "2xf32"


def test_branches_return_outer_values_and_one_value_twice(read):
    op = branch(graph([], "x x"), graph([], "w x"), "y z")
    ops = read(model([op], "y z", initializers=[const("w", [1, 2, 3])]))
    assert sources(ops["if"]) == ["c", "w", "x"]
    assert sources(ops["if_0_then_branch/net_output"]) == ["if_0_then_branch/x"] * 2
    assert marks(ops["if_0_then_branch/net_output"]) == [0, 1]
    assert (type_of(ops["if"]), type_of(ops["if"], 1)) == ("?xf32", "2xf32")


def test_branch_lists_a_captured_value_as_input(read):
    assert sources(read(model([branch(*[graph([], "x", [X])] * 2)]))["if"]) == ["c", "x"]


def test_condition_becomes_a_scalar(read):
    ops = read(model([branch(*[graph([], "x")] * 2)], inputs=[X, info("c", [1], T.BOOL)]))
    condition = producer(ops["if"].inputs[0])
    assert (condition.kind, type_of(condition)) == ("Reshape", "bool")


def test_loop_without_carried_values_captures(read):
    ops = read(model([loop([node("Neg", ["x"], ["a"])], "a")]))
    assert [port.is_set for port in ops["loop"].input_ports] == [True, False, True]
    assert attr(ops["loop"], "captured_inputs") == 1
    assert attr(ops["loop_0_body/x"], "_parent_node_index") == 2
    assert marks(ops["loop_0_body/net_output"]) == [None, 0]
    assert type_of(ops["loop"]) == "?x2xf32"


def test_declared_shapes_are_not_trusted(read):
    grow = [node("Neg", ["s"], ["a"]), node("Concat", ["a", "w"], ["b"], axis=0)]
    op = loop(grow, "b", [info("s", [0])], "grown")
    op.attribute[0].g.value_info.append(info("a", [0]))
    nodes = [op, node("Abs", ["grown"], ["y"])]
    ops = read(model(nodes, [info("y", [0])], [info("x", [0]), info("w"), N]), *FIVE_PASSES)
    assert type_of(ops["loop_0_body/a"]) == type_of(ops["y"]) == "?xf32"


def test_a_carried_value_keeps_a_shape_that_no_iteration_changes(read):
    ops = read(model([loop([node("Neg", ["s"], ["a"])], "a", [info("s", None)])]))
    assert type_of(ops["loop_0_body/a"]) == type_of(ops["loop"]) == "2xf32"


@pytest.mark.parametrize(("opset", "lengths", "type"), [(17, [], "4x3xf32"), (8, [""], "*xf32")])
def test_scan(read, opset, lengths, type):
    body = graph([node("Add", ["e", "w"], ["a"])], "a", [info("e", None)])
    scan = node("Scan", [*lengths, "x"], ["y"], body=body, num_scan_inputs=1)
    ops = read(model([scan], "y", [info("x", [4, 3]), info("w", [])], opset=opset))
    assert (sources(ops["y"]), type_of(ops["y"])) == (["x", "w"], type)
    assert attr(ops["y_0_body/w"], "_parent_node_index") == len(lengths) + 1


def test_deep_nesting(read):
    assert sum(op.kind == "If" for op in read(nested(30)).values()) == 30


def function(name, nodes, opset=17, **more):
    opsets = [helper.make_opsetid("", opset), helper.make_opsetid("my", 1)]
    return helper.make_function("my", name, ["a"], ["b"], nodes, opsets, **more)


def call(name, source="a", target="b"):
    return node(name, [source], [target], domain="my")


def calling(*functions):
    return model([call("F0", "x", "y")], functions=functions)


def test_functions_are_inlined_with_their_defaults(read):
    relu = node("LeakyRelu", ["a"], ["b"])
    relu.attribute.add(name="alpha", ref_attr_name="slope", type=onnx.AttributeProto.FLOAT)
    body = function("F0", [relu], attribute_protos=[helper.make_attribute("slope", 0.5)])
    result = producer(read(calling(body))["net_output"].inputs[0])
    assert (result.kind, attr(result, "negative_slope")) == ("LeakyRelu", 0.5)


def doubling(count):
    twice = ([call(f"F{i + 1}", "a", "t"), call(f"F{i + 1}", "t", "b")] for i in range(count))
    return calling(*(function(f"F{i}", nodes) for i, nodes in enumerate(twice)))


def holding(**fields):
    return model([], initializers=[T(name="y", **{"data_type": T.FLOAT, **fields})])


NEG = node("Neg", ["x"], ["y"])
BAD = {
    "the file is empty": b"",
    "cut short": model([NEG]).SerializeToString()[:40],
    "of another format": b'ge.graph "g" {}',
    "it has no graph": b"\x08\x07",
    "nests too deeply": nested(60),
    'node "y": input "z" is not defined': model([node("Neg", ["z"], ["y"])]),
    'output "y" is not defined': model([]),
    '"y" is defined twice': model([NEG, NEG]),
    '"x" is defined twice': model([NEG], inputs=[X, X]),
    "depends on itself": model([node("Neg", ["y"], ["y"])]),
    "cannot have 2 inputs": model([node("Neg", ["x", "x"], ["y"])]),
    "needs its input 1": model([node("Add", ["x", ""], ["y"])]),
    'imports no opset of "other"': model([node("Op", [], ["y"], domain="other")]),
    "takes the graphs else_branch and then_branch": model([node("If", ["c"], ["y"])]),
    "must have 1 outputs, not 2": model([branch(graph([], "x x"), graph([], "x"))]),
    "must have 0 inputs, not 1": model([branch(*[graph([], "x", [info("free")])] * 2)]),
    "takes 8 bytes, not 3": holding(dims=[2], raw_data=b"abc"),
    "takes 4000000000000000 bytes, not 0": holding(dims=[10**15]),
    "more than 2\\^63 elements": holding(dims=[2**62, 2**62]),
    "cannot have the shape": holding(dims=[-1]),
    "takes 1 strings, not 0": holding(data_type=T.STRING),
    "no element type for ONNX's UINT4": holding(data_type=T.UINT4),
    "expand to more than 256 MB": sparse([0, 1], [10**12]),
    "sparse index is out of range": sparse([0, 4]),
    "outside the model's folder": external(location="../w.bin"),
    "is not there": external(location="w.bin"),
    "must be integers": external(location="w.bin", offset="one"),
    '"F0" calls itself': calling(function("F0", [call("F0")])),
    "expand to more than 1 GB": doubling(40),
    "needs other opsets": calling(function("F0", [node("Softmax", ["a"], ["b"])], opset=11)),
}


@pytest.mark.parametrize("message", BAD)
def test_bad_input(read, message):
    with pytest.raises(FormatError, match=rf"model\.onnx: .*{message}"):
        read(BAD[message])


def mutation_seeds():
    nodes = [
        node("Constant", [], ["at"], value_ints=[1]),
        node("Slice", ["x", "at", "at"], ["s"]),
        node("Concat", ["s", "w"], ["t"], axis=0),
        node("Reshape", ["t", "shape"], ["r"]),
        node("Transpose", ["r"], ["y"], perm=[1, 0]),
    ]
    return [
        model(nodes, initializers=[const("w", [1, 2]), const("shape", [1, 2], np.int64)]),
        model([loop([branch(graph([], "s"), graph([], "x"), "b")], "b", [info("s")])]),
        calling(function("F0", [node("LeakyRelu", ["a"], ["b"], alpha=0.5)])),
        sparse([[0, 1], [1, 0]]),
    ]


@pytest.mark.parametrize("seed", range(4))
def test_mutated_files_load_or_are_refused(tmp_path, seed):
    generator, path = random.Random(seed), tmp_path / "model.onnx"
    original, refused = mutation_seeds()[seed].SerializeToString(), 0
    for _ in range(500):
        data = bytearray(original)
        place = generator.randrange(len(data))
        data[place] = generator.choice([data[place] ^ 1, generator.randrange(256), 0, 255])
        path.write_bytes(data)
        try:
            load(path)
        except FormatError:
            refused += 1
    assert 0 < refused < 500


@pytest.mark.parametrize("path", shared_files("corpus/onnx/*.onnx"))
def test_corpus(path, tmp_path):
    if path.name == "migraphx_if_pl_test.onnx":
        with pytest.raises(FormatError, match="must have 1 outputs, not 2"):
            load(path)
        return
    module = load(path)
    assert_round_trips(module, tmp_path)
    assert_round_trips(apply_passes(module, *FIVE_PASSES), tmp_path)
