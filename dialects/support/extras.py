"""Say which extra to install when an optional package is missing."""

from collections.abc import Generator
from contextlib import contextmanager

from xdsl.utils.exceptions import DiagnosticException


class MissingExtra(DiagnosticException):
    pass


@contextmanager
def needing_extra(extra: str | None, purpose: str) -> Generator[None]:
    """Wraps the import of a module that depends on an extra."""
    try:
        yield
    except ModuleNotFoundError as error:
        if extra is None:
            raise
        raise MissingExtra(
            f'{purpose} needs the package {error.name}: pip install "xdsl-ge[{extra}]"'
        ) from None
