"""Compare the last handoff with the repository, and say what has happened since."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from relay.documents.tasks import TaskList
from relay.state import layout
from relay.state.held import all_held
from relay.state.history import done_without_receipt
from relay.state.parked import parked_refs, restore_command
from relay.state.project import Project
from relay.state.queue import Queue
from relay.wording import first_few
from relay.workspace import files
from relay.workspace.repo import Repo

_PLANS = (".claude/plans/*.md", "specs/*/tasks.md", "TODO*", "todo*", "PLAN.md", "docs/TODO.md")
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
    work = tuple(path for path in repo.status().changed if not project.is_document(path))
    parts = [
        f"On {branch}" if branch else "Detached HEAD",
        f"at {head[:7]}" if head else "no commit yet",
        f"uncommitted: {first_few(list(work), 8)}" if work else "no uncommitted work",
    ]
    if operation := repo.checkout.operation_under_way():
        parts.append(f"a {operation} is under way")
    return GitState(", ".join(parts), work)


def since_last_handoff(queue: Queue) -> Iterator[str]:
    project = queue.project
    for held in all_held(project):
        yield f"Held until a person runs `{held.command}`: {'; '.join(held.reasons)}"
    logged = {entry.task for entry in project.entries if entry.outcome == "done"}
    if ticked := [task.id for task in done_without_receipt(project) if task.id not in logged]:
        yield f"Ticked by hand, with no evidence from the gate: {first_few(ticked)}"
    for id, branch in queue.unmerged.items():
        yield f"{id} is finished on {branch} but not merged here: `relay land {id}`"
    if project.repo:
        yield from _ungated_commits(project.repo)
        yield from _parked(project, project.repo)


def cold_start(project: Project) -> Iterator[str]:
    """With no handoff to go on: what plan files, TODO lists and git suggest."""
    for path in sorted({one for pattern in _PLANS for one in project.root.glob(pattern)})[:20]:
        name = path.relative_to(project.root).as_posix()
        if not path.is_file() or path.stat().st_size > files.MEGABYTE or not project.inside(name):
            continue
        text = project.loose_text(name)
        boxes = re.findall(r"(?m)^[ \t]*(?:[-*+]|\d+\.) \[([ xX])\] +(\S.*)", text)
        bullets = re.findall(r"(?m)^[ \t]*(?:[-*+]|\d+\.|#+) +(\S.*)", text)
        items = [item for mark, item in boxes if mark == " "] if boxes else bullets
        if items := items or ([] if boxes else text.strip().split("\n")[:3]):
            yield f"{name} lists: {'; '.join(item.strip()[:100] for item in items[:4])}"
    if loose := TaskList(project.tasks.text).plain_checkboxes():
        yield f"TASKS.md has {len(loose)} items with no id: `relay task import TASKS.md`"
    if repo := project.repo:
        marked = repo.ask("grep", "-InE", "-m2", r"\b(TODO|FIXME)[:(]", "--", ".", ":!*.md") or ""
        if notes := [" ".join(line.split())[:120] for line in marked.split("\n")[:50] if line]:
            yield f"Marked in the code: {first_few(notes, 3)}"
        commits = [
            one for one in repo.log("-6", "HEAD", "--", ".") if not one.trailer("Relay-Gate")
        ]
        yield from (f"Commit {commit.id[:7]}: {commit.subject}" for commit in commits[:5])


def _ungated_commits(repo: Repo) -> Iterator[str]:
    # By the files that a handoff writes, since a squash merge drops its trailers.
    handoff = repo.log("-1", "HEAD", "--", layout.LOG, layout.PENDING)
    if not handoff:
        return
    later = repo.log(f"-{_MOST_COMMITS}", "--no-merges", f"{handoff[0].id}..HEAD", "--", ".")
    if skipped := [f"{c.id[:7]} {c.subject[:60]}" for c in later if not c.trailer("Relay-Gate")]:
        yield f"Commits that skipped the gate: {first_few(skipped, 4)}"


def _parked(project: Project, repo: Repo) -> Iterator[str]:
    for name, ref in parked_refs(repo).items():
        task = project.find_task(name)
        if not (task and task.finished):
            restore = restore_command(ref)
            yield f"Parked work of {name}; if it is not in the working tree: `{restore}`"
