"""Print what ge-optimize leaves of models, beside onnxsim, onnxslim and TensorFlow's Grappler.

The peers come with the `bench` extra. Counts are of nodes other than constants.
"""

import argparse
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import onnx_models
from onnx_models import Size, count_nodes
from report import markdown

from xdsl_ge.dialects.definitions import Role
from xdsl_ge.dialects.ir.graph import graphs_in
from xdsl_ge.formats import load

PEERS = ("onnxsim", "onnxslim")
SIZES = ((2, 12), (1, 7), (3, 20))


class Outcome(NamedTuple):
    """Of one ONNX model, as exported or with fixed shapes."""

    name: str
    source: int
    peers: Sequence[int]
    ours: int
    time: float
    faults: Sequence[str]


class TrainingOutcome(NamedTuple):
    name: str
    source: int
    grappler: int
    ours: int


def _run(*command: object) -> None:
    subprocess.run([*map(str, command)], capture_output=True, text=True, check=True)


def _optimize(path: Path, target: Path, *options: str) -> None:
    _run("ge-opt", path, *options, "--ge-optimize", "-o", target)


def _onnx_outcome(
    path: Path, sizes: Sequence[Size], is_fixed: bool, runs: int, work: Path
) -> Outcome:
    feeds = [onnx_models.feeds_for(path, size) for size in (sizes[:1] if is_fixed else sizes)]
    source, options = path, []
    if is_fixed:
        onnx_models.save_with_shapes(path, feeds[0], source := work / "fixed.onnx")
        shapes = [f"{name}:{','.join(map(str, x.shape))}" for name, x in feeds[0].items()]
        options = ["--input-shape", ";".join(shapes)]
    peers = []
    for peer in PEERS:
        _run(peer, source, work / "peer.onnx")
        peers.append(count_nodes(work / "peer.onnx"))

    ours, twice, faults = work / "ours.onnx", work / "twice.onnx", []
    try:
        _optimize(path, ours, *options, "--check")
    except subprocess.CalledProcessError:
        faults.append("`--check` fails")
        _optimize(path, ours, *options)
    _optimize(path, twice, *options, "--ge-optimize")
    if ours.read_bytes() != twice.read_bytes():
        faults.append("a second run changes it")
    if not onnx_models.agree(source, ours, feeds):
        faults.append("other results")
    time = onnx_models.relative_time(source, ours, feeds[0], runs)
    return Outcome(path.name, count_nodes(path), peers, count_nodes(ours), time, faults)


def _training_outcome(path: Path, work: Path) -> TrainingOutcome:
    import grappler  # TensorFlow is slow to import, and only these graphs need it.

    _optimize(path, work / "ours.air")
    nodes = [node for graph in graphs_in(load(work / "ours.air")) for node in graph.nodes()]
    ours = sum(node.role is not Role.CONSTANT for node in nodes)
    return TrainingOutcome(path.name, *grappler.nodes_before_and_after(path), ours)


def _onnx_table(outcomes: Sequence[Outcome]) -> str:
    header = [
        "Network",
        "Source",
        *PEERS,
        "Ours",
        "Of the better peer",
        "Time, of the source",
        "Faults",
    ]
    rows = [
        [
            f"`{each.name}`",
            *map(str, (each.source, *each.peers, each.ours)),
            f"{_share([each]):.2f}",
            f"{each.time:.2f}",
            ", ".join(each.faults) or "none",
        ]
        for each in outcomes
    ]
    counts = [(each.source, *each.peers, each.ours) for each in outcomes]
    totals = [str(sum(column)) for column in zip(*counts, strict=True)]
    return markdown(header, [*rows, ["Total", *totals, f"{_share(outcomes):.2f}", "", ""]])


def _share(outcomes: Sequence[Outcome]) -> float:
    return sum(each.ours for each in outcomes) / max(sum(min(each.peers) for each in outcomes), 1)


def _size(text: str) -> Size:
    batch, other = map(int, text.split(","))
    return batch, other


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="+", type=Path, help=".onnx or .meta files, or folders")
    parser.add_argument(
        "--sizes",
        nargs="+",
        type=_size,
        default=SIZES,
        metavar="BATCH,OTHER",
        help="for the unknown dims of inputs; the first is also the fixed one",
    )
    parser.add_argument("--runs", type=int, default=50, help="how often each model is timed")
    args = parser.parse_args()
    paths = [file for p in args.models for file in (sorted(p.iterdir()) if p.is_dir() else [p])]
    networks, graphs = ([p for p in paths if p.suffix == suffix] for suffix in (".onnx", ".meta"))
    if not networks and not graphs:
        parser.error("there is no .onnx or .meta file")

    try:
        with tempfile.TemporaryDirectory() as folder:
            exported, fixed = (
                [_onnx_outcome(p, args.sizes, is_fixed, args.runs, Path(folder)) for p in networks]
                for is_fixed in (False, True)
            )
            training = [_training_outcome(path, Path(folder)) for path in graphs]
    except (OSError, subprocess.CalledProcessError) as error:
        print(f"error: {error}\n{getattr(error, 'stderr', '')}".strip(), file=sys.stderr)
        return 1

    if networks:
        print(f"### As exported\n\n{_onnx_table(exported)}\n")
        print(f"### With `--input-shape`\n\n{_onnx_table(fixed)}\n")
    if graphs:
        rows = [[f"`{name}`", *map(str, counts)] for name, *counts in training]
        print(f"### Training graphs\n\n{markdown(['Graph', 'Source', 'Grappler', 'Ours'], rows)}\n")
    return int(any(each.faults for each in (*exported, *fixed)))


if __name__ == "__main__":
    sys.exit(main())
