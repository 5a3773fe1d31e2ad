"""ONNX's RotaryEmbedding is one node in and out, and is spelled out for those who lack it."""

import numpy as np
import onnx
import pytest
from fusions import kinds_in
from small_onnx import assert_agree, left_in, node_case, normal, optimized, read, run
from support import apply_passes

from xdsl_ge.dialects.targets import set_target
from xdsl_ge.formats import load, save
from xdsl_ge.interpreters import Session


def rotary(attributes, x, width, places=None, samples=2):
    angles = normal(*((samples, 3, width) if places is None else (7, width)), dtype=x.dtype)
    operands = x, np.cos(angles), np.sin(angles), places
    return node_case(23, f"RotaryEmbedding<{attributes}>", operands, "y", None)


CASES = [
    rotary("interleaved = 0", normal(2, 2, 3, 8), 4),
    rotary("interleaved = 1", normal(2, 2, 3, 8, dtype=np.float16), 4, [[6, 0, 2], [1, 1, 5]]),
    rotary("rotary_embedding_dim = 4, num_heads = 2", normal(2, 3, 16) + 1000, 2),
    rotary("rotary_embedding_dim = 4, interleaved = 1", normal(2, 2, 3, 8), 2, [[6, 0, 2]] * 2),
]


@pytest.mark.parametrize(("model", "inputs"), CASES)
def test_it_is_one_node_in_and_out(tmp_path, model, inputs):
    module, wanted = read(tmp_path, model), run(model, **inputs)
    assert kinds_in(module) == "RotaryEmbedding"
    assert_agree(Session(module).run(inputs), wanted, atol=1e-4)
    result = optimized(tmp_path, module)
    assert [node.op_type for node in result.graph.node] == ["RotaryEmbedding"]
    assert_agree(run(result, **inputs), wanted)


@pytest.mark.parametrize("soc", ["Ascend910B3", "Ascend310B1"])
@pytest.mark.parametrize(("model", "inputs"), CASES)
def test_a_chip_gets_its_own_op_or_the_body(tmp_path, model, inputs, soc):
    module, wanted = read(tmp_path, model), run(model, **inputs)
    set_target(module, soc)
    assert_agree(run(optimized(tmp_path, module), **inputs), wanted, atol=1e-3)
    kinds = kinds_in(module).split()
    assert "RotaryEmbedding" not in kinds
    assert kinds.count("RotaryPositionEmbedding") == (soc == "Ascend910B3")


@pytest.mark.parametrize(("model", "inputs"), CASES)
def test_a_ge_file_without_a_chip_gets_the_body(tmp_path, model, inputs):
    save(read(tmp_path, model), tmp_path / "result.air")
    module = load(tmp_path / "result.air")
    assert "Rotary" not in kinds_in(module)
    assert_agree(Session(module).run(inputs), run(model, **inputs), atol=1e-3)


def test_tables_of_another_width_are_not_read_as_a_partial_rotation(tmp_path):
    model, _ = rotary("interleaved = 0", normal(2, 2, 3, 8), 2)
    assert left_in(read(tmp_path, model)) == ["RotaryEmbedding"]


@pytest.mark.parametrize(
    ("size", "samples", "stays"), [(128, 1, True), (64, 1, False), (128, 2, False)]
)
def test_ges_parser_gets_rotary_mul_within_its_limits(tmp_path, size, samples, stays):
    model, inputs = rotary("interleaved = 0", normal(samples, 2, 3, size), size // 2, None, samples)
    module = read(tmp_path, model)
    set_target(module, "Ascend910B3")
    save(apply_passes(module, "ge-optimize"), path := tmp_path / "result.onnx")
    assert_agree(run(onnx.load(path), **inputs), run(model, **inputs), atol=1e-5)
    assert ("RotaryMul" in kinds_in(load(path))) == stays
