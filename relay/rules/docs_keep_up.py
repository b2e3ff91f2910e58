"""R6: the docs change along with the code."""

from collections.abc import Iterator

from relay.documents.globs import is_under
from relay.rules.finding import CannotCheck, Finding, Subject
from relay.state import layout

_RECENT_COMMITS = 20


def check(subject: Subject) -> Iterator[Finding]:
    """The docs have not stood still while the code changed"""
    commits = subject.history().log(f"-{_RECENT_COMMITS}", "HEAD", "--", ".", paths=True)
    if len(commits) < _RECENT_COMMITS:
        raise CannotCheck(f"there are fewer than {_RECENT_COMMITS} commits")
    changed: set[str] = set()
    for commit in commits:
        changed.update(commit.paths)

    docs = (*subject.project.manifest.docs_roots, "README.md", "README.rst", layout.SPEC)
    for root in docs:
        if any(is_under(path, root) for path in changed):
            return

    if any(map(subject.is_code, changed)):
        yield Finding(
            file=docs[0],
            line=1,
            message=f"code changed over the last {_RECENT_COMMITS} commits, and no document did",
            fix="Check that the docs still describe the code.",
        )
