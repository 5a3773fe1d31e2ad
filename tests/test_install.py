"""The built wheel works away from the checkout."""

import os
import shutil
import site
import sys

import pytest
from support import FIVE_PASSES, PROJECT, run


def test_wheel_is_one_package_and_works_outside_the_checkout(tmp_path, target):
    assert {path.name for path in target.iterdir() if path.suffix != ".dist-info"} == {
        "bin",
        "xdsl_ge",
    }
    for folder in (target / "xdsl_ge").iterdir():
        assert shipped_files(folder) == shipped_files(PROJECT / folder.name)

    # With -S no .pth file is read, so an editable install cannot stand in for the wheel.
    ge_opt = (sys.executable, "-S", target / "bin" / "ge-opt")
    search_path = os.pathsep.join([str(target), *site.getsitepackages()])
    options = {"cwd": tmp_path, "env": {**os.environ, "PYTHONPATH": search_path}}
    shutil.copy(PROJECT / "examples" / "train.mlir", tmp_path)
    result = run(*ge_opt, "train.mlir", "-p", ",".join(FIVE_PASSES), "-o", "out.air", **options)
    assert result.returncode == 0, result.stderr
    assert 'ge.variable "w_TO_update_REF_0"' in run(*ge_opt, "out.air", **options).stdout
    for command, *arguments in (
        ("ge-run", "out.air", "--random-inputs"),
        ("ge-check", "train.mlir", "out.air"),
        ("ge-inspect", "stats", "out.air"),
    ):
        result = run(sys.executable, "-S", target / "bin" / command, *arguments, **options)
        assert result.returncode == 0, result.stderr


def shipped_files(folder):
    paths = (*folder.rglob("*.py"), *folder.rglob("py.typed"))
    return {path.relative_to(folder) for path in paths}


@pytest.fixture
def target(tmp_path):
    """A folder with the wheel installed. It is built from a copy, since builds leave files."""
    source, wheels, target = (tmp_path / name for name in ("source", "wheels", "target"))
    leftovers = shutil.ignore_patterns(".*", "build", "*.egg-info", "__pycache__")
    shutil.copytree(PROJECT, source, ignore=leftovers)
    pip("wheel", "--wheel-dir", wheels, source)
    pip("install", "--target", target, *wheels.glob("*.whl"))
    shutil.rmtree(source)
    return target


def pip(command, *arguments):
    result = run(sys.executable, "-m", "pip", command, "--no-deps", *arguments)
    assert result.returncode == 0, result.stderr
