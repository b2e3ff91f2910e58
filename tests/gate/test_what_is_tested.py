"""What is committed is what was tested, in submodules, rebases and renamed folders too."""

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


def test_edits_inside_a_submodule_are_not_tested_until_committed_there(project):
    project.add_submodule("src/lib", {"v": "1"})
    project.configure(gate=suite("grep -q 2 src/lib/v"))
    claim(project)
    project.write({"src/lib/v": "2"})
    assert "not committed in that submodule" in project.done().text
    project.write({"src/a.py": ""})
    assert "src/lib/ is left out of the commit" in project.done().text

    Folder(project / "src/lib").commit()
    project.write({"src/lib/v": "3"})

    assert "uncommitted files inside a submodule" in project.finish()
    assert "src/lib" in project.committed()


@pytest.mark.parametrize("checkout", [(), ("--detach",)])
def test_a_worktree_has_its_submodules_and_their_commits_land(project, checkout):
    project.add_submodule("src/lib", {"v": "1"})
    project.configure(gate=suite("grep -q 2 src/lib/v"))
    project.ok("task", "add", "One")
    shutil.rmtree(project / "../library")
    tree = project.worktree()
    assert tree.read("src/lib/v") == "1"
    tree.git("checkout", "-q", *checkout)
    Folder(tree / "src/lib").commit({"v": "2"})
    tree.finish()

    assert "git submodule update" in project.ok("land", "T1")
    project.git("submodule", "update", "--init")
    project.ok("clean", "--confirm")

    assert (project.read("src/lib/v"), tree.path.exists()) == ("2", False)


def test_a_new_submodule_and_a_commit_in_a_nested_one_land(project, tmp_path):
    inner = project.clone("inner")
    project.add_submodule("src/lib", {"v": "1"})
    add = ("-c", "protocol.file.allow=always", "submodule", "add", "-q", inner.path)
    Folder(project / "src/lib").git(*add, "nested")
    Folder(project / "src/lib").commit()
    project.configure(gate=suite("test -f src/lib/nested/new && test -f src/added/verify"))
    project.ok("task", "add", "One")
    project.commit()
    tree = project.worktree()
    Folder(tree / "src/lib/nested").commit({"new": ""})
    Folder(tree / "src/lib").commit()
    tree.git(*add, "src/added")
    tree.finish()

    project.ok("land", "T1")

    project.git("-c", "protocol.file.allow=always", "submodule", "update", "--init", "--recursive")
    assert (project / "src/lib/nested/new").exists()


def test_a_submodule_that_cannot_be_copied_is_named(project):
    project.add_submodule("src/lib", {"v": "1"})
    project.git("submodule", "deinit", "-q", "src/lib")
    project.ok("task", "add", "One")

    assert "lacks the submodule src/lib" in project.ok("claim", "--worktree")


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


def test_a_submodule_that_moves_again_is_new_work(project):
    project.add_submodule("src/lib", {"v": "1"})
    Folder(project / "src/lib").commit({"v": "2"})
    claim(project)
    Folder(project / "src/lib").commit({"v": "3"})

    project.finish()
    assert "src/lib" in project.committed()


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


@pytest.mark.parametrize("command", ["log", "cat-file", "status", "ls-files", "diff-tree"])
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
        await asyncio.to_thread(wait_until, lambda: any(project.path.glob(".relay/run/census/*")))
        project.write({"src/broken": ""})

        assert "Gate: red" in await agent.fails("relay_verify", gate=True)


@pytest.mark.parametrize(
    ("begin", "end"),
    [
        ("-c sequence.editor=true rebase -i --exec=false HEAD^", "rebase --abort"),
        (
            "switch -qc top && git commit -q --allow-empty -m Top && git -c sequence.editor=true rebase -i --update-refs --exec=false HEAD~2",
            "rebase --abort",
        ),
        ("bisect start HEAD HEAD~2", "bisect reset"),
    ],
)
def test_landing_waits_for_a_base_that_is_being_rewritten(project, begin, end):
    project.ok("task", "add", "One")
    project.commit()
    project.worktree().finish()
    project.commit({"src/a": ""})
    project.run("sh", "-c", f"git {begin}", check=False)

    assert "main is being" in project.fails("land", "T1")
    project.git(*end.split())
    project.ok("land", "T1")


def test_a_task_finished_on_a_detached_head_can_land(project):
    project.ok("task", "add", "One")
    tree = project.worktree()
    tree.git("checkout", "-q", "--detach")
    assert project.worktree("T1", "--resume") == tree
    tree.write({"src/a": ""})

    assert "put on relay/T001" in tree.finish()
    assert project.json("task", "list", "--ready")["tasks"] == []
    project.ok("land", "T1")
    assert (project / "src/a").exists()


def test_a_detached_head_does_not_take_the_branch_from_its_own_commits(project):
    project.ok("task", "add", "One")
    project.commit()
    tree = project.worktree()
    tree.commit({"src/a": ""})
    tree.git("checkout", "-q", "--detach", "HEAD^")

    assert "git switch -c" in tree.done().text
    tree.git("switch", "-qc", "other")
    tree.finish()
    project.ok("land", "T1")


def test_a_claim_whose_checkout_fails_can_be_repeated(project):
    project.ok("task", "add", "One")
    project.commit({"src/a.bin": "a"})
    project.write({".git/info/attributes": "*.bin filter=f\n"})
    for key, value in (("clean", "cat"), ("smudge", "false"), ("required", "true")):
        project.git("config", f"filter.f.{key}", value)

    project.fails("claim", "--worktree")
    assert project.status() == "open"
    project.git("config", "filter.f.smudge", "cat")

    assert project.worktree().read("src/a.bin") == "a"


def test_claims_notes_and_holds_follow_a_renamed_folder(project):
    project.configure(protectedPaths=["src/a"])
    project.ok("note", "Before the claim", "--dead-end")
    claim(project)
    project.write({"src/a": ""})
    renamed = Folder(project.path.rename(project.path.with_name("renamed")))
    assert renamed.done().code == 3
    again = Folder(renamed.path.rename(project.path.with_name("again")))

    again.ok("approve", typed="y\n")

    assert "Before the claim" in again.read("LOG.md")


def test_a_worktree_whose_repository_was_renamed_says_how_to_mend_it(project):
    project.ok("task", "add", "One")
    project.write({".env": "A=1"})
    tree = project.worktree()
    renamed = Folder(project.path.rename(project.path.with_name("renamed")))

    fix = tree.done("--json").json["fix"]
    for command in fix.split("`")[1::2]:
        renamed.run("sh", "-c", command)

    assert tree.read(".env") == "A=1"
    tree.finish()
    renamed.ok("land", "T1")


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
