"""R3: documents say what they are in their front matter."""

import re
from collections.abc import Iterator

from relay.documents import front_matter, globs
from relay.errors import RelayError
from relay.rules.finding import Finding, Subject
from relay.state.view import ProjectView

_STRICT_NAME = re.compile(r"\d\d-[a-z]+-\S+-v\d+\.\d+\.md")


def check(subject: Subject) -> Iterator[Finding]:
    """Markdown under docs/ has front matter with a title and a status"""
    project = subject.project
    is_ignored = globs.matcher(project.manifest.docs_ignore)
    for path in subject.files:
        if not _needs_front_matter(path) or is_ignored(path.removeprefix("docs/")):
            continue
        if project.tree.is_file(path):
            yield from _check_document(project, path)


def _needs_front_matter(path: str) -> bool:
    if not path.startswith("docs/") or not path.endswith(".md"):
        return False
    *folders, name = path.split("/")
    if "templates" in folders or "archive" in folders:
        return False
    return not name.upper().startswith("README")


def _check_document(project: ProjectView, path: str) -> Iterator[Finding]:
    try:
        values, _ = front_matter.split(project.text(path) or "", path)
    except RelayError as error:
        yield Finding(file=path, line=1, message=error.message, fix=error.fix)
        return

    missing = [key for key in ("title", "status") if not values.get(key)]
    if missing:
        yield Finding(
            file=path,
            line=1,
            message=f"has no {' or '.join(missing)} in its front matter",
            fix="Begin it with `---`, `title: …`, `status: …`, `---`, or list it in docsIgnore.",
        )

    name = path.rpartition("/")[2]
    if project.manifest.strict_docs and not _STRICT_NAME.fullmatch(name):
        yield Finding(
            file=path,
            line=1,
            message="is not named as strictDocs asks",
            fix="Rename it like 02-prd-topic-v1.0.md.",
        )
