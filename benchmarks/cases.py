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


YARDSTICK = Case("Y: `xdsl-opt`, yardstick, no pass", reprint(tool("xdsl-opt")))

SUITES = {
    "four-passes": [
        Case("`mlir-opt-22`, yardstick, no pass", reprint("mlir-opt-22"), needs="mlir-opt-22"),
        Case("`ge-opt`, .air to .air", opt(".air", ".air")),
        Case("`ge-opt`, .mlir to .mlir", opt(".mlir", ".mlir")),
        Case("`xdsl-opt`, .mlir to .mlir", opt(".mlir", ".mlir", name="xdsl-opt")),
        Case("Python API, .air to .air", python_api(".air", ".air")),
    ],
}
