"""The order in which a model is made ready for atc."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, cast

from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass

from ..dialects.frameworks.onnx_conventions import ONNX_PREFIX
from ..dialects.frameworks.onnx_quantization import has_quantized_ops
from ..dialects.ir.graph import graphs_in
from ..dialects.targets import target_of
from . import get_pass

_FOR_QUANTIZED = ("remove-identity", "fold-constants", "lower-quantization")
"""atc takes none of ONNX's quantized ops. Alone in a pass, they blur no other's check."""


def prepare_pipeline(
    module: ModuleOp, passes: Sequence[ModulePass], format: str = "air", *, for_chip: bool = True
) -> list[ModulePass]:
    """These passes with those that the module's chip and the output's `format` call for.

    Quantized ops are lowered first. Legalizing comes last, and so behind any `convert-floats`.
    Without `for_chip`, only passes that are asked for use the chip. For GE, ONNX's loops
    become While here and now.
    """
    names, has_target = [each.name for each in passes], target_of(module) is not None
    is_ge_file, for_chip = format in ("air", "txt"), for_chip and has_target
    if is_ge_file or (has_target and format != "onnx"):
        convert_onnx_loops(module)
    is_for_atc = for_chip or (is_ge_file and "ge-optimize" in names)
    first = _FOR_QUANTIZED if is_for_atc and has_quantized_ops(module) else ()
    own = list(passes)
    if has_target and format == "onnx":  # Its body would compute in f32.
        own = [replace(p, attention=False) if _optimizes(p) else p for p in own]
    if has_target and "convert-floats" in names:
        place = names.index("convert-floats")
        dtype = cast(Any, own[place]).dtype
        own[:place] = [
            replace(each, dtype=dtype) if _optimizes(each) else each
            for each in own[:place]
            if each.name != "ge-legalize"
        ]
        for_chip |= not {"ge-optimize", "ge-legalize"}.isdisjoint(names)
        names = names[place:]
    last = ["ge-legalize"] if for_chip and {"ge-optimize", "ge-legalize"}.isdisjoint(names) else []
    return [*(get_pass(name)() for name in first), *own, *(get_pass(name)() for name in last)]


def _optimizes(each: ModulePass) -> bool:
    return type(each) is get_pass("ge-optimize")


def convert_onnx_loops(module: ModuleOp) -> None:
    """Into While. It is no pass, since only the check from file to file can follow it."""
    if any(each.owner and each.owner.kind.startswith(ONNX_PREFIX) for each in graphs_in(module)):
        from .onnx_loops import convert_loops

        convert_loops(module)
