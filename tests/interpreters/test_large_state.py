"""A graph with gigabytes of variables is checked without running it whole."""

import pytest

from xdsl_ge.dialects.ge import GraphBuilder, tensor
from xdsl_ge.interpreters.check import Verdict, check
from xdsl_ge.interpreters.check.sampling.runner import Runner


def graph(size, op_type, **attributes):
    g = GraphBuilder()
    x, w = g.data("x", tensor([4], "f32")), g.variable("w", tensor([size], "f32"))
    inputs = [x, x] if op_type == "Add" else [x]
    g.output(g.op(op_type, "y", inputs, **attributes), g.op("Relu", "read", [w]))
    return g.module()


@pytest.mark.parametrize(("size", "is_run"), [(4, True), (2**27, False)])
@pytest.mark.parametrize(("factor", "verdict"), [(2.0, Verdict.AGREE), (2.1, Verdict.DIFFER)])
def test_a_changed_node_is_sampled_on_its_declared_shape(
    monkeypatch, size, is_run, factor, verdict
):
    runs, run = [], Runner.run
    monkeypatch.setattr(Runner, "run", lambda *given: runs.append(run(*given)))
    assert check(graph(size, "Add"), graph(size, "Muls", value=factor)).verdict is verdict
    assert bool(runs) == is_run
