"""The files that `--input NAME=x.npy` names."""

import os
from collections.abc import Iterable

from xdsl.utils.exceptions import DiagnosticException

from ..dialects.ir.literals import quote


def input_paths(specs: Iterable[str]) -> dict[str, str]:
    paths: dict[str, str] = {}
    for spec in specs:
        # Both a name and a path may hold `=`. The path is the longest one that exists.
        splits = [(spec[:i], spec[i + 1 :]) for i, char in enumerate(spec) if char == "="]
        if not splits:
            raise DiagnosticException(f"--input takes NAME=x.npy, not {quote(spec)}")
        name, path = next((pair for pair in splits if os.path.exists(pair[1])), splits[-1])
        if name in paths:
            raise DiagnosticException(f"--input gives {quote(name)} twice")
        paths[name] = path
    return paths
