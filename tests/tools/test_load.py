"""A user's ops, kernels and passes, through `--load` and through the entry point."""

import os
import subprocess
import sys

import pytest
from support import PROJECT, run

OPS = """
from xdsl.universe import Universe
from xdsl_ge.dialects.ops import composite

@composite
def Cube(x):
    return x * x * x

UNIVERSE = Universe()
"""
PASS = '''
from dataclasses import dataclass
from xdsl_ge.transforms import GraphPass, Prune

@dataclass(frozen=True)
class Count(GraphPass):
    """Print how many nodes there are."""

    name = "count"

    def run(self, graph, editor):
        print("nodes:", len(list(graph.nodes())))
'''
GRAPH = """ge.graph "g" {
  %x, %x.done = ge.const "x" value [2.0] : !ge.tensor<1xf32>
  %y, %y.done = ge.node Cube "y"(%x) : !ge.tensor<1xf32>
  %z, %z.done = ge.node Cube "unused"(%x) : !ge.tensor<1xf32>
  %out.done = ge.net_output "out"(%y)
}"""


@pytest.fixture(autouse=True)
def user_folder(tmp_path, monkeypatch):
    for name, text in {"ops.py": OPS, "count.py": PASS, "g.mlir": GRAPH}.items():
        (tmp_path / name).write_text(text)
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def plug_in(tmp_path, monkeypatch):
    """ops.py, as pip would install it."""
    info = tmp_path / "cubes-1.dist-info"
    info.mkdir()
    (info / "METADATA").write_text("Name: cubes\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[xdsl.universe]\ncubes = ops:UNIVERSE\n")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    return tmp_path / "ops.py"


def test_files_add_ops_and_passes_to_ge_opt():
    assert "nodes: 4" in run("ge-opt", "g.mlir", "--load=count.py", "--ge-prune", "--count").stdout
    loads = ("--load", "ops.py", "--load", "count.py", "--load", "./count.py")
    assert "nodes: 3" in run("ge-opt", "g.mlir", "--ge-prune", "--count", *loads).stdout


def test_help_lists_the_passes_of_a_file():
    example = PROJECT / "examples" / "custom_pass.py"
    words = run("ge-opt", "--help", "--load", "count.py", "--load", example).stdout.split()
    assert "--count Print how many nodes there are. --mul-to-square" in " ".join(words)


def test_the_other_commands_load_files(tmp_path):
    assert "8.0" in run("ge-run", "g.mlir", "--load", "ops.py").stdout
    (tmp_path / "eight.mlir").write_text(GRAPH.replace("2.0", "8.0").replace("Cube", "Abs"))
    assert run("ge-check", "g.mlir", "eight.mlir", "--load", "ops.py").returncode == 0
    assert run("ge-inspect", "diff", "g.mlir", "g.mlir", "--load", "ops.py").returncode == 0


def test_a_file_may_import_its_neighbour_and_bear_a_library_name(tmp_path):
    (tmp_path / "math.py").write_text("import ops, math\nassert math.pi")
    assert "8.0" in run("ge-run", "g.mlir", "--load", "math.py", "--load", "ops.py").stdout


def test_a_crash_shows_its_traceback(tmp_path):
    (tmp_path / "bad.py").write_text("\nopen('nowhere')")
    result = subprocess.run(["ge-opt", "--load", "bad.py"], capture_output=True, text=True)
    assert result.returncode == 70
    assert 'bad.py", line 2' in result.stderr


@pytest.mark.parametrize(
    ("file", "message"),
    [("none.py", "No such file"), ("clash.py", "there is already a pass named 'ge-cse'")],
)
def test_bad_files_are_refused(tmp_path, file, message):
    (tmp_path / "clash.py").write_text(PASS.replace('"count"', '"ge-cse"'))
    result = run("ge-opt", "g.mlir", "--load", file)
    assert result.returncode == 1
    assert f"{file}: {message}" in result.stderr


def test_a_plug_in_adds_ops_to_every_command(plug_in):
    assert "8.0" in run("ge-run", "g.mlir").stdout
    for command in ("ge-opt", "xdsl-opt"):
        output = run(command, "g.mlir", "-p", "ge-prune").stdout
        assert '"y"' in output
        assert '"unused"' not in output


def test_plug_ins_wait_for_an_unknown_type_and_replace_none(plug_in):
    plug_in.write_text(OPS.replace("Cube", "Relu"))
    script = (
        "import sys\n"
        "from xdsl_ge.dialects.definitions import definition_of\n"
        "relu = definition_of('Relu')\n"
        "print('ops' in sys.modules, definition_of('Cube'), 'ops' in sys.modules)\n"
        "print(definition_of('Relu') is relu)"
    )
    assert run(sys.executable, "-c", script).stdout.split() == ["False", "None", "True", "True"]


def test_a_pass_of_several_rules_gets_a_flag(tmp_path):
    rules = (PROJECT / "examples" / "rules.py").read_text()
    both = 'Both = pass_of(drop_add_zero, fuse_matmul_add, name="both")'
    (tmp_path / "both.py").write_text(
        f"{rules}\nfrom xdsl_ge.transforms.rules import pass_of\n{both}"
    )
    assert "both" in run("ge-opt", "--load", "both.py", "--list-passes").stdout.split()


RELATIVE_RULE = """
from xdsl_ge.transforms.rules import rule
from ..numbers import ONE

@rule
def times_one(x):
    return x * ONE, x
"""


def test_a_file_in_a_package_may_import_relatively(tmp_path):
    (inner := tmp_path / "mine" / "inner").mkdir(parents=True)
    (inner / "rules.py").write_text(RELATIVE_RULE)
    (inner.parent / "numbers.py").write_text("ONE = 1")
    (inner / "__init__.py").touch()
    refused = run("ge-check", "--rules", "mine/inner/rules.py")
    assert refused.returncode
    assert "needs an __init__.py" in refused.stderr
    (inner.parent / "__init__.py").touch()
    assert "--times-one" in run("ge-opt", "--load", "mine/inner/rules.py", "--help").stdout


def test_a_file_outside_a_package_may_import_its_neighbours_relatively(tmp_path):
    (tmp_path / "numbers_.py").write_text("ONE = 1")
    (tmp_path / "rules.py").write_text(RELATIVE_RULE.replace("..numbers", ".numbers_"))
    assert "--times-one" in run("ge-opt", "--load", "rules.py", "--help").stdout
