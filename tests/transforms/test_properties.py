"""On random graphs, every pass keeps meaning, and the check sees each change that a run shows.

Set PROPERTY_SEEDS to draw more graphs.
"""

import os
import random
from functools import partial

import numpy as np
import pytest
from invariants import bytes_converted, has_intact_use_lists, interface_of, views_in
from mutants import MUTATIONS, mutate
from random_graphs import outcome, random_module, same_outcome
from recorded_shapes import erase
from support import apply_passes

from xdsl_ge.formats import load, save
from xdsl_ge.formats.ge.writer import write_model
from xdsl_ge.formats.mlir.text import print_mlir
from xdsl_ge.interpreters import RunError
from xdsl_ge.interpreters.check import Verdict, check
from xdsl_ge.interpreters.runtime.arrays import relative_error
from xdsl_ge.transforms import PASSES, ConvertFloats

SEEDS = range(int(os.environ.get("PROPERTY_SEEDS", "5")))
SCHEDULES = range(3)
DELICATE_PIECES = (
    *("dirty_padding", "conversions_apart", "uniform_constant", "unit_transpose", "unknown_rank"),
    "empty",
)

ADD_CONTROL, REMOVE_CONTROL = "resource-pair-add-control", "resource-pair-remove-control"
PIPELINES = [
    (ADD_CONTROL, name) if name == REMOVE_CONTROL else (name,)
    for name in PASSES
    # These drop data or the graph, narrow the types of its outputs, or round.
    if name not in ("elide-constants", "convert-ge-to-linalg", "infer-shapes", "convert-floats")
]


def passed_safely(draw, pipeline, seed):
    """The graph after the passes, which must keep its interface and its results."""
    before, after = draw(), draw()
    for name in pipeline:
        apply_passes(after, name)
        where = f"seed {seed}, {name}"
        assert has_intact_use_lists(after), where
        assert interface_of(after) == interface_of(before), where
        assert views_in(after) == [], where
    expected = outcome(before, seed)
    for schedule in SCHEDULES:
        assert same_outcome(expected, outcome(after, seed, schedule)), f"seed {seed}"
    report = check(before, after)
    assert report.verdict is Verdict.AGREE, f"seed {seed}: {report}"
    assert bytes_converted(after) <= bytes_converted(before), f"seed {seed}"
    return after


@pytest.mark.parametrize("names_outputs", [True, False], ids=["outputs", "open ends"])
@pytest.mark.parametrize("piece", DELICATE_PIECES)
def test_optimize_keeps_the_meaning_of_one_piece(piece, names_outputs):
    """Few seeds would seldom draw these in the place where they matter."""
    for seed in range(2 * len(SEEDS)):
        passed_safely(partial(random_module, seed, 2, piece, names_outputs), ["ge-optimize"], seed)


def test_erased_shapes_come_back_with_the_same_meaning():
    for seed in SEEDS:
        module = random_module(seed)
        nodes = [node for node in module.ops.first.nodes() if node.fit and node.inputs]
        nodes = [node for node in nodes if node.kind != "TransData" and not node.role]
        declared = [(value, value.type) for node in nodes for value in node.outputs]
        for node in nodes:
            erase(node, origins=False)
        apply_passes(module, "infer-shapes")
        assert all(type.shape in (None, value.type.shape) for value, type in declared), seed
        assert same_outcome(outcome(random_module(seed), seed), outcome(module, seed)), seed


@pytest.mark.parametrize("names_outputs", [True, False], ids=["outputs", "open ends"])
def test_narrowed_graphs_keep_their_meaning_up_to_rounding(names_outputs, tmp_path):
    for seed in SEEDS:
        before, after = (random_module(seed, names_outputs=names_outputs) for _ in range(2))
        image = np.ones(next(iter(after.ops.first.nodes())).outputs[0].type.shape)
        ConvertFloats().measuring_on({"unranked": image}).rewrite(after)
        save(after, tmp_path / "m.air")
        assert has_intact_use_lists(after), f"seed {seed}"
        assert interface_of(after) == interface_of(before), f"seed {seed}"
        assert views_in(after) == [], f"seed {seed}"
        expected = outcome(before, seed)
        for schedule in SCHEDULES:
            actual = outcome(load(tmp_path / "m.air"), seed, schedule)
            assert actual.keys() == expected.keys(), f"seed {seed}"
            errors = [relative_error(actual[key], expected[key]) for key in expected]
            assert max(errors) < 0.02, f"seed {seed}"


def prepared_module(seed):
    return apply_passes(random_module(seed), "variable-prepare")


@pytest.mark.parametrize("draw", [random_module, prepared_module], ids=["plain", "prepared"])
@pytest.mark.parametrize("pipeline", PIPELINES, ids=lambda pipeline: pipeline[-1])
def test_pass_keeps_meaning(pipeline, draw, tmp_path):
    for seed in SEEDS:
        after = passed_safely(partial(draw, seed), pipeline, seed)
        expected = outcome(random_module(seed), seed)
        assert same_outcome(expected, outcome(after, seed)), f"seed {seed}"

        text, model = print_mlir(after), b"".join(write_model(after))
        save(after, tmp_path / "m.mlir")
        assert print_mlir(load(tmp_path / "m.mlir")) == text, f"seed {seed}"
        save(after, tmp_path / "m.air")
        reloaded = load(tmp_path / "m.air")
        assert b"".join(write_model(reloaded)) == model, f"seed {seed}"
        assert same_outcome(expected, outcome(reloaded, seed)), f"seed {seed}"

        assert print_mlir(apply_passes(after, pipeline[-1])) == text, f"seed {seed}"


def shows_a_new_result(original, mutant):
    for inputs in range(4):
        expected = outcome(original, inputs)
        for schedule in SCHEDULES:
            try:
                if not same_outcome(
                    expected, outcome(mutant, inputs, schedule + 3 * inputs, like=original)
                ):
                    return True
            except RunError as error:
                # A kernel may refuse a node whose value nothing uses. The check leaves those out.
                return "cannot run" not in str(error)
    return False


@pytest.mark.parametrize("mutation", MUTATIONS, ids=lambda mutation: mutation.__name__)
def test_check_accepts_no_mutant_that_behaves_differently(mutation):
    caught = 0
    for seed in range(6 * len(SEEDS)):
        original, mutant = random_module(seed), random_module(seed)
        if not (change := mutate(mutant, mutation, random.Random(seed))):
            continue
        if check(original, mutant).verdict is Verdict.AGREE:
            assert not shows_a_new_result(original, mutant), f"seed {seed}: {change}"
        else:
            caught += 1
    assert caught
