"""A chip, by the name that atc gives it, and which ops it has kernels for."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from enum import Enum
from functools import cached_property

from xdsl.dialects.builtin import ModuleOp, StringAttr
from xdsl.ir import Operation
from xdsl.utils.exceptions import DiagnosticException

from ..definitions import Application, Trait, definition_of
from ..definitions.signatures import PortDefinition, port_of_each
from ..definitions.traits import CANONICAL_OPS
from ..dtypes import F16_AND_F32, DType
from ..ir.node import NodeOp
from .limits import FUSED, INCREMENTAL, PROMPT, broken_limit
from .replaced import SUCCESSORS
from .tables import CLOSED, Table, embedded_tables, kernels_in, toolkit_table

SOC = "ge.soc"
"""The attribute of a module that names its chip."""

_NAMES = re.compile(r"(?:ascend)?(310b[1-4]?|310p[1-7]?|910b(?:[1-4]|2c|4-1)?|950\w*)", re.I)
_WHOLE_TABLES = ("ascend910b",)
_AI_CPU = "any"
_USUAL = frozenset({DType.FLOAT16, DType.FLOAT, DType.INT32})
"""What closed code is taken to accept. Of other types nothing is known."""
_ON_THE_HOST = frozenset({
    "Shape", "ShapeN", "Size", "Rank", "Bitcast", "RefIdentity", "PlaceholderWithDefault",
    "IsVariableInitialized", "VarIsInitializedOp", "ReadVariableOp", "VarHandleOp",
})  # fmt: skip
_KNOWN_TO_LACK = {
    "310B": ("RmsNorm", "AddRmsNorm", PROMPT, INCREMENTAL, FUSED),
    "310P": (FUSED,),
    "950": (PROMPT, INCREMENTAL),
}
"""By the manuals of these ops, where the chip's table is not whole."""
_KNOWN_TO_HAVE = {"310P": ("Gelu", "Swish", "LayerNorm")}
"""Likewise, in f16 and f32. The chip's joint ops are fused by way of these."""

DTypes = Sequence[DType | None]
"""By port, as a node has them. None for one that is not connected."""


class Support(Enum):
    YES = "yes"
    NO = "no"
    UNKNOWN = "unknown"


class Target:
    def __init__(self, soc: str) -> None:
        if (match := _NAMES.fullmatch(soc)) is None:
            raise DiagnosticException(
                f"unknown chip '{soc}'; expected a name such as Ascend310B1, Ascend310P3, "
                "Ascend910B3 or Ascend950"
            )
        model = match[1].upper()
        self.soc = f"Ascend{model}"
        self.family = model[:3] if model.startswith("950") else model[:4]
        """310B, 310P, 910B or 950."""
        self.fuses_products_with_transposes = self.family != "950"
        """Whether GE may make one kernel of a product, a Reshape and a Transpose in a row."""
        self.has_bf16 = self.family in ("910B", "950")
        self.largest_average_window = None if self.family == "950" else 255
        """In elements."""

    @cached_property
    def _table(self) -> tuple[Table, bool]:
        """With whether it is whole. Otherwise a missing row proves nothing."""
        chip, opp_path = f"ascend{self.family.lower()}", os.environ.get("ASCEND_OPP_PATH")
        if opp_path and (table := toolkit_table(opp_path, chip)):
            return table, True
        return embedded_tables()[chip], chip in _WHOLE_TABLES

    @property
    def has_whole_table(self) -> bool:
        return self._table[1]

    def supports(self, op: NodeOp | Application) -> Support:
        """Whether it runs on the AI Core with these types and sizes, or needs no kernel at all."""
        if broken_limit(op, self.family):
            return Support.NO
        op_type, inputs, outputs = _typed(op)
        successor = SUCCESSORS.get(op_type)
        shape = _result_shape(op) if successor and outputs else None
        if successor and successor.ranks and shape and len(shape) not in successor.ranks:
            return self._own_kernel(op_type, inputs, outputs)
        return self.supports_types(op_type, inputs, outputs)

    def broken_limit(self, op: NodeOp | Application) -> str | None:
        """A sentence that names a limit of the op's kernel which is not known to hold."""
        limit = broken_limit(op, self.family)
        return limit and f"on {self.soc}, {limit}"

    def why_not(self, op: Application) -> str:
        """For an op that it does not support."""
        return self.broken_limit(op) or f"{self.soc} has no {op.definition.name} for these types"

    def supports_types(self, op_type: str, inputs: DTypes, outputs: DTypes) -> Support:
        own, successor = self._own_kernel(op_type, inputs, outputs), SUCCESSORS.get(op_type)
        if own is Support.YES or not (successor and outputs) or outputs[0] in successor.but_for:
            return own
        other = self._own_kernel(successor.op_type, (), outputs[:1])
        return own if other is Support.NO else other

    def _own_kernel(self, op_type: str, inputs: DTypes, outputs: DTypes) -> Support:
        is_idle = op_type == "Cast" and inputs == outputs  # GE removes it.
        if is_idle or not needs_kernel(op_type):
            return Support.YES
        table, is_whole = self._table
        if op_type not in table:
            is_in_manual = not is_whole and op_type in _KNOWN_TO_HAVE.get(self.family, ())
            if is_in_manual and {*inputs, *outputs} <= F16_AND_F32:
                return Support.YES
            lacking = *CANONICAL_OPS, *_KNOWN_TO_LACK.get(self.family, ())
            is_lacking = is_whole or op_type in lacking
            return Support.NO if is_lacking else Support.UNKNOWN
        answer = _answer(table, op_type, inputs, outputs)
        # Whether an f16 kernel may stand in for f32 is up to atc's precision mode.
        if (
            answer is Support.NO
            and _answer(table, op_type, _f16(inputs), _f16(outputs)) is not answer
        ):
            return Support.UNKNOWN
        return answer

    def supports_on_ai_cpu(self, op: NodeOp | Application) -> Support:
        """The AI CPU is far slower. Its table is the same for all chips, and is not whole."""
        table, (op_type, inputs, outputs) = embedded_tables()[_AI_CPU], _typed(op)
        return _answer(table, op_type, inputs, outputs) if op_type in table else Support.UNKNOWN

    def lists(self, op_type: str) -> bool:
        """Whether the op has an AI Core kernel for some types."""
        return op_type in self._table[0]


def needs_kernel(op_type: str) -> bool:
    """GE's own engine runs the structure of a graph, shapes, and ops that only rename memory."""
    if (definition := definition_of(op_type)) is None:
        return True
    is_free = definition.role is not None or Trait.ONLY_RESHAPES in definition.traits
    return not (is_free or op_type in _ON_THE_HOST)


def set_target(module: ModuleOp, soc: str) -> None:
    module.attributes[SOC] = StringAttr(Target(soc).soc)


def target_of(op: Operation) -> Target | None:
    """That of the module around a graph or a node."""
    while (parent := op.parent_op()) is not None:
        op = parent
    name = op.attributes.get(SOC)
    return Target(name.data) if isinstance(name, StringAttr) else None


def _typed(op: NodeOp | Application) -> tuple[str, DTypes, DTypes]:
    if isinstance(op, Application):
        inputs = [None if x is None else x.dtype for x in op.operands]
        return op.definition.name, inputs, [result.dtype for result in op.results]
    given = op.ports.by_port([op.input_type(i).dtype for i in range(len(op.inputs))])
    return op.kind, given, [value.type.dtype for value in op.outputs]


def _result_shape(op: NodeOp | Application) -> Sequence[object] | None:
    return op.results[0].shape if isinstance(op, Application) else op.outputs[0].type.shape


def _f16(dtypes: DTypes) -> DTypes:
    return [DType.FLOAT16 if dtype is DType.FLOAT else dtype for dtype in dtypes]


def _answer(table: Table, op_type: str, inputs: DTypes, outputs: DTypes) -> Support:
    definition = definition_of(op_type)
    declared = (
        (definition.signature.inputs, definition.signature.outputs) if definition else ((), ())
    )
    sides = [*map(_by_declared_port, (inputs, outputs), declared)]
    answer = Support.NO
    for kernel in kernels_in(table[op_type]):
        found = {
            _takes(ports[port] if port < len(ports) else [CLOSED], dtype)
            for ports, side in zip(kernel, sides, strict=True)
            for port, dtype in side
        }
        if found <= {Support.YES}:
            return Support.YES
        answer = answer if Support.NO in found else Support.UNKNOWN
    return answer


def _by_declared_port(
    dtypes: DTypes, declared: tuple[PortDefinition, ...]
) -> list[tuple[int, DType]]:
    """A table lists a repeated port once."""
    ports = [*map(declared.index, port_of_each(declared, len(dtypes)))] or range(len(dtypes))
    return [(port, dtype) for port, dtype in zip(ports, dtypes, strict=False) if dtype is not None]


def _takes(spellings: Sequence[str], dtype: DType) -> Support:
    if dtype.spelling in spellings or (CLOSED in spellings and dtype in _USUAL):
        return Support.YES
    return Support.UNKNOWN if CLOSED in spellings or dtype is DType.UNDEFINED else Support.NO
