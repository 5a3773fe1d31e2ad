"""Compile lowered graphs with MLIR, and run them."""

import json
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from support import PROJECT, apply_passes, run

from xdsl_ge.dialects.ir.builder import GraphBuilder
from xdsl_ge.dialects.ir.types import tensor
from xdsl_ge.formats import print_mlir
from xdsl_ge.interpreters import Session
from xdsl_ge.interpreters.runtime.arrays import numpy_dtype

LOWER = "convert-ge-to-linalg"
MLIR_OPT = shutil.which("mlir-opt-22") or shutil.which("mlir-opt")
TO_LLVM = (PROJECT / "tests/filecheck/mlir/Inputs/to-llvm.flags").read_text().split()
needs_mlir = pytest.mark.skipif(not MLIR_OPT, reason="mlir-opt is not installed")


def output_of(*command, stdin):
    result = run(*command, stdin=stdin, errors="replace")
    assert result.returncode == 0, result.stderr[:2000]
    return result.stdout


def literal(array):
    return json.dumps(array.tolist()) if array.dtype == bool else f'"0x{array.tobytes().hex()}"'


def caller(function, arrays):
    """A main that calls the function, and prints the bits of each result."""
    inputs, outputs = function.function_type.inputs.data, function.function_type.outputs.data
    lines = [
        f"%a{i} = arith.constant dense<{literal(array)}> : {type}"
        for i, (array, type) in enumerate(zip(arrays, inputs, strict=True))
    ]
    arguments = ", ".join(f"%a{i}" for i in range(len(inputs)))
    callee = function.sym_name.data
    lines.append(f"%r:{len(outputs)} = call @{callee}({arguments}) : {function.function_type}")
    for i, type in enumerate(outputs):
        bits, wide = (
            "tensor<" + "".join(f"{dim}x" for dim in type.get_shape()) + f"i{width}>"
            for width in (type.element_type.bitwidth, 64)
        )
        widen = "bitcast" if bits == wide else "extui"
        lines += [
            f"%b{i} = arith.bitcast %r#{i} : {type} to {bits}",
            f"%w{i} = arith.{widen} %b{i} : {bits} to {wide}",
            f"%u{i} = tensor.cast %w{i} : {wide} to tensor<*xi64>",
            f"call @printMemrefI64(%u{i}) : (tensor<*xi64>) -> ()",
        ]
    body = "\n".join([*lines, "return"])
    return f"func.func private @printMemrefI64(tensor<*xi64>)\nfunc.func @main() {{\n{body}\n}}"


def printed_by_mlir(module, arrays, through=()):
    """Lower the graph, pass it through these commands, and run it: the bits of each result."""
    [function] = apply_passes(module, LOWER).ops
    text = print_mlir(module)
    for command in through:
        text = output_of(*command, stdin=text)
    text = text.rstrip().removesuffix("}") + caller(function, arrays) + "}"
    text = output_of(MLIR_OPT, "--convert-elementwise-to-linalg", *TO_LLVM, stdin=text)
    tools = Path(MLIR_OPT).resolve().parent
    libraries = [
        f"--shared-libs={min(tools.parent.glob(f'lib/libmlir_{name}_utils.*'))}"
        for name in ("runner", "c_runner")
    ]
    printed = output_of(tools / "mlir-runner", "--entry-point-result=void", *libraries, stdin=text)
    parts = re.findall(r"data =([^U]*)", printed)
    return [np.array(re.findall(r"-?\d+", part), np.int64) for part in parts]


class Cases(GraphBuilder):
    """Many nodes in one graph, so that one run of MLIR tests them all."""

    def __init__(self):
        super().__init__("g")
        self.inputs, self.results, self.expected = {}, {}, {}
        self.rng = np.random.default_rng(0)

    def given(self, values, dtype="f32", layout="ND"):
        type, name = tensor(np.shape(values), dtype, layout), f"in{len(self.inputs)}"
        self.inputs[name] = np.asarray(values).astype(numpy_dtype(type.dtype))
        return self.data(name, type)

    def random(self, *shape, dtype="f32", layout="ND"):
        """An input of small whole numbers, whose sums are exact, and its array."""
        return self.given(self.rng.integers(-9, 10, shape), dtype, layout), [*self.inputs.values()][
            -1
        ]

    def expect(self, expression, expected=None):
        """Without an expected array, the interpreter's is."""
        value = self.add(expression)
        name = (
            f"{len(self.results)}: {value.op.kind} of {[x.type.summary for x in value.op.inputs]}"
        )
        self.results[name] = value
        if expected is not None:
            self.expected[name] = np.asarray(expected).astype(numpy_dtype(value.type.dtype))
        return value

    def case(self, kind, inputs, type=None, **attributes):
        return self.expect(self.op(kind, f"case{len(self.results)}", inputs, type, **attributes))

    def check(self, tolerance=0, through=()):
        self.output(*self.results.values())
        module, expected = self.module(), self.expected
        if len(expected) < len(self.results):
            interpreted = Session(module).run(self.inputs)
            expected = dict(zip(self.results, interpreted, strict=True)) | expected
        printed = printed_by_mlir(module, self.inputs.values(), through)
        [function] = module.ops
        types = function.function_type.outputs
        for (name, want), bits, type in zip(expected.items(), printed, types, strict=True):
            got = bits.astype(f"u{want.itemsize}").view(want.dtype).reshape(type.get_shape())
            assert got.shape == want.shape, name
            if tolerance and want.dtype.kind not in "biu":
                got, want = got.astype(float), want.astype(float)
                np.testing.assert_allclose(got, want, tolerance, tolerance, err_msg=name)
            else:
                assert got.tobytes() == want.tobytes(), f"{name}: {got} != {want}"
