"""Equal nodes share one fit, and nodes that differ in what a fit tells do not."""

import weakref

import pytest

from xdsl_ge.dialects import ops
from xdsl_ge.dialects.definitions import constant
from xdsl_ge.dialects.ir.attributes import DenseAttr
from xdsl_ge.dialects.ir.literals import to_attribute
from xdsl_ge.dialects.ir.types import tensor
from xdsl_ge.dialects.ir.wiring import set_type
from xdsl_ge.dialects.support.collector import garbage_collector_paused
from xdsl_ge.formats import parse_mlir

GRAPH = """ge.graph "g" {
  %x, %0 = ge.data "x" index 0 : !ge.tensor<6xf32>
  %dims, %1 = ge.const "dims" value [2, 3] : !ge.tensor<2xi32>
  %y, %2 = ge.node Reshape "y"(%x, %dims) : !ge.tensor<?x?xf32>
  %z, %3 = ge.node LeakyRelu "z"(%x) {negative_slope = 0.0 : f32} : !ge.tensor<6xf32>
  %i, %4 = ge.data "i" index 1 : !ge.tensor<1x3x2x2xf16, NCHW>
  %p, %5 = ge.trans_data "p"(%i) : !ge.tensor<1x1x2x2x16xf16, NC1HWC0>
  %r, %6 = ge.node Relu "r"(%p) : !ge.tensor<1x1x2x2x16xf16, NC1HWC0>
}"""


def fits(text):
    return {node.node_name: node.fit for node in parse_mlir(text).ops.first.nodes()}


@pytest.mark.parametrize(
    ("old", "new", "name"),
    [("[2, 3]", "[3, 2]", "y"), ("= 0.0", "= -0.0", "z"), ("1x3x2x2", "1x4x2x2", "r")],
)
def test_a_fit_is_shared_only_between_equal_nodes(old, new, name):
    fit = fits(GRAPH)[name]
    assert fit is not None
    assert fits(GRAPH)[name] is fit
    assert fits(GRAPH.replace(old, new))[name] not in (fit, None)


def _set_other_dims(nodes):
    nodes["dims"].attributes["value"] = DenseAttr.of(tensor([2], "i32"), [3, 2])


def _set_other_slope(nodes):
    nodes["z"].attributes["negative_slope"] = to_attribute(0.5)


def _retype_input(nodes):
    set_type(nodes["x"].outputs[0], tensor([7], "f32"))


def _retype_unpacked_input(nodes):
    set_type(nodes["i"].outputs[0], tensor([1, 4, 2, 2], "f16", "NCHW"))


@pytest.mark.parametrize(
    ("edit", "name"),
    [
        (_set_other_dims, "y"),
        (_set_other_slope, "z"),
        (_retype_input, "z"),
        (_retype_unpacked_input, "r"),
    ],
)
def test_a_node_gives_up_its_fit_after_an_edit_that_nobody_reported(edit, name):
    nodes = {node.node_name: node for node in parse_mlir(GRAPH).ops.first.nodes()}
    fit = nodes[name].fit
    assert nodes[name].fit is fit is not None
    edit(nodes)
    assert nodes[name].fit is not fit


@garbage_collector_paused()
def test_an_expression_is_freed_without_the_collector():
    y = ops.Relu(constant([1.0]))
    assert y.application.results == (y,)
    op = weakref.ref(y.application)
    del y
    assert op() is None
