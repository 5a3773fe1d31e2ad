"""Fuse a transpose into the layout conversion before it."""

from dataclasses import dataclass

from ...dialects.analysis.conversions import conversions_in
from ...dialects.analysis.kinds import Kinds
from ...dialects.analysis.order import producers_first
from ...dialects.ir.declared import TransDataOp, TransposeLikeOp, new_node
from ...dialects.ir.graph import GraphOp
from ...dialects.ir.layouts import names_its_axes
from ...dialects.ir.literals import TRUE, new_string, quote
from ...dialects.ir.node import NodeOp, producer
from ...dialects.ir.ports import PortsAttr
from ...dialects.targets.conversions import DEVICE_KERNELS, DeviceKernels, no_device_kernel
from ..rewriting.bypass import is_private, must_read_first, waited_for
from ..rewriting.convert import why_not_implied
from ..rewriting.editor import GraphEditor
from ..rewriting.graph_pass import GraphPass
from ..rewriting.stale import NEEDS_COMPILING


@dataclass(frozen=True)
class TransDataTranspose(GraphPass):
    """Let a TransData give what the transpose behind it gives.

            x: NC1HWC0 -> TransData "u": NCHW -> TransposeD "t": NHWC
        =>  x: NC1HWC0 -> TransData "t": NHWC

    The two layouts must imply the perm. A TransData with other users stays for them, and is fused
    only if its input has no padding to read twice.
    """

    name = "transdata-transpose"

    kernels: tuple[str, ...] = DEVICE_KERNELS

    def run(self, graph: GraphOp, editor: GraphEditor) -> None:
        table = DeviceKernels(self.kernels, editor.target)
        for node in producers_first(conversions_in(editor.analyses.get(Kinds, graph))):
            if not isinstance(node, TransposeLikeOp):
                continue
            if type(conversion := producer(node.inputs[0])) is not TransDataOp:
                continue
            if (reason := _why_not(conversion, node, table, editor)) is not None:
                self.decline(node, reason)
            else:
                self.remark(node, f"fused with {quote(conversion.node_name)}")
                editor.replace(node, _fused(conversion, node))


def _why_not(
    conversion: TransDataOp, transpose: TransposeLikeOp, table: DeviceKernels, editor: GraphEditor
) -> str | None:
    source, middle, result = conversion.input_type(0), conversion.outputs[0], transpose.outputs[0]
    if conversion.steps() is None or result.type.size is None:
        return "a shape or a layout is unknown"
    if not transpose.input_type(0).is_like(middle.type):
        return "it sees the TransData's output as another type"
    if reason := why_not_implied(transpose):
        return reason
    if not names_its_axes(source.layout):
        return f"{source.layout} depends on the order of its output's axes"
    if not table.converts(source, result.type):
        return no_device_kernel(source, result.type)
    if misfit := conversion.misfit or transpose.misfit:
        return f"one of the two is opaque: {misfit}"
    if not (conversion.is_pure and transpose.is_pure) or editor.is_mutable(result):
        return "its output is written in place"
    if must_read_first(conversion, editor):
        return "the TransData reads or gives a value that is written in place"
    if not is_private(conversion) and source.size != middle.type.size:
        return "the TransData has other users, and a second one would read its padding again"
    return None


def _fused(conversion: TransDataOp, transpose: NodeOp) -> NodeOp:
    target = transpose.outputs[0].type
    marks = {"dst_format": new_string(target.layout), NEEDS_COMPILING: TRUE}
    return new_node(
        "TransData",
        transpose.node_name,
        conversion.inputs,
        [target],
        after=[node.token for node in waited_for([conversion, transpose])],
        attributes=conversion.attributes | marks,
        ports=PortsAttr.of(
            conversion.input_ports, [transpose.output_ports[0]._replace(name="dst")]
        ),
    )
