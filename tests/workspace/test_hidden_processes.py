"""Processes about which macOS, or a sandbox, will not answer."""

import os
import subprocess
import sys
from types import SimpleNamespace

import psutil
import pytest

from relay import agents
from relay.agents import ancestry
from relay.workspace import descendants, process

REFUSALS = [psutil.AccessDenied(), PermissionError(1, "sysctl"), SystemError("proc_environ")]


@pytest.fixture
def child():
    env = {**os.environ, "MARK": str(os.getpid())}
    with subprocess.Popen([sys.executable, "-c", "import time; time.sleep(60)"], env=env) as one:
        yield one
        one.kill()


def refuse(monkeypatch, owner, name, error):
    def refusing(*args, **options):
        raise error

    monkeypatch.setattr(owner, name, refusing)


@pytest.mark.parametrize("error", REFUSALS[:2])
def test_a_hidden_process_counts_as_running_until_it_is_gone(child, monkeypatch, error):
    monkeypatch.setattr(process, "sys", SimpleNamespace(platform="darwin"))
    started_as = process.identity(child.pid)
    refuse(monkeypatch, psutil, "Process", error)

    assert process.is_running(child.pid, started_as)
    child.kill()
    child.wait()
    assert not process.is_running(child.pid, started_as)


@pytest.mark.parametrize("error", REFUSALS)
@pytest.mark.parametrize(
    ("owner", "name"),
    [(psutil, "process_iter"), (psutil.Process, "environ"), (psutil.Process, "children")],
)
def test_a_known_process_is_ended_whatever_is_hidden(child, monkeypatch, owner, name, error):
    known = psutil.Process(child.pid)
    refuse(monkeypatch, owner, name, error)

    descendants.end_all("MARK", str(os.getpid()), [known])

    assert child.wait(10) != 0


def test_the_inner_tool_is_found_past_a_shell_whose_environment_is_hidden(monkeypatch):
    outer = {"CLAUDECODE": "1"}
    for name, value in {**outer, "GEMINI_CLI": "1"}.items():
        monkeypatch.setenv(name, value)
    above = [SimpleNamespace(environ=dict), SimpleNamespace(environ=outer.copy)]
    monkeypatch.setattr(ancestry, "_ancestors", lambda: above)
    claude, gemini = agents.named("claude"), agents.named("gemini")

    assert ancestry.innermost([claude, gemini]) == [gemini]


@pytest.mark.parametrize("error", REFUSALS)
def test_hidden_ancestors_decide_nothing(monkeypatch, error):
    refuse(monkeypatch, psutil.Process, "parent", error)
    tools = [agents.named("claude"), agents.named("gemini")]

    assert ancestry.innermost(tools) == tools
    assert ancestry.client_pid() is None
