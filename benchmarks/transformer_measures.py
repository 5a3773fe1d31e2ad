"""Feed a transformer, and measure its attention ops, its error and the bytes that it writes."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime
from onnx_models import Feeds, inputs_of, session_for
from xdsl.dialects.builtin import ModuleOp

from xdsl_ge.dialects.ge import NodeOp, root_graphs
from xdsl_ge.interpreters import Session
from xdsl_ge.interpreters.runtime.instrumentation import Compute, RunInstrumentation

_CHIP_ATTENTIONS = {"PromptFlashAttention", "IncreFlashAttention", "FusedInferAttentionScore"}
_ONNX_ATTENTIONS = {"Attention", "MultiHeadAttention", "GroupQueryAttention"}
_WRITE_NOTHING = {
    *("Const", "Constant", "FileConstant", "Data", "NetOutput"),
    *("Reshape", "Squeeze", "Unsqueeze", "Flatten", "Identity"),
    *("SqueezeV2", "SqueezeV3", "UnsqueezeV2", "UnsqueezeV3", "ExpandDims", "FlattenV2"),
}
"""Constants, the graph's two ends and views, by ONNX's names and by GE's."""

_PADS = 3
_CASES = ((12, 5, slice(-_PADS, None)), (1, 9, slice(_PADS)), (12, 0, slice(_PADS)))
"""New tokens, cached tokens and the padding, for a prompt, for one token and for an empty cache."""


def feeds_at(
    model: Path, batch: int, sequence: int, past: int = 0, pads: slice = slice(0)
) -> Feeds:
    """Seeded. `pads` are the positions that the mask hides in the last row."""
    inputs = inputs_of(onnx.load(model, load_external_data=False))
    if not any(value.name.startswith("past") for value in inputs):
        past = 0
    mask = np.ones((batch, past + sequence))
    mask[-1, pads] = 0
    given = {"attention_mask": mask, "position_ids": np.maximum(mask.cumsum(1) - 1, 0)[:, past:]}
    random, feeds = np.random.default_rng(0), {}
    for value in inputs:
        type, length = value.type.tensor_type, past if value.name.startswith("past") else sequence
        dims = enumerate(type.shape.dim)
        shape = [dim.dim_value or (length if axis else batch) for axis, dim in dims]
        dtype = onnx.helper.tensor_dtype_to_np_dtype(type.elem_type)
        if dtype.kind == "f":
            array = random.standard_normal(shape)
        else:
            array = random.integers(64 if value.name.endswith("input_ids") else 2, size=shape)
        feeds[value.name] = given.get(value.name, array).astype(dtype)
    return feeds


def _cases(model: Path) -> list[Feeds]:
    has_cache = any(name.startswith("past") for name in feeds_at(model, 1, 1))
    return [feeds_at(model, 2, *case) for case in _CASES if has_cache or case[0] > 1]


def _kept(output: np.ndarray, feeds: Feeds) -> np.ndarray:
    """The elements of a cache or of a sequence at the positions that the mask keeps."""
    if "attention_mask" not in feeds or output.ndim < 3:
        return output
    by_position = output.swapaxes(1, 2) if output.ndim == 4 else output
    return by_position[feeds["attention_mask"][:, -by_position.shape[1] :] == 1]


def worst_error(source: Path, result: ModuleOp) -> float:
    """The largest difference from onnxruntime, as a share of the output's largest value."""
    reference, session, errors = session_for(source), Session(result), list[float]()
    for feeds in _cases(source):
        for expected, given in zip(reference.run(None, feeds), session.run(feeds), strict=True):
            old, new = (_kept(each.astype(np.float64), feeds) for each in (expected, given))
            is_finite = np.isfinite(given).all()
            errors.append(np.abs(new - old).max() / np.abs(old).max() if is_finite else np.inf)
    return float(np.max(errors))


def _op_types(model: Path) -> list[str]:
    return [node.op_type for node in onnx.load(model, load_external_data=False).graph.node]


def attentions(model: Path) -> int:
    """Spelled out or not. Each Softmax is taken for one."""
    return sum(op in {"Softmax", *_ONNX_ATTENTIONS} for op in _op_types(model))


def onnx_attention_ops(model: Path) -> int:
    return sum(op in _ONNX_ATTENTIONS for op in _op_types(model))


def chip_attention_ops(module: ModuleOp) -> int:
    return sum(node.kind in _CHIP_ATTENTIONS for node in root_graphs(module)[0].nodes())


class _ByteCounter(RunInstrumentation):
    def __init__(self, module: ModuleOp) -> None:
        self.total = 0
        self._nodes = {n for n in root_graphs(module)[0].nodes() if n.kind not in _WRITE_NOTHING}

    def run_node(self, node: NodeOp, inputs: Sequence[Any], compute: Compute) -> Sequence[Any]:
        outputs = compute(inputs)
        if node in self._nodes:
            self.total += sum(output.nbytes for output in outputs)
        return outputs


def bytes_written(module: ModuleOp, feeds: Feeds) -> int:
    """The sizes of all outputs of all nodes in one run, but for constants and views."""
    counter = _ByteCounter(module)
    Session(module, instrumentation=counter).run(feeds)
    return counter.total


def onnx_bytes_written(path: Path, feeds: Feeds) -> int:
    """The same, as onnxruntime runs the file."""
    model = onnx.load(path)
    nodes = [node for node in model.graph.node if node.op_type not in _WRITE_NOTHING]
    names = [name for node in nodes for name in node.output if name]
    del model.graph.output[:]
    model.graph.output.extend(onnx.ValueInfoProto(name=name) for name in names)
    session = onnxruntime.InferenceSession(model.SerializeToString())
    return sum(output.nbytes for output in session.run(names, feeds))
