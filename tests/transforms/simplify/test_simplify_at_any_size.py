"""Random programs that move data give the same once simplified, whatever their unknown dims are."""

import random

import numpy as np
import pytest
from support import apply_passes
from xdsl.utils.exceptions import InterpretationError

from xdsl_ge.dialects import ops
from xdsl_ge.dialects.definitions import Misfit, constant
from xdsl_ge.dialects.definitions.expressions import leaf_of
from xdsl_ge.dialects.dtypes import DType
from xdsl_ge.dialects.ir.builder import GraphBuilder
from xdsl_ge.dialects.ir.types import tensor
from xdsl_ge.formats import print_mlir
from xdsl_ge.interpreters import Session


def dims_of(x):
    """Each dim as an exporter computes it."""
    shape = ops.Shape(x, dtype=DType.INT64)
    return [ops.Unsqueeze(ops.GatherV2(shape, axis, 0), axes=[0]) for axis in range(x.rank)]


def vector(parts):
    return ops.ConcatD(*[constant([p]) if isinstance(p, int) else p for p in parts], concat_dim=0)


def reshape(x, axis, rng):
    dims = dims_of(x)
    if x.dims[axis] in (4, 6, 8):
        dims[axis : axis + 1] = [2, dims[axis] // 2]
    elif axis:
        dims[axis - 1 : axis + 1] = [dims[axis - 1] * dims[axis]]
    if rng.random() < 0.3:
        dims[rng.randrange(len(dims))] = -1
    return ops.Reshape(x, vector(dims), allowzero=1)


def repeat(x, axis, rng):
    opened = ops.Unsqueeze(x, axes=[axis])
    return ops.Expand(opened, vector([*dims_of(x)[:axis], 2, *dims_of(x)[axis:]]))


def swap_halves(x, axis, rng):
    parts = [ops.sliced(x, axis, 0, 2), ops.sliced(x, axis, 2)]
    return ops.ConcatD(*rng.sample(parts, 2), concat_dim=axis)


def cut(x, axis, rng):
    end = rng.choice([[-1], [3], dims_of(x)[axis], dims_of(x)[0]])
    return ops.StridedSliceV3(x, [rng.choice([0, 1, -2])], end, [axis], [rng.choice([1, 1, 2])])


STEPS = (
    *[reshape] * 3,
    repeat,
    swap_halves,
    cut,
    *[lambda x, axis, rng: ops.Transpose(x, rng.sample(range(x.rank), x.rank))] * 2,
    lambda x, axis, rng: ops.Unsqueeze(x, axes=[axis]),
    lambda x, axis, rng: ops.Pad(x, [[int(a == axis), 0] for a in range(x.rank)]),
    lambda x, axis, rng: ops.Relu(x) * 2,
    lambda x, axis, rng: x + ops.Expand(constant([1.0]), vector(dims_of(x))),
)


def program(seed):
    rng, g = random.Random(seed), GraphBuilder()
    x = leaf_of(g.data("x", tensor(["batch", "sequence", 4], "f32")))
    for step in rng.choices(STEPS, k=6):
        try:
            x = step(x, rng.randrange(x.rank), rng)
        except Misfit:
            break
    g.output(x)
    return g.module()


def result(module, shape):
    x = np.arange(np.prod(shape), dtype=np.float32).reshape(shape) - 5
    return Session(module).run({"x": x})[0]


def check_program(seed):
    before, after = program(seed), apply_passes(program(seed), "ge-optimize")
    for shape in ((2, 3, 4), (1, 1, 4), (0, 3, 4), (2, 0, 4)):
        try:
            expected = result(before, shape)
        except InterpretationError:
            assert 0 in shape or 1 in shape  # A -1 beside an empty dim.
            continue
        np.testing.assert_array_equal(result(after, shape), expected, strict=True)
    text = print_mlir(after)
    assert print_mlir(apply_passes(after, "ge-optimize")) == text


@pytest.mark.parametrize("seed", range(40))
def test_results_stay_and_a_second_run_changes_nothing(seed):
    check_program(seed)
