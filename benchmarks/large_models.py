"""Time generated transformers: many layers, gigabytes of external weights, and their lowering.

The peers come with the `bench` extra.
"""

import argparse
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from generated_transformer import save_transformer
from inputs import tool
from measure import Command, compile_bytecode, measure
from optimizer import PEERS
from report import markdown

_PACKAGES = ("dialects", "formats", "interpreters", "tools", "transforms")
_NARROW, _WIDE = 64, 2048
_BYTES_OF_A_WIDE_LAYER = 12 * _WIDE**2 * 4


def _commands(model: Path, out: Path, peers: Sequence[str]) -> dict[str, Command]:
    optimizing = [tool("ge-opt"), model, "--ge-optimize", "-o"]
    return {
        "`--ge-optimize`, to .onnx": [*optimizing, out / "ours.onnx"],
        "`--ge-optimize`, to .air": [*optimizing, out / "ours.air"],
        **{peer: [peer, model, out / "peer.onnx"] for peer in peers},
    }


def _cells(layers: int, width: int, peers: Sequence[str]) -> Iterator[tuple[str, str]]:
    with tempfile.TemporaryDirectory() as folder:
        model, out = Path(folder, "model.onnx"), Path(folder, "out")
        save_transformer(model, layers, width)
        commands = _commands(model, out, peers)
        if width == _NARROW:  # The text would spell out each weight.
            lowering = ["--input-shape", f"tokens:1,128,{width}", "--convert-ge-to-linalg"]
            commands["`--convert-ge-to-linalg`"] = [tool("ge-opt"), model, *lowering]
        for label, command in commands.items():
            out.mkdir()
            seconds, megabytes = measure(command)
            shutil.rmtree(out)
            yield label, f"{seconds:.2f} s, {megabytes:,.0f} MB"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--layers", nargs="*", type=int, default=[20, 200], help="of the narrow models")
    add("--gigabytes", nargs="*", type=float, default=[3], help="of the wide models")
    add("--peers", nargs="*", choices=PEERS, default=PEERS, help="what else to time")
    options = parser.parse_args()
    compile_bytecode(*[f"xdsl_ge.{name}" for name in _PACKAGES])
    models = {f"{layers} layers": (layers, _NARROW) for layers in options.layers}
    for size in options.gigabytes:
        models[f"{size:g} GB"] = max(round(size * 1e9 / _BYTES_OF_A_WIDE_LAYER), 1), _WIDE
    columns = [dict(_cells(*model, options.peers)) for model in models.values()]
    labels = dict.fromkeys(label for column in columns for label in column)
    rows = [[label, *[column.get(label, "") for column in columns]] for label in labels]
    print(markdown(["Work", *models], rows))


if __name__ == "__main__":
    main()
