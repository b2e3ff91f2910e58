"""`--blocked` and `--park`: a handoff that works whatever the tests and rules say."""

import time
from dataclasses import replace
from pathlib import Path

from relay import secrets
from relay.engines.session import save_work
from relay.engines.session.candidate import case_for, quarantine, selection_for
from relay.engines.session.context import Ending
from relay.engines.session.handoff import Ended
from relay.engines.session.record import record
from relay.engines.session.save_work import Keepsake
from relay.errors import CommitFailed, GitError, Refused, RelayError
from relay.gate.baseline import advanced
from relay.gate.checks.secrets import in_commits
from relay.gate.verdict import Failure
from relay.state import history, remote
from relay.state.edit import Edit, editing
from relay.state.held import read_held, write_held
from relay.state.parked import PARKED, restore_command
from relay.state.project import Project
from relay.state.remote import RemoteRefused
from relay.state.run_records import Held
from relay.state.waiting import Waiting
from relay.testing.job import Order
from relay.testing.results import FAILED, outcomes
from relay.wording import first_few
from relay.workspace import files
from relay.workspace.commit import Commit

# How long a session that is giving up waits to learn which tests fail.
_PATIENCE = 20


def give_up(ending: Ending, waiting: Waiting) -> Ended:
    project, handoff = ending.project, ending.handoff
    is_repeat = ending.claim is None and ending.earlier_entry() is not None
    failing = "" if is_repeat else _failing_tests(ending, waiting)
    saved, notices = _save_work(ending, is_repeat)
    held = read_held(project, ending.name)
    evidence = [
        ("Failing", failing),
        ("Held", "; ".join(held.reasons) if held else ""),
        ("Parked", saved.ref.removeprefix("refs/heads/")),
    ]
    next_task = None
    with editing(project) as edit:
        if not is_repeat:
            next_task = record(ending, edit, evidence, [change.path for change in saved.changes])
        if held and saved.ref:
            write_held(project, replace(held, parked=_ref_with_held_work(held, saved)))
        ended = _commit_documents(edit, ending, Ended(ending.task_id, ending.outcome))
    if handoff.clean and saved.ref and ended.ok:
        notices += _clear(project, saved)
    return replace(ended, next_task=next_task, notices=(*ended.notices, *notices))


def remember_failures(ending: Ending, code_tree: str, failure: Failure) -> None:
    failing = first_few(list(failure.tests), 10) or failure.reasons[0]
    files.store_state(_failures_path(ending), {"tree": code_tree, "failing": failing})


def forget_failures(ending: Ending) -> None:
    _failures_path(ending).unlink(missing_ok=True)


def _failing_tests(ending: Ending, waiting: Waiting) -> str:
    last = files.load_state(_failures_path(ending)) or {}
    briefly = replace(waiting, deadline=time.monotonic() + _PATIENCE)
    try:
        with quarantine(ending.project) as stage:
            case = case_for(ending, stage, briefly)
            if last.get("tree") == case.snapshot.code_tree:
                return str(last["failing"])
            try:
                results = case.bench.run("the tests", [*map(Order, case.suites)])
            finally:
                case.bench.cancel()
                case.bench.forget()
    except RelayError:
        return f"{last['failing']} (at the last full run)" if last else "not known: no run finished"
    problems = [f"suite {result.suite} {result.problem}" for result in results if result.problem]
    return first_few([*(test.id for test in outcomes(results, FAILED)), *problems], 10)


def _save_work(ending: Ending, is_repeat: bool) -> tuple[Keepsake, list[str]]:
    if ending.project.repo is None:
        return Keepsake(), []
    message = f"Unfinished: {ending.message(history.SKIPPED)}"
    try:
        ref = PARKED + ending.name
        saved = save_work.keep(ending.project, selection_for(ending), ref, message, again=is_repeat)
    except GitError as error:
        return Keepsake(), [f"The work is only in the working tree. {error.message}"]
    notices = []
    if saved.ref:
        branch, restore = saved.ref.removeprefix("refs/heads/"), restore_command(saved.ref)
        notices.append(f"The unfinished work is saved on {branch}; `{restore}` brings it back.")
    if saved.earlier:
        restore = restore_command(saved.earlier[:12])
        notices.append(f"An earlier park has other work, which `{restore}` brings back.")
    if saved.ref and ending.project.manifest.claims_remote:
        notices.append(_push(ending, saved.ref))
    return saved, notices + saved.omissions("Left out of it")


def _push(ending: Ending, ref: str) -> str:
    project, repo = ending.project, ending.project.require_repo()
    try:
        # The session's own commits would travel with it.
        baseline = advanced(repo, ending.work.baseline)
        older = [] if baseline == repo.empty_tree else [baseline]
        if paths := in_commits(repo, ref, "--not", "--remotes", *older, "--"):
            return f"It is not pushed, as a commit under it holds a secret: {first_few(paths)}."
        # Never forced: what another clone has parked there since the last fetch must survive.
        said = repo.talk("push", "--quiet", "--", remote.address(project), ref)
    except (RemoteRefused, GitError) as error:
        said = error.message
    return f"It could not be pushed: {said}" if said else "It is pushed, for other clones."


def _ref_with_held_work(held: Held, saved: Keepsake) -> str:
    """The parked ref, if all that it holds is still as it was when the handoff was held."""
    shown = held.files or {}
    paths = [change.path for change in saved.changes]
    return saved.ref if all(shown.get(path) == saved.fingerprints[path] for path in paths) else ""


def _commit_documents(edit: Edit, ending: Ending, ended: Ended) -> Ended:
    """If they cannot be committed they are still written, when the edit ends."""
    if (repo := edit.repo) is None or not edit.manifest.auto_commit:
        reason = "autoCommit is off" if repo else edit.why_no_git
        return replace(ended, notices=(f"Nothing was committed: {reason}.",))
    status, destroyer = repo.status(), edit.destroyer()
    paths = tuple({*filter(edit.is_document, status.changed), *edit.written})
    if not paths:
        return replace(ended, notices=("This handoff was already recorded.",))
    try:
        repo.require_writable()
        for path in paths:
            if path in status.unmerged:
                fix = f"Run `relay sync` and `git add {path}`, then repeat the command."
                raise Refused(f"{path} has an unresolved conflict.", fix)
            text = edit.loose_text(path)
            if any(
                secrets.EXCUSE not in text.split("\n")[line - 1] for line, _ in secrets.find(text)
            ):
                raise Refused(f"{path} holds a secret.", "Remove it, then repeat the command.")
        destroyer.keep_staged(status, paths)
        made = edit.apply(Commit(repo, ending.message(history.SKIPPED), paths=paths))
    except (CommitFailed, Refused) as error:
        message = f"The handoff is in LOG.md, but is not committed. {error.message}"
        return replace(ended, status="uncommitted", message=message, fix=error.fix)
    return replace(ended, commit=made, notices=tuple(destroyer.notices))


def _clear(project: Project, saved: Keepsake) -> list[str]:
    destroyer = project.destroyer()
    try:
        left = destroyer.undo_changes(saved.changes, saved.fingerprints)
    except (GitError, OSError) as error:
        return [f"Not all of it could be cleared; repeat the command. {error}", *destroyer.notices]
    exceptions = first_few([f"{path} ({reason})" for path, reason in left.items()], 10)
    cleared = "That work is cleared from the working tree"
    return [f"{cleared}, except {exceptions}." if left else f"{cleared}.", *destroyer.notices]


def _failures_path(ending: Ending) -> Path:
    return ending.project.run_state.last_failure(ending.name).path
