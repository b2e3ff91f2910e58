"""Start an agent, watch it until it exits or must be stopped, and leave nothing of it running."""

import os
import subprocess
import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from copy import deepcopy
from pathlib import Path

import psutil

from relay.agents.account import Account
from relay.agents.readers import Reader
from relay.engines.run.output_files import copy_stream
from relay.engines.run.sleep import AwakeClock
from relay.secrets import KnownSecrets
from relay.workspace import descendants, process

SESSION_VARIABLE = "RELAY_SESSION"
_ERROR_BYTES_KEPT = 8000
_SECONDS_BETWEEN_LISTINGS = 2
_SECONDS_TO_DRAIN = 2


class AgentProcess:
    """A running agent. Its files' names begin with `path`, and its prompt is there already."""

    def __init__(
        self,
        command: Sequence[str],
        *,
        cwd: Path,
        environment: Mapping[str, str],
        path: Path,
        reader: Reader,
        clock: AwakeClock,
        known_secrets: KnownSecrets,
    ) -> None:
        self._clock = clock
        self._reader = reader
        self._reader_lock = threading.Lock()
        self._session = environment[SESSION_VARIABLE]
        self._error_output = b""
        self.started = self.last_output = self._last_listed = self._clock.now()
        # A file, so that the agent meets the end of its input, and need not read any of it.
        with Path(f"{path}.prompt.md").open("rb") as prompt:
            self._child = subprocess.Popen(
                # The program that the user has, and not a project's own of that name.
                process.startable(command, cwd, os.environ),
                cwd=cwd,
                env=environment,
                stdin=prompt,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                **process.OWN_GROUP,
            )
        self._processes = {psutil.Process(self._child.pid)}
        pipes = (
            (self._child.stdout, Path(f"{path}.out"), self._on_output),
            (self._child.stderr, Path(f"{path}.err"), self._on_errors),
        )
        self._copiers = [_in_background(copy_stream, *pipe, known_secrets) for pipe in pipes]

    @property
    def error_output(self) -> str:
        """The end of what it printed on stderr."""
        return self._error_output.decode(errors="replace")

    def account(self) -> Account:
        """Return a copy of what the agent has reported so far."""
        with self._reader_lock:
            return deepcopy(self._reader.account)

    def has_exited(self, within: float) -> bool:
        with suppress(subprocess.TimeoutExpired):
            self._child.wait(within)
            return True
        # One that clears its environment and outlives its parent could not be found later.
        if self._clock.now() - self._last_listed > _SECONDS_BETWEEN_LISTINGS:
            self._processes = descendants.with_descendants(self._processes)
            self._last_listed = self._clock.now()
        return False

    def cpu_seconds_of_its_commands(self) -> float:
        """Return the processor time of its commands. The agent's own may be that of a spinner."""
        running = descendants.marked_with(SESSION_VARIABLE, self._session)
        return descendants.cpu_seconds(one for one in running if one.pid != self._child.pid)

    def end(self) -> tuple[int | None, Account]:
        """End all of it. Return its exit code, None if it had to be stopped, and its account."""
        exit_code = self._child.poll()
        descendants.end_all(SESSION_VARIABLE, self._session, self._processes)
        process.kill_group(self._child.pid)
        self._child.wait()
        for copier in self._copiers:
            copier.join(_SECONDS_TO_DRAIN)
        with self._reader_lock:
            return exit_code, deepcopy(self._reader.finish(exit_code, self.error_output))

    def _on_output(self, data: bytes) -> None:
        self.last_output = self._clock.now()
        with self._reader_lock:
            self._reader.feed(data)

    def _on_errors(self, data: bytes) -> None:
        self.last_output = self._clock.now()
        self._error_output = (self._error_output + data)[-_ERROR_BYTES_KEPT:]
        with self._reader_lock:
            self._reader.feed_errors(data)


def _in_background(function: Callable[..., None], *arguments: object) -> threading.Thread:
    thread = threading.Thread(target=function, args=arguments, daemon=True)
    thread.start()
    return thread
