"""TensorFlow's shape functions abort the process on some bad attributes, so they run in a fork."""

import faulthandler
import mmap
import os
import pickle
import warnings
from collections.abc import Callable
from typing import TypeVar

_Result = TypeVar("_Result")
_STEP_BYTES = 8


class Crash(Exception):
    def __init__(self, step: int) -> None:
        self.step = step
        """The last step that the work announced."""


def isolated(work: Callable[[Callable[[int], None]], _Result]) -> _Result:
    """The result of `work(announce)`, computed in a fork where the system has them."""
    if not hasattr(os, "fork"):
        return work(lambda step: None)
    read_end, write_end = os.pipe()
    with mmap.mmap(-1, _STEP_BYTES) as progress, open(read_end, "rb") as pipe:

        def announce(step: int) -> None:
            progress[:] = step.to_bytes(_STEP_BYTES)

        # Python warns of TensorFlow's thread pools, which shape functions do not use.
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            child = os.fork()
        if child == 0:
            _answer_and_exit(lambda: work(announce), write_end)
        os.close(write_end)
        answer = pipe.read()
        if os.waitpid(child, 0)[1] != 0:
            raise Crash(int.from_bytes(progress[:]))
    return pickle.loads(answer)


def _answer_and_exit(work: Callable[[], object], write_end: int) -> None:
    try:
        faulthandler.disable()
        os.dup2(os.open(os.devnull, os.O_WRONLY), 2)  # An abort prints TensorFlow's stack.
        with open(write_end, "wb") as pipe:
            pickle.dump(work(), pipe)
        os._exit(0)
    finally:
        os._exit(1)
