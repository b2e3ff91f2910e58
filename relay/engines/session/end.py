"""End a session: pass the gate, then commit the work together with its handoff."""

import os
from dataclasses import replace

from relay.documents.acceptance import Acceptance
from relay.documents.tasks import DROPPED
from relay.engines.session import detached_head, not_committed
from relay.engines.session.candidate import case_for, quarantine
from relay.engines.session.context import Ending
from relay.engines.session.handoff import Ended, Handoff
from relay.engines.session.not_committed import Approval
from relay.engines.session.park import forget_failures, give_up
from relay.engines.session.record import record
from relay.errors import CommitFailed, Refused
from relay.gate.candidate import Case
from relay.gate.checks.secrets import secret_holds
from relay.gate.pipeline import broken_rules, judge_tests
from relay.state import history, layout, shared_claims
from relay.state.caller import Caller
from relay.state.edit import editing
from relay.state.project import Project, Root, open_project
from relay.state.queue import record_finished
from relay.state.survey import is_source
from relay.state.waiting import Waiting
from relay.testing import created_files
from relay.testing.results import FAILED, SuiteResult, outcomes
from relay.wording import first_few
from relay.workspace import commit
from relay.workspace.commit import Commit, RewrittenByHook
from relay.workspace.files import fingerprint

_ATTEMPTS = 6


class _StartOver(Exception):
    """HEAD moved, or a hook changed files: what was judged is not what would be committed."""

    def __init__(self, approval: Approval | None) -> None:
        self.approval = approval


def end_session(
    root: Root,
    handoff: Handoff,
    *,
    model: str | None = None,
    session: str | None = None,
    waiting: Waiting | None = None,
) -> Ended:
    return conclude(root, handoff, model, session, waiting or Waiting(), None)


def conclude(
    root: Root,
    handoff: Handoff,
    model: str | None,
    session: str | None,
    waiting: Waiting,
    approval: Approval | None,
) -> Ended:
    handoff, rewrites, formatted = handoff.checked(), 0, False
    notices = shared_claims.refresh(open_project(root))
    for _ in range(_ATTEMPTS):
        project = open_project(root)
        ending = Ending.of(project, handoff, Caller(project, model, session))
        try:
            if handoff.gives_up:
                ended = give_up(ending, waiting)
            else:
                ended = _repeat_of_done(ending) or _attempt(ending, waiting, approval, formatted)
            notices += detached_head.keep_on_a_branch(ending, ended.commit) if ended.commit else []
            notices += _tell_other_clones(ending) if ended.outcome or ended.ok else []
            return replace(ended, notices=(*ended.notices, *notices))
        except RewrittenByHook:
            if (rewrites := rewrites + 1) == 2:
                raise
        except _StartOver as again:
            approval, formatted = again.approval, True
    raise Refused("Other commits kept arriving while the tests ran.", "Repeat the command.")


def _tell_other_clones(ending: Ending) -> list[str]:
    project = ending.project
    if ending.task is None or project.repo is None:
        return []
    branch = (project.repo.branch() or "a detached HEAD") if ending.handoff.done else ""
    session = ending.claim.session if ending.claim else ""
    return shared_claims.withdraw(project, ending.task.id, session, branch)


def _repeat_of_done(ending: Ending) -> Ended | None:
    task, project = ending.task, ending.project
    if task is None or not ending.handoff.done or not task.finished:
        return None
    if task.mark != DROPPED and _awaits_its_commit(project, task.id):
        return None
    if entry := ending.earlier_entry():
        return _nothing_new(ending, entry.receipt)
    vouched = any(one.task == task.id and one.has_receipt for one in project.entries)
    if task.mark == DROPPED or (vouched and task not in history.done_without_receipt(project)):
        raise Refused(
            f"{task.id} is already {'dropped' if task.mark == DROPPED else 'done'}.",
            f"Use --maintenance for follow-up work, or `relay task edit {task.id} --reopen`.",
        )
    return None  # Ticked by hand: the gate can still supply the evidence.


def _awaits_its_commit(project: Project, task: str) -> bool:
    """Whether the files say done and no commit does, as when a rollback had to leave them."""
    if project.repo is None or not project.manifest.auto_commit or not project.repo.head():
        return False
    committed = project.at("HEAD").find_task(task)
    return not (committed and committed.finished)


def _attempt(ending: Ending, waiting: Waiting, approval: Approval | None, formatted: bool) -> Ended:
    project = ending.project
    if project.repo and project.manifest.auto_commit:
        project.repo.require_writable()
        detached_head.require_free_branch(ending)
    with quarantine(project) as stage:
        case = case_for(ending, stage, waiting, approval.paths if approval else None)
        not_committed.require_no_conflicts(case)
        if not ending.claim and not case.snapshot.taken and (entry := ending.earlier_entry()):
            return _nothing_new(ending, entry.receipt)
        approval = approval and approval.pinned_to_files(case.snapshot)
        not_committed.require_some_code(ending, case)
        not_committed.require_ownership(ending, case)
        found = secret_holds(case.baseline) if case.baseline else []
        if held := not_committed.held(ending, case, tuple(found), approval):
            return held
        if not formatted and _run_pre_commit_hook(case):
            raise _StartOver(_as_formatted(approval, project))
        if failure := broken_rules(case):
            return not_committed.red(ending, case, failure)
        verdict, results = judge_tests(case)
        if verdict.failure:
            return not_committed.red(ending, case, verdict.failure)
        if _code_appeared_during_the_run(case):
            raise _StartOver(approval)
        forget_failures(ending)
        holds = (*found, *verdict.holds)
        if held := not_committed.held(ending, case, holds, approval):
            return held
        case.evidence.listed += [hold.reason for hold in holds]
        case.evidence.approved_by = approval.by if approval and holds else ""
        return _commit(ending, case, approval, _notices(ending, case, results))


def _run_pre_commit_hook(case: Case) -> bool:
    """Let the project's formatters go first, so that the tests need not run twice."""
    stage, tree = case.snapshot.stage, case.snapshot.tree
    if stage is None or not case.snapshot.taken or not case.project.manifest.auto_commit:
        return False
    if not os.access(
        stage.root / stage.text("rev-parse", "--git-path", "hooks/pre-commit"), os.X_OK
    ):
        return False
    stage = stage.keep_objects()
    stage.reset(tree)
    # Its verdict does not count yet: formatters fail the hook whenever they change a file.
    stage.attempt("hook", "run", "pre-commit", timeout=commit.timeout())
    return True


def _code_appeared_during_the_run(case: Case) -> bool:
    """The tests may have used it, and the commit will lack it, so they must run without it."""
    snapshot = case.snapshot
    if snapshot.status is None or not any(map(is_source, created_files.recorded(case.project))):
        return False
    new = case.project.require_repo().status().untracked - snapshot.status.untracked
    return any(map(is_source, new))


def _as_formatted(approval: Approval | None, project: Project) -> Approval | None:
    """An approval also covers what the project's own hook has just made of the approved files."""
    if approval is None or approval.files is None:
        return approval
    return replace(
        approval, files={path: fingerprint(project.root / path) for path in approval.files}
    )


def _commit(ending: Ending, case: Case, approval: Approval | None, notices: list[str]) -> Ended:
    project, snapshot, evidence = ending.project, case.snapshot, case.evidence
    repo = project.repo if project.manifest.auto_commit else None
    changed = sorted(case.baseline.changed) if case.baseline else []
    files = [path for path in changed if not project.is_document(path)]
    gate = history.APPROVED if evidence.approved_by else history.PASSED
    message = ending.message(gate if files or case.goals else history.SKIPPED, evidence.approved_by)
    with editing(project) as edit:
        was_finished = ending.task and ending.task.finished
        finished_meanwhile = ending.task and edit.task(ending.task.id).finished and not was_finished
        if finished_meanwhile or (repo and repo.head() != snapshot.head):
            raise _StartOver(approval)
        next_task = record(ending, edit, [("Gate", evidence.receipt())], files)
        edit.forget(edit.run_state.held(ending.name))
        plan = None
        if repo and snapshot.stage:
            snapshot.stage.keep_objects()
            if ending.handoff.done:
                branch = repo.branch() or layout.BRANCH + ending.handoff.done
                record_finished(edit, ending.handoff.done, (branch, ending.work.base_branch or ""))
            # From the working tree, since other agents may have written to them meanwhile.
            paths = (*filter(layout.is_bookkeeping, snapshot.taken), *edit.written)
            if snapshot.status:
                destroyer = edit.destroyer()
                destroyer.keep_staged(snapshot.status, [*snapshot.taken, *paths])
                notices += destroyer.notices
            plan = Commit(repo, message, snapshot.tree, paths, hooks_may_rewrite=edit.is_document)
        else:
            reason = "autoCommit is off" if project.repo else project.why_no_git
            notices.append(f"Nothing was committed: {reason}.")
        try:
            made = edit.apply(plan)
        except CommitFailed as error:
            error.fix += " The tests passed, and will not run again; nothing is marked done yet."
            raise
    if (
        made
        and ending.handoff.done
        and project.root != project.main_root
        and repo
        and repo.branch()
    ):
        notices.append(f"It is on this worktree's branch; `relay land {ending.task_id}` merges it.")
    ended = Ended(ending.task_id, ending.outcome, made, evidence.receipt(), next_task)
    return replace(ended, left_out=snapshot.left_out, notices=tuple(notices))


def _notices(ending: Ending, case: Case, results: list[SuiteResult]) -> list[str]:
    notices = []
    if selector := Acceptance.parse(ending.handoff.next_acceptance).selector:
        tests = [test for test in outcomes(results) if test.matches(selector)]
        if any(test.result == FAILED for test in tests):
            state = "is red, as it should be"
        else:
            state = "is not red, so it cannot show that task done" if tests else "did not run"
        notices.append(f"The next task's test, {selector}, {state}.")
    if passing := case.evidence.now_passing:
        notices.append(
            f"Known failures now pass; take them off gate.knownFailures: {first_few(passing)}."
        )
    return notices


def _nothing_new(ending: Ending, receipt: str) -> Ended:
    repo = ending.project.repo
    about = f"--grep=^Relay-Task: {ending.task_id}$" if ending.task else "--grep=^Relay-Gate: "
    made = next((one.id for one in repo.log("-1", about)), None) if repo else None
    notice = "This handoff was already recorded, so nothing has changed."
    return Ended(ending.task_id, ending.outcome, made, receipt, notices=(notice,))
