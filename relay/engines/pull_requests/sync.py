"""Bring tasks and their pull requests into step. Every step can be repeated, in any clone."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from relay.documents.tasks import DONE, DROPPED, Task, parse_id
from relay.engines.pull_requests import base_branch, pushing, reading_back
from relay.engines.pull_requests.description import closing_line, proposal_for
from relay.engines.pull_requests.local_finish import LocalFinish, local_finish, must_stay_here
from relay.engines.result import Result
from relay.engines.reviewer.recording import bring_verdict_up_to_date
from relay.engines.reviewer.submission import is_verdict_outdated
from relay.engines.saved_work import on_the_remote
from relay.engines.tasks.importing.closed_issues import follow_closed_issues
from relay.engines.tasks.importing.issue_keys import issue_number
from relay.engines.tasks.shared_tasks import add_shared_tasks
from relay.errors import Refused, RelayError
from relay.forge import Forge, ForgeFailed, forge_of
from relay.forge.base import PullRequest
from relay.lifecycle.queue import Queue
from relay.lifecycle.record import TaskRecord, all_finishes
from relay.state import layout, remote, shared_work
from relay.state.caller import assignment, refuse_reviewers_and_planners
from relay.state.credentials import credentials_withheld
from relay.state.project import Project, Root, open_project
from relay.state.run_records import SharedWork
from relay.workspace import files

_MOST_RACES = 5
REPEAT = "No work is lost. Run `relay pr` to try again."


@dataclass(frozen=True, kw_only=True)
class TaskRequest:
    """Where a task stands, and its pull request. With a `problem`, that is not up to date."""

    id: str
    title: str
    standing: str
    reason: str
    pull_request: str | None
    problem: str = ""


@dataclass(frozen=True)
class PullRequests(Result):
    tasks: tuple[TaskRequest, ...]


def pull_requests(root: Root, tasks: Sequence[str] = ()) -> PullRequests:
    """Open or update the pull requests of some tasks, or of all, and read back what people did."""
    refuse_reviewers_and_planners()
    if assignment():
        raise Refused(
            "An agent of `relay run` pushes nothing.", "Hand over; the run does the rest."
        )
    main = Project(open_project(root).main_root)
    sync = Sync(main)
    try:
        with credentials_withheld():
            sync.fetch(tasks)
            return sync.everything(tasks)
    except remote.RemoteRefused as error:
        raise Refused(error.message, REPEAT) from None


def _tasks_on_their_way(main: Project) -> list[str]:
    """Return the tasks that have work on the remote, or a finish on a branch of relay's."""
    queue, shared = Queue(main), shared_work.all_shared_work(main)
    tasks = [task for task, work in shared.items() if work.outcome != "done"]
    tasks += [task for task in shared if main.run_state.turn(task).exists()]
    branches = {task: held.branch for task, held in queue.held.items()}
    branches |= {task: one.branch for task, one in all_finishes(main).items()}
    for task, branch in branches.items():
        if layout.task_of_branch(branch) and (task in queue.held or task in queue.unmerged):
            tasks.append(task)
    return sorted(task for task in set(tasks) if main.find_task(task))


def _require_something_to_do(main: Project, task: str) -> None:
    if task not in shared_work.all_shared_work(main) and not local_finish(main, task):
        raise Refused(
            f"{task} is neither held nor finished on a branch, so it can have no pull request.",
            f"Have it done first: `relay run {task} --pr`.",
        )


def _built_on(queue: Queue, task: str) -> dict[str, str]:
    work = shared_work.shared_work(queue.project, task) or SharedWork()
    return work.built_on | TaskRecord(queue.project, task).branch.built_on


class Sync:
    """Brings one clone's tasks and their pull requests into step, and collects `notices`."""

    def __init__(self, main: Project) -> None:
        self._root = main.root
        self._forge: Forge = forge_of(main)
        self._forge_failure: ForgeFailed | None = None
        self.notices: list[str] = []

    @property
    def _main(self) -> Project:
        """The main checkout as it is now. A `Project` keeps what it has once read."""
        return Project(self._root)

    @property
    def _working_forge(self) -> Forge:
        """The forge, unless it has just failed: asking again for each task would only take long."""
        if self._forge_failure:
            raise self._forge_failure
        return self._forge

    def everything(self, named: Sequence[str] = (), but: Collection[str] = ()) -> PullRequests:
        """Catch up with the last `fetch`, then see to each task. One's failure stops no other."""
        for base in dict.fromkeys(work.base for work in self._works(named) if work.base):
            try:
                self.notices += base_branch.catch_up(self._main, base)
            except RelayError as error:
                self.notices.append(f"{base} is not up to date here. {error.message} {error.fix}")
        add_shared_tasks(self._main)
        self._follow_issues()
        tasks = [self._main.task(name).id for name in named] or _tasks_on_their_way(self._main)
        for task in tasks if named else ():
            _require_something_to_do(self._main, task)
        queue, before = Queue(self._main), shared_work.all_shared_work(self._main)
        # Each comes after those that it is built on.
        tasks = sorted(dict.fromkeys(tasks), key=lambda task: len(_built_on(queue, task)))
        problems = {task: self._attempt(task) for task in tasks if task not in but}
        # A pull request that was closed leaves its task to its issue.
        if shared_work.all_shared_work(self._main) != before:
            self._follow_issues()
        return self._report(problems)

    def one(self, task: str) -> str:
        """See to one task. Return what went wrong and what to do, if anything did."""
        self._forge_failure, self.notices = None, []
        try:
            self.fetch([task])
        except RelayError as error:
            return f"{error.message} {REPEAT}"
        return self._attempt(task)

    def fetch(self, named: Sequence[str] = (), *, base: str = "") -> None:
        """Fetch the shared work, each branch that matters to it, and any other `base`."""
        fetched = {*self._branches(self._works(named)), *filter(None, [base])}
        remote.fetch(self._main, sorted(fetched))
        # The work that has just arrived may name further branches.
        if more := self._branches(self._works(named)) - fetched:
            remote.fetch(self._main, sorted(more))

    def _follow_issues(self) -> None:
        self.notices += follow_closed_issues(self._main, self._forge)

    def _works(self, named: Sequence[str]) -> list[SharedWork | LocalFinish]:
        """Return all shared work, and this clone's finishes of the named tasks or of all."""
        main = self._main
        known = (main.find_task(name) for name in map(parse_id, named))
        here = [task.id for task in known if task] if named else _tasks_on_their_way(main)
        finishes = filter(None, (local_finish(main, task) for task in here))
        return [*shared_work.all_shared_work(main).values(), *finishes]

    @staticmethod
    def _branches(works: Sequence[SharedWork | LocalFinish]) -> set[str]:
        """Return the branches of some work, less relay's own, which every fetch brings."""
        names = (name for work in works for name in (work.base, work.branch))
        return {name for name in names if name and not name.startswith(layout.BRANCH)}

    def _attempt(self, task: str) -> str:
        """See to a task, again if another clone came first. Return the problem, if any."""
        for races_left in reversed(range(_MOST_RACES)):
            try:
                self._see_to(task)
                break
            except RelayError as error:
                if isinstance(error, shared_work.ChangedMeanwhile) and races_left:
                    continue
                if isinstance(error, ForgeFailed):
                    self._forge_failure = error
                fix = "" if isinstance(error, remote.RemoteRefused) else error.fix
                return " ".join(filter(None, (error.message, fix, REPEAT)))
        return ""

    def _see_to(self, task: str) -> None:
        """Push what is new here, then read what is new on the forge, and answer that."""
        if is_verdict_outdated(self._main, task):
            bring_verdict_up_to_date(self._main, task)
        if TaskRecord(self._main, task).held:  # Its claim is only what its agent left behind.
            self.notices += on_the_remote.let_go_if_stale(self._main, task)
        main = self._main
        work, finish = shared_work.shared_work(main, task), local_finish(main, task)
        is_ours = shared_work.is_this_clones(main, task, work)
        if Queue(main).live_claim(task) and not (finish and is_ours):
            return  # Whoever is at work on it will see to it.
        base = (work and work.base) or (finish and finish.base)
        found = main.task(task)
        if found.finished and (not base or base_branch.is_closed_on_the_remote(main, base, task)):
            self._settle(task, work)
            return
        if found.mark == DROPPED:
            self._name_for_closing(work, f"{task} was dropped")
            return
        if work is None and task in Queue(main).shared:
            return  # It is merged, and this clone has yet to pull that.
        if finish and is_ours:
            work = self._push(task, work, finish)
        if work and work.before_closing:
            reopened = reading_back.after_a_reopening(main, self._working_forge, work)
            work = work if reopened == work else shared_work.save(main, task, work, reopened)
        if work and work.branch:
            self._follow_the_request(task, work)
        self.notices += on_the_remote.let_go_if_stale(self._main, task)

    def _name_for_closing(self, work: SharedWork | None, why: str) -> PullRequest | None:
        """Return the pull request of a task that is over. If it is open, say to close it."""
        if not (work and work.branch):
            return None
        request = reading_back.current_request(self._main, self._working_forge, work)
        if request and request.state == "open":
            self.notices.append(f"{why}, so close {request.url}.")
        return request

    def _close_the_issue(self, task: Task, merged: PullRequest) -> None:
        """Close the issue of work that has reached the base, if its pull request did not say to."""
        number = issue_number(task)
        if not number or closing_line(number) in merged.proposal.body.splitlines():
            return
        if self._working_forge.issue_states([number]).get(number) == "open":
            try:
                self._forge.close_issue(number)
            except ForgeFailed as failure:  # A token that only reads issues must stop nothing.
                self.notices.append(f"{task.id} is done, so close #{number}. {failure.message}")

    def _settle(self, task: str, work: SharedWork | None) -> None:
        """Keep only that a task is done, so that a clone which has not pulled does not redo it."""
        main = self._main
        if work:
            request = self._name_for_closing(work, f"{task} was finished in another way")
            merged = request if request and request.state == "merged" else None
            if merged and main.task(task).mark == DONE:
                self._close_the_issue(main.task(task), merged)
            done = SharedWork(
                outcome="done",
                base=work.base,
                branch=work.branch,
                url=merged.url if merged else "",
                handoff=work.handoff or "unknown",
                done_at=remote.branch_tip(main, work.base) if work.base else "",
            )
            shared_work.save(main, task, work, done)
        if main.run_state.turn(task).exists():
            self.notices += on_the_remote.let_go(main, task)

    def _push(self, task: str, work: SharedWork | None, finish: LocalFinish) -> SharedWork | None:
        main = self._main
        if must_stay_here(main, finish):
            if work is None or work.outcome != "held" or work.handoff:
                on_the_remote.leave_unfinished(main, task, "held", finish.held_for)
            return shared_work.shared_work(main, task)
        if work and (work.source == finish.source or work.outcome == "merged"):
            return work
        return pushing.push_finish(main, task, work, finish)

    def _follow_the_request(self, task: str, old: SharedWork) -> None:
        main = self._main
        request = reading_back.current_request(main, self._working_forge, old)
        work = reading_back.after_people(main, self._working_forge, task, old, request)
        if work != old:
            shared_work.save(main, task, old, work)
        if work.is_offered:
            work = pushing.keep_on_top(main, task, work)
        if request and request.state == "open":
            self._describe(task, work, request)
        elif work.is_offered:
            self._describe(task, work, None)

    def _describe(self, task: str, work: SharedWork, request: PullRequest | None) -> None:
        """Open or update the request. A person's edits stay until relay has news."""
        main = self._main
        if request and not work.is_offered:
            target = request.proposal.base
        else:
            target = pushing.target_of(main, task, work)
        proposal = proposal_for(main, shared_work.task_of(work) or main.task(task), work, target)
        described_as = files.digest(*proposal, work.head)
        if request is None:
            request = self._forge.open(work.branch, proposal)
        elif described_as != work.described_as:
            self._forge.update(request, proposal)
        new = work._replace(number=request.number, url=request.url, described_as=described_as)
        if new != work:
            shared_work.save(main, task, work, new)

    def _report(self, problems: dict[str, str]) -> PullRequests:
        main, tasks = self._main, []
        queue, shared = Queue(main), shared_work.all_shared_work(main)
        for task in map(main.task, sorted(problems)):
            standing = queue.standing(task)
            tasks.append(
                TaskRequest(
                    id=task.id,
                    title=task.headline,
                    standing=standing.name,
                    reason=standing.reason,
                    pull_request=shared.get(task.id, SharedWork()).url or None,
                    problem=problems[task.id].removesuffix(REPEAT).strip(),
                )
            )
        result = PullRequests(tuple(tasks), notices=tuple(dict.fromkeys(self.notices)))
        if failed := next((task for task in tasks if task.problem), None):
            message = f"{failed.id}: {failed.problem}"
            return replace(result, status="refused", message=message, fix=REPEAT)
        return result
