"""Written by relay. In a git worktree, makes an editable install import that worktree's code.

An editable install names the main checkout's folders. Python runs this at start-up, through
zz_relay_worktree_imports.pth. Delete both files to undo it; `relay eject` does so too.
"""

from __future__ import annotations

import os
import sys

_VARIABLE = "RELAY_WORKTREE"


def _enclosing_checkout(folder: str) -> str:
    while not os.path.lexists(os.path.join(folder, ".git")):
        if folder == os.path.dirname(folder):
            return ""
        folder = os.path.dirname(folder)
    return folder


def _main_checkout(worktree: str) -> str:
    """Empty unless it is a linked worktree, whose .git says "gitdir: MAIN/.git/worktrees/NAME"."""
    with open(os.path.join(worktree, ".git"), "rb") as link:
        git_folder = os.fsdecode(link.read()).partition("gitdir:")[2].strip()
    main, marker, _ = git_folder.replace(os.sep, "/").rpartition("/.git/worktrees/")
    return os.path.realpath(os.path.join(worktree, main)) if marker else ""


def _redirect(main: str, worktree: str) -> None:
    def moved(path: str) -> str:
        real = os.path.realpath(path) + os.sep
        stays = real.startswith(worktree + os.sep) or "site-packages" in real
        if stays or not os.path.isabs(path) or not real.startswith(main + os.sep):
            return path
        return os.path.normpath(worktree + real[len(main) :])

    # Python's own library, and what the user has put on PYTHONPATH, come before site-packages.
    here = os.path.dirname(__file__)
    start = sys.path.index(here) if here in sys.path else 0
    sys.path[start:] = [moved(path) for path in sys.path[start:]]
    # setuptools may instead have written a finder, whose MAPPING gives each package's folder.
    for name, module in list(sys.modules.items()):
        if name.startswith("__editable___") and hasattr(module, "MAPPING"):
            module.MAPPING.update({key: moved(path) for key, path in module.MAPPING.items()})


def follow_the_worktree() -> None:
    try:
        # The variable is for a program that a test starts in a temporary folder.
        worktree = _enclosing_checkout(os.getcwd()) or os.environ.get(_VARIABLE, "")
        main = _main_checkout(worktree) if worktree else ""
    except OSError:  # In the main checkout, .git is a folder.
        return
    if main:
        os.environ[_VARIABLE] = worktree
        _redirect(main, worktree)
