"""The bytes that nodes were read from, so that the writer need not encode an untouched one."""

from collections.abc import Iterable, Mapping
from weakref import WeakKeyDictionary

from xdsl.dialects.builtin import ModuleOp

from ...dialects.ir.attributes import Descriptor
from ...dialects.ir.node import NodeOp
from ...dialects.ir.wiring import type_of
from .templates import Template


class Originals:
    def __init__(
        self, templates: Iterable[Template], descriptors: Mapping[bytes, Descriptor]
    ) -> None:
        self.descriptors = dict(descriptors)
        self._by_ports = {id(template.ports): template for template in templates}

    def template_of(self, node: NodeOp) -> Template | None:
        """The template of a node that still has all that it got from there."""
        template = self._by_ports.get(id(node.ports))
        is_untouched = (
            template is not None
            and node.op_type == template.op_type
            and node.properties.get("node_meta") is template.properties.get("node_meta")
            and node.attributes == template.attributes
            and (*map(type_of, node.results),) == template.result_types
            and [*map(type_of, node.inputs)] == template.input_types
        )
        return template if is_untouched else None


ORIGINALS = WeakKeyDictionary[ModuleOp, Originals]()
