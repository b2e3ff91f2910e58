"""R11: relay's own files hold no secrets."""

from collections.abc import Iterator

from relay import secrets
from relay.rules.finding import Finding, Subject
from relay.state import layout


def check(subject: Subject) -> Iterator[Finding]:
    """No protocol file holds a secret"""
    project = subject.project
    names = [
        *layout.CORE_FILES,
        *project.manifest.entry_files,
        layout.MANIFEST,
        *project.log_archives,
        *project.names_in(layout.ARCHIVE),
        *project.names_in(layout.PENDING),
    ]
    for name in dict.fromkeys(names):
        yield from _secrets_in(name, project.loose_text(name))


def _secrets_in(name: str, text: str) -> Iterator[Finding]:
    found = list(secrets.find(text))
    if not found:
        return
    lines = text.split("\n")
    for number, kind in found:
        if secrets.EXCUSE not in lines[number - 1]:
            fix = "Remove it. If it was ever committed, revoke it too."
            yield Finding(file=name, line=number, message=f"holds {kind}", fix=fix)
