"""The benchmark of large models, at a small size."""

import re
import sys

from support import PROJECT, apply_passes, run

from xdsl_ge.formats import load, save


def test_the_table_has_a_row_for_each_command():
    options = ("--layers", 1, "--gigabytes", "--peers")
    result = run(sys.executable, PROJECT / "benchmarks" / "large_models.py", *options)
    assert result.returncode == 0, result.stderr
    assert len(re.findall(r"^\| `.* \| [\d.]+ s, \d+ MB \|$", result.stdout, re.MULTILINE)) == 3


def test_the_transformer_runs_and_gets_shorter(monkeypatch, tmp_path):
    monkeypatch.syspath_prepend(PROJECT / "benchmarks")
    from generated_transformer import save_transformer
    from onnx_models import agree, count_nodes, feeds_for

    source, result = tmp_path / "source.onnx", tmp_path / "result.onnx"
    save_transformer(source, layers=2, width=16)
    save(apply_passes(load(source), "ge-optimize"), result)
    assert agree(source, result, [feeds_for(source, (2, 5))])
    assert count_nodes(result) < count_nodes(source) / 2
