"""Unexpected errors, provoked by breaking one function in a real relay process."""

import json
import os
import sys

import pytest
from mcp import Client, StdioServerParameters

from relay import __version__

TOKEN = "ghp_" + "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7bC0eF3hJ6"
BROKEN_RELAY = """
import importlib, os
from relay.__main__ import main

def broken(*args, **options):
    raise ZeroDivisionError("boom " + os.environ["LEAKED"])

module, name = os.environ["BROKEN"].split(":")
setattr(importlib.import_module(module), name, broken)
main()
"""


@pytest.fixture
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "home/state"))
    monkeypatch.setenv("LEAKED", TOKEN)
    return tmp_path / "home"


def crash(folder, function, *args):
    env = {**os.environ, "BROKEN": function}
    return folder.run(sys.executable, "-c", BROKEN_RELAY, *args, env=env, input="{}", check=False)


def only_log(folder):
    (path,) = folder.rglob("crash-*.log")
    text = path.read_text()
    assert f"relay {__version__}" in text
    assert "Traceback" in text
    assert "ZeroDivisionError: boom" in text
    assert TOKEN not in text
    return path


@pytest.mark.parametrize(
    ("function", "query"), [("relay:recall", TOKEN), ("relay.render.memory:recalled", "word")]
)
def test_a_command_names_its_crash_log(project, home, function, query):
    ran = crash(project, function, "recall", query)

    log = only_log(project / ".relay/run/logs")
    assert ran.code == 1
    assert "failed unexpectedly" in ran.err
    assert str(log) in ran.err
    assert "Traceback" not in ran.text
    assert TOKEN not in ran.text
    assert "Command: relay recall" in log.read_text()
    assert not project.git("status", "--porcelain")


def test_outside_a_project_it_goes_to_the_users_log_folder(folder, home):
    ran = crash(folder, "relay:status", "status", "--json")

    assert str(only_log(home)) in json.loads(ran.out)["fix"]


def test_a_log_that_cannot_be_written_does_not_hide_the_error(project, home):
    project.write({".relay/run/logs": "a file"})
    home.write_text("a file")

    ran = crash(project, "relay:status", "status")

    assert "failed unexpectedly: ZeroDivisionError" in ran.err
    assert "RELAY_DEBUG=1" in ran.err


def test_debugging_shows_the_traceback(project, home, monkeypatch):
    monkeypatch.setenv("RELAY_DEBUG", "1")

    ran = crash(project, "relay:status", "status")

    assert "Traceback" in ran.err
    assert TOKEN not in ran.text


def test_a_hook_stays_silent_and_leaves_one_log(project, home):
    for _ in range(2):
        ran = crash(project, "relay.hooks.guard:objection", "hook", "edit")
        assert (ran.code, ran.text) == (0, "")

    assert "Command: relay hook edit" in only_log(project.path).read_text()


def test_an_expected_failure_leaves_no_log(project, home):
    project.fails("task", "show", "T9")

    assert not list(project.path.rglob("crash-*"))


@pytest.mark.anyio
async def test_the_server_names_its_crash_log_and_goes_on(project, home):
    server = StdioServerParameters(
        command=sys.executable,
        args=["-c", BROKEN_RELAY, "mcp"],
        cwd=str(project.path),
        env={**os.environ, "BROKEN": "relay:list_rules"},
    )
    async with Client(server) as client:
        failed = await client.call_tool("relay_rules", {})
        assert not (await client.call_tool("relay_task", {})).is_error

    log = only_log(project.path)
    assert failed.is_error
    assert str(log) in failed.content[0].text
    assert "Command: relay mcp relay_rules" in log.read_text()
