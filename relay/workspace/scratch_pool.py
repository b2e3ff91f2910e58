"""The scratch checkouts that are kept for reuse, in a temporary folder that is the user's alone.

Each has a folder of its own, with a record of the process that is using it.
"""

import getpass
import os
import shutil
import sys
import tempfile
import time
from contextlib import AbstractContextManager, suppress
from pathlib import Path

from relay.errors import RelayError
from relay.workspace import files, process
from relay.workspace.checkout import Checkout

_MOST_IDLE_OF_A_PROJECT = 2
_MOST_IDLE = 4
_SECONDS_KEPT = 7 * 24 * 60 * 60
_LEAST_FREE_BYTES = 2048 * files.MEGABYTE
_USER = "used-by.json"


def take(checkout: Checkout, *, new: bool = False) -> Path:
    """Reserve one of a repository's scratch checkouts, or the place for a new one."""
    pool, prefix = _private_pool(), _prefix_of(checkout)
    with _locked(pool):
        idle = [folder for folder in _idle_in(pool) if folder.name.startswith(prefix)]
        folder = idle[0] if idle and not new else Path(tempfile.mkdtemp(prefix=prefix, dir=pool))
        _reserve(folder)
    # Under the project's own name, which some builds depend on.
    return folder / checkout.main_top.name


def take_over(top: Path) -> None:
    """Keep a checkout reserved for this process, after the one that took it has gone."""
    _reserve(top.parent)


def give_back(top: Path) -> None:
    """Free a checkout for reuse, and delete those that are too many or too old."""
    pool = top.parent.parent
    with _locked(pool):
        (top.parent / _USER).unlink(missing_ok=True)
        surplus = _surplus(pool)
        for folder in surplus:
            _reserve(folder)
    for folder in surplus:
        _delete(folder)


def discard(top: Path) -> None:
    _delete(top.parent)


def idle_folders(checkout: Checkout) -> list[Path]:
    prefix = _prefix_of(checkout)
    return [folder for folder in _idle_in(_pool()) if folder.name.startswith(prefix)]


def delete_if_idle(folder: Path) -> None:
    with _locked(_private_pool()):
        if not _is_idle(folder):
            return
        _reserve(folder)
    _delete(folder)


def _surplus(pool: Path) -> list[Path]:
    is_short_of_space = shutil.disk_usage(pool).free < _LEAST_FREE_BYTES
    projects_kept: list[str] = []
    surplus = []
    for folder in _idle_in(pool):
        project = folder.name.partition("-")[0]
        is_too_many = (
            len(projects_kept) >= _MOST_IDLE
            or projects_kept.count(project) >= _MOST_IDLE_OF_A_PROJECT
        )
        if is_short_of_space or is_too_many or time.time() - _last_used(folder) > _SECONDS_KEPT:
            surplus.append(folder)
        else:
            projects_kept.append(project)
    return surplus


def _idle_in(pool: Path) -> list[Path]:
    """The most recently used first."""
    return sorted(filter(_is_idle, pool.glob("*-*")), key=_last_used, reverse=True)


def _last_used(folder: Path) -> float:
    with suppress(OSError):
        return folder.stat().st_mtime
    return 0


def _is_idle(folder: Path) -> bool:
    user = files.load_state(folder / _USER) or {}
    return folder.is_dir() and not process.is_running(user.get("pid"), user.get("started_as"))


def _reserve(folder: Path) -> None:
    user = {"pid": os.getpid(), "started_as": process.identity(os.getpid())}
    files.store_state(folder / _USER, user)


def _delete(folder: Path) -> None:
    # The reservation goes last, or the folder could be taken while it is being emptied.
    for path in folder.glob("*"):
        if path.name != _USER:
            files.remove_tree(path)
    with _locked(folder.parent):
        files.remove_tree(folder)


def _locked(pool: Path) -> AbstractContextManager[object]:
    from filelock import FileLock

    return FileLock(pool / "lock")


def _prefix_of(checkout: Checkout) -> str:
    return f"{files.digest(str(checkout.common_dir))[:8]}-"


def _pool() -> Path:
    user = getpass.getuser() if sys.platform == "win32" else os.getuid()
    return Path(tempfile.gettempdir()).resolve() / f"relay-checkouts-{user}"


def _private_pool() -> Path:
    """Its name can be guessed, so another user may have made it first."""
    pool = _pool()
    pool.mkdir(mode=0o700, exist_ok=True)
    status = pool.lstat()
    if sys.platform != "win32" and (status.st_uid != os.getuid() or status.st_mode & 0o022):
        raise RelayError(
            f"Other users can write to {pool}, so no checkout is kept there.",
            "Delete it, or set TMPDIR to another folder; then repeat the command.",
        )
    pool.chmod(0o700)  # A restored cache may have lost its mode.
    return pool
