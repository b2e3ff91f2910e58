"""The formatters that relay knows: how each is made to only check, and how to mend."""

import posixpath
import re
from typing import NamedTuple

from relay.testing import package_json
from relay.testing.shell_words import Words

# Programs that start another from the project's packages. `shell` is make's `$(shell …)`.
_LAUNCHER = re.compile(
    r"npx|pnpx|bunx|uvx|pipx|shell|pnpm|yarn|bun|npm|python[\d.]*|poetry|uv|pdm|pipenv|hatch|rye"
)
_WORDS_OF_A_LAUNCHER = ("run", "exec", "dlx", "x", "tool")
_OPTIONS_WITH_A_VALUE = (
    "--with", "--from", "--package", "-p", "--python", "--group", "--only-group", "--extra",
)  # fmt: skip
_PYTHON_FILES = r"\.pyi?$"


class Formatter(NamedTuple):
    """One formatter.

    `spellings` are the ways in which a command for it begins, of which the first is its name.
    `modes` is a regular expression for the options that choose between checking and writing, or
    that hide which files are wrong. `files` is one for the files that it can be given by name.
    """

    spellings: tuple[str, ...]
    check: str
    fix: str
    modes: str
    files: str = ""
    # It exits 0 whatever it finds, and only prints the files' names.
    only_lists: bool = False

    @property
    def name(self) -> str:
        return self.spellings[0]


class Call(NamedTuple):
    """A command that runs a formatter, as the formatter and the arguments that it is given."""

    formatter: Formatter
    arguments: Words

    @property
    def check(self) -> Words:
        """The command that changes no file."""
        return (*self.formatter.check.split(), *self.arguments)

    @property
    def fix(self) -> Words:
        return (*self.formatter.fix.split(), *self.arguments)


def _like_gofmt(*spellings: str) -> Formatter:
    program = spellings[0]
    return Formatter(spellings, f"{program} -l", f"{program} -w", "--?[lwd]", r"\.go$", True)


def _biome(name: str, *others: str) -> Formatter:
    modes = "--(write|fix|apply|apply-unsafe|unsafe|staged|changed|since)"
    return Formatter((name, *others), name, f"{name} --write", modes, files=".")


_FORMATTERS = (
    Formatter(
        ("ruff format",),
        check="ruff format --check",
        fix="ruff format",
        modes="--(check|diff|quiet|silent|exit-non-zero-on-\\w+)|-[qs]",
        files=r"\.(pyi?|ipynb)$",
    ),
    Formatter(("black",), "black --check", "black", "--(check|diff|quiet)|-q", _PYTHON_FILES),
    Formatter(
        ("isort",),
        check="isort --check-only",
        fix="isort",
        modes="--(check|check-only|diff|df|interactive)|-c",
        files=_PYTHON_FILES,
    ),
    Formatter(
        ("prettier",),
        check="prettier --check --ignore-unknown",
        fix="prettier --write --ignore-unknown",
        modes="--(write|check|list-different|ignore-unknown)|-[wclu]+",
        files=".",
    ),
    _biome("biome format"),
    _biome("biome check", "biome ci"),
    Formatter(
        ("dprint check", "dprint fmt"),
        check="dprint check",
        fix="dprint fmt",
        modes="--(diff|staged|list-different|fail-on-change)",
        files=".",
    ),
    _like_gofmt("gofmt", "go fmt"),
    _like_gofmt("gofumpt"),
    _like_gofmt("goimports"),
    Formatter(("cargo fmt",), "cargo fmt --check", "cargo fmt", "--check"),
    Formatter(
        ("cargo +nightly fmt",), "cargo +nightly fmt --check", "cargo +nightly fmt", "--check"
    ),
    Formatter(("rustfmt",), "rustfmt --check", "rustfmt", "--check", r"\.rs$"),
)


def call_in(words: Words) -> Call | None:
    """Return the formatter that a command runs, with its arguments; None if it runs none."""
    launcher = words[: _start_of_program(words)]
    words = words[len(launcher) :]
    # A workspace's command runs in other folders.
    if not words or package_json.RUNS_WORKSPACES.search(" ".join(launcher)):
        return None
    # As in `.venv/bin/black` and `@biomejs/biome@2`.
    words = (posixpath.basename(words[0]).partition("@")[0], *words[1:])
    for formatter in _FORMATTERS:
        for start in (tuple(spelling.split()) for spelling in formatter.spellings):
            if words[: len(start)] == start:
                return _call(formatter, words[len(start) :])
    return None


def _call(formatter: Formatter, given: Words) -> Call | None:
    if {"--version", "--help"} & set(given):
        return None
    is_a_mode = re.compile(f"({formatter.modes})(=.*)?").fullmatch
    # `./...` is how `go fmt` names a folder with all below it.
    arguments = [word.removesuffix("/...") for word in given if not is_a_mode(word)]
    if arguments[-1:] == ["--"]:
        arguments.pop()
    return Call(formatter, tuple(arguments))


def _start_of_program(words: Words) -> int:
    """Return how many words only start the real program, as in `uv run --frozen black .`."""
    start = 0
    while start < len(words):
        word = words[start]
        is_a_launchers = word.startswith("-") or (start and word in _WORDS_OF_A_LAUNCHER)
        if not is_a_launchers and not _LAUNCHER.fullmatch(posixpath.basename(word)):
            break
        start += 2 if word in _OPTIONS_WITH_A_VALUE else 1
    return start
