"""Who may change which paths: what claims own, and the manifest's rules."""

import re
from collections.abc import Callable, Iterator, Sequence

from relay.documents.globs import matcher
from relay.errors import Refused
from relay.state.claims import Claim
from relay.state.queue import Queue
from relay.state.survey import project_files


def other_claims(queue: Queue, task: str | None) -> list[Claim]:
    return [one for one in queue.claims.values() if one.task != task and not one.expired]


def overlapping(queue: Queue, task: str, owns: Sequence[str]) -> Claim | None:
    """A live claim that owns a path, present or future, that these globs also match."""
    rivals = [claim for claim in other_claims(queue, task) if claim.owns] if owns else []
    present = project_files(queue.project) if rivals else []
    ours = matcher(tuple(owns))
    for rival in rivals:
        theirs = matcher(rival.owns)
        if any(ours(path) and theirs(path) for path in (*_examples(owns, rival.owns), *present)):
            return rival
    return None


def require_no_overlap(queue: Queue, task: str, owns: Sequence[str]) -> None:
    if rival := overlapping(queue, task, owns):
        raise Refused(
            f"{', '.join(owns)} overlaps {', '.join(rival.owns)}, owned by {rival.task}.",
            "Own narrower paths, or take another task.",
        )


def sharing_a_tree(queue: Queue, own: Claim | None) -> Callable[[str], str | None] | None:
    """Where agents work side by side in one tree: why a path is not the caller's to commit."""
    others = other_claims(queue, own.task if own else None)
    beside = [claim for claim in others if claim.checkout == str(queue.project.root)]
    if not beside or not any(claim.owns for claim in (*beside, *filter(None, [own]))):
        return None
    shared = matcher(
        tuple(one.path for one in queue.project.manifest.ownership if one.rule != "exclusive")
    )

    def belongs_to(path: str) -> str | None:
        if owner := next((claim for claim in beside if matcher(claim.owns)(path)), None):
            return f"owned by {owner.task}"
        is_outside = own and own.owns and not matcher(own.owns)(path) and not shared(path)
        return "outside the paths that your claim owns" if is_outside else None

    return belongs_to


def _examples(these: Sequence[str], those: Sequence[str]) -> Iterator[str]:
    """Paths that do not exist yet: each glob filled in, and one's folder with another's name."""
    globs = [glob.removeprefix("./").strip("/") for glob in (*these, *those)]
    for glob in globs:
        yield _filled(glob)
        folder = _filled(glob.rpartition("/")[0] if "*" in glob.rpartition("/")[2] else glob)
        yield from (f"{folder}/{_filled(other.rpartition('/')[2])}".lstrip("/") for other in globs)


def _filled(glob: str) -> str:
    return re.sub(r"\[(.)[^\]]*\]", r"\1", re.sub(r"\*+|\?", "x", glob))
