"""An author's attempt: it has the task's claim, and the gate runs for it whenever it asks."""

import time
from dataclasses import dataclass
from pathlib import Path

from relay.agents.account import Account
from relay.engines.rescue.attempts import remember_attempt
from relay.engines.run.agent import Agent, Commission
from relay.engines.run.agent_process import AgentProcess
from relay.engines.run.attempt import Attempt, make_attempt
from relay.engines.run.gate_service import GateService, Tried
from relay.engines.run.job import Job
from relay.engines.run.watch import Watch, state_of
from relay.state.claims import read_claims

_SECONDS_BETWEEN_SAVES = 5
# A failure within this time is one "at once".
_AT_ONCE = 60


@dataclass(frozen=True, kw_only=True)
class AuthorsAttempt(Attempt):
    """An attempt at a task, with what it did in its worktree."""

    changed_files: bool
    asked_the_gate: bool
    # Its last try at finishing, unless it has changed a file since.
    last_finish: Tried | None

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


def attempt_the_task(job: Job, agent: Agent, *, worktree: Path, prompt: str) -> AuthorsAttempt:
    commission = Commission("author", job.task, job.attempts.session, worktree, job.title)
    gate = GateService(job, worktree)
    watch = _AuthorsWatch(job, commission, gate)
    with gate.open():
        ended = make_attempt(agent, prompt, watch)
    attempt = AuthorsAttempt(
        **vars(ended),
        changed_files=state_of(worktree) != watch.first_state,
        asked_the_gate=gate.was_asked_to_hand_over,
        last_finish=gate.standing_finish(),
    )
    remember_attempt(
        job.run.project(),
        job.task,
        agent.name,
        attempt.account,
        ending=_ending_for_the_next_agent(attempt, gate),
        left_no_handoff=not attempt.asked_the_gate,
    )
    return attempt


def _ending_for_the_next_agent(attempt: AuthorsAttempt, gate: GateService) -> str:
    """Return what the run knows of how an attempt ended, beyond what its tool has reported."""
    if gate.has_handed_over:
        return "it handed over"
    if attempt.exit_code != 0 and not attempt.account.error:
        return f"it {attempt.ending}"
    if gate.last_finish and gate.last_finish.status == "running":
        return "it stopped waiting for its handoff's tests; a change after that needs a new handoff"
    return "its handoff was not accepted" if attempt.asked_the_gate else ""


class _AuthorsWatch(Watch):
    """Watches an author as any other agent, and its claim and its handoffs too."""

    def __init__(self, job: Job, commission: Commission, gate: GateService) -> None:
        super().__init__(job.run, commission)
        self._job = job
        self._gate = gate
        self._project = job.run.project()
        self._last_saved = time.time()

    def record(self, account: Account) -> None:
        super().record(account)
        if time.time() - self._last_saved > _SECONDS_BETWEEN_SAVES:
            # So that the next agent has it even if the runner is killed.
            remember_attempt(self._project, self._job.task, self._job.attempts.agent, account, "")
            self._last_saved = time.time()

    def is_at_its_task(self, account: Account) -> bool:
        return super().is_at_its_task(account) and self._job.task in read_claims(self._project)

    def is_a_crash(self, exit_code: int) -> bool:
        # A script whose last command is a red or a held handoff exits with that command's code.
        is_the_gates_answer = self._gate.was_asked_to_hand_over and exit_code in (1, 3)
        return super().is_a_crash(exit_code) and not is_the_gates_answer

    def is_waiting_for_relay(self) -> bool:
        return self._gate.is_busy

    def reason_to_stop(self, child: AgentProcess, account: Account) -> str:
        if reason := super().reason_to_stop(child, account):
            return reason
        if (tried := self._gate.last_finish) and tried.fault and tried.fault.hits_every_task:
            return "the machine kept it from finishing"  # Or it might try to mend that itself.
        claim = read_claims(self._project).get(self._job.task)
        if claim and claim.session != self.commission.session:
            return f"{claim.model} took the task over"
        return ""
