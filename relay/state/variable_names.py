"""Remember which environment variables have been set, to notice a caller who lacks one."""

import os

from relay.state.edit import Edit


def remember_variable_names(edit: Edit) -> None:
    """Add this process's to the record. No value is ever stored."""
    record = edit.run_state.variable_names
    known = set(record.read() or ())
    if not known >= os.environ.keys():
        edit.store(record, sorted(known | os.environ.keys()))
