"""The element types in which an ONNX op computes, which may be wider than those it is given."""

from collections.abc import Mapping
from functools import cache
from typing import NamedTuple

from ....dialects.dtypes import DTYPE_BY_SPELLING, DType
from .drafts import NoExport
from .schemas import schema_of


def _dtypes(spellings: str) -> tuple[DType, ...]:
    return tuple([DTYPE_BY_SPELLING[spelling] for spelling in spellings.split()])


_ALL_BUT_BF16 = "bool i8 i16 i32 i64 ui8 ui16 ui32 ui64 f64 string"

RUNTIME_TYPES = {
    op_type: frozenset(_dtypes(f"f16 f32 {spellings}"))
    for op_types, spellings in {
        "Acos Acosh Asin Asinh Atan Atanh AveragePool Celu Conv ConvTranspose Cosh Elu Erf Gelu "
        "GlobalAveragePool GlobalLpPool GlobalMaxPool HardSigmoid HardSwish Hardmax LRN LeakyRelu "
        "InstanceNormalization Mish PRelu Selu Sinh Softplus Softsign Tan ThresholdedRelu "
        "GRU GridSample RNN": "",
        "BatchNormalization Ceil Cos DepthToSpace Exp Floor Gemm IsInf IsNaN LSTM Log LogSoftmax "
        "RMSNormalization Reciprocal Round Sigmoid Sin Softmax SpaceToDepth Sqrt Sum Swish "
        "Tanh": "f64",
        "CumSum Einsum Pow ReduceLogSum ReduceLogSumExp ReduceL1 ReduceL2 ReduceMean ReduceProd "
        "ReduceSum ReduceSumSquare": "i32 i64 f64",
        "Abs Add Div Greater GreaterOrEqual Less LessOrEqual Mod Mul Sub Equal Expand Size "
        "Tile": _ALL_BUT_BF16,
        "ArgMax ArgMin ReduceMax ReduceMin": "bool i8 i32 i64 ui8 f64",
        "Clip Max Min Pad": "bool i8 i32 i64 ui8 ui32 ui64 f64",
        "BitShift": "ui8 ui32 ui64",
        "MatMul": "i32 i64 ui32 ui64 f64",
        "MaxPool": "i8 ui8 f64",
        "Neg": "i8 i16 i32 i64 f64",
        "NonZero": "bool i32 i64 ui8",
        "Relu": "i8 i32 f64",
        "Resize": "i8 i32 ui8",
        "TopK": "i8 i16 i32 i64 ui8 f64",
        "Trilu": "bool i32 i64 f64",
        "Unique": "i8 i64 f64",
        "Where": "i32 i64 ui8 f64 string",
    }.items()
    for op_type in op_types.split()
}
"""For the ops of which onnxruntime's CPU kernels lack a type, those that they have."""

_FLOATS_ONLY_BEFORE = {"Clip": 12, "Max": 8, "Min": 8, "MaxPool": 8}
"""Before these opsets, the kernels have only the types of Conv's."""

_WIDER_TYPES = {
    DTYPE_BY_SPELLING[narrow]: _dtypes(wider)
    for narrows, wider in {
        "bool": "ui8 i32 i64 f32",
        "i4 i8 i16": "i32 i64 f32",
        "ui8 ui16": "i32 i64 ui32 f32",
        "i32 ui32": "i64 f64",
        "f16 bf16": "f32",
    }.items()
    for narrow in narrows.split()
}
"""The types that hold each value of a narrower one."""

_KEPT = frozenset({DType.BF16})

_KEEP_BITS = frozenset({"Where", "Neg", "Equal", "NonZero", "Trilu", "CumSum"})
"""For these, an i64 can stand for the ui64 with the same bits."""


class ElementTypes(NamedTuple):
    inputs: tuple[DType | None, ...]
    outputs: tuple[DType, ...]
    wanted_outputs: tuple[DType, ...]
    """What the outputs would be without Casts of the inputs."""
    runs: bool
    """False if ONNX allows these types, but onnxruntime has no kernel for them."""


@cache
def element_types_of(
    op_type: str, opset: int, given: tuple[DType | None, ...], count: int
) -> ElementTypes:
    """Inputs of a type that the op lacks go into a wider one, but never into a narrower one."""
    schema = schema_of(op_type, opset)
    variables = _repeated(schema.input_types, len(given))
    data_variable = schema.input_types[op_type == "Where"] if schema.input_types else ""
    original: dict[str, DType] = {}
    chosen: dict[str, DType] = {}
    inputs, runs = list(given), True
    for position, (variable, dtype) in enumerate(zip(variables, given, strict=True)):
        if dtype is None or dtype is DType.UNDEFINED or dtype is DType.VARIANT:
            continue
        if variable not in chosen or len(schema.allowed[variable]) == 1:
            allowed = preferred = schema.allowed[variable]
            # A model in bf16 is not meant for onnxruntime's CPU, which has next to no such kernels.
            if (variable == data_variable or op_type == "Pow") and dtype not in allowed & _KEPT:
                is_early = opset < _FLOATS_ONLY_BEFORE.get(op_type, 0)
                preferred = allowed & RUNTIME_TYPES.get("Conv" if is_early else op_type, allowed)
            options = (dtype, *_WIDER_TYPES.get(dtype, ()))
            if dtype is DType.UINT64 and (op_type in _KEEP_BITS or variable != data_variable):
                options += (DType.INT64,)
            usable = [option for option in options if option in preferred]
            runs = runs and bool(usable)
            if not (usable := usable or [option for option in options if option in allowed]):
                raise NoExport(f"{op_type} takes no {dtype.spelling} at opset {opset}")
            original[variable], chosen[variable] = dtype, usable[0]
        inputs[position] = chosen[variable]

    def outputs(by_variable: Mapping[str, DType]) -> tuple[DType, ...]:
        return tuple(
            by_variable.get(variable) or _only(schema.allowed[variable])
            for variable in _repeated(schema.output_types, count)
        )

    original = {variable: dtype for variable, dtype in original.items() if "(" not in variable}
    return ElementTypes(tuple(inputs), outputs(chosen), outputs(original), runs)


def _repeated(variables: tuple[str, ...], count: int) -> tuple[str, ...]:
    return (*variables, *variables[-1:] * count)[:count]


def _only(dtypes: frozenset[DType]) -> DType:
    return next(iter(dtypes)) if len(dtypes) == 1 else DType.UNDEFINED
