"""Real compiled models against TensorFlow."""

import numpy as np
import pytest
from support import SHARED, needs_shared

from xdsl_ge.formats import load
from xdsl_ge.formats.tf.api import v1
from xdsl_ge.interpreters import Session
from xdsl_ge.tools.inspection.accuracy.paired_runs import PrecisionTrial, compare_with_source
from xdsl_ge.transforms.compiled.unfuse import unfuse

pytestmark = needs_shared

A3C = "compiled/modelzoo_a3c_pong.om", "compiled/modelzoo_a3c_pong.pb"
AUTOENCODER = "corpus/ge/modelzoo_autoencoder.om", "compiled/modelzoo_autoencoder.pb"


@pytest.mark.parametrize(
    ("pair", "shapes", "fetch", "source_value"),
    [
        (A3C, {"s": (1, 42, 42, 1)}, "trans_TransData_32", "W_0/actor/ap/Softmax"),
        (A3C, {"s": (1, 42, 42, 1)}, "trans_TransData_11", "W_0/conv3/Relu"),
        (
            AUTOENCODER,
            {"input": (100, 784), "random_normal/RandomStandardNormal": (100, 20)},
            "trans_Cast_35",
            "generation/output",
        ),
    ],
)
def test_results_are_tensorflows_within_f16(graph, pair, shapes, fetch, source_value):
    rng = np.random.default_rng(0)
    inputs = {name: rng.random(shape, np.float32) for name, shape in shapes.items()}
    model = load(SHARED / pair[0])
    unfuse(model, load(SHARED / pair[1]))
    (actual,) = Session(model).run(inputs, [fetch])
    v1.import_graph_def(v1.GraphDef.FromString((SHARED / pair[1]).read_bytes()), name="")
    with v1.Session() as session:
        exact = session.run(f"{source_value}:0", {f"{name}:0": x for name, x in inputs.items()})
    assert np.linalg.norm(actual - exact) < 3e-3 * np.linalg.norm(exact)


def test_one_damaged_number_in_an_om_is_traced_to_its_fused_node(tmp_path):
    content = bytearray((SHARED / A3C[0]).read_bytes())
    nodes = Session(load(SHARED / A3C[0])).graph.nodes()
    weight = next(node for node in nodes if node.node_name == "dynamic_const_20661_26")
    content[content.index(weight.value.content) + 101] ^= 0x08
    (tmp_path / "damaged.om").write_bytes(content)
    rows = compare_with_source(
        load(tmp_path / "damaged.om"), load(SHARED / A3C[1]), PrecisionTrial({})
    )
    assert [row.source for row in rows if row.faults] == ["W_0/conv2/Relu"]
