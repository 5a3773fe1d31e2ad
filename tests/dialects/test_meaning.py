"""What counts as meaning, for CSE, diff and strip-metadata alike, and a port's logical tensor."""

import pytest
from support import apply_passes

from xdsl_ge.dialects.analysis.fingerprints import Fingerprints
from xdsl_ge.dialects.ge import Port, tensor, to_attribute
from xdsl_ge.dialects.origins import logical_type, with_logical_type
from xdsl_ge.formats import load, parse_mlir, save
from xdsl_ge.tools.inspection.diffing.graph_diff import compare

PACKED, PLAIN = "!ge.tensor<1x1x4x4x16xf16, NC1HWC0>", "!ge.tensor<1x3x4x4xf16, NCHW>"
THREE = 'origin_shape = [1, 3, 4, 4], origin_format = "NCHW"'
FUSED = "fusion_scope = 1"


def exp(type=PACKED, attrs="", notes="", fields="", before="", after=""):
    """The type of an Exp's input, and its text behind the operands."""
    inside, outside = (f"#ge.meta<{{}}, {{{each}}}>" for each in (before, after))
    meta = f"#ge.meta<{{{fields}}}, {{{notes}}}>"
    return type, f"{{{attrs}}} : (x {inside}) -> (y: {type} {outside}) meta {meta}"


def module_of(*nodes):
    lines = [f'%x, %x.done = ge.data "x" index 0 : {nodes[0][0]}']
    lines += [f'%e{i}, %e{i}.done = ge.node Exp "e{i}"(%x) {n[1]}' for i, n in enumerate(nodes)]
    lines.append(f'%o.done = ge.net_output "o"({", ".join(f"%e{i}" for i in range(len(nodes)))})')
    return parse_mlir('ge.graph "g" {\n' + "\n".join(lines) + "\n}")


def fused(notes):
    return exp(attrs=FUSED, notes=notes)


DIFFERENT = {
    "input shape": (exp(before=THREE), exp(before=THREE.replace("3", "10"))),
    "output layout": (exp(after=THREE), exp(after=THREE.replace("NCHW", "NHWC"))),
    "the code wins": (exp(after=THREE), exp(after=f"{THREE}, origin_format_for_int = 1")),
    "no origin": (exp(), exp(before=THREE)),
    "origin type": (exp(), exp(after='origin_data_type = "DT_FLOAT"')),
    "groups": (exp(), exp(after="_fe_group = 2")),
    "precision": (exp(notes="_op_impl_mode_enum = 2"), exp(notes="_op_impl_mode_enum = 4")),
    "unknown note": (exp(), exp(notes="_new = 1")),
    "unknown port note": (exp(), exp(before="new = 1")),
    "a pattern without a kernel": (exp(attrs='a_pattern = "a"'), exp(attrs='a_pattern = "b"')),
    "fused or not": (exp(), exp(attrs=FUSED)),
    "kernels": (fused('a_kernelname = "te_exp_abs"'), fused('a_kernelname = "te_exp_neg"')),
    "members": tuple(fused(f'_datadump_original_op_types = ["{op}"]') for op in ("Abs", "Neg")),
}
SAME = {
    "stream": (exp(), exp(fields="stream_id = 1")),
    "kernel of one op": (exp(), exp(notes='a_kernelname = "te_exp", a_pattern = "ElemWise"')),
    "repeated type": (
        exp(PLAIN),
        exp(PLAIN, before=THREE, after='origin_data_type = "DT_FLOAT16"'),
    ),
    "unset origin": (exp(), exp(after='origin_format = "ND", origin_shape = []')),
    "spelling": (exp(after=THREE), exp(after=f"{THREE}, origin_format_for_int = 0")),
    "default": (exp(), exp(after="_fe_group = 1")),
    "place": (exp(attrs="_keep_dtype = 1"), exp(notes="_keep_dtype = 1")),
    "scope": (exp(attrs=FUSED), exp(attrs="fusion_scope = 2")),
    "kernel key": (fused('a_kernelname = "te_exp_abs"'), fused('b_kernelname = "te_exp_abs"')),
    "order": tuple(
        fused(f"_datadump_original_op_names = {n}") for n in ('["a", "b"]', '["b", "a"]')
    ),
}


@pytest.mark.parametrize("case", [*DIFFERENT, *SAME])
def test_only_the_harmless_is_ignored(case, tmp_path):
    first, second = (DIFFERENT | SAME)[case]
    differs = case in DIFFERENT
    save(module_of(first, second), tmp_path / "both.air")
    for module in (module_of(first, second), load(tmp_path / "both.air")):
        # No two fused nodes are merged, since their members may have effects.
        nodes = apply_passes(module, "ge-cse").ops.first.nodes()
        assert [node.kind for node in nodes].count("Exp") == 1 + (differs or FUSED in first[1])
    assert bool(compare(module_of(first), module_of(second))) == differs
    assert compare(module_of(first), module_of(second), bookkeeping=True)
    for each in (first, second):
        assert not compare(module_of(each), apply_passes(module_of(each), "strip-metadata"))


def test_an_output_name_is_a_difference_but_no_other_value():
    plain = module_of(exp())
    named = module_of(exp())
    nodes = [module.ops.first.nodes()[1] for module in (plain, named)]
    nodes[1].set_output_port(0, Port("y").with_attr("output_name", to_attribute("logits")))
    assert Fingerprints().ports(nodes[0]) == Fingerprints().ports(nodes[1])
    assert compare(plain, named)


def test_the_function_library_counts_in_subgraphs_too():
    text = """ge.graph "g" meta #ge.meta<{}, {_tf_library = #ge.bytes<"%s">}> {
      %%c.done = ge.node PartitionedCall "c"() subgraphs { ge.graph "body" {} }
    }"""
    modules = [parse_mlir(text % library) for library in ("AAAA", "AAAA", "AAAB")]
    bodies = [module.ops.first.nodes()[0].subgraphs[0] for module in modules]
    first, same, other = map(Fingerprints().library, bodies)
    assert first == same != other
    assert [bool(compare(modules[0], module)) for module in modules] == [False, False, True]


@pytest.mark.parametrize(
    ("type", "notes", "expected"),
    [
        (PLAIN, "", "1x3x4x4xf16, NCHW"),
        (PLAIN, 'origin_format = "ND", origin_shape = []', "1x3x4x4xf16, NCHW"),
        (PACKED, "", None),
        (PACKED, 'origin_format = "NCHW"', None),
        (PACKED, 'origin_shape = [1, 1, 4, 4, 16], origin_format = "NC1HWC0"', None),
        (PACKED, THREE, "1x3x4x4xf16, NCHW"),
        (PACKED, f"{THREE}, origin_format_for_int = 1", "1x3x4x4xf16, NHWC"),
        (PACKED, "origin_shape = [], origin_shape_initialized = true", "f16"),
        (PACKED, "origin_shape = [-2]", "*xf16"),
    ],
)
def test_logical_type(type, notes, expected):
    node = module_of(exp(type, after=notes)).ops.first.nodes()[1]
    stored, port = node.outputs[0].type, node.output_ports[0]
    logical = logical_type(stored, port)
    assert (logical and logical.summary) == expected
    wanted = tensor([1, 4, 4, 7], "f16", "HWCN")
    for each in (port, Port()):
        assert logical_type(stored, with_logical_type(each, wanted)) == wanted
