"""No rewrite changes a digit or a zero's sign where that counts, or narrows a number."""

import gc
import weakref

import numpy as np
import pytest
from fusions import kinds_in, weights
from support import apply_passes

from xdsl_ge.dialects import ops
from xdsl_ge.dialects.definitions import constant
from xdsl_ge.dialects.definitions.expressions import leaf_of
from xdsl_ge.dialects.ge import GraphBuilder, tensor
from xdsl_ge.dialects.ir.graph import all_nodes_in
from xdsl_ge.formats import parse_mlir
from xdsl_ge.interpreters import Session
from xdsl_ge.interpreters.runtime.arrays import numpy_dtype
from xdsl_ge.transforms.rules import ConstantInput, exact, jumps, pass_of, rule


def module_of(build, dtype="f32", shape=(2, 2)):
    g = GraphBuilder()
    g.output(build(leaf_of(g.data("x", tensor(shape, dtype)))))
    return g.module()


def left(build, dtype="f32", rules=None):
    module = module_of(build, dtype)
    pass_of(*rules)().rewrite(module) if rules else apply_passes(module, "ge-optimize")
    return kinds_in(module).split()


def array(values, dtype="f32"):
    return constant(np.array(values).astype(numpy_dtype(tensor([], dtype).dtype)))


ROUTES = {
    "direct": lambda y: y,
    "elementwise": lambda y: -ops.Tanh(y),
    "moves": lambda y: ops.GatherV2(ops.ConcatD(ops.Transpose(y, [1, 0]), y, concat_dim=0), [3], 0),
    "maximum": lambda y: ops.ReduceMax(y, [0]),
    "sum": lambda y: ops.ReduceSum(y, [1]),
}
COUNT_DIGITS = [
    ops.Floor, ops.Ceil, ops.Rint, ops.Round, ops.Trunc, ops.Sign, ops.ThresholdedRelu,
    lambda y: y % 3, lambda y: y // 3, lambda y: y >= 1, lambda y: ops.NotEqual(y, 1),
    lambda y: ops.Cast(y, dst_type="i32"), lambda y: ops.Cast(y, dst_type="bool"),
    lambda y: ops.AscendQuant(y, scale=2.0, offset=0.0), lambda y: ops.ArgMaxV2(y, 0),
]  # fmt: skip
COUNT_SIGNS = [
    ops.Reciprocal, ops.Rsqrt, lambda y: 2 / y, lambda y: y**-3, lambda y: ops.Atan2(y, -1),
]  # fmt: skip
COUNT_NEITHER = [
    ops.Sigmoid, ops.LeakyRelu, ops.Softsign, ops.Gelu, ops.SoftmaxV2, lambda y: y**3,
    lambda y: 1 / (ops.Relu(y) + 1), lambda y: 1 / ops.Abs(y),
    lambda y: ops.Floor(ops.MatMul(y, y)),
]  # fmt: skip


def quotient(x):
    return ops.MatMul(x, weights(2, 2)) / 41


@pytest.mark.parametrize("route", ROUTES)
def test_a_change_is_followed(route):
    assert "RealDiv" in left(lambda x: ops.Floor(ROUTES[route](quotient(x))))
    assert "Add" in left(lambda x: 1 / ROUTES[route](x + 0))
    assert "RealDiv" not in left(lambda x: ROUTES[route](quotient(x)))


@pytest.mark.parametrize("end", COUNT_DIGITS)
def test_where_a_digit_counts(end):
    assert "RealDiv" in left(lambda x: end(quotient(x)))
    assert "Add" not in left(lambda x: end(x + 0))


@pytest.mark.parametrize("end", COUNT_SIGNS)
def test_where_a_sign_counts(end):
    assert "Add" in left(lambda x: end(x + 0))
    assert "Mul" not in left(lambda x: end(x * 1))


@pytest.mark.parametrize("end", COUNT_NEITHER)
def test_where_neither_counts(end):
    assert "Muls" not in left(lambda x: end(ops.Muls(ops.MatMul(x, weights(2, 2)), value=0.1)))


@pytest.mark.parametrize(
    ("build", "dtype", "x", "right"),
    [
        (lambda x: ops.Floor(ops.MatMul(x, array(np.eye(2))) / 41), "f32", [41, 82], [1, 2]),
        (lambda x: 1 / (x + 0), "f32", [-0.0, 1], [np.inf, 1]),
        (lambda x: ops.Maximum(x, x * 0.1), "f64", [-1, 1], [-0.1, 1]),
    ],
)
def test_right_values(build, dtype, x, right):
    module = module_of(build, dtype, (1, 2))
    apply_passes(module, "ge-optimize")
    given = np.array([x], numpy_dtype(tensor([], dtype).dtype))
    assert Session(module).run({"x": given})[0].tolist() == [right]


NESTED = """ge.graph "g" {
  %x, %xd = ge.data "x" index 0 : F
  %z, %zd = ge.const "z" value [0.0] : F
  %a, %ad = ge.node Add "outer"(%x, %z) : F
  %c, %cd = ge.node PartitionedCall "c"(%a) : F subgraphs {
    ge.graph "body" {
      %p, %pd = ge.data "p" index 0 : F
      %i, %id = ge.node INSIDE "i"(%p) : F
      %k, %kd = ge.const "k" value [0.0] : F
      %b, %bd = ge.node Add "inner"(%i, %k) : F
      ge.return %b
    }
  }
  %y, %yd = ge.node BEHIND "y"(%c) : F
  ge.return %y
}""".replace(": F", ": !ge.tensor<1xf32>")


@pytest.mark.parametrize(
    ("inside", "behind", "kept"),
    [
        ("Tanh", "Neg", []),
        ("Reciprocal", "Neg", ["outer"]),
        ("Abs", "Reciprocal", ["inner"]),
        ("Tanh", "Reciprocal", ["inner", "outer"]),
        ("Tanh", "NobodyKnows", ["inner", "outer"]),
    ],
)
def test_a_change_is_followed_through_subgraphs(inside, behind, kept):
    module = parse_mlir(NESTED.replace("INSIDE", inside).replace("BEHIND", behind))
    apply_passes(module, "ge-simplify")
    assert sorted(node.node_name for node in all_nodes_in(module) if node.kind == "Add") == kept


def test_a_chain_is_followed_once(monkeypatch):
    def chain(x):
        for _ in range(100):
            x = ops.Tanh(x + 0)
        return 1 / x

    steps, original = [], jumps.Jumps._steps
    monkeypatch.setattr(jumps.Jumps, "_steps", lambda *a: steps.append(a) or original(*a))
    module = module_of(chain)
    apply_passes(module, "ge-simplify")
    assert kinds_in(module).count("Add") == 100
    assert len(steps) < 500


def test_a_users_rule_is_exact_only_if_it_says_so_or_computes_no_floats():
    @rule
    def double(x):
        return x + x, x * 2

    assert left(lambda x: (x + x) < 1, rules=[double]) == ["Add", "Less"]
    assert left(lambda x: (x + x) < 1, "i32", rules=[double]) == ["Mul", "Less"]
    assert left(lambda x: (x + x) < 1, rules=[exact(double)]) == ["Mul", "Less"]


def test_a_function_of_constants_stays_in_front_of_a_floor():
    assert "Log" in left(lambda x: ops.Floor(x * ops.Log(array([8, 9]))))
    assert "Log" not in left(lambda x: x * ops.Log(array([8, 9])))
    assert left(lambda x: ops.Floor(x * (array([8, 9]) ** 2 / 7))) == ["Mul", "Floor"]


def test_an_attribute_holds_all_digits_of_its_constant():
    assert left(lambda x: ops.Maximum(x, x * 0.25), "f64") == ["LeakyRelu"]
    assert left(lambda x: ops.Maximum(x, x * 0.1), "f32") == ["LeakyRelu"]
    for dtype, factor in (("f32", 1e-25), ("f32", 1e25), ("f16", 300), ("f16", 1e-4)):
        assert "Swish" not in left(lambda x, c=factor: x * ops.Sigmoid(x * c * c), dtype)
    assert left(lambda x: x * ops.Sigmoid(x * 3 * 3), "f16") == ["Swish"]


@pytest.mark.parametrize(
    ("dtype", "small", "large"),
    [("f16", 1e-3, 300), ("bf16", 1e-20, 1e20), ("f32", 1e-22, 1e20), ("f64", 1e-200, 1e200)],
)
def test_no_weight_or_bias_leaves_its_range(dtype, small, large):
    def scaled(weight, bias, scale):
        w, b = array([[1, weight], [0, 1]], dtype), array([1, bias], dtype)
        return left(lambda x: ops.MatMul(x, w, b) * array(scale, dtype), dtype)

    for extreme in (small, large):
        assert "Mul" in scaled(extreme, 1, extreme)
        assert "Mul" in scaled(1, extreme, extreme)
    assert "Mul" not in scaled(small, small, large)


@rule
def join_factors(x, a: ConstantInput, b: ConstantInput):
    return x * a * b, x * (a * b)


@pytest.mark.parametrize(
    ("dtype", "factor"),
    [("f16", 1e-4), ("f16", 300), ("f32", 1e-30), ("f64", 1e-200), ("f64", 1e200), ("i8", 12)],
)
def test_no_constant_of_a_users_rule_leaves_its_range(dtype, factor):
    assert left(lambda x: x * factor * factor, dtype, [join_factors]) == ["Mul", "Mul"]
    assert left(lambda x: x * 11 * 11, dtype, [join_factors]) == ["Mul"]


def test_optimizing_keeps_no_module_alive():
    module = module_of(lambda x: ops.Reshape(quotient(x), ops.Shape(x) * 1), shape=(-1, 2))
    apply_passes(module, "ge-optimize")
    reference = weakref.ref(module)
    del module
    gc.collect()
    assert reference() is None
