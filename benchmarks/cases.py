"""What is timed. A new case is one more row of a suite."""

import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from inputs import Inputs, tool
from measure import Command
from shapes import SHAPES

FOUR_PASSES = (
    "variable-prepare,transpose-transdata,resource-pair-add-control,replace-with-empty-const"
)

_EXAMPLE = Path(__file__).parent.parent / "examples/train.mlir"

CommandFor = Callable[[Inputs], Command]


class Case(NamedTuple):
    label: str
    command: CommandFor
    needs: str | None = None
    """A program or a package without which the case is left out."""


class Suite(NamedTuple):
    title: str
    cases: Sequence[Case]
    sizes: Sequence[int] = (10_000,)
    repeat: int = 1


def reprint(program: str | Path) -> CommandFor:
    """Read and print the yardstick, with no pass."""
    flag = "--allow-unregistered-dialect"
    return lambda files: [program, flag, files.yardstick(), "-o", files.output(".mlir")]


def opt(source: str, target: str, passes: str = FOUR_PASSES, name: str = "ge-opt") -> CommandFor:
    return lambda files: [tool(name), files.graph(source), "-p", passes, "-o", files.output(target)]


def python_api(source: str, target: str, passes: str = FOUR_PASSES) -> CommandFor:
    script = Path(__file__).with_name("python_api.py")
    return lambda files: [sys.executable, script, files.graph(source), passes, files.output(target)]


def read(suffix: str) -> CommandFor:
    """Only read a file, with the garbage collector off as in ge-opt."""
    script = "import gc, sys; gc.disable(); from xdsl_ge.formats import load; load(sys.argv[1])"
    return lambda files: [sys.executable, "-c", script, files.graph(suffix)]


def inspect(subcommand: str, *flags: str, inputs: int = 1, target: str = "") -> CommandFor:
    return lambda files: [
        *(tool("ge-inspect"), subcommand, *[files.graph(".air")] * inputs, *flags),
        *(("-o", files.output(target)) if target else ()),
    ]


def on_shape(shape: str, passes: str) -> CommandFor:
    return lambda files: [
        tool("ge-opt"),
        files.shape(shape),
        "-p",
        passes,
        "-o",
        files.output(".air"),
    ]


def _check(files: Inputs) -> Command:
    return [tool("ge-check"), files.graph(".air"), files.rewritten(FOUR_PASSES)]


def _many_rules(files: Inputs) -> Command:
    rules = Path(__file__).with_name("many_rules.py")
    return [*on_shape("chain", "many-rules")(files), "--load", rules]


YARDSTICK = Case("Y: `xdsl-opt`, yardstick, no pass", reprint(tool("xdsl-opt")))

_FOUR_PASSES = [
    YARDSTICK,
    Case("`mlir-opt-22`, yardstick, no pass", reprint("mlir-opt-22"), needs="mlir-opt-22"),
    Case("`ge-opt`, .air to .air", opt(".air", ".air")),
    Case("`ge-opt`, .mlir to .mlir", opt(".mlir", ".mlir")),
    Case("Python API, .air to .air", python_api(".air", ".air")),
]
_COMMANDS = [
    Case("`ge-opt --ge-optimize`, .air to .air", opt(".air", ".air", "ge-optimize")),
    Case("`ge-opt`, no pass, .txt to .mlir", opt(".txt", ".mlir", passes="")),
    Case("`xdsl-opt`, four passes, .mlir to .mlir", opt(".mlir", ".mlir", name="xdsl-opt")),
    Case("`ge-opt` with 500 rules loaded, chain", _many_rules),
    Case("`ge-check`, before and after the four passes", _check),
    Case(
        "`ge-run`, chain", lambda files: [tool("ge-run"), files.shape("chain"), "--random-inputs"]
    ),
    Case("`ge-inspect stats`", inspect("stats")),
    Case("`ge-inspect diff`, two .air", inspect("diff", inputs=2)),
    Case("`ge-inspect extract`", inspect("extract", "--around", "image", target=".mlir")),
    Case("`ge-inspect draw`, to .dot", inspect("draw", target=".dot")),
    Case(
        "Start-up: `ge-opt --variable-prepare examples/train.mlir`",
        lambda _: [tool("ge-opt"), "--variable-prepare", _EXAMPLE],
    ),
    Case(
        "Start-up: `xdsl-opt`, empty module", lambda files: [tool("xdsl-opt"), files.empty_module()]
    ),
]
_READING = [
    *(Case(f"`{suffix}`", read(suffix)) for suffix in (".txt", ".air", ".mlir", ".om", ".json")),
    Case("`.onnx`", read(".onnx"), needs="onnx"),
    Case("`.pb`", read(".pb"), needs="tensorflow"),
]
_SHAPES = [
    Case(f"{shape}: {label}", on_shape(shape, passes))
    for shape in SHAPES
    for label, passes in (("four passes", FOUR_PASSES), ("`ge-optimize`", "ge-optimize"))
]

SUITES = {
    "four-passes": Suite("Four passes", _FOUR_PASSES, sizes=(10_000, 100_000), repeat=3),
    "commands": Suite("Commands", _COMMANDS),
    "reading": Suite("Reading", _READING),
    "shapes": Suite("Awkward shapes", _SHAPES),
}
