"""Write the story of a run down as it happens, so that it outlasts even a run that is killed."""

import os
import threading
import time
from collections.abc import Callable
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import Any

from relay import secrets
from relay.engines.run.availability import Availability
from relay.engines.run.budget import Budget
from relay.state.caller import Role
from relay.state.run_history import (
    AttemptRole,
    AttemptStory,
    RunStory,
    StoredRun,
    TaskStory,
    cut_off,
    with_the_rest_cut_off,
)
from relay.state.run_state import Record
from relay.workspace import process

_ROLES: dict[Role, AttemptRole] = {"author": "author", "review": "reviewer", "plan": "planner"}
_LONGEST_TEXT = 600
_SECONDS_BETWEEN_PROGRESS = 30


class Chronicle:
    """Records a run's story for all jobs. A task goes by its id, and the planner by "plan".

    Nothing is stored until `keep_in` is called, so `relay plan` alone leaves no story.
    """

    def __init__(
        self, run_id: str, budget: Budget, availability: Availability, hide: Callable[[str], str]
    ) -> None:
        self._story = RunStory(id=run_id, began=_now())
        self._tasks: dict[str, TaskStory] = {}
        self._budget = budget
        self._availability = availability
        self._hide = hide
        self._lock = threading.Lock()
        self._record: Record[StoredRun] | None = None
        self._on_event: Callable[[], None] = lambda: None
        self._on_failure: Callable[[OSError], None] = lambda error: None
        self._last_stored = 0.0

    def keep_in(
        self,
        record: Record[StoredRun],
        on_event: Callable[[], None],
        on_failure: Callable[[OSError], None],
    ) -> None:
        """Store the story now, and after each event. A failure to store it is never raised."""
        with self._lock:
            self._record, self._on_event, self._on_failure = record, on_event, on_failure
            self._tell()

    def attempt_begins(self, task: str, title: str, agent: str, role: Role, output: Path) -> None:
        attempt = AttemptStory(
            agent=agent, role=_ROLES[role], began=_now(), output=output.as_posix()
        )
        with self._lock:
            attempts = (*self._attempts(task), attempt)
            self._tasks[task] = TaskStory(task=task, title=self._fit(title), attempts=attempts)
            self._tell()

    def attempt_has_used(
        self, task: str, seconds: float, tokens: int | None, cost: float | None
    ) -> None:
        """Note the figures of the attempt under way. They are stored only now and then."""
        with self._lock:
            self._change_attempt(task, seconds=round(seconds, 1), tokens=tokens, cost=cost)
            if time.monotonic() - self._last_stored > _SECONDS_BETWEEN_PROGRESS:
                self._store()

    def attempt_ends(self, task: str, ending: str, in_words: str, output: Path) -> None:
        with self._lock:
            words = self._fit(in_words)
            self._change_attempt(task, ending=ending, in_words=words, output=output.as_posix())
            self._tell()

    def came_of_it(self, task: str, role: Role, result: str) -> None:
        """Note the result of the task's last attempt, if that was in this role and has none yet."""
        with self._lock:
            attempts = self._attempts(task)
            if attempts and attempts[-1].role == _ROLES[role] and not attempts[-1].result:
                self._change_attempt(task, result=self._fit(result))
                self._tell()

    def task_ends(self, task: str, title: str, outcome: str, reason: str) -> None:
        with self._lock:
            story = TaskStory(
                task=task,
                title=self._fit(title),
                outcome=outcome,
                reason=self._fit(reason, secrets.redact),  # Or "Secret: .env" would lose its file.
                attempts=self._attempts(task),
            )
            self._tasks[task] = _with_no_attempt_under_way(story)
            self._tell()

    def run_ends(self, stopped: str, why: str) -> None:
        with self._lock:
            story = replace(
                self._as_it_is(),
                ended=_now(),
                state="ended",
                stopped=stopped,
                why_stopped=self._fit(why),
            )
            self._story = with_the_rest_cut_off(story, "the run stopped")
            self._tasks = {task.task: task for task in self._story.tasks}
            self._store()

    def _attempts(self, task: str) -> tuple[AttemptStory, ...]:
        return self._tasks[task].attempts if task in self._tasks else ()

    def _change_attempt(self, task: str, **changes: Any) -> None:
        *earlier, last = self._tasks[task].attempts
        attempts = (*earlier, replace(last, **changes))
        self._tasks[task] = replace(self._tasks[task], attempts=attempts)

    def _as_it_is(self) -> RunStory:
        used, paused = self._budget.used, self._availability.unavailable()
        return replace(
            self._story,
            tokens=used.tokens,
            cost=used.cost,
            paused={tool: self._fit(words) for tool, words in paused.items()},
            tasks=tuple(self._tasks.values()),
        )

    def _tell(self) -> None:
        self._store()
        self._on_event()

    def _store(self) -> None:
        self._last_stored = time.monotonic()
        if self._record:
            started_as = process.identity(os.getpid()) or ""
            try:
                self._record.write(StoredRun(os.getpid(), started_as, self._as_it_is()))
            except OSError as error:
                self._on_failure(error)

    def _fit(self, text: str, redact: Callable[[str], str] = secrets.redact_freely) -> str:
        """Return a text as one line. Secrets go first, since one that is cut is not recognised."""
        return " ".join(redact(self._hide(text)).split())[:_LONGEST_TEXT]


def _with_no_attempt_under_way(task: TaskStory) -> TaskStory:
    """Return an ended task. One of its attempts is still open if relay failed while making it."""
    return replace(
        task, attempts=tuple(cut_off(one, "relay met an error") for one in task.attempts)
    )


def _now() -> str:
    return datetime.now().astimezone().isoformat(timespec="seconds")
