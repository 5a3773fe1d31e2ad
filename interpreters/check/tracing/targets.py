"""Record what users can ask of a root graph: its outputs, and the nodes at its ends."""

from ....dialects.analysis.interface import output_name, outputs_of, value_name
from ....dialects.definitions.traits import INPUTS, VARIABLES, Role
from ....dialects.ir.node import producer
from ..conditions import all_of, as_term
from ..signatures import logical_part
from ..terms import Term
from ..trace import End, Event, Output, Significance
from .scope import Scope

_PASSIVE = VARIABLES | INPUTS | {Role.OUTPUT}


def record_targets(scope: Scope, results: list[Term]) -> None:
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
