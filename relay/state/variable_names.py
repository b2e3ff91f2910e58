"""Know which environment variables are usually set, to notice a caller who lacks one."""

import os
from contextlib import suppress

from relay.state.edit import Edit


def remember_variable_names(edit: Edit) -> None:
    """Add this process's to the record. No value is ever stored."""
    record = edit.run_state.variable_names
    known = set(record.read() or ())
    if not known >= os.environ.keys():
        edit.store(record, sorted(known | os.environ.keys()))


def withheld_variable_names() -> set[str]:
    """Return the names of the variables that the calling tool has, and did not pass on."""
    import psutil

    from relay.agents.ancestry import client_pid

    with suppress(psutil.Error):  # A sandbox may hide other processes.
        if pid := client_pid():
            return psutil.Process(pid).environ().keys() - os.environ.keys()
    return set()
