"""What stands in for the parts of the onnx package that are slow to import."""

import subprocess
import sys

import pytest
from onnx import defs, helper, parser, save

from xdsl_ge.dialects.frameworks.onnx_package import defaults_of
from xdsl_ge.dialects.frameworks.onnx_protos import to_attribute_proto
from xdsl_ge.formats.onnx.writer import OLDEST_OPSET, least_ir_version

MODEL = """<ir_version: 8, opset_import: ["": 17]>
main (float[N, 4] x) => (float[N, 4] y) { t = LeakyRelu(x)  y = Softmax<axis = 0>(t) }"""

SCRIPT = """
import sys
from xdsl_ge.formats import load, save
save(load("in.onnx"), "out.onnx")
assert "ml_dtypes" not in sys.modules
from onnx.checker import check_model
import onnx
check_model(onnx.load("out.onnx"), full_check=True)
assert onnx.defs.get_schema("Elu").attributes["alpha"].default_value.f == 1
"""


def test_the_package_loads_only_when_it_is_used(tmp_path):
    save(parser.parse_model(MODEL), tmp_path / "in.onnx")
    subprocess.run([sys.executable, "-c", SCRIPT], cwd=tmp_path, check=True)


def test_ir_versions_are_those_of_onnx():
    for opset in range(OLDEST_OPSET, defs.onnx_opset_version() + 1):
        needed = helper.find_min_ir_version_for([helper.make_opsetid("", opset)])
        assert least_ir_version(opset) == max(needed, 4)


def test_defaults_are_those_of_onnx():
    for schema in defs.get_all_schemas():
        values = {name: each.default_value for name, each in schema.attributes.items()}
        assert defaults_of(schema) == {name: each for name, each in values.items() if each.type}


@pytest.mark.parametrize("value", [0, True, 0.0, "", "é", b"\xff", (1, 2), (1, 2.5), ("a", b"b")])
def test_attributes_are_those_of_onnx(value):
    assert to_attribute_proto("a", value) == helper.make_attribute("a", value)
