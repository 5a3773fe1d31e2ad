"""ONNX's messages and op schemas, without the rest of its package.

The rest imports `ml_dtypes`, which takes longer than a small model takes to optimize. It loads as
soon as anyone imports `onnx`, so our own code does that only inside the functions that need it.
"""

import sys
from collections.abc import Generator
from contextlib import contextmanager
from importlib.util import LazyLoader, find_spec, module_from_spec
from typing import Any, cast


@contextmanager
def _deferring(name: str) -> Generator[None]:
    """In this block, a package's modules load without its `__init__`, which runs on first use."""
    if name in sys.modules or (spec := find_spec(name)) is None or spec.loader is None:
        yield
        return
    package = sys.modules[name] = module_from_spec(spec)
    try:
        yield
    finally:
        LazyLoader(spec.loader).exec_module(package)


with _deferring("onnx"):
    from onnx import defs
    from onnx.onnx_pb import (
        IR_VERSION,
        AttributeProto,
        FunctionProto,
        GraphProto,
        ModelProto,
        NodeProto,
        SparseTensorProto,
        TensorProto,
        TensorShapeProto,
        TypeProto,
        ValueInfoProto,
    )

__all__ = [
    "IR_VERSION", "AttributeProto", "FunctionProto", "GraphProto", "ModelProto", "NodeProto",
    "SparseTensorProto", "TensorProto", "TensorShapeProto", "TypeProto", "ValueInfoProto",
    "defaults_of", "defs",
]  # fmt: skip


def defaults_of(schema: defs.OpSchema) -> dict[str, AttributeProto]:
    """Of the attributes that have one. The public `default_value` would load the whole package."""
    encoded = {name: cast(Any, each)._default_value for name, each in schema.attributes.items()}
    return {name: AttributeProto.FromString(data) for name, data in encoded.items() if data}
