"""Turn the checks in `gate.checks` into commands to run, and judge what comes back."""

import re
import shlex
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import PurePosixPath
from typing import NamedTuple

from relay.documents.globs import is_under
from relay.documents.manifest import Suite
from relay.testing import formatters
from relay.testing.job import Order
from relay.testing.results import SuiteResult
from relay.testing.shell_words import Words

# With more, the command line could be too long.
_FILES_AT_ONCE = 200


class FailedCheck(NamedTuple):
    """A check that did not pass. `fix` is the command that mends it, if it is a formatter."""

    check: Suite
    result: SuiteResult
    fix: str


def failed_checks(
    checks: Sequence[Suite],
    run: Callable[[tuple[Order, ...]], list[SuiteResult]],
    files: Sequence[str],
    to_check: Sequence[str],
) -> list[FailedCheck]:
    """Have the checks run, and return those that fail.

    `files` are all of the project's. A check that is given files gets its share of `to_check`.
    """
    planned = [(check, words) for check in checks for words in _commands(check, files, to_check)]
    orders = [Order(replace(check, command=words, runner="command")) for check, words in planned]
    failed: dict[Suite, FailedCheck] = {}
    for (check, words), result in zip(planned, run(tuple(orders)) if orders else (), strict=True):
        call = formatters.call_in(words)
        if call and call.formatter.only_lists and result.excerpt and not result.problem:
            result = replace(result, problem="lists files that are not formatted")
        if result.problem:
            fix = shlex.join(call.fix) if call and result.problem_kind != "not-started" else ""
            if fix and check.cwd != ".":
                fix = f"cd {shlex.quote(check.cwd)} && {fix}"
            failed.setdefault(check, FailedCheck(check, result, fix))
    return list(failed.values())


def _commands(check: Suite, files: Sequence[str], to_check: Sequence[str]) -> list[Words]:
    if not check.files:
        return [_with_globs_expanded(check.command, _inside(check.cwd, files))]
    # With `./`, a name that begins with a dash is not taken for an option.
    names = [
        f"./{path}"
        for path in _inside(check.cwd, to_check)
        if all(re.search(pattern, path) for pattern in check.files)
        and not any(re.search(pattern, path) for pattern in check.exclude)
    ]
    starts = range(0, len(names), _FILES_AT_ONCE)
    return [(*check.command, *names[start : start + _FILES_AT_ONCE]) for start in starts]


def _inside(folder: str, paths: Sequence[str]) -> list[str]:
    return [path.removeprefix(f"{folder}/") for path in paths if is_under(path, folder)]


def _with_globs_expanded(command: Words, files: Sequence[str]) -> Words:
    """Do for `black *.py` what CI's shell does. Prettier and dprint read globs themselves."""
    if not formatters.call_in(command) or command[0] in ("prettier", "dprint"):
        return command
    words: list[str] = []
    for word in command:
        matches = []
        if "*" in word:
            matches = [path for path in files if PurePosixPath("/", path).match(f"/{word}")]
        words += matches or [word]
    return tuple(words)
