"""Count, feed and time ONNX models, with ONNX's own tools only."""

import time
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
import onnx
import onnxruntime

onnxruntime.set_default_logger_severity(4)

Size = tuple[int, int]
"""What stands for an unknown first dim, and for any other."""

Feeds = dict[str, np.ndarray]


def count_nodes(path: Path) -> int:
    """Those other than constants, in subgraphs and functions too."""

    def count(nodes: Iterable[onnx.NodeProto]) -> int:
        return sum(
            (node.op_type != "Constant") + sum(count(each.g.node) for each in node.attribute)
            for node in nodes
        )

    model = onnx.load(path, load_external_data=False)
    return count(model.graph.node) + sum(count(function.node) for function in model.functions)


def inputs_of(model: onnx.ModelProto) -> list[onnx.ValueInfoProto]:
    weights = {tensor.name for tensor in model.graph.initializer}
    return [value for value in model.graph.input if value.name not in weights]


def feeds_for(path: Path, size: Size) -> Feeds:
    """Seeded. Integers are 0 or 1, which any table has a row for; a mask hides one token."""
    random, feeds = np.random.default_rng(0), {}
    for value in inputs_of(onnx.load(path, load_external_data=False)):
        type = value.type.tensor_type
        shape = [dim.dim_value or size[axis > 0] for axis, dim in enumerate(type.shape.dim)]
        dtype = onnx.helper.tensor_dtype_to_np_dtype(type.elem_type)
        if "mask" in value.name:
            array = np.ones(shape)
            array.flat[-1] = 0
        else:
            array = (
                random.standard_normal(shape)
                if dtype.kind == "f"
                else random.integers(2, size=shape)
            )
        feeds[value.name] = array.astype(dtype)
    return feeds


def save_with_shapes(path: Path, feeds: Feeds, target: Path) -> None:
    model = onnx.load(path)
    for value in inputs_of(model):
        for dim, size in zip(
            value.type.tensor_type.shape.dim, feeds[value.name].shape, strict=True
        ):
            dim.dim_value = size
    onnx.save(model, target)


def session_for(path: Path) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(path, options)


def agree(source: Path, result: Path, all_feeds: Sequence[Feeds]) -> bool:
    before, after = session_for(source), session_for(result)
    return all(
        is_close(old, new)
        for feeds in all_feeds
        for old, new in zip(before.run(None, feeds), after.run(None, feeds), strict=True)
    )


def is_close(old: np.ndarray, new: np.ndarray) -> bool:
    if (old.shape, old.dtype) != (new.shape, new.dtype):
        return False
    if old.dtype.kind != "f":
        return np.array_equal(old, new)
    tolerance = max(1e-4, 10 * float(np.finfo(old.dtype).eps))
    scale = np.abs(old[np.isfinite(old)]).max(initial=0)
    return np.allclose(new, old, rtol=tolerance, atol=tolerance * scale, equal_nan=True)


def relative_time(source: Path, result: Path, feeds: Feeds, runs: int) -> float:
    """The result's best time over the source's. They take turns, so that noise meets both."""
    sessions, best = [session_for(source), session_for(result)], [np.inf, np.inf]
    for _ in range(runs):
        for index, session in enumerate(sessions):
            start = time.perf_counter()
            session.run(None, feeds)
            best[index] = min(best[index], time.perf_counter() - start)
    return best[1] / best[0]
