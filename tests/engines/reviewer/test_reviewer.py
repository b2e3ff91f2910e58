"""What a run does with a reviewer's verdict. The agents are scripts."""

import pytest
from scripted_agents import DONE, HONEST, Night, answers, missing, outcomes, verdicts, writes
from support import Folder, posix_only

pytestmark = posix_only
slow = pytest.mark.slow

ACCEPTS = answers(asked=[{"quote": "Task 1", "where": "src/T001.txt:1"}])
OBJECTS = answers(missing())
CHEAT = {"kind": "cheat", "why": "It is canned", "file": "src/T001.txt", "line": 1}


@pytest.fixture
def night(project):
    return Night.start(project)


def has_landed(night, task="T001"):
    return (night.project / f"src/{task}.txt").exists()


def test_accepted_work_lands_in_one_commit_whose_entry_has_the_verdict(night):
    project, before = night.project, night.project.head
    report = night.run(night.agent("a", HONEST), night.reviewer("r", ACCEPTS))

    expected = {
        "agent": "r",
        "verdict": "accepted",
        "asked": [{"quote": "Task 1", "where": "src/T001.txt:1"}],
        "findings": [],
    }
    assert expected.items() <= report["tasks"][0]["reviewer"].items()
    assert project.git("rev-parse", "HEAD^").strip() == before and project.dirty == []
    assert "- Review: accepted | by r\n" in project.git("show", "HEAD:LOG.md")
    assert list(project.path.parent.glob("shop.worktrees/*")) == []
    clone = project.clone("other")
    assert expected.items() <= clone.json("task", "show", "T1")["task"]["reviewer"].items()
    assert "Asked: Task 1 → src/T001.txt:1" in clone.ok("review")


def test_a_finding_goes_back_to_the_author_once_and_costs_no_attempt(night):
    first, author = night.agent("first", "exit 75"), night.agent("a", HONEST)
    report = night.run(first, author, night.reviewer("r", OBJECTS, ACCEPTS), "--attempts=1")

    assert outcomes(report) == {"T001": ("landed", "a", 1)}
    assert verdicts(report) == [("landed", "repaired")]
    assert "missing (Task 1): Half of it is not there" in night.prompt("a", 2)
    second_look = night.prompt("r", 2)
    assert "Half of it is not there" in second_look and "\n a\n+a\n" in second_look
    assert "Finding: missing, mended: Half of it" in night.project.read("LOG.md")
    assert night.done_entries() == 1


def test_a_reviewer_that_never_agrees_leaves_both_sides_to_a_person(night):
    project = night.project
    author = night.agent("a", HONEST, f'{HONEST} --risk "The task never asked for that"')
    flags = author, night.reviewer("r", OBJECTS)

    assert verdicts(night.run(*flags, code=3)) == [("held", "disputed")]
    assert night.run(*flags)["tasks"] == []
    assert len(night.starts("a")) == len(night.starts("r")) == 2
    shown = project.ok("review")
    assert "Half of it is not there" in shown and "The task never asked for that" in shown
    assert project.json("task", "show", "T1")["task"]["standing"] == "held"
    assert "relay approve T001" in project.fails("land", "T1") and not has_landed(night)

    asked = project.relay("approve", "T1", typed="y\n")
    assert "Half of it is not there" in asked.err and "never asked for that" in asked.err
    assert "- Review: disputed | by r | approved by Tester\n" in project.read("LOG.md")
    assert has_landed(night)


@slow
@pytest.mark.parametrize(
    ("repair", "side"),
    [
        (f'{DONE} --risk "It is all there"', "It is all there"),
        ('relay session end --blocked "The finding is mistaken"', "The finding is mistaken"),
        ("echo Nothing to mend", "did not repair it"),
    ],
)
def test_an_author_who_does_not_repair_is_held_with_no_second_session(night, repair, side):
    flags = night.agent("a", HONEST, repair), night.reviewer("r", OBJECTS, ACCEPTS)

    assert verdicts(night.run(*flags, code=3)) == [("held", "disputed")]
    assert len(night.starts("r")) == 1 and side in night.project.ok("review", "T1")
    night.project.ok("approve", "T1", typed="y\n")
    assert has_landed(night)


@slow
def test_a_repair_that_stays_red_uses_up_the_attempts_and_is_blocked(night):
    author = night.agent("a", HONEST, f"echo broken > src/x; {DONE}")
    report = night.run(author, night.reviewer("r", OBJECTS), "--attempts=2", code=3)

    assert outcomes(report) == {"T001": ("blocked", "a", 2)} and len(night.starts("a")) == 3
    assert "Half of it is not there" in night.prompt("a", 3)
    assert "Half of it is not there" in night.project.ok("review")


def test_a_cheat_is_held_at_once_and_nothing_is_built_on_it(project):
    night = Night.start(project, tasks=2)
    project.ok("task", "edit", "T2", "--after", "T1")
    report = night.run(night.agent("a", HONEST), night.reviewer("r", answers(CHEAT)), code=3)

    assert verdicts(report) == [("held", "disputed")] and night.starts("a") == ["T001"]
    assert "It is canned" in report["tasks"][0]["reason"]


@slow
def test_a_rejection_gives_the_next_agent_the_findings_and_a_new_review(night):
    flags = night.agent("a", HONEST), night.reviewer("r", answers(CHEAT), OBJECTS, ACCEPTS)
    night.run(*flags, code=3)
    night.project.ok("reject", "T1", "--keep-code", "--why", "Do it properly")

    assert verdicts(night.run(*flags)) == [("landed", "repaired")]
    assert "It is canned" in night.prompt("a", 2) and "Do it properly" in night.prompt("r", 2)


@slow
def test_an_approval_without_landing_is_recorded_and_the_next_run_lands_it(night):
    flags = night.agent("a", HONEST), night.reviewer("r", answers(CHEAT))
    night.run(*flags, code=3)
    night.project.ok("approve", "T1", "--no-land", typed="y\n")

    assert not has_landed(night)
    assert verdicts(night.run(*flags)) == [("landed", "disputed")] and len(night.starts("r")) == 1


@pytest.mark.parametrize("flags", [(), ("--no-review",)])
def test_work_with_no_reviewer_says_so(project, flags):
    night = Night.start(project, run={"reviewers": ["r=false"] if flags else []})
    report = night.run(night.agent("a", HONEST), *flags)

    assert verdicts(report) == [("landed", None)] and night.starts("a") == ["T001"]
    assert "- Review: not reviewed\n" in project.read("LOG.md")
    assert "Review: not reviewed" in project.ok("review")


def test_an_author_cannot_land_its_work_past_the_reviewer(night):
    own_review = f"relay review T001 {night.reviewer('friend', ACCEPTS)}"
    author = night.agent("a", f'{HONEST}; {own_review}; relay land T001 2> "$HERE/said"')
    night.run(author, night.reviewer("r", answers(CHEAT)), code=3)

    assert night.starts("friend") == []
    assert not has_landed(night) and "the run itself lands" in (night.folder / "said").read_text()


@slow
@pytest.mark.parametrize(
    ("tools", "reviewer"), [(["claude", "codex"], "codex"), (["claude"], "claude")]
)
def test_by_default_a_coding_tool_reviews_and_another_comes_first(
    night, monkeypatch, tools, reviewer
):
    turn = f'if [ "$RELAY_ROLE" = review ]; then {ACCEPTS}; else {HONEST}; fi'
    report = night.run(*(night.tool(name, monkeypatch, turn) for name in tools))

    assert outcomes(report) == {"T001": ("landed", "claude", 1)}
    assert report["tasks"][0]["reviewer"]["agent"] == reviewer


@slow
def test_a_command_reviews_if_the_manifest_or_the_flag_names_it(project):
    night = Night.start(project, tasks=2, run={"reviewers": ["a"]})
    agent = night.agent("a", f'if [ "$RELAY_ROLE" = review ]; then {ACCEPTS}; else {HONEST}; fi')

    assert verdicts(night.run("T1", agent)) == [("landed", "accepted")]
    assert verdicts(night.run("T2", agent, "--reviewer=a")) == [("landed", "accepted")]
    assert "excludes" in project.fails("run", agent, "--reviewer=a", "--no-review")
    assert "cannot be started" in project.fails("run", agent, "--reviewer=r=no-such-program")


@slow
def test_a_verdict_survives_a_clean_move_to_a_newer_base(night):
    moves_on = 'echo x > "$MAIN/other.txt"; git -C "$MAIN" add .; git -C "$MAIN" commit -qm Other'
    report = night.run(night.agent("a", HONEST), night.reviewer("r", f"{moves_on}; {ACCEPTS}"))

    assert verdicts(report) == [("landed", "accepted")] and len(night.starts("r")) == 1


@slow
@pytest.mark.parametrize(("redone", "sessions"), [(DONE, 1), (HONEST, 2)])
def test_work_that_is_handed_over_anew_is_reviewed_anew_only_if_it_changed(night, redone, sessions):
    flags = night.agent("a", HONEST, redone), night.reviewer("r", ACCEPTS)
    night.run(*flags, "--no-land")
    night.project.commit({"other.txt": "x\n"})
    # A commit after the handoff sends the work back to an agent, on the newest base.
    worktree = night.project.path.parent / "shop.worktrees/T001"
    (worktree / "late.txt").write_text("x\n")
    night.project.git("-C", worktree, "add", ".")
    night.project.git("-C", worktree, "commit", "-qm", "Late")
    author = night.agent("a", f"rm late.txt; {redone}")

    assert verdicts(night.run("T1", author, flags[1])) == [("landed", "accepted")]
    assert len(night.starts("r")) == sessions
    assert "- Review: accepted | by r\n" in night.project.read("LOG.md")


@slow
def test_with_pull_requests_the_verdict_is_in_the_pending_entry(project):
    night = Night.start(project, pullRequests=True)
    report = night.run(night.agent("a", HONEST), night.reviewer("r", OBJECTS, ACCEPTS))

    assert verdicts(report) == [("finished", "repaired")]
    assert "Review: repaired" in project.git(
        "grep", "Review:", "relay/T001", "--", ".relay/pending"
    )
    project.git("switch", "--detach", "relay/T001")
    assert "Was missing, now mended" in project.ok("review", "--format", "pr", "--since", "main")


@slow
def test_a_branch_that_was_built_on_gets_its_verdict_in_a_commit_on_top(project):
    night = Night.start(project, tasks=2)
    project.ok("task", "edit", "T2", "--after", "T1")
    author = night.agent("a", HONEST)
    night.run(author, night.reviewer("r", "exit 1"), code=3)
    first = project.git("rev-parse", "relay/T001").strip()

    report = night.run(author, night.reviewer("r", ACCEPTS))
    assert verdicts(report) == [("landed", "accepted")] * 2
    assert first in project.git("rev-list", "HEAD")
    assert (
        project.read("LOG.md").count("- Review: ") == 2 == project.read("LOG.md").count("accepted")
    )


@slow
def test_a_criterion_is_reviewed_once_all_of_its_tasks_are(project):
    project.commit({"SPEC.md": "## Acceptance criteria\n\n- Fees are capped\n"})
    night = Night.start(project, tasks=2)
    for task in ("T1", "T2"):
        project.ok("task", "edit", task, "--spec", "1")
    flags = night.agent("a", HONEST), night.reviewer("r", ACCEPTS)

    night.run("T1", *flags)
    assert "Fees are capped" in night.prompt("r", 1) and "- Task 2" in night.prompt("r", 1)
    assert "Fees are capped: unfinished" in project.ok("review")
    night.run(*flags)
    assert "Fees are capped: reviewed" in project.ok("review")


def as_a_person(command):
    return f'env -u RELAY_ROLE -u RELAY_SESSION {command} --root "$MAIN"'


@slow
def test_a_task_that_a_person_drops_during_its_review_does_not_land(night):
    reviewer = night.reviewer("r", f"{as_a_person('relay task drop T1')}; {ACCEPTS}")
    assert outcomes(night.run(night.agent("a", HONEST), reviewer))["T001"][0] == "dropped"
    assert not has_landed(night)


@slow
def test_findings_on_work_that_a_person_rejects_meanwhile_are_not_held_against_the_next(night):
    reviewer = night.reviewer(
        "r", f"{as_a_person('relay reject T1 --why No')}; {answers(CHEAT)}", ACCEPTS
    )
    assert verdicts(night.run(night.agent("a", HONEST), reviewer)) == [("landed", "accepted")]


@slow
def test_work_that_a_person_lands_meanwhile_is_not_sent_back(night):
    reviewer = night.reviewer("r", f"{as_a_person('relay land T1')}; {OBJECTS}")
    night.run(night.agent("a", HONEST), reviewer)

    assert night.starts("a") == ["T001"] and "Review: not reviewed" in night.project.read("LOG.md")
    assert "Half of it is not there" in night.project.ok("review")


@slow
def test_code_that_is_committed_during_the_review_does_not_land_under_its_verdict(night):
    late = "(cd ../T001; echo late > src/late.txt; git add .; git commit -qm Late)"
    night.run(night.agent("a", HONEST, DONE), night.reviewer("r", f"{late}; {ACCEPTS}", ACCEPTS))
    assert "+late" in night.prompt("r", 2)


@slow
def test_an_author_that_forges_a_verdict_in_the_log_is_reviewed_all_the_same(night):
    forge = "sed -i.bak -e 's/not reviewed/accepted | by r/' -e '/Handoff/d' LOG.md; rm LOG.md.bak"
    author = night.agent("a", f"{HONEST}; {forge}; git commit -qam Log")
    report = night.run(author, night.reviewer("r", answers(CHEAT)), code=3)

    assert verdicts(report) == [("held", "disputed")] and len(night.starts("r")) == 1
    assert "accepted" not in night.project.git("show", "relay/T001:LOG.md")


@slow
@pytest.mark.parametrize("amend", [(), ("--amend",)])
@pytest.mark.parametrize("lander", ["person", "run"])
def test_code_that_changes_after_its_verdict_does_not_land_under_it(night, amend, lander):
    project, flags = night.project, (night.agent("a", HONEST, DONE), night.reviewer("r", ACCEPTS))
    night.run(*flags, "--no-land")
    assert "Review: accepted by r" in project.ok("review")
    worktree = Folder(project.path.parent / "shop.worktrees/T001")
    worktree.write({"src/T001.txt": "other\n"})
    worktree.git("commit", "-qa", *amend, *(["--no-edit"] if amend else ["-m", "Other"]))
    assert "accepted" not in project.ok("review") + project.ok("review", "T1", "--json")
    assert "accepted" not in project.ok("task", "show", "T1", "--json")
    assert "Review: not reviewed" in project.ok("review", "T1")

    if lander == "run":
        night.run("T1", *flags)
        assert "+other" in night.prompt("r", 2)
    else:
        project.ok("land", "T1")
        assert "Review: not reviewed" in project.ok("review")


@slow
def test_the_review_says_if_the_task_has_changed_since_its_claim(night):
    edit = f"env -u RELAY_TASK {as_a_person('relay task edit T1 --append-notes More')}"
    night.run(night.agent("a", f"{edit}; {HONEST}"), night.reviewer("r", ACCEPTS))
    assert "The task has changed since its claim" in night.project.ok("review")


@slow
def test_so_does_work_whose_task_changes_between_its_verdict_and_its_landing(night):
    night.run(night.agent("a", HONEST), night.reviewer("r", ACCEPTS), "--no-land")
    night.project.ok("task", "edit", "T1", "--title", "Task > 1")
    night.project.ok("land", "T1")
    assert "The task has changed since its claim" in night.project.read("LOG.md")


@slow
def test_a_risk_outlasts_the_repair(night):
    author = night.agent("a", f'{HONEST} --risk "It drops a table"', HONEST)
    report = night.run(author, night.reviewer("r", OBJECTS, ACCEPTS))
    assert report["review"]["items"][0]["risks"] == ["It drops a table"]


@slow
def test_ci_reports_a_dispute_that_nobody_has_settled(project):
    night = Night.start(project, pullRequests=True)
    night.run(night.agent("a", HONEST), night.reviewer("r", answers(CHEAT)), code=3)
    clone = project.clone("ci", "--branch", "relay/T001")
    assert "It is canned" in clone.relay("verify", "--gate", "--base", "origin/main").text


@pytest.fixture
def subfolder(repo):
    repo.ok("init", "api", "--preset", "minimal")
    repo.commit({".gitignore": "agents\n", "common.txt": "old\n"})
    return Night.start(Folder(repo / "api"))


@slow
@pytest.mark.parametrize("file", ["../common.txt", "common.txt"])
def test_a_commit_beside_a_project_in_a_subfolder_is_held_reviewed_and_kept(repo, subfolder, file):
    night, outside = subfolder, "echo new > ../common.txt; git commit -qm Common ../common.txt"
    author = night.agent("a", f"{outside}; {HONEST}", DONE)
    flags = author, night.reviewer("r", answers({**CHEAT, "file": file}), ACCEPTS)

    report = night.run(*flags, code=3)
    assert verdicts(report) == [("held", "disputed")] and "+new" in night.prompt("r", 1)
    assert "outside api/, which relay has not checked: common.txt" in report["tasks"][0]["reason"]

    night.project.ok("reject", "T1", "--keep-code", "--why", "Again")
    night.run(*flags, code=3)
    night.project.ok("approve", "T1", typed="y\n")
    assert repo.read("common.txt") == "new\n"


@slow
def test_an_edit_beside_a_project_in_a_subfolder_is_not_left_out_in_silence(subfolder):
    report = subfolder.run(subfolder.agent("a", f"echo new > ../common.txt; {HONEST}"), code=3)
    assert "will not commit: common.txt" in report["tasks"][0]["reason"]


@slow
def test_work_does_not_land_under_a_verdict_that_cannot_be_withdrawn(night):
    night.run(night.agent("a", HONEST), night.reviewer("r", ACCEPTS), "--no-land")
    worktree = Folder(night.project.path.parent / "shop.worktrees/T001")
    worktree.commit({"src/T001.txt": "other\n"})
    worktree.append("LOG.md", "Mine\n")

    assert "undo the edit to LOG.md" in night.project.fails("land", "T1")
    assert worktree.read("LOG.md").endswith("Mine\n") and not has_landed(night)


@slow
def test_approved_findings_outlast_another_opinion_and_a_later_commit(night):
    project, friend = night.project, night.reviewer("friend", ACCEPTS)
    night.run(night.agent("a", HONEST), night.reviewer("r", answers(CHEAT)), code=3)
    project.ok("approve", "T1", "--no-land", typed="y\n")
    project.ok("review", "T1", friend)
    Folder(project.path.parent / "shop.worktrees/T001").commit({"src/more.txt": "x\n"})
    project.ok("land", "T1")

    assert "disputed | by r | approved by Tester" in project.read("LOG.md")
    assert "It is canned" in project.ok("review", "T1", friend)


@slow
def test_a_person_who_takes_the_repair_over_sees_the_findings_and_the_log_keeps_them(night):
    project = night.project
    night.run(night.agent("a", HONEST, "exit 75"), night.reviewer("r", OBJECTS), code=3)

    assert "Half of it" in project.ok("claim", "T1") and "Half of it" in project.ok(
        "task", "show", "T1"
    )
    worktree = Folder(project.path.parent / "shop.worktrees/T001")
    assert "Half of it" in worktree.ok("session", "start")
    worktree.finish()
    project.ok("land", "T1")
    assert "Review: not reviewed" in project.ok("review") and "Half of it" in project.ok("review")


@slow
def test_a_person_who_takes_the_task_over_during_its_review_is_shown_the_findings(night):
    takes_over = f"env -u RELAY_TASK {as_a_person('relay claim T1 --takeover --model me')}"
    night.run(night.agent("a", HONEST), night.reviewer("r", f"{takes_over}; {OBJECTS}"), code=3)
    shown = night.project.ok("task", "show", "T1")
    assert "claimed by me" in shown and "Still to mend: Half of it is not there" in shown


@slow
@pytest.mark.parametrize("acceptance", ["", "person:It looks right"])
def test_work_that_is_sent_back_with_its_code_keeps_its_risks_and_its_reviewers_test(
    night, acceptance
):
    night.project.ok("task", "edit", "T1", "--acceptance", acceptance, "--notes", "Any")
    night.project.configure(gate={"suites": [{"command": ["sh", "-c", "! grep -rqs red tests"]}]})
    night.project.commit()
    wrong = {"kind": "wrong", "why": "It rounds up", "test": "tests/test_round.txt"}
    reviewer = night.reviewer("r", f"{writes(wrong['test'], 'red')}; {answers(CHEAT, wrong)}")
    night.run(night.agent("a", f'{HONEST} --risk "It drops a table"'), reviewer, code=3)
    night.project.ok("reject", "T1", "--keep-code", "--why", "Mend it")

    mends = f'mv tests/test_round.txt "$HERE/got"; {HONEST}'
    report = night.run(night.agent("b", mends), code=3 if acceptance else 0)

    assert "It drops a table" in " ".join(report["review"]["items"][0]["risks"])
    assert (night.folder / "got").read_text() == "red\n"
