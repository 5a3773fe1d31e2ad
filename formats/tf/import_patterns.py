"""How the nodes of one template stand in the IR: as GE's alias of their op, or as a FrameworkOp."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from xdsl.ir import Attribute

from ...dialects.definitions import Definition, Misfit, Trait, definition_of, expect
from ...dialects.definitions.attribute_values import checked_value, from_ir, to_ir
from ...dialects.definitions.signatures import port_names
from ...dialects.dtypes import ALL_FLOATS, PLAIN, DType
from ...dialects.ir.attributes import DTypeAttr
from ...dialects.ir.literals import to_attribute
from ...dialects.ir.ports import REF_PORT_INDEX, Port, PortsAttr
from .aliases import ALIASES, FILTER, IDLE_ATTRIBUTES, IMAGE, Settings, TfAlias

REAL_OR_BOOL = PLAIN | ALL_FLOATS
_WITHOUT_HANDLES = REAL_OR_BOOL | {DType.STRING, DType.COMPLEX64, DType.COMPLEX128}
_COPY_ANY_ELEMENTS = {
    *("Concat", "ConcatV2", "Gather", "GatherV2", "Pack"),
    *("Slice", "StridedSlice", "Tile", "Transpose", "Unpack"),
}
_FILTER_LAYOUTS = {"NHWC": "HWCN", "NCHW": "HWCN", "NDHWC": "DHWCN", "NCDHW": "DHWCN"}


class Argument(NamedTuple):
    """One input or output."""

    name: str
    dtype: DType
    is_ref: bool


class ImportPattern(NamedTuple):
    op_type: str
    attributes: dict[str, Attribute]
    ports: PortsAttr | None
    """None if the op has no definition. Only its edges then tell its inputs and outputs."""
    alias: TfAlias | None = None
    """For a pattern that holds only where the node fits the definition of its type."""
    layouts: tuple[str | None, ...] = ()
    """As in `TfAlias`, but spelled out."""


def alias_pattern(
    op: str,
    attributes: Mapping[str, Attribute],
    inputs: Sequence[Argument],
    outputs: Sequence[Argument],
) -> ImportPattern | None:
    """None if GE has no alias of the op with these attributes and element types."""
    if (alias := ALIASES.get(op)) is None or (definition := definition_of(alias.op_type)) is None:
        return None
    if not _takes_elements(definition, {argument.dtype for argument in (*inputs, *outputs)}):
        return None
    settings = {alias.renamed.get(name, name): from_ir(attr) for name, attr in attributes.items()}
    try:
        kept_inputs = inputs[: alias.adapt(settings) if alias.adapt else None]
        own = ge_attributes(definition, {**settings, **alias.added})
        layouts = _layouts(alias, settings)
    except Misfit:
        return None
    ports = ge_ports(definition.name, kept_inputs, outputs)
    return ImportPattern(alias.op_type, own, ports, alias, layouts)


def _takes_elements(definition: Definition[Any], dtypes: set[DType]) -> bool:
    """Whether the op is known to treat these element types as TensorFlow does."""
    if Trait.PURE not in definition.traits or Trait.READS_ONLY_SHAPES in definition.traits:
        return dtypes <= _WITHOUT_HANDLES or definition.name.startswith("TensorArray")
    copies = Trait.ONLY_RESHAPES in definition.traits or definition.name in _COPY_ANY_ELEMENTS
    return dtypes <= (_WITHOUT_HANDLES if copies else REAL_OR_BOOL)


def ge_attributes(definition: Definition[Any], settings: Settings) -> dict[str, Attribute]:
    """In the kinds that the op declares. As in GE, `T` and its like stay."""
    declared, attributes = definition.signature.attributes, dict[str, Attribute]()
    for name, value in sorted(settings.items()):
        if name in declared:
            attributes[name] = to_ir(declared[name], checked_value(declared[name], value))
        elif isinstance(value, DType):
            attributes[name] = DTypeAttr(value)
        elif name != "T":  # Or else a list of the types of the inputs.
            expect(changes_nothing(name, value), f"GE's op has no attribute {name}")
    return attributes


def changes_nothing(name: str, value: object) -> bool:
    return value in IDLE_ATTRIBUTES.get(name, ())


def _layouts(alias: TfAlias, settings: Settings) -> tuple[str | None, ...]:
    if not alias.layouts:
        return ()
    images = settings.get("data_format", "NHWC")
    expect(images in _FILTER_LAYOUTS, f"GE has no images in {images}")
    spelled = {IMAGE: images, FILTER: _FILTER_LAYOUTS[images], None: None}
    return tuple([spelled[kind] for kind in alias.layouts])


def ge_ports(op_type: str, inputs: Sequence[Argument], outputs: Sequence[Argument]) -> PortsAttr:
    """With the names of GE's op, where it is defined and has room for all the ports."""
    definition = definition_of(op_type)
    if definition is not None and definition.form != "declared":
        input_names = port_names(definition.signature.inputs, len(inputs))
        output_names = port_names(definition.signature.outputs, len(outputs))
        if (len(input_names), len(output_names)) == (len(inputs), len(outputs)):
            inputs, outputs = _named(inputs, input_names), _named(outputs, output_names)
    return ports_of(op_type, inputs, outputs)


def _named(arguments: Sequence[Argument], names: Sequence[str]) -> list[Argument]:
    return [each._replace(name=name) for each, name in zip(arguments, names, strict=True)]


def ports_of(op: str, inputs: Sequence[Argument], outputs: Sequence[Argument]) -> PortsAttr:
    """In GE a ref is an input that is named like the output that hands it on, or is marked."""
    # GE does not count the ports of RefSwitch and its like as refs: they write nothing.
    takes_refs = (known := definition_of(op)) is None or not known.forwards_ref
    refs = [index for index, argument in enumerate(inputs) if argument.is_ref and takes_refs]
    handing_on = [index for index, argument in enumerate(outputs) if argument.is_ref]
    pairs = dict(zip(handing_on, refs, strict=False))
    input_ports = [Port(argument.name) for argument in inputs]
    for index in refs[len(pairs) :]:
        input_ports[index] = input_ports[index].with_attr(REF_PORT_INDEX, to_attribute([index]))
    input_names = {argument.name for argument in inputs}
    output_ports: list[Port] = []
    for index, (name, _, _) in enumerate(outputs):
        while name in input_names:
            name += "_out"
        output_ports.append(Port(inputs[pairs[index]].name if index in pairs else name))
    return PortsAttr.of(input_ports, output_ports)
