"""Take ONNX's node tests through GE's own parser, and run the graphs that it makes.

python benchmarks/parsed_nodes.py ../shared [--soc NAME | --sources] [PART OF A NAME ...]

Each test is optimized and written for the chip. With `--sources`, the parser gets the test's own
model, which shows whether the list of what it takes rightly is true.
"""

import sys
from argparse import ArgumentParser
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

import onnx
from xdsl.context import Context

from xdsl_ge.dialects.frameworks.onnx_quantization import has_quantized_ops
from xdsl_ge.dialects.targets import set_target
from xdsl_ge.formats import FormatError, load, save
from xdsl_ge.formats.onnx.ge_parser.plugins import OPSETS
from xdsl_ge.formats.onnx.ge_parser.sources import objections_in
from xdsl_ge.formats.source import Source
from xdsl_ge.interpreters import Session
from xdsl_ge.transforms.optimize import Optimize

sys.path += [str(Path(__file__).parent.parent / "tests"), str(Path(sys.argv[1], "kit"))]

import ge_parse
from onnx_node_cases import node_cases, run_on_onnxruntime

CHIP_TYPES = {"bool", "int8", "uint8", "int32", "int64", "float16", "float32"}


def has_chip_types(case):
    return all(each.dtype.name in CHIP_TYPES for each in (*case.inputs.values(), *case.outputs))


def passes_on_onnxruntime(case, model):
    try:
        return case.accepts(run_on_onnxruntime(model, case.inputs))
    except Exception:  # onnxruntime's errors have no other base class.
        return False


def as_parsed(case, path):
    """A verdict, and the details if it is a fault."""
    if (done := ge_parse.parse(path, path.with_suffix(".air"))).returncode:
        return "the parser refuses it", " ".join(done.stderr.split())[:200]
    try:
        results = Session(load(path.with_suffix(".air"))).run(case.inputs)
    except Exception as error:
        return "the parsed graph does not run", str(error)
    return ("agrees", "") if case.accepts(results) else ("differs", "as parsed")


def as_written(case, path, soc):
    path.write_bytes(case.model)
    module = load(path)
    is_for_atc_alone = has_quantized_ops(module)  # No runtime has AscendQuant or products of i8.
    set_target(module, soc)
    Optimize().apply(Context(), module)
    try:
        save(module, path)
    except FormatError as error:
        return "we refuse it", str(error).splitlines()[-1].strip()
    if not (is_for_atc_alone or passes_on_onnxruntime(case, path.read_bytes())):
        return "differs", "on onnxruntime"
    return as_parsed(case, path)


def as_it_stands(case, path):
    """At an opset that the parser has, if it means the same there."""
    model = onnx.load_from_string(case.model)
    for opset in model.opset_import:
        opset.version = min(opset.version, OPSETS[-1])
    onnx.save(model, path)
    if not passes_on_onnxruntime(case, path.read_bytes()):
        return "needs a later opset", ""
    verdict, details = as_parsed(case, path)
    if objections := objections_in(Source(path)):
        return f"listed, {verdict}", "" if details else str(objections[0].objection)
    return f"not listed, {verdict}", details


if __name__ == "__main__":
    parser = ArgumentParser()
    parser.add_argument("shared")
    parser.add_argument("parts", nargs="*", default=[""])
    parser.add_argument("--soc", default="Ascend910B3")
    parser.add_argument("--sources", action="store_true")
    options = parser.parse_intermixed_args()
    cases = [case for case in node_cases() if any(part in case.name for part in options.parts)]
    everywhere, on_chip_types = Counter(), Counter()
    with TemporaryDirectory() as folder:
        path = Path(folder, "case.onnx")
        for case in cases:
            verdict, details = (
                as_it_stands(case, path) if options.sources else as_written(case, path, options.soc)
            )
            everywhere[verdict] += 1
            on_chip_types[verdict] += has_chip_types(case)
            if details:
                print(f"{case.name}: {verdict}: {details}", flush=True)
    for title, verdicts in (("tests", everywhere), ("of the chip's types", +on_chip_types)):
        print(verdicts.total(), title, dict(verdicts.most_common()))
