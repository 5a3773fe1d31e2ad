"""What an ONNX model says of itself. It decides no result, and waits in the root graph's meta."""

from collections.abc import Mapping
from typing import Any, NamedTuple, cast

from xdsl.ir import Attribute

from ..ir.attributes import Named, NamedAttr
from ..ir.graph import GraphOp
from ..ir.literals import to_attribute, to_python
from ..ir.ports import Entries, MetaAttr
from .onnx_conventions import MODEL_INFO

MODEL_FIELDS = (
    "ir_version", "producer_name", "producer_version", "domain", "model_version", "doc_string"
)  # fmt: skip
"""The plain fields of `ModelProto`."""


class ModelInfo(NamedTuple):
    opsets: Mapping[str, int] = {}
    """By domain. The standard one is `ai.onnx`."""
    fields: Mapping[str, int | str] = {}
    """Those of `MODEL_FIELDS` that are set."""
    metadata: Mapping[str, str] = {}
    output_dims: Mapping[str, tuple[str, ...]] = {}
    """For each output that declares a shape, the name of each dim, or "" where it has none."""
    input_dims: Mapping[str, str] = {}
    """What the file calls the dims of its inputs, by their names in the IR, where those differ."""
    output_sizes: Mapping[str, tuple[int, ...]] = {}
    """For each output that declares the size of a dim, that of each, or -1 where it has none."""

    def as_meta(self) -> MetaAttr | None:
        parts = zip(self._fields, cast(tuple[Mapping[str, Any], ...], self), strict=True)
        groups = {
            name: _group({key: to_attribute(value) for key, value in part.items()})
            for name, part in parts
            if part
        }
        return MetaAttr.of({}, {MODEL_INFO: _group(groups)})

    @staticmethod
    def of(graph: GraphOp) -> "ModelInfo":
        """Empty for a graph that did not come from ONNX."""
        groups = _entries(graph.meta.data.attrs.get(MODEL_INFO) if graph.meta else None)
        parts: list[Any] = [
            {key: to_python(value) for key, value in _entries(groups.get(name)).items()}
            for name in ModelInfo._fields
        ]
        return ModelInfo(*parts)


def _group(entries: Mapping[str, Attribute]) -> NamedAttr:
    return NamedAttr(Named("", Entries(entries)))


def _entries(group: Attribute | None) -> Mapping[str, Attribute]:
    return group.data.attrs if isinstance(group, NamedAttr) else {}
