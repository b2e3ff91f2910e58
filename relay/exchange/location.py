"""Where the store is."""

import os
from pathlib import Path

from relay.exchange.git_store import GitStore, is_git_url
from relay.exchange.store import Store
from relay.workspace import files

_REPLACED_TOOL = "step-by-step-handoff-mcp"


def open_store(location: "str | os.PathLike[str] | None") -> Store:
    """A folder or a git URL. With neither: HANDOFF_STORE, the replaced tool's store, or relay's."""
    named = os.fspath(location or os.environ.get("HANDOFF_STORE", ""))
    if named and not is_git_url(named):
        return Store(Path(named).expanduser().resolve())
    from platformdirs import user_data_path

    own, theirs = (user_data_path(name, appauthor=False) for name in ("relay", _REPLACED_TOOL))
    if named:
        url = str(Path(named).resolve()) if Path(named).is_dir() else named.removeprefix("git+")
        return GitStore(own / "clones" / files.digest(url), url)
    return Store(theirs if theirs.is_dir() else own / "store")
