"""The inputs on which a model is measured."""

from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from math import inf
from typing import TypeVar

import numpy as np

from ...dialects.analysis.dynamic_shapes import limits_of
from ...dialects.analysis.interface import DEFAULT_VALUE, file_dim_names
from ...dialects.definitions import Role
from ...dialects.dtypes import INTEGERS
from ...dialects.ir.declared import ConstantLikeOp
from ...dialects.ir.graph import GraphOp, graphs_in, inputs_of
from ...dialects.ir.layouts import Shape
from ...dialects.ir.node import NodeOp, Tensor
from ...dialects.ir.types import UNKNOWN_DIM
from ...interpreters import RunError
from ...interpreters.runtime.arrays import Array
from ...interpreters.runtime.indices import index_limits
from ...interpreters.runtime.random_inputs import RandomInputs, at_fitting_sizes, likely_value
from ...interpreters.runtime.sizes import FreeDims, InputDims, Sizes
from ...interpreters.runtime.state import blaming

_Result = TypeVar("_Result")
_TOKENS = 24
_PROMPT_BUDGET = 2**30
"""In elements. From random inputs, a model of speech may make half a minute of sound."""


def _missing_inputs(graph: GraphOp, given: Collection[str]) -> list[NodeOp]:
    names = {name.removesuffix(":0") for name in given}
    free = (node for node in inputs_of(graph) if DEFAULT_VALUE not in node.attributes)
    return [node for node in free if node.node_name not in names]


def is_partly_random(graph: GraphOp, given: Collection[str]) -> bool:
    """A run also makes up the values of variables, and of constants that were stripped."""
    return bool(_missing_inputs(graph, given)) or any(
        (node.role is Role.VARIABLE and not node.inputs and node.node_name not in given)
        or (isinstance(node, ConstantLikeOp) and node.value is None)
        for node in graph.nodes()
    )


def on_likely_inputs(
    graph: GraphOp,
    given: Mapping[str, Array],
    switches: Collection[Tensor],
    seed: int,
    run: Callable[[Mapping[str, Array], float], _Result],
) -> _Result:
    """Call `run` with the given inputs and random others, until the graph takes them.

    A model of tokens gets a prompt from its whole vocabulary, and an empty cache: its largest
    values are at the first token. Only there does `run` get a finite budget, since shorter inputs
    are tried next. `switches` are floats that hold 0 or 1.
    """
    missing = _missing_inputs(graph, given)

    def at(shapes: Mapping[str, Shape], tokens: Mapping[NodeOp, int] = {}) -> _Result:
        usual, inputs = RandomInputs(graph, seed, shapes), dict(given)
        for node in missing:
            name, type = node.node_name, node.outputs[0].type
            with blaming(node):
                inputs[name] = usual.value(node, name, type)
            if node.outputs[0] in switches:
                inputs[name] = np.asarray(inputs[name] > -1, np.float32)
            elif node in tokens:
                inputs[name] = likely_value(name, type, inputs[name].shape, tokens[node], seed)
        return run(inputs, _PROMPT_BUDGET if tokens else inf)

    indices = index_limits(graphs_in(graph))
    tokens = {
        n: indices[n] for n in missing if n in indices and n.outputs[0].type.dtype in INTEGERS
    }
    if tokens:
        with suppress(RunError):
            return at(_prompt_shapes(graph, given), tokens)
    return at_fitting_sizes(graph, given, at)


def _prompt_shapes(graph: GraphOp, given: Mapping[str, Array]) -> dict[str, Shape]:
    nodes = inputs_of(graph)
    inputs = [
        InputDims(n.node_name, n.outputs[0].type, file_dim_names(n), limits_of(n)) for n in nodes
    ]
    dims = FreeDims(inputs, {name.removesuffix(":0"): x.shape for name, x in given.items()})
    sizes = Sizes([_TOKENS], of_first_axis=1)
    shapes = {name: dims.shape(name, type, sizes) for name, type, *_ in inputs}
    for node, (name, type, _, limits) in zip(nodes, inputs, strict=True):
        is_joined = any(user.kind.startswith("Concat") for user in node.users())
        if is_joined and len(type.shape or ()) > 2 and not any(limits):
            pairs = enumerate(zip(type.shape or (), shapes[name], strict=True))
            shapes[name] = tuple(0 if i and dim == UNKNOWN_DIM else n for i, (dim, n) in pairs)
    return shapes
