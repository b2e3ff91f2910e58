"""Vitest, whose JSON report has the shape of Jest's."""

from relay.testing.frameworks import jest
from relay.testing.frameworks.base import Run
from relay.testing.results import Outcome

SUFFIXES: tuple[str, ...] = jest.SUFFIXES
SELECTS_FILES = True


def command(run: Run) -> list[str]:
    reporters = ("--reporter=default", "--reporter=json", f"--outputFile.json={run.report}")
    return run.with_arguments(*reporters, *(path[2:] for path in run.file_arguments))


def read(run: Run, output: str) -> list[Outcome]:
    return jest.read(run, output)


def listing(run: Run) -> list[str]:
    return ["vitest", "list", "--filesOnly"]


def count(output: str) -> tuple[int, str]:
    return jest.count(output)
