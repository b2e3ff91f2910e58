"""What `session end` refuses beside the gate, because no commit of it could be the work."""

import os
import shlex
from pathlib import Path

from relay.documents.globs import matcher
from relay.engines.branches.merge import has_markers
from relay.engines.session import detached_head
from relay.engines.session.context import HandoffContext
from relay.engines.session.handoff import WAY_OUT
from relay.errors import Refused
from relay.gate.baseline import Baseline
from relay.gate.candidate import Candidate
from relay.gate.selection import ALREADY_DIRTY, IN_A_SUBMODULE
from relay.gate.verdict import Verdict
from relay.state.survey import is_source
from relay.wording import first_few
from relay.workspace.repo import LINK


def require_able_to_commit(context: HandoffContext) -> None:
    """Now, and not once the tests have taken their time."""
    project = context.project
    if project.repo and project.manifest.auto_commit:
        project.repo.require_writable()
        detached_head.require_free_branch(context)


def require_no_conflicts(candidate: Candidate) -> None:
    status = candidate.snapshot.status
    if status and status.unmerged:
        raise Refused(
            f"git lists an unresolved conflict in {first_few(status.unmerged)}.",
            f"Resolve it, run `git add -- {shlex.join(status.unmerged[:20])}`, then repeat the "
            f"command. {WAY_OUT}",
        )


def require_no_conflict_markers(context: HandoffContext, candidate: Candidate) -> None:
    """git's index does not know of the conflicts that `relay run` leaves for an agent."""
    marked = [path for path in context.work.conflicts if has_markers(candidate.project.raw(path))]
    if marked:
        raise Refused(
            f"There are still conflict markers in {first_few(marked)}.",
            f"Resolve each conflict, then repeat the command. {WAY_OUT}",
        )


def require_no_links_into_the_worktree(candidate: Candidate) -> None:
    """Such a link passes every test, and dangles once the worktree is removed."""
    checkout, baseline = candidate.checkout.checkout, candidate.baseline
    if baseline is None or checkout is None or not checkout.is_linked:
        return
    for change in baseline.changes:
        if change.new_mode == LINK:
            (target,) = baseline.stage.blobs([change.new_blob])
            if Path(os.fsdecode(target)).is_relative_to(checkout.top):
                raise Refused(
                    f"{change.path} is a link to an absolute path in this worktree.",
                    f"Make it a relative link, then repeat the command. {WAY_OUT}",
                )


def require_some_work(context: HandoffContext, candidate: Candidate) -> None:
    """Refuse a finish whose code would all be left out of the commit."""
    if context.handoff.done and candidate.baseline:
        _require_work_outside_submodules(context, candidate, candidate.baseline)
        _require_code_of_its_own(candidate, candidate.baseline)


def require_proved(verdict: Verdict) -> None:
    """Where nobody has said that the task is done, green tests alone do not say it either."""
    proof = verdict.receipt.proof
    if proof is None or proof.grade != "proved":
        reasons = [hold.reason for hold in verdict.holds] or [proof.reason if proof else ""]
        raise Refused(
            f"The tests do not prove that the task is done: {'; '.join(reasons)}.",
            f"Finish it, and hand it over yourself. {WAY_OUT}",
        )


def _require_work_outside_submodules(
    context: HandoffContext, candidate: Candidate, baseline: Baseline
) -> None:
    is_excluded = matcher(tuple(context.handoff.exclude))
    submodules = [path for path in _left_out(candidate, IN_A_SUBMODULE) if not is_excluded(path)]
    if submodules and all(candidate.project.is_document(path) for path in baseline.changed):
        raise Refused(
            f"The commit would hold no work: the edits inside {first_few(submodules)} are not "
            "committed in that submodule.",
            "Commit them there, then repeat the command. If they are not yours, name the "
            "submodule with --exclude.",
        )


def _require_code_of_its_own(candidate: Candidate, baseline: Baseline) -> None:
    earlier_code = [path for path in _left_out(candidate, ALREADY_DIRTY) if is_source(path)]
    if not earlier_code:
        return
    for path in baseline.changed:
        is_about_tests = candidate.protection.kind(path) is not None
        if is_source(path) and not is_about_tests:
            return
    raise Refused(
        f"The commit would hold no code: {first_few(earlier_code)} had already been changed when "
        "the work began, so relay takes that for someone else's.",
        "If it is yours, add --all. If it is not, name it with --exclude.",
    )


def _left_out(candidate: Candidate, wanted_reason: str) -> list[str]:
    return [path for path, reason in candidate.snapshot.left_out.items() if reason == wanted_reason]
