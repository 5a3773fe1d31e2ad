"""The element types that each op has device kernels for, as embedded or as a toolkit lists them.

In `kernels.txt`, a line `[CHIP]` starts a table. Each other line has an op and its kernels:

    Pow f16,f16>f16 f32,f32>f32

A port has one type, several joined by `/`, or `*` if only the chip's closed code knows them.
"""

from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from itertools import count, takewhile
from pathlib import Path
from typing import Any, NamedTuple

from xdsl.utils.exceptions import DiagnosticException

from ..dtypes import DType

Table = Mapping[str, str]
"""By op type, its kernels as the file spells them."""
ListedTypes = Sequence[str] | None
"""Those of one port, as Huawei's tables name them."""

CLOSED = "*"
_SPELLINGS = {dtype.name.lower(): dtype.spelling for dtype in DType} | {
    "float32": "f32",
    "float64": "f64",
    "bfloat16": "bf16",
}


class DeviceKernel(NamedTuple):
    """For each declared port, the spellings of the types that it takes."""

    inputs: Sequence[Sequence[str]]
    outputs: Sequence[Sequence[str]]


@cache
def kernels_in(row: str) -> Sequence[DeviceKernel]:
    sides = (kernel.split(">") for kernel in row.split())
    return [
        DeviceKernel(*([port.split("/") for port in side.split(",") if port] for side in pair))
        for pair in sides
    ]


def spelled(
    inputs: Sequence[ListedTypes], outputs: Sequence[ListedTypes], is_aligned: bool
) -> list[str]:
    """If the lists are aligned, entry i of all ports is one kernel. Else any types go together."""

    def port(types: ListedTypes, entry: int | None) -> str:
        chosen = (types or ()) if entry is None else (types or ())[entry : entry + 1]
        return "/".join(sorted({_SPELLINGS.get(name, CLOSED) for name in chosen})) or CLOSED

    entries = max((len(types or ()) for types in (*inputs, *outputs)), default=0)
    return [
        ">".join(",".join(port(types, entry) for types in side) for side in (inputs, outputs))
        for entry in (range(entries) if is_aligned and entries else [None])
    ]


def as_row(kernels: Iterable[str]) -> str:
    return " ".join(sorted({*kernels}))


@cache
def embedded_tables() -> Mapping[str, Table]:
    tables: dict[str, dict[str, str]] = {}
    for part in Path(__file__).with_name("kernels.txt").read_text("ascii").split("[")[1:]:
        chip, *rows = part.splitlines()
        tables[chip.rstrip("]")] = {op: rest for op, _, rest in (r.partition(" ") for r in rows)}
    return tables


@cache
def toolkit_table(opp_path: str, chip: str) -> Table:
    """Empty if the toolkit has no table for this chip."""
    import json

    table: dict[str, str] = {}
    for path in sorted(Path(opp_path, "built-in/op_impl/ai_core/tbe/config", chip).glob("*.json")):
        try:
            table |= {op: _toolkit_row(info) for op, info in json.loads(path.read_bytes()).items()}
        except (OSError, ValueError, AttributeError, TypeError) as error:
            raise DiagnosticException(f"{path}: it is no table of kernels: {error}") from None
    return table


def _toolkit_row(info: Mapping[str, Any]) -> str:
    def side(prefix: str) -> list[ListedTypes]:
        keys = takewhile(info.__contains__, (f"{prefix}{index}" for index in count()))
        listed = (info[key].get("dtype", "").replace(" ", "") for key in keys)
        return [each.split(",") if each else None for each in listed]

    inputs, outputs = side("input"), side("output")
    lengths = {len(types) for types in (*inputs, *outputs) if types}
    return as_row(spelled(inputs, outputs, is_aligned=len(lengths) == 1))
