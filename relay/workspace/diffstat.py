"""Which files some changes touch, and how many lines."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from relay.workspace.repo import Repo

Kind = Literal["added", "changed", "deleted", "renamed"]
_KINDS: dict[str, Kind] = {"A": "added", "D": "deleted"}


@dataclass(frozen=True)
class FileChange:
    """A binary file has no lines. One that is `renamed` was at `old_path`."""

    path: str
    kind: Kind
    lines_added: int
    lines_removed: int
    old_path: str = ""


def diffstats(repo: Repo, spans: Sequence[tuple[str, str]]) -> list[list[FileChange]]:
    """For each pair of an older and a newer commit, by full id. One git process does them all."""
    if not spans:
        return []
    pairs = "".join(f"{new} {old}\n" for old, new in spans).encode()
    options = ("-r", "-z", "--raw", "--numstat", "--find-renames", "--relative", "--always")
    fields = iter(repo.fields("diff-tree", "--stdin", *options, stdin=pairs))
    stats: list[list[FileChange]] = []
    kinds: dict[str, Kind] = {}
    # For each pair git prints the commit, then ":… STATUS" and the path, then the counts.
    # A rename has two paths in both places, each a field of its own.
    for field in fields:
        if field.startswith(":"):
            status, path = field.rpartition(" ")[2], next(fields)
            if status.startswith("R"):
                kinds[next(fields)] = "renamed"
            else:
                kinds[path] = _KINDS.get(status, "changed")
        elif "\t" in field:
            *numbers, path = field.split("\t", 2)
            added, removed = (int(count) if count.isdigit() else 0 for count in numbers)
            old_path, path = ("", path) if path else (next(fields), next(fields))
            stats[-1].append(FileChange(path, kinds[path], added, removed, old_path))
        else:
            stats.append([])
    return stats
