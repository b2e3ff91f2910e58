"""Rewrite the paths in copied packages, so that they lead into the copy and not back."""

import os
import re
import shlex
from dataclasses import dataclass
from pathlib import Path

from relay.caching import cached_property
from relay.workspace import files, process

# Where installers write absolute paths: the records of editable installs and of pnpm, and the
# launchers of programs.
_NAMES_ITS_PLACE = re.compile(
    r"(\.pth|\.egg-link|/_+editable[^/]*\.py|/direct_url\.json|/pyvenv\.cfg"
    rf"|/\.modules\.yaml|/\.pnpm-workspace-state[^/]*|/(\.bin|{process.VENV_PROGRAMS})/[^/]+)$"
)
_LARGEST_SCRIPT = files.MEGABYTE
# Linux and macOS read no more of a script's first line.
_LONGEST_SHEBANG = 127


@dataclass(frozen=True)
class Relocation:
    """The new place of each of some folders."""

    places: dict[str, str]

    def with_folder(self, source: Path, target: Path) -> "Relocation":
        """The same, with one more folder under each of the names that it goes by."""
        names = [str(source), str(source.resolve()), *_name_when_made(source)]
        return Relocation({**self.places, **dict.fromkeys(names, str(target))})

    def text(self, text: str) -> str:
        return self._pattern.sub(lambda match: self.places[match[0]], text)

    def link(self, source: Path, target: Path) -> Path:
        """Where the copy of a link must lead. One that leaves the moved folders keeps its end."""
        written = source.readlink()
        old = os.path.normpath(source.parent / written)
        new = self.text(old)
        if new == old or written.is_absolute():
            return Path(new)
        return Path(os.path.relpath(new, target.parent))

    def content(self, file: Path) -> bytes | None:
        """A text file with the new places in it; None if it names none of the old ones."""
        old = os.fsdecode(file.read_bytes())
        if "\0" in old or (new := self.text(old)) == old:
            return None
        if file.stem == "activate":  # It quotes a path only if that needed it.
            new = self._pattern.sub(self._as_a_shell_word, old)
        if python := re.match(r"#!(/.*/bin/python[\d.]*)\n", new):
            new = python_script(python[1], new[python.end() :])
        return os.fsencode(new)

    def _as_a_shell_word(self, match: re.Match[str]) -> str:
        is_quoted = match.string[match.start() - 1] in "'\""
        return self.places[match[0]] if is_quoted else shlex.quote(self.places[match[0]])

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        longest_first = sorted(self.places, key=len, reverse=True)
        # /shop is no part of /shop.worktrees, nor of /old/shop.
        return re.compile(rf"(?<![\w.-])(?:{'|'.join(map(re.escape, longest_first))})(?![\w.-])")


def may_name_its_place(file: os.DirEntry[str]) -> bool:
    # The end alone, since searching the whole of each path takes as long as all else.
    end = file.path[max(0, len(file.path) - len(file.name) - 10) :].replace(os.sep, "/")
    return bool(_NAMES_ITS_PLACE.search(end)) and file.stat().st_size < _LARGEST_SCRIPT


def python_script(python: str, code: str) -> str:
    """A script that runs in that interpreter, even if a first line could not name it."""
    if " " not in python and len(python) < _LONGEST_SHEBANG:
        return f"#!{python}\n{code}"
    # To Python the second line is a string, and to the shell a command.
    return f"#!/bin/sh\n'''exec' {shlex.quote(python)} \"$0\" \"$@\" #'''\n{code}"


def _name_when_made(venv: Path) -> list[str]:
    """A virtual environment's scripts name it as it was typed, which may be through a link."""
    activate = files.read_bytes(venv / process.VENV_PROGRAMS / "activate") or b""
    return re.findall(
        r"""(?m)^\s*(?:export )?VIRTUAL_ENV=["']?(/[^"'\n]+)""", os.fsdecode(activate)
    )
