"""Refuse changes to paths that another claim owns, or that the manifest's rules reserve."""

from collections.abc import Iterator

from relay.documents.globs import matcher
from relay.gate.candidate import Author, Candidate
from relay.gate.receipt import Receipt
from relay.gate.verdict import CheckResult, Failure
from relay.lifecycle.ownership import other_claims
from relay.lifecycle.queue import Queue
from relay.state.claims import Claim
from relay.workspace.repo import Change, Repo


def check(candidate: Candidate, receipt: Receipt) -> CheckResult:
    baseline, author = candidate.baseline, candidate.author
    if baseline is None:
        return CheckResult()
    others: list[Claim] = []
    if author:
        own_task = author.claim.task if author.claim else None
        others = other_claims(Queue(candidate.checkout), own_task)
    breaches: list[str] = []
    for change in baseline.changes:
        if candidate.project.is_document(change.path):
            continue
        rules = _rules_for(candidate, change.path)
        if author and (author.paths is None or change.path in author.paths):
            breaches += _not_the_authors(candidate, author, others, change.path, rules)
        if "append_only" in rules and not _only_adds_lines(baseline.stage, change):
            breaches.append(f"{change.path} is append_only, and lines that were there have changed")
    if not breaches:
        return CheckResult()
    fix = "Undo those changes, or leave them out with --exclude."
    return CheckResult(failure=Failure(reasons=tuple(breaches[:5]), fix=fix), refused=True)


def _rules_for(candidate: Candidate, path: str) -> set[str]:
    entries = candidate.inherited_manifest.ownership
    return {entry.rule for entry in entries if matcher((entry.path,))(path)}


def _not_the_authors(
    candidate: Candidate, author: Author, others: list[Claim], path: str, rules: set[str]
) -> Iterator[str]:
    for claim in others:
        if matcher(claim.owns)(path):
            yield f"{path} is owned by {claim.model}, for {claim.task}"
            break
    owns_it = author.claim is not None and matcher(author.claim.owns)(path)
    if "exclusive" in rules and not owns_it:
        yield f"{path} is exclusive: first run `relay claim --resume --owns {path}`"
    coordinator = candidate.inherited_manifest.coordinator
    if "coordinator_only" in rules and not (coordinator and author.model == coordinator):
        yield f"{path} is coordinator_only: for {coordinator or 'nobody yet'}"


def _only_adds_lines(repo: Repo, change: Change) -> bool:
    if change.deleted:
        return False
    old, new = repo.versions(change)
    # `in` consumes an iterator, so each old line must come after the one before it.
    remaining = iter(new.splitlines())
    return all(line in remaining for line in old.splitlines())
