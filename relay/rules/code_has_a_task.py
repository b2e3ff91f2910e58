"""R5: changes to code are made under a task."""

import re
from collections.abc import Iterator

from relay.lifecycle.queue import Queue
from relay.rules.finding import CannotCheck, Finding, Subject
from relay.state import layout

# The subject that GitHub gives a squash merge, or the one that git does.
_SQUASHED = re.compile(r"\(#\d+\)$|^Squashed commit of the following")


def check(subject: Subject) -> Iterator[Finding]:
    """The latest commit that changed code belongs to a task"""
    manifest = subject.project.manifest
    repo = subject.history()
    pathspecs = [f":(literal){root}" for root in manifest.code_roots]
    # --full-diff lists all of the commit's paths, and not only those that the pathspecs match.
    commits = repo.log("-1", "--no-merges", "--full-diff", "HEAD", "--", *pathspecs, paths=True)
    if not pathspecs or not commits:
        raise CannotCheck("no commit has changed code yet")
    commit = commits[0]

    claims = Queue(subject.require_checkout()).claims.values()
    if any(not claim.expired for claim in claims):
        return  # The work is still in progress.
    if any(map(layout.is_bookkeeping, commit.paths)):
        return  # The commit is itself a handoff.
    if repo.log("-1", f"{commit.id}..HEAD", "--", layout.LOG, layout.PENDING):
        return  # A later handoff covers it.

    if manifest.onboarded_at and commit.time <= manifest.onboarded_at.timestamp():
        raise CannotCheck("no commit has changed code since onboarding")
    if _SQUASHED.search(commit.subject):
        raise CannotCheck(f"{commit.id[:7]} is a squash merge, which hides how the work was done")

    code_paths = [path for path in commit.paths if subject.is_code(path)]
    yield Finding(
        file=code_paths[0] if code_paths else layout.TASKS,
        line=1,
        message=f"{commit.id[:7]} changed code with no task claimed and no handoff",
        fix='Claim a task, or record it with `relay session end --maintenance --summary "…"`.',
    )
