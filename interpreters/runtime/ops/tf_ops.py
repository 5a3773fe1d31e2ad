"""Run an op that came from TensorFlow on TensorFlow, from its attributes in the IR."""

from collections.abc import Mapping, Sequence
from functools import cache
from importlib import import_module
from typing import Any

import numpy as np
from xdsl.ir import Attribute
from xdsl.utils.exceptions import InterpretationError

from ....dialects.dtypes import DType
from ....dialects.frameworks.tf_conventions import TF_DTYPE_NAMES, quiet_tensorflow
from ....dialects.ir.attributes import BufferAttr, DenseAttr, DTypeAttr, ListAttr
from ....dialects.ir.literals import quote, to_python
from ....dialects.ir.types import shape_from_ints
from ....dialects.support.extras import needing_extra


def run_tf_op(
    kind: str, attributes: Mapping[str, Attribute], inputs: Sequence[np.ndarray], output_count: int
) -> list[np.ndarray]:
    """Run one stateless op eagerly. Strings are object arrays of bytes."""
    tf = _tensorflow()
    definition = _tensorflow(".python.framework.op_def_registry").get(kind)
    if definition is None:
        raise InterpretationError(f"TensorFlow has no op {quote(kind)}")
    if definition.is_stateful or any(arg.is_ref for arg in definition.input_arg):
        raise InterpretationError(f"{kind} has state, so TensorFlow cannot run it alone")
    eager = _tensorflow(".python.eager.context")
    try:
        with eager.eager_mode():
            # A file with its own op list lacks the type attributes that were added since.
            attrs: dict[str, Any] = {
                attr.name: attr.default_value.type
                for attr in definition.attr
                if attr.type == "type" and attr.HasField("default_value")
            }
            attrs |= {
                attr.name: _value(attributes[attr.name], attr.type)
                for attr in definition.attr
                if attr.name in attributes
            }
            dtypes = [dtype for arg in definition.input_arg for dtype in _dtypes(arg, attrs)]
            if len(dtypes) != len(inputs):
                raise InterpretationError(f"{kind} takes {len(dtypes)} inputs, not {len(inputs)}")
            operands = [tf.convert_to_tensor(*pair) for pair in zip(inputs, dtypes, strict=True)]
            flat_attrs = tuple(part for pair in attrs.items() for part in pair)
            execute = _tensorflow(".python.eager.execute").execute
            results = (
                execute(kind.encode(), output_count, operands, flat_attrs, eager.context()) or ()
            )
            if any(result.dtype in (tf.variant, tf.resource) for result in results):
                raise InterpretationError(f"{kind} gives a handle, which NumPy cannot hold")
            # A scalar string comes as bytes, whose trailing zeros NumPy's own strings would lose.
            return [np.asarray(r.numpy(), r.dtype.as_numpy_dtype) for r in results]
    except KeyError as error:
        raise InterpretationError(f"{kind} lacks the attribute or type {error}") from None
    except (tf.errors.OpError, TypeError, ValueError) as error:
        cause = str(getattr(error, "message", error)).rpartition("}} ")[2].partition("\n")[0]
        raise InterpretationError(f"TensorFlow cannot run {kind}: {cause[:200]}") from None


@cache
def _tensorflow(submodule: str = "") -> Any:
    quiet_tensorflow()
    with needing_extra("tf", "running a TensorFlow op"):
        return import_module(f"tensorflow{submodule}")


def _type_number(dtype: DType) -> int:
    return _tensorflow(".core.framework.types_pb2").DataType.Value(TF_DTYPE_NAMES[dtype])


def _dtypes(arg: Any, attrs: Mapping[str, Any]) -> list[int]:
    """The element types of the inputs that one argument of an op's definition stands for."""
    if arg.type_list_attr:
        return attrs[arg.type_list_attr]
    count: int = attrs[arg.number_attr] if arg.number_attr else 1
    return [attrs[arg.type_attr] if arg.type_attr else arg.type] * count


def _value(attr: Attribute, declared_type: str) -> Any:
    """An attribute as eager execution takes it."""
    if "func" in declared_type:
        raise TypeError("it calls a function")
    value: Any = attr.data.items if isinstance(attr, ListAttr) else to_python(attr)
    if declared_type.startswith("list("):
        return [_item(item, declared_type[len("list(") : -1]) for item in value]
    return _item(value, declared_type)


def _item(value: Any, declared_type: str) -> Any:
    match value:
        case DTypeAttr():
            return _type_number(value.data)
        case DenseAttr() | BufferAttr():
            raise TypeError("it has a tensor attribute")
        case _ if declared_type == "shape":
            shape = shape_from_ints(value)
            return None if shape is None else list(shape)
        case _:
            return value
