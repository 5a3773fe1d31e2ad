"""What all commands share: how they start, fail and end."""

import argparse
import gc
import os
import signal
import sys
from collections.abc import Callable, Sequence
from typing import Any, NoReturn, cast

from xdsl.utils.exceptions import DiagnosticException

from ..dialects.definitions.registry import has_loaded_plug_ins
from .user_files import has_loaded_files

CRASHED = 70
"""The status of a fault in the program, as in sysexits.h. Python's own, 1, can be a verdict."""


class _VersionAction(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: Any, **__: Any) -> NoReturn:
        from importlib.metadata import version

        print(f"{parser.prog} {version('xdsl-ge')} (xDSL {version('xdsl')})")
        parser.exit()


def argument_parser(
    name: str, description: str, epilog: str | None = None
) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        name,
        description=description,
        epilog=epilog,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    parser.add_argument("--version", action=_VersionAction, nargs=0, help="print the version")
    return parser


def run_command(name: str, body: Callable[[Sequence[str]], int], error_status: int = 1) -> NoReturn:
    """Run a command as the whole process. Bad input ends in one message, not a traceback.

    With an `error_status` above 1, the statuses below it are verdicts.
    """
    _unwind_on_signals()
    # A terminal may lack the characters of a name.
    cast(Any, sys.stdout).reconfigure(errors="backslashreplace")
    # A graph is millions of objects that live to the end. Collecting would only scan them.
    gc.disable()
    try:
        status = body(sys.argv[1:])
        sys.stdout.flush()
    except DiagnosticException as error:
        print(f"{name}: error: {error}", file=sys.stderr)
        status = error_status
    except MemoryError:
        print(f"{name}: error: out of memory", file=sys.stderr)
        status = error_status
    except BrokenPipeError:  # The reader of our output has seen enough, which is no verdict.
        _drop_output()
        status = error_status if error_status > 1 else 0
    except OSError as error:  # Named files are blamed where they are opened.
        _drop_output()
        place = f"{error.filename}: " if error.filename else ""
        print(f"{name}: error: {place}{error.strerror or error}", file=sys.stderr)
        status = error_status
    except KeyboardInterrupt:
        status = 128 + signal.SIGINT
    except Exception as crash:
        sys.excepthook(type(crash), crash, crash.__traceback__)
        status = CRASHED
    gc.freeze()
    sys.exit(status)


def skip_teardown() -> None:
    """Freeing every module takes a tenth of a short run. Only others' code may count on it."""
    if not (has_loaded_files() or has_loaded_plug_ins()):
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(0)


def _unwind_on_signals() -> None:
    """End by an exception, so that temporary files and child processes go too."""
    for number in signal.Signals:
        # One that is ignored, as under nohup, stays so.
        if number.name in ("SIGTERM", "SIGHUP") and signal.getsignal(number) is signal.SIG_DFL:
            signal.signal(number, lambda received, _: sys.exit(128 + received))


def _drop_output() -> None:
    """Python would try again to write it as it exits."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
