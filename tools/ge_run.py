"""ge-run: run a graph with NumPy."""

from __future__ import annotations

import argparse
import gc
import os
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, NoReturn, cast

import numpy as np
from xdsl.dialects.builtin import ModuleOp
from xdsl.utils.exceptions import DiagnosticException

from ..dialects.analysis.interface import Output, end_nodes, outputs_of, value_name
from ..dialects.analysis.lint import lint
from ..dialects.analysis.lookup import OutputIndex
from ..dialects.ir.graph import root_graphs
from ..dialects.ir.layouts import Shape
from ..dialects.ir.literals import quote
from ..dialects.ir.node import NodeOp
from ..formats import files, npz
from ..formats.source import Source
from ..interpreters import Session
from ..interpreters.kernels import user_kernel
from ..interpreters.runtime.arrays import Array
from ..interpreters.runtime.instrumentation import Compute, ValueRecorder
from ..interpreters.runtime.logical import logical_array
from ..interpreters.runtime.random_inputs import at_fitting_sizes
from .command import argument_parser, run_command
from .lint_reports import refuse
from .overwriting import refuse_overwriting
from .progress import Progress
from .reading import add_reading_options, input_paths, read_graph

_SHOWN_ELEMENTS = 6


def _parser() -> argparse.ArgumentParser:
    parser = argument_parser(
        "ge-run",
        "Run what the fetches and the --run nodes need. With neither, run the graph's outputs.",
        "example: ge-run g.air --input x=x.npy --init init --run train --save-variables vars.npz",
    )
    add = parser.add_argument
    many: dict[str, Any] = {"action": "append", "default": []}
    add("graph", metavar="GRAPH", help="the graph, or - for standard input")
    add_reading_options(parser)
    add("--input", **many, metavar="NAME=x.npy", help="give a value to an input or any other node")
    add("--random-inputs", action="store_true", help="fill in missing values at random")
    add("--seed", type=int, metavar="N", help="the seed of --random-inputs (default: 0)")
    add("--fetch", **many, metavar="NAME", help="get only this output, or NODE[:i]")
    add("--fetch-all", action="store_true", help="get every value that the run computes")
    add("--logical", action="store_true", help="unpack the results from their device layouts")
    add("--init", **many, metavar="NODE", help="run this node once, before the first step")
    add("--run", **many, metavar="NODE", help="run this node in each step")
    add("--steps", type=int, default=1, metavar="N", help="how often to run (default: 1)")
    add("--schedule-seed", type=int, metavar="N", help="run nodes in a random legal order")
    add("--load-variables", metavar="vars.npz", help="set these variables, after --init")
    add("--save-variables", metavar="vars.npz", help="write the variables after the last step")
    add("-o", "--output-file", metavar="out.npz", help="write the results, not a summary")
    return parser


def _files_to_write(options: argparse.Namespace, read: Sequence[str]) -> list[str]:
    """A bad one is refused now, and not after a long run or with the other file written."""
    paths = [path for path in (options.output_file, options.save_variables) if path]
    if len(set(map(os.path.realpath, paths))) < len(paths):
        raise DiagnosticException("-o and --save-variables name the same file")
    for path in paths:
        if os.path.isdir(path) or not os.path.isdir(os.path.dirname(path) or "."):
            raise DiagnosticException(f"{path}: no file can be written there")
        refuse_overwriting(path, read, "an .npz file")
    if options.output_file and options.load_variables:
        refuse_overwriting(options.output_file, [options.load_variables], "results")
    return paths


def _named(names: Sequence[str], values: Sequence[object]) -> dict[str, Array]:
    """A repeated name gets `_1`, `_2` and so on, but never the name of another result."""
    arrays: dict[str, Array] = {}
    taken, repeats = set(names), Counter[str]()
    for name, value in zip(names, values, strict=True):
        if not isinstance(value, np.ndarray):
            raise DiagnosticException(f"{quote(name)} is a handle or a sequence, not a tensor")
        key = name
        while key in arrays or (key != name and key in taken):
            repeats[name] += 1
            key = f"{name}_{repeats[name]}"
        arrays[key] = cast(Array, value)
    return arrays


def _summary(name: str, array: Array) -> str:
    elements = [str(element) for element in array.flat[:_SHOWN_ELEMENTS]]
    more = ["..."] if array.size > _SHOWN_ELEMENTS else []
    return " ".join([f"{quote(name)}: {array.dtype}{list(array.shape)}", *elements, *more])


class _Watcher(ValueRecorder):
    def __init__(self, progress: Progress, keeps_values: bool) -> None:
        super().__init__()
        self.progress, self._keeps_values = progress, keeps_values

    def run_node(self, node: NodeOp, inputs: Sequence[Any], compute: Compute) -> Sequence[Any]:
        self.progress.count()
        return super().run_node(node, inputs, compute) if self._keeps_values else compute(inputs)


def _run_steps(
    session: Session,
    options: argparse.Namespace,
    inputs: Mapping[str, Array],
    hooks: _Watcher,
) -> dict[str, Array]:
    """The results of the last step."""
    variables = {name: session.variable_named(name) for name in inputs}
    fed = {name: array for name, array in inputs.items() if variables[name] is None}
    if options.init:
        hooks.progress.stage = "init"
        session.run(fed, [], options.init)
    if options.load_variables:
        for name, array in npz.read_npz(options.load_variables).items():
            session.set_variable(name, array)
    for name, variable in variables.items():
        if variable is not None:
            session.set_variable(variable, inputs[name])
    only_init = options.init and not session.graph.has_outputs()
    fetches: list[str] | None = options.fetch if options.fetch or options.run or only_init else None
    # `-o` asks for results, which without fetches are the graph's outputs.
    if options.output_file and not options.fetch:
        fetches = None
    targets = options.run
    if options.fetch_all and not (fetches or targets or session.graph.has_outputs()):
        fetches, targets = [], [node.node_name for node in end_nodes(session.graph)]
    values: list[Any] = []
    for step in range(options.steps):
        hooks.progress.stage = f"step {step + 1} of {options.steps}"
        values = session.run(fed, fetches, targets)
    if options.fetch_all:
        computed = [y for n in session.graph.nodes() for y in n.outputs if y in hooks.values]
        outputs = [Output(value_name(y), y, y.type) for y in computed]
        values = [hooks.values[y] for y in computed]
    elif fetches is None:
        outputs = outputs_of(session.graph)
    else:
        index = OutputIndex(session.graph)
        outputs = [index.output(name)._replace(name=name) for name in fetches]
    if options.logical:
        values = [*map(_unpacked, outputs, values)]
    return _named([output.name for output in outputs], values)


def _unpacked(output: Output, value: Any) -> Any:
    """A result that the graph hands out through a view has its logical shape already."""
    is_stored = isinstance(value, np.ndarray) and output.type.is_like(output.value.type)
    return logical_array(output.value, cast(Array, value)) if is_stored else cast(Any, value)


def _refuse_mistakes(module: ModuleOp, file: str) -> None:
    """A misfit is left to the interpreter, which refuses it if the run needs it."""
    mistakes = [each for each in lint(module) if not each.node.misfit]
    refuse([each for each in mistakes if not user_kernel(each.node.kind)], file)


def _main(arguments: Sequence[str]) -> int:
    options = _parser().parse_args(arguments)
    if options.steps < 1:
        raise DiagnosticException("--steps must be at least 1")
    if options.seed is not None and not options.random_inputs:
        raise DiagnosticException("--seed needs --random-inputs")
    paths = input_paths(options.input)
    writes = _files_to_write(options, [options.graph, *paths.values()])
    inputs = {name: npz.read_npy(path) for name, path in paths.items()}
    named = [*inputs, *options.fetch, *options.init, *options.run]
    module = read_graph(options.graph, options, writes=writes, keep=named)
    _refuse_mistakes(module, Source(options.graph).name)
    # The graph lives to the end, but the loops of each step leave cycles behind.
    gc.freeze()
    gc.enable()
    with Progress("ge-run", "nodes run") as progress:
        hooks = _Watcher(progress, keeps_values=options.fetch_all)

        def run(shapes: Mapping[str, Shape]) -> tuple[Session, dict[str, Array]]:
            session = Session(
                module,
                schedule_seed=options.schedule_seed,
                input_seed=(options.seed or 0) if options.random_inputs else None,
                input_shapes=shapes,
                instrumentation=hooks,
            )
            return session, _run_steps(session, options, inputs, hooks)

        graphs = root_graphs(module) if options.random_inputs else []
        session, results = at_fitting_sizes(graphs[0], inputs, run) if graphs else run({})
    variables = session.variables()
    wanted = ((options.output_file, results), (options.save_variables, variables))
    for path, content in [(path, npz.npz_bytes(arrays)) for path, arrays in wanted if path]:
        files.write_bytes(path, [content])
    if not options.output_file:
        for name, array in results.items():
            print(_summary(name, array))
        for name, array in () if options.save_variables else variables.items():
            print("variable", _summary(name, array))
    return 0


def main() -> NoReturn:
    run_command("ge-run", _main)
