"""What is timed. A new case is one more row of `SUITES`."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from inputs import Inputs, tool
from measure import Command

FOUR_PASSES = (
    "variable-prepare,transpose-transdata,resource-pair-add-control,replace-with-empty-const"
)

_LOAD = "from xdsl_ge.formats import load; load(sys.argv[1])"
_PARSE_TEXT = (
    "from google.protobuf import text_format; from xdsl_ge.formats.ge.schema import messages; "
    "text_format.Parse(open(sys.argv[1]).read(), messages(shallow=False).ModelDef())"
)

CommandFor = Callable[[Inputs], Command]


class Case(NamedTuple):
    label: str
    command: CommandFor
    needs: str | None = None
    """A program without which the case is left out."""


def reprint(program: str | Path) -> CommandFor:
    """Read and print the yardstick, with no pass."""
    flag = "--allow-unregistered-dialect"
    return lambda files: [program, flag, files.yardstick(), "-o", files.output(".mlir")]


def opt(source: str, target: str, passes: str = FOUR_PASSES, name: str = "ge-opt") -> CommandFor:
    return lambda files: [tool(name), files.graph(source), "-p", passes, "-o", files.output(target)]


def python_api(source: str, target: str, passes: str = FOUR_PASSES) -> CommandFor:
    script = Path(__file__).with_name("python_api.py")
    return lambda files: [sys.executable, script, files.graph(source), passes, files.output(target)]


def read(suffix: str, code: str = _LOAD) -> CommandFor:
    """Only read a file, with the garbage collector off as in ge-opt."""
    script = f"import gc, sys; gc.disable(); {code}"
    return lambda files: [sys.executable, "-c", script, files.graph(suffix)]


def inspect(subcommand: str, *flags: str, inputs: int = 1, target: str = "") -> CommandFor:
    return lambda files: [
        *(tool("ge-inspect"), subcommand, *[files.graph(".air")] * inputs, *flags),
        *(("-o", files.output(target)) if target else ()),
    ]


YARDSTICK = Case("Y: `xdsl-opt`, yardstick, no pass", reprint(tool("xdsl-opt")))

SUITES = {
    "four-passes": [
        Case("`mlir-opt-22`, yardstick, no pass", reprint("mlir-opt-22"), needs="mlir-opt-22"),
        Case("`ge-opt`, .air to .air", opt(".air", ".air")),
        Case("`ge-opt`, .mlir to .mlir", opt(".mlir", ".mlir")),
        Case("`xdsl-opt`, .mlir to .mlir", opt(".mlir", ".mlir", name="xdsl-opt")),
        Case("Python API, .air to .air", python_api(".air", ".air")),
    ],
    "optimize": [Case("`ge-opt --ge-optimize`, .air to .air", opt(".air", ".air", "ge-optimize"))],
    "inspect": [
        Case("`load` alone, one .air", read(".air")),
        Case("`ge-inspect stats`", inspect("stats")),
        Case("`ge-inspect diff`, two .air", inspect("diff", inputs=2)),
        Case("`ge-inspect extract`", inspect("extract", "--around", "image", target=".mlir")),
        Case("`ge-inspect draw`, to .dot", inspect("draw", target=".dot")),
    ],
    "import": [
        Case("`text_format.Parse` alone, .txt", read(".txt", _PARSE_TEXT)),
        *(
            Case(f"`load`, {suffix}", read(suffix))
            for suffix in (".txt", ".air", ".mlir", ".om", ".json", ".onnx", ".pb")
        ),
    ],
}
