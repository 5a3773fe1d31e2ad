"""Why a node does not run on the AI Core, and why a shape is not known beforehand."""

from collections.abc import Iterator

from ....dialects.definitions.traits import INPUTS
from ....dialects.frameworks.onnx_conventions import OnnxKind
from ....dialects.ir.node import NodeOp, producer
from ....dialects.targets import Support, Target
from .stages import Stages


def off_the_core(stages: Stages, target: Target) -> Iterator[tuple[Support, str, str]]:
    """The nodes that have no AI Core kernel, or none that is known, each with the cause."""
    for node in stages.running():
        name = node.node_name
        if node.op_type == "FrameworkOp":
            if OnnxKind.parse(node.kind):
                yield Support.UNKNOWN, name, f"{node.kind}: GE's parser decides what it becomes"
            else:
                yield Support.NO, name, f"{node.kind}: it stays TensorFlow's op"
        elif not _is_idle_cast(node) and (support := target.supports(node)) is not Support.YES:
            # All shape arithmetic is one cause, or its many ops would crowd out the others.
            on_shapes = node in stages.on_shapes
            cause = "Shape arithmetic" if on_shapes else _missing_kernel(node, target, support)
            yield support, name, cause


def _is_idle_cast(node: NodeOp) -> bool:
    """GE's CastRemovePass deletes it, so no table lists it."""
    is_cast = node.kind == "Cast" and node.fit is not None
    return is_cast and node.input_type(0).dtype is node.outputs[0].type.dtype


def _missing_kernel(node: NodeOp, target: Target, support: Support) -> str:
    if limit := target.broken_limit(node):
        return limit
    inputs = dict.fromkeys(node.input_type(i).dtype.spelling for i in range(len(node.inputs)))
    outputs = dict.fromkeys(value.type.dtype.spelling for value in node.outputs)
    types = ", ".join(inputs) + f" -> {', '.join(outputs)}" * (inputs != outputs)
    is_listed = target.lists(node.kind)
    if support is Support.UNKNOWN:
        why = f"the table does not tell of {types}" if is_listed else "not in the partial table"
        return f"{node.kind}: {why}"
    why = f"no kernel for {types}" if is_listed else "no kernel for any type"
    may_fail = target.supports_on_ai_cpu(node) is Support.NO
    return f"{node.kind}: {why}" + ", nor on the AI CPU" * may_fail


def unknown_shapes(stages: Stages) -> Iterator[tuple[str, str]]:
    """The nodes that get fixed shapes and give others, each with the cause.

    Those that only compute with such a shape are not the cause, and are left out.
    """
    for node in stages.running():
        fed, given = (
            all(stages.shapes.facts(value).type.size is not None for value in values)
            for values in (node.inputs, node.outputs)
        )
        follows = any(producer(value) in stages.on_shapes for value in node.inputs)
        if fed and not given and not follows and node.role not in INPUTS:
            is_defined = node.fit is not None or node.role is not None
            why = "its shape depends on data" if is_defined else "no definition tells its shape"
            yield node.node_name, f"{node.kind}: {why}"
