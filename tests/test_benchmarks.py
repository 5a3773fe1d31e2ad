"""The benchmark command runs and reports. No test depends on how long it takes."""

import re
import shutil
import sys

import pytest
from support import PROJECT, apply_passes, run

from xdsl_ge.formats import load, print_mlir, save
from xdsl_ge.interpreters.check import Verdict, check

BENCHMARK = (sys.executable, PROJECT / "benchmarks" / "run.py")


def test_table_has_a_row_for_each_case():
    options = ("--only", "four-passes", "--sizes", 30, "--repeat", 1)
    result = run(*BENCHMARK, *options)
    assert result.returncode == 0, result.stderr
    header, _, *rows = re.findall(r"^\| (.*) \| (.*) \|$", result.stdout, re.MULTILINE)
    assert header == ("Work", "30 nodes")
    assert [label for label, _ in rows] == [
        "Y: `xdsl-opt`, yardstick, no pass",
        *(["`mlir-opt-22`, yardstick, no pass"] if shutil.which("mlir-opt-22") else []),
        "`ge-opt`, .air to .air",
        "`ge-opt`, .mlir to .mlir",
        "Python API, .air to .air",
    ]
    for _, cell in rows:
        assert re.fullmatch(r"[\d.]+ s, (Y|Y/[\d.]+|[\d.]+ Y), [1-9]\d* MB", cell)


@pytest.fixture
def scripts(monkeypatch):
    monkeypatch.syspath_prepend(PROJECT / "benchmarks")


@pytest.mark.usefixtures("scripts")
def test_the_training_graph_depends_on_its_seed_alone():
    from training_graph import training_graph

    first, again, other = (print_mlir(training_graph(60, seed)) for seed in (0, 0, 1))
    assert first == again != other


@pytest.mark.usefixtures("scripts")
def test_each_of_the_four_passes_finds_work():
    from cases import FOUR_PASSES
    from training_graph import training_graph

    before = print_mlir(training_graph(24))
    for name in FOUR_PASSES.split(","):
        assert print_mlir(apply_passes(training_graph(24), name)) != before, name


@pytest.mark.usefixtures("scripts")
def test_the_check_follows_the_four_passes(tmp_path):
    """Otherwise its exit status would end the benchmark."""
    from cases import FOUR_PASSES
    from training_graph import training_graph

    save(training_graph(24), path := tmp_path / "graph.air")
    after = apply_passes(load(path), *FOUR_PASSES.split(","))
    assert check(load(path), after).verdict is Verdict.AGREE


def test_growth_is_reported_for_every_step():
    options = ("--shapes", "ref-chain", "--nodes", 50, "--all")
    result = run(sys.executable, PROJECT / "benchmarks" / "growth.py", *options)
    steps = re.findall(r"^\| ref-chain \| (.*?) \|.*x \|$", result.stdout, re.MULTILINE)
    assert {"read .air", "write .mlir", "run", "check", "ge-optimize"} <= set(steps)


def test_features_are_timed():
    options = ("--layers", "--rules", "--nodes", 3)
    result = run(sys.executable, PROJECT / "benchmarks" / "features.py", *options)
    assert len(re.findall(r"\| [\d.]+ s \|$", result.stdout, re.MULTILINE)) == 3, result.stderr


@pytest.mark.usefixtures("scripts")
def test_memory_is_that_of_the_command_alone():
    from measure import measure

    small, large = (measure([sys.executable, "-c", f"b'x' * {n}"]) for n in (1, 100_000_000))
    assert small.megabytes < 30 < 100 < large.megabytes


@pytest.mark.usefixtures("scripts")
def test_failed_process_gives_no_figures():
    from measure import measure

    with pytest.raises(SystemExit, match="exit status 3"):
        measure([sys.executable, "-c", "raise SystemExit(3)"])
