"""A module with f32 in place of f16 and bf16, so that its formula can be compared with another's.

No pass shares this code.
"""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator
from contextlib import suppress
from functools import cached_property

import numpy as np
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Attribute
from xdsl.rewriter import Rewriter

from ...dialects.definitions import definition_of
from ...dialects.definitions.signatures import Mark
from ...dialects.dtypes import ALL_FLOATS, DTYPE_BY_CPP, SHORT_FLOATS, DType
from ...dialects.ir.attributes import DenseAttr, DTypeAttr
from ...dialects.ir.declared import new_node
from ...dialects.ir.file_constants import FILE_CONSTANT, ExternalDataError, read_file_constant
from ...dialects.ir.graph import all_nodes_in
from ...dialects.ir.literals import as_int, to_attribute
from ...dialects.ir.node import NodeOp
from ...dialects.ir.ports import MetaAttr, Port, PortsAttr, meta_parts
from ...dialects.ir.types import TensorType
from ...dialects.ir.wiring import set_type
from ..runtime.arrays import Array, float_info, numpy_dtype, to_array, to_dense
from .sampling.rounding import MASKS

_KEY_ELEMENTS = 64
_ORIGIN_DTYPE = "origin_data_type"


def evident_dtype(before: ModuleOp, after: ModuleOp) -> DType | None:
    """The short type that most weights have in the second module, and not in the first."""
    old, new = _usual_weight_type(before), _usual_weight_type(after)
    return new if new in SHORT_FLOATS and old is DType.FLOAT else None


def _usual_weight_type(module: ModuleOp) -> DType | None:
    sizes = Counter[DType]()
    for node in all_nodes_in(module):
        if node.kind in ("Const", "Constant", FILE_CONSTANT) and node.outputs:
            type = node.outputs[0].type
            sizes[type.dtype] += (type.size or 0) * (type.dtype in ALL_FLOATS)
    return next((dtype for dtype, size in sizes.items() if 2 * size > sizes.total()), None)


class Originals:
    """The f32 constants of a module, which those of another may be roundings of."""

    def __init__(self, module: ModuleOp, dtype: DType) -> None:
        self._short = numpy_dtype(dtype)
        self._largest = float(float_info(self._short).max)
        self._masking = -self._largest / 4
        """Masks may be clamped to this, so that sums of them stay finite."""
        self._by_key = defaultdict[Hashable, list[tuple[str, DenseAttr]]](list)
        for node in all_nodes_in(module):
            for dense in _tensors_of(node):
                if dense.type.dtype is DType.FLOAT:
                    self._by_key[self._key(to_array(dense))].append((node.node_name, dense))
        self.guesses: list[DenseAttr] = []
        """The results of `restored` that are known only to their last short digit."""

    def restored(self, name: str, short: DenseAttr) -> DenseAttr:
        """The constant that was rounded to this one, or else the same numbers in f32."""
        array, type = to_array(short), _wide_type(short.type)
        candidates = sorted(self._by_key[self._key(array)], key=lambda each: each[0] != name)
        for own_name, dense in candidates:
            if self._rounds_to(to_array(dense), array):
                wide = DenseAttr.of(type, dense.buffer)
                self.guesses += [wide] * (own_name != name)
                return wide
        array = array.astype(np.float32)
        is_clamped = (array <= self._masking) & np.isfinite(array)  # A mask that was folded.
        if is_clamped.any() and self._lowest is not None:
            array[is_clamped] = self._lowest
        self.guesses.append(to_dense(array, type))
        return self.guesses[-1]

    def _key(self, array: Array) -> Hashable:
        some = array.flat[:: 1 + array.size // _KEY_ELEMENTS].astype(np.float32)
        return array.shape, some.clip(-MASKS, MASKS).astype(self._short).tobytes()

    def _rounds_to(self, wide: Array, short: Array) -> bool:
        """A mask, or a number beyond the short type's range, may be clamped."""
        with np.errstate(all="ignore"):
            is_other = wide.astype(short.dtype).view(np.uint16) != short.view(np.uint16)
            old, new = wide[is_other], short[is_other].astype(np.float32)
            may_clamp = (old < self._masking) | (old > self._largest)
            return bool((may_clamp & (new * np.sign(old) >= MASKS)).all())

    @cached_property
    def _lowest(self) -> float | None:
        arrays = (to_array(dense) for each in self._by_key.values() for _, dense in each)
        lows = [float(x.min(initial=0)) for x in arrays]
        return max((low for low in lows if low < self._masking), default=None)


def _tensors_of(node: NodeOp) -> Iterator[DenseAttr]:
    if node.kind == FILE_CONSTANT and len(node.outputs) == 1:
        with suppress(ExternalDataError):
            data, type = read_file_constant(node), node.outputs[0].type
            yield from [DenseAttr.of(type, data)] if len(data) == type.byte_size else ()
    for attr in node.attributes.values():
        if isinstance(attr, DenseAttr) and not attr.is_stripped and attr.type.size is not None:
            yield attr


def widened(module: ModuleOp, originals: Originals) -> ModuleOp:
    """A copy, in which a Cast between f32 and a short type does nothing."""
    module = module.clone()
    for node in all_nodes_in(module):
        if node.kind == FILE_CONSTANT and any(y.type.dtype in SHORT_FLOATS for y in node.outputs):
            node = _as_const(node)
        tensors = [*_tensors_of(node)] if node.kind != FILE_CONSTANT else []
        for key, attr in node.attributes.items():
            is_short = isinstance(attr, DenseAttr) and attr.type.dtype in SHORT_FLOATS
            if isinstance(attr, DenseAttr) and is_short and any(attr is x for x in tensors):
                node.attributes[key] = originals.restored(node.node_name, attr)
            else:
                node.attributes[key] = _wide_attribute(node, key, attr)
        node.ports_attr = PortsAttr.of(*(map(_wide_port, side) for side in node.ports.data))
        for value in node.outputs:
            set_type(value, _wide_type(value.type))
    return module


def _as_const(node: NodeOp) -> NodeOp:
    if (dense := next(_tensors_of(node), None)) is None:
        return node
    const = new_node("Const", node.node_name, (), [dense.type], attributes={"value": dense})
    Rewriter.replace_op(node, const)
    return const


def _wide_attribute(node: NodeOp, key: str, attr: Attribute) -> Attribute:
    if isinstance(attr, DTypeAttr) and attr.data in SHORT_FLOATS:
        return DTypeAttr(DType.FLOAT)
    if DTYPE_BY_CPP.get(as_int(attr) or 0) in SHORT_FLOATS:
        definition = definition_of(node.op_type)
        declared = definition and definition.signature.attributes.get(key)
        if declared and Mark.AS_NUMBER in declared.marks:
            return to_attribute(DType.FLOAT.cpp)
    return attr


def _wide_port(port: Port) -> Port:
    fields, attrs = meta_parts(port.meta)
    meta = MetaAttr.of(fields, attrs.delete(_ORIGIN_DTYPE)) if _ORIGIN_DTYPE in attrs else port.meta
    return port._replace(type=port.type and _wide_type(port.type), meta=meta)


def _wide_type(type: TensorType) -> TensorType:
    return type.replace(dtype=DType.FLOAT) if type.dtype in SHORT_FLOATS else type
