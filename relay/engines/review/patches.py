"""Split a diff into the patches of its files."""

import codecs
import re
from collections import defaultdict


def patches_by_path(diff: str) -> dict[str, str]:
    """Return each file's patch by its newer path. A file that became a link has two in one."""
    patches: defaultdict[str, str] = defaultdict(str)
    for patch in re.split(r"^(?=diff --git )", diff, flags=re.MULTILINE)[1:]:
        patches[_path_of(patch)] += patch
    return dict(patches)


def _path_of(patch: str) -> str:
    # Each line of a file begins with a sign or a space, so none can pass for this one.
    if moved := re.search(r"^rename to (.*)", patch, re.MULTILINE):
        return _unquoted(moved[1])
    # The header has the same path twice, as "a/PATH b/PATH", and it may hold spaces.
    both = patch.partition("\n")[0].removeprefix("diff --git ")
    return _unquoted(both[len(both) // 2 + 1 :]).removeprefix("b/")


def _unquoted(name: str) -> str:
    """Return a name that git may have put in quotes, as it does one with a tab or a quote."""
    if not name.startswith('"'):
        return name
    return codecs.escape_decode(name[1:-1].encode())[0].decode(errors="replace")
