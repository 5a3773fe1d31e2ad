"""Compiled models, on files that the tests build."""

from itertools import permutations

import pytest
from ge_samples import (
    BUNDLED_MODEL,
    DATA,
    FLOW_MODEL,
    FLOW_SUBMODEL,
    MODEL_DEF,
    TASKS,
    add_dictionary,
    code,
    const_model,
    model,
    om,
    patched,
    proto,
    weighted,
)
from support import PROJECT, run

from xdsl_ge.dialects.ir.graph import graphs_in
from xdsl_ge.dialects.ir.literals import to_python
from xdsl_ge.formats import FormatError, load

PLAIN = om(weighted(const_model()))
LONG = om(weighted(const_model()), bits=64)


@pytest.fixture
def read(tmp_path):
    def graphs_of(file):
        (tmp_path / "m.om").write_bytes(file)
        module = load(tmp_path / "m.om")
        module.verify()
        return list(graphs_in(module))

    return graphs_of


def attributes(graph):
    return graph.nodes()[0].attributes


def weights(graph):
    return attributes(graph)["value"].content


@pytest.mark.parametrize(("bits", "kind"), [(32, 0), (64, 0), (32, 3), (64, 3)])
def test_partitions_come_in_any_order(read, bits, kind):
    for partitions in permutations([*weighted(const_model()), (TASKS, b"x"), (999, b"new")]):
        (graph,) = read(om(partitions, bits=bits, kind=kind))
        assert weights(graph) == DATA


def test_alignment_after_weights_is_left_out(read):
    assert weights(read(om(weighted(const_model(size=32), DATA + bytes(24))))[0]) == DATA


def test_const_without_a_weight_partition_has_no_data(read):
    assert weights(read(om(weighted(const_model())[:1]))[0]) == b""


def test_overlapping_weights_cannot_multiply_the_file(read):
    def overlapping(count):
        definition = model('graph { name: "g" }')
        for offset in range(count):
            op = definition.graph[0].op.add(name=f"c{offset}", type="Const")
            desc = {"dtype": "DT_INT8", "shape": {"dim": [4000]}, "layout": "ND"}
            op.output_desc.add(**desc)
            stored = proto.TensorDescriptor(**desc, data_offset=offset, weight_size=4000)
            op.attr["value"].t.desc.CopyFrom(stored)
        return om(weighted(definition, bytes(4000)))

    assert len(read(overlapping(2))[0].nodes()) == 2
    with pytest.raises(FormatError, match='node "c2": its weights overlap'):
        read(overlapping(3))


def caller():
    return model("""graph { name: "root" op { name: "call" type: "PartitionedCall"
      subgraph_name: "g" } } graph { name: "g" }""")


@pytest.mark.parametrize("bits", [32, 64])
def test_later_model_fills_the_subgraph_of_its_name(read, bits):
    root, body = read(om(weighted(caller(), bytes(8)), weighted(const_model()), bits=bits))
    assert body.owner is root.nodes()[0]
    assert weights(body) == DATA


def test_bundle_gives_a_graph_for_each_model(read):
    other = om(weighted(const_model(), bytes(8)), bits=64)
    graphs = read(om([(BUNDLED_MODEL, file) for file in (PLAIN, other, PLAIN)], bits=64, kind=5))
    assert [weights(graph) for graph in graphs] == [DATA, bytes(8), DATA]
    assert graphs[1].graph_name != graphs[2].graph_name


def test_flow_model_gives_its_submodels(read):
    submodel = proto.SubmodelDef(model_name="s", om_data=PLAIN).SerializeToString()
    partitions = [*weighted(model('graph { name: "flow" }'))[:1], (FLOW_MODEL, b"x")]
    flow, inner = read(om([*partitions, (FLOW_SUBMODEL, submodel)], bits=64, kind=3))
    assert (flow.graph_name, weights(inner)) == ("flow", DATA)


def test_files_nest_eight_deep(read):
    file = PLAIN
    for _ in range(8):
        file = om([(BUNDLED_MODEL, file)])
    assert weights(read(file)[0]) == DATA
    with pytest.raises(FormatError, match="models nest more than 8 deep"):
        read(om([(BUNDLED_MODEL, file)]))


def test_dictionary_restores_names_and_strings(read):
    definition = const_model()
    op = definition.graph[0].op[0]
    for index in (0, 126, 127, 300):
        op.attr[code(index)].i = index
    op.attr[code(1)].i = 1
    op.attr[code(2)].list.i.extend([1, 0])
    op.output_desc[0].attr[code(3)].i = 0
    names = ["a0", "mode", "modes", "format_for_int", *(f"a{n}" for n in range(4, 301))]
    add_dictionary(definition, names, ["same", "valid"], {"mode", "modes"})
    (graph,) = read(om(weighted(definition)))
    found = {key: to_python(attr) for key, attr in attributes(graph).items() if key != "value"}
    assert list(found.pop("modes")) == ["valid", "same"]
    assert found == {"a0": 0, "a126": 126, "a127": 127, "a300": 300, "mode": "valid"}
    assert graph.nodes()[0].outputs[0].type.layout == "NCHW"


@pytest.mark.parametrize("is_coded_twice", [False, True])
def test_later_model_uses_the_dictionary_of_the_root(read, is_coded_twice):
    root, later = caller(), const_model()
    add_dictionary(root, ["axis", "mode"], ["same"], {"mode"})
    attr = later.graph[0].op[0].attr
    attr[code(is_coded_twice)].i, attr[code(not is_coded_twice)].i = 5, 0
    if is_coded_twice:
        add_dictionary(later, [code(1), code(0)])
    found = attributes(read(om(weighted(root), weighted(later)))[1])
    assert (to_python(found["axis"]), to_python(found["mode"])) == (5, "same")


@pytest.mark.parametrize(("key", "value"), [(code(1), 0), ("\0\0", 0), (code(0), 1), (code(0), -1)])
def test_code_outside_the_dictionary(read, key, value):
    definition = const_model()
    definition.graph[0].op[0].attr[key].i = value
    add_dictionary(definition, ["mode"], ["same"], {"mode"})
    with pytest.raises(FormatError, match='node "c": an attribute is not in the model'):
        read(om(weighted(definition)))


def test_dictionary_cannot_multiply_the_file(read):
    def repeating(count):
        definition = const_model()
        definition.graph[0].op[0].attr[code(0)].list.i.extend([0] * count)
        add_dictionary(definition, ["modes"], ["x" * 2**16], {"modes"})
        return om(weighted(definition))

    assert len(to_python(attributes(read(repeating(2))[0])["modes"])) == 2
    with pytest.raises(FormatError, match="coded attributes exceed 512 MB"):
        read(repeating(2**13))


BAD_FILES = {
    "empty": (b"", "the file is empty"),
    "other format": (b"PK" + PLAIN, "does not start with IMOD"),
    "cut header": (PLAIN[:100], "truncated inside its header"),
    "cut body": (PLAIN[:-1], r"truncated: \d+ of \d+ bytes"),
    "encrypted": (patched(PLAIN, 80, "B", 1), "the model is encrypted"),
    "no protobuf": (om([(MODEL_DEF, b"\xff" * 40)]), "not GE's protobuf"),
    "no graph": (om([(TASKS, b"x")]), "no partition with a graph"),
    "no partitions": (om([]), "a model has no partitions"),
    "body size": (patched(LONG, 184, "<Q", 2**64 - 1), "the file is truncated"),
    "model count": (patched(PLAIN, 156, "<I", 2**32 - 1), "the partition table at byte"),
    "partition count": (patched(PLAIN, 256, "<I", 2**32 - 1), "table at byte 260 needs"),
    "partition size": (patched(LONG, 280, "<Q", 2**63), "partition 0 at byte 312 needs"),
    "weight offset": (om(weighted(const_model(offset=513))), 'node "c": .* lie outside'),
    "negative offset": (om(weighted(const_model(offset=-8))), 'node "c": .* lie outside'),
    "weight size": (om(weighted(const_model(size=4))), 'node "c": .* takes 8 bytes, not 4'),
}


@pytest.mark.parametrize(("file", "message"), BAD_FILES.values(), ids=BAD_FILES)
def test_bad_file(read, file, message):
    with pytest.raises(FormatError, match=rf"m\.om: .*{message}"):
        read(file)


@pytest.mark.parametrize("format", ["om", "json"])
def test_writing_is_refused(tmp_path, format):
    result = run("ge-opt", PROJECT / "examples/assign.mlir", "-o", tmp_path / f"out.{format}")
    assert result.returncode == 1
    assert f"{format} files can be read but not written; use .mlir, .txt, .air" in result.stderr
    assert not list(tmp_path.iterdir())
