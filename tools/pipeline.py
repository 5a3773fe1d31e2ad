"""Turn the pass flags of a command line into passes."""

import re
from collections.abc import Collection, Sequence

from xdsl.passes import ModulePass
from xdsl.utils.arg_spec import ArgSpec, parse_pipeline
from xdsl.utils.exceptions import ArgSpecParseError, DiagnosticException

from ..dialects.definitions.registry import installed_universe
from ..transforms import pass_factories
from .user_files import ALL_GE_PASSES, LOADED_PASSES, PassFactory, all_ge_passes

_TYPE_WORDS = {
    "bool": "true or false",
    "int": "an integer",
    "float": "a number with a dot",
    "str": "text",
}


def pass_flags_as_pipelines(arguments: Sequence[str], options: Collection[str]) -> list[str]:
    """Spell `--cse` as `--passes=cse`, and `--pass="a=1 b=2"` as `--passes=pass{a=1 b=2}`.

    Any flag that is not one of the command's own `options` is taken for a pass.
    """
    spelled: list[str] = []
    for position, argument in enumerate(arguments):
        if argument == "--":
            return [*spelled, *arguments[position:]]
        flag, _, settings = argument.partition("=")
        is_pass = flag.startswith("--") and flag not in options
        spelled.append(
            f"--passes={flag[2:]}{settings and f'{{{settings}}}'}" if is_pass else argument
        )
    return spelled


def build_passes(pipelines: Sequence[str], options: Collection[str]) -> list[ModulePass]:
    try:
        specs = [spec for pipeline in pipelines for spec in parse_pipeline(pipeline)]
    except ArgSpecParseError as error:
        raise DiagnosticException(str(error).rstrip()) from None
    factories = pass_factories() | LOADED_PASSES
    if any(spec.name not in (*factories, ALL_GE_PASSES) for spec in specs):
        factories = installed_universe().all_passes | factories
    passes: list[ModulePass] = []
    for spec in specs:
        if spec.name == ALL_GE_PASSES and spec.parameters:
            raise DiagnosticException(f"{ALL_GE_PASSES} takes no options")
        is_group = spec.name == ALL_GE_PASSES
        passes += all_ge_passes() if is_group else [_build(spec, factories, options)]
    return passes


def _build(
    spec: ArgSpec, factories: dict[str, PassFactory], options: Collection[str]
) -> ModulePass:
    if spec.name not in factories:
        from difflib import get_close_matches

        known = [*options, *(f"--{name}" for name in factories)]
        hints = [f"; did you mean {m}?" for m in get_close_matches(f"--{spec.name}", known, n=1)]
        raise DiagnosticException(f"no pass or option is named '{spec.name}'{''.join(hints)}")
    try:
        return factories[spec.name]().from_spec(spec)
    except (ValueError, TypeError) as error:
        raise DiagnosticException(f"{spec.name}: {_in_plain_words(str(error))}") from None


def _in_plain_words(cause: str) -> str:
    """xDSL shows a value of the wrong type, and the right type, as Python spells them."""
    if not (match := re.fullmatch(r"Incompatible types: given \((.*?),?\), expected (.*)", cause)):
        return cause
    given, expected = match.groups()
    choices = re.findall(r"'([^']*)'", expected) if "Literal" in expected else []
    choices += [words for name, words in _TYPE_WORDS.items() if re.search(rf"\b{name}\b", expected)]
    given = {"": "nothing", "True": "true", "False": "false"}.get(given, given)
    return f"an option takes {' or '.join(choices) or 'another value'}, not {given}"
