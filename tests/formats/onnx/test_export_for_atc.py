"""GE's own ONNX parser reads what is written, and its graph gives the right values."""

import sys
from types import SimpleNamespace

import numpy as np
import pytest
from onnx_exports import assert_same, exported, module_of, onnx, sample_feeds, session_of
from op_checks import floats, i32, i64
from support import SHARED, apply_passes, needs_shared, shared_files

from xdsl_ge.dialects.definitions import all_definitions
from xdsl_ge.dialects.dtypes import DType
from xdsl_ge.dialects.targets import set_target
from xdsl_ge.formats import load, save
from xdsl_ge.formats.onnx.ge_parser.plugins import OPSETS
from xdsl_ge.formats.onnx.ge_parser.sources import objections_in
from xdsl_ge.formats.source import Source
from xdsl_ge.interpreters import Session

pytestmark = needs_shared
sys.path.append(str(SHARED / "kit"))


def for_chip(module):
    set_target(module, "Ascend910B3")
    return module


def parsed(path, folder):
    from ge_parse import parse

    done = parse(path, folder / "parsed.air")
    assert done.returncode == 0, done.stderr
    return load(folder / "parsed.air")


def run_as_parsed(path, feeds, folder):
    return Session(parsed(path, folder)).run(feeds)


@pytest.mark.parametrize(
    "path", shared_files("networks/*.onnx", "transformers/*.onnx", "faults/atc/norm_opset18.onnx")
)
def test_a_network_before_and_after_optimizing(path, tmp_path):
    source = onnx.load(path)
    save(apply_passes(for_chip(load(path)), "ge-optimize"), tmp_path / "ready.onnx")
    assert objections_in(Source(tmp_path / "ready.onnx")) == []
    reference, ready = session_of(source), session_of(tmp_path / "ready.onnx")
    session = Session(parsed(tmp_path / "ready.onnx", tmp_path))
    for size in (1, 3, 2):
        expected = reference.run(None, feeds := sample_feeds(source, size))
        assert_same(session.run(feeds), expected)
    assert_same(ready.run(None, feeds), expected)
    if next(each.version for each in source.opset_import if not each.domain) in OPSETS:
        assert_same(run_as_parsed(path, feeds, tmp_path), expected)


op = SimpleNamespace(**all_definitions())
X, VECTOR = floats(2, 3, 4), floats(4)
HALVES = X.astype(np.float16)
SPECIAL = np.array([0, np.inf, -np.inf, np.nan], np.float32)
DILATED = {"ksize": [1, 1, 1, 2, 2], "strides": [1] * 5, "dilation": [1, 1, 1, 2, 2]}
DILATED |= {"padding": "VALID", "data_format": "NCDHW"}


def average_that_rounds_up(x):
    window = {"ksize": [1] * 5, "strides": [1, 1, 1, 2, 2], "pads": [0] * 6, "ceil_mode": True}
    y = op.AvgPool3D(op.Unsqueeze(x, axes=[2]), **window, data_format="NCDHW")
    return op.ReduceSum(y, [3, 4])  # ONNX's checker infers other dims than its runtime gives.


CASES = {
    "part of a shape": (lambda x: op.StridedSliceV3(op.Shape(x, dtype=DType.INT64), [1], [2]),
                        [X], 17),
    "dims of a body": (lambda x: op.SoftmaxV2(x, axes=[0, 1, 2]), [X], 17),
    "floor mod": (op.FloorMod, [i64([7, -7])[:, None], i64([2, -2])], 17),
    "floor mod by a size": (lambda x: x % 3, [i32([7, -7])], 17),
    "floor div": (op.FloorDiv, [i64([7, -7, 6])[:, None], i64([2, -2])], 17),
    "L1": (lambda x: op.LpNormV2(x, p=1, axes=[1]), [X], 18),
    "L2": (lambda x: op.LpNormV2(x, axes=[1]), [X], 18),
    "spelled-out L2": (lambda x: op.Sqrt(op.ReduceSum(x * x, [1])), [X], 18),
    "sum of squares": (lambda x: op.SquareSumV1(x, axis=[1]), [X], 18),
    "split": (lambda x: op.SplitD(-x, split_dim=-1, num_split=2), [X], 18),
    "split of a named dim": (lambda x: op.SplitD(-x, split_dim=0, num_split=2), [X], 18),
    "gather in batches": (lambda x: op.GatherV2(x, [[0, 3], [1, 1]], 2, batch_dims=1), [X], 17),
    "scatter of rows": (lambda x: op.TensorScatterAdd(x, [[1], [1]], X), [X], 17),
    "deep scatter": (lambda x: op.TensorScatterMax(x, [[1, 2], [0, 1]], X[:, 0]), [X], 18),
    "crossed limits": (lambda x: op.Minimum(op.Maximum(x, 1), -1), [X], 17),
    "old clip": (lambda x: op.ClipByValue(x, -1, 1), [HALVES], 9),
    "old softmax": (lambda x: op.LogSoftmaxV2(x, axes=[1, 2]), [X], 11),
    "scaled elu": (lambda x: op.Elu(x, alpha=2.0, scale=3.0), [X], 17),
    "one infinity": (lambda x: (op.IsPosInf(x), op.IsNegInf(x)), [SPECIAL], 17),
    "slopes of the last axis": (lambda x: op.SelectV2(x > 9, x, op.PRelu(x, VECTOR)), [X], 17),
    "norm without an offset": (lambda x: op.LayerNormV4(x, [4])[0], [HALVES], 17),
    "least position": (lambda x: op.ArgMin(x, 1) + i64([1]), [X], 17),
    "top positions": (lambda x: op.Cast(op.TopKV2(x, 2)[1], dst_type=DType.INT64), [X], 17),
    "dilated pool": (lambda x: op.MaxPool3D(op.Unsqueeze(x, axes=[2]), **DILATED),
                     [floats(2, 1, 5, 5)], 17),
    "windows behind the edge": (average_that_rounds_up, [floats(2, 1, 4, 4)], 17),
    "empty reshape": (lambda x, to: op.Reshape(x, to, allowzero=1), [X[:0], i64([3, 0])], 13),
}  # fmt: skip


@pytest.mark.parametrize(("function", "arrays", "opset"), CASES.values(), ids=CASES)
def test_a_spelling_that_the_parser_could_get_wrong(function, arrays, opset, tmp_path):
    module = module_of(function, *arrays, named_axes=(0,))
    feeds = {f"x{index}": array for index, array in enumerate(arrays)}
    expected, model = Session(module).run(feeds), exported(module, opset)
    onnx.save(model, tmp_path / "model.onnx")
    assert_same(session_of(model).run(None, feeds), expected)
    assert_same(run_as_parsed(tmp_path / "model.onnx", feeds, tmp_path), expected)


@pytest.mark.parametrize(
    ("opset", "text"),
    [
        (11, "(float[2,3,4] y) {y = Softmax(x)}"),
        (11, "(float[2,3,4] y) {y = Softmax<axis = -1>(x)}"),
        (9, "(float[2,3,2] y) {y, i = TopK<k = 2>(x)}"),
    ],
)
def test_an_old_op_as_parsed_runs_and_is_written_again(opset, text, tmp_path):
    head = f'<ir_version: 8, opset_import: ["": {opset}]> g (float[2,3,4] x) => '
    onnx.save(onnx.parser.parse_model(head + text), tmp_path / "old.onnx")
    expected = session_of(tmp_path / "old.onnx").run(None, {"x": X})
    assert_same(run_as_parsed(tmp_path / "old.onnx", {"x": X}, tmp_path), expected)
    written = exported(apply_passes(load(tmp_path / "parsed.air"), "ge-optimize"))
    assert_same(session_of(written).run(None, {"x": X}), expected)
