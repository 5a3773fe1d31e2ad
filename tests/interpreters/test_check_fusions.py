"""The check on fusions, folded weights, folded shape code and narrower types."""

import numpy as np
import pytest
from graph_pairs import AGREE, CANNOT_TELL, DIFFER, compare, edited, expect, graph, parsed
from support import SHARED, apply_passes, needs_shared
from xdsl.utils.exceptions import DiagnosticException

from xdsl_ge.dialects.ir.attributes import DenseAttr
from xdsl_ge.dialects.ir.graph import root_graphs
from xdsl_ge.formats import load
from xdsl_ge.interpreters.check import Checker, check
from xdsl_ge.interpreters.runtime.arrays import to_array, to_dense

PRODUCT = """
    a = data index 0 : 8x8xf16
    b = data index 1 : 8x8xf16
    c = data index 2 : 8xf16
    m = MatMul(%a, %b) : 8x8xf16
    sum = Add(%c, %m) : 8x8xf16
    out = net_output(%sum)
"""


def checked(lines, *edits, **options):
    return check(parsed(graph(lines)), parsed(graph(edited(lines, edits))), **options)


def test_a_fusion_agrees_by_structure():
    expect(
        compare(PRODUCT, "Add(%c, %m)", "MatMulV2(%a, %b, %c)", "MatMul(", "Mul("),
        AGREE,
        "sampling: nothing",
    )
    flag = "MatMulV2(%a, %b, %c) {transpose_x2 = true}"
    expect(compare(PRODUCT, "Add(%c, %m)", flag), DIFFER)


@pytest.mark.parametrize("dtype", ["f16", "bf16", "f32", "f64"])
def test_sums_may_round_in_another_order(dtype):
    lines = f"""
        x = data index 0 : 8x{dtype}
        y = data index 1 : 8x{dtype}
        z = data index 2 : 8x{dtype}
        s = Add(%x, %y) : 8x{dtype}
        r = Add(%s, %z) : 8x{dtype}
        out = net_output(%r)
    """
    expect(compare(lines, "%x, %y", "%z, %y", "%s, %z", "%s, %x"), AGREE, 'node "r"')
    expect(compare(lines, "%x, %y", "%z, %y"), DIFFER)


def test_after_may_be_more_accurate_but_not_much_less():
    lines = """
        x = data index 0
        big = const value [10000.0] : f32
        up = Add(%x, %big)
        r = Sub(%up, %big)
        out = net_output(%r)
    """
    expect(compare(lines, "(%r)", "(%x)"), AGREE)
    expect(compare(lines.replace("(%r)", "(%x)"), "(%x)", "(%r)"), DIFFER, "less accurate")


@pytest.mark.parametrize(("op", "right"), [("Add", 0.1 + 0.7), ("Mul", 0.1 * 0.7)])
@pytest.mark.parametrize(("factor", "verdict"), [(1, AGREE), (1.0001, DIFFER)])
def test_a_folded_constant_may_be_rounded(op, right, factor, verdict):
    lines = f"""
        x = data index 0
        c = const value [0.1] : f32
        d = const value [0.7] : f32
        both = const value [{right * factor}] : f32
        s = {op}(%x, %c)
        r = {op}(%s, %d)
        out = net_output(%r)
    """
    expect(compare(lines, "%s, %d", "%x, %both"), verdict)


SCALED = "x = data index 0\nc = const value [2.0] : f32\nr = Mul(%x, %c)\nout = net_output(%r)"


def test_a_tolerance_replaces_the_judgement_of_rounding():
    expect(checked(SCALED, "2.0", "2.002"), DIFFER)
    expect(checked(SCALED, "2.0", "2.002", rtol=2e-3), AGREE)
    expect(checked(SCALED, "2.0", "2.002", rtol=5e-4), DIFFER)
    expect(checked(PRODUCT, "Add(%c, %m)", "MatMulV2(%a, %b, %c)", atol=0), DIFFER)
    with pytest.raises(DiagnosticException, match="not negative"):
        checked(SCALED, rtol=-1)


def test_a_tolerance_holds_for_outputs_and_not_for_each_step():
    lines = SCALED.replace("out = net_output(%r)", "s = Sub(%r, %x)\nout = net_output(%s)")
    expect(checked(lines, "2.0", "2.002", rtol=1.5e-3), DIFFER)


def test_a_given_input_is_not_sampled():
    lines = "x = data index 0\nr = Relu(%x)\nout = net_output(%r)"
    expect(checked(lines, "Relu", "Abs", inputs={"x": [1, 2, 3, 4]}), AGREE, 'values of "x"')
    expect(checked(lines, "Relu", "Abs", inputs={"x": [1, 2, -3, 4]}), DIFFER, "against 3.0")
    for inputs, message in ({"y": [1]}, "no input is named"), ({"x": [1]}, "it takes"):
        with pytest.raises(DiagnosticException, match=message):
            checked(lines, inputs=inputs)


@pytest.mark.parametrize(
    ("target", "verdict"), [("0, -1, 2", AGREE), ("-1, 3, 2", AGREE), ("2, -1, 2", DIFFER)]
)
def test_folded_shape_code_is_run(target, verdict):
    lines = f"""
        x = data index 0 : {{n}}x6xf32
        t = Tanh(%x) : ?x6xf32
        s = Shape(%t) : 2xi32
        n = SliceD(%s) {{offsets = [0], size = [1]}} : 1xi32
        rest = const value [3, 2] : 2xi32
        shape = ConcatD(%n, %rest) {{concat_dim = 0}} : 3xi32
        folded = const value [{target}] : 3xi32
        r = Reshape(%t, %shape) : ?x?x?xf32
        out = net_output(%r)
    """
    assert (compare(lines, "%t, %shape", "%t, %folded").verdict is AGREE) == (verdict is AGREE)


@pytest.mark.parametrize(("name", "verdict"), [("n", AGREE), ("m", DIFFER)])
def test_dims_of_one_name_have_one_size(name, verdict):
    lines = f"""
        x = data index 0 : {{n}}xf32
        y = data index 1 : {{{name}}}xf32
        s = Shape(%x) : 1xi32
        out = net_output(%s)
    """
    expect(compare(lines, "Shape(%x)", "Shape(%y)"), verdict)


@pytest.mark.parametrize("other_edits", [(), ("r = Neg", "new = Neg", "(%r)", "(%new)")])
@pytest.mark.parametrize(
    ("dim", "verdict"), [('{"2*n"}', AGREE), ('{"3*n"}', DIFFER), ("{n}", DIFFER), ("4", DIFFER)]
)
def test_a_narrower_type_is_held_to_runs(dim, verdict, other_edits):
    lines = """
        x = data index 0 : {n}xf32
        c = ConcatD(%x, %x) {concat_dim = 0} : *xf32
        r = Neg(%c) : *xf32
        out = net_output(%r)
    """
    expect(compare(lines, "*x", f"{dim}x", *other_edits), verdict)


@needs_shared
@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("mm_f16.mlir", "mm_f16_fused.mlir"),
        ("gc.mlir", "gc_split.mlir"),
        ("softmax_a.onnx", "softmax_default.onnx"),
        ("softmax_a.onnx", "softmax_op18.onnx"),
    ],
)
def test_pairs_that_agree(before, after):
    if before.endswith("onnx"):
        pytest.importorskip("onnx")
    folder = SHARED / "faults/verdicts"
    expect(check(load(folder / before), load(folder / after)), AGREE)


@needs_shared
@pytest.mark.parametrize("name", ["bert", "resnet-unfolded"])
def test_an_optimized_network_agrees_unless_a_weight_is_off(name):
    pytest.importorskip("onnx")
    source = load(path := SHARED / f"networks/{name}.onnx")
    expect(check(source, module := apply_passes(load(path), "ge-optimize")), AGREE)
    values = ((node, node.attributes.get("value")) for node in root_graphs(module)[0].nodes())
    weights = [(n, v) for n, v in values if isinstance(v, DenseAttr) and v.type.size > 500]
    node, value = weights[len(weights) // 2]
    node.attributes["value"] = to_dense(to_array(value) * np.float32(1.05), value.type)
    expect(Checker(source).compare(module), DIFFER)


@pytest.mark.parametrize("rows", ["3", "{n}"])
@pytest.mark.parametrize(("inlined", "verdict"), [("Relu", AGREE), ("Tanh", DIFFER)])
def test_a_branch_that_shapes_decide_may_be_inlined(rows, inlined, verdict):
    type, start = f"{rows}x2xf32", f"x = data index 0 : {rows}x2xf32"
    branches = "".join(
        f'ge.graph "{op}" {{\na = data index 0 : {type}\nb = {op}(%a) : {type}\nge.return %b\n}}\n'
        for op in ("Relu", "Tanh")
    )
    before = f"""{start}
        s = Shape(%x) : 2xi32
        columns = SliceD(%s) {{offsets = [1], size = [1]}} : 1xi32
        two = const value [2] : 1xi32
        p = Equal(%columns, %two) : 1xbool
        r = if(%p, %x) : {type} subgraphs {{\n{branches}}}
        out = net_output(%r)
    """
    after = f"{start}\nr = {inlined}(%x) : {type}\nout = net_output(%r)"
    expect(check(parsed(graph(before)), parsed(graph(after))), verdict)


@pytest.mark.parametrize("picks", ["if", "select"])
@pytest.mark.parametrize(
    ("test", "number", "verdict"),
    [
        ("Equal(%rows, %k)", 6, DIFFER),
        ("Equal(%rest, %zero)", 8, DIFFER),
        ("Greater(%rows, %k)", 100, DIFFER),
        ("Greater(%rows, %k)", 10**6, CANNOT_TELL),
        ("Equal(%rows, %k)", -1, AGREE),
        ("Greater(%columns, %k)", 10**6, AGREE),
    ],
)
def test_a_test_of_a_size_may_hold_for_sizes_that_are_rare(picks, test, number, verdict):
    type, start = "?x2xf32", "x = data index 0 : {n}x2xf32"
    branches = "".join(
        f'ge.graph "{op}" {{\na = data index 0 : {type}\nb = {op}(%a) : {type}\nge.return %b\n}}\n'
        for op in ("Neg", "Tanh")
    )
    choices = {
        "if": f"r = if(%p, %x) : {type} subgraphs {{\n{branches}}}",
        "select": f"u = Neg(%x) : {type}\nv = Tanh(%x) : {type}\nr = SelectV2(%p, %u, %v) : {type}",
    }
    before = f"""{start}
        s = Shape(%x) : 2xi32
        rows = SliceD(%s) {{offsets = [0], size = [1]}} : 1xi32
        columns = SliceD(%s) {{offsets = [1], size = [1]}} : 1xi32
        k = const value [{number}] : 1xi32
        zero = const value [0] : 1xi32
        rest = FloorMod(%rows, %k) : 1xi32
        p = {test} : 1xbool
        {choices[picks]}
        out = net_output(%r)
    """
    after = f"{start}\nr = Tanh(%x) : {type}\nout = net_output(%r)"
    report = check(parsed(graph(before)), parsed(graph(after)))
    assert (report.verdict is AGREE) == (verdict is AGREE), report
    assert picks == "select" or verdict is CANNOT_TELL or report.verdict is verdict, report


@pytest.mark.parametrize(("dtype", "was", "now"), [("f32", 1e-12, 1e-9), ("f16", 1e-5, 1e-6)])
@pytest.mark.parametrize("is_kept", [True, False])
def test_an_epsilon_shows_on_tiny_values(dtype, was, now, is_kept):
    fused = f"""
        x = data index 0 : 2x8x{dtype}
        one = const value {[1.0] * 8} : 8x{dtype}
        r = RmsNorm(%x, %one) {{epsilon = {was if is_kept else now:.14f}}} : 2x8x{dtype}
        out = net_output(%r)
    """
    mean = f"mean = ReduceMeanD(%square) {{axes = [1], keep_dims = true}} : 2x1x{dtype}"
    lines = f"""
        x = data index 0 : 2x8x{dtype}
        was = const value [{was:.14f}] : {dtype}
        square = Mul(%x, %x) : 2x8x{dtype}
        {mean}
        sum = Add(%mean, %was) : 2x1x{dtype}
        root = Sqrt(%sum) : 2x1x{dtype}
        r = RealDiv(%x, %root) : 2x8x{dtype}
        out = net_output(%r)
    """
    expect(check(parsed(graph(lines)), parsed(graph(fused))), AGREE if is_kept else DIFFER)


def test_squares_that_were_f32_overflow_in_f16():
    wide = """
        x = data index 0 : 4xf16
        up = Cast(%x)
        square = Mul(%up, %up)
        root = Sqrt(%square)
        r = Cast(%root) : 4xf16
        out = net_output(%r)
    """
    narrow = "x = data index 0 : 4xf16\n{}\nout = net_output(%r)"
    overflows = "square = Mul(%x, %x) : 4xf16\nr = Sqrt(%square) : 4xf16"
    for lines, verdict in (overflows, DIFFER), ("r = Abs(%x) : 4xf16", AGREE):
        expect(check(parsed(graph(wide)), parsed(graph(narrow.format(lines)))), verdict)


@pytest.mark.parametrize(
    ("step", "number", "is_idle"),
    [
        ("Add(%c, %x)", 0.0, True),
        ("Sub(%x, %c)", 0.0, True),
        ("Mul(%x, %c)", 1.0, True),
        ("RealDiv(%x, %c)", 1.0, True),
        ("ReduceSum(%x, %none)", 0.0, True),
        ("Add(%c, %x)", 1.0, False),
        ("Sub(%c, %x)", 0.0, False),
        ("Mul(%x, %c)", 0.0, False),
        ("RealDiv(%c, %x)", 1.0, False),
        ("Add(%x, %rows)", 0.0, False),
        ("ReduceSum(%x, %first) {keep_dims = true}", 0.0, False),
    ],
)
def test_a_step_that_does_nothing_needs_no_samples(step, number, is_idle):
    lines = f"""
        x = data index 0 : ?x4xf32
        c = const value [{number}] : f32
        rows = const value [0.0, 0.0] : 2x1xf32
        none = const value [] : 0xi32
        first = const value [0] : 1xi32
        s = {step} : ?x4xf32
        r = Tanh(%s) : ?x4xf32
        out = net_output(%r)
    """
    report = compare(lines, "Tanh(%s)", "Tanh(%x)", f"s = {step} : ?x4xf32", "")
    expect(report, *((AGREE, "sampling: nothing") if is_idle else (DIFFER,)))


@pytest.mark.parametrize(("op", "verdict"), [("Mul(%f, %two)", AGREE), ("Mul(%f, %f)", DIFFER)])
def test_sizes_that_are_inputs_get_values_that_run(op, verdict):
    lines = """
        size = data index 0 : 2xi32
        x = data index 1 : f32
        two = const value [2.0] : f32
        both = Add(%x, %x) : f32
        f = Fill(%size, %x) : ?x?xf32
        r = Fill(%size, %both) : ?x?xf32
        out = net_output(%r)
    """
    expect(compare(lines, "Fill(%size, %both)", op), verdict)


@pytest.mark.parametrize(("other", "verdict"), [("Neg(%t)", AGREE), ("Neg(%y)", DIFFER)])
def test_results_of_two_ops_without_kernels_get_different_sizes(other, verdict):
    chain = "\n".join(f"t{n + 1} = Tanh(%t{n}) : ?x4xf32" for n in range(8)).replace("t8", "t")
    lines = f"""
        t0 = Vendor() : ?x4xf32
        y = Other() : ?x4xf32
        first = Erf(%t0) : ?x4xf32
        {chain.replace("%t0", "%first")}
        u = {other} : ?x4xf32
        s = Shape(%u) : 2xi32
        rows = BroadcastTo(%t, %s) : ?x4xf32
        r = Relu(%rows) : ?x4xf32
        out = net_output(%r, %u)
    """
    expect(compare(lines, "Relu(%rows)", "Relu(%t)"), verdict)


@pytest.mark.parametrize(("axis", "verdict"), [(1, AGREE), (0, DIFFER)])
def test_an_axis_may_be_counted_from_either_end(axis, verdict):
    lines = """
        x = data index 0 : ?x?xf32
        r = ConcatD(%x, %x) {concat_dim = -1} : ?x?xf32
        out = net_output(%r)
    """
    expect(compare(lines, "-1", str(axis)), verdict)


@pytest.mark.parametrize(("operand", "verdict"), [("%x, %x", AGREE), ("%x, %y", DIFFER)])
def test_axes_that_are_fed_give_the_declared_shape(operand, verdict):
    lines = """
        x = data index 0
        y = data index 1
        axes = data index 2 : 1xi64
        two = const value [2.0] : f32
        a = Mul(%x, %two)
        r = UnsqueezeV3(%a, %axes) : 1x4xf32
        out = net_output(%r)
    """
    after = edited(lines, ("a = Mul(%x, %two)", f"b = Add({operand})", "%a,", "%b,"))
    expect(check(parsed(graph(lines)), parsed(graph(after))), verdict)


@pytest.mark.parametrize(("target", "verdict"), [("11, -1, 17", AGREE), ("17, 13, 11", DIFFER)])
def test_an_input_of_a_rare_size_must_be_given(target, verdict):
    lines = f"""
        y = data index 1 : ?x?x?xf32
        was = const value [11, 13, 17] : 3xi64
        now = const value [{target}] : 3xi64
        r = Reshape(%y, %was) : ?x?x?xf32
        out = net_output(%r)
    """
    expect(compare(lines, "%y, %was", "%y, %now"), CANNOT_TELL, "--input")
    expect(checked(lines, "%y, %was", "%y, %now", inputs={"y": np.ones((13, 11, 17))}), verdict)


@pytest.mark.parametrize(("operand", "verdict"), [("%x, %x", AGREE), ("%x, %y", DIFFER)])
def test_a_broadcast_to_a_shape_that_is_fed(operand, verdict):
    lines = """
        x = data index 0
        y = data index 1
        shape = data index 2 : 2xi64
        two = const value [2.0] : f32
        a = Mul(%x, %two)
        wide = Expand(%a, %shape) : 5x4xf32
        r = Neg(%wide) : 5x4xf32
        out = net_output(%r)
    """
    edits = ("a = Mul(%x, %two)", "", "Expand(%a,", "Expand(%x,", "r = Neg(%wide)")
    after = f"other = Add({operand.replace('%x', '%wide')}) : 5x4xf32\nr = Neg(%other)"
    expect(compare(lines, *edits, after), verdict)


@pytest.mark.parametrize("dtype", ["f16", "f32"])
@pytest.mark.parametrize(("inner", "verdict"), [("%erf", AGREE), ("%tanh", DIFFER)])
def test_gelu_with_tanh_is_not_gelu(dtype, inner, verdict):
    numbers = {"half": 0.5, "one": 1.0, "root": 2**0.5, "k": 0.044715, "c": (2 / np.pi) ** 0.5}
    lines = (
        "\n".join(f"{name} = const value [{n}] : {dtype}" for name, n in numbers.items())
        + f"""
        x = data index 0
        scaled = RealDiv(%x, %root)
        erf = Erf(%scaled)
        square = Mul(%x, %x)
        cube = Mul(%square, %x)
        small = Mul(%cube, %k)
        sum = Add(%x, %small)
        u = Mul(%sum, %c)
        tanh = Tanh(%u)
        shifted = Add({inner}, %one)
        halved = Mul(%x, %half)
        y = Mul(%halved, %shifted)
        out = net_output(%y)
    """
    )
    before = graph(lines).replace("4xf32", f"64x{dtype}")
    after = before.replace('Mul "y"(%halved, %shifted)', 'GeluV2 "y"(%x) {approximate = "none"}')
    expect(check(parsed(before), parsed(after)), verdict)
