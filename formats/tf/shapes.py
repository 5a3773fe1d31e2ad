"""Shapes that hold in every run.

TensorFlow's shape functions are asked about one op at a time. What a whole TensorFlow graph says
can be false: it trusts `_output_shapes`, a loop's first iteration and a variable's first value.
"""

import heapq
import math
from collections.abc import Sequence
from functools import partial
from typing import Any

from ...dialects.analysis.lattice import NOTHING, join
from ...dialects.definitions import Facts
from ...dialects.definitions.registry import types_with
from ...dialects.definitions.traits import FRAME_CHANGES
from ...dialects.dtypes import DType
from ...dialects.frameworks.tf_conventions import TF_DTYPE_NAMES
from ...dialects.ir.attributes import DenseAttr
from ...dialects.ir.literals import FALSE, as_ints, as_text, quote
from ...dialects.ir.types import UNKNOWN_DIM, shape_from_ints, tensor
from ..errors import FormatError
from .api import DataType, tf, v1
from .drafts import Draft
from .isolation import Announce, Crash, isolated
from .templates import NodeDefTemplate
from .values import Shape, is_valid_shape

_INDEX_TYPES = (DType.INT32, DType.INT64)
_MAX_TRACKED_ELEMENTS = 64
_MAX_INDEX_VECTOR = 2**16
"""A shape function may take a vector's length for a rank, and allocate that many dims."""
_LAST_PRODUCER_WITHOUT_SCALAR_PLACEHOLDERS = 21

_FRAME_OPS = types_with(*FRAME_CHANGES)
_FORWARDING = _FRAME_OPS | {"Switch", "RefSwitch", "Identity", "RefIdentity"}


_Outputs = tuple[Facts, ...]


def infer_shapes(drafts: Sequence[Draft], producer_version: int) -> list[list[Shape]]:
    """The shapes of each node's outputs."""
    try:
        return isolated(partial(_propagate, drafts, producer_version))
    except Crash as crash:
        node = f"node {quote(drafts[crash.step].name)}"
        raise FormatError(
            f"{node}: its attributes or inputs crash or stall shape inference"
        ) from None


def _propagate(
    drafts: Sequence[Draft], producer_version: int, announce: Announce
) -> list[list[Shape]]:
    """A loop starts from the shapes that enter it, and widens them until its back edges agree."""
    functions = _ShapeFunctions(_resized_variables(drafts), producer_version)
    users: list[list[int]] = [[] for _ in drafts]
    missing: list[int] = []
    for draft in drafts:
        sources = {source.position for source, _ in draft.inputs}
        for position in sources:
            users[position].append(draft.position)
        missing.append(min(len(sources), 1) if _is_merge(draft) else len(sources))
    facts: dict[Draft, _Outputs] = {}
    pending = [position for position, count in enumerate(missing) if not count]
    queued = set(pending)
    while pending:
        position = heapq.heappop(pending)
        queued.remove(position)
        announce(position)
        draft = drafts[position]
        new = functions.apply(
            draft, [facts[source][i] for source, i in draft.inputs if source in facts]
        )
        if (old := facts.get(draft)) is not None:
            new = tuple(map(join, zip(old, new, strict=True)))
            if [*map(_key, new)] == [*map(_key, old)]:
                continue
        facts[draft] = new
        for user in users[position]:
            missing[user] -= old is None
            if missing[user] <= 0 and user not in queued:
                queued.add(user)
                heapq.heappush(pending, user)
    return [
        [each.type.shape for each in facts.get(draft) or [NOTHING] * draft.output_count]
        for draft in drafts
    ]


def _is_merge(draft: Draft) -> bool:
    return draft.template.op_type in ("Merge", "RefMerge")


def _forwards_first_ref(template: NodeDefTemplate) -> bool:
    firsts = (*template.inputs[:1], *template.outputs[:1])
    return [first.is_ref for first in firsts] == [True, True]


def _facts(shape: Shape, dtype: DType, elements: Sequence[int] | None = None) -> Facts:
    is_valid = shape is not None and is_valid_shape(shape)
    return Facts.of(tensor(shape if is_valid else None, dtype)).with_elements(elements)


def _key(facts: Facts) -> object:
    """All that TensorFlow can be told: it has no way to say that two unknown dims are equal."""
    return facts.type.shape, facts.elements


def _resized_variables(drafts: Sequence[Draft]) -> set[Draft]:
    """The nodes with a ref output that an unchecked Assign, or an undefined op, may resize."""
    pending = [
        draft
        for draft in drafts
        if not draft.template.is_defined
        or (
            draft.template.op == "Assign"
            and draft.template.attributes.get("validate_shape") == FALSE
        )
    ]
    found: set[Draft] = set()
    while pending:
        draft = pending.pop()
        arguments = draft.template.inputs
        for index, (source, output) in enumerate(draft.inputs):
            outputs = source.template.outputs
            is_ref = (
                outputs and outputs[output].is_ref and (not arguments or arguments[index].is_ref)
            )
            if is_ref and source not in found:
                found.add(source)
                pending.append(source)
    names = {_storage_name(draft) for draft in found}
    variables = (draft for draft in drafts if draft.template.op_type == "Variable")
    return found | {draft for draft in variables if _storage_name(draft) in names}


def _storage_name(variable: Draft) -> str:
    return as_text(variable.template.attributes.get("shared_name")) or variable.name


def _is_tracked(shape: Shape, dtype: DType) -> bool:
    is_static = shape is not None and UNKNOWN_DIM not in shape
    return dtype in _INDEX_TYPES and is_static and math.prod(shape or ()) <= _MAX_TRACKED_ELEMENTS


class _ShapeFunctions:
    """Gives what is known of a node's outputs, from what is known of its inputs."""

    def __init__(self, resized: set[Draft], producer_version: int) -> None:
        self._resized = resized
        self._is_old = producer_version <= _LAST_PRODUCER_WITHOUT_SCALAR_PLACEHOLDERS
        self._scratch = tf.Graph()
        self._stand_ins: dict[tuple[object, DType], Any] = {}
        self._answers: dict[object, _Outputs] = {}

    def apply(self, draft: Draft, inputs: list[Facts]) -> _Outputs:
        is_skipped = draft in self._resized or not draft.output_count
        known = () if is_skipped else self._leading_outputs(draft, inputs)
        return (*known, *[NOTHING] * (draft.output_count - len(known)))[: draft.output_count]

    def _leading_outputs(self, draft: Draft, inputs: list[Facts]) -> _Outputs:
        template = draft.template
        op_type, attributes = template.op_type, template.attributes
        if op_type == "Const" and isinstance(value := attributes["value"], DenseAttr):
            is_tracked = _is_tracked(value.type.shape, value.type.dtype)
            return (Facts.of(value.type, value if is_tracked else None),)
        if op_type in ("Data", "Variable"):
            dims = as_ints(attributes.get("shape"))
            # Before there was a spelling for an unknown rank, it was written as a scalar.
            is_legacy = self._is_old if op_type == "Data" else template.op == "Variable"
            shape = None if dims is None or (is_legacy and not dims) else shape_from_ints(dims)
            return (_facts(shape, draft.dtype(0)),)
        if inputs and _is_merge(draft):
            return join(inputs), Facts(DType.INT32, [])
        if inputs and template.is_defined and template.op in _FORWARDING:
            return (inputs[0],) * draft.output_count
        if inputs and _forwards_first_ref(template):
            return () if template.op == "RefSelect" else (inputs[0].with_elements(None),)
        if not template.has_shape_function:
            return ()
        key = template, *map(_key, inputs)
        if key not in self._answers:
            self._answers[key] = self._ask_tensorflow(template, inputs)
        return self._answers[key]

    def _ask_tensorflow(self, template: NodeDefTemplate, inputs: list[Facts]) -> _Outputs:
        try:
            with self._scratch.as_default():
                pairs = zip(inputs, template.inputs, strict=True)
                operands = [self._stand_in(known, argument.dtype) for known, argument in pairs]
                attrs = dict(v1.NodeDef.FromString(template.wire).attr)
                op = self._scratch.create_op(template.op, operands, attrs=attrs)
            return tuple(map(_facts_of, op.outputs, [output.dtype for output in template.outputs]))
        except (
            ValueError,
            TypeError,
            LookupError,
            ArithmeticError,
            RuntimeError,
            tf.errors.OpError,
        ):
            return ()  # This TensorFlow lacks the op, or the op would fail if it ran.

    def _stand_in(self, known: Facts, dtype: DType) -> Any:
        """A tensor of which TensorFlow knows just this much."""
        if (key := (_key(known), dtype)) not in self._stand_ins:
            shape, tf_dtype = known.type.shape, tf.as_dtype(DataType.Value(TF_DTYPE_NAMES[dtype]))
            if known.elements is not None:
                stand_in = tf.constant(known.elements, tf_dtype, shape)
            else:
                if dtype in _INDEX_TYPES and shape and shape[0] > _MAX_INDEX_VECTOR:
                    shape = (UNKNOWN_DIM, *shape[1:])
                dims = shape and [None if dim == UNKNOWN_DIM else dim for dim in shape]
                stand_in = v1.placeholder(tf_dtype, dims)
            self._stand_ins[key] = stand_in
        return self._stand_ins[key]


def _facts_of(output: Any, dtype: DType) -> Facts:
    if output.shape.rank is None:
        return NOTHING
    shape = tuple(UNKNOWN_DIM if dim is None else dim for dim in output.shape.as_list())
    value = tf.get_static_value(output) if _is_tracked(shape, dtype) else None
    if value is None or getattr(value, "shape", None) != shape:
        return _facts(shape, dtype)
    return _facts(shape, dtype, value.ravel().tolist())
