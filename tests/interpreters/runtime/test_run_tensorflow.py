"""Training graphs leave the variables that TensorFlow leaves, before and after the passes."""

from importlib.util import find_spec

import numpy as np
import pytest
from support import FIVE_PASSES, apply_passes

from xdsl_ge.formats import load, parse_mlir, print_mlir
from xdsl_ge.interpreters import RunError, Session

if find_spec("tensorflow") is None:
    pytest.skip("needs the tf extra", allow_module_level=True)

from xdsl_ge.formats.tf.api import tf, v1

STEPS = [
    {"x": np.random.default_rng(step).standard_normal((4, 3), np.float32), "flag": step != 1}
    for step in range(4)
]


def imported(graph, tmp_path):
    (tmp_path / "g.pb").write_bytes(graph.as_graph_def().SerializeToString())
    return load(tmp_path / "g.pb")


def weights(name, *shape, resource=False):
    values = np.random.default_rng(len(name)).standard_normal(shape, np.float32) / 2
    return v1.Variable(values, name=name, use_resource=resource)


def minimize(optimizer, y):
    # Gating all gradients keeps TensorFlow's own result free of races.
    return optimizer.minimize(tf.reduce_mean(tf.square(y - 1)), gate_gradients=optimizer.GATE_GRAPH)


def dense(x, resource=False):
    hidden = tf.tanh(x @ weights("w", 3, 5, resource=resource))
    return tf.nn.bias_add(hidden, weights("bias", 5, resource=resource))


def momentum(x, flag):
    return minimize(v1.train.MomentumOptimizer(0.1, 0.9, use_nesterov=True), dense(x))


def adam(x, flag):
    return minimize(v1.train.AdamOptimizer(0.1), dense(x))


def resources(x, flag):
    table = weights("table", 4, 5, resource=True)
    rows = tf.stop_gradient(tf.gather(table, [3, 0, 0, 1]))
    return minimize(v1.train.AdamOptimizer(0.1), dense(x, resource=True) + rows)


def moving_average(x, flag):
    average, count = weights("average", 3), v1.Variable(0, name="count", use_resource=False)

    def update():
        step = v1.assign_sub(average, 0.1 * (average - tf.reduce_mean(x, 0)))
        with tf.control_dependencies([step, v1.assign_add(count, 1)]):
            return tf.identity(x)

    return minimize(v1.train.GradientDescentOptimizer(0.1), dense(tf.cond(flag, update, lambda: x)))


def while_loop(x, flag):
    w = weights("w", 3, 3)
    _, y = tf.while_loop(lambda i, y: i < 3, lambda i, y: (i + 1, tf.tanh(y @ w)), (0, x))
    return minimize(v1.train.MomentumOptimizer(0.1, 0.9), y)


def tensor_arrays(x, flag):
    w = weights("w", 3)
    y = tf.scan(lambda state, row: tf.tanh(state * w + row), x * w, tf.zeros(3))
    return minimize(v1.train.GradientDescentOptimizer(0.1), y)


def build(model):
    x, flag = v1.placeholder(tf.float32, [4, 3], "x"), v1.placeholder(tf.bool, [], "flag")
    return tf.group(model(x, flag), name="train"), v1.global_variables_initializer()


def trained(module, seed=None):
    session = Session(module, schedule_seed=seed)
    session.run({}, [], ["init"])
    for inputs in STEPS:
        session.run(inputs, [], ["train"])
    return session.variables()


@pytest.mark.parametrize(
    "model", [momentum, adam, resources, moving_average, while_loop, tensor_arrays]
)
def test_training(graph, tmp_path, model):
    train, init = build(model)
    with v1.Session() as session:
        session.run(init)
        for inputs in STEPS:
            session.run(train, {f"{name}:0": value for name, value in inputs.items()})
        expected = session.run({variable.op.name: variable for variable in v1.global_variables()})
    rewritten = imported(graph, tmp_path)
    apply_passes(rewritten, *FIVE_PASSES, "resource-pair-remove-control")
    optimized = apply_passes(imported(graph, tmp_path), "ge-optimize")
    for module in (imported(graph, tmp_path), parse_mlir(print_mlir(rewritten)), optimized):
        for seed in (None, 1, 2, 3):
            variables = trained(module, seed)
            assert variables.keys() == expected.keys()
            for name, value in expected.items():
                np.testing.assert_allclose(variables[name], value, 1e-4, 1e-6, strict=True)


def test_edge_from_push_to_pop_is_refused_with_advice(graph, tmp_path):
    build(while_loop)
    module = apply_passes(imported(graph, tmp_path), "resource-pair-add-control")
    with pytest.raises(RunError, match="crosses frames; run --resource-pair-remove-control"):
        trained(module)


def test_random_ops_follow_the_seed_and_not_the_schedule(graph, tmp_path):
    draws = (tf.random.uniform, tf.random.normal, tf.random.truncated_normal)
    names = [draw([2000]).op.name for draw in draws]
    module = imported(graph, tmp_path)
    session = Session(module)
    uniform, normal, truncated = first = session.run({}, names)
    assert 0 <= uniform.min() < uniform.max() < 1
    assert abs(truncated).max() <= 2 < abs(normal).max()
    assert np.array_equal(first, Session(module, schedule_seed=1).run({}, names))
    assert not np.array_equal(first, Session(module, input_seed=1).run({}, names))
    assert not np.array_equal(first, session.run({}, names))


def test_random_integers(graph, tmp_path):
    name = tf.random.uniform([100], 2, 5, tf.int32).op.name
    assert set(Session(imported(graph, tmp_path)).run({}, [name])[0]) == {2, 3, 4}


def test_tensor_lists_are_values(graph, tmp_path):
    raw, x, like = tf.raw_ops, tf.constant(np.float32([[1, 2], [3, 4]])), {"element_dtype": "float"}
    rows = raw.TensorListFromTensor(tensor=x, element_shape=[2])
    blank = raw.TensorListReserve(element_shape=-1, num_elements=3, **like)
    row = raw.TensorListGetItem(input_handle=rows, index=1, element_shape=-1, **like)
    filled = raw.TensorListSetItem(input_handle=blank, index=2, item=row)
    grown = raw.TensorListSetItem(
        input_handle=rows, index=3, item=row, resize_if_index_out_of_bounds=True
    )
    with tf.control_dependencies([filled]):
        results = [
            raw.TensorListStack(input_handle=each, element_shape=shape, **like)
            for each, shape in ((filled, [-1]), (blank, [4]), (rows, -1), (grown, -1))
        ]
    results += [raw.TensorListGetItem(input_handle=filled, index=0, element_shape=-1, **like)]
    results += [raw.TensorListLength(input_handle=grown)]
    outside = raw.TensorListSetItem(input_handle=rows, index=2, item=row)
    shapeless = raw.TensorListStack(input_handle=blank, element_shape=[-1], **like)
    with v1.Session() as session:
        expected = session.run(results)
    session = Session(imported(graph, tmp_path))
    for ours, theirs in zip(session.run({}, [y.name for y in results]), expected, strict=True):
        np.testing.assert_array_equal(ours, theirs, strict=True)
    with pytest.raises(RunError, match="index 2 is outside a list of 2"):
        session.run({}, [], [outside.op.name])
    with pytest.raises(RunError, match="shape of an unset element"):
        session.run({}, [shapeless.name])


def assert_runs_as_tensorflow(graph, tmp_path, results, failing):
    """`failing` has our complaint about each tensor that TensorFlow refuses."""
    module = imported(graph, tmp_path)
    with v1.Session() as session:
        expected = session.run(results)
        for complaint, tensor in failing.items():
            with pytest.raises(tf.errors.OpError):
                session.run(tensor)
            with pytest.raises(RunError, match=complaint):
                Session(module).run({}, [tensor.name])
    ours = Session(module).run({}, [y.name for y in results])
    for result, mine, theirs in zip(results, ours, expected, strict=True):
        np.testing.assert_array_equal(mine, theirs, result.name, strict=True)
    return module


def test_tensor_arrays_join_and_split(graph, tmp_path):
    raw, x = tf.raw_ops, tf.constant(np.arange(10, dtype=np.float32).reshape(5, 2))

    def array(size, dtype=tf.float32, **options):
        return tf.TensorArray(dtype, size, clear_after_read=False, **options)

    pieces = array(3, infer_shape=False).split(x, [2, 0, 3])
    forward = array(2).write(0, x).write(1, x)
    wide = raw.TensorArrayGradWithShape(
        handle=forward.handle, flow_in=forward.flow, shape_to_prepend=[3], source="wide"
    )
    results = [
        *raw.TensorArrayConcatV3(handle=pieces.handle, flow_in=pieces.flow, dtype=tf.float32),
        pieces.read(2),
        *tf.gradients(pieces.read(0) * 3, x),
        *tf.gradients(array(2).write(0, x).write(1, x * x).concat() ** 2, x),
        array(0, dynamic_size=True).split(x[:4], [2, 2]).stack(),
        array(0, element_shape=[None, 2]).concat(),
        array(3).write(1, x).concat(),
        array(2, element_shape=[2]).stack(),
        array(1, tf.string).write(0, [b"a"]).concat(),
        raw.TensorArrayReadV3(handle=wide[0], index=1, flow_in=wide[1], dtype=tf.float32),
    ]
    failing = {
        "do not add up": array(2).split(x, v1.placeholder_with_default([2, 2], None)).flow,
        "do not fill": array(3, infer_shape=False).split(x, [2, 3]).flow,
        "before it has a value": array(2, infer_shape=False).write(0, x).concat(),
        "static element_shape_except0": array(0).concat(),
    }
    module = assert_runs_as_tensorflow(graph, tmp_path, results, failing)
    assert "framework_op TensorArray" not in print_mlir(module)


def test_tensor_lists_grow_join_and_split(graph, tmp_path):
    raw, like = tf.raw_ops, {"element_dtype": tf.float32}
    x = tf.constant(np.arange(6, dtype=np.float32).reshape(3, 2))

    def stacked(items):
        return raw.TensorListStack(input_handle=items, element_shape=-1, **like)

    def joined(items, shape, lengths=()):
        lengths = np.int64(lengths)
        return raw.TensorListConcatV2(
            input_handle=items, element_shape=shape, leading_dims=lengths, **like
        )

    def scattered(count):
        return raw.TensorListScatterV2(
            tensor=x, indices=[3, 0, 1], element_shape=[2], num_elements=count
        )

    empty = raw.EmptyTensorList(element_shape=[-1, 2], max_num_elements=1, **like)
    one = raw.TensorListPushBack(input_handle=empty, tensor=x)
    longer = raw.TensorListResize(input_handle=one, size=2)
    rest, last = raw.TensorListPopBack(input_handle=longer, element_shape=[4, 2], **like)
    pieces = raw.TensorListSplit(tensor=x, element_shape=-1, lengths=[1, 0, 2])
    sparse = raw.TensorListScatter(tensor=x, indices=[4, 0, 2], element_shape=[2])
    more = raw.TensorListScatterIntoExistingList(input_handle=sparse, tensor=-x, indices=[0, 5, 1])
    results = [
        *map(stacked, (rest, sparse, more, scattered(-1), scattered(6))),
        last,
        raw.TensorListGather(input_handle=sparse, indices=[4, 1, 4], element_shape=-1, **like),
        *raw.TensorListConcat(input_handle=pieces, **like),
        *joined(empty, -1),
        *joined(longer, [-1, 2], [3, 1]),
        *joined(longer, -1),
        *joined(sparse, -1),
        *[raw.TensorListElementShape(input_handle=h, shape_type=tf.int64) for h in (one, pieces)],
    ]
    failing = {
        "is full": stacked(raw.TensorListPushBack(input_handle=one, tensor=x)),
        "is empty": raw.TensorListPopBack(input_handle=empty, element_shape=-1, **like)[1],
        "outside a list of 3": stacked(scattered(3)),
        "length of an unset": joined(raw.TensorListResize(input_handle=pieces, size=4), -1)[0],
    }
    assert_runs_as_tensorflow(graph, tmp_path, results, failing)


def test_assert(graph, tmp_path):
    check = tf.raw_ops.Assert(condition=v1.placeholder(tf.bool, [], "ok"), data=["too big:", 7])
    session = Session(imported(graph, tmp_path))
    assert session.run({"ok": True}, [], [check.name]) == []
    with pytest.raises(RunError, match="the assertion fails: too big: 7"):
        session.run({"ok": False}, [], [check.name])
