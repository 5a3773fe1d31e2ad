"""The chips' attention ops, from torch_npu's files and into those for atc."""

import sys

import numpy as np
import pytest
from onnx_exports import module_of
from op_checks import computed, floats
from small_onnx import assert_agree, left_in, node_case, onnx, read, run
from support import SHARED, needs_shared

from xdsl_ge.dialects import ops
from xdsl_ge.dialects.ge import graphs_in
from xdsl_ge.dialects.targets import set_target
from xdsl_ge.formats import load, save
from xdsl_ge.interpreters import Session

sys.path.append(str(SHARED / "kit"))

Q, K, V = floats(2, 3, 64), floats(2, 5, 32, seed=1), floats(2, 5, 32, seed=2)
MASK, EMPTY = floats(2, 3, 5, seed=3) > 0.5, np.float32([])
HEADS = {"num_heads": 4, "num_key_value_heads": 2}
TEXT = 'num_heads = 4, num_key_value_heads = 2, scale_value = 0.25, input_layout = "BSH"'


def from_torch_npu(folder, op_type, attributes, *operands):
    model, feeds = node_case(16, f"npu.NPU{op_type}<{attributes}>", operands, "y", 3)
    model.opset_import.add(domain="npu", version=1)
    return read(folder, model), feeds


@pytest.mark.parametrize("no_bias", [None, EMPTY])
@pytest.mark.parametrize(
    ("op", "query", "mask", "implied"),
    [
        (ops.PromptFlashAttention, Q, MASK, {"pre_tokens": 0}),
        (ops.IncreFlashAttention, Q[:, :1], MASK[:, 0], {}),
    ],
)
def test_they_are_read(op, query, mask, implied, no_bias, tmp_path):
    module, feeds = from_torch_npu(tmp_path, op.name, TEXT, query, K, V, no_bias, mask)
    wanted = computed(op, query, K, V, None, mask, scale_value=0.25, **HEADS, **implied)
    assert_agree(Session(module).run(feeds), wanted)


@pytest.mark.parametrize(
    ("attributes", "rest"), [(TEXT.rpartition(",")[0], ()), (TEXT, (MASK,)), (TEXT, (EMPTY,) * 5)]
)
def test_an_unusual_node_stays(attributes, rest, tmp_path):
    module, _ = from_torch_npu(tmp_path, "PromptFlashAttention", attributes, Q, K, V, *rest)
    assert left_in(module) == ["NPUPromptFlashAttention"]


def for_910b(op):
    rows = 1 if op is ops.IncreFlashAttention else 3
    operands = [*[x.astype(np.float16) for x in (Q[:, :rows], K, V)], MASK[:, :rows]]

    def attend(q, k, v, mask):
        return op.apply((q, k, v, None, mask), HEADS).results[0]

    module, feeds = module_of(attend, *operands), {f"x{i}": x for i, x in enumerate(operands)}
    set_target(module, "Ascend910B3")
    return module, feeds, Session(module).run(feeds)


each_op = pytest.mark.parametrize(
    "op", [ops.PromptFlashAttention, ops.IncreFlashAttention, ops.FusedInferAttentionScore]
)


@each_op
def test_onnx_spells_them_out(op, tmp_path):
    module, feeds, wanted = for_910b(op)
    save(module, tmp_path / "ready.onnx")
    model = onnx.load(tmp_path / "ready.onnx")
    assert {node.domain for node in model.graph.node} == {""}
    np.testing.assert_allclose(run(model, **feeds)[0], wanted[0], atol=2e-3)


@needs_shared
@each_op
def test_an_air_keeps_them(op, tmp_path):
    import preflight

    module, feeds, wanted = for_910b(op)
    save(module, tmp_path / "ready.air")
    assert [*preflight.findings(preflight.geir.load(tmp_path / "ready.air"))] == []
    loaded = load(tmp_path / "ready.air")
    assert op.name in [node.kind for graph in graphs_in(loaded) for node in graph.nodes()]
    assert_agree(Session(loaded).run(feeds), wanted)
