"""What the processes above this one show about the coding tool that started it."""

import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from relay.agents.base import CodingTool

if TYPE_CHECKING:
    from psutil import Process

_SHELLS = ("sh", "ash", "bash", "dash", "fish", "ksh", "zsh", "cmd", "powershell", "pwsh")


def client_pid() -> int | None:
    """The process that had this hook, server or command run, past any shells and launchers."""
    with _unless_hidden():
        for ancestor in _ancestors():
            is_shell = ancestor.name().lower().removesuffix(".exe") in _SHELLS
            if not is_shell and not _is_launcher(ancestor):
                return ancestor.pid
    return None


def innermost(tools: Sequence[CodingTool]) -> list[CodingTool]:
    """Return those of some marked tools that set their markers last; all, if nothing shows.

    Markers are inherited, so going up the processes, the inner tool's are the first to change.
    """
    with _unless_hidden():
        for ancestor in _ancestors():
            environment = ancestor.environ()
            if not environment:  # macOS shows none for Apple's own programs, such as /bin/zsh.
                continue
            changed = [tool for tool in tools if tool.marks(environment) != tool.marks(os.environ)]
            if changed:
                return changed
    return list(tools)


def _unless_hidden() -> suppress:
    """Leave a block quietly if a sandbox hides a process. On macOS, psutil's errors vary."""
    import psutil

    return suppress(psutil.Error, OSError, SystemError)


def _ancestors() -> Iterator["Process"]:
    """Yield the processes above this one, the nearest first."""
    import psutil

    ancestor = psutil.Process().parent()
    while ancestor:
        yield ancestor
        ancestor = ancestor.parent()


def _is_launcher(process: "Process") -> bool:
    """Whether it only passes our own arguments on, as `uv run relay mcp` does."""
    arguments = sys.argv[1:]
    return bool(arguments) and process.cmdline()[-len(arguments) :] == arguments
