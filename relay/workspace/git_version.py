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


@cache
def _version_of(program: str | None) -> tuple[int, ...]:
    """`program` is only the key of the cache, since PATH may change while relay runs."""
    # Such as "git version 2.39.5 (Apple Git-154)".
    answer = Git(Path(os.sep)).text("version")
    return tuple(int(number) for number in re.findall(r"\d+", answer)[:2])
