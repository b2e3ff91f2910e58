"""What a check finds, and what the gate concludes from all of them."""

from dataclasses import dataclass
from typing import Literal

from relay.gate.receipt import Receipt
from relay.state.run_records import HoldKind
from relay.workspace import files

Status = Literal["ok", "red", "refused", "held"]


@dataclass(frozen=True)
class Failure:
    """Why the gate is red, or refuses. The agent can mend this, and no approval lifts it."""

    reasons: tuple[str, ...]
    fix: str
    tests: tuple[str, ...] = ()
    excerpt: str = ""
    log: str = ""


@dataclass(frozen=True)
class Hold:
    """A change that may be right, but only a person can say so."""

    reason: str
    # The files whose diff the person is shown.
    paths: tuple[str, ...] = ()
    # The tasks that are claimed as done, although their inherited acceptance fails or they
    # are offered without proof.
    disproves: tuple[str, ...] = ()
    # Set for a secret, bent source, and a change that would later let an unfinished task through.
    grave: bool = False
    # Exactly what an approval would cover, such as each failing test. See `subject`.
    subjects: tuple[str, ...] = ()
    # How many of those may stay unapproved, as when some of the missing tests were only renamed.
    spare_subjects: int = 0
    # Where in the first of the `paths` to look.
    line: int = 1
    # The inherited tests that it is about, and who allowed in advance that they change.
    tests: tuple[str, ...] = ()
    allowed_by: str = ""
    kind: HoldKind = "other"
    # The file, if it is held for a secret.
    secret_in: str = ""

    @property
    def always_needs_a_person(self) -> bool:
        """Whether it holds even with `guard: report`."""
        return self.grave or bool(self.disproves)


def paths_of(holds: tuple[Hold, ...]) -> list[str]:
    """Return the files that some holds are about, each once."""
    return list(dict.fromkeys(path for hold in holds for path in hold.paths))


def subject(*facts: object) -> str:
    """A short name for one thing that can be approved, such as a file with a certain content.

    Unlike a hold's reason, it stays the same when the branch is later judged from another base.
    """
    return files.digest(*facts)[:8]


@dataclass(frozen=True)
class CheckResult:
    """What one check found. With nothing set, it found nothing wrong."""

    receipt: Receipt | None = None
    failure: Failure | None = None
    # The failure is a change that is not allowed, as opposed to one that does not work.
    refused: bool = False
    holds: tuple[Hold, ...] = ()
    # If one of its holds needs a person, the later checks wait until that is settled.
    stops_before_tests: bool = False
    notices: tuple[str, ...] = ()


@dataclass(frozen=True)
class Verdict:
    """The gate's conclusion. `open_holds` are those of the `holds` that still need a person."""

    receipt: Receipt
    failure: Failure | None
    refused: bool
    holds: tuple[Hold, ...]
    open_holds: tuple[Hold, ...]
    notices: tuple[str, ...]

    @property
    def status(self) -> Status:
        if self.refused:
            return "refused"
        if self.failure:
            return "red"
        if self.open_holds:
            return "held"
        return "ok"
