"""FileConstants read their files, and take them along."""

import pytest
from support import run

from xdsl_ge.dialects.ir.file_constants import (
    ExternalDataError,
    file_constants_in,
    read_file_constant,
)
from xdsl_ge.formats import FormatError, load, print_mlir, save


@pytest.fixture
def model(tmp_path):
    def write(attributes='location = "data/w.bin", offset = 2, length = 4'):
        (tmp_path / "a/data").mkdir(parents=True)
        (tmp_path / "b").mkdir()
        (tmp_path / "a/data/w.bin").write_bytes(b"01234567")
        (tmp_path / "outside.bin").write_bytes(b"01234567")
        (tmp_path / "a/m.mlir").write_text(f"""ge.graph "g" {{
          %w, %w.done = ge.node FileConstant "w" {{{attributes}}} : () -> (y: !ge.tensor<4xi8>)
          ge.return %w
        }}""")
        return tmp_path / "a/m.mlir"

    return write


def weights(module):
    return read_file_constant(file_constants_in(module)[0])


@pytest.mark.parametrize(
    ("attributes", "expected"),
    [
        ('location = "data/w.bin", offset = 2, length = 4', b"2345"),
        ('location = "data/w.bin", offset = 1, length = 0', b"1234"),
        ('file_path = "data/w.bin", offset = 2', b"0123"),
    ],
)
def test_a_clone_reads_beside_the_model(model, attributes, expected):
    assert weights(load(model(attributes)).clone()) == expected


@pytest.mark.parametrize(
    ("attributes", "cause"),
    [
        ('file_id = "w"', "names no file"),
        ('location = "gone"', "is not there"),
        ('location = "../outside.bin"', "outside the model's folder"),
        ('location = "data/w.bin", offset = 5', "too few for 4 from byte 5"),
    ],
)
def test_unreadable_weights(model, attributes, cause):
    with pytest.raises(ExternalDataError, match=f'node "w": .*{cause}'):
        weights(load(model(attributes)))


@pytest.mark.parametrize("name", ["m.air", "m.txt", "m.mlir"])
def test_weights_go_along_and_the_old_folder_is_not_written(model, tmp_path, name):
    module = load(model())
    for _ in range(2):  # The second time, equal weights are there.
        save(module, tmp_path / "b" / name)
    (tmp_path / "a/data/w.bin").unlink()
    assert weights(load(tmp_path / "b" / name)) == b"2345"
    assert bytes(tmp_path) not in (tmp_path / "b" / name).read_bytes()
    assert str(tmp_path) not in print_mlir(module, generic=True)


@pytest.mark.parametrize("command", [["ge-opt"], ["ge-inspect", "extract", "--around", "w"]])
def test_commands_take_weights_along(model, tmp_path, command):
    assert run(*command, model(), "-o", tmp_path / "b/m.air").returncode == 0
    assert weights(load(tmp_path / "b/m.air")) == b"2345"


def test_weights_of_another_model_are_not_replaced(model, tmp_path):
    module = load(model())
    (tmp_path / "b/data").mkdir()
    (tmp_path / "b/data/w.bin").write_bytes(b"76543210")
    with pytest.raises(FormatError, match="would replace other ones"):
        save(module, tmp_path / "b/m.air")
    assert (tmp_path / "b/data/w.bin").read_bytes() == b"76543210"
    assert not (tmp_path / "b/m.air").exists()


def test_weights_outside_the_folder_are_not_copied(model, tmp_path):
    module = load(model('location = "../outside.bin"'))
    save(module, tmp_path / "b/m.air")  # The name leads to the same file from here.
    with pytest.raises(FormatError, match="cannot be taken along"):
        save(module, tmp_path / "m.air")


def test_a_model_without_its_weights_still_converts(model, tmp_path):
    save(load(model('location = "gone"')), tmp_path / "b/m.air")
    assert [path.name for path in (tmp_path / "b").iterdir()] == ["m.air"]
