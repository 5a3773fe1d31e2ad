"""What spares the check work does not hide a fault."""

import pytest
from graph_pairs import AGREE, DIFFER, edited, expect, graph, parsed

from xdsl_ge.interpreters.check import Checker, check
from xdsl_ge.interpreters.check.sampling.runs import Runs

LIMITED = """
    x# = data index # : 2x20xf32
    k# = const value [{limit}] : {shape}f32
    y# = Minimum(%x#, %k#) : 2x20xf32
"""
MIRRORED = """
    x# = data index # : 2x20xf32
    k# = const value [{negative}] : {shape}f32
    n# = Neg(%x#) : 2x20xf32
    m# = Maximum(%n#, %k#) : 2x20xf32
    y# = Neg(%m#) : 2x20xf32
"""


def layers(layer, count, is_weight, edits=()):
    """A weight differs from layer to layer. The edits are for the last layer."""
    parts = []
    for index in range(count):
        numbers = [50.0 + index + place / 4 for place in range(20)] if is_weight else [1000.0]
        limit, negative = (", ".join(str(sign * x) for x in numbers) for sign in (1, -1))
        text = layer.format(limit=limit, negative=negative, shape="20x" * is_weight)
        parts.append(edited(text, edits * (index == count - 1)).replace("#", str(index)))
    outputs = ", ".join(f"%y{index}" for index in range(count))
    return parsed(graph("".join(parts) + f"out = net_output({outputs})"))


@pytest.mark.parametrize(("is_weight", "share"), [(False, 0.2), (True, 0.5)])
def test_a_later_layer_takes_fewer_trials(is_weight, share):
    def steps(count):
        made = []
        checker = Checker(layers(LIMITED, count, is_weight), lambda: made.append(None))
        expect(checker.compare(layers(MIRRORED, count, is_weight)), AGREE)
        return len(made)

    assert steps(3) - steps(2) < share * steps(1)


@pytest.mark.parametrize(
    ("is_weight", "edits"), [(False, ("-1000.0", "-1001.0")), (True, ("-53.25", "-53.0"))]
)
def test_a_later_layer_may_differ_for_rare_values(is_weight, edits):
    after = layers(MIRRORED, 3, is_weight, edits)
    expect(check(layers(LIMITED, 3, is_weight), after), DIFFER)


@pytest.mark.parametrize(("op", "verdict"), [("Relu", AGREE), ("Relu6", DIFFER)])
def test_a_later_layer_may_have_another_op(op, verdict):
    before = "x# = data index #\nn# = Neg(%x#)\nr# = Sub(%x#, %n#)\ny# = Abs(%r#)\n"
    after = "x# = data index #\na# = Abs(%x#)\nr# = Relu(%a#)\ny# = Add(%r#, %a#)\n"
    expect(check(layers(before, 3, False), layers(after, 3, False, ("Relu", op))), verdict)


def test_a_dim_that_is_not_picked_asks_for_no_long_run(monkeypatch):
    lines = """
        x = data index 0 : ?x3xf32
        zero = const value [0] : i32
        s = Shape(%x) : 2xi32
        n = GatherV2(%s, %zero, %zero) : i32
        r = Add(%n, %n) : i32
        out = net_output(%r)
    """
    after = edited(lines, ("r = Add(%n, %n)", "two = const value [2] : i32\nr = Mul(%n, %two)"))
    lengths = []
    monkeypatch.setattr(Runs, "at_length", lambda self, length: lengths.append(length) or [])
    expect(check(parsed(graph(lines)), parsed(graph(after))), AGREE)
    assert not lengths
