"""Real networks become an .air that passes preflight and computes what onnxruntime does."""

import numpy as np
import pytest
from ge_preflight import findings
from support import needs_shared, shared_files

from xdsl_ge.formats import load, save
from xdsl_ge.formats.ge.legality import illegalities_in
from xdsl_ge.interpreters import Session

onnxruntime = pytest.importorskip("onnxruntime")

SIZES = {"input_values": 400, "pixel_values": 64}
"""Of the unknown dims behind the batch. Tokens come in fives."""


def feed(spec, rng):
    first, *rest = spec.shape
    shape = [first if isinstance(first, int) else 2]
    shape += [dim if isinstance(dim, int) else SIZES.get(spec.name, 5) for dim in rest]
    if "int64" not in spec.type:
        return rng.standard_normal(shape, np.float32)
    return np.ones(shape, np.int64) if "mask" in spec.name else rng.integers(0, 2, shape)


@needs_shared
@pytest.mark.parametrize("path", shared_files("networks/*.onnx"))
def test_network(path, tmp_path):
    module = load(path)
    assert not illegalities_in(module)
    assert not findings(module)
    save(module, tmp_path / "m.air")
    session, rng = onnxruntime.InferenceSession(path), np.random.default_rng(0)
    feeds = {spec.name: feed(spec, rng) for spec in session.get_inputs()}
    results = Session(load(tmp_path / "m.air")).run(feeds)
    for result, expected in zip(results, session.run(None, feeds), strict=True):
        np.testing.assert_allclose(result, expected, rtol=1e-3, atol=1e-4)
