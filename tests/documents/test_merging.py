import random

import pytest

from relay.documents.log import Log, LogEntry
from relay.documents.merge import merge
from relay.documents.tasks import CLAIMED, DONE, DROPPED, Task, TaskList

EMPTY = "# Tasks\n\n## In progress\n\n## To do\n\n## Done\n"


def evolve(chance, tasks, log, side, first_id):
    for step in range(chance.randrange(8)):
        unfinished = [task for task in tasks if not task.finished]
        if not unfinished or chance.random() < 0.35:
            task = Task.new(f"T{first_id + step:03}", f"{side} {step}")
            tasks = tasks.add([task.with_fields({"Acceptance": "It works"}, "en")])
            continue
        task, mark = chance.choice(unfinished), chance.choice([DONE, DONE, CLAIMED, DROPPED, None])
        noted = task.with_fields({"Notes": f"{task.field('notes')} {side}{step}".strip()}, "en")
        tasks = tasks.put(task.with_mark(mark, "2026-01-02") if mark else noted)
        log = log.add(
            [
                LogEntry.new(
                    "m", task.id, "", [("Summary", f"{side} {step}"), ("Risk", "Same")], "en"
                )
            ]
        )
    return tasks, log


@pytest.mark.parametrize("their_first_id", [200, 100], ids=["distinct ids", "colliding ids"])
def test_random_histories_lose_and_double_nothing_and_done_stays_done(their_first_id):
    for seed in range(200):
        chance = random.Random(seed)
        base = evolve(chance, TaskList(EMPTY), Log("# Log\n"), "base", 1)
        ours, theirs = (
            evolve(chance, *base, "ours", 100),
            evolve(chance, *base, "theirs", their_first_id),
        )

        tasks = TaskList(merge("TASKS.md", *(side[0].text for side in (base, ours, theirs))))
        log = Log(merge("LOG.md", *(side[1].text for side in (base, ours, theirs))))

        both = [*ours[0], *theirs[0]]
        merged = {task.title: task for task in tasks}
        assert sorted(task.title for task in tasks) == sorted({task.title for task in both})
        for task in both:
            assert task.mark != DONE or merged[task.title].mark == DONE
            assert task.field("notes") in merged[task.title].field("notes")
        assert sorted(e.identity for e in log) == sorted(
            {e.identity for e in (*ours[1], *theirs[1])}
        )


def test_hand_written_text_of_both_sides_survives():
    base = f"{EMPTY}- [ ] T001 One\n"
    ours = (
        base.replace("# Tasks\n", "# Tasks\nOur preface\n") + "  Acceptance: ours\n  our detail\n"
    )
    theirs = (
        base.replace("## To do\n", "## To do\nTheir remark\n")
        + "  Acceptance: theirs\n  their detail\n"
    )

    merged = merge("TASKS.md", base, ours, theirs)

    for text in (
        "Our preface",
        "To do\nTheir remark",
        "our detail",
        "their detail",
        "had Acceptance: theirs",
    ):
        assert text in merged
    assert TaskList(merged).by_id["T001"].acceptance == "ours"


@pytest.fixture
def neighbours(project):
    """Two branches that each finished one of two neighbouring tasks."""
    for title in ("One", "Two"):
        project.ok("task", "add", title, "--acceptance", "It works")
    project.commit()
    project.git("checkout", "-q", "-b", "side")
    project.ok("decide", "On the side", "--why", "Because")
    project.finish(task="T2")
    project.git("checkout", "-q", "main")
    project.ok("decide", "On main", "--why", "Because")
    project.finish()
    return project


def assert_both_whole(project):
    assert [
        (t.id, t.mark, t.acceptance)
        for t in sorted(TaskList(project.read("TASKS.md")), key=lambda t: t.id)
    ] == [
        ("T001", DONE, "It works"),
        ("T002", DONE, "It works"),
    ]
    assert [bool(entry.receipt) for entry in Log(project.read("LOG.md"))] == [True, True]
    assert project.read("DECISIONS.md").count("- Why: Because\n- Status: current\n") == 2
    project.ok("verify")


@pytest.mark.parametrize("command", ["merge", "rebase", "cherry-pick"])
def test_the_driver_merges_neighbouring_tasks(neighbours, command):
    neighbours.git(command, "side")

    assert_both_whole(neighbours)


@pytest.mark.parametrize("committed", [False, True])
def test_without_relay_git_leaves_markers_that_sync_resolves(neighbours, monkeypatch, committed):
    with monkeypatch.context() as patch:
        patch.setenv("PATH", "/usr/bin:/bin")
        assert neighbours.run("git", "merge", "side", check=False).code == 1
    assert "<<<<<<<" in neighbours.read("LOG.md")
    if committed:
        neighbours.commit()

    neighbours.fails("sync", "--check")
    neighbours.ok("sync")

    assert_both_whole(neighbours)


def test_an_id_on_another_branch_is_not_given_out(project):
    project.git("checkout", "-q", "-b", "side")
    project.ok("task", "add", "On the side")
    project.commit()
    project.git("checkout", "-q", "main")

    assert project.clone("fresh").json("task", "add", "Here")["task"]["id"] == "T002"


@pytest.mark.parametrize("how", ["--no-rebase", "--rebase"])
def test_colliding_ids_are_renumbered_with_their_entries_and_dependants(project, how):
    clone = project.clone("offline")
    for place, name in ((project, "Published"), (clone, "Offline")):
        place.ok("session", "start")
        place.ok("task", "add", name)
        place.ok("task", "add", f"After {name}", "--after", "T1")
        place.ok("session", "end", "--done", "T1", "--summary", f"Did {name}")
    clone.git("pull", "-q", how)
    assert clone.check("R13")["result"] == "error"

    clone.ok("sync")

    tasks = {task["title"]: task for task in clone.json("task", "list")["tasks"]}
    assert tasks["Published"]["id"] == "T001"
    for name in ("Published", "Offline"):
        assert tasks[f"After {name}"]["after"] == [tasks[name]["id"]]
        (entry,) = clone.json("task", "show", tasks[name]["id"])["history"]
        assert entry.endswith(f"Did {name}")
    assert "Was: T001" in clone.read("TASKS.md")
    assert {clone.check(rule)["result"] for rule in ("R9", "R10", "R13")} == {"pass"}
