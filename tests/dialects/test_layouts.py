"""Layout conversions against index formulas, which say where each single element goes."""

import itertools
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from xdsl.dialects.builtin import ModuleOp
from xdsl.utils.exceptions import InterpretationError

from xdsl_ge.dialects.ge import GraphBuilder
from xdsl_ge.dialects.ir.types import tensor
from xdsl_ge.interpreters import Session
from xdsl_ge.interpreters.runtime.arrays import numpy_dtype

PLAIN_4D = ("NCHW", "NHWC", "HWCN", "CHWN")
PLAIN_5D = ("NCDHW", "NDHWC", "DHWCN", "DHWNC")
C0 = {"f16": 16, "f32": 16, "i8": 32}

dtypes = st.sampled_from(list(C0))
small = st.integers(1, 3)
around_blocks = st.sampled_from([1, 2, 3, 5, 8, 15, 16, 17, 32, 33])


def dims(n=around_blocks, c=around_blocks):
    return st.fixed_dictionaries({"N": n, "C": c, "D": st.integers(1, 2), "H": small, "W": small})


def ceil(size, block):
    return math.ceil(size / block)


def sample(shape, dtype):
    """No element is zero, so none passes for padding."""
    values = np.random.default_rng(0).integers(1, 128, shape)
    return values.astype(numpy_dtype(tensor((), dtype).dtype))


def convert(array, dtype, source, shape, target, **attributes):
    g = GraphBuilder()
    x = g.data("x", tensor(array.shape, dtype, source))
    g.output(g.op("TransData", "t", [x], tensor(shape, dtype, target), **attributes))
    return Session(ModuleOp([g.graph])).run({"x": array})[0]


def assert_both_ways(plain, packed, dtype, source, target, **attributes):
    there = convert(plain, dtype, source, packed.shape, target, **attributes)
    np.testing.assert_array_equal(there, packed, strict=True)
    # A kernel may have left anything in the padding.
    dirty = np.where(packed == 0, -1, packed)
    back = convert(dirty, dtype, target, plain.shape, source, **attributes)
    np.testing.assert_array_equal(back, plain, strict=True)


def placed(plain, layout, formula, *arguments):
    """A formula gives a shape, and a function from (n, c, d, h, w) to an index in it."""
    size = dict(zip(layout, plain.shape, strict=True))
    shape, place = formula(*(size.get(axis, 1) for axis in "NCDHW"), *arguments)
    result = np.zeros(shape, plain.dtype)
    for index in np.ndindex(plain.shape):
        at = dict(zip(layout, index, strict=True))
        result[place(*(at.get(axis, 0) for axis in "NCDHW"))] = plain[index]
    return result


def spelled(N, C, D, H, W, layout):
    def pick(*values):
        return tuple(values["NCDHW".index(axis)] for axis in layout)

    return pick(N, C, D, H, W), pick


def nc1hwc0(N, C, D, H, W, c0):
    return (N, ceil(C, c0), H, W, c0), lambda n, c, d, h, w: (n, c // c0, h, w, c % c0)


def nc1hwc0_c04(N, C, D, H, W, c0):
    return nc1hwc0(N, C, D, H, W, 4)


def ndc1hwc0(N, C, D, H, W, c0):
    return (N, D, ceil(C, c0), H, W, c0), lambda n, c, d, h, w: (n, d, c // c0, h, w, c % c0)


def c1hwncoc0(N, C, D, H, W, c0):
    return (ceil(C, c0), H, W, N, c0, c0), lambda n, c, d, h, w: (c // c0, h, w, n, c % c0, c % c0)


def fractal_z(N, C, D, H, W, c0, groups=1):
    outputs = N // groups
    run = min(groups, math.lcm(c0 // math.gcd(C, c0), 16 // math.gcd(outputs, 16)))
    c1 = ceil(run * C, c0)

    def place(n, c, d, h, w):
        group, n = divmod(n, outputs)
        block, member = divmod(group, run)
        n, c = member * outputs + n, member * C + c
        return (((block * D + d) * c1 + c // c0) * H + h) * W + w, n // 16, n % 16, c % c0

    return (ceil(groups, run) * D * c1 * H * W, ceil(run * outputs, 16), 16, c0), place


def fractal_z_c04(N, C, D, H, W, c0):
    def place(n, c, d, h, w):
        k = (h * W + w) * 4 + c
        return k // c0, n // 16, n % 16, k % c0

    return (ceil(4 * H * W, c0), ceil(N, 16), 16, c0), place


@pytest.mark.parametrize(
    ("source", "target"),
    [*itertools.combinations(PLAIN_4D, 2), *itertools.combinations(PLAIN_5D, 2)],
)
@pytest.mark.parametrize("shape", [(2, 3, 4, 5, 6), (3, 3, 3, 3, 3)])
def test_plain_to_plain(source, target, shape):
    plain = sample(shape[: len(source)], "f32")
    assert_both_ways(plain, placed(plain, source, spelled, target), "f32", source, target)


@pytest.mark.parametrize(
    ("target", "formula", "sources", "sizes"),
    [
        ("NC1HWC0", nc1hwc0, PLAIN_4D, dims(n=small)),
        ("NC1HWC0_C04", nc1hwc0_c04, PLAIN_4D, dims(n=small, c=st.integers(1, 4))),
        ("NDC1HWC0", ndc1hwc0, PLAIN_5D, dims(n=small)),
        ("C1HWNCoC0", c1hwncoc0, PLAIN_4D, dims(n=small)),
        ("FRACTAL_Z", fractal_z, PLAIN_4D, dims()),
        ("FRACTAL_Z_3D", fractal_z, PLAIN_5D, dims()),
        ("FRACTAL_Z_C04", fractal_z_c04, PLAIN_4D, dims(c=st.integers(1, 4))),
    ],
)
@given(data=st.data(), dtype=dtypes)
def test_packing(target, formula, sources, sizes, data, dtype):
    source, size = data.draw(st.sampled_from(sources)), data.draw(sizes)
    plain = sample([size[axis] for axis in source], dtype)
    assert_both_ways(plain, placed(plain, source, formula, C0[dtype]), dtype, source, target)


@pytest.mark.parametrize(
    ("target", "sources"), [("FRACTAL_Z", PLAIN_4D), ("FRACTAL_Z_3D", PLAIN_5D)]
)
@given(data=st.data(), dtype=dtypes, groups=st.sampled_from([2, 3, 5, 17]))
def test_groups_as_attribute_and_in_the_layout(target, sources, data, dtype, groups):
    per_group = st.sampled_from([1, 3, 4, 8, 16])
    source, size = data.draw(st.sampled_from(sources)), data.draw(dims(per_group, per_group))
    plain = sample([size[axis] * (groups if axis == "N" else 1) for axis in source], dtype)
    packed = placed(plain, source, fractal_z, C0[dtype], groups)
    assert_both_ways(plain, packed, dtype, source, target, groups=groups)
    assert_both_ways(plain, packed, dtype, source, f"{target}:{groups}")


@given(st.lists(small, max_size=2), around_blocks, around_blocks, dtypes)
def test_fractal_nz(batch, rows, columns, dtype):
    plain, c0 = sample([*batch, rows, columns], dtype), C0[dtype]
    packed = np.zeros((*batch, ceil(columns, c0), ceil(rows, 16), 16, c0), plain.dtype)
    for (*outer, m, k), value in np.ndenumerate(plain):
        packed[*outer, k // c0, m // 16, m % 16, k % c0] = value
    for source in ("ND", "NCHW", "NHWC") if plain.ndim == 4 else ("ND",):
        assert_both_ways(plain, packed, dtype, source, "FRACTAL_NZ")


def test_a_vector_is_one_row_of_fractal_nz():
    plain, packed = sample([20], "f16"), np.zeros((2, 1, 16, 16), np.float16)
    packed[0, 0, 0], packed[1, 0, 0, :4] = plain[:16], plain[16:]
    assert_both_ways(plain, packed, "f16", "ND", "FRACTAL_NZ")


@given(around_blocks, around_blocks, dtypes)
def test_matrix_to_fractal_z(channels, outputs, dtype):
    plain = sample([channels, outputs], dtype)
    assert_both_ways(plain, placed(plain, "CN", fractal_z, C0[dtype]), dtype, "ND", "FRACTAL_Z")


@given(dims(), dtypes)
def test_nc1hwc0_to_fractal_z(size, dtype):
    plain = sample([size[axis] for axis in "NCHW"], dtype)
    source, target = (placed(plain, "NCHW", formula, C0[dtype]) for formula in (nc1hwc0, fractal_z))
    result = convert(source, dtype, "NC1HWC0", target.shape, "FRACTAL_Z")
    np.testing.assert_array_equal(result, target, strict=True)


@pytest.mark.parametrize(("target", "formula"), [("NC1HWC0", nc1hwc0), ("FRACTAL_Z", fractal_z)])
def test_empty_tensors(target, formula):
    plain = sample([0, 3, 2, 2], "f16")
    assert_both_ways(plain, placed(plain, "NCHW", formula, 16), "f16", "NCHW", target)


@pytest.mark.parametrize(
    ("shape", "target", "message"),
    [
        ((3, 2, 1, 1, 16), "NC1HWC0", r"has the shape \[3, 1, 1, 1, 16\]"),
        ((1, 1, 16, 16), "FRACTAL_Z:2", "do not divide into 2 groups"),
        ((1, 1, 16, 16), "FRACTAL_Z_C04", "at most 4 channels"),
        ((1, 1, 16, 16), "FRACTAL_ZZ", "how NCHW is stored as FRACTAL_ZZ is not known"),
    ],
)
def test_impossible_conversions(shape, target, message):
    with pytest.raises(InterpretationError, match=message):
        convert(sample([3, 5, 1, 1], "f16"), "f16", "NCHW", shape, target)
