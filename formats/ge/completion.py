"""What GE needs of a node and the IR leaves out, as far as the node and its definition tell."""

from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from xdsl.ir import Attribute

from ...dialects.definitions import Definition, Misfit, definition_of
from ...dialects.definitions.attribute_values import checked_value, from_ir, to_ir
from ...dialects.definitions.signatures import (
    AttributeDefinition,
    Mark,
    OpSignature,
    port_names,
    port_of_each,
    repeat_count,
)
from ...dialects.dtypes import DType
from ...dialects.ir.attributes import Descriptor, DTypeAttr
from ...dialects.ir.bookkeeping import descriptors_of
from ...dialects.ir.layouts import split_layout
from ...dialects.ir.literals import TRUE, as_text, to_attribute
from ...dialects.ir.node import NodeOp
from ...dialects.ir.ports import NO_ENTRIES, MetaAttr, Port
from ...dialects.support.identity_cache import cached_by_identity

FED_TYPES = ("Data", "RefData")
"""atc reads the shape of these from an input that nothing is connected to."""

_IS_IMPLIED = "_layout_is_implied"
_IMPLIED_LAYOUT = MetaAttr.of({}, {_IS_IMPLIED: TRUE})
"""On a descriptor that is ND in the IR. It is ours, and GE ignores it."""

_ONE_SPELLING = ("Tensor", "String")
_DECIDING_NAMES = {"TransData": ("src_format", "dst_format", "group")}

_Names = tuple[str, ...]


class Description(NamedTuple):
    """All that a file says of a node, but for its name, its edges and its bookkeeping."""

    op_type: str
    attributes: Mapping[str, Attribute]
    inputs: Sequence[Descriptor]
    outputs: Sequence[Descriptor]

    @staticmethod
    def of(node: NodeOp) -> "Description":
        return Description(node.op_type, node.attributes, *descriptors_of(node))

    def with_attributes(self, more: Mapping[str, Attribute]) -> "Description":
        return self._replace(attributes={**self.attributes, **more}) if more else self


def completed(node: Description) -> Description:
    """The same object if it lacks nothing."""
    definition = definition_of(node.op_type)
    if definition is None or definition.form == "declared":
        return node
    if node.op_type in FED_TYPES:
        node = _with_fed_input(node)
    node = _with_port_names(node)
    if definition.signature.attributes:
        node = node.with_attributes(dict(_missing_attributes(node, definition.signature)))
    if _slides_window(definition) and "ND" in [t.layout for t, _ in (*node.inputs, *node.outputs)]:
        node = _with_image_layouts(node, definition.signature)
    return node


@lru_cache(maxsize=4096)
def deciding_attributes(op_type: str) -> tuple[str, ...]:
    """The only attributes that `completed` looks at."""
    definition = definition_of(op_type)
    declared = definition.signature.attributes.values() if definition else ()
    names = [each.name for each in declared if each.kind not in _ONE_SPELLING]
    return *names, *_DECIDING_NAMES.get(op_type, ()), "data_format"


def outline(descriptor: Descriptor) -> object:
    """All of a descriptor that decides if `completed` or `abridged` changes a node, unless fed."""
    type, port = descriptor
    shape, dtype, layout, _ = type.data
    return port.name, shape and len(shape), id(dtype), layout, port.meta and _is_implied(port.meta)


def _is_implied(meta: MetaAttr) -> bool:
    return _IS_IMPLIED in meta.data.attrs and meta == _IMPLIED_LAYOUT


def abridged(node: Description, has_usual_names: bool) -> Description:
    """Without the layouts and port names that only a file needs, if `completed` gives them back.

    A declared op `has_usual_names`, which the text does not show.
    """
    notes = [port.meta for _, port in (*node.inputs, *node.outputs) if port.meta is not None]
    if not all(map(_is_implied, notes)):
        return node
    names = _names(node.inputs), _names(node.outputs)
    # Equal names make a ref, and a name tells which input is unset.
    keeps_names = has_usual_names or not set(names[0]).isdisjoint(names[1])
    keeps_names = keeps_names or any(type.dtype is DType.UNDEFINED for type, _ in node.inputs)
    if not notes and (keeps_names or names != names_for_ge(node.op_type, *map(_blank, names))):
        return node

    def bare(descriptor: Descriptor) -> Descriptor:
        type, port = descriptor
        return Descriptor(
            type if port.meta is None else type.replace(layout="ND"),
            Port(port.name if keeps_names else "", attrs=port.attrs),
        )

    short = node._replace(inputs=[*map(bare, node.inputs)], outputs=[*map(bare, node.outputs)])
    return short if not notes or completed(short) == node else node


def _with_fed_input(node: Description) -> Description:
    if len(node.outputs) != 1 or len(node.inputs) > 1:
        return node
    type, port = node.outputs[0]
    if node.inputs and node.inputs[0].type.unnamed == type.unnamed:
        return node
    return node._replace(inputs=[Descriptor(type, Port("x", type, NO_ENTRIES, port.meta, False))])


def _names(side: Sequence[Descriptor]) -> _Names:
    return tuple([port.name for _, port in side])


def _blank(names: _Names) -> _Names:
    return ("",) * len(names)


def _with_port_names(node: Description) -> Description:
    own = _names(node.inputs), _names(node.outputs)
    names = names_for_ge(node.op_type, *own)
    if names == own:
        return node
    inputs, outputs = (
        [Descriptor(t, Port(name, *port[1:])) for (t, port), name in zip(*pair, strict=True)]
        for pair in zip((node.inputs, node.outputs), names, strict=True)
    )
    return Description(node.op_type, node.attributes, inputs, outputs)


@lru_cache(maxsize=4096)
def names_for_ge(op_type: str, inputs: _Names, outputs: _Names) -> tuple[_Names, _Names]:
    """The definition's names, unless the node's own say something else: a ref, or another order."""
    definition = definition_of(op_type)
    if definition is None or definition.form == "declared":
        return inputs, outputs
    sides: list[_Names] = []
    for own, ports in zip((inputs, outputs), definition.signature[:2], strict=True):
        names = tuple(port_names(ports, len(own)))
        is_moved = any(a != b and a in names for a, b in zip(own, names, strict=False))
        sides.append(own if is_moved or len(names) != len(own) else names)
    keeps_refs = _refs(inputs, outputs) <= _refs(*sides)
    return (sides[0], sides[1]) if keeps_refs else (inputs, outputs)


def _refs(inputs: _Names, outputs: _Names) -> set[tuple[int, int]]:
    places = {name: index for index, name in enumerate(outputs) if name}
    return {(index, places[name]) for index, name in enumerate(inputs) if name in places}


def _missing_attributes(
    node: Description, signature: OpSignature
) -> Iterator[tuple[str, Attribute]]:
    """Those that repeat what the edges say, and those that are not in GE's kind.

    Defaults stay out: GE fills them in before it infers shapes.
    """
    for name, declared in signature.attributes.items():
        if (given := node.attributes.get(name)) is not None:
            if (
                declared.kind not in _ONE_SPELLING
                and (proper := _in_kind(declared, given)) is not None
            ):
                yield name, proper
        elif declared.marks and (value := _implied(node, signature, declared.marks)) is not None:
            yield name, to_ir(declared, value)
    if node.op_type == "StackPop" and "elem_type" not in node.attributes:
        for type, _ in node.outputs:
            if type.dtype is not DType.UNDEFINED:
                yield "elem_type", DTypeAttr(type.dtype)
    if node.op_type == "TransData" and len(node.inputs) == len(node.outputs) == 1:
        ends = {"src_format": node.inputs[0].type, "dst_format": node.outputs[0].type}
        for name, type in ends.items():
            layout, groups = split_layout(type.layout)
            if name not in node.attributes:
                yield name, to_attribute(layout)
            if groups > 1 and node.attributes.keys().isdisjoint(("groups", "group")):
                yield "groups", to_attribute(groups)


@cached_by_identity
def _in_kind(declared: AttributeDefinition, given: Attribute) -> Attribute | None:
    """None if it is in its kind already, or cannot be."""
    try:
        proper = to_ir(declared, checked_value(declared, from_ir(given)))
    except Misfit:
        return None
    return None if proper == given else proper


def _implied(node: Description, signature: OpSignature, marks: Sequence[Mark]) -> object:
    if Mark.INPUT_COUNT in marks:
        return repeat_count(signature.inputs, len(node.inputs))
    if Mark.OUTPUT_COUNT in marks:
        return repeat_count(signature.outputs, len(node.outputs))
    if Mark.RESULT_TYPE in marks and node.outputs:
        dtype = node.outputs[0].type.dtype
        return None if dtype is DType.UNDEFINED else dtype
    return None


@lru_cache(maxsize=4096)
def _slides_window(definition: Definition[Any]) -> bool:
    """Whether it is a convolution or a pool."""
    inputs, _, attributes = definition.signature
    names = {*attributes, *[port.name for port in inputs]}
    return "data_format" in attributes and not names.isdisjoint(("strides", "stride"))


def _with_image_layouts(node: Description, signature: OpSignature) -> Description:
    """GE finds the axes of images and filters by their descriptors, and refuses ND."""
    from ...dialects.ops.convolutions import filter_layout
    from ...dialects.ops.windows import IMAGE_LAYOUTS

    ports = port_of_each(signature.inputs, len(node.inputs))
    if len(ports) != len(node.inputs):
        return node
    images = [
        index
        for index, port in enumerate(ports)
        if not port.marks and port.name not in ("filter", "bias", "offset_w")
    ]
    layout = node.inputs[images[0]].type.layout if images else None
    if layout == "ND":
        given = as_text(node.attributes.get("data_format"))
        layout = given or signature.attributes["data_format"].default
    if layout is None or not any(layout in choices for choices in IMAGE_LAYOUTS.values()):
        return node
    filters = filter_layout("ND", layout)
    names = [port.name for port in ports]
    gives_filter = "filter_size" in names or "filter_size" in signature.attributes
    inputs = [
        _in_layout(each, layout if index in images else filters if name == "filter" else None)
        for index, (name, each) in enumerate(zip(names, node.inputs, strict=True))
    ]
    outputs = [_in_layout(each, filters if gives_filter else layout) for each in node.outputs]
    is_same = inputs == node.inputs and outputs == node.outputs
    return node if is_same else node._replace(inputs=inputs, outputs=outputs)


def _in_layout(descriptor: Descriptor, layout: str | None) -> Descriptor:
    type, port = descriptor
    if layout is None or type.layout != "ND" or len(type.shape or layout) != len(layout):
        return descriptor
    return Descriptor(type.replace(layout=layout), port._replace(meta=port.meta or _IMPLIED_LAYOUT))
