"""Compare the last handoff with the repository, and say what has happened since."""

from collections.abc import Iterator
from dataclasses import dataclass

from relay.engines.history.reverts import Reverted
from relay.engines.history.task_work import in_brief
from relay.engines.saved_work import store
from relay.lifecycle.queue import Queue
from relay.lifecycle.standing import standing_of_a_hold
from relay.state import layout
from relay.state.history import done_without_receipt
from relay.state.project import Project
from relay.wording import first_few, with_moves
from relay.workspace.moves import uncommitted_moves
from relay.workspace.repo import Repo

_MOST_COMMITS = 200


@dataclass(frozen=True)
class GitState:
    """A checkout in one line, and its uncommitted files less the protocol's documents."""

    summary: str
    work: tuple[str, ...] = ()


def git_state(project: Project) -> GitState:
    if (repo := project.repo) is None:
        return GitState(f"None: {project.why_no_git}, so relay will commit nothing.")
    head, branch = repo.head(), repo.branch()
    # relay itself changes TASKS.md at every claim, so that says nothing.
    status = repo.status()
    changed = [path for path in status.changed if not layout.is_bookkeeping(path)]
    work = tuple(path for path in changed if not project.is_document(path))
    parts = [f"On {branch}" if branch else "Detached HEAD"]
    parts.append(f"at {head[:7]}" if head else "no commit yet")
    shown = first_few(with_moves(changed, uncommitted_moves(repo, status)), 8)
    parts.append(f"uncommitted: {shown}" if changed else "no uncommitted work")
    if operation := repo.checkout.operation_under_way():
        parts.append(f"a {operation} is under way")
    return GitState(summary=", ".join(parts), work=work)


def since_last_handoff(queue: Queue, reverted: list[Reverted]) -> Iterator[str]:
    project = queue.project
    yield from _reverts(project, reverted)
    for held in queue.held.values():
        standing = standing_of_a_hold(held)
        yield f"Held until a person runs `{standing.actions[0].command}`: {standing.reason}"
    logged = {entry.task for entry in project.entries if entry.outcome == "done"}
    if ticked := [task.id for task in done_without_receipt(project) if task.id not in logged]:
        yield f"Ticked by hand, with no evidence from the gate: {first_few(ticked)}"
    for task in queue.unmerged:
        standing = queue.standing(project.task(task))
        yield f"{task} is {standing.name} ({standing.reason}): `{standing.actions[0].command}`"
    if project.repo:
        yield from _ungated_commits(project.repo)
        yield from _parked(project, project.repo)


def _reverts(project: Project, reverted: list[Reverted]) -> Iterator[str]:
    """Describe the reverts that nothing has followed: no finish of the task, or no handoff."""
    for entry, commit, by in reverted:
        others = [one for one in project.entries if one.name != entry.name]
        later = [one for one in others if one.when >= entry.when]
        if entry.task:
            later = [one for one in later if (one.task, one.outcome) == (entry.task, "done")]
        if not later:
            what = f"{entry.about} ({commit[:7]}, {entry.summary[:80]})"
            yield f"The handoff {what} was reverted in {by[:7]}; its dead ends still stand"


def _ungated_commits(repo: Repo) -> Iterator[str]:
    # By the files that a handoff writes, since a squash merge drops its trailers.
    handoff = repo.log("-1", "HEAD", "--", layout.LOG, layout.PENDING)
    if not handoff:
        return
    ungated = []
    # Queueing a task or editing SPEC.md leaves nothing for the gate to test.
    paths = (".", *(f":(exclude){name}" for name in layout.CORE_FILES))
    selection = (f"-{_MOST_COMMITS}", "--no-merges", f"{handoff[0].id}..HEAD")
    for commit in repo.log(*selection, "--", *paths):
        if not commit.trailer("Relay-Gate"):
            ungated.append(in_brief(commit))
    if ungated:
        yield f"Commits that skipped the gate: {first_few(ungated, 4)}"


def _parked(project: Project, repo: Repo) -> Iterator[str]:
    for name, saved in store.newest_parked(repo).items():
        task = project.find_task(name)
        if task is None or not task.finished:
            restore = saved.restore_command
            yield f"Parked work of {name}; if it is not in the working tree: `{restore}`"
