"""Ranges and gears."""

import argparse

import numpy as np
import pytest
from support import apply_passes
from xdsl.utils.exceptions import DiagnosticException

from xdsl_ge.dialects.analysis.dynamic_shapes import atc_shape_options, gears_of, range_ends_of
from xdsl_ge.dialects.ge import GraphBuilder, tensor
from xdsl_ge.dialects.ir.graph import first_graph
from xdsl_ge.formats import load, save
from xdsl_ge.interpreters.check import Verdict, check
from xdsl_ge.interpreters.runtime.random_inputs import at_fitting_sizes
from xdsl_ge.interpreters.runtime.state import RunError
from xdsl_ge.tools.reading import add_reading_options, apply_reading_options
from xdsl_ge.transforms.input_shapes import set_input_shapes


def read(module, arguments):
    parser = argparse.ArgumentParser(exit_on_error=False)
    add_reading_options(parser)
    apply_reading_options(module, parser.parse_args(arguments.split()))
    return module


def pairs(arguments):
    """Its `x` must have an even number of elements."""
    g = GraphBuilder()
    x, y = g.data("x", tensor([1, 1, 2, 2], "f32")), g.data("y", tensor([-1], "f32"))
    g.output(g.op("Reshape", "pairs", [x, g.const("to", np.array([-1, 2]))]), y)
    return read(g.module(), arguments)


@pytest.mark.parametrize(
    ("arguments", "last"),
    [
        ("x:-1,1,2,2;y:-1 --dynamic_batch_size=1,8", {"x": (8, 1, 2, 2), "y": (8,)}),
        ("x:1,1,-1,-1;y:3 --dynamic_image_size=2,3;4,5 --input_format=NCHW", {"x": (1, 1, 4, 5)}),
        ("x:1,-1,-1,1;y:3 --dynamic_image_size=2,3;4,5 --input_format=NHWC", {"x": (1, 4, 5, 1)}),
        ("x:-1,1,-1,2;y:-1 --dynamic_dims=1,2,3;4,5,6", {"x": (4, 1, 5, 2), "y": (6,)}),
        ("x:1~8,1,-1,2;y:0~3", {"x": (8, 1, -1, 2), "y": (3,)}),
    ],
)
def test_what_was_asked_for_is_kept(arguments, last, tmp_path):
    arguments = f"--input_shape={arguments}"
    save(pairs(arguments.split(" --input_format")[0]), tmp_path / "m.mlir")
    module = load(tmp_path / "m.mlir")
    assert atc_shape_options(module) == arguments.split()
    assert [*gears_of(module), *range_ends_of(module)][-1] == last
    assert first_graph(module).outputs()[0].type.shape == (-1, 2)
    set_input_shapes(module, {"x": [1, 1, 2, 2], "y": [1]})
    assert atc_shape_options(module) == gears_of(module) == range_ends_of(module) == []


def test_a_gear_follows_the_order_of_input_shape():
    module = pairs("--input_shape=y:-1;x:-1,1,2,2 --dynamic_dims=1,2;3,4;")
    assert atc_shape_options(module) == ["--input_shape=x:-1,1,2,2;y:-1", "--dynamic_dims=2,1;4,3"]


def test_ranges_are_on_both_descriptors_of_a_ge_file(tmp_path):
    save(apply_passes(pairs("--input_shape=x:1~8,1~1,-1,2"), "strip-metadata"), tmp_path / "m.air")
    module = load(tmp_path / "m.air")
    assert atc_shape_options(module) == ["--input_shape=x:1~8,1,-1,2;y:-1"]
    save(module, tmp_path / "m.txt")
    assert (tmp_path / "m.txt").read_text().count('"shape_range"') == 2


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("x:-1,1,1,1;y:1 --dynamic_batch_size=2,3,4", r'in gear 3 \(x:3,1,1,1;y:1\): .*"pairs"'),
        ("x:1~4,1,1,1", r'lower end .*\(x:1,1,1,1\): .*"pairs"'),
        ("x:2~5,1,1,1", r'upper end .*\(x:5,1,1,1\): .*"pairs"'),
        ("x:8~1,1,1,1", "the range 8~1 is empty"),
        ("x:1~-1,1,1,1", "expected a shape"),
        ("z:1~2", '^graph "main" has no input "z"'),
        ("x:1~2,1,2,2 --dynamic_batch_size=1,2", "cannot go with a range"),
        ("x:1,1,2,2 --dynamic_dims=1;2", "needs an --input-shape with -1"),
        ("y:-1 --dynamic_dims=1;2 --dynamic_batch_size=1,2", "cannot go with --dynamic_dims"),
        ("x:-1,1,2,2 --dynamic_batch_size=1,2", 'needs the shape of "y" too'),
        ("x:-1,-1,2,2 --dynamic_batch_size=1,2", "only the first dim"),
        ("x:-1,1,-1,2 --dynamic_image_size=1,2;2,2", "just the H and W"),
        ("x:1,1,-1,-1;y:1,-1,-1,1 --dynamic_image_size=1,2;2,2", "one layout"),
        ("y:-1 --dynamic_dims=1;2,3", "each gear, one for each -1: 2,3"),
        ("y:-1 --dynamic_batch_size=1,2,1", "the gear 1 twice"),
        ("y:-1 --dynamic_batch_size=1,", "at least two"),
        ("y:-1 --dynamic_batch_size=1;2", "expected sizes"),
        ("y:-1 --dynamic_dims=1;-2", "expected gears"),
    ],
)
def test_refusals(arguments, message):
    with pytest.raises((DiagnosticException, argparse.ArgumentError), match=message):
        pairs(f"--input_shape={arguments}")


def tried(arguments, given):
    shapes = []

    def run(each):
        shapes.append(each)
        raise RunError("try others")

    with pytest.raises(RunError):
        at_fitting_sizes(first_graph(pairs(arguments)), given, run)
    return shapes


def test_random_inputs_stay_within_ranges_and_gears():
    sizes = {each["y"][0] for each in tried("--input_shape=y:10~40", {})}
    assert (min(sizes), max(sizes)) == (10, 40)
    gears = "--input_shape=x:-1,1,2,2;y:-1 --dynamic_dims=9,11;13,15"
    assert {(each["x"][0], *each["y"]) for each in tried(gears, {})} == {(9, 11), (13, 15)}
    assert {each["x"][0] for each in tried(gears, {"y": np.zeros(15, np.float32)})} == {13}


@pytest.mark.parametrize(
    ("arguments", "verdict"),
    [
        ("x:1~20", Verdict.AGREE),
        ("x:1~21", Verdict.DIFFER),
        ("x:-1 --dynamic_batch_size=4,20", Verdict.AGREE),
        ("x:-1 --dynamic_batch_size=4,21,8", Verdict.DIFFER),
    ],
)
def test_the_check_stays_within_ranges_and_gears(arguments, verdict):
    def model(is_cut):
        g = GraphBuilder()
        x = g.data("x", tensor([-1], "f32"))
        bounds = [g.const(f"c{n}", np.array([n])) for n in (0, 20, 1)]
        g.output(g.op("Relu", "y", [g.op("StridedSlice", "cut", [x, *bounds]) if is_cut else x]))
        return read(g.module(), f"--input_shape={arguments}")

    assert check(model(True), model(False)).verdict is verdict
