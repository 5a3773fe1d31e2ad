"""The examples of the README and docs/ run, and show what they really print."""

import re
import shutil
import subprocess
import sys
import textwrap

import onnx.parser
import pytest
from support import PROJECT, run

from xdsl_ge.dialects.ops import Trait
from xdsl_ge.formats import parse_mlir

DOCS = PROJECT / "docs"
PAGES = [*sorted(PROJECT.glob("*.md")), *sorted(DOCS.rglob("*.md"))]
FENCE = re.compile(r"^( *)```(\w*)\n(.*?)^\1```$", re.MULTILINE | re.DOTALL)
# A command goes on after a backslash, and to the end of a here-document.
COMMAND = re.compile(
    r"^\$ (?P<command>(?:.*\\\n)*(?:.*<< ?'?(?P<end>\w+)'?.*\n(?:.*\n)*?(?P=end)|.*))\n"
    r"(?P<output>(?:(?!\$ ).*\n)*)",
    re.MULTILINE,
)


def blocks(page, language):
    fences = FENCE.findall(page.read_text(encoding="utf-8"))
    return [textwrap.dedent(body) for _, name, body in fences if name == language]


def pages_with(language):
    return [pytest.param(page, id=page.name) for page in PAGES if blocks(page, language)]


def matches(expected, actual):
    """A line `...` stands for any lines, and `...` inside a line for any part of it."""
    pattern = "".join(
        r"(?:.*\n)*?"
        if line.strip() == "..."
        else ".*".join(map(re.escape, line.rstrip().split("..."))) + r"\n"
        for line in expected.rstrip().splitlines()
    )
    lines = "".join(f"{line.rstrip()}\n" for line in actual.rstrip().splitlines())
    return re.fullmatch(pattern, lines) is not None


@pytest.fixture
def scratch(tmp_path):
    shutil.copytree(PROJECT / "examples", tmp_path / "examples")
    return tmp_path


@pytest.mark.parametrize("page", pages_with("console"))
def test_commands_print_what_the_page_shows(page, scratch):
    for block in blocks(page, "console"):
        assert block.startswith("$ "), f"a console block starts with a command:\n{block}"
        for step in COMMAND.finditer(block):
            result = subprocess.run(
                ["bash", "-o", "pipefail", "-c", step["command"]],
                cwd=scratch,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                encoding="utf-8",
            )
            report = f"$ {step['command']}\n{result.stdout}\nThe page shows:\n{step['output']}"
            assert matches(step["output"], result.stdout), report
            # A wildcard must not hide a failure.
            assert result.returncode == 0 or "error" in step["output"], report


@pytest.mark.parametrize("page", pages_with("mlir"))
def test_mlir_verifies(page):
    for block in blocks(page, "mlir"):
        parse_mlir(block).verify()


@pytest.mark.parametrize("page", pages_with("python"))
def test_python_runs(page, scratch):
    (scratch / "page.py").write_text("\n".join(blocks(page, "python")), encoding="utf-8")
    result = run(sys.executable, "page.py", cwd=scratch)
    assert result.returncode == 0, result.stderr


def prose(page):
    return FENCE.sub("", page.read_text(encoding="utf-8"))


def links(page):
    """The file and the anchor of each link within the project."""
    found = re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", re.sub(r"`[^`\n]*`", "", prose(page)))
    return [((page.parent / file).resolve() if file else page, anchor) for file, anchor in found]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files_and_headings(page):
    for file, anchor in links(page):
        assert file.exists()
        assert not anchor or anchor in anchors(file)


def test_the_readme_links_every_page():
    table = prose(PROJECT / "README.md").split("## Documentation")[1]
    paths = [page.relative_to(PROJECT).as_posix() for page in DOCS.rglob("*.md")]
    assert [path for path in paths if f"({path})" not in table] == []


@pytest.mark.parametrize("name", ["ops", "passes"])
def test_the_generated_reference_is_current(name):
    script, page = f"docs/generate_{name}.py", f"docs/reference/{name}.md"
    generated = run(sys.executable, PROJECT / script).stdout
    is_current = generated == (PROJECT / page).read_text(encoding="utf-8")
    assert is_current, f"run: python {script} > {page}"


def test_every_trait_is_explained():
    page = prose(DOCS / "how-to/defining-ops.md")
    assert [trait for trait in Trait if f"| `{trait.name}` |" not in page] == []


def readme_commands():
    lines = "".join(blocks(PROJECT / "README.md", "sh")).splitlines()
    return [line for line in lines if line.startswith("ge-")]


def test_the_readme_shows_what_its_first_command_does(scratch):
    [diff] = blocks(PROJECT / "README.md", "diff")
    before, after = (
        "".join(line[1:] for line in diff.splitlines(keepends=True) if line[0] != other)
        for other in "+-"
    )
    (scratch / "input.mlir").write_text(before, encoding="utf-8")
    result = run("bash", "-c", readme_commands()[0], cwd=scratch)
    assert matches(f"builtin.module {{\n{textwrap.indent(after, '  ')}}}", result.stdout)


def test_the_readmes_command_for_a_real_model_works(scratch):
    # A small model stands in for the one that the README names.
    text = """<ir_version: 8, opset_import: ["" : 17]>
        net (float[n, 4] x) => (float[n, 4] y) { s = Shape(x)  r = Reshape(x, s)  y = Relu(r) }"""
    onnx.save(onnx.parser.parse_model(text), scratch / "model.onnx")
    result = run("bash", "-c", " && ".join(readme_commands()[1:]), cwd=scratch)
    assert result.returncode == 0, result.stderr
    assert (scratch / "model.air").exists()


@pytest.mark.parametrize(
    ("expected", "actual", "verdict"),
    [
        ("a\n...\nd\n", "a\nb\nc\nd\n", True),
        ("a\n  ...\nd\n", "a\nd\n", True),
        ("took ... s\n", "took 0.1 s\n", True),
        ("a...d\n", "a\nd\n", False),
        ("a\n", "a\nb\n", False),
        ("a.c\n", "abc\n", False),
        ("", "warning\n", False),
    ],
)
def test_wildcards(expected, actual, verdict):
    assert matches(expected, actual) is verdict
