"""A small model, and what GE's compiler would make of it."""

import numpy as np

from xdsl_ge.dialects import ops
from xdsl_ge.dialects.ge import GraphBuilder, tensor
from xdsl_ge.dialects.ir.graph import ALREADY_ADDED
from xdsl_ge.dialects.ir.literals import TRUE, to_attribute
from xdsl_ge.dialects.origins import with_logical_type

IMAGE, FEATURES, FILTER = (1, 3, 6, 6), (1, 5, 3, 3), (5, 3, 2, 2)
EPSILON = 1e-3
X = np.random.default_rng(9).standard_normal(IMAGE, np.float32)


def weights(epoch=0):
    rng = np.random.default_rng(epoch)
    shapes = {"filter": FILTER, "scale": 5, "offset": 5, "mean": 5, "slope": 1, "dense": (45, 4)}
    drawn = {name: rng.standard_normal(shape, np.float32) for name, shape in shapes.items()}
    return drawn | {"variance": rng.uniform(0.5, 2, 5).astype(np.float32)}


def expected(w, x=X):
    """The model in NumPy alone: its features and its result."""
    y = np.einsum("nchawb,ocab->nhwo", x.reshape(1, 3, 3, 2, 3, 2), w["filter"])
    y = (y - w["mean"]) / np.sqrt(w["variance"] + EPSILON) * w["scale"] + w["offset"]
    features = np.where(y > 0, y, y * w["slope"]).transpose(0, 3, 1, 2)
    return features, features.reshape(1, 45) @ w["dense"]


def source(w, *, batch="batch", stride=2, activation="act", extra=False):
    g = GraphBuilder("source")
    c = {name: g.const(name, array) for name, array in w.items()}
    x = g.data("x", tensor([batch, *IMAGE[1:]], "f32"))
    steps = {"strides": [1, 1, stride, stride], "pads": [0] * 4, "data_format": "NCHW"}
    y = g.add(ops.Conv2D(x, c["filter"], **steps), "conv")
    vectors = [c[name] for name in ("scale", "offset", "mean", "variance")]
    norm = ops.BatchNorm(y, *vectors, epsilon=EPSILON, data_format="NCHW", is_training=False)
    y = g.add(norm[0], "norm")
    y = g.add(ops.Tanh(y), "extra") if extra else y
    y = g.add(ops.Flatten(g.add(ops.PRelu(y, c["slope"]), activation)), "flat")
    g.output(*([g.add(ops.MatMulV2(y, c["dense"]), "logits")] if stride == 2 else [y]))
    return g.module()


def packed(array):
    """NCHW as NC1HWC0, for up to 16 channels."""
    padded = np.pad(array, [(0, 0), (0, 16 - array.shape[1]), (0, 0), (0, 0)])
    return padded.transpose(0, 2, 3, 1)[:, None]


def compiled(w, *, folds=True, damage=None, more=()):
    """Conv2D, BatchNorm and PRelu are one kernel. `damage` names a weight to change."""
    factor = w["scale"] / np.sqrt(w["variance"] + EPSILON)
    if folds:
        own = {
            "w": w["filter"] * factor[:, None, None, None],
            "b": w["offset"] - w["mean"] * factor,
        }
    else:
        own = {"w": w["filter"], "m": w["offset"] / factor - w["mean"], "v": factor}
    own = {
        name: a.astype(np.float16) for name, a in (own | {"s": w["slope"], "d": w["dense"]}).items()
    }
    own |= dict(more)
    if damage:
        own[damage].flat[0] *= 1.5
    g = GraphBuilder("compiled")
    g.graph.attributes[ALREADY_ADDED] = TRUE

    def standing_for(value, shape):
        logical = tensor(shape, "f16", "NCHW")
        value.op.set_output_port(0, with_logical_type(value.op.output_ports[0], logical))
        return value

    def trans_data(name, x, type):
        return g.op("TransData", name, [x], type, src_format=x.type.layout, dst_format=type.layout)

    x = g.data("x", tensor(IMAGE, "f32", "NCHW"))
    x = g.op("CacheUpdate", "flush", [g.add(ops.Cast(x, dst_type="f16"), "trans_Cast_0")])
    x = standing_for(trans_data("trans_1", x, tensor([1, 1, 6, 6, 16], "f16", "NC1HWC0")), IMAGE)
    blocks = np.pad(own.pop("w"), [(0, 11), (0, 13), (0, 0), (0, 0)]).transpose(2, 3, 0, 1)
    filter = g.const("w", tensor([4, 1, 16, 16], "f16", "FRACTAL_Z"), blocks.tobytes())
    dense = g.const("d", own.pop("d"))
    inputs = [x, standing_for(filter, FILTER), *(g.const(name, a) for name, a in own.items())]
    sent = g.node("Send", "send")
    y = g.op(
        "Conv2D",
        "convact",
        inputs,
        tensor([1, 1, 3, 3, 16], "f16", "NC1HWC0"),
        after=[sent],
        fusion_scope=1,
        _datadump_original_op_names=["act", "conv", "norm"],
    )
    origin = to_attribute("act")
    y.op.set_output_port(0, y.op.output_ports[0].with_attr("_datadump_origin_name", origin))
    y = trans_data("trans_2", standing_for(y, FEATURES), tensor(FEATURES, "f16", "NCHW"))
    y = g.op("MatMulV2", "logits", [y, dense], tensor([1, 4], "f16"))
    y.op.set_input_port(0, y.op.input_ports[0]._replace(type=tensor([1, 45], "f16")))
    g.output(y)
    return g.module()
