"""Replace calls of a model's own functions by their bodies."""

from collections.abc import Iterable, Iterator
from graphlib import CycleError, TopologicalSorter

from google.protobuf.message import DecodeError

from ...dialects.frameworks.onnx_package import ModelProto, NodeProto
from ...dialects.ir.literals import quote
from ..errors import FormatError
from .parsing import text

MAX_INLINED_BYTES = 2**30
"""Functions that call each other twice can make a small file of any size."""

_FunctionId = tuple[str, str, str]


def _walk(nodes: Iterable[NodeProto]) -> Iterator[NodeProto]:
    for node in nodes:
        yield node
        for attribute in node.attribute:
            yield from _walk(attribute.g.node)


def _calls(nodes: Iterable[NodeProto], known: Iterable[_FunctionId]) -> list[_FunctionId]:
    callees = ((node.domain, node.op_type, node.overload) for node in _walk(nodes))
    return [callee for callee in callees if callee in known]


def inline_functions(model: ModelProto) -> ModelProto:
    """Those of Ascend's fused ops are dropped instead, since their calls are read as GE's ops."""
    if not model.functions:
        return model
    from .ge_parser.fused_ops import is_fused_op

    for index in reversed(range(len(model.functions))):
        if is_fused_op(model.functions[index]):
            del model.functions[index]
    functions = {(body.domain, body.name, body.overload): body for body in model.functions}
    if not (first_calls := _calls(model.graph.node, functions)):
        return model
    from onnx import checker, inliner

    calls = {key: _calls(body.node, functions) for key, body in functions.items()}
    sizes: dict[_FunctionId, int] = {}
    try:
        for key in TopologicalSorter(calls).static_order():
            sizes[key] = functions[key].ByteSize() + sum(sizes[callee] for callee in calls[key])
    except CycleError as error:
        raise FormatError(f"function {quote(text(error.args[1][0][1]))} calls itself") from None
    if sum(sizes[callee] for callee in first_calls) > MAX_INLINED_BYTES:
        raise FormatError(f"functions expand to more than {MAX_INLINED_BYTES >> 30} GB")
    # The inliner drops an attribute that a call leaves to the function's default.
    for nodes in (model.graph.node, *(body.node for body in model.functions)):
        for node in _walk(nodes):
            if (body := functions.get((node.domain, node.op_type, node.overload))) is not None:
                given = {attribute.name for attribute in node.attribute}
                node.attribute.extend(a for a in body.attribute_proto if a.name not in given)
    try:
        inlined = inliner.inline_local_functions(model)
    except (checker.ValidationError, DecodeError, RuntimeError, ValueError) as error:
        raise FormatError(f"its functions cannot be inlined: {error}") from None
    for _, name, _ in _calls(inlined.graph.node, functions):
        raise FormatError(f"function {quote(text(name))} needs other opsets than the model's")
    return inlined
