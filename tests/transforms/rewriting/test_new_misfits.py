"""A pass fails for a misfit that it makes, and for no other."""

import pytest
from support import apply_passes, run
from xdsl.utils.exceptions import PassFailedException

from xdsl_ge.dialects.ge import graphs_in, new_node, tensor, to_attribute
from xdsl_ge.formats import parse_mlir
from xdsl_ge.transforms import GraphPass

GRAPH = """ge.graph "g" {
  %x, %0 = ge.data "x" index 0 : !ge.tensor<6xf32>
  %good, %1 = ge.const "good" value [2, 3] : !ge.tensor<2xi32>
  %bad, %2 = ge.const "bad" value [3, 2] : !ge.tensor<2xi32>
  %hidden, %3 = ge.identity "hidden"(%bad) : !ge.tensor<2xi32>
  %fits, %4 = ge.node Reshape "fits"(%x, %good) : !ge.tensor<2x3xf32>
  %latent, %5 = ge.node Reshape "latent"(%x, %hidden) : !ge.tensor<2x3xf32>
  %relu, %6 = ge.node Relu "relu"(%x) : !ge.tensor<6xf32>
  %opaque, %7 = ge.node Relu "opaque"(%x) {mode = 1} : !ge.tensor<6xf32>
  %8 = ge.net_output "out"(%fits, %latent, %relu, %opaque)
}"""


def rewrite(edit):
    class Edit(GraphPass):
        name = "edit"

        def run(self, graph, editor):
            edit({node.node_name: node for node in graph.nodes()}, editor)

    return Edit().rewrite(parse_mlir(GRAPH))


def adding(type, **attributes):
    def edit(nodes, editor):
        given = {name: to_attribute(value) for name, value in attributes.items()}
        node = new_node("Relu", "new", nodes["x"].outputs, [type], attributes=given)
        editor.insert(node, nodes["x"])

    return edit


def marking(name):
    return lambda nodes, _: nodes[name].attributes.update(slope=to_attribute(2))


def swap_constant(nodes, editor):
    editor.replace_uses(nodes["good"].outputs[0], nodes["bad"].outputs[0])


@pytest.mark.parametrize(
    ("edit", "name"),
    [(adding(tensor([7], "f32")), "new"), (marking("relu"), "relu"), (swap_constant, "fits")],
)
def test_a_new_misfit_fails_the_pass(edit, name):
    with pytest.raises(PassFailedException, match=f'does not fit its op: graph "g", node "{name}"'):
        rewrite(edit)


@pytest.mark.parametrize(
    "edit", [adding(tensor([6], "f32")), adding(tensor([6], "f32"), mode=1), marking("opaque")]
)
def test_a_pass_may_copy_and_change_opaque_nodes(edit):
    assert rewrite(edit)


def test_a_pass_may_bring_a_misfit_to_light():
    [graph] = graphs_in(apply_passes(parse_mlir(GRAPH), "remove-identity"))
    assert [node.node_name for node in graph.nodes() if node.misfit] == ["latent", "opaque"]


def test_ge_opt_holds_any_pass_to_this(tmp_path):
    (tmp_path / "spoil.py").write_text("""
from xdsl.passes import ModulePass
from xdsl_ge.dialects.ge import graphs_in, to_attribute

class Spoil(ModulePass):
    name = "spoil"

    def apply(self, ctx, op):
        for node in next(graphs_in(op)).nodes():
            node.attributes["slope"] = to_attribute(2)
""")
    result = run("ge-opt", "--load", tmp_path / "spoil.py", "--spoil", stdin=GRAPH)
    assert (result.returncode, result.stdout) == (1, "")
    assert "spoil: the pass left a node that does not fit its op" in result.stderr
