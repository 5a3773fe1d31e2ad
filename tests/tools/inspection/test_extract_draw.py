"""ge-inspect extract and draw, on large and real graphs and on bad input."""

import argparse
import re

import pytest
from support import PROJECT, apply_passes, needs_shared, shared_files
from xdsl.dialects.builtin import ModuleOp
from xdsl.utils.exceptions import DiagnosticException

from xdsl_ge.dialects.ge import GraphBuilder, tensor
from xdsl_ge.dialects.ir.graph import graphs_in
from xdsl_ge.formats import load, save
from xdsl_ge.tools.inspection import draw, extract
from xdsl_ge.tools.inspection.drawing.dot import to_dot
from xdsl_ge.tools.inspection.drawing.scene import Scene
from xdsl_ge.tools.inspection.subgraph_cut import around, cut_out

TRAIN, RESIDUAL = (PROJECT / "examples" / name for name in ("train.mlir", "residual.mlir"))
CORPUS = ("ge/*.om", "ge/*.json", "ge/*.txt", "onnx/*", "tf/*")


def call(command, *arguments):
    parser = argparse.ArgumentParser()
    command.add_arguments(parser)
    return command.run(parser.parse_args(map(str, arguments)))


def labels(dot):
    return re.findall(r'^ *n\d+ \[label="(.*?)", ', dot, re.MULTILINE)


def chain(names, odd_one=None, returns_all=False):
    g = GraphBuilder()
    values = [g.data("x", tensor([2], "f32"))]
    for name in names:
        values.append(g.op("Neg" if name == odd_one else "Relu", name, values[-1:]))
    g.output(*(values if returns_all else values[-1:]))
    return g.module()


@needs_shared
@pytest.mark.parametrize("path", shared_files(*(f"corpus/{pattern}" for pattern in CORPUS)))
def test_corpus_graph_is_drawn_and_cut(path, tmp_path):
    if path.name == "migraphx_if_pl_test.onnx":
        pytest.skip("the reader refuses it: its branches differ in their number of outputs")
    if path.parent.name != "ge":
        pytest.importorskip({"onnx": "onnx", "tf": "tensorflow"}[path.parent.name])
    module = load(path)
    assert 0 < len(labels(to_dot(Scene(module)))) <= 60
    graphs = list(graphs_in(module))
    for graph in {graphs[-1]: None, graphs[0]: None}:
        nodes = graph.nodes()
        chosen = around(nodes[len(nodes) // 2 :: 50], 2)
        save(ModuleOp([cut_out(graph, chosen)]), tmp_path / "cut.air")
        names = {node.node_name for node in next(graphs_in(load(tmp_path / "cut.air"))).nodes()}
        assert names >= {node.node_name for node in chosen}


@pytest.mark.parametrize("depth", [0, 1, 3])
def test_depth_counts_edges_in_both_directions(depth):
    nodes = next(graphs_in(chain(map(str, range(20))))).nodes()
    assert around([nodes[10]], depth) == set(nodes[10 - depth : 11 + depth])


@pytest.mark.parametrize(
    ("command", "arguments", "message"),
    [
        (extract, "--from w", "give either"),
        (extract, "--around w --to out", "give either"),
        (extract, "--around w --depth -1", "0 or more"),
        (extract, "--around updat", 'did you mean "update"'),
        (extract, "--around w --around then/y", "not in one graph"),
        (extract, "--around w --graph thn", 'did you mean "then"'),
        (extract, "--around w --graph then", 'no node is named "w"'),
        (draw, "--max-nodes 0", "1 or more"),
        (draw, "-o g.gif", "one of .dot"),
    ],
)
def test_bad_options(command, arguments, message):
    with pytest.raises(DiagnosticException, match=message):
        call(command, TRAIN, *arguments.split())


def test_missing_or_failing_graphviz_leaves_no_file(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(DiagnosticException, match="needs Graphviz"):
        call(draw, TRAIN, "-o", tmp_path / "g.svg")
    assert call(draw, TRAIN, "-o", tmp_path / "g.dot") == 0
    (tmp_path / "dot").write_text("#!/bin/sh\necho half; echo no fonts >&2; exit 1\n")
    (tmp_path / "dot").chmod(0o755)
    with pytest.raises(DiagnosticException, match="Graphviz's dot: no fonts"):
        call(draw, TRAIN, "-o", tmp_path / "g.svg")
    assert not (tmp_path / "g.svg").exists()


@pytest.mark.parametrize("limit", [1, 2, 7, 51, 52])
@pytest.mark.parametrize("pattern", ["n{0}", "block{1}/n{0}", "a/b/{0}/c"])
def test_each_node_is_in_one_box(pattern, limit):
    module = chain([pattern.format(i, i // 10) for i in range(50)])
    boxes = labels(to_dot(Scene(module), limit))
    sizes = [int(m[1]) if (m := re.search(r"(\d+) nodes", box)) else 1 for box in boxes]
    assert sum(sizes) == 52
    assert len(boxes) <= limit
    assert (max(sizes) == 1) == (limit == 52)


def test_scope_with_a_change_opens_first():
    names = [f"block{i // 10}/n{i}" for i in range(50)]
    scene = Scene(chain(names, odd_one="block3/n35"), chain(names))
    assert any(re.match(r"block3/\*\\n10 nodes\\n.*changed", b) for b in labels(to_dot(scene, 7)))
    assert any(re.match(r". Neg\\nblock3/n35", box) for box in labels(to_dot(scene, 20)))


def layered(name, count=6):
    g = GraphBuilder()
    value = g.data("x", tensor([2], "f32"))
    for layer in range(count):
        for step, op in enumerate(["Relu", "Neg", "Tanh", "Neg", "Exp"]):
            value = g.op(op, name.format(layer, step), [value])
    g.output(value)
    return g.module()


@pytest.mark.parametrize("name", ["layer.{}/n{}", "node_{}{}"])
@pytest.mark.parametrize(("limit", "folded"), [(8, 6), (31, 6), (32, 0)])
def test_repeated_layers_open_together_or_not_at_all(name, limit, folded):
    boxes = labels(to_dot(Scene(layered(name)), limit))
    assert sum("5 nodes" in box for box in boxes) == folded
    assert len(boxes) == (8 if folded else 32)


def shifted(by, waits=False):
    g = GraphBuilder()
    x = g.data("x", tensor([2], "f32"))
    c = g.const("c", tensor([2], "f32"), by)
    g.output(g.op("Add", "sum", [x, c]), after=[c.op] if waits else [])
    return g.module()


def test_constant_stands_in_its_user_unless_it_changed_or_orders_a_node():
    boxes = labels(to_dot(Scene(shifted([1, 2]))))
    assert boxes == [r"Data\nx", r"Add\nsum\nwith [1, 2]", r"NetOutput\nmain_output"]
    assert r"Const\nc" in labels(to_dot(Scene(shifted([1, 2], waits=True))))
    assert r"~ Const\nc" in labels(to_dot(Scene(shifted([1, 2]), shifted([1, 3]))))


def test_node_without_a_scope_folds_with_its_producer():
    names = [name for i in range(4) for name in (f"model/conv{i}/op", f"trans_{i}")]
    boxes = labels(to_dot(Scene(chain(names)), 6))
    assert sum(bool(re.match(r"model/conv./\*\\n2 nodes", box)) for box in boxes) == 4


def test_removed_subgraphs_are_drawn():
    dot = to_dot(Scene(chain([]), load(TRAIN)), 300)
    assert r"- Tanh\ny" in labels(dot)


@pytest.mark.parametrize(("size", "is_cut"), [(30, False), (290, True)])
def test_only_too_many_long_edges_are_left_out(size, is_cut):
    dot = to_dot(Scene(chain(map(str, range(size)), returns_all=True)), 300)
    assert ("long edges not drawn" in dot) == is_cut


def test_tangle_is_folded_further_unless_a_size_is_given():
    scene = Scene(chain(map(str, range(1000)), returns_all=True))
    assert len(labels(to_dot(scene))) <= 40
    assert len(labels(to_dot(scene, 300))) == 300
    assert len(labels(to_dot(Scene(chain(map(str, range(1000))))))) == 40


def test_pictures_in_the_docs_are_current():
    """To renew one, run `ge-inspect draw` for both its .dot and its .svg."""
    before, after = load(RESIDUAL), apply_passes(load(RESIDUAL), "ge-optimize")
    scenes = {"before": Scene(before), "after": Scene(after), "changes": Scene(after, before)}
    for name, scene in scenes.items():
        assert (PROJECT / f"docs/images/residual-{name}.dot").read_text() == to_dot(scene)
