"""Where the store is."""

import os
from pathlib import Path

from relay.documents.git_urls import is_git_url
from relay.exchange.git_store import GitStore
from relay.exchange.store import Store
from relay.workspace import files

_REPLACED_TOOL = "step-by-step-handoff-mcp"


def open_store(location: "str | os.PathLike[str] | None") -> Store:
    """Open the store in a folder or at a git URL.

    With neither, that is HANDOFF_STORE, or else the replaced tool's store, or else relay's own.
    """
    location = os.fspath(location or os.environ.get("HANDOFF_STORE", ""))
    if not location:
        return _default_store()
    if is_git_url(location):
        return _git_store(location)
    return Store(Path(location).expanduser().resolve())


def _default_store() -> Store:
    replaced_store = _data_folder(_REPLACED_TOOL)
    if replaced_store.is_dir():
        return Store(replaced_store)
    return Store(_data_folder("relay") / "store")


def _git_store(location: str) -> GitStore:
    url = location.removeprefix("git+")
    if Path(location).is_dir():
        # git runs inside the clone, where a relative path would lead elsewhere.
        url = str(Path(location).resolve())
    return GitStore(root=_data_folder("relay") / "clones" / files.digest(url), url=url)


def _data_folder(application: str) -> Path:
    from platformdirs import user_data_path

    return user_data_path(application, appauthor=False)
