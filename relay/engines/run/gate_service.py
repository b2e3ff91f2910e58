"""While an agent works, run the gate for it whenever it asks."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from relay.engines import failures
from relay.engines.reports.gate_report import Trial, judge_session
from relay.engines.run.job import Job
from relay.engines.run.machine_faults import as_machine_fault
from relay.engines.run.watch import state_of
from relay.engines.session.end import hand_over
from relay.engines.session.handoff import Ended, Handoff
from relay.engines.session.through_the_runner import GateRequest
from relay.errors import MachineFault, RelayError
from relay.state import requests, typed_json
from relay.state.caller import Caller
from relay.state.deadline import StillRunning, Waiting
from relay.state.project import open_project
from relay.state.requests import Request
from relay.testing.job import live_jobs

_WAIT_OR_STOP = (
    "Change no file, and repeat this call once to wait on. If it is still running then, stop: the "
    "run completes this handoff, and starts an agent again if the tests are red."
)
_STOP = "Stop here: `relay run` does the rest."


class Tried(NamedTuple):
    """An agent's try at handing over, and how its worktree stood for that."""

    handoff: Handoff
    # The status of the gate's answer. It is "running" if the agent did not wait for the tests.
    status: str
    fault: MachineFault | None
    files: object
    # Why it was not accepted.
    message: str = ""


class GateService:
    """Answers one request at a time, in a thread of its own."""

    def __init__(self, job: Job, worktree: Path) -> None:
        self._job = job
        self._worktree = worktree
        self._folder = job.run.project().run_state.requests_folder(worktree)
        self._closing = threading.Event()
        self.is_busy = False
        self.was_asked_to_hand_over = False
        self.has_handed_over = False
        self.last_finish: Tried | None = None

    @contextmanager
    def open(self) -> Iterator[None]:
        thread = threading.Thread(target=self._serve, daemon=True)
        with requests.serving(self._folder):
            thread.start()
            try:
                yield
            finally:
                self._closing.set()
                thread.join()
                tried = self.standing_finish()
                if self._job.run.must_stop() or not (tried and tried.status == "running"):
                    self._stop_tests()

    def standing_finish(self) -> Tried | None:
        """Return the agent's last try at finishing, unless it has changed its work since."""
        tried = self.last_finish
        return tried if tried and tried.files == self._state_of_the_work() else None

    def _state_of_the_work(self) -> object:
        return state_of(self._worktree, with_protocol_files=False)

    def _serve(self) -> None:
        while not self._closing.wait(requests.SECONDS_BETWEEN_LOOKS):
            with suppress(OSError):  # The asker has gone, and has taken its folder along.
                for request in requests.open_requests(self._folder)[:1]:
                    self.is_busy = True
                    request.answer(self._answer_to(request))
            self.is_busy = False

    def _answer_to(self, request: Request) -> dict[str, object]:
        try:
            asked = typed_json.from_json(GateRequest, request.read())
            result = self._run_the_gate(asked, self._waiting(request, asked))
        except Exception as error:
            failed = failures.report(error, command=["relay", "run"], root=str(self._worktree))
            return {
                "error": {"status": failed.status, "message": failed.message, "fix": failed.fix}
            }
        return {"result": typed_json.to_json(result)}

    def _run_the_gate(self, asked: GateRequest, waiting: Waiting) -> Ended | Trial:
        session = asked.session or self._job.attempts.session
        if asked.handoff is None:
            project = open_project(self._worktree)
            return judge_session(project, Caller(project, asked.model, session), waiting)
        self.was_asked_to_hand_over = True
        handoff, status, fault, message = Handoff.from_json(asked.handoff), "error", None, ""
        before = self._state_of_the_work()
        try:
            ended = hand_over(
                self._worktree,
                handoff,
                model=asked.model,
                session=session,
                waiting=waiting,
                approved=None,
            )
            status, self.has_handed_over = ended.status, ended.status in ("ok", "held")
            message = ended.message
            return _with_what_to_do_next(ended)
        except StillRunning as waited:
            status = waited.status
            raise StillRunning(waited.message, _WAIT_OR_STOP) from None
        except (RelayError, OSError) as error:
            fault = as_machine_fault(error)
            message = error.message if isinstance(error, RelayError) else str(error)
            raise
        finally:
            if status == "running":  # The agent may be at work again by now.
                self.last_finish = Tried(handoff, status, fault, before)
            elif handoff.done:
                self.last_finish = Tried(handoff, status, fault, self._state_of_the_work(), message)
            else:  # It no longer says that the task is done.
                self.last_finish = None

    def _waiting(self, request: Request, asked: GateRequest) -> Waiting:
        def is_left() -> bool:
            """The tests then go on, and the same request again attaches to them."""
            return self._closing.is_set() or not request.is_awaited

        deadline = None if asked.seconds is None else time.monotonic() + asked.seconds
        return Waiting(deadline, request.report, is_cancelled=is_left)

    def _stop_tests(self) -> None:
        for folder in live_jobs(self._job.run.project().run_state):
            if (job := folder.read_job()) and job.home == str(self._worktree):
                folder.stop_worker()


def _with_what_to_do_next(ended: Ended) -> Ended:
    """Return the answer with advice for a run's agent, who neither lands nor takes another task."""
    if ended.status == "held":
        saved = f"If that is intended, your work is saved for a person to see. {_STOP}"
        return replace(ended, fix=f"{saved} Otherwise undo it, and hand over again.")
    return replace(ended, notices=(*ended.notices, _STOP)) if ended.ok else ended
