"""What the check samples, and how much work that takes."""

import tracemalloc

import pytest
from graph_pairs import AGREE, CANNOT_TELL, DIFFER, compare, edited, expect, graph, parsed
from support import SHARED, needs_shared

from xdsl_ge.formats import load
from xdsl_ge.interpreters.check import Checker, check
from xdsl_ge.interpreters.check.slices import BackwardSlice

# Literals


@pytest.mark.parametrize(
    ("op", "dtype", "result", "was", "now"),
    [("Equal", "i64", "bool", "50256", "50257"), ("Minimum", "f32", "f32", "1000.0", "65504.0")],
)
@pytest.mark.parametrize("operands", ["%x, %k", "%k, %x"])
def test_samples_hold_the_constants(op, dtype, result, was, now, operands):
    lines = f"""
        x = data index 0 : 4x{dtype}
        k = const value [{was}] : {dtype}
        r = {op}(%x, %k) : 4x{result}
        out = net_output(%r)
    """
    expect(compare(lines, was, now, "%x, %k", operands), DIFFER)


def test_samples_hold_the_neighbours_of_constants():
    lines = """
        x = data index 0 : 4xi64
        k = const value [50256] : i64
        far = const value [50258] : i64
        a = Greater(%x, %k) : 4xbool
        b = GreaterEqual(%x, %far) : 4xbool
        out = net_output(%a)
    """
    expect(compare(lines, "(%a)", "(%b)"), DIFFER)
    expect(compare(lines.replace("50258", "50257"), "(%a)", "(%b)"), AGREE)


HIDDEN = """
    x = data index 0 : 4xi64
    k = const value [123456789] : i64
    seven = const value [7] : i64
    scaled = Mul(%x, %seven) : 4xi64
    hit = Equal(%scaled, %k) : 4xbool
    r = LogicalNot(%hit) : 4xbool
    out = net_output(%r)
"""


@pytest.mark.parametrize(
    "edits",
    [
        (),
        ("%scaled, %k", "%k, %scaled"),
        ("hit", "renamed", " k =", " c =", "%k", "%c"),
        ("r = LogicalNot(%hit)", "n = LogicalNot(%hit) : 4xbool\nr = LogicalAnd(%n, %n)"),
    ],
)
def test_a_changed_constant_shows_behind_another_op(edits):
    expect(compare(HIDDEN, "123456789", "123456788", *edits), DIFFER)


@pytest.mark.parametrize(("last", "verdict"), [("Sub(%a, %a)", AGREE), ("Sub(%a, %x)", DIFFER)])
def test_a_changed_attribute_counts_if_the_result_shows_it(last, verdict):
    lines = f"""
        x = data index 0
        a = Adds(%x) {{value = 1.0: f32}}
        r = {last}
        out = net_output(%r)
    """
    expect(compare(lines, "1.0", "2.0", " a =", " b =", "%a", "%b"), verdict)


@pytest.mark.parametrize(("step", "number"), [("Add", "0.375"), ("RealDiv", "255.0")])
def test_a_threshold_is_met_behind_another_op(step, number):
    lines = f"""
        x = data index 0
        c = const value [{number}] : f32
        k = const value [100.5] : f32
        s = {step}(%x, %c)
        r = Greater(%s, %k) : 4xbool
        out = net_output(%r)
    """
    expect(compare(lines, "Greater", "GreaterEqual"), DIFFER)
    expect(compare(lines.replace("100.5", "0.5"), "Greater(%s, %k", "Less(%k, %s"), AGREE)


def test_a_removed_comparison_must_have_had_both_outcomes():
    lines = """
        x = data index 0 : 4xi64
        c = const value [7] : i64
        k = const value [50256] : i64
        s = Add(%x, %c) : 4xi64
        hit = Equal(%s, %k) : 4xbool
        r = Select(%hit, %s, %x) : 4xi64
        out = net_output(%r)
    """
    expect(compare(lines, "(%r)", "(%x)"), DIFFER, "50256 against 50249")
    hidden = edited(
        lines,
        ("s = Add(%x, %c)", "q = Mul(%x, %x) : 4xi64\nd = Add(%q, %q) : 4xi64\ns = Add(%d, %c)"),
    )
    after = edited(hidden, ("(%r)", "(%x)")).split("q =")[0] + "out = net_output(%x)"
    expect(check(parsed(graph(hidden)), parsed(graph(after))), CANNOT_TELL, "changes the outcome")
    idle = edited(lines, ("(%s, %k)", "(%x, %k)", "%s, %x", "%x, %x"))
    expect(compare(idle, "(%r)", "(%x)"), AGREE)


@pytest.mark.parametrize("size", [64, 40000])
@pytest.mark.parametrize(
    ("dtype", "step", "reduction", "guard"),
    [
        ("f32", "Tanh", "Max", "Relu(%s)"),
        ("f32", "Square", "Sum", "Maximum(%s, %tiny)"),
        ("f32", "Square", "Sum", "Add(%s, %tiny)"),
        ("bool", "Square", "Max", "OnesLike(%s)"),
        ("bool", "Square", "Min", "ZerosLike(%s)"),
    ],
)
def test_a_reduction_does_not_hide_whole_tensors_of_one_sort(size, dtype, step, reduction, guard):
    lines = f"""
        x = data index 0 : {size}x{dtype}
        tiny = const value [1.0e-12] : f32
        c = Cast(%x) {{dst_type = 0}} : {size}xf32
        q = {step}(%c) : {size}xf32
        s = Reduce{reduction}D(%q) {{axes = [0]}} : f32
        r = {guard} : f32
        out = net_output(%r)
    """
    expect(compare(lines, "(%r)", "(%s)"), DIFFER, "against")


@pytest.mark.parametrize(
    ("axes", "verdict"), [("1, 2", AGREE), ("-2, 2", AGREE), ("2, 1", AGREE), ("0, 2", DIFFER)]
)
def test_axes_may_be_spelled_in_another_way(axes, verdict):
    lines = """
        x = data index 0 : ?x?x?xf32
        axes = const value [-1, -2] : 2xi64
        r = ReduceMean(%x, %axes) : ?xf32
        out = net_output(%r)
    """
    expect(compare(lines, "-1, -2", axes), verdict)


@pytest.mark.parametrize(("axis", "verdict"), [("2", AGREE), ("1", DIFFER)])
def test_an_axis_in_an_attribute_may_be_spelled_in_another_way(axis, verdict):
    lines = """
        x = data index 0 : ?x?x?xf32
        r = LogSoftmaxV2(%x) {axes = [-1]} : ?x?x?xf32
        out = net_output(%r)
    """
    expect(compare(lines, "-1", axis), verdict)
    by_default = lines.replace("-1", axis)
    expect(compare(by_default, f" {{axes = [{axis}]}}", ""), verdict)


def test_the_axes_of_a_slice_keep_their_order():
    lines = """
        x = data index 0 : ?x?xf32
        begin = const value [0, 0] : 2xi64
        end = const value [9000000, 8000000] : 2xi64
        axes = const value [0, 1] : 2xi64
        r = StridedSliceV3(%x, %begin, %end, %axes) : ?x?xf32
        out = net_output(%r)
    """
    expect(compare(lines, "[0, 1]", "[-2, -1]"), AGREE)
    expect(compare(lines, "[0, 1]", "[1, 0]"), CANNOT_TELL)


def test_a_constant_may_be_broadcast():
    lines = """
        x = data index 0 : 2x2xf32
        c = const value [1.0, 2.0] : 1x2xf32
        r = Add(%x, %c) : 2x2xf32
        out = net_output(%r)
    """
    expect(compare(lines, "2.0] : 1x2", "2.0, 1.0, 2.0] : 2x2"), AGREE)
    expect(compare(lines, "2.0] : 1x2", "1.0, 2.0, 2.0] : 2x2"), DIFFER)


def test_constants_may_be_combined():
    lines = """
        x = data index 0 : 4xi32
        c = const value [2] : i32
        d = const value [3] : i32
        a = Mul(%x, %c) : 4xi32
        r = Mul(%a, %d) : 4xi32
        out = net_output(%r)
    """
    expect(compare(lines, "[3]", "[6]", "(%a, %d)", "(%x, %d)"), AGREE)


# Shapes


def test_unknown_dims_get_different_sizes():
    lines = """
        x = data index 0 : ?x?xf32
        y = data index 1 : ?x?xf32
        sum = Add(%x, %y) : ?x?xf32
        s = Shape(%sum) : 2xi32
        r = SliceD(%s) {offsets = [0], size = [1]} : 1xi32
        out = net_output(%r)
    """
    expect(compare(lines, "offsets = [0]", "offsets = [1]", "%x, %y", "%y, %x"), DIFFER, "against")


@pytest.mark.parametrize(
    "cut",
    [
        "StridedSlice(%x, %begin, %end, %strides)",
        "StridedSliceD(%x) {begin = [0, 0], end = [2147483647, 512], strides = [1, 1]}",
    ],
)
def test_unknown_dims_get_sizes_above_the_bound_of_a_slice(cut):
    lines = f"""
        x = data index 0 : ?x?xf32
        begin = const value [0, 0] : 2xi32
        end = const value [2147483647, 512] : 2xi32
        strides = const value [1, 1] : 2xi32
        r = {cut} : ?x?xf32
        out = net_output(%r)
    """
    expect(compare(lines, "(%r)", "(%x)"), DIFFER, "514]")
    expect(compare(lines.replace("512", "2147483647"), "(%r)", "(%x)"), AGREE)


def test_an_unknown_dim_may_broadcast():
    lines = """
        x = data index 0 : ?xi32
        y = data index 1 : ?xi32
        zeros = ZerosLike(%y) : ?xi32
        r = Add(%x, %zeros) : ?xi32
        out = net_output(%r)
    """
    expect(compare(lines, "(%r)", "(%x)"), DIFFER, "int32[1]")


@pytest.mark.parametrize("other", ["?x?xf32", "7x5xf32", "*xf32"])
@pytest.mark.parametrize("type", ["?x?xf32", "*xf32"])
@pytest.mark.parametrize("op", ["MatMul", "Mul"])
def test_samples_have_shapes_that_fit(op, type, other):
    lines = f"""
        x = data index 0 : {type}
        y = data index 1 : {other}
        c = Cast(%x) : {type}
        r = {op}(%c, %y) : *xf32
        out = net_output(%r)
    """
    expect(compare(lines, "(%c,", "(%x,"), AGREE)
    expect(compare(lines, "Cast", "Neg"), DIFFER)


# Padding

PLAIN, PACKED = "1x3x2x2xf16, NCHW", "1x1x2x2x16xf16, NC1HWC0"
POINTWISE = "strides = [1, 1, 1, 1], pads = [0, 0, 0, 0]"
CALL = f"""PartitionedCall(%p) : {PACKED} subgraphs {{
    ge.graph "body" {{
      a = data index 0 : {PACKED}
      l = Log(%a) : {PACKED}
      ge.return %l
    }}
}}"""


@pytest.mark.parametrize(
    ("source", "verdict"),
    [
        (f"StopGradient(%log) : {PACKED}", DIFFER),
        (CALL, DIFFER),
        (f"Vendor(%p) : {PACKED}", DIFFER),
        (f"ConvertImage(%p) {{_stateless = true}} : {PACKED}", DIFFER),
        (f"Rsqrt(%p) : {PACKED}", DIFFER),
        (f"data index 1 : {PACKED}", DIFFER),
        (f"Tanh(%p) : {PACKED}", AGREE),
        (f"Conv2D(%p, %w) {{{POINTWISE}}} : {PACKED}", AGREE),
    ],
    ids=lambda value: str(value).split()[0],
)
def test_zeros_do_not_clear_padding_that_may_be_nan(source, verdict):
    start = f"""
        x = data index 0 : {PLAIN}
        p = trans_data(%x) : {PACKED}
        log = Log(%p) : {PACKED}
        w = const value {[0.5] * 256} : 1x1x16x16xf16, FRACTAL_Z
        s = {source}
        c = const value [2.0, 3.0, 4.0] : 1x3x1x1xf16, NCHW
        out = net_output(%q)
    """
    before = f"""{start}
        u = trans_data(%s) : {PLAIN}
        m = Mul(%u, %c) : {PLAIN}
        q = trans_data(%m) : {PACKED}
    """
    after = f"""{start}
        d = trans_data(%c) : 1x1x1x1x16xf16, NC1HWC0
        q = Mul(%s, %d) : {PACKED}
    """
    expect(check(parsed(graph(before)), parsed(graph(after))), verdict)


# Reports


def test_numbers_are_quoted_only_if_the_graphs_compute_them():
    lines = (
        "x = data index 0\nc = Vendor(%x) {_stateless = true}\nr = Relu(%c)\nout = net_output(%r)"
    )
    report = compare(lines, "Relu", "Tanh")
    expect(report, DIFFER, 'for some values of graph "g", node "c"')
    assert "against" not in str(report)
    expect(compare(lines.replace("Vendor", "Neg"), "Relu", "Tanh"), DIFFER, "against")


def test_a_new_op_without_a_kernel_gets_no_made_up_values():
    old = "r = Vendor(%x) {_stateless = true}"
    new = "c = Vendor(%x) {_stateless = true, groups = 2}\nr = Neg(%c)"
    report = compare(f"x = data index 0\n{old}\nout = net_output(%r)", old, new)
    expect(report, CANNOT_TELL, "no kernel runs Vendor")


def test_a_new_op_with_effects_gets_no_made_up_values():
    lines = "x = data index 0\nr = Relu(%x)\nout = net_output(%r)"
    expect(compare(lines, "Relu", "VendorRelu"), CANNOT_TELL)
    expect(compare(lines.replace("r =", "v = Vendor(%x)\nr ="), "(%r)", "(%v)"), DIFFER)


# Work


def residual(blocks, is_packed, channels=32, op="Add", first_groups=1, bias="1.0"):
    """Blocks whose sums run packed, or between conversions."""
    plain, packed = f"1x{channels}x2x2xf16, NCHW", "1x2x2x2x16xf16, NC1HWC0"
    factors = ", ".join([bias] + ["2.0"] * (channels - 1))
    lines = [
        f"x = data index 0 : {plain}",
        "w = data index 1 : 2x2x16x16xf16, FRACTAL_Z",
        f"v0 = trans_data(%x) : {packed}",
        f"b = const value [{factors}] : 1x{channels}x1x1xf16, NCHW",
        "d = trans_data(%b) : 1x2x1x1x16xf16, NC1HWC0",
        f"r0 = trans_data(%v0) : {plain}",
    ]
    for i in range(1, blocks + 1):
        attributes = f"{POINTWISE}, groups = {first_groups if i == 1 else 1}"
        lines.append(f"c{i} = Conv2D(%v{i - 1}, %w) {{{attributes}}} : {packed}")
        if is_packed:
            operands = f"%e{i}, %v{i - 1}" if op == "Add" else f"%v{i - 1}, %e{i}"
            lines.append(f"e{i} = Mul(%c{i}, %d) : {packed}")
            lines.append(f"v{i} = {op}({operands}) : {packed}")
        else:
            lines.append(f"u{i} = trans_data(%c{i}) : {plain}")
            lines.append(f"e{i} = Mul(%u{i}, %b) : {plain}")
            lines.append(f"r{i} = Add(%e{i}, %r{i - 1}) : {plain}")
            lines.append(f"v{i} = trans_data(%r{i}) : {packed}")
    return parsed(graph("\n".join([*lines, f"out = net_output(%v{blocks})"])))


def test_elementwise_ops_change_their_layout_by_structure():
    expect(check(residual(3, False), residual(3, True)), AGREE, "sampling: nothing")


@pytest.mark.parametrize(
    ("channels", "change", "verdict"),
    [
        (32, {}, AGREE),
        (30, {}, AGREE),
        (32, {"op": "AddV2"}, AGREE),
        (32, {"op": "Sub"}, DIFFER),
        (32, {"bias": "1.001"}, DIFFER),
        (32, {"first_groups": 2}, DIFFER),
    ],
)
def test_the_work_is_linear(monkeypatch, channels, change, verdict):
    def work(blocks):
        steps = []

        def of(*arguments, original=BackwardSlice.of):
            cone = original(*arguments)
            steps.extend(cone.steps)
            return cone

        with monkeypatch.context() as patch:
            patch.setattr(BackwardSlice, "of", of)
            checker = Checker(residual(blocks, False, channels), lambda: steps.append(None))
            expect(checker.compare(residual(blocks, True, channels, **change)), verdict)
        return len(steps)

    assert work(16) <= 4.5 * work(4)


@needs_shared
@pytest.mark.parametrize(
    ("before", "after", "verdict"),
    [
        ("tf_cond_a.pb", "tf_cond_b.pb", DIFFER),
        ("in_ab.onnx", "in_swapped.onnx", DIFFER),
        ("out_a.onnx", "out_swapped.onnx", DIFFER),
        ("tf_order_ab.pb", "tf_order_swapped.pb", DIFFER),
        ("origin_nchw.txt", "origin_c10.txt", DIFFER),
        ("fused_add_relu.txt", "fused_add_sigmoid.txt", DIFFER),
        ("eos_a.onnx", "eos_b.onnx", DIFFER),
        ("clamp_a.onnx", "clamp_b.onnx", DIFFER),
        ("dyn_a.mlir", "dyn_b.mlir", DIFFER),
        ("fileconst_a/m.air", "fileconst_b/m.air", DIFFER),
        ("in_ab.onnx", "in_reordered.onnx", AGREE),
        ("tf_order_ab.pb", "tf_order_ba.pb", AGREE),
        ("window_a.onnx", "window_b.onnx", DIFFER),
        ("masked_a.onnx", "masked_b.onnx", DIFFER),
        ("round_a.onnx", "round_b.onnx", DIFFER),
    ],
)
def test_pairs_of_files(before, after, verdict):
    if extra := {"onnx": "onnx", "pb": "tensorflow"}.get(before.rpartition(".")[2]):
        pytest.importorskip(extra)
    folder = SHARED / "faults/verdicts"
    expect(check(load(folder / before), load(folder / after)), verdict)


@pytest.mark.parametrize("sized", ["Range(%zero, %n, %one)", "Fill(%dims, %one)"])
def test_a_sampled_integer_asks_for_no_large_tensor(sized):
    lines = f"""
        n = data index 0 : i32
        zero = const value [0] : i32
        one = const value [1] : i32
        limit = const value [100000000] : i32
        least = Minimum(%n, %limit) : i32
        dims = Pack(%least) {{N = 1}} : 1xi32
        r = {sized.replace("%n", "%least")} : ?xi32
        y = Abs(%r) : ?xi32
        out = net_output(%y)
    """
    tracemalloc.start()
    try:
        expect(compare(lines, "%n, %limit", "%limit, %n", "Abs", "identity"), AGREE)
        expect(compare(lines, "Abs", "Neg"), DIFFER)
        assert tracemalloc.get_traced_memory()[1] < 2**26
    finally:
        tracemalloc.stop()


# What the changed nodes name


@pytest.mark.parametrize("columns", ["?", "64"])
@pytest.mark.parametrize(
    "step",
    [
        "Triu(%x) {diagonal = -64}",
        "StridedSliceD(%x) {begin = [0], end = [64], strides = [1]}",
        "StridedSliceV3(%x, %zero, %end, %zero)",
    ],
)
def test_sizes_reach_a_bound_even_if_another_dim_has_it(step, columns):
    lines = f"""
        x = data index 0 : ?x{columns}xf32
        zero = const value [0] : 1xi64
        end = const value [64] : 1xi64
        r = {step} : ?x{columns}xf32
        out = net_output(%r)
    """
    expect(compare(lines, "(%r)", "(%x)"), DIFFER)
    expect(compare(lines.replace("index 0 : ?", "index 0 : 64"), "(%r)", "(%x)"), AGREE)


def test_a_bound_that_no_run_reaches_is_not_passed_over():
    lines = """
        x = data index 0 : ?xf32
        r = StridedSliceD(%x) {begin = [0], end = [1000000000], strides = [1]} : ?xf32
        y = Neg(%r) : ?xf32
        out = net_output(%y)
    """
    expect(compare(lines, "Neg(%r)", "Neg(%x)"), CANNOT_TELL, "a size above 1000000000")


@pytest.mark.parametrize(
    "pick",
    ["GatherV2(%table, %ids, %zero)", "StridedSliceV3(%table, %start, %length, %start)"],
)
@pytest.mark.parametrize(("error", "verdict"), [(0, AGREE), (1, DIFFER)])
def test_every_row_of_a_folded_table_is_compared(pick, error, verdict):
    rows = [float(row) for row in range(300)]
    folded = [2 * row + error * (row == 277) for row in rows]
    lines = f"""
        ids = data index 0 : ?xi64
        zero = const value [0] : i64
        start = const value [0] : 1xi64
        length = Shape(%ids) : 1xi64
        two = const value [2.0] : f32
        table = const value {rows} : 300xf32
        picked = {pick} : ?xf32
        r = Mul(%picked, %two) : ?xf32
        out = net_output(%r)
    """
    expect(compare(lines, str(rows), str(folded), "(%r)", "(%picked)"), verdict)


def test_each_element_of_a_changed_constant_is_met():
    numbers = [1000.0 + 7 * place for place in range(40)]
    lines = f"""
        x = data index 0 : 40xf32
        k = const value {numbers} : 40xf32
        r = Equal(%x, %k) : 40xbool
        out = net_output(%r)
    """
    expect(compare(lines, "1210.0", "1211.0", "%x, %k", "%k, %x"), DIFFER)


@pytest.mark.parametrize(
    ("first", "verdict"), [("Relu", AGREE), ("Sigmoid", AGREE), ("Neg", DIFFER)]
)
def test_a_rewrite_may_rest_on_the_values_that_an_operand_takes(first, verdict):
    lines = f"x = data index 0\ns = {first}(%x)\nr = Abs(%s)\nout = net_output(%r)"
    expect(compare(lines, "(%r)", "(%s)"), verdict)


@pytest.mark.parametrize(("first", "verdict"), [("Tanh", AGREE), ("Neg", DIFFER)])
def test_a_limit_that_only_a_cut_point_reaches(first, verdict):
    chain = "\n".join(f"t{n + 1} = Mul(%t{n}, %small)" for n in range(12))
    lines = f"""
        t0 = data index 0
        small = const value [0.0001] : f32
        limit = const value [5000.0] : f32
        {chain}
        s = {first}(%t12)
        r = Minimum(%s, %limit)
        out = net_output(%r)
    """
    is_bounded = edited(lines, ("[0.0001]", "[1.5]")) if first == "Tanh" else lines
    expect(compare(is_bounded, "(%r)", "(%s)"), verdict)


@pytest.mark.parametrize(("last", "verdict"), [("Floor", DIFFER), ("Tanh", AGREE)])
def test_last_digits_count_in_front_of_a_jump(last, verdict):
    lines = f"""
        x = data index 0
        c = const value [41.0] : f32
        inverse = const value [{1 / 41}] : f32
        q = RealDiv(%x, %c)
        r = {last}(%q)
        out = net_output(%r)
    """
    expect(compare(lines, "RealDiv(%x, %c)", "Mul(%x, %inverse)"), verdict)


@pytest.mark.parametrize(("last", "verdict"), [("Reciprocal", DIFFER), ("Exp", AGREE)])
def test_the_sign_of_a_zero_counts_in_a_divisor(last, verdict):
    lines = f"""
        x = data index 0
        zero = const value [0.0] : f32
        s = Add(%x, %zero)
        r = {last}(%s)
        out = net_output(%r)
    """
    expect(compare(lines, f"{last}(%s)", f"{last}(%x)"), verdict)


@pytest.mark.parametrize(("now", "verdict"), [("Tanh", AGREE), ("Sigmoid", DIFFER)])
def test_huge_elements_excuse_no_others(now, verdict):
    lines = f"""
        x = data index 0 : 8xf32
        mask = const value {[0.0] + [-1e30] * 7} : 8xf32
        a = Neg(%x) : 8xf32
        t = Tanh(%a) : 8xf32
        r = Sub(%mask, %t) : 8xf32
        out = net_output(%r)
    """.replace("-1e+30", "-1.0e+30")
    expect(compare(lines, "Tanh(%a)", f"{now}(%x)", "Sub(", "Add("), verdict)


@pytest.mark.parametrize(("form", "verdict"), [("none", AGREE), ("tanh", DIFFER)])
def test_an_approximation_in_f16_does_not_pass_behind_a_sum(form, verdict):
    lines = """
        x = data index 0 : 64xf16
        half = const value [0.5] : f16
        one = const value [1.0] : f16
        root = const value [1.414] : f16
        scaled = RealDiv(%x, %root) : 64xf16
        erf = Erf(%scaled) : 64xf16
        shifted = Add(%erf, %one) : 64xf16
        halved = Mul(%x, %half) : 64xf16
        y = Mul(%halved, %shifted) : 64xf16
        r = ReduceSumD(%y) {axes = [0]} : f16
        out = net_output(%r)
    """
    fused = f'GeluV2(%x) {{approximate = "{form}"}}'
    expect(compare(lines, "Mul(%halved, %shifted)", fused), verdict)


def test_an_attribute_that_no_kernel_reads_is_not_passed_over():
    lines = "x = data index 0\na = Relu(%x)\nr = Neg(%a)\nout = net_output(%r)"
    report = compare(lines, "a = Relu(%x)", "b = Relu(%x) {_keep_dtype = 1}", "%a", "%b")
    expect(report, CANNOT_TELL, "_keep_dtype")


def test_a_type_that_is_falsely_declared_empty_proves_nothing():
    lines = "x = data index 0 : ?xf32\nr = Relu(%x) : 0xf32\nout = net_output(%r)"
    assert compare(lines, "Relu(%x)", "const value []").verdict is not AGREE


@pytest.mark.parametrize(("op", "verdict"), [("Add(%mask, %s)", AGREE), ("Sub(%s, %mask)", DIFFER)])
def test_an_infinite_mask_excuses_nothing(op, verdict):
    lines = """
        x = data index 0
        kept = const value [1.0, 1.0, 0.0, 0.0] : 4xf32
        mask = Log(%kept)
        zero = const value [0.0] : f32
        s = Tanh(%x)
        masked = Add(%s, %mask)
        p = SoftmaxV2(%masked)
        bad = IsNan(%p) : 4xbool
        r = SelectV2(%bad, %zero, %p)
        out = net_output(%r)
    """
    expect(compare(lines, "Add(%s, %mask)", op), verdict)


@pytest.mark.parametrize("step", ["FloorDiv(%n, %eight)", "Sub(%n, %fifty)"])
def test_sizes_grow_until_they_pass_a_bound_behind_arithmetic(step):
    lines = f"""
        x = data index 0 : ?xf32
        n = Shape(%x) : 1xi32
        eight = const value [8] : 1xi32
        fifty = const value [50] : 1xi32
        q = {step} : 1xi32
        long = Greater(%q, %fifty) : 1xbool
        r = SelectV2(%long, %q, %n) : 1xi32
        out = net_output(%r)
    """
    after = "x = data index 0 : ?xf32\nr = Shape(%x) : 1xi32\nout = net_output(%r)"
    expect(check(parsed(graph(lines)), parsed(graph(after))), DIFFER)


def test_a_size_that_is_only_read_is_not_computed_from_samples():
    lines = """
        ids = data index 0 : ?xi64
        zero = const value [0] : i64
        table = const value [1.0, 2.0, 3.0] : 3xf32
        rows = GatherV2(%table, %ids, %zero) : ?xf32
        s = Shape(%ids) : 1xi32
        out = net_output(%s)
    """
    after = ("s = Shape(%ids)", "more = Neg(%rows) : ?xf32\ns = Shape(%more)")
    expect(compare(lines, *after), AGREE)
