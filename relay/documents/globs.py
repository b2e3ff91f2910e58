"""Path patterns, written as in .gitignore."""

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


def is_under(path: str, folder: str) -> bool:
    """Whether a path is the folder (or file) itself or lies inside it."""
    return folder == "." or path == folder or path.startswith(f"{folder}/")
