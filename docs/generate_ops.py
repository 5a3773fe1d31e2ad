"""Print the op reference: `python docs/generate_ops.py > docs/reference/ops.md`."""

import inspect
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

from xdsl_ge.dialects.definitions import Definition, Trait, all_definitions
from xdsl_ge.dialects.definitions.attribute_values import spelled
from xdsl_ge.dialects.definitions.signatures import (
    REQUIRED,
    AttributeDefinition,
    Mark,
    PortDefinition,
)

INTRODUCTION = """# Ops

`docs/generate_ops.py` writes this page from the definitions. {count} types have ports and
attributes, and can be [called](python-api.md#xdsl_gedialectsops). You can
[add more](../how-to/defining-ops.md).

A `?` marks what may be absent, and a `*` a port that repeats. An attribute shows its default, or
else its kind, and then the values that are honoured, if not all are. A type in **bold** is a
primitive, and any other a composite. The last column has the
[traits](../how-to/defining-ops.md#traits).
"""
SUFFIXES = {"required": "", "optional": "?", "dynamic": "*"}


def ports(declared: Iterable[PortDefinition]) -> str:
    return ", ".join(port.name + SUFFIXES[port.kind] for port in declared)


def attribute(declared: AttributeDefinition) -> str:
    name, kind, default = declared.name, declared.kind, declared.default
    if default is REQUIRED or default is None:
        text = f"`{name}{'?' * (default is None)}: {kind}`"
    else:
        text = f"`{name} = {spelled(default)}`"
    choices = ", ".join(map(spelled, declared.choices))
    return f"{text} ({choices})" if choices else text


def promises(definition: Definition[Any]) -> str:
    held = [trait for trait in Trait if trait in definition.traits]
    words = [trait.name.lower().replace("_", " ") for trait in held]
    if role := definition.role:
        words.append(f"role: {role.name.lower().replace('_', ' ')}")
    if written := definition.options.get("writes"):
        words.append(f"writes {' and '.join(written.split())}")
    return ", ".join(words)


def table(header: str, rows: Iterable[Iterable[str]]) -> Iterator[str]:
    yield f"| {header} |\n{'|---' * (header.count('|') + 1)}|"
    for cells in rows:
        yield f"| {' | '.join(cell.replace('|', '&#124;') for cell in cells)} |"


def row(definition: Definition[Any]) -> list[str]:
    inputs, outputs, attributes = definition.signature
    own = [each for each in attributes.values() if Mark.DECLARED not in each.marks]
    return [
        f"**{definition.name}**" if definition.form == "primitive" else definition.name,
        f"`({ports(inputs)}) -> ({ports(outputs)})`",
        ", ".join(map(attribute, own)),
        " ".join((inspect.getdoc(definition.function) or "").split()),
        promises(definition),
    ]


def lines() -> Iterator[str]:
    families = defaultdict[str, list[Definition[Any]]](list)
    open_types = defaultdict[str, list[str]](list)
    for name, definition in sorted(all_definitions().items()):
        if definition.form == "declared":
            open_types[promises(definition)].append(name)
        else:
            families[definition.function.__module__].append(definition)
    yield INTRODUCTION.format(count=sum(map(len, families.values())))
    for module, members in sorted(families.items()):
        yield f"## {module.rpartition('.')[2].replace('_', ' ').capitalize()}\n"
        yield (sys.modules[module].__doc__ or "").partition("\n")[0] + "\n"
        yield from table("Type | Ports | Attributes | Notes | Traits", map(row, members))
        yield ""
    yield "## Types with open ports\n\nOf these, only what passes must know is declared.\n"
    rows = [(", ".join(names), known) for known, names in sorted(open_types.items())]
    yield from table("Types | Traits", rows)


if __name__ == "__main__":
    print(*lines(), sep="\n")
