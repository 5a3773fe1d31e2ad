"""How TensorFlow's types and nodes are spelled in the IR. Readers and interpreters share it."""

import os

from ..dtypes import DType

FUNCTION_LIBRARY = "_tf_library"
"""On a root graph, its serialized `FunctionDefLibrary`."""

NODE_DEF = "node_def"
"""In a FrameworkOp's `#ge.meta`, the serialized `NodeDef` that GE builds a device kernel from."""

NODE_DEF_CHECKSUMS = "_node_def_checksums"
"""Beside it, `name:checksum` of each attribute that it was made of. GE ignores this."""

_RENAMED = {DType.UNDEFINED: "INVALID", DType.FLOAT16: "HALF", DType.BF16: "BFLOAT16"}

TF_DTYPE_NAMES = {
    dtype: f"DT_{_RENAMED.get(dtype, dtype.name)}"
    for dtype in DType
    if (dtype.bits or 0) % 8 == 0  # GE packs narrower elements, and TensorFlow does not.
}
"""The name that an element type has in TensorFlow's `DataType`, if it is there."""


def quiet_tensorflow() -> None:
    """Call this before TensorFlow is imported, or it writes notices to stderr."""
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "0")  # Its notice ignores the log level.


def without_resource(kind: str) -> str:
    """The op that does to a variable what TensorFlow's op does to a resource handle."""
    return kind.removeprefix("Resource").removesuffix("VariableOp")
