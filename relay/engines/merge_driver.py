"""The git merge driver for TASKS, LOG and DECISIONS."""

from relay.workspace.repo import Repo

KEY = "merge.relay.driver"
# Were relay missing, git would report a conflict with no markers and only our side.
COMMAND = (
    "relay merge-driver %O %A %B %P 2>/dev/null || "
    "git merge-file --marker-size=%L -L ours -L base -L theirs %A %O %B"
)


def register_driver(repo: Repo) -> None:
    """Name the driver in this clone's own configuration, if that can be written."""
    if repo.config(KEY) != COMMAND:
        repo.attempt("config", "--local", KEY, COMMAND)
