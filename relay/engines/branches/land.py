"""`relay land`: merge a finished task into its base branch, if the result passes the gate."""

import shlex
from dataclasses import dataclass, replace
from pathlib import Path

from relay.checkouts.dependency_changes import dependency_changes
from relay.documents.commit_message import CommitMessage
from relay.documents.tasks import DONE, parse_id
from relay.engines.branches import merge
from relay.engines.branches.advance import BranchMoved, advance, require_not_being_rewritten
from relay.engines.branches.worktree import detached_worktree
from relay.engines.result import Result
from relay.errors import Refused
from relay.gate import pipeline, routes
from relay.gate.receipt import Evidence
from relay.gate.verdict import Failure, Verdict
from relay.lifecycle.queue import finished_on
from relay.lifecycle.unmerged import how_to_merge
from relay.state import history, layout
from relay.state.commit_style import best_wording, wordings
from relay.state.deadline import Waiting
from relay.state.project import Project, Root, open_project
from relay.state.shared_claims import finished_elsewhere
from relay.wording import first_few
from relay.workspace.local_state import is_placeholder
from relay.workspace.repo import Repo
from relay.workspace.stage import staging
from relay.workspace.submodules import commits_to_fetch, submodules_in

_MOST_ATTEMPTS = 10


@dataclass(frozen=True)
class Landed(Result):
    """`commit` is where the base branch is now; None if the task did not land."""

    task: str
    branch: str
    base: str
    commit: str | None = None
    receipt: str = ""
    failure: Failure | None = None
    evidence: Evidence | None = None


class Conflicts(Refused):
    """The branch cannot be merged until someone has resolved them."""


def land(
    root: Root, task: str, *, waiting: Waiting | None = None, only_judged_commits: bool = False
) -> Landed:
    """It gives the same result in whichever of the project's checkouts it is run.

    With `only_judged_commits`, a branch that has commits made by hand is never fast-forwarded, so
    that each commit on the base's first-parent line is green.
    """
    from filelock import FileLock

    project = open_project(root)
    landing = _what_to_land(project, parse_id(task))
    project.run_state.create()
    # One at a time, or each landing would make all the others test again. Not the project's lock.
    with FileLock(project.run_state.landing_lock):
        for _ in range(_MOST_ATTEMPTS):
            try:
                return _attempt(project, landing, waiting or Waiting(), only_judged_commits)
            except BranchMoved:
                continue
    raise Refused(f"{landing.base} kept moving while the tests ran.", "Repeat the command.")


def _what_to_land(project: Project, task: str) -> Landed:
    repo = project.require_repo()
    branch, base = finished_on(project).get(task) or (layout.BRANCH + task, "")
    if not base or base == branch:
        main = Project(project.main_root).require_repo().checkout
        base = main.branch or main.suspended_branch()
    if not _is_done_on(project, task, f"refs/heads/{branch}"):
        if elsewhere := finished_elsewhere(project).get(task):
            merging = how_to_merge(project, task, elsewhere)
            raise Refused(
                f"{task} was finished in another clone, on {elsewhere}.",
                f"`{merging.command}` {merging.effect}.",
            )
        raise Refused(
            f"{task} is not finished on any branch here.",
            f"Run `relay session end --done {task}` in its worktree first.",
        )
    _require_not_rejected(project, task)
    if not base or not repo.resolve(f"refs/heads/{base}"):
        raise Refused(
            f"{task} has no base branch to land on.", "Check one out in the main checkout."
        )
    return Landed(task=task, branch=branch, base=base)


def _require_not_rejected(project: Project, task_id: str) -> None:
    """With `reject --keep-code` the branch stays, and still says that the task is done."""
    if task_id in finished_on(project) or task_id in finished_elsewhere(project):
        return
    task = Project(project.main_root).find_task(task_id)
    if task and not task.finished and task.field("rejected"):
        raise Refused(
            f"{task_id} was rejected, and has not been finished again.",
            f"Run `relay claim {task_id}`, and finish it in its worktree.",
        )


def _is_done_on(project: Project, task_id: str, ref: str) -> bool:
    if not project.require_repo().resolve(ref):
        return False
    task = project.at(ref).find_task(task_id)
    return task is not None and task.mark == DONE


def _attempt(
    project: Project, landing: Landed, waiting: Waiting, only_judged_commits: bool
) -> Landed:
    repo = project.require_repo()
    base = repo.text("rev-parse", f"refs/heads/{landing.base}")
    tip = repo.text("rev-parse", f"refs/heads/{landing.branch}")
    if repo.is_ancestor(tip, base):
        return replace(landing, commit=base, notices=("It had landed already.",))
    require_not_being_rewritten(repo, landing.base)
    if worktree := _worktree_of(repo, landing):
        _fetch_submodule_commits(repo, worktree, tip)

    with staging(repo) as stage:
        tree, conflicts = merge.merged_tree(project, stage, base=base, tip=tip)
        _require_no_conflicts(repo, landing, conflicts)
        _require_no_run_state(stage, landing, tree)
        candidate, policy = routes.for_merge(
            project, stage, base=base, tip=tip, tree=tree, worktree=worktree, waiting=waiting
        )
        verdict = pipeline.evaluate(candidate, policy)
    landing = replace(landing, receipt=str(verdict.receipt), evidence=verdict.receipt.evidence)
    if verdict.status != "ok":
        return _stopped(repo, landing, verdict)

    new = tip
    has_diverged = not repo.is_ancestor(base, tip)
    if has_diverged or (only_judged_commits and _has_unjudged_code(project, base, tip)):
        subject = f"Land {landing.task} from {landing.branch}"
        trailers = {"Task": landing.task, "Gate": history.PASSED}
        messages = wordings(project, CommitMessage(words=subject, trailers=trailers))
        message = best_wording(project, messages)
        new = merge.merge_commit(repo, tree=tree, base=base, tip=tip, message=message)
    notices = advance(repo, landing.base, old=base, new=new)
    if commands := dependency_changes(repo, base, new).commands:
        notices.append(
            f"It changes the dependencies. In your checkout, run `{' && '.join(commands)}`."
        )
    return replace(landing, commit=new, notices=tuple(notices))


def _has_unjudged_code(project: Project, base: str, tip: str) -> bool:
    for commit in project.require_repo().log(f"{base}..{tip}", paths=True):
        is_only_documents = len(commit.parents) == 1 and all(map(project.is_document, commit.paths))
        if not is_only_documents and not history.passed_the_gate(commit):
            return True
    return False


def _stopped(repo: Repo, landing: Landed, verdict: Verdict) -> Landed:
    if failure := verdict.failure:
        message, fix = "; ".join(failure.reasons), _how_to_mend(repo, landing, has_conflicts=False)
    else:
        message = "; ".join(hold.reason for hold in verdict.open_holds)
        fix = f"Ask a person to review {landing.branch}, and to merge it with git if they agree."
    return replace(landing, status=verdict.status, failure=failure, message=message, fix=fix)


def _worktree_of(repo: Repo, landing: Landed) -> Path | None:
    if top := repo.checkout.top_with_branch(landing.branch):
        return top
    detached = detached_worktree(repo.checkout, landing.task)
    return detached.top if detached else None


def _fetch_submodule_commits(repo: Repo, worktree: Path, tip: str) -> None:
    """A commit made in a worktree's submodule exists only there, and the landed tree needs it."""
    wanted = submodules_in(repo, tip)
    for owner, in_main, commit in commits_to_fetch(worktree, repo.checkout.main_top, wanted):
        if in_main:
            options = ("--quiet", "--no-tags", "--no-recurse-submodules")
            in_main.run("fetch", *options, str(owner.root), f"{commit}:refs/relay/landed/{commit}")


def _require_no_conflicts(repo: Repo, landing: Landed, conflicts: list[str]) -> None:
    if conflicts:
        raise Conflicts(
            f"{landing.branch} conflicts with {landing.base} in {first_few(conflicts)}. "
            "Nothing has changed.",
            _how_to_mend(repo, landing, has_conflicts=True),
        )


def _require_no_run_state(repo: Repo, landing: Landed, tree: str) -> None:
    for name in layout.LOCAL_FOLDERS:
        for path in repo.files_in(tree, f".relay/{name}"):
            if not is_placeholder(path):
                raise Refused(
                    f"{landing.branch} tracks {path}, and run state is never committed.",
                    f"On that branch, run `git rm -r .relay/{name}` and commit; then repeat this.",
                )


def _how_to_mend(repo: Repo, landing: Landed, *, has_conflicts: bool) -> str:
    if worktree := _worktree_of(repo, landing):
        go_there = f"cd {shlex.quote(str(worktree / repo.prefix))}"
    else:
        go_there = f"git switch {landing.branch}"
    mend = "mend what fails"
    if has_conflicts:
        mend = "resolve the conflicts, and run `git commit --all --no-edit`"
    return (
        f"Run `{go_there}` and `git merge --no-edit {landing.base}`, {mend}. Then run "
        f'`relay session end --maintenance --summary "Merge {landing.base}"` and '
        f"`relay land {landing.task}`."
    )
