"""Find programs and quote words as Windows needs it. All of this can be tested on any platform."""

import re
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

SHELL = ("cmd", "/c")
# Windows can start these. The last two are scripts, whose arguments cmd reads first.
_SCRIPT_ENDINGS = (".bat", ".cmd")
_ENDINGS = (".com", ".exe", *_SCRIPT_ENDINGS)
_PASS_TO_THE_SHELL = "import subprocess, sys; sys.exit(subprocess.call(sys.argv[1], shell=True))"


def startable(command: Sequence[str], cwd: Path, env: Mapping[str, str]) -> list[str]:
    """Return the argument list with which `subprocess.Popen` starts a command as it was meant."""
    if tuple(command[:-1]) == SHELL:
        return _in_the_shell(command[-1])
    found = [_find(command[0], cwd, env), *command[1:]]
    if found[0].lower().endswith(_SCRIPT_ENDINGS):
        return _in_the_shell(join(found))
    return found


def _in_the_shell(line: str) -> list[str]:
    """Return the argument list that has cmd run a line exactly as it is written."""
    if '"' not in line and not line.endswith("\\"):
        return [*SHELL, line]
    # Popen escapes these with backslashes, which cmd does not take out again. No list can avoid
    # that, so a second Python receives the line as an argument and hands it over as a string.
    return [sys.executable, "-I", "-S", "-c", _PASS_TO_THE_SHELL, line]


def join(words: Sequence[str]) -> str:
    """Return the line from which cmd gives a program these words. A line break becomes a space."""
    # cmd expands %NAME% even within quotes, and a caret escapes only outside them.
    return " ".join("^%".join(map(_quoted, word.split("%"))) or '""' for word in words)


def _quoted(text: str) -> str:
    if re.fullmatch(r"[\w.:/\\@+-]*", text):
        return text
    # Backslashes are special only before a quote, and that includes the closing one.
    text = re.sub(r'(\\+)(?="|\Z)', r"\1\1", re.sub(r"[\r\n]+", " ", text))
    # Doubled, not escaped: after \" cmd would take the rest to be outside the quotes.
    return '"' + text.replace('"', '""') + '"'


def _find(program: str, cwd: Path, env: Mapping[str, str]) -> str:
    """Return the file that a name stands for, such as npm.cmd for npm; or else the name.

    Windows by itself tries only .exe, and looks from our folder and PATH, not from the child's.
    """
    has_folder = "/" in program or "\\" in program
    folders = [""] if has_folder else list(filter(None, env.get("PATH", "").split(";")))
    # Never the bare name: `npm` and `gradlew` are there too, as scripts for sh.
    endings = ("",) if program.lower().endswith(_ENDINGS) else _ENDINGS
    files = (cwd / folder / f"{program}{ending}" for folder in folders for ending in endings)
    return next((str(file) for file in files if file.is_file()), program)
