import json
import re

import pytest
from support import RELAY, Folder, posix_only

ALL = ("claude", "codex", "gemini", "cursor", "copilot", "opencode")
THEIRS = {
    "AGENTS.md": "No last newline",
    "CLAUDE.md": "\ufeffCRLF\r\n",
    "SPEC.md": "Ours\n",
    ".gitignore": "out/",
    ".mcp.json": '{"mcpServers": {}}',
    ".claude/settings.json": '{\n\t"hooks": {\n\t\t"Stop": [{"hooks": [{"type": "command", "command": "say done"}]}]\n\t}\n}\n',
    ".codex/config.toml": '# Mine\nmodel = "x"\n\n[mcp_servers.other]\ncommand = "other"',
    ".cursor/hooks.json": '{\r\n  "version": 1,\r\n  "hooks": {}\r\n}',
    "opencode.jsonc": '{\n  // Keep this\n  "theme": "dark",\n}\n',
}


def test_onboard_connect_and_eject_leave_every_byte_as_it_was(repo):
    repo.commit(THEIRS)
    repo.write({".git/hooks/pre-push": "#!/bin/sh\n"})

    def everything():
        return {
            k: v
            for k, v in repo.contents(skip=()).items()
            if not k.startswith(".git/") or k.startswith((".git/config", ".git/hooks"))
        }

    before, entries = everything(), set(repo.path.iterdir())
    repo.ok("onboard")
    said = repo.ok("connect", *ALL, "git")
    assert "trust each hook" in said
    assert "say done" in repo.read(".claude/settings.json")
    assert "// Keep this" in repo.read("opencode.jsonc")
    assert repo.json("connect", *ALL, "git")["changed"] == []
    repo.ok("verify")

    repo.ok("eject", "--all")

    assert everything() == before
    assert set(repo.path.iterdir()) == entries


def test_eject_keeps_the_core_files_and_leaves_commits_working(project):
    project.ok("connect", "git")
    project.write({".env": "A=1"})

    assert "no longer ignores .env" in project.ok("eject")

    assert set(project.contents()) == {
        ".env",
        "README.md",
        "START.md",
        "SPEC.md",
        "DECISIONS.md",
        "TASKS.md",
        "LOG.md",
    }
    project.git("commit", "-qam", "Leave relay")


def test_with_no_argument_the_tools_in_use_are_connected(project):
    assert "Name one" in project.fails("connect")
    (project / ".gemini").mkdir()

    assert project.json("connect", "--dry-run")["changed"] == [".gemini/settings.json"]
    assert project.dirty == []


def test_removing_one_tool_keeps_the_server_that_another_uses(project):
    project.ok("connect", "claude", "copilot")

    project.ok("connect", "claude", "--remove")
    assert "relay" in json.loads(project.read(".mcp.json"))["mcpServers"]
    project.ok("connect", "--remove")
    assert project.dirty == []


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (".mcp.json", "{oops"),
        (".claude/settings.json", '{"hooks": []}'),
        (".codex/config.toml", "a = "),
    ],
)
def test_a_file_that_cannot_be_parsed_is_refused_and_nothing_is_written(project, name, text):
    project.commit({name: text})

    assert name in project.fails("connect", *ALL)
    assert project.dirty == []


@posix_only
def test_the_git_hook_blocks_a_broken_rule_but_never_a_parked_handoff(project):
    project.ok("connect", "git")
    project.write({"stray.txt": ""})
    project.git("add", "-A")

    assert "R2" in project.run("git", "commit", "-m", "Stray", check=False).err
    project.ok("session", "end", "--park", "--summary", "Stuck")


def test_with_husky_the_line_to_add_is_printed(project):
    project.git("config", "core.hooksPath", ".husky")

    assert "relay verify --fast" in project.ok("connect", "git")
    assert not (project / ".git/hooks/pre-commit").exists()


@pytest.mark.parametrize("through_git", [False, True])
def test_one_edit_of_the_shared_rules_reaches_the_project(project, tmp_path, through_git):
    team = Folder(tmp_path / "team")
    team.write({"rules.md": "Use {{ tabs }}.", "CLAUDE.md.j2": "@AGENTS.md\nBe brief.\n"})
    team.git("init", "-q")
    team.commit()
    project.ok("sync", "--from", team.path.as_uri() if through_git else team.path)
    assert "Use {{ tabs }}." in project.read("AGENTS.md")
    assert '"templatesFrom": "../team"' in project.read(".relay/manifest.json")
    team.commit({"rules.md": "Use spaces.", "CLAUDE.md.j2": None})

    project.ok("sync")

    assert "Use spaces." in project.read("AGENTS.md")
    assert "Be brief" not in project.read("CLAUDE.md")
    team.path.rename(tmp_path / "gone")
    project.ok("sync", "--check")
    assert "listed: " in project.ok("session", "end", "--maintenance", "--summary", "Team rules")


def test_doctor_finds_faults_gives_fixes_and_changes_nothing(project):
    project.ok("connect", "claude")
    project.ok("task", "add", "One")
    project.ok("claim")
    project.expire()
    project.write({".mcp.json": None})
    project.git("config", "--unset", "merge.relay.driver")
    before = project.contents(skip=())

    checks = project.json("doctor")["checks"]

    assert {one["id"] for one in checks if one["result"] == "warn" and one["fix"]} == {
        "claims",
        "merge driver",
        "tests",
        "coding tools",
    }
    assert (checks[-1]["id"], checks[-1]["result"]) == ("mcp", "pass")
    assert project.contents(skip=()) == before


def test_task_ids_complete_in_the_shell(project, monkeypatch):
    project.ok("task", "add", "One")
    for name, value in {
        "_RELAY_COMPLETE": "bash_complete",
        "COMP_WORDS": "relay claim t",
        "COMP_CWORD": "2",
    }.items():
        monkeypatch.setenv(name, value)

    assert project.run(RELAY).out == "plain,T001\n"


def test_every_command_has_an_example(folder):
    def names(*path):
        first_heading = "Commands:\n" if path else "Every day:\n"
        listing = folder.ok(*path, "--help").partition(first_heading)[2]
        return [(*path, name) for name in re.findall(r"(?m)^  (\S+)", listing)]

    commands = [one for command in names() for one in (command, *names(*command))]

    assert len(commands) > 30
    assert [
        command for command in commands if "Example:" not in folder.ok(*command, "--help")
    ] == []
