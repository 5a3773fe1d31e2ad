"""`ge-check --rules` catches wrong rules, and passes right ones."""

import pytest
from rule_patterns import patterns_for
from support import PROJECT, run

from xdsl_ge.dialects import ops
from xdsl_ge.formats import parse_mlir
from xdsl_ge.interpreters import Session
from xdsl_ge.interpreters.check import Verdict
from xdsl_ge.tools.rule_check import check_rule
from xdsl_ge.transforms import PASSES, get_pass
from xdsl_ge.transforms.legalize.ai_core import RewriteForChip
from xdsl_ge.transforms.rules import ConstantInput, pass_of, require, rule, value_of
from xdsl_ge.transforms.rules.driver import ChipRulePass


def cancel_factor(x, a):
    return (x * a) / a, x


def cancel_integer_factor(x, a):
    yield (x * a) / a
    require(x.dtype.spelling[0] == "i")
    return x


def relu_across_any_factor(x, c: ConstantInput):
    return ops.Relu(x * c), ops.Relu(x) * c


def dropped_flag(a, b, c, *, flag):
    return ops.MatMul(a, b, transpose_x2=flag) + c, ops.GEMM(a, b, c, 1.0, 1.0)


def times_zero(x):
    return x * 0, ops.ZerosLike(x)


def perms_in_the_wrong_order(x, *, p, q):
    yield ops.TransposeD(ops.TransposeD(x, perm=p), perm=q)
    return ops.TransposeD(x, perm=[q[axis] for axis in p])


def softmax_on_any_axis(x, *, axes):
    return ops.SoftmaxV2(x, axes=axes), ops.SoftmaxV2(x)


def cast_there_and_back(x, *, there, back):
    return ops.Cast(ops.Cast(x, dst_type=there), dst_type=back), ops.Cast(x, dst_type=back)


def relu_before_conv(x, w, **others):
    return ops.Relu(ops.Conv2D(x, w, **others)), ops.Conv2D(ops.Relu(x), w, **others)


@pytest.mark.parametrize(
    "function",
    [
        *(cancel_factor, cancel_integer_factor, relu_across_any_factor, dropped_flag, times_zero),
        *(perms_in_the_wrong_order, softmax_on_any_axis, cast_there_and_back, relu_before_conv),
    ],
)
def test_a_wrong_rule_gets_a_counterexample_that_runs(function):
    report = check_rule(rule(function))
    assert report.verdict is Verdict.DIFFER
    module = parse_mlir(report.counterexample)
    before = repr(Session(module).run())
    assert pass_of(rule(function))().rewrite(module)
    assert repr(Session(module).run()) != before


def first_eight_are_all(x):
    return ops.StridedSliceV3(x, [0], [8], [0], [1]), x


def hard_swish_without_upper_limit(x):
    return ops.HardSwish(x), x * ops.Relu(x + 3) / 6


@pytest.mark.parametrize("function", [first_eight_are_all, hard_swish_without_upper_limit])
def test_instances_reach_the_numbers_of_a_rule(function):
    assert check_rule(rule(function)).verdict is Verdict.DIFFER


def test_the_right_condition_makes_a_rule_right():
    @rule
    def relu_across_a_positive_factor(x, c: ConstantInput):
        yield ops.Relu(x * c)
        require(x.dtype.spelling[0] == "f" and ((value_of(c) > 0) & (value_of(c) < 99)).all())
        return ops.Relu(x) * c

    assert check_rule(relu_across_a_positive_factor, instances=40).verdict is Verdict.AGREE


def test_a_rule_that_never_matches_is_not_a_pass(monkeypatch):
    monkeypatch.setattr("xdsl_ge.tools.rule_check.trials._MAX_DRAWS", 50)

    @rule
    def never(x):
        yield ops.Relu(x)
        require(x.rank > 9)
        return x

    report = check_rule(never, instances=1)
    assert report.verdict is Verdict.CANNOT_TELL
    assert "not tested" in str(report)


def test_the_command_reports_on_each_rule(tmp_path):
    result = run("ge-check", "--rules", PROJECT / "examples" / "rules.py")
    assert result.returncode == 0, result.stdout
    assert result.stdout.count(": right on ") == 4
    (tmp_path / "empty.py").write_text("")
    assert "defines no rule" in run("ge-check", "--rules", tmp_path / "empty.py").stderr


RULE_PASSES = [each for each in (*map(get_pass, PASSES), RewriteForChip) if hasattr(each, "rules")]
BUILT_IN = {each.name: each for owner in RULE_PASSES for each in owner.rules}
FOR_CHIPS = {
    each for owner in RULE_PASSES if issubclass(owner, ChipRulePass) for each in owner.rules
}
del BUILT_IN["name-layout-of-weights"]  # No expression declares another layout. It has a lit test.
# No draw meets the limits of a kernel. fusion/test_attention.py has each way.
del BUILT_IN["attention-for-chip"], BUILT_IN["spelled-out-attention"]


@pytest.mark.parametrize("name", BUILT_IN)
def test_every_built_in_rule_is_right(name):
    soc = "Ascend910B3" if BUILT_IN[name] in FOR_CHIPS else None
    for pattern in patterns_for(name):
        report = check_rule(BUILT_IN[name], instances=10, like=pattern, soc=soc)
        assert report.verdict is Verdict.AGREE, str(report)
