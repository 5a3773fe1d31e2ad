"""The types of edges: tensors and control tokens."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple, cast

from xdsl.ir import Data, ParametrizedAttribute, TypeAttribute
from xdsl.irdl import irdl_attr_definition
from xdsl.utils.exceptions import VerifyException

from ..dtypes import DTYPE_BY_SPELLING, DType
from ..support.cached import cached_field
from ..syntax.parse_cache import parse_cached, resume
from .literals import format_name, parse_name, unchecked

if TYPE_CHECKING:
    from xdsl.parser import AttrParser
    from xdsl.printer import Printer

UNKNOWN_DIM = -1
MAX_RANK = 64
_UNKNOWN_RANK = (-2,)

_TENSOR_TEXT = re.compile(r'!ge\.tensor<[^<>"\n]*>')
_PLAIN_DIM = r'([0-9]{1,18})x|\?x|\{([A-Za-z_]\w*+)\}x|\{"([ !#-\[\]-~]++)"\}x'
_PLAIN_TENSOR = re.compile(
    rf"!ge\.tensor<(?P<dims>(?:{_PLAIN_DIM}){{0,{MAX_RANK}}})"
    r"(?P<dtype>\w++)(?:, (?P<layout>[A-Z]\w*+))?>",
    re.ASCII,
)


class TensorSpec(NamedTuple):
    shape: tuple[int, ...] | None
    dtype: DType
    layout: str
    dim_names: tuple[str, ...] = ()
    """A name or nothing for each dim, if any unknown dim has a name."""


@irdl_attr_definition
class TensorType(Data[TensorSpec], TypeAttribute):
    """A tensor as it is stored: `!ge.tensor<8x?x56x64xf16, NHWC>`. The default layout is ND.

    An unknown dim may have a name: `!ge.tensor<{batch}x{"2*n + 1"}xf32>`.

    The builtin tensor type has no place for the layout of a tensor of unknown rank, and lacks
    half of GE's element types.
    """

    name = "ge.tensor"

    @cached_field
    def shape(self) -> tuple[int, ...] | None:
        """The dims, with `UNKNOWN_DIM` for unknown ones, or None if the rank is unknown."""
        return self.data.shape

    @cached_field
    def dtype(self) -> DType:
        return self.data.dtype

    @cached_field
    def layout(self) -> str:
        """The layout as GE spells it. A grouped filter has its groups behind: `FRACTAL_Z:2`."""
        return self.data.layout

    @property
    def dim_names(self) -> tuple[str, ...]:
        return self.data.dim_names

    @property
    def unnamed(self) -> TensorType:
        """This type without the names of its dims, which change nothing that is stored."""
        return tensor(self.shape, self.dtype, self.layout) if self.data.dim_names else self

    def is_like(self, other: TensorType) -> bool:
        """Whether two types are equal but for the names of their dims."""
        return self is other or self.data[:3] == other.data[:3]

    @cached_field
    def dims(self) -> tuple[int | str, ...] | None:
        """The shape, with the name of each dim that has one."""
        pairs = zip(self.dim_names, self.shape or (), strict=False)
        return tuple([name or dim for name, dim in pairs]) or self.shape

    @cached_field
    def size(self) -> int | None:
        """The number of elements, if all dims are known."""
        shape = self.data.shape
        return None if shape is None or UNKNOWN_DIM in shape else math.prod(shape)

    @cached_field
    def byte_size(self) -> int | None:
        if self.size is None or self.dtype.bits is None:
            return None
        return (self.size * self.dtype.bits + 7) // 8

    def replace(
        self,
        shape: Iterable[int | str] | None = None,
        dtype: DType | None = None,
        layout: str | None = None,
    ) -> TensorType:
        """This type with the given parts replaced."""
        return tensor(
            self.dims if shape is None else shape, dtype or self.dtype, layout or self.layout
        )

    def verify(self) -> None:
        if len(self.data.shape or ()) > MAX_RANK:
            raise VerifyException(f"a tensor has at most {MAX_RANK} dims")
        for dim in self.data.shape or ():
            if not UNKNOWN_DIM <= dim < 2**63:
                raise VerifyException(f"{dim} is not a valid dim")

    @classmethod
    def parse_parameter(cls, parser: AttrParser) -> TensorSpec:
        parser.parse_characters("<")
        dims: list[int | str] | None = None
        if parser.parse_optional_characters("*"):
            parser.parse_shape_delimiter()
        else:
            dims = []
            while (start := parser.lexer.input.at(parser.pos) or " ") in "0123456789?{":
                if start == "{":
                    with parser.in_braces():
                        dims.append(parse_name(parser, "the name of a dim"))
                else:
                    dims.append(max(parser.parse_shape_dimension(), UNKNOWN_DIM))
                parser.parse_shape_delimiter()
        dtype = parse_dtype(parser)
        layout = "ND"
        if parser.parse_optional_characters(","):
            layout = parse_name(parser, "a layout")
        parser.parse_characters(">")
        return _spec(None if dims is None else tuple(dims), dtype, layout)

    @cached_field
    def summary(self) -> str:
        """The text between the angle brackets."""
        dtype, layout = self.dtype, self.layout
        dims = ["*"] if self.dims is None else list(map(_format_dim, self.dims))
        text = "x".join([*dims, dtype.spelling])
        return text if layout == "ND" else f"{text}, {format_name(layout)}"

    def print_parameter(self, printer: Printer) -> None:
        printer.print_string(f"<{self.summary}>")

    def __str__(self) -> str:
        return f"!ge.tensor<{self.summary}>"


@irdl_attr_definition
class ControlType(ParametrizedAttribute, TypeAttribute):
    """The last result of every node. A node that uses it runs after that node."""

    name = "ge.control"


CONTROL = ControlType()


def tensor(shape: Iterable[int | str] | None, dtype: DType | str, layout: str = "ND") -> TensorType:
    """A tensor type: `tensor(["batch", 3, -1, -1], "f16", "NCHW")`. None is an unknown rank."""
    element = DTYPE_BY_SPELLING[dtype] if isinstance(dtype, str) else dtype
    return _shared_tensor(None if shape is None else tuple(shape), element, layout)


@lru_cache(maxsize=2**18)
def _shared_tensor(dims: tuple[int | str, ...] | None, dtype: DType, layout: str) -> TensorType:
    type = unchecked(TensorType, _spec(dims, dtype, layout))
    type.verify()
    return type


def _spec(dims: tuple[int | str, ...] | None, dtype: DType, layout: str) -> TensorSpec:
    if dims is None or {int}.issuperset(map(type, dims)):
        return TensorSpec(cast("tuple[int, ...] | None", dims), dtype, layout)
    shape = tuple([UNKNOWN_DIM if isinstance(dim, str) else dim for dim in dims])
    names = tuple([dim if isinstance(dim, str) else "" for dim in dims])
    return TensorSpec(shape, dtype, layout, names if any(names) else ())


def shape_to_ints(shape: tuple[int, ...] | None) -> tuple[int, ...]:
    """A shape as GE lists it, in descriptors and attributes: `[-2]` is an unknown rank."""
    return _UNKNOWN_RANK if shape is None else shape


def shape_from_ints(dims: Sequence[int]) -> tuple[int, ...] | None:
    return None if tuple(dims) == _UNKNOWN_RANK else tuple(dims)


def _format_dim(dim: int | str) -> str:
    return f"{{{format_name(dim)}}}" if isinstance(dim, str) else "?" if dim < 0 else str(dim)


def parse_dtype(parser: AttrParser) -> DType:
    position = parser.pos
    spelling = parser.expect(parser.parse_optional_identifier, "expected an element type")
    if spelling not in DTYPE_BY_SPELLING:
        parser.raise_error(f"unknown element type '{spelling}'", position)
    return DTYPE_BY_SPELLING[spelling]


def parse_tensor_type(parser: AttrParser) -> TensorType:
    return parse_cached(parser, _TENSOR_TEXT, _parse_new_tensor_type)


def _parse_new_tensor_type(parser: AttrParser) -> TensorType:
    position = parser.pos
    plain = _PLAIN_TENSOR.match(parser.lexer.input.content, position)
    if plain and plain["dtype"] in DTYPE_BY_SPELLING:
        resume(parser, plain.end())
        found = re.findall(_PLAIN_DIM, plain["dims"])
        dims = [name or quoted or int(size or UNKNOWN_DIM) for size, name, quoted in found]
        return tensor(dims, plain["dtype"], plain["layout"] or "ND")
    parsed = parser.parse_type()
    if not isinstance(parsed, TensorType):
        parser.raise_error(f"expected a !ge.tensor, not {parsed}", position)
    return parsed
