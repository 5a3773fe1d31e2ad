"""How the CPU time of every pass, reader, writer and check grows on awkward shapes."""

import argparse
import gc
import time
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

from shapes import SHAPES, build
from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.utils.exceptions import DiagnosticException

from xdsl_ge.formats import load, save
from xdsl_ge.interpreters import Session
from xdsl_ge.interpreters.check import check
from xdsl_ge.transforms import PASSES, get_pass

_NOISE_SECONDS = 0.2
"""Below this, a ratio of two times says nothing."""

Step = Callable[[ModuleOp, Path], object]


def _pass(name: str) -> Step:
    return lambda module, _: get_pass(name)().apply(Context(), module)


def _files(suffix: str) -> dict[str, Step]:
    return {
        f"write {suffix}": lambda module, folder: save(module, folder / f"graph{suffix}"),
        f"read {suffix}": lambda _, folder: load(folder / f"graph{suffix}"),
    }


STEPS: dict[str, Step] = {
    **_files(".air"),
    **_files(".mlir"),
    **_files(".txt"),
    "run": lambda module, _: Session(module, input_seed=0).run(),
    "check": lambda module, folder: check(load(folder / "graph.air"), module),
    **{name: _pass(name) for name in PASSES},
}


def _seconds(step: Step, module: ModuleOp, folder: Path) -> float | None:
    gc.collect()
    start = time.process_time()
    try:
        step(module, folder)
    except DiagnosticException:  # The lowering refuses graphs with state, for one.
        return None
    return time.process_time() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shapes", nargs="+", choices=SHAPES, default=list(SHAPES))
    parser.add_argument("--nodes", type=int, default=20_000, help="the larger of two sizes")
    parser.add_argument("--all", action="store_true", help="list every step, not the worst ones")
    options = parser.parse_args()
    gc.disable()
    print(f"| Shape | Step | {options.nodes // 10:,} nodes | {options.nodes:,} nodes | Growth |")
    print("| --- | --- | ---: | ---: | ---: |")
    for shape in options.shapes:
        times: dict[str, list[float | None]] = {name: [] for name in STEPS}
        for nodes in (100, options.nodes // 10, options.nodes):  # The first round only imports.
            with TemporaryDirectory() as folder:
                for name, step in STEPS.items():
                    times[name].append(_seconds(step, build(shape, nodes), Path(folder)))
        rows = [
            (large / small, large, small, name)
            for name, (_, small, large) in times.items()
            if small and large
        ]
        steepest = max((row for row in rows if row[1] > _NOISE_SECONDS), default=max(rows))
        worst = {steepest, max(rows, key=lambda row: row[1])}
        for growth, large, small, name in rows if options.all else sorted(worst):
            print(
                f"| {shape} | {name} | {small:.2f} s | {large:.2f} s | {growth:.1f}x |", flush=True
            )


if __name__ == "__main__":
    main()
