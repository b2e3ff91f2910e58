"""What is refused before anything is claimed, since it would otherwise waste the night."""

import os
import posixpath
import re
import shlex
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from relay.documents.acceptance import Acceptance
from relay.documents.globs import is_under
from relay.documents.tasks import Task
from relay.engines.run import order
from relay.engines.run.agent import Agent
from relay.engines.run.options import Options
from relay.errors import Refused, RelayError
from relay.lifecycle.queue import Queue
from relay.state import layout
from relay.state.edit import editing
from relay.state.project import Project
from relay.state.run_records import Runner
from relay.wording import first_few
from relay.workspace import process


def check_setup(project: Project, options: Options) -> None:
    """Refuse a project or agents with which no task could be finished. Nothing is changed."""
    repo = project.require_repo()
    require_a_committed_manifest(project)
    if repo.branch() is None:
        raise Refused(
            f"{project.root} is on no branch, so the work would have none to land on.",
            "Check the base branch out with `git switch`.",
        )
    if not project.manifest.auto_commit:
        raise Refused(
            "autoCommit is off, so no task could be committed.",
            f"Turn autoCommit on in {layout.MANIFEST}, and commit that.",
        )
    repo.require_writable()
    require_agents_installed(project, options)


def require_a_committed_manifest(project: Project) -> None:
    repo = project.require_repo()
    if repo.head() is None or repo.show("HEAD", layout.MANIFEST) is None:
        raise Refused(
            "Agents work in worktrees, which hold only what is committed, and the manifest is not.",
            "Run `relay onboard` to commit relay's files.",
        )


def require_agents_installed(project: Project, options: Options) -> None:
    for agent in options.every_agent:
        _require_installed(project, agent)


def check_tasks(queue: Queue, options: Options) -> list[Task]:
    """Return the tasks that the run is likely to take, or refuse if it can take none as asked."""
    likely = order.likely_order(queue, options)
    unfinished = order.wanted(queue, options)
    if options.tasks and unfinished and not likely:
        task = unfinished[0]
        fix = "Name the tasks that it waits for too; or name none, for all that are ready."
        if not queue.waiting_for(task):
            fix = f"`relay review {task.id}` shows where it stands, and what you can do."
        raise Refused(
            f"{task.id} cannot be taken, as {order.obstacle(queue, options, task)}.",
            fix,
        )
    _require_tests_committed(queue.project, likely)
    return likely


def uncommitted_files(project: Project) -> list[str]:
    """A notice, if the main checkout has changes that the agents will not see."""
    changed = project.require_repo().status().changed
    if unseen := [path for path in changed if not project.is_a_record(path)]:
        return [
            f"Agents will not see what is uncommitted here, and work that touches it cannot land: "
            f"{first_few(unseen)}."
        ]
    return []


@contextmanager
def registered(project: Project, run_id: str, tasks: tuple[str, ...]) -> Iterator[None]:
    """Keep other runs in this clone off these tasks; with none, off the whole queue."""
    record = project.run_state.runners
    own = Runner(pid=os.getpid(), started_as=process.identity(os.getpid()) or "", tasks=tasks)
    with editing(project) as edit:
        alive = {}
        for other_id, other in (record.read() or {}).items():
            if process.is_running(other.pid, other.started_as):
                _require_apart(own, other)
                alive[other_id] = other
        edit.store(record, {**alive, run_id: own})
    try:
        yield
    finally:
        with suppress(RelayError, OSError), editing(project) as edit:
            others = record.read() or {}
            others.pop(run_id, None)
            edit.store(record, others)


def _require_apart(own: Runner, other: Runner) -> None:
    shared = [task for task in other.tasks if task in own.tasks or not own.tasks]
    if shared or not other.tasks:
        raise Refused(
            f"Another `relay run`, process {other.pid}, is working on "
            f"{first_few(shared) or 'the whole queue'}.",
            f"Wait for it, or stop it with `kill {other.pid}`, which parks its work. For more "
            "agents at once, give one run --jobs.",
        )


def _require_installed(project: Project, agent: Agent) -> None:
    if (tool := agent.tool) and tool.program:
        if not shutil.which(tool.program):
            raise Refused(
                f"{agent.name} is not installed: there is no program `{tool.program}` on PATH.",
                f"Install it with `{tool.how_to_install}`, or leave it out.",
            )
        return
    try:
        words = shlex.split(agent.command)
    except ValueError:
        message = f"The command of {agent.name} has a quote that is never closed."
        raise RelayError(message, "Write it as you would in a shell.") from None
    for word in words:
        if _is_missing_from_worktrees(project, word):
            raise Refused(
                f"{agent.name} starts in a worktree, which will not have {word}.",
                f"Commit that file, or give its full path: {(project.root / word).resolve()}",
            )
    program = next((word for word in words if not re.match(r"\w+=", word)), "")
    is_plain_name = re.fullmatch(r"[\w./+ -]+", program)  # Of any other, only a shell could tell.
    if is_plain_name and not _can_be_run(project, program):
        raise Refused(
            f"{agent.name} cannot be started: {program} is not a program that can be run.",
            "Install it, or give its full path and make it executable.",
        )


def _is_missing_from_worktrees(project: Project, word: str) -> bool:
    """Whether a word is the relative path of a file that is neither committed nor ignored."""
    if os.path.isabs(word) or not os.path.isfile(project.root / word):  # noqa: PTH113, PTH117
        return False
    path = posixpath.normpath(word)
    if path.startswith("../"):
        return True
    repo = project.require_repo()
    return not project.at("HEAD").tree.exists(path) and not repo.is_ignored(path.split("/")[0])


def _can_be_run(project: Project, program: str) -> bool:
    if "/" in program:
        return shutil.which(str(project.root / program)) is not None
    if shutil.which(program):
        return True
    is_built_in = process.shell_words(f"command -v {shlex.quote(program)}")
    return process.run(is_built_in, project.root, timeout=10).code == 0


def _require_tests_committed(project: Project, tasks: list[Task]) -> None:
    changed = project.require_repo().status().changed
    for task in tasks:
        path = Acceptance.parse(task.acceptance).path
        uncommitted = [name for name in changed if path not in ("", ".") and is_under(name, path)]
        if uncommitted:
            paths = shlex.join([*uncommitted[:20], layout.TASKS])
            raise Refused(
                f"The acceptance test of {task.id} is not committed, so its agent would not see "
                f"it: {first_few(uncommitted)}.",
                f'Run `git add -- {paths} && git commit -m "Queue tasks"`.',
            )
