"""The ops that read and write variables, by a ref or by TensorFlow's resource handle."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any, cast

import numpy as np
from xdsl.ir import Attribute
from xdsl.utils.exceptions import InterpretationError

from ....dialects import ops
from ....dialects.analysis.memory import variable_name
from ....dialects.definitions import Definition, definition_of
from ....dialects.definitions.fitting import Edge, Fit
from ....dialects.definitions.registry import types_with
from ....dialects.definitions.traits import VARIABLES
from ....dialects.dtypes import DType
from ....dialects.frameworks.tf_conventions import without_resource
from ....dialects.ir.node import NodeOp
from ....dialects.ir.ports import PortsAttr
from ....dialects.ir.types import tensor
from ... import kernels
from ..arrays import as_type
from ..environment import Environment, runs, seen_by
from ..state import Cell, Handle, read


@runs(*types_with(*VARIABLES))
def _variable(env: Environment, node: NodeOp, inputs: list[Any]) -> Sequence[Any]:
    cell = env.variable(variable_name(node.outputs[0]) or node.node_name)
    if inputs and inputs[0] is not cell:  # A ref stores what was computed elsewhere.
        cell.value = as_type(read(inputs[0]), node.outputs[0].type)
    return [cell]


def _update(node: NodeOp, fit: Fit, inputs: list[Any]) -> list[Any]:
    """Write the inputs that the op writes, and return its other results."""
    written = fit.definition.written_ports
    cells = [inputs[operand] for operand in written]
    if not all(type(cell) is Cell for cell in cells):
        raise InterpretationError("an input that it writes is not a variable")
    if fit.definition is ops.Assign:  # Only it may meet a variable that has no value yet.
        value = seen_by(node, [None, inputs[1]])[1]
        arrays = [value, value]
    else:
        arrays = seen_by(node, inputs)
    results = kernels.evaluate_fit(fit, arrays)
    for operand, cell, value in zip(written, cells, results, strict=False):
        declared = node.inputs[operand].type
        # The type of a handle says nothing about its variable.
        is_free = fit.definition.name != node.kind or fit.attributes.get("validate_shape") is False
        cell.value = as_type(value, declared.replace(value.shape) if is_free else declared)
    return results[len(written) :]


def run_writer(env: Environment, node: NodeOp, inputs: list[Any]) -> Sequence[Any]:
    fit = cast(Fit, node.fit)
    others = _update(node, fit, inputs)
    # Old dumps may give a writer more outputs, for the rest of its state.
    count = max(fit.definition.ref_output_count, len(node.outputs) - len(others))
    refs = [inputs[operand] for operand in fit.definition.written_ports[:count]]
    return [*refs, *others][: len(node.outputs)]


@runs("VarHandleOp")
def _resource_handle(env: Environment, node: NodeOp, inputs: list[Any]) -> Sequence[Any]:
    return [Handle(env.variable(node.node_name))]


def _cells(inputs: Sequence[Any]) -> list[Any]:
    return [value.cell if type(value) is Handle else value for value in inputs]


def run_resource_writer(env: Environment, node: NodeOp, inputs: list[Any]) -> Sequence[Any]:
    _update(node, _resource_fit(node.kind, node.ports, (*node.attributes.items(),)), _cells(inputs))
    return []


def writer_behind(kind: str) -> Definition[Any] | None:
    """For an op that writes through a resource handle, GE's op that writes through a ref."""
    writer = definition_of(without_resource(kind))
    is_writer = writer is not None and writer.written_ports and writer.form != "declared"
    return writer if is_writer else None


@lru_cache(maxsize=1024)
def _resource_fit(
    kind: str, ports: PortsAttr, attributes: tuple[tuple[str, Attribute], ...]
) -> Fit:
    unknown = tensor(None, DType.UNDEFINED)
    edges = [Edge(unknown, unknown)] * len(ports.connected)
    return Fit(cast(Any, writer_behind(kind)), ports, dict(attributes), edges, (), False)


@runs("ResourceGather")
def _resource_gather(env: Environment, node: NodeOp, inputs: list[Any]) -> Sequence[Any]:
    table, indices = seen_by(node, _cells(inputs))
    if (indices < 0).any():
        raise InterpretationError("an index is negative")
    return [np.asarray(table[indices])]


@runs("VariableShape")
def _variable_shape(env: Environment, node: NodeOp, inputs: list[Any]) -> Sequence[Any]:
    return [as_type(np.array(_cells(inputs)[0].read().shape), node.outputs[0].type)]


@runs("ReadVariableOp")
def _read_variable(env: Environment, node: NodeOp, inputs: list[Any]) -> Sequence[Any]:
    return [_cells(inputs)[0].read()]


@runs("IsVariableInitialized", "VarIsInitializedOp")
def _is_initialized(env: Environment, node: NodeOp, inputs: list[Any]) -> Sequence[Any]:
    return [np.array(_cells(inputs)[0].value is not None)]
