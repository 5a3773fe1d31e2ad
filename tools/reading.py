"""How every command reads a graph and its inputs. An option that is applied here reaches all."""

import argparse
import os
import sys
from collections.abc import Iterable, Sequence

from xdsl.dialects.builtin import ModuleOp
from xdsl.utils.exceptions import DiagnosticException

from ..dialects.analysis.dynamic_shapes import BATCH_SIZE, DIMS, IMAGE_SIZE, DimRange
from ..dialects.ir.graph import root_graphs
from ..dialects.ir.literals import quote
from ..dialects.targets import set_target
from ..formats import files
from ..formats.source import Source, StrPath
from ..transforms.default_inputs import freeze_defaults
from .overwriting import refuse_overwriting, weight_files
from .user_files import add_load_option

_GEAR_OPTIONS = {
    BATCH_SIZE: ("1,2,4", "the sizes of each first dim that is -1"),
    IMAGE_SIZE: ('"H,W;H,W"', "the heights and widths that are -1"),
    DIMS: ('"1,64;8,128"', "in each, a size for every -1"),
}


def add_reading_options(parser: argparse.ArgumentParser) -> list[str]:
    """Declare the options that `read_graph` needs, and return their flags."""
    add = parser.add_argument_group("reading a graph").add_argument
    actions = [
        add("-f", "--frontend", metavar="FORMAT", help=f"read as {', '.join(files.FORMATS)}"),
        add(
            "--soc",
            "--soc_version",
            metavar="NAME",
            help="the chip that the model is meant for, such as Ascend310P3",
        ),
        add(
            "--outputs",
            "--out_nodes",
            type=_names,
            action="extend",
            metavar='"NODE:0;OTHER:0"',
            help="make these values the outputs, and drop all that they do not need",
        ),
        add(
            "--input-shape",
            "--input_shape",
            type=_shapes,
            action="extend",
            metavar='"NAME:batch,128;OTHER:-1,1~8"',
            help="give these inputs these dims (equal, if of one name), and infer all other shapes",
        ),
        *(
            add(
                f"--{option.replace('_', '-')}",
                f"--{option}",
                type=_batch_sizes if option == BATCH_SIZE else _gears,
                metavar=example,
                help=f"the gears: {what} in --input-shape",
            )
            for option, (example, what) in _GEAR_OPTIONS.items()
        ),
        add(
            "--source",
            metavar="MODEL",
            help="take the members of fused nodes from the model that this one was compiled from",
        ),
        add_load_option(add),
    ]
    return [flag for action in actions for flag in action.option_strings]


def _names(text: str) -> list[str]:
    if not (names := [name.strip() for name in text.split(";") if name.strip()]):
        raise argparse.ArgumentTypeError('expected names, as in "node:0;other:0"')
    return names


def _shapes(text: str) -> list[tuple[str, list[int | str | DimRange]]]:
    shapes: list[tuple[str, list[int | str | DimRange]]] = []
    for entry in filter(str.strip, text.split(";")):
        name, _, listed = map(str.strip, entry.rpartition(":"))
        dims = [dim.strip() for dim in listed.split(",")] if listed else []
        if not name or not all(map(_is_dim, dims)):
            raise argparse.ArgumentTypeError(f'expected a shape like "x:-1,128", not "{entry}"')
        shapes.append((name, [*map(_dim, dims)]))
    if not shapes or len(dict(shapes)) < len(shapes):
        raise argparse.ArgumentTypeError('expected each input once, as in "ids:1,128;mask:1,128"')
    return shapes


def _is_dim(text: str) -> bool:
    return text == "-1" or text.isidentifier() or all(map(_is_size, text.split("~", 1)))


def _is_size(text: str) -> bool:
    return text.strip().isdecimal() and len(text) < 19


def _dim(text: str) -> int | str | DimRange:
    if "~" not in text:
        return text if text.isidentifier() else int(text)
    low, high = map(int, text.split("~"))
    if low > high:
        raise argparse.ArgumentTypeError(f"the range {text} is empty")
    return low if low == high else DimRange(low, high)


def _gears(text: str) -> list[list[int]]:
    gears = [gear.split(",") for gear in text.removesuffix(";").split(";")]
    if not all(_is_size(size) for gear in gears for size in gear):
        raise argparse.ArgumentTypeError(f'expected gears like "1,64;8,128", not "{text}"')
    return [[*map(int, gear)] for gear in gears]


def _batch_sizes(text: str) -> list[list[int]]:
    if not all(map(_is_size, sizes := text.removesuffix(",").split(","))):
        raise argparse.ArgumentTypeError(f'expected sizes like "1,2,4", not "{text}"')
    return [[int(size)] for size in sizes]


def read_graph(
    path: StrPath,
    options: argparse.Namespace,
    *,
    writes: Sequence[str] = (),
    keep: Iterable[str] = (),
    for_format: str | None = None,
) -> ModuleOp:
    """A file's verified module, as the options ask for it.

    `writes` are the files that the command will write, and `keep` the nodes that it will ask for.
    `for_format` is the format that the graph will be written in, or compared with.
    """
    source = Source(path, keeps_defaults=not _is_for_atc(options, for_format))
    module = files.load_source(source, options.frontend)
    with files.blaming(source.name):
        for output in writes:
            refuse_overwriting(output, source.weight_files, "another kind of file")
        apply_reading_options(module, options, writes=writes, keep=keep, for_format=for_format)
    return module


def apply_reading_options(
    module: ModuleOp,
    options: argparse.Namespace,
    *,
    writes: Sequence[str] = (),
    keep: Iterable[str] = (),
    for_format: str | None = None,
) -> None:
    """The second half of `read_graph`, for a command that parses a module by itself."""
    for output in filter(os.path.exists, writes):
        refuse_overwriting(output, weight_files(module), "another kind of file")
    if options.soc is not None:
        set_target(module, options.soc)
    if _is_for_atc(options, for_format):
        freeze_defaults(module)
    if options.source:
        _add_members(module, options.source, writes)
    if options.outputs:
        from ..transforms.outputs import select_outputs

        select_outputs(module, options.outputs, keep)
    _set_shapes(module, options)
    if options.soc is not None:
        from ..transforms.declared_dims import trust_declared_shapes

        trust_declared_shapes(module)


def edits_graph(options: argparse.Namespace) -> bool:
    """Whether an option changes the graph as it is read, so that it has to be verified again."""
    names = "soc", "source", "outputs", "input_shape", *_GEAR_OPTIONS
    return any(getattr(options, name) for name in names)


def _set_shapes(module: ModuleOp, options: argparse.Namespace) -> None:
    gears = {option: sizes for option in _GEAR_OPTIONS if (sizes := getattr(options, option))}
    if not (options.input_shape or gears):
        return
    from ..transforms.dynamic_shapes import set_input_gears, set_input_ranges

    if len(gears) > 1:
        raise DiagnosticException(" cannot go with ".join(f"--{option}" for option in [*gears][:2]))
    if gears:
        set_input_gears(module, dict(options.input_shape or ()), *gears.popitem())
    else:
        set_input_ranges(module, dict(options.input_shape))


def _is_for_atc(options: argparse.Namespace, format: str | None) -> bool:
    return options.soc is not None or format in ("air", "txt")


def _add_members(module: ModuleOp, path: str, writes: Sequence[str]) -> None:
    from ..transforms.compiled.unfuse import unfuse

    source = files.load(path)
    for output in writes:
        refuse_overwriting(output, [path, *weight_files(source)], "another kind of file")
    # A command that reads two graphs may get the source as one of them.
    if any(graph.is_compiled for graph in root_graphs(module)):
        for node, weights in unfuse(module, source).weights.items():
            for finding in weights.findings():
                print(f"warning: {node.describe()}: {finding}", file=sys.stderr)


def input_paths(specs: Iterable[str]) -> dict[str, str]:
    """The files that `--input NAME=x.npy` names."""
    paths: dict[str, str] = {}
    for spec in specs:
        # Both a name and a path may hold `=`. The path is the longest one that exists.
        splits = [(spec[:i], spec[i + 1 :]) for i, char in enumerate(spec) if char == "="]
        if not splits:
            raise DiagnosticException(f"--input takes NAME=x.npy, not {quote(spec)}")
        name, path = next((pair for pair in splits if os.path.exists(pair[1])), splits[-1])
        if name in paths:
            raise DiagnosticException(f"--input gives {quote(name)} twice")
        paths[name] = path
    return paths
