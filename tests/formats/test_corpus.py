"""Real GE files load, take the passes, and survive .mlir and .air."""

import pytest
from ge_samples import proto
from support import FIVE_PASSES, SHARED, apply_passes, needs_shared, shared_files

from xdsl_ge.dialects.ir.graph import graphs_in
from xdsl_ge.formats import FormatError, load, save
from xdsl_ge.formats.ge.writer import write_model

pytestmark = needs_shared


def canonical(module):
    model = proto.ModelDef.FromString(b"".join(write_model(module)))
    return model.SerializeToString(deterministic=True)


@pytest.mark.parametrize("path", shared_files(*(f"corpus/ge/*.{s}" for s in ("om", "json", "txt"))))
def test_file_takes_the_passes_and_round_trips(path, tmp_path):
    module = load(path)
    module.verify()
    expected = canonical(apply_passes(module, *FIVE_PASSES))
    for name in ("m.mlir", "m.air"):
        save(module, tmp_path / name)
        module = load(tmp_path / name)
        is_equal = canonical(module) == expected  # A diff of megabytes would help no one.
        assert is_equal, name


def test_constants_of_a_compiled_model_have_their_data():
    (graph,) = graphs_in(load(SHARED / "corpus/ge/modelzoo_ddnet.om"))
    values = [node.attributes["value"] for node in graph.nodes() if node.op_type == "Const"]
    assert len(values) == 55
    assert all(len(value.content) == value.type.byte_size for value in values)
    # Bytes from a wrong offset would not be numbers of a trained model.
    numbers = [number for value in values for number in value.elements()]
    assert all(abs(number) < 1e4 for number in numbers)
    assert sum(map(bool, numbers)) > len(numbers) / 2


@pytest.mark.parametrize("path", shared_files("corpus/ge/*ge_onnx*"))
def test_dump_for_viewers_points_to_its_twin(path):
    with pytest.raises(FormatError, match=r"oam_ge_proto_\d+\*\.txt"):
        load(path)
