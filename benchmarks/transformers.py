"""Fuse transformers for Ascend 910B in f16, beside onnxslim and, if it is installed, onnxscript.

Results run on the CPU: ours in the interpreter, the peers' in onnxruntime.
"""

import argparse
import tempfile
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import onnx
from inputs import tool
from measure import Measurement, measure
from onnx_models import count_nodes, session_for
from onnxruntime.transformers.float16 import convert_float_to_float16
from report import markdown
from transformer_measures import (
    attentions,
    bytes_written,
    chip_attention_ops,
    feeds_at,
    onnx_attention_ops,
    onnx_bytes_written,
    worst_error,
)

from xdsl_ge.formats import load
from xdsl_ge.interpreters import Session
from xdsl_ge.tools.summary import computing_nodes

_FOR_THE_CHIP = ("--soc", "Ascend910B3", "--dtype", "f16", "--ge-optimize")
_FULL_SIZE = ("smollm2", "minilm", "whisper_encoder")
_HAS_ONNXSCRIPT = find_spec("onnxscript") is not None


def _ours(model: Path, out: Path, *options: str) -> Measurement:
    return measure([tool("ge-opt"), model, *_FOR_THE_CHIP, *options, "-o", out])


def _onnxslim(model: Path, out: Path) -> Measurement:
    return measure([tool("onnxslim"), model, out])


def _in_f16(model: Path, out: Path) -> Path:
    """With its inputs and outputs."""
    onnx.save(convert_float_to_float16(onnx.load(model)), out)
    return out


def _onnxscript(model: Path, out: Path) -> Path:
    from onnxscript import ir
    from onnxscript.rewriter.ort_fusions import optimize_for_ort

    ir.save(optimize_for_ort(ir.load(model))[0], out)
    return out


def _print(title: str, header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    print(f"### {title}\n\n{markdown(header, rows)}\n", flush=True)


def _attention(models: Sequence[Path], folder: Path) -> None:
    air, peer, rows = folder / "ours.air", folder / "peer.onnx", list[list[str]]()
    for model in filter(attentions, models):
        _ours(model, air)
        _onnxslim(model, peer)
        ours, slim_nodes = load(air), count_nodes(peer)
        rival = [onnx_attention_ops(_onnxscript(model, peer))] if _HAS_ONNXSCRIPT else []
        counts = attentions(model), chip_attention_ops(ours), *rival
        nodes = computing_nodes(ours), slim_nodes
        name = f"`{model.parent.name}/{model.name}`"
        rows.append([name, *map(str, counts + nodes), f"{worst_error(model, ours):.2%}"])
    rival = ["By onnxscript"] if _HAS_ONNXSCRIPT else []
    header = ["Model", "Attentions", "Made one op", *rival, "Nodes", "By onnxslim", "Error"]
    _print("Attention as one op", header, rows)


def _agreement(expected: np.ndarray, given: np.ndarray) -> list[str]:
    old, new = (logits[0].astype(np.float64) for logits in (expected, given))
    cosines = (old * new).sum(1) / np.linalg.norm(old, axis=1) / np.linalg.norm(new, axis=1)
    same = np.mean(old.argmax(1) == new.argmax(1))
    return [f"{cosines.mean():.5f}", f"{cosines.min():.5f}", f"{same:.1%}"]


def _language_model(model: Path, tokens: np.ndarray, folder: Path) -> list[Sequence[str]]:
    """Print the table of its accuracy, and return the rows of what the commands cost."""
    ours, half, slim = (folder / name for name in ("ours.air", "half.air", "slim.onnx"))
    costs = {
        "Ours, with `--check`": _ours(model, ours, "--check"),
        "Ours, with `--io-dtype f16` and no check": _ours(model, half, "--io-dtype", "f16"),
        "onnxslim, in f32 and with no check": _onnxslim(model, slim),
    }
    text = {"input_ids": tokens[None]}
    feeds = feeds_at(model, 1, len(tokens)) | text
    expected, rows = session_for(model).run(None, feeds)[0], list[list[str]]()
    for name, path in {"Ours": ours, "Ours, with `--io-dtype f16`": half}.items():
        module = load(path)
        logits = Session(module).run(feeds)[0]
        rows.append([name, f"{computing_nodes(module):,}", *_agreement(expected, logits)])
    peers = {"onnxslim": slim, "onnxslim, in f16": _in_f16(slim, folder / "half.onnx")}
    if _HAS_ONNXSCRIPT:
        peers["onnxscript"] = _onnxscript(model, folder / "script.onnx")
    for name, path in peers.items():
        logits = session_for(path).run(None, feeds_at(path, 1, len(tokens)) | text)[0]
        rows.append([name, f"{count_nodes(path):,}", *_agreement(expected, logits)])
    header = ["Result", "Nodes", "Mean cosine", "Least cosine", "Same token"]
    _print(f"{model.stem} on {len(tokens)} tokens of text", header, rows)
    return [[name, f"{s:.1f} s", f"{megabytes:,.0f} MB"] for name, (s, megabytes) in costs.items()]


def _bytes_row(model: Path, length: int, folder: Path) -> list[str]:
    air, slim = folder / "ours.air", folder / "slim.onnx"
    _ours(model, air, "--io-dtype", "f16")
    _onnxslim(model, slim)
    feeds = feeds_at(_in_f16(slim, slim), 1, length)
    ours, theirs = bytes_written(load(air), feeds), onnx_bytes_written(slim, feeds)
    return [model.stem, f"{ours / 1e6:,.1f} MB", f"{theirs / 1e6:,.1f} MB", f"{ours / theirs:.2f}"]


def _full_size(source: Path, folder: Path) -> None:
    models, tokens = (
        [source / f"{name}.onnx" for name in _FULL_SIZE],
        np.load(source / "tokens.npy"),
    )
    costs = _language_model(models[0], tokens, folder)
    rows = [_bytes_row(model, len(tokens), folder) for model in models]
    _print("Bytes that nodes write", ["Model", "Ours", "onnxslim, in f16", "Share"], rows)
    _print(f"The whole command on {models[0].stem}", ["Command", "Time", "Peak memory"], costs)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("models", nargs="*", type=Path, help="small ONNX models, for the table of attention ops")
    add("--full-size", type=Path, metavar="FOLDER", help="made by scripts/export_transformers.py")
    options = parser.parse_args()
    if not options.models and not options.full_size:
        parser.error("give models, --full-size or both")
    with tempfile.TemporaryDirectory() as folder:
        if options.models:
            _attention(options.models, Path(folder))
        if options.full_size:
            _full_size(options.full_size, Path(folder))


if __name__ == "__main__":
    main()
