"""What the benchmark of transformers measures with."""

import numpy as np
import onnx.parser
import pytest
from support import PROJECT

from xdsl_ge.formats import load


@pytest.fixture
def measures(monkeypatch):
    monkeypatch.syspath_prepend(PROJECT / "benchmarks")
    import transformer_measures

    return transformer_measures


def saved(path, body):
    onnx.save(
        onnx.parser.parse_model(f"""
        <ir_version: 8, opset_import: ["" : 17]>
        g (float[b, s] x, int64[b, s] attention_mask) => (float[b, s, 1] y)
        <int64[1] last = {{2}}, float c = {{1.25}}>
        {{ mask = Cast<to = 1>(attention_mask)  {body}  y = Unsqueeze(z, last) }}"""),
        path,
    )
    return path


def test_bytes_count_alike_on_both_sides_and_views_are_free(measures, tmp_path):
    model = saved(tmp_path / "model.onnx", "z = Mul(x, mask)")
    feeds, cast_and_mul = measures.feeds_at(model, 2, 5), 2 * (2 * 5 * 4)
    assert measures.onnx_bytes_written(model, feeds) == cast_and_mul
    assert measures.bytes_written(load(model), feeds) == cast_and_mul


@pytest.mark.parametrize(
    ("body", "error"),
    [("z = Mul(x, c)", 0.25), ("z = Mul(x, mask)", 0), ("z = Div(x, mask)", np.inf)],
)
def test_padded_positions_need_only_be_finite(measures, tmp_path, body, error):
    source = saved(tmp_path / "source.onnx", "z = Identity(x)")
    result = load(saved(tmp_path / "result.onnx", body))
    assert measures.worst_error(source, result) == pytest.approx(error)
