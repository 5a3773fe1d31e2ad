"""The rule driver: what patterns match, and a near miss for each guard."""

import logging

import numpy as np
import pytest
from xdsl.pattern_rewriter import PatternRewriteWalker
from xdsl.utils.exceptions import PassFailedException

from xdsl_ge.dialects import ops
from xdsl_ge.dialects.ge import GraphBuilder, producer, root_graphs, tensor
from xdsl_ge.formats import parse_mlir
from xdsl_ge.interpreters import Session
from xdsl_ge.transforms.rules import ConstantInput, exact, pass_of, require, rule, value_of
from xdsl_ge.transforms.rules.patterns import BadRule


@rule
def fuse(a, b, c):
    return ops.MatMul(a, b) + c, ops.GEMM(a, b, c, 1.0, 1.0)


@rule
def add_zero(x):
    return x + 0, x


@rule
def negate_twice(x):
    return ops.Neg(-x), x


@rule
def swish(x):
    return x * ops.Sigmoid(x), ops.Swish(x)


def kinds(module):
    nodes = root_graphs(module)[0].nodes()
    return [node.kind for node in nodes if node.kind not in ("Data", "Const", "NetOutput")]


def rewritten(build, *rules, shapes=((2, 2),) * 3):
    """The op types that the rules leave of a graph, which must give the same results."""
    g = GraphBuilder()
    inputs = [g.data(f"x{i}", tensor(shape, "f32")) for i, shape in enumerate(shapes)]
    results = build(*inputs)
    g.output(*(results if isinstance(results, tuple) else [results]))
    module = g.module()
    before = Session(module, input_seed=1).run()
    pass_of(*rules)().rewrite(module)
    module.verify()
    for old, new in zip(before, Session(module, input_seed=1).run(), strict=True):
        np.testing.assert_allclose(new, old, rtol=1e-5, atol=1e-6, strict=True)
    return kinds(module)


@pytest.mark.parametrize(
    ("build", "left"),
    [
        (lambda a, b, c: ops.MatMul(a, b) + c, ["GEMM"]),
        (lambda a, b, c: c + ops.MatMul(a, b), ["GEMM"]),
        (lambda a, b, c: ops.AddV2(ops.MatMulV2(a, b), c), ["GEMM"]),
        (lambda a, b, c: ops.BatchMatMulV2(a, b) + c, ["GEMM"]),
        (lambda a, b, c: ops.MatMul(a, b, transpose_x2=True) + c, ["MatMul", "Add"]),
        (lambda a, b, c: ops.BatchMatMulV2(a, b, adj_x1=True) + c, ["BatchMatMulV2", "Add"]),
        (lambda a, b, c: ops.MatMul(a, b, c) + c, ["MatMul", "Add"]),
        (lambda a, b, c: ops.MatMul(a, b) - c, ["MatMul", "Sub"]),
    ],
)
def test_any_spelling_and_order_matches_but_no_other_attribute_or_input(build, left):
    assert rewritten(build, fuse) == left


@pytest.mark.parametrize(
    ("axes", "left"), [([0], ["ReduceMax", "Neg"]), ([], ["Neg", "ReduceMinD"])]
)
def test_a_reduction_with_axes_matches_whatever_it_would_do_without(axes, left):
    @rule
    def negate_last(x, *, axes):
        return ops.ReduceMin(-x, axes), -ops.ReduceMax(x, axes)

    assert rewritten(lambda a, b, c: ops.ReduceMinD(-a, axes=axes), negate_last) == left


def test_a_variable_that_repeats_is_one_value():
    assert rewritten(lambda a, b, c: ops.Sigmoid(a) * a, swish) == ["Swish"]
    assert rewritten(lambda a, b, c: ops.Sigmoid(a) * b, swish) == ["Sigmoid", "Mul"]


def test_attributes_and_constant_operands_bind_as_python_values():
    @rule
    def join(x, *, first, second):
        yield ops.Transpose(ops.TransposeD(x, perm=first), second)
        return ops.TransposeD(x, perm=[first[axis] for axis in second])

    def build(x):
        return ops.TransposeD(ops.Transpose(x, [1, 0, 2]), perm=[2, 0, 1])

    assert rewritten(build, join, shapes=[(2, 3, 4)]) == ["TransposeD"]


def test_constants_are_read_and_computed():
    @rule
    def scale_weights(x, w: ConstantInput, factor: ConstantInput):
        yield ops.MatMul(x, w) * factor
        require((value_of(factor) > 0).all())
        return ops.MatMul(x, w * factor)

    w = np.arange(4, dtype="f").reshape(2, 2)
    assert rewritten(lambda a, b, c: ops.MatMul(a, w) * [2, 3], scale_weights) == ["MatMul"]
    assert len(rewritten(lambda a, b, c: ops.MatMul(a, w) * [2, -3], scale_weights)) == 2
    assert len(rewritten(lambda a, b, c: ops.MatMul(a, b) * [2, 3], scale_weights)) == 2


def test_a_pattern_repeats_under_a_repeated_input():
    @rule
    def relu_last(*parts, axis):
        joined = ops.ConcatD(*parts, concat_dim=axis)
        return ops.ConcatD(*map(ops.Relu, parts), concat_dim=axis), ops.Relu(joined)

    assert rewritten(lambda *x: ops.ConcatV2(*map(ops.Relu, x), 1), relu_last) == [
        "ConcatD",
        "Relu",
    ]
    assert len(rewritten(lambda a, b, c: ops.ConcatV2(ops.Relu(a), b, 1), relu_last)) == 2


@rule
def share_product(x, a, b):
    joined = ops.MatMul(x, ops.ConcatD(a, b, concat_dim=1))
    return (ops.MatMul(x, a), ops.MatMul(x, b)), ops.SplitD(joined, split_dim=1, num_split=2)


def test_several_results_are_replaced_at_once():
    def build(x, a, b):
        return ops.Relu(ops.MatMul(x, a)), ops.MatMul(x, b)

    assert sorted(rewritten(build, share_product)) == ["ConcatD", "MatMul", "Relu", "SplitD"]


@pytest.mark.parametrize("step", [1, -1], ids=["lower-first", "upper-first"])
@pytest.mark.parametrize("is_sum_read", [False, True])
def test_one_result_may_lie_inside_the_pattern_of_another(step, is_sum_read):
    @rule
    def add_then_relu(a, b):
        total, new = a + b, ops.AddN(a, b)
        return (ops.Relu(total), total)[::step], (ops.Maximum(new, 0.0), new)[::step]

    def build(a, b, _):
        total = a + b
        return (ops.Relu(total), ops.Tanh(total)) if is_sum_read else ops.Relu(total)

    assert rewritten(build, add_then_relu) == ["AddN", "Maximum", *["Tanh"] * is_sum_read]


def test_a_result_that_feeds_another_would_make_a_cycle():
    def build(x, a, b):
        return ops.MatMul(x, ops.Relu(ops.MatMul(x, a)))

    assert rewritten(build, share_product) == ["MatMul", "Relu", "MatMul"]


@pytest.mark.parametrize(
    ("build", "is_fused"),
    [
        (lambda x: (x * 0.5) * (1 + ops.Erf(x * 0.70710678)), True),
        (lambda x: 0.5 * (x * (ops.Erf(x / 1.4142135) + 1)), True),
        (lambda x: x * (ops.Erf(x / 1.4142135) + 1) / 2, True),
        (lambda x: x * (ops.Erf(x / 1.41) + 1) / 2, False),
        (lambda x: x / (ops.Erf(x / 1.4142135) + 1) / 2, False),
    ],
)
def test_a_definition_read_backwards_matches_any_grouping(build, is_fused):
    @rule(regroups=True)
    def gelu(x):
        return ops.GeluV2.function(x), ops.GeluV2(x)

    assert (rewritten(build, gelu, shapes=[(4,)]) == ["GeluV2"]) == is_fused


VECTOR = "!ge.tensor<2xf32>"


def left_alone_because(caplog, body, each=negate_twice):
    """The remark on a graph that has the input %x, or None if the rule applied."""
    text = f'ge.graph "g" {{\n %x, %xd = ge.data "x" index 0 : V\n {body}\n}}'
    module = parse_mlir(text.replace(": V", f": {VECTOR}"))
    module.verify()
    with caplog.at_level(logging.INFO, "xdsl_ge.remarks"):
        has_changed = pass_of(each)().rewrite(module)
    module.verify()
    return None if has_changed else caplog.messages[-1].partition("left alone: ")[2]


def negations(first="", second="", source="%x"):
    return f"""%a, %ad = ge.node Neg "a"({source}) {first or ": V"}
        %b, %bd = ge.node Neg "b"(%a) {second or ": V"}
        %o = ge.net_output "o"(%b)"""


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        (negations(), None),
        (negations('{_stream_label = "s"} : V'), "its nodes differ in _stream_label"),
        (negations('{_precision_mode = "high"} : V'), "its nodes differ in _precision_mode"),
        (
            negations(': (x) -> (y: !ge.tensor<2xf32> {ref_var_src_var_name = "w"})'),
            'the Neg "a" is not pure',
        ),
        (
            '%w, %wd = ge.variable "w" : V\n %s, %sd = ge.assign "s"(%w, %x) : V\n'
            + negations(source="%w"),
            'what the Variable "w" gives is written in place',
        ),
        (
            '%y, %yd = ge.data "y" index 1 : !ge.tensor<1x2xf32>\n'
            + negations(f": (x: {VECTOR}) -> (y: {VECTOR})", source="%y"),
            'the Neg "a" sees an input as another type',
        ),
    ],
)
def test_guards_on_the_matched_nodes(caplog, body, reason):
    assert left_alone_because(caplog, body) == reason


def test_a_dropped_operand_must_not_have_given_the_shape(caplog):
    body = """%z, %zd = ge.const "z" value [0.0, 0.0] : !ge.tensor<2x1xf32>
        %s, %sd = ge.node Add "s"(%x, %z) : !ge.tensor<2x2xf32>
        %o = ge.net_output "o"(%s)"""
    assert "not known to equal <2x2xf32>" in left_alone_because(caplog, body, add_zero)


@pytest.mark.parametrize(
    ("dims", "reason"), [("", None), ("1x", "the rank of its result is unknown")]
)
def test_an_unknown_rank_allows_only_scalars_to_be_dropped(caplog, dims, reason):
    body = f"""%y, %yd = ge.data "y" index 1 : !ge.tensor<*xf32>
        %z, %zd = ge.const "z" value [0.0] : !ge.tensor<{dims}f32>
        %s, %sd = ge.node Add "s"(%y, %z) : !ge.tensor<*xf32>
        %o = ge.net_output "o"(%s)"""
    assert left_alone_because(caplog, body, add_zero) == reason


def test_packed_tensors_take_only_ops_that_are_blind_to_layouts(caplog):
    @rule
    def through_a_sum(x):
        return ops.Neg(-x), ops.ReduceSum(x, [])

    packed = "!ge.tensor<1x1x1x1x16xf32, NC1HWC0>"
    body = f'%p, %pd = ge.data "p" index 1 : {packed}\n' + negations(*[f": {packed}"] * 2, "%p")
    assert left_alone_because(caplog, body) is None
    assert left_alone_because(caplog, body, through_a_sum) == "it works on packed tensors"


def test_an_inner_value_with_other_users_is_not_computed_twice():
    def shared(a, b, c):
        product = ops.MatMul(a, b)
        return product + c, product

    def shared_but_free(a, b, c):
        negative = -a
        return ops.Relu(-negative), negative

    assert rewritten(shared, fuse) == ["MatMul", "Add"]
    assert sorted(rewritten(shared_but_free, negate_twice)) == ["Neg", "Relu"]


def test_the_replacement_keeps_the_name_and_the_order():
    g = GraphBuilder()
    x = g.data("x", tensor([2], "f32"))
    first = g.node("Print", "first")
    gate = g.op("Sigmoid", "gate", [x], after=[first])
    y = g.op("Mul", "y", [x, gate])
    last = g.node("Print", "last", after=[producer(y)])
    g.returns(y)
    pass_of(swish)().rewrite(g.module())
    fused = producer(g.graph.returned[0])
    assert (fused.kind, fused.node_name) == ("Swish", "y")
    assert list(map(producer, fused.control_inputs)) == [first]
    assert list(map(producer, last.control_inputs)) == [fused]


def test_a_new_constant_joins_its_loop():
    @exact
    @rule
    def double(x):
        return x + x, x * 2

    module = parse_mlir(
        """ge.graph "g" {
        %x, %xd = ge.data "x" index 0 : F
        %e, %ed = ge.node Enter "e"(%x) {frame_name = "f", is_constant = false} : F
        %m, %md = ge.merge "m"(%e, %n) : F
        %k, %kd = ge.const "k" after(%md) value [20.0] : F
        %c, %cd = ge.node Less "c"(%m, %k) : !ge.tensor<bool>
        %f, %t, %sd = ge.switch "s"(%m, %c) : F, !ge.tensor<f32>
        %a, %ad = ge.node Add "a"(%t, %t) : F
        %n, %nd = ge.node NextIteration "n"(%a) : F
        %y, %yd = ge.node Exit "y"(%f) : F
        ge.return %y }""".replace(": F", ": !ge.tensor<f32>")
    )
    pass_of(double)().rewrite(module)
    module.verify()
    assert "Mul" in kinds(module)
    assert Session(module).run({"x": 3}) == [24]


def test_a_rule_is_a_pattern_for_xdsl():
    g = GraphBuilder()
    x = g.data("x", tensor([2], "f32"))
    g.output(ops.Relu(ops.Neg(-ops.Neg(-x))))
    module = g.module()
    assert PatternRewriteWalker(negate_twice).rewrite_module(module)
    assert kinds(module) == ["Relu"]


def test_rules_that_never_settle_are_an_error():
    @rule
    def swap(a, b):
        return a + b, b + a

    with pytest.raises(PassFailedException, match="never settle; swap"):
        rewritten(lambda a, b, c: a + b, swap)


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda x, y: (-x, y), "does not bind y"),
        (lambda x: (x, x), "a pattern is an op"),
        (lambda x: -x, "a pattern and a replacement"),
        (lambda x: (-x, ops.Reshape(x, x.shape)), "`yield` the pattern first"),
        (lambda x: (ops.Relu(x, slope=1), x), "no attribute slope"),
    ],
)
def test_a_badly_written_rule_is_named(function, message):
    with pytest.raises(BadRule, match=message):
        rewritten(lambda a, b, c: -a, rule(function))
