"""Merging the documents of two branches."""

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
