"""Compare whole runs: of a written file, or a narrowed or lowered module, with its source's.

From file to file, onnxruntime runs the source. Both sides of the other checks come through our
reader, so they share its mistakes.
"""

import os
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import cache, partial
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
from xdsl.dialects.builtin import ModuleOp

from ...dialects.analysis.interface import outputs_of
from ...dialects.frameworks.onnx_conventions import STANDARD_DOMAIN, OnnxKind
from ...dialects.frameworks.onnx_quantization import quantized_op
from ...dialects.ir.graph import inputs_of, root_graphs
from ...dialects.ir.literals import quote
from ...dialects.ir.node import producer
from ..runtime.arrays import Array, epsilon
from ..runtime.instrumentation import RunInstrumentation
from ..runtime.ops.onnx_values import cause_of, run_session, session_of
from ..runtime.random_inputs import likely_value
from ..runtime.session import Session
from ..runtime.sizes import FreeDims, InputDims, Sizes
from ..runtime.state import RunError
from .accuracy import Accuracy, deciding_floats
from .comparing.sampler import Options
from .likely_inputs import LikelyInputs
from .quantized import IntegerRecorder, OtherIntegers, TieBreaker, has_8_bits, has_ascend_ops
from .report import Report, Verdict
from .sampling.rounding import (
    MASKS,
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

_Values = Mapping[str, Any]
_Steps = Callable[[], Mapping[str, float]]


class _Run(NamedTuple):
    outputs: _Values
    integers: Sequence[Array] = ()
    """The 8-bit tensors inside a quantized source."""


_Model = Callable[[_Values], _Run]


class _Case(NamedTuple):
    inputs: _Values
    outputs: _Values
    nudged: _Values
    """The outputs for inputs with other last digits, and for other random numbers."""
    integers: Sequence[Array]
    is_left_padded: bool = False


_Judge = Callable[[_Case, str, Any], str | None]
"""In words, how a value differs from the output of this name."""


def compare_files(
    source: str | os.PathLike[str],
    written: str | os.PathLike[str] | ModuleOp,
    inputs: Sequence[Input],
    outputs: Collection[str],
    given: Mapping[str, Array],
    options: Options,
    accuracy: Accuracy | None,
) -> Report:
    """`outputs` are those that were read or chosen. `accuracy` is for a narrowed result."""
    shows_integers = not accuracy and isinstance(written, ModuleOp) and has_ascend_ops(written)

    def compared(make_cases: Callable[..., list[_Case]], steps: _Steps = dict) -> Report:
        try:
            cases = make_cases(*_in_runtime(source, shows_integers), inputs, given, options.on_step)
        except Exception as error:  # onnxruntime's errors have no other base class.
            cause = cause_of(error)
            return Report(Verdict.AGREE, files=f"nothing, since the source fails: {cause}")
        runs = f"the outputs, in {len(cases)} run{'s' * (len(cases) > 1)}"
        judge = _by_accuracy(accuracy, cases) if accuracy else _by_digits(options, steps)
        difference = _difference(cases, written, "onnxruntime on the source", judge, outputs)
        return difference or Report(
            Verdict.AGREE, files=f"{runs}, where {accuracy}" if accuracy else runs
        )

    if accuracy:
        return compared(_padded_cases)
    # Nudges and coarser steps can only excuse a difference, so most models need neither.
    report = compared(partial(_cases, nudges=False))
    steps = cache(partial(_half_precision_steps, source))
    return compared(_cases, steps) if report.verdict else report


def compare_narrowed(
    source: ModuleOp,
    narrowed: ModuleOp,
    inputs: Sequence[Input],
    given: Mapping[str, Array],
    options: Options,
    accuracy: Accuracy,
) -> Report | None:
    """Why runs do not show that the short type is accurate enough."""

    def model(values: _Values) -> _Run:
        return _Run(_interpreted(source, values, RunInstrumentation(), shows_floats=True))

    try:
        cases = _padded_cases(model, {each.name for each in inputs}, inputs, given, options.on_step)
    except Exception as error:
        return Report(Verdict.CANNOT_TELL, f"no run measures the rounding: {cause_of(error)}")
    return _difference(cases, narrowed, "the source", _by_accuracy(accuracy, cases))


def compare_lowered(
    source: ModuleOp,
    lowered: ModuleOp,
    inputs: Sequence[Input],
    given: Mapping[str, Array],
    options: Options,
) -> Report:
    """For a module whose quantized ops have become GE's, which may break ties the other way."""
    if _interface(source) != _interface(lowered):
        return Report(Verdict.DIFFER, "the inputs or the outputs have other names")

    def model(values: _Values) -> _Run:
        recorder = IntegerRecorder()
        return _Run(_interpreted(source, values, recorder), recorder.integers)

    try:
        cases = _cases(model, {each.name for each in inputs}, inputs, given, options.on_step)
    except Exception as error:
        return Report(Verdict.CANNOT_TELL, f"the quantized graph cannot be run: {cause_of(error)}")
    grounds = "in runs, each layer gives the same integers, but where two are equally near"
    agreement = Report(Verdict.AGREE, grounds, sampled=["the quantized layers"])
    return _difference(cases, lowered, "the source", _by_digits(options)) or agreement


def _interface(module: ModuleOp) -> tuple[list[str], list[str]]:
    graph = root_graphs(module)[0]
    return [x.node_name for x in inputs_of(graph)], [y.name for y in outputs_of(graph)]


def _by_digits(options: Options, steps: _Steps = dict) -> _Judge:
    """`steps` reads the source again, so it is asked only about an output that seems wrong."""

    def judge(case: _Case, name: str, found: Any) -> str | None:
        compared = case.outputs[name], found, case.nudged[name], options
        return _mismatch(*compared) and _mismatch(*compared, steps().get(name, 0))

    return judge


def _by_accuracy(accuracy: Accuracy, cases: Sequence[_Case]) -> _Judge:
    accuracy.error = 0

    def judge(case: _Case, name: str, found: Any) -> str | None:
        expected, nudged = case.outputs[name], case.nudged[name]
        if not _is_comparable(expected, found, nudged):
            return None
        is_random = _mismatch(expected, nudged, expected, Options(None, lambda: None))
        if case.is_left_padded or is_random:
            return accuracy.lost_number(expected, found)
        return accuracy.mismatch(name, expected, found, [each.outputs[name] for each in cases])

    return judge


def _difference(
    cases: Sequence[_Case],
    written: str | os.PathLike[str] | ModuleOp,
    source: str,
    judge: _Judge,
    needed: Collection[str] = (),
) -> Report | None:
    try:
        if isinstance(written, ModuleOp):
            results = [_result_of(written, cases[0])]
            results += [_if_it_runs(written, case) for case in cases[1:]]
        else:
            model = _in_runtime(written)[0]
            results = [model(case.inputs).outputs for case in cases]
            for name in sorted({*needed} & cases[0].outputs.keys() - results[0].keys()):
                return Report(Verdict.DIFFER, f"output {quote(name)} was not written")
    except OtherIntegers as error:
        return Report(Verdict.DIFFER, str(error))
    except Exception as error:
        return Report(Verdict.DIFFER, f"the source runs, but not the result: {cause_of(error)}")
    for case, outputs in zip(cases, results, strict=True):
        for name in (name for name in case.outputs if name in outputs):
            if how := judge(case, name, outputs[name]):
                shapes = ", ".join(
                    f"{n} {list(x.shape)}" for n, x in islice(case.inputs.items(), 4)
                )
                text = f"output {quote(name)}: {source} gives {how}"
                return Report(Verdict.DIFFER, f"{text}, for {shapes or 'no inputs'}")
    return None


def _result_of(module: ModuleOp, case: _Case) -> _Values:
    shows_floats = not case.outputs.keys() <= {*_interface(module)[1]}
    return _interpreted(module, case.inputs, TieBreaker(case.integers), shows_floats)


def _if_it_runs(module: ModuleOp, case: _Case) -> _Values:
    """onnxruntime also takes some sizes that ONNX forbids, such as one below a pool's window."""
    try:
        return _result_of(module, case)
    except RunError:
        return {}


def _padded_cases(
    model: _Model,
    needed: Collection[str],
    inputs: Sequence[Input],
    given: Mapping[str, Array],
    on_step: Callable[[], None],
) -> list[_Case]:
    """With masks that pad on the right, and once on the left."""
    likely = LikelyInputs(inputs, given, lambda values: model(values).outputs)
    cases = _cases(model, needed, inputs, given, on_step, likely.padded_on_right)
    left = likely.padded_on_left(cases[0].inputs)
    if any(x is not cases[0].inputs[name] for name, x in left.items()):
        outputs = model(left).outputs
        cases.append(_Case(left, outputs, outputs, (), is_left_padded=True))
    return cases


def _cases(
    model: _Model,
    needed: Collection[str],
    inputs: Sequence[Input],
    given: Mapping[str, Array],
    on_step: Callable[[], None],
    adjusted: Callable[[_Values], _Values] = dict,
    nudges: bool = True,
) -> list[_Case]:
    """Raises the model's last error if it takes no inputs."""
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
            }
            values = adjusted(values | dict(given))
            outputs, integers = model(values)
            # A nudge would move ties, and so excuse whole steps.
            others = values if integers or not nudges else {**values, **_nudged(values)}
            nudged = model(others).outputs if nudges else outputs
            cases.append(_Case(values, outputs, nudged, integers))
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


def _in_runtime(
    path: str | os.PathLike[str], shows_integers: bool = False
) -> tuple[_Model, set[str]]:
    """The model, and the inputs that it cannot do without."""
    model, inner = _showing_integers(path) if shows_integers else (os.fspath(path), [])
    session = session_of(model, threads=0)
    names = [each.name for each in session.get_outputs()]
    needed = {each.name for each in session.get_inputs()}
    taken = needed | {each.name for each in session.get_overridable_initializers()}
    halves = {each.name for each in session.get_inputs() if each.type == "tensor(float16)"}

    def run(inputs: _Values) -> _Run:
        fed = {name: inputs[name] for name in taken & inputs.keys()}
        fed |= {name: fed[name].astype(np.float16) for name in halves & fed.keys()}
        results = run_session(session, fed)
        outputs = dict(zip(names, results, strict=True))
        return _Run(outputs, [outputs[name] for name in inner if has_8_bits(outputs[name])])

    return run, needed


def _showing_integers(path: str | os.PathLike[str]) -> tuple[bytes, list[str]]:
    """The model with what its quantized ops give among its outputs, and the names of those."""
    import onnx  # It takes longer to import than most models take to check.

    model = onnx.load_model(path, "protobuf")  # pyright: ignore[reportUnknownMemberType]
    names = [
        name
        for node in model.graph.node
        if quantized_op(OnnxKind(node.domain or STANDARD_DOMAIN, 1, node.op_type))
        for name in node.output
        if name and node.op_type != "DequantizeLinear"
    ]
    for name in sorted({*names} - {each.name for each in model.graph.output}):
        model.graph.output.add(name=name)
    return model.SerializeToString(), names


def _half_precision_steps(path: str | os.PathLike[str]) -> dict[str, float]:
    """The epsilon of each value that was rounded to f16 or bf16 on its way, whatever its type."""
    import onnx

    epsilons: dict[int, float] = {
        onnx.TensorProto.FLOAT16: 2**-10,
        onnx.TensorProto.BFLOAT16: 2**-7,
    }
    graph = onnx.load_model(path, "protobuf", load_external_data=False).graph  # pyright: ignore[reportUnknownMemberType]
    types = {each.name: each.type.tensor_type.elem_type for each in graph.input}
    types |= {each.name: each.data_type for each in graph.initializer}
    steps: dict[str, float] = {}
    for node in graph.node:
        if node.op_type == "Cast":  # To widen an input or a weight rounds nothing.
            used = [each.i for each in node.attribute if each.name == "to"]
        else:
            used = [types[name] for name in node.input if name in types]
        own = (epsilons.get(each, 0) for each in used)
        step = max([*own, *(steps.get(name, 0) for name in node.input)], default=0)
        steps |= dict.fromkeys(filter(None, node.output), step)
    return steps


def _interpreted(
    module: ModuleOp, inputs: _Values, hooks: RunInstrumentation, shows_floats: bool = False
) -> _Values:
    """With `shows_floats`, the floats that decide integer outputs count as outputs too."""
    session = Session(module, instrumentation=hooks)
    taken = {node.node_name for node in inputs_of(session.graph)}
    fed = {name: inputs[name] for name in taken & inputs.keys()}
    outputs = dict(zip([y.name for y in outputs_of(session.graph)], session.run(fed), strict=True))
    if shows_floats and (inner := {label: x for _, label, x in deciding_floats(session.graph)}):
        fetches = [f"{producer(x).node_name}:{x.index}" for x in inner.values()]
        outputs |= zip(inner, session.run(fed, fetches), strict=True)
    return outputs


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


def _is_comparable(expected: Any, found: Any, nudged: Any) -> bool:
    if not all(isinstance(each, np.ndarray) for each in (expected, found, nudged)):
        return False  # A sequence or a map.
    if other_type(expected, nudged) or expected.dtype.kind == "O":
        return False  # Random numbers decide its shape, or it is text in two encodings.
    return not _is_stack_of_nothing(expected, found)


def _mismatch(
    expected: Any, found: Any, nudged: Any, options: Options, step: float = 0
) -> str | None:
    """Nothing here can be computed in f64, so half of the digits must agree.

    `step` is the epsilon of a coarser type in which the output was computed.
    """
    if not _is_comparable(expected, found, nudged):
        return None
    if options.tolerance or other_type(expected, found):
        return (options.tolerance.mismatch if options.tolerance else mismatch)(expected, found)
    if not is_float(expected):
        return None if mismatch(expected, nudged) else mismatch(expected, found)
    with np.errstate(all="ignore"):
        exact, step = wide(expected), max(step, epsilon(expected.dtype))
        margin = step**0.5 * (abs(exact) + typical_size(expected))
        # onnxruntime's Sigmoid and its kin are only accurate beside 1.
        largest = abs(exact).max(initial=1, where=abs(exact) < MASKS)
        margin += _NOISE_GROWTH * step * largest
        noise = abs(exact - wide(nudged))
        margin += _NOISE_GROWTH * noise.max(initial=0, where=noise * _NOISE_GROWTH > margin)
        return first_wrong(expected, found, apart(exact, wide(found), margin))
