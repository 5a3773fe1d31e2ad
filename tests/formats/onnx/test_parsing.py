"""A file that is parsed in pieces gives what protobuf gives for the whole."""

import random

import numpy as np
import pytest
from google.protobuf.message import DecodeError
from onnx import GraphProto, ModelProto, TensorProto, numpy_helper, parser

from xdsl_ge.formats import load
from xdsl_ge.formats.errors import FormatError
from xdsl_ge.formats.ge.encoding import as_field
from xdsl_ge.formats.onnx import parsing
from xdsl_ge.formats.source import Source
from xdsl_ge.interpreters import Session

MODEL = """<ir_version: 8, opset_import: ["": 17, "own": 1]>
main (float[8] x) => (float[8] y) <float[1] listed = {2}> { t = own.twice(x)  y = Mul(t, w) }
<domain: "own", opset_import: ["": 17]> twice (a) => (b) { b = Add(a, a) }"""

WEIGHT = np.arange(8, dtype=np.float32)


@pytest.fixture(autouse=True)
def _any_file_is_large(monkeypatch):
    monkeypatch.setattr(parsing, "_SIZES_READ_IN_PIECES", range(1, 2**31))
    monkeypatch.setattr(parsing, "_LEAST_TAKEN_BYTES", 16)


def encoded_model():
    model = parser.parse_model(MODEL)
    model.graph.initializer.append(numpy_helper.from_array(WEIGHT, "w"))
    model.graph.initializer.append(numpy_helper.from_array(WEIGHT[:2], "small"))
    return model.SerializeToString()


def parsed(data, folder):
    """With the data that was taken out put back."""
    (path := folder / "m.onnx").write_bytes(data)
    model, raw_data = parsing.parse_model(Source(path))
    for tensor in model.graph.initializer:
        if tensor.name in raw_data:
            tensor.raw_data = raw_data[tensor.name]
    return model, list(raw_data)


def test_only_large_data_is_taken_out(tmp_path):
    assert parsed(encoded_model(), tmp_path) == (ModelProto.FromString(encoded_model()), ["w"])
    (y,) = Session(load(tmp_path / "m.onnx")).run({"x": WEIGHT})
    np.testing.assert_array_equal(y, 2 * WEIGHT**2)


@pytest.mark.parametrize("sizes", [(4, 32), (32, 4), (32, 32)])
def test_the_last_of_two_values_counts(sizes, tmp_path):
    parts = [
        TensorProto(name="twice", raw_data=bytes([index]) * size).SerializeToString()
        for index, size in enumerate(sizes)
    ]
    graph = as_field(GraphProto.INITIALIZER_FIELD_NUMBER, parts)
    data = b"".join([encoded_model(), *as_field(ModelProto.GRAPH_FIELD_NUMBER, graph)])
    assert parsed(data, tmp_path)[0] == ModelProto.FromString(data)


def test_damaged_files_fare_as_in_protobuf(tmp_path):
    rng, whole, refused = random.Random(0), encoded_model(), 0
    for _ in range(600):
        at = rng.randrange(1, len(whole))
        data = whole[:at] + rng.choice([b"", rng.randbytes(1) + whole[at + 1 :]])
        try:
            expected = ModelProto.FromString(data)
        except DecodeError:
            expected = ModelProto()
        if expected.HasField("graph"):
            assert parsed(data, tmp_path)[0] == expected
        else:
            refused += 1
            with pytest.raises(FormatError, match="not an ONNX model"):
                parsed(data, tmp_path)
    assert 100 < refused < 500
