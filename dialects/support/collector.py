"""Keep Python's cyclic garbage collector from scanning a graph again and again as it grows."""

import gc
from collections.abc import Generator
from contextlib import contextmanager


@contextmanager
def garbage_collector_paused() -> Generator[None]:
    """A graph is millions of objects that stay alive. The caller gets its own setting back."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
