"""The whole pipeline on real graphs, and variables that are stored converted."""

import sys

import numpy as np
import pytest
from corpus_graphs import GRAPHS, loaded
from invariants import bytes_converted
from support import PROJECT, SHARED, apply_passes, needs_shared, run

from xdsl_ge.dialects.analysis.conversions import is_conversion
from xdsl_ge.dialects.ir.graph import graphs_in
from xdsl_ge.formats import load, parse_mlir, print_mlir, save
from xdsl_ge.formats.ge.writer import write_model
from xdsl_ge.interpreters import Session
from xdsl_ge.interpreters.check import Checker, Verdict, check

CASES = (PROJECT / "tests/filecheck/transforms/variable-layout.mlir").read_text().split("// -----")


@needs_shared
def test_ddnet_keeps_a_third_of_its_conversions():
    module = apply_passes(load(SHARED / "corpus/ge/modelzoo_ddnet.om"), "ge-optimize")
    assert sum(is_conversion(node) for graph in graphs_in(module) for node in graph.nodes()) <= 16


@needs_shared
@pytest.mark.parametrize("path", GRAPHS)
def test_corpus(path, tmp_path):
    module = loaded(path)
    checker, converted = Checker(module), bytes_converted(module)
    report = checker.compare(apply_passes(module, "ge-optimize"))
    assert report.verdict is Verdict.AGREE, report
    assert bytes_converted(module) <= converted

    save(module, tmp_path / "m.air")
    for each in (module, load(tmp_path / "m.air")):
        model = b"".join(write_model(each))
        is_unchanged = b"".join(write_model(apply_passes(each, "ge-optimize"))) == model
        assert is_unchanged


def variable_after_two_steps(module):
    session = Session(module, input_seed=1)
    session.run()
    session.run()
    return session.variables()["w"]


@pytest.mark.parametrize("first", [(), ("variable-prepare",)], ids=["plain", "prepared"])
@pytest.mark.parametrize("then", [(), ("ge-optimize",)], ids=["alone", "optimized"])
@pytest.mark.parametrize("text", CASES, ids=lambda text: text.split('ge.graph "')[1].split('"')[0])
def test_users_see_logical_values(text, first, then, tmp_path):
    before = parse_mlir(text)
    save(apply_passes(parse_mlir(text), *first, "variable-layout", *then), tmp_path / "m.air")
    after = load(tmp_path / "m.air")
    assert "original_desc" in print_mlir(after)
    assert bytes_converted(after) <= bytes_converted(before)
    report = check(before, after)
    assert report.verdict is Verdict.AGREE, report
    expected = variable_after_two_steps(before)
    np.testing.assert_array_equal(variable_after_two_steps(after), expected, strict=True)


@pytest.mark.parametrize("text", CASES, ids=lambda text: text.split('ge.graph "')[1].split('"')[0])
def test_variables_keep_their_types_for_graphs_in_other_files(text):
    def variables(module):
        nodes = [node for graph in graphs_in(module) for node in graph.nodes()]
        return {node.outputs[0].type for node in nodes if node.node_name == "w"}

    (before,) = variables(parse_mlir(text))
    assert variables(apply_passes(parse_mlir(text), "ge-optimize")) == {before}


def test_savings_table(tmp_path):
    script, graph = PROJECT / "benchmarks/savings.py", PROJECT / "examples/transpose.mlir"
    result = run(sys.executable, script, graph, tmp_path / "missing.air")
    assert "| `transpose.mlir` | 4 → 3 | 2 → 1 |" in result.stdout
    assert result.returncode == 1
    assert "missing.air" in result.stderr
