"""`--load FILE.py`: run a user's file, which defines ops, kernels and passes."""

import argparse
import os
import re
import sys
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from importlib.machinery import SourceFileLoader
from importlib.util import module_from_spec, spec_from_loader
from inspect import isabstract
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any, cast

from xdsl.passes import ModulePass
from xdsl.utils.exceptions import DiagnosticException

from ..formats import files
from ..transforms import PASSES

if TYPE_CHECKING:
    from ..transforms.ge_python import GePythonPass

PassFactory = Callable[[], type[ModulePass]]

LOADED_PASSES: dict[str, PassFactory] = {}
"""By name, the passes of the files that have been loaded."""

ALL_GE_PASSES = "ge-python-passes"
"""The flag that stands for all loaded passes of GE's Python API."""

_loaded_modules: dict[str, ModuleType] = {}
_ge_passes: "dict[str, list[type[GePythonPass]]]" = {}
_IMPORT = re.compile(r"^[ \t]*(?:from|import)[ \t]+(\w+)", re.MULTILINE)


class UserFileCrash(Exception):
    """A fault in a loaded file. No handler takes it for bad input, so its traceback shows."""


def add_load_option(add_argument: Callable[..., argparse.Action]) -> argparse.Action:
    """Files are loaded while the command line is parsed, and so before any graph is read."""
    summary = "use the ops, kernels and passes that this file or folder defines; may be repeated"
    return add_argument("--load", type=load_file, action="append", metavar="FILE.py", help=summary)


def load_files_named_in(arguments: Sequence[str]) -> None:
    """For a command whose other options depend on what is loaded."""
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    parser.add_argument("--load", type=load_file, nargs="?")
    parser.parse_known_args(arguments)


def load_file(path: str) -> str:
    for file in files_at(path):
        module_of(file)
    return path


def has_loaded_files() -> bool:
    return bool(_loaded_modules)


def files_at(path: str) -> list[str]:
    """A folder stands for its files and packages, except those that start with `_`."""
    if not os.path.isdir(path):
        return [path]
    with files.blaming(path):
        entries = [os.path.join(path, n) for n in sorted(os.listdir(path)) if n[0] not in "_."]
    found = [
        each if each.endswith(".py") else os.path.join(each, "__init__.py") for each in entries
    ]
    if not (found := [*filter(os.path.isfile, found)]):
        raise DiagnosticException(f"{path}: the folder has no Python file")
    return found


def load_ge_passes(*paths: str | os.PathLike[str]) -> "list[GePythonPass]":
    """The passes that these files and folders register with GE, in the order that GE runs them."""
    from ..transforms.ge_python.passes import PassStage

    found = [file for path in paths for file in files_at(os.fspath(path))]
    for file in found:
        _module_without_flags(file)
    classes = {each for file in found for each in _ge_passes.get(os.path.realpath(file), ())}
    order = {
        c: ([*PassStage].index(c.registration.stage), c.registration.pass_name) for c in classes
    }
    return [each() for each in sorted(classes, key=order.__getitem__)]


def all_ge_passes() -> "list[GePythonPass]":
    """Those that are loaded, and those on GE's own search path."""
    for path in filter(None, os.environ.get("ASCEND_GE_PY_PASS_PATH", "").split(os.pathsep)):
        load_file(path.strip())
    if not (passes := load_ge_passes(*_ge_passes)):
        advice = "name a file with --load or ASCEND_GE_PY_PASS_PATH"
        raise DiagnosticException(f"{ALL_GE_PASSES}: no pass is registered; {advice}")
    return passes


def module_of(path: str) -> ModuleType:
    """Run a file, unless that has been done."""
    real_path = os.path.realpath(path)
    if real_path not in _loaded_modules:
        module = _module_without_flags(path)
        passes = [*dict(_passes_of(module)).items()]
        passes += [(each.name, _factory(each)) for each in _ge_passes.get(real_path, ())]
        for name, factory in passes:
            if name in PASSES or LOADED_PASSES.setdefault(name, factory) is not factory:
                raise DiagnosticException(f"{path}: there is already a pass named '{name}'")
        _loaded_modules[real_path] = module
    return _loaded_modules[real_path]


@cache
def _factory(defined: type[ModulePass]) -> PassFactory:
    """The same one for a pass that two files lead to."""
    return lambda: defined


def _imports_ge(file: Path) -> bool:
    """Itself, through its package, or through a file or package beside it."""
    sources, seen = [file, *file.parent.glob("__init__.py")], {file}
    for source in sources:
        names = _IMPORT.findall(source.read_text("utf-8-sig", "replace"))
        if "ge" in names:
            return True
        reached = {file.parent / f"{n}{end}" for n in names for end in (".py", "/__init__.py")}
        if source.name == "__init__.py":
            reached.update(source.parent.rglob("*.py"))
        sources += filter(Path.is_file, reached - seen)
        seen |= reached
    return False


def _module_without_flags(path: str) -> ModuleType:
    real_path = os.path.realpath(path)
    with files.blaming(path):
        is_for_ge = _imports_ge(Path(real_path))
    if not is_for_ge:
        return _imported(path, real_path)
    from ..transforms.ge_python import pass_for
    from ..transforms.ge_python.modules import MISSED, lack_in, standing_in
    from ..transforms.ge_python.passes import REGISTERED

    earlier = len(REGISTERED)
    MISSED.clear()
    try:
        with standing_in():
            module = _imported(path, real_path)
    except UserFileCrash as crash:
        if lack := lack_in(crash.__cause__ or crash):
            raise DiagnosticException(f"{path}: {lack}") from None
        raise
    if real_path not in _ge_passes:
        own = [each for each in REGISTERED[:earlier] if each.cls.__module__ == module.__name__]
        _ge_passes[real_path] = [*map(pass_for, (*own, *REGISTERED[earlier:]))]
        for each in _ge_passes[real_path]:
            each.missed = (*each.missed, *MISSED)
    return module


def _imported(path: str, real_path: str) -> ModuleType:
    """The file's module. It can import the files beside it, and they can import it."""
    folder, file_name = os.path.split(real_path)
    name = os.path.splitext(file_name)[0].replace(".", "_")
    sys.path.append(folder)
    try:
        package = _package_of(folder)
        if name == "__init__":
            return package
        plain_name = _free_name(name, real_path)
        return sys.modules.get(plain_name) or _run(
            f"{package.__name__}.{name}", real_path, plain_name
        )
    except Exception as error:
        if isinstance(error, ImportError) and "attempted relative import" in str(error):
            advice = "each folder that it reaches needs an __init__.py"
            raise DiagnosticException(f"{path}: {error}; {advice}") from None
        raise UserFileCrash(f"{path} crashed while it was loaded") from error


def _package_of(folder: str) -> ModuleType:
    """A package inside those around it, or else one that only stands for the folder."""
    (outer, name), start = os.path.split(folder), os.path.join(folder, "__init__.py")
    name = name.replace(".", "_")
    if not os.path.isfile(start):
        package = ModuleType(f"<{folder.replace('.', ':')}>")
        package.__path__ = [folder]
        return sys.modules.setdefault(package.__name__, package)
    if name and os.path.isfile(os.path.join(outer, "__init__.py")):
        return _run(f"{_package_of(outer).__name__}.{name}", start)
    return _run(_free_name(name, start), start)


def _free_name(name: str, real_path: str) -> str:
    """One that no module of another file has."""
    while (namesake := sys.modules.get(name)) or name in sys.stdlib_module_names:
        if namesake and os.path.realpath(getattr(namesake, "__file__", None) or "") == real_path:
            break
        name += "_"
    return name


def _run(name: str, real_path: str, *aliases: str) -> ModuleType:
    if name in sys.modules:
        return sys.modules[name]
    loader = SourceFileLoader(name, real_path)
    module = module_from_spec(cast(Any, spec_from_loader(name, loader)))
    sys.modules.update(dict.fromkeys((name, *aliases), module))
    loader.exec_module(module)
    return module


def _passes_of(module: ModuleType) -> Iterator[tuple[str, PassFactory]]:
    classes: list[type] = [value for value in vars(module).values() if isinstance(value, type)]
    for value in classes:
        is_own = value.__module__ == module.__name__ and "name" in vars(value)
        if is_own and issubclass(value, ModulePass) and not isabstract(value):
            yield value.name, lambda defined=value: defined
    # A file that has not imported the rules has none, and they bring NumPy with them.
    if (rules := sys.modules.get("xdsl_ge.transforms.rules")) is not None:
        yield from rules.passes_in(vars(module)).items()
    if (universe := getattr(module, "UNIVERSE", None)) is not None:
        yield from universe.all_passes.items()


def loaded_pass_summaries() -> dict[str, str]:
    """The first line of each docstring."""
    docstrings = {name: factory().__doc__ or "" for name, factory in LOADED_PASSES.items()}
    docstrings[ALL_GE_PASSES] = "all loaded passes of GE's Python API, stage by stage"
    return {name: text.strip().partition("\n")[0] for name, text in docstrings.items()}
