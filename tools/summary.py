"""What ge-opt tells a person at a terminal when it is done."""

import shlex
from collections.abc import Iterator
from pathlib import Path

from xdsl.dialects.builtin import ModuleOp

from ..dialects.analysis.dynamic_shapes import atc_shape_options
from ..dialects.definitions.traits import CONSTANTS, INPUTS, Role
from ..dialects.ir.graph import all_nodes_in
from ..dialects.targets import target_of
from ..formats.source import is_stream

_FRAMEWORKS = {"air": 1, "onnx": 5}
"""atc's numbers for the formats that it takes."""
_COMPUTE_NOTHING = INPUTS | CONSTANTS | {Role.OUTPUT}


def computing_nodes(module: ModuleOp) -> int:
    """How many there are beside constants, inputs and outputs, as an ONNX file would count them."""
    return sum(node.role not in _COMPUTE_NOTHING for node in all_nodes_in(module))


def summary(
    module: ModuleOp, nodes_before: int, verdict: str, path: str, format: str
) -> Iterator[str]:
    nodes_after = computing_nodes(module)
    yield f"nodes: {nodes_before:,} -> {nodes_after:,}, beside constants, inputs and outputs"
    yield f"check: {verdict}"
    if (target := target_of(module)) and format in _FRAMEWORKS and not is_stream(path):
        command = [
            "atc",
            f"--framework={_FRAMEWORKS[format]}",
            f"--model={path}",
            f"--output={Path(path).with_suffix('')}",
            f"--soc_version={target.soc}",
            *atc_shape_options(module),
        ]
        yield f"next:  {shlex.join(command)}"
