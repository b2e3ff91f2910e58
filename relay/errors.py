"""The failures that relay expects. Each names its cause and its fix."""

from typing import Literal


class RelayError(Exception):
    """Bad input, or a state of the project that relay cannot work with."""

    status: Literal["error", "refused", "uncommitted", "running"] = "error"

    def __init__(self, message: str, fix: str) -> None:
        super().__init__(message)
        self.message = message
        self.fix = fix


class Refused(RelayError):
    """The request is sound, but the protocol does not allow it now."""

    status = "refused"


class GitError(RelayError):
    """git failed, or is not there."""


class CommitFailed(GitError):
    """The work was fine, but git would not commit it."""

    status = "uncommitted"


class MachineFault(RelayError):
    """The machine is in the way, as with a full disk. No agent could mend it."""

    hits_every_task = True


class CannotCommit(CommitFailed, MachineFault):
    """git can commit nothing for now, as when the signing key is locked."""


def from_os_error(error: OSError) -> RelayError:
    """Explain a full disk, a read-only folder and the like."""
    where = f" ({error.filename})" if error.filename else ""
    return RelayError(
        f"{error.strerror or error}{where}.",
        "Check that the path exists, is writable and has free space, then repeat the command.",
    )
