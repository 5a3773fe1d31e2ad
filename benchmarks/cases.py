"""What is timed. A new case is one more row of `SUITES`."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from inputs import Inputs, tool
from measure import Command
from shapes import SHAPES

FOUR_PASSES = (
    "variable-prepare,transpose-transdata,resource-pair-add-control,replace-with-empty-const"
)

_EXAMPLE = Path(__file__).parent.parent / "examples/train.mlir"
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


YARDSTICK = Case("Y: `xdsl-opt`, yardstick, no pass", reprint(tool("xdsl-opt")))
MLIR_OPT = Case("`mlir-opt-22`, yardstick, no pass", reprint("mlir-opt-22"), needs="mlir-opt-22")

_AIR = Case("`ge-opt`, four passes, .air to .air", opt(".air", ".air"))
_MLIR = Case("`ge-opt`, four passes, .mlir to .mlir", opt(".mlir", ".mlir"))
_PARSE = Case("P: `text_format.Parse` alone, .txt", read(".txt", _PARSE_TEXT))
_DUMP = Case("`ge-opt`, .txt to .mlir", opt(".txt", ".mlir", passes=""))
_EMPTY = Case("E: `xdsl-opt`, empty module", lambda files: [tool("xdsl-opt"), files.empty_module()])
_SMALL = Case(
    "`ge-opt --variable-prepare`, `examples/train.mlir`",
    lambda _: [tool("ge-opt"), "--variable-prepare", _EXAMPLE],
)

SUITES = {
    "four-passes": [
        MLIR_OPT,
        _AIR,
        _MLIR,
        Case("`xdsl-opt`, four passes, .mlir to .mlir", opt(".mlir", ".mlir", name="xdsl-opt")),
        Case("Python API, four passes, .air to .air", python_api(".air", ".air")),
    ],
    "start-up": [_EMPTY, _SMALL],
    "import": [
        _PARSE,
        _DUMP,
        *(
            Case(f"`load`, {suffix}", read(suffix))
            for suffix in (".txt", ".air", ".mlir", ".om", ".json", ".onnx", ".pb")
        ),
    ],
    "commands": [
        Case("`ge-opt --ge-optimize`, .air to .air", opt(".air", ".air", "ge-optimize")),
        Case("`ge-check`, before and after the four passes", _check),
        Case(
            "`ge-run`, chain",
            lambda files: [tool("ge-run"), files.shape("chain"), "--random-inputs"],
        ),
        Case("`ge-inspect stats`", inspect("stats")),
        Case("`ge-inspect diff`, two .air", inspect("diff", inputs=2)),
        Case("`ge-inspect extract`", inspect("extract", "--around", "image", target=".mlir")),
        Case("`ge-inspect draw`, to .dot", inspect("draw", target=".dot")),
    ],
    "shapes": [
        Case(f"{shape}: {label}", on_shape(shape, passes))
        for shape in SHAPES
        for label, passes in (("four passes", FOUR_PASSES), ("`ge-optimize`", "ge-optimize"))
    ],
}


class Target(NamedTuple):
    """The case should be `factor` times as fast as its baseline."""

    case: Case
    nodes: int
    baseline: Case
    baseline_name: str
    factor: int


TARGETS = [
    Target(_AIR, 10_000, YARDSTICK, "Y", 6),
    Target(_AIR, 10_000, YARDSTICK, "Y", 10),
    Target(_AIR, 100_000, YARDSTICK, "Y", 8),
    Target(_MLIR, 10_000, YARDSTICK, "Y", 3),
    Target(_DUMP, 10_000, _PARSE, "P", 3),
    Target(_SMALL, 1_000, _EMPTY, "E", 1),
]
