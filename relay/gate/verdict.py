"""What the gate concludes, and the receipt that records it."""

from dataclasses import dataclass, field

from relay.wording import first_few

INHERITED, SELF_WRITTEN, UNCHECKED = "inherited", "self-written", "unchecked"


@dataclass(frozen=True)
class Hold:
    """A change that needs a person.

    `disproves` are the finished tasks whose inherited acceptance fails. A secret is `grave`, and
    so is a change that would later let an unfinished task through.
    """

    reason: str
    paths: tuple[str, ...] = ()
    disproves: tuple[str, ...] = ()
    grave: bool = False

    @property
    def firm(self) -> bool:
        """Whether it holds even with `guard: report`."""
        return self.grave or bool(self.disproves)


@dataclass(frozen=True)
class Failure:
    """Why the gate is red."""

    reasons: tuple[str, ...]
    fix: str
    tests: tuple[str, ...] = ()
    excerpt: str = ""
    log: str = ""


@dataclass
class Evidence:
    """What the gate saw, gathered as it goes."""

    passed: int = 0
    skipped: int = 0
    untested: str = ""
    exit_code_only: list[str] = field(default_factory=list)
    grade: str = UNCHECKED
    tree: str = ""
    base: str = ""
    tolerated: list[str] = field(default_factory=list)
    flaky: list[str] = field(default_factory=list)
    now_passing: list[str] = field(default_factory=list)
    tests_changed: list[str] = field(default_factory=list)
    listed: list[str] = field(default_factory=list)
    approved_by: str = ""

    def receipt(self) -> str:
        counts = f"{self.passed} passed, {self.skipped} skipped"
        if self.exit_code_only and not self.passed:
            counts = "passed"
        parts = [
            self.untested or counts,
            f"acceptance {self.grade}",
            self.tree and f"tree {self.tree[:7]}",
            self.base and f"base {self.base[:7]}",
            *(
                f"{label}: {first_few(names)}"
                for label, names in (
                    ("exit code only", self.exit_code_only),
                    ("tolerated", self.tolerated),
                    ("flaky", self.flaky),
                    ("tests changed", self.tests_changed),
                    ("listed", self.listed),
                )
                if names
            ),
            self.approved_by and f"approved by {self.approved_by}",
        ]
        return " | ".join(" ".join(part.replace("|", "¦").split()) for part in parts if part)


@dataclass(frozen=True)
class Verdict:
    evidence: Evidence
    failure: Failure | None = None
    holds: tuple[Hold, ...] = ()
