"""Every pure op can be computed, and a composite's own kernel gives what its body gives."""

import inspect

import numpy as np
import pytest

from xdsl_ge.dialects import ops
from xdsl_ge.dialects.definitions import Definition, Trait, all_definitions, constant
from xdsl_ge.dialects.definitions.registry import INTERNAL
from xdsl_ge.interpreters.kernels.evaluation import Program
from xdsl_ge.interpreters.kernels.registry import KERNELS, Kernel, Takes

BUILT_IN = [*all_definitions().values(), *INTERNAL.values()]

SAMPLES = {}
"""For each composite with a kernel, some calls: the shapes of f32 operands, and attributes."""


def test_every_pure_primitive_has_a_kernel():
    pure = {d for d in BUILT_IN if d.form == "primitive" and Trait.PURE in d.traits and not d.role}
    assert pure - KERNELS.keys() == {ops.UnknownConversion}


def test_no_op_is_defined_twice():
    """The later definition would replace the earlier without a word."""
    families = [family for family in vars(ops).values() if inspect.ismodule(family)]
    found = {d for family in families for d in vars(family).values() if isinstance(d, Definition)}
    assert found - set(BUILT_IN) == set()


def assert_kernel_equals_body(definition, shapes, attributes):
    rng = np.random.default_rng(0)
    operands = [constant(rng.standard_normal(shape, np.float32)) for shape in shapes]
    op = definition.apply(operands, attributes)
    by_kernel, by_body = (Program([], results).run([]) for results in (op.results, op.expansion))
    for actual, expected in zip(by_kernel, by_body, strict=True):
        np.testing.assert_allclose(actual, expected, rtol=1e-5, atol=1e-6, strict=True)


def test_the_kernels_of_composites_equal_their_bodies():
    assert {d.name for d in BUILT_IN if d.form == "composite" and d in KERNELS} == set(SAMPLES)
    for op_type, calls in SAMPLES.items():
        for shapes, attributes in calls:
            assert_kernel_equals_body(getattr(ops, op_type), shapes, attributes)


def test_a_kernel_that_differs_from_its_body_is_noticed(monkeypatch):
    monkeypatch.setitem(KERNELS, ops.Square, Kernel(np.square, Takes.OPERANDS))
    assert_kernel_equals_body(ops.Square, [(2, 3)], {})
    monkeypatch.setitem(KERNELS, ops.Square, Kernel(np.abs, Takes.OPERANDS))
    with pytest.raises(AssertionError):
        assert_kernel_equals_body(ops.Square, [(2, 3)], {})
