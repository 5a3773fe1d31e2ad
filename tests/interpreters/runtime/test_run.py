"""What graphs mean, on small ones, and the files that ge-run reads and writes."""

import numpy as np
import pytest
from nodes_run import NodesRun
from support import PROJECT, apply_passes, run
from xdsl.utils.exceptions import DiagnosticException

from xdsl_ge.dialects.ge import GraphBuilder, tensor
from xdsl_ge.formats import load, save
from xdsl_ge.interpreters import RunError, Session
from xdsl_ge.tools.progress import Progress

INT, BOOL, HANDLE = tensor([], "i32"), tensor([], "bool"), tensor([2], "resource")
SCHEDULES = [None, *range(12)]


def outcomes(module, inputs=None, fetches=None, **variables):
    """The distinct results over many schedules."""
    found = set()
    for seed in SCHEDULES:
        session = Session(module, schedule_seed=seed)
        for name, value in variables.items():
            session.set_variable(name, value)
        found.add(tuple(result.item() for result in session.run(inputs, fetches)))
    return found


def switch(g, name, value, condition, kind="Switch"):
    return g.node(kind, name, [value, condition], [value.type] * 2).outputs


def loop(g, name, start, limit, body):
    """`x = start; while x < limit: x = body(x, invariant)`, as TensorFlow 1 builds it."""

    def invariant(value):
        label = f"{name}/{value.op.node_name}"
        return g.op("Enter", label, [value], frame_name=name, is_constant=True)

    entered = g.op("Enter", f"{name}/enter", [start], frame_name=name)
    merged = g.op("Merge", f"{name}/merge", [entered, entered])
    less = g.op("Less", f"{name}/less", [merged, invariant(limit)], BOOL)
    last, current = switch(g, f"{name}/switch", merged, g.op("LoopCond", f"{name}/go", [less]))
    merged.op.operands[1] = g.op("NextIteration", f"{name}/next", [body(current, invariant)])
    return g.op("Exit", f"{name}/exit", [last])


def subgraph(name, count, body):
    g = GraphBuilder(name)
    return g.returns(*body(g, *[g.data(f"{name}/{i}", INT) for i in range(count)]))


def scaled(name, factor):
    return subgraph(name, 1, lambda g, x: [g.op("Mul", "y", [x, g.const("k", INT, [factor])])])


@pytest.fixture
def g():
    return GraphBuilder("g")


def test_only_what_is_needed_runs(g):
    x, first = g.data("x", INT), g.node("NoOp", "first")
    g.op("Neg", "y", [x], after=[first])
    g.op("Mystery", "unused", [g.data("missing", INT)])
    ran = NodesRun()
    session = Session(g.module(), instrumentation=ran)
    assert session.run({"x": 2}, ["y"]) == [-2]
    assert [node.node_name for node in ran.nodes] == ["first", "y"]


def test_fed_node_needs_no_kernel_even_for_its_control_edges(g):
    mystery = g.op("Mystery", "m", [g.data("x", INT)])
    g.op("Neg", "y", [mystery], after=[mystery.op])
    assert Session(g.module()).run({"m": 2}, ["y", "m"], ["m"]) == [-2, 2]


@pytest.mark.parametrize("is_nested", [False, True])
def test_missing_kernel_is_named_before_anything_runs(g, is_nested):
    x = g.const("x", INT, [1])
    if is_nested:
        body = subgraph("body", 1, lambda g, x: [g.op("Mystery", "m", [x])])
        g.output(*g.node("PartitionedCall", "call", [x], [INT], subgraphs=[body]).outputs)
    else:
        g.output(g.op("Mystery", "m", [x]))
    ran = NodesRun()
    with pytest.raises(RunError, match='"m": no kernel runs Mystery'):
        Session(g.module(), instrumentation=ran).run()
    assert not ran.nodes


@pytest.mark.parametrize(("order", "seen"), [("read", {1}), ("write", {5}), (None, {1, 5})])
def test_control_edge_decides_what_a_reader_sees(g, order, seen):
    w, five = g.variable("w", INT), g.const("five", INT, [5])
    if order == "read":
        read = g.op("Identity", "read", [w])
        write = g.op("Assign", "write", [w, five], after=[read.op])
    else:
        write = g.op("Assign", "write", [w, five])
        read = g.op("Identity", "read", [w], after=[write.op] if order else [])
    g.output(read, after=[write.op])
    assert outcomes(g.module(), w=1) == {(value,) for value in seen}


def test_variables_last_from_run_to_run(g):
    w, one = g.variable("w", INT), g.const("one", INT, [1])
    add = g.node("AssignAdd", "add", {"ref": w, "value": one}, {"ref": INT})
    g.output(
        *g.node("AssignAdd", "again", {"ref": add.outputs[0], "value": one}, {"ref": INT}).outputs
    )
    module = g.module()
    for passes in ([], ["variable-prepare"]):
        session = Session(apply_passes(module, *passes))
        with pytest.raises(RunError, match='variable "w" is read before it has a value'):
            session.run()
        assert [session.run({"w": 10}), session.run()] == [[12], [14]]
        assert session.variables() == {"w": 14}
    with pytest.raises(RunError, match='no variable is named "ww"; did you mean "w"'):
        session.set_variable("ww", 1)


def test_variable_ref_stores_into_its_variable(g):
    g.variable("w", INT)
    g.op("Variable", "ref", [g.const("five", INT, [5])], ref_var_src_var_name="w")
    session = Session(g.module())
    session.run({"w": 1}, [], ["ref"])
    assert session.variables() == {"w": 5}


def test_stack_is_last_in_first_out(g):
    stack, steps = g.op("Stack", "stack", [g.data("size", INT)], HANDLE), []
    for i in (1, 2):
        element = g.const(f"c{i}", INT, [i])
        steps.append(g.node("StackPush", f"push{i}", [stack, element], after=steps[-1:]))
    for i in (1, 2, 3):
        steps.append(g.node("StackPop", f"pop{i}", [stack], [INT], after=steps[-1:]))
    module = g.module()
    assert outcomes(module, {"size": 2}, ["pop1", "pop2"]) == {(2, 1)}
    with pytest.raises(RunError, match='"pop3": the stack is empty'):
        Session(module).run({"size": 2}, ["pop3"])
    with pytest.raises(RunError, match='"push2": the stack is full'):
        Session(module).run({"size": 1}, ["pop1"])


def test_dead_branch_neither_writes_nor_gives_values(g):
    w = g.variable("w", INT)
    no, yes = switch(g, "switch", g.data("x", INT), g.data("p", BOOL))
    write = g.op("Assign", "write", [w, yes])
    g.node("Merge", "merge", [g.op("Neg", "neg", [no]), write], [INT, INT])
    g.op("Identity", "read", [w], after=[g.node("ControlTrigger", "always", after=[write.op])])
    module, fetches = g.module(), ["merge", "merge:1", "read"]
    assert outcomes(module, {"x": 3, "p": False}, fetches, w=0) == {(-3, 0, 0)}
    assert outcomes(module, {"x": 3, "p": True}, fetches, w=0) == {(3, 1, 3)}
    with pytest.raises(RunError, match=r'"neg": .* a branch that was not taken'):
        Session(module).run({"x": 3, "p": True}, ["neg"])


@pytest.mark.parametrize(("is_taken", "x", "y"), [(True, 1, 31), (True, 40, 40), (False, 1, -1)])
def test_nested_loops_in_a_branch(g, is_taken, x, y):
    """The inner loop counts up to twice the outer one's value, which then gains 1."""
    no, yes = switch(g, "switch", g.data("x", INT), g.data("p", BOOL))
    one = g.const("one", INT, [1])

    def outer_body(value, invariant):
        step, twice = invariant(one), g.op("Add", "twice", [value, value])
        inner = loop(g, "inner", value, twice, lambda v, inv: g.op("Add", "up", [v, inv(step)]))
        return g.op("Add", "more", [inner, step])

    result = loop(g, "outer", yes, g.const("limit", INT, [20]), outer_body)
    g.output(g.op("Merge", "merge", [g.op("Neg", "neg", [no]), result]))
    assert outcomes(g.module(), {"x": x, "p": is_taken}) == {(y,)}


def test_values_inside_a_loop_are_out_of_reach(g):
    x, limit = g.const("x", INT, [1]), g.const("limit", INT, [5])
    g.output(loop(g, "loop", x, limit, lambda value, _: g.op("Add", "twice", [value, value])))
    session = Session(g.module())
    assert session.run({"x": 3}) == [6]
    with pytest.raises(RunError, match=r'"twice": .* inside a loop'):
        session.run({}, ["twice"])
    with pytest.raises(RunError, match=r'"twice": .* inside a loop'):
        session.run({"twice": 9})


@pytest.mark.parametrize(
    ("kind", "selector", "y"),
    [("If", 1, 2), ("If", 0, 3), ("Case", 0, 2), ("Case", 1, 3), ("Case", -1, 3), ("Case", 7, 3)],
)
def test_branches(g, kind, selector, y):
    inputs, branches = [g.data("s", INT), g.const("x", INT, [1])], [scaled("a", 2), scaled("b", 3)]
    g.output(*g.node(kind, "branch", inputs, [INT], subgraphs=branches).outputs)
    module = g.module()
    assert outcomes(module, {"s": selector}) == {(y,)}
    assert outcomes(apply_passes(module, "subgraph-io-mapping"), {"s": selector}) == {(y,)}


@pytest.mark.parametrize(("n", "expected"), [(5, (8, 10, 50)), (0, (1, 0, 0))])
def test_while_for_and_call(g, n, expected):
    limit, zero, one = g.data("n", INT), g.const("zero", INT, [0]), g.const("one", INT, [1])
    condition = subgraph("cond", 2, lambda g, x, n: [g.op("Less", "less", [x, n], BOOL)])
    double = subgraph("double", 2, lambda g, x, n: [g.op("Add", "y", [x, x]), n])
    power = g.node("While", "while", [one, limit], [INT, INT], subgraphs=[condition, double])
    add = subgraph("add", 2, lambda g, i, total: [g.op("Add", "y", [i, total])])
    total = g.node("For", "for", [zero, limit, one, zero], [INT], subgraphs=[add]).outputs
    call = g.node("PartitionedCall", "call", total, [INT], subgraphs=[scaled("five", 5)])
    g.output(power.outputs[0], *total, *call.outputs)
    assert outcomes(g.module(), {"n": n}) == {expected}


def test_subgraph_writes_the_variable_that_it_is_given(g):
    body = subgraph("body", 2, lambda g, w, x: [g.op("Assign", "write", [w, x]).op.inputs[1]])
    inputs = [g.variable("w", INT), g.const("five", INT, [5])]
    call = g.node("StatefulPartitionedCall", "call", inputs, [INT], subgraphs=[body])
    g.output(g.op("Identity", "read", inputs[:1], after=[call]))
    assert outcomes(g.module(), w=0) == {(5,)}


def test_view_sees_the_same_bytes(g):
    grid = tensor([2, 2], "i32")
    y = g.op("Neg", "y", [g.data("x", tensor([4], "f32"))], grid)
    y.op.set_input_port(0, y.op.input_ports[0]._replace(type=grid))
    x = np.array([1, 2, 3, 4], np.int32).view(np.float32)
    assert Session(g.module()).run({"x": x}, ["y"])[0].tolist() == [[-1, -2], [-3, -4]]


@pytest.mark.parametrize("kind", ["Identity", "Switch", "Merge"])
def test_a_node_that_hands_a_value_on_goes_by_its_view(g, kind):
    grid = tensor([2, 2], "f32")
    conditions = [g.const("c", np.array(False))] if kind == "Switch" else []
    inputs = [g.data("x", tensor([4], "f32")), *conditions]
    node = g.node(kind, "y", inputs, [grid] * len(inputs))
    node.set_input_port(0, node.input_ports[0]._replace(type=grid))
    assert Session(g.module()).run({"x": [1, 2, 3, 4]}, ["y:0"])[0].tolist() == [[1, 2], [3, 4]]


@pytest.mark.parametrize("value", [1.5, 2**40, [1], "1", 1j])
def test_input_that_would_change_is_refused(g, value):
    g.data("x", INT)
    session = Session(g.module())
    assert session.run({"x": 2.0}, ["x"]) == [2]
    with pytest.raises(RunError, match='"x": it takes'):
        session.run({"x": value}, ["x"])


def test_random_inputs_follow_the_seed():
    module = load(PROJECT / "examples/assign.mlir")
    a, b, c = (Session(module, input_seed=seed).run()[0].tolist() for seed in (1, 1, 2))
    assert a == b != c
    with pytest.raises(DiagnosticException, match='"x": this input has no value'):
        Session(module).run()


@pytest.mark.parametrize("dtype", ["f16", "bf16"])
def test_uniform_values_do_not_round_up_to_one(g, dtype):
    shape = g.const("shape", np.int32([20_000]))
    g.output(g.op("RandomUniform", "draw", [shape], tensor([20_000], dtype)))
    (values,) = Session(g.module()).run()
    assert 0.99 < values.astype(float).max() < 1


def test_command_keeps_any_name_in_order(g, tmp_path):
    x = g.data("a=b:0", INT)
    values = [g.op("Neg", name, [x]) for name in ("z/../y", "file", "file_1", "/allow_pickle")]
    g.output(*values, values[1])
    save(g.module(), tmp_path / "g.mlir")
    np.save(tmp_path / "k=1.npy", 3)
    result = run("ge-run", "g.mlir", "--input", "a=b:0=k=1.npy", "-o", "out.npz", cwd=tmp_path)
    assert (result.returncode, result.stdout, result.stderr) == (0, "", "")
    with np.load(tmp_path / "out.npz") as out:
        assert out.files == ["z/../y", "file", "file_1", "/allow_pickle", "file_2"]
        assert [out[name] for name in out.files] == [-3] * 5


@pytest.mark.parametrize(
    ("is_terminal", "quiet_seconds", "is_shown"),
    [(True, 0, True), (True, float("inf"), False), (False, 0, False)],
)
def test_progress_appears_late_and_leaves_no_trace(
    monkeypatch, capsys, is_terminal, quiet_seconds, is_shown
):
    monkeypatch.setattr("sys.stderr.isatty", lambda: is_terminal)
    monkeypatch.setattr(Progress, "QUIET_SECONDS", quiet_seconds)
    with Progress("ge-run", "nodes run") as progress:
        progress.stage = "init"
        progress.count()
    line = "ge-run: init, 1 nodes run"
    assert capsys.readouterr().err == (f"{line}\r{' ' * len(line)}\r" if is_shown else "")
