import re
from collections.abc import Iterator

from relay.documents.entry_file import EntryFile
from relay.projection import entry_files
from relay.rules.finding import Finding, Subject
from relay.state import layout
from relay.state.view import ProjectView

_STALE = re.compile(r"\bTODO\b|(?i:\bin progress\b|\bnext week\b)|进行中|下周|待办[:：]")


def check(subject: Subject) -> Iterator[Finding]:
    """Entry files and START.md hold no words that go stale"""
    project = subject.project
    for target in entry_files.targets(project):
        text = (project.text(target.path) if target.path else None) or ""
        if target.path and (entry := EntryFile.parse(text)):
            yield from _stale(project, target.path, text.removesuffix(entry.kept))
    found = list(_stale(project, layout.START, project.loose_text(layout.START)))
    if found and not _start_predates_onboarding(subject):
        yield from found


def _stale(project: ProjectView, path: str, text: str) -> Iterator[Finding]:
    # A project may well be called TODO.
    for number, line in enumerate(text.replace(project.name, "").split("\n"), 1):
        if word := _STALE.search(line):
            fix = "Move what changes from day to day into TASKS.md or LOG.md."
            yield Finding(path, number, f'"{word[0]}" will go stale', fix)


def _start_predates_onboarding(subject: Subject) -> bool:
    manifest, checkout = subject.project.manifest, subject.checkout
    if layout.START in manifest.files_before_onboarding:
        return True
    if manifest.onboarded_at is None or checkout is None or checkout.repo is None:
        return False
    added = checkout.repo.log("--diff-filter=A", "HEAD", "--", layout.START)
    return bool(added) and added[-1].time < manifest.onboarded_at.timestamp()
