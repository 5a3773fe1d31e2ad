"""--source, ge-run's golden values, and ge-inspect precision."""

import json

import numpy as np
import pytest
from compiled_pairs import X, compiled, expected, packed, source, weights
from support import run
from xdsl.utils.exceptions import DiagnosticException

from xdsl_ge.dialects.ge import GraphBuilder, tensor
from xdsl_ge.dialects.ir.graph import ALREADY_ADDED
from xdsl_ge.dialects.ir.literals import TRUE
from xdsl_ge.formats import parse_mlir, save
from xdsl_ge.interpreters import Session
from xdsl_ge.tools.inspection.accuracy.paired_runs import PrecisionTrial, compare_with_source
from xdsl_ge.transforms.compiled.unfuse import unfuse

W = weights()


def assert_close(actual, exact):
    np.testing.assert_allclose(actual, exact, atol=4e-3 * np.abs(exact).max())


def faults(rows):
    return {row.node: "; ".join(row.faults) for row in rows if row.faults}


def faults_of(model, origin, x=X):
    return faults(compare_with_source(model, origin, PrecisionTrial({"x": x})))


def test_a_fused_node_alone_is_an_error_that_lists_its_members():
    with pytest.raises(DiagnosticException, match=r'"convact".*"act", "conv", "norm".*--source'):
        Session(compiled(W)).run({"x": X})


@pytest.mark.parametrize("folds", [True, False])
def test_members_run_in_the_compiled_types(folds):
    model = compiled(W, folds=folds)
    (matched,) = unfuse(model, source(W)).weights.values()
    assert matched.findings() == []
    model = parse_mlir(str(model))
    features, logits = Session(model).run({"x": X}, ["convact", "logits"])
    assert features.dtype == np.float16
    assert_close(features, packed(expected(W)[0]))
    assert_close(logits, expected(W)[1])
    assert faults_of(compiled(W, folds=folds), source(W)) == {}


def test_the_compiled_weights_count_and_not_those_of_the_source():
    model = compiled(W)
    (matched,) = unfuse(model, source(weights(epoch=1))).weights.values()
    assert set(matched.differing) == {"w", "b", "s"}
    assert_close(Session(model).run({"x": X})[0], expected(W)[1])


def test_weights_that_could_go_in_either_place_are_not_guessed():
    model, other = compiled(W, folds=False), weights(epoch=1)
    (matched,) = unfuse(model, source(other)).weights.values()
    assert {"m", "v"} <= set(matched.unplaced)
    assert "stood in" in matched.findings()[0]
    assert_close(Session(model).run({"x": X}, ["convact"])[0], packed(expected(other)[0]))


def test_a_constant_of_the_compilers_own_is_a_note():
    model = compiled(W, more={"six": np.float16([6])})
    rows = compare_with_source(model, source(W), PrecisionTrial({"x": X}))
    assert faults(rows) == {}
    assert [note for row in rows for note in row.notes] == ['"six" matched nothing in the source']


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"activation": "relu"}, 'has no node "act"'),
        ({"stride": 1}, r'gives 1x5x3x3xf16, NCHW, but "act" is 1x5x5x5xf32'),
        ({"extra": True}, 'its members need "extra"'),
    ],
)
def test_a_source_that_does_not_fit_is_refused(change, message):
    model = compiled(W)
    before = str(model)
    with pytest.raises(
        DiagnosticException, match=f'"convact" does not fit the source: .*{message}'
    ):
        unfuse(model, source(W, **change))
    assert str(model) == before


def test_a_source_may_have_another_batch_size():
    assert faults_of(compiled(W), source(W, batch=8)) == {}


def test_conversions_may_be_fused_with_each_other_or_with_members():
    text = str(compiled(W)).replace('"convact"', '"trans_TransData_7conv"')
    model = parse_mlir(text)
    (flush,) = (n for n in Session(model).graph.nodes() if n.kind == "CacheUpdate")
    flush.attributes["_is_compiled_fusion_op"] = TRUE
    assert flush.is_fused
    assert faults_of(model, source(W)) == {}
    assert_close(Session(model).run({"x": X})[0], expected(W)[1])


def test_a_fused_node_in_a_subgraph_is_refused():
    inner, outer = GraphBuilder("inner"), GraphBuilder("outer")
    inner.node("Conv2D", "f", fusion_scope=1)
    outer.node("PartitionedCall", "call", subgraphs=[inner.graph])
    with pytest.raises(DiagnosticException, match='"f": a subgraph cannot'):
        unfuse(outer.module(), source(W))


def test_aipp_in_a_fused_node_is_refused():
    model = compiled(W)
    next(n for n in model.body.block.first_op.nodes() if n.node_name == "trans_1").attributes[
        "aipp"
    ] = TRUE
    with pytest.raises(DiagnosticException, match="AIPP in a fused node"):
        unfuse(model, source(W))


@pytest.mark.parametrize(
    ("weight", "folds"), [*((name, True) for name in "wbsd"), ("m", False), ("v", False)]
)
def test_a_damaged_weight_is_traced_to_its_node_alone(weight, folds):
    found = faults_of(compiled(W, folds=folds, damage=weight), source(W))
    assert list(found) == ["logits" if weight == "d" else "convact"]
    assert f'its weight "{weight}" differs' in next(iter(found.values()))


@pytest.mark.parametrize("folds", [True, False])
@pytest.mark.parametrize("changed", ["filter", "mean", "variance", "scale"])
def test_a_source_from_another_epoch_is_caught(changed, folds):
    later = W | {changed: W[changed] * np.float32(1.05)}
    assert list(faults_of(compiled(W, folds=folds), source(later))) == ["convact"]


def test_inherited_error_is_told_from_added_error():
    rows = compare_with_source(compiled(W, damage="b"), source(W), PrecisionTrial({"x": X}))
    assert rows[-1].source == "logits"
    assert rows[-1].error > 1e-2 > 10 * rows[-1].added


@pytest.mark.parametrize(("peak", "culprit"), [(6e4, "convact"), (7e4, "trans_Cast_0")])
def test_an_overflow_is_traced_to_its_node_alone(peak, culprit):
    found = faults_of(compiled(W), source(W), np.sign(X) * peak)
    assert list(found) == [culprit]
    assert "it overflows" in found[culprit]


def model_of(*steps, dtype="f32"):
    g = GraphBuilder()
    y = g.data("x", tensor([4, 16], dtype))
    for index, step in enumerate(steps):
        y = g.add(step(y), f"n{index}")
    g.output(y)
    if dtype == "f16":
        g.graph.attributes[ALREADY_ADDED] = TRUE
    return g.module()


def test_errors_that_only_add_up_are_a_fault():
    model = model_of(*[lambda x: x + 0.004] * 40, dtype="f16")
    origin = model_of(*[lambda x: x + 0.004] * 40)
    assert faults_of(model, origin, np.ones((4, 16))) == {}
    model = model_of(*[lambda x: x + 0.003] * 400, dtype="f16")
    origin = model_of(*[lambda x: x + 0.003] * 400)
    (fault,) = faults_of(model, origin, np.full((4, 16), 8)).values()
    assert "add up" in fault


@pytest.fixture
def folder(tmp_path):
    save(compiled(W), tmp_path / "good.air")
    save(compiled(W, damage="w"), tmp_path / "bad.air")
    save(source(W), tmp_path / "source.onnx")
    np.save(tmp_path / "x.npy", X)
    return tmp_path


def test_golden_values(folder):
    command = [
        "ge-run",
        "bad.air",
        "--source",
        "source.onnx",
        "--input",
        "x=x.npy",
        "--fetch-all",
        "-o",
    ]
    assert 'its weight "w" differs' in run(*command, "stored.npz", cwd=folder).stderr
    run(*command, "logical.npz", "--logical", cwd=folder)
    stored, logical = (np.load(folder / f"{name}.npz") for name in ("stored", "logical"))
    assert {"x", "flush", "act", "convact", "logits"} <= set(stored) == set(logical)
    np.testing.assert_array_equal(logical["trans_1"], X.astype(np.float16), strict=True)
    np.testing.assert_array_equal(stored["convact"], packed(logical["convact"]), strict=True)


def test_the_status_of_precision_is_its_verdict(folder):
    def precision(arguments):
        return run("ge-inspect", "precision", *arguments.split(), cwd=folder)

    good = precision("good.air --source source.onnx")
    assert (good.returncode, good.stdout.splitlines()[-1]) == (0, "7 values, all within tolerance")
    bad = precision("bad.air --source source.onnx --input x=x.npy --json")
    assert (bad.returncode, json.loads(bad.stdout)["first_fault"]) == (1, "convact")
    assert precision("good.air --dtype f16").returncode == 2
    assert "is an input" in precision("source.onnx --dtype f16 --keep-dtype source.onnx").stderr
