"""Print the pass reference: `python docs/generate_passes.py > docs/reference/passes.md`."""

import dataclasses
import inspect
import textwrap
from collections.abc import Iterator

from xdsl_ge.transforms import PASSES, get_pass

INTRODUCTION = """# Passes

`docs/generate_passes.py` writes this page from the docstrings. Each pass is a flag of
[`ge-opt`](ge-opt.md#running-passes) and a class of `xdsl_ge.transforms`, and covers subgraphs.
All uphold [what every pass keeps](../design/architecture.md#what-every-pass-keeps), and those with
rules have [the driver's guards](../how-to/rules.md#what-the-driver-guarantees). `--remarks` names
the guard that stopped a change. The [glossary](glossary.md) explains the words.

| Flag | Job | Class |
|---|---|---|"""
KERNELS = "[the Ascend 910B's](../how-to/optimize.md#the-device-kernel-table)"


def markdown(paragraph: str) -> str:
    """A paragraph that shows a rewrite keeps its shape."""
    return f"```text\n{textwrap.dedent(paragraph)}\n```" if "=>" in paragraph else paragraph


def rule_item(name: str, docstring: str | None) -> str:
    summary = (docstring or "").partition("\n\n")[0]
    text = " ".join(summary.split())
    return f"{name}: {text}" if text else name


def section(name: str) -> Iterator[str]:
    pass_class = get_pass(name)
    yield f"## {name}"
    yield from map(markdown, inspect.cleandoc(pass_class.__doc__ or "").split("\n\n"))
    for option in (field for field in dataclasses.fields(pass_class) if field.init):
        default = KERNELS if option.name == "kernels" else f"`{option.default}`"
        yield f"Option `{option.name}`, by default {default}."
    rules = getattr(pass_class, "rules", ())
    if len(rules) > 1:
        yield "Its rules, as `--remarks` names them:"
        yield "\n".join(["```text", *(rule_item(rule.name, rule.__doc__) for rule in rules), "```"])


def lines() -> Iterator[str]:
    yield INTRODUCTION
    for name, info in PASSES.items():
        summary = info.summary[0].upper() + info.summary[1:]
        yield f"| [`--{name}`](#{name}) | {summary} | `{get_pass(name).__name__}` |"
    for name in PASSES:
        yield from (f"\n{paragraph}" for paragraph in section(name))


if __name__ == "__main__":
    print(*lines(), sep="\n")
