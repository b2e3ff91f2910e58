"""node-tap, tape, and any other program that prints TAP."""

from dataclasses import replace

from relay.testing.frameworks.base import Run
from relay.testing.frameworks.javascript import REPORT, JavaScript
from relay.testing.launches import Launch
from relay.testing.results import Outcome
from relay.testing.shell_words import program_of
from relay.testing.tap_stream import Point, outcomes_of, parse_tap


class Tap(JavaScript):
    """node-tap is read from its TAP, and tape through `reporters/tape_report.cjs`."""

    COMMAND_PATTERN = r"(^|[\s/])(tape?|ts-tape|babel-tape-runner)(\s|$)"
    GIVES_WAY_TO = ("ava", "mocha")
    SUFFIXES = ("",)
    SUPPORT_FOLDERS = ("tap-snapshots",)
    SETTINGS_NAMES = (".taprc",)
    PACKAGE_KEYS = ("tap",)
    ENTRY_PATTERN = r"/tap/(bin|dist/\w+)/run\.m?js$"
    # With its `tap` reporter, node-tap 18 writes every line to the file twice.
    ADDED_ARGUMENTS = ("--output-file={report}", "--no-bail", "--reporter=dot")
    REMOVED_ARGUMENTS = r"(-o|--output-file|-R|--reporter)(=|\0)[^\0]*|-R\w+|-b|--bail"

    def read_tests(self, run: Run, launch: Launch) -> list[Outcome]:
        if not launch.native.exists():
            return super().read_tests(run, launch)
        tests = []
        for point in parse_tap(launch.native.read_text("utf-8", "replace")):
            tests += _tests_of_file(run.relative(launch.cwd / point.name), point)
        return tests

    def read(self, run: Run, output: str) -> list[Outcome] | None:
        if not (run.reports / REPORT).exists() and (points := parse_tap(output)):
            return outcomes_of(points)
        return super().read(run, output)

    def needs_arguments(self, run: Run) -> bool:
        # They are node-tap's, and mean nothing to the other programs that print TAP.
        is_node_tap = bool(run.steps.commands) and program_of(run.steps.commands[-1]) == "tap"
        return is_node_tap and super().needs_arguments(run)


FRAMEWORK = Tap()


def _tests_of_file(file: str, point: Point) -> list[Outcome]:
    """node-tap reports each file as a test, whose children are subtests and bare assertions."""
    subtests = [child for child in point.children if child.is_subtest]
    assertions = [child for child in point.children if not child.is_subtest]
    tests = outcomes_of(subtests)
    if assertions:
        tests += outcomes_of([Point.joining("assertions", assertions)])
    if not any(test.result == point.result for test in tests):
        # The file was skipped, holds nothing, or failed outside its tests.
        tests.append(point.as_outcome(""))
    return [replace(test, file=file) for test in tests]
