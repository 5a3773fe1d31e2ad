"""Ops applied to values: `Relu(MatMul(x, w) + b)`.

An expression computes nothing. It knows its type, and `interpret` gives it a meaning: as nodes of a
graph, as NumPy calls, as ONNX or as linalg.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Generic, TypeAlias, TypeVar, cast
from weakref import ref

from xdsl.ir import OpResult

from ..dtypes import DTYPE_BY_NUMPY_NAME, DTYPE_BY_SPELLING, INTEGER_RANGES, DType
from ..ir.attributes import DenseAttr, encode_strings
from ..ir.types import TensorType, tensor
from ..support.cached import cached_field
from .dims import Symbolic
from .facts import HOLD_DIMS, Facts, Misfit, expect
from .registry import INTERNAL, definition_of

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from .definition import Definition

Operand: TypeAlias = (
    "Expr | OpResult[TensorType] | DenseAttr | NDArray[Any] | float | Symbolic | Sequence[Operand]"
)
"""What an op can be applied to. Numbers and lists take the element type of the other operands."""

_DIMS = frozenset({int, Symbolic})

_Meaning = TypeVar("_Meaning")
_Handle = TypeVar("_Handle")


def _operator(op_type: str, is_reflected: bool = False) -> Callable[[Any, Operand], Expr]:
    def apply(self: Any, other: Operand) -> Expr:
        return apply_op(op_type, *((other, self) if is_reflected else (self, other)))

    return apply


def apply_op(op_type: str, *operands: Any, **attributes: Any) -> Expr:
    """A built-in op by its name, for the code that the definitions themselves are built on."""
    return (definition_of(op_type) or INTERNAL[op_type])(*operands, **attributes)


class Arithmetic:
    """Python's operators as GE's ops. `==` keeps its usual meaning; the op is `Equal`."""

    __slots__ = ()
    __array_ufunc__ = None  # Or `array * x` would make an array of expressions.

    __add__, __radd__ = _operator("Add"), _operator("Add", True)
    __sub__, __rsub__ = _operator("Sub"), _operator("Sub", True)
    __mul__, __rmul__ = _operator("Mul"), _operator("Mul", True)
    __truediv__, __rtruediv__ = _operator("RealDiv"), _operator("RealDiv", True)
    __floordiv__, __rfloordiv__ = _operator("FloorDiv"), _operator("FloorDiv", True)
    __mod__, __rmod__ = _operator("FloorMod"), _operator("FloorMod", True)
    __pow__, __rpow__ = _operator("Pow"), _operator("Pow", True)
    __matmul__, __rmatmul__ = _operator("BatchMatMul"), _operator("BatchMatMul", True)
    __and__, __or__ = _operator("LogicalAnd"), _operator("LogicalOr")
    __lt__, __le__ = _operator("Less"), _operator("LessEqual")
    __gt__, __ge__ = _operator("Greater"), _operator("GreaterEqual")

    def __neg__(self) -> Expr:
        return apply_op("Neg", self)

    def __invert__(self) -> Expr:
        return apply_op("LogicalNot", self)


class Expr(Facts, Arithmetic):
    """A tensor: a `Leaf`, a `Literal` or the `Result` of an op."""

    __slots__ = ()

    def __init__(self, facts: Facts) -> None:
        self.dtype, self.shape = facts.dtype, facts.shape
        self.layout, self.elements = facts.layout, facts.elements

    def __bool__(self) -> bool:
        raise TypeError("a tensor has no truth value before it is computed; use SelectV2")


class Leaf(Expr, Generic[_Handle]):
    """A value from outside the expression, which its maker knows by a handle."""

    __slots__ = ("handle",)

    def __init__(self, facts: Facts, handle: _Handle) -> None:
        Expr.__init__(self, facts)
        self.handle = handle


class Literal(Expr):
    """A constant. Python's numbers are rounded only when used, and dims may be symbolic."""

    __slots__ = ("content",)

    def __init__(self, facts: Facts, content: DenseAttr | tuple[Any, ...]) -> None:
        Expr.__init__(self, facts)
        self.content = content

    @property
    def is_symbolic(self) -> bool:
        return isinstance(self.content, tuple) and Symbolic in map(type, self.content)

    def dense(self) -> DenseAttr:
        if isinstance(self.content, DenseAttr):
            return self.content
        expect(not self.is_symbolic, f"a constant cannot hold the dims {list(self.content)}")
        if self.dtype is DType.BF16:  # It is the upper half of an f32, rounded to the even.
            wide = DenseAttr.of(self.type.replace(dtype=DType.FLOAT), self.content).content
            halves = [(n + 0x7FFF + (n >> 16 & 1)) >> 16 for n in memoryview(wide).cast("I")]
            bits = DenseAttr.of(self.type.replace(dtype=DType.UINT16), halves)
            return DenseAttr.of(self.type, bits.content)
        return DenseAttr.of(self.type, self.content)


class Result(Expr):
    __slots__ = ("__weakref__", "application", "index")

    def __init__(self, facts: Facts, application: Application, index: int) -> None:
        Expr.__init__(self, facts)
        self.application, self.index = application, index


def _not_made() -> None: ...


class Application:
    """One op on its operands, which stand by port with None for an unset one."""

    def __init__(
        self,
        definition: Definition[Any],
        operands: Sequence[Expr | None],
        attributes: Mapping[str, Any],
        facts: Iterable[Facts],
    ) -> None:
        self.definition, self.operands, self.attributes = definition, operands, attributes
        self._facts = [*facts]
        self._results: list[Callable[[], Result | None]] = [_not_made] * len(self._facts)

    @property
    def results(self) -> tuple[Result, ...]:
        """Held weakly. As cycles, expressions would pile up while the collector is paused."""
        results: list[Result] = []
        for index, held in enumerate(self._results):
            if (result := held()) is None:
                result = Result(self._facts[index], self, index)
                self._results[index] = ref(result)
            results.append(result)
        return tuple(results)

    @cached_field
    def expansion(self) -> Sequence[Expr]:
        """For a composite, its results in simpler ops. Raises `NotKnown` if the body does."""
        return self.definition.call_function(self.operands, self.attributes)


def interpret(
    results: Sequence[Expr],
    known: dict[Expr, _Meaning],
    source: Callable[[Expr], _Meaning],
    apply: Callable[[Application, list[_Meaning | None]], Sequence[_Meaning] | None],
) -> list[_Meaning]:
    """Give each expression a meaning, operands first, and add it to `known`.

    `source` gets the leaves and literals that are not known. `apply` gets each op with the meanings
    of its operands. For a composite it may return None, and then gets the ops of its body.
    """
    pending = list(reversed(results))
    expanded: set[Application] = set()
    while pending:
        expr = pending[-1]
        if expr in known:
            pending.pop()
        elif not isinstance(expr, Result):
            known[expr] = source(expr)
        elif (op := expr.application) in expanded:
            if (inner := op.expansion[expr.index]) in known:
                known[expr] = known[inner]
            else:
                pending.append(inner)
        elif missing := [x for x in reversed(op.operands) if x is not None and x not in known]:
            pending += missing
        elif (given := apply(op, [None if x is None else known[x] for x in op.operands])) is None:
            expanded.add(op)
        else:
            expect(expr.index < len(given), f"{op.definition.name} gives {len(given)} outputs")
            known.update(zip(op.results, given, strict=False))
    return [known[expr] for expr in results]


def constant(value: Any, dtype: DType | str | None = None, layout: str = "ND") -> Literal:
    """A constant from a NumPy array, a number or nested lists.

    Without a `dtype`, an array keeps its own, and Python's numbers are bool, i64 or f32.
    """
    element = DTYPE_BY_SPELLING[dtype] if isinstance(dtype, str) else dtype
    if hasattr(value, "dtype"):
        value = _dense_of(value, element, layout)
    if isinstance(value, DenseAttr):
        return Literal(Facts.of(value.type, value), value)
    if (
        type(value) in (list, tuple)
        and _DIMS.issuperset(map(type, value))
        and element is DType.INT64
    ):
        facts = Facts(element, [len(value)], layout, value)
        if facts.elements is not None:  # Most constants are axes or dims, and these are in range.
            return Literal(facts, facts.elements)
    shape, items = _flattened(value)
    if element is None:
        kinds = set(map(type, items))
        element = DType.FLOAT if float in kinds else DType.BOOL if kinds == {bool} else DType.INT64
    numbers = tuple([_as_element(item, element) for item in items])
    is_followed = element in HOLD_DIMS or Symbolic not in map(type, numbers)
    return Literal(Facts(element, shape, layout, numbers if is_followed else None), numbers)


def _dense_of(array: Any, dtype: DType | None, layout: str) -> DenseAttr:
    if array.dtype.kind in "OSU":
        texts = [item.encode() if isinstance(item, str) else item for item in array.flat]
        return DenseAttr.of(tensor(array.shape, DType.STRING, layout), encode_strings(texts))
    own = DTYPE_BY_NUMPY_NAME.get(array.dtype.name)
    if own is None:
        raise Misfit(f"GE has no {array.dtype.name} elements")
    if dtype not in (None, own):
        converted = constant(array.ravel().tolist(), dtype).dense()
        return DenseAttr.of(tensor(array.shape, converted.type.dtype, layout), converted.content)
    content = array.astype(array.dtype.newbyteorder("<"), copy=False).tobytes()
    return DenseAttr.of(tensor(array.shape, own, layout), content)


def _flattened(value: Any) -> tuple[list[int], list[Any]]:
    shape: list[int] = []
    items: list[Any] = [value]
    while items and isinstance(items[0], list | tuple | range):
        length = len(cast(Sequence[Any], items[0]))
        is_even = all(isinstance(r, Sequence) and len(cast(Any, r)) == length for r in items)
        expect(is_even, "the rows of a constant must be equally long")
        shape.append(length)
        items = [item for row in items for item in row]
    return shape, [item.item() if hasattr(item, "item") else item for item in items]


def _as_element(number: Any, dtype: DType) -> Any:
    if isinstance(number, Symbolic):
        return number
    if type(number) is int and number in INTEGER_RANGES.get(dtype, ()):
        return number
    expect(isinstance(number, int | float), f"a constant cannot hold {type(number).__name__}")
    if dtype is DType.BOOL:
        return bool(number)
    if dtype not in INTEGER_RANGES:
        return float(number)
    is_whole = number % 1 == 0 and int(number) in INTEGER_RANGES[dtype]
    expect(is_whole, f"{dtype.spelling} elements cannot hold {number}")
    return int(number)


def constant_value(value: OpResult[Any]) -> DenseAttr | None:
    """The data of a value that a Const gives, unless it was stripped."""
    if value.op.name not in ("ge.const", "ge.constant"):
        return None
    dense = value.op.attributes.get("value")
    return dense if isinstance(dense, DenseAttr) and not dense.is_stripped else None


def leaf_of(value: OpResult[TensorType]) -> Leaf[OpResult[TensorType]]:
    """A value of a graph, as an expression."""
    return Leaf(Facts.of(value.type, constant_value(value)), value)
