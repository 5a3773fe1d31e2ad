"""ONNX's own node tests, through the reader and the interpreter."""

from onnx_node_cases import node_cases

from xdsl_ge.dialects.ge import graphs_in
from xdsl_ge.formats import load
from xdsl_ge.interpreters import RunError, Session


def test_node_cases(tmp_path):
    cases, path = node_cases(), tmp_path / "case.onnx"
    wrong, misfits, failing, in_ge_ops = [], [], [], 0
    for case in cases:
        path.write_bytes(case.model)
        module = load(path)
        nodes = [node for graph in graphs_in(module) for node in graph.nodes()]
        in_ge_ops += all(node.op_type != "FrameworkOp" for node in nodes)
        own = [node for node in nodes if node.op_type not in ("FrameworkOp", "NetOutput")]
        misfits += [(case.name, node.misfit) for node in own if node.misfit]
        try:
            if not case.accepts(Session(module).run(case.inputs)):
                wrong.append(case.name)
        except RunError:
            failing.append(case.name)
    assert (wrong, misfits) == ([], [])
    assert len(cases) > 1500
    assert len(failing) <= 0.02 * len(cases), failing
    assert in_ge_ops >= 0.85 * len(cases)
