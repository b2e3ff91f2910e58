"""Tell a failure of the machine from one of the task. Only the task's counts as an attempt."""

import shutil
from pathlib import Path

from relay.errors import MachineFault
from relay.workspace.files import MEGABYTE

# The system's own words, which git and every other program pass on.
_NO_SPACE = ("No space left on device", "Disk quota exceeded", "Disc quota exceeded")
_LEAST_FREE_BYTES = 10 * MEGABYTE
_FREE_SOME_SPACE = "Free some space, as with `relay clean --confirm`; then repeat the command."


def as_machine_fault(error: Exception) -> MachineFault | None:
    if any(words in str(error) for words in _NO_SPACE):
        return MachineFault(f"The disk is full: {error}", _FREE_SOME_SPACE)
    return error if isinstance(error, MachineFault) else None


def require_free_space(worktree: Path) -> None:
    if worktree.is_dir() and shutil.disk_usage(worktree).free < _LEAST_FREE_BYTES:
        raise MachineFault(f"The disk of {worktree} is full.", _FREE_SOME_SPACE)
