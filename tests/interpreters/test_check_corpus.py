"""On real graphs, the check accepts the passes and catches seeded faults."""

import random

import pytest
from corpus_graphs import GRAPHS, loaded
from mutants import change_attribute, change_constant, drop_write, mutate, swap_operands
from support import FIVE_PASSES, SHARED, apply_passes, needs_shared

from xdsl_ge.dialects.analysis.order import reachable
from xdsl_ge.dialects.ir.graph import root_graphs
from xdsl_ge.dialects.ir.node import producer
from xdsl_ge.interpreters.check import Checker, Verdict

pytestmark = needs_shared

ASYMMETRIC = ("Sub", "RealDiv", "Div", "Less", "MatMul", "SigmoidGrad", "TanhGrad", "ReluGrad")


@pytest.mark.parametrize("path", GRAPHS)
def test_check_accepts_the_passes(path):
    checker = Checker(module := loaded(path))
    report = checker.compare(apply_passes(module, *FIVE_PASSES, "strip-metadata"))
    assert report.verdict is Verdict.AGREE, str(report)


@pytest.mark.parametrize(
    ("file", "mutation"),
    [
        ("ge/modelzoo_autoencoder.om", change_constant),
        ("ge/modelzoo_ddnet.om", change_attribute),
        ("ge/oam_ge_proto_00000062_Build.txt", change_attribute),
        ("onnx/silero_vad_16k_op15.onnx", change_constant),
        ("onnx/burn_nested_if.onnx", change_constant),
        ("tf/tfnet_xor.meta", swap_operands),
        ("tf/tfnet_xor.meta", drop_write),
        ("tf/catamount_dynamic_rnn_backprop.meta", swap_operands),
    ],
)
def test_check_catches_mutations(file, mutation):
    checker = Checker(module := loaded(SHARED / "corpus" / file))
    graph = root_graphs(module)[0]
    live = reachable(map(producer, graph.outputs()), lambda node: node.predecessors())

    def matters(node):
        if mutation is swap_operands:
            return node.kind.split("::")[-1] in ASYMMETRIC
        if mutation is change_constant:
            is_float = node.outputs and node.outputs[0].type.dtype.spelling[0] == "f"
            return is_float and (node in live or node.graph is not graph)
        # These do what their types say, whatever their attributes repeat of them.
        return mutation is drop_write or (node in live and node.kind not in ("TransData", "Data"))

    for seed in range(2):
        where = mutate(module, mutation, random.Random(seed), matters)
        assert where is not None
        assert checker.compare(module).verdict is not Verdict.AGREE, where
