"""node-tap, tape, and any other program that prints TAP."""

from dataclasses import replace

from relay.testing.frameworks.base import Run
from relay.testing.frameworks.javascript import JavaScript
from relay.testing.launches import Launch
from relay.testing.results import Outcome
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
    ADDED_ARGUMENTS = ("--reporter=tap", "--no-bail")
    REMOVED_ARGUMENTS = r"(-R|--reporter)(=|\0)[^\0]*|-R\w+|-b|--bail"
    REPORTS_ON_STDOUT = True

    def read_tests(self, run: Run, launch: Launch) -> list[Outcome]:
        if not launch.native.exists():
            return super().read_tests(run, launch)
        tests = []
        for point in parse_tap(launch.native.read_text("utf-8", "replace")):
            tests += _tests_of_file(run.relative(launch.cwd / point.name), point)
        return tests

    def read(self, run: Run, output: str) -> list[Outcome] | None:
        if points := parse_tap(output):
            return outcomes_of(points)
        return super().read(run, output)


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
