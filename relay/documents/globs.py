"""Path patterns, written as in .gitignore."""

from collections.abc import Callable
from functools import cache

from relay.errors import RelayError


@cache
def matcher(patterns: tuple[str, ...]) -> Callable[[str], bool]:
    if not patterns:
        return lambda path: False
    from pathspec import GitIgnoreSpec

    try:
        return GitIgnoreSpec.from_lines(one.removeprefix("./") for one in patterns).match_file
    except ValueError as error:
        raise RelayError(f"{error}.", "Write the pattern as you would in .gitignore.") from None


def is_under(path: str, folder: str) -> bool:
    """Whether a path is the folder (or file) itself or lies inside it."""
    return folder == "." or path == folder or path.startswith(f"{folder}/")
