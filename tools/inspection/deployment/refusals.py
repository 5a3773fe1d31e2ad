"""What atc refuses or misreads. An ONNX file goes through GE's parser, and others do not."""

from collections.abc import Iterator

from xdsl.dialects.builtin import ModuleOp
from xdsl.utils.exceptions import DiagnosticException

from ....dialects.ir.graph import all_nodes_in
from ....formats import files
from ....formats.ge.legality import illegal_nodes_in
from ....formats.source import Source, StrPath

Finding = tuple[str | None, str]
"""A node's name, or None for the whole model, and a cause."""


def refusals_of_air(module: ModuleOp) -> Iterator[Finding]:
    return ((node and node.node_name, cause) for node, cause in illegal_nodes_in(module))


def refusals_of_onnx(path: StrPath) -> Iterator[Finding]:
    from ....formats.onnx.ge_parser.sources import objections_in

    for name, op_type, objection in objections_in(Source(path)):
        # An opset that is too new is one cause, and not one for each op.
        yield name, str(objection).replace(f" {op_type} at opset ", " the op at opset ")


def refusals_when_written(module: ModuleOp) -> Iterator[Finding]:
    """Of both kinds of file that ge-opt can make of an ONNX model."""
    yield from ((name, f"as .air: {cause}") for name, cause in refusals_of_air(module))
    try:  # The writer holds each node to the parser, and knows more dims than its file tells.
        files.writer_for("", "onnx", None)(module)
    except DiagnosticException as error:
        found = [*_by_node(str(error), module)] or [(None, str(error))]
        yield from ((name, f"as .onnx: {cause}") for name, cause in found)


def _by_node(message: str, module: ModuleOp) -> Iterator[Finding]:
    """The writer's error has a line for each node that it cannot spell."""
    names = {node.describe(): node.node_name for node in all_nodes_in(module)}
    for line in message.splitlines()[1:]:
        place, _, cause = line.strip().partition('": ')
        name = names.get(f'{place}"')
        yield name, line.strip() if name is None else cause
