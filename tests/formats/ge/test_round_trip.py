"""GE -> MLIR -> GE gives an equal protobuf message, on real files and on random ones."""

import pytest
from google.protobuf import text_format
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from support import needs_shared, shared_files

from xdsl_ge.dialects.dtypes import DType
from xdsl_ge.dialects.ir.declared import DECLARED_OPS
from xdsl_ge.formats import load, parse_mlir, print_mlir
from xdsl_ge.formats.ge.reader import read_model
from xdsl_ge.formats.ge.schema import messages
from xdsl_ge.formats.ge.text import write_dump
from xdsl_ge.formats.ge.writer import write_model

proto = messages(shallow=False)
DUMPS = "corpus/ge/*ge_proto*.txt"


def canonical(wire):
    """Bytes tell -0.0 from 0.0 and match NaN with NaN, which `==` on messages need not."""
    return proto.ModelDef.FromString(wire).SerializeToString(deterministic=True)


def assert_survives_mlir(module, model):
    assert canonical(b"".join(write_model(module))) == canonical(model.SerializeToString())
    for generic in (False, True):
        again = parse_mlir(print_mlir(module, generic))
        again.verify()
        written = b"".join(write_model(again))
        assert canonical(written) == canonical(model.SerializeToString()), f"{generic=}"


@needs_shared
@pytest.mark.parametrize("path", shared_files("reference/**/*.air", "reference/**/*.txt", DUMPS))
def test_real_file(path):
    if path.suffix == ".air":
        model = proto.ModelDef.FromString(path.read_bytes())
    else:
        model = text_format.Parse(path.read_bytes(), proto.ModelDef())
    assert_survives_mlir(load(path), model)


@needs_shared
@pytest.mark.parametrize("path", shared_files(DUMPS))
def test_mlir_is_under_a_third_of_the_dump(path):
    assert len(print_mlir(load(path)).encode()) < path.stat().st_size / 3


def few(items, **options):
    return st.lists(items, max_size=3, **options)


def message(**fields):
    """The keyword arguments of a message, with any of these fields."""
    return st.fixed_dictionaries({}, optional=fields)


def one_field(**fields):
    return st.one_of([st.fixed_dictionaries({name: value}) for name, value in fields.items()])


texts = st.sampled_from(["x", "_", "unset", "a:0", '"\\', "层/é", "\n\0"]) | st.text(max_size=4)
blobs = st.binary(max_size=4) | texts.map(str.encode)
ints = st.integers(-2, 5) | st.integers(-(2**63), 2**63 - 1)
floats = st.sampled_from([-0.0, 1234567.0, float("inf"), float("nan")]) | st.floats(width=32)
scalars = {"s": blobs, "i": ints, "f": floats, "b": st.booleans(), "bt": blobs}
keys = texts | st.sampled_from(["value", "index", "perm", "original_type", "fusion_scope", "_note"])
groups = message(other_group_def=message(attr=st.dictionaries(texts, one_field(**scalars))))

# A bare layout, one with groups, one with C0, and a number that is no layout.
format_codes = st.sampled_from([0, 1, 3, 4 | 2 << 8, 3 | 5 << 24, 200])
descriptors = message(
    name=texts,
    dtype=st.sampled_from([dtype.proto for dtype in DType]),
    shape=message(dim=few(st.integers(-1, 3)) | st.just([-2])),
    layout=st.sampled_from(["ND", "NCHW", "FRACTAL_Z:2"]) | texts,
    has_out_attr=st.booleans(),
    size=ints,
    attr=message(
        format_for_int=one_field(i=format_codes),
        ref_var_src_var_name=one_field(s=blobs),
        origin_format=one_field(**scalars),
    ),
    attr_groups=groups,
)


@st.composite
def tensors(draw):
    dtype = draw(st.sampled_from(DType))
    count = draw(st.sampled_from([0, 1, 3, 17]))
    size = (count * (dtype.bits or 8) + 7) // 8
    data = draw(st.binary(min_size=size, max_size=size) | st.just(b""))
    return {"desc": {"dtype": dtype.proto, "shape": {"dim": [count]}}, "data": data}


def attribute_values(named):
    graphs = message(name=texts, op=few(message(name=texts, input=few(texts))))
    items = {**scalars, "td": descriptors, "t": tensors(), "g": graphs, "dt": st.integers(0, 45)}
    lists = [
        message(**{field: few(item)}, val_type=st.just(list_type) | st.integers(0, 10))
        for list_type, (field, item) in zip(
            (1, 2, 3, 4, 5, 6, 7, 8, 10, 9), {**items, "na": named}.items(), strict=True
        )
    ]
    return st.just({}) | one_field(
        **items,
        func=named,
        expression=blobs,
        list=st.one_of(*lists, message(i=few(ints), s=few(blobs))),
        list_list_int=message(list_list_i=few(message(list_i=few(ints)))),
        list_list_float=message(list_list_f=few(message(list_f=few(floats)))),
    )


values = attribute_values(message(name=texts))
values |= attribute_values(message(name=texts, attr=st.dictionaries(keys, values, max_size=2)))
attributes = st.dictionaries(keys, values, max_size=3)


@st.composite
def port_name_lists(draw):
    """Unsorted, repeated, out of range or of unequal length; typed or not; old keys or new."""
    lists = {}
    stems = ["_input_name", "_output_name", "_input_name_idx", "_output_name_idx"]
    for stem in draw(few(st.sampled_from(stems), unique=True)):
        typed = draw(st.booleans())
        names, indices = draw(few(texts.map(str.encode))), draw(few(st.integers(-1, 2)))
        lists[f"{stem}_key"] = {"list": {"s": names, "val_type": 1 if typed else 0}}
        lists[f"{stem}_value"] = {"list": {"i": indices, "val_type": 2 if typed else 0}}
    return lists


op_fields = message(
    type=st.sampled_from(sorted(DECLARED_OPS)) | texts,
    id=ints,
    has_out_attr=st.booleans(),
    src_name=few(texts),
    is_input_const=few(st.booleans()),
    input_desc=few(descriptors),
    output_desc=few(descriptors),
    attr_groups=groups,
)


@st.composite
def graphs(draw, name, subgraph_names):
    """Nodes in any order. An input list may be short, have holes, and start with control edges."""
    ops, outputs, tokens = [], [], []
    for op_name in draw(few(texts, unique=True, min_size=1)):
        op = proto.OpDef(
            name=op_name, attr=draw(attributes) | draw(port_name_lists()), **draw(op_fields)
        )
        slots = draw(st.lists(st.sampled_from(["", *outputs]), max_size=len(op.input_desc)))
        controls = draw(few(st.sampled_from(tokens))) if tokens else []
        op.input.extend(draw(st.permutations(slots + controls)))
        outputs += [f"{op_name}:{index}" for index in range(len(op.output_desc))]
        tokens.append(f"{op_name}:-1")
        ops.append(op)
    if subgraph_names:
        # Slots may be empty or repeat, and a graph may stay without a parent.
        slots = draw(few(st.sampled_from(["", *subgraph_names])))
        ops[0].subgraph_name.extend(draw(st.permutations(slots)))
    return proto.GraphDef(
        name=name,
        op=draw(st.permutations(ops)),
        output=draw(few(st.sampled_from(outputs))) if outputs else [],
        **draw(message(input=few(texts), attr=attributes, attr_groups=groups)),
    )


@st.composite
def models(draw):
    """The root may name two subgraphs, and the first of those a third, in any order in the file."""
    children = draw(st.sampled_from([[], ["then"], ["then", "else"]]))
    inner = ["inner"] if children and draw(st.booleans()) else []
    others = [draw(graphs(name, inner if name == "then" else [])) for name in children + inner]
    root = draw(graphs(draw(texts), children))
    fields = draw(message(name=texts, version=st.integers(0, 9), attr=attributes))
    return proto.ModelDef(graph=[root, *draw(st.permutations(others))], **fields)


NEWER_FIELD = b"\xf8\x07\x2a"  # Field 127, with the value 42.
slow_to_draw = settings(suppress_health_check=list(HealthCheck))


@slow_to_draw
@given(models(), st.booleans())
def test_random_model(model, is_from_newer_ge):
    if is_from_newer_ge:
        op = model.graph[0].op[0]
        for part in (model, model.graph[0], op, *op.output_desc):
            part.MergeFromString(NEWER_FIELD)
    assert_survives_mlir(read_model(model.SerializeToString()), model)


@slow_to_draw
@given(attributes)
def test_random_attributes(attrs):
    model = proto.ModelDef(graph=[{"op": [{"name": "n", "type": "Custom", "attr": attrs}]}])
    module = read_model(model.SerializeToString())
    assert_survives_mlir(module, model)
    assert b"".join(write_dump(module)).decode() == str(model)
