"""convert-floats, its search, and its place in the pipeline."""

import json
from functools import partial

import numpy as np
import onnx
import onnxruntime
import pytest
from support import SHARED, apply_passes, needs_shared
from xdsl.context import Context
from xdsl.utils.exceptions import PassFailedException

from xdsl_ge.dialects import ops
from xdsl_ge.dialects.analysis.interface import outputs_of
from xdsl_ge.dialects.dtypes import DType
from xdsl_ge.dialects.ge import GraphBuilder, tensor
from xdsl_ge.dialects.ir.graph import first_graph
from xdsl_ge.dialects.targets import set_target
from xdsl_ge.formats import load, parse_mlir, save
from xdsl_ge.interpreters import Session
from xdsl_ge.interpreters.runtime.arrays import numpy_dtype
from xdsl_ge.tools.inspection.accuracy import kept_nodes
from xdsl_ge.transforms import ConvertFloats, Legalize, Optimize, prepare_pipeline
from xdsl_ge.transforms.precision import samples
from xdsl_ge.transforms.precision.candidates import ARITHMETIC, EXACT
from xdsl_ge.transforms.precision.masks import Masks
from xdsl_ge.transforms.precision.runs import Runs
from xdsl_ge.transforms.precision.search import plan_narrowing

F16, F32 = DType.FLOAT16, DType.FLOAT
LOWEST = float(np.finfo(np.float32).min)
X = np.random.default_rng(0).standard_normal((4, 16), np.float32)
LEFT_PADDED = np.arange(16) >= np.array([[0], [3], [15], [16]])


def chain(*steps, other=None, shape=(4, 16), dtype="f32"):
    """Step i makes the node `ni`. A step with two parameters also gets the input `other`."""
    g = GraphBuilder()
    y = g.data("x", tensor(shape, dtype))
    more = [g.data("other", tensor([4, 16], other))] if other else []
    for index, step in enumerate(steps):
        takes_other = getattr(step, "__code__", None) and step.__code__.co_argcount == 2
        y = g.add(step(y, *more) if takes_other else step(y), f"n{index}")
    g.output(y)
    return g.module()


def kept(module, dtype=F16, **inputs):
    plan = plan_narrowing(first_graph(module), dtype, inputs)
    assert plan.error <= (1e-2 if dtype is F16 else 5e-2)
    return {node.node_name: why.cause.name for node, why in plan.kept.items()}


def converted(module, inputs=None, **options):
    result = module.clone()
    ConvertFloats(**options).measuring_on(inputs or {}).apply(Context(), result)
    result.verify()
    nodes = first_graph(result).nodes()
    assert not [node.misfit for node in nodes if node.misfit]
    return result, {node.node_name: node for node in nodes}


def casts(nodes):
    return sorted(name for name, node in nodes.items() if node.kind == "Cast")


def times(factor):
    return lambda x: x * factor


def plus(term):
    return lambda x: x + term


def as_f32(x):
    return ops.Cast(x, dst_type=F32)


@pytest.mark.parametrize(
    ("steps", "dtype", "expected"),
    [
        ([times(900), ops.Square, ops.Sqrt, ops.Tanh], F16, {"n1": "OVERFLOW", "n2": "INHERITED"}),
        ([times(900), ops.Square, ops.Sqrt, ops.Tanh], DType.BF16, {}),
        ([ops.Tanh, times(4e4), ops.Tanh], F16, {"n1": "HEADROOM", "n2": "HEADROOM"}),
        ([ops.Tanh, times(3e4), ops.Tanh], F16, {}),
        ([lambda x: x / 7e4, times(9e3)], F16, {"n0": "WEIGHT"}),
        ([ops.Relu, plus(1e-12), ops.Log, ops.Neg], F16, {"n1": "EPSILON", "n2": "EPSILON"}),
        ([ops.Relu, plus(1e-3), ops.Log, ops.Neg], F16, {}),
        (
            [ops.Tanh, plus(900), ops.Neg, plus(900)],
            F16,
            dict.fromkeys(["n1", "n2", "n3"], "ERROR"),
        ),
        ([ops.Tanh, plus(2), ops.Neg, plus(2)], F16, {}),
        ([times(3), ops.Floor, ops.Relu], F16, {"n0": "POSITIONS", "n1": "UNKNOWN"}),
        ([times(3), ops.Erfc, ops.Relu], F16, {"n1": "UNKNOWN"}),
    ],
)
def test_what_stays_in_f32(steps, dtype, expected):
    module = chain(*steps)
    assert kept(module, dtype, x=X) == expected
    (actual,) = Session(converted(module, {"x": X}, dtype=dtype.spelling)[0]).run({"x": X})
    (exact,) = Session(module).run({"x": X})
    assert actual.dtype == np.float32
    assert np.linalg.norm(actual - exact) <= 0.02 * np.linalg.norm(exact)


def test_a_spelled_out_norm_takes_inputs_far_from_the_sample():
    module = chain(lambda x: x * ops.Rsqrt(ops.ReduceMean(x * x, [1], keep_dims=True) + 1e-6))
    narrow = Session(converted(module, {"x": X})[0])
    for x in (X * 1000, X * 1e-3, X * 0):
        np.testing.assert_allclose(*narrow.run({"x": x}), *Session(module).run({"x": x}), atol=1e-2)


@pytest.mark.parametrize(("dtype", "count"), [("i64", 3), ("ui8", 0)])
def test_positions_stay_in_f32_and_pixels_do_not(dtype, count):
    found = kept(chain(as_f32, times(0.1), plus(1.0), dtype=dtype))
    assert [*found.values()] == ["POSITIONS"] * count


def test_a_bias_by_position_stays_in_f32_up_to_its_softmax():
    steps = [lambda x, i: x + as_f32(i) * 0.5, times(0.5), ops.SoftmaxV2, ops.Relu]
    assert {"n0", "n1", "n2", "n3"} & {*kept(chain(*steps, other="i64"))} == {"n0", "n1", "n2"}


def hidden(seen, lowest=LOWEST):
    return (1.0 - as_f32(seen)) * lowest


@pytest.mark.parametrize(
    "masked",
    [
        lambda x, m: ops.SelectV2(ops.Cast(m, dst_type=DType.BOOL), x, -1e9),
        lambda x, m: x + hidden(m),
        lambda x, m: x + hidden(m, -1e9) + hidden(m, -1e9) + hidden(m, -1e9),
        lambda x, m: x - hidden(m, 1e9),
    ],
)
@pytest.mark.parametrize("dtype", ["f16", "bf16"])
def test_masks_are_clamped_and_give_no_nan(masked, dtype):
    module = chain(plus(-20.0 * (dtype == "f16")), masked, ops.SoftmaxV2, other="i64")
    result, nodes = converted(module, {"other": np.ones((4, 16), int)}, dtype=dtype)
    assert nodes["n1"].outputs[0].type.dtype.spelling == dtype
    inputs = {"x": X, "other": LEFT_PADDED}
    (actual,), (exact,) = Session(result).run(inputs), Session(module).run(inputs)
    assert np.isfinite(actual).all()
    np.testing.assert_allclose(actual[:3], exact[:3], atol=1e-2)


def test_rows_that_are_all_hidden_are_no_error():
    module = chain(lambda x, m: x + hidden(m), ops.SoftmaxV2, other="bool")
    assert kept(module, other=LEFT_PADDED) == {}


def select(x, seen):
    return ops.SelectV2(seen, x, -1e9)


@pytest.mark.parametrize(
    "steps",
    [
        [select, ops.Neg],
        [select, ops.LogSoftmaxV2],
        [select, lambda x: ops.SelectV2(x < -1e8, 1.0, x), ops.SoftmaxV2],
        [select, times(8.0), ops.SoftmaxV2],
        [select, times(1e-4), ops.SoftmaxV2],
        [
            lambda x, m: select(x, m) + hidden(m, -1e9) + hidden(m, -1e9) + hidden(m, -1e9),
            ops.SoftmaxV2,
        ],
        [times(5000.0), select, ops.SoftmaxV2],
        [lambda x: x * -1e9, ops.SoftmaxV2],
    ],
)
def test_other_huge_values_are_not_clamped(steps):
    module = chain(*steps, other="bool")
    result, nodes = converted(module, {"x": X, "other": np.ones((4, 16), bool)})
    constants = [node.value for node in nodes.values() if node.kind == "Const"]
    assert not [c for c in constants if c.type.dtype is F16 and -(2**14) in c.elements()]
    inputs = {"x": X, "other": LEFT_PADDED}
    actual, exact = Session(result).run(inputs), Session(module).run(inputs)
    np.testing.assert_allclose(actual, exact, rtol=1e-2, atol=1e-2)


def test_a_mask_that_is_fed_as_f32_is_not_cast():
    def scores(x):
        return x @ ops.constant(np.eye(16, dtype=np.float32))

    module = chain(scores, lambda x, mask: x + mask, ops.SoftmaxV2, other="f32")
    assert kept(module) == {"n1": "MASK", "n2": "MASK"}
    assert kept(chain(scores, lambda x, term: x + term, ops.Relu, other="f32")) == {}


def test_casts_go_where_they_move_the_fewest_bytes():
    def first_row(x):
        return ops.Slice(x, [0, 0], [1, 16])

    def repeated(x):
        return ops.Tile(x, [64, 1])

    assert casts(converted(chain(first_row, ops.Relu, repeated))[1]) == ["n0_f16", "n1_f32"]
    assert casts(converted(chain(repeated, ops.Relu, first_row))[1]) == ["n2_f32", "x_f16"]


def test_casts_that_are_there_are_retargeted_or_dropped():
    module = chain(as_f32, ops.Relu, lambda x: ops.Cast(x, dst_type=F16), dtype="f16")
    assert casts(converted(module)[1]) == []
    nodes = converted(chain(as_f32, ops.Relu, dtype="ui8"))[1]
    assert (casts(nodes), nodes["n0"].outputs[0].type.dtype) == (["n0", "n1_f32"], F16)


def test_a_constant_is_kept_in_both_types_if_both_are_needed():
    g = GraphBuilder()
    x, c = g.data("x", tensor([4, 16], "f32")), g.add(ops.constant(X), "c")
    g.output(g.add(ops.Add(x, c), "sum"), g.add(ops.Atan2(x, c), "angle"))
    nodes = converted(g.module())[1]
    assert [nodes[name].value.type.dtype for name in ("c", "c_f16")] == [F32, F16]


@pytest.mark.parametrize("io_dtype", ["f32", "f16"])
@pytest.mark.parametrize("end", ['%o.done = ge.net_output "o"(%y, %z, %x)', "ge.return %y, %z, %x"])
def test_outputs_keep_their_names(end, io_dtype):
    module = parse_mlir(f"""ge.graph "g" {{
      %x, %x.done = ge.data "x" index 0 : !ge.tensor<2xf32>
      %y, %y.done = ge.node Relu "y"(%x) : !ge.tensor<2xf32>
      %z, %z.done = ge.node Erfc "z"(%y) : !ge.tensor<2xf32>
      {end}
    }}""")
    outputs = outputs_of(first_graph(converted(module, io_dtype=io_dtype)[0]))
    assert [(name, type.dtype.spelling) for name, _, type in outputs] == [
        (name, io_dtype) for name in "yzx"
    ]


def test_a_variable_and_its_readers_are_left_alone():
    module = parse_mlir("""ge.graph "g" {
      %x, %x.done = ge.data "x" index 0 : !ge.tensor<2xf32>
      %v, %v.done = ge.variable "v" : !ge.tensor<2xf32>
      %r, %r.done = ge.node Relu "r"(%x) : !ge.tensor<2xf32>
      %w, %w.done = ge.assign "w"(%v, %r) : !ge.tensor<2xf32>
      %y, %y.done = ge.node Neg "y"(%v) after(%w.done) : !ge.tensor<2xf32>
      ge.return %y
    }""")
    result, nodes = converted(module)
    assert casts(nodes) == ["r_f32", "x_f16"]
    assert Session(result).run({"x": [-1, 2]})[0].tolist() == [0, -2]


def test_a_variable_that_is_only_read_is_left_alone_and_counts_as_random():
    module = parse_mlir("""ge.graph "g" {
      %v, %v.done = ge.variable "v" : !ge.tensor<2xf32>
      %y, %y.done = ge.node Neg "y"(%v) : !ge.tensor<2xf32>
      ge.return %y
    }""")
    plans = [plan_narrowing(first_graph(module), F16, given) for given in ({}, {"v": X[0, :2]})]
    assert [(plan.narrowed, plan.is_random) for plan in plans] == [({}, True), ({}, False)]


def loop_of(goes_on, step):
    scalar = tensor([], "f32")
    test, body, g = GraphBuilder("test"), GraphBuilder("body"), GraphBuilder()
    test.output(test.add(goes_on(test.data("x", scalar)), "goes_on"))
    body.output(body.add(step(body, body.data("x", scalar)), "last"))
    x = g.add(ops.Abs(g.data("x", scalar)), "start")
    g.output(*g.node("While", "loop", [x], [scalar], subgraphs=[test.graph, body.graph]).outputs)
    return g.module()


@pytest.mark.parametrize(("peak", "cause"), [(30, "UNKNOWN"), (300, "OVERFLOW")])
def test_an_overflow_in_any_turn_of_a_loop_is_traced_to_its_node(peak, cause):
    def step(body, x):
        return ops.Minimum(ops.Sqrt(body.add(ops.Square(x), "square")), 50.0) * 0.1

    assert kept(loop_of(lambda x: ops.Greater(x, 1.0), step), x=np.float32(peak))["square"] == cause


def test_a_loop_that_ends_only_in_f32_gets_f32():
    module = loop_of(lambda x: ops.NotEqual(x, 2049.0), lambda _, x: x + 2.0)
    assert kept(module, x=np.float32(2049))["start"] == "ERROR"
    assert "start" not in kept(module, x=np.float32(2047))


def attention(x):
    return ops.Attention(x, x, x, scale=1.0)


@pytest.mark.parametrize(
    ("soc", "peak", "expected"),
    [("910B", 4e4, {}), (None, 4e4, {"n0": "HEADROOM"}), ("910B", 7e4, {"n0": "OVERFLOW"})],
)
def test_attention_on_a_chip_is_narrowed_unless_it_overflows(soc, peak, expected):
    module = chain(attention, shape=[1, 1, 4, 16])
    if soc:
        set_target(module, soc)
    assert kept(module, x=np.sign(X)[None, None] * peak) == expected


@pytest.mark.parametrize(
    ("soc", "options", "steps", "message"),
    [
        ("310P3", {"dtype": "bf16"}, [ops.Relu], "Ascend310P3 has no bf16"),
        ("910B", {"io_dtype": "bf16"}, [ops.Relu], "io-dtype must be f32 or f16"),
        (
            "910B",
            {"io_dtype": "f16"},
            [times(900), ops.Square],
            '"n1": it gives .* too much for f16',
        ),
    ],
)
def test_refusals(soc, options, steps, message):
    set_target(module := chain(*steps), soc)
    with pytest.raises(PassFailedException, match=message):
        converted(module, **options)


@pytest.mark.parametrize(("budget", "tokens"), [(24 * 16, 24), (24 * 16 - 1, 2)])
def test_a_random_prompt_gives_way_if_its_run_grows_too_large(monkeypatch, budget, tokens):
    monkeypatch.setattr(samples, "_PROMPT_BUDGET", budget)
    module = chain(lambda ids: ops.GatherV2(X, ids, 0), shape=(1, -1), dtype="i64")
    graph = first_graph(module)
    runs = samples.on_likely_inputs(
        graph, {}, (), 0, partial(Runs, graph, Masks({}, {}, {}), F16, 0)
    )
    assert runs.sizes[graph.outputs()[0]] == tokens * 16


def test_the_summary_says_if_inputs_were_random():
    for inputs, words in (({}, "on random inputs"), ({"x": X}, "on the given inputs")):
        (conversion := ConvertFloats().measuring_on(inputs)).apply(Context(), chain(ops.Relu))
        assert words in conversion.summaries[0]


@pytest.mark.parametrize(
    ("soc", "given", "expected"),
    [
        ("910B", [Optimize()], [Optimize()]),
        ("910B", [], [Legalize()]),
        (
            "910B",
            [Optimize(), ConvertFloats()],
            [Optimize(dtype="f16"), ConvertFloats(), Legalize()],
        ),
        ("910B", [Legalize(), ConvertFloats()], [ConvertFloats(), Legalize()]),
        (None, [Optimize(), ConvertFloats()], [Optimize(), ConvertFloats()]),
    ],
)
def test_legalizing_comes_last(soc, given, expected):
    module = chain(ops.Relu)
    if soc:
        set_target(module, soc)
    assert prepare_pipeline(module, given) == expected


@needs_shared
def test_ge_declares_the_listed_ops_for_f16():
    lines = (SHARED / "ops/signatures.jsonl").read_text().splitlines()
    first_inputs = {op["type"]: op["inputs"][:1] for op in map(json.loads, lines)}
    types = {
        name: first_inputs[name][0]["dtypes"].split()
        for name in (ARITHMETIC | EXACT) & {*first_inputs}
    }
    assert len(types) > 80
    assert not [name for name, each in types.items() if "FLOAT" in each and "FLOAT16" not in each]


@needs_shared
def test_a_decoder_keeps_only_its_angles_and_has_no_fault():
    module = apply_passes(load(SHARED / "transformers/llama.onnx"), "ge-optimize")
    plan = plan_narrowing(first_graph(module), F16, {})
    assert all("rotary_emb" in node.node_name for node in plan.kept)
    assert "no fault in f16" in [*kept_nodes.report(plan)]
    assert len(plan.narrowed) > 20


def test_numbers_in_a_body_are_rounded_to_bf16():
    numbers = [0.1, -1.00390625, 1.01171875, 3e38, float("-inf")]
    expected = np.array(numbers, np.float32).astype(numpy_dtype(DType.BF16))
    assert ops.constant(numbers, DType.BF16).dense().content == expected.tobytes()


@pytest.mark.parametrize(("opset", "is_one_node"), [(15, True), (14, False)])
def test_a_batch_norm_keeps_f32_parameters_also_in_onnx(tmp_path, opset, is_one_node):
    vectors = [ops.constant(np.abs(row) + 1) for row in X]
    module = chain(
        lambda x: ops.BatchNorm(x, *vectors, is_training=False, data_format="NCHW")[0],
        shape=[4, 16, 1, 1],
    )
    save(converted(module)[0], path := tmp_path / "half.onnx", opset=opset)
    assert ("BatchNormalization" in [n.op_type for n in onnx.load(path).graph.node]) == is_one_node
    inputs = {"x": X[..., None, None]}
    actual = onnxruntime.InferenceSession(path).run(None, inputs)
    np.testing.assert_allclose(actual, Session(module).run(inputs), atol=1e-2)
