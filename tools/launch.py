"""The entry points of the commands.

Importing xDSL makes many objects that live to the end, so the collector stops before that.
"""

import atexit
import gc
from collections.abc import Callable
from importlib import import_module


def _launcher(command: str) -> Callable[[], None]:
    def launch() -> None:
        gc.disable()
        status: object = None
        # The first to register runs last. A program that calls `main` keeps its own ending.
        atexit.register(lambda: status == 0 and skip_teardown())
        from .command import skip_teardown

        try:
            import_module(f".{command}", __package__).main()
        except SystemExit as ending:
            status = ending.code
            raise

    return launch


ge_opt, ge_run, ge_check, ge_inspect = map(
    _launcher, ("ge_opt", "ge_run", "ge_check", "ge_inspect")
)
