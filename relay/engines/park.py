"""`--blocked` and `--park`: a handoff that works whatever the tests and rules say."""

import time
from dataclasses import replace
from pathlib import Path

from relay import secrets
from relay.engines.ending import Ending
from relay.engines.examination import case_for, quarantine, selection_for
from relay.engines.handoff import Ended
from relay.engines.recording import record
from relay.errors import CommitFailed, GitError, Refused, RelayError
from relay.gate import keepsake
from relay.gate.job import Order
from relay.gate.keepsake import Keepsake
from relay.gate.results import FAILED, outcomes, some
from relay.gate.verdict import Failure
from relay.state import history
from relay.state.edit import Edit, editing
from relay.state.held import read_held, write_held
from relay.state.parked import PARKED, restore_command
from relay.state.waiting import Waiting
from relay.workspace import files
from relay.workspace.commit import Commit
from relay.workspace.git import nul_separated
from relay.workspace.repo import Repo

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
        if held and saved.ref and held.tree == saved.code_tree:
            write_held(project, replace(held, parked=saved.ref))
        ended = _commit_documents(edit, ending, Ended(ending.task_id, ending.outcome))
    if handoff.clean and saved.ref and ended.ok:
        _clear(project.require_repo(), saved)
        notices.append("That work is cleared from the working tree.")
    return replace(ended, next_task=next_task, notices=(*ended.notices, *notices))


def remember_failures(ending: Ending, code_tree: str, failure: Failure) -> None:
    failing = some(list(failure.tests), 10) or failure.reasons[0]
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
    return some([*(test.id for test in outcomes(results, FAILED)), *problems], 10)


def _save_work(ending: Ending, is_repeat: bool) -> tuple[Keepsake, list[str]]:
    if ending.project.repo is None:
        return Keepsake(), []
    message = f"Unfinished: {ending.message(history.SKIPPED)}"
    try:
        ref = PARKED + ending.name
        saved = keepsake.keep(ending.project, selection_for(ending), ref, message, again=is_repeat)
    except GitError as error:
        return Keepsake(), [f"The work is only in the working tree. {error.message}"]
    notices = []
    if saved.ref:
        branch, restore = saved.ref.removeprefix("refs/heads/"), restore_command(saved.ref)
        notices.append(f"The unfinished work is saved on {branch}; `{restore}` brings it back.")
    if saved.ref and (name := ending.project.manifest.claims_remote):
        said = ending.project.repo.talk("push", "--quiet", "--force", "--", name, saved.ref)
        notices.append(
            f"It could not be pushed: {said}" if said else "It is pushed, for other clones."
        )
    if saved.secrets:
        notices.append(f"Left out of it, as secrets: {some(list(saved.secrets))}.")
    return saved, notices


def _commit_documents(edit: Edit, ending: Ending, ended: Ended) -> Ended:
    """If they cannot be committed they are still written, when the edit ends."""
    if (repo := edit.repo) is None or not edit.manifest.auto_commit:
        reason = "autoCommit is off" if repo else edit.why_no_git
        return replace(ended, notices=(f"Nothing was committed: {reason}.",))
    paths = tuple({*filter(edit.is_document, repo.status().changed), *edit.written})
    if not paths:
        return replace(ended, notices=("This handoff was already recorded.",))
    try:
        repo.require_writable()
        for path in paths:
            text = edit.loose_text(path)
            if any(
                secrets.EXCUSE not in text.split("\n")[line - 1] for line, _ in secrets.find(text)
            ):
                raise Refused(f"{path} holds a secret.", "Remove it, then repeat the command.")
        made = edit.apply(Commit(repo, ending.message(history.SKIPPED), paths=paths))
    except (CommitFailed, Refused) as error:
        message = f"The handoff is in LOG.md, but is not committed. {error.message}"
        return replace(ended, status="uncommitted", message=message, fix=error.fix)
    return replace(ended, commit=made)


def _clear(repo: Repo, saved: Keepsake) -> None:
    paths = [change.path for change in saved.changes]
    existing = [change.path for change in saved.changes if not change.added]
    from_stdin = ("--pathspec-from-file=-", "--pathspec-file-nul")
    repo.run("--literal-pathspecs", "reset", "-q", *from_stdin, stdin=nul_separated(paths))
    for change in saved.changes:
        if change.added and not (repo.root / change.path).is_dir():
            files.remove_with_empty_folders(repo.root / change.path, repo.root)
    repo.run("checkout-index", "--force", "-u", "-z", "--stdin", stdin=nul_separated(existing))


def _failures_path(ending: Ending) -> Path:
    return ending.project.run_dir / "logs" / f"failing-{ending.name}.json"
