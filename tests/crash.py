"""Run a relay command so that it meets a fault at its Nth change to the disk.

python crash.py kill|full N ARGUMENT…    exits 99 if the command ended before step N
"""

import errno
import io
import os
import signal
import sys

from relay import cli

STEPS = ("os.rename", "os.remove", "subprocess.Popen")


class Terminal(io.StringIO):
    def isatty(self):
        return True


def main(fault, step, *arguments):
    seen = 0

    def strike(event, details):
        nonlocal seen
        is_git_write = event == "subprocess.Popen" and {
            "commit",
            "merge",
            "mv",
            "update-index",
            "update-ref",
            "worktree",
            "apply",
        } & set(details[1])
        path = str(details[0]) if event in STEPS[:2] else ""
        is_temporary = "relay-" in path.replace("relay-trash", "") or "__pycache__" in path
        is_write = os.path.lexists(path) and not is_temporary
        if (is_write or is_git_write) and (seen := seen + 1) == int(step):
            if fault == "kill":
                os.kill(os.getpid(), signal.SIGKILL)
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    sys.addaudithook(strike)
    sys.argv = ["relay", *arguments]
    sys.stdin = Terminal("y\n")
    try:
        cli.run()
    finally:
        if seen < int(step):
            os._exit(99)


if __name__ == "__main__":
    main(*sys.argv[1:])
