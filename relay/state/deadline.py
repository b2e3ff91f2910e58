"""How long a caller can wait for tests, and whether it still does."""

from collections.abc import Callable
from dataclasses import dataclass

from relay.errors import RelayError


class StillRunning(RelayError):
    """The caller has stopped waiting. The same call again attaches to the run."""

    status = "running"


@dataclass(frozen=True)
class Waiting:
    """A caller's wait for slow work.

    `deadline` is a `time.monotonic` value, if there is one. `progress` is told of each slow step,
    and each second while tests run. `is_cancelled` says whether the caller has taken its call back.
    """

    deadline: float | None = None
    progress: Callable[[str], None] = lambda message: None
    is_cancelled: Callable[[], bool] = lambda: False

    def stop_if_cancelled(self) -> None:
        """Raise if the call was taken back. Call it between a slow step and any change."""
        if self.is_cancelled():
            raise StillRunning("The call was cancelled.", "Repeat it to go on.")

    def begin(self, step: str) -> None:
        """Report a step that may be slow, or raise if the call was taken back."""
        self.stop_if_cancelled()
        self.progress(step)
