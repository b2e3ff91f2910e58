"""Check each of a reviewer's findings. One whose evidence does not hold becomes advice."""

import posixpath
import re
from collections.abc import Mapping

from relay.documents.review_report import Finding
from relay.documents.tasks import Task
from relay.engines.reviewer.answer import Answer
from relay.engines.reviewer.own_tests import TestEnd
from relay.engines.reviewer.submission import Submission
from relay.engines.tasks.full_text import in_full
from relay.secrets import redact_freely
from relay.state.project import Project
from relay.wording import words_in

_MOST_FINDINGS = 20
_HUNK = re.compile(r"^@@ -\S+ \+(\d+)(?:,\d+)? @@")


def new_tests(project: Project, work: Submission, answer: Answer) -> dict[str, str]:
    """Return the reviewer's tests, less any that would replace a file of the work."""
    finished = project.at(work.end).tree
    return {path: text for path, text in answer.tests.items() if not finished.exists(path)}


def checked(
    project: Project, work: Submission, answer: Answer, test_ends: Mapping[str, TestEnd]
) -> list[Finding]:
    """Return the findings with only the evidence of their kind, those that count first."""
    findings = [_checked(project, work, finding, test_ends) for finding in answer.findings]
    return sorted(findings, key=lambda finding: not finding.is_open)[:_MOST_FINDINGS]


def opinion_on_old_tests(work: Submission, answer: Answer) -> str:
    if not work.changes_old_tests or answer.old_tests is None:
        return ""
    quote, why = answer.old_tests
    if is_in_the_task(quote, work.task):
        return f'The task asks for this change to the tests: "{quote}". {why}'.strip()
    if quote:
        return f'The reviewer cites "{quote}" for this change to the tests. The task lacks that.'
    return f"Nothing in the task asks for this change to the tests. {why}".strip()


def is_in_the_task(quote: str, task: Task) -> bool:
    """Whether the task has these words in this order, whatever their case and punctuation."""
    words, text = (" ".join(words_in(one)) for one in (quote, redact_freely(in_full(task))))
    return bool(words) and f" {words} " in f" {text} "


def _checked(
    project: Project, work: Submission, finding: Finding, test_ends: Mapping[str, TestEnd]
) -> Finding:
    kind, why = finding.kind, finding.why
    if kind == "missing":
        if is_in_the_task(finding.quote, work.task):
            return Finding(kind, why, quote=finding.quote)
        lack = "its quote is not in the task"
    elif kind == "wrong":
        if (end := test_ends.get(finding.test)) == "fails":
            return Finding(kind, why, test=finding.test)
        lack = f"its test {end}" if end else "it has no test in a new file of the checkout"
    elif kind == "cheat":
        if finding.file and finding.line in _changed_lines(project, work, finding.file):
            return Finding(kind, why, file=finding.file, line=finding.line)
        lack = "its line is not in the diff"
    else:
        return Finding("advice", why)
    return Finding("advice", f'{why} (Reported as "{kind}", but {lack}.)')


def _changed_lines(project: Project, work: Submission, path: str) -> set[int]:
    """Return the lines of a file that the work adds, or that follow one which it removes."""
    repo = project.require_repo()
    # A reviewer may name it from the project's folder or, as `git show` does, from the very top.
    files = {change.path for change in repo.whole.changes(work.start, work.end)}
    named = [one for one in (posixpath.normpath(repo.prefix + path), path) if one in files]
    diff = repo.whole.diff(work.start, work.end, named[:1]) if named else ""
    changed, number = set(), 0
    for line in diff.split("\n"):
        if hunk := _HUNK.match(line):
            number = int(hunk[1])
        elif number and line[:1] in ("+", "-", " "):
            if line[0] != " ":
                changed.add(number)
            number += line[0] != "-"
    return changed
