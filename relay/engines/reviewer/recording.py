"""Store a review, and write it into the log entry on the task's branch."""

from dataclasses import replace

from relay.documents.commit_message import CommitMessage
from relay.documents.log import Log
from relay.documents.review_report import ReviewReport
from relay.engines.branches.merge import commit_tree
from relay.engines.reviewer.submission import (
    advice_on_a_changed_task,
    is_verdict_outdated,
    submission_of,
)
from relay.errors import GitError, Refused
from relay.lifecycle import transitions
from relay.lifecycle.queue import Queue
from relay.lifecycle.record import TaskRecord
from relay.lifecycle.stacking import finishing_handoff
from relay.state import history, layout
from relay.state.commit_style import best_wording, wordings
from relay.state.edit import editing
from relay.state.project import Project
from relay.state.run_records import Review
from relay.state.view import ProjectView
from relay.workspace import files
from relay.workspace.commit import put_contents
from relay.workspace.repo import Repo, open_repo
from relay.workspace.stage import staging


def store_review(project: Project, task: str, review: Review) -> None:
    """Store a review, unless a person has meanwhile rejected its work or had it done again."""
    with editing(project) as edit:
        handoff = finishing_handoff(edit, task)
        if handoff == review.handoff or (not handoff and _is_taken_over(edit, task, review)):
            transitions.note_review(edit, task, review)


def _is_taken_over(project: Project, task: str, review: Review) -> bool:
    """Whether someone has claimed the task, and carries on from the code that was reviewed."""
    repo = project.require_repo()
    tip = repo.resolve(f"refs/heads/{layout.BRANCH}{task}")
    return bool(tip and Queue(project).live_claim(task) and repo.contains(tip, review.end))


def review_awaiting_a_repair(project: Project, task: str) -> Review | None:
    """Return the review that has sent a task's work back to its author, if one has."""
    review = TaskRecord(project, task).review
    return review if review and review.report.is_sent_back else None


def bring_verdict_up_to_date(project: Project, task: str) -> None:
    """Make the entry of unlanded work say so if its code or its task has changed since the review.

    Open findings stay on record, as nothing says that they were mended.
    """
    review = TaskRecord(project, task).review
    if review is None or task not in Queue(project).unmerged or review.report.open_findings:
        return
    if is_verdict_outdated(project, task):
        write_into_the_log(project, task, ReviewReport())
        transitions.note_review(project, task, None)
    elif advice := advice_on_a_changed_task(project, submission_of(project, task)):
        findings = tuple(dict.fromkeys((*review.report.findings, *advice)))
        write_into_the_log(project, task, replace(review.report, findings=findings))


def write_into_the_log(project: Project, task: str, report: ReviewReport) -> None:
    """Bring the entry of work on a branch up to date, or refuse.

    Held work gets its entry when it is approved, and landed work's is not touched again.
    """
    finish = TaskRecord(project, task).finish
    if finish is None or task not in Queue(project).unmerged:
        return
    with editing(project) as edit:
        repo = edit.require_repo()
        tip = repo.text("rev-parse", f"refs/heads/{finish.branch}")
        if not (contents := _files_with(edit.at(tip), task, report)):
            return
        with staging(repo) as stage:
            stage.reset(tip)
            put_contents(stage, contents)
            commit = _commit(edit, task, tip, stage.tree())
        try:
            _move(repo, finish.branch, old=tip, new=commit)
        except GitError as error:
            raise Refused(
                f"The review of {task} cannot be written into its log entry. {error.message}",
                f"In its worktree, commit or undo the edit to {next(iter(contents))}, and retry.",
            ) from None


def _files_with(branch: ProjectView, task: str, report: ReviewReport) -> dict[str, bytes]:
    """Return the file that has the task's finish, with the report, unless it has that already."""
    newest = branch.finishing_entries.get(task)
    for name in (layout.LOG, *branch.pending_names):
        log = Log(branch.text(name) or "")
        for entry in log.lazily():
            if newest and entry.finishes(task) and entry.handoff_id == newest.handoff_id:
                text = log.replace_all([(entry, report.written_into(entry.block))]).text
                return {} if text == log.text else {name: files.encode_like(text, branch.raw(name))}
    return {}


def _commit(project: Project, task: str, tip: str, tree: str) -> str:
    """Amend the handoff's commit if only the task's own branch has it, or make one on top."""
    repo = project.require_repo()
    (last,) = repo.log("-1", tip, "--")
    refs = list(repo.refs(f"--contains={tip}", "refs/heads", "refs/remotes"))
    if history.passed_the_gate(last) and refs == [f"refs/heads/{layout.BRANCH}{task}"]:
        return commit_tree(repo, tree=tree, parents=last.parents, message=last.message)
    trailers = {"Task": task, "Gate": history.SKIPPED}
    words = CommitMessage(words=f"Record the review of {task}", trailers=trailers)
    message = best_wording(project, wordings(project, words))
    return commit_tree(repo, tree=tree, parents=[tip], message=message)


def _move(repo: Repo, branch: str, *, old: str, new: str) -> None:
    """Move a branch, and the worktree that has it. git refuses if that would lose an edit."""
    top = repo.checkout.top_with_branch(branch)
    if top and (worktree := open_repo(top)):
        # The files first: if relay is killed in between, the same two steps complete the move.
        worktree.attempt("update-index", "-q", "--refresh")
        worktree.run("read-tree", "-m", "-u", old, new)
    repo.run("update-ref", "-m", "relay: record the review", f"refs/heads/{branch}", new, old)
