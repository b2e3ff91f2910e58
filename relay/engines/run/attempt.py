"""One attempt: an agent's session in a task's worktree, within the limits on time and usage."""

import time
from dataclasses import dataclass
from pathlib import Path

from relay import secrets
from relay.agents.account import Account, Cause
from relay.engines.rescue.attempts import remember_attempt
from relay.engines.run.agent import Agent
from relay.engines.run.agent_process import AgentProcess
from relay.engines.run.gate_service import GateService, Tried, state_of
from relay.engines.run.job import Job
from relay.engines.run.output_files import next_attempt_path
from relay.engines.run.report import WHY_STOPPED, Usage
from relay.state.claims import read_claims
from relay.workspace import files

_SECONDS_BETWEEN_CHECKS = 0.25
_SECONDS_BETWEEN_SAVES = 5
# How long an agent may stay silent once it has closed its turn, handed over, or met a limit.
_SECONDS_TO_LEAVE = 30
# A failure within this time is one "at once".
_AT_ONCE = 60
# Commands that use less of a processor than this are not at work.
_BUSY = 0.05
_ERRORS: dict[Cause, str] = {
    "limit": "met a usage limit",
    "outage": "met an outage",
    "login": "could not log in",
    "untrusted": "does not trust the worktree",
    "overflow": "ran out of context",
    "budget": "reached its cap on cost",
    "other": "reported an error",
}


@dataclass(frozen=True, kw_only=True)
class Attempt:
    """`exit_code` is None if relay stopped the agent, and `stopped` then says why."""

    agent: Agent
    worktree: Path
    account: Account
    exit_code: int | None
    stopped: str
    was_silent: bool
    seconds: float
    changed_files: bool
    asked_the_gate: bool
    # Its last try at finishing, unless it has changed a file since.
    last_finish: Tried | None
    error_output: str

    @property
    def is_a_false_start(self) -> bool:
        """Whether the tool failed with no work done, which says nothing against the task."""
        if self.changed_files or self.asked_the_gate:
            return False
        if self.exit_code is None:
            return self.was_silent
        if self.account.has_acted:
            return False
        has_failed = self.exit_code != 0 or self.account.error is not None
        return has_failed and (self.seconds < _AT_ONCE or self.account.error is not None)

    @property
    def ending(self) -> str:
        """How it ended, to follow the agent's name. In relay's words only, as it may enter git."""
        if self.account.error:
            return _ERRORS[self.account.error.cause]
        if self.stopped:
            return f"was stopped, as {self.stopped}"
        if self.exit_code:
            return f"exited with code {self.exit_code}"
        return "exited"

    @property
    def ending_in_full(self) -> str:
        """With what the agent itself said of it, for a person who watches the run."""
        said = (self.error_output.strip() or self.account.last_words).strip().split("\n")[-1]
        if self.account.error:
            said = self.account.error.message
        return f'{self.ending} ("{one_line(said)}")' if said else self.ending


def one_line(text: str, most: int = 300) -> str:
    """Another program's text, made fit for TASKS.md and the log."""
    printable = "".join(char if char.isprintable() else " " for char in text[:10_000])
    return " ".join(secrets.redact_freely(printable).split())[:most]


def make_attempt(job: Job, agent: Agent, *, worktree: Path, prompt: str) -> Attempt:
    run, task = job.run, job.task
    project = run.project()
    path = next_attempt_path(project, task, agent.name)
    launch = agent.launch(project, task, run.budget.dollars_for_a_session())
    for file, text in {Path(f"{path}.prompt.md"): prompt, **launch.files}.items():
        files.replace(file, text.encode(errors="replace"))
    environment = agent.environment(
        project, worktree, task=task, session=job.attempts.session, run=run.id
    )
    # Some tools go by PWD rather than by the real working directory.
    environment.update(launch.environment, PWD=str(worktree))

    before, gate = state_of(worktree), GateService(job, worktree)
    with gate.open():
        child = AgentProcess(
            launch.command, cwd=worktree, environment=environment, path=path, reader=agent.reader()
        )
        watch = _Watch(job, child, gate, worktree=worktree, state=before)
        try:
            stopped = watch.until_it_ends()
        finally:
            exit_code, account = child.end()
    after, tried = state_of(worktree), gate.last_finish
    watch.record_usage(account)
    attempt = Attempt(
        agent=agent,
        worktree=worktree,
        account=account,
        exit_code=exit_code,
        stopped=stopped if exit_code is None else "",
        was_silent=watch.was_silent,
        seconds=time.time() - child.started,
        changed_files=after != before,
        asked_the_gate=gate.was_asked_to_hand_over,
        last_finish=tried if tried and tried.files == after else None,
        error_output=child.error_output,
    )
    is_plain_exit = exit_code == 0 or account.error
    ending = "" if is_plain_exit else f"it {attempt.ending}"
    remember_attempt(project, task, agent.name, account, ending)
    return attempt


class _Watch:
    """Decides when a running agent must be stopped. The wall clock counts a machine's sleep too."""

    def __init__(
        self, job: Job, child: AgentProcess, gate: GateService, *, worktree: Path, state: object
    ) -> None:
        self._job = job
        self._child = child
        self._gate = gate
        self._worktree = worktree
        self._project = job.run.project()
        self._used_before = job.run.budget.used_by(job.task)
        self._last_saved = self._last_sign_of_work = self._last_at_its_task = child.started
        self._state_then = state
        self._cpu_seconds_then = 0.0
        self.was_silent = False

    def until_it_ends(self) -> str:
        """Return why it must be stopped, or nothing if it has exited."""
        while not self._child.has_exited(within=_SECONDS_BETWEEN_CHECKS):
            account = self._child.account()
            self.record_usage(account)
            if time.time() - self._last_saved > _SECONDS_BETWEEN_SAVES:
                # So that the next agent has it even if the runner is killed.
                remember_attempt(
                    self._project, self._job.task, self._job.attempts.agent, account, ""
                )
                self._last_saved = time.time()
            if reason := self._reason_to_stop(account):
                return reason
        return ""

    def record_usage(self, account: Account) -> None:
        so_far = self._used_before + Usage(tokens=account.tokens, cost=account.cost)
        self._job.run.budget.record(self._job.task, so_far)

    def _reason_to_stop(self, account: Account) -> str:
        settings, now = self._job.run.options.settings, time.time()
        if stopped := self._job.run.must_stop():
            return WHY_STOPPED[stopped]
        if (tried := self._gate.last_finish) and tried.fault and tried.fault.hits_every_task:
            return "the machine kept it from finishing"  # Or it might try to mend that itself.
        if now - self._child.started > settings.timeout_minutes * 60:
            return f"it reached the time limit of {settings.timeout_minutes:g} minutes"
        claim = read_claims(self._project).get(self._job.task)
        if claim and claim.session != self._job.attempts.session:
            return f"{claim.model} took the task over"
        if claim and not account.has_ended:
            self._last_at_its_task = now
        if now - max(self._child.last_output, self._last_at_its_task) > _SECONDS_TO_LEAVE:
            return "it had finished, and did not exit"
        if account.is_stalled and now - self._child.last_output > _SECONDS_TO_LEAVE:
            return "it was waiting for its limit to lift"
        if self._is_idle(settings.idle_minutes * 60):
            self.was_silent = True
            return f"it showed no sign of work for {settings.idle_minutes:g} minutes"
        return ""

    def _is_idle(self, seconds: float) -> bool:
        """A silent agent is still at work while it changes files, or its commands compute."""
        if self._gate.is_busy:
            self._last_sign_of_work = time.time()
        if time.time() - max(self._child.last_output, self._last_sign_of_work) < seconds:
            return False
        state, cpu_seconds = state_of(self._worktree), self._child.cpu_seconds_of_its_commands()
        has_computed = abs(cpu_seconds - self._cpu_seconds_then) > seconds * _BUSY
        if state == self._state_then and not has_computed:
            return True
        self._state_then, self._cpu_seconds_then = state, cpu_seconds
        self._last_sign_of_work = time.time()
        return False
