"""Write a scene in Graphviz's DOT language."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain

from ....dialects.analysis.conversions import is_conversion
from ....dialects.definitions.expressions import constant_value
from ....dialects.definitions.traits import INPUTS, VARIABLES, Role, Trait
from ....dialects.ir.node import NodeOp, Tensor, producer
from ..tables import counted
from .arrows import Arrow, arrows_between
from .scene import ChangeKind, Scene
from .scopes import Box, DotCluster, fold, gives_floats, nodes_in

_VARIABLE, _CONVERSION, _PORT, _CONSTANT = "#bfdbfe", "#fed7aa", "#e5e7eb", "#f9fafb"
_FOLDED, _FAINT = "#ede9fe", "#6b7280"
_MARK_COLOURS: dict[ChangeKind, str] = {
    "added": "#15803d",
    "removed": "#dc2626",
    "changed": "#a21caf",
}
_MARK_SIGNS: dict[ChangeKind, str] = {"added": "+", "removed": "-", "changed": "~"}

_LINE_WIDTH, _TOOLTIP_WIDTH = 40, 400
_MAX_SHOWN_ELEMENTS, _MAX_SHOWN_CONSTANTS = 4, 4
_MANY_ARROWS = 400
"""From here on, dot is told to spend less on the layout."""
_MAX_UNFOLDED = 60
_DEFAULT_LIMITS = (40, 25)
"""While a folded picture is a tangle, it is folded further, to the next of these many boxes."""
_TANGLED_ARROWS_PER_BOX = 2

_STYLE = f"""\
  graph [fontname=Helvetica, fontsize=12, labelloc=t, compound=true, newrank=true];
  graph [nodesep=0.25, ranksep=0.25];
  node [fontname=Helvetica, fontsize=11, shape=box, style="rounded,filled", fillcolor=white];
  node [color="{_FAINT}", height=0.4, margin="0.12,0.05"];
  edge [fontname=Helvetica, fontsize=9, color="#374151", fontcolor="#374151", arrowsize=0.7];"""


def to_dot(scene: Scene, max_boxes: int | None = None) -> str:
    if max_boxes is None and _fits_unfolded(scene):
        max_boxes = _MAX_UNFOLDED
    limits = _DEFAULT_LIMITS if max_boxes is None else (max_boxes,)
    roots, boxes, drawn, left_out = _untangled(scene, *limits)
    writer = _DotWriter(scene, boxes, left_out)
    caption = [_shortened(root.graph.graph_name) for root in roots if len(roots) == 1]
    if scene.is_comparison:
        caption.append(_changes(Counter(scene.marks.values())) or "no changes")
    if left_out:
        caption.append(f"{counted(len(left_out), 'long edge')} not drawn")
    if len(roots) < len(scene.roots):
        caption.append(f"{counted(len(scene.roots) - len(roots), 'graph')} not drawn")
    lines = ["digraph {", _STYLE, f"  label={_text(*caption)};"]
    if len(drawn) > _TANGLED_ARROWS_PER_BOX * len(boxes):
        lines.append("  graph [ranksep=1];")
    if len(drawn) >= _MANY_ARROWS:
        lines.append("  graph [nslimit=4, nslimit1=4, mclimit=0.3, splines=polyline];")
    for root in roots:
        lines += writer.content(root, "  ") if len(roots) == 1 else writer.cluster(root, "  ")
    return "\n".join([*lines, *map(writer.arrow, drawn), *writer.ties, "}\n"])


def _fits_unfolded(scene: Scene) -> bool:
    sizes = (len(nodes_in(scene, Box(scene.nodes(root)))) for root in scene.roots)
    return sum(sizes) <= _MAX_UNFOLDED


def _untangled(
    scene: Scene, limit: int, *lower_limits: int
) -> tuple[list[DotCluster], list[Box], list[Arrow], list[Arrow]]:
    roots = fold(scene, limit)
    boxes = list(_boxes(roots))
    clusters = [*roots, *(cluster for box in boxes for cluster in box.clusters)]
    edges = chain.from_iterable(scene.edges(cluster.graph) for cluster in clusters)
    drawn, left_out = arrows_between(edges, boxes)
    is_tangled = bool(left_out) or len(drawn) > _TANGLED_ARROWS_PER_BOX * len(boxes)
    if is_tangled and lower_limits and any(len(box.nodes) > 1 for box in boxes):
        return _untangled(scene, *lower_limits)
    return roots, boxes, drawn, left_out


def _boxes(clusters: Sequence[DotCluster]) -> Iterator[Box]:
    for cluster in clusters:
        for box in cluster.content.leaves():
            yield box
            yield from _boxes(box.clusters)


class _DotWriter:
    """Boxes go by numbers, so names stand only in labels."""

    def __init__(self, scene: Scene, boxes: Sequence[Box], left_out: Sequence[Arrow]) -> None:
        self._scene = scene
        self._ids = {box: f"n{index}" for index, box in enumerate(boxes)}
        self._cluster_ids: dict[DotCluster, str] = {}
        self._left_out = Counter(box for arrow in left_out for box in (arrow.tail, arrow.head))
        self.ties: list[str] = []
        """The lines from nodes to their subgraphs. In a cluster they would pull boxes into it."""

    def cluster(self, cluster: DotCluster, indent: str) -> Iterator[str]:
        name = self._cluster_ids[cluster] = f"cluster_{len(self._cluster_ids)}"
        label = _text(_shortened(cluster.graph.graph_name))
        yield f"{indent}subgraph {name} {{"
        yield f'{indent}  graph [label={label}, labeljust=l, style=rounded, color="{_FAINT}"];'
        yield from self.content(cluster, f"{indent}  ")
        yield f"{indent}}}"

    def content(self, cluster: DotCluster, indent: str) -> Iterator[str]:
        returned = {value.op for value in cluster.graph.returned}
        for box in cluster.content.leaves():
            attributes = self._box(box, is_returned=not returned.isdisjoint(box.nodes))
            yield f"{indent}{self._ids[box]} [{attributes}];"
            for inner in box.clusters:
                yield from self.cluster(inner, indent)
                if (first := next(inner.content.leaves(), None)) is not None:
                    self.ties.append(
                        f"  {self._ids[box]} -> {self._ids[first]} [style=dotted, arrowhead=odot,"
                        f" minlen=2, lhead={self._cluster_ids[inner]}];"
                    )

    def _box(self, box: Box, is_returned: bool) -> str:
        nodes, first = nodes_in(self._scene, box), box.nodes[0]
        marks = Counter[ChangeKind](self._scene.marks[n] for n in nodes if n in self._scene.marks)
        if len(box.nodes) == 1:
            own_scope = f"{first.graph.graph_name}/"  # The cluster's label says it.
            lines = [first.kind.rpartition("::")[2], first.node_name.removeprefix(own_scope)]
            style = {"fillcolor": _fill(first)}
        else:
            lines = [f"{box.scope}*"] if box.scope else [first.node_name]
            lines += [] if box.scope else [box.nodes[-1].node_name]
            style = {"fillcolor": _FOLDED}
        tooltip = [*lines, *filter(None, [self._scene.notes.get(first)] if len(nodes) == 1 else [])]
        lines = [_shortened(line) for line in lines]
        if len(box.nodes) == 1:
            lines += self._constants(first)
        elif not box.scope:
            lines[1] = f"to {lines[1]}"
        if len(nodes) > 1:
            style |= {"shape": "box3d", "style": "filled", "margin": "0.15,0.1"}
            lines += filter(None, [_contents(nodes), _main_kinds(nodes), _changes(marks)])
        if marks:
            mark = next(iter(marks)) if len(marks) == 1 else "changed"
            style |= {"color": _MARK_COLOURS[mark], "penwidth": "2.5"}
            if len(nodes) == 1:
                lines[0] = f"{_MARK_SIGNS[mark]} {lines[0]}"
                style["fontcolor"] = _MARK_COLOURS[mark]
        if is_returned:
            style["peripheries"] = "2"
        if self._left_out[box]:
            lines.append(f"({counted(self._left_out[box], 'edge')} not drawn)")
        entries = [f"label={_text(*lines)}", *(f'{key}="{value}"' for key, value in style.items())]
        tooltip_text = _text(_shortened(", ".join(tooltip), _TOOLTIP_WIDTH))
        return ", ".join([*entries, f"tooltip={tooltip_text}"])

    def _constants(self, node: NodeOp) -> list[str]:
        """A line of the constants that have no box of their own, if there are any."""
        texts = [
            _constant(value) for value in node.inputs if self._scene.is_inlined(producer(value))
        ]
        if len(texts) > _MAX_SHOWN_CONSTANTS or (len(texts) > 2 and len(set(texts)) == 1):
            alike = f" of {texts[0]}" if len(set(texts)) == 1 else ""
            texts = [counted(len(texts), "constant") + alike]
        return [f"with {', '.join(texts)}"] if texts else []

    def arrow(self, arrow: Arrow) -> str:
        types = list(arrow.values.values())
        if arrow.is_control:
            entries = ["style=dashed"]
        elif len(types) > 2:
            entries = [f'label=" {len(types)} tensors"', "penwidth=2"]
        else:
            lines = [f" {_shortened(part)}" for type in types for part in type.summary.split(", ")]
            entries = [f"label={_text(*lines)}"]
        if arrow.is_removed:
            entries += [f'{key}="{_MARK_COLOURS["removed"]}"' for key in ("color", "fontcolor")]
        elif not arrow.is_control and arrow.tail.nodes[-1].all_inputs:
            entries.append("weight=4")  # Keep the main flow straight, and weights at its side.
        return f"  {self._ids[arrow.tail]} -> {self._ids[arrow.head]} [{', '.join(entries)}];"


def _constant(value: Tensor) -> str:
    """Its elements if they are few, or else its type."""
    dense, size = constant_value(value), value.type.size
    is_small = size is not None and size <= _MAX_SHOWN_ELEMENTS
    if dense is None or not is_small or (elements := dense.elements()) is None:
        return value.type.summary.replace(", ", " ")
    text = ", ".join(f"{each:.4g}" if isinstance(each, float) else str(each) for each in elements)
    return f"[{text}]" if value.type.shape else text


def _main_kinds(nodes: Sequence[NodeOp]) -> str:
    """The most frequent ops that compute something."""
    kinds = Counter(
        node.kind.rpartition("::")[2]
        for node in nodes
        if node.role is None and gives_floats(node)
        if not node.kind_has(Trait.MOVES_DATA)
    )
    return ", ".join(f"{number} {kind}" for kind, number in kinds.most_common(3))


def _fill(node: NodeOp) -> str:
    if node.role in VARIABLES:
        return _VARIABLE
    if is_conversion(node):
        return _CONVERSION
    if node.role in INPUTS or node.kind == "NetOutput":
        return _PORT
    return _CONSTANT if node.role is Role.CONSTANT else "white"


def _contents(nodes: Sequence[NodeOp]) -> str:
    counts = {
        "node": len(nodes),
        "variable": sum(node.role in VARIABLES for node in nodes),
        "conversion": sum(map(is_conversion, nodes)),
    }
    return ", ".join(counted(number, noun) for noun, number in counts.items() if number)


def _changes(marks: Counter[ChangeKind]) -> str:
    return ", ".join(f"{marks[mark]:,} {mark}" for mark in _MARK_COLOURS if marks[mark])


def _shortened(text: str, width: int = _LINE_WIDTH) -> str:
    """The end of a name tells most, so its outer scopes go, or else its middle."""
    if len(text) > width and "/" in (end := text[1 - width :].rstrip("/*")):
        return "…" + text[1 - width + end.index("/") :]
    head = width // 3
    return text if len(text) <= width else f"{text[:head]}…{text[head + 1 - width :]}"


def _text(*lines: str) -> str:
    """A DOT string that shows these lines as they are. dot would expand `\\N` and `&lt;`."""
    visible = ("".join(c if c.isprintable() else ascii(c)[1:-1] for c in line) for line in lines)
    escapes = str.maketrans({"\\": "\\\\", '"': '\\"', "&": "&amp;"})
    return '"' + "\\n".join(line.translate(escapes) for line in visible) + '"'
