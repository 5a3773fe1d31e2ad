"""The structure of a graph: its inputs, outputs and constants, and the ops that steer its run."""

from __future__ import annotations

from collections.abc import Sequence

from ..definitions import (
    Definition,
    Expr,
    Facts,
    Ints,
    NotKnown,
    Role,
    Trait,
    declare,
    primitive,
    unknown_dim,
)
from ..definitions.facts import same_dtype
from ..dtypes import DType
from ..ir.attributes import DenseAttr


def as_declared() -> Facts:
    raise NotKnown("only the node's own type tells")


def by_subgraphs() -> Sequence[Facts]:
    raise NotKnown("only its subgraphs tell")


@primitive(role=Role.INPUT)
def Data(x: Expr | None = None, *, index: int = 0) -> Facts:
    """An input of its graph."""
    return as_declared()


@primitive(role=Role.WRITABLE_INPUT)
def RefData(x: Expr | None = None, *, index: int = 0) -> Facts:
    """An input that the graph may write."""
    return as_declared()


declare("AippData AnnData PlaceHolder", role=Role.INPUT)
declare("NetOutput End", role=Role.OUTPUT)


def _constant(name: str) -> Definition[Expr]:
    @primitive(name=name, role=Role.CONSTANT, pure=True)
    def constant(*, value: DenseAttr | None = None) -> Facts:
        return as_declared() if value is None else Facts.of(value.type, value)

    return constant


Const = _constant("Const")
Constant = _constant("Constant")


@primitive(role=Role.FILE_CONSTANT)
def FileConstant(*, file_path: str = "", file_id: str = "", shape: Ints, dtype: DType) -> Facts:
    """A constant whose data is in a file beside the model."""
    return Facts(dtype, shape)


@primitive(role=Role.NO_OP, outputs="")
def NoOp() -> Sequence[Facts]:
    return []


@primitive(role=Role.TRIGGER, outputs="")
def ControlTrigger() -> Sequence[Facts]:
    return []


declare("Send Recv AtomicAddrClean MemSet", role=Role.NO_OP)


def _forwarder(name: str, role: Role, forwards_ref: bool = False) -> Definition[Expr]:
    @primitive(
        Trait.IGNORES_LAYOUT, Trait.ONLY_ROUTES, name=name, role=role, forwards_ref=forwards_ref
    )
    def forwarder(x: Expr) -> Facts:
        return x

    return forwarder


def _enter(name: str, forwards_ref: bool = False) -> Definition[Expr]:
    @primitive(
        Trait.IGNORES_LAYOUT,
        Trait.ONLY_ROUTES,
        name=name,
        role=Role.ENTER,
        forwards_ref=forwards_ref,
    )
    def enter(x: Expr, *, frame_name: str, is_constant: bool) -> Facts:
        """Hands a value into a loop: to its first iteration or, with `is_constant`, to all."""
        return x

    return enter


def _switch(name: str, forwards_ref: bool = False) -> Definition[tuple[Expr, ...]]:
    @primitive(
        Trait.IGNORES_LAYOUT,
        Trait.ONLY_ROUTES,
        name=name,
        role=Role.SWITCH,
        forwards_ref=forwards_ref,
        outputs="output_false output_true",
    )
    def switch(data: Expr, pred: Expr) -> Sequence[Facts]:
        """Hands `data` to the output that `pred` picks. The other is dead, as is all behind it."""
        return [data, data]

    return switch


def either(*choices: Facts) -> Facts:
    """What holds of a value that is one of these."""
    first, shapes = choices[0], {choice.shape for choice in choices}
    shape = None
    if None not in shapes and len({len(each or ()) for each in shapes}) == 1:
        by_axis = zip(*[choice.dims for choice in choices], strict=True)
        shape = [dims[0] if len(set(dims)) == 1 else unknown_dim() for dims in by_axis]
    is_one_value = len(shapes) == 1 and len({choice.elements for choice in choices}) == 1
    return Facts(
        same_dtype(*choices), shape, first.layout, first.elements if is_one_value else None
    )


def _merge(name: str, forwards_ref: bool = False) -> Definition[tuple[Expr, ...]]:
    @primitive(
        Trait.IGNORES_LAYOUT,
        Trait.ONLY_ROUTES,
        name=name,
        role=Role.MERGE,
        forwards_ref=forwards_ref,
        outputs="y value_index",
    )
    def merge(*x: Expr) -> Sequence[Facts]:
        """Hands on the input that is alive, and its index."""
        return [either(*x), Facts(DType.INT32, [])]

    return merge


Switch, RefSwitch = _switch("Switch"), _switch("RefSwitch", forwards_ref=True)
Merge, RefMerge = _merge("Merge"), _merge("RefMerge", forwards_ref=True)
Enter, RefEnter = _enter("Enter"), _enter("RefEnter", forwards_ref=True)
Exit, RefExit = _forwarder("Exit", Role.EXIT), _forwarder("RefExit", Role.EXIT, forwards_ref=True)
NextIteration = _forwarder("NextIteration", Role.NEXT_ITERATION)
RefNextIteration = _forwarder("RefNextIteration", Role.NEXT_ITERATION, forwards_ref=True)
LoopCond = _forwarder("LoopCond", Role.LOOP_CONDITION)

declare("SwitchN", Trait.ONLY_ROUTES, role=Role.SWITCH)
declare("StreamSwitch", role=Role.SWITCH)
declare("StreamMerge", Trait.ONLY_ROUTES, role=Role.MERGE)


def _if(name: str) -> Definition[tuple[Expr, ...]]:
    @primitive(name=name, role=Role.IF, outputs="output*", subgraphs="then_branch else_branch")
    def branch(cond: Expr, *input: Expr) -> Sequence[Facts]:
        """One element decides by its value; any other tensor holds if it is not empty."""
        return by_subgraphs()

    return branch


def _case(name: str) -> Definition[tuple[Expr, ...]]:
    @primitive(name=name, role=Role.CASE, outputs="output*", subgraphs="branches")
    def case(branch_index: Expr, *input: Expr) -> Sequence[Facts]:
        """An index out of range takes the last branch."""
        return by_subgraphs()

    return case


def _while(name: str) -> Definition[tuple[Expr, ...]]:
    @primitive(name=name, role=Role.WHILE, outputs="output*", subgraphs="cond body")
    def loop(*input: Expr, parallel_iterations: int = 10) -> Sequence[Facts]:
        return by_subgraphs()

    return loop


def _call(name: str) -> Definition[tuple[Expr, ...]]:
    @primitive(name=name, role=Role.CALL, outputs="output*", subgraphs="f")
    def call(
        *args: Expr, config: str = "", config_proto: str = "", executor_type: str = ""
    ) -> Sequence[Facts]:
        return by_subgraphs()

    return call


If, StatelessIf = _if("If"), _if("StatelessIf")
Case, StatelessCase = _case("Case"), _case("StatelessCase")
While, StatelessWhile = _while("While"), _while("StatelessWhile")
PartitionedCall = _call("PartitionedCall")
StatefulPartitionedCall = _call("StatefulPartitionedCall")

declare("_If", role=Role.IF)
declare("_While", role=Role.WHILE)


@primitive(role=Role.FOR, outputs="output*", subgraphs="body")
def For(start: Expr, limit: Expr, delta: Expr, *input: Expr) -> Sequence[Facts]:
    return by_subgraphs()
