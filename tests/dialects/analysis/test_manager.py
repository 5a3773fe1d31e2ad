"""Passes share an analysis until one of them changes a graph."""

from xdsl_ge.dialects.analysis.manager import AnalysisManager
from xdsl_ge.dialects.ge import to_attribute
from xdsl_ge.formats import parse_mlir
from xdsl_ge.transforms import GraphPass


def test_an_analysis_runs_again_only_after_a_change():
    module, runs = parse_mlir('ge.graph "g" { %0 = ge.no_op "n" }'), []

    def analysis(graph):
        runs.append(len(graph.nodes()[0].attributes))

    class Ask(GraphPass):
        name = "ask"

        def run(self, graph, editor):
            editor.analyses.get(analysis, graph)

    class Mark(GraphPass):
        name = "mark"

        def run(self, graph, editor):
            editor.analyses.get(analysis, graph)
            editor.set_attribute(graph.nodes()[0], "_mark", to_attribute(1))
            editor.analyses.get(analysis, graph)

    analyses = AnalysisManager()
    for each in (Ask, Ask, Mark, Ask, Ask):
        each().rewrite(module, analyses)
    assert runs == [0, 1, 1]
    Ask().rewrite(module)
    assert runs == [0, 1, 1, 1]


def test_a_preserved_analysis_outlasts_edits_but_not_its_pass():
    module, runs = parse_mlir('ge.graph "g" { %0 = ge.no_op "n" }'), []

    class Mark(GraphPass):
        name = "mark"

        def run(self, graph, editor):
            for number in range(3):
                editor.analyses.preserved(runs.append, graph)
                editor.set_attribute(graph.nodes()[0], "_mark", to_attribute(number))

    analyses = AnalysisManager()
    for count in (1, 2):
        Mark().rewrite(module, analyses)
        assert len(runs) == count


def test_a_change_behind_the_editors_back_invalidates_too():
    module, analyses = parse_mlir('ge.graph "g" { %0 = ge.no_op "n" }'), AnalysisManager()
    counts = []

    def count(graph):
        return len(graph.nodes()[0].attributes)

    class Mark(GraphPass):
        name = "mark"

        def run(self, graph, editor):
            counts.append(editor.analyses.get(count, graph))
            graph.nodes()[0].attributes["_mark"] = to_attribute(1)

    assert [Mark().rewrite(module, analyses) for _ in range(2)] == [True, False]
    assert counts == [0, 1]
