"""MLIR compiles and runs what --convert-ge-to-linalg gives, and gets the interpreter's values."""

import math
from contextlib import suppress
from itertools import product

import numpy as np
import pytest
from mlir_runs import LOWER, MLIR_OPT, Cases, needs_mlir
from support import PROJECT, apply_passes
from xdsl.dialects import arith
from xdsl.utils.exceptions import PassFailedException

from xdsl_ge.dialects import ops
from xdsl_ge.dialects.definitions import Misfit, Trait, all_definitions
from xdsl_ge.dialects.definitions.registry import INTERNAL
from xdsl_ge.dialects.ir.builder import GraphBuilder
from xdsl_ge.dialects.ir.layouts import PACKED_LAYOUTS, packed_shape
from xdsl_ge.dialects.ir.ports import Port
from xdsl_ge.dialects.ir.types import tensor
from xdsl_ge.formats import parse_mlir, print_mlir
from xdsl_ge.interpreters.runtime.arrays import numpy_dtype
from xdsl_ge.transforms.linalg.expressions import LOWERED_BY

FLOATS = ["f16", "bf16", "f32", "f64"]
INTEGERS = ["i8", "i16", "i32", "i64", "ui8", "ui16", "ui32", "ui64"]
AWKWARD = [0.0, -0.0, np.inf, -np.inf, np.nan, 1234567.0, 1e-7, 0.1]

BUILT_IN = [
    definition
    for definition in (*all_definitions().values(), *INTERNAL.values())
    if definition.function.__module__.startswith(ops.__name__)
]
PRIMITIVES = [each for each in BUILT_IN if each.form == "primitive" and Trait.PURE in each.traits]

WITHOUT_LOWERING = {
    "Const Constant": "the node holds the data",
    "Shape Size": "where shapes are static, inference has the result",
    "NonMaxSuppressionV6 NonZero Unique": "the shape of the result depends on the data",
    "UnknownConversion": "how it moves its data is not known",
}


def test_these_pure_primitives_have_no_lowering():
    missing = {each.name for each in PRIMITIVES if each not in LOWERED_BY}
    assert missing == set(" ".join(WITHOUT_LOWERING).split())


def add_elementwise_primitives(g, x, y):
    """Each one that takes such elements, and on every pair of them."""
    composites = "Ceil FloorDiv FloorMod LogicalOr BitwiseOr BitwiseXor Invert"
    for definition in (*PRIMITIVES, *(getattr(ops, name) for name in composites.split())):
        if Trait.ELEMENTWISE in definition.traits and definition.name not in INTERNAL:
            with suppress(Misfit):
                g.expect(definition(*[x, y][: len(definition.signature.inputs)]))
    g.expect(ops.SelectV2(ops.Equal(x, y), x, y))


@needs_mlir
@pytest.mark.parametrize(
    ("dtype", "tolerance"), [("f16", 1e-3), ("bf16", 8e-3), ("f32", 2e-6), ("f64", 1e-13)]
)
def test_float_ops(dtype, tolerance):
    g = Cases()
    values = [-100, -2.5, -1, -0.3, -0.0, 0, 0.5, 1.5, 7, np.inf, -np.inf, np.nan]
    x, y = g.given(values, dtype), g.given(np.reshape(values, (-1, 1)), dtype)
    add_elementwise_primitives(g, x, y)
    for composite in (ops.Exp, ops.Log, ops.Selu, ops.Mish, ops.Gelu, ops.IsFinite, ops.OnesLike):
        g.expect(composite(x))
    g.expect(ops.Exp(x, base=2.0, scale=0.25, shift=0.25))
    g.expect(ops.AddN(x, y, x))
    g.check(tolerance)


@needs_mlir
def test_the_rest_of_a_large_quotient_is_exact():
    g = Cases()
    for dtype in ("f32", "f64"):
        limits = np.finfo(numpy_dtype(tensor([], dtype).dtype))
        values = [limits.max, -1e30, 12345.678, 3, -0.7, 1e-30, limits.smallest_subnormal * 7]
        x, y = g.given(values, dtype), g.given(np.reshape(values, (-1, 1)), dtype)
        g.expect(ops.Mod(x, y))
        g.expect(ops.FloorMod(x, y))
    g.check()


@needs_mlir
def test_erfc_keeps_the_digits_of_small_results():
    g, values = Cases(), [-3, 0, 1.99, 2.01, 3, 6, 10, 26]
    exact = g.given([math.erfc(each) for each in values], "f64")
    g.expect(ops.Erfc(g.given(values, "f64")) / exact, np.ones(len(values)))
    g.check(1e-13)


@needs_mlir
def test_integer_and_boolean_ops():
    g = Cases()
    for dtype in ("i32", "ui8", "i64"):
        limits = np.iinfo(numpy_dtype(tensor([], dtype).dtype))
        values = np.array([limits.min + 1, -7, -2, -1, 0, 1, 2, 7, limits.max])
        x = g.given([limits.min, *values], dtype)
        add_elementwise_primitives(g, x, g.given(values.reshape(-1, 1), dtype))
    add_elementwise_primitives(g, g.given([0, 1], "bool"), g.given([[0], [1]], "bool"))
    g.check()


@needs_mlir
def test_short_floats_are_rounded_once_for_each_node():
    g = Cases()
    large, one = g.given([2048], "f16"), g.given([1], "f16")
    g.expect(ops.AddN(large, one, one), [2050])
    g.expect(large + one + one, [2048])
    g.expect(ops.ReduceSum(g.given(np.ones(4096), "f16"), [0]), 4096)
    g.check()


@needs_mlir
def test_a_node_may_have_more_steps_than_python_has_frames():
    g = Cases()
    g.expect(ops.AddN(*[g.given([1, 2], "i32")] * 1100), [1100, 2200])
    g.check()


@needs_mlir
def test_casts_and_views():
    g = Cases()
    types = [*FLOATS, *INTEGERS, "bool"]
    for source in types:
        x = g.given([0, 0.5, 1, 2.7, 127] if source in FLOATS else [0, 1, -1, 256, -300], source)
        for target in types:
            g.case("Cast", [x], tensor([5], target))
    g.case("Cast", [g.given([-2.7, -0.5], "f32")], tensor([2], "i8"))
    g.case("Cast", [g.given([np.nan, -0.0], "f32")], tensor([2], "bool"))
    x = g.given(np.arange(6) - 2, "f32")
    for dtype in ("f32", "i32", "f16"):
        view = tensor([2, 3], dtype)
        g.case("Square", [x], view).op.set_input_port(0, Port("x")._replace(type=view))
    g.check()


@needs_mlir
def test_recurrent_layers():
    g = Cases()

    def floats(*shape):
        return g.given(g.rng.standard_normal(shape))

    x, lengths = floats(4, 3, 5), g.given([4, 0, 2], "i32")
    for direction, ways, count in (("forward", 1, 3), ("reverse", 1, 5), ("bidirectional", 2, 8)):
        for op, gates, how in (
            (ops.CommonLSTM, 8, {}),
            (ops.CommonGRU, 6, {"linear_before_reset": ways - 1}),
        ):
            weights = floats(ways, gates, 5), floats(ways, gates, 2), floats(ways, 2 * gates)
            given = x, *weights, lengths, floats(ways, 3, 2), floats(ways, 3, 2), floats(ways, 6)
            given = given[: len(op.signature.inputs)][:count]
            for result in op(*given, direction=direction, hidden_size=2, **how):
                g.expect(result)
    g.check(1e-5)


LAYOUTS = [
    ("NCHW", (2, 3, 4, 5), "HWCN"),
    ("NHWC", (2, 3, 2, 19), "NC1HWC0"),
    ("NCHW", (2, 3, 2, 2), "NC1HWC0_C04"),
    ("NDHWC", (1, 2, 2, 3, 17), "NDC1HWC0"),
    ("HWCN", (2, 1, 17, 18), "FRACTAL_Z"),
    ("NCHW", (6, 3, 2, 1), "FRACTAL_Z:2"),
    ("ND", (5, 17), "FRACTAL_Z"),
    ("DHWCN", (2, 1, 2, 3, 5), "FRACTAL_Z_3D"),
    ("NCHW", (5, 3, 3, 3), "FRACTAL_Z_C04"),
    ("HWCN", (2, 1, 17, 1), "C1HWNCoC0"),
    ("ND", (2, 17, 5), "FRACTAL_NZ"),
]


@needs_mlir
def test_layouts_reshapes_and_products_after_xdsl_passes():
    assert set(PACKED_LAYOUTS) <= {target for _, _, target in LAYOUTS}
    g, rng = Cases(), np.random.default_rng(0)

    def given(shape, dtype="f32", layout="ND"):
        return g.given(rng.integers(-99, 99, shape), dtype, layout)

    for source, shape, target in LAYOUTS:
        x = given(shape, layout=source)
        like = tensor([4 if target == "NC1HWC0_C04" else 16], "f32", target)
        packed = like.replace(packed_shape(x.type, like))
        g.case("TransData", [x], packed)
        g.case("TransData", [given(packed.shape, layout=target)], x.type)
    x, perm = given((2, 3, 4)), g.const("perm", tensor([3], "i32"), [2, 0, 1])
    g.case("Transpose", [x, perm], tensor([4, 2, 3], "f32"))
    g.case("TransposeD", [g.case("Identity", [x])], tensor([3, 4, 2], "f32"), perm=[1, 2, 0])
    g.case("Reshape", [x], tensor([6, 4], "f32"), shape=[6, -1])
    g.case("Flatten", [x], tensor([2, 12], "f32"))
    scalar = g.case("Squeeze", [given((1, 1))], tensor([], "f32"))
    g.case("Unsqueeze", [scalar], tensor([1], "f32"), axes=[0])
    for (dtype, result), left, right in product(
        [("f16", "f16"), ("i8", "i32")], *[[False, True]] * 2
    ):
        a, b = given((3, 2) if left else (2, 3), dtype), given((4, 3) if right else (3, 4), dtype)
        flags = {"transpose_x1": left, "transpose_x2": right}
        g.case("MatMul", [a, b], tensor([2, 4], result), **flags)
        g.case("MatMulV2", [a, b, given((4,), result)], tensor([2, 4], result), **flags)
    g.check(through=[("ge-opt", "--linalg-generalize-named-ops", "--canonicalize", "--cse")])


@needs_mlir
def test_constants_keep_their_bits_through_every_tool():
    g = Cases()
    contents = [AWKWARD, [0.0, -0.0], *([x] * 101 for x in AWKWARD), np.linspace(-9, 9, 99)]
    cases = [*product(FLOATS, contents), *product([*INTEGERS, "bool"], [[0, -1], range(-99, 99)])]
    for index, (dtype, content) in enumerate(cases):
        type = tensor([len(content)], dtype)
        with np.errstate(over="ignore"):
            raw = np.array(content).astype(numpy_dtype(type.dtype)).tobytes()
        g.expect(g.const(str(index), type, raw), np.frombuffer(raw, numpy_dtype(type.dtype)))
    g.check(through=[("ge-opt",), ("xdsl-opt",), (MLIR_OPT,), ("ge-opt",)])


def test_an_ordinary_constant_keeps_its_type():
    g = GraphBuilder()
    g.output(g.const("c", tensor([2], "f32"), [0.0, 999999.0]))
    [function] = apply_passes(g.module(), LOWER).ops
    assert isinstance(function.get_return_op().operands[0].owner, arith.ConstantOp)


def test_an_error_leaves_every_graph_as_it_was():
    examples = [PROJECT / "examples" / name for name in ("transpose.mlir", "assign.mlir")]
    module = parse_mlir("".join(path.read_text() for path in examples))
    before = print_mlir(module)
    with pytest.raises(PassFailedException, match='graph "assign", node "w"'):
        apply_passes(module, LOWER)
    assert print_mlir(module) == before
