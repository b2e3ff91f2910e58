"""`relay review T --reviewer AGENT`: a reviewer's opinion on work that was done outside a run."""

from dataclasses import replace

from relay.engines.review.review import Reviewed, review
from relay.engines.reviewer.recording import store_review, write_into_the_log
from relay.engines.reviewer.rounds import Rounds
from relay.engines.reviewer.submission import Submission, submission_of
from relay.engines.run.consult import NoAnswer
from relay.engines.run.context import FrontEnd
from relay.engines.run.options import Options
from relay.engines.run.single_step import run_for_one_step
from relay.errors import RelayError
from relay.lifecycle.queue import Queue
from relay.lifecycle.record import TaskRecord
from relay.state.project import Project
from relay.state.run_records import Review


def review_now(project: Project, task: str, options: Options, front_end: FrontEnd) -> Reviewed:
    """Have a task's work reviewed, and return all that `relay review T` then shows."""
    task = project.task(task).id
    work = submission_of(project, task)
    with run_for_one_step(project, options, front_end) as run:
        rounds = Rounds(run, work, say=lambda text: run.say(f"{task}: {text}"))
        try:
            made = rounds.another_opinion(_earlier_review(project, work))
        except NoAnswer as failure:
            output = project.run_state.output_folder(task)
            fix = f"Repeat the command, or name another reviewer. The output is in {output}"
            raise RelayError(f"There is no verdict, as {failure}.", fix) from None
    assert made is not None
    store_review(project, task, made)
    write_into_the_log(run.project(), task, Queue(run.project()).review_of(project.task(task)))
    result = review(project.root, task)
    if not made.report.stops_the_work:
        return result
    fix = f'To have it mended: `relay reject {task} --keep-code --why "Mend the findings"`.'
    return replace(result, status="held", message=f"{task} is {made.report.objection}", fix=fix)


def _earlier_review(project: Project, work: Submission) -> Review | None:
    """Return the work's review on record or, once it has landed, the one in its log entry."""
    if recorded := TaskRecord(project, work.task.id).review:
        return recorded
    report = Queue(project).review_of(project.task(work.task.id))
    return Review(start=work.start, end=work.end, report=report) if report.agent else None
