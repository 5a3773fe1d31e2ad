"""The terms for the outputs of ops that only compute."""

from collections.abc import Sequence

import numpy as np

from ....dialects.analysis.conversions import steps_of
from ....dialects.analysis.fingerprints import Fingerprints, Pairs
from ....dialects.definitions import Trait
from ....dialects.dtypes import PLAIN, DType
from ....dialects.ir.attributes import DenseAttr
from ....dialects.ir.declared import ConstantLikeOp
from ....dialects.ir.file_constants import ExternalDataError, read_file_constant
from ....dialects.ir.layouts import Step, is_plain
from ....dialects.ir.node import NodeOp
from ....dialects.ir.ports import Port
from ....dialects.ir.types import TensorType
from ....dialects.origins import with_logical_type
from ... import kernels
from ...runtime.arrays import numpy_dtype, to_dense
from ..heads import Constant, Mark, Op, Stripped
from ..origins import Origins
from ..signatures import NodeSignature, PortTypes, logical_part
from ..terms import Term, Terms
from .tf_functions import functions_in

_MAX_FILLED = 2**16


class Operators:
    def __init__(self, terms: Terms) -> None:
        self.terms = terms
        self.fingerprints = Fingerprints()
        self.shared_names: set[str] = set()
        """The names that several constants of the graph being traced have."""
        self.library = b""
        """That graph's TensorFlow functions."""
        self.origins: Origins | None = None

    def operation(self, node: NodeOp) -> NodeSignature:
        """The type and the attributes. A stream label keeps nodes apart, but changes no value."""
        pairs = self.fingerprints.attributes(node)
        attributes = tuple([pair for pair in pairs if pair[0] != "_stream_label"])
        if self.library:
            without_names = functions_in(self.library).without_names
            plain = {
                name: self.fingerprints.attribute(new)
                for name, old in node.attributes.items()
                if (new := without_names(old)) is not old
            }
            attributes = tuple([(name, plain.get(name, key)) for name, key in attributes])
        return NodeSignature(node.kind, node.is_fused, attributes)

    def signature(self, node: NodeOp) -> NodeSignature:
        """The operation, and its ports."""
        connected = node.ports.connected
        inputs = tuple([node.input_type(operand).unnamed.data for operand in range(len(connected))])
        outputs = tuple([output.type.unnamed.data for output in node.outputs])
        functions = functions_in(self.library).called_by(node) if self.library else ()
        given, gives = (tuple(map(logical_part, side)) for side in self.fingerprints.ports(node))
        is_packed = not all(is_plain(each.layout) for each in inputs)
        if self.origins and (is_packed or not all(is_plain(each.layout) for each in outputs)):
            self.origins.note(node)
        return self.operation(node)._replace(
            ports=PortTypes(connected, inputs, outputs),
            logical=(given, gives),
            implied=self._implied_origins(node) if is_packed else (),
            functions=functions,
        )

    def _implied_origins(self, node: NodeOp) -> tuple[Pairs, ...]:
        if node.role or (fit := node.fit) is None or fit.is_on_stored:
            return ()
        return tuple(
            self.fingerprints.port(stored, with_logical_type(Port(), logical)) if logical else ()
            for stored, logical, *_ in fit.inputs
        )

    def _constant(self, node: NodeOp, value: DenseAttr | None, origin: str) -> Term:
        type = node.outputs[0].type.unnamed
        if value is None or value.type.size is None:
            # Its name stands for its data. Subgraphs may use one name for two constants.
            name = origin if node.node_name in self.shared_names else node.node_name
            return self.terms.make(Stripped((name, type.data)), (), type, origin)
        return self.viewed(self.terms.constant(value, origin), type, origin)

    def file_constant(self, node: NodeOp, origin: str) -> Term:
        """A constant like any other. Without its file, it is one that was stripped."""
        type = node.outputs[0].type
        try:
            data = read_file_constant(node)
        except ExternalDataError:
            place = self.operation(node).attributes
            return self.terms.make(Stripped((node.node_name, type.data, place)), (), type, origin)
        if len(data) != type.byte_size:
            return self.terms.make(Constant((type.data, data)), (), type, origin)
        return self._constant(node, DenseAttr.of(type, data), origin)

    def viewed(self, term: Term, view: TensorType, origin: str) -> Term:
        """A value as a node sees it. The name of a layout changes no bytes."""
        given = term.type
        if given is None or given is view:
            return term
        if given.dtype is view.dtype and None in (given.size, view.size):
            return term
        if given.dtype is view.dtype and given.size == view.size:
            step = Step("reshape", given.shape or (), view.shape or ())
            return self.terms.moved(term, [step], origin)
        return self.terms.make(Mark("view", (view.shape, view.dtype)), (term,), view, origin)

    def outputs(self, node: NodeOp, args: Sequence[Term], origin: str) -> list[Term]:
        make, types = self.terms.make, [output.type for output in node.outputs]
        if isinstance(node, ConstantLikeOp):
            return [self._constant(node, node.value, origin)]
        is_static = bool(args) and args[0].static_shape is not None
        if is_static and (steps := steps_of(node)) is not None:
            return [self.terms.moved(args[0], steps, origin)]
        if is_static and (filled := _filled(node)) is not None:
            return [self._constant(node, filled, origin)]
        is_reshape = is_static and len(types) == 1 and types[0].size and _is_as_declared(node, args)
        if (node.only_forwards or is_reshape or _is_idle_cast(node)) and len(types) == 1 and args:
            return [self.viewed(args[0], types[0], origin)]
        if is_static and _is_broadcast_as_declared(node, args):
            return [self.terms.broadcast(args[0], types[0].shape or (), origin)]
        call = kernels.Call.of(node) if kernels.has_kernel(node) else None
        signature = self.signature(node)
        return [
            make(Op(signature, index), tuple(args), type, origin, call)
            for index, type in enumerate(types)
        ]


def _filled(node: NodeOp) -> DenseAttr | None:
    """ZerosLike and its kin give constants, so sampling need not compute their inputs."""
    if not (node.has(Trait.READS_ONLY_SHAPES) and node.has(Trait.ELEMENTWISE)):
        return None
    given, type = node.input_type(0), node.outputs[0].type
    is_small = type.size is not None and type.size <= _MAX_FILLED and type.shape == given.shape
    if not (is_small and {given.dtype, type.dtype} <= PLAIN and kernels.has_kernel(node)):
        return None
    zeros = np.zeros(given.shape or (), numpy_dtype(given.dtype))
    return to_dense(kernels.evaluate(kernels.Call.of(node), [zeros])[0], type)


def _is_idle_cast(node: NodeOp) -> bool:
    if node.kind != "Cast" or not kernels.has_kernel(node):
        return False
    given, type = node.input_type(0), node.outputs[0].type
    return type.dtype is DType.FLOAT and given.is_like(type) and is_plain(type.layout)


def _is_as_declared(node: NodeOp, args: Sequence[Term]) -> bool:
    """Whether it is a reshape to its own type. Axes that a loop hands in cannot be sampled."""
    if node.kind == "Reshape":
        return _may_give(args[1:], node.outputs[0].type)
    return len(args) == 2 and not args[1].is_shape_code and node.has(Trait.ONLY_RESHAPES)


def _is_broadcast_as_declared(node: NodeOp, args: Sequence[Term]) -> bool:
    if not node.has(Trait.ONLY_BROADCASTS) or not kernels.has_kernel(node):
        return False
    given, type = node.input_type(0), node.outputs[0].type
    if args[1].is_shape_code or type.size is None or not is_plain(type.layout):
        return False
    old, new = given.shape or (), type.shape or ()
    pairs = zip(reversed(old), reversed(new), strict=False)
    return len(old) <= len(new) and all(a in (1, b) for a, b in pairs)


def _may_give(shapes: Sequence[Term], declared: TensorType) -> bool:
    """False if a literal shape contradicts the type that a Reshape declares, or code must tell."""
    if not shapes or not isinstance(literal := shapes[0].source, DenseAttr):
        return not (shapes and shapes[0].is_shape_code)
    if literal.type.dtype not in (DType.INT32, DType.INT64):
        return False
    asked, dims = literal.elements() or (), declared.shape or ()
    return len(asked) == len(dims) and all(
        a in (-1, 0, b) for a, b in zip(asked, dims, strict=True)
    )
