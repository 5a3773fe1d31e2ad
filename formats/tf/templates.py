"""What a NodeDef and its op's definition say about a node, apart from its name and edges."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from xdsl.ir import Attribute

from ...dialects.definitions.attribute_values import from_ir
from ...dialects.definitions.registry import types_with
from ...dialects.definitions.traits import FRAME_CHANGES, Role
from ...dialects.dtypes import DType
from ...dialects.frameworks.tf_conventions import NODE_DEF, NODE_DEF_CHECKSUMS
from ...dialects.ir.attributes import BufferAttr, DenseAttr, DTypeAttr, ListAttr
from ...dialects.ir.literals import TRUE, as_int, new_string, quote, to_python
from ...dialects.ir.node import STATELESS
from ...dialects.ir.ports import MetaAttr
from ..errors import FormatError
from ..ge.node_defs import checksums
from .api import Message, registered_op, v1
from .import_patterns import (
    Argument,
    ImportPattern,
    alias_pattern,
    changes_nothing,
    ge_ports,
    ports_of,
)
from .values import Converter, dtype_of

MAX_PORTS = 100_000
"""How many inputs, or outputs, one node may have."""

_MAX_SHARED_BYTES = 4096
_DEVICE = "_tf_device"


FRAMEWORK_OP = "FrameworkOp"

_STRUCTURAL = {
    **{name: name for name in types_with(*FRAME_CHANGES)},
    **{name: name for name in ("Switch", "Merge", "RefMerge", "LoopCond", "Identity", "NoOp")},
    **{name + version: name for name in types_with(Role.STACK) for version in ("", "V2")},
    **dict.fromkeys(("Variable", "VariableV2"), "Variable"),
    "Placeholder": "Data",
    "RefSwitch": FRAMEWORK_OP,
}

_IMPURE_PREFIXES = ("Placeholder", "Assert", "Check", "Print", "Debug", "_")
_IMPURE = frozenset({"Abort", "ControlTrigger", "EnsureShape", "ReadFile", "MatchingFiles"})
"""Their definitions call them stateless, but they take input, check, print or steer."""


@dataclass(eq=False)
class NodeDefTemplate:
    """What nodes share if they differ only in name, edges and bookkeeping."""

    op: str
    op_type: str
    """That of a structural op, and FrameworkOp for any other, even if it has an alias."""
    attributes: dict[str, Attribute]
    is_defined: bool = False
    """If not, only its edges tell its inputs and outputs."""
    is_function: bool = False
    is_stateless: bool = False
    inputs: list[Argument] = field(default_factory=lambda: [])
    outputs: list[Argument] = field(default_factory=lambda: [])
    wire: bytes = b""
    """The NodeDef without its name, edges and bookkeeping. A Const of plain data has none."""
    has_shape_function: bool = False
    """One that can be trusted."""
    expanded_bytes: int = 0

    @cached_property
    def pattern(self) -> ImportPattern:
        """What its nodes become, if they fit it."""
        arguments = self.inputs, self.outputs
        if self.op_type != FRAMEWORK_OP:
            own = {k: v for k, v in self.attributes.items() if not changes_nothing(k, from_ir(v))}
            return ImportPattern(self.op_type, own, ge_ports(self.op_type, *arguments))
        is_op = self.is_defined and not self.is_function
        alias = alias_pattern(self.op, self.attributes, *arguments) if is_op else None
        return alias or self.framework_pattern

    @cached_property
    def framework_pattern(self) -> ImportPattern:
        attributes = {**self.attributes, "original_type": new_string(self.op)}
        if self.is_stateless:
            attributes[STATELESS] = TRUE
        ports = ports_of(self.op, self.inputs, self.outputs) if self.is_defined else None
        return ImportPattern(FRAMEWORK_OP, attributes, ports)

    @cached_property
    def node_def_notes(self) -> dict[str, Attribute]:
        noted = checksums(self.framework_pattern.attributes, ["original_type", *self.attributes])
        return {NODE_DEF: BufferAttr(self.wire), NODE_DEF_CHECKSUMS: noted}


class NodeDefTemplates:
    def __init__(self, op_list: Iterable[Message], functions: Iterable[Message]) -> None:
        self._functions = {function.signature.name: function.signature for function in functions}
        self._definitions = {definition.name: definition for definition in op_list}
        self._converter = Converter()
        self._templates: dict[bytes, NodeDefTemplate] = {}
        self._known: dict[bytes, tuple[NodeDefTemplate, MetaAttr | None, int]] = {}

    def of(self, node: Message) -> tuple[NodeDefTemplate, MetaAttr | None]:
        """The template and the bookkeeping of a NodeDef, which is taken apart for them."""
        for name in ("name", "input", "experimental_debug_info", "experimental_type"):
            node.ClearField(name)
        if node.op == "Const" and _is_large(node):
            meta = self._take_bookkeeping(node)
            return self._new(node), meta
        key, converter = node.SerializeToString(deterministic=True), self._converter
        if (known := self._known.get(key)) is not None:
            converter.charge(known[2])  # A writer gives each node a copy.
            return known[:2]
        expanded_before, meta = converter.expanded_bytes, self._take_bookkeeping(node)
        bare = node.SerializeToString(deterministic=True)
        if (template := self._templates.get(bare)) is None:
            template = self._templates[bare] = self._new(node)
        else:
            converter.charge(template.expanded_bytes)
        self._known[key] = template, meta, converter.expanded_bytes - expanded_before
        return template, meta

    def _take_bookkeeping(self, node: Message) -> MetaAttr | None:
        notes: dict[str, Attribute] = {_DEVICE: new_string(node.device)} if node.device else {}
        node.ClearField("device")
        for name in sorted(name for name in node.attr if name.startswith("_")):
            if name != STATELESS:
                notes[name] = self._converter.attribute(name, node.attr[name])
            del node.attr[name]
        return MetaAttr.of({}, notes)

    def _new(self, node: Message) -> NodeDefTemplate:
        op: str = node.op
        if not op:
            raise FormatError("it names no op")
        definition = self._functions.get(op) or self._definitions.get(op) or registered_op(op)
        declared = {attr.name: attr for attr in definition.attr} if definition else {}
        values = {n: a.default_value for n, a in declared.items() if a.HasField("default_value")}
        values.update(node.attr)
        converter, expanded_before = self._converter, self._converter.expanded_bytes
        attributes: dict[str, Attribute] = {}
        for name in sorted(name for name in values if not name.startswith("_")):
            declared_type = declared[name].type if name in declared else ""
            attributes[name] = converter.attribute(name, values[name], declared_type)
        template = NodeDefTemplate(op, FRAMEWORK_OP, attributes, definition is not None)
        template.expanded_bytes = converter.expanded_bytes - expanded_before
        if definition is not None:
            template.inputs = _arguments(definition.input_arg, attributes)
            template.outputs = _arguments(definition.output_arg, attributes)
            template.is_function = op in self._functions
            if not template.is_function:
                _classify(template, definition)
        if template.op_type != "Const":
            bare = v1.NodeDef(op=op, attr={name: values[name] for name in attributes})
            template.wire = bare.SerializeToString(deterministic=True)
        return template


def _is_large(constant: Message) -> bool:
    """Judged by its shape, since protobuf measures a message by serializing it."""
    size = 1
    for dim in constant.attr["value"].tensor.tensor_shape.dim:
        size = min(size * abs(dim.size), _MAX_SHARED_BYTES)
    return size == _MAX_SHARED_BYTES


def _classify(template: NodeDefTemplate, definition: Message) -> None:
    attributes, outputs = template.attributes, template.outputs
    dtypes = [argument.dtype for argument in (*template.inputs, *outputs)]
    template.op_type = _ge_type(definition, attributes)
    if template.op_type == "Const":
        value = attributes["value"]
        if not isinstance(value, DenseAttr) or dtypes != [value.type.dtype]:
            raise FormatError("its value does not have its dtype")
        return
    takes_ref = any(argument.is_ref for argument in template.inputs)
    template.has_shape_function = not (
        takes_ref or _calls_function(definition) or template.op == "Const"
    )
    template.is_stateless = _is_stateless(definition, dtypes)


def _arguments(args: Iterable[Message], attributes: Mapping[str, Attribute]) -> list[Argument]:
    """One for each port: an argument that is a list gives `name0`, `name1` and so on."""
    arguments: list[Argument] = []
    for arg in args:
        if arg.type_list_attr:
            dtypes = _dtype_list(attributes, arg.type_list_attr)
        else:
            attr = attributes.get(arg.type_attr) if arg.type_attr else DTypeAttr(dtype_of(arg.type))
            if not isinstance(attr, DTypeAttr):
                raise FormatError(f"attribute {quote(arg.type_attr)} must be a type")
            count = as_int(attributes.get(arg.number_attr)) if arg.number_attr else 1
            if count is None or not 0 <= count <= MAX_PORTS:
                raise FormatError(f"attribute {quote(arg.number_attr)} must be 0 to {MAX_PORTS}")
            dtypes = [attr.data] * count
        is_list = arg.type_list_attr or arg.number_attr
        arguments += [
            Argument(f"{arg.name}{index if is_list else ''}", dtype, arg.is_ref)
            for index, dtype in enumerate(dtypes)
        ]
        if len(arguments) > MAX_PORTS:
            raise FormatError(f"it has more than {MAX_PORTS} ports")
    return arguments


def _dtype_list(attributes: Mapping[str, Attribute], name: str) -> list[DType]:
    attr = attributes.get(name)
    match attr.data.items if isinstance(attr, ListAttr) else to_python(attr):
        case [*items] if all(isinstance(item, DTypeAttr) for item in items):  # pyright: ignore
            return [item.data for item in items]  # pyright: ignore
        case _:
            raise FormatError(f"attribute {quote(name)} must be a list of types")


def _ge_type(definition: Message, attributes: Mapping[str, Attribute]) -> str:
    """The type of a structural op, or of one that takes a ref. Others may have an alias."""
    name: str = definition.name
    if name in _STRUCTURAL:
        return _STRUCTURAL[name]
    if name == "Const" and isinstance(attributes.get("value"), DenseAttr):
        return name
    if any(arg.is_ref for arg in definition.input_arg):
        return name
    return FRAMEWORK_OP


def _calls_function(definition: Message) -> bool:
    return any("func" in attr.type for attr in definition.attr)


def _is_stateless(definition: Message, dtypes: Sequence[DType]) -> bool:
    return not (
        definition.is_stateful
        or any(arg.is_ref for arg in (*definition.input_arg, *definition.output_arg))
        or DType.RESOURCE in dtypes
        or _calls_function(definition)
        or definition.name in _IMPURE
        or definition.name.startswith(_IMPURE_PREFIXES)
    )
