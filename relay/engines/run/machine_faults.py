"""Tell a failure of the machine from one of the task. Only the task's counts as an attempt."""

import shutil
from pathlib import Path

from relay.checkouts.task_worktree import equipment_of
from relay.errors import MachineFault
from relay.workspace.checkout import find_checkout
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


def require_installed(worktree: Path) -> None:
    """Raise if the worktree lacked some of the base's dependencies from the start."""
    equipment = equipment_of(find_checkout(worktree))
    if equipment and equipment.install_failure:
        fix = "Run that command in your own checkout, or mend what it reports; then repeat this."
        raise MachineFault(equipment.install_failure, fix)
