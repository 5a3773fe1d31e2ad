"""TensorFlow's shape functions abort the process on some bad attributes, so they run in a fork."""

import faulthandler
import mmap
import os
import pickle
import signal
import warnings
from collections.abc import Callable
from contextlib import suppress
from typing import NoReturn, TypeVar

_Result = TypeVar("_Result")
Announce = Callable[[int], None]

MAX_STEP_SECONDS = 60.0
"""A fork waits for ever on a lock that another thread held, so each step has a time limit."""
_STEP_BYTES = 8


class Crash(Exception):
    def __init__(self, step: int) -> None:
        self.step = step
        """The last step that the work announced."""


def isolated(work: Callable[[Announce], _Result]) -> _Result:
    """The result of `work(announce)`, computed in a fork if the system can make one."""
    read_end, write_end = os.pipe()
    with mmap.mmap(-1, _STEP_BYTES) as progress, open(read_end, "rb") as pipe:
        child = _fork()
        if child == 0:
            _answer_and_exit(work, progress, write_end)
        os.close(write_end)
        if child is None:
            return work(lambda step: None)
        try:
            return pickle.load(pipe)
        except (EOFError, pickle.UnpicklingError):
            raise Crash(int.from_bytes(progress[:])) from None
        except BaseException:  # After an interrupt, nobody reads the answer.
            os.kill(child, signal.SIGKILL)
            raise
        finally:
            with suppress(ChildProcessError):  # A host that ignores SIGCHLD has nothing to reap.
                os.waitpid(child, 0)


def _fork() -> int | None:
    """None on Windows, and where memory or processes have run out."""
    # Python warns of TensorFlow's thread pools, which shape functions do not use.
    with (
        suppress(AttributeError, OSError),
        warnings.catch_warnings(action="ignore", category=DeprecationWarning),
    ):
        return os.fork()


def _answer_and_exit(
    work: Callable[[Announce], object], progress: mmap.mmap, write_end: int
) -> NoReturn:
    def announce(step: int) -> None:
        progress[:] = step.to_bytes(_STEP_BYTES)
        signal.setitimer(signal.ITIMER_REAL, MAX_STEP_SECONDS)

    try:
        signal.signal(signal.SIGALRM, signal.SIG_DFL)
        announce(0)
        faulthandler.disable()
        os.dup2(os.open(os.devnull, os.O_WRONLY), 2)  # An abort prints TensorFlow's stack.
        with open(write_end, "wb") as pipe:
            pickle.dump(work(announce), pipe)
    finally:
        os._exit(0)
