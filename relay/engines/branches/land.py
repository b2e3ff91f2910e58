"""Merge a finished task into its base branch, if the merged result passes the gate."""

import re
from dataclasses import dataclass, replace
from pathlib import Path

from relay.documents.merge import merge
from relay.documents.tasks import DONE, parse_id
from relay.engines.branches.worktree import detached_worktree
from relay.engines.reports.gate_report import judge_branch
from relay.engines.result import Result
from relay.errors import CommitFailed, GitError, Refused
from relay.gate.snapshot import Snapshot, is_lendable
from relay.gate.verdict import Failure
from relay.state import layout
from relay.state.edit import editing
from relay.state.layout import BRANCH
from relay.state.project import Project, Root, open_project
from relay.state.queue import finished_on
from relay.state.waiting import Waiting
from relay.wording import first_few
from relay.workspace import commit, files
from relay.workspace.fast_forward import FastForward
from relay.workspace.local_state import is_placeholder
from relay.workspace.repo import SUBMODULE, Repo
from relay.workspace.stage import Stage, staging
from relay.workspace.submodules import commits_to_fetch, submodules_in

_ATTEMPTS = 10


@dataclass(frozen=True)
class Landed(Result):
    task: str
    branch: str
    base: str
    commit: str | None = None
    receipt: str = ""
    failure: Failure | None = None


def land(root: Root, task: str, *, waiting: Waiting | None = None) -> Landed:
    from filelock import FileLock

    project = open_project(root)
    repo, result = project.require_repo(), _what_to_land(project, parse_id(task))
    # One at a time, or each landing would make all the others test again. Not the project's lock.
    project.run_state.create()
    with FileLock(project.run_state.landing_lock):
        for _ in range(_ATTEMPTS):
            old, tip = (
                repo.text("rev-parse", f"refs/heads/{one}") for one in (result.base, result.branch)
            )
            if repo.is_ancestor(tip, old):
                return replace(result, commit=old, notices=("It had landed already.",))
            _require_not_suspended(repo, result.base)
            if worktree := _worktree_of(repo, result):
                _fetch_submodule_commits(repo, worktree, tip)
            with staging(repo) as stage:
                tree = _merged_tree(project, stage, result, old, tip)
                _require_no_run_state(stage, result, tree)
                judged = _judged(project, stage, result, old, tree, waiting or Waiting())
            if not judged.ok:
                return judged
            new = tip if repo.is_ancestor(old, tip) else _merge_commit(repo, result, tree, old, tip)
            if (notices := _advance(project, result.base, old, new)) is not None:
                return replace(judged, commit=new, notices=tuple(notices))
    raise Refused(f"{result.base} kept moving while the tests ran.", "Repeat the command.")


def _what_to_land(project: Project, task: str) -> Landed:
    repo = project.require_repo()
    branch, base = finished_on(project).get(task) or (BRANCH + task, "")
    if not base or base == branch:
        main = Project(project.main_root).require_repo().checkout
        base = main.branch or main.suspended_branch()
    finished = repo.resolve(f"refs/heads/{branch}") and project.at(branch).find_task(task)
    if not finished or finished.mark != DONE:
        raise Refused(
            f"{task} is not finished on any branch here.",
            f"Run `relay session end --done {task}` in its worktree first.",
        )
    if not base or not repo.resolve(f"refs/heads/{base}"):
        raise Refused(
            f"{task} has no base branch to land on.", "Check one out in the main checkout."
        )
    return Landed(task, branch, base)


def _worktree_of(repo: Repo, result: Landed) -> Path | None:
    detached = detached_worktree(repo.checkout, result.task)
    return repo.checkout.top_with_branch(result.branch) or (detached.top if detached else None)


def _fetch_submodule_commits(repo: Repo, worktree: Path, tip: str) -> None:
    """A commit made in a worktree's submodule exists only there, and the landed tree needs it."""
    wanted = submodules_in(repo, tip)
    for owner, in_main, needed in commits_to_fetch(worktree, repo.checkout.main_top, wanted):
        if in_main:
            options = ("--quiet", "--no-tags", "--no-recurse-submodules")
            in_main.run("fetch", *options, str(owner.root), f"{needed}:refs/relay/landed/{needed}")


def _merged_tree(project: Project, stage: Stage, result: Landed, old: str, tip: str) -> str:
    """git's merge, with the protocol's files merged by task and entry whatever git made of them."""
    reply = stage.attempt(
        "merge-tree", "--write-tree", "--name-only", "--no-messages", "-z", old, tip
    )
    if reply.code not in (0, 1) or not reply.text:
        raise GitError(
            f"git could not merge: {reply.complaint}", "`relay land` needs git 2.38 or later."
        )
    tree, *conflicts = filter(None, reply.text.split("\0"))
    fork = stage.text("merge-base", old, tip)
    changed = {change.path for change in stage.changes(fork, tip)}
    both = changed & {change.path for change in stage.changes(fork, old)}
    merged = {
        path: _merged(path, *(stage.show(one, path) for one in (fork, old, tip)))
        for path in filter(project.is_mergeable, both)
    }
    if code := [path for path in dict.fromkeys(conflicts) if path not in merged]:
        raise Refused(
            f"{result.branch} conflicts with {result.base} in {first_few(code)}. "
            "Nothing has changed.",
            _how_to_mend(result),
        )
    stage.reset(tree)
    commit.put_contents(stage, merged)
    return stage.tree()


def _judged(
    project: Project, stage: Stage, result: Landed, old: str, tree: str, waiting: Waiting
) -> Landed:
    ignored = project.require_repo().status(ignored=True).ignored
    lendable = tuple(path.rstrip("/") for path in ignored if is_lendable(path))
    merged = Project(project.root, project.at(tree).tree)
    worktree = _worktree_of(stage, result)
    snapshot = Snapshot(
        merged, stage, old, tree, isolate=True, lendable=lendable, worktree=worktree
    )
    trial = judge_branch(merged, snapshot, old, waiting, with_rules=True)
    result = replace(result, receipt=trial.receipt)
    if trial.failure:
        message = "; ".join(trial.failure.reasons)
        return replace(
            result, failure=trial.failure, status="red", message=message, fix=_how_to_mend(result)
        )
    guard = project.at(old).manifest.gate.guard
    if holds := [
        one.reason for one in trial.holds if not trial.approved and (one.firm or guard == "hold")
    ]:
        fix = f"Ask a person to review {result.branch}, and to merge it with git if they agree."
        return replace(result, status="held", message="; ".join(holds), fix=fix)
    return result


def _merge_commit(repo: Repo, result: Landed, tree: str, old: str, tip: str) -> str:
    message = f"Land {result.task} from {result.branch}\n\n"
    message += f"Relay-Task: {result.task}\nRelay-Gate: passed\n"
    # Unlike `git commit`, commit-tree signs only when it is told to.
    sign = ["-S"] if repo.is_enabled("commit.gpgSign") else []
    arguments = ("commit-tree", *sign, "-p", old, "-p", tip, tree)
    reply = repo.attempt(*arguments, stdin=message.encode(), timeout=commit.timeout())
    if reply.code:
        raise CommitFailed(
            f"The merge could not be committed: {reply.complaint}", "Mend that and repeat."
        )
    return reply.text


def _advance(project: Project, base: str, old: str, new: str) -> list[str] | None:
    """Move the base branch, and return notices; None if someone else has moved it first."""
    repo, ref = project.require_repo(), f"refs/heads/{base}"
    _require_not_suspended(repo, base)
    top = repo.checkout.top_with_branch(base)
    if top is None:
        if repo.resolve(ref) != old:
            return None
        repo.run("update-ref", "-m", "relay land", ref, new, old)
        return []
    with editing(Project(top / repo.prefix)) as edit:
        holder, destroyer = edit.require_repo(), edit.destroyer()
        if holder.head() != old or holder.branch() != base:
            return None
        holder.require_writable()
        status = holder.status()
        arriving = {change.path for change in holder.changes(old, new)}
        carried = tuple(
            path
            for path in status.changed
            if path in arriving and edit.is_mergeable(path) and path not in status.unmerged
        )
        everywhere = Repo(top, holder.checkout).changes(old, new)
        destroyer.require_room_for(everywhere, [holder.prefix + path for path in carried])
        destroyer.keep_staged(status, carried)
        for path in carried:
            committed, uncommitted = holder.show(old, path), edit.raw(path)
            merged = _merged(path, committed, uncommitted, holder.show(new, path))
            if uncommitted and _plain_lines(uncommitted) - _plain_lines(committed) - _plain_lines(
                merged
            ):
                destroyer.keep_content(path, uncommitted)
            edit.write_bytes(path, merged)
        edit.apply(FastForward(holder, new, carried))
    notices = destroyer.notices
    if moved := [change.path for change in everywhere if change.new_mode == SUBMODULE]:
        notices.append(
            f"It moves the submodule {first_few(moved)}: "
            "run `git submodule update --init --recursive`."
        )
    return notices


def _plain_lines(content: bytes | None) -> set[str]:
    """All lines but those of tasks themselves, whose marks a landing is meant to change."""
    lines = {line.strip() for line in files.decode_loosely(content or b"").split("\n")}
    return {line for line in lines if not re.match(r"[-*+] \[.\] T\d", line)}


def _require_not_suspended(repo: Repo, base: str) -> None:
    """Aborting a rebase puts its branch back where it was, and would so drop what landed."""
    user = repo.checkout.using(base)
    if user and user.is_rewriting(base):
        is_rebase = user.operation_under_way() == "rebase"
        ending = "`git rebase --continue` or `--abort`" if is_rebase else "`git bisect reset`"
        raise Refused(
            f"{base} is being {'rebased' if is_rebase else 'bisected'} in {user.top}.",
            f"End that with {ending}, then repeat the command.",
        )


def _require_no_run_state(stage: Stage, result: Landed, tree: str) -> None:
    for name in layout.LOCAL_FOLDERS:
        paths = stage.files_in(tree, f".relay/{name}")
        if tracked := [path for path in paths if not is_placeholder(path)]:
            raise Refused(
                f"{result.branch} tracks {tracked[0]}, and run state is never committed.",
                f"On that branch, run `git rm -r .relay/{name}` and commit; then repeat this.",
            )


def _merged(path: str, base: bytes | None, ours: bytes | None, theirs: bytes | None) -> bytes:
    texts = (files.decode(version or b"", path) for version in (base, ours, theirs))
    return files.encode_like(merge(path, *texts), ours)


def _how_to_mend(result: Landed) -> str:
    return (
        f"In the worktree of {result.branch}, run `git merge {result.base}`, mend the result, hand "
        f'over with `relay session end --maintenance --summary "…"`, and land {result.task} again.'
    )
