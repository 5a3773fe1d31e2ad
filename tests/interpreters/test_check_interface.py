"""The check pairs inputs and outputs as users do, and sees all that decides a result."""

import struct

import pytest
from graph_pairs import AGREE, CANNOT_TELL, DIFFER, compare, edited, expect, graph, parsed

from xdsl_ge.dialects.analysis.interface import FED_BY_NAME
from xdsl_ge.dialects.frameworks.tf_conventions import FUNCTION_LIBRARY
from xdsl_ge.dialects.ir.attributes import BufferAttr
from xdsl_ge.dialects.ir.graph import root_graphs
from xdsl_ge.dialects.ir.literals import TRUE
from xdsl_ge.formats import load, save
from xdsl_ge.interpreters.check import Checker, check

PAIR = """
    a = data index 0
    b = data index 1
    mean = Sub(%a, %b)
    std = Exp(%a)
    out = net_output(%mean, %std)
"""
REORDERED = ("a = data index 0", "a = data index 1", "b = data index 1", "b = data index 0")
SWAPPED = (*REORDERED, "%a, %b", "%b, %a", "Exp(%a", "Exp(%b")


def named(lines, *edits):
    module = parsed(graph(edited(lines, edits)))
    root_graphs(module)[0].attributes[FED_BY_NAME] = TRUE
    return module


@pytest.mark.parametrize(
    ("edits", "by_name", "by_place"),
    [
        (REORDERED, AGREE, DIFFER),
        (SWAPPED, DIFFER, DIFFER),
        (("%mean, %std", "%std, %mean"), AGREE, DIFFER),
        (("std", "other"), DIFFER, AGREE),
        (("mean", "was", "std", "mean", "was", "std"), DIFFER, DIFFER),
        (("b =", "c =", "%b", "%c"), DIFFER, DIFFER),
    ],
)
def test_ports_are_paired_by_name_or_by_place(edits, by_name, by_place):
    expect(check(named(PAIR), named(PAIR, *edits)), by_name)
    expect(compare(PAIR, *edits), by_place)
    expect(check(named(PAIR), parsed(graph(edited(PAIR, edits)))), DIFFER)


@pytest.mark.parametrize("ports", ["mean, std", 'x0, x1 {output_name = "x0"}', "x0, spread"])
def test_a_name_that_was_given_to_an_output_stays(ports):
    before = graph(PAIR).replace("(%mean, %std)", f"(%mean, %std) : ({ports}) -> ()")
    other_node = before.replace('Exp "std"', 'Exp "other"')
    expect(check(parsed(before), parsed(other_node)), AGREE)
    other_name = other_node.replace(ports, "x0, x1")
    expect(check(parsed(before), parsed(other_name)), DIFFER, "output 1 was named")


def test_a_graph_fed_by_name_agrees_with_its_twin_fed_by_place():
    expect(check(named(PAIR), parsed(graph(PAIR))), AGREE, "sampling: nothing")


@pytest.mark.parametrize("suffix", [".mlir", ".air"])
@pytest.mark.parametrize(("edits", "verdict"), [(REORDERED, AGREE), (SWAPPED, DIFFER)])
def test_names_count_after_a_trip_through_a_file(tmp_path, suffix, edits, verdict):
    save(named(PAIR, *edits), path := tmp_path / f"saved{suffix}")
    expect(check(named(PAIR), load(path)), verdict)


@pytest.mark.parametrize("edits", [("std", "other"), ("std = Exp(%a)", "")])
def test_without_outputs_the_ends_keep_their_names(edits):
    lines = PAIR.replace("out = net_output(%mean, %std)", "")
    expect(compare(lines, *edits), DIFFER, 'the output "std" is gone')


@pytest.mark.parametrize("end", ["out = net_output(%r)", ""])
def test_both_types_are_named(end):
    report = compare(f"x = data index 0\nr = Cast(%x) : 4xf16\n{end}", "4xf16", "4xi32")
    expect(report, DIFFER, "was !ge.tensor<4xf16>, and is !ge.tensor<4xi32>")


def test_both_types_of_a_port_are_named():
    lines = "x = data index 0\nv = Vendor(%x) : 4xf16\nout = net_output(%x)"
    expect(compare(lines, "4xf16", "4xi32"), DIFFER, "<4xf16>, and is !ge.tensor<4xi32>")


def test_defaults_are_compared():
    def with_default(values):
        module = parsed(graph(f"{PAIR}c = const value {values}"))
        a, *_, constant = root_graphs(module)[0].nodes()
        a.attributes["default_value"] = constant.value
        return module

    ones = "[1.0, 1.0, 1.0, 1.0]"
    expect(check(with_default(ones), with_default(ones)), AGREE)
    expect(check(with_default(ones), with_default("[1.0, 1.0, 1.0, 2.0]")), DIFFER, "default")


def test_a_logical_shape_counts():
    origin = '#ge.meta<{}, {origin_format = "NCHW", origin_shape = [1, 3, 4, 4]}>'
    packed = "!ge.tensor<1x1x4x4x16xf16, NC1HWC0>"
    text = f"""ge.graph "g" {{
      %x, %x.done = ge.data "x" index 0 : {packed}
      %s, %s.done = ge.node SoftmaxV2 "s"(%x) {{axes = [1]}} : (x {origin}) -> (y: {packed})
      %out.done = ge.net_output "out"(%s)
    }}"""
    report = check(parsed(text), parsed(edited(text, ("[1, 3,", "[1, 10,"))))
    expect(report, DIFFER, "was [1, 3, 4, 4], and is [1, 10, 4, 4]")


def test_the_members_of_a_fused_kernel_count():
    fused = '(%a, %b) {fusion_scope = 1, _datadump_original_op_types = ["Sub", "Relu"]}'
    expect(compare(PAIR.replace("(%a, %b)", fused), "Relu", "Sigmoid"), DIFFER)


def test_an_unknown_attribute_of_the_graph_may_matter():
    after = parsed(graph(PAIR))
    root_graphs(after)[0].attributes["precision_mode"] = TRUE
    expect(check(parsed(graph(PAIR)), after), CANNOT_TELL, "precision_mode")


# Weights


def test_the_report_says_that_stripped_weights_were_not_compared():
    lines = 'x = data index 0\nw = const value "0x"\nr = Mul(%x, %w)\nout = net_output(%r)'
    expect(compare(lines), AGREE, "1 constant is stripped or missing, and none of these were")
    assert "weights" not in str(compare(lines.replace('"0x"', "[1.0, 2.0, 3.0, 4.0]")))


@pytest.mark.parametrize(
    ("file", "last", "verdict", "text"),
    [
        ("other.bin", 4, AGREE, "by structure: everything\n"),
        ("w.bin", 5, DIFFER, "4.0 against 5.0"),
        ("w.bin", None, CANNOT_TELL, "missing"),
    ],
)
def test_external_weights_are_read(tmp_path, file, last, verdict, text):
    def model(folder, file, last):
        folder.mkdir()
        if last is not None:
            (folder / file).write_bytes(struct.pack("<4f", 1, 2, 3, last))
        lines = f'w = FileConstant {{location = "{file}"}}\nout = net_output(%w)'
        (folder / "m.mlir").write_text(graph(lines))
        return load(folder / "m.mlir")

    before, after = model(tmp_path / "a", "w.bin", 4), model(tmp_path / "b", file, last)
    expect(check(before, after), verdict, text)


# TensorFlow's functions


def field(number, *parts):
    data = b"".join(part.encode() if isinstance(part, str) else part for part in parts)
    assert len(data) < 128
    return bytes([number << 3 | 2, len(data)]) + data


def node(op, *more):
    return field(3, field(1, op.lower()), field(2, op), *more)


def function(name, *nodes):
    return field(1, field(1, field(1, name)), *nodes)


def calling(library):
    module = parsed(graph('x = data index 0\nr = Call(%x) {f = #ge.named<"outer" {}>}'))
    root_graphs(module)[0].attributes[FUNCTION_LIBRARY] = BufferAttr(library)
    return module


CALL = node("If", field(5, field(1, "then"), field(2, field(10, field(1, "inner")))))
OUTER, INNER = function("outer", CALL, node("Abs")), function("inner", node("Relu"))


@pytest.mark.parametrize(
    ("library", "verdict", "text"),
    [
        (OUTER + function("inner", node("Tanh")), DIFFER, 'function "f"'),
        (function("outer", CALL, node("Neg")) + INNER, DIFFER, 'function "f"'),
        (OUTER, DIFFER, 'function "f"'),
        (OUTER + INNER + function("unused", node("Tanh")), AGREE, ""),
        (INNER + function("outer", node("Abs", field(6, field(1, "line 7"))), CALL), AGREE, ""),
        (OUTER[:-1], CANNOT_TELL, "damaged"),
    ],
    ids=["inner", "outer", "missing", "unused", "reordered", "damaged"],
)
def test_the_functions_that_are_called_are_compared(library, verdict, text):
    expect(check(calling(OUTER + INNER), calling(library)), verdict, text)


def test_a_checker_reports_its_steps():
    steps = []
    checker = Checker(parsed(graph(PAIR)), lambda: steps.append(None))
    expect(checker.compare(parsed(graph(PAIR.replace("Exp", "Neg")))), DIFFER)
    assert steps


# What an `.air` adds, and what a pass takes away

STACK = """
    x = data index 0
    stack = Stack() : resource
    push = stack_push(%stack, %x)
    pop = stack_pop(%stack) after(%push.done)
    out = net_output(%pop)
"""


@pytest.mark.parametrize("node", ["Stack()", "after(%push.done)"])
@pytest.mark.parametrize(("dtype", "verdict"), [("f32", AGREE), ("f16", DIFFER)])
def test_a_stack_may_gain_only_the_type_of_its_elements(node, dtype, verdict):
    expect(compare(STACK, node, f"{node} {{elem_type = #ge.dtype<{dtype}>}}"), verdict)


def test_a_stack_whose_elements_are_not_seen_may_gain_no_type():
    lines = "stack = Stack() : resource\nout = net_output(%stack)"
    expect(compare(lines, "Stack()", "Stack() {elem_type = #ge.dtype<f32>}"), DIFFER, "elem_type")


@pytest.mark.parametrize("node", ["Stack()", "after(%push.done)"])
def test_a_stack_may_not_gain_an_undefined_type(node):
    expect(compare(STACK, node, f"{node} {{elem_type = #ge.dtype<undefined>}}"), DIFFER)


@pytest.mark.parametrize(
    ("use", "verdict"),
    [
        ("more = stack_push(%same, %x)", AGREE),
        ("more = stack_push(%same, %half)", DIFFER),
        ("more = stack_pop(%same) : f16", DIFFER),
        ("more = Vendor(%same)", DIFFER),
        ("m = merge(%same) : resource\nmore = stack_push(%m, %half)", DIFFER),
    ],
)
def test_a_stack_gains_a_type_only_if_all_its_uses_show_it(use, verdict):
    lines = f"""x = data index 0
        half = data index 1 : f16
        stack = Stack() : resource
        push = stack_push(%stack, %x)
        same = identity(%stack) after(%push.done) : resource
        {use}
        out = net_output(%x) after(%more.done)"""
    expect(compare(lines, "Stack()", "Stack() {elem_type = #ge.dtype<f32>}"), verdict)


@pytest.mark.parametrize(
    "node",
    [
        "Slice(%x)",
        "Slice(%x, %x, %x)",
        "Add(%x)",
        "Relu(%x) {seed = 1}",
        "RandomUniform()",
        "Vendor(%x)",
    ],
)
def test_a_node_that_cannot_run_is_not_taken_for_its_empty_result(node):
    lines = f"x = data index 0\ne = {node} : 0xf32\nout = net_output(%e)"
    expect(compare(lines, node, "const value []"), CANNOT_TELL)
    assert compare(lines.replace(node, "const value []"), "const value []", node).verdict != AGREE
