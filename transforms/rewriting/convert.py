"""Put conversions in, and take them out."""

from ...dialects.ir.declared import TransposeLikeOp, new_node
from ...dialects.ir.layouts import Shape, perm_between, split_layout
from ...dialects.ir.literals import new_string, to_attribute
from ...dialects.ir.node import NodeOp, Tensor, producer
from ...dialects.ir.ports import Port, PortsAttr
from ...dialects.ir.types import TensorType
from .editor import GraphEditor
from .streams import stream_label_of


def moved_bytes(source: TensorType, target: TensorType) -> int:
    """What a conversion reads and writes."""
    return (source.byte_size or 0) + (target.byte_size or 0)


def insert_conversion(
    value: Tensor, source: TensorType, target: TensorType, editor: GraphEditor
) -> NodeOp:
    """A TransData of a value, which it sees as `source`."""
    layouts = [split_layout(type.layout) for type in (source, target)]
    attributes = {
        "src_format": new_string(layouts[0][0]),
        "dst_format": new_string(layouts[1][0]),
        "groups": to_attribute(max(1, layouts[0][1], layouts[1][1])),
    }
    name = f"{producer(value).node_name}_to_{layouts[1][0]}"
    conversion = new_node("TransData", name, [value], [target], attributes=attributes)
    return _insert(conversion, source, editor)


def insert_transpose(
    value: Tensor, source: TensorType, target: TensorType, perm: Shape, editor: GraphEditor
) -> NodeOp:
    """A TransposeD of a value, which it sees as `source`."""
    name, attributes = f"{producer(value).node_name}_transposed", {"perm": to_attribute(list(perm))}
    transpose = new_node("TransposeD", name, [value], [target], attributes=attributes)
    return _insert(transpose, source, editor)


def replace_by_identity(conversion: NodeOp, editor: GraphEditor) -> NodeOp:
    """For a conversion whose input now comes converted. Its name, marks and order stay."""
    type = conversion.outputs[0].type
    copy = new_node(
        "Identity",
        conversion.node_name,
        conversion.inputs[:1],
        [type],
        after=conversion.control_inputs,
        attributes=stream_label_of(conversion),
        ports=PortsAttr.of([Port("x")], [conversion.output_ports[0]._replace(name="y")]),
    )
    editor.replace(conversion, copy)
    editor.see_as(copy, 0, type)
    return copy


def _insert(conversion: NodeOp, source: TensorType, editor: GraphEditor) -> NodeOp:
    before = producer(conversion.inputs[0])
    conversion.attributes.update(stream_label_of(before))
    editor.insert(conversion, before)
    editor.see_as(conversion, 0, source)
    return conversion


def why_not_implied(transpose: TransposeLikeOp) -> str | None:
    """Why a transpose is not the one that its two layouts imply, which a TransData can do."""
    source, target = transpose.input_type(0).layout, transpose.outputs[0].type.layout
    if (perm := transpose.perm) is None:
        return "its perm is not constant"
    if perm != perm_between(source, target) or not transpose.fits(perm):
        return f"its perm does not turn {source} into {target}"
    return None
