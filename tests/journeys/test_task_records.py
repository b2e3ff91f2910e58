"""`review`, `reject` and `land` go by a task's own recorded work, and by nothing else."""

import os
import shutil

import pytest
from scripted_agents import HONEST, Night, outcomes

import relay

CHECK = 'for f in src/*.sh; do [ ! -f "$f" ] || sh "$f" || exit 1; done'


def finish(project, task, files, *flags):
    project.ok("claim", task)
    project.write(files)
    project.finish(*flags, task=task)


def test_a_commit_made_by_hand_in_a_shared_checkout_is_named_and_not_taken_back(begun):
    begun.write({"src/mine.txt": "mine\n"})
    begun.git("add", "src/mine.txt")
    begun.git("commit", "-qm", "My own work")
    begun.finish()
    (item,) = begun.json("review", "T1")["items"]
    assert item["files"] == ["src/one.py"] and "My own work (src/mine.txt)" in item["meanwhile"][0]
    assert "git revert" in begun.ok("reject", "T1", "--why", "No")
    assert (begun / "src/mine.txt").exists() and not (begun / "src/one.py").exists()


def test_the_review_of_a_task_names_every_commit_made_by_hand(begun):
    for name in ("first", "second"):
        begun.write({f"src/{name}.txt": "mine\n"})
        begun.git("add", f"src/{name}.txt")
        begun.git("commit", "-qm", f"My {name} commit")
    begun.finish()
    said = begun.ok("review", "T1")
    assert "My first commit" in said and "My second commit" in said


def test_commits_made_by_hand_on_the_tasks_own_branch_are_its_work(project):
    project.ok("task", "add", "One")
    project.commit()
    tree = project.worktree()
    tree.commit({"src/first.txt": "1\n"})
    tree.write({"src/second.txt": "2\n"})
    tree.finish()
    project.ok("land", "T1")
    assert project.json("review", "T1")["items"][0]["files"] == ["src/first.txt", "src/second.txt"]
    assert project.json("reject", "T1", "--why", "No")["reverted"] == [
        "src/first.txt",
        "src/second.txt",
    ]


def test_a_persons_commit_that_the_branch_took_from_its_base_is_not_the_tasks(project):
    project.ok("task", "add", "One")
    project.commit()
    tree = project.worktree()
    project.commit({"src/mine.txt": "mine\n"})
    tree.git("merge", "-q", "main")
    tree.write({"src/one.txt": "1\n"})
    tree.finish()
    project.ok("land", "T1")
    assert project.json("reject", "T1", "--why", "No")["reverted"] == ["src/one.txt"]


def test_a_handoff_into_which_other_work_was_squashed_is_not_taken_back(begun):
    begun.finish()
    begun.write({"src/mine.txt": "mine\n"})
    begun.git("add", "-A")
    begun.git("commit", "-q", "--amend", "--no-edit")
    assert "--keep-code" in begun.fails("reject", "T1", "--why", "No")
    assert (begun / "src/mine.txt").exists()


@pytest.mark.parametrize(("task", "gone", "kept"), [("T1", "a", "b"), ("T2", "b", "a")])
def test_a_tasks_work_follows_it_when_it_is_renumbered(project, task, gone, kept):
    project.git("clone", "-q", "--bare", ".", "../origin.git")
    clones = {}
    for name in "ab":
        project.git("clone", "-q", "../origin.git", f"../{name}")
        clone = clones[name] = type(project)(project.path.with_name(name))
        clone.ok("session", "start")
        clone.ok("task", "add", f"Make {name}")
        finish(clone, "T001", {f"src/{name}.txt": "work\n"})
    clones["a"].git("push", "-q")
    both = clones["b"]
    both.git("pull", "-q", "--no-rebase", "--no-edit")
    both.ok("sync")
    both.commit()
    assert both.json("review", task)["items"][0]["files"] == [f"src/{gone}.txt"]
    both.ok("reject", task, "--why", "No")
    assert not (both / f"src/{gone}.txt").exists() and (both / f"src/{kept}.txt").exists()


def test_a_rejection_that_would_turn_the_base_red_changes_nothing(project):
    Night.start(project, tasks=2, suite=CHECK)
    finish(project, "T001", {"src/lib.sh": "hi() { :; }\n"})
    finish(project, "T002", {"src/user.sh": ". src/lib.sh; hi\n"})
    head, contents = project.head, project.contents()
    assert "may depend on it: T002" in project.fails("reject", "T1", "--why", "No")
    assert (project.head, project.contents()) == (head, contents)
    project.ok("reject", "T2", "--why", "No")
    assert "The other tests pass" in project.ok("reject", "T1", "--why", "No")


def test_the_rejected_tasks_own_acceptance_may_fail(shop):
    shop.write({"src/fee.py": "def fee(days):\n    return min(500, max(0, days) * 20)\n"})
    shop.finish()
    assert shop.json("reject", "T1", "--why", "No")["reverted"] == ["src/fee.py"]


@pytest.mark.parametrize("conflicts", [False, True])
def test_a_commit_that_was_taken_off_the_base_stays_off(project, conflicts):
    night = Night.start(project)
    project.commit({"src/salaries.csv": "90000\n"}, message="Oops")
    edit = "echo more >> src/salaries.csv" if conflicts else ":"
    agent = night.agent("a", f'git -C "$MAIN" reset -q --hard HEAD~1; {edit}; {HONEST}', HONEST)
    assert outcomes(night.run(agent))["T001"][0] == "landed"
    assert "Oops" not in project.git("log", "--format=%s")
    assert "90000" not in project.git("log", "-p") and (project / "src/T001.txt").exists()


def test_a_landing_tries_again_when_a_person_commits_at_the_last_moment(project, monkeypatch):
    project.ok("task", "add", "One")
    project.commit()
    tree = project.worktree()
    tree.write({"src/one.txt": "1\n"})
    tree.finish()
    git, shims = shutil.which("git"), project.path.with_name("shims")
    mine = f'mkdir "{shims}/once" 2>/dev/null && {git} commit -q --allow-empty -m Mine'
    script = f'#!/bin/sh\ncase "$*" in *--ff-only*) {mine};; esac\nexec {git} "$@"\n'
    project.write({"../shims/git": script})
    monkeypatch.setenv("PATH", f"{shims}{os.pathsep}{os.environ['PATH']}")
    landing = project.spawn("land", "T1")
    assert landing.wait() == 0, landing.stdout.read()
    assert "Mine" in project.git("log", "--format=%s") and (project / "src/one.txt").exists()


def test_a_run_that_parked_a_task_does_not_make_the_gate_stricter_for_a_person(project):
    project.configure(gate={"suites": [{"command": ["true"]}]})
    project.ok("task", "add", "One")
    project.commit()
    night = Night.beside(project)
    night.run(night.agent("absent", "exit 1"), code=3)
    tree = project.worktree("T1", "--model", "person")
    tree.write({"src/one.py": "def one():\n    return 1\n"})
    assert tree.done("--model", "person", "--json").json["evidence"]["proof"] == "unproved"
    assert project.json("task", "show", "T1")["task"]["standing"] == "unlanded"


def test_rejected_work_is_kept_until_its_task_is_closed(project):
    project.ok("task", "add", "One", "--acceptance", "person:Look")
    project.ok("claim", "T1")
    project.write({"src/one.txt": "1\n"})
    assert project.done().code == 3
    name = f"snapshot {project.json('reject', 'T1', '--why', 'No')['saved']}"
    assert name in project.json("clean")["kept"]
    project.ok("task", "drop", "T1")
    assert name in project.json("clean")["removable"]


def test_an_unblocked_task_keeps_its_history_with_each_author(project):
    project.ok("task", "add", "One")
    project.commit()
    tree = project.worktree("T1", "--model", "claude")
    tree.ok("note", "Polling is too slow", "--dead-end", "--model", "claude")
    project.ok("claim", "T1", "--takeover", "--model", "codex")
    tree.ok("session", "end", "--blocked", "No key", "--dead-end", "Guessing", "--model", "codex")
    project.ok("task", "edit", "T1", "--blocked", "")
    history = " / ".join(project.json("task", "show", "T1")["history"])
    assert "codex, blocked: No key" in history and "codex, dead end: Guessing" in history
    assert "claude, dead end: Polling is too slow" in history
    assert "Polling is too slow (noted by claude)" in project.ok("review", "T1")
    briefed = relay.start_session(project.path, task="T1").dead_ends
    assert {(one.model, one.text) for one in briefed} == {
        ("claude", "Polling is too slow"),
        ("codex", "Guessing"),
    }


def test_the_parts_of_a_split_keep_its_notes_its_detail_and_what_it_waited_for(project):
    project.ok("task", "add", "Back up")
    project.ok(
        "task", "add", "Migrate", "--after", "T1", "--acceptance", "Gone", "--notes", "At night"
    )
    project.edit("TASKS.md", "  Notes: At night\n", "  Notes: At night\n  - keep the index\n")
    project.ok("task", "split", "T2", "Announce it", "Drop the table")
    project.ok("task", "drop", "T3")
    last = project.json("task", "show", "T4")["task"]
    assert last["waiting_for"] == ["T001"] and "At night" in last["notes"]
    assert project.read("TASKS.md").count("keep the index") == 3


def test_a_folded_handoff_is_not_applied_again_when_it_comes_back_edited(project):
    project.ok("task", "add", "One")
    project.commit()
    project.configure(pullRequests=True)
    project.git("switch", "-qc", "one")
    finish(project, "T001", {"src/one.txt": "1\n"})
    (pending,) = (project / ".relay/pending").iterdir()
    edited = pending.read_text().replace("Finish T001", "Finish it")
    project.git("switch", "-q", "main")
    project.git("merge", "-q", "one")
    project.ok("sync", "--fold")
    project.ok("task", "edit", "T1", "--reopen")
    project.commit({f".relay/pending/{pending.name}": edited})
    project.ok("sync", "--fold")
    assert project.status() == "open" and project.read("LOG.md").count("task=T001 done") == 1


def test_a_files_name_and_a_summary_stay_text(project):
    project.git("switch", "-qc", "feature")
    project.ok("task", "add", "One")
    project.ok("task", "add", "Two")
    finish(project, "T001", {"src/<b> @admin [a](b).txt": "1\n"})
    project.ok("claim", "T2")
    summary = f"Document what git writes:\nThis reverts commit {project.head}."
    project.ok("session", "end", "--done", "T2", "--summary", summary)
    body = project.ok("review", "--format", "pr", "--since", "main")
    assert "src/<\u2060b> @\u2060admin \\[a\\](b).txt" in body
    assert "was reverted" not in project.ok("session", "start")


@pytest.mark.parametrize("no", [("reject", "T1", "--why", "No"), ("task", "drop", "T1"), ("task", "edit", "T1", "--reopen")])  # fmt: skip
def test_withdrawn_work_does_not_land_with_another_task_on_its_branch(project, no):
    Night.start(project, tasks=2)
    project.git("switch", "-qc", "feature")
    finish(project, "T001", {"src/one.txt": "1\n"})
    finish(project, "T002", {"src/two.txt": "2\n"})
    project.git("switch", "-q", "main")
    project.ok(*no)
    assert "also has the work of T001" in project.fails("land", "T2")
    assert not (project / "src/one.txt").exists()


@pytest.mark.parametrize("is_rejected", [False, True])
def test_held_work_that_had_to_stay_in_the_tree_does_not_ride_with_the_next_task(
    project, is_rejected
):
    project.ok("task", "add", "One", "--acceptance", "person:Look")
    project.ok("task", "add", "Two")
    project.commit({"src/rates.txt": "old\n"})
    project.ok("claim", "T1")
    project.write({"src/rates.txt": "held\n"})
    assert project.done().code == 3
    project.append("src/rates.txt", "# Is this right?\n")
    if is_rejected:
        project.ok("reject", "T1", "--why", "No")
    project.ok("claim", "T2")
    project.append("src/rates.txt", "two\n")
    (reason,) = project.done("--json", task="T002").json["holds"]
    assert reason == "src/rates.txt still had held or rejected work of T001"


def test_a_rejection_commits_no_task_that_waits_for_an_uncommitted_one(project):
    project.ok("task", "add", "One")
    project.ok("task", "add", "Two", "--acceptance", "person:Look")
    project.ok("claim", "T2")
    assert project.done(task="T002").code == 3
    project.ok("task", "edit", "T2", "--after", "T1")
    project.ok("reject", "T2", "--why", "No")
    project.clone("fresh").ok("verify")
    assert "After: T001" in project.read("TASKS.md")


def test_a_run_does_a_reopened_task_again_from_the_base(project):
    night = Night.start(project)
    night.run(night.agent("a", HONEST), "--no-land")
    project.ok("task", "edit", "T1", "--reopen")
    night.run(night.agent("b", f'git status -s src > "$HERE/seen"; {HONEST}'))
    assert "src/" in (night.folder / "seen").read_text() and night.done_entries() == 1


@pytest.mark.slow
def test_a_reopened_task_does_not_inherit_the_test_of_its_withdrawn_finish(folder):
    def work(cents):
        test = f"from shop.fee import fee\n\n\ndef test_fee():\n    assert fee() == {cents}\n"
        return {"src/shop/fee.py": f"def fee():\n    return {cents}\n", "tests/test_fee.py": test}

    folder.ok("init")
    folder.ok("task", "add", "Charge a fee", "--acceptance", "test:tests/test_fee.py")
    folder.commit()
    first = folder.worktree()
    first.write(work(20))
    first.finish()
    folder.ok("task", "edit", "T1", "--reopen")
    assert f"Claim it from {folder.path}" in first.fails("claim", "T1")

    second = folder.worktree()
    assert "20" in second.read("src/shop/fee.py")
    second.ok("claim", "T1", "--resume")
    second.write(work(30))

    second.finish()
    folder.ok("land", "T1")
    assert "30" in folder.read("tests/test_fee.py")
