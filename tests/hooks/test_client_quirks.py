"""What real coding tools do that their documentation does not say, replayed from their recordings."""

import io
import json
import os
import signal
import subprocess
import sys
from contextlib import redirect_stdout
from pathlib import Path
from unittest import mock

import psutil
import pytest
import tomlkit
from mcp import types
from mcp_client import connect
from support import SAMPLES, Folder, posix_only, wait_until

import relay
from relay import agents
from relay.hooks import run_hook
from relay.lifecycle.record import TaskRecord
from relay.state.claims import read_claims
from relay.state.edit import editing
from relay.state.project import Project

OWNED = "src/owned/x.py"  # The file that each recording edits.
# The first recorded input with this name stands for each of relay's hooks.
RECORDED_AS = {
    "start": ("SessionStart",),
    "prompt": ("SessionStart",),
    "edit": ("PreToolUse", "BeforeTool"),
    "compact": ("PreCompact", "PreCompress"),
    "stop": ("Stop", "AfterAgent"),
    "failure": ("Stop",),
}
AT_A_LIMIT = {"hook_event_name": "StopFailure", "error": "rate_limit"}
RELEASED = json.loads((SAMPLES / "first-release-settings.json").read_text())


class Conversation:
    """Calls hooks with a tool's recorded inputs. All are in one process, as far as relay can see."""

    def __init__(self, folder, tool, name="first"):
        self.folder, self.tool, self.name = folder, tool, name
        self.transcript = str(folder.path.parent / f"{name}.jsonl")

    def payload(self, event, **changes):
        text = (SAMPLES / f"hook-inputs/{self.tool}.jsonl").read_text()
        text = text.replace("/home/user/project", self.folder.path.as_posix())
        inputs = map(json.loads, text.splitlines())
        recorded = next(sent for sent in inputs if sent["hook_event_name"] in RECORDED_AS[event])
        own = {"session_id": self.name, "transcript_path": self.transcript}
        return json.dumps({**recorded, **own, **changes})

    def hook(self, event, **changes):
        stdin = io.TextIOWrapper(io.BytesIO(self.payload(event, **changes).encode()))
        with (
            mock.patch.object(sys, "stdin", stdin),
            mock.patch("relay.engines.failures.report") as report,
            redirect_stdout(io.StringIO()) as out,
        ):
            run_hook([event, "--tool", self.tool])
        report.assert_not_called()
        return out.getvalue()

    def hook_as_child(self, event, **changes):
        """As a child of this process, like an MCP server that the test starts."""
        line = f"relay hook {event} --tool {self.tool} 2>/dev/null || true"
        return self.folder.run("sh", "-c", line, input=self.payload(event, **changes)).out

    def may_edit(self, path=OWNED):
        return not self.hook("edit", tool_input={"file_path": path})


@pytest.fixture
def queued(project):
    project.ok("task", "add", "One")
    return project


def claim_of(folder, task="T001"):
    return read_claims(Project(folder.path))[task]


def transcripts_of(folder):
    return TaskRecord(Project(folder.path), "T001").work.transcripts


def claim_as(conversation, **options):
    tool = f"{conversation.tool}:{conversation.name}"
    return relay.claim_task(conversation.folder.path, model="m", tool=tool, **options)


def client_named(name):
    return types.Implementation(name=name, version="1")


@posix_only
@pytest.mark.anyio
async def test_claims_from_before_and_after_clear_are_the_new_conversations(queued):
    queued.ok("task", "add", "Two")
    first, cleared = Conversation(queued, "claude"), Conversation(queued, "claude", "cleared")
    env = {"CLAUDECODE": "1", "CLAUDE_CODE_SESSION_ID": "first"}

    async with connect(queued.path, env=env, client_info=client_named("claude-code")) as agent:
        await agent.ok("relay_claim", task="T1", owns=["src/"])
        assert "Continue T001" in cleared.hook_as_child("start", source="clear")
        await agent.ok("relay_claim", task="T2", owns=["docs/"])

    assert cleared.may_edit()
    assert cleared.may_edit("docs/a.md")
    assert not first.may_edit()
    assert claim_of(queued, "T002").transcript == cleared.transcript


def test_clear_in_another_process_and_a_fresh_start_take_no_claim(queued):
    Conversation(queued, "claude").hook("start")
    claim_as(Conversation(queued, "claude"), owns=["src/"])
    elsewhere, fresh = (Conversation(queued, "claude", name) for name in ("elsewhere", "fresh"))

    with mock.patch("relay.agents.ancestry.client_pid", return_value=os.getpid()):
        elsewhere.hook("start", source="clear")
    fresh.hook("start")

    assert not elsewhere.may_edit()
    assert not fresh.may_edit()


@pytest.mark.anyio
@pytest.mark.parametrize(("mode", "named"), [("legacy", {"model": "gpt-6"}), ("auto", {})])
async def test_a_codex_claim_over_mcp_is_its_threads(queued, mode, named):
    own, other = Conversation(queued, "codex"), Conversation(queued, "codex", "other")
    own.hook("start")

    codex = client_named("codex-mcp-client")
    async with connect(queued.path, client_info=codex, mode=mode) as agent:
        arguments = {"owns": ["src/"], **named}
        await agent.client.call_tool("relay_claim", arguments, meta={"threadId": "first"})
    queued.write({OWNED: ""})

    assert claim_of(queued).transcript == own.transcript
    assert own.hook("edit") == ""
    assert "is owned by" in other.hook("edit")
    assert other.hook("stop") == ""
    reminder = own.hook("stop")
    assert "relay_session_end" in reminder
    assert "relay session end" not in reminder


def test_gemini_saves_a_snapshot_only_now_and_then(queued):
    gemini = Conversation(queued, "gemini")
    claim_as(gemini)

    def is_saved(name, **changes):
        queued.write({name: ""})
        gemini.hook("compact", **changes)
        return name in queued.git("ls-tree", "-r", "--name-only", "refs/relay/notes/T001")

    assert is_saved("src/a.py")
    assert not is_saved("src/b.py")
    assert is_saved("src/c.py", trigger="manual")
    os.utime(queued / ".relay/run/logs/snapshot-first", (1, 1))
    assert is_saved("src/d.py")


def test_gemini_is_briefed_after_its_first_prompt_and_known_by_it(queued, monkeypatch):
    gemini = Conversation(queued, "gemini")

    reply = json.loads(gemini.hook("prompt", source=None))["hookSpecificOutput"]
    monkeypatch.setenv("GEMINI_CLI", "1")
    queued.ok("claim", "--owns", "src/")

    assert reply["hookEventName"] == "BeforeAgent"
    assert reply["additionalContext"].startswith("Next: ")
    assert gemini.hook("prompt", source=None) == ""
    assert gemini.hook("edit") == ""
    assert "is owned by" in Conversation(queued, "gemini", "other").hook("edit")


def test_work_in_a_worktree_is_seen_from_the_main_checkout(queued):
    claude = Conversation(queued, "claude")
    claimed = claim_as(claude, worktree=True)
    queued.write({"src/not_the_claims.py": ""})
    assert f"/add-dir {claimed.worktree}" in claimed.notices[0]
    assert claude.hook("stop") == ""

    Folder(Path(claimed.worktree)).write({OWNED: ""})
    claude.hook("compact")

    assert queued.committed("refs/relay/notes/T001") == {OWNED}
    saved = queued.git("rev-parse", "refs/relay/notes/T001")
    queued.ok("note", "Halfway", "--session", claimed.session)
    assert queued.git("rev-parse", "refs/relay/notes/T001") == saved
    assert claimed.worktree in json.loads(claude.hook("stop"))["reason"]


@posix_only
@pytest.mark.parametrize(
    ("outer", "inner", "expected"),
    [
        ("CODEX_THREAD_ID=a", "CLAUDECODE=1 CLAUDE_CODE_SESSION_ID=b", "claude:b"),
        ("CLAUDECODE=1", "CODEX_THREAD_ID=b", "codex:b"),
        (
            "CLAUDECODE=1 CLAUDE_CODE_SESSION_ID=a GEMINI_CLI=1",
            "CLAUDE_CODE_SESSION_ID=b",
            "claude:b",
        ),
    ],
)
def test_a_tool_started_by_another_claims_in_its_own_name(queued, outer, inner, expected):
    queued.shell(f"{outer} sh -c '{inner} relay claim; true'")

    assert claim_of(queued).tool == expected
    assert claim_of(queued).model == expected.partition(":")[0]


def test_a_write_that_codexs_sandbox_refuses_names_the_mcp_tool(queued, monkeypatch):
    monkeypatch.setenv("CODEX_THREAD_ID", "first")
    refusal = OSError(30, "Read-only file system", ".relay/run/lock")

    with mock.patch("filelock.FileLock.acquire", side_effect=refusal):
        assert "relay_note" in queued.fails("note", "Halfway")
        assert "relay_session_end" in Conversation(queued, "codex").hook("start")


@posix_only
def test_a_usage_limit_saves_the_work_and_the_transcript(queued):
    claude = Conversation(queued, "claude")
    claim_as(claude)
    queued.write({OWNED: ""})

    assert claude.hook_as_child("failure", **AT_A_LIMIT) == ""

    assert queued.committed("refs/relay/notes/T001") == {OWNED}
    assert claim_of(queued).transcript == claude.transcript


@posix_only
def test_the_work_is_saved_even_if_the_tool_kills_that_hook(queued):
    claude = Conversation(queued, "claude")
    claim_as(claude)
    queued.write({OWNED: ""})

    with editing(Project(queued.path)):  # The lock keeps the hook from finishing first.
        hook = queued.spawn("hook", "failure", stdin=subprocess.PIPE, start_new_session=True)
        hook.stdin.write(claude.payload("failure", **AT_A_LIMIT))
        hook.stdin.close()
        children = psutil.Process(hook.pid).children
        wait_until(lambda: [child.status() for child in children()] == [psutil.STATUS_ZOMBIE])
        os.killpg(hook.pid, signal.SIGKILL)
        hook.wait()
    with hook.stdout:
        assert hook.stdout.read() == ""  # It ends when the detached process does.

    assert queued.committed("refs/relay/notes/T001") == {OWNED}


def test_the_last_few_transcripts_outlive_their_claims(queued):
    conversations = [Conversation(queued, "codex", f"number{n}") for n in range(7)]
    for conversation in conversations:
        claim_as(conversation, takeover=True, task="T1")
        queued.expire()
        conversation.hook("stop", stop_hook_active=True)
        assert claim_of(queued).expired
    queued.ok("release", "T1", "--force")

    assert transcripts_of(queued) == tuple(newer.transcript for newer in conversations[2:])


@pytest.fixture
def assigned(queued, monkeypatch):
    """The worktree of a claim that was made for an agent, with that agent's environment."""
    queued.ok("task", "add", "Two")
    claimed = relay.claim_task(queued.path, model="runner", tool="", worktree=True)
    monkeypatch.setenv("RELAY_TASK", "T001")
    monkeypatch.setenv("RELAY_SESSION", claimed.session)
    monkeypatch.setenv("RELAY_MODEL", "runner")
    return Folder(Path(claimed.worktree))


def test_an_unattended_agent_is_briefed_once_and_each_attempt_is_reminded(assigned):
    first, second = Conversation(assigned, "claude"), Conversation(assigned, "gemini", "second")

    assert first.hook("start") == ""
    assert claim_of(assigned).transcript == first.transcript
    assert "Continue T001" in first.hook("start", source="compact")
    assigned.write({OWNED: ""})
    assert "waiting for the user" not in json.loads(first.hook("stop"))["reason"]
    assert first.hook("stop") == ""

    assert second.hook("prompt", source=None) == ""
    assert "not handed over" in second.hook("stop")
    assert transcripts_of(assigned) == (first.transcript, second.transcript)


@pytest.mark.anyio
async def test_an_unattended_agent_keeps_its_claim_whatever_it_calls_itself(assigned):
    session = os.environ["RELAY_SESSION"]
    for flags in ((), ("T1",), ("--resume",)):
        claimed = assigned.json("claim", *flags)
        assert (claimed["task"]["id"], claimed["session"]) == ("T001", session)
    assigned.write({OWNED: ""})

    async with connect(assigned.path, client_info=client_named("codex-mcp-client")) as agent:
        who = {"model": "gpt-6", "session": "made-up"}
        assert "Claimed T001 for runner" in await agent.ok("relay_claim", **who)
        await agent.ok("relay_session_end", done_task="T001", summary="Add x", **who)

    assert "Model: runner" in assigned.git("log", "-1")


def test_a_tools_markers_are_named_but_not_its_credentials_or_settings():
    variables = agents.caller_variables()

    assert variables >= {"CLAUDECODE", "CLAUDE_CODE_ENTRYPOINT", "CODEX_THREAD_ID", "GEMINI_CLI"}
    assert variables >= {"CLAUDE_CODE_SESSION_ID", "CLAUDE_PROJECT_DIR", "OPENCODE_PID"}
    assert not [name for name in variables if name.endswith(("KEY", "TOKEN", "HOME", "CONFIG_DIR"))]


def outdated_tools(project):
    with mock.patch("relay.engines.reports.doctor._mcp", return_value=[]):  # It takes seconds.
        checks = project.json("doctor")["checks"]
    return [check["detail"].split(":")[0] for check in checks if "outdated" in check["detail"]]


def test_released_settings_are_upgraded_to_what_a_new_project_gets(project):
    project.ok("connect", *agents.NAMES)
    fresh = {name: project.read(name) for name in RELEASED}
    project.write(RELEASED)
    assert outdated_tools(project) == ["claude", "codex", "gemini", "opencode"]

    project.ok("connect")

    assert outdated_tools(project) == []
    assert project.json("connect")["changed"] == []
    for name in RELEASED:
        read = str if name.endswith(".toml") else json.loads
        assert read(project.read(name)) == read(fresh[name])
    assert "relay hook failure" in json.dumps(
        json.loads(fresh[".claude/settings.json"])["hooks"]["StopFailure"]
    )
    assert "SessionStart" not in fresh[".gemini/settings.json"]
    server = tomlkit.parse(fresh[".codex/config.toml"])["mcp_servers"]["relay"]
    assert server["required"] is True
    assert server["default_tools_approval_mode"] == "approve"
    assert server["env_vars"] == ["RELAY_SESSION", "RELAY_MODEL", "RELAY_TASK"]


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_an_upgrade_keeps_what_the_user_changed(project, newline):
    claude, codex, gemini = ".claude/settings.json", ".codex/config.toml", ".gemini/settings.json"
    project.write(RELEASED)
    project.edit(claude, '"Bash"', '"Bash|PowerShell"')
    project.edit(codex, "900\n", '60  # Ours\nenv_vars = ["DB"]\n')
    project.append(codex, "required = false\n\n[other]\nkey = 1\n")
    start = '"command": "relay hook start --tool gemini 2>/dev/null || true"'
    project.edit(gemini, start, start + ', // Slow disk\n"timeout": 5}, {"command": "say hello"')
    project.write({name: project.read(name).replace("\n", newline) for name in RELEASED})

    project.ok("connect", "claude", "codex", "gemini", "opencode")

    assert project.read(claude).count("relay hook shell") == 1
    assert '"Bash|PowerShell"' in project.read(claude)
    server = tomlkit.parse(project.read(codex))["mcp_servers"]["relay"]
    assert (server["tool_timeout_sec"], server["required"]) == (60, False)
    assert server["env_vars"] == ["DB"]
    assert "# Ours" in project.read(codex)
    hooks = json.loads(project.read(gemini))["hooks"]
    assert hooks["SessionStart"] == [{"hooks": [{"command": "say hello"}]}]
    assert "relay hook prompt" in hooks["BeforeAgent"][0]["hooks"][0]["command"]
    for name in (claude, codex, gemini):
        assert project.read(name).count("\n") == project.read(name).count(newline)
    assert outdated_tools(project) == []


def test_a_wider_matcher_does_not_reach_the_users_hook_in_the_same_group(project):
    claude, shell = ".claude/settings.json", "relay hook shell --tool claude 2>/dev/null || true"
    project.write(RELEASED)
    project.edit(claude, f'"{shell}"', f'"{shell}", "timeout": 5}}, {{"command": "say hello"')

    project.ok("connect", "claude")

    own = {"type": "command", "command": shell, "timeout": 5}
    assert json.loads(project.read(claude))["hooks"]["PreToolUse"][1:] == [
        {"matcher": "Bash", "hooks": [{"command": "say hello"}]},
        {"matcher": "Bash|Monitor|PowerShell", "hooks": [own]},
    ]


@pytest.mark.parametrize("command", [("connect", "--remove"), ("eject",)])
@pytest.mark.parametrize("is_upgraded", [False, True])
def test_old_and_new_settings_are_removed(project, command, is_upgraded):
    project.write(RELEASED)
    if is_upgraded:
        project.ok("connect")

    project.ok(*command)

    assert [name for name in RELEASED if (project / name).exists()] == []
