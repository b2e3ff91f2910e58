"""The server takes as long over a call as the project's settings let the client wait."""

import pytest
from mcp import types
from mcp_client import connect
from scripted_agents import Night
from support import posix_only

from relay import agents
from relay.mcp.time_limit import answer_seconds

CLIENTS = {
    "claude-code": 103,
    "codex-mcp-client": 883,
    "gemini-cli-mcp-client": 883,
    "github-copilot-developer": 883,
    "cursor-vscode": 43,
    "opencode": 43,
    "Visual Studio Code": 43,
}


@pytest.fixture
def limits(project, monkeypatch):
    monkeypatch.chdir(project.path)
    return lambda: {name: answer_seconds.__wrapped__(name) for name in CLIENTS}


def test_each_client_gets_the_time_that_connect_gave_it(project, limits):
    assert set(limits().values()) == {43}
    project.ok("connect", *agents.NAMES)
    assert limits() == CLIENTS


def test_the_variable_wins(project, limits, monkeypatch):
    project.ok("connect", *agents.NAMES)
    monkeypatch.setenv("RELAY_MCP_SECONDS", "20000")
    assert set(limits().values()) == {20000}


@pytest.mark.parametrize("timeout", ['"long"', "-1", "["])
def test_settings_that_make_no_sense_give_the_usual_time(project, limits, timeout):
    project.ok("connect", *agents.NAMES)
    project.edit(".codex/config.toml", "900", timeout)
    for name in (".mcp.json", ".gemini/settings.json"):
        project.edit(name, "900000", timeout)
    assert set(limits().values()) == {43}


@posix_only
@pytest.mark.anyio
@pytest.mark.parametrize("mode", ["legacy", "2026-07-28"])
async def test_the_server_answers_within_a_timeout_that_the_user_set(project, mode):
    project.ok("connect", "codex")
    project.edit(".codex/config.toml", "900", "2")
    Night.start(project, suite="sleep 4")
    project.ok("claim", "T1")
    project.write({"src/one.txt": "1\n"})
    codex = types.Implementation(name="codex-mcp-client", version="1")

    async with connect(project.path, mode=mode, client_info=codex) as agent:
        assert (await agent.ok("relay_verify", gate=True)).startswith("Running")
