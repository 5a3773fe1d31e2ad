"""The verdict of a check, and its grounds in words."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import IntEnum

from ...dialects.ir.literals import quote
from ..runtime.arrays import Array

_MAX_LISTED = 5


class Verdict(IntEnum):
    """The values are ge-check's exit statuses."""

    AGREE = 0
    DIFFER = 1
    CANNOT_TELL = 2


@dataclass
class Report:
    verdict: Verdict
    reason: str = ""
    """The first difference, why there is no answer, or why none had to be looked for."""
    compared: Counter[str] = field(default_factory=Counter[str])
    """How many outputs, writes, other effects and orderings were compared."""
    sampled: list[str] = field(default_factory=list[str])
    """The changed values whose agreement rests on random inputs."""
    stripped: int = 0
    """How many constants have no data, so that only their names and types were compared."""
    given: list[str] = field(default_factory=list[str])
    """The inputs that had only the values that were given."""
    counterexample: Mapping[str, Array] = field(default_factory=dict[str, Array])
    """Values of inputs on which the graphs differ, if samples of inputs have shown that."""
    rounding: str = ""
    """For a model that was narrowed to a short type, the error that runs have shown."""
    files: str = ""
    """What was compared with onnxruntime's results for the source file."""

    def __str__(self) -> str:
        if self.verdict is not Verdict.AGREE:
            verdict = "the graphs differ" if self.verdict is Verdict.DIFFER else "cannot tell"
            return f"{verdict}: {self.reason}"
        lines = [f"the graphs agree: {self.reason}"] if self.reason else self._grounds()
        if self.given and self.sampled:
            lines.append(f"inputs: only the given values of {', '.join(map(quote, self.given))}")
        if self.stripped:
            constants = "1 constant is" if self.stripped == 1 else f"{self.stripped} constants are"
            lines.append(
                f"weights: {constants} stripped or missing, and none of these were compared"
            )
        lines += [f"by rounding: {self.rounding}"] if self.rounding else []
        return "\n".join([*lines, f"against onnxruntime: {self.files}"] if self.files else lines)

    def _grounds(self) -> list[str]:
        sorts = ("output", "write", "other effect", "ordering")
        counts = [f"{n} {sort}{'s' * (n != 1)}" for sort in sorts if (n := self.compared[sort])]
        lines = [f"the graphs agree on {', '.join(counts) or 'having no outputs and no effects'}"]
        if not self.sampled:
            rest = "everything but the weights" if self.stripped else "everything"
            return [*lines, f"by structure: {rest}", "by sampling: nothing"]
        lines += ["by structure: all but these changed values", "by sampling:"]
        lines += [f"  {where}" for where in self.sampled[:_MAX_LISTED]]
        more = len(self.sampled) - _MAX_LISTED
        return [*lines, f"  and {more} more"] if more > 0 else lines
