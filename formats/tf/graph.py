"""A GraphDef as a `ge.graph`."""

from collections.abc import Iterable
from operator import attrgetter

from xdsl.dialects.builtin import ModuleOp
from xdsl.utils.exceptions import VerifyException

from ...dialects.analysis.interface import FED_BY_NAME
from ...dialects.frameworks.tf_conventions import FUNCTION_LIBRARY
from ...dialects.ir.attributes import BufferAttr
from ...dialects.ir.declared import make_misfits_generic
from ...dialects.ir.graph import GraphOp
from ...dialects.ir.literals import TRUE, to_attribute
from ...dialects.ir.ports import MetaAttr
from ..errors import FormatError
from .api import Message
from .drafts import read_drafts
from .nodes import build_nodes
from .shapes import infer_shapes
from .templates import Templates


def build_module(
    name: str, node_defs: Iterable[Message], graph_def: Message, op_list: Iterable[Message] = ()
) -> ModuleOp:
    """The verified module. `graph_def` gives the versions and the function library."""
    drafts = read_drafts(node_defs, Templates(op_list, graph_def.library.function))
    if not drafts:
        raise FormatError("not a TensorFlow graph: it holds no node")
    nodes = build_nodes(drafts, infer_shapes(drafts, graph_def.versions.producer))
    make_misfits_generic(nodes)
    module = ModuleOp([GraphOp(name, nodes, {FED_BY_NAME: TRUE}, _graph_meta(graph_def))])
    try:
        module.verify()
    except VerifyException as error:
        raise FormatError(str(error)) from None
    return module


def _graph_meta(graph_def: Message) -> MetaAttr | None:
    notes = {"_tf_producer": to_attribute(graph_def.versions.producer)}
    graph_def.library.function.sort(key=attrgetter("signature.name"))
    if library := graph_def.library.SerializeToString(deterministic=True):
        notes[FUNCTION_LIBRARY] = BufferAttr(library)
    return MetaAttr.of({}, notes)
