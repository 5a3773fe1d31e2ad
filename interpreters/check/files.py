"""From file to file: onnxruntime runs the source, and what was written must give its results.

Both sides of the other checks come through our reader, so they share its mistakes.
"""

import os
from collections.abc import Callable, Mapping, Sequence
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
from xdsl.dialects.builtin import ModuleOp

from ...dialects.analysis.interface import outputs_of
from ...dialects.ir.graph import inputs_of
from ...dialects.ir.literals import quote
from ..runtime.arrays import Array, epsilon
from ..runtime.ops.onnx_values import cause_of, run_session, session_of
from ..runtime.random_inputs import likely_value
from ..runtime.session import Session
from ..runtime.sizes import FreeDims, InputDims, Sizes
from .comparing.sampler import Options
from .report import Report, Verdict
from .sampling.rounding import (
    apart,
    first_wrong,
    is_float,
    mismatch,
    other_type,
    typical_size,
    wide,
)
from .trace import Input

_MAX_RUNS, _MAX_TRIES = 4, 12
_ENOUGH_ELEMENTS = 2**18
"""More than two runs are made only while the inputs have had fewer."""
_NOISE_GROWTH = 16
_MASKS = 1e4
"""Elements of this size may be those of a mask, and excuse no others."""

_Values = Mapping[str, Any]
_Model = Callable[[_Values], _Values]


class _Case(NamedTuple):
    inputs: _Values
    outputs: _Values
    nudged: _Values
    """The outputs for inputs with other last digits, and for other random numbers."""


def compare_files(
    source: str | os.PathLike[str],
    written: str | os.PathLike[str] | ModuleOp,
    inputs: Sequence[Input],
    given: Mapping[str, Array],
    options: Options,
) -> Report:
    try:
        cases = _cases(source, inputs, given, options.on_step)
    except Exception as error:  # onnxruntime's errors have no other base class.
        return Report(Verdict.AGREE, files=f"nothing, since the source fails: {cause_of(error)}")
    try:
        model = _interpreted(written) if isinstance(written, ModuleOp) else _in_runtime(written)[0]
        results = [model(case.inputs) for case in cases]
    except Exception as error:
        return Report(Verdict.DIFFER, f"the source runs, but not the result: {cause_of(error)}")
    for case, outputs in zip(cases, results, strict=True):
        for name in (name for name in case.outputs if name in outputs):
            if how := _mismatch(case.outputs[name], outputs[name], case.nudged[name], options):
                shapes = ", ".join(
                    f"{n} {list(x.shape)}" for n, x in islice(case.inputs.items(), 4)
                )
                text = f"output {quote(name)}: onnxruntime on the source gives {how}"
                return Report(Verdict.DIFFER, f"{text}, for {shapes or 'no inputs'}")
    return Report(Verdict.AGREE, files=f"the outputs, in {len(cases)} run{'s' * (len(cases) > 1)}")


def _cases(
    source: str | os.PathLike[str],
    inputs: Sequence[Input],
    given: Mapping[str, Array],
    on_step: Callable[[], None],
) -> list[_Case]:
    """Raises onnxruntime's last error if it takes no inputs."""
    model, needed = _in_runtime(source)
    fed = [each for each in inputs if each.name in needed or each.name in given]
    named = [InputDims(each.name, each.named_type, each.hints, each.limits) for each in fed]
    dims = FreeDims(named, {name: value.shape for name, value in given.items()})
    cases: list[_Case] = []
    errors: list[Exception] = []

    def attempt(sizes: Sizes) -> bool:
        on_step()
        try:
            values = {
                each.name: likely_value(
                    each.name,
                    each.type,
                    dims.shape(each.name, each.named_type, sizes),
                    each.index_limit,
                    len(cases),
                )
                for each in fed
            } | dict(given)
            cases.append(_Case(values, model(values), model({**values, **_nudged(values)})))
        except Exception as error:
            errors[:] = [error]
            return False
        return True

    if (found := dims.first_valid(attempt)) is None:
        raise errors[-1]
    for sizes in islice(dims.variations(found[0]), _MAX_TRIES):
        elements = sum(x.size for case in cases for x in case.inputs.values())
        if len(cases) < (_MAX_RUNS if elements < _ENOUGH_ELEMENTS else 2):
            dims.try_once(sizes, attempt)
    if any(x.size == 1 and x.dtype.kind in "iub" for x in cases[0].inputs.values()):
        for _ in range(len(cases), _MAX_RUNS):  # Other values take other branches.
            attempt(found[0])
    return cases


def _in_runtime(path: str | os.PathLike[str]) -> tuple[_Model, set[str]]:
    """The model, and the inputs that it cannot do without."""
    session = session_of(os.fspath(path), threads=0)
    names = [each.name for each in session.get_outputs()]
    needed = {each.name for each in session.get_inputs()}
    taken = needed | {each.name for each in session.get_overridable_initializers()}

    def run(inputs: _Values) -> _Values:
        results = run_session(session, {name: inputs[name] for name in taken & inputs.keys()})
        return dict(zip(names, results, strict=True))

    return run, needed


def _interpreted(module: ModuleOp) -> _Model:
    session = Session(module)
    names = [output.name for output in outputs_of(session.graph)]
    taken = {node.node_name for node in inputs_of(session.graph)}

    def run(inputs: _Values) -> _Values:
        results = session.run({name: inputs[name] for name in taken & inputs.keys()})
        return dict(zip(names, results, strict=True))

    return run


def _nudged(values: _Values) -> dict[str, Array]:
    rng = np.random.default_rng(0)
    nudged: dict[str, Array] = {}
    for name, x in values.items():
        if is_float(x):
            factors = 1 + epsilon(x.dtype) * rng.uniform(-2, 2, wide(x).shape)
            nudged[name] = np.asarray(wide(x) * factors).astype(x.dtype)
    return nudged


def _is_stack_of_nothing(expected: Array, found: Array) -> bool:
    """After a Loop without trips, onnxruntime gives 0 for each dim of an item that it lacks."""
    if expected.dtype != found.dtype or expected.ndim != found.ndim or found.shape[:1] != (0,):
        return False
    return all(dim in (0, other) for dim, other in zip(expected.shape, found.shape, strict=True))


def _mismatch(expected: Any, found: Any, nudged: Any, options: Options) -> str | None:
    """Nothing here can be computed in f64, so half of the digits must agree."""
    if not all(isinstance(each, np.ndarray) for each in (expected, found, nudged)):
        return None  # A sequence or a map.
    if other_type(expected, nudged) or expected.dtype.kind == "O":
        return None  # Random numbers decide its shape, or it is text in two encodings.
    if _is_stack_of_nothing(expected, found):
        return None
    if options.tolerance or other_type(expected, found):
        return (options.tolerance.mismatch if options.tolerance else mismatch)(expected, found)
    if not is_float(expected):
        return None if mismatch(expected, nudged) else mismatch(expected, found)
    with np.errstate(all="ignore"):
        exact = wide(expected)
        margin = epsilon(expected.dtype) ** 0.5 * (abs(exact) + typical_size(expected))
        # onnxruntime's Sigmoid and its kin are only accurate beside 1.
        largest = abs(exact).max(initial=1, where=abs(exact) < _MASKS)
        margin += _NOISE_GROWTH * epsilon(expected.dtype) * largest
        noise = abs(exact - wide(nudged))
        margin += _NOISE_GROWTH * noise.max(initial=0, where=noise * _NOISE_GROWTH > margin)
        return first_wrong(expected, found, apart(exact, wide(found), margin))
