"""What is committed is what was tested and scanned, whatever git hides or fails to say."""

import asyncio
import os
import shutil
import signal
import subprocess

import pytest
from mcp_client import connect
from support import TOKEN, Folder, posix_only, wait_until

pytestmark = posix_only


def suite(script):
    return {"suites": [{"command": ["sh", "-c", script]}]}


def claim(project):
    project.ok("task", "add", "One")
    project.ok("claim")


@pytest.mark.parametrize("flag", ["--skip-worktree", "--assume-unchanged"])
@pytest.mark.parametrize(("wanted", "code"), [("shared", 0), ("mine", 1)])
def test_a_hidden_edit_is_neither_committed_nor_tested(project, flag, wanted, code):
    project.commit({"src/site.ini": "shared"})
    project.configure(gate=suite(f"grep -q {wanted} src/site.ini"))
    project.git("update-index", flag, "src/site.ini")
    flags = project.git("ls-files", "-v", "src/site.ini")
    claim(project)
    project.write({"src/site.ini": "mine", "src/a.py": ""})

    ended = project.done()

    assert (ended.code, project.read("src/site.ini")) == (code, "mine")
    assert "src/site.ini (hidden from git" in ended.out
    assert project.git("show", "HEAD:src/site.ini") == "shared"
    assert project.git("ls-files", "-v", "src/site.ini") == flags


def test_a_hidden_edit_to_the_manifest_does_not_choose_the_tests(project):
    project.configure(gate=suite("false"))
    project.git("update-index", "--skip-worktree", ".relay/manifest.json")
    claim(project)
    project.configure(commit=False, gate=suite("true"))

    assert project.done("--json").json["status"] == "red"


def test_a_hidden_log_is_refused_with_its_cause(begun):
    begun.git("update-index", "--skip-worktree", "LOG.md")

    assert "LOG.md must be committed" in begun.done().text
    assert begun.status() == "claimed"


def hidden_in_a_submodule(project):
    Folder(project / "src/lib").git("update-index", "--skip-worktree", "v.py")
    project.write({"src/lib/v.py": "wanted"})


def nested_repository(project):
    project.write({"src/nested/v.py": "wanted"})
    project.git("init", "-q", "src/nested")


@pytest.mark.parametrize(
    "step",
    [
        hidden_in_a_submodule,
        nested_repository,
        lambda project: project.write({"src/ignored/deep/v.py": "wanted"}),
        lambda project: project.write({"../common/v.py": "wanted"}),
    ],
)
def test_code_that_the_commit_lacks_does_not_make_the_tests_pass(repo, step):
    repo.commit({"app/src/a.py": "", "common/v.py": "", ".gitignore": "ignored/\n"})
    repo.add_submodule("app/src/lib", {"v.py": ""})
    project = Folder(repo / "app")
    project.ok("onboard", "--test-command", "grep -Rq --include=v.py wanted ..")
    claim(project)
    project.write({"src/a.py": "a = 1"})
    step(project)

    assert "The tests ran in a scratch checkout" in project.done().text


def test_code_that_is_written_while_the_tests_run_does_not_make_them_pass(project):
    late = project / "src/late.py"
    project.configure(gate=suite(f"touch {late}; test -f src/late.py"))
    claim(project)
    project.write({"src/a.py": ""})

    assert "src/late.py is left out" in project.done().text


def test_a_held_diff_is_shown_whatever_the_attributes_say(project):
    project.configure(protectedPaths=["src/*"])
    claim(project)
    project.append(".gitattributes", "src/* -diff\n")
    project.write({"src/a": "shown\n", "src/b": b"\0"})

    held = project.done().out

    assert "+shown" in held
    assert "Binary files /dev/null and b/src/b differ" in held


def test_an_unreadable_baseline_manifest_is_not_taken_for_none(project):
    project.configure(gate=suite("false"))
    blob = project.git("rev-parse", "HEAD:.relay/manifest.json")
    claim(project)
    project.configure(gate=suite("true"))
    (project / ".git/objects" / blob[:2] / blob[2:]).unlink()

    assert project.done("--json").json["status"] == "error"


def test_an_unresolved_conflict_is_refused_but_can_be_parked(begun):
    begun.commit()
    begun.write({"src/one.py": "stashed\n"})
    begun.git("stash", "-q")
    begun.commit({"src/one.py": "committed\n"})
    begun.run("git", "stash", "pop", check=False)

    assert "unresolved conflict in src/one.py" in begun.done().text
    assert "unresolved conflict" in begun.fails("verify", "--gate")
    assert "it has a conflict" in begun.park("--clean")
    assert begun.dirty == ["UU src/one.py"]


@pytest.mark.parametrize("command", ["log", "cat-file", "status", "ls-files", "mktree"])
def test_a_git_command_that_fails_lets_no_secret_through(begun, tmp_path, monkeypatch, command):
    begun.commit({"src/key.py": f"key = '{TOKEN}'\n"})
    begun.commit({"src/key.py": None})
    failing = f'#!/bin/sh\n[ "$1" = {command} ] && {{ echo broken >&2; exit 128; }}\nexec {shutil.which("git")} "$@"\n'
    Folder(tmp_path / "bin").write({"git": failing})
    monkeypatch.setenv("PATH", str(tmp_path / "bin"), prepend=":")

    assert f"git {command} failed: broken" in begun.done().text


def test_a_secret_that_only_a_merge_commit_added_is_held(begun):
    side = begun.git("commit-tree", "-p", "HEAD", "-m", "Side", "HEAD^{tree}")
    begun.git("merge", "-q", "--no-ff", "--no-commit", side)
    begun.commit({"src/key.py": f"key = '{TOKEN}'\n"})
    begun.commit({"src/key.py": None})

    assert "src/key.py:1 holds a GitHub token in commit" in begun.done().text


def test_a_damaged_head_is_not_taken_for_a_new_repository(begun):
    (begun / ".git/objects" / begun.head[:2] / begun.head[2:]).unlink()

    assert "git fsck" in begun.done().text


@pytest.mark.anyio
async def test_a_cancelled_calls_answer_is_not_given_for_other_files(project):
    project.configure(gate=suite("touch ../running; sleep 0.5; ! test -f src/broken"))
    async with connect(project.path) as agent:
        call = asyncio.create_task(agent.ok("relay_verify", gate=True))
        await asyncio.to_thread(wait_until, (project / "../running").exists)
        call.cancel()
        results = ".relay/run/jobs/*/results.json"
        await asyncio.to_thread(wait_until, lambda: any(project.path.glob(results)))
        project.write({"src/broken": ""})

        assert "Gate: red" in await agent.fails("relay_verify", gate=True)


def test_a_stranger_with_the_workers_pid_is_neither_awaited_nor_killed(project):
    project.configure(gate=suite("test -f ../second || { touch ../first; sleep 5; }"))
    claim(project)
    first = project.spawn("session", "end", "--done", "T1", "--summary", "x")
    wait_until((project / "../first").exists)
    first.kill()
    first.communicate()
    (pid_file,) = project.path.glob(".relay/run/jobs/*/pid.json")
    os.kill(int(pid_file.read_text()), signal.SIGTERM)
    project.write({"../second": ""})
    with subprocess.Popen(["sleep", "20"], start_new_session=True) as stranger:
        pid_file.write_text(str(stranger.pid))

        project.finish()

        assert stranger.poll() is None
        stranger.kill()
