"""The shortcuts of the parser read what the parser proper reads, and fail where it fails."""

import random
import re

import pytest

from xdsl_ge.dialects.ir import literals
from xdsl_ge.formats import FormatError, parse_mlir, print_mlir
from xdsl_ge.formats.mlir import parser
from xdsl_ge.formats.mlir.plain_heads import match_plain_head

GRAPH = """ge.graph "g" {
  %x, %0 = ge.data "a/x" id 12 index 0 : !ge.tensor<2x3xf32>
  %t-2, %t-2.done = ge.transpose_d "t"(%x) after(%0, %n) perm [1, 0] : !ge.tensor<3x2xf32>
  %y, %1 = ge.node Foo "y"(%t-2, %x) id 3 {k = [-1, 20]} : !ge.tensor<2xf32> loc("f":1:2)
  %n = ge.no_op "n"
  %m = ge.framework_op Bar "m" after(%n)
  ge.return %y
}"""
PIECES = [" ", "\n", "// c\n", "%x", "%z", "#0", ":2", ",", "(", ")", '"', "\\", "0", "id", "after"]


def outcome(text):
    try:
        module = parse_mlir(text)
    except FormatError as error:
        return str(error)
    return print_mlir(module, generic=True), [op.location for op in module.walk()]


def test_the_printed_spelling_is_plain():
    lines = print_mlir(parse_mlir(GRAPH)).splitlines(keepends=True)
    assert sum(bool(match_plain_head(line.lstrip(), 0)) for line in lines) == 5


@pytest.mark.parametrize("seed", range(3))
def test_damaged_text_has_the_same_outcome(seed, monkeypatch):
    draw, texts = random.Random(seed), [GRAPH]
    for _ in range(150):
        at = draw.randrange(len(GRAPH))
        texts.append(GRAPH[:at] + draw.choice([*PIECES, ""]) + GRAPH[at + draw.randrange(3) :])
    texts += [GRAPH.replace("%y, %1", results) for results in ("%y, %y", "%y, %0", "%y", "%y:2")]
    quick = [*map(outcome, texts)]
    monkeypatch.setattr(parser, "match_plain_head", lambda *_: None)
    monkeypatch.setattr(literals, "_INTEGER_LIST", re.compile("(?!)"))
    assert quick == [*map(outcome, texts)]
