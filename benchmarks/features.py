"""The CPU time of preparing for a chip, of f16 and of GE's Python passes, at two sizes each."""

import argparse
import resource
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

from generated_transformer import save_transformer
from inputs import tool
from measure import Command
from report import markdown

from xdsl_ge.dialects.ge import GraphBuilder, tensor
from xdsl_ge.formats import save

_GE_PASS = Path(__file__).parent.parent / "examples" / "ge_pass.py"
_SOC = "Ascend910B3"
_WIDTH = 64

_PREPARE = f"""
import sys
from xdsl.context import Context
from xdsl_ge.dialects.targets import set_target
from xdsl_ge.formats import load, save
from xdsl_ge.transforms import ConvertFloats, Optimize, prepare_pipeline
from xdsl_ge.transforms.declared_dims import trust_declared_shapes

module = load(sys.argv[1])
set_target(module, "{_SOC}")
trust_declared_shapes(module)
for each in prepare_pipeline(module, [Optimize(), ConvertFloats()]):
    each.apply(Context(), module)
save(module, sys.argv[2])
"""
_REWRITE = f"""
import sys
from xdsl_ge.formats import load, save
from xdsl_ge.tools.user_files import load_ge_passes

module = load(sys.argv[1])
for each in load_ge_passes({str(_GE_PASS)!r}):
    each.rewrite(module)
save(module, sys.argv[2])
"""
_RULE = """
from xdsl_ge.dialects.ops import Relu, Transpose
from xdsl_ge.transforms.rules import rule

@rule
def relu_first_{}(x, perm):
    return Relu(Transpose(x, perm)), Transpose(Relu(x), perm)
"""

Cases = dict[str, Command]


def _on_transformer(folder: Path, layers: int) -> Cases:
    save_transformer(model := folder / "transformer.onnx", layers, _WIDTH, has_cache=True)
    output, soc, f16 = folder / "output.air", ("--soc", _SOC), ("--dtype", "f16")
    opt, inspect = (tool("ge-opt"), model, "-o", output), tool("ge-inspect")
    return {
        "`--ge-optimize`, to compare with": [*opt, "--ge-optimize"],
        "`--soc`": [*opt, *soc],
        "`--soc --ge-optimize`": [*opt, *soc, "--ge-optimize"],
        "`--dtype f16`": [*opt, *f16],
        "All three": [*opt, *soc, *f16, "--ge-optimize"],
        "All three, from Python": [sys.executable, "-c", _PREPARE, model, output],
        "`ge-inspect deploy`": [inspect, "deploy", model, *soc],
        "`ge-inspect precision`": [inspect, "precision", model, *f16],
    }


def _on_residual_blocks(folder: Path, nodes: int) -> Cases:
    """The example's pass rewrites each block."""
    g = GraphBuilder("blocks")
    x = g.data("x", tensor([4], "f32"))
    for n in range(nodes // 3):
        leaky = g.op("LeakyRelu", f"leaky{n}", [x], negative_slope=0.2)
        x = g.op("Add", f"add{n}", [x, g.op("Relu", f"relu{n}", [leaky])])
    g.output(x)
    save(g.module(), graph := folder / "blocks.air")
    output = folder / "output.air"
    opt = tool("ge-opt"), graph, "-o", output
    return {
        "No pass, to compare with": opt,
        "`--ge-python-passes`": [*opt, "--load", _GE_PASS, "--ge-python-passes"],
        "The same, from Python": [sys.executable, "-c", _REWRITE, graph, output],
    }


def _on_rules(folder: Path, count: int) -> Cases:
    """Copies under new names. The pass is wrong, so its counterexample is searched for too."""
    rules, passes = folder / "rules.py", folder / "passes.py"
    rules.write_text("".join(_RULE.format(n) for n in range(count)))
    source = _GE_PASS.read_text()
    passes.write_text("".join(source.replace("Drop", f"Drop{n}") for n in range(count)))
    check = tool("ge-check"), "--rules"
    return {"`ge-check --rules`": [*check, rules], "The same, on passes for GE": [*check, passes]}


_SUITES: dict[str, tuple[Callable[[Path, int], Cases], tuple[int, int]]] = {
    "layers": (_on_transformer, (10, 200)),
    "nodes": (_on_residual_blocks, (1_000, 10_000)),
    "rules": (_on_rules, (1, 10)),
}


def _cpu_seconds(command: Command) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    if result.returncode and result.stderr:  # A finding, such as a wrong rule, is on stdout.
        sys.exit(result.stderr)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for unit, (_, sizes) in _SUITES.items():
        parser.add_argument(f"--{unit}", nargs="*", type=int, default=sizes, metavar="N")
    options = vars(parser.parse_args())
    for unit, (make_cases, _) in _SUITES.items():
        rows: dict[str, list[str]] = {}
        for size in options[unit]:
            with TemporaryDirectory() as folder:
                for label, command in make_cases(Path(folder), size).items():
                    rows.setdefault(label, [label]).append(f"{_cpu_seconds(command):.2f} s")
        if rows:
            header = ["Work", *(f"{size:,} {unit}" for size in options[unit])]
            print(markdown(header, rows.values()), end="\n\n", flush=True)


if __name__ == "__main__":
    main()
