"""Decide what an agent may do: work in its folder, with the project's commands."""

import glob
import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from relay.agents.readers.acp import ToolCall
from relay.testing.shell_words import (
    Words,
    begins_with,
    commands_with_folders,
    plain_commands,
    without_assignments,
)

# Everyday commands, which are allowed for the files that the agent may read, or change.
_READERS = (
    *("cat", "cut", "diff", "echo", "find", "grep", "head", "ls", "pwd", "rg", "sed -n"),
    *("sort", "tail", "true", "uniq", "wc", "which"),
)
_REMOVERS = ("rm", "rmdir")
_WRITERS = ("cd", "chmod", "cp", "mkdir", "mv", "touch", *_REMOVERS)
_FIND_THAT_ACTS = ("find* -delete", "find* -exec*", "find* -ok*", "find* -fprint*", "find* -fls")
_CHANGING_KINDS = ("edit", "delete", "move")


@dataclass(frozen=True)
class Permissions:
    """What one attempt may do. The fields but `folder` are as in `Needs`."""

    folder: str
    readable: tuple[str, ...]
    commands: tuple[str, ...]
    forbidden: tuple[str, ...] = ()
    mcp_tools: tuple[str, ...] = ()

    def why_refused(self, call: ToolCall) -> str:
        """Return why a call is refused, in words for the agent; nothing if it is allowed."""
        if call.kind == "execute":
            return self._outside(call.paths) or self._why_not_run(call.command)
        if call.kind in _CHANGING_KINDS and call.paths:
            removed = call.paths if call.kind == "delete" else ()
            return self._outside(call.paths) or self._why_not_removed(removed)
        if call.kind == "think" or self._names_a_tool_of_relay(call.name or call.title):
            return ""
        if call.kind in ("read", "search"):
            return self._outside(call.paths, also=self.readable)
        allowed = "Only this folder's files, the commands named and relay's tools may be used."
        return self._outside(call.paths) or allowed

    def why_it_reaches_outside(self, script: str, cwd: str) -> str:
        """Return a refusal if one of the `commands` in a script would work outside the folder.

        Whether the script may run at all is left to the coding tool's own rules.
        """
        for command in commands_with_folders(script, "."):
            words = tuple(map(os.path.expandvars, without_assignments(command.words)))
            if begins_with(" ".join(words), self.commands):
                here = Path(cwd, _with_home(os.path.expandvars(command.folder)))
                if why := self._outside([str(here)]) or self._files_outside(words, here):
                    return why
        return ""

    def _names_a_tool_of_relay(self, title: str) -> bool:
        """Agents put the server's name before the tool's, each in a way of its own."""
        name = rf"((mcp|tool)[\W_]*)?(relay[\W_]*)?({'|'.join(self.mcp_tools)})\b"
        return re.match(name, title, re.IGNORECASE) is not None

    def _why_not_run(self, script: str) -> str:
        if not (commands := plain_commands(script)):
            return "A command may have no `$`, backticks, braces, loop or redirection to a file."
        here = Path(self.folder)
        for words in map(without_assignments, commands):
            if words[0] == "timeout" and len(words) > 2:
                words = words[2:]
            if why := self._why_not_run_one(words, here):
                return why
            if words[0] == "cd" and (here / words[-1]).is_dir():
                here /= words[-1]
        return ""

    def _why_not_run_one(self, words: Words, here: Path) -> str:
        line = " ".join(words)
        named = _paths_named(words, here)
        if begins_with(line, _READERS) and not begins_with(line, _FIND_THAT_ACTS):
            return self._files_outside(words, here)
        if words[0] in _WRITERS and named:
            removed = named if words[0] in _REMOVERS else ()
            return self._outside(named) or self._why_not_removed(removed)
        if begins_with(line, self.commands) and not begins_with(line, self.forbidden):
            return self._files_outside(words, here)
        return f"`{line[:200]}` is not among the commands that you may run."

    def _files_outside(self, words: Words, here: Path) -> str:
        """Return a refusal if a command names a file that the agent may not read."""
        # What the manifest's own command names is the user's wish.
        rules = [one for one in self.commands if begins_with(" ".join(words), [one])]
        allowed = {word for rule in rules for word in rule.split()}
        added = (words[0], *(word for word in words[1:] if word not in allowed))
        # What does not exist is no file, but a pattern such as "/api/".
        existing = filter(os.path.exists, _paths_named(added, here))
        return self._outside((one for one in existing if one != os.devnull), also=self.readable)

    def _why_not_removed(self, paths: Iterable[str]) -> str:
        targets = [_resolved(Path(self.folder, path)) for path in paths]
        return "Your folder itself must stay." if _resolved(self.folder) in targets else ""

    def _outside(self, paths: Iterable[str], also: Sequence[str] = ()) -> str:
        """Return a refusal if a path leads out of the folder, and to none of the places `also`."""
        places = list(map(_resolved, (self.folder, *also)))
        for path in paths:
            target = _resolved(Path(self.folder, _with_home(path)))
            if not any(map(target.is_relative_to, places)):
                return f"{path} lies outside your folder."
            if target == places[0] / ".git":
                return "git's own files are not yours to change."
        return ""


def _resolved(path: str | Path) -> Path:
    return Path(os.path.realpath(path))


def _with_home(path: str) -> str:
    return os.path.expanduser(path)  # noqa: PTH111 (pathlib raises for an unknown user)


def _paths_named(words: Words, here: Path) -> list[str]:
    return [path for word in _operands(words) for path in _expanded(word, here)]


def _operands(words: Words) -> list[str]:
    """Return the arguments that may name a file, also as in `--option=FILE` and `-oFILE`."""
    values = [re.sub(r"^(--[^=]*=?|-.)", "", word) for word in words[1:]]
    return list(filter(None, values))


def _expanded(word: str, here: Path) -> list[str]:
    """Return the paths that the shell makes of a word."""
    matches = glob.glob(_with_home(word), root_dir=here)  # noqa: PTH207 (it may be absolute)
    return [str(here / path) for path in (_with_home(word), *matches)]
