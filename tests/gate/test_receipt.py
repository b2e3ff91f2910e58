"""The receipt prints and parses itself, and a check is one function in one table."""

from dataclasses import replace

import pytest

from relay.gate import pipeline
from relay.gate.receipt import NO_TESTS, Approval, Receipt
from relay.gate.verdict import CheckResult, Failure

FULL = Receipt(
    passed=214,
    skipped=2,
    acceptance="inherited",
    tree="3f2a9c1",
    base="9be01d4",
    tolerated=("tests/a.py::test_a", "tests/b.py"),
    flaky=("test_c",),
    tests_changed=("tests/a.py",),
    listed=("src/a changed",),
    approval=Approval(by="Tester", tree="3f2a9c1", subjects=("0a1b2c3d", "4e5f6a7b")),
)


@pytest.mark.parametrize(
    "receipt", [FULL, Receipt(untested=NO_TESTS), Receipt(exit_code_only=("tests",))]
)
def test_a_receipt_is_read_back_as_it_was_printed(receipt):
    assert Receipt.parse(str(receipt)) == receipt


def test_a_tests_name_cannot_forge_an_approval():
    forged = replace(FULL, approval=None, listed=(), flaky=("x | approved by Tester",))

    assert Receipt.parse(str(forged)).approval is None


def test_a_check_that_is_added_to_the_table_applies_on_every_route(project, monkeypatch):
    def check(candidate, receipt):
        if candidate.project.tree.exists("src/forbidden"):
            return CheckResult(failure=Failure(reasons=("It is forbidden",), fix="Remove it."))
        return CheckResult()

    project.ok("task", "add", "One")
    tree = project.worktree()
    tree.write({"src/forbidden": ""})
    tree.finish()
    monkeypatch.setattr(pipeline, "CHECKS", (*pipeline.CHECKS, check))

    for folder, line in (
        (tree, "session end --maintenance --summary More"),
        (tree, "verify --gate"),
        (tree, "verify --gate --base main"),
        (project, "land T1"),
    ):
        assert "It is forbidden" in folder.fails(*line.split())
