"""Graphs as GE's parser leaves them: each computed tensor is a scalar f32 that means unknown."""

import numpy as np
import pytest
from xdsl.context import Context

from xdsl_ge.dialects.ir.graph import root_graphs
from xdsl_ge.formats import load, save
from xdsl_ge.formats.ge.schema import messages
from xdsl_ge.interpreters import Session
from xdsl_ge.transforms.optimize import Optimize
from xdsl_ge.transforms.shapes.infer_shapes import InferShapes

OPEN = "!ge.tensor<f32> #open"
OPEN_NCHW = "!ge.tensor<f32, NCHW> #open"


def parsed(tmp_path, body, initialized="false", model=""):
    """The path of an .air file. `x` is its input, and `y` its output."""
    (tmp_path / "g.mlir").write_text(f"""
        #open = #ge.meta<{{}}, {{origin_shape_initialized = {initialized}}}>
        ge.graph "g" {model} {{
          {body}
          %out.done = ge.net_output "out"(%y) : (x0: {OPEN}) -> ()
        }}""")
    save(load(tmp_path / "g.mlir"), tmp_path / "g.air")
    return tmp_path / "g.air"


def data(type):
    return f'%x, %x.done = ge.data "x" index 0 : !ge.tensor<{type}>\n'


def const(name, value, type):
    dense = f"#ge.dense<{value} : !ge.tensor<{type}>>"
    return f'%{name}, %{name}.done = ge.const "{name}" {{value = {dense}}} : () -> (y: {OPEN})\n'


def node(op_type, name, attributes="", type=OPEN, **inputs):
    values = ", ".join(f"%{value}" for value in inputs.values())
    ports = ", ".join(f"{port}: {type}" for port in inputs)
    head = f'%{name}, %{name}.done = ge.node {op_type} "{name}"({values})'
    return f"{head} {{{attributes}}} : ({ports}) -> (y: {type})\n"


def types(module):
    nodes = root_graphs(module)[0].nodes()
    return {each.node_name: each.outputs[0].type.summary for each in nodes if each.outputs}


def op_types(module):
    return [each.op_type for each in root_graphs(module)[0].nodes() if each.inputs]


def message(path):
    return messages(shallow=False).ModelDef.FromString(path.read_bytes())


SUM = data("2x3xi64") + const("c", [1, 2, 3], "3xi64") + node("Add", "y", x1="x", x2="c")


def test_a_placeholder_is_unknown_and_a_constant_has_the_type_of_its_value(tmp_path):
    module = load(parsed(tmp_path, SUM))
    assert types(module) == {"x": "2x3xi64", "c": "3xi64", "y": "*xundefined"}
    [y] = Session(module).run({"x": np.ones((2, 3), np.int64)})
    np.testing.assert_array_equal(y, np.int64([[2, 3, 4]] * 2), strict=True)


@pytest.mark.parametrize(
    "how", [{"initialized": "true"}, {"model": "model #ge.meta<{}, {memory_size = 512}>"}]
)
def test_a_scalar_that_was_inferred_or_compiled_is_a_scalar(tmp_path, how):
    body = data("f32") + node("Unheard", "y", x="x")
    assert types(load(parsed(tmp_path, body)))["y"] == "*xundefined"
    assert types(load(parsed(tmp_path, body, **how)))["y"] == "f32"


def test_nothing_infers_an_input_or_a_variable_so_they_are_scalars(tmp_path):
    body = f"""%x, %x.done = ge.data "x" index 0 : () -> (y: {OPEN})
        %v, %v.done = ge.variable "v"(%x) : (x: {OPEN}) -> (y: {OPEN})
        {node("Add", "y", x1="x", x2="v")}"""
    assert types(load(parsed(tmp_path, body))) == {"x": "f32", "v": "f32", "y": "*xundefined"}


CONVOLUTION = (
    data("1x1x2x2xf32, NCHW")
    + const("w", [2.0], "1x1x1x1xf32")
    + const("s", [3.0], "1xf32")
    + node("Abs", "a", x="x")
    + node(
        "Conv2D",
        "c",
        'strides = [1, 1, 1, 1], pads = [0, 0, 0, 0], data_format = "NCHW"',
        OPEN_NCHW,
        x="a",
        filter="w",
    )
    + node("Mul", "m", x1="c", x2="s")
    + node("Relu", "y", x="m")
)


def seen_as(type):
    """The user of an input, with a type of its own. The parser leaves out the input's layout."""
    body = data("1x3x2x2xf32, NCHW") + node("LRN", "y", x="x")
    origin = 'origin_format = "ND", origin_shape = [1, 3, 2, 2], origin_shape_initialized = true'
    return body.replace(f"(x: {OPEN})", f"(x: !ge.tensor<{type}> #ge.meta<{{}}, {{{origin}}}>)")


@pytest.mark.parametrize(
    ("type", "read"),
    [
        ("1x3x2x2xf32", "1x3x2x2xf32, NCHW"),
        ("1x3x2x2xf32, NHWC", "1x3x2x2xf32, NHWC"),
        ("1x3x2x2xf16", "1x3x2x2xf16"),
    ],
)
def test_the_user_of_an_input_takes_only_its_layout(tmp_path, type, read):
    user = root_graphs(load(parsed(tmp_path, seen_as(type))))[0].nodes()[1]
    assert user.input_type(0).summary == read


@pytest.mark.parametrize("body", [SUM, CONVOLUTION, seen_as("1x3x2x2xf32")], ids=range(3))
def test_an_untouched_graph_is_written_as_it_was(tmp_path, body):
    source = parsed(tmp_path, body)
    save(load(source), tmp_path / "direct.air")
    save(load(source), tmp_path / "text.mlir")
    save(load(tmp_path / "text.mlir"), tmp_path / "by_text.air")
    assert message(source) == message(tmp_path / "direct.air") == message(tmp_path / "by_text.air")


def test_inferred_types_are_written_even_if_they_are_scalar_f32(tmp_path):
    body = data("f32") + const("c", [2.0], "f32") + node("Add", "y", x1="x", x2="c")
    module = load(parsed(tmp_path, body))
    InferShapes().apply(Context(), module)
    save(module, tmp_path / "inferred.air")
    assert b"origin_shape_initialized" not in (tmp_path / "inferred.air").read_bytes()
    assert set(types(load(tmp_path / "inferred.air")).values()) == {"f32"}


def test_a_graph_whose_types_cannot_be_inferred_is_still_optimized(tmp_path):
    body = SUM.replace('"y"', '"sum"').replace("%y", "%sum") + const("two", [2.0], "f32")
    body += node("Abs", "unused", x="x") + node("Pow", "y", x1="sum", x2="two")
    module = load(parsed(tmp_path, body))
    Optimize().apply(Context(), module)
    assert op_types(module) == ["Add", "Pow", "NetOutput"]


def test_layouts_spread_so_that_rules_cross_the_edges(tmp_path):
    module = load(parsed(tmp_path, CONVOLUTION))
    assert types(module)["y"] == "*xundefined, NCHW"
    Optimize().apply(Context(), module)
    assert op_types(module) == ["Abs", "Conv2D", "Relu", "NetOutput"]
    [y] = Session(module).run({"x": np.float32([[[[1, -2], [3, -4]]]])})
    assert y.ravel().tolist() == [6, 12, 18, 24]


@pytest.mark.parametrize(("shape", "is_broadcast"), [((4,), False), ((3, 1), True)])
def test_the_parameters_of_a_layer_norm_lose_their_broadcasts(tmp_path, shape, is_broadcast):
    gamma = np.arange(1.0, 1 + np.prod(shape)).reshape(shape)
    type = "x".join(map(str, shape)) + "xf32"
    body = data("?x3x4xf32") + node("Shape", "s", "dtype = 3", x="x")
    for name, value in (("gamma", gamma), ("beta", -gamma)):
        body += const(name, value.ravel().tolist(), type)
        body += node("BroadcastTo", f"all_{name}", x=name, shape="s")
    axes = "begin_norm_axis = -1, begin_params_axis = -1"
    body += node("LayerNorm", "y", axes, x="x", gamma="all_gamma", beta="all_beta")
    module = load(parsed(tmp_path, body))
    Optimize().apply(Context(), module)
    assert ("BroadcastTo" in op_types(module)) is is_broadcast
    x = np.random.default_rng(0).standard_normal((2, 3, 4), np.float32)
    expected = (x - x.mean(-1, keepdims=True)) / x.std(-1, keepdims=True) * gamma - gamma
    np.testing.assert_allclose(Session(module).run({"x": x})[0], expected, atol=1e-4)


@pytest.mark.parametrize(
    ("op_type", "ports", "attribute", "idle", "other"),
    [
        ("Range", "start limit delta", "is_closed", "false", "true"),
        ("MatMulV2", "x1 x2", "fixed_shift_value", "42", "7"),
        ("BatchMatMulV2", "x1 x2", "enable_uncache", "1", "2"),
        ("GatherNd", "x indices", "batch_dims", "0", "1"),
        ("TopKV2", "x k", "indices_dtype", "3", "9"),
        ("ResizeNearestNeighborV2", "x size", "scales", "[0.0, 0.0]", "[2.0, 2.0]"),
    ],
)
def test_a_newer_attribute_fits_only_where_it_changes_nothing(
    tmp_path, op_type, ports, attribute, idle, other
):
    def misfit(value):
        inputs = dict.fromkeys(ports.split(), "x")
        body = data("*xi32, NCHW") + node(op_type, "y", f"{attribute} = {value}", **inputs)
        return root_graphs(load(parsed(tmp_path, body)))[0].nodes()[1].misfit

    assert misfit(idle) is None
    assert misfit(other).startswith(f"{attribute} must be")
