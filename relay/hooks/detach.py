"""Let a hook's work outlive the tool that started it."""

import os
import sys


def continue_detached() -> None:
    """Go on in a process outside the tool's process tree and group. Only that one returns.

    The hook's own process waits for it and exits, so the tool sees no difference. Forking takes
    no time, where a new interpreter might not be up before the tool ends the hook.
    """
    if sys.platform == "win32":
        return
    finished, still_working = os.pipe()
    if os.fork():
        os.close(still_working)
        os.read(finished, 1)  # It returns once the worker's exit has closed the other end.
        os._exit(0)
    os.setsid()
    if os.fork():
        os._exit(0)
