"""The shortcuts of the parser read what the parser proper reads, and fail where it fails."""

import random
import re

import pytest

from xdsl_ge.dialects.ir import literals, types
from xdsl_ge.dialects.syntax import node_syntax, plain_nodes
from xdsl_ge.formats import FormatError, parse_mlir, print_mlir

GRAPH = """#m = #ge.meta<{size = 1, on = true}, {s = "}, ", l = [1, 2]}>
ge.graph "g" {
  %x, %0 = ge.data "a/x" id 12 index 0 : !ge.tensor<2x3xf32>
  %t-2, %t-2.done = ge.transpose_d "t"(%x) after(%0, %n) perm [1, 0] : !ge.tensor<3x2xf32>
  %y, %1 = ge.node Foo "y"(%t-2, %x) id 3 {k = [-1, 20]} : !ge.tensor<2xf32> loc("f":1:2)
  %n = ge.no_op "n"
  %m = ge.framework_op Bar "m" after(%n)
  %p, %2 = ge.node Foo "p"(%x) {k = 1} : (a #m, unset b) -> (_: !ge.tensor<0x?xi8, NC> #m) meta #m
  %q, %3 = ge.node Foo "q"(%x) : (a: !ge.tensor<*xi8> {r = [1]}) -> (c: !ge.tensor<f32>)
  %r, %4 = ge.node Foo "r"(%q) {k = 1} : (a #m, unset b) -> (c: !ge.tensor<{n}x{"2*n"}xf32>)
  %c, %5 = ge.const "c" value [1] : () -> (y: !ge.tensor<1xi8> #m)
  ge.return %y
}"""
PIECES = [" ", "\n", "// c\n", "%x", "%z", "#0", ":2", ",", "(", ")", '"', "\\", "0", "id", "after"]
PIECES += ["unset ", "_", "-", ".", "x", "}", ", ", " #m", " : f32"]


def outcome(text):
    try:
        module = parse_mlir(text)
    except FormatError as error:
        return str(error)
    return print_mlir(module, generic=True), [op.location for op in module.walk()]


def test_the_printed_spelling_is_plain(monkeypatch):
    text = print_mlir(parse_mlir(GRAPH))
    monkeypatch.delattr(node_syntax, "parse_node")
    assert print_mlir(parse_mlir(text)) == text


@pytest.mark.parametrize("seed", range(3))
def test_damaged_text_has_the_same_outcome(seed, monkeypatch):
    draw, texts = random.Random(seed), [GRAPH]
    for _ in range(150):
        at = draw.randrange(len(GRAPH))
        texts.append(GRAPH[:at] + draw.choice([*PIECES, ""]) + GRAPH[at + draw.randrange(3) :])
    texts += [GRAPH.replace("%r, %4", results) for results in ("%r, %r", "%r, %0", "%r", "%r:2")]
    texts += [GRAPH.replace("0x?x", "1x" * rank) for rank in (64, 65)]
    quick = [*map(outcome, texts)]
    never = re.compile("(?!)")
    monkeypatch.setattr(plain_nodes, "_NODE", never)
    monkeypatch.setattr(types, "_PLAIN_TENSOR", never)
    monkeypatch.setattr(literals, "_INTEGER_LIST", never)
    monkeypatch.setattr(literals, "_SIMPLE_ENTRIES", never)
    assert quick == [*map(outcome, texts)]
