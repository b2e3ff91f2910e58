"""Rolling back, after a crash or a failed hook, never undoes later work."""

import base64
import json
import shutil
import sys

import pytest
from support import CRASH, RELAY, Folder, posix_only, wait_until

from relay.workspace import files

pytestmark = posix_only
FINISH = ("session", "end", "--done", "T1", "--summary", "Finish T001", "--dead-end", "Precious")
KILL_RELAY = "kill -9 $(ps -o ppid= -p $PPID)"


def killed_in_a_hook(project, then):
    project.hook("commit-msg", f"{KILL_RELAY}; {then}")
    assert project.run(RELAY, *FINISH, check=False).code == -9
    assert (project / ".relay/run/journal.json").exists()
    project.hook("commit-msg", "")


def committed_then_killed(project):
    before = project.head
    killed_in_a_hook(project, "exit 0")
    wait_until(lambda: project.head != before)


def assert_done_once(project):
    assert project.status() == "done"
    assert project.read("LOG.md").count("Precious") == 1
    assert project.dirty == []
    assert not (project / ".relay/claims/T001.lock").exists()


@pytest.mark.parametrize("name", ["TASKS.md", "LOG.md"])
@pytest.mark.parametrize("crashes", [False, True])
def test_an_edit_saved_during_a_failed_commit_stays_and_the_rest_is_undone(begun, name, crashes):
    before = begun.contents()
    # Only once, although relay asks a hook that refuses about other wordings too.
    edit = f"grep -q Typed {name} || echo 'Typed by a person' >> {name}; exit 1"
    if crashes:
        killed_in_a_hook(begun, edit)
    else:
        begun.hook("commit-msg", edit)
        begun.fails(*FINISH)

    assert begun.status() == "claimed"
    assert begun.contents() == {**before, name: before[name] + b"Typed by a person\n"}


def test_an_edit_to_relays_own_lines_stays_and_is_named(begun):
    reword = "sed -i.bak -e s/Precious/Reworded/ -e s/One/_One_/ LOG.md TASKS.md; rm *.bak"
    begun.hook("commit-msg", f"{reword}; exit 1")

    assert "LOG.md, TASKS.md was edited meanwhile" in begun.fails(*FINISH)
    assert "Reworded" in begun.read("LOG.md")
    begun.hook("commit-msg", "")
    begun.ok(*FINISH)
    assert "src/one.py" in begun.committed()


@pytest.mark.parametrize(
    "later",
    [
        "echo b > src/b.py && git add src/b.py && git commit -qm Next src/b.py",
        "echo b > src/b.py && git add src/b.py && git commit -qm Next",
        "git add -A && git commit -q --amend -m Reworded",
        "echo staged > src/one.py && git add -A && git commit -qm Next",
    ],
)
def test_a_handoff_that_was_committed_survives_later_commits(begun, later):
    committed_then_killed(begun)
    begun.run("sh", "-c", later)

    assert_done_once(begun)


def test_recovery_keeps_what_was_staged_since(begun):
    committed_then_killed(begun)
    begun.write({"src/one.py": "staged"})
    begun.git("add", "src/one.py")

    assert begun.status() == "done"
    assert begun.dirty == ["M  src/one.py"]


def test_a_handoff_that_was_committed_by_hand_is_not_undone(begun):
    killed_in_a_hook(begun, "exit 1")
    begun.append("LOG.md", "A line of my own\n")
    begun.commit()

    assert_done_once(begun)


def test_a_failed_commit_leaves_the_index_as_it_was(begun):
    begun.git("add", "src/one.py")
    begun.write({"src/one.py": "later", "src/two.py": ""})
    before = begun.git("ls-files", "-s")
    begun.hook("commit-msg", "exit 1")

    begun.fails(*FINISH)
    assert begun.git("ls-files", "-s") == before


def test_an_unrelated_commit_does_not_pass_for_the_handoff(begun):
    killed_in_a_hook(begun, "exit 1")
    begun.git("commit", "-q", "--only", "--allow-empty", "-m", "Other\n\nRelay-Gate: passed")

    assert begun.status() == "claimed"
    assert "Precious" not in begun.read("LOG.md")
    assert begun.dirty == [" M TASKS.md", "?? src/one.py"]


def test_a_step_with_no_commit_of_its_own_is_recognised_once_committed(project):
    project.git("pack-refs", "--all")
    for step in range(1, 10):
        project.run(sys.executable, CRASH, "kill", str(step), "task", "add", "One", check=False)
        if "One" in project.read("TASKS.md"):
            break
    assert (project / ".relay/run/journal.json").exists()
    project.commit()

    assert (project.status(), project.dirty) == ("open", [])


def test_a_commit_that_a_hook_builds_on_counts(begun):
    begun.hook("post-commit", "rm $0; git commit -q --allow-empty -m Bump")

    begun.ok(*FINISH)
    assert_done_once(begun)


def test_a_crash_is_recovered_after_a_rename_but_not_in_a_copy(begun):
    killed_in_a_hook(begun, "exit 1")
    copy = Folder(shutil.copytree(begun.path, begun.path.with_name("copy")))
    renamed = Folder(begun.path.rename(begun.path.with_name("renamed")))

    assert "written in another folder" in copy.fails("status")
    assert renamed.status() == "claimed"


def test_a_journal_of_format_1_is_still_undone(project):
    old = project.read("TASKS.md").encode()
    project.write({"TASKS.md": "half made"})
    entry = {
        "path": str(project / "TASKS.md"),
        "old": base64.b64encode(old).decode(),
        "new": files.digest(b"half made"),
        "modified": 1,
        "mode": 0o644,
    }
    journal = {"pid": 1, "commit": None, "files": [entry], "newFolders": []}
    project.write({".relay/run/journal.json": json.dumps(journal)})

    project.ok("status")
    assert project.dirty == []
