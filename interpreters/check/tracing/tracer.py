"""Run a graph on symbols, each node once."""

from ....dialects.analysis.frames import frame_name
from ....dialects.analysis.memory import variable_name
from ....dialects.definitions.traits import INPUTS, VARIABLES, Role, Trait
from ....dialects.ir.file_constants import FILE_CONSTANT
from ....dialects.ir.graph import GraphOp
from ....dialects.ir.literals import to_python
from ....dialects.ir.node import NodeOp, producer
from ..conditions import (
    Conditions,
    also,
    as_term,
)
from ..terms import Term
from ..trace import Moment, Significance, Storage, Trace
from .dead_branches import DeadBranches, taken_side
from .merges import Merges
from .operators import Operators
from .recorder import Recorder, Symbol
from .scope import Scope
from .subgraphs import Parent
from .targets import record_targets


def trace_graph(graph: GraphOp, operators: Operators) -> Trace:
    recorder = Recorder(graph, operators)
    scope = Scope(recorder, graph)
    record_targets(scope, _trace_scope(scope))
    return recorder.finish()


def _trace_scope(scope: Scope) -> list[Term]:
    merges, dead = Merges(scope), DeadBranches(scope)
    for node in scope.nodes:
        if not dead.skips(node):
            _trace_node(scope, node, merges, dead)
    merges.close_loops()
    return scope.results()


def _is_switch(node: NodeOp) -> bool:
    return node.kind in ("Switch", "RefSwitch") and len(node.inputs) == 2


def _enters_once(node: NodeOp) -> bool:
    """Whether this is an Enter whose value only the first round gets."""
    return node.role is Role.ENTER and not to_python(node.attributes.get("is_constant"))


def _trace_node(scope: Scope, node: NodeOp, merges: Merges, dead: DeadBranches) -> None:
    recorder, where = scope.recorder, node.describe()
    if node.role is Role.MERGE and node.inputs and node.outputs:
        conditions, outputs = dead.merged(node, where) or merges.trace(node, where)
        moment = scope.moments[node]
    else:
        conditions = scope.conditions_of(node)
        moment = scope.moments[node] = scope.start_of(node, conditions)
        outputs = _outputs(scope, node, moment, where) if node.is_genuine else None
        if outputs is None:
            outputs = recorder.effect(node, scope.inputs(node, moment, where), moment, where)
    if node.role is Role.ENTER:
        conditions = (
            *conditions,
            frozenset({recorder.terms.make(("frame", frame_name(node)), origin=where)}),
        )
        if _enters_once(node) and any(user.role is not Role.MERGE for user in node.users()):
            conditions = also(conditions, recorder.terms.make(("first round",), origin=where))
    elif node.role is Role.EXIT:
        conditions = conditions[:-1] or conditions
    elif node.role is Role.NEXT_ITERATION:
        recorder.event(Significance.MILESTONE, node, moment, where)
    scope.conditions[id(node.token)] = conditions
    picked_by = (scope.term(node, 1, moment, where),) if _is_switch(node) else ()
    if picked_by:
        recorder.note_condition(node, *picked_by)
    taken = taken_side(*picked_by) if picked_by else None
    for output, symbol in zip(node.outputs, outputs, strict=True):
        scope.define(output, symbol, conditions, where)
        if taken not in (None, output.index):
            dead.mark(output)
        elif picked_by and taken is None:
            branch = recorder.terms.make(("branch", output.index), picked_by, origin=where)
            scope.conditions[id(output)] = also(conditions, branch)


def _outputs(scope: Scope, node: NodeOp, moment: Moment, where: str) -> list[Symbol] | None:
    """The outputs of a node that is not simply an effect."""
    recorder, kind, count = scope.recorder, node.kind, len(node.outputs)
    if node in scope.arguments:
        return [scope.arguments[node]] * count
    if node.regions:
        return Parent(scope, node, moment, where, _trace_scope).outputs()
    if node.role in VARIABLES and count == 1:
        return [_variable(scope, node, moment, where)]
    if node.role in INPUTS and count == 1 and not node.inputs:
        return [recorder.graph_input(node)]
    if kind == FILE_CONSTANT and count == 1 and not (node.inputs or node.ports.touches_variable):
        return [recorder.operators.file_constant(node, where)]
    if kind in ("NoOp", "NetOutput"):
        seen = scope.net_inputs[node] = scope.terms(node, moment, where)
        nothing = recorder.terms.make(("nothing",), origin=where)
        return [seen[index] if index < len(seen) else nothing for index in range(count)]
    if _is_switch(node) or (node.only_forwards and len(node.inputs) == count == 1):
        if node.written_operands():
            return None
        value = scope.inputs(node, moment, where)[0]
        return [_forwarded(recorder, node, value, moment.conditions, where)] * count
    # An output that is marked as a variable makes a node impure, but is stored by `define`.
    if node.is_pure or (node.has(Trait.PURE) and not node.ports.refs):
        return [*recorder.operators.outputs(node, scope.terms(node, moment, where), where)]
    return None


def _variable(scope: Scope, node: NodeOp, moment: Moment, where: str) -> Storage:
    recorder, output = scope.recorder, node.outputs[0]
    variable = recorder.variable(variable_name(output) or "", output)
    if node.inputs and scope.symbols[id(node.inputs[0])] is not variable:
        recorder.store(
            variable, scope.term(node, 0, moment, where), producer(node.inputs[0]), moment
        )
    elif not node.inputs and node.role in INPUTS:
        recorder.graph_input(node)
    return variable


def _forwarded(
    recorder: Recorder, node: NodeOp, value: Symbol, conditions: Conditions, where: str
) -> Symbol:
    if isinstance(value, Storage) or not node.outputs:
        return value
    terms, type = recorder.terms, node.outputs[0].type
    if node.role is Role.EXIT:
        return terms.make(("last",), (value, as_term(conditions, terms)), type, where)
    if _enters_once(node):
        return terms.make(("first",), (value,), type, where)
    return recorder.operators.viewed(value, type, where)
