"""The minimum cut against brute force, and --propagate-layouts on random elementwise graphs."""

import itertools
import math
import os
import random

import numpy as np
import pytest
from invariants import views_in
from support import apply_passes

from xdsl_ge.dialects.analysis.conversions import is_conversion
from xdsl_ge.dialects.ir.builder import GraphBuilder
from xdsl_ge.dialects.ir.types import tensor
from xdsl_ge.formats.mlir.text import print_mlir
from xdsl_ge.interpreters import Session
from xdsl_ge.interpreters.check import Verdict, check
from xdsl_ge.transforms.rewriting.cut import FORBIDDEN, Charge, cheapest_moves

SEEDS = range(5 * int(os.environ.get("PROPERTY_SEEDS", "5")))


def test_cut_is_the_smallest_of_the_cheapest_labelings():
    for seed in range(8 * len(SEEDS)):
        rng = random.Random(seed)
        nodes, scale = list(range(rng.randint(1, 6))), rng.choice([1, 2**40])
        charges = [
            Charge(
                rng.choice([FORBIDDEN, *range(scale, 6 * scale, scale)]),
                rng.sample(nodes, rng.randint(0, min(3, len(nodes)))),
                rng.random() < 0.5,
                rng.choice([None, *nodes]),
                rng.random() < 0.3,
            )
            for _ in range(rng.randint(0, 10))
        ]
        charges = [c for c in charges if c.cost != FORBIDDEN or not c.is_due(())]

        def cost(moved, charges=charges):
            due = [charge.cost for charge in charges if charge.is_due(moved)]
            return math.inf if FORBIDDEN in due else sum(due)

        subsets = [s for n in range(len(nodes) + 1) for s in itertools.combinations(nodes, n)]
        assert cheapest_moves(nodes, charges) == list(min(subsets, key=cost)), f"seed {seed}"


def f32(shape, layout="ND"):
    return tensor(shape, "f32", layout)


PLAIN, PACKED = f32([2, 2, 3, 5], "NHWC"), f32([2, 1, 2, 3, 16], "NC1HWC0")
WORLDS = {
    # The cluster's type, and the types around it, each with its perm if it takes a transpose.
    "padded": (PLAIN, [(PACKED, None)]),
    "unpadded": (f32([1, 32, 1, 3], "NCHW"), [(f32([1, 2, 1, 3, 16], "NC1HWC0"), None)]),
    "one_block": (f32([1, 2, 2, 16], "NHWC"), [(f32([1, 1, 2, 2, 16], "NC1HWC0"), None)]),
    "several": (PLAIN, [(PACKED, None), (f32([2, 5, 2, 3], "NCHW"), (0, 3, 1, 2))]),
    "fractal": (f32([2, 3, 20]), [(f32([2, 2, 1, 16, 16], "FRACTAL_NZ"), None)]),
    "packed": (PACKED, [(PLAIN, None)]),
    "transposed": (f32([2, 3, 4]), [(f32([4, 2, 3]), (2, 0, 1))]),
    "square": (f32([3, 3]), [(f32([3, 3]), (1, 0))]),
}


def random_cluster(seed, current, others):
    rng, g = random.Random(seed), GraphBuilder()
    names = (f"n{number}" for number in itertools.count())

    def convert(value, type, perm):
        if perm is None:
            return g.op("TransData", next(names), [value], type)
        return g.op("TransposeD", next(names), [value], type, perm=[int(axis) for axis in perm])

    def incoming(value=None):
        proposed, perm = rng.choice(others)
        value = g.data(next(names), proposed) if value is None else convert(value, proposed, perm)
        return convert(value, current, perm and np.argsort(perm))

    def operand(shape=None):
        shape = shape or [rng.choice([1, dim]) for dim in current.shape][rng.choice([0, 0, 1]) :]
        type = current.replace(shape)
        if rng.random() < 0.3:
            return g.data(next(names), type)
        return g.const(next(names), type, [rng.randint(-4, 4) / 2 for _ in range(type.size)])

    values = [incoming() for _ in range(rng.randint(1, 3))]
    for _ in range(rng.randint(1, 8)):
        x, name, dice = rng.choice(values[-3:]), next(names), rng.random()
        if dice < 0.3:
            value = g.op(rng.choice(["Relu", "Sigmoid", "Tanh", "Neg", "Reciprocal"]), name, [x])
        elif dice < 0.85:
            y = rng.choice(values) if dice < 0.55 else operand()
            value = g.op(rng.choice(["Add", "Mul", "Mul", "Maximum"]), name, [x, y])
        elif dice < 0.92 and current is not PACKED:
            order, axis = rng.choice([("NCHW", 1), ("NHWC", -1)])
            value = g.op("BiasAdd", name, [x, operand([current.shape[axis]])], data_format=order)
        elif current.shape == (3, 3):
            value = convert(x, *others[0])
        else:
            value = incoming(x)
        values.append(value)
    ends = [value for value in values if value.first_use is None or rng.random() < 0.15]
    ends = [convert(v, *rng.choice(others)) if rng.random() < 0.8 else v for v in ends]
    (g.returns if rng.random() < 0.15 else g.output)(*ends)
    return g.module()


def nodes_of(module):
    return list(module.body.block.first_op.nodes())


def totals(module):
    conversions = list(filter(is_conversion, nodes_of(module)))
    read = sum(node.input_type(0).byte_size for node in conversions)
    return np.array([len(conversions), read, sum(n.outputs[0].type.byte_size for n in conversions)])


def interface(module):
    return [
        (n.node_name, list(map(n.input_type, range(len(n.inputs)))), [v.type for v in n.outputs])
        for n in nodes_of(module)
        if n.kind in ("Data", "NetOutput")
    ]


@pytest.mark.parametrize("world", WORLDS)
def test_pass_keeps_its_guarantees(world):
    improved = 0
    for seed in SEEDS:
        before, after = (random_cluster(seed, *WORLDS[world]) for _ in range(2))
        apply_passes(after, "propagate-layouts")
        # Random inputs fill the padding, too, and packed outputs are compared with theirs.
        expected, found = (Session(module, input_seed=seed).run() for module in (before, after))
        for pair in zip(expected, found, strict=True):
            np.testing.assert_allclose(*pair, rtol=1e-6, err_msg=f"seed {seed}")
        report = check(before, after)
        assert report.verdict is Verdict.AGREE, f"seed {seed}: {report}"
        assert (totals(after) <= totals(before)).all(), f"seed {seed}"
        assert interface(after) == interface(before), f"seed {seed}"
        assert not views_in(after), f"seed {seed}"
        text = print_mlir(after)
        assert print_mlir(apply_passes(after, "propagate-layouts")) == text, f"seed {seed}"
        improved += (totals(after) < totals(before)).any()
    assert improved
