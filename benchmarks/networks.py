"""Time ONNX models through ge-opt beside onnxsim and onnxslim, and their runs beside onnxruntime.

It also checks that ge-run on the optimized .air, and onnxruntime on the optimized ONNX model, give
the source's results at two input sizes. The peers come with the `bench` extra.
With --check it times `ge-opt --check` instead.
"""

import argparse
import multiprocessing
import os
import shutil
import sys
import tempfile
import timeit
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TypeVar

import numpy as np
import onnx
from inputs import tool
from measure import Command, Measurement, fastest_of, measure
from onnx_models import Feeds, agree, count_nodes, feeds_for, is_close, session_for
from optimizer import PEERS
from report import markdown
from resnet import resnet18

from xdsl_ge.dialects.analysis.interface import file_dim_names
from xdsl_ge.dialects.ir.graph import inputs_of, root_graphs
from xdsl_ge.formats import load
from xdsl_ge.interpreters import Session
from xdsl_ge.interpreters.runtime.sizes import FreeDims, InputDims, Sizes
from xdsl_ge.interpreters.runtime.state import RunError

_Result = TypeVar("_Result")


def _apart(function: Callable[..., _Result], *arguments: object) -> _Result:
    """Call it in a new process, whose NumPy has one thread and whose memory goes with it."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def _download(folder: Path) -> list[Path]:
    from huggingface_hub import hf_hub_download
    from safetensors.numpy import load_file

    minilm, resnet = folder / "minilm.onnx", folder / "resnet18.onnx"
    shutil.copyfile(hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx"), minilm)
    weights = load_file(hf_hub_download("timm/resnet18.a1_in1k", "model.safetensors"))
    onnx.save(resnet18(weights), resnet)
    return [minilm, resnet]


def _optimizing(model: Path, target: Path) -> Command:
    return [tool("ge-opt"), model, "--ge-optimize", "-o", target]


def _speed_row(name: str, times: Sequence[Measurement]) -> list[str]:
    ours, *peers = times
    cells = [f"{each.seconds:.2f} s, {each.megabytes:.0f} MB" for each in times]
    return [name, *cells, f"{min(peers).seconds / ours.seconds:.2f}"]


def _ge_run_agrees(model: Path, air: Path, feeds: Feeds) -> bool:
    options, results = list[str](), air.with_suffix(".npz")
    for index, (name, array) in enumerate(feeds.items()):
        np.save(path := air.with_name(f"input{index}.npy"), array)
        options += ["--input", f"{name}={path}"]
    measure([tool("ge-run"), air, *options, "-o", results])
    with np.load(results) as given:
        pairs = zip(session_for(model).run(None, feeds), given.values(), strict=True)
        return all(is_close(expected, array) for expected, array in pairs)


def _run_row(model: Path, optimized: Path, sizes: Sequence[tuple[int, int]]) -> list[str]:
    """Runs are timed at the first size."""
    all_feeds, air = [feeds_for(model, size) for size in sizes], optimized.with_suffix(".air")
    measure(_optimizing(model, air))
    verdicts = (
        all(_ge_run_agrees(model, air, feeds) for feeds in all_feeds),
        agree(model, optimized, all_feeds),
    )
    feeds, reference = all_feeds[0], session_for(model)
    runs = [partial(reference.run, None, feeds)]
    runs += [partial(Session(load(path)).run, feeds) for path in (model, air)]
    theirs, *ours = [min(timeit.repeat(run, number=1, repeat=10)) for run in runs]
    return [
        model.stem,
        f"{count_nodes(model)} to {count_nodes(optimized)}",
        f"{theirs * 1e3:.1f} ms",
        *[f"{seconds * 1e3:.1f} ms ({seconds / theirs:.1f} times)" for seconds in ours],
        *["same" if verdict else "DIFFERS" for verdict in verdicts],
    ]


def _compare(models: Sequence[Path], folder: Path, repeat: int, length: int) -> bool:
    """Print both tables. False if a result differs from its source's."""
    times: list[list[Measurement]] = []
    run_rows: list[list[str]] = []
    for model in models:
        optimized = folder / "ours.onnx"
        peers: list[Command] = [[peer, model, folder / f"{peer}.onnx"] for peer in PEERS]
        times.append(fastest_of([_optimizing(model, optimized), *peers], repeat))
        run_rows.append(_apart(_run_row, model, optimized, [(1, length), (2, 12)]))
    totals = [
        Measurement(sum(each.seconds for each in column), max(each.megabytes for each in column))
        for column in zip(*times, strict=True)
    ]
    speed_rows = map(_speed_row, [*[model.stem for model in models], "All"], [*times, totals])
    print(markdown(["Model", "ge-opt", *PEERS, "Times as fast as the faster"], speed_rows))
    runs = ["onnxruntime", "`Session.run`", "The same, optimized"]
    print(f"\n{markdown(['Model', 'Nodes', *runs, 'ge-run', 'Exported'], run_rows)}")
    return not any("DIFFERS" in row for row in run_rows)


def _seconds_of_a_run(model: Path) -> float:
    """In our interpreter, at the first sizes that the check finds."""
    module = load(model)
    nodes = inputs_of(root_graphs(module)[0])
    inputs = [InputDims(n.node_name, n.outputs[0].type, file_dim_names(n)) for n in nodes]
    dims = FreeDims(inputs, {})

    def timed(sizes: Sizes) -> float | None:
        shapes = {each.name: dims.shape(each.name, each.type, sizes) for each in inputs}
        with suppress(RunError):
            run = Session(module, input_seed=0, input_shapes=shapes).run
            return min(timeit.repeat(run, number=1, repeat=2))

    if (found := dims.first_valid(timed)) is None:
        sys.exit(f"error: {model} takes no random inputs")
    return found[1]


def _time_checks(models: Sequence[Path], folder: Path, repeat: int) -> None:
    rows: list[list[str]] = []
    for model in models:
        command = _optimizing(model, folder / "ours.onnx")
        checked, plain = (x.seconds for x in fastest_of([[*command, "--check"], command], repeat))
        run = _apart(_seconds_of_a_run, model)
        times = [f"{checked:.2f} s", f"{plain:.2f} s", f"{run * 1e3:,.0f} ms"]
        rows.append([model.stem, *times, f"{(checked - plain) / run:.0f}"])
    print(markdown(["Model", "With `--check`", "Without", "One run", "Excess, in runs"], rows))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", type=Path, help="default: get MiniLM and ResNet-18")
    parser.add_argument("--repeat", type=int, default=3, help="keep the fastest of so many runs")
    parser.add_argument(
        "--length", type=int, default=128, help="in timed runs, each unknown dim but the batch"
    )
    parser.add_argument("--check", action="store_true", help="time what `ge-opt --check` adds")
    options = parser.parse_args()
    os.environ["OPENBLAS_NUM_THREADS"] = "1"  # As for onnxruntime. New processes read this.
    with tempfile.TemporaryDirectory() as folder:
        models = options.models or _apart(_download, Path(folder))
        if options.check:
            _time_checks(models, Path(folder), options.repeat)
        elif not _compare(models, Path(folder), options.repeat, options.length):
            sys.exit("error: some results differ from the source's")


if __name__ == "__main__":
    main()
