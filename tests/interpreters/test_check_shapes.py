"""The shapes of samples behind loops, branches and ops without a kernel."""

import pytest
from graph_pairs import AGREE, CANNOT_TELL, DIFFER, compare, edited, expect

START = """
    x = data index 0 : ?x4xf32
    p = data index 1 : bool
    one = const value [1] : i32
    four = const value [4] : i32
    five = const value [5] : i32
"""
DIMS = """
    dims = Shape(%y) : 2xi32
    width = GatherV2(%dims, %one, %zero) : i32
    zero = const value [0] : i32
    given = Shape(%x) : 2xi32
    out = net_output(%width, %dims)
"""
SAME, WIDER = "Neg(%a)", "ConcatD(%a, %a) {concat_dim = 1}"
LONGER = "ConcatD(%a, %a) {concat_dim = 0}"
AS_NUMBER, AS_DIMS_OF_INPUT = ("(%width,", "(%four,"), (", %dims)", ", %given)")


def frame(step):
    """What the step gives reaches the result only in the second round."""
    return f"""
        go = Enter(%p) {{frame_name = "f", is_constant = true}} : bool
        start = Enter(%x) {{frame_name = "f"}} : ?x?xf32
        first = merge(%start, %next_first) : ?x?xf32; i32
        second = merge(%start, %next_second) : ?x?xf32; i32
        s = switch(%first, %go) : ?x?xf32; ?x?xf32
        t = switch(%second, %go) : ?x?xf32; ?x?xf32
        a = identity(%s.1) : ?x?xf32
        b = {step} : ?x?xf32
        next_first = NextIteration(%b) : ?x?xf32
        next_second = NextIteration(%a) : ?x?xf32
        y = Exit(%t) : ?x?xf32
    """


def subgraph(name, step, index=0, type="?x?xf32"):
    return f"""ge.graph "{name}" {{
        a = data index {index} : ?x?xf32
        b = {step} : {type}
        ge.return %b
    }}"""


def while_loop(step, name="y", start="%x"):
    return f"""
        {name} = While({start}) : ?x?xf32 subgraphs {{
          {subgraph(f"{name}_test", "Vendor(%a) {_stateless = true}", type="bool")}
          {subgraph(f"{name}_body", step)}
        }}
    """


def for_loop(step):
    return f"""
        y = For(%one, %four, %one, %x) : ?x?xf32 subgraphs {{
          {subgraph("body", step, 1)}
        }}
    """


def branches(step):
    return f"""
        y = if(%p, %x) : ?x?xf32 subgraphs {{
          {subgraph("then", SAME)}
          {subgraph("else", step)}
        }}
    """


def switch(step):
    return f"""
        s = switch(%x, %p) : ?x?xf32; ?x?xf32
        a = identity(%s.1) : ?x?xf32
        b = {step} : ?x?xf32
        y = merge(%s, %b) : ?x?xf32; i32
    """


@pytest.mark.parametrize("control", [frame, while_loop, for_loop, switch])
@pytest.mark.parametrize(
    ("step", "edits", "verdict"),
    [
        (SAME, AS_NUMBER, AGREE),
        (LONGER, AS_NUMBER, AGREE),
        (WIDER, AS_NUMBER, DIFFER),
        (SAME, ("(%width,", "(%five,"), DIFFER),
        (SAME, AS_DIMS_OF_INPUT, AGREE),
        (LONGER, AS_DIMS_OF_INPUT, DIFFER),
    ],
)
def test_dims_that_hold_on_every_path(control, step, edits, verdict):
    expect(compare(START + control(step) + DIMS, *edits), verdict)


@pytest.mark.parametrize(("step", "verdict"), [(LONGER, AGREE), (WIDER, DIFFER)])
def test_dims_that_hold_in_both_branches_of_an_if(step, verdict):
    lines = START + branches(step) + DIMS
    unknown = edited(lines, ("p = data index 1", "p = Vendor(%x) {_stateless = true}"))
    expect(compare(unknown, *AS_NUMBER), verdict)


@pytest.mark.parametrize(("width", "verdict"), [(4, AGREE), (8, DIFFER)])
def test_dims_inside_loops_with_equal_bodies(width, verdict):
    step = "Reshape(%a, %to) : ?x?xf32\nto = Shape(%a) : 2xi32\nunused = Neg(%a)"
    loops = while_loop(step, "u") + while_loop(step, "y", "%z")
    lines = f"{START}z = data index 2 : ?x{width}xf32{loops}out = net_output(%u, %y)"
    expect(compare(lines, "Shape(%a)", "const value [-1, 4]"), verdict)


@pytest.mark.parametrize(("op", "verdict"), [("IsVariableInitialized", AGREE), ("Vendor", DIFFER)])
def test_the_rank_that_an_op_with_state_gives(op, verdict):
    lines = f"""
        w = variable
        set = {op}(%w) : *xbool
        all = Pack(%set, %set) {{N = 2}} : *xbool
        flat = const value [-1] : 1xi32
        r = Reshape(%all, %flat) : ?xbool
        out = net_output(%r)
    """
    expect(compare(lines, "Reshape(%all, %flat)", "identity(%all)"), verdict)


# No search finds sizes that fit dy, but dx has the shape that it is told.
TOLD = """
    x = data index 0 : ?x?x?x2xf32
    queue = Vendor(%x) {_stateless = true} : *xf32
    odd = const value [7, 11, 13, -1] : 4xi32
    dy = Reshape(%queue, %odd) : ?x?x?x?xf32
    dims = Shape(%x) : 4xi32
    dx = Reshape(%dy, %dims) : ?x?x?x?xf32
    size = Size(%x) : i32
    all = Pack(%size) {N = 1} : 1xi32
    flat = const value [-1] : 1xi32
    r = Reshape(%dx, %all) : ?xf32
    out = net_output(%r)
"""


def test_an_op_has_the_shape_that_it_is_told():
    expect(compare(TOLD, "%dx, %all", "%dx, %flat"), AGREE)
    for wrong in (("%dx, %all", "%x, %flat"), ("%dx, %all", "%dx, %flat", "[-1] :", "[16] :")):
        assert compare(TOLD, *wrong).verdict is not AGREE


def test_an_op_whose_shape_rests_on_its_data_is_not_cut_off_from_it():
    lines = TOLD.replace("dx = Reshape", "dx = Tile")
    expect(compare(lines, "%dx, %all", "%dx, %flat"), CANNOT_TELL)


def test_a_long_chain_on_a_value_of_unknown_rank():
    steps = "\n".join(f"v{i + 1} = Neg(%v{i}) : *xf32" for i in range(30))
    lines = f"v0 = Vendor() {{_stateless = true}} : *xf32\n{steps}\nout = net_output(%v30)"
    expect(compare(lines, "(%v30)", "(%v0)"), AGREE)
    expect(compare(lines.replace("v30 = Neg", "v30 = Abs"), "(%v30)", "(%v0)"), DIFFER)
