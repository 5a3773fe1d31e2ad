"""Many rules ask the same of a node. Until the next edit, each question is answered once."""

from collections.abc import Callable, Generator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import wraps
from typing import Any, TypeVar

from ...dialects.definitions.fitting import Fit
from ...dialects.ir.node import NodeOp

_Subject = TypeVar("_Subject")
_Answer = TypeVar("_Answer")

Answers = dict[object, Any]

_answers = ContextVar[Answers | None]("answers", default=None)


@contextmanager
def remembering(answers: Answers) -> Generator[None]:
    """Nothing may change a graph in this block. Whoever does so later must clear the answers."""
    token = _answers.set(answers)
    try:
        yield
    finally:
        _answers.reset(token)


def remembered(question: Callable[[_Subject], _Answer]) -> Callable[[_Subject], _Answer]:
    """For a function of a node or a value of a graph."""

    @wraps(question)
    def ask(subject: _Subject) -> _Answer:
        if (answers := _answers.get()) is None:
            return question(subject)
        if (key := (question, id(subject))) not in answers:
            answers[key] = question(subject)
        return answers[key]

    return ask


@remembered
def fit_for_rules(node: NodeOp) -> Fit | None:
    """Rules leave alone the nodes that make up the structure of a graph."""
    return None if node.role else node.fit
