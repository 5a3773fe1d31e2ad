"""No module of the source leads back to itself through its imports."""

import ast
from graphlib import CycleError, TopologicalSorter
from importlib.util import resolve_name

import pytest
from support import PROJECT

FOLDERS = ("dialects", "formats", "interpreters", "tools", "transforms")

# Classes that name each other in annotations, and the lazy names. These imports never run.
FOR_TYPES_ONLY = {
    ("transforms", "transforms.typed_names"),
    ("dialects.ir.node", "dialects.ir.graph"),
    ("dialects.ir.quantization_offsets", "dialects.ir.node"),
    ("dialects.definitions.expressions", "dialects.definitions.definition"),
    ("dialects.definitions.registry", "dialects.definitions.definition"),
}
# xDSL asks an op for its canonicalization patterns.
PATTERNS_OF_OPS = "dialects.ir.declared", "transforms"


def import_graph(files):
    """Each module with those that it imports anywhere, from its path and text."""
    modules = {path.removesuffix(".py").replace("/", "."): text for path, text in files.items()}
    graph = {name.removesuffix(".__init__"): set() for name in modules}
    for name, text in modules.items():
        module, package = name.removesuffix(".__init__"), f"xdsl_ge.{name}".rpartition(".")[0]
        tree = ast.parse(text)
        never_run = {
            inner
            for statement in tree.body
            if isinstance(statement, ast.If) and ast.unparse(statement.test) == "TYPE_CHECKING"
            for inner in statement.body
        }
        for node in ast.walk(tree):
            if not isinstance(node, ast.ImportFrom):
                continue
            base = resolve_name("." * node.level + (node.module or ""), package)
            base = base.removeprefix("xdsl_ge.")
            for alias in node.names:
                target = f"{base}.{alias.name}" if f"{base}.{alias.name}" in graph else base
                is_excused = node in never_run and (module, target) in FOR_TYPES_ONLY
                if not is_excused and (module, target.partition(".")[0]) != PATTERNS_OF_OPS:
                    graph[module].add(target)
    return graph


@pytest.fixture(scope="module")
def graph():
    paths = [path for folder in FOLDERS for path in (PROJECT / folder).rglob("*.py")]
    return import_graph({p.relative_to(PROJECT).as_posix(): p.read_bytes() for p in paths})


def test_no_family_of_passes_imports_another(graph):
    def family(module):
        parts = module.split(".")
        return parts[1] if parts[0] == "transforms" and len(parts) > 2 else None

    pairs = {(family(module), family(other)) for module in graph for other in graph[module]}
    imported = {other for own, other in pairs if own and other and own != other}
    assert imported == {"rewriting", "rules"}


def test_the_source_has_no_import_cycle(graph):
    assert "dialects.syntax.node_syntax" in graph["dialects.ir.node"]
    TopologicalSorter(graph).prepare()


@pytest.mark.parametrize("way_back", ["if TYPE_CHECKING:", "def later():"])
def test_a_hidden_cycle_is_found(way_back):
    files = {"a/b.py": "from . import c", "a/c.py": f"{way_back}\n    from .b import B"}
    with pytest.raises(CycleError):
        TopologicalSorter(import_graph(files)).prepare()
