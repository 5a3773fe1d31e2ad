"""Replace variable refs by marks on the outputs that fed them."""

from dataclasses import dataclass

from xdsl.dialects.builtin import ModuleOp
from xdsl.utils.exceptions import PassFailedException

from ...dialects.analysis.manager import AnalysisManager
from ...dialects.ir.declared import VariableOp
from ...dialects.ir.graph import GraphOp, graphs_in, root_graphs
from ...dialects.ir.literals import as_text, quote
from ...dialects.ir.node import producer
from ...dialects.ir.ports import SOURCE_VARIABLE, Port
from ..rewriting.bypass import bypass, why_not_rewire
from ..rewriting.editor import GraphEditor
from ..rewriting.graph_pass import GraphPass
from .refs import Aliases, refs_in


@dataclass(frozen=True)
class VariableRefDelete(GraphPass):
    """Remove each variable ref, and mark the output that fed it as the variable's memory.

        Assign -> ref --after--> use    =>    Assign {ref_var_src_var_name = "w"} --after--> use

    A ref that names no node is an error. One whose input is not yet its variable stores that input,
    and the mark would move the store to the producer. So such a ref stays if:

    - it has control inputs or readers, or its input has users that do not wait for it;
    - its input has another type, or is the memory of another variable;
    - the producer has no inputs, or is neither pure nor a writer.
    """

    name = "variable-ref-delete"

    def rewrite(self, module: ModuleOp, analyses: AnalysisManager | None = None) -> bool:
        for root in root_graphs(module):
            _expect_known_variables(root)
        return super().rewrite(module, analyses)

    def run(self, graph: GraphOp, editor: GraphEditor) -> None:
        aliases = Aliases(graph)
        for ref in refs_in(graph):
            if (reason := _why_not(ref, aliases, editor)) is not None:
                self.decline(ref, reason)
                continue
            source, index = producer(ref.inputs[0]), ref.inputs[0].index
            self.remark(ref, f"removed; output {index} of {quote(source.node_name)} is marked")
            mark = ref.attributes[SOURCE_VARIABLE]
            editor.set_output_port(
                source, index, _feeding_port(ref).with_attr(SOURCE_VARIABLE, mark)
            )
            bypass([ref], editor)


def _expect_known_variables(root: GraphOp) -> None:
    graphs = list(graphs_in(root))
    names = {node.node_name for graph in graphs for node in graph.nodes()}
    for ref in (ref for graph in graphs for ref in refs_in(graph)):
        if (name := ref.source_name or "") not in names:
            raise PassFailedException(f"{ref.describe()}: no variable is named {quote(name)}")


def _feeding_port(ref: VariableOp) -> Port:
    return producer(ref.inputs[0]).output_ports[ref.inputs[0].index]


def _why_not(ref: VariableOp, aliases: Aliases, editor: GraphEditor) -> str | None:
    marked = as_text(_feeding_port(ref).attrs.get(SOURCE_VARIABLE))
    if {marked, aliases.variable_at(ref)} - {None, ref.source_name}:
        return "its input is the memory of another variable"
    if not aliases.only_marks(ref) and (reason := _why_not_store_early(ref, editor)):
        return reason
    return why_not_rewire([ref], editor)


def _why_not_store_early(ref: VariableOp, editor: GraphEditor) -> str | None:
    """The mark makes the producer do the store, whenever it runs."""
    value = ref.inputs[0]
    source = producer(value)
    if ref.control_inputs or ref.outputs[0].first_use is not None:
        return "it stores a value at a time of its own"
    if not source.inputs or not (source.is_pure or source.written_operands()):
        return f"it stores what a {source.kind} gives, which cannot give it in place"
    if not (value.type.is_like(ref.input_type(0)) and value.type.is_like(ref.outputs[0].type)):
        return "it stores a value of another type"
    if not all(user is ref or editor.waits_for(ref, user) for user in source.users()):
        return "its input has users that do not wait for the store"
    return None
