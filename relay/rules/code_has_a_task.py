import re
from collections.abc import Iterator

from relay.rules.finding import CannotCheck, Finding, Subject
from relay.state import layout
from relay.state.queue import Queue

_SQUASHED = re.compile(r"\(#\d+\)$|^Squashed commit of the following")


def check(subject: Subject) -> Iterator[Finding]:
    """The latest commit that changed code belongs to a task"""
    project, repo = subject.project, subject.history()
    roots = [f":(literal){root}" for root in project.manifest.code_roots]
    latest = repo.log("-1", "--no-merges", "--full-diff", "HEAD", "--", *roots, paths=True)
    if not roots or not latest:
        raise CannotCheck("no commit has changed code yet")
    commit, onboarded = latest[0], project.manifest.onboarded_at
    claimed = any(not claim.expired for claim in Queue(subject.require_checkout()).claims.values())
    if claimed or any(map(layout.is_bookkeeping, commit.paths)):
        return
    if repo.log("-1", f"{commit.id}..HEAD", "--", layout.LOG, layout.PENDING):
        return  # A commit on the way, which a later handoff covers.
    if onboarded and commit.time <= onboarded.timestamp():
        raise CannotCheck("no commit has changed code since onboarding")
    if _SQUASHED.search(commit.subject):
        raise CannotCheck(f"{commit.id[:7]} is a squash merge, which hides how the work was done")
    yield Finding(
        next(filter(subject.is_code, commit.paths), layout.TASKS),
        1,
        f"{commit.id[:7]} changed code with no task claimed and no handoff",
        'Claim a task, or record it with `relay session end --maintenance --summary "…"`.',
    )
