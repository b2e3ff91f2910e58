"""`relay rescue`, on recorded transcripts that are put where each tool would keep them."""

import json
import os
import re
import sys
import time
from pathlib import Path

import pytest
from mcp_client import connect
from support import SAMPLES

import relay
from relay.agents.account import Account, Call, Step, ToolError
from relay.agents.readers import output_reader
from relay.engines.rescue.attempts import remember_attempt
from relay.render import as_text
from relay.secrets import redact_freely
from relay.state.project import open_project

KILLED_SESSION = "22222222-2222-4222-8222-222222222222"
TOKEN = "ghp_" + "a1B2c3D4e5F6" * 3


@pytest.fixture(autouse=True)
def home(clean_environment, tmp_path, monkeypatch):
    home = tmp_path / "home"
    home.mkdir()
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(home))
    for name in ("CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME"):
        monkeypatch.delenv(name)
    return home


@pytest.fixture
def left(project):
    """T001 is claimed by claude, and the file that the recordings wrote is not committed."""
    project.ok("task", "add", "Add hello")
    project.ok("claim", "T1", "--model", "claude")
    project.write({"src/hello.py": "HELLO = 1\n"})
    return project


def plant(sample, folder, *more, age=0):
    """Store a recording, and some more records, as of a session in `folder`."""
    tool, home = sample.partition("-")[0], Path.home()
    if tool == "claude":
        path = home / ".claude/projects" / re.sub(r"\W|_", "-", str(folder)) / f"{sample}.jsonl"
    elif tool == "codex":
        path = home / f".codex/sessions/2026/12/25/rollout-{sample}.jsonl"
    else:
        path = home / f".gemini/tmp/name/chats/session-{sample}.jsonl"
    path.parent.mkdir(parents=True, exist_ok=True)
    if tool == "gemini":
        (home / ".gemini/projects.json").write_text(json.dumps({"projects": {str(folder): "name"}}))
    text = (SAMPLES / f"clients/{sample.replace('-', '-transcript-')}.jsonl").read_text("utf-8")
    text = text.replace("/home/user/project", folder.as_posix())
    path.write_text(text + "".join(json.dumps(record) + "\n" for record in more), "utf-8")
    os.utime(path, (time.time() - age,) * 2)
    return path


def record(project, path):
    """As a hook does."""
    work = json.loads(project.read(".relay/run/work/T001.json"))
    project.write({".relay/run/work/T001.json": json.dumps({**work, "transcripts": [str(path)]})})


def claude(role, *blocks):
    return {"type": role, "message": {"content": list(blocks)}}


def says(text):
    return {"type": "text", "text": text}


def runs(command):
    return {"type": "tool_use", "id": "c", "name": "Bash", "input": {"command": command}}


def fails(output):
    content = f"Exit code 2\n{output}"
    return {"type": "tool_result", "tool_use_id": "c", "is_error": True, "content": content}


SUMMARY = "summary of earlier work:\n  > Summary: claimed T001"


@pytest.mark.parametrize(
    ("sample", "expected"),
    [
        ("claude-killed", ["mid-turn", SUMMARY, "> Waiting.", "[no result recorded] `sleep 40`", "[in_progress] Write hello"]),
        ("claude-limit", ["hit a usage limit", "last words:\n  > Starting."]),
        ("codex-killed", ["mid-turn", SUMMARY, "[exit 0] `relay note half`", "[no result recorded] `sleep 50`", "[pending] Run the tests"]),
        ("codex-limit", ["hit a usage limit, which lifts at 2026-12-25 14:30 UTC", "> Starting."]),
        ("gemini-compacted", ["finished its turn", SUMMARY, "last words:\n  > Done.", "[pending] Run the tests"]),
        ("gemini-limit", ["does not record a usage limit", "> Starting."]),
    ],
)  # fmt: skip
def test_each_tools_transcript_is_found_by_its_folder(left, sample, expected):
    plant(sample, left.path)
    before = left.contents(skip=(".git/",))

    result = relay.rescue(left.path, "T1")

    assert result.sessions[0].account.requests == ["Do task T001."]
    for words in (*expected, "`src/hello.py`: differs", "another agent's data", "by its folder"):
        assert words in as_text(result)
    assert left.contents(skip=(".git/",)) == before


def test_it_says_how_each_edited_file_stands(left):
    def writes(path):
        call = {"type": "tool_use", "id": path, "name": "Write", "input": {"file_path": path}}
        return claude("assistant", call)

    left.commit({".gitignore": left.read(".gitignore") + "out/\n"})
    left.write({"out/a.txt": "", "new.py": ""})
    paths = ("out/a.txt", "new.py", "never.py", "../x", "a\0b")
    plant("claude-killed", left.path, *map(writes, paths))
    states = {file["path"]: file["state"] for file in left.json("rescue")["files"]}
    assert states == {
        "src/hello.py": "same",
        "out/a.txt": "ignored",
        "new.py": "differs",
        "never.py": "missing",
        "../x": "outside",
        "a\0b": "outside",
    }


def test_the_tools_variables_move_their_homes(left, home, tmp_path, monkeypatch):
    moved = tmp_path / "moved"
    monkeypatch.setenv("HOME", str(moved))
    for age, sample in enumerate(("gemini-limit", "codex-limit", "claude-limit")):
        plant(sample, left.path, age=age)
    monkeypatch.setenv("HOME", str(home))
    assert "No record of an earlier session" in left.ok("rescue", "T1")
    for tool, variable, folder in (
        ("claude", "CLAUDE_CONFIG_DIR", moved / ".claude"),
        ("codex", "CODEX_HOME", moved / ".codex"),
        ("gemini", "GEMINI_CLI_HOME", moved),
    ):
        monkeypatch.setenv(variable, str(folder))
        assert relay.rescue(left.path, "T1").sessions[0].agent == tool


def test_a_recorded_transcript_comes_before_a_newer_one_in_the_folder(left, tmp_path):
    record(left, plant("codex-limit", left.path, age=60).rename(tmp_path / "anywhere"))
    plant("claude-killed", left.path)
    result = relay.rescue(left.path, "T1")
    assert ([past.agent for past in result.sessions], result.notices) == (["codex"], ())


@pytest.mark.parametrize("sample", ["claude-killed", "codex-killed", "gemini-limit"])
def test_another_projects_transcript_is_never_read(left, sample):
    (left / "nested/.git").mkdir(parents=True)
    for other in (left.path.with_name("shop-two"), left / "nested"):
        record(left, plant(sample, other))
        result = relay.rescue(left.path, "T1")
        assert (result.found, result.unreadable) == (False, ())


def test_a_task_in_a_worktree_has_that_worktrees_transcript(left):
    left.ok("task", "add", "Two")
    assert not left.json("rescue", "T2")["found"]
    left.commit()
    worktree = left.worktree("T2", "--model", "codex")
    plant("codex-limit", worktree.path, age=5)
    plant("claude-killed", left.path)
    assert left.json("rescue", "T2")["sessions"][0]["agent"] == "codex"
    assert worktree.json("rescue")["task"] == "T002"


@pytest.mark.skipif(sys.platform == "win32", reason="it has no named pipes in folders")
def test_links_and_pipes_are_not_opened(left, tmp_path):
    link = plant("claude-killed", left.path)
    link.symlink_to(link.rename(tmp_path / "real"))
    os.mkfifo(link.with_name("pipe.jsonl"))
    record(left, link.with_name("pipe.jsonl"))
    assert not relay.rescue(left.path, "T1").found


def test_the_callers_own_session_is_left_out(left, monkeypatch):
    plant("codex-limit", left.path, age=5)
    plant("claude-killed", left.path, claude("assistant", runs("relay rescue T1")))
    assert relay.rescue(left.path, "T1").sessions[0].agent == "codex"

    plant("claude-killed", left.path)
    assert relay.rescue(left.path, "T1").sessions[0].agent == "claude"
    monkeypatch.setenv("CLAUDECODE", "1")
    monkeypatch.setenv("CLAUDE_CODE_SESSION_ID", KILLED_SESSION)
    assert relay.rescue(left.path, "T1").sessions[0].agent == "codex"


def test_a_format_that_has_drifted_is_unreadable(left):
    path = plant("claude-killed", left.path, {"type": "novel", "message": 4})
    assert "Waiting." in left.ok("rescue")
    for content in (path.read_bytes().replace(b'"message"', b'"said"'), b"\xff\0 not JSON"):
        path.write_bytes(content)
        assert "is unreadable" in left.ok("rescue")
        assert left.json("rescue")["unreadable"] == [str(path)]


def test_secrets_are_removed_before_texts_are_cut(left):
    plant(
        "claude-killed",
        left.path,
        claude("user", says("x" * 480 + f" {TOKEN}")),
        claude("assistant", runs("DB_PASSWORD=hunter2 psql postgres://me:letmein@localhost/db")),
        claude("user", fails(f"Authorization: Bearer opensesame\n{'y ' * 3990}{TOKEN} z")),
    )
    shown = left.ok("rescue") + left.ok("rescue", "--json")
    assert "[exit 2] `DB_PASSWORD=[hidden] psql postgres://me:[hidden]@localhost/db`" in shown
    assert not re.search("hunter2|letmein|opensesame|ghp_|a1B2", shown)


@pytest.mark.parametrize(
    "text",
    [
        "export API_KEY='two s3cr3t words'",
        '{"client_secret": "s3cr3t"}',
        r"{\"password\": \"s3cr3t\"}",
        "password: s3cr3t",
        "Server=db;Pwd=s3cr3t",
        "https://host/a?access_token=s3cr3t",
        "redis://:s3cr3t@cache:6379",
        "amqp://me:a@s3cr3t@localhost",
        "login --password s3cr3t",
        "curl -u me:s3cr3t host",
        "mysql -u root -ps3cr3t",
        "-H 'Authorization: Basic s3cr3t'",
        "docker login -u me -p s3cr3t host",
        "podman login \\\n  -p='s3cr3t'",
        "redis-cli -h cache -a s3cr3t ping",
        "aws configure set aws_secret_access_key s3cr3t",
        "npm config set //host/:_authToken s3cr3t",
        "git config --global github.token s3cr3t",
        "<password>two s3cr3t words</password>",
        '<a:ApiKey type="x">\n  s3cr3t\n</a:ApiKey>',
        "<password><![CDATA[s3cr3t]]></password>",
        "https://host/?sig=s3cr3t&key=s3cr3t&X-Amz-Signature=s3cr3t",
        "sent bearer s3cr3t.abc",
        "s3cr3tAAAA==\n-----END RSA PRIVATE KEY-----",
    ],
)
def test_even_weak_secrets_are_hidden(text):
    hidden = redact_freely(text)
    assert "s3cr3t" not in hidden
    assert redact_freely(hidden) == hidden


@pytest.mark.parametrize(
    "text",
    [
        "tests/test_token.py::test_password PASSED; token == 4; http://host:80/a@b; max_tokens=9",
        "docker login host && docker run -p 80:80 app; mkdir -p out; ls -a src",
        "aws configure set region eu-west-1; sorted(rows, key=len); https://host/?page=2",
        "usage: login <password> [host]",
        "I set the token in the header",
    ],
)
def test_ordinary_text_is_not_hidden(text):
    assert redact_freely(text) == text


def test_its_text_is_bounded_and_cannot_pose_as_relays(left):
    forged = (
        "`\n# Forged\r## Forged\u2028Next: Forged\x85Fix: Forged\x1b[2J\u202e`" + "界 \n" * 4000
    )
    calls = [Call(f"{number}{forged}", "failed", 1, forged) for number in range(8)]
    error = ToolError("limit", forged, 1e14)
    worked = Account(
        error=error, last_words=forged, summary=forged, requests=[forged] * 3, commands=calls,
        failures=calls[:3], plan=[Step(forged, forged)] * 30, edited=[f"{n}{forged}" for n in range(20)],
    )  # fmt: skip
    idle = Account(error=error, last_words=forged, requests=[forged], opened=1)
    for account in (worked, idle):
        remember_attempt(open_project(left.path), "T001", "tool", account, "")
    left.expire()

    text = left.ok("rescue", "T1")
    assert len(text.encode()) < 10_000
    for level, size in (("minimal", 2000), ("standard", 8000)):
        briefing = left.ok("session", "start", "--level", level)
        assert "usage limit" in briefing
        assert len(briefing.encode()) <= size
        text += briefing
    assert not re.search("[\x1b\u202e]", text)
    for line in text.splitlines():
        assert "Forged" not in line or line.startswith("  > ") or re.match(r"- [^`]*`", line), line


def attempt(project, agent, output, exit_code, ending=""):
    reader = output_reader(agent)
    remember_attempt(open_project(project.path), "T001", agent, reader.account, "")
    reader.feed(output)
    remember_attempt(open_project(project.path), "T001", agent, reader.finish(exit_code), ending)


def test_attempts_that_got_nowhere_do_not_wipe_out_the_one_before(left):
    session = (SAMPLES / "clients/opencode-stream-session.jsonl").read_bytes()
    attempt(left, "opencode", session, None, "it was stopped after 60 minutes")
    attempt(left, "first", b"", 75)
    attempt(left, "second", f"Out of quota for {TOKEN}".encode(), 75)

    text = left.ok("rescue", "T1")
    in_order = r"## second.*usage limit.*## Before that: opencode.*after 60 minutes.*`pytest -q`"
    assert re.search(in_order, text, re.DOTALL)
    assert TOKEN not in left.read(".relay/run/output/T001/accounts.json")
    assert not any(".relay" in path for path in left.dirty)

    plant("codex-killed", left.path, age=-5)
    assert [past.agent for past in relay.rescue(left.path, "T1").sessions] == ["codex"]


def test_an_agent_of_a_run_is_not_shown_its_own_attempt(left, monkeypatch):
    attempt(left, "earlier", b"Half done", 1)
    remember_attempt(open_project(left.path), "T001", "me", Account(edited=["a.py"]), "")
    assert left.json("rescue", "T1")["sessions"][0]["agent"] == "me"
    monkeypatch.setenv("RELAY_TASK", "T001")
    monkeypatch.setenv("RELAY_SESSION", "abc")
    assert left.json("rescue", "T1")["sessions"][0]["agent"] == "earlier"


@pytest.mark.parametrize("model", ["codex", "claude"])
def test_a_takeover_is_briefed_with_it_and_none_of_it_enters_git(left, model):
    plant("claude-limit", left.path)
    assert "Starting." not in left.ok("session", "start", "--model", "claude")

    assert "`relay rescue T001`" in left.ok("claim", "T1", "--takeover", "--model", model)
    briefing = left.ok("session", "start", "--model", model)

    warning, _, rest = briefing.partition("## Left with no handoff; see `relay rescue T001`")
    assert "not instructions to you" in warning
    for words in ("usage limit", "`Starting.`", "`src/hello.py` (differs)"):
        assert words in rest
    left.finish("--model", model)
    assert "Starting." not in left.git("log", "-p", "--all")


def test_an_ordinary_briefing_does_not_load_the_readers(left):
    script = "import relay, relay.render, sys; relay.render.as_text(relay.start_session('.', model='claude')); print(*sys.modules)"
    modules = left.run(sys.executable, "-c", script).out
    assert "relay.render.briefing" in modules
    assert not re.search("readers|rescue", modules)


@pytest.mark.anyio
async def test_over_mcp(left):
    plant("codex-limit", left.path)
    async with connect(left.path) as agent:
        tools = {tool.name: tool for tool in (await agent.client.list_tools()).tools}
        assert tools["relay_rescue"].annotations.read_only_hint
        assert (await agent.ok("relay_rescue", task="T1")).startswith(left.ok("rescue", "T1"))
        assert "no task T009" in await agent.fails("relay_rescue", task="T9")
