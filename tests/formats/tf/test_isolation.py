"""Shape inference runs in a fork, which may die, hang or not be had."""

import os
import threading

import pytest

from xdsl_ge.formats.tf import isolation
from xdsl_ge.formats.tf.isolation import Crash, isolated

needs_fork = pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")


def own_process(announce):
    announce(1)
    return os.getpid()


@needs_fork
def test_work_runs_in_another_process():
    assert isolated(own_process) != os.getpid()


def test_without_fork_work_runs_here(monkeypatch):
    monkeypatch.delattr(os, "fork", raising=False)
    assert isolated(own_process) == os.getpid()


def test_work_runs_here_if_the_fork_fails(monkeypatch):
    def refuse():
        raise BlockingIOError

    monkeypatch.setattr(os, "fork", refuse, raising=False)
    assert isolated(own_process) == os.getpid()


@needs_fork
def test_a_lock_that_was_held_at_the_fork_is_a_crash(monkeypatch):
    monkeypatch.setattr(isolation, "MAX_STEP_SECONDS", 0.05)
    with (lock := threading.Lock()), pytest.raises(Crash):
        isolated(lambda announce: lock.acquire())
