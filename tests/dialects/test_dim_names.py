"""The names of unknown dims survive files, and are no difference between types."""

import pytest
from support import apply_passes

from xdsl_ge.dialects.ge import GraphBuilder, root_graphs, tensor
from xdsl_ge.dialects.ops import ConcatD, Relu
from xdsl_ge.formats import FormatError, load, parse_mlir, print_mlir, save
from xdsl_ge.interpreters.check import Verdict, check


def with_type(text):
    return parse_mlir(f'ge.graph "g" {{\n %x, %x.done = ge.data "x" : !ge.tensor<{text}>\n}}')


def nodes(module):
    return root_graphs(module)[0].nodes()


@pytest.mark.parametrize(
    ("text", "dims"),
    [
        ("{batch}x4xf32", ("batch", 4)),
        ("0x{x}x?x{xf32}xi8, NHWC", (0, "x", -1, "xf32")),
        ('{"2*n + 1"}x{"a>b"}x{"\\22"}xf32', ("2*n + 1", "a>b", '"')),
        ('{"7"}x{"批"}xf16', ("7", "批")),
    ],
)
@pytest.mark.parametrize("suffix", ["mlir", "txt", "air"])
def test_names_survive_files(text, dims, suffix, tmp_path):
    save(with_type(text), path := tmp_path / f"graph.{suffix}")
    generic = parse_mlir(print_mlir(load(path), generic=True))
    assert nodes(generic)[0].outputs[0].type.dims == dims


@pytest.mark.parametrize("text", ["{}xf32", "{nxf32", "{n}f32", "*x{n}xf32"])
def test_bad_names_are_refused(text):
    with pytest.raises(FormatError):
        with_type(text)


def two_relus(first, second, last):
    g = GraphBuilder()
    x = g.data("x", tensor([first], "f32"))
    a, b = (
        g.op("Relu", name, [x], tensor([dim], "f32"))
        for name, dim in zip("ab", (first, second), strict=True)
    )
    copy = g.op("Identity", "copy", [g.op("Add", "sum", [a, b], a.type)], tensor([last], "f32"))
    g.output(g.op("Neg", "y", [copy], copy.type))
    return g.module()


def test_names_that_ge_has_outdated_stay_bookkeeping(tmp_path):
    save(two_relus("n", "n", "n"), path := tmp_path / "graph.txt")
    path.write_text(text := path.read_text().replace("dim: -1", "dim: 8"))
    module = load(path)
    assert nodes(module)[0].outputs[0].type == tensor([8], "f32")
    save(module, path)
    assert path.read_text() == text


def test_other_names_on_an_input_are_no_view(tmp_path):
    save(two_relus("first", "n", "n"), path := tmp_path / "graph.txt")
    before, _, after = path.read_text().rpartition('"first"')  # The last is on the Relu's input.
    path.write_text(f'{before}"other"{after}')
    assert not any(port.type for node in nodes(load(path)) for port in node.input_ports)


def test_passes_and_the_check_look_past_names():
    module = apply_passes(two_relus("n", "m", -1), "ge-cse", "remove-identity")
    assert [node.node_name for node in nodes(module)] == ["x", "a", "sum", "y", "main_output"]
    assert not any(port.type for node in nodes(module) for port in node.input_ports)
    assert check(two_relus(-1, "k", "k"), module).verdict is Verdict.AGREE


def test_a_name_does_not_grow_with_each_node():
    g = GraphBuilder()
    x, one = g.data("x", tensor(["n"], "f32")), g.data("one", tensor([1], "f32"))
    names = []
    for _ in range(100):
        x = g.add(ConcatD(x, one, concat_dim=0))
        names += x.type.dim_names
    assert names[0] == "n + 1"
    assert max(map(len, names)) <= 160


def test_a_long_name_that_a_user_gave_stays():
    g = GraphBuilder()
    x = g.data("x", tensor(["n" * 500], "f32"))
    assert g.add(Relu(x)).type == x.type
