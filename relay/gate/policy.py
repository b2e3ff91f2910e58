"""Which holds need a person. Every route asks this one policy."""

from collections.abc import Iterable
from dataclasses import dataclass

from relay.gate.receipt import Approval
from relay.gate.verdict import Hold


@dataclass(frozen=True)
class Policy:
    """What has been approved, and how strict the project is about the rest."""

    # `gate.guard` in the baseline's manifest: "hold", or "report" to let most holds through.
    guard: str
    approvals: tuple[Approval, ...] = ()
    # Files that were committed by hand after the last handoff, and so after any approval.
    changed_by_hand: frozenset[str] = frozenset()
    # In CI a hold does not fail the build, so the tests must still run.
    stops_when_urgent: bool = True

    def open_holds(self, holds: Iterable[Hold]) -> tuple[Hold, ...]:
        return tuple(hold for hold in holds if self.needs_a_person(hold))

    def needs_a_person(self, hold: Hold) -> bool:
        if self.is_approved(hold):
            return False
        return hold.firm or self.guard == "hold"

    def is_approved(self, hold: Hold) -> bool:
        if not self.changed_by_hand.isdisjoint(hold.paths):
            return False
        approved_subjects: set[str] = set()
        for approval in self.approvals:
            if approval.names_reason(hold.reason):
                return True
            approved_subjects.update(approval.subjects)
        return bool(hold.subjects) and approved_subjects.issuperset(hold.subjects)
