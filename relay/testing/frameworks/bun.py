"""`bun test`."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from relay.documents.globs import is_under
from relay.documents.manifest import Suite
from relay.state.view import ProjectView
from relay.testing import junit
from relay.testing.frameworks import node_suites
from relay.testing.frameworks.base import NoReport, NothingReported, Run
from relay.testing.frameworks.javascript import JavaScript
from relay.testing.launches import Launch
from relay.testing.node_workspaces import BUN_LOCKS
from relay.testing.project_folders import folders_with, outermost, path_in
from relay.testing.results import Outcome

_SETTINGS = "bunfig.toml"
_TEST_FILE = re.compile(r"[._](test|spec)\.[cm]?[jt]sx?$")
_PRELOADED = re.compile(r"(?m)^\s*preload\s*=\s*(\[[^\]]*|\S+)")
# The test case that stands for an error outside any test, as in a file that cannot be loaded.
_OUTSIDE_ANY_TEST = "(unhandled error)"


class Bun(JavaScript):
    """Bun's built-in runner, read from its JUnit report. Node's hook does not reach it."""

    COMMAND_PATTERN = r"(^|[\s/])bun( --?[\w-]+)* test(\s|$)"
    NEEDS_ARGUMENTS = True
    SETTINGS_NAMES = (_SETTINGS,)
    SELECTS_FILES = True
    SHARES_SET_UP = True
    # `--bail` cannot be turned off, but the last one counts.
    ADDED_ARGUMENTS = ("--reporter=junit", "--reporter-outfile={report}", "--bail=1000000")

    def detect(self, project: ProjectView, files: Sequence[str]) -> Iterator[Suite]:
        """Yield a suite for each Bun project that has tests, and no script that runs them."""
        for folder in outermost(folders_with(files, *BUN_LOCKS)):
            inside = [path for path in files if is_under(path, folder)]
            if any(map(_TEST_FILE.search, inside)) and not any(node_suites.detect(project, inside)):
                yield Suite("bun", ("bun", "test"), runner="bun", cwd=folder)

    def helpers_named_by_settings(self, project: ProjectView, folder: str) -> Iterator[str]:
        settings = project.loose_text(path_in(folder, _SETTINGS))
        for value in _PRELOADED.findall(settings.partition("[test]")[2]):
            for name in re.findall(r"""["']([^"']+)["']""", value):
                yield posixpath.normpath(path_in(folder, name))

    def needs_arguments(self, run: Run) -> bool:
        return run.steps.takes_arguments

    def read(self, run: Run, output: str) -> list[Outcome] | None:
        tests = super().read(run, output)
        # Some versions leave it out of the report, where a tolerated failure would then hide it.
        if "# Unhandled error between tests" in output and all(one.name for one in tests or ()):
            raise NoReport("met an error outside its tests")
        return tests

    def read_tests(self, run: Run, launch: Launch) -> list[Outcome]:
        if not launch.native.exists():
            raise NothingReported
        tests = junit.read_reports(
            [launch.native],
            # The class name lists the `describe` blocks, the innermost first.
            lambda file, blocks: (run.relative(file), blocks.split(" > ")[::-1] if blocks else []),
            separator=" > ",
        )
        return [replace(one, name="") if one.name == _OUTSIDE_ANY_TEST else one for one in tests]


FRAMEWORK = Bun()
