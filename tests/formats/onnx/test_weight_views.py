"""Large external weights stay in their file until something needs them."""

import numpy as np
import onnx
import pytest
from onnx import numpy_helper, parser
from xdsl.context import Context

from xdsl_ge.dialects.ir.attributes import DenseAttr
from xdsl_ge.dialects.ir.graph import root_graphs
from xdsl_ge.dialects.ir.types import tensor
from xdsl_ge.formats import load, save, source
from xdsl_ge.formats.onnx.export import storage
from xdsl_ge.interpreters import Session
from xdsl_ge.transforms.optimize import Optimize

MODEL = """<ir_version: 8, opset_import: ["": 17]>
main (float[1, 512] x) => (float[1, 512] y) {
    p = MatMul(x, a)  q = Relu(p)  r = MatMul(q, b)  y = Mul(r, scale)
}"""

WEIGHT = np.random.default_rng(0).integers(-2, 3, (512, 512)).astype(np.float32)
SCALE = np.full(512, 2, np.float32)


@pytest.fixture
def path(tmp_path):
    model = parser.parse_model(MODEL)
    for name, array in {"a": WEIGHT, "b": WEIGHT, "scale": SCALE}.items():
        model.graph.initializer.append(numpy_helper.from_array(array, name))
    onnx.save(model, tmp_path / "m.onnx", save_as_external_data=True, all_tensors_to_one_file=False)
    return tmp_path / "m.onnx"


def views(module):
    values = {
        node.node_name: node.attributes.get("value") for node in root_graphs(module)[0].nodes()
    }
    return {name for name, dense in values.items() if dense and type(dense.buffer) is memoryview}


def test_only_large_tensors_are_views(path):
    assert views(load(path)) == {"a", "b"}


def test_only_so_many_files_stay_open(path, monkeypatch):
    monkeypatch.setattr(source, "_MAX_MAPPED_FILES", 1)
    assert views(load(path)) == {"a"}


@pytest.mark.parametrize("suffix", [".onnx", ".air", ".mlir"])
def test_views_are_optimized_written_and_run(path, suffix):
    module, x = load(path), np.ones((1, 512), np.float32)
    Optimize().apply(Context(), module)
    assert views(module)
    save(module, path.with_suffix(suffix))
    for each in (module, load(path.with_suffix(suffix))):
        (y,) = Session(each).run({"x": x})
        np.testing.assert_array_equal(y, np.maximum(x @ WEIGHT, 0) @ WEIGHT * SCALE)


def test_views_stay_readable_once_they_are_streamed_out(path, monkeypatch):
    monkeypatch.setattr(storage, "MAX_MODEL_BYTES", 2**16)
    module, x = load(path), np.ones((1, 512), np.float32)
    save(module, target := path.with_name("out.onnx"))
    assert target.stat().st_size < 2**16
    for each in (module, load(target)):
        (y,) = Session(each).run({"x": x})
        np.testing.assert_array_equal(y, np.maximum(x @ WEIGHT, 0) @ WEIGHT * SCALE)


def test_large_data_is_compared_in_full():
    def key(array):
        return DenseAttr.of(tensor(array.shape, "f32"), array.tobytes()).content_key

    other = WEIGHT.copy()
    other[100, 1] = 7
    assert hash(key(other)) == hash(key(WEIGHT))
    assert len({key(WEIGHT), key(WEIGHT.copy()), key(other)}) == 2
