"""The gate's evidence, as a value that prints itself into the log and can be read back.

214 passed, 0 skipped | acceptance inherited | tree 3f2a9c1 | base 9be01d4 | proof proved
"""

import re
from dataclasses import dataclass, replace
from typing import Literal, get_args

from relay.documents.log import LogEntry
from relay.wording import first_few

# Who wrote the test that the task's acceptance names: an earlier session, this one, or nobody.
AcceptanceOrigin = Literal["inherited", "self-written", "unchecked"]

ProofGrade = Literal["proved", "exercised", "unproved", "unknown"]

NO_PROOF = "no proof recorded"
NO_TESTS = "no tests: rules only"
NO_CODE_CHANGED = "no code changed"
ONLY_DOCUMENTS = "nothing to test: only protocol files changed"

# The label under which each list of names is printed, by the receipt's field.
_LABELS = {
    "exit_code_only": "exit code only",
    "checks": "checks",
    "tolerated": "tolerated",
    "flaky": "flaky",
    "tests_changed": "tests changed",
    "never_run": "never run",
    "only_tests_use": "no product code uses",
    "unwritten": "unwritten",
    "listed": "listed",
}
_FACTS = ("never_run", "only_tests_use", "unwritten")
_ACCEPTANCE_IN_WORDS = {
    "inherited": "its acceptance test was there before the work",
    "self-written": "it wrote its own acceptance test",
    "unchecked": "no acceptance test was checked",
}
_COUNTS = re.compile(r"(\d+) passed, (\d+) skipped")
_SHORT_ID = 7
_LONGEST_NAME = 200


@dataclass(frozen=True)
class Approval:
    """A person has accepted certain holds, having seen a certain tree."""

    by: str
    tree: str = ""
    # What was accepted, each named by `verdict.subject`. This is what the receipt records.
    subjects: tuple[str, ...] = ()
    # The reasons that the person has just been shown, while the handoff is being completed.
    reasons: tuple[str, ...] = ()
    # A receipt of format 1 has no subjects, only the reasons that it listed, run together.
    listed_in_format_1: str | None = None

    def lists(self, reason: str) -> bool:
        return _on_one_line(reason[:_LONGEST_NAME]) in (self.listed_in_format_1 or "")


@dataclass(frozen=True)
class Proof:
    """How far the tests show the work. `advice` says what would prove it, if an agent should."""

    grade: ProofGrade
    reason: str = ""
    advice: str = ""
    no_code_changed: bool = False
    # Whether the tests pass with the code emptied, and never found the old code wrong.
    is_hollow: bool = False


@dataclass(frozen=True)
class Evidence:
    """A receipt as JSON gives it. `proof` is None where the work was not graded."""

    passed: int
    skipped: int
    acceptance: AcceptanceOrigin
    proof: ProofGrade | None
    reason: str = ""
    advice: str = ""
    never_run: tuple[str, ...] = ()
    only_tests_use: tuple[str, ...] = ()
    unwritten: tuple[str, ...] = ()


@dataclass(frozen=True)
class Receipt:
    """The evidence of a verdict, as it goes in the log.

    Printing keeps five names of each list and seven digits of each id.
    """

    passed: int = 0
    skipped: int = 0
    # Why no test ran, if none did.
    untested: str = ""
    acceptance: AcceptanceOrigin = "unchecked"
    # Whether a person is asked about a rewritten acceptance. It is not printed.
    acceptance_is_held: bool = False
    # The tree that was judged, less TASKS and LOG; and the commit whose tests it inherited.
    tree: str = ""
    base: str = ""
    # The suites that report no single tests.
    exit_code_only: tuple[str, ...] = ()
    # The linters and type checkers that passed.
    checks: tuple[str, ...] = ()
    # Failing tests that are known failures, or the acceptance of an unfinished task.
    tolerated: tuple[str, ...] = ()
    flaky: tuple[str, ...] = ()
    tests_changed: tuple[str, ...] = ()
    # New functions that no test ran, and those that no product code mentions.
    never_run: tuple[str, ...] = ()
    only_tests_use: tuple[str, ...] = ()
    # Added TODO comments and "not implemented" branches, each after its place.
    unwritten: tuple[str, ...] = ()
    # Changed settings and new top-level entries that need no person, and holds that were
    # approved or only reported.
    listed: tuple[str, ...] = ()
    approval: Approval | None = None
    # None for a handoff that finishes no task, and in the receipts of an earlier relay.
    proof: Proof | None = None

    @property
    def evidence(self) -> Evidence:
        counts = self.passed, self.skipped, self.acceptance
        if self.proof is None:
            return Evidence(*counts, proof=None, reason=NO_PROOF)
        facts = {field: getattr(self, field) for field in _FACTS}
        return Evidence(*counts, self.proof.grade, self.proof.reason, self.proof.advice, **facts)

    @property
    def facts_in_words(self) -> tuple[str, ...]:
        """Return a line for each kind of fact about the new code."""
        lists = {_LABELS[field].capitalize(): getattr(self, field) for field in _FACTS}
        return tuple(f"{label}: {', '.join(names)}" for label, names in lists.items() if names)

    @property
    def in_words(self) -> str:
        """Return the receipt as sentences for a person, with no ids."""
        tests = "test" if self.passed == 1 else "tests"
        sentences = [self.untested or f"{self.passed:,} {tests} passed, {self.skipped:,} skipped"]
        if self.exit_code_only and not self.passed:
            sentences = ["the suites passed"]
        sentences.append(_ACCEPTANCE_IN_WORDS[self.acceptance])
        for field, label in _LABELS.items():
            if field not in ("listed", *_FACTS) and (names := getattr(self, field)):
                sentences.append(f"{label}: {', '.join(names)}")
        return "; ".join(sentences)

    def __str__(self) -> str:
        parts = [self._headline(), f"acceptance {self.acceptance}"]
        if self.tree:
            parts.append(f"tree {self.tree[:_SHORT_ID]}")
        if self.base:
            parts.append(f"base {self.base[:_SHORT_ID]}")
        if self.proof:
            parts.append(f"proof {self.proof.grade}")
        if self.proof and self.proof.no_code_changed:
            parts.append(NO_CODE_CHANGED)
        for field, label in _LABELS.items():
            if names := getattr(self, field):
                parts.append(f"{label}: {first_few(names)}")
        if self.approval:
            if self.approval.subjects:
                parts.append(f"approval {' '.join(self.approval.subjects)}")
            parts.append(f"approved by {self.approval.by}")
        return " | ".join(_on_one_line(part) for part in parts)

    @classmethod
    def of(cls, entry: LogEntry) -> "Receipt":
        """Read a log entry's receipt, with the reason for its proof from the line that holds it."""
        receipt = cls.parse(entry.receipt)
        if receipt.proof is None:
            return receipt
        return replace(receipt, proof=replace(receipt.proof, reason=entry.value("proof")))

    @classmethod
    def parse(cls, text: str) -> "Receipt":
        """Read a printed receipt. Parts that this version does not know are passed over."""
        headline, *parts = text.split(" | ")
        receipt = cls(
            acceptance=_acceptance_origin(_after("acceptance ", parts)),
            tree=_after("tree ", parts),
            base=_after("base ", parts),
            exit_code_only=_names("exit_code_only", parts),
            checks=_names("checks", parts),
            tolerated=_names("tolerated", parts),
            flaky=_names("flaky", parts),
            tests_changed=_names("tests_changed", parts),
            never_run=_names("never_run", parts),
            only_tests_use=_names("only_tests_use", parts),
            unwritten=_names("unwritten", parts),
            listed=_names("listed", parts),
            approval=_approval(parts),
            proof=_proof(parts),
        )
        if counts := _COUNTS.fullmatch(headline):
            return replace(receipt, passed=int(counts[1]), skipped=int(counts[2]))
        if headline != "passed":
            return replace(receipt, untested=headline)
        return receipt

    def _headline(self) -> str:
        if self.untested:
            return self.untested
        if self.exit_code_only and not self.passed:
            return "passed"
        return f"{self.passed} passed, {self.skipped} skipped"


def without_ids(printed: str) -> str:
    """A printed receipt less its trees and subjects, which tell a reader nothing."""
    return re.sub(r" \| (tree|base|approval) [0-9a-f ]+(?= \||$)", "", printed)


def _on_one_line(text: str) -> str:
    """Return a text without line ends and bars, so that it cannot start a part of its own."""
    return " ".join(text.replace("|", "¦").split())


def _after(prefix: str, parts: list[str]) -> str:
    for part in parts:
        if part.startswith(prefix):
            return part.removeprefix(prefix)
    return ""


def _names(field: str, parts: list[str]) -> tuple[str, ...]:
    if names := _after(f"{_LABELS[field]}: ", parts):
        return tuple(names.split(", "))
    return ()


def _acceptance_origin(word: str) -> AcceptanceOrigin:
    origins: tuple[AcceptanceOrigin, ...] = get_args(AcceptanceOrigin)
    for origin in origins:
        if origin == word:
            return origin
    return "unchecked"


def _proof(parts: list[str]) -> Proof | None:
    grades: tuple[ProofGrade, ...] = get_args(ProofGrade)
    for grade in grades:
        if grade == _after("proof ", parts):
            return Proof(grade, no_code_changed=NO_CODE_CHANGED in parts)
    return None


def _approval(parts: list[str]) -> Approval | None:
    by, tree = _after("approved by ", parts), _after("tree ", parts)
    if not by:
        return None
    if subjects := _after("approval ", parts):
        return Approval(by=by, tree=tree, subjects=tuple(subjects.split()))
    return Approval(by=by, tree=tree, listed_in_format_1=_after("listed: ", parts))
