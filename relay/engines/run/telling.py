"""Tell a person who is away how a run goes and ends: in its story, on the board, and by message."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import replace

from relay.engines.run.context import Run
from relay.engines.run.live_board import LiveBoard
from relay.engines.run.notifier import Notifier
from relay.engines.run.report import WHY_STOPPED, RunReport
from relay.errors import RelayError
from relay.state import run_history


class Telling:
    """Keeps a run's story, board and messages. Their failures stop nothing, and are said once."""

    def __init__(self, run: Run, notify_urls: Sequence[str]) -> None:
        self._run = run
        self._warnings: dict[str, str] = {}
        self._lock = threading.Lock()
        self._board: LiveBoard | None = None
        title = f"relay: {run.messages.plain(run.root.name)}"
        self._notifier = Notifier(notify_urls, title, self._warn)
        run.messages.send = self._notifier.send

    def of(self, work: Callable[[], RunReport]) -> RunReport:
        """Do the run's work, and tell how it has ended, even if it raises."""
        try:
            report = work()
        except BaseException as error:
            stopped, why = self._how_it_failed(error)
            detail = f": {error.message}" if isinstance(error, RelayError) else ""
            self._run.messages.run_ends(why, None)
            self._close(stopped, why + detail.removesuffix("."))
            raise
        why = WHY_STOPPED[report.stopped]
        self._run.messages.run_ends(why, report)
        has_a_cause = report.stopped in ("base-red", "machine")
        detail = f": {report.message}" if has_a_cause else ""
        board = self._close(report.stopped, why + detail.removesuffix("."))
        return replace(report, board=board, notices=(*report.notices, *self._warnings.values()))

    def begin_the_story(self) -> None:
        """Keep a record, and the board, from now on. A run that could not start leaves neither."""
        project = self._run.project()
        self._board = LiveBoard(
            project.root, lambda why: self._warn("The board could not be written.", why)
        )
        self._run.chronicle.keep_in(
            run_history.new_record(project, self._run.id),
            on_event=self._board.mark_as_stale,
            on_failure=lambda error: self._warn("The run's story could not be stored.", str(error)),
        )
        run_history.delete_old_runs(project)

    def _how_it_failed(self, error: BaseException) -> tuple[str, str]:
        """Return the kind of stop, and relay's own words for it."""
        if isinstance(error, KeyboardInterrupt):
            return "interrupted", WHY_STOPPED["interrupted"]
        if not isinstance(error, RelayError) or error.status != "refused":
            return "error", "relay met an error"
        if self._run.base.problem:
            return "base-red", "the base branch is red"
        return "refused", "it was refused"

    def _close(self, stopped: str, why: str) -> str:
        """Return the path of the board, if it is current."""
        self._run.chronicle.run_ends(stopped, why)
        board = self._board.close() if self._board else ""
        self._notifier.close()
        return board

    def _warn(self, what: str, why: str = "") -> None:
        with self._lock:
            if what not in self._warnings:
                self._warnings[what] = self._run.without_secrets(f"{what} {why}".strip())
                self._run.say(f"Note: {self._warnings[what]}")
