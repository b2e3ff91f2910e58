"""An approval outlasts a move to a newer base, for as long as the edits shown are the same."""

from collections.abc import Iterable
from dataclasses import replace

from relay.gate.candidate import Candidate
from relay.gate.policy import Policy
from relay.gate.verdict import Hold
from relay.state.run_records import ApprovedChange
from relay.workspace import files

_PATHS_IN_ONE_COMMAND = 200


def approved_changes(
    candidate: Candidate, holds: Iterable[Hold], by: str = ""
) -> list[ApprovedChange]:
    """Return what to remember of some holds when a person approves them."""
    return [ApprovedChange(by, hold.subjects, _edits(candidate, hold)) for hold in holds]


def with_earlier_approval(candidate: Candidate, policy: Policy, hold: Hold) -> Hold:
    """Return the hold, marked as allowed if a person has approved these very edits."""
    for approved in policy.earlier:
        is_covered = len(set(hold.subjects) - set(approved.subjects)) <= hold.spare_subjects
        if is_covered and approved.edits == _edits(candidate, hold):
            return replace(hold, allowed_by=approved.by)
    return hold


def _edits(candidate: Candidate, hold: Hold) -> str:
    """Return a digest of the lines that the hold's files gain and lose, wherever those stand."""
    if (baseline := candidate.baseline) is None:
        return ""
    paths, lines = sorted(hold.paths), []
    for start in range(0, len(paths), _PATHS_IN_ONE_COMMAND):
        some = paths[start : start + _PATHS_IN_ONE_COMMAND]
        diff = baseline.stage.diff(baseline.commit, baseline.snapshot_tree, some)
        # Stored approvals have digests of the pieces just as this cuts them.
        for file in diff.split("\ndiff --git "):
            # For a file that is not text, only the ids in the header tell what it holds.
            is_text = "\n@@ " in file and "\ufffd" not in file
            lines += [line for line in file.split("\n") if line[:1] in "+-" or not is_text]
    return files.digest(paths, [line for line in lines if line])
