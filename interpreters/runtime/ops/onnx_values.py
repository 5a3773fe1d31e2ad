"""Pass values to and from onnxruntime, which knows only NumPy's own element types.

It would give an 8-bit float as the integer of its bits, so such values travel as raw memory.
"""

# onnxruntime has no type stubs.
# pyright: reportMissingTypeStubs=false

import ctypes
from collections.abc import Mapping
from typing import Any, cast

import numpy as np
import onnxruntime
from xdsl.utils.exceptions import InterpretationError

_OrtValue: Any = cast(Any, onnxruntime).OrtValue
_ONLY_FATAL_MESSAGES = 4
_UNKNOWN_TO_NUMPY = ("bfloat16", "float8", "float6", "float4", "int4", "int2")


def session_of(model: str | bytes, threads: int = 1) -> Any:
    """A session that runs each node as it is. 0 threads are as many as there are cores."""
    runtime: Any = onnxruntime
    options = runtime.SessionOptions()
    options.log_severity_level = _ONLY_FATAL_MESSAGES
    # Its optimizer has faults of its own, and both trust that dims of one name are equal.
    options.graph_optimization_level = runtime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.enable_mem_reuse = options.enable_mem_pattern = False
    options.add_session_config_entry("session.disable_prepacking", "1")  # It copies all weights.
    # Thousands of cached sessions must not each hold threads and a memory pool.
    options.intra_op_num_threads, options.enable_cpu_mem_arena = threads, False
    return runtime.InferenceSession(model, options, providers=["CPUExecutionProvider"])


def cause_of(error: Exception) -> str:
    return " ".join(str(error).rpartition("Status Message:")[2].split())[:300]


def run_session(session: Any, feeds: Mapping[str, Any]) -> list[Any]:
    """The outputs of an onnxruntime session, as arrays or lists of them."""
    if not any(name in each.type for each in session.get_outputs() for name in _UNKNOWN_TO_NUMPY):
        given = {name: _to_ort(x) if _is_foreign(x) else x for name, x in feeds.items()}
        return session.run(None, given)
    given = {name: _to_ort(value) for name, value in feeds.items()}
    return list(map(_from_ort, session.run_with_ort_values(None, given)))


def _is_foreign(value: object) -> bool:
    if isinstance(value, list):
        return any(map(_is_foreign, cast(list[object], value)))
    return np.asarray(value).dtype.type.__module__ == "ml_dtypes"


def _to_ort(value: Any) -> Any:
    from onnx import helper  # It takes longer to import than most models take to run.

    if isinstance(value, list) or value.dtype.kind == "O":
        raise InterpretationError("strings and sequences cannot meet bf16 or 8-bit floats")
    bits = np.array(value, order="C").view(f"u{value.itemsize}")
    number = helper.np_dtype_to_tensor_dtype(value.dtype)
    _refuse_packed(value.dtype)
    return _OrtValue.ortvalue_from_numpy_with_onnx_type(bits, number)


def _from_ort(value: Any) -> Any:
    from onnx import helper

    if not value.is_tensor():
        raise InterpretationError("a sequence cannot hold bf16 or 8-bit floats")
    dtype: np.dtype[Any] = helper.tensor_dtype_to_np_dtype(value.element_type())
    _refuse_packed(dtype)
    content = ctypes.string_at(value.data_ptr(), value.tensor_size_in_bytes())
    return np.frombuffer(content, dtype).reshape(value.shape())


def _refuse_packed(dtype: np.dtype[Any]) -> None:
    """NumPy gives each element a byte of its own, and onnxruntime does not."""
    if dtype.name.removeprefix("u").startswith(("float6", "float4", "int4", "int2")):
        raise InterpretationError(f"{dtype.name} elements are smaller than a byte")
