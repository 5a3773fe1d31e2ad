"""Make the input files, each when a case first asks for it."""

import sys
from dataclasses import dataclass
from pathlib import Path

from measure import Command, measure


def tool(name: str) -> Path:
    """A command of the environment that runs the benchmark."""
    return Path(sys.executable).with_name(name)


@dataclass(frozen=True)
class Inputs:
    """The files for one graph size."""

    kit: Path
    cache: Path
    scratch: Path
    nodes: int

    def yardstick(self) -> Path:
        """The graph as plain unregistered ops."""
        return self._synthesized("yardstick.mlir")

    def graph(self, suffix: str) -> Path:
        """The graph in one of GE's formats or the ge dialect. ONNX and TF get a chain instead."""
        if suffix in (".om", ".json", ".onnx", ".pb"):
            source = self.graph(".air") if suffix in (".om", ".json") else str(self.nodes)
            command = [sys.executable, Path(__file__).with_name("generate.py"), source]
            return _made_by(command, self.cache / f"{self.nodes}-graph{suffix}")
        if suffix != ".mlir":
            return self._synthesized(f"graph{suffix}")
        # Not cached between runs: the dialect's syntax is part of what is measured.
        path = self.scratch / f"{self.nodes}-graph.mlir"
        return _made_by([tool("ge-opt"), self.graph(".air"), "-o"], path)

    def shape(self, name: str) -> Path:
        command = [sys.executable, Path(__file__).with_name("shapes.py"), name, str(self.nodes)]
        return _made_by(command, self.cache / f"{self.nodes}-{name}.air")

    def rewritten(self, passes: str) -> Path:
        command = [tool("ge-opt"), self.graph(".air"), "-p", passes, "-o"]
        return _made_by(command, self.scratch / f"{self.nodes}-rewritten.air")

    def empty_module(self) -> Path:
        path = self.scratch / "empty.mlir"
        path.write_text("builtin.module {}\n")
        return path

    def output(self, suffix: str) -> Path:
        return self.scratch / f"output{suffix}"

    def _synthesized(self, name: str) -> Path:
        command = [sys.executable, self.kit / "synth.py", str(self.nodes)]
        return _made_by(command, self.cache / f"{self.nodes}-{name}")


def _made_by(command: Command, path: Path) -> Path:
    """Run a command that takes its output file last, unless the file is there."""
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        draft = path.with_name(f"draft-{path.name}")  # An interrupted run caches nothing.
        measure([*command, draft])
        draft.replace(path)
    return path
