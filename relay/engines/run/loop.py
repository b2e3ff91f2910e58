"""`relay run`: keep some jobs busy with ready tasks, until none is left or the run must stop."""

import time
from collections import deque
from collections.abc import Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import suppress
from dataclasses import replace

from relay.checkouts.dependency_changes import dependency_changes
from relay.checkouts.stash import keeping_stash_entries
from relay.checkouts.throwaway import remove_abandoned
from relay.engines import failures
from relay.engines.branches.clean import clean_task
from relay.engines.history.task_work import in_brief
from relay.engines.planner.plan import PLANNING, plan_in
from relay.engines.planner.prompt import what_to_plan
from relay.engines.review.review import review
from relay.engines.run import delivery, order, preflight, set_aside
from relay.engines.run.agent import RUN_VARIABLE
from relay.engines.run.attempt import one_line
from relay.engines.run.budget import caps_not_enforced
from relay.engines.run.catching_up import catch_up_with_the_forge
from relay.engines.run.context import FrontEnd, Run
from relay.engines.run.disclosures import disclosures
from relay.engines.run.job import Job, NotTaken
from relay.engines.run.machine_faults import as_machine_fault
from relay.engines.run.more_work import how_to_get_work
from relay.engines.run.options import Options
from relay.engines.run.output_files import delete_old_output
from relay.engines.run.report import Planned, RunReport, Stopped, TaskReport
from relay.engines.run.sleep import keeping_awake
from relay.engines.run.task_run import run_task
from relay.engines.run.telling import Telling
from relay.errors import MachineFault, Refused, RelayError
from relay.lifecycle import actions, transitions
from relay.lifecycle.queue import Queue
from relay.lifecycle.record import attempted_tasks
from relay.state import shared_claims
from relay.state.leases import renew_leases
from relay.state.project import Project
from relay.workspace import descendants

# So many in a row are no accident of one task, but a full disk, a broken hook or the like.
_FAILURES_TO_STOP = 3
_SECONDS_BETWEEN_RENEWALS = 30
# A person may add, approve or unblock a task while jobs are idle.
_SECONDS_BETWEEN_LOOKS = 10
_REVIEWED = 30
_REPEAT_PR = "See to that, then run `relay pr`."


def run_queue(
    project: Project, options: Options, front_end: FrontEnd, notify_urls: Sequence[str] = ()
) -> RunReport:
    """Work the queue of the main checkout `project`, and send messages to `notify_urls`."""
    run = Run(project.root, options, front_end)
    telling = Telling(run, notify_urls)
    return telling.of(lambda: _work_the_queue(project, run, telling))


def _work_the_queue(project: Project, run: Run, telling: Telling) -> RunReport:
    options, front_end = run.options, run.front_end
    preflight.check_setup(project, options)
    for notice in disclosures(project, options):
        run.say(notice)
    watchdog = descendants.watchdog(RUN_VARIABLE, run.id)
    with preflight.registered(project, run.id, options.tasks), watchdog, keeping_awake():
        telling.begin_the_story()
        run.notices += caps_not_enforced(options)
        if options.delivery == "pull request":
            catch_up_with_the_forge(run)
        else:
            run.notices += shared_claims.refresh(project)
        _tidy_up_after_earlier_runs(run.project())
        planned = _plan(run) if options.plan else None
        if preflight.check_tasks(Queue(run.project()), options):
            run.notices += preflight.uncommitted_files(project)
            for notice in run.notices:
                run.say(f"Note: {notice}")
            waiting = run.waiting(lambda text: front_end.display.jobs([f"Running {text}"]))
            if not run.base.is_green(waiting):
                raise Refused(run.base.problem, run.base.fix)
        loop = _Loop(run)
        with keeping_stash_entries(project, run.notify):
            loop.until_stopped()
    return _with_the_plan(loop.report(), planned)


def _plan(run: Run) -> Planned | None:
    if not (request := what_to_plan(run.project())):
        return None
    planned = plan_in(run, request)
    run.notices += planned.notices
    what = planned.message or f"Planned {', '.join(task.id for task in planned.tasks)}"
    run.say(what)
    run.chronicle.came_of_it("plan", "plan", "left a plan")
    run.chronicle.task_ends("plan", PLANNING, "planned" if planned.ok else "failed", what)
    run.messages.planned(planned)
    return planned


def _with_the_plan(report: RunReport, planned: Planned | None) -> RunReport:
    """Return the report with the plan. One that failed, or has a question, awaits a person."""
    report = replace(report, plan=planned)
    if planned is None or not report.ok:
        return report
    if not planned.ok:
        return replace(report, status="held", message=planned.message, fix=planned.fix)
    if blocked := [task.id for task in planned.tasks if task.blocked]:
        message = f"The planner has a question on {', '.join(blocked)}."
        return replace(report, status="held", message=message, fix=actions.answer(blocked[0]).hint)
    return report


def _tidy_up_after_earlier_runs(project: Project) -> None:
    """Clean up after tasks that have landed or were blocked since a run left them."""
    queue = Queue(project)
    for task_id in attempted_tasks(project):
        task = project.find_task(task_id)
        if task and task.finished:
            clean_task(project, task_id)
        if task is None or task.finished or queue.facts(task).status == "blocked":
            transitions.note_attempts(project, task_id, None)
    delete_old_output(project)
    remove_abandoned(project)


class _Loop:
    def __init__(self, run: Run) -> None:
        self._run = run
        self._jobs: dict[Future[TaskReport], tuple[Job, float]] = {}
        self._reports: dict[str, TaskReport] = {}
        # Tasks that could not be claimed, with the reason. Each is tried again when a job ends.
        self._deferred: dict[str, str] = {}
        self._postponed: list[str] = []
        self._errors: dict[str, str] = {}
        self._errors_in_a_row = 0
        # How each of the newest tasks used up its attempts; empty for one that did not.
        self._last_failures: deque[str] = deque(maxlen=_FAILURES_TO_STOP)
        self._stopped: Stopped | None = None
        self._last_look = 0.0
        self._last_renewal = time.time()
        self._first_commit = run.project().require_repo().text("rev-parse", "HEAD")

    def until_stopped(self) -> None:
        with ThreadPoolExecutor(self._run.options.settings.jobs) as pool:
            try:
                self._start_jobs(pool)
                while self._jobs:
                    ended, _ = wait(self._jobs, timeout=0.5, return_when=FIRST_COMPLETED)
                    for future in ended:
                        self._collect(future)
                    if ended or time.time() - self._last_look > _SECONDS_BETWEEN_LOOKS:
                        self._start_jobs(pool)
                    self._renew_leases()
                    self._show_jobs()
            except BaseException:
                self._run.front_end.interrupted.set()  # Or the pool would wait for the agents.
                raise

    def _start_jobs(self, pool: ThreadPoolExecutor) -> None:
        self._last_look = time.time()
        while len(self._jobs) < self._run.options.settings.jobs and not self._stopped:
            try:
                task = self._next_task()
            except RelayError:
                if self._jobs:  # A person may be in the middle of editing TASKS.md.
                    return
                raise
            if task is None:
                return
            self._stopped = self._run.may_not_begin()
            if not self._stopped:
                job = Job(self._run, task)
                self._jobs[pool.submit(self._work, job)] = (job, time.time())

    def _next_task(self) -> str | None:
        options = self._run.options
        under_way = {job.task for job, _ in self._jobs.values()}
        queue, taken = Queue(self._run.project()), {*self._reports, *under_way}
        task = order.next_task(queue, options, {*taken, *self._deferred}, under_way)
        if task and not 0 < options.settings.max_tasks <= len(taken):
            return task.id
        if self._postponed:
            return self._postponed.pop(0)
        # While there are jobs, one of them may yet turn out not to have taken its task.
        if task and not self._jobs:
            self._stopped = "max-tasks"
        return None

    def _work(self, job: Job) -> TaskReport:
        """Take a task as far as it goes and tell of its outcome, in the job's own thread."""
        report = self._run_or_park(job)
        try:
            report = delivery.share_the_outcome(job, report)
        except Exception as error:
            self._note_error(job, error)
        self._run.chronicle.task_ends(job.task, job.title, report.outcome, report.reason)
        is_left = job.is_left_for_a_person or report.outcome in ("blocked", "parked")
        if is_left and not job.is_postponed:
            self._run.messages.task_needs_a_person(report, is_disputed=job.is_disputed)
        return report

    def _note_error(self, job: Job, error: Exception) -> str:
        failed = failures.report(error, command=["relay", "run"], root=str(self._run.root))
        self._errors[job.task] = f"{job.task}: {failed.message} {failed.fix}"
        self._errors_in_a_row += 1
        return failed.message

    def _run_or_park(self, job: Job) -> TaskReport:
        """Run a task, and park it on an error, which must not cost the others their night."""
        try:
            report = run_task(job)
        except NotTaken:
            raise
        except Exception as error:
            if fault := as_machine_fault(error):
                return self._park_for(job, fault)
            return set_aside.park(job, f"relay met an error: {self._note_error(job, error)}")
        self._errors_in_a_row = 0
        return report

    def _park_for(self, job: Job, fault: MachineFault) -> TaskReport:
        if fault.hits_every_task:
            self._run.fault, job.stopped = fault, "machine"
        else:  # If the next tasks fail alike, the run stops.
            job.last_failure = fault.message.partition("\n")[0]
        return set_aside.park(job, one_line(fault.message, 600))

    def _collect(self, future: Future[TaskReport]) -> None:
        job, _ = self._jobs.pop(future)
        try:
            report = future.result()
        except NotTaken as reason:
            self._deferred[job.task] = str(reason)
        else:
            self._reports[job.task] = report
            self._deferred.clear()
            self._last_failures.append(job.last_failure)
            if job.is_postponed:
                self._postponed.append(job.task)
            self._run.say(f"{job.task}: {report.outcome}. {report.reason}".strip())
        self._stopped = self._stopped or job.stopped
        if self._errors_in_a_row >= _FAILURES_TO_STOP:
            self._stopped = "error"
        elif job.last_failure and self._last_failures.count(job.last_failure) >= _FAILURES_TO_STOP:
            self._stopped = "same-failure"

    def _renew_leases(self) -> None:
        since = time.time() - self._last_renewal
        with suppress(RelayError, OSError):  # It is tried again soon.
            if since > min(_SECONDS_BETWEEN_RENEWALS, self._run.lease_seconds / 4):
                self._last_renewal = time.time()
                for job, _ in self._jobs.values():
                    renew_leases(self._run.root, None, job.attempts.session)
                    # Work for a pull request stays claimed on the remote while it is reviewed.
                    project = self._run.project()
                    claim = shared_claims.remote_claims(project).get(job.task)
                    if claim and claim.session == job.attempts.session:
                        shared_claims.renew_if_due(project, claim)

    def _show_jobs(self) -> None:
        lines = []
        for job, started in self._jobs.values():
            minutes, seconds = divmod(int(time.time() - started), 60)
            lines.append(f"{job.task} {minutes}:{seconds:02} {job.doing}")
        self._run.front_end.display.jobs(lines)

    def report(self) -> RunReport:
        run, queue = self._run, Queue(self._run.project())
        tasks = tuple(_with_standing(queue, report) for report in self._reports.values())
        not_taken = order.left_out(queue, run.options, self._reports)
        not_taken.update(self._deferred)
        report = RunReport(
            tasks=tasks,
            stopped=self._stopped or "nothing-ready",
            usage=run.budget.used,
            not_taken=not_taken,
            unavailable=run.availability.unavailable(),
            # On another branch, what has landed would look as if it had not.
            review=None if run.has_left_its_branch() else review(run.root, limit=_REVIEWED),
            more_work="" if tasks or self._stopped else how_to_get_work(queue),
            notices=tuple(run.notices),
        )
        if not run.has_left_its_branch():
            report = self._with_news_of_the_base(report)
        if run.fault:
            message = run.without_secrets(run.fault.message)
            return replace(
                report, stopped="machine", status="held", message=message, fix=run.fault.fix
            )
        if self._errors:
            fix = "Mend that, then repeat the command: it carries on where this run stopped."
            message = "\n".join(self._errors.values())
            return replace(report, status="error", message=message, fix=fix)
        if report.stopped == "base-red":
            return replace(report, status="held", message=run.base.problem, fix=run.base.fix)
        if run.forge_problem:
            return replace(report, status="held", message=run.forge_problem, fix=_REPEAT_PR)
        was_cut_short = report.stopped not in ("nothing-ready", "max-tasks")
        if was_cut_short or any(task.reason for task in tasks):
            return replace(
                report,
                status="held",
                message="Some work awaits a person, or a limit.",
                fix="`relay review --each` settles what waits for you. Then run this again.",
            )
        return report

    def _with_news_of_the_base(self, report: RunReport) -> RunReport:
        repo, first = self._run.project().require_repo(), self._first_commit
        changes = dependency_changes(repo, first, "HEAD")
        arrived = repo.log("--first-parent", f"{first}..HEAD", "--")
        ungated = tuple(in_brief(commit) for commit in arrived if not commit.trailer("Relay-Gate"))
        return replace(
            report, added_dependencies=changes.added, install=changes.commands, ungated=ungated
        )


def _with_standing(queue: Queue, report: TaskReport) -> TaskReport:
    task = queue.project.find_task(report.id)
    if task is None:
        return report
    shared = queue.shared.get(task.id)
    return replace(
        report,
        standing=queue.standing(task).name,
        reviewer=queue.review_of(task),
        pull_request=(shared and shared.url) or None,
    )
