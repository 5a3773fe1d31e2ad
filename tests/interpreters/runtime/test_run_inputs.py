"""What reaches a kernel: operands by port, defaults, files, narrow floats and random indices."""

import numpy as np
import pytest

from xdsl_ge.dialects import ops
from xdsl_ge.dialects.ge import DenseAttr, DType, GraphBuilder, tensor
from xdsl_ge.formats import load, parse_mlir, save
from xdsl_ge.interpreters import RunError, Session, kernel
from xdsl_ge.interpreters.kernels.registry import KERNELS
from xdsl_ge.tools import ge_inspect, ge_run

PAIR = tensor([2], "f32")


def run_with_ports(kind, ports, operands="%a, %b"):
    module = parse_mlir(f"""ge.graph "g" {{
      %a, %a.done = ge.const "a" value [1, 0, 0, 1] : !ge.tensor<2x2xi32>
      %b, %b.done = ge.const "b" value [7, 9] : !ge.tensor<2xi32>
      %y, %y.done = ge.node {kind} "y"({operands}) : ({ports}) -> (y: !ge.tensor<2x2xi32>)
      ge.return %y
    }}""")
    return Session(module).run()[0].tolist()


@pytest.mark.parametrize(
    ("kind", "ports", "operands", "message"),
    [
        ("MatMulV2", "x1, x2, unset bias, offset_w", "%a, %a, %b", "offset_w is not supported"),
        ("MatMulV2", "x1, unset x2, bias", "%a, %a", "it needs the input x2"),
        ("AddN", "x0, unset x1, x2", "%a, %a", "it needs the input x"),
        ("Equal", "x1, unset x2", "%a", "it needs the input x2"),
        ("AssignAdd", "unset ref, value", "%a", "it needs the input ref"),
        ("Enter", "unset x, other", "%a", "no kernel runs Enter without its input x"),
    ],
)
def test_an_unset_port_shifts_nothing(kind, ports, operands, message):
    with pytest.raises(RunError, match=f'node "y": ({kind}: )?{message}$'):
        run_with_ports(kind, ports, operands)


def test_unset_ports_at_the_end_are_no_obstacle():
    ports = "x1, x2, bias, unset offset_w"
    assert run_with_ports("MatMulV2", ports, "%a, %a, %b") == [[8, 9], [7, 10]]


@pytest.mark.parametrize(
    ("function", "ports", "expected"),
    [
        (lambda call, x, scale=None, shift=None: x + shift, "x, unset scale, shift", [8, 9]),
        (lambda call, x, scale, shift: x * scale, "x, scale, unset shift", [7, 0]),
        (lambda call, x, scale: x * scale, "x, scale, unset shift", [7, 0]),
    ],
)
def test_a_users_kernel_gets_its_inputs_by_port(function, ports, expected):
    kernel("Affine")(function)
    try:
        assert run_with_ports("Affine", ports)[0] == expected
    finally:
        del KERNELS["Affine"]


def test_values_that_do_not_fit_are_named_without_pythons_words():
    g = GraphBuilder("g")
    g.output(g.op("Add", "y", [g.data("a", tensor([-1], "f32")), g.data("b", PAIR)]))
    with pytest.raises(RunError, match=r'"y": Add cannot run: the shapes \[3\] and \[2\] do not'):
        Session(g.module()).run({"a": [1, 2, 3], "b": [1, 2]})


def test_missing_kernels_are_counted_by_type():
    g = GraphBuilder("g")
    x = g.data("x", PAIR)
    g.op("Unneeded", "unneeded", [x])
    for index, kind in enumerate(["Rare", "Common", "Relu", "Common"]):
        x = g.op(kind, f"n{index}", [x])
    g.output(x)
    with pytest.raises(RunError) as error:
        Session(g.module()).run()
    assert str(error.value).splitlines() == [
        "no kernel runs 3 nodes:",
        '     2 Common, first in graph "g", node "n1"',
        '     1 Rare, first in graph "g", node "n0"',
    ]


def test_a_default_serves_until_the_input_is_fed():
    g = GraphBuilder()
    g.output(g.op("Data", "x", [], PAIR, default_value=DenseAttr.of(PAIR, [3, 4])))
    session = Session(g.module(), input_seed=0)
    assert session.run()[0].tolist() == [3, 4]
    assert session.run({"x": [1, 2]})[0].tolist() == [1, 2]


def test_a_file_constant_runs_from_the_file_beside_its_model(tmp_path):
    g = GraphBuilder("g")
    g.output(g.op("FileConstant", "w", [], PAIR, location="w.bin", offset=4, length=8))
    save(g.module(), tmp_path / "m.mlir")
    session = Session(load(tmp_path / "m.mlir"))
    with pytest.raises(RunError, match=r'^graph "g", node "w": external data "w.bin" is not there'):
        session.run()
    np.array([1, 2, 3], np.float32).tofile(tmp_path / "w.bin")
    assert session.run()[0].tolist() == [2, 3]


def onnx_op(g, op, name, inputs, type, **attributes):
    pytest.importorskip("onnxruntime")
    kind = op if "::" in op else f"ai.onnx::21::{op}"
    return g.op("FrameworkOp", name, inputs, type, original_type=kind, **attributes)


@pytest.mark.parametrize("shape", [[], [0], [2, 2]])
@pytest.mark.parametrize(
    ("number", "declared"),
    [(16, "bf16"), (17, "f8E4M3FN"), (17, "undefined"), (18, "undefined"), (19, "f8E5M2")],
)
def test_narrow_floats_are_numbers_and_not_their_bits(number, declared, shape):
    g = GraphBuilder()
    x = g.data("x", tensor(shape, "f32"))
    narrow = onnx_op(g, "Cast", "narrow", [x], tensor(shape, declared), to=number)
    g.output(narrow, onnx_op(g, "Cast", "wide", [narrow], x.type, to=1))
    given = np.resize(np.array([1, -2, 0.5, 3], np.float32), shape)
    for result in Session(g.module()).run({"x": given}):
        np.testing.assert_array_equal(result.astype(np.float32), given, strict=True)


def test_raw_bytes_are_no_input():
    g = GraphBuilder()
    g.output(g.data("x", tensor([2], "f8E4M3FN")))
    with pytest.raises(RunError, match="not raw bytes"):
        Session(g.module()).run({"x": np.zeros(2, "V1")})


def test_an_op_that_onnxruntime_lacks_is_a_missing_kernel():
    g = GraphBuilder()
    g.output(onnx_op(g, "com.vendor::1::Odd", "y", [g.data("x", PAIR)], PAIR))
    with pytest.raises(RunError, match=r"no kernel runs com\.vendor::1::Odd"):
        Session(g.module()).run()


@pytest.mark.parametrize("dtype", ["i64", "f32"])
@pytest.mark.parametrize(
    ("kind", "shape", "attributes", "drawn"),
    [
        ("Gather", [2, 9], {}, {0, 1}),
        ("GatherV2D", [9, 3], {"axis": -1}, {0, 1, 2}),
        ("GatherV2D", [9, 1], {"axis": 0}, {0, 1, 2, 3}),
        ("GatherNd", [9, 2], {}, {0, 1}),
        ("Gather", [-1, 9], {}, {0}),
        ("SparseSoftmaxCrossEntropyWithLogits", [99, 2], {}, {0, 1}),
    ],
)
def test_random_indices_are_in_range(kind, shape, attributes, drawn, dtype):
    g = GraphBuilder()
    ids, other = g.data("ids", tensor([99], dtype)), g.data("other", tensor([99], "i32"))
    indices = g.op("Cast", "cast", [ids], tensor([99], "i32"))
    g.op(kind, "use", [g.data("table", tensor(shape, "f32")), indices], **attributes)
    g.output(ids, other)
    ids, other = Session(g.module(), input_seed=0).run()
    assert (set(ids), set(other)) == (drawn, {0, 1, 2, 3})


def test_a_users_kernel_replaces_a_built_in_one(monkeypatch):
    monkeypatch.setitem(KERNELS, "RandomShuffle", KERNELS["RandomShuffle"])
    kernel("RandomShuffle")(lambda call, x: x + 10)
    g = GraphBuilder()
    g.output(g.op("RandomShuffle", "y", [g.data("x", PAIR)]))
    assert Session(g.module()).run({"x": [1, 2]})[0].tolist() == [11, 12]


def test_a_random_integer_matrix_that_indexes_nothing_is_a_mask():
    g = GraphBuilder()
    g.output(g.data("mask", tensor([2, 99], "i64")))
    assert set(Session(g.module(), input_seed=0).run()[0].flat) == {0, 1}


def test_random_integers_that_are_counted_into_positions_are_a_mask():
    g = GraphBuilder()
    mask = g.data("mask", tensor([99], "i64"))
    positions = ops.Cumsum(ops.Cast(mask, dst_type=DType.INT32), 0)
    g.output(mask, ops.GatherV2(g.data("table", tensor([100], "f32")), positions, 0))
    assert set(Session(g.module(), input_seed=0).run()[0]) == {0, 1}


@pytest.fixture
def decoder(tmp_path):
    """Its mask must be as long as the cache and the new tokens together."""
    g, rows = GraphBuilder(), tensor([1, -1], "f32")
    cache, new, mask = (g.data(name, rows) for name in ("cache", "new", "mask"))
    joined = g.op("ConcatD", "joined", [cache, new], rows, concat_dim=1, N=2)
    g.output(g.op("Mul", "y", [joined, mask], rows))
    save(g.module(), path := tmp_path / "decoder.mlir")
    return str(path)


def test_random_inputs_get_sizes_that_the_graph_takes(decoder, capsys):
    with pytest.raises(RunError, match="Mul cannot run"):
        Session(load(decoder), input_seed=0).run()
    assert ge_run._main([decoder, "--random-inputs", "--fetch", "y", "--fetch", "mask"]) == 0
    assert '"mask": float32[1, 4]' in capsys.readouterr().out
    assert ge_inspect._main(["precision", decoder, "--dtype", "f16"]) == 0


def test_random_sizes_are_2_if_the_graph_takes_that(tmp_path, capsys):
    g = GraphBuilder()
    g.output(g.data("x", tensor([-1, -1], "f32")))
    save(g.module(), path := tmp_path / "any.mlir")
    ge_run._main([str(path), "--random-inputs"])
    assert "float32[2, 2]" in capsys.readouterr().out


def test_an_input_of_the_wrong_rank_fits_no_sizes(decoder, tmp_path):
    np.save(path := tmp_path / "new.npy", np.zeros(3, np.float32))
    with pytest.raises(RunError, match=r"not float32 of shape \[3\]"):
        ge_run._main([decoder, "--random-inputs", "--input", f"new={path}"])
