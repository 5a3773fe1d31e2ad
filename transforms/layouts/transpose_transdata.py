"""Fuse a transpose into the layout conversion that follows it."""

from dataclasses import dataclass

from ...dialects.analysis.conversions import CONVERSIONS
from ...dialects.ir.declared import TransDataOp, TransposeLikeOp
from ...dialects.ir.graph import GraphOp
from ...dialects.ir.layouts import names_its_axes
from ...dialects.ir.literals import new_string, quote
from ...dialects.ir.node import NodeOp, consumers, producer
from ...dialects.origins import logical_type, with_logical_type
from ...dialects.targets.conversions import DEVICE_KERNELS, DeviceKernels, no_device_kernel
from ..rewriting import stale
from ..rewriting.bypass import must_read_first, waited_for
from ..rewriting.convert import why_not_implied
from ..rewriting.editor import GraphEditor
from ..rewriting.graph_pass import GraphPass


@dataclass(frozen=True)
class TransposeTransData(GraphPass):
    """Let a TransData read what the transpose before it reads, and remove unused transposes.

            x: NHWC -> TransposeD "t": NCHW -> TransData "p": NC1HWC0
        =>  x: NHWC -> TransData "tp": NC1HWC0

    This repeats along a chain, and a Transpose with a constant perm counts too. A transpose stays
    if:

    - its two layouts are the same or do not imply its perm, its input is ND, or its shape is
      unknown;
    - the TransData has a view of it, or packs by the order of axes, as FRACTAL_NZ does;
    - `kernels` lacks the conversion;
    - its output is stored in a variable, or it has other users and touches a value written in
      place.
    """

    name = "transpose-transdata"

    kernels: tuple[str, ...] = DEVICE_KERNELS

    def run(self, graph: GraphOp, editor: GraphEditor) -> None:
        table = DeviceKernels(self.kernels, editor.target)
        nodes = [node for node in graph.nodes() if type(node) in CONVERSIONS]
        for node in nodes:
            if type(node) is TransDataOp:
                self._fuse_all(node, table, editor)
        # Where a graph names no outputs, its ends are its outputs.
        unused = [node for node in nodes if node.parent and type(node) is not TransDataOp]
        if unused and graph.has_outputs():
            for node in unused:
                self._remove_unused(node, editor)

    def _fuse_all(self, conversion: TransDataOp, table: DeviceKernels, editor: GraphEditor) -> None:
        names = [conversion.node_name]
        while isinstance(transpose := producer(conversion.inputs[0]), TransposeLikeOp):
            reason = _why_not_a_layout_change(transpose) or _why_not_fusable(
                transpose, conversion, table, editor
            )
            if reason is not None:
                self.decline(transpose, reason)
                break
            self.remark(transpose, f"fused into {quote(conversion.node_name)}")
            _keep_logical_type(conversion, editor)
            source = transpose.input_type(0)
            editor.set_input(conversion, 0, transpose.inputs[0], source)
            editor.order_all(waited_for([transpose]), conversion)
            editor.set_attribute(conversion, "src_format", new_string(source.layout))
            stale.forget_device_kernel(conversion)
            names.append(transpose.node_name)
            if transpose.outputs[0].first_use is None:
                editor.remove(transpose)
        if len(names) > 1:
            editor.rename(conversion, "".join(reversed(names)))

    def _remove_unused(self, node: NodeOp, editor: GraphEditor) -> None:
        while (
            isinstance(node, TransposeLikeOp)
            and node.parent is not None
            and node.outputs[0].first_use is None
            and _why_not_a_layout_change(node) is None
        ):
            source = producer(node.inputs[0])
            self.remark(node, "removed, since nothing reads it")
            editor.remove(node)
            node = source


def _keep_logical_type(conversion: TransDataOp, editor: GraphEditor) -> None:
    """Where no origin is recorded, ops count the axes of the TransData's input, which changes."""
    packed, port = conversion.outputs[0], conversion.output_ports[0]
    if logical_type(packed.type, port) is None and any(
        type(user) is not TransDataOp and user.role is None for user, _ in consumers(packed)
    ):
        editor.set_output_port(conversion, 0, with_logical_type(port, conversion.input_type(0)))


def _why_not_a_layout_change(transpose: TransposeLikeOp) -> str | None:
    source, target = transpose.input_type(0), transpose.outputs[0].type
    if source.layout == target.layout:
        return "its input and output have the same layout"
    if source.size is None or target.size is None:
        return "its shape is unknown"
    if transpose.ports.touches_variable:
        return "its output is stored in a variable"
    return transpose.misfit


def _why_not_fusable(
    transpose: TransposeLikeOp, conversion: TransDataOp, table: DeviceKernels, editor: GraphEditor
) -> str | None:
    source, middle = transpose.input_type(0), transpose.outputs[0]
    target = conversion.outputs[0].type
    if (misfit := conversion.misfit) is not None:
        return f"the TransData is opaque: {misfit}"
    if not conversion.input_type(0).is_like(middle.type):
        return "the TransData sees its output as another type"
    if source.layout == "ND":
        return "its input is ND"
    if reason := why_not_implied(transpose):
        return reason
    if not names_its_axes(target.layout):
        return f"{target.layout} depends on the order of its input's axes"
    if not table.converts(source, target):
        return no_device_kernel(source, target)
    if must_read_first(transpose, editor):
        return "it reads or gives a value that is written in place"
    return None
