"""The parts of TensorFlow that the reader uses. TensorFlow has no type annotations."""

from importlib import import_module
from typing import Any

from ...dialects.frameworks.tf_conventions import quiet_tensorflow

Message = Any
"""One of TensorFlow's protobuf messages."""

quiet_tensorflow()
tf: Any = import_module("tensorflow")
v1: Any = tf.compat.v1
DataType: Any = import_module("tensorflow.core.framework.types_pb2").DataType
_registry: Any = import_module("tensorflow.python.framework.op_def_registry")


def registered_op(name: str) -> Message | None:
    """The definition that the installed TensorFlow has for an op."""
    return _registry.get(name)
