"""What all commands share: how they fail and end, and that they spare their inputs."""

import os
import shutil
import subprocess
import sys
from importlib import import_module

import numpy as np
import pytest
from support import PROJECT, run
from xdsl.utils.exceptions import DiagnosticException

from xdsl_ge.dialects.ge import GraphBuilder, tensor
from xdsl_ge.formats import parse_mlir, save

ASSIGN, TRAIN = (PROJECT / "examples" / name for name in ("assign.mlir", "train.mlir"))


def run_into(output, *command):
    return subprocess.run(command, stdout=output, stderr=subprocess.PIPE, text=True)


@pytest.mark.parametrize(
    ("command", "status"), [(["ge-opt", TRAIN], 0), (["ge-inspect", "diff", TRAIN, ASSIGN], 2)]
)
def test_a_closed_pipe_is_quiet_and_no_verdict(command, status):
    read_end, write_end = os.pipe()
    os.close(read_end)
    with open(write_end, "wb") as pipe:
        result = run_into(pipe, *command)
    assert (result.returncode, result.stderr) == (status, "")


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
def test_a_full_disk_is_one_message():
    with open("/dev/full", "wb") as full:
        result = run_into(full, "ge-inspect", "stats", TRAIN)
    assert result.returncode == 1
    assert result.stderr == "ge-inspect: error: No space left on device\n"


def test_names_that_the_terminal_lacks_are_escaped(tmp_path):
    (path := tmp_path / "g.mlir").write_text('ge.graph "层" {}', "utf-8")
    result = run("ge-inspect", "stats", path, env=os.environ | {"PYTHONIOENCODING": "ascii"})
    assert "\\u5c42" in result.stdout


def in_process(command, *arguments):
    return import_module(f"xdsl_ge.tools.{command}")._main(list(arguments))


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    g = GraphBuilder()
    type = tensor([100], "f32")
    weights = g.op("FileConstant", "file", [], type, location="w.bin")
    g.output(g.op("AddN", "y", [g.data("x", type), g.const("c", type, range(100)), weights]))
    save(g.module(), "g.mlir")
    np.zeros(100, np.float32).tofile("w.bin")
    np.save("x.npy", np.zeros(100))
    np.savez("vars.npz")
    os.symlink("g.mlir", "link.air")
    shutil.copy(PROJECT / "examples" / "transpose.mlir", "static.mlir")
    return tmp_path


@pytest.mark.parametrize(
    "command",
    [
        "ge_opt g.mlir -t air -o g.mlir",
        "ge_opt g.mlir -o link.air",
        "ge_opt g.mlir --elide-constants -o ./g.mlir",
        "ge_opt g.mlir --outputs x -o g.mlir",
        "ge_opt g.mlir -t air -o w.bin",
        "ge_opt static.mlir --convert-ge-to-linalg -o static.mlir",
        "ge_run g.mlir --random-inputs -o g.mlir",
        "ge_run g.mlir --random-inputs --save-variables w.bin",
        "ge_run g.mlir --input x=x.npy -o x.npy",
        "ge_run g.mlir --load-variables vars.npz -o vars.npz",
        "ge_inspect extract g.mlir --around x -o g.mlir",
        "ge_inspect draw static.mlir --against g.mlir -t dot -o g.mlir",
    ],
)
def test_no_input_is_destroyed(folder, command):
    before = {path: path.read_bytes() for path in folder.iterdir()}
    with pytest.raises(DiagnosticException, match="is an input, and would be overwritten"):
        in_process(*command.split())
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


def onnx_with_external_data():
    onnx = pytest.importorskip("onnx")
    text = '<ir_version: 9, opset_import: ["" : 19]> g () => (float[4] y) { y = Neg(w) }'
    model = import_module("onnx.parser").parse_model(text)
    model.graph.initializer.append(onnx.numpy_helper.from_array(np.ones(4, np.float32), "w"))
    onnx.save(model, "m.onnx", save_as_external_data=True, location="m.data", size_threshold=0)
    return "m.onnx"


def air_with_external_data():
    np.ones(4, np.float32).tofile("m.data")
    text = """ge.graph "g" {
      %y, %y.done = ge.const "y" value "0x" {location = "m.data", length = 16} : !ge.tensor<4xf32>
      ge.return %y
    }"""
    save(parse_mlir(text), "m.air")
    return "m.air"


@pytest.mark.parametrize("write_model", [onnx_with_external_data, air_with_external_data])
@pytest.mark.parametrize(
    "command", ["ge_run", "ge_opt -t air", "ge_inspect extract --around y -t mlir"]
)
def test_external_data_is_an_input_too(folder, write_model, command):
    arguments = [*command.split(), write_model(), "-o"]
    with pytest.raises(DiagnosticException, match=r"m\.data is an input"):
        in_process(*arguments, "m.data")
    assert np.fromfile("m.data", np.float32).tolist() == [1] * 4
    assert in_process(*arguments, "other.data") == 0


def test_a_model_does_not_replace_the_weights_that_it_takes_along(folder):
    os.mkdir("new")
    with pytest.raises(DiagnosticException, match="weights need this name"):
        in_process("ge_opt", "g.mlir", "-t", "air", "-o", "new/w.bin")
    assert os.listdir("new") == []


@pytest.mark.parametrize("command", ["ge_check", "ge_inspect diff"])
def test_both_graphs_get_the_chosen_outputs(folder, command):
    (folder / "other.mlir").write_text((folder / "static.mlir").read_text().replace("(%p)", "(%x)"))
    arguments = [*command.split(), "static.mlir", "other.mlir"]
    assert in_process(*arguments) == 1
    assert in_process(*arguments, "--outputs", "t:0") == 0


def test_each_dump_of_a_folder_gets_the_chosen_outputs(folder):
    text = (folder / "static.mlir").read_text()
    save(parse_mlir(text), "ge_proto_1_First.txt")
    save(parse_mlir(text.replace("(%p)", "(%x)")), "ge_proto_2_Second.txt")
    assert in_process("ge_inspect", "diff", ".") == 1
    assert in_process("ge_inspect", "diff", ".", "--outputs", "t:0") == 0


def test_an_input_may_be_brought_up_to_date(folder):
    assert in_process("ge_opt", "g.mlir", "--elide-constants", "-o", "light.mlir") == 0
    assert in_process("ge_opt", "light.mlir", "--elide-constants", "-o", "light.mlir") == 0
    variables = ["--load-variables", "vars.npz", "--save-variables", "vars.npz"]
    result = run("ge-run", "g.mlir", "--random-inputs", "--outputs", "c:0; file:0", *variables)
    assert [line.split(":")[0] for line in result.stdout.splitlines()] == ['"c"', '"file"']


def test_redirected_stdin_is_an_input_too(folder):
    with open("g.mlir") as file:
        command = ["ge-opt", "-t", "air", "-o", "g.mlir"]
        result = subprocess.run(command, stdin=file, capture_output=True, text=True)
    assert "g.mlir is an input" in result.stderr


def run_script(text, *arguments):
    command = [sys.executable, "-c", text, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True)


def test_sigterm_leaves_no_temporary_file(tmp_path):
    script = """
import signal
from xdsl_ge.formats.files import write_bytes
from xdsl_ge.tools.command import run_command

def chunks():
    yield b"half"
    signal.raise_signal(signal.SIGTERM)

run_command("test", lambda arguments: write_bytes(arguments[0], chunks()))
"""
    result = run_script(script, tmp_path / "out.air")
    assert (result.returncode, result.stderr, os.listdir(tmp_path)) == (143, "", [])


@pytest.mark.parametrize("error", ["KeyError", "OSError"])
def test_a_crash_in_a_pass_shows_its_traceback(error):
    script = f"""
from xdsl_ge.tools.ge_opt import main
from xdsl_ge.transforms import Prune

def faulty(*_):
    raise {error}("oops")

Prune.apply = faulty
main()
"""
    result = run_script(script, ASSIGN, "--ge-prune")
    assert result.returncode == 70
    assert "in faulty" in result.stderr
    assert "ge-prune crashed" in result.stderr


def test_a_long_check_shows_progress(monkeypatch, capsys):
    monkeypatch.setattr("sys.stderr.isatty", lambda: True)
    monkeypatch.setattr("xdsl_ge.tools.progress.Progress.QUIET_SECONDS", 0)
    in_process("ge_opt", str(PROJECT / "examples/residual.mlir"), "--ge-optimize", "--check")
    assert "ge-opt: checking ge-optimize, 1 comparisons" in capsys.readouterr().err


def test_a_wrong_pass_option_is_told_in_plain_words():
    with pytest.raises(DiagnosticException, match=r"an option takes an integer, not 'many'$"):
        in_process("ge_opt", str(ASSIGN), "--elide-constants=above=many")


def test_a_file_that_loaded_code_leaves_open_is_still_written(tmp_path):
    (script := tmp_path / "logs.py").write_text(
        "LOG = open(__file__ + '.log', 'w')\nLOG.write('x')"
    )
    assert run("ge-opt", "--load", script, ASSIGN).returncode == 0
    assert (tmp_path / "logs.py.log").read_text() == "x"


def test_a_program_that_calls_a_command_keeps_its_own_status():
    script = "from xdsl_ge.tools.ge_opt import main\ntry: main()\nfinally: raise SystemExit(3)"
    assert run_into(subprocess.DEVNULL, sys.executable, "-c", script, ASSIGN).returncode == 3
