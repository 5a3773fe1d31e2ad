"""The passes from Python. Their rules and guards are tested in filecheck/transforms."""

import os

import pytest
from support import FIVE_PASSES, PROJECT, apply_passes, run
from xdsl.context import Context

from xdsl_ge.dialects.analysis.subgraph_ports import INDEX_MAPS, IndexMaps, data_nodes, result_ports
from xdsl_ge.dialects.ir.builder import GraphBuilder
from xdsl_ge.dialects.ir.literals import as_int
from xdsl_ge.dialects.ir.ports import PARENT_INDEX
from xdsl_ge.dialects.ir.types import tensor
from xdsl_ge.transforms.control.subgraph_io_mapping import map_subgraph_io
from xdsl_ge.transforms.layouts.transpose_transdata import TransposeTransData

VECTOR = tensor([2], "f32")


@pytest.mark.parametrize(
    ("kernel", "expected"), [("NHWC-NC1HWC0", ["tp"]), ("NCHW-NC1HWC0", ["t", "p"])]
)
def test_kernels_decide_what_fuses(kernel, expected):
    g = GraphBuilder()
    x = g.data("x", tensor([1, 2, 2, 3], "f16", "NHWC"))
    t = g.op("TransposeD", "t", [x], tensor([1, 3, 2, 2], "f16", "NCHW"), perm=[0, 3, 1, 2])
    g.output(g.op("TransData", "p", [t], tensor([1, 1, 2, 2, 16], "f16", "NC1HWC0")))
    TransposeTransData(kernels=(kernel,)).apply(Context(), g.module())
    assert [node.node_name for node in g.graph.nodes()[1:-1]] == expected


def two_port_graph():
    g = GraphBuilder("body")
    return g.output(g.data("a", VECTOR), g.data("b", VECTOR))


def marks(graph):
    return (
        [as_int(node.attributes.get(PARENT_INDEX)) for node in data_nodes(graph)],
        [as_int(port.attrs.get(PARENT_INDEX)) for port in result_ports(graph)],
    )


def test_map_subgraph_io_takes_two_callables():
    body = two_port_graph()
    map_subgraph_io(body, lambda index: index + 5, lambda index: 7 if index else None)
    assert marks(body) == ([5, 6], [None, 7])


def test_index_maps_can_be_extended(monkeypatch):
    maps = IndexMaps(input=lambda index: 1 - index, output=lambda index: index)
    monkeypatch.setitem(INDEX_MAPS, "Swap", [maps])
    g, body = GraphBuilder(), two_port_graph()
    x = g.data("x", VECTOR)
    g.node("Swap", "swap", [x, x], [VECTOR, VECTOR], subgraphs=[body])
    apply_passes(g.module(), "subgraph-io-mapping")
    assert marks(body) == ([1, 0], [0, 1])


@pytest.mark.parametrize("name", FIVE_PASSES)
def test_output_does_not_depend_on_the_hash_seed(name):
    command = "ge-opt", PROJECT / f"tests/filecheck/transforms/{name}.mlir", "--split-input-file"
    first, second = (
        run(*command, f"--{name}", check=True, env={**os.environ, "PYTHONHASHSEED": seed}).stdout
        for seed in "12"
    )
    assert first == second


def test_long_ref_chain_gets_one_ref():
    g = GraphBuilder()
    x, value = g.data("x", VECTOR), g.variable("w", VECTOR)
    for step in range(20_000):
        value = g.op("Assign", f"a{step}", [value, x])
    g.output(value)
    apply_passes(g.module(), "variable-prepare")
    variables = [node.node_name for node in g.graph.nodes() if node.op_type == "Variable"]
    assert variables == ["w", "w_TO_a19999_REF_0"]


@pytest.mark.parametrize(("limit", "is_folded"), [(4, True), (3, False)])
def test_no_constant_is_folded_past_the_limit(limit, is_folded, monkeypatch):
    monkeypatch.setattr("xdsl_ge.transforms.simplify.fold_constants.MAX_FOLDED_BYTES", limit)
    g = GraphBuilder()
    cast = g.op("Cast", "cast", [g.const("c", tensor([2], "f32"), [1.0, 2.0])], tensor([2], "f16"))
    g.output(cast)
    apply_passes(g.module(), "fold-constants")
    assert (cast.op.parent is None) == is_folded
