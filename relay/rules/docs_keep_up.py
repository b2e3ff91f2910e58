from collections.abc import Iterator

from relay.documents.globs import is_under
from relay.rules.finding import CannotCheck, Finding, Subject
from relay.state import layout

_WINDOW = 20


def check(subject: Subject) -> Iterator[Finding]:
    """The docs have not stood still while the code changed"""
    commits = subject.history().log(f"-{_WINDOW}", "HEAD", "--", ".", paths=True)
    if len(commits) < _WINDOW:
        raise CannotCheck(f"there are fewer than {_WINDOW} commits")
    docs = (*subject.project.manifest.docs_roots, "README.md", "README.rst", layout.SPEC)
    changed = {path for commit in commits for path in commit.paths}
    documented = any(is_under(path, root) for path in changed for root in docs)
    if not documented and any(map(subject.is_code, changed)):
        message = f"code changed over the last {_WINDOW} commits, and no document did"
        yield Finding(docs[0], 1, message, "Check that the docs still describe the code.")
