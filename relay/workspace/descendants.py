"""Find and end all that a program started, even what has left its process group or its parent.

Such processes still carry a variable from the program's environment, which serves as a mark.
macOS hides the environment of Apple's own programs, such as /bin/zsh, so one of those is found
only below a marked process, or if the caller saw it earlier.
"""

import os
import subprocess
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import psutil

from relay.workspace import process

_SECONDS_TO_EXIT = 5
# A process may start another while it is being ended.
_ROUNDS = 5


def marked_with(variable: str, value: str) -> set[psutil.Process]:
    """The running processes that have this in their environment, and their descendants."""
    found = set()
    with process.unless_hidden():  # A sandbox may refuse even the list.
        for candidate in psutil.process_iter():
            with process.unless_hidden():
                if candidate.pid != os.getpid() and candidate.environ().get(variable) == value:
                    found.add(candidate)
    return with_descendants(found)


def with_descendants(processes: Iterable[psutil.Process]) -> set[psutil.Process]:
    """Those that still run, and all under them."""
    found: set[psutil.Process] = set()
    for parent in processes:
        if parent not in found:
            found.add(parent)
            with process.unless_hidden():
                found.update(parent.children(recursive=True))
    return set(filter(_is_running, found))


def cpu_seconds(processes: Iterable[psutil.Process]) -> float:
    """With that of the children that they have waited for."""
    total = 0.0
    for counted in processes:
        with process.unless_hidden():
            times = counted.cpu_times()
            total += times.user + times.system + times.children_user + times.children_system
    return total


def end_all(variable: str, value: str, known: Iterable[psutil.Process] = ()) -> None:
    """Ask the marked and the `known` processes to exit, then kill those that will not."""
    left = with_descendants(known) | marked_with(variable, value)
    for round_number in range(_ROUNDS):
        if not left:
            return
        for doomed in left:
            with process.unless_hidden():
                if round_number == 0:
                    doomed.terminate()
                else:
                    doomed.kill()
        deadline = time.monotonic() + _SECONDS_TO_EXIT
        while any(map(_is_running, left)) and time.monotonic() < deadline:
            time.sleep(0.02)
        left = with_descendants(left) | marked_with(variable, value)


@contextmanager
def watchdog(variable: str, value: str) -> Iterator[None]:
    """End the marked processes when the block ends, even if that is because we were killed."""
    command, folder = process.own_module(__name__)
    with subprocess.Popen(
        [*command, variable, value],
        cwd=folder,
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        **process.OWN_GROUP,
    ):
        yield


def _is_running(candidate: psutil.Process) -> bool:
    with process.unless_hidden():
        return candidate.is_running() and candidate.status() != psutil.STATUS_ZOMBIE
    return False


if __name__ == "__main__":
    sys.stdin.buffer.read()  # It ends when the watched process closes the pipe, or dies.
    end_all(sys.argv[1], sys.argv[2])
