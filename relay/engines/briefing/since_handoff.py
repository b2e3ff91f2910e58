"""Compare the last handoff with the repository, and say what has happened since."""

from collections.abc import Iterator
from dataclasses import dataclass

from relay.engines.history.commits import Reverted
from relay.lifecycle.queue import Queue
from relay.lifecycle.unmerged import how_to_merge
from relay.state import layout
from relay.state.held import all_held
from relay.state.history import done_without_receipt
from relay.state.parked import parked_refs, restore_command
from relay.state.project import Project
from relay.wording import first_few
from relay.workspace.repo import Repo

_MOST_COMMITS = 200


@dataclass(frozen=True)
class GitState:
    """`work` are the uncommitted files, less the protocol's documents."""

    summary: str
    work: tuple[str, ...] = ()


def git_state(project: Project) -> GitState:
    if (repo := project.repo) is None:
        return GitState(f"None: {project.why_no_git}, so relay will commit nothing.")
    head, branch = repo.head(), repo.branch()
    # relay itself changes TASKS.md at every claim, so that says nothing.
    changed = [path for path in repo.status().changed if not layout.is_bookkeeping(path)]
    work = tuple(path for path in changed if not project.is_document(path))
    parts = [f"On {branch}" if branch else "Detached HEAD"]
    parts.append(f"at {head[:7]}" if head else "no commit yet")
    parts.append(f"uncommitted: {first_few(changed, 8)}" if changed else "no uncommitted work")
    if operation := repo.checkout.operation_under_way():
        parts.append(f"a {operation} is under way")
    return GitState(summary=", ".join(parts), work=work)


def since_last_handoff(queue: Queue, reverted: list[Reverted]) -> Iterator[str]:
    project = queue.project
    yield from _reverts(project, reverted)
    for held in all_held(project):
        yield f"Held until a person runs `{held.command}`: {'; '.join(held.reasons)}"
    logged = {entry.task for entry in project.entries if entry.outcome == "done"}
    if ticked := [task.id for task in done_without_receipt(project) if task.id not in logged]:
        yield f"Ticked by hand, with no evidence from the gate: {first_few(ticked)}"
    for task, branch in queue.unmerged.items():
        command = how_to_merge(project, task, branch).command
        yield f"{task} is finished on {branch} but not merged here: `{command}`"
    if project.repo:
        yield from _ungated_commits(project.repo)
        yield from _parked(project, project.repo)


def _reverts(project: Project, reverted: list[Reverted]) -> Iterator[str]:
    """Those that nothing has followed: for a task, no later finish; for other work, no handoff."""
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
            ungated.append(f"{commit.id[:7]} {commit.subject[:60]}")
    if ungated:
        yield f"Commits that skipped the gate: {first_few(ungated, 4)}"


def _parked(project: Project, repo: Repo) -> Iterator[str]:
    for name, ref in parked_refs(repo).items():
        task = project.find_task(name)
        if task is None or not task.finished:
            restore = restore_command(ref)
            yield f"Parked work of {name}; if it is not in the working tree: `{restore}`"
