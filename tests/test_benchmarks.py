"""The benchmark command runs and reports. No test depends on how long it takes."""

import re
import shutil
import sys

from support import PROJECT, needs_shared, run

BENCHMARK = (sys.executable, PROJECT / "benchmarks" / "run.py")


@needs_shared
def test_table_has_a_row_for_each_case(tmp_path):
    options = ("--only", "four-passes", "--sizes", 30, "--repeat", 1, "--cache", tmp_path)
    result = run(*BENCHMARK, *options)
    assert result.returncode == 0, result.stderr
    header, _, *rows = re.findall(r"^\| (.*) \| (.*) \|$", result.stdout, re.MULTILINE)
    assert header == ("Work", "30 nodes")
    assert [label for label, _ in rows] == [
        "Y: `xdsl-opt`, yardstick, no pass",
        *(["`mlir-opt-22`, yardstick, no pass"] if shutil.which("mlir-opt-22") else []),
        "`ge-opt`, four passes, .air to .air",
        "`ge-opt`, four passes, .mlir to .mlir",
        "`xdsl-opt`, four passes, .mlir to .mlir",
        "Python API, four passes, .air to .air",
    ]
    for _, cell in rows:
        assert re.fullmatch(r"[\d.]+ s, (Y|Y/[\d.]+|[\d.]+ Y), [1-9]\d* MB", cell)


@needs_shared
def test_targets_say_whether_they_are_met(tmp_path):
    options = ("--only", "start-up", "--sizes", 1000, "--repeat", 1, "--cache", tmp_path)
    result = run(*BENCHMARK, *options)
    assert re.search(
        r"### Targets.*train\.mlir` \|[^\n]*\| E \| (yes|no) \|", result.stdout, re.DOTALL
    )


def test_growth_is_reported_for_every_step():
    options = ("--shapes", "ref-chain", "--nodes", 50, "--all")
    result = run(sys.executable, PROJECT / "benchmarks" / "growth.py", *options)
    steps = re.findall(r"^\| ref-chain \| (.*?) \|.*x \|$", result.stdout, re.MULTILINE)
    assert {"read .air", "write .mlir", "run", "check", "ge-optimize"} <= set(steps)


def test_missing_generator_is_named(tmp_path):
    result = run(*BENCHMARK, "--kit", tmp_path)
    assert result.returncode == 2
    assert "has no synth.py" in result.stderr


def test_failed_process_gives_no_figures(tmp_path):
    (tmp_path / "synth.py").write_text("raise SystemExit(3)")
    result = run(*BENCHMARK, "--kit", tmp_path, "--cache", tmp_path)
    assert (result.returncode, result.stdout) == (1, "")
    assert "exit status 3" in result.stderr
