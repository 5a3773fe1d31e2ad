"""The TensorFlow functions that a node calls, in a form that can be compared.

The library is read by its field numbers, since a saved graph is checked without TensorFlow.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from graphlib import CycleError, TopologicalSorter
from hashlib import sha256
from typing import Any

from xdsl.dialects.builtin import ArrayAttr
from xdsl.ir import Attribute

from ....dialects.analysis.order import reachable
from ....dialects.ir.attributes import NamedAttr, list_items
from ....dialects.ir.node import NodeOp
from ..trace import Unsupported

# From function.proto, op_def.proto, node_def.proto and attr_value.proto.
_LIBRARY_FUNCTION = 1
_FUNCTION_SIGNATURE, _FUNCTION_NODE = 1, 3
_NAME = 1
_NODE_OP, _NODE_ATTR, _NODE_DEBUG_INFO = 2, 5, 6
_MAP_VALUE = 2
_VALUE_LIST, _VALUE_FUNCTION, _LIST_FUNCTION, _CALLED_ATTR = 1, 10, 9, 2

_Fields = defaultdict[int, list[Any]]
_Rename = Callable[[str], str]

_GRADIENT = "SymbolicGradient"
"""It looks up further functions in the library's tables, by their names."""


class Functions:
    """A library, in which a function goes by a digest of its body: each export makes up names."""

    def __init__(self, library: bytes) -> None:
        self._digests = {_GRADIENT: sha256(library).hexdigest()}
        bodies = {
            name: function
            for function in _fields(library)[_LIBRARY_FUNCTION]
            for signature in _fields(function)[_FUNCTION_SIGNATURE]
            for name in _strings(_fields(signature)[_NAME])
        }
        callees = {name: _callees(body) & bodies.keys() for name, body in bodies.items()}
        sorter = TopologicalSorter(callees)
        with suppress(CycleError):  # It still gives the functions that lead to no recursion.
            sorter.prepare()
        while ready := sorter.get_ready():
            self._digests |= {name: _digest(bodies[name], self.digest) for name in ready}
            sorter.done(*ready)
        # The others keep their names, and stand for all that they reach.
        rest = {name: _digest(bodies[name], self.digest) for name in bodies.keys() - self._digests}
        for name in rest:
            reached = reachable([name], lambda each: callees[each] & rest.keys())
            self._digests[name] = repr((name, sorted((each, rest[each]) for each in reached)))

    def digest(self, name: str) -> str:
        """The name itself, if it is that of no function."""
        return self._digests.get(name, name)

    def called_by(self, node: NodeOp) -> tuple[tuple[str, str], ...]:
        """The digests of the functions that a node calls, by the attribute or type naming each."""
        named = [(node.kind, node.kind)] + [
            (key, name)
            for key in sorted(node.attributes)
            for name in _names_in(node.attributes[key])
        ]
        return tuple([(key, self._digests[name]) for key, name in named if name in self._digests])

    def without_names(self, attribute: Attribute) -> Attribute:
        if isinstance(attribute, NamedAttr) and attribute.data.name in self._digests:
            return NamedAttr(attribute.data._replace(name=""))
        items = list_items(attribute)
        if items and isinstance(items[0], NamedAttr):
            return ArrayAttr(map(self.without_names, items))
        return attribute


@lru_cache(maxsize=2)
def functions_in(library: bytes) -> Functions:
    return Functions(library)


def _names_in(attribute: Attribute) -> Iterator[str]:
    pending = [attribute]
    while pending:
        if isinstance(attribute := pending.pop(), NamedAttr):
            yield attribute.data.name
            pending += attribute.data.attrs.values()
        else:
            pending += list_items(attribute)


def _callees(function: bytes) -> set[str]:
    """The names of its ops, and those in their attributes. Some are functions."""
    names: set[str] = set()
    _digest(function, lambda name: names.add(name) or name)
    return names


def _digest(body: bytes, rename: _Rename) -> str:
    function = _fields(body)
    nodes = [*map(_fields, function.pop(_FUNCTION_NODE, []))]
    signatures = map(_fields, function[_FUNCTION_SIGNATURE])
    function[_FUNCTION_SIGNATURE] = [_text(each, without=_NAME) for each in signatures]
    for node in nodes:
        node[_NODE_OP] = [*map(rename, _strings(node[_NODE_OP]))]
        node[_NODE_ATTR] = _entries(node[_NODE_ATTR], rename)
    # Neither the order of the nodes matters, nor the lines of Python that made them.
    parts = sorted(_text(node, without=_NODE_DEBUG_INFO) for node in nodes)
    return sha256("".join([_text(function), *parts]).encode()).hexdigest()


def _entries(attributes: Iterable[bytes], rename: _Rename) -> list[str]:
    def called(message: bytes) -> str:
        fields = _fields(message)
        fields[_NAME] = [*map(rename, _strings(fields[_NAME]))]
        fields[_CALLED_ATTR] = _entries(fields[_CALLED_ATTR], rename)
        return _text(fields)

    def listed(message: bytes) -> str:
        fields = _fields(message)
        fields[_LIST_FUNCTION] = [*map(called, fields[_LIST_FUNCTION])]
        return _text(fields)

    def value(message: bytes) -> str:
        fields = _fields(message)
        fields[_VALUE_FUNCTION] = [*map(called, fields[_VALUE_FUNCTION])]
        fields[_VALUE_LIST] = [*map(listed, fields[_VALUE_LIST])]
        return _text(fields)

    entries = [*map(_fields, attributes)]
    for entry in entries:
        entry[_MAP_VALUE] = [*map(value, entry[_MAP_VALUE])]
    return sorted(map(_text, entries))


def _strings(values: Iterable[object]) -> list[str]:
    return [value.decode(errors="replace") for value in values if isinstance(value, bytes)]


def _text(fields: _Fields, without: int | None = None) -> str:
    return repr(sorted(item for item in fields.items() if item[0] != without))


def _fields(message: bytes) -> _Fields:
    # Few graphs have a library, and the others need not wait for protobuf.
    from google.protobuf.empty_pb2 import Empty
    from google.protobuf.message import DecodeError
    from google.protobuf.unknown_fields import UnknownFieldSet

    fields: _Fields = defaultdict(list)
    try:
        for field in UnknownFieldSet(Empty.FromString(message)):
            fields[field.field_number].append(field.data)
    except (DecodeError, TypeError):
        raise Unsupported("the library of TensorFlow functions is damaged") from None
    return fields
