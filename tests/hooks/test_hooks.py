import json

import pytest
from support import RELAY, Folder, posix_only


@pytest.fixture
def claimed(project):
    project.ok("task", "add", "One")
    project.ok("claim", "T1", "--model", "claude", "--owns", "src/api/")
    return project


def hook(folder, event, tool="claude", sent=None, **fields):
    ran = folder.run(
        RELAY,
        "hook",
        event,
        "--tool",
        tool,
        input=sent or json.dumps({"cwd": str(folder.path), **fields}),
    )
    assert ran.err == ""
    return json.loads(ran.out) if ran.out else None


@pytest.mark.parametrize(
    ("tool", "path"),
    [
        ("codex", ("hookSpecificOutput", "additionalContext")),
        ("gemini", ("hookSpecificOutput", "additionalContext")),
        ("cursor", ("additional_context",)),
        ("copilot", ("additionalContext",)),
    ],
)
def test_the_briefing_comes_in_each_tools_shape(claimed, tool, path):
    answer = hook(claimed, "start", tool)

    assert list(answer) == [path[0]]
    assert (answer[path[0]][path[1]] if path[1:] else answer[path[0]]).startswith("Next: ")


def test_after_compaction_the_claim_notes_and_baseline_are_the_same(claimed):
    baseline = claimed.head
    claimed.ok("note", "Halfway", "--model", "claude")
    claimed.commit({"src/api/a.py": ""})
    claimed.write({"src/api/b.py": ""})

    assert hook(claimed, "compact") is None
    briefing = hook(claimed, "start", source="compact")["hookSpecificOutput"]["additionalContext"]

    assert claimed.committed("refs/relay/notes/T001") == {"src/api/b.py"}
    assert briefing.startswith("Next: Continue T001")
    assert "Halfway" in briefing
    assert f"base {baseline[:7]}" in claimed.finish("--model", "claude")


def test_work_that_is_not_handed_over_gets_one_reminder(claimed):
    assert hook(claimed, "stop") is None
    claimed.write({"src/api/a.py": ""})
    assert hook(claimed, "stop", "gemini") is None
    assert hook(claimed, "stop", stop_hook_active=True) is None

    assert hook(claimed, "stop")["decision"] == "block"
    assert hook(claimed, "stop") is None


@pytest.mark.parametrize(
    ("tool", "fields", "denial"),
    [
        (
            "codex",
            {
                "tool_name": "apply_patch",
                "tool_input": {"command": "*** Add File: src/api/a.py\n+x"},
            },
            '"permissionDecision": "deny"',
        ),
        (
            "gemini",
            {"tool_name": "write_file", "tool_input": {"file_path": "src/web/../api/a.py"}},
            '"decision": "block"',
        ),
        (
            "claude",
            {"conversation_id": "1", "tool_name": "Write", "tool_input": {"path": "src/api/a.py"}},
            '"permission": "deny"',
        ),
        (
            "copilot",
            {"toolName": "edit", "toolArgs": '{"path": "src/api/a.py"}'},
            '{"permissionDecision": "deny"',
        ),
        ("claude", {"tool_name": "Edit", "tool_input": {"file_path": "src/api/a.py"}}, "null"),
        ("cursor", {"tool_name": "Read", "tool_input": {"path": "src/api/a.py"}}, "null"),
        ("gemini", {"tool_name": "replace", "tool_input": {"file_path": "src/web/a.py"}}, "null"),
    ],
)
def test_an_edit_is_refused_only_on_anothers_path(claimed, tool, fields, denial):
    assert denial in json.dumps(hook(claimed, "edit", tool, **fields))


def test_a_worktree_knows_who_owns_what_in_the_main_checkout(claimed):
    tree = Folder(claimed.path.with_name("tree"))
    claimed.git("worktree", "add", "-q", tree.path)

    for path, refused in (("src/api/a.py", True), ("src/web/a.py", False)):
        edit = {"tool_name": "replace", "tool_input": {"file_path": path}}
        assert bool(hook(tree, "edit", "gemini", **edit)) == refused


def test_two_sessions_of_one_tool_are_told_apart(project, monkeypatch):
    project.ok("task", "add", "One")
    monkeypatch.setenv("CLAUDECODE", "1")
    monkeypatch.setenv("CLAUDE_CODE_SESSION_ID", "first")
    project.ok("claim", "--model", "opus", "--owns", "src/")
    edit = {"tool_name": "Edit", "tool_input": {"file_path": "src/a.py"}}

    assert hook(project, "edit", session_id="first", **edit) is None
    assert hook(project, "edit", session_id="second", **edit) is not None


@pytest.mark.parametrize(
    ("command", "refused"),
    [
        ("cd x&&yes | .venv/bin/relay approve T1", True),
        ("script -qc 'python -m relay approve' /dev/null", True),
        ("relay note 'Ask the user to run relay approve'", False),
        ("git log --grep=approve", False),
        ("script -qc 'relay review T1 --each' /dev/null", True),
        ("relay review T1", False),
    ],
)
def test_an_agent_cannot_run_approve(folder, command, refused):
    assert bool(hook(folder, "shell", tool_name="Bash", tool_input={"command": command})) == refused


@pytest.mark.parametrize(
    ("tool", "command"),
    [("Monitor", "relay approve T1"), ("PowerShell", r"& .\.venv\Scripts\relay.exe approve T1")],
)
def test_nor_through_claude_codes_other_shells(project, tool, command):
    project.ok("connect", "claude")
    groups = json.loads(project.read(".claude/settings.json"))["hooks"]["PreToolUse"]

    assert tool in next(one["matcher"] for one in groups if "hook shell" in str(one)).split("|")
    assert hook(project, "shell", tool_name=tool, tool_input={"command": command})


@pytest.mark.parametrize("event", ["start", "stop", "edit", "nonsense"])
def test_bad_input_and_a_broken_project_never_block(claimed, event):
    claimed.write({".relay/manifest.json": "{"})

    assert hook(claimed, event, sent="[not json") is None


@posix_only
def test_without_relay_installed_every_hook_exits_zero(project):
    project.ok("connect", "gemini")
    groups = json.loads(project.read(".gemini/settings.json"))["hooks"].values()
    commands = [one["hooks"][0]["command"] for group in groups for one in group]

    assert [
        project.run("/bin/sh", "-c", one, env={"PATH": "/nowhere"}).text for one in commands
    ] == [""] * 5
