"""Run a relay command so that it meets a fault at its Nth change to the disk.

python crash.py kill|full N ARGUMENT…    exits 99 if the command ended before step N
"""

import errno
import os
import signal
import sys

from relay import cli

STEPS = ("os.rename", "os.remove", "subprocess.Popen")


def main(fault, step, *arguments):
    seen = 0

    def strike(event, details):
        nonlocal seen
        is_git_write = event == "subprocess.Popen" and {
            "commit",
            "merge",
            "mv",
            "update-index",
        } & set(details[1])
        is_write = (
            event in STEPS[:2] and "relay-" not in str(details[0]) and os.path.lexists(details[0])
        )
        if (is_write or is_git_write) and (seen := seen + 1) == int(step):
            if fault == "kill":
                os.kill(os.getpid(), signal.SIGKILL)
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    sys.addaudithook(strike)
    sys.argv = ["relay", *arguments]
    try:
        cli.run()
    finally:
        if seen < int(step):
            os._exit(99)


if __name__ == "__main__":
    main(*sys.argv[1:])
