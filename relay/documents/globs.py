"""Path patterns, written as in .gitignore."""

import re
from collections.abc import Callable
from functools import cache

from relay.errors import RelayError


@cache
def matcher(patterns: tuple[str, ...]) -> Callable[[str], bool]:
    """A function that says whether a path matches the patterns."""
    # Most projects have no patterns, and need not wait for the import.
    if not patterns:
        return lambda path: False
    from pathspec import GitIgnoreSpec

    lines = [pattern.removeprefix("./") for pattern in patterns]
    try:
        return GitIgnoreSpec.from_lines(lines).match_file
    except ValueError as error:
        raise RelayError(f"{error}.", "Write the pattern as you would in .gitignore.") from None


def for_one_file(path: str) -> str:
    """The pattern for just this path. A `?` stays one, to stand for what cannot be typed."""
    return "/" + re.sub(r"([*\[\]\\])", r"\\\1", path)


def names_one_file(pattern: str) -> bool:
    """Whether a pattern is such as `for_one_file` gives."""
    path = re.sub(r"\\(.)", r"\1", pattern).removeprefix("/")
    return pattern == for_one_file(path)


def is_under(path: str, folder: str) -> bool:
    """Whether a path is the folder (or file) itself or lies inside it."""
    return folder == "." or path == folder or path.startswith(f"{folder}/")
