"""How a node fits the definition of its type, or why it does not."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import Any, NamedTuple

from xdsl.ir import Attribute

from ..dtypes import ALL_FLOATS, INTEGER_RANGES, DType
from ..ir.attributes import DenseAttr, DTypeAttr
from ..ir.layouts import is_plain
from ..ir.literals import to_python
from ..ir.ports import PortsAttr
from ..ir.types import UNKNOWN_DIM, TensorType
from ..support.cached import cached_field
from .attribute_values import from_ir, spelled
from .definition import Definition
from .expressions import Expr, Leaf, apply_op, constant
from .facts import Facts, Misfit, NotKnown, expect
from .packing import is_rearranged, packed, stored_shape, unpacked
from .signatures import Mark, port_of_each
from .traits import Trait


class Edge(NamedTuple):
    """One end of an edge, as a node declares it."""

    stored: TensorType
    logical: TensorType | None
    """None for a packed tensor whose origin is not recorded."""
    value: DenseAttr | None = None
    """For an input, the data of a small constant."""
    axes: str = ""
    """The axes that a logical tensor of too low a rank has, if they are not the usual ones."""


class Fit:
    """A node as an application of its definition. It stays valid when the graph changes.

    Making one raises `Misfit` for ports and attributes that the definition does not have, and
    `check` for types that it does not give.
    """

    def __init__(
        self,
        definition: Definition[Any],
        ports: PortsAttr,
        attributes: Mapping[str, Attribute],
        inputs: Sequence[Edge],
        outputs: Sequence[Edge],
        is_compiled: bool,
    ) -> None:
        if axes := definition.options.get("output_axes"):
            outputs = [edge._replace(axes=edge.axes or axes) for edge in outputs]
        self.definition, self.inputs, self.outputs = definition, inputs, outputs
        self.is_compiled = is_compiled
        self._connected = ports.connected
        given = _own_attributes(definition, attributes, is_compiled)
        self._unfed = _unfed_operands(definition, ports, given)
        self.attributes = definition.completed_attributes(
            given | self._implied_attributes(given), len(self._unfed)
        )
        _check_aliases(definition, attributes, self.attributes)
        self.is_on_stored = self._works_on_stored_tensors()
        self.derived: dict[object, Any] = {}
        """What others have worked out from it, which lasts as long as it does."""

    @property
    def has_meaning(self) -> bool:
        """False where the op counts axes of a packed tensor whose logical shape is not recorded."""
        return self.is_on_stored or all(edge.logical is not None for edge in self.inputs)

    @cached_field
    def settings(self) -> list[bool]:
        """For each connected input, whether the definition may ask for its elements."""
        ports = port_of_each(self.definition.signature.inputs, len(self._unfed))
        return [port < len(ports) and bool(ports[port].marks) for port in self._connected]

    def apply(self, operands: Sequence[Expr]) -> list[Expr]:
        """The node's results from its connected operands, all as they are stored."""
        if self.is_on_stored:
            return self.apply_logical(operands)
        if not self.has_meaning:
            layout = next(e.stored.layout for e in self.inputs if not e.logical)
            raise NotKnown(f"its {layout} tensors need an origin_shape and an origin_format")
        pairs = zip(operands, self.inputs, strict=True)
        results = self.apply_logical(
            [unpacked(x, edge.logical or edge.stored, edge.axes) for x, edge in pairs]
        )
        # The new values of written inputs come first, and are stored as those inputs are.
        edges = [*self._written_edges(), *self.outputs[self.definition.ref_output_count :]]
        return [
            packed(result, _axis_names(result, edge), edge.stored, edge.axes)
            for result, edge in zip(results, edges, strict=False)
        ]

    def apply_logical(self, operands: Sequence[Expr]) -> list[Expr]:
        """Like `apply`, but on the tensors that the definition speaks of."""
        by_port = list(self._unfed)
        for port, operand in zip(self._connected, self._converted(operands), strict=True):
            by_port[port] = operand
        results = self.definition.apply_checked(by_port, self.attributes).results
        if self.definition.written_ports or not self.is_compiled:
            return list(results)
        pairs = zip(results, self.outputs, strict=False)
        return [_in_compiled_type(result, edge.stored.dtype) for result, edge in pairs]

    def output_facts(self, operands: Sequence[Expr]) -> list[Facts]:
        """What `apply_logical` tells of each output. One that hands on a ref is like that input."""
        return self._of_outputs(operands, self.apply_logical(operands))

    def _of_outputs(self, operands: Sequence[Expr], results: Sequence[Expr]) -> list[Facts]:
        if not self.definition.written_ports:
            return list(results)
        results = results[len(self.definition.written_ports) :]
        written = [self._connected.index(port) for port in self.definition.written_ports]
        refs = [operands[operand].with_elements(None) for operand in written]
        return [*refs[: self.definition.ref_output_count], *results]

    @lru_cache(maxsize=1)  # noqa: B019  Rules ask right after the check.
    def on_leaves(self, as_stored: bool) -> tuple[Sequence[Expr], Sequence[Expr]]:
        """A leaf for each input, with its index, and what `apply_logical` makes of them."""
        leaves = [
            Leaf(Facts.of(edge.stored if as_stored else self._seen(edge), edge.value), index)
            for index, edge in enumerate(self.inputs)
        ]
        return leaves, self.apply_logical(leaves)

    def check(self) -> None:
        """Hold the declared types of the outputs to the definition."""
        if not self.has_meaning:
            self.definition.check_operands(self._placeholders())
            return
        is_stored = self.is_on_stored or all(self._seen(e) is e.stored for e in self.inputs)
        results = self._of_outputs(*self.on_leaves(is_stored))
        if len(results) != len(self.outputs):
            if self.definition.repeats_output:
                is_enough = all(result.shape is None for result in results)
            else:
                is_enough = 0 < len(self.outputs) < len(results)
            expect(is_enough, f"it gives {_outputs(len(results))}, not {len(self.outputs)}")
        for index, (result, edge) in enumerate(zip(results, self.outputs, strict=False)):
            with suppress(NotKnown):
                self._check_output(result, edge, f"output {index}" if index else "its result")

    def _check_output(self, result: Facts, edge: Edge, what: str) -> None:
        declared, given = edge.stored, result.dtype
        if DType.UNDEFINED not in (given, declared.dtype) and given is not declared.dtype:
            raise Misfit(f"{what} has {given.spelling} elements, not {declared.dtype.spelling}")
        shape = result.dims
        if not self.is_on_stored:
            logical = Facts(given, shape, _axis_names(result, edge))
            shape = stored_shape(logical, declared, axes=edge.axes)
        if declared.shape is None or declared.shape == shape:
            return
        if self.is_compiled and declared.size == 1 == result.size:
            return  # GE's compiler stores a scalar as a vector of one.
        pairs = zip(shape, declared.shape, strict=False)
        is_other = any(isinstance(a, int) and b not in (a, UNKNOWN_DIM) for a, b in pairs)
        if is_other or len(shape) != len(declared.shape):
            wanted = ", ".join("?" if dim == UNKNOWN_DIM else str(dim) for dim in declared.shape)
            raise Misfit(f"{what} has the shape {list(shape)}, not [{wanted}]")

    def _seen(self, edge: Edge) -> TensorType:
        """The type that the definition gets for an input."""
        stored, logical = edge.stored, edge.logical
        if self.is_on_stored or logical is None:
            return stored
        if is_rearranged(stored.layout, logical.layout):
            return logical
        return stored.replace(layout=logical.layout)

    def _placeholders(self) -> list[Facts | None]:
        by_port: list[Facts | None] = list(self._unfed)
        for port, edge in zip(self._connected, self.inputs, strict=True):
            by_port[port] = Facts(edge.stored.dtype, None)
        return by_port

    def _written_edges(self) -> list[Edge]:
        return [self.inputs[self._connected.index(port)] for port in self.definition.written_ports]

    def _works_on_stored_tensors(self) -> bool:
        traits, edges = self.definition.traits, (*self.inputs, *self.outputs)
        if Trait.IGNORES_LAYOUT in traits:
            return True
        if Trait.ELEMENTWISE not in traits:
            return False
        return not (_need_unpacking(edges) or _need_unpacking(self.inputs))

    def _implied_attributes(self, given: Mapping[str, Any]) -> dict[str, Any]:
        """Those that the node's outputs tell."""
        implied: dict[str, Any] = {}
        signature, first = self.definition.signature, self.outputs[:1]
        has_dtype = any(edge.stored.dtype is not DType.UNDEFINED for edge in first)
        for name, attribute in signature.attributes.items():
            if not (marks := attribute.marks):
                continue
            if Mark.OUTPUT_COUNT in marks and name not in given:
                implied[name] = len(self.outputs) - len(signature.outputs) + 1
            elif Mark.DECLARED in marks and first:
                is_stored = Trait.IGNORES_LAYOUT in self.definition.traits
                implied[name] = (None if is_stored else first[0].logical) or first[0].stored
            # GE's compiler changes element types, and leaves such attributes as they were.
            elif Mark.RESULT_TYPE in marks and (name not in given or self.is_compiled):
                implied[name] = first[0].stored.dtype if has_dtype else given.get(name)
        return implied

    def _converted(self, operands: Sequence[Expr]) -> Sequence[Expr]:
        """The operands in the element type that the node computes in."""
        if not self.is_compiled and Trait.MAY_WIDEN not in self.definition.traits:
            return operands
        data = {index for index, is_setting in enumerate(self.settings) if not is_setting}
        dtypes = {operands[index].dtype for index in data}
        result = self.outputs[0].stored.dtype if self.outputs else DType.UNDEFINED
        if Trait.MAY_WIDEN in self.definition.traits and _is_widened(dtypes, result):
            common = result
        elif self.is_compiled and len(dtypes & ALL_FLOATS) > 1:
            common, dtypes = DType.FLOAT, dtypes & ALL_FLOATS  # A chip's kernels mix f16 and f32.
        else:
            return operands
        return [
            _cast(x, common) if index in data and x.dtype in dtypes else x
            for index, x in enumerate(operands)
        ]


def _need_unpacking(edges: Sequence[Edge]) -> bool:
    """Whether tensors are packed in different ways, and all say what they stand for."""
    layouts = {edge.stored.layout for edge in edges if edge.stored.size != 1}
    is_mixed = len(layouts) > 1 and not all(map(is_plain, layouts))
    return is_mixed and all(edge.logical is not None for edge in edges)


def _axis_names(result: Facts, edge: Edge) -> str:
    """The layout of a logical result, which its node knows better than its definition."""
    return result.layout if edge.logical is None else edge.logical.layout


def _is_widened(dtypes: set[DType], result: DType) -> bool:
    if result not in ALL_FLOATS or dtypes <= {result}:
        return False
    narrower = {dtype for dtype in ALL_FLOATS if (dtype.bits or 0) < (result.bits or 0)}
    return dtypes <= narrower | {result} or (len(dtypes) == 1 and dtypes <= INTEGER_RANGES.keys())


def _cast(x: Expr, dtype: DType) -> Expr:
    return x if x.dtype is dtype else apply_op("Cast", x, dst_type=dtype)


def _in_compiled_type(result: Expr, declared: DType) -> Expr:
    """GE's compiler picks the width of each result, but not whether it is a float."""
    kinds = (ALL_FLOATS, INTEGER_RANGES)
    is_alike = any(result.dtype in kind and declared in kind for kind in kinds)
    return _cast(result, declared) if is_alike else result


def _outputs(count: int) -> str:
    return f"{count} output{'s' * (count != 1)}"


def _own_attributes(
    definition: Definition[Any], attributes: Mapping[str, Attribute], is_compiled: bool
) -> dict[str, Any]:
    """A node's attributes as Python values, without those that are known to mean nothing here."""
    options, declared = definition.options, definition.signature.attributes
    if attributes.keys() <= declared.keys():
        return {name: from_ir(attribute) for name, attribute in attributes.items()}
    notes = (*options.get("notes", "").split(), *options.get("aliases", ()))
    idle = options.get("idle", {})

    def is_note(name: str, attribute: Attribute) -> bool:
        if name in idle:
            value, honoured = from_ir(attribute), " or ".join(map(spelled, idle[name]))
            expect(value in idle[name], f"{name} must be {honoured}, not {spelled(value)}")
            return True
        return name in notes or _is_leftover(name, attribute, is_compiled)

    return {
        name: from_ir(attribute)
        for name, attribute in attributes.items()
        if name in declared or not (definition.role or is_note(name, attribute))
    }


def _check_aliases(
    definition: Definition[Any], attributes: Mapping[str, Attribute], values: Mapping[str, Any]
) -> None:
    for alias, name in definition.options.get("aliases", {}).items():
        if alias in attributes and (value := from_ir(attributes[alias])) != values[name]:
            raise Misfit(
                f"GE goes by {name}, which is {spelled(values[name])}, "
                f"and not by {alias} = {spelled(value)}"
            )


def _unfed_operands(
    definition: Definition[Any], ports: PortsAttr, attributes: dict[str, Any]
) -> list[Expr | None]:
    """A place for each port. GE may turn a constant input into an attribute of the same name."""
    declared, repeats = definition.signature.inputs, definition.repeats_input
    count = ports.connected[-1] + 1 if ports.connected else 0
    operands: list[Expr | None] = [None] * (count if repeats else max(count, len(declared)))
    names = [port.name for port in declared]
    for index, port in enumerate(() if repeats else declared):
        own_name = ports.data.inputs[index].name if index < count else ""
        if port.kind == "optional" and own_name in names and own_name != port.name:
            raise Misfit(f"input {index} is {port.name}, not {own_name}; add 'unset {port.name}'")
        if Mark.INTEGERS in port.marks and port.name not in definition.signature.attributes:
            value = attributes.pop(port.name, None)
            if value is not None and index not in ports.connected:
                operands[index] = constant(value, DType.INT64)
    return operands


# GE's converters and its compiler leave these attributes on nodes of any type, to no effect. They
# count only on an op that does not declare them. Those of one op are its definition's `notes`.
_FROM_CONVERTERS = """
    format node_def original_op_names original_type use_cudnn_on_gpu version"""
_COMPILER_HISTORY = """
    fusion_scope has_infered_verified isNeedInfer judge_match_idx lx_fusion_pass need_re_precompile
    no_need_constant_folding partially_supported pass_name_ub support_fixpipe_ability
    to_be_deleted"""
_TYPES_AGAIN = """
    broacast_real_dim_cnt input_src_format_int nc1hwc0_to_nchw nchw_to_nc1hwc0
    output_src_format_int"""
_KERNEL_LAUNCH = """
    bin_file_path customized_op_def funcName json_file_path kernelSo kernel_meta_parent_dir
    local_memory_size opKernelLib op_unique_key ops_json_path ops_path_name_prefix"""
_MEMORY_PLAN = """
    atomic_input_index continuous_input_alloc need_gentask_atomic no_reuse_mem_flag
    sub_node_workspace_info workspaceSize"""

_LEFTOVERS = frozenset(
    f"{_FROM_CONVERTERS} {_COMPILER_HISTORY} {_TYPES_AGAIN} {_KERNEL_LAUNCH} {_MEMORY_PLAN}".split()
)

_IDLE_VALUES = {"alpha": 1, "beta": 0, "relu_flag": False}
"""Old kernels compute `alpha * result + beta * output`, and may apply a Relu to that."""


def _is_leftover(name: str, attribute: Attribute, is_compiled: bool) -> bool:
    # TensorFlow's `T`, `Tidx` and the like repeat what the element types were at first.
    if name[:1] == "_" or name in _LEFTOVERS or isinstance(attribute, DTypeAttr):
        return True
    if name.endswith("_pattern"):  # The kind of a kernel, under the name of its node.
        return True
    return is_compiled and name in _IDLE_VALUES and to_python(attribute) == _IDLE_VALUES[name]
