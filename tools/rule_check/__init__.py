"""Test a rule with no model: build instances of its pattern, rewrite them, and run both."""

from xdsl.utils.exceptions import DiagnosticException

from ...interpreters.check import Verdict
from ...transforms.rules import Rule
from ..user_files import files_at, load_ge_passes, module_of
from .ge_passes import check_ge_pass
from .trials import RuleReport, check_rule

__all__ = ["RuleReport", "check_ge_pass", "check_rule"]


def check_rules_in(path: str) -> Verdict:
    """Print a report on each rule of a file. A wrong one counts before an untested one."""
    defined = [each for file in files_at(path) for each in vars(module_of(file)).values()]
    rules = [*(each for each in defined if isinstance(each, Rule)), *load_ge_passes(path)]
    if not rules:
        raise DiagnosticException(f"{path}: it defines no rule")
    verdicts: set[Verdict] = set()
    for rule in rules:
        report = check_rule(rule) if isinstance(rule, Rule) else check_ge_pass(rule)
        print(report, flush=True)
        verdicts.add(report.verdict)
    return Verdict.DIFFER if Verdict.DIFFER in verdicts else max(verdicts)
