"""What a command really runs, behind package scripts, make, Composer and shell scripts."""

import json
import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase

from relay.caching import cached_property
from relay.state.view import ProjectView
from relay.testing import package_json
from relay.testing.makefile import Makefile
from relay.testing.project_folders import path_in
from relay.testing.shell_words import (
    Words,
    command_that_takes_arguments,
    commands_with_folders,
    program_of,
    without_prefix,
)

_MOST_STEPS = 500
_MOST_LEVELS = 8
_SHELLS = ("sh", "bash", "zsh", "cmd")
_PACKAGE_MANAGERS = ("npm", "pnpm", "yarn", "bun")
_SCRIPT_RUNNERS = ("npm-run-all", "npm-run-all2", "run-s", "run-p")
_ABOUT_TESTS = re.compile(r"(?i)test|spec|check|\bt/")
_LINTERS = re.compile(
    r"eslint|xo|(semi|ts-)?standard|prettier|biome|oxlint|[jt]s[hl]int|tsc|tsd|attw|publint"
    r"|ruff|flake8|black|isort|mypy|pylint|pyright|pre-commit|rubocop|phpcs|phpstan|shellcheck"
)
_CHORES = re.compile(r"echo|printf|true|exit|:|rm|rimraf|mkdir|cp|cd|set|export|fi|done|")
# What these do depends on the file that they are given.
_GENERAL_PROGRAMS = re.compile(r"node|python[\d.]*|ruby|php|perl|(ba)?sh|g?cc|[gc]\+\+|clang\S*")


@dataclass(frozen=True)
class Steps:
    """The simple commands that a command comes down to, in the order in which they run.

    With `takes_arguments`, words that are added to the command reach the last of them.
    `wrappers` are the commands on the way, such as `make unit` and `sh scripts/ci.sh`.
    `folders` says where each of the commands runs.
    """

    commands: tuple[Words, ...]
    takes_arguments: bool
    wrappers: tuple[Words, ...]
    folders: tuple[str, ...]

    @cached_property
    def lines(self) -> list[str]:
        return [" ".join(without_prefix(words)) for words in self.commands]

    @property
    def is_direct(self) -> bool:
        """Whether the command is as good as running one program."""
        return self.takes_arguments and len(self.commands) == 1


def steps_of(project: ProjectView, command: Sequence[str], folder: str) -> Steps:
    words = tuple(command)
    commands: list[Words] = []
    wrappers: list[Words] = []
    folders: list[str] = []

    def expand(words: Words, folder: str, level: int) -> None:
        script = None
        if level < _MOST_LEVELS and len(commands) + len(wrappers) < _MOST_STEPS:
            script = _script_behind(project, without_prefix(words), folder)
        if script is None:
            commands.append(words)
            folders.append(folder)
            return
        wrappers.append(words)
        for inner in commands_with_folders(script, folder):
            expand(inner.words, inner.folder, level + 1)

    expand(words, folder, level=0)
    takes_arguments = _takes_arguments(project, words, folder, commands)
    return Steps(tuple(commands), takes_arguments, tuple(wrappers), tuple(folders))


def may_run_tests(words: Words) -> bool:
    """Whether a command may run tests. A linter, a chore or a program such as `./demo` does not."""
    program = program_of(words)
    if _LINTERS.fullmatch(program) or _CHORES.fullmatch(program):
        return False
    is_own_program = "/" in without_prefix(words)[0] and "bin/" not in without_prefix(words)[0]
    if is_own_program or _GENERAL_PROGRAMS.fullmatch(program):
        # A variable or a glob could stand for anything.
        line = " ".join(words)
        return bool(_ABOUT_TESTS.search(line) or re.search(r"[$*]", line))
    return True


def _script_behind(project: ProjectView, words: Words, folder: str) -> str | None:
    """Return the script that a command runs, or None if the command is a step in itself."""
    if not words:
        return None
    program, arguments = program_of(words), words[1:]
    if program in _SHELLS and len(arguments) == 2 and arguments[0] in ("-c", "/c"):
        return arguments[1]
    if program in _PACKAGE_MANAGERS:
        return _package_script(project, words, folder)
    if program in _SCRIPT_RUNNERS:
        return _several_package_scripts(project, arguments, folder)
    if program == "make":
        return _recipes(project, arguments, folder)
    if program == "composer":
        return _composer_script(project, arguments, folder)
    if program in _SHELLS and arguments:
        return _shell_script(project, arguments[0], folder)
    if "/" in words[0]:
        return _shell_script(project, words[0], folder)
    return None


def _package_script(project: ProjectView, words: Words, folder: str) -> str | None:
    if package_json.RUNS_WORKSPACES.search(" ".join(words)):
        return None
    name, arguments = _script_call(words)
    scripts = package_json.scripts_of(project, folder)
    is_buns_own = program_of(words) == "bun" and "run" not in words and name in ("test", "build")
    if name not in scripts or is_buns_own:
        return None
    main = " ".join([scripts[name], *map(shlex.quote, arguments)])
    return "\n".join([scripts.get(f"pre{name}", ""), main, scripts.get(f"post{name}", "")])


def _script_call(words: Words) -> tuple[str, Words]:
    """The script that `npm run -s unit -- --fast` and its like name, and what they pass to it."""
    for position, word in enumerate(words[1:], 1):
        if not word.startswith("-") and word not in ("run", "run-script"):
            arguments = words[position + 1 :]
            if word == "t":
                word = "test"
            return word, tuple(argument for argument in arguments if argument != "--")
    return "", ()


def _several_package_scripts(project: ProjectView, patterns: Words, folder: str) -> str | None:
    lines = []
    for pattern in patterns:
        for name in package_json.scripts_of(project, folder):
            if fnmatchcase(name, pattern):
                lines.append(f"npm run {name}")
    return "\n".join(lines) or None


def _recipes(project: ProjectView, arguments: Words, folder: str) -> str | None:
    makefile = Makefile.in_folder(project, folder)
    targets = [word for word in arguments if not word.startswith("-") and "=" not in word]
    if not targets or not all(map(makefile.has, targets)):
        return None
    return "\n".join(map(makefile.script_of, targets))


def _composer_script(project: ProjectView, arguments: Words, folder: str) -> str | None:
    name, _ = _script_call(("composer", *arguments))
    try:
        script = json.loads(project.loose_text(path_in(folder, "composer.json")))["scripts"][name]
    except (ValueError, LookupError, TypeError):
        return None
    if not isinstance(script, list):
        script = [script]
    # `@php` is Composer's own PHP, and any other `@name` is a script.
    text = "\n".join(map(str, script)).replace("@php ", "php ")
    return re.sub(r"(?m)^@", "composer ", text)


def _shell_script(project: ProjectView, name: str, folder: str) -> str | None:
    path = project.inside(path_in(folder, name))
    # A program that was built or installed can be large, and is no script of the project's.
    if path is None or "bin/" in path or not project.tree.is_file(path):
        return None
    if not re.search(r"\.(ba)?sh$|(^|/)(scripts?|ci)/[^.]*$", path):
        return None
    text = project.loose_text(path)
    if path.endswith("sh") or re.match(r"#!.*sh\b", text):
        return text
    return None


def _takes_arguments(project: ProjectView, words: Words, folder: str, steps: list[Words]) -> bool:
    if steps == [words]:
        return True
    if program_of(words) not in _PACKAGE_MANAGERS or not steps:
        return False
    name, _ = _script_call(without_prefix(words))
    scripts = package_json.scripts_of(project, folder)
    last = command_that_takes_arguments(scripts[name])
    if f"post{name}" in scripts or not last:
        return False
    # If it calls another script, that one's package manager would keep the arguments.
    return program_of(steps[-1]) == program_of(last)
