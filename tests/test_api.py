"""The public API is the documented one, and imports keep to docs/design/architecture.md."""

import ast
import re
import sys
from importlib import import_module
from importlib.util import resolve_name

import pytest
from support import PROJECT, run

from xdsl_ge import transforms

# Each `## module` of the page has tables whose first column holds its names.
_SECTIONS = re.findall(
    r"^## (xdsl_ge\S+)\n(.*?)(?=^## |\Z)",
    (PROJECT / "docs/reference/python-api.md").read_text(encoding="utf-8"),
    re.MULTILINE | re.DOTALL,
)
DOCUMENTED = {
    module: set(re.findall(r"`(\w+)[^`]*`", "".join(re.findall(r"^\|[^|]*", text, re.MULTILINE))))
    for module, text in _SECTIONS
}
PASS_CLASSES = {transforms.get_pass(name).__name__ for name in transforms.PASSES}

MAY_IMPORT = {
    "dialects": set(),
    "formats": {"dialects"},
    "interpreters": {"dialects"},
    "transforms": {"dialects", "interpreters"},
    "tools": {"dialects", "formats", "interpreters", "transforms"},
}


@pytest.mark.parametrize(
    "name",
    [
        "dialects.ge",
        "formats",
        "interpreters",
        "interpreters.check",
        "transforms",
        "transforms.outputs",
    ],
)
def test_exported_names_are_the_documented_ones(name):
    module = import_module(f"xdsl_ge.{name}")
    names = DOCUMENTED[module.__name__] | (PASS_CLASSES if module is transforms else set())
    assert names
    assert [name for name in names if not hasattr(module, name)] == []
    assert set(getattr(module, "__all__", names)) == names


def test_the_ops_module_has_its_documented_names():
    ops = import_module("xdsl_ge.dialects.ops")
    assert DOCUMENTED[ops.__name__]
    assert [name for name in DOCUMENTED[ops.__name__] if not hasattr(ops, name)] == []


def test_a_wrong_name_is_an_import_error():
    with pytest.raises(ImportError):
        from xdsl_ge.transforms import Optimise  # noqa: F401


def python(script):
    result = run(sys.executable, "-c", script)
    assert result.returncode == 0, result.stderr
    return result.stdout.split()


def test_a_pass_is_imported_only_when_it_is_asked_for():
    loaded = python(
        "import sys, xdsl_ge.tools.ge_opt\n"
        "from xdsl_ge.transforms import VariablePrepare\n"
        "print(*sys.modules)"
    )
    assert "xdsl_ge.transforms.variables.prepare" in loaded
    assert not {"xdsl_ge.transforms.simplify.prune", "numpy", "scipy", "google.protobuf"} & set(
        loaded
    )


def test_passes_do_not_import_the_runtime():
    loaded = python("import sys, xdsl_ge.transforms.optimize; print(*sys.modules)")
    assert "xdsl_ge.interpreters.kernels" in loaded
    assert "xdsl.interpreter" not in loaded


def sources(folder):
    """Each source file's path from the project's root, with the modules that it imports."""
    for path in sorted((PROJECT / folder).rglob("*.py")):
        file = path.relative_to(PROJECT)
        package = ".".join(("xdsl_ge", *file.parent.parts))
        imported = []
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                imported += [alias.name for alias in node.names]
            elif isinstance(node, ast.ImportFrom):
                base = resolve_name("." * node.level + (node.module or ""), package)
                imported += [f"{base}.{alias.name}" for alias in node.names]
        yield file, imported


def test_imports_run_one_way():
    upwards = {
        (file.as_posix(), name.split(".")[1])
        for folder, allowed in MAY_IMPORT.items()
        for file, imported in sources(folder)
        for name in imported
        if name.startswith("xdsl_ge.") and name.split(".")[1] not in {folder, *allowed}
    }
    assert upwards == {("dialects/ir/declared.py", "transforms")}


def test_no_pass_sees_protobuf():
    imported = {name.split(".")[0] for _, names in sources("transforms") for name in names}
    assert "xdsl" in imported
    assert not imported & {"google", "onnx", "tensorflow"}


# Prints each member of an xDSL module or class that was added or replaced.
PATCH_FINDER = """
import importlib, sys

def members():
    modules = [module for name, module in sys.modules.items() if name.split(".")[0] == "xdsl"]
    classes = [v for module in modules for v in vars(module).values() if isinstance(v, type)]
    return {{
        owner: dict(vars(owner))
        for owner in modules + [cls for cls in classes if cls.__module__.startswith("xdsl.")]
    }}

for name in {xdsl}:
    importlib.import_module(name)
before = members()
for name in {ours}:
    importlib.import_module(name)
sys.modules["xdsl.ir"].Block.planted = True
for owner, old in before.items():
    for key, value in vars(owner).items():
        # Python itself adds submodules, and an empty __annotations__ to a class that is asked.
        if old.get(key) is not value and type(value) is not type(sys) and key != "__annotations__":
            print(f"{{owner.__name__}}.{{key}}")
"""


def test_importing_the_library_patches_nothing_in_xdsl():
    files = dict(each for folder in MAY_IMPORT for each in sources(folder))
    xdsl = {name.rpartition(".")[0] for names in files.values() for name in names}
    ours = [
        ".".join(("xdsl_ge", *file.with_suffix("").parts)).removesuffix(".__init__")
        for file in files
        if not re.search(r"onnx|\btf[/_]", file.as_posix())  # These need an extra.
    ]
    script = PATCH_FINDER.format(xdsl=sorted(n for n in xdsl if n.startswith("xdsl.")), ours=ours)
    assert python(script) == ["Block.planted"]
