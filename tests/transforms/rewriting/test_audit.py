"""Users' passes are always watched, and the built-in ones in tests and under `--check`."""

import gc
from contextvars import Context

import pytest
from xdsl.utils.exceptions import PassFailedException

from xdsl_ge.dialects.ge import to_attribute
from xdsl_ge.formats import FormatError, load, parse_mlir
from xdsl_ge.tools import ge_opt
from xdsl_ge.transforms import Optimize, Prune, Simplify, is_built_in
from xdsl_ge.transforms.rules import pass_of

GRAPH = """ge.graph "g" {
  %x, %0 = ge.data "x" index 0 : !ge.tensor<6xf32>
  %relu, %1 = ge.node Relu "relu"(%x) : !ge.tensor<6xf32>
  ge.return %relu
}"""

as_a_user = Context().run
"""Outside the audit that conftest.py starts."""


def spoil(self, graph, editor):
    editor.set_attribute(graph.nodes()[1], "slope", to_attribute(2))


def test_a_built_in_pass_is_audited_on_request(monkeypatch):
    monkeypatch.setattr(Prune, "run", spoil)
    assert as_a_user(Prune().rewrite, parse_mlir(GRAPH))
    with pytest.raises(PassFailedException, match="does not fit its op"):
        Prune().rewrite(parse_mlir(GRAPH))


def test_a_subclass_of_a_built_in_pass_is_always_audited():
    class Spoiling(Prune):
        run = spoil

    with pytest.raises(PassFailedException, match="does not fit its op"):
        as_a_user(Spoiling().rewrite, parse_mlir(GRAPH))


def test_a_built_in_pass_must_report_its_changes(monkeypatch):
    def mark(self, graph, editor):
        graph.nodes()[1].attributes["_mark"] = to_attribute(1)

    monkeypatch.setattr(Prune, "run", mark)
    with pytest.raises(PassFailedException, match="did not tell its editor"):
        Prune().rewrite(parse_mlir(GRAPH))


def test_check_audits_the_built_in_passes(monkeypatch, tmp_path):
    monkeypatch.setattr(Prune, "run", spoil)
    (tmp_path / "g.mlir").write_text(GRAPH)
    with pytest.raises(FormatError, match="does not fit its op"):
        as_a_user(ge_opt._main, ["--check", "--ge-prune", str(tmp_path / "g.mlir")])


@pytest.mark.parametrize("is_enabled", [True, False])
def test_the_garbage_collector_pauses_and_gets_its_setting_back(monkeypatch, tmp_path, is_enabled):
    seen = []
    monkeypatch.setattr(Prune, "run", lambda *_: seen.append(gc.isenabled()))
    (gc.enable if is_enabled else gc.disable)()
    try:
        Prune().rewrite(parse_mlir(GRAPH))
        with pytest.raises(FormatError):
            load(tmp_path / "missing.air")
        assert (seen, gc.isenabled()) == ([False], is_enabled)
    finally:
        gc.enable()


def test_a_rule_that_takes_the_name_of_a_built_in_pass_is_a_users():
    assert is_built_in(Prune())
    assert not is_built_in(pass_of(*Simplify.rules, name=Simplify.name)())


def test_a_pass_is_not_built_in_by_the_name_of_its_class_or_module():
    assert not is_built_in(type("Prune", (Prune,), {"__module__": Prune.__module__})())


def test_optimize_runs_only_built_in_passes(monkeypatch):
    monkeypatch.setattr("xdsl_ge.transforms.rewriting.audit.Audit", None)
    as_a_user(Optimize().apply, None, parse_mlir(GRAPH))
