"""The JSON that `atc --mode=1` makes of a model. It is not protobuf's JSON, and has no weights."""

import json
import re
from typing import Any, cast

from google.protobuf import text_encoding
from google.protobuf.descriptor import FieldDescriptor
from xdsl.dialects.builtin import ModuleOp

from ..errors import FormatError, TextError
from ..source import Source
from .reader import read_model
from .schema import Message, messages

_C_ESCAPED = re.compile(r"""(?:(?!["'\\])[ -~]|\\[nrt"'\\]|\\[0-3][0-7]{2})*+""")


class _BadValue(Exception):
    """Collects the path to a bad value on its way out."""

    def __init__(self, cause: str) -> None:
        self.cause, self.path = cause, ""


def read_json(source: Source) -> ModuleOp:
    try:
        document = json.loads(source.read_text())
    except json.JSONDecodeError as error:
        raise TextError(error.lineno, error.colno, f"not valid JSON: {error.msg}") from None
    except ValueError:
        raise FormatError("a number has too many digits") from None
    model = messages(shallow=False).ModelOrGraph()
    try:
        _fill(model, document)
    except _BadValue as fault:
        where = f" at {fault.path.lstrip('.')[-200:]}" if fault.path else ""
        raise FormatError(f"not the JSON of a GE model{where}: {fault.cause}") from None
    return read_model(model.SerializeToString(deterministic=True))


def _fill(message: Message, document: object) -> None:
    message.SetInParent()
    if document is None:  # That is how atc writes an empty message.
        return
    fields = message.DESCRIPTOR.fields_by_name
    for name, value in _expect(document, dict).items():
        step = ""
        try:
            if (field := fields.get(name)) is None:
                raise _BadValue("there is no such field")
            if not field.is_repeated:
                _set(message, field, value)
                continue
            for index, item in enumerate(_expect(value, list)):
                step = f"[{index}]"
                _append(getattr(message, name), field, item)
        except (_BadValue, TypeError, ValueError, OverflowError) as error:
            fault = error if isinstance(error, _BadValue) else _BadValue(str(error)[:200])
            fault.path = f".{name}{step}{fault.path}"
            raise fault from None


def _expect(value: object, kind: type) -> Any:
    if not isinstance(value, kind):
        raise _BadValue(f"expected {'an object' if kind is dict else f'a {kind.__name__}'}")
    return value


def _set(message: Message, field: Any, value: object) -> None:
    if field.message_type is not None:
        _fill(getattr(message, field.name), value)
    elif field.type == FieldDescriptor.TYPE_BYTES:
        setattr(message, field.name, _unescaped(_expect(value, str)))
    else:
        setattr(message, field.name, _scalar(field, value))


def _append(container: Message, field: Any, item: object) -> None:
    if field.message_type is None:
        container.append(_scalar(field, item))
    elif not field.message_type.GetOptions().map_entry:
        _fill(container.add(), item)
    else:  # A map is a list of keys and values.
        entry = _expect(item, dict)
        key_field, value_field = field.message_type.fields
        key = entry.get("key", key_field.default_value)
        if value_field.message_type is None:
            container[key] = entry.get("value", value_field.default_value)
        else:
            _fill(container[key], entry.get("value"))


def _scalar(field: Any, value: object) -> object:
    if field.type == FieldDescriptor.TYPE_FLOAT:  # Single floats are strings; JSON has no NaN.
        return float("nan" if value is None else cast(Any, value))
    return _expect(value, str).encode() if field.type == FieldDescriptor.TYPE_BYTES else value


def _unescaped(text: str) -> bytes:
    """Newer versions of atc escape single strings as C does, and older ones do not."""
    is_escaped = "\\" in text and _C_ESCAPED.fullmatch(text)
    return text_encoding.CUnescape(text) if is_escaped else text.encode()
