"""A run's steps around the reviewer: get a verdict, and see a repair through."""

from dataclasses import asdict, replace
from pathlib import Path

from relay.documents.review_report import ReviewReport
from relay.engines.reviewer.own_tests import put_tests_into
from relay.engines.reviewer.recording import (
    review_awaiting_a_repair,
    store_review,
    write_into_the_log,
)
from relay.engines.reviewer.rounds import Rounds
from relay.engines.reviewer.submission import submission_of
from relay.engines.run.attempt import one_line
from relay.engines.run.consult import NoAnswer
from relay.engines.run.job import Job
from relay.engines.session.handoff import Handoff
from relay.engines.tasks.edit import edit_task
from relay.errors import RelayError
from relay.lifecycle import transitions
from relay.lifecycle.queue import Queue
from relay.lifecycle.record import TaskRecord
from relay.state.run_records import Held
from relay.workspace import files


def have_reviewed(job: Job) -> bool:
    """Have the task's work reviewed, unless it has been or cannot be. Return whether it was now.

    Raise NoAnswer if there are reviewers, and none gave a verdict.
    """
    project, job.doing = job.run.project(), "in review"
    earlier = TaskRecord(project, job.task).review
    if not earlier and not job.run.options.reviewers:
        return False
    review = Rounds(job.run, submission_of(project, job.task), job.say).next_review(earlier)
    if review is None or review == earlier:
        return False
    store_review(project, job.task, review)
    job.run.chronicle.came_of_it(job.task, "review", review.report.in_words)
    job.say(review.report.objection if review.report.stops_the_work else review.report.in_words)
    return True


def logged_report(job: Job) -> ReviewReport:
    """Return the report on the task's finish, having made its log entry say the same."""
    project = job.run.project()
    report = Queue(project).review_of(project.task(job.task))
    write_into_the_log(project, job.task, report)
    return report


def add_an_opinion(job: Job, held: Held) -> bool:
    """Have held work reviewed, and return whether it was now. It stays held in any case."""
    try:
        return held.is_a_saved_finish and have_reviewed(job)
    except (NoAnswer, RelayError) as failure:
        job.say(f"it has no reviewer's opinion, as {failure}")
    except KeyboardInterrupt:  # The reviewer's tests were stopped.
        job.stopped = "interrupted"
    return False


def bring_reviewers_tests(job: Job, worktree: Path) -> None:
    """Put the tests of the findings into the worktree in which they are to be mended."""
    if job.attempts.is_free and (review := review_awaiting_a_repair(job.run.project(), job.task)):
        put_tests_into(worktree, review)


def give_up_the_repair(job: Job, why: str) -> bool:
    """If the work was sent back, have it handed over as disputed. Return whether it will be.

    It passed the gate once, so a person should be able to approve it, and not only to unblock it.
    """
    review = review_awaiting_a_repair(job.run.project(), job.task)
    if review is None or (worktree := job.worktree()) is None:
        return False
    project, destroyer = job.run.project(), job.run.project().destroyer()
    for path in review.tests:
        if files.relative_inside(worktree, worktree / path) and (worktree / path).is_file():
            destroyer.keep_content(path, (worktree / path).read_bytes())
            (worktree / path).unlink()
    risk = one_line(job.run.without_secrets(f"{job.attempts.agent} did not repair it: {why}"), 1500)
    handoff = Handoff(done=job.task, summary=one_line(job.title, 100), risks=(risk,))
    job.store(handoff=asdict(handoff), is_free=True)
    disputed = replace(review.report, verdict="disputed")
    transitions.note_review(project, job.task, replace(review, report=disputed))
    if project.task(job.task).field("blocked"):
        edit_task(project.root, job.task, blocked="")
    return True
