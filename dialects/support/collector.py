"""Keep Python's cyclic garbage collector from scanning a graph again and again as it grows."""

import gc
from collections.abc import Generator
from contextlib import contextmanager

_MANY = 10_000


@contextmanager
def garbage_collector_paused() -> Generator[None]:
    """A graph is millions of objects that stay alive. The caller gets its own setting back."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            if gc.get_count()[0] > _MANY and not gc.get_freeze_count():
                gc.freeze()  # The two make all objects old, where aging would scan them twice.
                gc.unfreeze()
            gc.enable()
