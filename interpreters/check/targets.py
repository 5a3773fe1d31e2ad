"""Record what users can ask of a root graph: its outputs, and the nodes at its ends."""

from ...dialects.analysis.interface import output_name, outputs_of, value_name
from ...dialects.definitions.traits import INPUTS, VARIABLES, Role
from ...dialects.node import producer
from . import guards
from .scope import Scope
from .signatures import logical_part
from .terms import Term
from .trace import End, Event, Output, Significance

_PASSIVE = VARIABLES | INPUTS | {Role.OUTPUT}


def record_targets(scope: Scope, results: list[Term]) -> None:
    out, has_outputs = scope.out, scope.graph.has_outputs()
    if has_outputs:
        _record_outputs(scope, results)
    for node, site in scope.sites.items():
        out.trace.named_sites[node.node_name] = site
        if node.role in _PASSIVE or node.is_used:
            continue
        if not (node.is_pure and has_outputs):
            out.event(Significance.MILESTONE, node, site, node.describe())
        for output in () if has_outputs else node.outputs:
            if isinstance(term := scope.symbols[id(output)], Term):
                guard = guards.as_term(scope.guards[id(output)], out.terms)
                end = End(node.describe(), output.type.unnamed, term, guard)
                out.trace.ends[output_name(output)] = end


def _record_outputs(scope: Scope, results: list[Term]) -> None:
    graph, out = scope.graph, scope.out
    ends, values = graph.net_outputs(), graph.outputs()
    needed = [*values, *(node.token for node in ends)]
    guard = guards.all_of([scope.guards[id(value)] for value in needed], scope.base)
    site = scope.site_after(map(producer, needed), guard)
    fingerprints = out.operators.fingerprints
    # Without a NetOutput, a result is described by the port that gives it.
    ports = [port for end in ends for port in fingerprints.ports(end)[0]] or [
        fingerprints.port(value.type, producer(value).output_ports[value.index]) for value in values
    ]
    for node in ends or map(producer, values):
        out.trace.origins.note(node)
    port_names = {port.name for end in ends for port in end.input_ports}
    for (name, value, type), port in zip(outputs_of(graph), ports, strict=True):
        is_named = name in port_names or name != value_name(value)
        out.trace.outputs.append(Output(name, type.unnamed, logical_part(port), is_named))
    condition = guards.as_term(guard, out.terms)
    event = Event(Significance.OUTPUTS, "", "", graph.describe(), site, condition, args=results)
    out.trace.events.append(event)
