"""What an approval covers when its branch is judged again."""

import pytest
from finish_cases import FEE
from projects import PYTHON
from support import TOKEN, posix_only

pytestmark = posix_only


@pytest.fixture
def approved(project):
    """A worktree whose task was held for a protected file, and then approved."""
    project.configure(protectedPaths=["src/a", "src/b"])
    project.ok("task", "add", "One")
    project.commit()
    tree = project.worktree()
    tree.write({"src/a": "approved"})
    assert tree.done().code == 3
    tree.ok("approve", "--no-land", typed="y\n")
    return tree


@pytest.mark.parametrize(
    ("files", "named"),
    [
        ({"src/key.py": TOKEN}, "src/key.py:1 holds"),
        ({"src/b": "never shown"}, "src/b changed"),
        ({"src/a": "never shown"}, "src/a changed"),
    ],
)
def test_an_approval_waives_no_later_hold(project, approved, files, named):
    approved.commit(files)

    assert named in project.fails("land", "T1", code=3)


def test_an_approval_does_not_let_a_branch_choose_its_suites_in_ci(project, approved):
    project.configure(gate={"suites": [{"command": ["false"]}]})
    approved.git("merge", "-q", "main")
    approved.configure(gate={"suites": [{"command": ["true"]}]})

    assert approved.json("verify", "--gate", "--base", "main")["status"] == "red"


@pytest.mark.slow
def test_an_approval_holds_after_more_work_and_a_merge(folder):
    shop = PYTHON.start(folder, claim=False)
    tree = shop.worktree()
    tree.write({"src/fee.py": PYTHON.solution["src/fee.py"].replace("20", "25")})
    tree.edit(FEE, "60", "75")
    assert tree.done().code == 3
    tree.ok("approve", "--no-land", typed="y\n")
    tree.append(FEE, "\n\ndef test_more():\n    assert fee(1) == 25\n")
    tree.ok("session", "end", "--maintenance", "--summary", "One more test")
    shop.commit({"src/other.py": ""})

    assert "approved by Tester" in shop.ok("land", "T1")


@pytest.mark.slow
def test_a_test_that_was_approved_cannot_then_be_gutted_by_hand(folder):
    shop = PYTHON.start(folder, claim=False)
    tree = shop.worktree()
    tree.write({"tests/cap.txt": "2000"})
    assert tree.done().code == 3
    tree.ok("approve", "--no-land", typed="y\n")
    tree.commit({"tests/test_cap.py": "def test_cap():\n    pass\n"})

    shop.fails("land", "T1", code=3)


def test_an_approval_of_format_1_still_lands_but_covers_no_new_secret(project, approved):
    log = approved.read("LOG.md")
    receipt = [part for part in log.split(" | ") if not part.startswith("approval ")]
    approved.commit({"LOG.md": " | ".join(receipt)})
    project.ok("land", "T1")
    project.git("reset", "-q", "--hard", "ORIG_HEAD")

    approved.commit({"src/key.py": TOKEN})
    project.fails("land", "T1", code=3)


def approve_handoff(tree, files, *flags):
    tree.write(files)
    tree.fails("session", "end", "--summary", str(files), *(flags or ["--maintenance"]), code=3)
    tree.ok("approve", "--no-land", typed="y\n")


@pytest.fixture
def by_exit_code(project):
    """A worktree of a project whose tests are scripts, with T001's change of tests/a approved."""
    project.commit({"src/v": "a b", "tests/a": "grep -q a src/v", "tests/b": "grep -q b src/v"})
    project.configure(gate={"suites": [{"command": ["sh", "-c", "sh tests/a && sh tests/b"]}]})
    project.ok("task", "add", "One")
    project.ok("task", "add", "Two", "--acceptance", "test:tests/b")
    project.commit()
    tree = project.worktree()
    approve_handoff(tree, {"src/v": "b", "tests/a": ""}, "--done", "T1")
    return tree


def test_approving_one_failure_of_a_suite_waives_no_other(by_exit_code):
    by_exit_code.edit("TASKS.md", "[ ] T002", "[x] T002")
    by_exit_code.commit({"src/v": "", "tests/b": ""})

    assert "T002 is marked done" in by_exit_code.fails("verify", "--gate", "--base", "main")


def test_approvals_on_one_branch_add_up(project, by_exit_code):
    approve_handoff(by_exit_code, {"src/v": "", "tests/b": ""})

    project.ok("land", "T1")


def test_an_approved_deletion_lands_beside_a_renamed_test(folder):
    shop = PYTHON.start(folder, claim=False)
    tree = shop.worktree()
    fewer = tree.read(FEE).replace("test_not_late", "not_late")
    approve_handoff(tree, {**PYTHON.solution, FEE: fewer}, "--done", "T1")
    tree.edit(FEE, "test_by_day", "test_daily")
    tree.ok("session", "end", "--maintenance", "--summary", "Rename")

    shop.ok("land", "T1")


@pytest.mark.parametrize("merges_first", [False, True])
def test_an_approved_edit_lands_beside_anothers_in_the_same_file(project, merges_first):
    lines = "".join(f"{number}\n" for number in range(20))
    project.configure(protectedPaths=["src/a"])
    project.ok("task", "add", "One")
    project.commit({"src/a": lines})
    tree = project.worktree()
    approve_handoff(tree, {"src/a": f"first\n{lines}"}, "--done", "T1")
    project.commit({"src/a": f"{lines}last\n"})
    if merges_first:
        tree.git("merge", "-q", "main")

    project.ok("land", "T1")
