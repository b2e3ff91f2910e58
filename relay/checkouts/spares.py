"""Keep the packages of a removed checkout for the next, which then copies only the difference.

They lie in git's folder, which is on the same disk as the worktrees and out of every tool's way.
"""

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from relay.testing import virtual_environments
from relay.testing.environment import OWN_GEMS
from relay.workspace import files, links
from relay.workspace.checkout import Checkout

_MOST_OF_EACH = 2


def spares_folder(checkout: Checkout) -> Path:
    return checkout.common_dir / "relay-spare-packages"


def take_spares(checkout: Checkout, top: Path, names: Iterable[str]) -> None:
    """Move spare folders to where a checkout lacks them. Each must then be mirrored."""
    for name in names:
        target = top / name
        if (
            os.path.lexists(target)
            or not target.parent.is_dir()
            or not links.is_inside(target, top)
        ):
            continue
        for place in _places_for(checkout, name):
            with suppress(OSError):  # There is none, or another job has just taken it.
                place.rename(target)
                break


def leave_spares(checkout: Checkout, top: Path, names: Iterable[str]) -> None:
    """Take the packages that an installer can bring back out of a checkout that is about to go."""
    for name in names:
        folder = top / name
        if folder.is_symlink() or not _can_be_installed_again(folder):
            continue
        for place in _places_for(checkout, name):
            place.parent.mkdir(parents=True, exist_ok=True)
            with suppress(OSError):  # It is taken, or on another disk.
                folder.rename(place)
                break
        files.remove_tree(folder)


def _places_for(checkout: Checkout, name: str) -> list[Path]:
    key = files.digest(name)[:8]
    folder = spares_folder(checkout) / files.UNSEARCHED
    return [folder / f"{key}-{number}" for number in range(_MOST_OF_EACH)]


def _can_be_installed_again(folder: Path) -> bool:
    """A folder that is only named `vendor` or `env` may hold anything."""
    is_of_a_manager = any((folder / sign).is_dir() for sign in ("composer", "bundle", "ruby"))
    is_named_so = folder.name == "node_modules" or OWN_GEMS in folder.as_posix()
    return is_named_so or is_of_a_manager or virtual_environments.is_one(folder)
