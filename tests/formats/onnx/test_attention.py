"""ONNX's Attention is one node in and out, and a transformer's declared shapes count for a chip."""

import numpy as np
import onnx.parser
import pytest
from fusions import kinds_in
from small_onnx import assert_agree, node_case, normal, optimized, read, run

from xdsl_ge.dialects.ir.graph import inputs_of, root_graphs
from xdsl_ge.formats import load, save
from xdsl_ge.interpreters import Session
from xdsl_ge.transforms.declared_dims import trust_declared_shapes

HEADS = normal(2, 4, 3, 8), normal(2, 2, 5, 8), normal(2, 2, 5, 6)
JOINED = normal(2, 3, 32), normal(2, 5, 16), normal(2, 5, 12)
PAST, COUNTS = (normal(2, 2, 2, 8), normal(2, 2, 2, 6)), "q_num_heads = 4, kv_num_heads = 2"
SEEN = np.tril(np.ones((3, 5), bool), 1) & [[False], [True], [True]]


@pytest.mark.parametrize(
    ("attributes", "operands", "is_alone"),
    [
        ("is_causal = 1", HEADS, True),
        ("scale = 0.1", (*HEADS, SEEN), True),
        (COUNTS, (*JOINED, normal(2, 1, 3, 5)), True),
        ("is_causal = 1", (*HEADS, None, *PAST), False),
        (COUNTS, (*JOINED, normal(3, 7), *PAST), False),
    ],
)
def test_it_is_written_as_itself_or_as_its_body(tmp_path, attributes, operands, is_alone):
    outputs = "y" if is_alone else "y, keys, values"
    model, inputs = node_case(23, f"Attention<{attributes}>", operands, outputs, None)
    module, wanted = read(tmp_path, model), run(model, **inputs)
    save(module, tmp_path / "result.air")
    assert kinds_in(module).split().count("Attention") == 1
    spelled_out = load(tmp_path / "result.air")
    assert "Attention" not in kinds_in(spelled_out)
    assert_agree(Session(spelled_out).run(inputs), wanted, atol=1e-5)
    result = optimized(tmp_path, module)
    types = [node.op_type for node in result.graph.node]
    assert types == ["Attention"] if is_alone else types.count("Attention") == 1
    assert_agree(run(result, **inputs), wanted, atol=1e-5)


def input_dims(tmp_path, last):
    model = onnx.parser.parse_model(f"""
        <ir_version: 8, opset_import: ["": 17]>
        g (float[b,n,4] x, float[b,n,4] positions, float[b,n,4] memory) => (float[b,n,4] y) {{
            q = Add(x, positions)
            k = Transpose<perm = [0, 2, 1]>(memory)
            s = MatMul(q, k)
            w = {last}(s)
            y = MatMul(w, memory)
        }}""")
    trust_declared_shapes(module := read(tmp_path, model))
    return [" ".join(x.outputs[0].type.dim_names[:2]) for x in inputs_of(root_graphs(module)[0])]


def test_only_dims_that_a_transformer_lines_up_are_tied(tmp_path):
    assert input_dims(tmp_path, "Softmax") == ["b n", "b n", "b n_2"]
    assert input_dims(tmp_path, "Relu") == ["b n", "b_1 n_1", "b_2 n_2"]
