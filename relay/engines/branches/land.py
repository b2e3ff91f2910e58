"""`relay land`: merge a finished task into its base branch, if the result passes the gate."""

import shlex
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from relay.checkouts.dependency_changes import dependency_changes
from relay.documents.commit_message import CommitMessage
from relay.documents.tasks import parse_id
from relay.engines.branches import merge
from relay.engines.branches.advance import advance, require_not_being_rewritten
from relay.engines.branches.landing_rules import (
    not_finished_here,
    require_others_still_wanted,
    require_still_wanted,
)
from relay.engines.branches.own_work import is_done_at, own_start
from relay.engines.branches.worktree import detached_worktree
from relay.engines.result import Result
from relay.engines.reviewer.recording import bring_verdict_up_to_date
from relay.engines.run.own_agents import require_not_a_runs_agent
from relay.errors import Refused
from relay.gate import pipeline, routes
from relay.gate.earlier_approvals import approved_changes
from relay.gate.receipt import Evidence
from relay.gate.shown_diff import diff_of
from relay.gate.verdict import Failure, Verdict
from relay.lifecycle import actions, transitions
from relay.lifecycle.record import TaskRecord
from relay.state import history, layout
from relay.state.commit_style import best_wording, wordings
from relay.state.deadline import Waiting
from relay.state.project import Project, Root, open_project
from relay.state.run_records import ApprovedChange
from relay.wording import first_few
from relay.workspace.fast_forward import BranchMoved
from relay.workspace.local_state import is_placeholder
from relay.workspace.repo import Repo
from relay.workspace.stage import staging
from relay.workspace.submodules import commits_to_fetch, submodules_in

_MOST_ATTEMPTS = 10

# Shows a person the reasons and the diff of a held landing. Returns their name if they agree, and
# otherwise raises.
Ask = Callable[[tuple[str, ...], str], str]


@dataclass(frozen=True)
class Landed(Result):
    """The outcome of a landing.

    `commit` is where the base branch is now; None if the task did not land.
    """

    task: str
    branch: str
    base: str
    commit: str | None = None
    receipt: str = ""
    failure: Failure | None = None
    evidence: Evidence | None = None
    awaits_sign_off: bool = False


class Conflicts(Refused):
    """The branch cannot be merged until someone has resolved them."""

    def __init__(self, what: str, fix: str) -> None:
        super().__init__(f"{what} Nothing has changed.", fix)
        self.what = what


@dataclass(frozen=True)
class _Options:
    waiting: Waiting
    unattended: bool
    may_ask: bool
    approved: tuple[ApprovedChange, ...] = ()


@dataclass
class _NeedsAPerson(Exception):
    """The landing is held, and a person is there to ask."""

    reasons: tuple[str, ...]
    diff: str
    changes: list[ApprovedChange]


def land(
    root: Root,
    task: str,
    *,
    waiting: Waiting | None = None,
    unattended: bool = False,
    ask: Ask | None = None,
) -> Landed:
    """Bring a finished task's work onto its base as that is now. Any checkout may call this.

    If `unattended`, proof is required by default, and a branch with commits made by hand is never
    fast-forwarded, so that each commit on the base's first-parent line is green.
    """
    from filelock import FileLock

    project = open_project(root)
    require_not_a_runs_agent(project)
    landing = _what_to_land(project, parse_id(task))
    if landing.commit:
        return landing
    project.run_state.create()
    bring_verdict_up_to_date(Project(project.main_root), landing.task)
    options = _Options(waiting or Waiting(), unattended, may_ask=ask is not None)
    for _ in range(_MOST_ATTEMPTS):
        try:
            # One at a time, or each landing would make all the others test again.
            with FileLock(project.run_state.landing_lock):
                return _attempt(project, landing, options)
        except BranchMoved:
            continue
        except _NeedsAPerson as held:  # Outside the lock, so that other tasks land meanwhile.
            assert ask is not None
            by = ask(held.reasons, held.diff)
            approved = (change._replace(by=by) for change in held.changes)
            options = replace(options, approved=(*options.approved, *approved))
    raise Refused(f"{landing.base} kept moving while the tests ran.", "Repeat the command.")


def _what_to_land(project: Project, task: str) -> Landed:
    """Return the task's branch and base, or refuse. If it has landed, `commit` is set."""
    repo, main = project.require_repo(), Project(project.main_root)
    branch, base = TaskRecord(project, task).finish or (layout.BRANCH + task, "")
    if not base or base == branch:
        checkout = main.require_repo().checkout
        base = checkout.branch or checkout.suspended_branch()
    if not base or not (base_commit := repo.resolve(f"refs/heads/{base}")):
        raise Refused(
            f"{task} has no base branch to land on.", "Check one out in the main checkout."
        )
    landing = Landed(task=task, branch=branch, base=base)
    if not is_done_at(project, task, f"refs/heads/{branch}"):
        if is_done_at(project, task, base_commit):
            return _landed_already(landing, base_commit)
        raise not_finished_here(main, task)
    require_still_wanted(main, task, branch)
    return landing


def _landed_already(landing: Landed, base: str) -> Landed:
    return replace(landing, commit=base, notices=("It had landed already.",))


def _attempt(project: Project, landing: Landed, options: _Options) -> Landed:
    repo = project.require_repo()
    base = repo.text("rev-parse", f"refs/heads/{landing.base}")
    tip = repo.text("rev-parse", f"refs/heads/{landing.branch}")
    start = None
    if layout.task_of_branch(landing.branch):
        start = own_start(project, landing.task, base=f"refs/heads/{landing.base}", tip=tip)
    if start == tip or repo.is_ancestor(tip, base):
        return _landed_already(landing, base)
    require_not_being_rewritten(repo, landing.base)
    if worktree := _worktree_of(repo, landing):
        _fetch_submodule_commits(repo, worktree, tip)

    with staging(repo) as stage:
        tree, conflicts = merge.merged_tree(project, stage, base=base, tip=tip, start=start)
        _require_no_conflicts(repo, landing, conflicts)
        _require_no_run_state(stage, landing, tree)
        by_hand = routes.changed_by_hand(stage, tip, not_in=[base, start or base])
        work = _on_the_base(repo, landing, tree, base, start, tip) if start else tip
        candidate, policy = routes.for_merge(
            project,
            stage,
            base=base,
            tip=work,
            tree=tree,
            worktree=worktree,
            waiting=options.waiting,
            by_hand=by_hand,
        )
        others = [goal.task for goal in candidate.goals if goal.task != landing.task]
        require_others_still_wanted(candidate.main_project, landing.task, landing.branch, others)
        candidate = replace(candidate, is_unattended=options.unattended)
        policy = replace(policy, may_stop_early=not options.may_ask, earlier=options.approved)
        verdict = pipeline.evaluate(candidate, policy)
        options.waiting.stop_if_cancelled()
        if verdict.status == "held" and options.may_ask:
            holds = verdict.open_holds
            reasons, changes = (hold.reason for hold in holds), approved_changes(candidate, holds)
            raise _NeedsAPerson(tuple(reasons), diff_of(candidate, holds), changes)
    landing = replace(landing, receipt=str(verdict.receipt), evidence=verdict.receipt.evidence)
    if verdict.status != "ok":
        if verdict.status == "held":
            transitions.hold_landing(project, landing.task)
        return _stopped(repo, landing, verdict)

    new, approved_by = work, options.approved[0].by if options.approved else ""
    needs_a_merge = start or approved_by or not repo.is_ancestor(base, work)
    if needs_a_merge or (options.unattended and _has_unjudged_code(project, base, work)):
        message = _merge_message(project, landing, approved_by)
        new = merge.commit_tree(repo, tree=tree, parents=(base, work), message=message)
    # Once more, since a person may have rejected or changed the task while the tests ran.
    _require_as_judged(candidate.main_project, landing)
    notices = advance(repo, landing.base, old=base, new=new)
    transitions.land(project, landing.task, tip=tip, landed_as=new)
    if commands := dependency_changes(repo, base, new).commands:
        notices.append(
            f"It changes the dependencies. In your checkout, run `{' && '.join(commands)}`."
        )
    return replace(landing, commit=new, notices=tuple(notices))


def _on_the_base(repo: Repo, landing: Landed, tree: str, base: str, start: str, tip: str) -> str:
    """Return one commit on `base` with the task's work, and none of the history below `start`."""
    commits = repo.log("--first-parent", f"{start}..{tip}", "--")
    handoffs = [commit for commit in commits if commit.trailer("Relay-Task") == landing.task]
    finish = next(filter(history.passed_the_gate, handoffs), commits[0])
    return merge.commit_tree(repo, tree=tree, parents=[base], message=finish.message)


def _merge_message(project: Project, landing: Landed, approved_by: str) -> str:
    gate = history.APPROVED if approved_by else history.PASSED
    trailers = {"Task": landing.task, "Approved-By": approved_by, "Gate": gate}
    message = CommitMessage(words=f"Land {landing.task} from {landing.branch}", trailers=trailers)
    return best_wording(project, wordings(project, message))


def _require_as_judged(main_before: Project, landing: Landed) -> None:
    main = Project(main_before.root)
    require_still_wanted(main, landing.task, landing.branch)
    before, now = main_before.find_task(landing.task), main.find_task(landing.task)
    if before and now and before.acceptance != now.acceptance:
        raise BranchMoved


def _has_unjudged_code(project: Project, base: str, tip: str) -> bool:
    """Whether a branch has any code but that of one handoff, which the landing has just judged.

    An earlier commit may say that it passed the gate, but anyone can write that in a message.
    """
    with_code = [
        commit
        for commit in project.require_repo().log(f"{base}..{tip}", paths=True)
        if len(commit.parents) != 1 or not all(map(project.is_document, commit.paths))
    ]
    return len(with_code) > 1 or not all(map(history.passed_the_gate, with_code))


def _stopped(repo: Repo, landing: Landed, verdict: Verdict) -> Landed:
    if failure := verdict.failure:
        message, fix = "; ".join(failure.reasons), _how_to_mend(repo, landing, has_conflicts=False)
    else:
        message = "; ".join(hold.reason for hold in verdict.open_holds)
        fix = f"Ask a person to run `{actions.approve(landing.task).command}`, which lands it."
        needs_only_a_sign_off = all(hold.kind == "sign-off" for hold in verdict.open_holds)
        landing = replace(landing, awaits_sign_off=needs_only_a_sign_off)
    return replace(landing, status=verdict.status, failure=failure, message=message, fix=fix)


def _worktree_of(repo: Repo, landing: Landed) -> Path | None:
    if top := repo.checkout.top_with_branch(landing.branch):
        return top
    detached = detached_worktree(repo.checkout, landing.task)
    return detached.top if detached else None


def _fetch_submodule_commits(repo: Repo, worktree: Path, tip: str) -> None:
    """Fetch the commits that exist only in the worktree's submodules, for the landed tree."""
    wanted = submodules_in(repo, tip)
    for owner, in_main, commit in commits_to_fetch(worktree, repo.checkout.main_top, wanted):
        if in_main:
            options = ("--quiet", "--no-tags", "--no-recurse-submodules")
            in_main.run("fetch", *options, str(owner.root), f"{commit}:refs/relay/landed/{commit}")


def _require_no_conflicts(repo: Repo, landing: Landed, conflicts: list[str]) -> None:
    if conflicts:
        raise Conflicts(
            f"{landing.branch} conflicts with {landing.base} in {first_few(conflicts)}.",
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
