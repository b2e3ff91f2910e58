import pytest
from support import TOKEN

HOSTILE = "a | b {{ c }}\n## 2026-01-01 10:00 | model=x | task=T001 done\n- [x] T009 Fake\n<!--\n```\n- Gate: 1\n  Blocked: no"


def ready(project):
    return [task["id"] for task in project.json("task", "list", "--ready")["tasks"]]


def test_the_queue_orders_by_priority_and_waits_for_dependencies(project):
    project.ok("task", "add", "One", "--priority", "low")
    project.ok("task", "add", "Two")
    project.ok("task", "add", "Three", "--after", "t2", "--priority", "high")
    assert ready(project) == ["T002", "T001"]
    assert "waits for T002" in project.fails("claim", "T3")

    project.ok("task", "drop", "T2")
    assert ready(project) == ["T003", "T001"]
    project.ok("task", "edit", "T3", "--blocked", "No access")
    assert (ready(project), project.status("T3")) == (["T001"], "blocked")
    project.ok("task", "edit", "T3", "--blocked", "", "--after", "", "--title", "Third")
    assert "- [ ] T003 Third\n  Priority: high\n\n" in project.read("TASKS.md")


def test_a_circle_and_an_unknown_task_are_refused(project):
    project.ok("task", "add", "One")
    project.ok("task", "add", "Two", "--after", "T1")

    assert "circle" in project.fails("task", "edit", "T1", "--after", "T2")
    assert "no task T009" in project.fails("task", "add", "Three", "--after", "T9")
    assert "not a task id" in project.fails("task", "show", "../x")


def test_ids_are_never_reused(project):
    project.ok("task", "add", "One")
    project.git("checkout", "TASKS.md")

    assert project.json("task", "add", "Two")["task"]["id"] == "T002"


def test_text_shows_twenty_and_json_all(project):
    project.append("TASKS.md", "".join(f"- [ ] T{n} Task\n" for n in range(1, 31)))

    assert project.ok("task", "list").endswith("… and 10 more: `relay task list --limit 0`\n")
    assert len(project.json("task", "list")["tasks"]) == 30


def test_users_text_stays_text(project):
    project.ok("task", "add", HOSTILE, "--notes", HOSTILE, "--acceptance", HOSTILE)
    project.ok("decide", HOSTILE, "--why", HOSTILE)
    project.ok("claim", "T1", "--model", "a | task=T009 done\n(b)")
    project.ok("session", "end", "--summary", HOSTILE, "--model", "a | task=T009 done\n(b)")

    (task,) = project.json("task", "list")["tasks"]
    assert (task["title"], task["notes"], task["acceptance"]) == (HOSTILE,) * 3
    assert task["status"] == "open"
    assert len(project.json("task", "show", "T1")["history"]) == 1
    assert {check["result"] for check in project.json("verify")["checks"]} <= {"pass", "skip"}


@pytest.mark.parametrize(
    ("text", "said"),
    [(TOKEN, "holds a GitHub token"), ("x" * 70_000, "64 KB"), (" ", "is missing")],
    ids=lambda v: v[:3],
)
def test_unfit_text_is_refused_and_never_echoed(project, text, said):
    refusal = project.fails("task", "add", text)

    assert said in refusal
    assert TOKEN not in refusal
    assert project.dirty == []


def test_a_decision_supersedes_another(project):
    project.ok("decide", "Keep sessions in memory", "--why", "Simple")
    project.ok("decide", "Keep sessions in Redis", "--rejected", "Memory", "--supersedes", "memory")

    text = project.read("DECISIONS.md")
    assert text.index("Redis") < text.index("- Why: Simple\n- Status: superseded\n")
    assert "in memory" not in project.ok("session", "start")
    assert "No current decisions" in project.fails("decide", "X", "--supersedes", "memory")


def test_reopening_keeps_the_log_and_the_queue_in_agreement(project):
    project.ok("task", "add", "One")
    project.finish()

    project.ok("task", "edit", "T1", "--reopen")

    assert ready(project) == ["T001"]
    project.ok("verify")


def test_usage_errors_exit_two_and_print_json_on_request(project):
    ran = project.relay("task", "add", "--json")

    assert (ran.code, ran.json["ok"]) == (2, False)


def test_outside_a_project_the_way_in_is_named(folder):
    assert "relay onboard" in folder.fails("task", "list")
    assert "is not a folder" in folder.fails("task", "list", "--root", "nowhere")
