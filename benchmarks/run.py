"""Time whole processes beside the yardstick Y, and print Markdown tables."""

import argparse
import shutil
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from cases import SUITES, YARDSTICK
from inputs import Inputs
from measure import Measurement, fastest_of
from report import table

_PROJECT = Path(__file__).resolve().parent.parent


def _parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--only", nargs="+", choices=SUITES, default=list(SUITES), help="the suites to run")
    add("--sizes", nargs="+", type=int, default=[1_000, 10_000, 100_000], help="node counts")
    add("--repeat", type=int, default=3, help="runs of each case; the fastest counts")
    add("--kit", type=Path, default=_PROJECT.parent / "shared/kit", help="the folder of synth.py")
    add("--cache", type=Path, default=_PROJECT / "build/benchmarks", help="where inputs are kept")
    options = parser.parse_args()
    if min(options.repeat, *options.sizes) < 1:
        parser.error("--repeat and --sizes must be at least 1")
    if not (options.kit / "synth.py").is_file():
        parser.error(f"{options.kit} has no synth.py; name its folder with --kit")
    return options


def _run_suite(name: str, options: argparse.Namespace, scratch: Path) -> str:
    cases = [YARDSTICK, *(c for c in SUITES[name] if c.needs is None or shutil.which(c.needs))]
    columns: dict[int, list[Measurement]] = {}
    for nodes in options.sizes:
        print(f"{name}: {nodes:,} nodes", file=sys.stderr)
        inputs = Inputs(options.kit, options.cache, scratch, nodes)
        columns[nodes] = fastest_of([case.command(inputs) for case in cases], options.repeat)
    return table([case.label for case in cases], columns)


def main() -> None:
    options = _parse_arguments()
    with TemporaryDirectory() as scratch:
        for name in options.only:
            print(f"### {name}\n\n{_run_suite(name, options, Path(scratch))}\n", flush=True)


if __name__ == "__main__":
    main()
