"""Which git is installed, for the few commands that older ones lack."""

import os
import re
import shutil
from functools import cache
from pathlib import Path

from relay.workspace.git import Git

# Ubuntu 22.04's git. Whatever needs a newer one must have a fallback.
OLDEST_SUPPORTED = (2, 34)


def git_is_at_least(major: int, minor: int) -> bool:
    return _version_of(shutil.which("git")) >= (major, minor)


def despite_sparseness() -> tuple[str, ...]:
    """The option that makes `checkout-index` write files that a sparse checkout omits."""
    if git_is_at_least(2, 36):
        return ("--ignore-skip-worktree-bits",)
    return ()  # An older git does so without being told.


@cache
def _version_of(program: str | None) -> tuple[int, ...]:
    """`program` is only the key of the cache, since PATH may change while relay runs."""
    # Such as "git version 2.39.5 (Apple Git-154)".
    answer = Git(Path(os.sep)).text("version")
    return tuple(int(number) for number in re.findall(r"\d+", answer)[:2])
