"""For 910B in f16, each attention of the shared transformers is one op, and results stay close."""

import pytest
from support import PROJECT, shared_files

from xdsl_ge.formats import load
from xdsl_ge.tools import ge_opt

NETWORKS = ("bert*", "gpt2", "llama*", "swin", "vit", "wav2vec2")
MODELS = shared_files("transformers/*.onnx", *(f"networks/{name}.onnx" for name in NETWORKS))


@pytest.mark.parametrize("model", MODELS)
def test_each_attention_is_one_op(model, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(PROJECT / "benchmarks")
    from transformer_measures import attentions, chip_attention_ops, worst_error

    options = "--soc", "Ascend910B3", "--dtype", "f16", "--ge-optimize"
    assert ge_opt._main([str(model), *options, "-o", str(tmp_path / "model.air")]) == 0
    module = load(tmp_path / "model.air")
    assert worst_error(model, module) < 0.02
    assert chip_attention_ops(module) == attentions(model) > 0
