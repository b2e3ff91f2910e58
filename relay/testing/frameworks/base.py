"""What the gate needs from a test runner."""

import json
import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol

from relay.documents.manifest import Suite
from relay.testing.results import Outcome

REPORTERS = Path(__file__).parent / "reporters"


@dataclass(frozen=True)
class Run:
    """One run of one suite.

    `root` is where the code under test lies, and `home` the project that it was copied from,
    if it was. `files` are the test files to run, relative to `root`; none means all. A runner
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
        return Path(os.path.relpath(os.path.realpath(self.folder / path), self.root)).as_posix()

    def with_arguments(self, *arguments: str) -> list[str]:
        """The suite's command with more arguments for the runner behind it."""
        command = list(self.suite.command)
        through_npm = Path(command[0]).stem == "npm" and "--" not in command
        return [*command, *(["--"] if through_npm and arguments else []), *arguments]


class NoReport(Exception):
    """The runner's report is missing or stops short."""


class Runner(Protocol):
    SUFFIXES: tuple[str, ...]
    """How the files that may hold its tests end."""

    SELECTS_FILES: bool
    """Whether it can run some test files apart from the others."""

    def command(self, run: Run) -> list[str]:
        """The command that runs the tests and leaves a report."""

    def read(self, run: Run, output: str) -> list[Outcome] | None:
        """Each test's result; None if this suite has only its exit code."""

    def listing(self, run: Run) -> list[str] | None:
        """A command that lists the tests without running them, if there is one."""

    def count(self, output: str) -> tuple[int, str]:
        """How many tests or test files that command listed, and which of the two."""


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
