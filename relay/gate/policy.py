"""Which holds need a person. Every route asks this one policy."""

from collections.abc import Iterable
from dataclasses import dataclass

from relay.gate.receipt import Approval
from relay.gate.verdict import Hold
from relay.state.run_records import ApprovedChange


@dataclass(frozen=True)
class Policy:
    """What has been approved, and how strict the project is about the rest."""

    # `gate.guard` in the baseline's manifest: "hold", or "report" to let most holds through.
    guard: str
    approvals: tuple[Approval, ...] = ()
    # What was approved before the work moved to a newer base.
    earlier: tuple[ApprovedChange, ...] = ()
    # Files that were committed by hand after the last handoff, and so after any approval.
    changed_by_hand: frozenset[str] = frozenset()
    # In CI a hold does not fail the build, so the tests must still run.
    may_stop_early: bool = True

    def open_holds(self, holds: Iterable[Hold]) -> tuple[Hold, ...]:
        return tuple(hold for hold in holds if self.needs_a_person(hold))

    def needs_a_person(self, hold: Hold) -> bool:
        if self.is_approved(hold):
            return False
        return hold.always_needs_a_person or self.guard == "hold"

    def is_approved(self, hold: Hold) -> bool:
        if hold.allowed_by:
            return True
        if not self.changed_by_hand.isdisjoint(hold.paths):
            return False
        unapproved = set(hold.subjects)
        for approval in self.approvals:
            if hold.reason in approval.reasons or _covers_by_format_1(approval, hold):
                return True
            unapproved -= set(approval.subjects)
        return bool(hold.subjects) and len(unapproved) <= hold.spare_subjects


def _covers_by_format_1(approval: Approval, hold: Hold) -> bool:
    """Such a receipt lists at most five reasons, so only a grave hold must be among them."""
    if approval.listed_in_format_1 is None:
        return False
    return not hold.grave or approval.lists(hold.reason)
