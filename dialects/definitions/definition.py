"""The definition of an op, and the three ways to write one."""

from __future__ import annotations

from collections.abc import Callable, Collection, Generator, Iterable, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cached_property
from operator import is_
from typing import Any, Generic, Literal, Protocol, TypedDict, TypeVar, Unpack, cast, overload

from xdsl.ir import OpResult

from ..dtypes import INTEGERS, DType
from ..support.suggestions import did_you_mean
from .attribute_values import checked_value
from .dims import unknowns_made
from .expressions import Application, Expr, Operand, constant, leaf_of
from .facts import Facts, Misfit, NotKnown, expect
from .registry import register
from .signatures import (
    REQUIRED,
    Mark,
    OpSignature,
    PortDefinition,
    port_of_each,
    read_signature,
    repeat_count,
)
from .traits import IMPLIED, Indexing, Role, Trait

_Results = TypeVar("_Results", covariant=True)

_MAX_REMEMBERED = 4096
_MAY_BE_INTEGERS = INTEGERS | {DType.UNDEFINED}
_EXTRA_PORT = PortDefinition("", "required")

Recorder = Callable[["Definition[Any]", Sequence[Any], Mapping[str, Any]], Sequence[Any]]

_recorder = ContextVar[Recorder | None]("recorder", default=None)


@contextmanager
def recording(recorder: Recorder) -> Generator[None]:
    """In this block, calling an op gives what the recorder makes of the call: a rule's pattern."""
    token = _recorder.set(recorder)
    try:
        yield
    finally:
        _recorder.reset(token)


class Options(TypedDict, total=False):
    """What a definition can say beside its function."""

    name: str
    """The op's type, if that is not the function's name."""
    outputs: str
    """The names of the outputs, with `*` behind one that repeats. By default, `y`."""
    output_axes: str
    """The axes that a result of too low a rank has when it is packed, if not the usual ones."""
    pure: bool
    """By default an op is pure, unless it writes inputs or has a role."""
    role: Role
    writes: str
    """The inputs that it writes in place. Its function gives their new values first, and then the
    outputs that are not named like one of them."""
    forwards_ref: bool
    """It hands on a variable that it gets, without reading or writing it."""
    indexes: Indexing
    """Which input holds indices, and into what, so that random ones can stay in range."""
    transposes: tuple[str, str]
    """For a matrix product, the flags that swap the last two axes of its first and second input."""
    pools_by: Definition[Any]
    """For a pool with a `data_format`, the primitive that does all its work."""
    subgraphs: str
    notes: str
    """Attributes that converters leave on such nodes, and that GE's op never reads."""
    idle: Mapping[str, Sequence[object]]
    """Attributes of newer releases, each with the only values that are honoured: those at which
    the op computes what it did without them."""
    aliases: Mapping[str, str]
    """A source framework's names for attributes. A node may have one, if the two values agree."""
    element_types: Collection[DType]
    """For an op that fusions make, those that GE declares for its data. Others still fit."""
    types: Callable[..., Facts | Sequence[Facts]]
    """For a composite, a type function that is quicker than its body, or knows more."""
    internal: bool
    """It is no op of GE's, and only stands in the bodies of composites."""


class Definition(Generic[_Results]):
    """All that is known of one op type. Call it to apply the op: `Relu(x)`."""

    def __init__(
        self,
        form: Literal["primitive", "composite", "declared"],
        function: Callable[..., Any],
        traits: Iterable[Trait],
        options: Options,
    ) -> None:
        self.form, self.function, self.options = form, function, options
        self.name = options.get("name", function.__name__)
        self.role = options.get("role")
        self.forwards_ref = options.get("forwards_ref", False)
        held = set(traits)
        if options.get("pure", form != "declared" and not (self.role or "writes" in options)):
            held.add(Trait.PURE)
        for trait, implied in IMPLIED.items():
            held.update(implied if trait in held else ())
        self.traits = frozenset(held)
        self._remembered: dict[object, Sequence[Facts]] = {}
        register(self)

    def __repr__(self) -> str:
        return self.name

    @cached_property
    def signature(self) -> OpSignature:
        return read_signature(self.function, self.options.get("outputs", "y"))

    @cached_property
    def takes_settings(self) -> bool:
        """Whether the value of an input may decide the type of a result."""
        return any(port.marks for port in self.signature.inputs)

    @cached_property
    def repeats_input(self) -> bool:
        return any(port.kind == "dynamic" for port in self.signature.inputs)

    @cached_property
    def repeats_output(self) -> bool:
        return any(port.kind == "dynamic" for port in self.signature.outputs)

    @cached_property
    def written_ports(self) -> tuple[int, ...]:
        if "writes" not in self.options:
            return ()
        names = [port.name for port in self.signature.inputs]
        return tuple(map(names.index, self.options["writes"].split()))

    @cached_property
    def ref_output_count(self) -> int:
        """How many outputs hand on an input that the op has written. They come first."""
        written = self.options.get("writes", "").split()
        return sum(port.name in written for port in self.signature.outputs)

    def __call__(self, *operands: Operand | None, **attributes: Any) -> _Results:
        if (record := _recorder.get()) is None:
            results = self.apply(operands, attributes).results
        else:
            results = tuple(record(self, operands, attributes))
        is_single = len(results) == 1 and not self.repeats_output
        return cast(_Results, results[0] if is_single else results)

    def apply(self, operands: Sequence[Operand | None], keywords: Mapping[str, Any]) -> Application:
        """The op on these operands. The keywords are attributes, or inputs by their names."""
        try:
            by_port, given = self.arranged(operands, keywords)
            attributes = self.completed_attributes(given, len(by_port))
            return self.apply_checked(_as_expressions(self.signature, by_port), attributes)
        except Misfit as error:
            error.op_type = self.name
            raise

    def apply_checked(
        self, operands: Sequence[Expr | None], attributes: Mapping[str, Any]
    ) -> Application:
        """Like `apply`, for operands by port and attributes that are complete."""
        key = (*[None if x is None else x.key for x in operands], *attributes.values())
        if (known := self._remembered.get(key)) is not None:
            return Application(self, operands, attributes, known)
        self.check_operands(operands)
        unknowns, types = unknowns_made(), self.options.get("types")
        has_body = self.form == "composite" and types is None
        try:
            given = self.call_function(operands, attributes, types)
        except NotKnown:
            given = [Facts(self._moved_dtype(operands), None)] * self._result_count(attributes)
            has_body = False
        op = Application(self, operands, attributes, given)
        if unknowns_made() == unknowns:
            if len(self._remembered) >= _MAX_REMEMBERED:
                self._remembered.clear()
            # An expression would keep all its operands alive.
            self._remembered[key] = [*map(Facts.copy, given)]
            if has_body:
                op.expansion = given  # pyright: ignore[reportAttributeAccessIssue]
        return op

    def arranged(
        self, operands: Sequence[Any], keywords: Mapping[str, Any]
    ) -> tuple[list[Any], dict[str, Any]]:
        """The operands by port, and the attributes."""
        named = {key.removesuffix("_"): value for key, value in keywords.items()}
        by_port, ports = list(operands), self.signature.inputs
        if self.repeats_input:
            for port in [port for port in ports if port.keyword and port.name in named]:
                given = named.pop(port.name)
                by_port += given if port.kind == "dynamic" else [given]
        elif len(by_port) < len(ports):
            by_port += [named.pop(port.name, None) for port in ports[len(by_port) :]]
        return by_port, named

    def completed_attributes(self, given: Mapping[str, Any], port_count: int) -> dict[str, Any]:
        """Each attribute of the op, checked, with its default if it is not given."""
        declared = self.signature.attributes
        for name in given:
            if name not in declared:
                raise Misfit(f"it has no attribute {name}{did_you_mean(name, list(declared), 0.6)}")
        values: dict[str, Any] = {}
        for name, attribute in declared.items():
            value = given.get(name)
            if attribute.marks and Mark.INPUT_COUNT in attribute.marks:
                count = repeat_count(self.signature.inputs, port_count)
                expect(value in (None, count), f"{name} is {value}, but {count} inputs repeat")
                value = count
            if value is None and attribute.default is REQUIRED:
                raise Misfit(f"it needs {name}")
            values[name] = attribute.default if value is None else checked_value(attribute, value)
        return values

    def check_operands(self, operands: Sequence[Facts | None]) -> None:
        ports = self.signature.inputs
        spread = port_of_each(ports, len(operands))
        if len(operands) > len(spread) and any(x is not None for x in operands[len(spread) :]):
            count = len(operands) - [*operands].count(None)
            raise Misfit(
                f"it takes at most {len(ports)} input{'s' * (len(ports) != 1)}, not {count}"
            )
        missing: list[PortDefinition] = []
        if len(spread) < len(ports):
            missing += [port for port in ports if port.kind == "required" and port not in spread]
        for port, operand in zip(spread, operands, strict=False):
            if operand is None:
                missing += [port] if port.kind != "optional" else []
            elif port.marks and operand.dtype not in _MAY_BE_INTEGERS:
                takes_floats = Mark.INTEGERS not in port.marks
                expect(takes_floats, f"{port.name} takes integers, not {operand.dtype.spelling}")
        if missing:
            raise Misfit(f"it needs the input {missing[0].name}")

    def call_function(
        self,
        operands: Sequence[Expr | None],
        attributes: Mapping[str, Any],
        function: Callable[..., Any] | None = None,
    ) -> Sequence[Any]:
        """The results of the type function or the body, or of a `function` that takes the same."""
        positional, keywords = self.arguments(operands, attributes)
        results = (function or self.function)(*positional, **keywords)
        return [results] if isinstance(results, Facts) else tuple(results)

    def arguments(
        self, operands: Sequence[Any], attributes: Mapping[str, Any]
    ) -> tuple[list[Any], dict[str, Any]]:
        """How the definition's function, or one with its parameters, takes these."""
        declared, ports = self.signature.attributes, self.signature.inputs
        keywords = {declared[name].keyword: value for name, value in attributes.items()}
        positional = list(operands)
        for port in reversed(ports):
            if port.keyword is not None and port.kind == "dynamic":
                kept = len(positional) - repeat_count(ports, len(operands))
                positional, keywords[port.keyword] = positional[:kept], positional[kept:]
            elif port.keyword is not None:
                keywords[port.keyword] = positional.pop()
        return positional, keywords

    def _moved_dtype(self, operands: Sequence[Expr | None]) -> DType:
        """An op that only moves data keeps its element type, however little else is known."""
        pairs = zip(port_of_each(self.signature.inputs, len(operands)), operands, strict=False)
        data = [x.dtype for port, x in pairs if x is not None and not port.marks]
        return data[-1] if data and Trait.MOVES_DATA in self.traits else DType.UNDEFINED

    def _result_count(self, attributes: Mapping[str, Any]) -> int:
        outputs = self.signature.outputs
        for name, attribute in self.signature.attributes.items():
            if Mark.OUTPUT_COUNT in attribute.marks:
                return attributes[name] + len(outputs) - 1
        return len(self.written_ports) + len(outputs) - self.ref_output_count


def _as_expressions(signature: OpSignature, operands: Sequence[Any]) -> list[Expr | None]:
    """Python's numbers take the element type of the first tensor that they can be combined with."""
    tensors = [*map(_as_tensor, operands)]
    if all(map(is_, tensors, operands)):
        return tensors
    ports = port_of_each(signature.inputs, len(operands))
    ports += (_EXTRA_PORT,) * (len(operands) - len(ports))
    like = None
    for x, port in zip(tensors, ports, strict=True):
        if like is None and x is not None and not port.marks and x.dtype is not DType.BOOL:
            like = x.dtype
    return [
        x if x is not None or given is None else constant(given, _dtype_for(given, port, like))
        for x, given, port in zip(tensors, operands, ports, strict=True)
    ]


def _as_tensor(operand: Any) -> Expr | None:
    if operand is None or isinstance(operand, Expr):
        return operand
    if isinstance(operand, OpResult):
        return leaf_of(cast(Any, operand))
    is_array = hasattr(operand, "dtype") and not isinstance(operand, float)
    return constant(operand) if is_array or hasattr(operand, "content") else None


def _dtype_for(numbers: Any, port: PortDefinition, like: DType | None) -> DType | None:
    if port.marks:
        return DType.INT64 if Mark.INTEGERS in port.marks else DType.FLOAT
    return DType.BOOL if isinstance(numbers, bool) else like


class _Decorator(Protocol):
    @overload
    def __call__(self, function: Callable[..., Facts], /) -> Definition[Expr]: ...
    @overload
    def __call__(
        self, function: Callable[..., Sequence[Facts]], /
    ) -> Definition[tuple[Expr, ...]]: ...


class _Form:
    """A decorator that can stand alone, or take traits and `Options`."""

    def __init__(self, form: Literal["primitive", "composite"]) -> None:
        self._form: Literal["primitive", "composite"] = form

    @overload
    def __call__(self, function: Callable[..., Facts], /) -> Definition[Expr]: ...
    @overload
    def __call__(
        self, function: Callable[..., Sequence[Facts]], /
    ) -> Definition[tuple[Expr, ...]]: ...
    @overload
    def __call__(self, *traits: Trait, **options: Unpack[Options]) -> _Decorator: ...

    def __call__(self, *given: Any, **options: Unpack[Options]) -> Any:
        def define(
            function: Callable[..., Any], traits: Sequence[Trait] = given
        ) -> Definition[Any]:
            return Definition(self._form, function, traits, options)

        return define(given[0], ()) if given and callable(given[0]) else define


primitive = _Form("primitive")
"""Defines an op by its type function, which gives the `Facts` of its results."""

composite = _Form("composite")
"""Defines an op by simpler ones. Its types, its values and its other forms come from that body."""


def declare(op_types: str, *traits: Trait, inputs: str = "", **options: Unpack[Options]) -> None:
    """Say what passes must know of ops whose ports and meaning are left open.

    `inputs` names the first inputs, as far as `writes` needs them.
    """

    def unknown() -> None: ...

    names = (inputs or options.get("writes", "")).split()
    signature = OpSignature(tuple(PortDefinition(name, "required") for name in names), (), {})
    for op_type in op_types.split():
        definition = Definition[Any]("declared", unknown, traits, {**options, "name": op_type})
        definition.signature = signature
