"""Passes trust these traits, so each is tried on every op that claims it."""

import itertools

import numpy as np
import pytest
from op_runs import run_op

from xdsl_ge.dialects import ops
from xdsl_ge.dialects.definitions import Misfit, Trait, all_definitions
from xdsl_ge.dialects.definitions.signatures import REQUIRED, Mark
from xdsl_ge.dialects.ge import GraphBuilder, tensor

SAMPLES = [
    np.float16([0, 1, -1, 0.3, -2.5, 6e-8, 65504, -65504]),
    np.float32([0, 1, -1, 0.3, -2.5, 1e-45, 3.4e38, -3.4e38]),
    np.int32([0, 1, -1, 7, -(2**31), 2**31 - 1]),
    np.array([False, True]),
]


def with_trait(trait):
    """The ops that can be called with tensors alone."""
    return [
        definition
        for definition in all_definitions().values()
        if trait in definition.traits
        and not definition.takes_settings
        and all(
            attribute.default is not REQUIRED or Mark.INPUT_COUNT in attribute.marks
            for attribute in definition.signature.attributes.values()
        )
    ]


def runs(definition):
    """Inputs and the first result, for each element type that fits and all mixes of its samples."""
    found = []
    names = [port.name for port in definition.signature.inputs]
    for sample in SAMPLES:
        columns = np.array([*itertools.product(sample, repeat=len(names))]).T
        inputs = [
            x > 0 if name in ("condition", "mask") else x
            for name, x in zip(names, columns, strict=True)
        ]
        try:
            found.append((inputs, run_op(definition.name, inputs)[0]))
        except Misfit:
            continue
    assert found
    return found


@pytest.mark.parametrize("definition", with_trait(Trait.KEEPS_FINITE), ids=str)
def test_keeps_finite(definition):
    for _, result in runs(definition):
        assert np.isfinite(result).all()


@pytest.mark.parametrize("definition", with_trait(Trait.COMMUTATIVE), ids=str)
def test_commutative(definition):
    for inputs, result in runs(definition):
        np.testing.assert_array_equal(run_op(definition.name, inputs[::-1])[0], result)


@pytest.mark.parametrize("definition", with_trait(Trait.ELEMENTWISE), ids=str)
def test_elementwise(definition):
    inputs, result = runs(definition)[0]
    some = np.random.default_rng(0).integers(0, len(result), 5)
    (part,) = run_op(definition.name, [x[some] for x in inputs])
    np.testing.assert_allclose(part.astype(float), result[some].astype(float), 1e-3)


@pytest.mark.parametrize(
    ("kind", "count", "trait", "dtype"),
    [("Add", 2, Trait.COMMUTATIVE, "string"), ("Sin", 1, Trait.KEEPS_FINITE, "complex64")],
)
def test_some_element_types_void_a_trait(kind, count, trait, dtype):
    g = GraphBuilder("g")
    void, usual = (
        g.op(kind, f"y_{each}", [g.data(each, tensor([2], each))] * count).op
        for each in (dtype, "f32")
    )
    assert (void.misfit, void.has(trait), usual.has(trait)) == (None, False, True)


@pytest.mark.parametrize("definition", with_trait(Trait.ABSORBS_ZERO), ids=str)
def test_absorbs_zero(definition):
    for (left, right), result in runs(definition):
        assert not result[(left == 0) | (right == 0)].any()


@pytest.mark.parametrize("definition", with_trait(Trait.SKIPS_ZERO), ids=str)
def test_skips_zero(definition):
    zeros, values = np.zeros(8, np.float32), SAMPLES[1]
    for left, right in ((zeros, values), (values, zeros)):
        (result,) = run_op(definition.name, [left[None], right])
        np.testing.assert_array_equal(abs(result[0]), abs(values))


@pytest.mark.parametrize("definition", with_trait(Trait.CLAMPS), ids=str)
def test_clamps(definition):
    x = np.linspace(-9, 9, 19, dtype=np.float32)
    limits = [np.float32(limit) for limit in (-2, 3)[: len(definition.signature.inputs) - 1]]
    (result,) = run_op(definition.name, [x, *limits])
    np.testing.assert_array_equal(result, x.clip(result.min(), result.max()))


@pytest.mark.parametrize("definition", with_trait(Trait.AFFINE), ids=str)
def test_affine(definition):
    signature, vector = definition.signature, np.float32([1, 2])
    attributes = {"is_training": False} if "is_training" in signature.attributes else {}
    others = [vector[: 1 if port.name == "momentum" else 2] for port in signature.inputs[1:]]
    ones = np.ones([2] * (5 if "3D" in definition.name else 4), np.float32)
    y = [run_op(definition.name, [ones * x, *others], **attributes)[0] for x in (-4, 0, 8)]
    np.testing.assert_allclose(y[2] - y[1], 2 * (y[1] - y[0]), 1e-5)


def test_each_op_with_ports_has_a_python_name():
    built_in = [
        each
        for each in all_definitions().values()
        if each.form != "declared" and each.function.__module__.startswith(ops.__name__)
    ]
    assert ops.ApplyAdamD in built_in
    assert [each for each in built_in if getattr(ops, each.name, None) is not each] == []
