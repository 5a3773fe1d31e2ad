"""Each definition has the ports, attributes and subgraphs that GE declares for its op."""

import json
import re
from functools import cache

import numpy as np
import pytest
from support import SHARED, needs_shared

from xdsl_ge.dialects.definitions import all_definitions
from xdsl_ge.dialects.definitions.signatures import REQUIRED, Mark
from xdsl_ge.dialects.dtypes import DType

pytestmark = needs_shared

REDUCTIONS = "ReduceSum ReduceProd ReduceMax ReduceMin ReduceAll ReduceAny"
TRANSPOSES = "Conv2DTranspose Conv2DTransposeD Conv3DTranspose Conv3DTransposeD"
CONVOLUTIONS, DEPTHWISE = f"Conv2D Conv3D {TRANSPOSES}", "DepthwiseConv2D"
BACKPROPS = " ".join(
    f"{forward}Backprop{operand}"
    for forward in ("Conv2D", "Conv3D", DEPTHWISE)
    for operand in ("Input", "InputD", "Filter", "FilterD")
)

# What GE's sources have and the list of signatures lacks: op types, attributes, and where it is.
EXTRA_ATTRIBUTES = [
    ("Reshape", "allowzero", "the ONNX plug-in sets it, and shape inference reads it"),
    ("SoftmaxV2", "need_fusion", "the ONNX plug-in sets it, and ASoftmaxFusionPass reads it"),
    ("Aipp", "aipp", "the compiler records the settings there"),
    ("Sort", "y2_dtype", "declared in ops-math"),
    ("ArgMaxWithValue ArgMinWithValue", "indice_dtype", "declared in ops-math"),
    ("Round", "decimals", "declared in ops-math"),
    ("ReduceLogSumExp SquareSumV1", "noop_with_empty_axes", "declared in ops-math"),
    (REDUCTIONS, "noop_with_empty_axes", "declared in ops-math"),
    (REDUCTIONS.replace(" ", "D ") + "D", "noop_with_empty_axes", "kept from the op without D"),
    (
        f"{CONVOLUTIONS} {DEPTHWISE} {BACKPROPS} AvgPool3D",
        "padding",
        "TensorFlow's plug-ins keep it",
    ),
    (CONVOLUTIONS, "auto_pad fixed_shift_value", "the ONNX plug-in sets them"),
    (TRANSPOSES, "output_shape", "the ONNX plug-in sets it"),
    (
        " ".join(re.findall(r"Depthwise\w+", f"{DEPTHWISE} {BACKPROPS}")),
        "groups",
        "GE's depthwise fusion passes read it",
    ),
]

# Op types, and the inputs or attributes that GE declares as required and real nodes leave out.
LEFT_OUT = [
    ("Data RefData Variable", "x", "nothing feeds it in the root graph"),
    ("Stack", "max_size", "TensorFlow's first Stack has no limit"),
    ("TransData", "src_format dst_format", "the types of its tensors tell them"),
]

# Op types, and the defaults that ops-transformer now declares in place of the list's.
NEWER_DEFAULTS = {
    "PromptFlashAttention": {"num_key_value_heads": 0},
    "IncreFlashAttention": {"num_key_value_heads": 0},
    "FusedInferAttentionScore": {"inner_precise": 1},
}

# Op types, and the repeated inputs of which only the first is defined.
LISTS_OF_ONE = [("IncreFlashAttention FusedInferAttentionScore", "key value", "one for a batch")]

UNLISTED = {
    "Attention": "the canonical form, which no GE file gets",
    "RefIdentity": "GE's framework types have it, with no declaration",
    "RotaryEmbedding": "ONNX's op, which no GE file gets",
    "Trilu": "declared in ops-math",
}

DEFINED = {name: each for name, each in all_definitions().items() if each.form != "declared"}


@cache
def listed():
    lines = (SHARED / "ops" / "signatures.jsonl").read_text(encoding="utf-8").splitlines()
    return {signature["type"]: signature for signature in map(json.loads, lines)}


def names_in(table, op_type):
    return {name for types, names, _ in table if op_type in types.split() for name in names.split()}


def comparable(default):
    """A default, as the list spells it."""
    if isinstance(default, tuple | list):
        return [comparable(item) for item in default]
    if isinstance(default, DType):
        return f"DT_{default.name}"
    return np.float32(default) if isinstance(default, float) else default


def test_only_the_known_ops_are_unlisted():
    assert DEFINED.keys() - listed().keys() == UNLISTED.keys()


NAMED_TYPES = {
    "FloatingDataType": "DOUBLE FLOAT FLOAT16",
    "UnaryDataType": "DOUBLE FLOAT FLOAT16 COMPLEX64 COMPLEX128",
    "T": "BF16 FLOAT16 FLOAT",  # GeluV2's, which ops-nn declares.
}


@pytest.mark.parametrize("op_type", [n for n, d in DEFINED.items() if "element_types" in d.options])
def test_ge_declares_the_element_types_that_fusions_rely_on(op_type):
    theirs = listed()[op_type]["outputs"][0]["dtypes"]
    ours = {dtype.name for dtype in DEFINED[op_type].options["element_types"]}
    if op_type in TRANSPOSES.split():
        theirs += " FLOAT"  # GE's ONNX plug-in makes these of a ConvTranspose in f32.
    assert ours <= set(NAMED_TYPES.get(theirs, theirs).split())


@pytest.mark.parametrize("op_type", sorted(DEFINED.keys() - UNLISTED.keys()))
def test_a_definition_has_the_signature_of_its_op(op_type):
    definition, theirs = DEFINED[op_type], listed()[op_type]
    signature, left_out = definition.signature, names_in(LEFT_OUT, op_type)

    def ports(side, optional=()):
        return [(p["name"], "optional" if p["name"] in optional else p["kind"]) for p in side]

    inputs = [
        (f"{name}0", "required") if name in names_in(LISTS_OF_ONE, op_type) else (name, kind)
        for name, kind in ports(theirs["inputs"], left_out)
    ]
    assert [port[:2] for port in signature.inputs] == inputs
    assert [port[:2] for port in signature.outputs] == ports(theirs["outputs"])
    assert definition.options.get("subgraphs", "").split() == theirs["graphs"]

    ours = {n: a for n, a in signature.attributes.items() if Mark.DECLARED not in a.marks}
    attributes = {attribute["name"]: attribute for attribute in theirs["attrs"]}
    assert ours.keys() - attributes.keys() == names_in(EXTRA_ATTRIBUTES, op_type)
    assert attributes.keys() <= ours.keys()
    for name, attribute in attributes.items():
        own, default = ours[name], attribute.get("default", REQUIRED)
        default = NEWER_DEFAULTS.get(op_type, {}).get(name, default)
        is_number = Mark.AS_NUMBER in own.marks
        assert ("Int" if is_number else own.kind).lower() == attribute["kind"].lower(), name
        if name in left_out or default == "Tensor()":
            default = None
        elif default == "UNKNOWN_RANK":
            default = [-2]
        elif is_number and isinstance(default, int):
            default = next(dtype for dtype in DType if dtype.cpp == default)
        assert comparable(own.default) == comparable(default), name
