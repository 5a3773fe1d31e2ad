"""Hold a quantized model to its source, layer by layer.

A value halfway between two integers may round to either, and later layers would spread that step.
So each AscendQuant must give the integers of some tensor of the source, but for such ties, and the
run goes on with the source's.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from xdsl.dialects.builtin import ModuleOp

from ...dialects.frameworks.onnx_conventions import OnnxKind
from ...dialects.frameworks.onnx_quantization import ASCEND_OPS, quantized_op
from ...dialects.ir.graph import graphs_in
from ...dialects.ir.node import NodeOp, producer
from ..runtime.arrays import Array
from ..runtime.instrumentation import Compute, RunInstrumentation

_TIE = 2**-7
"""How near to halfway, in steps. Sums in f32 come that far, and a scale 0.01% off goes further."""


class OtherIntegers(Exception):
    """A layer is off by more than the breaking of a tie."""


def is_lowered(before: ModuleOp, after: ModuleOp) -> bool:
    """Whether GE's ops have taken the place of ONNX's quantized ones."""
    old, new = _counts(before), _counts(after)
    return new["onnx"] < old["onnx"] and (new["ge"] > old["ge"] or not new["onnx"])


def has_ascend_ops(module: ModuleOp) -> bool:
    return _counts(module)["ge"] > 0


def _counts(module: ModuleOp) -> Counter[str]:
    return Counter(
        "ge" if node.kind in ASCEND_OPS else "onnx"
        for graph in graphs_in(module)
        for node in graph.nodes()
        if node.kind in ASCEND_OPS or quantized_op(OnnxKind.parse(node.kind))
    )


def has_8_bits(value: Any) -> bool:
    return getattr(value, "dtype", None) in (np.dtype(np.int8), np.dtype(np.uint8))


class IntegerRecorder(RunInstrumentation):
    """Collects the 8-bit tensors of a run."""

    def __init__(self) -> None:
        self.integers: list[Array] = []

    def run_node(self, node: NodeOp, inputs: Sequence[Any], compute: Compute) -> Sequence[Any]:
        outputs = compute(inputs)
        self.integers += filter(has_8_bits, outputs) if inputs else ()
        return outputs


class TieBreaker(RunInstrumentation):
    """Breaks the ties of a run as the source did, whose 8-bit tensors it gets."""

    def __init__(self, integers: Iterable[Array]) -> None:
        self._by_size = defaultdict[int, list[Array]](list)
        self._other_way: dict[NodeOp, Array] = {}
        for x in integers:
            signed = x if x.dtype == np.int8 else np.asarray(x.astype(np.int16) - 128, np.int8)
            self._by_size[x.size].append(signed)

    def run_node(self, node: NodeOp, inputs: Sequence[Any], compute: Compute) -> Sequence[Any]:
        if node.op_type in ("Rint", "Round"):
            outputs = compute(inputs)
            fraction = inputs[0] - outputs[0]
            self._other_way[node] = np.sign(fraction) * (abs(fraction) > 0.5 - _TIE)
            return outputs
        if node.op_type != "AscendQuant" or node.fit is None or not self._by_size:
            return compute(inputs)
        x, how = np.asarray(inputs[0]), node.fit.attributes
        slack = x.dtype.type(_TIE / (how["scale"] ** (1 + how["sqrt_mode"]) or 1))
        shifts = -slack, slack, self._tie_before(node)
        (one,), (other,), (third,) = (compute([np.asarray(x + each)]) for each in shifts)
        for candidate in self._by_size[x.size]:
            y = candidate.reshape(x.shape)
            if ((y == one) | (y == other) | (y == third) | np.isnan(x)).all():
                return [y]
        if node.graph.owner is not None:  # onnxruntime does not show the values of a subgraph.
            return compute(inputs)
        raise OtherIntegers(f"{node.describe()}: no layer of the source gives its integers")

    def _tie_before(self, node: NodeOp) -> Array | int:
        """In `AscendQuant(Round(x) + zero)`, the step to the other integer where `x` is a tie."""
        source = producer(node.inputs[0])
        terms = map(producer, source.inputs) if source.op_type == "Add" else [source]
        return next((self._other_way[each] for each in terms if each in self._other_way), 0)
