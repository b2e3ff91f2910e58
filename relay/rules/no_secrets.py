from collections.abc import Iterator

from relay import secrets
from relay.rules.finding import Finding, Subject
from relay.state import layout


def check(subject: Subject) -> Iterator[Finding]:
    """No protocol file holds a secret"""
    project = subject.project
    names = [*layout.CORE_FILES, *project.manifest.entry_files, layout.MANIFEST]
    names += [*project.log_archives, *project.names_in(layout.ARCHIVE)]
    for name in dict.fromkeys([*names, *project.names_in(layout.PENDING)]):
        text = project.loose_text(name)
        found = list(secrets.find(text))
        lines = text.split("\n") if found else []
        for number, kind in found:
            if secrets.EXCUSE not in lines[number - 1]:
                fix = "Remove it. If it was ever committed, revoke it too."
                yield Finding(name, number, f"holds {kind}", fix)
