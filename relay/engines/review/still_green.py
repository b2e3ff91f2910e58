"""Refuse a rejection that would leave the base red."""

from relay.documents.acceptance import Acceptance
from relay.documents.tasks import DONE, Task
from relay.errors import Refused
from relay.gate import retry, routes
from relay.gate.candidate import Candidate
from relay.state.deadline import Waiting
from relay.state.project import Project
from relay.testing.results import FAILED, outcomes
from relay.wording import first_few
from relay.workspace.stage import staging


def require_green_without(
    project: Project, task: Task, tree: str, *, waiting: Waiting, otherwise: str
) -> str:
    """Test the tree that lacks the task's work, and say what that showed. Refuse if it is red.

    The task's own acceptance may fail, and so may what fails with the work too.
    """
    if (failing := _failing(project, task, tree, waiting)) is None:
        return "The project has no tests to run."
    if not failing:
        return "The other tests pass without it."
    with_the_work = project.require_repo().text("rev-parse", "HEAD^{tree}")
    if not (broken := failing - (_failing(project, task, with_the_work, waiting) or set())):
        return f"These fail both with it and without it: {first_few(sorted(failing))}."
    message = f"Without the work of {task.id}, these fail: {first_few(sorted(broken), 10)}."
    fix = "Remove what needs that work, and repeat the command."
    if tasks := tasks_built_on(project, task, broken) or _finished_after(project, task):
        message += f" Finished tasks that may depend on it: {first_few(tasks, 20)}."
        fix = "Reject those tasks first, newest first."
    raise Refused(f"{message} Nothing has changed.", f"{fix} {otherwise}")


def tasks_built_on(project: Project, task: Task, tests: set[str] | None = None) -> list[str]:
    """Return the later finished tasks that wait for it, or changed its files or these tests'."""
    own = [entry for entry in project.entries if entry.task == task.id]
    files = {path for entry in own for path in entry.value("files").split(", ") if path}
    files |= {test.partition("::")[0] for test in tests or ()}
    later = project.entries[: project.entries.index(own[0])] if own else []
    ids = {entry.task for entry in later if files & set(entry.value("files").split(", "))}
    finished = [one for one in (*project.tasks, *project.archived_tasks) if one.mark == DONE]
    waited = {task.id}
    # TASKS.md has the most recently finished first.
    for other in reversed(finished):
        if waited.intersection(other.after):
            waited.add(other.id)
    return sorted({one.id for one in finished} & (ids | waited) - {task.id})


def _finished_after(project: Project, task: Task) -> list[str]:
    later = []
    for entry in project.entries:
        if entry.finishes(task.id):
            break
        other = project.find_task(entry.task or "")
        if other and other.mark == DONE and other.id != task.id:
            later.append(other.id)
    return list(dict.fromkeys(later))


def _failing(project: Project, task: Task, tree: str, waiting: Waiting) -> set[str] | None:
    """Return the tests and suites that fail on a tree, and may not. None if it has no suite."""
    repo = project.require_repo()
    head = repo.text("rev-parse", "HEAD")
    with staging(repo) as stage:
        stage.reset(tree)
        candidate, _ = routes.for_merge(
            project, stage, base=head, tip=head, tree=tree, worktree=None, waiting=waiting
        )
        try:
            return (
                _red_in(candidate, Acceptance.parse(task.acceptance)) if candidate.suites else None
            )
        finally:
            candidate.runs.close()


def _red_in(candidate: Candidate, acceptance: Acceptance) -> set[str]:
    results, failed = candidate.test_results, []
    for test in outcomes(results, FAILED):
        is_its_own = acceptance.selector and test.matches(acceptance.selector)
        if not (is_its_own or candidate.is_queued(test) or candidate.is_known_failure(test)):
            failed.append(test)
    flaky = retry.flaky_among(failed, candidate.runs, candidate.every_suite, results)
    broken = [result.suite for result in results if result.has_problem_other_than("no-tests")]
    red = {test.id for test in failed} - flaky | {f"the suite `{name}`" for name in broken}
    if red:
        candidate.runs.forget()
    return red
