"""ge-inspect stats and diff."""

import json
import random
from argparse import Namespace

import pytest
from support import PROJECT, needs_shared, run, shared_files

from xdsl_ge.dialects.ge import GraphBuilder, tensor
from xdsl_ge.dialects.ir.graph import graphs_in
from xdsl_ge.formats import load, parse_mlir, save
from xdsl_ge.tools.inspection import stats
from xdsl_ge.tools.inspection.census import take_census
from xdsl_ge.tools.inspection.diffing.changes import entries_of, lines_of
from xdsl_ge.tools.inspection.diffing.graph_diff import compare

TRAIN = PROJECT / "examples" / "train.mlir"
GRAPH = """ge.graph "g" {
  %x, %x.done = ge.data "x" index 0 : !ge.tensor<2xf32>
  %c, %c.done = ge.const "c" value [1.0, 0.0] : !ge.tensor<2xf32>
  %a, %a.done = ge.node Add "a"(%x, %c) {k = 1} : !ge.tensor<2xf32>
  %r, %r.done = ge.node Relu "r"(%a) after(%x.done, %c.done) id 1 : !ge.tensor<2xf32>
  ge.return %r
}"""


def report(*edits, bookkeeping=False):
    text = GRAPH
    for old, new in edits:
        assert old in text
        text = text.replace(old, new)
    difference = compare(parse_mlir(GRAPH), parse_mlir(text), bookkeeping)
    return "; ".join(" ".join(line.split()) for line in [*lines_of(entries_of(difference))][1:])


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("%x.done, %c.done", "%c.done, %x.done", ""),
        ("id 1", "id 2", ""),
        ('"a"', '"b"', 'renamed Add "a" -> "b"'),
        ("Add", "Sub", 'changed Sub "a"; type: Add -> Sub'),
        ("k = 1", "k = 2", 'changed Add "a"; attribute k: 1 -> 2'),
        ("0.0]", "-0.0]", 'changed Const "c"; attribute value: [1.0, 0.0] -> [1.0, -0.0]'),
        ("[1.0, 0.0]", '"0x"', 'changed Const "c"; attribute value: 8 bytes -> stripped'),
        ("(%x, %c)", "(%x, %x)", 'changed Add "a"; input 1: "c" -> "x"'),
        ("%x.done, %c.done", "%x.done", 'changed Relu "r"; control input removed: "c"'),
        ("return %r", "return %r, %a", 'changed the graph; output 1: none -> "a"'),
        ("0 : !ge.tensor<2", "0 : !ge.tensor<?", 'changed Data "x"; output 0: <2xf32> -> <?xf32>'),
        (
            "id 1 : !ge.tensor<2xf32>",
            ": (_: !ge.tensor<1x2xf32>) -> (_: !ge.tensor<2xf32>)",
            'changed Relu "r"; input 0 view: <2xf32> -> <1x2xf32>',
        ),
    ],
)
def test_each_edit_is_named(old, new, expected):
    assert report((old, new)) == expected


def test_bookkeeping_counts_when_asked():
    edit = "id 1 : !ge.tensor<2xf32>", "id 2 : !ge.tensor<2xf32> meta #ge.meta<{stream_id = 3}>"
    assert report(edit) == ""
    assert report(edit, bookkeeping=True).endswith("id: 1 -> 2; meta stream_id: none -> 3")


@pytest.mark.parametrize("edit", [("k = 1", "k = 2"), ("(%x, %c)", "(%c, %x)"), ("Add", "Sub")])
def test_a_node_that_differs_is_no_rename(edit):
    assert report(('"a"', '"b"'), edit).count("renamed") == 0


def test_renames_are_found_around_a_change():
    text = report(*((f'"{name}"', f'"{name}2"') for name in "xcar"), ("1.0", "2.0"))
    assert text.count("renamed") == 3
    assert 'added Const "c2"; removed Const "c"' in text


def lookalikes(seed, prefix):
    """Copies of one random graph, in an order that depends on the prefix."""
    g, vector = GraphBuilder("g"), tensor([2], "f32")
    for copy in range(3):
        rng = random.Random(seed)
        values = [g.op("Source", f"{prefix}{copy}/s{i}", [], vector) for i in range(3)]
        for i in range(12):
            values.append(g.op("Add", f"{prefix}{copy}/n{i}", rng.choices(values, k=2), vector))
    module = g.module()
    graph = next(graphs_in(module))
    for node in random.Random(prefix).sample(graph.nodes(), 45):
        node.detach()
        graph.block.add_op(node)
    return module


@pytest.mark.parametrize("seed", range(20))
def test_every_node_renamed_and_shuffled(seed):
    difference = compare(lookalikes(seed, "a"), lookalikes(seed, "b"))
    assert (len(difference.renamed), difference.changed) == (45, [])


def test_subgraphs_come_and_go_with_their_node():
    difference = compare(load(TRAIN), parse_mlir('ge.graph "train" {}'))
    assert [change.before.graph_name for change in difference.graphs] == ["then", "else"]
    assert "else/y" in [node.node_name for node in difference.removed]


@pytest.mark.parametrize("suffix", [".mlir", ".air", ".txt"])
def test_a_trip_only_adds_what_the_writer_supplies(suffix, tmp_path):
    path = tmp_path / f"g{suffix}"
    save(load(TRAIN), path)
    difference = compare(load(TRAIN), once := load(path))
    assert not [*difference.added, *difference.removed, *difference.renamed]
    assert bool(difference.changed) == (suffix != ".mlir")
    assert all(": none -> " in detail for change in difference.changed for detail in change.details)
    save(once, path)
    assert not compare(once, load(path))


def test_stages_of_interleaved_graphs(tmp_path):
    renamed = GRAPH.replace('"a"', '"b"')
    stages = [GRAPH, 'ge.graph "other" {}', renamed, renamed.replace("k = 1", "k = 2")]
    for number, text in enumerate(stages, 8):
        save(parse_mlir(text), tmp_path / f"p_ge_proto_{number}_S.txt")
    (tmp_path / "ge_onnx_1_S.pbtxt").write_text("not read")
    result = run("ge-inspect", "diff", tmp_path, "--json")
    against = [stage["against"] for stage in json.loads(result.stdout)["stages"]]
    assert against == [None, None, "p_ge_proto_8_S.txt", "p_ge_proto_10_S.txt"]
    assert result.returncode == 1
    history = run("ge-inspect", "diff", tmp_path, "--node", "a").stdout
    assert 'renamed Add "a" -> "b"' in history
    assert "attribute k: 1 -> 2" in history


@pytest.mark.parametrize("arguments", [[TRAIN], [TRAIN, "missing.mlir"], [TRAIN.parent]])
def test_an_error_is_status_2(arguments):
    result = run("ge-inspect", "diff", *arguments)
    assert (result.returncode, result.stdout) == (2, "")


@needs_shared
@pytest.mark.parametrize(
    "path",
    shared_files(
        *(f"corpus/ge/*.{suffix}" for suffix in ("om", "json", "txt")),
        "corpus/onnx/*.onnx",
        "corpus/tf/*.meta",
        "corpus/tf/*.pbtxt",
    ),
)
def test_corpus(path, tmp_path, capsys, monkeypatch):
    if path.name == "migraphx_if_pl_test.onnx":
        pytest.skip("its branches disagree, so the reader refuses it")
    module = load(path)
    monkeypatch.setattr(stats, "read_graph", lambda *_: module)
    for is_json in (False, True):
        assert stats.run(Namespace(graph=path, frontend=None, top=20, json=is_json)) == 0
    census = json.loads(capsys.readouterr().out.splitlines()[-1])
    nodes = [node for graph in graphs_in(module) for node in graph.nodes()]
    assert sum(census["ops"].values()) == len(nodes)

    save(module, tmp_path / "g.air")
    again = load(tmp_path / "g.air")
    assert not entries_of(compare(module, again))
    for node in nodes:
        node.node_name += "'"
    difference = compare(module, again)
    assert (len(difference.renamed), len(difference.changed)) == (len(nodes), 0)


@pytest.mark.parametrize("kind", ["Variable", "VariableV2", "RefData"])
def test_stats_follows_refs_from_every_kind_of_variable(kind):
    g, type = GraphBuilder(), tensor([2], "f32")
    x, v, w = g.data("x", type), g.op(kind, "v", [], type), g.op(kind, "w", [], type)
    first = g.node("Assign", "first", {"ref": v, "value": x}, {"ref": type}).outputs[0]
    either = g.node("RefMerge", "either", [first, w], [type, tensor([], "i32")]).outputs[0]
    g.op("Assign", "second", [either, x])
    variables = take_census(g.module())["variables"]
    writers = {each["name"]: [node["name"] for node in each["writers"]] for each in variables}
    assert writers == {"v": ["first", "second"], "w": ["second"]}
