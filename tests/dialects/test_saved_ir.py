"""IR that any release saved still opens, and means what it meant. Never edit the saved files."""

import re

import pytest
from ge_samples import model
from support import PROJECT

from xdsl_ge.dialects.ge import GE, DType
from xdsl_ge.dialects.targets import target_of
from xdsl_ge.formats import load, save

RELEASES = sorted(
    (PROJECT / "tests" / "saved_ir").iterdir(),
    key=lambda folder: [int(part) for part in folder.name.split(".")],
)


def assert_holds(new, old, path="model"):
    """The writer may supply more: fields, attributes, and the input of a Data node."""
    if not hasattr(old, "ListFields") or old.DESCRIPTOR.name in ("AttrDef", "ShapeDef"):
        assert new == old, path
        return
    for field, value in old.ListFields():
        found, where = getattr(new, field.name), f"{path}.{field.name}"
        if hasattr(value, "keys"):
            assert {key: found.get(key) for key in value} == dict(value), where
        elif hasattr(value, "append"):
            assert len(found) == len(value), where
            for index, pair in enumerate(zip(found, value, strict=True)):
                assert_holds(*pair, f"{where}[{index}]")
        else:
            assert_holds(found, value, where)
    added = {field.name for field, _ in new.ListFields()} - {f.name for f, _ in old.ListFields()}
    is_data = getattr(old, "type", None) == "Data"
    assert added <= ({"attr", "input", "input_desc"} if is_data else {"attr"}), path


@pytest.mark.parametrize("form", ["custom", "generic"])
@pytest.mark.parametrize("release", RELEASES, ids=lambda folder: folder.name)
def test_saved_ir_gives_all_that_it_gave(release, form, tmp_path):
    save(load(release / f"{form}.mlir"), tmp_path / "g.air")
    expected = model((release / "expected.txt").read_text(encoding="utf-8"))
    # As messages, since the order of map entries and the spelling of text are protobuf's to choose.
    assert_holds(type(expected).FromString((tmp_path / "g.air").read_bytes()), expected)


@pytest.mark.parametrize("form", ["custom", "generic"])
def test_saved_ir_keeps_its_chip(form):
    module = load(PROJECT / "tests" / "saved_ir" / "0.3" / f"{form}.mlir")
    assert target_of(module).soc == "Ascend910B3"


def test_the_last_release_saved_every_op_attribute_and_element_type():
    text = (RELEASES[-1] / "generic.mlir").read_text(encoding="utf-8")
    assert {each.name for each in (*GE.operations, *GE.attributes)} <= set(
        re.findall(r"ge\.\w+", text)
    )
    assert {dtype.spelling for dtype in DType} <= set(re.findall(r"#ge\.dtype<(\w+)>", text))
