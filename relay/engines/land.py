"""Merge a finished task into its base branch, if the merged result passes the gate."""

from dataclasses import dataclass, replace

from relay.documents.merge import merge
from relay.documents.tasks import DONE, parse_id
from relay.engines.result import Result
from relay.engines.trial import judge_branch
from relay.errors import CommitFailed, GitError, Refused
from relay.gate.results import some
from relay.gate.snapshot import Snapshot, is_lendable
from relay.gate.verdict import Failure
from relay.state.edit import editing
from relay.state.layout import BRANCH
from relay.state.project import Project, Root, open_project
from relay.state.queue import finished_on
from relay.state.waiting import Waiting
from relay.workspace import commit, files
from relay.workspace.fast_forward import FastForward
from relay.workspace.repo import Repo
from relay.workspace.stage import Stage, staging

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
    with FileLock(files.ignored_folder(project.run_dir) / "land.lock"):
        for _ in range(_ATTEMPTS):
            old, tip = (
                repo.text("rev-parse", f"refs/heads/{one}") for one in (result.base, result.branch)
            )
            if repo.is_ancestor(tip, old):
                return replace(result, commit=old, notices=("It had landed already.",))
            with staging(repo) as stage:
                tree = _merged_tree(project, stage, result, old, tip)
                judged = _judged(project, stage, result, old, tree, waiting or Waiting())
            if not judged.ok:
                return judged
            new = tip if repo.is_ancestor(old, tip) else _merge_commit(repo, result, tree, old, tip)
            if _advance(project, result.base, old, new):
                return replace(judged, commit=new)
    raise Refused(f"{result.base} kept moving while the tests ran.", "Repeat the command.")


def _what_to_land(project: Project, task: str) -> Landed:
    repo = project.require_repo()
    branch, base = finished_on(project).get(task) or (BRANCH + task, "")
    if not base or base == branch:
        base = Project(project.main_root).require_repo().branch() or ""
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
            f"{result.branch} conflicts with {result.base} in {some(code)}. Nothing has changed.",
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
    merged = project.at(tree)
    snapshot = Snapshot(merged, stage, old, tree, isolate=True, lendable=lendable)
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
    sign = ["-S"] if repo.ask("config", "--type=bool", "commit.gpgSign") == "true" else []
    arguments = ("commit-tree", *sign, "-p", old, "-p", tip, tree)
    reply = repo.attempt(*arguments, stdin=message.encode(), timeout=commit.timeout())
    if reply.code:
        raise CommitFailed(
            f"The merge could not be committed: {reply.complaint}", "Mend that and repeat."
        )
    return reply.text


def _advance(project: Project, base: str, old: str, new: str) -> bool:
    repo = project.require_repo()
    top = repo.checkout.top_with_branch(base)
    if top is None:
        return (
            repo.attempt("update-ref", "-m", "relay land", f"refs/heads/{base}", new, old).code == 0
        )
    with editing(Project(top / repo.prefix)) as edit:
        holder = edit.require_repo()
        if holder.head() != old:
            return False
        holder.require_writable()
        arriving = {change.path for change in holder.changes(old, new)}
        carried = tuple(
            p for p in holder.status().changed if p in arriving and edit.is_mergeable(p)
        )
        for path in carried:
            edit.write_bytes(
                path, _merged(path, holder.show(old, path), edit.raw(path), holder.show(new, path))
            )
        edit.apply(FastForward(holder, new, carried))
    return True


def _merged(path: str, base: bytes | None, ours: bytes | None, theirs: bytes | None) -> bytes:
    texts = (files.decode(version or b"", path) for version in (base, ours, theirs))
    return files.encode_like(merge(path, *texts), ours)


def _how_to_mend(result: Landed) -> str:
    return (
        f"In the worktree of {result.branch}, run `git merge {result.base}`, mend the result, hand "
        f'over with `relay session end --maintenance --summary "…"`, and land {result.task} again.'
    )
