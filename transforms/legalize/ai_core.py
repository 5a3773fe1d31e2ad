"""The pass that keeps a graph's work on the AI Core."""

from dataclasses import dataclass
from typing import ClassVar

from ..rules import exact
from ..rules.driver import ChipRulePass
from . import attention, element_types, windows
from .kernel_rules import Candidates, Site, kernel_rule


@exact
@kernel_rule
def respell_for_chip(site: Site) -> Candidates:
    """Split(axis: i64, x)  =>  Split(axis: i32, x), and a composite  =>  its body

    Each candidate of a kernel rule gets these changes, so this one only offers the node itself.
    """
    yield site.op.results


@dataclass(frozen=True)
class RewriteForChip(ChipRulePass):
    """The rules of `ge-legalize`."""

    name = "ge-legalize"

    rules: ClassVar = (
        *attention.RULES,
        respell_for_chip,
        *element_types.RULES,
        *windows.RULES,
    )
