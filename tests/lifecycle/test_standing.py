"""One task has one standing, and every view shows it."""

import json
import re
from dataclasses import replace

import pytest
from scripted_agents import Night

from relay.documents.review_report import Finding, ReviewReport
from relay.documents.tasks import TaskList
from relay.lifecycle.standing import STANDINGS, Facts, Unmerged, standing_of
from relay.state.claims import Claim
from relay.state.run_records import Held

CLAIM = Claim("T001", "codex", renewed=0, ttl_minutes=1)
HELD = Held("T001", {}, "codex", "", "", "", reasons=["a test changed"])
ON_A_BRANCH = Unmerged("relay/T001")
SENT_BACK = ReviewReport("codex", None, findings=(Finding("missing", "No cap", quote="A"),))
DISPUTED = replace(SENT_BACK, verdict="disputed")
OPEN, DONE, DROPPED = "- [ ] T001 A\n", "- [x] T001 A\n", "- [-] T001 A\n"
BLOCKED = OPEN + "  Blocked: no key\n"


@pytest.mark.parametrize(
    ("text", "facts", "standing", "status", "first_action"),
    [
        (OPEN, {}, "ready", "open", "relay claim T001"),
        (OPEN, {"waiting_for": ("T002",)}, "waiting", "open", None),
        (OPEN, {"claim": CLAIM, "waiting_for": ("T002",)}, "claimed", "claimed", None),
        (OPEN, {"claim": CLAIM, "held": HELD}, "held", "claimed", "relay approve T001"),
        (DONE, {"held": HELD}, "held", "done", "relay approve T001"),
        (BLOCKED, {"left_by_a_run": "x"}, "blocked", "blocked", 'relay answer T001 "…"'),
        (BLOCKED, {"unmerged": ON_A_BRANCH}, "blocked", "done", 'relay answer T001 "…"'),
        (OPEN, {"left_by_a_run": "x"}, "parked", "open", "relay run T001"),
        (OPEN, {"parked_by_a_session": "Later"}, "parked", "open", "relay claim T001"),
        (OPEN, {"unmerged": ON_A_BRANCH}, "unlanded", "done", "relay land T001"),
        (OPEN, {"unmerged": ON_A_BRANCH, "waiting_for": ("T002",)}, "unlanded", "done", "relay review T002"),
        (OPEN, {"unmerged": Unmerged("fix", push_to="origin")}, "unlanded", "done", "git push origin fix"),
        (OPEN, {"unmerged": Unmerged("fix", is_in_review=True)}, "in-review", "done", "git pull"),
        (OPEN, {"unmerged": Unmerged("fix", stopped_by=SENT_BACK)}, "unlanded", "done", "relay run T001"),
        (OPEN, {"unmerged": Unmerged("fix", stopped_by=DISPUTED)}, "held", "done", "relay approve T001"),
        (DONE, {}, "done", "done", 'relay reject T001 --why "…"'),
        (DROPPED, {"held": HELD}, "dropped", "dropped", None),
    ],
)  # fmt: skip
def test_the_facts_decide(text, facts, standing, status, first_action):
    facts = Facts(TaskList(text).tasks[0], **facts)
    found = standing_of(facts)
    assert (found.name, facts.status) == (standing, status)
    assert (found.actions[0].command if found.actions else None) == first_action


# The standing of each task that `one_of_each` leaves, and whether it awaits a person.
TABLE = {
    "T001": ("ready", False),
    "T002": ("waiting", False),
    "T003": ("claimed", False),
    "T004": ("held", True),
    "T005": ("blocked", True),
    "T006": ("parked", True),
    "T007": ("unlanded", True),
    "T008": ("in-review", True),
    "T009": ("done", False),
    "T010": ("dropped", False),
}


def one_of_each(project):
    night = Night.start(project, tasks=10)
    project.ok("task", "edit", "T2", "--after", "T1")
    project.ok("task", "edit", "T4", "--acceptance", "person:It looks right")
    project.ok("task", "edit", "T5", "--blocked", "No key")
    project.ok("task", "drop", "T10")
    project.ok("claim", "T9")
    project.write({"src/9.txt": "9\n"})
    project.finish(task="T009")
    night.run("T6", night.agent("absent", "exit 1"), code=3)
    project.configure(pullRequests=True)
    project.git("init", "-q", "--bare", "../origin.git")
    project.git("remote", "add", "origin", "../origin.git")
    project.worktree("T3")
    for task, code in (("T004", 3), ("T007", 0), ("T008", 0)):
        tree = project.worktree(task)
        tree.write({f"src/{task}.txt": "work\n"})
        assert tree.done(task=task).code == code
    project.git("push", "-q", "origin", "relay/T008")
    return night


def test_every_view_shows_every_standing(project):
    night = one_of_each(project)
    assert {standing for standing, _ in TABLE.values()} == set(STANDINGS)

    listed = {task["id"]: task["standing"] for task in project.json("task", "list")["tasks"]}
    lines = dict(re.findall(r"- (T\d+) \[([\w-]+)", project.ok("task", "list")))
    project.ok("board", "--output", "../board.html")
    data = re.search(r'id="data"[^>]*>(.*?)</script>', project.read("../board.html"), re.S)
    board = {task["id"]: task["standing"] for task in json.loads(data[1])["tasks"]}
    status, status_text = project.json("status"), project.ok("status")
    attention = {one["task"]: one["standing"] for one in status["attention"]}
    review, review_text = project.json("review")["items"], project.ok("review")
    awaiting = {item["task"]: item["standing"] for item in review if item["awaits"]}
    plan = project.json("run", night.agent("absent", "exit 1"), "--dry-run")

    assert status["standings"] == dict.fromkeys(STANDINGS, 1)
    assert [task["id"] for task in status["ready"]] == ["T001"]
    assert [claim["task"] for claim in status["claims"]] == ["T003"]
    assert [task["id"] for task in plan["order"]] == ["T006", "T001", "T002"]
    for task, (standing, awaits_a_person) in TABLE.items():
        shown = {
            "task list --json": listed[task],
            "task list": lines[task],
            "task show --json": project.json("task", "show", task)["task"]["standing"],
            "task show": re.search(r"- Status: ([\w-]+)", project.ok("task", "show", task))[1],
            "review T --json": project.json("review", task)["task"]["standing"],
            "briefing": project.json("session", "start", "--task", task)["task"]["standing"],
            "board": board[task],
        }
        assert shown == dict.fromkeys(shown, standing)
        filtered = project.json("task", "list", "--status", standing)["tasks"]
        assert [one["id"] for one in filtered] == [task]
        assert f"1 {standing}" in status_text.partition("\n")[0]
        assert attention.get(task) == awaiting.get(task) == (standing if awaits_a_person else None)
        assert (f"{task} {standing}: " in status_text.partition("## To")[0]) == awaits_a_person
        assert not awaits_a_person or re.search(rf"## {task} .*: {standing}", review_text)
