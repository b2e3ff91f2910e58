"""What goes into the commit, and the ways out."""

import re

import pytest
from projects import PYTHON

FEE = "tests/test_fee.py"


@pytest.fixture
def queued(project):
    project.commit({"src/theirs.py": "a = 1\n"})
    project.ok("task", "add", "One")
    return project


def test_someone_elses_changes_stay_out(queued):
    queued.write({"src/theirs.py": "a = 2\n", "src/staged.py": ""})
    queued.git("add", "src/staged.py")
    queued.ok("claim")
    queued.write({"src/mine.py": "", "src/scratch.py": ""})

    said = queued.finish("--exclude", "src/scratch.py")

    assert queued.committed() == {"src/mine.py", "TASKS.md", "LOG.md"}
    assert "src/theirs.py (already changed" in said
    assert queued.dirty == ["A  src/staged.py", " M src/theirs.py", "?? src/scratch.py"]


def test_work_begun_before_the_claim_needs_all(queued):
    queued.write({"src/mine.py": ""})
    queued.ok("claim")

    assert "--all" in queued.done().text
    queued.finish("--all")
    assert "src/mine.py" in queued.committed()


def test_repeating_a_handoff_changes_nothing(queued):
    queued.ok("claim")
    for flags in ((), ("--park",), ("--maintenance",), ("--done", "T1", "--next", "Two")):
        queued.write({"src/mine.py": repr(flags)})
        queued.ok("session", "end", "--summary", f"With {flags}", *flags)
        before = queued.head, queued.contents()
        queued.ok("session", "end", "--summary", f"With {flags}", *flags)
        assert (queued.head, queued.contents()) == before


def test_the_commit_has_the_templates_subject_and_the_trailers(queued):
    queued.configure(commitMessageTemplate="feat({{task}}): {{summary}}")
    queued.ok("session", "start")
    queued.ok(
        "session", "end", "--done", "T1", "--summary", "# Add {{task}}\nMore", "--model", "gemini"
    )

    handoff = re.search(r"- Handoff: (\w+)", queued.read("LOG.md"))[1]
    assert queued.git("log", "-1", "--format=%B").replace(f"Relay-Handoff: {handoff}\n", "") == (
        "feat(T001): # Add {{task}}\n\nMore\n\nRelay-Task: T001\nRelay-Model: gemini\nRelay-Gate: passed"
    )


def test_without_auto_commit_only_the_files_change(queued):
    queued.configure(autoCommit=False)
    queued.ok("claim")
    head = queued.head

    assert "autoCommit is off" in queued.finish()
    assert (queued.head, queued.status()) == (head, "done")


def test_a_broken_rule_is_red_only_if_this_session_touched_the_file(queued):
    queued.commit({"old-stray.txt": ""})
    queued.ok("claim")
    queued.write({"new-stray.txt": "x"})
    assert "R2 new-stray.txt" in queued.done().text

    queued.write({"new-stray.txt": None})
    queued.finish()


def test_free_text_is_never_executed_and_a_listed_command_is(queued):
    command = "touch ../ran && test -f src/mine.py"
    queued.ok("task", "edit", "T1", "--acceptance", f"test:{command}")
    assert "acceptance.commands" in queued.done().text
    assert not (queued / "../ran").exists()

    queued.configure(acceptance={"commands": [command]})
    queued.ok("claim")
    assert "exited with code 1" in queued.done().text
    queued.write({"src/mine.py": ""})
    assert "acceptance inherited" in queued.finish()


def test_a_box_ticked_by_hand_lacks_evidence_until_the_gate_gives_it(queued):
    queued.edit("TASKS.md", "[ ] T001", "[x] T001")
    queued.commit()

    assert queued.check("R10")["result"] == "warn"
    assert "Ticked by hand, with no evidence from the gate: T001" in queued.ok("session", "start")
    queued.finish()
    assert queued.check("R10")["result"] == "pass"


def test_blocked_leaves_a_handoff_with_the_failing_tests(shop):
    shop.append("src/fee.py", "# Half done\n")
    shop.write({"stray.txt": "breaks R2"})

    shop.ok("session", "end", "--blocked", "What is the cap?")

    assert shop.committed() == {"TASKS.md", "LOG.md"}
    assert "- Failing: tests/test_cap.py::test_cap" in shop.read("LOG.md")
    assert shop.committed("relay/parked/T001") == {"src/fee.py", "stray.txt"}
    assert shop.dirty == [" M src/fee.py", "?? stray.txt"]
    assert shop.status() == "blocked"


def test_a_failure_that_was_mended_is_not_logged(shop):
    shop.write(PYTHON.solution)
    shop.ok("task", "edit", "T1", "--acceptance", "test:tests/test_typo.py")
    assert shop.done().code == 1
    shop.ok("task", "edit", "T1", "--acceptance", "test:tests")
    assert shop.done().code == 3

    shop.ok("session", "end", "--park", "--summary", "Waiting for a person")

    assert "Failing" not in shop.read("LOG.md")


def test_park_clean_clears_the_work_and_the_briefing_restores_it(queued):
    queued.ok("claim")
    queued.write({"src/new/mine.py": "half", "src/theirs.py": None})
    queued.git("add", "src/new")

    queued.ok("session", "end", "--park", "--clean", "--summary", "Out of time")

    assert (queued.dirty, queued.status()) == ([], "open")
    restore = next(
        part for part in queued.ok("session", "start").split("`") if "cherry-pick" in part
    )
    queued.run(*restore.split())
    assert queued.read("src/new/mine.py") == "half"
    assert not (queued / "src/theirs.py").exists()


def test_parking_works_even_when_a_hook_refuses_every_commit(queued):
    queued.ok("claim")
    queued.write({".git/hooks/pre-commit": "#!/bin/sh\nexit 1\n"})
    park = ("session", "end", "--park", "--task", "T1", "--summary", "Stuck")

    assert queued.json(*park)["status"] == "uncommitted"
    queued.write({".git/hooks/pre-commit": None})
    queued.ok(*park)

    assert queued.git("show", "HEAD:LOG.md").count("Summary: Stuck") == 1


def test_dropping_a_task_names_its_red_test(shop):
    assert "tests/test_cap.py" in shop.ok("task", "drop", "T1")


def test_three_unfinished_sessions_stop_the_next_agent_until_a_person_looks(queued):
    for number in range(3):
        queued.ok("session", "end", "--task", "T1", "--summary", f"Try {number}")

    assert queued.ok("session", "start").startswith("Next: Stop and ask a person")
    assert "ended unfinished" in queued.fails("claim")
    queued.configure(rules={"R7": "error"})
    assert "ended unfinished" in queued.fails("claim", "T1")
    queued.ok("approve", typed="y\n")
    queued.ok("claim")


def change_the_rate(shop):
    shop.write({"src/fee.py": PYTHON.solution["src/fee.py"].replace("20", "25")})
    shop.edit(FEE, "60", "75")


def test_a_change_of_behaviour_is_held_with_its_diff_and_one_approval_completes_it(shop):
    change_the_rate(shop)

    held = shop.done("--next", "Tell the users")

    assert held.code == 3
    assert "-    assert fee(3) == 60\n+    assert fee(3) == 75" in held.out
    assert "at a terminal" in shop.fails("approve")
    assert shop.relay("approve", typed="n\n").code == 1
    approved = shop.relay("approve", "T1", typed="y\n")
    assert approved.code == 0
    assert "+    assert fee(3) == 75" in approved.err
    assert "Relay-Approved-By: Tester" in shop.git("log", "-1")
    assert (shop.status(), shop.status("T2"), shop.dirty) == ("done", "open", [])
    assert "For a person to review" in shop.ok("verify", "--gate", "--base", "HEAD^")


def test_an_approval_covers_what_was_held_and_no_later_edit(queued):
    queued.configure(protectedPaths=["src/theirs.py"])
    queued.ok("claim")
    queued.write({"src/theirs.py": "a = 2\n"})
    assert queued.done().code == 3
    queued.write({"src/theirs.py": "a = 3\n"})

    queued.ok("approve", typed="y\n")

    assert queued.git("show", "HEAD:src/theirs.py") == "a = 2"
    assert (queued.read("src/theirs.py"), queued.dirty) == ("a = 3\n", [" M src/theirs.py"])


def test_held_work_can_be_parked_and_approved_later(queued):
    queued.configure(protectedPaths=["src/theirs.py"])
    queued.ok("claim")
    queued.write({"src/theirs.py": "a = 2\n"})
    assert queued.done().code == 3
    queued.ok("session", "end", "--park", "--clean", "--summary", "Waiting for a person")
    queued.ok("session", "start")
    queued.write({"src/other.py": ""})
    queued.ok("session", "end", "--maintenance", "--summary", "Other work")

    queued.ok("approve", "T1", typed="y\n")

    assert queued.git("show", "HEAD:src/theirs.py") == "a = 2"
    assert queued.status() == "done"


def test_guard_report_lists_a_change_but_still_holds_a_false_acceptance(folder):
    shop = PYTHON.start(folder, gate={"guard": "report"})
    shop.write({"tests/cap.txt": "2000"})
    assert shop.done().code == 3
    for unfinished in ([], ["--maintenance"]):  # It would be the baseline of a later --done.
        shop.fails("session", "end", "--summary", "On the way", *unfinished, code=3)

    shop.git("checkout", "tests")
    change_the_rate(shop)
    assert "listed: The inherited tests fail" in shop.finish()


def test_a_teammates_fetched_change_moves_the_baseline(shop):
    theirs = shop.clone("theirs")
    theirs.commit({FEE: None})
    shop.git("stash", "-q")
    shop.git("pull", "-q", theirs.path, "main")
    shop.write(PYTHON.solution)

    assert f"base {theirs.head[:7]}" in shop.finish()


def test_ci_fails_a_task_ticked_by_hand_over_a_weakened_test(shop):
    base = shop.head
    shop.write({"tests/cap.txt": "2000"})
    shop.commit()
    ci = ("verify", "--gate", "--base", base, "--format", "github")
    assert "::warning file=tests/cap.txt" in shop.ok(*ci)
    shop.fails(*ci, "--strict", code=3)

    shop.edit("TASKS.md", "[~] T001", "[x] T001")
    shop.configure(gate={"suites": [{"command": ["true"]}]})
    shop.commit()

    assert "T001 is marked done without approval" in shop.clone("ci").fails(*ci)


def test_ci_names_a_base_that_was_not_fetched(project):
    assert "fetch-depth" in project.fails("verify", "--gate", "--base", "origin/main")


def test_an_acceptance_is_a_test_in_any_letter_case(shop):
    shop.commit({"src/red_test.py": "def test_red():\n    assert 0\n"})
    shop.edit("pyproject.toml", '["tests"]', '["tests", "src"]')
    shop.ok("task", "add", "Later", "--acceptance", "Test:src")
    shop.ok("task", "edit", "T1", "--acceptance", "Test:tests/test_cap.py")
    shop.write(PYTHON.solution)

    assert "tolerated: src/red_test.py" in shop.finish()
