"""R3: documents say what they are in their front matter."""

import re
from collections.abc import Iterator

from relay.documents import front_matter, globs
from relay.errors import RelayError
from relay.rules.finding import Finding, Subject, allow_command
from relay.rules.ordinary_files import is_changelog
from relay.state.view import ProjectView

_STRICT_NAME = re.compile(r"\d\d-[a-z]+-\S+-v\d+\.\d+\.md")


def check(subject: Subject) -> Iterator[Finding]:
    """Markdown under docs/ has front matter with a title and a status"""
    project = subject.project
    is_ignored = globs.matcher(project.manifest.docs_ignore)
    for path in subject.files:
        if not is_checked(path) or is_ignored(path.removeprefix("docs/")):
            continue
        if project.tree.is_file(path):
            yield from _check_document(project, path)


def is_checked(path: str) -> bool:
    if not path.startswith("docs/") or not path.endswith(".md"):
        return False
    *folders, name = path.split("/")
    if "templates" in folders or "archive" in folders:
        return False
    return not name.upper().startswith("README") and not is_changelog(name)


def _check_document(project: ProjectView, path: str) -> Iterator[Finding]:
    exempt_it = f"Run `{allow_command(path)}` to exempt it"
    try:
        values, _ = front_matter.split(project.text(path) or "", path)
    except RelayError as error:
        fix = f"{exempt_it}, or correct its front matter."
        yield Finding(file=path, line=1, message=error.message, fix=fix)
        return

    missing = [key for key in ("title", "status") if not values.get(key)]
    if missing:
        yield Finding(
            file=path,
            line=1,
            message=f"has no {' or '.join(missing)} in its front matter",
            fix=f"{exempt_it}, or give it front matter with a title and a status.",
        )

    name = path.rpartition("/")[2]
    if project.manifest.strict_docs and not _STRICT_NAME.fullmatch(name):
        yield Finding(
            file=path,
            line=1,
            message="is not named as strictDocs asks",
            fix=f"{exempt_it}, or rename it like 02-prd-topic-v1.0.md.",
        )
