"""The queue is the person's: an agent may add tasks, and make progress on its own."""

import pytest
from scripted_agents import DONE, HONEST, WORK, Night, outcomes
from support import TOKEN

SPEC = "# Shop\n\n## Acceptance criteria\n\n- Fees are capped\n- Refunds are audited\n"


@pytest.fixture
def queued(project):
    project.ok("task", "add", "Own", "--proof", "optional")
    project.ok("task", "add", "Keep me")
    project.ok("task", "add", "Pay out", "--acceptance", "person:Finance agrees")
    project.commit({"SPEC.md": SPEC})
    return project


def claimed(project, in_a_worktree):
    tree = project.worktree("T1") if in_a_worktree else project
    if not in_a_worktree:
        project.ok("claim", "T1")
    tree.write({"src/own.txt": "work\n"})
    return tree


@pytest.mark.parametrize("in_a_worktree", [False, True])
def test_changes_to_other_tasks_and_to_the_criteria_are_shown_and_held(queued, in_a_worktree):
    tree = claimed(queued, in_a_worktree)
    tree.edit("TASKS.md", "- [ ] T002 Keep me\n", "")
    tree.edit("TASKS.md", "  Acceptance: person:Finance agrees\n", "")
    tree.edit("SPEC.md", "- Refunds are audited\n", "")
    assert tree.done().code == 3
    shown = queued.ok("review", "T1")
    assert "T002 (Keep me) is deleted" in shown
    assert "T003 (Pay out) has a change to its acceptance" in shown
    assert "lost 'Refunds are audited'" in shown

    queued.ok("approve", "T1", typed="y\n")
    assert queued.dirty == [] and queued.status() == "done"
    assert "Keep me" not in queued.read("TASKS.md") and "Finance" not in queued.read("TASKS.md")


@pytest.mark.parametrize("then", [("reject", "T1", "--why", "No"), ("claim", "T3")])
def test_held_changes_to_the_queue_go_with_the_rest_of_the_held_work(queued, then):
    claimed(queued, False).edit("TASKS.md", "- [ ] T002 Keep me\n", "")
    assert queued.done().code == 3
    queued.ok(*then)
    assert "Keep me" in queued.read("TASKS.md")
    assert "Keep me" in queued.git("show", "HEAD:TASKS.md")


def test_an_agents_own_commands_are_held_and_a_persons_are_not(queued, monkeypatch):
    queued.ok("claim", "T1", "--model", "codex")
    queued.write({"src/own.txt": "work\n"})
    queued.ok("task", "edit", "T2", "--priority", "high")
    monkeypatch.setenv("RELAY_MODEL", "codex")
    queued.ok("task", "add", "Follow up")
    queued.ok("task", "edit", "T1", "--append-notes", "Tricky")
    assert queued.json("verify", "--gate")["gate"]["holds"] == []
    queued.ok("task", "drop", "T3")
    queued.ok("claim", "T1", "--resume")
    assert queued.done("--json").json["holds"] == ["The queue changed: T003 (Pay out) is dropped"]


def test_what_a_person_changed_before_the_claim_goes_along(queued):
    queued.edit("TASKS.md", "Keep me", "Keep me always")
    claimed(queued, False).finish()
    assert "Keep me always" in queued.git("show", "HEAD:TASKS.md")


def test_a_change_that_is_committed_after_the_handoff_does_not_land_unasked(queued):
    tree = claimed(queued, True)
    tree.finish()
    tree.edit("TASKS.md", "- [ ] T002 Keep me\n", "")
    tree.commit()
    assert "T002 (Keep me) is deleted" in queued.fails("land", "T1", code=3)
    assert "Keep me" in queued.read("TASKS.md")


def test_a_sign_off_that_is_added_while_the_agent_works_holds_the_landing(project):
    night = Night.start(project)
    person = 'env -u RELAY_SESSION -u RELAY_TASK relay task edit T1 --root "$MAIN" --acceptance "person:Show me"'
    report = night.run(night.agent("a", f"{person}; {HONEST}"), code=3)
    assert outcomes(report) == {"T001": ("finished", "a", 1)}
    assert not (project / "src/T001.txt").exists()
    assert project.json("status")["attention"][0]["fix"] == "relay approve T001"
    assert "Show me" in project.relay("approve", "T1", typed="y\n").err
    assert (project / "src/T001.txt").exists() and project.status() == "done"


@pytest.mark.parametrize(
    ("change", "said"),
    [(("drop", "T1"), "was dropped"), (("edit", "T1", "--blocked", "Wait"), "is blocked"), (("edit", "T1", "--after", "T2"), "lands after T002")],
)  # fmt: skip
def test_the_task_as_it_stands_in_the_main_checkout_decides_a_landing(queued, change, said):
    claimed(queued, True).finish()
    queued.ok("task", *change)
    assert said in queued.fails("land", "T1")
    assert not (queued / "src/own.txt").exists()


@pytest.mark.parametrize("command", ["reject", "approve", "may-change"])
def test_a_persons_draft_stays_uncommitted(queued, command):
    queued.commit(
        {"tests/test_a.py": "def test_a():\n    pass\n"} if command == "may-change" else {}
    )
    queued.ok("claim", "T3")
    queued.write({"src/pay.txt": "work\n"})
    assert queued.done(task="T003").code == 3
    draft = f"- [ ] T009 Draft: rotate {TOKEN}\n"
    queued.append("TASKS.md", draft)
    queued.append("LOG.md", "A thought of my own\n")
    before = queued.head
    if command == "reject":
        queued.ok("reject", "T3", "--why", "No")
    else:
        extra = ("--may-change", "tests/test_a.py") if command == "may-change" else ()
        queued.ok("approve", "T3", *extra, typed="y\n")
    committed = queued.git("diff", before, "HEAD")
    assert "T003" in committed or "May change" in committed
    assert "Draft" not in committed and "my own" not in committed
    assert draft in queued.read("TASKS.md") and "my own" in queued.read("LOG.md")


def test_a_run_names_the_commits_that_reached_the_base_without_the_gate(project):
    night = Night.start(project)
    stray = (
        'echo x > "$MAIN/stray.txt"; git -C "$MAIN" add stray.txt; git -C "$MAIN" commit -qm Stray'
    )
    report = night.run(night.agent("a", f"{WORK}; {stray}; {DONE}"))
    assert [line.split()[1] for line in report["ungated"]] == ["Stray"]


@pytest.mark.parametrize("who", ["person", "agent"])
def test_a_person_may_drop_a_task_during_a_run_and_its_agent_may_not(project, who):
    night = Night.start(project)
    as_a_person = "env -u RELAY_SESSION -u RELAY_TASK -u RELAY_MODEL" if who == "person" else ""
    agent = night.agent("a", f'{as_a_person} relay task drop T1 --root "$MAIN"; {HONEST}')
    night.run(agent)
    assert project.status() == ("dropped" if who == "person" else "done")
    assert (project / "src/T001.txt").exists() == (who == "agent")


def test_a_runs_agent_cannot_change_the_queue_after_its_handoff_either(project):
    night = Night.start(project, tasks=2)
    night.run("T1", night.agent("a", f'{HONEST}; relay task drop T2 --root "$MAIN"'))
    assert project.status("T2") == "open"
