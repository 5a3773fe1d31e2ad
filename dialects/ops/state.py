"""Variables, stacks, and the ops that take a value from outside or stop a run."""

from __future__ import annotations

from collections.abc import Sequence

from ..definitions import Expr, Facts, Ints, Role, Trait, declare, expect, primitive
from ..definitions.facts import expect_dtype, same_shape
from ..dtypes import DType
from ..ir.attributes import DenseAttr
from ..ir.types import shape_from_ints, tensor
from .structure import as_declared


@primitive(role=Role.VARIABLE, forwards_ref=True)
def Variable(
    x: Expr | None = None,
    *,
    index: int = 0,
    value: DenseAttr | None = None,
    container: str = "",
    shared_name: str = "",
) -> Facts:
    """Memory that outlives a run, known by the node's name."""
    return as_declared()


declare("VariableV2", role=Role.VARIABLE, forwards_ref=True)
declare("VarHandleOp", Trait.MAKES_RESOURCE)
declare("ReadVariableOp ResourceGather VariableShape", Trait.READS_RESOURCE)


@primitive(Trait.IGNORES_LAYOUT, Trait.ONLY_ROUTES, forwards_ref=True, pure=False)
def RefIdentity(x: Expr) -> Facts:
    """Hands a variable on without reading it."""
    return x


@primitive(Trait.IGNORES_LAYOUT, pure=False)
def IsVariableInitialized(x: Expr) -> Facts:
    return Facts(DType.BOOL, [])


@primitive(Trait.IGNORES_LAYOUT, Trait.READS_RESOURCE, pure=False)
def VarIsInitializedOp(x: Expr) -> Facts:
    return Facts(DType.BOOL, [])


def with_listed_shape(dtype: DType, shape: Ints) -> Facts:
    """A shape as attributes hold it, with -1 for an unknown dim and [-2] for an unknown rank."""
    dims = shape_from_ints(shape)
    expect(min(dims or [0]) >= -1, f"{list(shape)} is no shape")
    return Facts.of(tensor(dims, dtype))


@primitive(pure=False)
def PlaceholderWithDefault(x: Expr, *, shape: Ints) -> Facts:
    """Its input, unless a run feeds it another tensor of this shape."""
    if not shape and x.shape != ():  # Converters also write no dims for an unknown rank.
        return x.with_shape(None)
    fed = with_listed_shape(x.dtype, shape)
    same_shape(x, fed)
    return x.with_shape(fed.shape)


@primitive(pure=False, outputs="")
def Assert(input_condition: Expr, *input_data: Expr, summarize: int = 3) -> Sequence[Facts]:
    """Stops the run unless the condition holds, and shows so many elements of each tensor."""
    expect_dtype(input_condition, frozenset({DType.BOOL}), "a boolean")
    return []


@primitive(Trait.ONLY_ROUTES, Trait.MAKES_RESOURCE, role=Role.STACK, outputs="handle")
def Stack(max_size: Expr | None = None, *, stack_name: str = "", elem_type: DType) -> Facts:
    return as_declared()


@primitive(Trait.IGNORES_LAYOUT, role=Role.STACK)
def StackPush(handle: Expr, element: Expr, *, swap_memory: bool = False) -> Facts:
    return element


@primitive(role=Role.STACK, outputs="element")
def StackPop(handle: Expr, *, elem_type: DType) -> Facts:
    return Facts(elem_type, None)


@primitive(role=Role.STACK, outputs="")
def StackClose(handle: Expr) -> Sequence[Facts]:
    return []
