"""A night's work, and the morning's review of it."""

import shlex

import pytest
from support import commands_in

from relay.lifecycle.transitions import note_attempts
from relay.state.project import open_project
from relay.state.run_records import Attempts

CODE = {
    "src/fee.py": "def fee(days):\n    return days * 20\n",
    "tests/test_fee.py": "from fee import fee\n\n\ndef test_fee():\n    assert fee(3) == 60\n",
}
TITLES = ("Raise the rate", "Restyle", "Double", "Negate", "Tidy", "Pay by card")


def feature(name, body, expected):
    test = f"from {name} import {name}\n\n\ndef test_it():\n    assert {name}(7) == {expected}\n"
    return {f"src/{name}.py": f"def {name}(n):\n    return {body}\n", f"tests/test_{name}.py": test}


def printed(review, task, label):
    """The command under this label, in the task's part of the review."""
    part = review.partition(f"## {task} ")[2].partition("\n## ")[0]
    return shlex.split(commands_in(part.partition(f"- {label}: ")[2])[0])[1:]


def play_a_night(folder):
    folder.git("init", "-q", "-b", "main")
    folder.commit({**CODE, "pyproject.toml": '[tool.pytest.ini_options]\npythonpath = ["src"]\n'})
    folder.ok("init", "--force", "--preset", "minimal")
    for title in TITLES:
        folder.ok("task", "add", title)
    folder.ok("task", "edit", "T2", "--acceptance", "person:It looks right on a phone")
    folder.commit()
    raised = {name: text.replace("20", "25").replace("60", "75") for name, text in CODE.items()}
    sessions = [
        (raised, ("--risk", "Old invoices change"), 3),
        ({"src/page.css": "p { margin: 0 }\n"}, (), 3),
        (feature("double", "n * 2", 14), ("--dead-end", "Shifting bits reads badly"), 0),
        (feature("negate", "-n", -7), (), 0),
        ({"src/tidy.py": "def tidy(text):\n    return text.strip()\n"}, (), 0),
    ]
    for number, (files, flags, code) in enumerate(sessions, 1):
        task = f"T00{number}"
        assert f"relay claim {task}" in folder.ok("session", "start")
        assert folder.json("claim")["task"]["id"] == task
        assert folder.dirty == [" M TASKS.md"]
        folder.write(files)
        ended = folder.done(*flags, task=task)
        assert ended.code == code, ended.text
    folder.ok("claim")
    folder.ok("session", "end", "--blocked", "No merchant account")


def test_a_night_and_a_morning(folder):
    play_a_night(folder)

    review = folder.ok("review")

    assert [line[3:] for line in review.splitlines() if line.startswith("## ")] == [
        "T001 Raise the rate: held",
        "T002 Restyle: held, awaits your sign-off",
        "T006 Pay by card: blocked",
        "T005 Tidy: done, unproved",
        "T004 Negate: done, tested",
        "T003 Double: done, tested",
    ]
    for said in ("Old invoices change", "It looks right on a phone", "2 files, +2 -2"):
        assert said in review
    assert "+    assert fee(3) == 75" in folder.ok("review", "T1")

    folder.ok(*printed(review, "T001", "Approve"), typed="y\n")
    signed_off = folder.relay(*printed(review, "T002", "Approve"), typed="y\n")
    folder.ok(*printed(review, "T003", "Reject")[:-1], "Doubling is the wrong rule")
    folder.ok(*printed(review, "T006", "Unblock"))
    folder.ok("review", "--seen")

    assert "It looks right on a phone" in signed_off.err
    statuses = [folder.status(f"T{number}") for number in range(1, 7)]
    assert statuses == ["done", "done", "open", "done", "done", "open"]
    assert "days * 25" in folder.read("src/fee.py")
    assert (folder / "src/page.css").exists()
    assert not (folder / "src/double.py").exists()
    briefing = folder.ok("session", "start")
    assert "Doubling is the wrong rule" in "\n".join(briefing.splitlines()[:3])
    assert "Shifting bits reads badly" in briefing
    assert folder.ok("review") == "Nothing awaits you.\nNothing new was handed over.\n"
    folder.ok("verify", "--gate")


@pytest.fixture
def two_done(begun):
    begun.finish("--risk", "Slow", "--dead-end", "Caching")
    begun.ok("task", "add", "Two", "--after", "T1")
    begun.ok("claim", "T2")
    begun.write({"src/two.py": "y=2\n"})
    begun.finish(task="T2")
    return begun


def test_json_has_the_facts_and_since_and_seen_narrow_it(two_done):
    first = two_done.git("rev-parse", "HEAD^")

    newer, older = two_done.json("review")["items"]

    assert {name: older[name] for name in ("task", "outcome", "risks", "files", "commit")} == {
        "task": "T001",
        "outcome": "done",
        "risks": ["Slow"],
        "files": ["src/one.py"],
        "commit": first,
    }
    assert two_done.json("review", "--since", first)["items"] == [newer]
    assert "no commit 'nowhere'" in two_done.fails("review", "--since", "nowhere")
    assert first[:7] in two_done.ok("task", "show", "T1")
    assert first[:7] in two_done.ok("recall", "T1")
    two_done.ok("review", "--seen")
    assert (two_done.json("review")["items"], two_done.dirty) == ([], [])


def test_a_pull_requests_body_has_this_branch_alone_and_keeps_text_text(two_done):
    two_done.git("switch", "-q", "-c", "topic")
    two_done.ok("task", "add", "Three")
    two_done.ok("claim", "T3")
    two_done.write({"src/three.py": ""})
    two_done.finish("--risk", "<img src=x> @everyone", task="T3")

    body = two_done.ok("review", "--format", "pr")

    assert ("T003" in body, "T001" in body, "@everyone" in body) == (True, False, False)
    assert "img src=x>" in body and "<img" not in body


def test_rejecting_a_finished_task_reverts_its_code_and_keeps_its_history(two_done):
    said = two_done.ok("reject", "T1", "--why", "Wrong\nplace")

    assert "built on it: T002" in said
    assert sorted(path.name for path in (two_done / "src").glob("*.py")) == ["two.py"]
    assert (two_done.status(), two_done.status("T2"), two_done.dirty) == ("open", "done", [])
    assert "Caching" in two_done.read("LOG.md")
    assert "Wrong\n  > place" in two_done.ok("claim", "T1")
    two_done.write({"src/uno.py": ""})
    two_done.finish()
    assert "Rejected:" not in two_done.read("TASKS.md")
    two_done.ok("verify")


def test_a_conflicting_rejection_changes_nothing_and_its_fix_works(two_done):
    two_done.commit({"src/one.py": "x=2\n"})
    before = two_done.head, two_done.contents()

    refusal = two_done.fails("reject", "T1", "--why", "It's wrong")

    assert (two_done.head, two_done.contents()) == before
    two_done.shell(commands_in(refusal)[-1])
    assert (two_done.status(), two_done.read("src/one.py")) == ("open", "x=2\n")


@pytest.mark.parametrize("with_a_link", [False, True])
def test_rejecting_brings_back_what_was_deleted(begun, with_a_link):
    begun.write({"src/bin/tool": "#!/bin/sh\n"})
    (begun / "src/bin/tool").chmod(0o755)
    if with_a_link:
        (begun / "src/bin/link").symlink_to("tool")
    begun.finish()
    begun.ok("task", "add", "Two")
    begun.ok("claim", "T2")
    begun.shell("rm -r src/bin")
    begun.finish(task="T2")

    begun.ok("reject", "T2", "--why", "We need it")

    begun.shell("src/bin/link" if with_a_link else "src/bin/tool")
    assert begun.dirty == []


def test_rejecting_leaves_a_private_file_private(begun):
    begun.finish()
    begun.ok("task", "add", "Two")
    begun.ok("claim", "T2")
    begun.write({"src/one.py": "x=2\n"})
    begun.finish(task="T2")
    (begun / "src/one.py").chmod(0o600)

    begun.ok("reject", "T2", "--why", "No")

    assert begun.read("src/one.py") == "x=1\n"
    assert (begun / "src/one.py").stat().st_mode & 0o777 == 0o600


def test_a_rejection_that_a_hook_refuses_changes_nothing(two_done):
    two_done.write({".git/hooks/pre-commit": "#!/bin/sh\nexit 1\n"})
    (two_done / ".git/hooks/pre-commit").chmod(0o755)

    two_done.fails("reject", "T2", "--why", "No")

    assert (two_done.status("T2"), two_done.dirty) == ("done", [])


def test_rejecting_leaves_uncommitted_edits_alone(two_done):
    two_done.write({"src/one.py": "mine\n"})
    before = two_done.head, two_done.contents()

    assert "src/one.py" in two_done.fails("reject", "T1", "--why", "No")
    assert (two_done.head, two_done.contents()) == before


@pytest.fixture
def tree(project):
    """A worktree in which T001 is finished, and from which it has not landed."""
    project.ok("task", "add", "One")
    project.commit()
    tree = project.worktree()
    tree.write({"src/one.py": "x=1\n"})
    tree.finish("--dead-end", "Caching")
    return tree


def test_rejected_work_that_had_not_landed_can_be_brought_back(project, tree):
    assert "T001 One: unlanded" in project.ok("review")
    assert project.ok("session", "start").startswith("Next: Run `relay land T001`")

    said = project.ok("reject", "T1", "--why", "No")

    assert (project.status(), tree.path.exists()) == ("open", False)
    assert "Caching" in project.ok("session", "start")
    project.shell(commands_in(said)[0])
    assert (project.dirty, project.status()) == (["A  src/one.py"], "open")


def left_by_a_run(project, reason):
    note_attempts(open_project(project.path), "T001", Attempts("abc", reason=reason))


@pytest.fixture
def working(project):
    """A worktree with unfinished work on T001."""
    project.ok("task", "add", "One")
    project.commit()
    tree = project.worktree()
    tree.write({"src/one.py": "x=1\n"})
    return tree


def test_a_task_blocked_in_a_worktree_shows_its_work_and_what_it_queued(project, working):
    working.commit()
    working.write({"src/two.py": "y=2\n"})
    working.ok("task", "add", "Ask the bank")
    working.ok("session", "end", "--blocked", "Which currency?", "--next", "Convert")
    project.commit({"src/later.py": ""})

    review = project.ok("review")

    assert "Saved on relay/parked/T001 as " in review
    assert "2 files, +2 -0: src/one.py (added), src/two.py (added)" in review
    assert f"- Worktree: {working.path}" in review
    assert "not yet here: T002 Ask the bank, T003 Convert" in review
    assert "+y=2" in project.ok("review", "T1")
    project.git("worktree", "remove", "--force", str(working.path))
    (item,) = project.json("review")["items"]
    assert (item["worktree"], len(item["files"]), len(item["queued"])) == ("", 2, 2)


def test_a_task_parked_in_this_checkout_shows_its_work(begun):
    begun.ok("session", "end", "--park", "--summary", "Later")

    (item,) = begun.json("review")["items"]

    assert (item["branch"], item["files"]) == ("relay/parked/T001", ["src/one.py"])


def test_a_task_that_a_run_parked_awaits_a_person_until_it_is_taken_up(project, working):
    working.ok("session", "end", "--park", "--summary", "Half done")
    left_by_a_run(project, "no agent was available")

    review = project.ok("review")

    assert "## T001 One: parked\n- Why: no agent was available" in review
    assert "1 file, +1 -0: src/one.py" in review
    assert "T001 parked: no agent was available (`relay run T001`)" in project.ok("status")
    project.ok(*printed(review, "T001", "Take it yourself"))
    assert project.json("review")["items"] == []


def test_parked_work_that_no_handoff_saved_is_named(project, working):
    working.ok("release", "T1")
    left_by_a_run(project, "the disk was full")

    assert "- Only in the worktree: src/one.py" in project.ok("review")


def test_work_that_could_not_land_says_why_until_it_is_rejected(project, tree):
    left_by_a_run(project, "src/one.py is in the way")

    assert "the last run left it: src/one.py is in the way" in project.ok("review")
    project.ok("reject", "T1", "--why", "No")
    assert project.json("review")["items"] == []


def test_unfinished_handoffs_of_a_task_that_was_since_done_come_last(project):
    for task, title in (("T1", "One"), ("T2", "Two")):
        project.ok("task", "add", title)
        project.ok("claim", task)
        project.ok("session", "end", "--park", "--summary", "Later")
    project.ok("claim", "T2")
    project.write({"src/two.py": "y=2\n"})
    project.finish(task="T2")

    assert [line[3:] for line in project.ok("review").splitlines() if line.startswith("## ")] == [
        "T002 Two: done, unknown",
        "T001 One: parked",
        "T002 Two: parked, but since done",
    ]
    assert "since" not in project.ok("review", "T2")


def test_rejected_code_that_was_kept_lands_only_once_it_is_finished_again(project, tree):
    project.ok("reject", "T1", "--keep-code", "--why", "Make it two")

    project.shell(commands_in(project.fails("land", "T1"))[0])
    tree.write({"src/one.py": "x=2\n"})
    tree.finish()
    project.ok("land", "T1")

    assert (project.read("src/one.py"), project.status()) == ("x=2\n", "done")
    assert "Rejected" not in project.read("TASKS.md")


def test_landed_work_that_is_rejected_is_done_again_in_the_worktree_that_was_left(project, tree):
    project.ok("land", "T1")
    project.ok("reject", "T1", "--why", "Make it two")

    project.ok("claim", "T1")
    assert not (tree / "src/one.py").exists()
    tree.write({"src/one.py": "x=2\n"})
    tree.finish()
    project.ok("land", "T1")

    assert (project.read("src/one.py"), project.status()) == ("x=2\n", "done")


def test_notes_that_no_handoff_has_carried_yet_are_shown_with_the_task(begun):
    begun.ok("note", "Caching breaks refunds", "--dead-end")

    for command in (("review", "T1"), ("task", "show", "T1")):
        assert "Caching breaks refunds" in begun.ok(*command)


def test_a_diff_names_its_files_as_they_are_written(begun):
    begun.write({"src/价格.txt": "1\n"})
    begun.finish()

    assert "+++ b/src/价格.txt" in begun.ok("review", "T1")


def test_there_must_be_something_to_reject(begun):
    refusal = begun.fails("reject", "T1", "--why", "It's slow")

    begun.shell(commands_in(refusal)[0])

    assert "It's slow" in begun.ok("task", "show", "T1")
    assert "Nothing is held" in begun.fails("reject", "--why", "No")


def test_the_briefing_tells_of_a_plain_revert_and_keeps_its_dead_ends(begun):
    begun.commit({"src/one.py": None})
    begun.write({"src/one.py": ""})
    begun.finish("--dead-end", "Caching")

    begun.git("revert", "--no-edit", "HEAD")

    briefing = begun.ok("session", "start")
    assert "Caching" not in begun.read("LOG.md")
    assert ("reverted" in briefing, "Caching" in briefing) == (True, True)


def test_with_pull_requests_the_printed_way_to_merge_works(project):
    project.configure(pullRequests=True)
    project.ok("task", "add", "One")
    project.commit()
    server = project.clone("server.git", "--bare")
    project.git("remote", "add", "origin", server.path)
    tree = project.worktree()
    tree.write({"src/one.py": ""})
    tree.finish()

    project.shell(project.json("status")["attention"][0]["fix"])

    assert server.git("rev-parse", "relay/T001") == tree.head
