"""Write the board once more if a run is killed, so that an open page does not show it at work."""

import os
import subprocess
import sys
import time
from pathlib import Path

from relay.workspace import process

_SECONDS_TO_DIE = 10


def stand_by(root: Path) -> "subprocess.Popen[bytes]":
    """Start a process that writes the board when this one dies. Kill it once that is needless."""
    command, folder = process.own_module(__name__)
    return subprocess.Popen(
        [*command, str(root), str(os.getpid())],
        cwd=folder,
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        **process.OWN_GROUP,
    )


def _write_after_the_death_of(pid: int, root: Path) -> None:
    sys.stdin.buffer.read()
    # The pipe closes a moment before the process is gone, which is what the story goes by.
    deadline = time.monotonic() + _SECONDS_TO_DIE
    while process.identity(pid) and time.monotonic() < deadline:
        time.sleep(0.05)
    from relay.engines.reports.board import renew_the_board

    renew_the_board(root)


if __name__ == "__main__":
    _write_after_the_death_of(int(sys.argv[2]), Path(sys.argv[1]))
