import re
from collections.abc import Iterator

from relay.documents import front_matter, globs
from relay.errors import RelayError
from relay.rules.finding import Finding, Subject

_STRICT_NAME = re.compile(r"\d\d-[a-z]+-\S+-v\d+\.\d+\.md")


def check(subject: Subject) -> Iterator[Finding]:
    """Markdown under docs/ has front matter with a title and a status"""
    project = subject.project
    ignored = globs.matcher(project.manifest.docs_ignore)
    for path in subject.files:
        if not path.startswith("docs/") or not path.endswith(".md"):
            continue
        *folders, name = path.split("/")[1:]
        exempt = name.upper().startswith("README") or {"templates", "archive"} & set(folders)
        if exempt or ignored(path.removeprefix("docs/")) or not project.tree.is_file(path):
            continue
        try:
            values, _ = front_matter.split(project.text(path) or "", path)
        except RelayError as error:
            yield Finding(path, 1, error.message, error.fix)
            continue
        if missing := [key for key in ("title", "status") if not values.get(key)]:
            fix = "Begin it with `---`, `title: …`, `status: …`, `---`, or list it in docsIgnore."
            yield Finding(path, 1, f"has no {' or '.join(missing)} in its front matter", fix)
        if project.manifest.strict_docs and not _STRICT_NAME.fullmatch(name):
            fix = "Rename it like 02-prd-topic-v1.0.md."
            yield Finding(path, 1, "is not named as strictDocs asks", fix)
