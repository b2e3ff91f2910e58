"""The git merge driver for TASKS, LOG and DECISIONS."""

from pathlib import Path

from relay.workspace import files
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


def unregister_driver(repo: Repo) -> None:
    repo.attempt("config", "--local", "--remove-section", KEY.rpartition(".")[0])


def merge_files(base: str, ours: str, theirs: str, name: str) -> None:
    """Merge into `ours`, which a failure leaves as it was, for git's own merge to use."""
    from relay.documents.merge import merge

    versions = [Path(path).read_bytes() for path in (base, ours, theirs)]
    merged = merge(name, *(files.decode(version, name) for version in versions))
    files.replace(Path(ours), files.encode_like(merged, versions[1]))
