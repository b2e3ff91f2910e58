"""Decide when a running agent must be stopped."""

from pathlib import Path

from relay.agents.account import Account
from relay.engines.run.agent import Commission
from relay.engines.run.agent_process import AgentProcess
from relay.engines.run.context import Run
from relay.engines.run.report import WHY_STOPPED, Usage
from relay.engines.run.sleep import AwakeClock
from relay.errors import RelayError
from relay.lifecycle.record import work_from_now
from relay.state.project import Project

_SECONDS_BETWEEN_CHECKS = 0.25
# How long an agent may stay silent once it has closed its turn, handed over, or met a limit.
_SECONDS_TO_LEAVE = 30
# Commands that use less of a processor than this are not at work.
_BUSY = 0.05


class Watch:
    """The limits that bind an agent in every role. They count no time of a machine's sleep."""

    def __init__(self, run: Run, commission: Commission) -> None:
        self.run = run
        self.commission = commission
        self.first_state = self._state_then = state_of(commission.folder)
        self.was_silent = False
        self.clock = AwakeClock()
        self._used_before = run.budget.used_by(commission.name)
        self._began = self._last_sign_of_work = self._last_at_its_task = self.clock.now()
        self._cpu_seconds_then = 0.0

    def until_it_ends(self, child: AgentProcess) -> str:
        """Return why the agent must be stopped, or nothing if it has exited."""
        while not child.has_exited(within=_SECONDS_BETWEEN_CHECKS):
            account = child.account()
            self.record(account)
            if reason := self.reason_to_stop(child, account):
                return reason
        return ""

    def record(self, account: Account) -> None:
        """Take note of what the agent has reported so far."""
        so_far = self._used_before + Usage(tokens=account.tokens, cost=account.cost)
        name, seconds = self.commission.name, self.clock.now() - self._began
        self.run.budget.record(name, so_far)
        self.run.chronicle.attempt_has_used(name, seconds, account.tokens, account.cost)

    def is_at_its_task(self, account: Account) -> bool:
        return not account.has_ended

    def is_a_crash(self, exit_code: int) -> bool:
        return exit_code != 0

    def is_waiting_for_relay(self) -> bool:
        return False

    def reason_to_stop(self, child: AgentProcess, account: Account) -> str:
        settings, now = self.run.options.settings, self.clock.now()
        if stopped := self.run.must_stop():
            return WHY_STOPPED[stopped]
        if now - child.started > settings.timeout_minutes * 60:
            return f"it reached the time limit of {settings.timeout_minutes:g} minutes"
        if self.is_at_its_task(account):
            self._last_at_its_task = now
        if now - max(child.last_output, self._last_at_its_task) > _SECONDS_TO_LEAVE:
            return "it had finished, and did not exit"
        if account.is_stalled and now - child.last_output > _SECONDS_TO_LEAVE:
            return "it was waiting for its limit to lift"
        if self._is_idle(child, settings.idle_minutes * 60):
            self.was_silent = True
            return f"it showed no sign of work for {settings.idle_minutes:g} minutes"
        return ""

    def _is_idle(self, child: AgentProcess, seconds: float) -> bool:
        """Whether for so long the agent has printed nothing, changed no file and run nothing."""
        if self.is_waiting_for_relay():
            self._last_sign_of_work = self.clock.now()
        if self.clock.now() - max(child.last_output, self._last_sign_of_work) < seconds:
            return False
        state, cpu_seconds = state_of(self.commission.folder), child.cpu_seconds_of_its_commands()
        has_computed = abs(cpu_seconds - self._cpu_seconds_then) > seconds * _BUSY
        if state == self._state_then and not has_computed:
            return True
        self._state_then, self._cpu_seconds_then = state, cpu_seconds
        self._last_sign_of_work = self.clock.now()
        return False


def state_of(folder: Path, *, with_protocol_files: bool = True) -> object:
    """Return a value that any edit or commit in a checkout changes.

    Without `with_protocol_files`, a task or a decision that is added does not.
    """
    try:
        project = Project(folder)
        work = work_from_now(project, None)
    except (RelayError, OSError):  # The agent may have broken it, which is a change too.
        return None
    paths = [path for path in work.dirty if with_protocol_files or not project.is_mergeable(path)]
    return work.baseline, {path: work.dirty[path] for path in paths}
