"""ge-inspect: look into graphs."""

import sys
from collections.abc import Sequence
from importlib import import_module
from typing import NoReturn

from .command import argument_parser, run_command

_SUBCOMMANDS = {
    "stats": "count ops, weights, variables and conversions",
    "diff": "list what differs between two graphs, or between the stages of a dump folder",
    "extract": "cut out a valid part of a graph",
    "draw": "draw a graph with Graphviz",
    "deploy": "say what atc will do with a model on one chip, and what the model costs",
    "precision": "find the node where a compiled model, or half precision, leaves its source",
}


def _main(arguments: Sequence[str]) -> int:
    parser = argument_parser("ge-inspect", "Look into GraphEngine graphs, in any format.")
    subparsers = parser.add_subparsers(dest="subcommand", required=True, metavar="SUBCOMMAND")
    for name, summary in _SUBCOMMANDS.items():
        subparser = subparsers.add_parser(
            name, help=summary, description=summary, allow_abbrev=False
        )
        if name in arguments[:1]:  # The others need not be imported.
            module = import_module(f".inspection.{name}", __package__)
            module.add_arguments(subparser)
            subparser.set_defaults(run=module.run)
    options = parser.parse_args(arguments)
    return options.run(options)


def main() -> NoReturn:
    # As with diff(1), status 1 means that the graphs differ.
    gives_verdict = sys.argv[1:2] in (["diff"], ["precision"])
    run_command("ge-inspect", _main, error_status=2 if gives_verdict else 1)
