"""The paths that claims own. The gate enforces them in `gate/checks/ownership.py`."""

import re
from collections.abc import Callable, Iterator, Sequence

from relay.documents.globs import matcher
from relay.errors import Refused
from relay.lifecycle.queue import Queue
from relay.state.claims import Claim


def other_claims(queue: Queue, task: str | None) -> list[Claim]:
    """The live claims on all tasks but this one."""
    return [claim for claim in queue.claims.values() if claim.task != task and not claim.expired]


def neighbours_of(queue: Queue, task: str | None) -> list[Claim]:
    """Return the live claims on other tasks that are being worked on in this checkout."""
    here = str(queue.project.root)
    return [claim for claim in other_claims(queue, task) if claim.checkout == here]


def overlapping(queue: Queue, task: str, owns: Sequence[str]) -> Claim | None:
    """A live claim that owns a path, present or future, that these globs also match."""
    if not owns:
        return None
    rivals = [claim for claim in other_claims(queue, task) if claim.owns]
    if not rivals:
        return None
    from relay.state.survey import project_files

    existing = project_files(queue.project)
    is_ours = matcher(tuple(owns))
    for rival in rivals:
        is_theirs = matcher(rival.owns)
        for path in (*_possible_paths([*owns, *rival.owns]), *existing):
            if is_ours(path) and is_theirs(path):
                return rival
    return None


def require_no_overlap(queue: Queue, task: str, owns: Sequence[str]) -> None:
    if rival := overlapping(queue, task, owns):
        raise Refused(
            f"{', '.join(owns)} overlaps {', '.join(rival.owns)}, owned by {rival.task}.",
            "Own narrower paths, or take another task. A name with no slash matches in every "
            "folder; `/NAME` only at the top.",
        )


def sharing_a_tree(queue: Queue, own: Claim | None) -> Callable[[str], str | None] | None:
    """Return a function that says why a path is another agent's; None in an unshared tree."""
    neighbours = neighbours_of(queue, own.task if own else None)
    own_globs = own.owns if own else ()
    if not neighbours or not (own_globs or any(claim.owns for claim in neighbours)):
        return None
    # Files such as a changelog are there for every claim to add to.
    rules = queue.project.manifest.ownership
    is_shared = matcher(tuple(entry.path for entry in rules if entry.rule != "exclusive"))

    def belongs_to(path: str) -> str | None:
        for claim in neighbours:
            if matcher(claim.owns)(path):
                return f"owned by {claim.task}"
        if own_globs and not matcher(own_globs)(path) and not is_shared(path):
            return "outside the paths that your claim owns"
        return None

    return belongs_to


def _possible_paths(patterns: list[str]) -> Iterator[str]:
    """Paths on which globs could meet although no such file exists yet.

    `src/api/**` and `*.py` meet in `src/api/x.py`: one's folder with the other's file name.
    """
    globs = [pattern.removeprefix("./").strip("/") for pattern in patterns]
    for glob in globs:
        yield _example_of(glob)
        folder, _, name = glob.rpartition("/")
        if "*" not in name:  # It may name a folder itself.
            folder = glob
        for other in globs:
            yield f"{_example_of(folder)}/{_example_of(other.rpartition('/')[2])}".lstrip("/")


def _example_of(glob: str) -> str:
    """A path that the glob matches: `x` for each wildcard, and a class's first character."""
    without_wildcards = re.sub(r"\*+|\?", "x", glob)
    return re.sub(r"\[(.)[^\]]*\]", r"\1", without_wildcards)
