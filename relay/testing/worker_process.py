"""Start the worker of `worker.py`, and hand it jobs."""

import json
import subprocess
from contextlib import suppress

from relay.testing.job import JobFolder
from relay.workspace import process


class WorkerProcess:
    """One worker for a series of jobs, since starting Python takes as long as a few tests.

    The worker outlives its caller, but only to the end of the job that it has.
    """

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None

    def start(self, folder: JobFolder) -> None:
        """Have the job in a folder run. The last one must have its results, or be closed."""
        if self._process is None or self._process.poll() is not None:
            self.close()
            command, cwd = process.own_module("relay.testing.worker")
            self._process = process.detach(command, cwd, folder.errors_path)
        folder.record_worker(self._process.pid)
        assert self._process.stdin is not None
        with suppress(OSError):  # It has died, which the caller sees by the lack of results.
            self._process.stdin.write(f"{json.dumps(str(folder.path))}\n".encode())

    def close(self) -> None:
        """Tell the worker that no more jobs will come."""
        if self._process and self._process.stdin:
            self._process.stdin.close()
        self._process = None
