"""The inherited tests that need nobody's approval when they fail or go.

A person allows some in advance with a task's `May change` line. The sample test that release 0.2.0
put in a new project needs no allowing.
"""

import re
from dataclasses import replace

from relay.documents.globs import matcher
from relay.documents.tasks import Task
from relay.gate.baseline import Baseline
from relay.gate.candidate import Candidate
from relay.gate.verdict import Hold
from relay.lifecycle.record import TaskRecord
from relay.state import layout
from relay.state.run_records import Allowance
from relay.state.tree import GitTree
from relay.state.view import ProjectView

_MOST_COMMITS_SEARCHED = 50
# The sample test that each preset of release 0.2.0 wrote, and the code that it tested.
_SAMPLES = {
    "tests/test_greet.py": (
        "from PACKAGE import greet\n\n\ndef test_greets_by_name():\n"
        '    assert greet("world") == "Hello, world!"',
        'def greet(name: str) -> str:\n    return f"Hello, {name}!"',
    ),
    "tests/greet.test.js": (
        'import assert from "node:assert/strict";\nimport test from "node:test";\n'
        'import { greet } from "../src/index.js";\n\n'
        'test("greets by name", () => assert.equal(greet("world"), "Hello, world!"));',
        "export const greet = (name) => `Hello, ${name}!`;",
    ),
}
_FILE_WITH_THE_SAMPLE = re.compile(r"src/(\w+/)?(__init__\.py|index\.js)")


def with_allowances(candidate: Candidate, baseline: Baseline, holds: list[Hold]) -> list[Hold]:
    """The holds, each marked if a person allowed it, less those about sample tests alone."""
    if not holds:
        return []
    samples = _sample_tests(baseline)
    allowances = _allowances(candidate, baseline)
    globs = tuple(glob for allowance in allowances for glob in allowance.globs)
    remaining = []
    for hold in holds:
        files = [file for file in _files_of(hold) if file not in samples]
        if _files_of(hold) and len(files) <= hold.spare_subjects:
            continue
        not_allowed = [file for file in files if not matcher(globs)(file)]
        if files and len(not_allowed) <= hold.spare_subjects:
            hold = replace(hold, allowed_by=allowances[0].by)
        remaining.append(hold)
    return remaining


def _files_of(hold: Hold) -> list[str]:
    """A file for each of its tests. Where a runner names none, it may be any changed one."""
    files = [test.partition("::")[0] for test in hold.tests]
    if files and all(re.search(r"\.\w+$", file) for file in files):
        return files
    # Repeated, so that a file cannot pass as one of the renamed tests that a hold spares.
    return list(hold.paths) * (hold.spare_subjects + 1)


def _allowances(candidate: Candidate, baseline: Baseline) -> list[Allowance]:
    tasks = [goal.task for goal in candidate.goals]
    if not tasks and candidate.author and candidate.author.claim:
        tasks = [candidate.author.claim.task]
    found = []
    for task_id in tasks:
        # A worktree's copy of the task may be older than the line.
        task = candidate.main_project.find_task(task_id)
        if task is None or not task.may_change:
            continue
        recorded = TaskRecord(candidate.checkout, task_id).allowance
        if allowance := recorded or _committed_by_a_person(baseline, task):
            globs = tuple(glob for glob in allowance.globs if glob in task.may_change)
            found.append(allowance._replace(globs=globs))
    return found


def _committed_by_a_person(baseline: Baseline, task: Task) -> Allowance | None:
    """The line as the work inherited it, unless an agent's handoff brought it."""
    repo, inherited = baseline.stage, baseline.task(task.id)
    if inherited is None or not inherited.may_change or not repo.resolve(baseline.commit):
        return None
    selection = ("-GMay change", baseline.commit, "--", layout.TASKS, layout.PENDING)
    for commit in repo.log(f"-{_MOST_COMMITS_SEARCHED}", *selection):
        before = _line_at(baseline, commit.parents[0], task.id) if commit.parents else ()
        if _line_at(baseline, commit.id, task.id) == before:
            continue
        if commit.trailer("Relay-Model"):
            return None
        by = repo.text("log", "-1", "--format=%an", "--no-show-signature", commit.id)
        return Allowance(by=by, globs=inherited.may_change)
    return None


def _line_at(baseline: Baseline, commit: str, task_id: str) -> tuple[str, ...]:
    task = ProjectView(GitTree(baseline.stage, commit), "").find_task(task_id)
    return task.may_change if task else ()


def _sample_tests(baseline: Baseline) -> set[str]:
    """Return the sample tests of an earlier preset, if they and their code are as it wrote them."""
    found = set()
    for name, (test, code) in _SAMPLES.items():
        if name not in baseline.changed:
            continue
        as_written = r"\w+".join(map(re.escape, test.split("PACKAGE")))
        if not re.fullmatch(as_written, _text(baseline, name)):
            continue
        # Real code may have been added beside the sample.
        paths = filter(_FILE_WITH_THE_SAMPLE.fullmatch, baseline.files)
        if any(code in _text(baseline, path) for path in paths):
            found.add(name)
    return found


def _text(baseline: Baseline, path: str) -> str:
    return baseline.project.loose_text(path).replace("\r\n", "\n").strip()
