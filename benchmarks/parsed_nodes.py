"""Take ONNX's node tests through GE's own parser, and list those that we cannot run, or misrun.

python benchmarks/parsed_nodes.py ../shared [PART OF A NAME ...]
"""

import sys
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

import onnx
from xdsl.context import Context

from xdsl_ge.formats import load
from xdsl_ge.interpreters import Session
from xdsl_ge.transforms.optimize import Optimize

sys.path += [str(Path(__file__).parent.parent / "tests"), str(Path(sys.argv[1], "kit"))]

import ge_parse
from onnx_node_cases import node_cases, run_on_onnxruntime

LAST_OPSET = 18
"""The parser has no plug-in for a later one."""


def source_of(case):
    """The case at an opset that the parser has, if it means the same there."""
    model = onnx.load_from_string(case.model)
    for opset in model.opset_import:
        opset.version = min(opset.version, LAST_OPSET)
    source = model.SerializeToString()
    try:
        return source if case.accepts(run_on_onnxruntime(source, case.inputs)) else None
    except Exception:  # onnxruntime's errors have no other base class.
        return None


def outcome(case, folder):
    """A verdict, and the details if it is a fault."""
    if (source := source_of(case)) is None:
        return "needs a later opset", ""
    (folder / "case.onnx").write_bytes(source)
    if ge_parse.parse(folder / "case.onnx", folder / "case.air").returncode:
        return "refused by the parser", ""
    stage = "as parsed"
    try:
        module = load(folder / "case.air")
        if not case.accepts(Session(module).run(case.inputs)):
            return "differs", stage
        stage = "optimized"
        Optimize().apply(Context(), module)
        return (
            ("agrees", "") if case.accepts(Session(module).run(case.inputs)) else ("differs", stage)
        )
    except Exception as error:
        return "fails", f"{stage}: {error}"


if __name__ == "__main__":
    verdicts = Counter()
    with TemporaryDirectory() as folder:
        for case in node_cases():
            if any(part in case.name for part in sys.argv[2:] or [""]):
                verdict, details = outcome(case, Path(folder))
                verdicts[verdict] += 1
                if details:
                    print(case.name, verdict, details, flush=True)
    print(dict(verdicts))
