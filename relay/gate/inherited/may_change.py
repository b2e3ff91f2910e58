"""The inherited tests that need nobody's approval when they fail or go.

A person allows some in advance with a task's `May change` line. A preset's placeholder test needs
no allowing.
"""

import re
from dataclasses import replace
from pathlib import Path

from relay.documents.globs import matcher
from relay.documents.tasks import Task
from relay.gate.baseline import Baseline
from relay.gate.candidate import Candidate
from relay.gate.verdict import Hold
from relay.lifecycle.record import TaskRecord
from relay.projection import templates
from relay.state import layout
from relay.state.run_records import Allowance
from relay.state.tree import GitTree
from relay.state.view import ProjectView

_MOST_COMMITS_SEARCHED = 50


def with_allowances(candidate: Candidate, baseline: Baseline, holds: list[Hold]) -> list[Hold]:
    """The holds, each marked if a person allowed it, less those about placeholders alone."""
    if not holds:
        return []
    placeholders = _placeholder_tests(baseline)
    allowances = _allowances(candidate, baseline)
    globs = tuple(glob for allowance in allowances for glob in allowance.globs)
    remaining = []
    for hold in holds:
        files = [file for file in _files_of(hold) if file not in placeholders]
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


def _placeholder_tests(baseline: Baseline) -> set[str]:
    """A built-in preset's tests, if they and the code that they test are as `init` wrote them."""
    found = set()
    for preset in templates.data_folder("presets").iterdir():
        for template in preset.glob("tests/*.j2"):
            name = f"tests/{template.stem}"
            if name not in baseline.changed or not _is_from(template, baseline, name):
                continue
            if all(_is_still_there(code, baseline) for code in preset.glob("src/**/*.j2")):
                found.add(name)
    return found


def _is_from(template: Path, baseline: Baseline, path: str) -> bool:
    pieces = template.read_text("utf-8").strip().split("{{ package }}")
    return bool(re.fullmatch(r"\w+".join(map(re.escape, pieces)), _text(baseline, path)))


def _is_still_there(template: Path, baseline: Baseline) -> bool:
    """Real code may have been added beside it."""
    code = template.read_text("utf-8").strip()
    paths = [path for path in baseline.files if re.match(r"src/(\w+/)?[^/]+$", path)]
    return any(code in _text(baseline, path) for path in paths if path.endswith(template.stem))


def _text(baseline: Baseline, path: str) -> str:
    return baseline.project.loose_text(path).replace("\r\n", "\n").strip()
