"""From SPEC.md to a queue, and back to the criteria that are proved."""

import pytest
from projects import PYTHON
from support import commands_in

SPEC = "# Shop\n\n## Acceptance criteria\n\n- The fee is capped\n- Refunds work\n- It is quick\n"


def states(project):
    return [criterion["state"] for criterion in project.json("status")["criteria"]]


@pytest.mark.parametrize(
    "saved",
    [
        SPEC,
        "\ufeff" + SPEC.replace("\n", "\r\n"),
        SPEC.replace("- ", "1. ").replace("is capped", "is\n   capped"),
        SPEC.replace("- ", "* [ ] ") + "\n## Not in scope\n\n- Tax\n",
        SPEC.replace("- ", ""),
    ],
)
def test_importing_the_spec_makes_one_task_of_each_criterion_once(project, saved):
    project.write({"SPEC.md": saved})

    project.ok("task", "import", "SPEC.md")
    project.ok("task", "edit", "T1", "--title", "Stop at 500")
    project.ok("task", "import", "SPEC.md")

    specs = [task["spec"] for task in project.json("task", "list")["tasks"]]
    assert specs == [["The fee is capped"], ["Refunds work"], ["It is quick"]]
    assert "The fee is capped" in project.ok("session", "start")


def test_with_an_empty_queue_the_briefing_says_to_plan(project):
    project.write({"SPEC.md": SPEC})

    briefing = project.ok("session", "start")

    assert "criteria to plan (3)" in briefing
    assert "Refunds work" in briefing
    assert "no uncommitted work" not in briefing


def test_only_a_proved_task_proves_its_criterion(folder):
    shop = PYTHON.start(folder, claim=False)
    shop.commit({"SPEC.md": SPEC})
    shop.ok("task", "edit", "T1", "--spec", "capped")
    shop.ok("task", "add", "Refund", "--spec", "2")
    assert states(shop) == ["unfinished", "unfinished", "no task"]

    for task, files in (("T1", PYTHON.solution), ("T2", {"src/refund.py": "def refund(): ...\n"})):
        shop.ok("claim", task)
        shop.write(files)
        ended = shop.done(task=task)
        assert ended.code == 0, ended.text

    assert states(shop) == ["proved", "not proved", "no task"]
    assert "2. Refunds work: not tested (T002)" in shop.ok("review")
    shop.ok("task", "edit", "T2", "--spec", "1")
    assert states(shop)[0] == "partly proved"
    assert shop.json("status")["unproved"] == 1

    shop.shell(commands_in(ended.text)[-1])
    assert states(shop)[0] == "unfinished"
    assert shop.json("status")["unproved"] == 0
    assert [item["since"] for item in shop.json("review")["items"]] == ["", "reopened"]

    shop.ok("task", "edit", "T2", "--spec", "2")
    assert states(shop)[0] == "proved"
    shop.ok("reject", "T1", "--why", "Too low")
    assert states(shop)[0] == "unfinished"


@pytest.mark.parametrize("reworded", ["Refunds work offline", "No refunds work"])
def test_a_criterion_that_only_contains_the_linked_words_is_another(project, reworded):
    project.write({"SPEC.md": SPEC})
    project.ok("task", "import", "SPEC.md")

    project.edit("SPEC.md", "Refunds work", reworded)

    assert states(project) == ["unfinished", "no task", "unfinished"]


def test_a_link_to_no_single_criterion_is_named(project):
    project.write({"SPEC.md": SPEC})

    assert "names 2 of" in project.fails("task", "add", "One", "--spec", " is ")
    assert "no criterion number 4" in project.fails("task", "add", "One", "--spec", "4")
    project.ok("task", "add", "One", "--spec", "1")
    project.edit("SPEC.md", "is capped", "has a limit")
    assert "relay task edit T001 --spec" in project.ok("status")


def test_what_waited_for_a_split_task_waits_for_all_its_parts(project):
    project.ok("task", "add", "Whole", "--notes", "Mind the cents")
    project.ok("task", "add", "Later", "--after", "T1")

    project.ok("task", "split", "T1", "Read", "Write")

    assert project.json("task", "show", "T2")["task"]["waiting_for"] == ["T003", "T004"]
    assert "Mind the cents" in project.ok("task", "show", "T4")
    assert project.status() == "dropped"
    project.ok("verify")


def test_reasons_are_logged_and_a_drop_names_what_it_frees(project):
    project.ok("task", "add", "One", "--notes", "First")
    project.ok("task", "add", "Two", "--after", "T1")
    project.ok("task", "edit", "T1", "--append-notes", "Second")

    assert "now free: T002" in project.ok("task", "drop", "T1", "--why", "Too costly")
    project.ok("task", "edit", "T1", "--reopen", "--why", "Cheap after all")

    shown = project.ok("task", "show", "T1")
    for said in ("First\n  > Second", "Too costly", "Cheap after all"):
        assert said in shown
    assert "First\n  > Second" in project.ok("session", "start")


def test_old_risks_and_context_come_back_when_they_are_relevant(begun):
    begun.finish("--risk", "Invoices round twice", "--context", "Invoices are kept in cents")
    for number in range(8):
        begun.write({f"src/{number}.py": ""})
        begun.ok("session", "end", "--maintenance", "--summary", "Tidy", "--risk", f"Risk {number}")
    begun.ok("task", "add", "Print invoices")

    briefing = begun.ok("session", "start")

    assert ("round twice" in briefing, "kept in cents" in briefing) == (True, True)
    assert "| tree " not in briefing


def test_a_refused_circle_is_told_in_a_line(project):
    chain = "".join(f"- [ ] T{n:03} Step\n  After: T{n - 1:03}\n" for n in range(2, 2001))
    project.append("TASKS.md", f"- [ ] T001 Step\n{chain}")

    assert len(project.fails("task", "edit", "T1", "--after", "T2000")) < 200


@pytest.mark.parametrize("lang", ["en", "zh"])
def test_the_instructions_are_short_and_tell_of_worktrees_and_the_spec(folder, lang):
    folder.ok("init", "--preset", "minimal", "--lang", lang)

    generated = folder.read("AGENTS.md").partition("<!-- relay:user-rules-start")[0]

    assert len(generated.encode()) <= 2500
    assert all(word in generated for word in ("worktree", "relay land", "--spec"))
