"""Run a graph on symbols, each node once."""

from ....dialects.analysis.frames import frame_name
from ....dialects.analysis.interface import output_name, outputs_of, value_name
from ....dialects.analysis.memory import variable_name
from ....dialects.definitions.traits import INPUTS, VARIABLES, Role, Trait
from ....dialects.ir.file_constants import FILE_CONSTANT
from ....dialects.ir.graph import GraphOp
from ....dialects.ir.literals import to_python
from ....dialects.ir.node import NodeOp, producer
from ..conditions import Conditions, all_of, also, as_term
from ..heads import NOTHING, Branch, InLoop, Mark
from ..signatures import logical_part
from ..terms import Term
from ..trace import End, Event, Moment, Output, Significance, Storage, Trace
from .dead_branches import DeadBranches, taken_side
from .merges import Merges
from .operators import Operators
from .recorder import Recorder, Symbol
from .scope import Scope
from .subgraphs import Parent


def trace_graph(graph: GraphOp, operators: Operators) -> Trace:
    recorder = Recorder(graph, operators)
    scope = Scope(recorder, graph)
    _record_targets(scope, _trace_scope(scope))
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
            frozenset({recorder.terms.make(InLoop(frame_name(node)), origin=where)}),
        )
        if _enters_once(node) and any(user.role is not Role.MERGE for user in node.users()):
            conditions = also(conditions, recorder.terms.make(Mark("first round"), origin=where))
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
            branch = recorder.terms.make(Branch(output.index), picked_by, origin=where)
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
        nothing = recorder.terms.make(NOTHING, origin=where)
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
        return terms.make(Mark("last"), (value, as_term(conditions, terms)), type, where)
    if _enters_once(node):
        return terms.make(Mark("first"), (value,), type, where)
    return recorder.operators.viewed(value, type, where)


_PASSIVE = VARIABLES | INPUTS | {Role.OUTPUT}


def _record_targets(scope: Scope, results: list[Term]) -> None:
    recorder, has_outputs = scope.recorder, scope.graph.has_outputs()
    if has_outputs:
        _record_outputs(scope, results)
    for node, moment in scope.moments.items():
        recorder.trace.named_moments[node.node_name] = moment
        if node.role in _PASSIVE or node.is_used:
            continue
        if not (node.is_pure and has_outputs):
            recorder.event(Significance.MILESTONE, node, moment, node.describe())
        for output in () if has_outputs else node.outputs:
            if isinstance(term := scope.symbols[id(output)], Term):
                conditions = as_term(scope.conditions[id(output)], recorder.terms)
                end = End(node.describe(), output.type.unnamed, term, conditions)
                recorder.trace.ends[output_name(output)] = end


def _record_outputs(scope: Scope, results: list[Term]) -> None:
    graph, recorder = scope.graph, scope.recorder
    ends, values = graph.net_outputs(), graph.outputs()
    needed = [*values, *(node.token for node in ends)]
    conditions = all_of([scope.conditions[id(value)] for value in needed], scope.base)
    moment = scope.moment_after(map(producer, needed), conditions)
    fingerprints = recorder.operators.fingerprints
    # Without a NetOutput, a result is described by the port that gives it.
    ports = [port for end in ends for port in fingerprints.ports(end)[0]] or [
        fingerprints.port(value.type, producer(value).output_ports[value.index]) for value in values
    ]
    for node in ends or map(producer, values):
        recorder.trace.origins.note(node)
    port_names = {port.name for end in ends for port in end.input_ports}
    for (name, value, type), port in zip(outputs_of(graph), ports, strict=True):
        is_named = name in port_names or name != value_name(value)
        recorder.trace.outputs.append(Output(name, type.unnamed, logical_part(port), is_named))
    condition = as_term(conditions, recorder.terms)
    event = Event(Significance.OUTPUTS, "", "", graph.describe(), moment, condition, args=results)
    recorder.trace.events.append(event)
