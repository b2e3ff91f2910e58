"""A hold costs a person seconds, and the agents nothing."""

import pytest
from projects import PYTHON
from support import commands_in, need

RAISED = {
    "src/fee.py": "def fee(days):\n    return min(500, max(0, days) * 25)\n",
    "tests/test_fee.py": PYTHON.files["tests/test_fee.py"].replace("60", "75"),
}
LINES = "".join(f"line {number}\n" for number in range(20))


@pytest.fixture
def held(project):
    """T001 is held for its change to the top of a protected file, and T002 is ready."""
    project.commit({"src/terms": LINES})
    project.configure(protectedPaths=["src/terms"])
    project.ok("task", "add", "One")
    project.ok("task", "add", "Two")
    project.commit()
    project.ok("claim")
    project.edit("src/terms", "line 0", "first")
    assert project.done("--dead-end", "Caching").code == 3
    return project


def test_approval_merges_the_held_work_with_what_came_since(held):
    held.ok("claim")
    assert held.read("src/terms") == LINES
    held.write({"src/two": ""})
    held.finish(task="T2")
    held.configure(protectedPaths=[])
    held.commit({"src/terms": LINES.replace("line 19", "last")})

    held.ok("approve", "T1", typed="y\n")

    assert held.read("src/terms") == LINES.replace("line 0", "first").replace("line 19", "last")
    assert (held.status(), held.dirty) == ("done", [])


@pytest.mark.parametrize("trouble", ["conflict", "red"])
def test_approval_refuses_before_it_asks_and_the_fix_works(held, trouble):
    held.ok("claim")
    if trouble == "conflict":
        held.commit({"src/terms": LINES.replace("line 0", "other")})
    else:
        held.configure(gate={"suites": [{"command": ["grep", "line 0", "src/terms"]}]})

    refusal = held.relay("approve", "T1", typed="y\n")

    assert (refusal.code, "[y/N]" in refusal.text) == (1, False)
    held.shell(commands_in(refusal.text.partition("Fix:")[2])[0].replace("…", "No"))
    assert held.json("task", "list", "--ready")["tasks"][0]["id"] == "T001"


def test_saying_no_with_a_reason_rejects_and_the_work_can_be_brought_back(held):
    assert held.relay("approve", typed="n\n\n").code == 1
    assert held.json("task", "show", "T1")["task"]["held"]

    said = held.ok("approve", typed="n\nThe terms must stay\n")

    assert (held.status(), held.read("src/terms"), held.dirty) == ("open", LINES, [])
    briefing = held.ok("session", "start")
    assert ("The terms must stay" in briefing, "Caching" in briefing) == (True, True)
    held.shell(commands_in(said)[0])
    assert held.read("src/terms").startswith("first")


def test_the_question_names_the_files_that_it_is_not_held_for(held):
    held.write({"src/extra.py": ""})
    assert held.done().code == 3

    question = held.relay("approve", typed="n\n\n").text

    assert "src/extra.py" in question
    assert "`relay review T001`" in question


def test_kept_code_that_left_the_tree_is_offered_to_the_next_claim(held):
    held.ok("claim", "T2")
    held.ok("release", "T2")
    held.ok("reject", "T1", "--keep-code", "--why", "Add a comment")
    held.ok("clean", "--confirm")

    held.shell(commands_in(held.ok("claim", "T1"))[-1])

    assert held.read("src/terms").startswith("first")


def test_rejecting_says_when_another_commit_has_swept_the_held_work_in(held):
    held.commit({"src/mine": ""})

    said = held.ok("reject", "T1", "--why", "No")

    held.shell(commands_in(said.partition("A later commit has src/terms")[2])[0])
    assert held.read("src/terms") == LINES


def test_splitting_a_held_task_keeps_its_work_and_dead_ends(held):
    said = held.ok("task", "split", "T1", "Three", "Four")
    held.ok("clean", "--confirm")

    assert held.read("src/terms") == LINES
    assert "Dead end: Caching" in held.ok("task", "show", "T3")
    held.shell(commands_in(said.partition("set aside")[2])[0])
    assert held.read("src/terms").startswith("first")


@pytest.mark.slow
def test_a_rewritten_acceptance_that_became_a_sign_off_is_graded_by_its_tests(folder):
    shop = PYTHON.start(folder)
    shop.ok("task", "edit", "T1", "--acceptance", "test:tests/test_fee.py")
    shop.write({**PYTHON.solution, **RAISED})
    assert shop.done().code == 3
    shop.ok("task", "edit", "T1", "--acceptance", "person:The price is right")

    shop.ok("approve", "T1", typed="y\n")

    assert shop.json("review")["items"][0]["proof"] == "proved"
    assert "nothing after" in shop.fails("task", "add", "Two", "--acceptance", "person:")


@pytest.mark.parametrize(
    "close",
    [
        lambda held: held.ok("task", "drop", "T1"),
        lambda held: held.ok("task", "split", "T1", "Three", "Four"),
        lambda held: held.edit("TASKS.md", "[~] T001", "[x] T001"),
        lambda held: (held.write({"src/terms": LINES}), held.finish()),
    ],
)
def test_closing_a_task_by_any_route_clears_its_hold(held, close):
    close(held)

    assert held.json("status")["attention"] == []
    assert "Nothing is waiting" in held.relay("approve", "T1", typed="y\n").text


def test_a_hold_that_was_only_reported_shows_in_the_review(project):
    project.configure(protectedPaths=["README.md"], gate={"guard": "report"})
    project.ok("task", "add", "One")
    project.ok("claim")
    project.append("README.md", "More\n")

    project.finish()

    assert "1 with a hold let through" in project.ok("status")
    assert "README.md" in project.ok("review").partition("- Only reported, not held:")[2]


def test_a_change_allowed_in_advance_is_listed_and_not_held(folder):
    shop = PYTHON.start(folder, claim=False)
    allow = ("approve", "T1", "--may-change")
    assert "at a terminal" in shop.fails(*allow, "tests/test_fee.py")
    assert "No file matches" in shop.relay(*allow, "test/fee.py", typed="y\n").text
    shop.ok(*allow, "tests/test_f*.py", typed="y\n")
    clone = shop.clone("clone")

    for one in (shop, clone):
        one.ok("claim")
        one.write(RAISED)
        one.finish()
        assert "test_by_day" in one.ok("review").partition("Tester")[2]


def test_an_allowance_covers_no_other_file(folder):
    shop = PYTHON.start(folder, claim=False)
    shop.ok("approve", "T1", "--may-change", "tests/test_cap.py", typed="y\n")
    shop.ok("claim")
    shop.write(RAISED)

    assert shop.done().code == 3


@pytest.mark.parametrize("in_an_earlier_handoff", [False, True])
def test_an_agents_own_line_allows_nothing(folder, in_an_earlier_handoff):
    shop = PYTHON.start(folder, claim=not in_an_earlier_handoff)
    shop.edit("TASKS.md", "  Acceptance:", "  May change: tests/*\n  Acceptance:")
    if in_an_earlier_handoff:
        shop.ok("session", "end", "--maintenance", "--summary", "Plan")
        shop.ok("claim")
    shop.write(RAISED)

    assert shop.done().code == 3


SAMPLES_OF_EARLIER_PRESETS = {
    "python": {
        "src/shop/__init__.py": 'def greet(name: str) -> str:\n    return f"Hello, {name}!"\n',
        "tests/test_greet.py": (
            "from shop import greet\n\n\ndef test_greets_by_name():\n"
            '    assert greet("world") == "Hello, world!"\n'
        ),
    },
    "node": {
        "src/index.js": "export const greet = (name) => `Hello, ${name}!`;\n",
        "tests/greet.test.js": (
            'import assert from "node:assert/strict";\nimport test from "node:test";\n'
            'import { greet } from "../src/index.js";\n\n'
            'test("greets by name", () => assert.equal(greet("world"), "Hello, world!"));\n'
        ),
    },
}


@pytest.mark.parametrize(
    ("preset", "files"),
    [
        (
            "python",
            {
                "src/shop/__init__.py": "def one():\n    return 1\n",
                "tests/test_greet.py": None,
                "tests/test_one.py": "from shop import one\ndef test_one():\n    assert one()\n",
            },
        ),
        ("node", {"src/index.js": "export const one = 1;\n", "tests/greet.test.js": None}),
    ],
)
@pytest.mark.slow
def test_removing_an_earlier_presets_sample_needs_nobody(folder, preset, files):
    if preset == "node":
        need("node")
        test = 'import test from "node:test";\ntest("loads", () => import("../src/index.js"));\n'
        files = {**files, "tests/one.test.js": test}
    folder.ok("init", "--preset", preset)
    folder.commit(SAMPLES_OF_EARLIER_PRESETS[preset])
    folder.ok("task", "add", "One")
    folder.ok("claim")
    folder.write(files)

    folder.finish()

    assert folder.status() == "done"


@pytest.mark.parametrize(("second", "code"), [("fee(-1) == 0", 0), ("fee(-1) <= 0", 3)])
def test_tests_may_be_folded_into_one_that_does_all_they_did(shop, second, code):
    folded = (
        f"from fee import fee\n\n\ndef test_fee():\n    assert fee(3) == 60\n    assert {second}\n"
    )
    shop.write({**PYTHON.solution, "tests/test_fee.py": folded})

    assert shop.done().code == code


def test_an_acceptance_whose_inherited_form_fails_is_not_called_inherited(shop):
    cheaper = PYTHON.solution["src/fee.py"].replace("500", "400")
    shop.write({"src/fee.py": cheaper, "tests/cap.txt": "400\n"})
    assert shop.done().code == 3

    assert "acceptance self-written" in shop.ok("approve", typed="y\n")
