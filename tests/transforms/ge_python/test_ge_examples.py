"""GE's own nine examples, which are not part of the project."""

import re

import numpy as np
import pytest
from support import SHARED

from xdsl_ge.dialects import ops
from xdsl_ge.dialects.definitions import constant, registry
from xdsl_ge.dialects.ge import GraphBuilder, root_graphs, tensor
from xdsl_ge.interpreters.check import Verdict, check
from xdsl_ge.tools.rule_check import check_ge_pass
from xdsl_ge.tools.user_files import load_ge_passes

EXAMPLES = SHARED / "ge-passes"
pytestmark = pytest.mark.skipif(not EXAMPLES.exists(), reason="needs GE's examples")


@pytest.fixture(autouse=True)
def add_custom(monkeypatch):
    registry.all_definitions()
    monkeypatch.setitem(registry._DEFINITIONS, "AddCustom", None)

    @ops.composite
    def AddCustom(x, y):
        return x + y


def example(name):
    (file,) = EXAMPLES.glob(name)
    return load_ge_passes(file)[0]


def dense(x):
    return ops.MatMul(x, x) + [[0.1, 0.1], [0.1, 0.1]]  # noqa: RUF005


def convolution(x, groups=1):
    weights = np.linspace(-1, 1, 16 // groups, dtype="f").reshape(4, -1, 1, 1)
    return ops.Conv2D(x, weights, strides=[1] * 4, pads=[0] * 4, groups=groups, data_format="NCHW")


def transposes(x):
    return ops.Transpose(ops.Transpose(convolution(x), [0, 2, 3, 1]) + 1, [0, 3, 1, 2])


def custom(x):
    add = registry.definition_of("AddCustom")
    return add(add(x, ops.TensorMove(ops.Identity(constant(0.0)))), x)


@pytest.mark.parametrize(
    ("name", "shape", "body", "expected"),
    [
        ("p*/1_*", [2, 2], dense, "GEMM"),
        ("p*/2_*", [2, 2], dense, "GEMM"),
        ("p*/3_*", [2, 2], dense, "GEMM"),
        ("p*/4_*/*pass.py", [2], lambda x: ops.Relu(x + 0), "Relu"),
        ("p*/4_*/*match.py", [2], lambda x: ops.Relu(x + 0), "Relu"),
        ("p*/5_*", [2], custom, "AddCustom"),
        ("p*/6_*", [1, 4, 3, 3], lambda x: convolution(x, 2), "Split Split Conv2D Conv2D Concat"),
        (
            "g*/2_*",
            [2],
            lambda x: ops.Relu(ops.ConcatV2(x, -x, concat_dim=0)),
            "Neg Relu Relu ConcatV2",
        ),
        ("g*/3_*", [1, 4, 3, 3], transposes, "Conv2D Add"),
    ],
)
def test_each_rewrites_a_graph_of_its_kind(name, shape, body, expected):
    g = GraphBuilder()
    g.output(body(g.data("x", tensor(shape, "f32"))))
    before = g.module()
    after = before.clone()
    assert example(name).rewrite(after)
    after.verify()
    assert [n.op_type for n in root_graphs(after)[0].nodes() if not n.role] == expected.split()
    assert check(before, after).verdict is Verdict.AGREE


@pytest.mark.parametrize(
    ("name", "shown"),
    [
        ("p*/1_*", r"other values(?s:.*)(transpose|adj)_x. = true"),
        ("p*/4_*/*pass.py", r"other values(?s:.*)value \[-?\d\.0e-\d+\]"),
        ("p*/6_*", "leaves out the bias"),
    ],
)
def test_the_tester_finds_what_they_drop(name, shown):
    assert re.search(shown, str(check_ge_pass(example(name))))
