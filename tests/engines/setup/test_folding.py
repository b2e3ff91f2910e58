"""Pending handoffs that meet other changes, and each other, on the default branch."""

from unittest import mock

import pytest

from relay.documents.log import Log


@pytest.fixture
def team(project):
    project.configure(pullRequests=True)
    for title in ("First", "Second", "Third"):
        project.ok("task", "add", title, "--notes", "base")
    project.commit()
    return project


@pytest.fixture
def one_minute():
    with mock.patch("relay.documents.log.now", return_value="2026-01-01 10:00"):
        yield


def on_branch(team, name, *commands, start="main"):
    team.git("checkout", "-q", "-b", name, start)
    for command in commands:
        team.ok(*command)
        team.commit()
    team.git("checkout", "-q", "main")


def squash(team, *branches):
    for branch in branches:
        team.git("merge", "-q", "--squash", branch)
        team.commit()


def fold(team):
    """Folding changes no answer."""
    before = team.json("task", "list")["tasks"]
    team.ok("sync", "--fold")
    team.commit()
    assert team.json("task", "list")["tasks"] == before
    assert pending_files(team) == []
    assert [team.check(rule)["result"] for rule in ("R9", "R13")] == ["pass", "pass"]


def pending_files(team):
    return sorted((team / ".relay/pending").glob("*.md"))


def logged(team):
    """Each entry's task, summary and reason, oldest first."""
    entries = reversed(list(Log(team.read("LOG.md"))))
    return [(one.task, one.summary, *one.values("why")) for one in entries if one.task]


def shown(team, task):
    return team.json("task", "show", task)["task"]


def drop(task, why=""):
    return "task", "drop", task, "--why", why


def reopen(task, why):
    return "task", "edit", task, "--reopen", "--why", why


def test_a_command_that_saves_twice_writes_one_pending_file(team):
    team.git("checkout", "-q", "-b", "a")

    team.ok(*drop("T1", "no"))

    assert len(pending_files(team)) == 1


@pytest.mark.parametrize("apart", [False, True], ids=["one branch", "two branches"])
@pytest.mark.parametrize(
    ("first", "second", "entries"),
    [
        (
            reopen("T1", "a"),
            reopen("T2", "a"),
            [("T001", "Reopened", "a"), ("T002", "Reopened", "a")],
        ),
        (
            reopen("T1", "a"),
            reopen("T1", "b"),
            [("T001", "Reopened", "a"), ("T001", "Reopened", "b")],
        ),
        (drop("T1", "no"), drop("T2", "no"), [("T001", "Dropped: no"), ("T002", "Dropped: no")]),
    ],
)
def test_entries_of_one_minute_stay_apart(team, one_minute, apart, first, second, entries):
    if apart:
        on_branch(team, "a", first)
        on_branch(team, "b", second)
        squash(team, "a", "b")
    else:
        on_branch(team, "a", first, second)
        squash(team, "a")

    fold(team)

    assert logged(team) == entries


def test_the_same_step_taken_twice_in_one_minute_is_logged_twice(team, one_minute):
    on_branch(team, "a", *[drop("T1", "no"), reopen("T1", "yes")] * 2)
    squash(team, "a")

    fold(team)

    assert logged(team) == [("T001", "Dropped: no"), ("T001", "Reopened", "yes")] * 2


HAND_EDITS = {
    "deeper heading": ("# Tasks\n", "## Tasks\n", "## Tasks"),
    "lower case": ("# Tasks\n", "# tasks\n", "# tasks"),
    "prose": ("# Tasks\n", "# Tasks\n\nAsk about this.\n", "Ask about this."),
    "box with no id": ("- [ ] T004", "- [ ] Mine\n- [ ] T004", "- [ ] Mine"),
    "part twice": ("Fourth\n", "Fourth\n\n# Tasks \n\n- [ ] T009 Mine\n", "# Tasks "),
    "below the end": ("ignore-end -->\n", "ignore-end -->\nMine\n", "Mine"),
}


@pytest.mark.parametrize("edit", HAND_EDITS.values(), ids=HAND_EDITS)
def test_a_pending_file_with_text_that_is_not_read_is_named_and_kept(team, edit):
    old, new, unread = edit
    on_branch(team, "a", ("task", "add", "Fourth"))
    squash(team, "a")
    name = pending_files(team)[0].relative_to(team.path).as_posix()
    team.edit(name, old, new)
    team.commit()
    text = team.read(name)
    place = f"{name}:{text.splitlines().index(unread) + 1}"

    assert place in team.fails("sync", "--fold")
    assert place in team.ok("verify")
    team.ok("claim", "T1")
    team.finish()

    assert (team.read(name), team.status("T1"), team.dirty) == (text, "done", [])
    team.edit(name, new, old)
    fold(team)
    assert (team.status("T1"), team.status("T4")) == ("done", "open")


def test_a_draft_with_text_that_is_not_read_is_not_written_over(team):
    team.git("checkout", "-q", "-b", "a")
    team.ok("task", "add", "Fourth")
    (draft,) = pending_files(team)
    draft.write_text(draft.read_text().replace("# Tasks\n", "# Tasks\n\nMine\n"))

    team.ok("task", "add", "Fifth")

    assert "Mine" in draft.read_text()
    assert len(team.json("task", "list")["tasks"]) == 5


def test_a_folded_file_that_a_stacked_branch_brings_back_is_not_applied_again(team):
    on_branch(team, "a", drop("T1", "no"), ("task", "add", "Fourth"))
    on_branch(team, "b", drop("T2", "neither"), start="a")
    squash(team, "a")
    fold(team)
    team.ok(*reopen("T1", "yes"))
    team.ok("task", "edit", "T4", "--title", "Renamed")
    team.commit()

    squash(team, "b")
    fold(team)

    tasks = {one["id"]: (one["title"], one["status"]) for one in team.json("task", "list")["tasks"]}
    assert tasks == {
        "T001": ("First", "open"),
        "T002": ("Second", "dropped"),
        "T003": ("Third", "open"),
        "T004": ("Renamed", "open"),
    }
    assert len(logged(team)) == 3


def test_a_folded_file_that_comes_back_changed_is_applied(team):
    on_branch(team, "a", ("task", "add", "Fourth"))
    squash(team, "a")
    (path,) = pending_files(team)
    text = path.read_text()
    fold(team)

    team.write({path: text.replace("Fourth\n", "Fourth\n- [ ] T005 Fifth\n")})
    fold(team)

    assert team.status("T5") == "open"


@pytest.mark.parametrize(
    "undo",
    ["git restore .", "git stash", "git add -A && git commit -m x && git revert --no-edit @"],
)
def test_undoing_a_fold_makes_its_files_count_again(team, undo):
    on_branch(team, "a", ("task", "add", "Fourth"))
    squash(team, "a")
    team.ok("sync", "--fold")

    team.shell(undo)

    assert "Fourth" not in team.read("TASKS.md")
    assert team.status("T4") == "open"


def test_two_clones_that_fold_at_once_do_not_conflict_over_the_record(team):
    on_branch(team, "a", ("task", "edit", "T1", "--priority", "low"))
    on_branch(team, "b", ("task", "edit", "T3", "--priority", "high"))
    other = team.clone("other")
    for clone, branch in ((team, "a"), (other, "origin/b")):
        clone.ok("session", "start")
        squash(clone, branch)
        fold(clone)

    other.git("pull", "-q", "--no-rebase")

    assert len(Log(other.read("LOG.md")).folded) == 2


@pytest.mark.parametrize("pull_requests", [True, False])
@pytest.mark.parametrize("method", ["--squash", "--no-commit"])
def test_a_branch_merged_after_a_renumbering_follows_the_new_id(team, pull_requests, method):
    team.configure(pullRequests=pull_requests, defaultBranch="main", projectName="Shop")
    other = team.clone("other")
    on_branch(other, "plan", ("task", "add", "Theirs"))
    other.git("checkout", "-q", "-b", "work", "plan")
    other.ok("task", "add", "Their dependant", "--after", "T4")
    other.commit()
    other.ok("claim", "T4")
    other.finish(task="T004")
    team.ok("task", "add", "Ours")
    team.ok("session", "start")
    team.commit()
    team.git("fetch", "-q", other.path, "plan:plan", "work:work")

    for branch in ("plan", "work"):
        team.git("merge", "-q", method, branch)
        team.ok("sync", "--fold")
        team.commit()

    tasks = {one["title"]: one for one in team.json("task", "list")["tasks"]}
    assert len(tasks) == len(team.json("task", "list")["tasks"]) == 6
    assert (tasks["Ours"]["status"], tasks["Theirs"]["status"]) == ("open", "done")
    assert tasks["Their dependant"]["after"] == [tasks["Theirs"]["id"]] != ["T004"]
    assert logged(team) == [(tasks["Theirs"]["id"], "Finish T004")]


@pytest.mark.parametrize(
    ("dropped_first", "change", "status", "notes"),
    [
        (True, ("--reopen",), "open", "base"),
        (True, ("--notes", "new"), "dropped", "new"),
        (False, ("--notes", "new"), "dropped", "new"),
    ],
)
def test_a_change_to_a_task_that_was_archived_meanwhile(team, dropped_first, change, status, notes):
    if dropped_first:
        team.ok(*drop("T1"))
        team.commit()
    on_branch(team, "a", ("task", "edit", "T1", *change))
    team.ok(*drop("T1"))
    team.ok(*drop("T2"))
    team.ok("archive", "--keep", "0")
    team.commit()
    squash(team, "a")

    assert team.check("R13")["result"] == "pass"
    team.ok("task", "add", "Fourth")
    fold(team)

    assert (team.status("T1"), shown(team, "T1")["notes"]) == (status, notes)
    archive = team.read(".relay/archive/TASKS.md")
    assert (team.read("TASKS.md") + archive).count("First") == 1
    assert "Second" in archive


def test_a_task_that_waits_for_one_that_was_split_meanwhile_waits_for_its_parts(team):
    on_branch(team, "a", ("task", "edit", "T2", "--after", "T1"))
    on_branch(team, "b", ("task", "split", "T1", "One half", "Other half"))
    squash(team, "a", "b")
    fold(team)

    assert "T002 waits for T004, T005" in team.fails("claim", "T2")
    team.ok("task", "split", "T4", "A quarter", "Another")
    team.ok(*drop("T5"))
    assert "T002 waits for T006, T007" in team.fails("claim", "T2")
    assert "circle" in team.fails("task", "edit", "T6", "--after", "T2")
    team.ok(*drop("T6"))
    assert "now free: T002" in team.ok(*drop("T7"))


def test_notes_appended_on_two_branches_follow_the_old_ones_once(team):
    for name in ("a", "b"):
        on_branch(team, name, ("task", "edit", "T1", "--append-notes", f"from {name}"))
    squash(team, "a", "b")

    fold(team)

    assert shown(team, "T1")["notes"] == "base\nfrom a\nfrom b"


@pytest.mark.parametrize("title", ["Beta", "Beta v2"])
def test_a_late_branch_may_have_used_the_id_that_its_task_has_moved_to(team, title):
    other = team.clone("other")
    on_branch(team, "a", ("task", "add", "Alpha"))
    on_branch(other, "b", ("task", "add", "Beta"))
    steps = [("task", "add", "Gamma", "--after", "T4"), ("task", "add", "Delta", "--after", "T5")]
    if title != "Beta":
        steps.append(("task", "edit", "T4", "--title", title))
    on_branch(other, "c", *steps, start="b")
    team.git("fetch", "-q", other.path, "b:b", "c:c")
    for landing in (["a", "b"], ["c"]):
        squash(team, *landing)
        team.ok("sync", "--fold")
        team.commit()

    tasks = team.json("task", "list")["tasks"][3:]

    titles = {task["id"]: task["title"] for task in tasks}
    after = [(task["title"], *map(titles.get, task["after"])) for task in tasks]
    assert sorted(after) == [("Alpha",), (title,), ("Delta", "Gamma"), ("Gamma", title)]
    assert team.check("R13")["result"] == "pass"
