"""Run passes that are written for GE's Python API, with no toolkit.

A pass works on a mirror of the graph, where none of our guards apply. When it ends, the mirror is
checked, its types are inferred, and the differences go into the IR.
"""

import re
from collections.abc import Generator, Sequence
from contextlib import contextmanager
from functools import cache
from inspect import getfile
from traceback import extract_tb
from typing import ClassVar

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass
from xdsl.utils.exceptions import DiagnosticException, PassFailedException

from ...dialects.ir.graph import root_graphs
from ...dialects.support.collector import garbage_collector_paused
from ...dialects.targets import target_of
from .commit import changed_nodes, commit
from .graph import Graph
from .modules import lack_in, standing_in
from .passes import PassContext, Registration

_NOT_CHANGED = 1343242304
"""GE's status of a pass that had nothing to do."""


class GePythonPass(ModulePass):
    """One registered pass. Like GE, it takes the root graph first and then each subgraph."""

    registration: ClassVar[Registration]
    missed: ClassVar[Sequence[str]] = ()
    """What its file tried to import in vain."""

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        self.rewrite(op)

    @garbage_collector_paused()
    def rewrite(self, module: ModuleOp) -> bool:
        """Run the pass, and return whether it changed anything."""
        has_changed = False
        for op in root_graphs(module):
            root, target = Graph.of(op), target_of(op)
            context = PassContext(self.registration.pass_name, target and target.soc)
            with self.running():
                own = self.registration.cls()
                _expect_success(own.run(root, context), context)
                for graph in root.get_all_subgraphs():
                    _expect_success(own.run(graph, context), context)
                edits = [(g, changed_nodes(g)) for g in (root, *root.get_all_subgraphs())]
            for graph, changed in edits:
                try:
                    has_changed |= commit(graph, changed)
                except ValueError as error:  # The editor cannot keep an output as it was.
                    raise PassFailedException(str(error)) from error
        return has_changed

    @contextmanager
    def running(self) -> Generator[None]:
        """An error in the user's code is a failure of the pass, at that line of its file."""
        try:
            with standing_in():
                yield
        except (PassFailedException, MemoryError):
            raise
        except (Exception, SystemExit) as error:
            file = getfile(self.registration.cls)
            frames = [each for each in extract_tb(error.__traceback__) if each.filename == file]
            place = f"{file}:{frames[-1].lineno}: " if frames else ""
            if lack := lack_in(error):
                raise DiagnosticException(place + lack) from error
            kind = "" if type(error) is RuntimeError else f"{type(error).__name__}: "
            message = f"{place}{kind}{error}".removesuffix(": ")
            if self.missed and frames:
                lines = [message, *dict.fromkeys(self.missed)]
                raise DiagnosticException("\n".join(lines)) from error
            raise PassFailedException(message) from error


def _expect_success(status: object, context: PassContext) -> None:
    is_good_number = type(status) is int and status in (0, _NOT_CHANGED)
    if not (status is None or status is True or is_good_number):
        message = context.get_error_message()
        raise PassFailedException(f"its run returned {status!r}{message and ': '}{message}")


@cache
def pass_for(registration: Registration) -> type[GePythonPass]:
    """Its flag is its registered name: `FuseMatMul` gives `fuse-mat-mul`."""
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z\d])(?=[A-Z][a-z])", "-", registration.pass_name)
    flag = re.sub(r"[\W_]+", "-", words).strip("-").lower()
    summary = registration.cls.__doc__ or f"GE's Python pass {registration.pass_name}"
    members = {"name": flag, "registration": registration, "__doc__": summary}
    return type(registration.cls.__name__, (GePythonPass,), members)
