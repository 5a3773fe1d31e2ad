"""Which implementation runs a node, and those of the ops that only form the graph."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from xdsl.interpreter import Interpreter, InterpreterFunctions, PythonValues, impl, register_impls
from xdsl.utils.exceptions import InterpretationError

from ...dialects.analysis.interface import DEFAULT_VALUE
from ...dialects.analysis.memory import variable_name
from ...dialects.definitions.registry import types_with
from ...dialects.definitions.traits import FORWARDERS, INPUTS, Role
from ...dialects.ir.attributes import DenseAttr
from ...dialects.ir.declared import DECLARED_OPS, ConstantLikeOp, FrameworkOp, GenericOp
from ...dialects.ir.file_constants import FILE_CONSTANT, ExternalDataError, read_file_constant
from ...dialects.ir.node import STATELESS, NodeOp
from ...dialects.ir.quantization_offsets import shares_offset
from ...dialects.support.extras import needing_extra
from .. import kernels
from ..kernels import MissingKernel
from ..kernels.registry import KERNELS, Takes
from .arrays import Array, as_type, to_array
from .dataflow import NOT_TAKEN
from .environment import Environment, Semantics, runs, runs_on_values, seen_by, through_view

# Importing a family registers its ops.
from .ops import random_ops as random_ops
from .ops import stacks as stacks
from .ops import tf_arrays as tf_arrays
from .ops import tf_lists as tf_lists
from .ops import variable_ops
from .ops.subgraph_ops import holds, is_subgraph_op, run_subgraph_op
from .state import Cell, RunError, read

DONE = True
"""The value of a live control token."""


def _passed_on(node: NodeOp, inputs: Sequence[Any], operand: int) -> Any:
    value = inputs[operand] if node.forwards_ref else read(inputs[operand])
    return through_view(node, operand, value)


@runs(*types_with(Role.CONSTANT), FILE_CONSTANT)
def _constant(env: Environment, node: NodeOp, inputs: list[Any]) -> Sequence[Any]:
    array = constant_data(node)
    return [
        env.missing_value(node, "its data was stripped from the file") if array is None else array
    ]


def constant_data(node: NodeOp) -> Array | None:
    """What a constant or a FileConstant gives, unless it was stripped."""
    if node.kind == FILE_CONSTANT:
        return _from_file(node)
    value = node.value if isinstance(node, ConstantLikeOp) else None
    return None if value is None else as_type(to_array(value), node.outputs[0].type)


@runs(*types_with(*INPUTS))
def _input(env: Environment, node: NodeOp, inputs: list[Any]) -> Sequence[Any]:
    default = node.attributes.get(DEFAULT_VALUE)
    if isinstance(default, DenseAttr) and not default.is_stripped:
        return [as_type(to_array(default), node.outputs[0].type)]
    return [env.missing_value(node, "this input has no value")]


def _from_file(node: NodeOp) -> Array:
    type = node.outputs[0].type
    if type.byte_size is None:
        raise InterpretationError(f"{type} does not say how to read its file")
    try:
        content = read_file_constant(node)
    except ExternalDataError as error:
        raise RunError(str(error)) from None
    if len(content) < type.byte_size:
        raise InterpretationError(f"its {len(content)} bytes are too few for {type}")
    return to_array(DenseAttr.of(type, content[: type.byte_size]))


@runs(*types_with(*FORWARDERS), "Identity", "RefIdentity", "PlaceholderWithDefault")
def _forward(env: Environment, node: NodeOp, inputs: list[Any]) -> Sequence[Any]:
    return [_passed_on(node, inputs, 0)]


@runs("Switch", "RefSwitch")
def _switch(env: Environment, node: NodeOp, inputs: list[Any]) -> Sequence[Any]:
    value = _passed_on(node, inputs, 0)
    return [NOT_TAKEN, value] if holds(read(inputs[1])) else [value, NOT_TAKEN]


@runs(*types_with(Role.MERGE))
def _merge(env: Environment, node: NodeOp, inputs: list[Any]) -> Sequence[Any]:
    index = next(index for index, value in enumerate(inputs) if value is not NOT_TAKEN)
    port = node.ports.connected[index]
    return [_passed_on(node, inputs, index), np.array(port, np.int32)][: len(node.outputs)]


@runs(*types_with(Role.NO_OP, Role.TRIGGER), "StackClose", "TensorArrayClose", "TensorArrayCloseV3")
def _nothing(env: Environment, node: NodeOp, inputs: list[Any]) -> Sequence[Any]:
    return []


@runs("NetOutput")
def _net_output(env: Environment, node: NodeOp, inputs: list[Any]) -> Sequence[Any]:
    return [*seen_by(node, inputs), *[None] * len(node.outputs)][: len(node.outputs)]


@runs_on_values("Assert")
def _assert(node: NodeOp, condition: Array, *data: Array) -> Sequence[Any]:
    if not condition.all():
        count = kernels.Call.of(node).get("summarize", 3)
        shown = slice(None if count < 0 else count)
        items = [item for array in data for item in array.reshape(-1)[shown].tolist()]
        words = [_shown(item) for item in items]
        raise InterpretationError(f"the assertion fails: {' '.join(words)[:200]}")
    return []


def _shown(item: object) -> str:
    return item.decode(errors="replace") if isinstance(item, bytes) else str(item)


def _subgraph_op(env: Environment, node: NodeOp, inputs: list[Any]) -> Sequence[Any]:
    # A subgraph gets a variable itself, and may write it.
    values = seen_by(node, [None if type(value) is Cell else value for value in inputs])
    given = [cell if type(cell) is Cell else v for cell, v in zip(inputs, values, strict=True)]
    return run_subgraph_op(
        node, node.ports.by_port(given), lambda slot, values: env.run_subgraph(node, slot, values)
    )


def _numpy_op(env: Environment, node: NodeOp, inputs: list[Any]) -> Sequence[Any]:
    return kernels.evaluate(kernels.Call.of(node), seen_by(node, inputs))


def _onnx_op(env: Environment, node: NodeOp, inputs: list[Any]) -> Sequence[Any]:
    from .ops.onnx_ops import run_onnx_op

    arrays = node.ports.by_port(seen_by(node, inputs))
    return run_onnx_op(node.kind, node.attributes, arrays, len(node.outputs))


def _tensorflow_op(env: Environment, node: NodeOp, inputs: list[Any]) -> Sequence[Any]:
    from .ops.tf_ops import run_tf_op

    return run_tf_op(node.kind, node.attributes, seen_by(node, inputs), len(node.outputs))


def semantics_of(node: NodeOp) -> Semantics:
    """How to run a node. Raises `MissingKernel` if there is no way."""
    kind = node.kind
    if not node.is_genuine:
        raise MissingKernel(f"a fused or irregular {kind}")
    if node.regions:
        if not is_subgraph_op(kind):
            raise MissingKernel(kind)
        return _subgraph_op
    if kind == "ResourceGather" and kernels.Call.of(node).get("batch_dims"):
        raise MissingKernel("ResourceGather with batch_dims")
    if (misfit := node.misfit) is not None and not kernels.user_kernel(kind):
        raise InterpretationError(f"{kind}: {misfit}")
    if shares_offset(node):
        cause = "only atc knows how an AscendQuant's nonzero offset enters the product behind it"
        raise InterpretationError(f"{kind}: {cause}; run the model from before quantization")
    if (found := KERNELS.get(kind)) and found.takes is Takes.ENVIRONMENT:
        if node.role is not Role.MERGE:
            _refuse_unset_ports(node)
        return found.function
    if kernels.has_kernel(node):
        return _numpy_op
    if (fit := node.fit) is not None and not fit.has_meaning:
        raise MissingKernel(f"{kind} on a packed tensor without an origin_shape")
    if fit is not None and fit.definition.written_ports:
        return variable_ops.run_writer
    if variable_ops.writer_behind(kind) is not None:
        _refuse_unset_ports(node)
        return variable_ops.run_resource_writer
    if type(node) is FrameworkOp and "::" in kind:
        with needing_extra("onnx", f"running {kind}"):
            from .ops.onnx_ops import is_known_to_onnxruntime
        if is_known_to_onnxruntime(kind):
            return _onnx_op
    elif type(node) is FrameworkOp and STATELESS in node.attributes:
        _refuse_unset_ports(node)
        return _tensorflow_op
    raise MissingKernel(kind)


def verify_runnable(node: NodeOp) -> None:
    """Raise `MissingKernel` now, if a run of the node would."""
    if semantics_of(node) is _numpy_op and (own := kernels.user_kernel(node.kind)):
        call = kernels.Call.of(node)
        kernels.connected_by_port(own, call, len(call.input_types))


def _refuse_unset_ports(node: NodeOp) -> None:
    """For ops without optional inputs, in which an operand's place is then its port."""
    connected = node.ports.connected
    if connected and connected[-1] >= len(connected):
        gap = next(index for index, port in enumerate(connected) if index != port)
        label = kernels.port_label(kernels.Call.of(node), gap)
        raise MissingKernel(f"{node.kind} without its input {label}")


class _NodeFunctions(InterpreterFunctions):
    def __init__(self, environment_of: Callable[[NodeOp], Environment]) -> None:
        self._environment_of = environment_of

    def run_node(self, interpreter: Interpreter, node: NodeOp, args: PythonValues) -> PythonValues:
        env = self._environment_of(node)
        outputs = semantics_of(node)(env, node, list(args[: len(node.ports.connected)]))
        if node.ports.touches_variable:  # An output may be marked as the memory of a variable.
            for output, value in zip(node.outputs, outputs, strict=True):
                if name := variable_name(output):
                    cell = env.variable(name)
                    cell.value = cell.value if value is cell else read(value)
        return (*outputs, DONE)


# What an op does depends on its kind, whichever class carries it, so all share one implementation.
NodeFunctions = register_impls(
    type(
        "NodeFunctions",
        (_NodeFunctions,),
        {op.name: impl(op)(_NodeFunctions.run_node) for op in (GenericOp, *DECLARED_OPS.values())},
    )
)
