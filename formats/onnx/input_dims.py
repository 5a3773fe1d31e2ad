"""Names for the dims of a model's inputs. In the IR, dims of one name are equal; in a file, not.

Exporters reuse a name for different sizes, write `dynamic` or `*` for any, and write formulas
that held in one traced run. Runtimes hold an input to none of them.
"""

import re
from collections.abc import Sequence

from ...dialects.definitions import Dim
from ...dialects.definitions.dims import named_dim
from ...dialects.frameworks.onnx_package import TypeProto
from ...dialects.support.names import UniqueNames
from .names import text
from .scopes import Value
from .value_types import ValueType, declared_type


def dim_names(type: TypeProto | None) -> tuple[str, ...]:
    """As the file has them, and "" for a dim without one."""
    return tuple([text(dim.dim_param) for dim in type.tensor_type.shape.dim]) if type else ()


class InputTypes:
    """Each named dim gets a name of its own: `batch`, `batch_1` and so on."""

    def __init__(self, inputs: Sequence[Value]) -> None:
        self._names = UniqueNames()
        self.file_names: dict[str, str] = {}
        """Of the dims that got another name."""
        self.by_value = {value: self._type(value) for value in inputs}

    def _type(self, value: Value) -> ValueType:
        type = declared_type(value)
        if not type.facts.shape:
            return type
        dims = map(self._named, type.facts.shape, dim_names(value.declared))
        return ValueType(type.facts.with_shape(dims))

    def _named(self, dim: Dim, file_name: str) -> Dim:
        if not file_name:
            return dim
        # One word, since inference names other dims by their formulas.
        word = "_".join(re.findall(r"\w+", file_name))
        name = self._names.take(word if word.isidentifier() else "dim")
        if name != file_name:
            self.file_names[name] = file_name
        return named_dim(name)
