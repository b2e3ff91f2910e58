"""The base class of test frameworks, and the helpers that they share."""

import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from relay.documents.manifest import Suite
from relay.state.view import ProjectView
from relay.testing.launches import Launch
from relay.testing.results import Outcome, ProblemKind
from relay.testing.steps import Steps
from relay.workspace.checkout import find_checkout

REPORTERS = Path(__file__).parent / "reporters"
# How many characters of a failure's output are kept.
DETAIL_LIMIT = 1500
# What `Framework.restore` returns to have the baseline's file put back whole.
WHOLE_FILE = b""


@dataclass(frozen=True)
class Run:
    """One run of one suite.

    `root` is where the code under test lies, and `home` the project that it was copied from,
    if it was. `files` are the test files to run, relative to `root`; none means all. With
    `by_name`, they are run even if the suite would leave them out. A framework adds to `env`, and
    keeps its own files in `workdir`.
    """

    suite: Suite
    steps: Steps
    root: Path
    home: Path
    workdir: Path
    env: dict[str, str]
    files: tuple[str, ...] = ()
    by_name: bool = False
    stale_reports: set[tuple[Path, int]] = field(default_factory=set)
    _relative_paths: dict[str | Path, str] = field(default_factory=dict)

    @property
    def folder(self) -> Path:
        return self.root / self.suite.cwd

    @property
    def is_in_second_checkout(self) -> bool:
        """Whether it is in a scratch checkout or a linked worktree."""
        checkout = find_checkout(self.home)
        return self.root != self.home or bool(checkout and checkout.top != checkout.main_top)

    @property
    def reports(self) -> Path:
        """The folder for the runner's reports."""
        return self.workdir / "reports"

    @property
    def file_arguments(self) -> list[str]:
        return [f"./{os.path.relpath(self.root / path, self.folder)}" for path in self.files]

    def relative(self, path: str | Path) -> str:
        """A path that the runner reported, as it is named in every checkout of the project."""
        # Resolving a path is slow, and a file may have thousands of tests.
        if path not in self._relative_paths:
            real_path = Path(os.path.realpath(self.folder / path))
            for top in (self.root, self.home):
                if real_path.is_relative_to(top):
                    real_path = real_path.relative_to(top)
            self._relative_paths[path] = real_path.as_posix()
        return self._relative_paths[path]

    def with_arguments(self, *arguments: str) -> list[str]:
        """The suite's command with more arguments for the runner behind it."""
        command = list(self.suite.command)
        # npm takes every option before `--` for its own.
        if Path(command[0]).stem == "npm" and "--" not in command and arguments:
            command.append("--")
        return [*command, *arguments]


class NoReport(Exception):
    """The runner's report is missing or stops short. The message follows the suite's name."""

    kind: ProblemKind = ""


class NothingReported(NoReport):
    """The runner reported no test at all, so it may be the wrong runner."""

    kind: ProblemKind = "no-report"

    def __init__(self, message: str = "wrote no report") -> None:
        super().__init__(message)


class Unheard(NothingReported):
    """No runner was heard to start. It may not have, or it may be where no listener reaches."""

    kind = "unheard"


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

    NEEDS_ARGUMENTS = False
    """Whether it must be given options, and so cannot be run behind make or a script."""

    IS_FALLBACK = False
    """Whether to `detect` only among the files that no other framework's suite can run."""

    RUNS_WITHOUT_TESTS = False
    """Whether its command is worth running in a project with no tests, since it also builds."""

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

    BUILD_FILES: tuple[str, ...] = ()
    """The names of files that list the product's sources beside the rules that run the tests."""

    def helpers_named_by_settings(self, project: ProjectView, folder: str) -> Iterable[str]:
        """The files that a suite's settings load before the tests."""
        return ()

    def is_test_only(self, project: ProjectView, path: str) -> bool:
        """Whether the project declares a file to be for tests alone, whatever its name."""
        return False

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

    def keeps_the_tests_as_they_were(self, old: str, new: str) -> bool:
        """Whether a change to a settings file serves only the product, and so may stay."""
        return False

    def restore_text(self, old: str, new: str) -> str:
        """`restore` for text. Return `new` if nothing differs; raise if either is malformed."""
        return new

    # Tests that lie inside source files

    INLINE_TEST_SUFFIXES: tuple[str, ...] = ()
    """How the source files that can hold tests end."""

    TEST_LIST_INPUTS: tuple[str, ...] = ()
    """How the files end that can add or remove tests, and that cannot be put back whole."""

    INLINE_TEST_MARK = ""
    """What a source file says if it has tests inside, where its ending does not tell."""

    def is_inline_test(self, test: Outcome) -> bool:
        """Whether a test of such a file lies beside the code under test."""
        return True

    def defines_inline_test(self, source: bytes, test: Outcome) -> bool:
        """Whether a source file's content defines the test."""
        return False

    # Running

    SUFFIXES: tuple[str, ...] = ("",)
    """How the files that may hold its tests end. The default matches any file."""

    SELECTS_FILES = False
    """Whether `command` can run only `Run.files`, when there are some."""

    LENT_PROGRAM = ""
    """A program that relay's own Python can run as a module, where the project has no copy."""

    BUILDS_TEST_FILES_TOGETHER = False
    """Whether a new test file is compiled with the old ones, and so can change their results."""

    SHARES_SET_UP = False
    """Whether a hook or a global at the top of one test file applies to all the others."""

    ISOLATES_FILES = False
    """Whether each test file gets its own copy of the code, and so cannot affect another."""

    def can_select(self, run: Run) -> bool:
        """Whether naming some files makes this suite run less, and changes nothing else."""
        return self.SELECTS_FILES and run.steps.is_direct

    def listen(self, run: Run) -> None:
        """Set `run.env` so that every launch of the runner writes a report. See launches.py."""

    def command(self, run: Run) -> list[str]:
        """The command that runs the tests."""
        return list(run.suite.command)

    def read_launch(self, run: Run, launch: Launch) -> list[Outcome]:
        """Each test's result in one launch. May raise `NoReport`."""
        if not launch.finished:
            if not launch.tests:
                raise NothingReported
            raise NoReport("exited before its tests had finished")
        tests = []
        for record in launch.tests:
            file = record["file"] and run.relative(launch.cwd / record["file"])
            detail = record.get("detail", "")[-DETAIL_LIMIT:]
            tests.append(Outcome(file, record["name"], record["result"], detail))
        ran = sum(1 for test in tests if test.name)
        if ran < launch.planned:
            raise NoReport(f"stopped after {ran} of {launch.planned} tests")
        return tests

    def read(self, run: Run, output: str) -> list[Outcome] | None:
        """Each test's result, if no launch reported. None if there is only the exit code.

        May raise `NoReport`.
        """
        return None

    def follow_up(self, run: Run, output: str) -> list[str] | None:
        """A command for the tests that a crash kept from running, given all the output so far."""
        return None

    def listing(self, run: Run) -> list[str] | None:
        """A command that lists the tests without running them, if there is one."""
        return None

    def count(self, output: str) -> tuple[int, str]:
        """How many things that command listed, and whether each is a "test" or a "test file"."""
        return 0, "test file"


class Listening(Framework):
    """A framework that is read through a reporter in `reporters/`."""

    def read(self, run: Run, output: str) -> list[Outcome] | None:
        raise Unheard
