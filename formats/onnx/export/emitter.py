"""Give expressions a meaning as ONNX nodes."""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Callable, Generator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple, Protocol, TypeAlias, TypeVar, cast

from ....dialects.analysis.shapes import Shapes
from ....dialects.definitions import Application, Dim, Expr, Facts, NotKnown, constant
from ....dialects.definitions.expressions import Leaf, Literal, Result, interpret
from ....dialects.definitions.facts import is_small
from ....dialects.dtypes import DType
from ....dialects.frameworks.onnx_conventions import (
    DTYPE_BY_ONNX,
    ONNX_BY_DTYPE,
    RANDOM_OPS,
    STANDARD_DOMAIN,
    OnnxKind,
)
from ....dialects.ir.attributes import DenseAttr
from ....dialects.ir.graph import GraphOp
from ....dialects.ir.node import NodeOp
from ....dialects.targets import Target
from ..ge_parser.plugins import Spelling, objection_to
from ..nonzero_dims import NonzeroDims
from .channel_order import before_transposes
from .constants import Constants, dense_of, folded
from .drafts import DraftGraph, DraftNode, DraftValue, NoExport, Port
from .element_types import element_types_of
from .run_time_dims import RunTimeDims
from .schemas import attribute_for_input, attributes_at, require_exact_floats, schema_of

Input: TypeAlias = Expr | Sequence[Dim] | Dim | None
"""Of an ONNX node. Plain integers and lists of them are i64."""

_PRODUCTS = ("Conv", "ConvTranspose", "MatMul")

_Function = TypeVar("_Function", bound=Callable[..., Any])


class _ExportPattern(NamedTuple):
    function: Callable[..., Any]
    takes_result: bool


EXPORT_PATTERNS: dict[str, _ExportPattern] = {}


def exports(op_types: str) -> Callable[[_Function], _Function]:
    """Register how ops are written. Each primitive needs this, and a composite may have it.

    The function takes the `Emitter` and then the definition's parameters, and with a parameter
    `result` also the facts of the first result. It gives ONNX nodes' outputs, or expressions in
    simpler ops. A composite goes by its body where this raises `NoExport`, and for the last results
    if it leaves them out.
    """

    def register(function: _Function) -> _Function:
        code = function.__code__
        takes_result = "result" in code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
        EXPORT_PATTERNS.update(
            dict.fromkeys(op_types.split(), _ExportPattern(function, takes_result))
        )
        return function

    return register


def require(condition: object, complaint: str = "") -> None:
    if not condition:
        raise NoExport(complaint)


def leaf(value: DraftValue, facts: Facts | None = None) -> Leaf[DraftValue]:
    if facts is None and value.constant is not None:
        facts = Facts.of(value.constant.type, value.constant)
    return Leaf(Facts(value.dtype, value.shape) if facts is None else facts, value)


class Emitter:
    """Adds nodes to a graph. Equal nodes are made once, and constant ones not at all."""

    def __init__(self, graph: DraftGraph, opset: int, target: Target | None) -> None:
        self.graph, self.opset = graph, opset
        self.target = target
        """With a chip, the model is for GE's parser, and gets no node that it objects to."""
        self.name = ""
        """What new nodes and values are named after."""
        self.folds_weights = True
        """False for a node of constants alone, which is no side effect of an expansion."""
        self.only_moves_data = False
        """Whether a Transpose would be the current node's own work."""
        self.is_ascend_quantized = False
        """Whether to write AMCT's ops, which only atc knows. Products then take i8 and give i32."""
        self.nonzero_dims = NonzeroDims()
        """The dims for which a Reshape that was written would fail if they were 0."""
        self.constants = Constants()
        self._dims: RunTimeDims = RunTimeDims(self)
        self._meanings: dict[Expr, Expr] = {}
        self._made: ChainMap[object, DraftNode] = ChainMap()
        self._has_body = False

    @contextmanager
    def inside(self, graph: DraftGraph) -> Generator[None]:
        """In this block, nodes go into a subgraph, which sees all that was made before."""
        outer = self.graph, self.name, self._made, self._meanings, self._dims
        nonzero_dims = self.nonzero_dims
        self.graph, self._made = graph, self._made.new_child()
        self._meanings, self._dims = {}, RunTimeDims(self)
        try:
            yield
        finally:
            self.graph, self.name, self._made, self._meanings, self._dims = outer
            self.nonzero_dims = nonzero_dims

    def start(self, name: str, operands: Sequence[Expr]) -> None:
        """Begin with the expressions of another node."""
        self.name, self._meanings = name, {}
        self.folds_weights = any(self.value(x).constant is None for x in operands)
        self._dims.start(operands)

    def value(self, expr: Expr) -> DraftValue:
        """Emit what an expression needs."""
        found = expr
        while not isinstance(found, Leaf):
            if isinstance(found, _Body):
                found = found.result.application.expansion[found.result.index]
            elif not isinstance(found, Literal):
                (found,) = interpret([found], self._meanings, _itself, self._apply)
            elif found.is_symbolic:
                found = self._dims.computed(found)
            else:
                return self.constants.value(dense_of(found), f"{self.name}_constant")
        value = cast(Leaf[DraftValue], found).handle
        if value.shape is None:
            value.shape = expr.shape
        return value

    def _apply(self, op: Application, _: object) -> Sequence[Expr] | None:
        definition = op.definition
        has_body, outer = definition.form == "composite", self._has_body
        if (known := EXPORT_PATTERNS.get(definition.name)) is None:
            require(has_body, f"ONNX has no {definition.name}")
            return None
        arguments, keywords = definition.arguments(op.operands, op.attributes)
        if known.takes_result:
            keywords["result"] = op.results[0]
        self._has_body = has_body
        try:
            given = known.function(self, *arguments, **keywords)
            results = [given] if isinstance(given, Expr) else list(given)
        except (NoExport, NotKnown):
            if has_body:
                return None
            raise
        finally:
            self._has_body = outer
        for result, meaning in zip(op.results, results, strict=False):
            self._dims.note(result)
            is_emitted = isinstance(meaning, Leaf)
            if is_emitted and (value := self.value(cast(Expr, meaning))).shape is None:
                value.shape = result.shape
        return [*results, *[_Body(result) for result in op.results[len(results) :]]]

    def node(self, op_type: str, *inputs: Input, **attributes: Any) -> Expr:
        """An ONNX op in its newest spelling."""
        return self.nodes(op_type, 1, *inputs, **attributes)[0]

    def nodes(self, op_type: str, count: int, *inputs: Input, **attributes: Any) -> list[Expr]:
        """An op with so many outputs, between Casts if it lacks the element type."""
        has_body, schema = self._has_body, schema_of(op_type, self.opset)
        given = [x if x is None or isinstance(x, Expr) else constant(x, "i64") for x in inputs]
        while given and (
            given[-1] is None or (len(given) > len(schema.input_types) and not schema.is_variadic)
        ):
            if (setting := given.pop()) is not None:
                name = attribute_for_input(op_type, len(given))
                attributes[name] = self.numbers(setting, f"the {name} of {op_type}")
        # GE's parser takes an absent text of a GridSample for an empty one.
        keeps_defaults = self.target is not None and op_type == "GridSample"
        attributes = attributes_at(op_type, self.opset, attributes, keeps_defaults)
        values = [None if x is None else self.value(x) for x in given]
        if self.is_ascend_quantized and op_type in _PRODUCTS and _are_i8(values[:2]):
            return list(map(leaf, self._shared(op_type, values, attributes, [DType.INT32])))
        types = element_types_of(op_type, self.opset, tuple([x and x.dtype for x in values]), count)
        require(types.runs or not has_body)
        if DType.DOUBLE in types.inputs:
            require_exact_floats(op_type, attributes)
        pairs = zip(values, types.inputs, strict=True)
        values = [x and dtype and self._cast(x, dtype) for x, dtype in pairs]
        outputs = self._shared(op_type, values, attributes, types.outputs)
        return list(map(leaf, map(self._cast, outputs, types.wanted_outputs)))

    def numbers(self, x: Expr, what: str) -> tuple[Any, ...]:
        """The elements of an operand that ONNX takes as an attribute."""
        if x.is_constant or x.shape == (0,):
            return x.numbers()
        dense = self.value(x).constant
        if dense is None or (elements := dense.elements()) is None:
            raise NoExport(f"{what} must be constant at opset {self.opset}")
        return elements

    def cast(self, x: Expr, dtype: DType) -> Expr:
        value = self._cast(self.value(x), dtype)
        return leaf(value, None if value.constant else Facts(dtype, x.shape, x.layout))

    def _cast(self, x: DraftValue, dtype: DType) -> DraftValue:
        if x.dtype is dtype or dtype is DType.UNDEFINED:
            return x
        if dtype is DType.INT64 and (places := _before_narrowing(x)) is not None:
            return places
        allowed = schema_of("Cast", self.opset).allowed["T2"] | {DType.UNDEFINED}
        for each in {x.dtype, dtype} - allowed:
            raise NoExport(f"Cast takes no {each.spelling} at opset {self.opset}")
        (result,) = self._shared("Cast", [x], {"to": ONNX_BY_DTYPE[dtype]}, [dtype])
        result.shape = x.shape
        return result

    def _shared(
        self,
        op_type: str,
        inputs: list[DraftValue | None],
        attributes: dict[str, Any],
        dtypes: Sequence[DType],
    ) -> list[DraftValue]:
        if (dense := self._folded(op_type, inputs, attributes)) is not None:
            return [self.constants.value(dense, f"{cast(DraftValue, inputs[0]).name}_{op_type}")]
        if moved := before_transposes(op_type, inputs, attributes, self.constants):
            (early,) = self._shared(op_type, moved.inputs, moved.attributes, dtypes)
            return self._shared("Transpose", [early], {"perm": moved.perm}, dtypes)
        # As text, 0.0 and -0.0 differ.
        key = op_type, len(dtypes), *inputs, repr(attributes) if attributes else ""
        if (node := self._made.get(key)) is None or op_type in RANDOM_OPS:
            if isinstance(fill := attributes.get("value"), DenseAttr):
                dtypes = [fill.type.dtype]
            elif "dtype" in attributes:
                dtypes = [DTYPE_BY_ONNX[attributes["dtype"]]]
            node = self._made[key] = self.add(
                DraftNode(self.name, op_type, inputs, attributes), dtypes
            )
            node.is_added_step = not self.only_moves_data
        return cast(list[DraftValue], node.outputs)

    def _folded(
        self, op_type: str, inputs: Sequence[DraftValue | None], attributes: dict[str, Any]
    ) -> DenseAttr | None:
        operands = [x.constant for x in inputs if x and x.constant]
        if len(operands) < len(inputs):
            return None
        is_cheap = self.folds_weights or all(is_small(x.type.shape) for x in operands)
        return folded(op_type, operands, attributes) if is_cheap else None

    def add(self, node: DraftNode, dtypes: Sequence[DType], version: int = 0) -> DraftNode:
        """Append a node as it is, with new outputs. `version` is that of another domain."""
        if self.target and not node.failure:
            kind = OnnxKind(node.domain or STANDARD_DOMAIN, version or self.opset, node.op_type)
            if objection := objection_to(Spelling(kind, node.inputs, node.attributes, len(dtypes))):
                raise NoExport(str(objection))
        node.outputs = [
            DraftValue(f"{node.name}:{index}" if index else node.name, dtype, node=node)
            for index, dtype in enumerate(dtypes)
        ]
        self.graph.nodes.append(node)
        return node


class _Body(Expr):
    """A result that a pattern left out. Its op's body is expanded only if someone uses it."""

    __slots__ = ("result",)

    def __init__(self, result: Result) -> None:
        super().__init__(result)
        self.result = result


def _before_narrowing(x: DraftValue) -> DraftValue | None:
    """GE's ops give as i32 the positions that ONNX's gave as i64, in their last output."""
    node = x.made_by("Cast") if x.dtype is DType.INT32 else None
    search = node and node.operand.made_by("TopK", "NonMaxSuppression")
    return node.operand if node and search and search.outputs[-1] is node.operand else None


def _are_i8(values: Sequence[DraftValue | None]) -> bool:
    return all(x and x.dtype is DType.INT8 for x in values)


def _itself(expr: Expr) -> Expr:
    return expr


class GraphWalker(Protocol):
    """What the patterns of nodes with subgraphs need of the exporter that calls them."""

    out: Emitter
    shapes: Shapes
    domains: dict[str, int]

    def add_input(self, graph: DraftGraph, node: NodeOp) -> DraftValue: ...

    def results(self, graph: GraphOp, arguments: Mapping[NodeOp, DraftValue]) -> list[Port]: ...
