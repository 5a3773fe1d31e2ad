"""The options that ge-check and `ge-opt --check` share."""

import argparse
from typing import TYPE_CHECKING

from xdsl.dialects.builtin import ModuleOp

from .progress import Progress
from .reading import input_paths

if TYPE_CHECKING:
    from ..interpreters.check import Checker
    from ..interpreters.runtime.arrays import Array


def add_check_options(parser: argparse.ArgumentParser) -> list[str]:
    """Returns their flags."""
    add = parser.add_argument
    actions = [
        add("--rtol", type=float, metavar="R", help="let results differ by this share of the old"),
        add("--atol", type=float, metavar="A", help="let results differ by this much more"),
        add(
            "--input",
            dest="fed",
            action="append",
            default=[],
            metavar="NAME=x.npy",
            help="use this value of an input, in place of samples",
        ),
    ]
    return [flag for action in actions for flag in action.option_strings]


def given_inputs(options: argparse.Namespace) -> "dict[str, Array]":
    from ..formats.npz import read_npy  # It brings NumPy, which doubles the start-up time.

    return {name: read_npy(path) for name, path in input_paths(options.fed).items()}


def checker_for(module: ModuleOp, options: argparse.Namespace, progress: Progress) -> "Checker":
    from ..interpreters.check import Checker

    inputs = given_inputs(options)
    return Checker(module, progress.count, rtol=options.rtol, atol=options.atol, inputs=inputs)
