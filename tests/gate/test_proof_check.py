"""What a grade does to a finish on each route, under each setting."""

import pytest
from mcp_client import connect
from projects import PYTHON
from proof_cases import BENT, CAP_PY, CAPS_PY, HOLLOW, py
from proof_steps import evidence, start, work_on, write
from support import posix_only

from relay.gate.receipt import Receipt

pytestmark = posix_only
slow = pytest.mark.slow


UNTESTED = HOLLOW["a function that nothing calls"]
SMOKE_TEST = HOLLOW["a call with no assertion"]


def test_an_unproved_finish_says_so_first_with_the_test_the_function_and_what_would_prove_it(
    folder,
):
    first_line = work_on(folder, SMOKE_TEST, proof="report").finish().split("\n")[0]

    assert first_line.startswith("T001 is done.")
    assert "unproved: tests/test_new.py::test_new" in first_line
    assert "Write a test that calls `capped` in src/fee.py" in first_line
    assert "| proof unproved" in folder.read("LOG.md")
    assert "`capped` emptied" in folder.done("--json").json["evidence"]["reason"]


def test_required_proof_is_red_until_the_test_is_strengthened(folder):
    work_on(folder, SMOKE_TEST, proof="require")
    head = folder.head

    ran = folder.done()
    assert (ran.code, folder.head) == (1, head)
    assert "asserts an exact result" in ran.text
    assert "--unproved" in ran.text

    folder.edit("tests/test_new.py", "fee.capped(100)", CAPS_PY[0])
    assert evidence(folder) | {"reason": ""} == {
        "passed": 3,
        "skipped": 0,
        "acceptance": "self-written",
        "proof": "proved",
        "reason": "",
        "advice": "",
        "never_run": [],
        "only_tests_use": ["capped"],
        "unwritten": [],
    }


@pytest.mark.parametrize("route", [("verify", "--gate", "--base", "main"), ("land", "T1")])
def test_a_hollow_acceptance_of_the_tasks_own_is_red_by_default_on_a_branch_too(folder, route):
    start(folder, "py")
    folder.ok("task", "add", "Cap", "--acceptance", "test:tests/test_new.py")
    folder.commit(message="Queue")
    worktree = folder.worktree()
    write(worktree, py(CAP_PY, *CAPS_PY)[2])
    worktree.finish()
    worktree.commit({"tests/test_new.py": "def test_new():\n    assert True\n"})

    said = (folder if route[0] == "land" else worktree).fails(*route)

    assert "passes on the old code, and with `capped` emptied" in said


def test_unproved_asks_a_person_whose_approval_counts_in_ci_too(folder):
    work_on(folder, UNTESTED, proof="require", guard="report")
    base = folder.head
    assert "--unproved needs --done" in folder.fails("session", "end", "--summary", "x", "--unproved", "y")  # fmt: skip

    held = folder.done("--unproved", "Only a person can see it")
    assert held.code == 3
    assert "Only a person can see it" in held.text

    folder.ok("approve", typed="y\n")
    assert "- Unproved: Only a person can see it" in folder.read("LOG.md")
    assert folder.json("verify", "--gate", "--base", base)["status"] == "ok"
    folder.edit("LOG.md", "approved by", "seen by")
    assert "without approval" in folder.fails("verify", "--gate", "--base", base)


def test_optional_proof_counts_as_it_stood_at_the_claim(folder):
    work_on(folder, UNTESTED, "--proof", "optional", proof="require")
    assert "Proof: optional" in folder.ok("task", "show", "T1")
    assert "unproved" not in folder.finish().split("\n")[0]

    folder.ok("task", "add", "More")
    folder.ok("claim", "T2")
    assert "as it stood at the claim" in folder.ok("task", "edit", "T2", "--proof", "optional")
    assert folder.done(task="T002").code == 1


def test_the_work_cannot_turn_the_proof_off_for_itself(folder):
    work_on(folder, SMOKE_TEST, proof="require", guard="report")
    folder.configure(commit=False, gate={"proof": "off"})

    assert "The work is unproved" in folder.done().text


def test_off_skips_all_three_checks(folder):
    found = evidence(work_on(folder, BENT["a special case"][0], proof="off"))

    assert (found["proof"], found["reason"]) == ("unknown", "gate.proof is off")


def test_bent_source_is_held_in_an_unfinished_handoff_too(folder):
    work_on(folder, BENT["a special case"][0])

    said = folder.fails("session", "end", "--summary", "Part", code=3)

    assert "src/fee.py:6 singles out the very input" in said
    assert "`if days == 100:`" in said


@slow
@pytest.mark.anyio
async def test_over_mcp_required_proof_is_red_and_has_the_same_way_out(folder):
    work_on(folder, UNTESTED, proof="require")
    end = {"done_task": "T1", "summary": "Cap"}

    async with connect(folder.path) as agent:
        red = await agent.fails("relay_session_end", **end)
        held = await agent.fails("relay_session_end", **end, unproved="Only by eye")

    assert "`capped` emptied" in red
    assert "offered without proof: Only by eye" in held


def test_ci_grades_a_branch_in_its_annotations_and_summary(folder, monkeypatch):
    work_on(folder, SMOKE_TEST, proof="report")
    base = folder.head
    folder.finish()
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(folder.path.parent / "summary.md"))

    log = folder.ok("verify", "--gate", "--base", base, "--format", "github")

    assert "::warning title=relay proof::Unproved: tests/test_new.py::test_new" in log
    assert "- Unproved: tests/test_new.py::test_new" in folder.read("../summary.md")


def test_land_grades_the_merge_without_running_anything_again(folder):
    PYTHON.start(folder, claim=False, gate={"proof": "require"})
    worktree = folder.worktree()
    worktree.write(PYTHON.solution)
    assert evidence(worktree)["acceptance"] == "inherited"
    runs = set((folder / ".relay/run/logs").iterdir())

    assert folder.json("land", "T1")["evidence"]["proof"] == "proved"
    assert set((folder / ".relay/run/logs").iterdir()) == runs


def test_with_no_tests_the_grade_is_unknown(begun):
    found = evidence(begun)

    assert (found["proof"], found["reason"]) == ("unknown", "there are no tests")


def test_an_earlier_receipt_is_shown_to_have_no_proof(begun):
    begun.finish()
    begun.edit("LOG.md", " | proof unknown", "")

    assert Receipt.parse("3 passed, 0 skipped | acceptance inherited").evidence.proof is None
    assert "No proof was recorded" in begun.ok("session", "start")
    assert "no proof recorded" in begun.read(begun.json("board")["path"])
