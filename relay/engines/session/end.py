"""`relay session end`: put the work through the gate, then commit it with its handoff."""

from dataclasses import dataclass, replace

from relay.checkouts.task_worktree import prepare_for_tests
from relay.engines.session import detached_head, formatting, preconditions, repeats
from relay.engines.session.approved_work import ApprovedWork
from relay.engines.session.commit import StaleCandidate, commit_handoff
from relay.engines.session.context import HandoffContext
from relay.engines.session.handoff import Ended, Handoff
from relay.engines.session.park import block_in_main_checkout, give_up, leave_on_the_remote
from relay.engines.session.stopped import stopped_by_the_gate
from relay.engines.session.through_the_runner import ask_the_runner
from relay.errors import CommitFailed, Refused
from relay.gate import pipeline, routes
from relay.gate.candidate import Candidate
from relay.lifecycle.record import TaskRecord
from relay.state import shared_claims
from relay.state.caller import Caller, refuse_reviewers_and_planners
from relay.state.deadline import Waiting
from relay.state.known_secrets import require_no_known_secret
from relay.state.patterns import as_typed_here, without_a_file
from relay.state.project import Root, open_project
from relay.state.survey import is_source
from relay.testing import created_files
from relay.workspace.commit import RewrittenByHook

_MOST_ATTEMPTS = 6


@dataclass
class _Progress:
    """What one attempt passes on to the next."""

    approved: ApprovedWork | None
    only_if_proved: bool
    has_formatted: bool = False
    was_rewritten_by_a_hook: bool = False


def end_session(
    root: Root,
    handoff: Handoff,
    *,
    model: str | None = None,
    session: str | None = None,
    waiting: Waiting | None = None,
) -> Ended:
    """Hand a session's work over. Red or held, nothing is committed or marked done."""
    refuse_reviewers_and_planners()
    project, handoff, waiting = open_project(root), handoff.checked(), waiting or Waiting()
    handoff = replace(handoff, exclude=[as_typed_here(project, path) for path in handoff.exclude])
    if ended := ask_the_runner(Caller(project, model, session), handoff, waiting, Ended):
        return ended
    return hand_over(root, handoff, model=model, session=session, waiting=waiting, approved=None)


def hand_over(
    root: Root,
    handoff: Handoff,
    *,
    model: str | None,
    session: str | None,
    waiting: Waiting | None,
    approved: ApprovedWork | None,
    only_if_proved: bool = False,
) -> Ended:
    """Run the gate and commit in this very process: for `end_session`, `approve` and `relay run`.

    The project is not locked while tests run. So an attempt starts over whenever what it judged
    is no longer what it would commit.
    """
    handoff, waiting = handoff.checked(), waiting or Waiting()
    project = open_project(root)
    require_no_known_secret(project, "The handoff", handoff.all_text)
    notices = shared_claims.refresh(project)
    if unmatched := without_a_file(project, handoff.exclude):
        notices.append(f"No file matches --exclude {', '.join(unmatched)}; it left nothing out.")
    progress = _Progress(approved, only_if_proved)
    for _ in range(_MOST_ATTEMPTS):
        project = open_project(root)
        if progress.approved:
            context = HandoffContext.of_approval(project, handoff, progress.approved)
        else:
            context = HandoffContext.of(project, handoff, Caller(project, model, session))
        if handoff.gives_up:
            ended: Ended | None = give_up(context, waiting)
        else:
            ended = repeats.of_a_finished_task(context) or _attempt(context, waiting, progress)
        if ended:
            notices += _after_the_handoff(context, ended)
            return replace(ended, notices=(*ended.notices, *notices))
    # Formatting and new code each cost one attempt at most, so only commits can use them all up.
    raise Refused("Other commits kept arriving while the tests ran.", "Repeat the command.")


def _attempt(context: HandoffContext, waiting: Waiting, progress: _Progress) -> Ended | None:
    """Judge the working tree, and commit it if it passes. None means: start over."""
    preconditions.require_able_to_commit(context)
    prepare_for_tests(context.project, waiting)
    approved = progress.approved
    with routes.quarantine(context.project) as stage:
        candidate, policy = context.for_the_gate(stage, waiting)
        preconditions.require_no_conflicts(candidate)
        preconditions.require_no_conflict_markers(context, candidate)
        preconditions.require_no_links_into_the_worktree(candidate)
        if repeated := repeats.with_no_new_work(context, candidate):
            return repeated
        if approved:
            progress.approved = approved.checked_against(candidate.snapshot)
        preconditions.require_some_work(context, candidate)

        # A secret is held before the formatter and the tests, which wait for the person's yes.
        is_a_held_secret = approved is not None and approved.held.has_secret
        if approved and is_a_held_secret:
            approved.ask()
        may_format = not progress.has_formatted and (is_a_held_secret or not approved)
        if may_format and formatting.run_pre_commit_hook(candidate, policy, waiting):
            progress.has_formatted = True
            if progress.approved:
                progress.approved = progress.approved.as_formatted(context.project)
            return None

        if not progress.only_if_proved and _is_a_new_try(context, candidate):
            candidate = replace(candidate, tries_own_tests_first=True)
        verdict = pipeline.evaluate(candidate, policy)
        waiting.stop_if_cancelled()
        if not verdict.failure and _code_appeared_during_the_run(candidate):
            return None
        if progress.only_if_proved and not verdict.failure:
            preconditions.require_proved(verdict)
        if verdict.status != "ok":
            return stopped_by_the_gate(context, candidate, policy, verdict)

        if approved:
            approved.ask()
        waiting.begin("`git commit`, with its hooks")
        try:
            return commit_handoff(context, candidate, verdict)
        except StaleCandidate:
            return None
        except RewrittenByHook:
            # The hook's version is on disk now, and gets one chance to pass the gate itself.
            if progress.was_rewritten_by_a_hook:
                raise
            progress.was_rewritten_by_a_hook = True
            context.project.run_state.commit_hook_formats.write(True)
            return None
        except CommitFailed:
            if may_format and formatting.formatted_only_in_the_commit(candidate):
                context.project.run_state.commit_hook_formats.write(True)
                return None
            raise


def _is_a_new_try(context: HandoffContext, candidate: Candidate) -> bool:
    """Whether an agent is handing over code that the gate has not yet found red."""
    last = TaskRecord(context.project, context.name).last_failure
    return not context.approved and (last is None or last.tree != candidate.snapshot.code_tree)


def _code_appeared_during_the_run(candidate: Candidate) -> bool:
    """The tests may have used it, and the commit would lack it, so they must run without it."""
    before, checkout = candidate.snapshot.status, candidate.checkout
    if before is None or not any(is_source(path) for path in created_files.recorded(checkout)):
        return False
    new_files = checkout.require_repo().status().untracked - before.untracked
    return any(is_source(path) for path in new_files)


def _after_the_handoff(context: HandoffContext, ended: Ended) -> list[str]:
    """The steps that lie outside the transaction, and are safe to repeat. Return notices."""
    notices = []
    if ended.commit:
        notices += detached_head.keep_on_a_branch(context, ended.commit)
    if ended.ok and context.handoff.blocked:
        block_in_main_checkout(context)
    repo = context.project.repo
    was_recorded = ended.ok or bool(ended.outcome)
    if was_recorded and repo and context.task:
        if context.handoff.gives_up:
            notices += leave_on_the_remote(context)
        finished_on = ""
        if context.handoff.done:
            finished_on = repo.branch() or "a detached HEAD"
        session = context.claim.session if context.claim else ""
        notices += shared_claims.withdraw(context.project, context.task.id, session, finished_on)
    return notices
