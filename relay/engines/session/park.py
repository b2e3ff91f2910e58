"""`--blocked` and `--park`: a handoff that works whatever the tests and rules say."""

import time
from dataclasses import replace

from relay import secrets
from relay.documents.task_changes import task_changes
from relay.documents.tasks import TaskList
from relay.engines.saved_work.store import restore_command
from relay.engines.saved_work.uncommitted import SavedChanges, save_uncommitted
from relay.engines.saved_work.unpushable import why_not_to_push
from relay.engines.session.context import HandoffContext
from relay.engines.session.handoff import Ended
from relay.engines.session.record import record_handoff
from relay.errors import CommitFailed, GitError, Refused, RelayError
from relay.gate import routes
from relay.gate.baseline import current_baseline
from relay.lifecycle import transitions
from relay.lifecycle.record import TaskRecord
from relay.state import agreed_queue, history, remote
from relay.state.commit_style import best_wording
from relay.state.credentials import talk_with_tokens
from relay.state.deadline import Waiting
from relay.state.edit import Edit, editing
from relay.state.known_secrets import require_no_known_secret
from relay.state.project import Project
from relay.state.remote import RemoteRefused
from relay.state.run_records import Held
from relay.state.shared_work import shared_work
from relay.testing.results import FAILED, outcomes
from relay.wording import first_few
from relay.workspace.commit import Commit
from relay.workspace.status import Status

# How long a session that is giving up waits to learn which tests fail.
_SECONDS_FOR_TESTS = 20


def give_up(context: HandoffContext, waiting: Waiting) -> Ended:
    """Save the work on a branch, and commit only the handoff. The gate is not asked."""
    project = context.project
    earlier = None if context.claim else context.earlier_entry()
    if earlier and earlier.task and earlier.outcome in ("parked", "blocked"):
        # The first time released the claim, which was all that named the task.
        handoff = replace(context.handoff, task=earlier.task)
        context = HandoffContext.of(project, handoff, context.caller)
    if earlier:
        context = replace(context, handoff_id=earlier.value("handoff"))
    is_repeat = earlier is not None
    failing = "" if is_repeat else _failing_tests(context, waiting)
    waiting.stop_if_cancelled()
    saved, notices = _save_work(context, is_repeat)
    held = TaskRecord(project, context.name).held
    evidence = [
        ("Failing", failing),
        ("Held", "; ".join(held.reasons) if held else ""),
        ("Parked", saved.branch),
        # Giving up is never held, so this is all that shows it.
        ("Risk", "" if is_repeat else _changes_to_other_tasks(context)),
    ]
    next_task = None
    with editing(project) as edit:
        if not is_repeat:
            next_task = record_handoff(context, edit, evidence, saved.paths, saved.moves)
        if held and saved.ref:
            transitions.hold(project, replace(held, parked=_ref_with_held_work(held, saved)))
        ended = _commit_documents(edit, context)
    if context.handoff.clean and saved.ref and ended.ok:
        notices += _clear(project, saved)
    return replace(ended, next_task=next_task, notices=(*ended.notices, *notices))


def block_in_main_checkout(context: HandoffContext) -> None:
    """Block the task in the main checkout too, which does not see a worktree's TASKS.md."""
    if context.task is None or context.project.root == context.project.main_root:
        return
    with editing(Project(context.project.main_root)) as edit:
        task = edit.tasks.by_id.get(context.task.id)
        if task and not task.finished and not edit.uses_pull_requests(task.id):
            blocked = transitions.as_blocked(task, context.handoff.blocked, edit.tasks.language)
            edit.save(edit.tasks.put(blocked))


def leave_on_the_remote(context: HandoffContext) -> list[str]:
    """Give other clones the work and the reason, if they already share this task's work."""
    if context.task is None or shared_work(context.project, context.task.id) is None:
        return []
    from relay.engines.saved_work.on_the_remote import leave_unfinished

    main, handoff = Project(context.project.main_root), context.handoff
    try:
        if handoff.blocked:
            leave_unfinished(main, context.task.id, "blocked", handoff.blocked)
        else:
            leave_unfinished(main, context.task.id, "parked", handoff.summary)
    except (Refused, GitError) as error:
        return [f"Other clones were not told. {error.message}"]
    return []


def _changes_to_other_tasks(context: HandoffContext) -> str:
    agreed = agreed_queue.read(context.project)
    if agreed is None or context.claim is None:
        return ""
    changes = task_changes(TaskList(agreed.tasks), context.project.tasks, context.task_id)
    return f"The queue changed: {first_few([str(one) for one in changes], 10)}" if changes else ""


def _failing_tests(context: HandoffContext, waiting: Waiting) -> str:
    """Name the failing tests for the next agent. Nothing here may stop the handoff."""
    last = TaskRecord(context.project, context.name).last_failure
    briefly = replace(waiting, deadline=time.monotonic() + _SECONDS_FOR_TESTS)
    try:
        with routes.quarantine(context.project) as stage:
            candidate, _ = context.for_the_gate(stage, briefly)
            if last and last.tree == candidate.snapshot.code_tree:
                return last.failing
            try:
                results = candidate.runs.run("the tests", candidate.every_suite)
            finally:
                candidate.runs.cancel()
                candidate.runs.forget()
                candidate.runs.close()
    except RelayError:
        if last:
            return f"{last.failing} (at the last full run)"
        return "not known: no run finished"
    failing = [test.id for test in outcomes(results, FAILED)]
    failing += [f"suite {result.suite} {result.problem}" for result in results if result.problem]
    return first_few(failing, 10)


def _save_work(context: HandoffContext, is_repeat: bool) -> tuple[SavedChanges, list[str]]:
    """Save the work on its parked branch. Return what was saved, and notices."""
    project = context.project
    if project.repo is None:
        return SavedChanges(), []
    try:
        messages = context.commit_messages(history.SKIPPED, lead="Unfinished: ")
        saved = save_uncommitted(
            project,
            context.selection(),
            reason="parked",
            name=context.name,
            message=best_wording(project, messages),
            is_repeat=is_repeat,
        )
    except GitError as error:
        return SavedChanges(), [f"The work is only in the working tree. {error.message}"]
    notices = []
    if saved.ref:
        restore = restore_command(saved.ref)
        notices.append(
            f"The unfinished work is saved on {saved.branch}; `{restore}` brings it back."
        )
    if saved.earlier:
        restore = restore_command(saved.earlier[:12])
        notices.append(f"An earlier park has other work, which `{restore}` brings back.")
    if saved.ref and project.manifest.claims_remote:
        notices.append(_push(context, saved.ref))
    return saved, notices + saved.omissions("Left out of it")


def _push(context: HandoffContext, ref: str) -> str:
    project, repo = context.project, context.project.require_repo()
    try:
        baseline = current_baseline(repo, context.work.baseline)
        if reason := why_not_to_push(project, ref, since=baseline):
            return f"It is not pushed, as {reason}."
        # Never forced: what another clone has parked there since the last fetch must survive.
        complaint = talk_with_tokens(
            repo, "push", "--quiet", "--", remote.address(project).name, ref
        )
    except (RemoteRefused, GitError) as error:
        complaint = error.message
    if complaint:
        return f"It could not be pushed: {complaint}"
    return "It is pushed, for other clones."


def _ref_with_held_work(held: Held, saved: SavedChanges) -> str:
    """Return the parked ref, if all that it holds is as it was when the handoff was held."""
    shown = held.files or {}
    if all(shown.get(path) == saved.fingerprints[path] for path in saved.paths):
        return saved.ref
    return ""


def _commit_documents(edit: Edit, context: HandoffContext) -> Ended:
    """Commit the protocol's documents. If that fails, they are still written."""
    ended = Ended(task=context.task_id, outcome=context.outcome)
    if (repo := edit.repo) is None or not edit.manifest.auto_commit:
        reason = "autoCommit is off" if repo else edit.why_no_git
        return replace(ended, notices=(f"Nothing was committed: {reason}.",))
    status, destroyer = repo.status(), edit.destroyer()
    changed_documents = [path for path in status.changed if edit.is_document(path)]
    paths = tuple(dict.fromkeys([*changed_documents, *edit.written]))
    if not paths:
        return replace(ended, notices=("This handoff was already recorded.",))
    try:
        repo.require_writable()
        for path in paths:
            _require_fit_to_commit(edit, path, status)
        destroyer.keep_staged(status, paths)
        message, *rewordings = context.commit_messages(history.SKIPPED)
        commit = Commit(
            repo=repo,
            message=message,
            rewordings=rewordings,
            paths=paths,
            how_to_reword=context.how_to_reword,
        )
        commit_id = edit.apply(commit)
    except (CommitFailed, Refused) as error:
        message = f"The handoff is in LOG.md, but is not committed. {error.message}"
        return replace(ended, status="uncommitted", message=message, fix=error.fix)
    return replace(ended, commit=commit_id, notices=tuple(destroyer.notices))


def _require_fit_to_commit(project: Project, path: str, status: Status) -> None:
    if path in status.unmerged:
        fix = f"Run `relay sync` and `git add {path}`, then repeat the command."
        raise Refused(f"{path} has an unresolved conflict.", fix)
    text = project.loose_text(path)
    require_no_known_secret(project, path, text)
    for line_number, _ in secrets.find(text):
        if secrets.EXCUSE not in text.split("\n")[line_number - 1]:
            raise Refused(f"{path} holds a secret.", "Remove it, then repeat the command.")


def _clear(project: Project, saved: SavedChanges) -> list[str]:
    destroyer = project.destroyer()
    try:
        left = destroyer.undo_changes(saved.changes, saved.fingerprints)
    except (GitError, OSError) as error:
        return [f"Not all of it could be cleared; repeat the command. {error}", *destroyer.notices]
    cleared = "That work is cleared from the working tree"
    if left:
        exceptions = [f"{path} ({reason})" for path, reason in left.items()]
        cleared += f", except {first_few(exceptions, 10)}"
    return [f"{cleared}.", *destroyer.notices]
