"""Read a shell script far enough to tell which programs it runs. Nothing here executes it."""

import posixpath
import re
import shlex

Words = tuple[str, ...]

_REDIRECTION = re.compile(r"\s(\d?>&\d|[\d&]?>>?\s*[^\s;&|]+)")
_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*=")
# They only start the rest of the line.
_LAUNCHERS = ("env", "cross-env", "exec", "time", "npx", "then", "else", "do")


def commands_in(script: str) -> list[Words]:
    """The script's simple commands, in order. What a pipe feeds only formats, and is left out."""
    commands = []
    for line in script.replace("\\\n", " ").splitlines():
        words: list[str] = []
        is_piped_to = False
        for word in (*_words_of(line), ";"):
            if not word or word.strip("&|;"):
                words.append(word)
                continue
            if words and not is_piped_to:
                commands.append(tuple(words))
            words, is_piped_to = [], word == "|"
    return commands


def is_one_command(script: str) -> bool:
    """Whether words that are added at its end become arguments of its only program."""
    return not re.search(r"[|&;<>\n]", script.strip())


def without_prefix(words: Words) -> Words:
    """The command from its real program on: `CI=1 npx jest` gives `jest`."""
    while words and (_ASSIGNMENT.match(words[0]) or words[0] in _LAUNCHERS):
        words = words[1:]
    return words


def variables_set_by(words: Words) -> Words:
    """The `NAME=value` words that come before the program."""
    prefix = words[: len(words) - len(without_prefix(words))]
    return tuple(word for word in prefix if _ASSIGNMENT.match(word))


def program_of(words: Words) -> str:
    """The program's name, without its folder."""
    if words := without_prefix(words):
        return posixpath.basename(words[0])
    return ""


def _words_of(line: str) -> list[str]:
    line = _REDIRECTION.sub(" ", line)
    lexer = shlex.shlex(line, posix=True, punctuation_chars="&|;")
    lexer.whitespace_split = True
    try:
        return list(lexer)
    except ValueError:  # A quote that goes on over several lines.
        return line.split()
