"""The story of each `relay run` in this clone, one file to a run in `.relay/run/history/`.

`engines/run/chronicle.py` writes a story as things happen. It holds no secret.
"""

import os
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path
from typing import Literal, NamedTuple

from relay.state.project import Project
from relay.state.run_state import Record
from relay.workspace import process
from relay.workspace.clutter import without_clutter

AttemptRole = Literal["author", "reviewer", "planner"]

_RUNS_KEPT = 30
# Runs that took no task are counted apart, or a timer that starts many would push the nights out.
_IDLE_RUNS_KEPT = 3
_DIED = "the run's process was killed, or the machine went down"


@dataclass(frozen=True, kw_only=True)
class AttemptStory:
    """One session of an agent. `in_words` follows the agent's name, as in "met a usage limit"."""

    agent: str
    role: AttemptRole
    began: str
    seconds: float = 0
    # A known cause that the tool reported (`agents.account.Cause`), or else "error", "crashed",
    # "stopped" or "exited".
    # It is "cut-off" if the run failed or died first, and empty while the attempt is under way.
    ending: str = ""
    in_words: str = ""
    # What came of it, such as a finished task, red tests or a verdict.
    result: str = ""
    tokens: int | None = None
    cost: float | None = None
    # The file with its output, relative to the project in the main checkout; or empty.
    output: str = ""


@dataclass(frozen=True, kw_only=True)
class TaskStory:
    """What a run did about one task. The planner's work stands under the name "plan"."""

    task: str
    title: str = ""
    # As in a run's report, or "planned" or "failed" for the planner. It is "cut-off" if the run
    # failed or died first, and empty while the task is under way.
    outcome: str = ""
    reason: str = ""
    attempts: tuple[AttemptStory, ...] = ()


@dataclass(frozen=True, kw_only=True)
class RunStory:
    """One run. Times are ISO 8601 with an offset, and `ended` is empty if it recorded no end."""

    id: str
    began: str
    ended: str = ""
    state: Literal["working", "ended", "died"] = "working"
    # As in a run's report, or "refused" or "died". `why_stopped` says it in words.
    stopped: str = ""
    why_stopped: str = ""
    tokens: int | None = None
    cost: float | None = None
    # For each tool that cannot work: why, and until when.
    paused: dict[str, str] = field(default_factory=dict)
    tasks: tuple[TaskStory, ...] = ()


class StoredRun(NamedTuple):
    """A story, with the process that tells it and that process's `process.identity`."""

    pid: int
    started_as: str
    story: RunStory


def past_runs(project: Project) -> list[RunStory]:
    """Return the runs of this clone, newest first. A damaged record is passed over."""

    def is_gone(output: str) -> bool:
        return not os.path.exists(project.main_root / output)  # noqa: PTH110 - It never raises.

    stories = []
    for record in _records(project):
        if (stored := record.read()) and _has_valid_times(stored.story):
            stories.append(_without_output(_as_it_stands(record, stored), is_gone))
    return stories


def tasks_under_way(project: Project) -> set[str]:
    """Return the tasks on which a run of this clone is at work."""
    if not project.run_state.runners.read():
        return set()
    working = (story for story in past_runs(project) if story.state == "working")
    return {task.task for story in working for task in story.tasks if not task.outcome}


def new_record(project: Project, run_id: str) -> Record[StoredRun]:
    """Return the record for a run that begins now. Its name sorts after those of earlier runs."""
    return _record(project, f"{time.time_ns():020}-{run_id}")


def delete_old_runs(project: Project) -> None:
    """Delete the records that are damaged, and all but the newest of the runs that are over."""
    room = {True: _RUNS_KEPT, False: _IDLE_RUNS_KEPT}
    for record in _records(project):
        if stored := record.read():
            took_tasks = bool(stored.story.tasks)
            room[took_tasks] -= 1
            if room[took_tasks] >= 0 or _as_it_stands(record, stored).state == "working":
                continue
        with suppress(OSError):
            record.delete()


def forget_output(project: Project, folder: Path) -> None:
    """Take a deleted folder of output out of the stories, as later attempts reuse its names."""
    for record in _records(project):
        if stored := record.read():
            story = _without_output(
                stored.story, lambda output: (project.main_root / output).parent == folder
            )
            if story != stored.story:
                with suppress(OSError):
                    record.write(stored._replace(story=story))


def with_the_rest_cut_off(story: RunStory, why: str) -> RunStory:
    """Return a story in which no task or attempt is under way any longer."""
    tasks = []
    for task in story.tasks:
        attempts = tuple(cut_off(attempt, why) for attempt in task.attempts)
        ended = task if task.outcome else replace(task, outcome="cut-off", reason=why)
        tasks.append(replace(ended, attempts=attempts))
    return replace(story, tasks=tuple(tasks))


def cut_off(attempt: AttemptStory, why: str) -> AttemptStory:
    """Return an attempt as one that was cut off, unless it has ended."""
    if attempt.ending:
        return attempt
    return replace(attempt, ending="cut-off", in_words=f"was cut off, as {why}")


def _records(project: Project) -> list[Record[StoredRun]]:
    paths = without_clutter(project.run_state.history_folder.glob("*.json"))
    return [_record(project, path.stem) for path in sorted(paths, reverse=True)]


def _record(project: Project, name: str) -> Record[StoredRun]:
    return Record(project.run_state, f"{project.run_state.history_folder.name}/{name}", StoredRun)


def _has_valid_times(story: RunStory) -> bool:
    attempts = [attempt.began for task in story.tasks for attempt in task.attempts]
    try:
        times = map(datetime.fromisoformat, [story.began, story.ended or story.began, *attempts])
        return all(one.tzinfo for one in times)
    except ValueError:
        return False


def _as_it_stands(record: Record[StoredRun], stored: StoredRun) -> RunStory:
    """Return a story, which has "died" if its process is gone and it recorded no end."""
    if stored.story.state != "working" or process.is_running(stored.pid, stored.started_as):
        return stored.story
    story = (record.read() or stored).story  # It may have ended since it was read.
    if story.state != "working":
        return story
    died = replace(story, state="died", stopped="died", why_stopped=_DIED)
    return with_the_rest_cut_off(died, "the run died")


def _without_output(story: RunStory, is_gone: Callable[[str], bool]) -> RunStory:
    tasks = []
    for task in story.tasks:
        attempts = tuple(
            replace(one, output="") if one.output and is_gone(one.output) else one
            for one in task.attempts
        )
        tasks.append(replace(task, attempts=attempts))
    return replace(story, tasks=tuple(tasks))
