"""A GraphDef's nodes with their edges resolved and checked, before they have shapes."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from ...dialects.dtypes import DType
from ...dialects.ir.literals import quote
from ...dialects.ir.ports import MetaAttr
from ..errors import FormatError
from .api import Message
from .templates import MAX_PORTS, NodeDefTemplate, NodeDefTemplates

MAX_OUTPUTS = 5_000_000
"""How many outputs all nodes may have together. A small attribute can declare many."""


@dataclass(slots=True, eq=False)
class Draft:
    position: int
    name: str
    template: NodeDefTemplate
    meta: MetaAttr | None
    output_count: int
    inputs: list[tuple["Draft", int]] = field(default_factory=lambda: [])
    after: list["Draft"] = field(default_factory=lambda: [])

    def dtype(self, output: int) -> DType:
        outputs = self.template.outputs
        return outputs[output].dtype if outputs else DType.UNDEFINED


def read_drafts(nodes: Iterable[Message], templates: NodeDefTemplates) -> list[Draft]:
    drafts: dict[str, Draft] = {}
    edges: list[list[str]] = []
    name, output_count = "", 0
    try:
        for node in nodes:
            name = node.name
            if not name or name in drafts:
                raise FormatError("two nodes have this name" if name else "a node needs a name")
            edges.append(node.input[:])
            template, meta = templates.of(node)
            drafts[name] = Draft(len(drafts), name, template, meta, len(template.outputs))
            output_count = _within_limit(output_count + len(template.outputs))
        for draft, own_edges in zip(drafts.values(), edges, strict=True):
            name = draft.name
            for edge in own_edges:
                output_count = _within_limit(output_count + _connect(draft, edge, drafts))
            _check_inputs(draft)
    except FormatError as error:
        raise FormatError(f"node {quote(name[:200])}: {error}") from None
    return list(drafts.values())


def _within_limit(output_count: int) -> int:
    if output_count > MAX_OUTPUTS:
        raise FormatError(f"the graph has more than {MAX_OUTPUTS} outputs")
    return output_count


def _connect(user: Draft, edge: str, drafts: dict[str, Draft]) -> int:
    """Add `^name`, `name` or `name:1`. Returns how many outputs an undefined op gains by it."""
    name, colon, digits = edge.rpartition(":")
    if not (colon and digits.isdecimal() and len(digits) < 20):
        name, digits = edge, "0"
    if (source := drafts.get(name.removeprefix("^"))) is None:
        raise FormatError(f"edge {quote(edge)} comes from a node that is not in the graph")
    if name.startswith("^"):
        user.after.append(source)
        return 0
    output, count = int(digits), source.output_count
    if output >= (count if source.template.is_defined else MAX_PORTS):
        raise FormatError(f"edge {quote(edge)} names no port of a node with {count} outputs")
    user.inputs.append((source, output))
    source.output_count = max(count, output + 1)
    return source.output_count - count


def _check_inputs(draft: Draft) -> None:
    template = draft.template
    if not template.is_defined:
        return
    if len(draft.inputs) != len(template.inputs):
        counts = f"{len(template.inputs)} inputs, not {len(draft.inputs)}"
        raise FormatError(f"op {quote(template.op)} takes {counts}")
    for argument, (source, output) in zip(template.inputs, draft.inputs, strict=True):
        if (dtype := source.dtype(output)) not in (argument.dtype, DType.UNDEFINED):
            types = f"{argument.dtype.spelling}, not {dtype.spelling}"
            raise FormatError(f"input {quote(argument.name)} must be {types}")
