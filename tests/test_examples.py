"""The scripts in examples/ run, and print what they promise."""

import os
import sys

from support import PROJECT, run

EXAMPLES = PROJECT / "examples"

GRAPH = """ge.graph "g" {
  %x, %x.done = ge.data "x" index 0 : !ge.tensor<4xf32>
  %y, %y.done = ge.identity "y"(%x) : !ge.tensor<4xf32>
  %a, %a.done = ge.node Mul "same"(%x, %y) : !ge.tensor<4xf32>
  %b, %b.done = ge.node Mul "different"(%x, %a) : !ge.tensor<4xf32>
  %c, %c.done = ge.node Mul "waits"(%x, %x) after(%b.done) : !ge.tensor<4xf32>
  %d, %d.done = ge.node Mul "views"(%x, %x) : (x1: !ge.tensor<4xi32>, x2) -> (y: !ge.tensor<4xf32>)
  ge.return %b, %c, %d
}"""


def output_of(script):
    result = run(sys.executable, EXAMPLES / script)
    assert result.returncode == 0, result.stderr
    return result.stdout


def test_custom_pass_runs_between_ours():
    text = output_of("custom_pass.py")
    assert 'ge.node Square "square"(%x)' in text
    assert 'ge.node Relu "relu"(%square)' in text
    assert "Mul" not in text


def test_an_installed_pass_is_a_flag(tmp_path):
    # What pip writes for the entry point in the example's docstring.
    installed = tmp_path / "my_package-1.dist-info"
    installed.mkdir()
    (installed / "METADATA").write_text("Name: my_package\nVersion: 1\n")
    (installed / "entry_points.txt").write_text("[xdsl.universe]\nmine = custom_pass:UNIVERSE\n")
    env = {**os.environ, "PYTHONPATH": f"{tmp_path}{os.pathsep}{EXAMPLES}"}
    flags = ("--remove-identity", "--mul-to-square", "--ge-prune")
    result = run("ge-opt", *flags, stdin=GRAPH, env=env)
    assert result.stdout.count("ge.node Square") == 1, result.stderr
    assert 'Mul "different"(%x, %square)' in result.stdout


def test_build_and_run():
    lines = output_of("build_and_run.py").splitlines()
    assert lines[:3] == [
        "before: Data TransposeD Relu TransposeD Muls NetOutput",
        "after: Data Relu Muls NetOutput",
        "the graphs agree on 1 output",
    ]
    assert lines[-1] == "y: 0.0 0.0 0.0 0.0 0.0 0.0 0.0 2.0 4.0 6.0 8.0 10.0"
