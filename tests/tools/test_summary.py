"""What ge-opt says last on a terminal."""

import os
import pty
import shlex
import shutil
import subprocess
from contextlib import suppress

import pytest
from support import run

from xdsl_ge.dialects.targets import set_target
from xdsl_ge.formats import parse_mlir
from xdsl_ge.tools.summary import summary

GRAPH = """ge.graph "g" {
  %x, %x.done = ge.data "x" index 0 : !ge.tensor<?x4xf32>
  %i, %i.done = ge.identity "i"(%x) : !ge.tensor<?x4xf32>
  %r, %r.done = ge.node Relu "r"(%i) : !ge.tensor<?x4xf32>
  ge.return %r
}"""


def on_a_terminal(*arguments):
    """The status, and the lines on stderr."""
    ours, theirs = pty.openpty()
    command = [shutil.which("ge-opt"), *map(str, arguments)]
    status = subprocess.run(command, input=GRAPH.encode(), stderr=theirs, timeout=60).returncode
    os.close(theirs)
    text = b""
    with suppress(OSError):  # Linux ends a terminal's output so.
        while chunk := os.read(ours, 4096):
            text += chunk
    os.close(ours)
    return status, [line.rpartition("\r")[2] for line in text.decode().split("\r\n")[:-1]]


def test_only_a_terminal_gets_the_summary(tmp_path):
    output = tmp_path / "it's here.air"
    arguments = ["--soc", "310p3", "--input-shape", "x:1~8,4", "--ge-optimize", "--check"]
    status, (nodes, check, command) = on_a_terminal(*arguments, "-o", output)
    assert (status, nodes) == (0, "nodes: 2 -> 1, beside constants, inputs and outputs")
    assert check == "check: the graphs agree, by structure"
    assert shlex.split(command) == [
        *("next:", "atc", "--framework=1", f"--model={output}", f"--output={tmp_path}/it's here"),
        *("--soc_version=Ascend310P3", "--input_shape=x:1~8,4"),
    ]
    piped = run("ge-opt", *arguments, "-o", tmp_path / "piped.air", stdin=GRAPH)
    assert (piped.returncode, piped.stdout, piped.stderr) == (0, "", "")
    assert output.read_bytes() == (tmp_path / "piped.air").read_bytes()


def test_no_check_is_claimed_that_did_not_run(tmp_path):
    status, (_, check) = on_a_terminal("-o", tmp_path / "out.air")
    assert (status, check) == (0, "check: not run; --check runs it")


def test_a_failed_write_has_no_summary(tmp_path):
    status, [line] = on_a_terminal("--soc", "310p3", "-o", tmp_path / "missing/out.air")
    assert status == 1
    assert line.startswith("ge-opt: error:")


@pytest.mark.parametrize(
    ("path", "format", "framework"),
    [("m.air", "air", 1), ("m.onnx", "onnx", 5), ("m.mlir", "mlir", None), ("-", "air", None)],
)
def test_the_next_command_is_for_files_that_atc_takes(path, format, framework):
    set_target(module := parse_mlir(GRAPH), "Ascend910B3")
    command = (
        f"next:  atc --framework={framework} --model={path} --output=m --soc_version=Ascend910B3 "
        "--input_shape=x:-1,4"
    )
    assert [*summary(module, 2, "", path, format)][2:] == ([command] if framework else [])
