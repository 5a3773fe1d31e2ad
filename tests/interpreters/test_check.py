"""The equivalence check, on pairs of small graphs that differ in one way."""

import re

import pytest
from graph_pairs import AGREE, CANNOT_TELL, DIFFER, compare, edited, expect, graph, parsed
from support import FIVE_PASSES, PROJECT, apply_passes
from xdsl.dialects.builtin import ModuleOp

from xdsl_ge.dialects.ir.graph import root_graphs
from xdsl_ge.interpreters.check import Checker, check
from xdsl_ge.interpreters.check.comparing.bit_sets import BitSets, bit_set

SEEDS = PROJECT / "tests/filecheck/transforms/miscompilations"


INPUTS = """
    x = data index 0
    y = data index 1
    p = data index 2 : bool
    w = variable
"""

# Values

SUM = f"""{INPUTS}
    a = Relu(%x)
    b = Tanh(%y)
    sum = Add(%a, %b)
    out = net_output(%x, %sum)
"""


def test_renamed_nodes_agree_by_structure():
    expect(compare(SUM, "sum", "total", "%a", "%c", " a =", " c ="), AGREE, "sampling: nothing")


def test_reordered_text_agrees_by_structure():
    report = compare(SUM, "a = Relu(%x)\n    b = Tanh(%y)", "b = Tanh(%y)\n    a = Relu(%x)")
    expect(report, AGREE, "2 outputs\nby structure: everything")


def test_swapped_operands_of_add_agree_by_structure():
    expect(compare(SUM, "%a, %b", "%b, %a"), AGREE, "sampling: nothing")


def test_a_report_names_what_was_sampled():
    report = compare(SUM.replace("Add", "Maximum"), "%a, %b", "%b, %a")
    assert (report.verdict, report.sampled) == (AGREE, ['graph "g", node "sum"'])


def test_swapped_operands_of_sub_differ():
    expect(compare(SUM.replace("Add", "Sub"), "%a, %b", "%b, %a"), DIFFER, "output 1: ")


@pytest.mark.parametrize(
    ("edits", "text"),
    [
        (("(%x, %sum)", "(%x)"), "there were 2 outputs, and are 1"),
        (("(%x, %sum)", "(%sum, %x)"), "output 0"),
        (("index 2 : bool", "index 2 : i32"), "the input was"),
        (("    p = data index 2 : bool\n", ""), "this input is gone"),
    ],
)
def test_another_interface_differs(edits, text):
    expect(compare(SUM, *edits), DIFFER, text)


@pytest.mark.parametrize(
    ("first", "second", "type", "result"),
    [
        ("Greater", "GreaterEqual", "f32", "bool"),
        ("LogicalAnd", "LogicalOr", "bool", "bool"),
        ("Maximum", "Minimum", "i32", "i32"),
    ],
)
def test_scalars_do_not_agree_by_chance(first, second, type, result):
    lines = f"""
        x = data index 0 : {type}
        y = data index 1 : {type}
        r = {first}(%x, %y) : {result}
        out = net_output(%r)
    """
    expect(compare(lines, first, second), DIFFER, "other values")


def test_an_attribute_that_the_definition_lacks_may_matter():
    expect(compare(SUM, "(%a, %b)", "(%a, %b) {saturate = true}"), CANNOT_TELL, 'node "sum"')


def test_a_literal_gets_no_tolerance():
    lines = "c = const value [1.0] : f32\nout = net_output(%c)"
    expect(compare(lines, "1.0", "1.0000001"), DIFFER, 'node "c" gives other values: 1.0 ag')


@pytest.mark.parametrize(("dtype", "verdict"), [("f64", AGREE), ("f16", DIFFER)])
def test_a_cast_and_back_can_go_unless_it_narrows(dtype, verdict):
    lines = f"{INPUTS}c = Cast(%x) : 4x{dtype}\nback = Cast(%c)\nout = net_output(%back)"
    expect(compare(lines, "(%back)", "(%x)"), verdict)


@pytest.mark.parametrize(("channels", "verdict"), [(16, AGREE), (3, DIFFER)])
def test_unpacking_and_packing_can_go_unless_it_clears_padding(channels, verdict):
    lines = f"""
        x = data index 0 : 1x1x2x2x16xf16, NC1HWC0
        plain = trans_data(%x) : 1x{channels}x2x2xf16, NCHW
        packed = trans_data(%plain) : 1x1x2x2x16xf16, NC1HWC0
        out = net_output(%packed)
    """
    expect(compare(lines, "(%packed)", "(%x)"), verdict)


@pytest.mark.parametrize(("op", "verdict"), [("Mul", AGREE), ("Sub", DIFFER)])
@pytest.mark.parametrize("type", ["?x4xf32", "*xf32"])
def test_unknown_shapes_are_sampled(op, verdict, type):
    lines = f"""
        x = data index 0 : {type}
        y = data index 1 : {type}
        r = {op}(%x, %y) : {type}
        out = net_output(%r)
    """
    expect(compare(lines, "%x, %y", "%y, %x"), verdict)


def test_a_reshape_must_ask_for_the_shape_that_it_declares():
    lines = f"""{INPUTS}
        s = const value [2, 2] : 2xi32
        r = Reshape(%x, %s) : 2x2xf32
        out = net_output(%r)
    """
    expect(compare(lines, "[2, 2]", "[2, -1]"), AGREE)
    expect(compare(lines, "[2, 2]", "[2, 3]"), CANNOT_TELL, 'node "r"')


def test_a_perm_that_is_no_permutation_cannot_be_run():
    lines = """
        x = data index 0 : 2x2xf32
        perm = const value [1, 0] : 2xi32
        t = transpose(%x, %perm) : 2x2xf32
        out = net_output(%t)
    """
    expect(compare(lines, "[1, 0]", "[1, 1]"), CANNOT_TELL, 'node "t"')


def test_samples_of_only_nan_show_nothing():
    lines = f"""{INPUTS}
        c = const value [-1.0] : f32
        nan = Log(%c) : f32
        r = Add(%x, %nan)
        out = net_output(%r)
    """
    expect(compare(lines, "Add", "Sub"), CANNOT_TELL, "only NaN")


def test_without_outputs_the_ends_are_compared():
    expect(compare(f"{INPUTS}r = Relu(%x)", "Relu", "Tanh"), DIFFER, 'node "r"')


# Vendor ops and stripped weights

VENDOR = f"""{INPUTS}
    weights = const value "0x"
    sum = Maximum(%x, %weights)
    v = Vendor(%sum, %y) {{mode = 1}}
    out = net_output(%v)
"""


@pytest.mark.parametrize(
    ("edits", "verdict", "text"),
    [
        (("%x, %weights", "%weights, %x"), AGREE, 'by sampling:\n  graph "g", node "sum"'),
        (("mode = 1", "mode = 2"), DIFFER, "its attribute mode differs"),
        (("%sum, %y", "%y, %sum"), DIFFER, "other values"),
        (("Vendor", "Other"), DIFFER, "a Vendor before, and a Other after"),
        (("weights", "renamed"), CANNOT_TELL, "stripped"),
        (('"0x"', "[1.0, 2.0, 3.0, 4.0]"), CANNOT_TELL, "stripped"),
        (("    out =", "    more = Vendor(%x)\n    out ="), CANNOT_TELL, "may have effects"),
    ],
)
def test_vendor_ops_and_stripped_weights(edits, verdict, text):
    expect(compare(VENDOR, *edits), verdict, text)


# Variables and order

WRITES = f"""{INPUTS}
    old = identity(%w)
    first = assign(%w, %x) after(%old.done)
    second = AssignAdd(%w, %y) after(%first.done)
    new = identity(%w) after(%second.done)
    out = net_output(%old, %new)
"""


@pytest.mark.parametrize(
    ("edits", "text"),
    [
        ((" after(%old.done)", ""), 'no longer reads variable "w" before'),
        (("%y) after(%first.done)", "%y) after(%old.done)"), 'node "first"'),
        (("after(%second.done)", "after(%first.done)"), 'no longer reads variable "w" after'),
        (("(%w, %x)", "(%w, %y)"), 'variable "w", in graph "g", node "first"'),
        (("AssignAdd(%w, %y)", "Add(%w, %y)"), 'the write by graph "g", node "second" is gone'),
    ],
)
def test_writes_keep_their_values_and_order(edits, text):
    expect(compare(WRITES, *edits), DIFFER, text)


def test_more_order_is_fine_and_less_is_not():
    loose = WRITES.replace("%y) after(%first.done)", "%y) after(%old.done)")
    loose = loose.replace("after(%second.done)", "after(%second.done, %first.done)")
    expect(check(parsed(graph(loose)), parsed(graph(WRITES))), AGREE)
    expect(check(parsed(graph(WRITES)), parsed(graph(loose))), DIFFER, "ordering: ")


def test_a_write_that_did_not_run_must_not_run():
    lines = f"{INPUTS}init = assign(%w, %x)\nout = net_output(%y)"
    expect(compare(lines, "(%y)", "(%y) after(%init.done)"), DIFFER, "now also runs")


def test_order_gained_by_one_read_does_not_excuse_another():
    lines = f"""{INPUTS}
        set = assign(%w, %x)
        a = Neg(%w) after(%set.done)
        b = Neg(%w)
        out = net_output(%b, %a) after(%set.done)
    """
    report = compare(
        lines,
        "a = Neg(%w) after(%set.done)",
        "a = Neg(%w)",
        "b = Neg(%w)",
        "b = Neg(%w) after(%set.done)",
    )
    expect(report, DIFFER, "output 1")


@pytest.mark.parametrize("earlier", ["assign(%w, %x)", "identity(%w)"])
@pytest.mark.parametrize(("other_side", "verdict"), [("", DIFFER), (" after(%early.done)", AGREE)])
def test_order_through_a_merge_needs_every_branch(earlier, other_side, verdict):
    lines = f"""{INPUTS}
        early = {earlier}
        s = switch(%x, %p) : 4xf32; 4xf32
        a = Neg(%s) after(%early.done)
        b = Abs(%s.1){other_side}
        m = merge(%a, %b) : 4xf32; i32
        late = assign(%w, %m) after(%early.done)
        out = net_output(%early) after(%late.done)
    """.replace(
        "net_output(%early)", "net_output(%x)" if "assign" in earlier else "net_output(%early)"
    )
    expect(compare(lines, "%m) after(%early.done)", "%m)"), verdict)


@pytest.mark.parametrize(("name", "verdict"), [("a", DIFFER), ("b", AGREE)])
def test_handles_of_one_name_are_one_variable(name, verdict):
    lines = f"""{INPUTS}
        a = VarHandleOp {{shared_name = "a"}} : resource
        b = VarHandleOp {{shared_name = "{name}"}} : resource
        set = AssignVariableOp(%a, %x)
        get = ReadVariableOp(%b) after(%set.done)
        out = net_output(%get) after(%set.done)
    """
    expect(compare(lines, "(%b) after(%set.done)", "(%b)"), verdict)


@pytest.mark.parametrize(("writer", "verdict"), [("AssignAdd", AGREE), ("ScatterMax", CANNOT_TELL)])
def test_a_variable_may_be_stored_converted(writer, verdict):
    plain, packed = "1x3x2x2xf16, NCHW", "1x1x2x2x16xf16, NC1HWC0"
    before = f"""
        x = data index 0 : {plain}
        w = variable : {plain}
        set = {writer}(%w, %x) : {plain}
        read = trans_data(%set) : {packed}
        out = net_output(%read)
    """
    after = f"""
        x = data index 0 : {plain}
        w = variable {{original_desc = #ge.desc<!ge.tensor<{plain}>>}} : {packed}
        value = trans_data(%x) : {packed}
        set = {writer}(%w, %value) : {packed}
        out = net_output(%set)
    """
    expect(check(parsed(graph(before)), parsed(graph(after))), verdict)
    unmarked = re.sub(r" \{original_desc.*\}", "", after)
    expect(check(parsed(graph(before)), parsed(graph(unmarked))), DIFFER)


# Loops and subgraphs

LOOP = f"""{INPUTS}
    outside = identity(%w)
    hoisted = Enter(%outside) {{frame_name = "f", is_constant = true}}
    ref = RefEnter(%w) {{frame_name = "f", is_constant = true}}
    start = Enter(%x) after(%outside.done) {{frame_name = "f"}}
    head = merge(%start, %next) : 4xf32; i32
    test = ReduceAny(%head) : bool
    cond = LoopCond(%test) : bool
    s = switch(%head, %cond) : 4xf32; 4xf32
    inside = identity(%ref) after(%head.done)
    body = Mul(%s.1, %inside)
    set = AssignAdd(%ref, %body)
    next = NextIteration(%body) after(%set.done)
    exit = Exit(%s)
    last = identity(%w) after(%exit.done)
    out = net_output(%exit, %last)
"""


@pytest.mark.parametrize(
    ("edits", "verdict"),
    [
        (("%s.1, %inside", "%inside, %s.1"), AGREE),
        (("head", "renamed"), AGREE),
        (("Mul", "Add"), DIFFER),
        (("Enter(%x)", "Enter(%y)"), DIFFER),
        (("ReduceAny", "ReduceAll"), DIFFER),
        (("%s.1, %inside", "%s.1, %hoisted"), DIFFER),
        ((" after(%set.done)", ""), DIFFER),
        (("identity(%w) after(%exit.done)", "identity(%w)"), DIFFER),
        (('(%w) {frame_name = "f", is_constant = true}', '(%w) {frame_name = "f"}'), DIFFER),
    ],
)
def test_loops(edits, verdict):
    expect(compare(LOOP, *edits), verdict)


def parent(op, first, second):
    return f"""{INPUTS}
        yes = const value [true] : bool
        r = {op} subgraphs {{
          ge.graph "first" {{
            a = data index 0
            b = {first}
            ge.return %b
          }}
          ge.graph "second" {{
            a = data index 0
            b = {second}
            ge.return %b
          }}
        }}
        out = net_output(%r)
    """


@pytest.mark.parametrize("op", ["if(%p, %x)", "While(%x)"])
def test_changes_inside_subgraphs(op):
    lines = parent(op, "Relu(%a)", "Add(%a, %a)")
    expect(compare(lines, "%a", "%c", " a =", " c ="), AGREE)
    expect(compare(lines, "Add", "Mul"), DIFFER, 'graph "second", node "b"')


@pytest.mark.parametrize(
    ("condition", "inlined", "verdict"),
    [("yes", "Relu", AGREE), ("yes", "Tanh", DIFFER), ("p", "Relu", DIFFER)],
)
def test_an_if_may_be_inlined_on_a_constant(condition, inlined, verdict):
    before = graph(parent(f"if(%{condition}, %x)", "Relu(%a)", "Tanh(%a)"))
    after = graph(f"{INPUTS}r = {inlined}(%x)\nout = net_output(%r)")
    expect(check(parsed(before), parsed(after)), verdict)


def test_stripped_constants_of_one_name_are_not_one_value():
    lines = parent("if(%p, %x)", 'const value "0x"', 'const value "0x"')
    report = compare(lines, '"first"', '"was"', '"second"', '"first"', '"was"', '"second"')
    expect(report, CANNOT_TELL)


# Modules


def test_what_is_no_graph_is_not_compared():
    expect(check(ModuleOp([]), ModuleOp([])), CANNOT_TELL, "no graph")
    module = parsed(f"{graph(SUM)}\nbuiltin.module {{}}")
    expect(check(module, module), CANNOT_TELL, "builtin.module")


def test_a_checker_sees_changes_made_in_place():
    checker = Checker(module := parsed(graph(SUM)))
    expect(checker.compare(module), AGREE, "nothing has changed")
    *_, b, total, _ = root_graphs(module)[0].nodes()
    total.operands[0] = b.outputs[0]
    expect(checker.compare(module), DIFFER, "output 1")


# What GE's own passes make of the graphs in filecheck/transforms/miscompilations

WRONG_RESULTS = {
    "wrong-perm": (('"p"(%t)', '"p"(%x)'), "output 0"),
    "transpose-ordering": (
        ('"p"(%t)', '"p"(%x) after(%write.done)', "(%w) after(%t.done)", "(%w)"),
        "output 1",
    ),
    "transpose-is-output": (("ge.return %t, %p", "ge.return %p"), "2 outputs, and are 1"),
    "empty-dtypes": (('"out"(%e, %e.1)', '"out"(%e, %e)'), "output 1"),
    "empty-after-write": (
        ('ge.node SliceD "e"(%a) {offsets = [0], size = [0]}', 'ge.const "e" value "0x"'),
        'no longer waits for graph "empty_after_write", node "a"',
    ),
    "empty-in-branch": (('ge.node Relu "e"(%s.1)', 'ge.const "e" value "0x"'), "output 0"),
    "empty-stateful": (('ge.assign "a"(%w, %x)', 'ge.const "a" value "0x"'), 'variable "w"'),
    "empty-unknown-dim": (
        (
            'ge.node Relu "e"(%x) : !ge.tensor<0x?xf32>',
            'ge.const "e" value "0x" : !ge.tensor<0x0xf32>',
        ),
        "output 0",
    ),
    "result-returned-twice": (
        (
            "ge.return %r, %r",
            '%o.done = ge.net_output "o"(%r) : (x {_parent_node_index = 1}) -> ()',
        ),
        "output 0",
    ),
}


@pytest.mark.parametrize("name", WRONG_RESULTS)
def test_miscompilation_of_ge_is_caught(name):
    text, (edits, reason) = (SEEDS / f"{name}.mlir").read_text(), WRONG_RESULTS[name]
    expect(check(parsed(text), parsed(edited(text, edits))), DIFFER, reason)
    expect(check(parsed(text), apply_passes(parsed(text), *FIVE_PASSES)), AGREE)


def test_a_ref_that_orders_a_merge_is_caught():
    text = (SEEDS / "ref-before-merge.mlir").read_text()
    ref = '%r, %r.done = ge.variable "r"(%a) {ref_var_src_var_name = "w"} : !ge.tensor<2xf32>'
    wrong = edited(
        text, ("  %m, ", f"  {ref}\n  %m, ", '"m"(%s, %a)', '"m"(%s, %a) after(%r.done)')
    )
    expect(check(parsed(text), parsed(wrong)), DIFFER, "now depends on a branch")
    expect(check(parsed(text), apply_passes(parsed(text), "variable-prepare")), AGREE)


def test_a_push_that_is_left_unordered_is_caught():
    text = (SEEDS / "pushes-share-key.mlir").read_text()
    right = apply_passes(parsed(text), "resource-pair-add-control")
    wrong = edited(text, ('"aStackPop"(%s)', '"aStackPop"(%s) after(%StackPusha.done)'))
    expect(check(right, parsed(wrong)), DIFFER, 'node "aStackPush"')


@pytest.mark.parametrize(
    "numbers", [[], [3], range(5000), [*range(7, 3000), 4000], range(0, 5000, 2)]
)
def test_bit_sets_give_back_what_they_were_given(numbers):
    sets = BitSets()
    sets["key"] = bit_set(numbers)
    assert sets["key"] == sum(2**number for number in numbers)
