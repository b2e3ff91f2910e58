"""`relay plan` and `relay run --plan`. The planners are scripts."""

import pytest
from scripted_agents import HONEST, Night, outcomes
from support import commands_in, posix_only

pytestmark = posix_only
slow = pytest.mark.slow

CRITERIA = "printf -- '- [ ] Fees are capped\\n- [ ] Fees are shown\\n' >> SPEC.md"
TASKS = (
    'relay task add "Cap the fee" --spec 1 --proof optional --notes "At 500 cents"; '
    'relay task add "Show the fee" --spec 2 --proof optional --after T001'
)
PLANS = f"{CRITERIA}; {TASKS}"


@pytest.fixture
def night(project):
    return Night.start(project, tasks=0)


def test_a_paragraph_becomes_criteria_and_ordered_tasks_in_one_commit(night):
    project, before = night.project, night.project.head
    mess = "echo x > app.py; echo x >> START.md; relay decide Mine; git add .; git commit -qm Mine"
    planner = night.agent("p", f'echo $RELAY_ROLE > "$HERE/role"; {PLANS}; {mess}')

    printed = project.ok("plan", "Cap late fees, and $(show) them", planner)

    assert "Cap late fees, and $(show) them" in night.prompt("p", 1)
    assert (night.folder / "role").read_text() == "plan\n"
    assert "T002 Show the fee (after T001)" in printed and "- Fees are capped" in printed
    assert project.git("diff", "--name-only", before, "HEAD").split() == ["SPEC.md", "TASKS.md"]
    assert project.dirty == [] == list(project.path.parent.glob("shop.worktrees/*"))
    task = project.json("task", "show", "T1")["task"]
    assert (task["spec"], task["notes"]) == (["Fees are capped"], "At 500 cents")
    project.ok("verify")


@slow
def test_only_additions_are_kept(night):
    project = night.project
    project.append("SPEC.md", "\n- [ ] Fees never exceed 500 cents\n- [ ] Readers can pay\n")
    project.ok("task", "add", "Theirs")
    project.commit()
    weaken = "sed -i.bak -e 's/never exceed 500/rarely exceed 500/' -e '/can pay/d' SPEC.md"
    ticked = "echo '- [x] T050 Done already' >> TASKS.md"
    planner = night.agent(
        "p", f"{weaken}; {CRITERIA}; relay task drop T001; relay task add New; {ticked}"
    )

    printed = project.ok("plan", "More", planner)

    criteria = [one["text"] for one in project.json("review")["criteria"]]
    assert criteria == [
        "Fees never exceed 500 cents",
        "Readers can pay",
        "Fees are capped",
        "Fees are shown",
    ]
    assert [(one["title"], one["status"]) for one in project.json("task", "list")["tasks"]] == [
        ("Theirs", "open"),
        ("New", "open"),
    ]
    assert "Not kept: T001 (Theirs) is dropped" in printed


@slow
def test_what_a_person_typed_before_and_meanwhile_stays_theirs_and_uncommitted(night):
    project = night.project
    project.edit("SPEC.md", "## Intent\n", "## Intent\n\nA shop that lends books.\n")
    meanwhile = 'env -u RELAY_ROLE relay task add Theirs --root "$MAIN"'
    project.ok("plan", night.agent("p", f'grep -q "lends books" SPEC.md && {meanwhile} && {PLANS}'))

    assert "lends books" in project.read("SPEC.md") and "Fees are shown" in project.read("SPEC.md")
    committed = project.git("show", "HEAD:SPEC.md", "HEAD:TASKS.md")
    assert (
        "Fees are shown" in committed
        and "lends books" not in committed
        and "Theirs" not in committed
    )
    task = project.json("task", "show", "T3")["task"]
    assert (task["title"], task["after"]) == ("Show the fee", ["T002"])


@slow
def test_a_question_blocks_its_task_and_leave_to_change_tests_is_for_a_person(night):
    project = night.project
    project.commit({"tests/test_fee.py": "x = 1\n"})
    grant = "printf -- '- [ ] T009 Raise the rate\\n  May change: tests/test_fee.py\\n' >> TASKS.md"
    printed = project.ok(
        "plan", "More", night.agent("p", f'relay task add Pay --blocked "Which bank?"; {grant}')
    )

    assert project.status("T001") == "blocked" and "Question: Which bank?" in printed
    assert project.json("task", "show", "T2")["task"]["may_change"] == []
    assert commands_in(printed) == [
        'relay answer T001 "…"',
        "relay approve T002 --may-change tests/test_fee.py",
    ]
    project.ok("approve", "T002", "--may-change", "tests/test_fee.py", typed="y\n")


@slow
@pytest.mark.parametrize(
    ("turn", "why"),
    [
        ("echo What do you mean?", 'added no task ("What do you mean?")'),
        (f"{PLANS}; exit 1", "exited with code 1"),
        ("printf -- '- [ ] T001 A\\n  After: T001\\n' >> TASKS.md", "wait for each other"),
        ("echo '- [ ] T001 Use ghp_" + "a1B2c3D4e5F6" * 3 + "' >> TASKS.md", "cannot be kept"),
    ],
    ids=["no task", "crash", "circle", "secret"],
)
def test_a_failed_plan_is_tried_twice_and_changes_nothing(night, turn, why):
    project, before = night.project, night.project.head
    assert why in project.fails("plan", "More", night.agent("p", turn))
    assert (project.head, project.dirty) == (before, [])
    assert (night.folder / "p.2.prompt").exists() and not (night.folder / "p.3.prompt").exists()


@slow
def test_at_a_limit_the_next_agent_plans_afresh(night):
    first = night.agent("p", "relay task add Draft; exit 75")
    planned = night.project.json("plan", "More", first, night.agent("q", PLANS))
    assert (planned["agent"], len(planned["tasks"])) == ("q", 2)


@slow
def test_a_planner_cannot_reach_the_project_or_its_remote(night):
    project = night.project
    project.git("init", "-q", "--bare", "../remote.git")
    project.git("remote", "add", "origin", "../remote.git")
    project.configure(claims={"remote": "origin"})
    tries = [
        'relay task add Mine --root "$MAIN"',
        "relay claim T001",
        "relay session end --summary Mine",
    ]
    project.ok(
        "plan",
        "More",
        night.agent("p", "; ".join([PLANS, *(f'{one} 2>> "$HERE/said"' for one in tries), "true"])),
    )

    assert (night.folder / "said").read_text().count("You are the planner") == len(tries)
    assert "Mine" not in project.read("TASKS.md") and "Show the fee" in project.read("TASKS.md")


@slow
def test_a_run_plans_the_intent_then_only_the_criteria_with_no_task(night):
    project = night.project
    late = 'relay task add "Waive the fee" --spec 3 --proof optional'
    agent = night.agent("a", PLANS, HONEST, HONEST, late, HONEST)
    assert "relay plan" in night.run(agent, "--plan")["more_work"]
    assert "nothing to plan" in project.fails("plan", agent)

    project.edit("SPEC.md", "## Intent\n", "## Intent\n\nA shop that lends books.\n")
    project.commit()
    assert "`relay run --plan`" in project.ok("run", agent)
    assert "would first ask a planner" in project.ok("run", agent, "--plan", "--dry-run")
    assert list(outcomes(night.run(agent, "--plan"))) == ["T001", "T002"]

    project.append("SPEC.md", "- [ ] Fees can be waived\n")
    project.commit()
    assert list(outcomes(night.run(agent, "--plan"))) == ["T003"]
    assert "3. Fees can be waived" in night.prompt("a", 4) and "capped" not in night.prompt("a", 4)
    assert night.run(agent, "--plan")["plan"] is None


@slow
def test_a_run_whose_planner_fails_still_does_the_tasks_that_it_has(project):
    project.append("SPEC.md", "\n- [ ] Fees are capped\n")
    night = Night.start(project)
    report = night.run(
        night.agent("a", f'[ "$RELAY_ROLE" = plan ] && exit 1; {HONEST}'), "--plan", code=3
    )
    assert outcomes(report) == {"T001": ("landed", "a", 1)} and "no plan" in report["message"]
