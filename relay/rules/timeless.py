"""R4: the files that every session reads first hold nothing that will soon be untrue."""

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
        if not target.path:
            continue
        text = project.text(target.path) or ""
        if entry_file := EntryFile.parse(text):
            generated_part = text.removeprefix(entry_file.above).removesuffix(entry_file.kept)
            yield from _stale_words(project, target.path, generated_part, entry_file.marker_line)

    findings = list(_stale_words(project, layout.START, project.loose_text(layout.START)))
    # In this order, since the second question may have to run git.
    if findings and not _start_predates_onboarding(subject):
        yield from findings


def _stale_words(
    project: ProjectView, path: str, text: str, first_line: int = 1
) -> Iterator[Finding]:
    # A project may well be called TODO.
    for number, line in enumerate(text.replace(project.name, "").split("\n"), first_line):
        if word := _STALE.search(line):
            fix = "Move what changes from day to day into TASKS.md or LOG.md."
            yield Finding(file=path, line=number, message=f'"{word[0]}" will go stale', fix=fix)


def _start_predates_onboarding(subject: Subject) -> bool:
    manifest, checkout = subject.project.manifest, subject.checkout
    if layout.START in manifest.files_before_onboarding:
        return True
    if manifest.onboarded_at is None or checkout is None or checkout.repo is None:
        return False
    commits_adding_it = checkout.repo.log("--diff-filter=A", "HEAD", "--", layout.START)
    if not commits_adding_it:
        return False
    oldest = commits_adding_it[-1]
    return oldest.time < manifest.onboarded_at.timestamp()
