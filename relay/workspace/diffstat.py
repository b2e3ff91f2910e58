"""Which files some changes touch, and how many lines."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from relay.workspace.repo import Repo

Kind = Literal["added", "changed", "deleted"]
_KINDS: dict[str, Kind] = {"A": "added", "D": "deleted"}


@dataclass(frozen=True)
class FileChange:
    """A binary file has no lines."""

    path: str
    kind: Kind
    lines_added: int
    lines_removed: int


def diffstats(repo: Repo, spans: Sequence[tuple[str, str]]) -> list[list[FileChange]]:
    """For each pair of an older and a newer commit, by full id. One git process does them all."""
    if not spans:
        return []
    pairs = "".join(f"{new} {old}\n" for old, new in spans).encode()
    options = ("-r", "-z", "--raw", "--numstat", "--no-renames", "--relative", "--always")
    fields = iter(repo.fields("diff-tree", "--stdin", *options, stdin=pairs))
    stats: list[list[FileChange]] = []
    kinds: dict[str, Kind] = {}
    # For each pair git prints the commit, then ":… STATUS" and the path, then the counts.
    for field in fields:
        if field.startswith(":"):
            kinds[next(fields)] = _KINDS.get(field[-1], "changed")
        elif "\t" in field:
            added, removed, path = field.split("\t", 2)
            counts = (int(count) if count.isdigit() else 0 for count in (added, removed))
            stats[-1].append(FileChange(path, kinds[path], *counts))
        else:
            stats.append([])
    return stats
