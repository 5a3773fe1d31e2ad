"""The ops that one node can be read as.

GE has many names for the same thing. A TransposeD is a Transpose by a constant, and a MatMulV2
without a bias is a MatMul. The definitions say so: one's body is just a call of the other.
"""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cache
from typing import Any, NamedTuple, cast

from ...dialects import ops
from ...dialects.definitions import Application, Definition, Expr, Misfit, NotKnown
from ...dialects.definitions.expressions import Leaf, Literal, Result
from ...dialects.definitions.fitting import Fit
from ...dialects.ir.layouts import UNPACKED_LAYOUTS
from ...dialects.ir.node import NodeOp

_IF_NO_AXES = "noop_with_empty_axes"


class EquivalentForm(NamedTuple):
    operands: Sequence[int | Literal | None]
    """By port: the index of one of the node's operands, or a constant that it has in no operand."""
    attributes: Mapping[str, Any]


def fit_for_rules(node: NodeOp) -> Fit | None:
    """Rules leave alone the nodes that make up the structure of a graph."""
    return None if node.role else node.fit


def family_of(definition: Definition[Any]) -> str:
    """Ops that differ by a version, a `D` or `Batch` may be equivalent forms."""
    return re.sub(r"^Batch|(V\d)?D?$", "", definition.name)


def _simpler_forms(fit: Fit) -> Sequence[Application]:
    """The node as its own op, then as the one op that its body calls, and so on."""
    if not fit.has_meaning:
        return ()
    with suppress(Misfit, NotKnown):
        return _forms(fit.on_leaves(True)[1])
    return ()


def families_of(fit: Fit) -> frozenset[str]:
    """Those of all its forms. There are none if rules cannot read the node."""
    if (families := fit.derived.get(families_of)) is None:
        forms = _simpler_forms(fit)
        fit.derived.update({form.definition: _detached(form) for form in reversed(forms)})
        families = fit.derived[families_of] = _families(*[form.definition for form in forms])
    return families


@cache
def _families(*definitions: Definition[Any]) -> frozenset[str]:
    return frozenset(map(family_of, definitions))


def _forms(results: Sequence[Expr]) -> list[Application]:
    forms: list[Application] = []
    with suppress(NotKnown):
        while (op := _single_op(results)) is not None:
            forms.append(op)
            results = op.expansion if op.definition.form == "composite" and not _packs(op) else ()
    return forms


def _packs(op: Application) -> bool:
    """Packing or unpacking is never just one other op, and its body is long."""
    if op.definition is not ops.TransData:
        return False
    layouts = {x.layout for x in (*op.operands, *op.results) if x is not None}
    return len(layouts) > 1 and not layouts <= UNPACKED_LAYOUTS


def _single_op(results: Sequence[Expr]) -> Application | None:
    if len(results) == 1 and isinstance(results[0], Leaf):
        results = [ops.Identity(cast(Expr, results[0]))]
    op = results[0].application if results and isinstance(results[0], Result) else None
    if op is None or any(isinstance(operand, Result) for operand in op.operands):
        return None
    return op if list(results) == list(op.results) else None


def equivalent_form(fit: Fit, definition: Definition[Any]) -> EquivalentForm | None:
    if _families(definition).isdisjoint(families_of(fit)):
        return None
    if definition not in fit.derived:
        forms = _simpler_forms(fit) if definition.form == "composite" else list[Application]()
        related = (form for form in forms if family_of(form.definition) == family_of(definition))
        guesses = filter(None, (_as_related_op(form, definition, forms[-1]) for form in related))
        fit.derived[definition] = next(map(_detached, guesses), None)
    return fit.derived[definition]


def _detached(op: Application) -> EquivalentForm:
    operands = [cast("Leaf[int]", x).handle if isinstance(x, Leaf) else x for x in op.operands]
    return EquivalentForm(cast(Any, operands), _without_idle_attributes(op))


def _without_idle_attributes(op: Application) -> Mapping[str, Any]:
    """What a reduction would do without axes does not matter if it has some."""
    axes = op.operands[-1] if _IF_NO_AXES in op.attributes and len(op.operands) == 2 else None
    if axes is None or not axes.type.size:
        return op.attributes
    return {**op.attributes, _IF_NO_AXES: op.definition.signature.attributes[_IF_NO_AXES].default}


def _as_related_op(
    form: Application, definition: Definition[Any], simplest: Application
) -> Application | None:
    """Guess how a related op would say the same, and keep the guess if both come down to one op."""
    wanted, own = definition.signature, form.definition.signature
    attributes = {
        name: form.attributes[name] for name in wanted.attributes if name in form.attributes
    }
    for name, other in zip(wanted.attributes, own.attributes, strict=False):
        if name not in own.attributes and other not in wanted.attributes:  # It was renamed.
            attributes[name] = form.attributes[other]
    operands = list(form.operands)
    with suppress(Misfit, NotKnown):
        for port in own.inputs[::-1]:
            constant = operands[-1] if port.name in wanted.attributes else None
            if constant is None:
                break
            is_one = wanted.attributes[port.name].kind == "Int"
            attributes[port.name] = constant.number() if is_one else constant.numbers()
            operands.pop()
        last_set = max([i for i, x in enumerate(operands) if x is not None], default=0)
        guess = definition.apply(operands[: max(len(wanted.inputs), last_set + 1)], attributes)
        if _key(_forms(guess.results)[-1]) == _key(simplest):
            return guess
    return None


def _key(op: Application) -> tuple[object, ...]:
    operands = [x.elements if x is not None and x.is_constant else x for x in op.operands]
    return op.definition, operands, op.attributes
