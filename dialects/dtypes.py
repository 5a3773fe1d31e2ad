"""GE's element types."""

from enum import Enum


class DType(Enum):
    """An element type. Its name is GE's without the `DT_`.

    GE numbers them twice: descriptors use the number in the protobuf schema, and attributes such
    as `dst_type` use the one in the C++ enum.
    """

    UNDEFINED = "undefined", 0, 28, None
    FLOAT = "f32", 1, 0, 32, "f"
    FLOAT16 = "f16", 2, 1, 16, "e"
    INT8 = "i8", 3, 2, 8, "b"
    UINT8 = "ui8", 4, 4, 8, "B"
    INT16 = "i16", 5, 6, 16, "h"
    UINT16 = "ui16", 6, 7, 16, "H"
    INT32 = "i32", 7, 3, 32, "i"
    INT64 = "i64", 8, 9, 64, "q"
    UINT32 = "ui32", 9, 8, 32, "I"
    UINT64 = "ui64", 10, 10, 64, "Q"
    BOOL = "bool", 11, 12, 8, "?"
    DOUBLE = "f64", 12, 11, 64, "d"
    STRING = "string", 13, 13, None
    DUAL_SUB_INT8 = "dual_sub_i8", 14, 14, None
    DUAL_SUB_UINT8 = "dual_sub_ui8", 15, 15, None
    COMPLEX64 = "complex64", 16, 16, 64
    COMPLEX128 = "complex128", 17, 17, 128
    QINT8 = "qi8", 18, 18, 8, "b"
    QINT16 = "qi16", 19, 19, 16, "h"
    QINT32 = "qi32", 20, 20, 32, "i"
    QUINT8 = "qui8", 21, 21, 8, "B"
    QUINT16 = "qui16", 22, 22, 16, "H"
    RESOURCE = "resource", 23, 23, None
    STRING_REF = "string_ref", 24, 24, None
    DUAL = "dual", 25, 25, None
    VARIANT = "variant", 26, 26, None
    BF16 = "bf16", 27, 27, 16
    INT4 = "i4", 28, 29, 4
    UINT1 = "ui1", 29, 30, 1
    INT2 = "i2", 30, 31, 2
    UINT2 = "ui2", 31, 32, 2
    COMPLEX32 = "complex32", 32, 33, 32
    HIFLOAT8 = "hif8", 33, 34, 8
    FLOAT8_E5M2 = "f8E5M2", 34, 35, 8
    FLOAT8_E4M3FN = "f8E4M3FN", 35, 36, 8
    FLOAT8_E8M0 = "f8E8M0", 36, 37, 8
    FLOAT6_E3M2 = "f6E3M2", 37, 38, 6
    FLOAT6_E2M3 = "f6E2M3", 38, 39, 6
    FLOAT4_E2M1 = "f4E2M1", 39, 40, 4
    FLOAT4_E1M2 = "f4E1M2", 40, 41, 4
    HIFLOAT4 = "hif4", 41, 42, 4

    def __init__(
        self, spelling: str, proto: int, cpp: int, bits: int | None, struct_code: str | None = None
    ) -> None:
        self.spelling = spelling
        self.proto = proto
        self.cpp = cpp
        self.bits = bits
        """Width of one element, or None if elements have no fixed size."""
        self.struct_code = struct_code
        """The code with which `struct` packs one element, if it has one."""

    # Enum hashes its name in Python, and types are hashed often.
    __hash__ = object.__hash__


DTYPE_BY_SPELLING = {dtype.spelling: dtype for dtype in DType}
DTYPE_BY_PROTO = {dtype.proto: dtype for dtype in DType}
DTYPE_BY_CPP = {dtype.cpp: dtype for dtype in DType}

FLOATS = frozenset({DType.FLOAT16, DType.FLOAT, DType.DOUBLE})
NUMBERS = FLOATS | {DType[f"{sign}INT{bits}"] for sign in ("", "U") for bits in (8, 16, 32, 64)}
PLAIN = NUMBERS | {DType.BOOL}
"""The element types that mean the same in GE, ONNX, TensorFlow and NumPy."""

INTEGER_RANGES = {
    **{DType[f"INT{n}"]: range(-(2 ** (n - 1)), 2 ** (n - 1)) for n in (2, 4, 8, 16, 32, 64)},
    **{DType[f"UINT{n}"]: range(2**n) for n in (1, 2, 8, 16, 32, 64)},
}
INTEGERS = frozenset(INTEGER_RANGES)
SHORT_FLOATS = frozenset({DType.FLOAT16, DType.BF16})
ALL_FLOATS = FLOATS | SHORT_FLOATS
F16_AND_F32 = frozenset({DType.FLOAT16, DType.FLOAT})
UP_TO_F32 = F16_AND_F32 | SHORT_FLOATS
"""Those that ops compute in. Floats of 8 bits and fewer are only stored."""
COMPLEX = frozenset({DType.COMPLEX32, DType.COMPLEX64, DType.COMPLEX128})
INEXACT = ALL_FLOATS | COMPLEX
ARITHMETIC = INTEGERS | INEXACT | {dtype for dtype in DType if dtype.name.startswith("Q")}

DTYPE_BY_NUMPY_NAME = {
    **{dtype.name.lower(): dtype for dtype in INTEGERS | INEXACT | {DType.BOOL}},
    "float32": DType.FLOAT,
    "float64": DType.DOUBLE,
    "bfloat16": DType.BF16,
    "float8_e5m2": DType.FLOAT8_E5M2,
    "float8_e4m3fn": DType.FLOAT8_E4M3FN,
}


_FLOATS = (DType.FLOAT, DType.DOUBLE)
_HOLDS_EVERY_VALUE_OF: dict[DType, tuple[DType, ...]] = {
    DType.BOOL: (DType.INT8, DType.UINT8, DType.INT32, DType.INT64, DType.FLOAT16, *_FLOATS),
    DType.INT8: (DType.INT16, DType.INT32, DType.INT64, DType.FLOAT16, DType.BF16, *_FLOATS),
    DType.UINT8: (DType.INT16, DType.INT32, DType.INT64, DType.FLOAT16, DType.BF16, *_FLOATS),
    DType.INT16: (DType.INT32, DType.INT64, *_FLOATS),
    DType.UINT16: (DType.INT32, DType.INT64, *_FLOATS),
    DType.INT32: (DType.INT64, DType.DOUBLE),
    DType.UINT32: (DType.INT64, DType.UINT64, DType.DOUBLE),
    DType.FLOAT16: _FLOATS,
    DType.BF16: _FLOATS,
    DType.FLOAT: (DType.DOUBLE,),
}


def is_exact_cast(source: DType, target: DType) -> bool:
    return target in _HOLDS_EVERY_VALUE_OF.get(source, ())
