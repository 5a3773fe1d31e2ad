"""The names in an ONNX file make no dims equal, and come back when it is written."""

from itertools import product

import numpy as np
import onnx
import onnxruntime
import pytest
from onnxruntime.capi.onnxruntime_pybind11_state import Fail, InvalidArgument, RuntimeException
from support import apply_passes

from xdsl_ge.dialects.analysis.interface import file_dim_names
from xdsl_ge.dialects.analysis.shapes import Shapes
from xdsl_ge.dialects.ir.graph import first_graph, inputs_of
from xdsl_ge.formats import load, save
from xdsl_ge.transforms.input_shapes import set_input_shapes


@pytest.fixture
def read(tmp_path):
    def read(text):
        model = onnx.parser.parse_model(f'<ir_version: 8, opset_import: ["" : 17]> g {text}')
        onnx.save(model, tmp_path / "in.onnx")
        return model, load(tmp_path / "in.onnx")

    return read


@pytest.fixture
def written(tmp_path):
    def written(module):
        save(module, tmp_path / "out.onnx")
        return onnx.load(tmp_path / "out.onnx")

    return written


def session(model):
    options = onnxruntime.SessionOptions()
    # Its optimizer and its memory planner believe the names.
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.enable_mem_reuse, options.log_severity_level = False, 4
    return onnxruntime.InferenceSession(model.SerializeToString(), options)


def dims(infos):
    return [[d.dim_param or d.dim_value for d in i.type.tensor_type.shape.dim] for i in infos]


def compare(source, result, sizes=(1, 2, 4)):
    """At all sizes of all named dims. Returns how many of these the source takes."""
    first, second, count = session(source), session(result), 0
    choices = [
        product(*[sizes if isinstance(dim, str) else [dim] for dim in shape])
        for shape in dims(source.graph.input)
    ]
    for shapes in product(*choices):
        arrays = [np.arange(np.prod(shape), dtype=np.float32).reshape(shape) for shape in shapes]
        feeds = {each.name: x for each, x in zip(source.graph.input, arrays, strict=True)}
        try:
            expected = first.run(None, feeds)
        except (Fail, InvalidArgument, RuntimeException):
            continue
        for actual, wanted in zip(second.run(None, feeds), expected, strict=True):
            np.testing.assert_array_equal(actual, wanted, strict=True, err_msg=str(shapes))
        count += 1
    return count


DIFFERENCE = "s = Shape(a) t = Shape(b) y = Sub(t, s)"
TWO_INPUTS = f"(float[batch, seq] a, float[batch, seq] b) => (int64[2] y) {{{DIFFERENCE}}}"

FALSE_NAMES = {
    "two inputs": TWO_INPUTS,
    "one input": """(float[dynamic, dynamic] a) => (int64[2] y) {
        b = Transpose(a) s = Shape(a) t = Shape(b) y = Sub(t, s) }""",
    "stars": f'(float["*"] a, float["*"] b) => (int64[1] y) {{{DIFFERENCE}}}',
    "a formula": f"""(float[n] x, float["2*n"] b) => (int64[1] y) {{
        a = Concat<axis = 0>(x, x) {DIFFERENCE} }}""",
    "a name that is made up for another": f"""(float[n] x, float[n] a, float[n_1] b)
        => (int64[1] y) {{{DIFFERENCE}}}""",
    "value_info and outputs": f"""(float[n] a, float[m] x) => (int64[1] y, float[n] c)
        <float[n] b> {{ b = Relu(x) c = Neg(b) {DIFFERENCE} }}""",
    "a branch": f"""(float[n] a, float[n] x) => (int64[1] y) <float zero = {{0}}> {{
        sum = ReduceSum<keepdims = 0>(a) c = Greater(sum, zero)
        b = If(c) <then_branch = p () => (float[n] u) {{ u = Relu(x) }},
                   else_branch = q () => (float[n] v) {{ v = Relu(a) }}>
        {DIFFERENCE} }}""",
    "a broadcast": f"(float[n] a, float[n] x) => (int64[1] y) {{ b = Add(a, x) {DIFFERENCE} }}",
}


@pytest.mark.parametrize("case", FALSE_NAMES)
def test_dims_of_one_name_may_differ(case, read, written):
    source, module = read(FALSE_NAMES[case])
    result = written(apply_passes(module, "infer-shapes", "ge-optimize"))
    assert compare(source, result) >= 7
    assert dims(result.graph.input) == dims(source.graph.input)
    assert dims(result.graph.output) == dims(source.graph.output)


@pytest.mark.parametrize("suffix", ["mlir", "air"])
def test_the_names_survive_other_formats(suffix, read, written, tmp_path):
    source, module = read('(float[n, n, 3, "?", "past + 1"] x) => (float y) { y = Relu(x) }')
    save(module, tmp_path / f"between.{suffix}")
    module = load(tmp_path / f"between.{suffix}")
    (x,) = inputs_of(first_graph(module))
    assert x.outputs[0].type.dims == ("n", "n_1", 3, "dim", "past_1")
    assert file_dim_names(x) == ("n", "n", "", "?", "past + 1")
    assert dims(written(module).graph.input) == dims(source.graph.input)


@pytest.mark.parametrize(
    ("shapes", "expected", "are_equal"),
    [
        ({"a": ["batch", "seq"], "b": ["batch", "seq"]}, [["batch", "seq"]] * 2, True),
        ({"a": ["p", "q"], "b": ["p", "q"]}, [["p", "q"]] * 2, True),
        ({"a": ["seq", "batch"], "b": ["seq", "batch"]}, [["seq", "batch"]] * 2, True),
        ({"a": ["p", "seq"], "b": ["batch", "seq"]}, [["p", "seq"], ["batch", "seq"]], False),
        ({"a": [-1, -1], "b": [-1, -1]}, [["batch", "seq"]] * 2, False),
        ({"a": [2, 3]}, [[2, 3], ["batch", "seq"]], False),
    ],
)
def test_input_shape_says_which_dims_are_equal(shapes, expected, are_equal, read, written):
    _, module = read(TWO_INPUTS)
    set_input_shapes(module, shapes)
    result = written(apply_passes(module, "ge-optimize"))
    assert dims(result.graph.input) == expected
    assert ("Shape" not in [node.op_type for node in result.graph.node]) == are_equal


def test_an_empty_cache_may_have_another_batch(read, written):
    source, module = read("""(float[batch, 0] past, float[batch, 2] x) => (int64[2] y) {
        all = Concat<axis = 1>(past, x) y = Shape(all) }""")
    assert compare(source, written(apply_passes(module, "ge-optimize"))) == 9


def regrouped(rest, first="x = Identity(a)", outputs="float[?, ?] z"):
    """`r` has the rows of `b`, and as many columns as then are left of `x`."""
    return f"""(float[n, 2] a, float[n, 1] b) => (int64[2] y, {outputs})
        <int64[1] rest = {{-1}}, int64[2] two = {{1, 2}}, int64[2] four = {{1, 4}},
         float[2, 1] w2 = {{1, 2}}, float[4, 1] w4 = {{1, 2, 3, 4}}> {{
        {first} {DIFFERENCE}
        rows = Shape<end = 1>(b) to = Concat<axis = 0>(rows, rest)
        r = Reshape<allowzero = 1>(x, to) {rest} }}"""


IN_A_BRANCH = """sum = ReduceSum<keepdims = 0>(b) c = Cast<to = 9>(sum)
    z = If(c) <then_branch = p () => (float[?, ?] u) { u = MatMul(r, w2) },
               else_branch = q () => (float[?, ?] v) { v = Relu(r) }>"""
TWO_BROADCASTS = """z = Expand(r, two) twice = Concat<axis = 0>(x, x)
    r2 = Reshape<allowzero = 1>(twice, to) z2 = Expand(r2, four)"""

FORCED = {
    "a product": (regrouped("z = MatMul(r, w2)"), "same"),
    "two broadcasts": (regrouped(TWO_BROADCASTS, outputs="float[?, ?] z, float[?, ?] z2"), "same"),
    "behind a broadcast": (regrouped("z = MatMul(r, w2)", "x = Add(a, b)"), "broadcast"),
    "another ratio": (regrouped("z = MatMul(r, w4)"), None),
    "one broadcast": (regrouped("z = Expand(r, two)"), None),
    "a dead product": (regrouped("dead = MatMul(r, w2) z = Relu(r)"), None),
    "only its shape": (regrouped("p = MatMul(r, w2) z = Shape(p)", outputs="int64[2] z"), None),
    "a branch": (regrouped(IN_A_BRANCH), None),
}


@pytest.mark.parametrize("case", FORCED)
def test_dims_are_equal_where_the_graph_fails_otherwise(case, read, written):
    text, learned = FORCED[case]
    source, module = read(text)
    graph = first_graph(module)
    rows = [str(Shapes(graph).facts(x.outputs[0]).dims[0]) for x in inputs_of(graph)]
    assert rows == ["n", {"same": "n", "broadcast": "broadcast(n, n_1)", None: "n_1"}[learned]]
    assert dims(written(module).graph.input) == dims(source.graph.input)
    assert compare(source, written(apply_passes(module, "ge-optimize"))) >= 2


@pytest.mark.parametrize(("first", "is_exact"), [("n", True), ("m", False)])
def test_a_computed_zero_is_a_size_if_a_copy_would_fail(first, is_exact, read, written):
    """Behind `full`, `n` is not 0. So with `k` = 0, a copied 2 gives elements that `b` lacks."""
    source, module = read(f"""(float[n, 2] a, float[m, k] c) => (float[?, ?, ?] y)
        <int64[2] keep = {{0, -1}}> {{
        full = Reshape(a, keep) n = Shape<end = 1>(full) m = Shape<end = 1>(c)
        k = Shape<start = 1>(c) size = Mul({first}, k) last = Shape<start = 1>(full)
        given = Concat<axis = 0>(size, last) b = ConstantOfShape(given)
        to = Concat<axis = 0>({first}, k, last) y = Reshape(b, to) }}""")
    y = next(node for node in first_graph(module).nodes() if node.node_name == "y")
    assert (y.outputs[0].type.dims[1] == "k") == is_exact
    assert compare(source, written(apply_passes(module, "ge-optimize")), sizes=(0, 1, 2))
