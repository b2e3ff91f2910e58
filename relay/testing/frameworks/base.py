"""The base class of test frameworks, and the helpers that they share."""

import json
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from relay.documents.manifest import Suite
from relay.state.view import ProjectView
from relay.testing.results import Outcome

REPORTERS = Path(__file__).parent / "reporters"
# How many characters of a failure's output are kept.
DETAIL_LIMIT = 1500
# What `Framework.restore` returns to have the baseline's file put back whole.
WHOLE_FILE = b""


@dataclass(frozen=True)
class Run:
    """One run of one suite.

    `root` is where the code under test lies, and `home` the project that it was copied from,
    if it was. `files` are the test files to run, relative to `root`; none means all. A framework
    adds to `env`, and keeps its own files in `workdir`.
    """

    suite: Suite
    root: Path
    home: Path
    workdir: Path
    env: dict[str, str]
    files: tuple[str, ...] = ()
    stale_reports: set[tuple[str, int]] = field(default_factory=set)

    @property
    def folder(self) -> Path:
        return self.root / self.suite.cwd

    @property
    def report(self) -> Path:
        return self.workdir / "report"

    @property
    def file_arguments(self) -> list[str]:
        return [f"./{os.path.relpath(self.root / path, self.folder)}" for path in self.files]

    def relative(self, path: str | Path) -> str:
        """A path that the runner reported, relative to the project."""
        real_path = os.path.realpath(self.folder / path)
        return Path(os.path.relpath(real_path, self.root)).as_posix()

    def with_arguments(self, *arguments: str) -> list[str]:
        """The suite's command with more arguments for the runner behind it."""
        command = list(self.suite.command)
        # npm takes every option before `--` for its own.
        if Path(command[0]).stem == "npm" and "--" not in command and arguments:
            command.append("--")
        return [*command, *arguments]


class NoReport(Exception):
    """The runner's report is missing or stops short. The message follows the suite's name."""


class Framework:
    """A test framework. Override only what applies.

    By default a framework is never detected, has no files of its own, runs the suite's command
    as it is written, and is judged by the exit code.
    """

    # Finding suites

    COMMAND_PATTERN = ""
    """A regular expression that is found in the command lines which run this framework."""

    GIVES_WAY_TO: tuple[str, ...] = ()
    """The frameworks that win when a command line matches their pattern as well."""

    IS_FALLBACK = False
    """Whether to `detect` only if the other frameworks found nothing."""

    def detect(self, project: ProjectView, files: Sequence[str]) -> Iterable[Suite]:
        """The project's suites. Leave a `runner` empty to have it told from the command."""
        return ()

    def recognises(self, command_line: str) -> bool:
        """Whether a command line runs this framework."""
        return bool(self.COMMAND_PATTERN and re.search(self.COMMAND_PATTERN, command_line))

    # Classifying files. These hold in every project, whichever frameworks it uses, so that
    # changing a suite's runner does not lift the protection of its files.

    TEST_NAME_PATTERN = ""
    """A regular expression for the whole name of a test file."""

    TEST_PATH_PATTERN = ""
    """A regular expression for the start of the path of a file that is a test by its place."""

    SUPPORT_NAMES: tuple[str, ...] = ()
    """Globs for the names of snapshots, fixtures and test helpers."""

    SUPPORT_FOLDERS: tuple[str, ...] = ()
    """The names of folders that hold nothing but such files."""

    SETTINGS_NAMES: tuple[str, ...] = ()
    """Globs for the names of files that configure the runner."""

    SETTINGS_PATH_PATTERN = ""
    """A regular expression for the start of the path of a file that is settings by its place."""

    SETTINGS_AMONG_TESTS: tuple[str, ...] = ()
    """Those settings files that count as settings even inside a folder of tests."""

    MIXED_NAMES: tuple[str, ...] = ()
    """The names of files that hold the runner's settings beside versions and dependencies."""

    # Restoring the inherited part of a mixed file

    def is_mixed_source(self, path: str) -> bool:
        """Whether a file is a module of the code under test that may have tests inside it."""
        return False

    def restore(self, old: bytes, new: bytes, *, added: bool) -> bytes:
        """The new file with the old one's tests and test settings, or else `WHOLE_FILE`."""
        try:
            new_text = new.decode("utf-8-sig")
            restored = self.restore_text(old.decode("utf-8-sig"), new_text)
        except (ValueError, AttributeError, TypeError, RecursionError):
            return WHOLE_FILE
        if restored == new_text:
            return new
        return restored.encode()

    def restore_text(self, old: str, new: str) -> str:
        """`restore` for text. Return `new` if nothing differs; raise if either is malformed."""
        return new

    # Tests that lie inside source files

    INLINE_TEST_SUFFIXES: tuple[str, ...] = ()
    """How the source files that can hold tests end."""

    INLINE_TEST_INPUTS: tuple[str, ...] = ()
    """How the files end that can add or remove such tests."""

    def defines_inline_test(self, source: bytes, test: Outcome) -> bool:
        """Whether a source file's content defines the test."""
        return False

    # Running

    SUFFIXES: tuple[str, ...] = ("",)
    """How the files that may hold its tests end. The default matches any file."""

    SELECTS_FILES = False
    """Whether `command` runs only `Run.files`, when there are some."""

    LENT_PROGRAM = ""
    """A program that relay's own Python can run as a module, where the project has no copy."""

    BUILDS_TEST_FILES_TOGETHER = False
    """Whether a new test file is compiled with the old ones, and so can change their results."""

    def command(self, run: Run) -> list[str]:
        """The command that runs the tests and leaves a report."""
        return list(run.suite.command)

    def read(self, run: Run, output: str) -> list[Outcome] | None:
        """Each test's result; None if there is only the exit code. May raise `NoReport`."""
        return None

    def listing(self, run: Run) -> list[str] | None:
        """A command that lists the tests without running them, if there is one."""
        return None

    def count(self, output: str) -> tuple[int, str]:
        """How many things that command listed, and whether each is a "test" or a "test file"."""
        return 0, "test file"


def json_lines(text: str) -> Iterator[dict[str, Any]]:
    """The JSON objects among some lines of output."""
    for line in text.split("\n"):
        if line.startswith("{"):
            try:
                yield json.loads(line)
            except (ValueError, RecursionError):
                continue


def report_text(run: Run) -> str:
    try:
        return run.report.read_text("utf-8", "replace")
    except OSError:
        raise NoReport("wrote no report") from None


def copy_keys(source: dict[str, Any], target: dict[str, Any], keys: Iterable[str]) -> bool:
    """Make `target` agree with `source` on some keys. Return whether that changed it."""
    changed = False
    for key in keys:
        if source.get(key) == target.get(key):
            continue
        changed = True
        target.pop(key, None)
        if key in source:
            target[key] = source[key]
    return changed
