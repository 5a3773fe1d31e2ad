"""ONNX's node tests, read and written again, give their expected outputs on onnxruntime."""

from onnx_exports import onnx, op_types
from onnx_node_cases import node_cases, run_on_onnxruntime

from xdsl_ge.formats.errors import FormatError
from xdsl_ge.formats.files import load
from xdsl_ge.formats.onnx.writer import write_onnx

LONGER_FOR_ATC = {"ArgMin", "Clip", "Mod", "ReduceL1", "ReduceL2", "ReduceSumSquare", "Selu"}
LONGER_FOR_ATC |= {"Shape", "TopK"}
"""Alone, these may take more nodes, as GE's parser would get the one node wrong."""


def test_the_node_tests_come_back(tmp_path):
    path, cases = tmp_path / "case.onnx", node_cases()
    refused, wrong, longer = [], [], []
    for case in cases:
        path.write_bytes(case.model)
        try:
            model = b"".join(write_onnx(load(path)))
        except FormatError:
            refused.append(case.name)
            continue
        onnx.checker.check_model(model, full_check=True)
        if not case.accepts(run_on_onnxruntime(model, case.inputs)):
            wrong.append(case.name)
        before, after = (op_types(onnx.load_from_string(m).graph) for m in (case.model, model))
        if len(after) > len(before) and not set(before) <= LONGER_FOR_ATC:
            longer.append(case.name)
    print(f"{len(cases)} cases: {len(refused)} refused, {len(longer)} with more nodes")
    assert not wrong
    assert len(refused) <= 0.02 * len(cases), refused
    assert len(longer) <= 0.21 * len(cases), longer  # ONNX's functions stay expanded.
