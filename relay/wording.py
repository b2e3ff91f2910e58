"""Wording that every layer needs in its messages."""

from collections.abc import Iterable, Mapping, Sequence

MOVED_TO = " → "


def first_few(names: Sequence[str], most: int = 5) -> str:
    """Some names joined by commas, and how many more there are."""
    shown = ", ".join(name[:200] for name in names[:most])
    if len(names) > most:
        return f"{shown} and {len(names) - most} more"
    return shown


def with_moves(paths: Iterable[str], moves: Mapping[str, str]) -> list[str]:
    """Some paths, with one `old → new` in place of the two paths of each file that was moved."""
    listed = dict.fromkeys(paths)
    came_from = {new: old for old, new in moves.items() if old in listed and new in listed}
    left = set(came_from.values())
    return [
        came_from[path] + MOVED_TO + path if path in came_from else path
        for path in listed
        if path not in left
    ]
