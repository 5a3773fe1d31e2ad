"""Passes of our own, written for GE's Python API."""

import re
import sys
import textwrap

import pytest
from xdsl.utils.exceptions import DiagnosticException, PassFailedException

from xdsl_ge.dialects import ops
from xdsl_ge.dialects.ge import GraphBuilder, graphs_in, root_graphs, tensor
from xdsl_ge.dialects.targets import set_target
from xdsl_ge.formats import print_mlir
from xdsl_ge.interpreters.check import Verdict, check
from xdsl_ge.tools import user_files
from xdsl_ge.tools.pipeline import build_passes
from xdsl_ge.tools.rule_check import check_ge_pass

HEAD = (
    "from ge.passes import *\nfrom ge.graph import *\nfrom ge.es import *\nimport ge.es.all as es\n"
)
REGISTER = "@register_fusion_pass(name='Own', stage=PassStage.BEFORE_INFER_SHAPE)\n"
T = tensor([2, 2], "f32")


@pytest.fixture
def load(tmp_path):
    def load(body, base="PatternFusionPass", register=REGISTER):
        path = tmp_path / f"own{len([*tmp_path.iterdir()])}.py"
        body = textwrap.indent(textwrap.dedent(body), "    ")
        path.write_text(f"{HEAD}{register}class Own({base}):\n{body}\n")
        return user_files.load_ge_passes(path)[0]

    return load


@pytest.fixture
def fusion(load):
    def fusion(pattern, replacement, config=""):
        return load(f"""
            def __init__(self): super().__init__(PatternMatcherConfigBuilder(){config}.build())
            @pattern
            def own(self, x): return {pattern}
            def replacement(self, inputs): x = inputs; return {replacement}
        """)

    return fusion


@pytest.fixture
def whole(load):
    run = "def run(self, g, context):\n    n = g.find_node_by_name\n    "
    return lambda line: load(run + line, "FusionBasePass")


def model(body, end="output"):
    g = GraphBuilder()
    results = body(g.data("x", T))
    if end:
        getattr(g, end)(*(results if isinstance(results, list) else [results]))
    else:
        g.add(results)
    return g.module()


def op_types(module):
    module.verify()
    return " ".join(n.op_type for g in graphs_in(module) for n in g.nodes() if not n.role)


def read_twice(x):
    return [ops.Abs(negated := -x), ops.Relu(negated)]


ABS = "es.Abs(es.Neg(x[0]))", "es.Abs(x[0])"
LEAKY = "es.LeakyRelu(x[0], negative_slope=0.5)", "es.Relu(x[0])"
VALUES, ATTRIBUTES = ".enable_const_value_match()", ".enable_ir_attr_match()"
PAIR = "[es.Sin(x[0]), es.Cos(x[0])]", "[es.Exp(x[0]), es.Abs(x[0])]"


@pytest.mark.parametrize(
    ("rule", "body", "expected"),
    [
        (ABS, lambda x: ops.Abs(ops.Neg(-x)), "Abs"),
        (ABS, read_twice, "Neg Abs Relu"),
        (ABS, lambda x: ops.Abs(ops.Exp(x)), "Exp Abs"),
        ((*ABS, ATTRIBUTES), lambda x: ops.Abs(ops.Sin(x)), "Abs"),
        (("x[0] * 1.0", "x[0]"), lambda x: -(x * 5), "Neg"),
        (("x[0] * 1.0", "x[0]"), lambda x: -(1 * x), "Mul Neg"),
        (("x[0] * 1.0", "x[0]", VALUES), lambda x: -(x * 5), "Mul Neg"),
        (("x[0] * 1.0", "x[0]", VALUES), lambda x: -(x * 1), "Neg"),
        (LEAKY, lambda x: ops.LeakyRelu(x), "Relu"),
        ((*LEAKY, ATTRIBUTES), lambda x: ops.LeakyRelu(x), "LeakyRelu"),
        ((*LEAKY, ATTRIBUTES), lambda x: ops.LeakyRelu(x, negative_slope=0.5), "Relu"),
        (("es.MatMul(*x[:2])", "x[0] - x[1]"), lambda x: ops.MatMul(x, x), "Sub"),
        (("es.MatMul(*x[:2])", "x[0] - x[1]"), lambda x: ops.MatMul(x, x, [1, 2]), "MatMul"),
        (("x[0] * x[0]", "es.Square(x[0])"), lambda x: x * x * x, "Square Mul"),
        (PAIR, lambda x: [ops.Sin(x), ops.Cos(x)], "Exp Abs"),
        (PAIR, lambda x: [ops.Sin(x), ops.Cos(-x)], "Sin Neg Cos"),
        (
            ("[es.Sin(x[0]), es.Cos(x[1])]", "x[:2]"),
            lambda x: ops.Cos(-ops.Sin(x)),  # One node for both would be in a cycle.
            "Sin Neg Cos",
        ),
    ],
)
def test_patterns_match_as_in_ge(fusion, rule, body, expected):
    module = model(body)
    fusion(*rule).rewrite(module)
    assert op_types(module) == expected


@pytest.mark.parametrize("end", ["output", "returns", None])
@pytest.mark.parametrize("rule", [ABS, ("es.Neg(es.Neg(x[0]))", "x[0]")])
def test_outputs_keep_their_names_and_other_nodes_stay(fusion, rule, end):
    before = model(lambda x: (ops.Abs if rule is ABS else ops.Neg)(-ops.Exp(x)), end)
    after = before.clone()
    kept = root_graphs(after)[0].nodes()[:2]
    assert fusion(*rule).rewrite(after)
    after.verify()
    assert root_graphs(after)[0].nodes()[:2] == kept
    assert check(before, after).verdict is Verdict.AGREE


def test_an_implied_output_stays_one(fusion):
    g = GraphBuilder()
    x = g.add(ops.Exp(g.data("x", T)))
    g.add(x * 1, "first"), g.add(-x, "second")
    before = g.module()
    after = before.clone()
    assert fusion("x[0] * 1.0", "x[0]").rewrite(after)
    assert check(before, after).verdict is Verdict.AGREE


def test_subgraphs_are_rewritten_and_control_edges_handed_on(fusion):
    branches = []
    for name in ("then", "else"):
        g = GraphBuilder(name)
        first = g.node("NoOp", "first")
        negated = g.op("Neg", "negated", [g.data("x", T)], after=[first])
        g.output(g.add(ops.Abs(negated), "y"), after=[negated.op])
        branches.append(g.graph)
    g = GraphBuilder()
    inputs = [g.data("c", tensor([], "bool")), g.data("x", T)]
    g.output(*g.node("If", "if", inputs, [T], subgraphs=branches).outputs)
    module = g.module()
    assert fusion(*ABS).rewrite(module)
    module.verify()
    for branch in branches:
        first, _, y, end = branch.nodes()
        assert (y.op_type, y.control_inputs, end.control_inputs) == (
            "Abs",
            (first.token,),
            (y.token,),
        )


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("g.remove_node(n('Neg'))", 'Abs "Abs": its input x is not connected'),
        ("g.add_control_edge(n('Abs'), n('Neg'))", "is in a cycle"),
        ("g.add_data_edge(n('x'), 0, n('Abs'), 0)", r"own0.py:\d+: .* is connected already"),
        ("g.remove_edge(n('x'), 0, n('Abs'), 0)", "no such edge"),
        ("n('Neg').get_attr('axis')", "has no attribute axis"),
        ("n('Cast').set_attr('dst_type', 3)", "gives 2x2xi32 for an output of 2x2xf16"),
        ("g.remove_node(n('main_output'))", "removes an input or an output"),
        ("context.set_error_message('no luck'); return False", "returned False: no luck"),
        ("return 1", "returned 1"),
    ],
)
def test_a_failure_is_reported_and_changes_nothing(whole, line, message):
    module = model(lambda x: ops.Cast(ops.Abs(-x), dst_type="f16"))
    text = print_mlir(module)
    with pytest.raises(PassFailedException, match=message):
        whole(line).rewrite(module)
    assert print_mlir(module) == text


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        (("es.Abs(x[0])", "es.Abs(x[0])"), "without end"),
        (("es.Abs(x[0])", "x[0] + 1"), "cannot mix f32 and i64"),
        (("es.Abs(x[0])", "x[0] + x[1]"), r"takes the inputs \[0, 1\], and the match has 1"),
        (("es.ConcatD(x[:2], concat_dim=0, N=2)", "x[0]"), "no pattern with repeated"),
    ],
)
def test_a_replacement_that_ge_would_refuse(fusion, rule, message):
    with pytest.raises(PassFailedException, match=message):
        fusion(*rule).rewrite(model(ops.Abs))


def test_a_graph_pass_sees_defaults_and_rewires(whole, capsys):
    module = model(lambda x: ops.MatMul(-x, x))
    assert whole(
        "m = n('MatMul'); print(m.get_attr('transpose_x1'), m.get_input_desc(0).get_shape());"
        "g.remove_node(n('Neg')); g.add_data_edge(n('x'), 0, m, 0);"
        "m.set_attr('transpose_x1', True)"
    ).rewrite(module)
    assert capsys.readouterr() == ("", "False [2, 2]\n")
    assert (
        check(model(lambda x: ops.MatMul(x, x, transpose_x1=True)), module).verdict is Verdict.AGREE
    )
    assert not whole("return 0").rewrite(module)
    assert "ge" not in sys.modules


@pytest.mark.parametrize("line", ["g.dump_to_file()", "es.NoSuchOp", "import ge.session"])
def test_a_name_that_we_lack(whole, line):
    with pytest.raises(DiagnosticException, match="xdsl-ge lacks"):
        whole(line).rewrite(model(ops.Abs))


def test_the_chip_is_an_option(whole, capsys):
    module = model(ops.Abs)
    set_target(module, "Ascend910B1")
    whole("print(context.get_option_value('ge.socVersion'))").rewrite(module)
    assert capsys.readouterr().err == "Ascend910B1\n"


def test_all_passes_run_by_stage(tmp_path, monkeypatch):
    for name in ("LOADED_PASSES", "_ge_passes"):
        monkeypatch.setattr(user_files, name, {})
    for name, stage in ("A", "AFTER"), ("ConvV2Pass", "BEFORE"), ("_Hidden", "BEFORE"):
        register = REGISTER.replace("Own", name).replace("BEFORE", stage)
        (tmp_path / f"{name}.py").write_text(f"{HEAD}{register}class Own(FusionBasePass): ...")
    monkeypatch.setenv("ASCEND_GE_PY_PASS_PATH", str(tmp_path))
    assert [each.name for each in build_passes(["ge-python-passes"], ())] == ["conv-v2-pass", "a"]


@pytest.mark.parametrize(
    ("rule", "shown"),
    [
        (("x[0] * 1.0", "x[0]", VALUES), "right on 20"),
        (("x[0] * 1.0", "x[0]"), "other values"),
        (("es.Relu(es.Relu(x[0]))", "es.Relu(x[0])"), "right on 20"),
        (("es.Relu(es.Relu(x[0]))", "es.Relu(x[0])", ATTRIBUTES), "for Relu"),
    ],
)
def test_the_tester(fusion, rule, shown):
    assert shown in str(check_ge_pass(fusion(*rule), instances=20))


def test_the_tester_on_the_other_kinds(load, whole):
    body = """
        def replacement(self, node):
            builder = GraphBuilder()
            x, w = builder.create_inputs(2)
            return builder.build_and_reset([es.MatMulV2(x, w)])
    """
    register = REGISTER.replace("fusion_pass(", "decompose_pass(op_types=['MatMul'], ")
    report = str(check_ge_pass(load(body, "DecomposePass", register)))
    assert "other values" in report
    assert "leaves out the bias" in report
    assert check_ge_pass(whole("pass")).verdict is Verdict.CANNOT_TELL


OWN = f"from ge.passes import *\n{REGISTER}class Own(FusionBasePass): ..."


@pytest.mark.parametrize(
    "sources",
    [
        {"marked.py": "\ufeff" + OWN.replace("\n", "\r\n")},
        {"_api.py": "from ge.passes import *", "indirect.py": OWN.replace("ge.passes", "_api")},
        {"__init__.py": "from . import second", "first.py": "", "second.py": OWN},
    ],
)
def test_ge_is_there_however_a_file_reaches_it(tmp_path, sources):
    for name, text in sources.items():
        (tmp_path / name).write_bytes(text.encode())
    assert [each.name for each in user_files.load_ge_passes(tmp_path)] == ["own"]


def test_a_file_beside_a_pass_does_not_get_ge(tmp_path):
    (tmp_path / "beside.py").write_text(OWN)
    (plain := tmp_path / "unrelated.py").write_text("import sys\nassert 'ge' not in sys.modules")
    assert user_files.load_ge_passes(plain) == []


def test_a_pass_cannot_exit_as_if_all_were_done(whole):
    with pytest.raises(PassFailedException, match=r"py:\d+: SystemExit$"):
        whole("raise SystemExit").rewrite(model(ops.Abs))


def test_the_tester_prefers_ordinary_numbers(fusion):
    report = str(check_ge_pass(fusion("x[0] + x[1] - x[1]", "x[:2][0]")))
    assert "other values" in report
    assert not re.search(r"\b(nan|inf)\b", report)
