"""The declared ops, and the generic op that carries every other type."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, ClassVar, cast

from xdsl.dialect_interfaces.constant_materialization import ConstantMaterializationInterface
from xdsl.dialects.builtin import StringAttr
from xdsl.ir import Attribute, Block, Operation, Region, SSAValue
from xdsl.irdl import irdl_op_definition, prop_def, traits_def
from xdsl.traits import ConstantLike, HasCanonicalizationPatternsTrait, HasFolder
from xdsl.utils.exceptions import VerifyException

from ..dtypes import DType
from . import wiring
from .attributes import DenseAttr
from .graph import GraphOp
from .layouts import Shape, Step, conversion_steps, permute
from .literals import as_int, as_ints, as_text, new_string
from .node import VERIFIED_BY_HAND, NodeOp, Tensor, Token, at_least, producer
from .ports import SOURCE_VARIABLE, PortsAttr
from .types import CONTROL, UNKNOWN_DIM, TensorType

if TYPE_CHECKING:
    from xdsl.pattern_rewriter import RewritePattern

_OPTIONAL = range(2)


class HasLocalIdentities(HasCanonicalizationPatternsTrait):
    @classmethod
    def get_canonicalization_patterns(cls) -> tuple[RewritePattern, ...]:
        # As in xDSL's own dialects, the patterns live with the passes and load when they are used.
        from ...transforms.simplify.local_rules import SimplifyPattern

        return (SimplifyPattern(),)


class FoldsOnConstants(HasFolder):
    @classmethod
    def fold(cls, op: Operation) -> Sequence[SSAValue | Attribute] | None:
        from ...transforms.simplify.folder import fold

        return fold(cast(NodeOp, op))


class FoldsToItsValue(HasFolder):
    @classmethod
    def fold(cls, op: Operation) -> Sequence[SSAValue | Attribute] | None:
        node = cast(ConstantLikeOp, op)
        return (node.value, node.token) if node.value is not None and node.is_pure else None


class ConstantMaterializer(ConstantMaterializationInterface):
    """xDSL passes on only a value and a type, so a folder names the node in the value's port."""

    def materialize_constant(self, value: Attribute, type: Attribute) -> Operation | None:
        if not isinstance(value, DenseAttr) or not isinstance(type, TensorType):
            return None
        name = value.data.descriptor.port.name or "Const"
        return new_node("Const", name, (), [type], attributes={"value": value.named("")})


@irdl_op_definition
class GenericOp(NodeOp):
    """A node of any type: `ge.node Conv2D "conv"(%x, %w) {strides = [1, 1, 1, 1]} : ...`.

    A node of a declared type that does not fit its declaration is generic too.
    """

    name = "ge.node"

    type_attr = prop_def(StringAttr, prop_name="node_type")

    traits = traits_def(HasLocalIdentities(), FoldsOnConstants())

    @property
    def op_type(self) -> str:
        return self.properties["node_type"].data  # pyright: ignore

    kind = op_type  # pyright: ignore[reportIncompatibleMethodOverride]

    @property
    def is_genuine(self) -> bool:
        return self.op_type not in DECLARED_OPS and not self.is_fused


@irdl_op_definition
class FrameworkOp(NodeOp):
    """An op that GE leaves to its framework: `ge.framework_op RefSwitch "s"(%v, %p) : ...`."""

    name = "ge.framework_op"
    TYPE: ClassVar = "FrameworkOp"

    @property
    def kind(self) -> str:
        return as_text(self.attributes.get("original_type")) or ""

    def verify_signature(self) -> None:
        if not self.kind:
            raise VerifyException("a FrameworkOp needs its original_type")


@irdl_op_definition
class DataOp(NodeOp):
    """An input of its graph: `ge.data "x" index 0 : ...`."""

    name = "ge.data"
    TYPE: ClassVar = "Data"
    INPUTS: ClassVar = ("x",)
    OUTPUTS: ClassVar = ("y",)
    KEYWORD: ClassVar = "index"

    def verify_signature(self) -> None:
        self.expect_arity(0, 1)
        if "index" in self.attributes and as_int(self.attributes["index"]) is None:
            raise VerifyException("index must be an integer")


@irdl_op_definition
class NetOutputOp(NodeOp):
    """Its inputs are the results of its graph: `ge.net_output "out"(%y) after(%train.done)`."""

    name = "ge.net_output"
    TYPE: ClassVar = "NetOutput"
    INPUTS: ClassVar = ("x*",)
    OUTPUTS: ClassVar = ("y*",)

    def verify_signature(self) -> None:
        self.expect_arity(at_least(0), at_least(0))


class ConstantLikeOp(NodeOp):
    """A constant. Dumps may have stripped its value."""

    INPUTS: ClassVar = ()
    OUTPUTS: ClassVar = ("y",)
    KEYWORD: ClassVar = "value"

    traits = traits_def(ConstantLike(), FoldsToItsValue())

    @property
    def value(self) -> DenseAttr | None:
        """The value, if its data is there."""
        value = self.attributes.get("value")
        return value if isinstance(value, DenseAttr) and not value.is_stripped else None

    def verify_signature(self) -> None:
        self.expect_arity(0, 1)
        if "value" in self.attributes and not isinstance(self.attributes["value"], DenseAttr):
            raise VerifyException("value must be a #ge.dense")


def constant_ints(value: Tensor) -> Shape | None:
    """The elements of an integer constant, if the value is one and has its data."""
    source = producer(value)
    dense = source.value if isinstance(source, ConstantLikeOp) else None
    if dense is None or dense.type.dtype not in (DType.INT32, DType.INT64):
        return None
    return tuple(map(int, dense.elements() or ()))


@irdl_op_definition
class ConstOp(ConstantLikeOp):
    """A constant that is stored with the weights: `ge.const "c" value [1, 2] : ...`."""

    name = "ge.const"
    TYPE: ClassVar = "Const"


@irdl_op_definition
class ConstantOp(ConstantLikeOp):
    """A constant that is stored with the variables: `ge.constant "c" value [1, 2] : ...`."""

    name = "ge.constant"
    TYPE: ClassVar = "Constant"


@irdl_op_definition
class VariableOp(NodeOp):
    """Memory that outlives a run, known by its name: `ge.variable "w" : ...`.

    With `ref_var_src_var_name` it is a variable ref: that variable, as its input's writer left it.
    """

    name = "ge.variable"
    TYPE: ClassVar = "Variable"
    INPUTS: ClassVar = ("x",)
    OUTPUTS: ClassVar = ("y",)

    @property
    def source_name(self) -> str | None:
        """For a variable ref, the name of its variable."""
        return as_text(self.attributes.get(SOURCE_VARIABLE)) or None

    def verify_signature(self) -> None:
        self.expect_arity(_OPTIONAL, 1)


@irdl_op_definition
class AssignOp(NodeOp):
    """Writes `value` into the variable `ref`, and hands the variable on."""

    name = "ge.assign"
    TYPE: ClassVar = "Assign"
    INPUTS: ClassVar = ("ref", "value")
    OUTPUTS: ClassVar = ("ref",)

    def verify_signature(self) -> None:
        self.expect_arity(2, 1)


class UnaryOp(NodeOp):
    INPUTS: ClassVar = ("x",)
    OUTPUTS: ClassVar = ("y",)

    def verify_signature(self) -> None:
        self.expect_arity(1, 1)


@irdl_op_definition
class IdentityOp(UnaryOp):
    """Its input. Of a variable, the value that it has when the node runs."""

    name = "ge.identity"
    TYPE: ClassVar = "Identity"


@irdl_op_definition
class RefIdentityOp(UnaryOp):
    """Hands a variable on without reading it."""

    name = "ge.ref_identity"
    TYPE: ClassVar = "RefIdentity"


@irdl_op_definition
class NoOp(NodeOp):
    """Does nothing, after its control inputs: `ge.no_op "train" after(%a.done, %b.done)`."""

    name = "ge.no_op"
    TYPE: ClassVar = "NoOp"

    def verify_signature(self) -> None:
        self.expect_arity(0, 0)


def _expect_same_dtype(source: TensorType, target: TensorType) -> None:
    if source.dtype is not target.dtype:
        raise VerifyException(f"cannot turn {source.dtype.spelling} into {target.dtype.spelling}")


class TransposeLikeOp(NodeOp):
    """Output axis i is input axis `perm[i]`."""

    OUTPUTS: ClassVar = ("y",)

    traits = traits_def(HasLocalIdentities(), FoldsOnConstants())

    @property
    def perm(self) -> Shape | None:
        """The permutation, if it is constant."""
        raise NotImplementedError

    def fits(self, perm: Shape) -> bool:
        """Whether this is a permutation that gives exactly the output's type."""
        source, target = self.input_type(0), self.outputs[0].type
        if source.shape is None or sorted(perm) != list(range(len(source.shape))):
            return False
        return source.dtype is target.dtype and permute(source.shape, perm) == target.shape

    def verify_perm(self, perm: Shape) -> None:
        source, target = self.input_type(0), self.outputs[0].type
        _expect_same_dtype(source, target)
        if sorted(perm) != list(range(len(perm))):
            raise VerifyException(f"perm {list(perm)} is not a permutation")
        for shape in (source.shape, target.shape):
            if shape is not None and len(shape) != len(perm):
                raise VerifyException(f"perm {list(perm)} does not fit rank {len(shape)}")
        if source.shape is None or target.shape is None:
            return
        expected = permute(source.shape, perm)
        pairs = zip(expected, target.shape, strict=True)
        if expected != target.shape and any(a != b and UNKNOWN_DIM not in (a, b) for a, b in pairs):
            raise VerifyException(
                f"perm {list(perm)} gives shape {list(expected)}, not {list(target.shape)}"
            )


@irdl_op_definition
class TransposeDOp(TransposeLikeOp):
    """A transpose by an attribute: `ge.transpose_d "t"(%x) perm [0, 3, 1, 2] : ...`."""

    name = "ge.transpose_d"
    TYPE: ClassVar = "TransposeD"
    INPUTS: ClassVar = ("x",)
    KEYWORD: ClassVar = "perm"

    @property
    def perm(self) -> Shape | None:
        return as_ints(self.attributes.get("perm"))

    def verify_signature(self) -> None:
        self.expect_arity(1, 1)
        if (perm := self.perm) is None:
            raise VerifyException("perm must be a list of integers")
        self.verify_perm(perm)


@irdl_op_definition
class TransposeOp(TransposeLikeOp):
    """A transpose by its second input: `ge.transpose "t"(%x, %perm) : ...`."""

    name = "ge.transpose"
    TYPE: ClassVar = "Transpose"
    INPUTS: ClassVar = ("x", "perm")

    @property
    def perm(self) -> Shape | None:
        return constant_ints(self.inputs[1]) or None

    def verify_signature(self) -> None:
        self.expect_arity(2, 1)


@irdl_op_definition
class TransDataOp(NodeOp):
    """Converts from its input's layout to its output's: `ge.trans_data "pack"(%x) : ...`."""

    name = "ge.trans_data"
    TYPE: ClassVar = "TransData"
    INPUTS: ClassVar = ("src",)
    OUTPUTS: ClassVar = ("dst",)

    traits = traits_def(HasLocalIdentities(), FoldsOnConstants())

    @property
    def groups(self) -> int:
        return as_int(self.attributes.get("groups")) or 1

    def steps(self) -> tuple[Step, ...] | None:
        """How the data moves, if that is known."""
        return conversion_steps(self.input_type(0), self.outputs[0].type, self.groups)

    def verify_signature(self) -> None:
        self.expect_arity(1, 1)
        _expect_same_dtype(self.input_type(0), self.outputs[0].type)
        self.steps()


@irdl_op_definition
class StackOp(NodeOp):
    """Makes an empty stack, and gives its handle."""

    name = "ge.stack"
    TYPE: ClassVar = "Stack"
    INPUTS: ClassVar = ("max_size",)
    OUTPUTS: ClassVar = ("handle",)

    def verify_signature(self) -> None:
        self.expect_arity(_OPTIONAL, 1)


@irdl_op_definition
class StackPushOp(NodeOp):
    """Pushes `element`, and hands it on."""

    name = "ge.stack_push"
    TYPE: ClassVar = "StackPush"
    INPUTS: ClassVar = ("handle", "element")
    OUTPUTS: ClassVar = ("y",)

    def verify_signature(self) -> None:
        self.expect_arity(2, _OPTIONAL)


@irdl_op_definition
class StackPopOp(NodeOp):
    """Takes the newest element off a stack."""

    name = "ge.stack_pop"
    TYPE: ClassVar = "StackPop"
    INPUTS: ClassVar = ("handle",)
    OUTPUTS: ClassVar = ("element",)

    def verify_signature(self) -> None:
        self.expect_arity(1, 1)


@irdl_op_definition
class SwitchOp(NodeOp):
    """Hands `data` to the output that `pred` picks. The other is dead, as is all that uses it."""

    name = "ge.switch"
    TYPE: ClassVar = "Switch"
    INPUTS: ClassVar = ("data", "pred")
    OUTPUTS: ClassVar = ("output_false", "output_true")

    def verify_signature(self) -> None:
        self.expect_arity(2, 2)


@irdl_op_definition
class MergeOp(NodeOp):
    """Hands on the input that is alive, and its index. A NextIteration may feed it in a cycle."""

    name = "ge.merge"
    TYPE: ClassVar = "Merge"
    INPUTS: ClassVar = ("x*",)
    OUTPUTS: ClassVar = ("y", "value_index")

    def verify_signature(self) -> None:
        self.expect_arity(at_least(1), range(1, 3))


@irdl_op_definition
class IfOp(NodeOp):
    """Runs its first subgraph if `cond` holds, else its second."""

    name = "ge.if"
    TYPE: ClassVar = "If"
    INPUTS: ClassVar = ("cond", "input*")
    OUTPUTS: ClassVar = ("output*",)

    def verify_signature(self) -> None:
        self.expect_arity(at_least(1), at_least(0), subgraphs=2)


DECLARED_OPS: dict[str, type[NodeOp]] = {
    op.TYPE: op
    for op in (
        *(AssignOp, ConstOp, ConstantOp, DataOp, FrameworkOp, IdentityOp, IfOp, MergeOp),
        *(NetOutputOp, NoOp, RefIdentityOp, StackOp, StackPopOp, StackPushOp, SwitchOp),
        *(TransDataOp, TransposeDOp, TransposeOp, VariableOp),
    )
}

VERIFIED_BY_HAND.update({op: op.traits.traits for op in (GenericOp, *DECLARED_OPS.values())})


def new_node(
    op_type: str,
    name: str,
    inputs: Sequence[Tensor] = (),
    output_types: Sequence[TensorType] = (),
    *,
    after: Iterable[Token] = (),
    attributes: dict[str, Attribute] | None = None,
    ports: PortsAttr | None = None,
    subgraphs: Sequence[GraphOp] = (),
) -> NodeOp:
    """A node that is in no graph yet, of its declared op if the type has one."""
    op_class = DECLARED_OPS.get(op_type, GenericOp)
    properties: dict[str, Attribute] = {
        "node_name": new_string(name),
        "node_ports": ports or op_class.usual_ports(len(inputs), len(output_types)),
    }
    if op_class is GenericOp:
        properties["node_type"] = new_string(op_type)
    node = wiring.assemble(op_class, (*output_types, CONTROL), properties, attributes or {})
    wiring.connect(node, (*inputs, *after))
    if subgraphs:
        node.add_region(Region(Block(subgraphs)))
    return node


def make_misfits_generic(nodes: Iterable[NodeOp]) -> bool:
    """For readers: turn nodes that only bear a declared op's name into generic ones, if any."""
    has_misfits = False
    for node in nodes:
        if type(node) is GenericOp:
            continue
        try:
            node.verify_signature()
            fits = not node.is_fused
        except VerifyException:
            fits = False
        if not fits:
            node.properties["node_type"] = new_string(node.TYPE)
            node.__class__, has_misfits = GenericOp, True
    return has_misfits
