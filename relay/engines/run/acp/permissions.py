"""Decide what an agent that asks may do: work in its folder, with the project's commands."""

import glob
import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from relay.agents.launch.base import FORBIDDEN_COMMANDS
from relay.agents.readers.acp import ToolCall
from relay.testing.shell_words import Words, plain_commands, without_assignments

# Everyday commands, which are allowed for the files that the agent may read, or change.
_READERS = (
    "cat",
    "diff",
    "echo",
    "find",
    "grep",
    "head",
    "ls",
    "pwd",
    "rg",
    "sed -n",
    "tail",
    "wc",
)
_WRITERS = ("cd", "chmod", "cp", "mkdir", "mv", "rm", "rmdir", "touch")
_FIND_THAT_ACTS = ("find* -delete*", "find* -exec*", "find* -ok*", "find* -fprint*", "find* -fls*")


@dataclass(frozen=True)
class Permissions:
    """What one attempt may do. `readable` are the places outside its folder that it may read."""

    folder: str
    readable: tuple[str, ...]
    commands: tuple[str, ...]
    mcp_tools: tuple[str, ...]

    def why_refused(self, call: ToolCall) -> str:
        """Return why a call is refused, in words for the agent; nothing if it is allowed."""
        here = Path(self.folder, call.cwd)
        if call.kind == "think" or self._is_a_tool_of_relay(call):
            return ""
        if call.kind == "execute":
            return self._outside([call.cwd]) or self._why_not_run(call.command, here)
        if call.kind in ("read", "search"):
            return self._outside(call.paths, also=self.readable)
        if call.kind in ("edit", "delete", "move") and call.paths:
            return self._outside(call.paths)
        allowed = "Only this folder's files, the commands named and relay's tools may be used."
        return self._outside(call.paths) or allowed

    def _is_a_tool_of_relay(self, call: ToolCall) -> bool:
        """Agents put the server's name before the tool's, each in a way of its own."""
        name = rf"(mcp[\W_]*)?(relay[\W_]*)?({'|'.join(self.mcp_tools)})\b"
        is_named = re.match(name, call.name or call.title, re.IGNORECASE) is not None
        return is_named and call.kind != "execute" and not call.paths

    def _why_not_run(self, script: str, here: Path) -> str:
        if not (commands := plain_commands(script)):
            return "A command may have no `$`, backticks, braces, loop or redirection to a file."
        for words in map(without_assignments, commands):
            if why := self._why_not_run_one(words, here):
                return why
            if words[0] == "cd" and (here / words[-1]).is_dir():
                here /= words[-1]
        return ""

    def _why_not_run_one(self, words: Words, here: Path) -> str:
        line = " ".join(words)
        if not _begins_with(line, (*FORBIDDEN_COMMANDS, *_FIND_THAT_ACTS)):
            if _begins_with(line, self.commands):
                return ""
            named = [path for word in _operands(words) for path in _expanded(word, here)]
            if _begins_with(line, _WRITERS) and named:
                return self._outside(named)
            if _begins_with(line, _READERS):
                # What does not exist is no file, but a pattern such as "/api/".
                return self._outside([one for one in named if Path(one).exists()], self.readable)
        return f"`{line[:200]}` is not among the commands that you may run."

    def _outside(self, paths: Iterable[str], also: Sequence[str] = ()) -> str:
        """Return a refusal if a path leads out of the folder, and to none of the places `also`."""
        places = [Path(place).resolve() for place in (self.folder, *also)]
        for path in paths:
            target = Path(self.folder, os.path.expanduser(path)).resolve()  # noqa: PTH111
            if not any(map(target.is_relative_to, places)):
                return f"{path} lies outside your folder."
            if target == places[0] / ".git":
                return "git's own files are not yours to change."
        return ""


def _operands(words: Words) -> list[str]:
    """Return the arguments that may name a file, also those given as `--option=FILE`."""
    values = [word.partition("=")[2] if word.startswith("-") else word for word in words[1:]]
    return list(filter(None, values))


def _expanded(word: str, here: Path) -> list[str]:
    """Return the paths that the shell makes of a word."""
    path = os.path.expanduser(word)  # noqa: PTH111 (pathlib raises for an unknown user)
    matches = glob.glob(path, root_dir=here)  # noqa: PTH207 (pathlib takes no absolute pattern)
    return [str(here / one) for one in (path, *matches)]


def _begins_with(line: str, patterns: Iterable[str]) -> bool:
    """Whether a command begins with the whole words of a pattern, in which `*` is any text."""
    for pattern in patterns:
        if re.match(".*".join(map(re.escape, pattern.split("*"))) + r"( |\Z)", line, re.DOTALL):
            return True
    return False
