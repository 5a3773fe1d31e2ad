"""Take out a chain of nodes that gives back its input."""

from collections.abc import Sequence

from ...dialects.analysis.conversions import is_conversion
from ...dialects.analysis.memory import handed_on
from ...dialects.definitions.traits import Role
from ...dialects.ir.node import NodeOp, consumers, is_returned, producer
from .editor import GraphEditor, is_cheap_to_copy
from .streams import STREAM_LABEL
from .views import can_reshape, has_plain_layout

Chain = Sequence[NodeOp]
"""Nodes with one output, each of which has the one before as its first input."""


def waited_for(chain: Chain) -> list[NodeOp]:
    """What the chain waits for beside its data. A plain constant needs no waiting."""
    others = [producer(value) for node in chain for value in node.inputs[1:]]
    needed = [n for n in others if n.all_inputs or n.role is not Role.CONSTANT]
    controls = [producer(token) for node in chain for token in node.control_inputs]
    return list(dict.fromkeys([*controls, *needed]))


def is_private(node: NodeOp) -> bool:
    """Whether one operand of one user is all that depends on a node with one output."""
    return node.outputs[0].has_one_use() and node.token.first_use is None


def must_read_first(node: NodeOp, editor: GraphEditor) -> bool:
    """Whether a write may come between a node and a user that would read the node's input."""
    return not is_private(node) and any(map(editor.is_mutable, (node.inputs[0], node.outputs[0])))


def why_not_rewire(chain: Chain, editor: GraphEditor) -> str | None:
    """Why the users of the chain's last node cannot take the first one's input as it is."""
    source, result = chain[0].inputs[0], chain[-1].outputs[0]
    users, before = consumers(result), waited_for(chain)
    if any(producer(v).role is Role.SWITCH for node in chain for v in node.inputs[1:]):
        return "it takes a second input from a Switch"
    if not source.type.is_like(result.type) and not (
        editor.allows_views or _is_reshape(chain, editor)
    ):
        return "its users would see its input as another type"
    if is_returned(result):
        has_marks = (
            chain[-1].output_ports[0].attrs or producer(source).output_ports[source.index].attrs
        )
        if (
            before
            or has_marks
            or not source.type.is_like(result.type)
            or editor.names_an_output(chain[-1])
        ):
            return "its graph returns it"
    if before and any(user.role is Role.MERGE for user, _ in users):
        return "a Merge would not pass on the order of its control inputs"
    if not is_cheap_to_copy(len(before), len(users)):
        return "too many control edges would have to be copied"
    return None


def _is_reshape(chain: Chain, editor: GraphEditor) -> bool:
    """Whether a Reshape can stand for conversions. GE would take its shape for the logical one."""
    source, result = chain[0].inputs[0], chain[-1].outputs[0]
    types = source.type, result.type
    if not all(map(is_conversion, chain)) or editor.is_mutable(source):
        return False
    return all(map(has_plain_layout, types)) and can_reshape(*types)


def why_not_bypass(chain: Chain, editor: GraphEditor) -> str | None:
    last, source = chain[-1], chain[0].inputs[0]
    if last.outputs[0].first_use is None:
        return "nothing reads it"
    if any(STREAM_LABEL in node.attributes for node in chain):
        return "it has a stream label"
    if any(editor.is_mutable(node.outputs[0]) for node in chain):
        return "its output is written in place"
    if editor.is_mutable(source) and not _is_read_at_once(chain):
        return "it reads a value that is written in place, and a write may come before its users"
    if last.token.first_use is not None and producer(last.inputs[0]).role is Role.SWITCH:
        return "control edges need it to wait for one branch of a Switch"
    return why_not_rewire(chain, editor)


def _is_read_at_once(chain: Chain) -> bool:
    """Whether the chain leads only to one plain reader, which waits for nothing else."""
    if not all(map(is_private, chain)):
        return False
    users = [user for user, _ in consumers(chain[-1].outputs[0])]
    return bool(users) and all(
        len(user.all_inputs) == 1 and user.is_pure and not handed_on(user, 0) for user in users
    )


def bypass(chain: Chain, editor: GraphEditor) -> None:
    """The users of the last node read the first one's input, and wait for what the chain did."""
    result, before = chain[-1].outputs[0], waited_for(chain)
    for user, _ in consumers(result):
        editor.order_all(before, user)
    editor.reinterpret_uses(result, chain[0].inputs[0])
    sources = chain[-1].predecessors()
    editor.remove(chain[-1])
    editor.erase_orphans(sources)


def bypass_if_needless(copy: NodeOp, editor: GraphEditor) -> None:
    """Take out an Identity that a rewrite put in to be safe."""
    if copy.parent and copy.is_pure and why_not_bypass([copy], editor) is None:
        bypass([copy], editor)
