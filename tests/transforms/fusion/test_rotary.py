"""fuse-rotary: each spelling and its near misses, the layouts, and the chips' limits."""

import logging

import numpy as np
import pytest
from fusions import kinds_in
from rotary_forms import (
    half_tables,
    halves,
    indexed,
    interleaved,
    interleaved_half_tables,
    join,
    split,
    swap,
    three_parts,
    unbound,
    unbound_neighbours,
)
from support import apply_passes

from xdsl_ge.dialects.definitions.expressions import leaf_of
from xdsl_ge.dialects.ge import GraphBuilder, tensor
from xdsl_ge.dialects.ops import Relu, RotaryEmbedding, RotaryMul, RotaryPositionEmbedding
from xdsl_ge.dialects.targets import Target, set_target
from xdsl_ge.interpreters import Session

OP, CHIP = "RotaryPositionEmbedding", "Ascend910B3"
X, FULL, HALF = [2, 3, 2, 4], [1, 3, 1, 4], [1, 3, 1, 2]
SIZES = {"b": 2, "s": 3, "t": 3}


def operands(g, *shapes, dtype="f32"):
    return [leaf_of(g.data(f"x{i}", tensor(shape, dtype))) for i, shape in enumerate(shapes)]


def left(form, x, cos, sin=None, soc=CHIP, dtype="f32", by="fuse-rotary"):
    """The op types that remain, or None if they stay. The values must stay."""
    g, shapes, rng = GraphBuilder(), (x, cos, sin or cos), np.random.default_rng(0)
    results = form(*operands(g, *shapes, dtype=dtype))
    g.output(*(results if isinstance(results, list) else [results]))
    module = g.module()
    if soc:
        set_target(module, soc)
    feeds = {f"x{i}": rng.normal(size=[SIZES.get(d, d) for d in s]) for i, s in enumerate(shapes)}
    kinds, before = kinds_in(module), Session(module).run(feeds)
    apply_passes(module, by)
    for old, new in zip(before, Session(module).run(feeds), strict=True):
        np.testing.assert_allclose(new, old, atol=1e-6, strict=True)
    return None if kinds_in(module) == kinds else kinds_in(module)


@pytest.mark.parametrize(
    ("form", "x", "table", "wanted"),
    [
        (halves, X, FULL, OP),
        (halves, ["b", "s", 2, 4], ["b", "s", 1, 4], OP),
        (halves, [1, 2, 3, 4], [3, 4], f"Unsqueeze Unsqueeze {OP}"),
        (interleaved, X, FULL, OP),
        (half_tables, X, HALF, f"ConcatD ConcatD {OP}"),
        (lambda x, *t: half_tables(x, *t, x), X, HALF, f"ConcatD ConcatD {OP} ConcatD"),
        (three_parts, [2, 3, 2, 7], HALF, f"SplitV ConcatD ConcatD {OP} ConcatD"),
        (interleaved_half_tables, X, HALF, f"Pack Reshape Pack Reshape {OP}"),
        (indexed, X, HALF, f"Reshape Reshape Pack Reshape Pack Reshape {OP}"),
        (unbound, X, HALF, f"Reshape Reshape Pack Reshape Pack Reshape {OP}"),
        (unbound_neighbours, X, FULL, OP),
        (RotaryEmbedding, [2, 2, 3, 4], [2, 3, 2], f"Unsqueeze ConcatD Unsqueeze ConcatD {OP}"),
    ],
)
def test_each_spelling_is_fused(form, x, table, wanted):
    assert left(form, x, table) == wanted
    assert left(form, x, table, soc=None) is None
    assert left(form, x, table, soc="Ascend310B1") is None
    assert left(form, x, table, dtype="f64") is None


@pytest.mark.parametrize(
    ("form", "shapes"),
    [
        (lambda *x: halves(*x, sizes=(1, 3)), (X, FULL)),
        (lambda *x: halves(*x, sizes=(1, 1), axis=2), (X, FULL)),
        (lambda *x: half_tables(*x, axis=2), (X, HALF)),
        (lambda *x: interleaved(*x, axis=-2), (X, FULL)),
        (lambda *x: interleaved_half_tables(*x, end=2), (X, HALF)),
        (lambda *x: interleaved_half_tables(*x, end=4), ([2, 3, 2, 6], HALF)),
        (lambda *x: indexed(*x, order=(1, 0)), (X, HALF)),
        (lambda *x: indexed(*x, axis=-2), (X, HALF)),
        (lambda *x: unbound(*x, axis=-2), (X, HALF)),
        (lambda *x: unbound_neighbours(*x, axis=-2), (X, FULL)),
        (halves, (X, [1, 3, 1, 1])),
        (three_parts, ([2, 3, 2, 7], [1, 3, 1, 1])),
        (halves, (X, FULL, [2, 3, 1, 4])),
        (halves, ([2, 1, 2, 4], FULL)),
        (halves, ([2, "s", 2, 4], [1, "t", 1, 4])),
    ],
)
def test_a_near_miss_stays(form, shapes):
    assert left(form, *shapes) is None


def test_a_table_for_each_sample_is_flattened_where_the_kernel_needs_that():
    shapes = ["b", "s", 2, 4], ["b", "s", 1, 4]
    assert left(interleaved, *shapes) == f"Reshape Reshape Reshape {OP} Shape Reshape"
    assert left(interleaved, *shapes, soc="Ascend950") == OP


def test_310p_has_the_older_op_for_heads_of_128(caplog):
    def rotate(size):
        form = lambda *x: halves(*x, sizes=(size // 2, size // 2))  # noqa: E731
        return left(form, [2, 3, 2, size], [1, 3, 1, size], soc="Ascend310P3")

    caplog.set_level(logging.INFO)
    assert rotate(128) == "RotaryMul"
    assert rotate(64) is None
    assert "on Ascend310P3, RotaryMul takes heads of 128 elements" in caplog.text


def in_bnsd(form):
    """With tables as exporters have them, and a Transpose that cancels the one of the result."""

    def build(x, cos, sin):
        return [swap(y) for y in form(swap(x), swap(cos), swap(sin))]

    return build


def partial_of_joint_product(x, cos, sin):
    *turned, value = split(x, 6, 6, 6)
    parts = [split(each, 4, 2) for each in turned]
    return [*[join(halves(front, cos, sin), rest) for front, rest in parts], value]


@pytest.mark.parametrize(
    ("form", "size", "wanted"),
    [
        (lambda *x: [halves(*x)], 4, [OP]),
        (partial_of_joint_product, 18, ["ConcatD"] * 2 + [OP] * 2 + ["SplitV"] * 3),
    ],
)
def test_the_transpose_moves_behind(form, size, wanted):
    kinds = left(in_bnsd(form), [2, 3, 2, size], FULL, by="ge-optimize")
    assert sorted(kinds.split()) == wanted


def test_bnsd_stays_only_where_the_kernel_takes_it():
    assert left(halves, ["b", 2, "s", 4], ["b", 1, "s", 4]) == OP
    assert left(halves, ["b", 2, "s", 4], [1, 1, "s", 4]).count("Transpose") == 2


@pytest.mark.parametrize(
    "form",
    [
        lambda x, *_: swap(split(swap(x, (0, 1, 3, 2)), 1, 1)[0]),
        lambda x, *_: swap(split(swap(x), 2, 2)[0], (0, 1, 3, 2)),
        lambda x, *_: [swap(split(y := swap(x), 2, 2)[0]), Relu(y)],
        lambda x, *_: join(swap(x), swap(x), axis=2),
    ],
)
def test_other_transposes_stay(form):
    assert left(form, X, FULL) is None


@pytest.mark.parametrize(
    ("soc", "mode", "x", "table", "complaint"),
    [
        ("910B", 0, [3, 2, 4], [3, 1, 4], "4 dims"),
        ("910B", 0, [1, 3, 2, 894], [1, 3, 1, 894], None),
        ("910B", 0, [1, 3, 2, 896], [1, 3, 1, 896], "fewer than 896"),
        ("950", 2, [1, 3, 2, 1024], [1, 3, 1, 1024], None),
        ("950", 0, [1, 3, 2, 1026], [1, 3, 1, 1026], "at most 1,024"),
        ("910B", 2, X, FULL, "modes 0 and 1"),
        ("910B", 0, X, X, None),
        ("910B", 0, X, [1, 3, 2, 4], "all heads share"),
        ("910B", 0, [2, 8, 2, 32], [1, 1, 2, 32], None),
        ("910B", 0, [2, 9, 2, 32], [1, 1, 2, 32], "B*N <= 8*S"),
        ("910B", 0, [2, 8, 2, 16], [1, 1, 2, 16], "multiple of 32"),
        ("910B", 0, [2, 8, 1, 4], [1, 1, 1, 4], None),
        ("910B", 0, X, [1, 1, 1, 4], "one row"),
        ("910B", 1, X, [2, 3, 1, 4], "one table for all"),
        ("310P", None, [10, "s", 100, 128], [1, "s", 1, 128], None),
        ("310P", None, [11, "s", 100, 128], [1, "s", 1, 128], "at most 1,000"),
        ("310P", None, ["b", 3, 2, 128], [1, 3, 1, 128], "at most 1,000"),
    ],
)
def test_limits(soc, mode, x, table, complaint):
    given = operands(GraphBuilder(), x, table, table)
    y = RotaryMul(*given) if mode is None else RotaryPositionEmbedding(*given, mode=mode)
    limit = Target(soc if soc == "950" else f"{soc}3").broken_limit(y.application)
    assert limit is None if complaint is None else complaint in limit
