"""What the reader knows of a value's type, and what the model declares of it.

Of the declared shapes, only those of the model's inputs count. Exporters often note the shape of
one traced run on other values, which is false for another branch or iteration.
"""

import re
from collections.abc import Mapping, Sequence

from ...dialects.analysis.lattice import NOTHING
from ...dialects.definitions import Dim, Facts, unknown_dim
from ...dialects.definitions.dims import named_dim
from ...dialects.dtypes import DType
from ...dialects.frameworks.onnx_conventions import DTYPE_BY_ONNX
from ...dialects.frameworks.onnx_package import TensorShapeProto, TypeProto
from ...dialects.ir.types import MAX_RANK
from ...dialects.support.names import UniqueNames
from .parsing import text
from .scopes import OnnxValue


class Container(Facts):
    """A sequence, a map or an optional. GE knows only that it is a variant."""

    __slots__ = ("proto",)

    def __init__(self, type: TypeProto) -> None:
        super().__init__(DType.VARIANT, None)
        self.proto = inner = TypeProto()
        """ONNX's type, without shapes."""
        inner.CopyFrom(type)
        while (kind := inner.WhichOneof("value")) in ("sequence_type", "optional_type"):
            inner = getattr(inner, kind).elem_type
        if kind == "tensor_type":
            inner.tensor_type.ClearField("shape")


def without_shape(facts: Facts) -> Facts:
    return facts if isinstance(facts, Container) else Facts(facts.dtype, None)


def declared_type(value: OnnxValue | None) -> Facts:
    return NOTHING if value is None or value.declared is None else read_type(value.declared, {})


def read_type(type: TypeProto, dims: Mapping[str, Dim]) -> Facts:
    """`dims` says what the names of dims stand for. Any other name says nothing."""
    match type.WhichOneof("value"):
        case None:
            return NOTHING
        case "tensor_type":
            inner = type.tensor_type
            is_ranked = inner.HasField("shape") and len(inner.shape.dim) <= MAX_RANK
            shape = [_dim(dim, dims) for dim in inner.shape.dim] if is_ranked else None
            return Facts(DTYPE_BY_ONNX.get(inner.elem_type, DType.UNDEFINED), shape)
        case _:
            return Container(type)


def _dim(dim: TensorShapeProto.Dimension, dims: Mapping[str, Dim]) -> Dim:
    if dim.HasField("dim_value") and dim.dim_value >= 0:
        return dim.dim_value
    return dims.get(dim.dim_param) or unknown_dim()


def dim_names(type: TypeProto | None) -> tuple[str, ...]:
    """As the file has them, and "" for a dim without one."""
    return tuple([text(dim.dim_param) for dim in type.tensor_type.shape.dim]) if type else ()


class InputTypes:
    """Each named dim gets a name of its own: `batch`, `batch_1` and so on.

    In the IR, dims of one name are equal. Exporters reuse a name for different sizes, write
    `dynamic` or `*` for any, and write formulas that held in one traced run.
    """

    def __init__(self, inputs: Sequence[OnnxValue]) -> None:
        self._names = UniqueNames()
        self.file_names: dict[str, str] = {}
        """Of the dims that got another name."""
        self.by_value = {value: self._type(value) for value in inputs}

    def _type(self, value: OnnxValue) -> Facts:
        type = declared_type(value)
        if not type.shape:
            return type
        dims = map(self._named, type.shape, dim_names(value.declared))
        return type.with_shape(dims)

    def _named(self, dim: Dim, file_name: str) -> Dim:
        if not file_name:
            return dim
        # One word, since inference names other dims by their formulas.
        word = "_".join(re.findall(r"\w+", file_name))
        name = self._names.take(word if word.isidentifier() else "dim")
        if name != file_name:
            self.file_names[name] = file_name
        return named_dim(name)
