"""What `ge-legalize` rewrites for a chip, and what it must leave."""

import numpy as np
import pytest
from fusions import kinds_in, weights
from support import apply_passes, shared_files

from xdsl_ge.dialects import ops
from xdsl_ge.dialects.definitions import constant
from xdsl_ge.dialects.definitions.expressions import leaf_of
from xdsl_ge.dialects.ge import DType, GraphBuilder, graphs_in, tensor
from xdsl_ge.dialects.targets import Support, set_target, target_of
from xdsl_ge.formats import load
from xdsl_ge.interpreters.check import Verdict, check


def module_of(build, *types, soc="Ascend910B3"):
    """A type is an element type, for 4x6 elements, or a whole one."""
    g = GraphBuilder()
    types = [tensor([4, 6], each) if isinstance(each, str) else each for each in types]
    results = build(*[leaf_of(g.data(f"x{i}", type)) for i, type in enumerate(types)])
    g.output(*(results if isinstance(results, list | tuple) else [results]))
    module = g.module()
    if soc:
        set_target(module, soc)
    return module


def lacking(module):
    target = target_of(module)
    nodes = (node for graph in graphs_in(module) for node in graph.nodes())
    return [node.kind for node in nodes if target.supports(node) is Support.NO]


def after(name, module):
    """The op types that a pass leaves. The check must agree."""
    before = module.clone()
    report = check(before, apply_passes(module, name))
    assert report.verdict is Verdict.AGREE, str(report)
    return kinds_in(module)


def i64(x):
    return ops.cast(x, DType.INT64)


def f64(x):
    return ops.cast(x, DType.DOUBLE)


def f32(x):
    return ops.cast(x, DType.FLOAT)


def pool(size, stride, **how):
    return lambda x: ops.AvgPoolV2(
        x, ksize=[1, 1, size, size], strides=[1, 1, stride, stride], **how
    )


ROWS, IMAGE = tensor([2, -1], "bool"), tensor([1, 2, 68, 68], "f16")

MENDED = {
    "axis": (lambda x: ops.Split(1, x, num_split=2), ["f32"], "Split"),
    "count": (lambda x: ops.TopK(x, 2), ["f32"], "TopKV2"),
    "computed count": (
        lambda x, like: ops.TopK(x, ops.Size(like, dtype=DType.INT64))[0],
        [tensor([2, 500], "f32"), tensor([-1], "f32")],
        "Size Cast TopKV2",
    ),
    "unsigned": (ops.FloorMod, ["ui8", "ui8"], "Cast Cast FloorMod Cast"),
    "composite": (lambda x: ops.ThresholdedRelu(x), ["f32"], "ThresholdV2"),
    "bool": (ops.SelectV2, ["bool"] * 3, "Cast Cast SelectV2 Cast"),
    "remainder": (lambda x: ops.Mod(i64(x), 7), ["i32"], "Mod Cast"),
    "power": (lambda x: i64(x) ** 3, ["ui8"], "Cast Pow Cast"),
    "positions": (lambda x: ops.Cumsum(i64(x), 1), [ROWS], "Cast Cumsum Cast"),
    "f64": (lambda x: f32(f64(x) ** 1.5), ["f32"], "Pow"),
    "window": (pool(32, 32), [IMAGE], "AvgPoolV2 AvgPoolV2"),
    "one window": (pool(68, 1), [IMAGE], "AvgPoolV2 AvgPoolV2"),
}


@pytest.mark.parametrize(("build", "types", "kinds"), MENDED.values(), ids=MENDED)
def test_a_node_without_a_kernel_is_mended(build, types, kinds):
    module = module_of(build, *types)
    assert after("ge-optimize", module) == kinds
    assert not lacking(module)


LEFT = {
    "any i64": (lambda x: ops.Mod(x, 7), ["i64"]),
    "large divisor": (lambda x: ops.Mod(i64(x), 2**31), ["i32"]),
    "quotient overflows": (lambda x: ops.Mod(i64(x), -1), ["i32"]),
    "sum overflows": (lambda x: ops.Mod(i64(x) + 1, 7), ["i32"]),
    "power overflows": (lambda x: i64(x) ** 4, ["ui8"]),
    "long sum": (lambda x: ops.Cumsum(i64(x) * 2, 1), [ROWS]),
    "wraps": (lambda x: x**2, ["i16"]),
    "shape": (lambda x: ops.Mod(ops.Shape(x, dtype=DType.INT64), 7), [ROWS]),
    "f64 input": (lambda x: f32(x**1.5), ["f64"]),
    "f64 constant": (lambda x: f32(f64(x) ** 1.1), ["f32"]),
    "f64 output": (lambda x: f64(x) ** 1.5, ["f32"]),
    "two steps in f64": (lambda x: f32(ops.Sqrt(f64(x) ** 2)), ["f32"]),
    "body lacks it too": (ops.ThresholdedRelu, ["f64"]),
    "small window": (pool(15, 15), [IMAGE]),
    "padded window": (pool(32, 32, pads=[1] * 4), [IMAGE]),
    "sliding window": (pool(32, 1), [IMAGE]),
    "GE replaces it": (ops.GlobalAveragePool, [IMAGE]),
}


@pytest.mark.parametrize(("build", "types"), LEFT.values(), ids=LEFT)
def test_what_would_change_or_gain_nothing_is_left(build, types):
    module = module_of(build, *types)
    before = module.clone()
    assert apply_passes(module, "ge-legalize").is_structurally_equivalent(before)


@pytest.mark.parametrize(("soc", "stays"), [(None, True), ("310P3", True), ("310B1", False)])
def test_a_composite_is_expanded_only_for_a_chip_that_lacks_it(soc, stays):
    module = module_of(lambda x: ops.RmsNorm(x, weights(6))[0], "f32", soc=soc)
    assert ("RmsNorm" in after("ge-optimize", module)) == stays


@pytest.mark.parametrize(("rank", "answer"), [(3, "yes"), (5, "yes"), (6, "no")])
def test_ge_replaces_a_global_pool_of_some_ranks(rank, answer):
    module = module_of(ops.GlobalAveragePool, tensor([2] * rank, "f32"))
    assert bool(lacking(module)) == (answer == "no")


@pytest.mark.parametrize(("dtype", "is_lacking"), [("f32", False), ("i32", True), ("f64", True)])
def test_a_replaced_op_needs_the_kernel_of_its_successor(dtype, is_lacking):
    rows = constant(np.arange(4).reshape(4, 1))
    module = module_of(lambda x, y: ops.TensorScatterUpdate(x, rows, y), dtype, dtype)
    assert bool(lacking(module)) == is_lacking


@pytest.mark.parametrize(
    ("soc", "is_transposed", "count"),
    [(None, True, 1), ("910B3", True, 3), ("910B3", False, 1), ("950", True, 1)],
)
def test_products_that_ge_fuses_with_a_transpose_stay_apart(soc, is_transposed, count):
    def heads(x):
        parts = [ops.Reshape(ops.MatMulV2(x, weights(6, 2 * n)), [4, 2, n]) for n in (2, 3, 4)]
        return [ops.Transpose(y, [1, 0, 2]) for y in parts] if is_transposed else parts

    assert after("merge-products", module_of(heads, "f32", soc=soc)).count("MatMul") == count


@pytest.mark.parametrize("path", shared_files("networks/*.onnx", "transformers/*.onnx"))
def test_no_node_of_a_network_falls_to_the_ai_cpu(path):
    module = load(path)
    set_target(module, "Ascend910B3")
    assert not lacking(apply_passes(module, "ge-optimize"))
