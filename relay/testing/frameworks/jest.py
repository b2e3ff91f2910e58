"""Jest. Its suites are detected in node_suites.py, as a package's `test` script."""

import json
from pathlib import Path
from typing import Any

from relay.testing.frameworks.base import DETAIL_LIMIT, NothingReported, Run
from relay.testing.frameworks.javascript import JavaScript
from relay.testing.launches import Launch
from relay.testing.results import FAILED, PASSED, SKIPPED, Outcome, TestResult
from relay.workspace.clutter import is_clutter


class Jest(JavaScript):
    """Jest, read from its JSON report."""

    COMMAND_PATTERN = r"(^|[\s/])jest(\.js)?(\s|$)|(react-scripts|react-app-rewired|craco) test"
    GIVES_WAY_TO = ("vitest",)
    SUPPORT_NAMES = ("*.snap",)
    SUPPORT_FOLDERS = ("__mocks__", "__fixtures__")
    SETTINGS_NAMES = (
        "jest.config.*",
        "jest.setup.*",
        "setupTests.*",
        "babel.config.*",
        ".babelrc*",
    )
    PACKAGE_KEYS = ("jest", "babel")
    SELECTS_FILES = True
    ISOLATES_FILES = True
    SELECTING_ARGUMENTS = ("--passWithNoTests", "--runTestsByPath")
    RESULTS_ONLY_ARGUMENTS = ("--coverage=false", "--forceExit")
    READS_ARGUMENTS_AT_ONCE = True
    ENTRY_PATTERN = r"/jest(-cli)?/bin/jest\.js$|/(react-[\w-]+|craco.*)/scripts/test\.js$"
    # With --ci, a missing snapshot fails its test and is not written.
    ADDED_ARGUMENTS = ("--json", "--outputFile={report}", "--bail=0", "--ci", "--watchAll=false")
    REMOVED_ARGUMENTS = (
        r"(-b|--bail)((=|\0)\d+)?|--(json|ci|watch|watchAll)(=\w+)?|--outputFile(=|\0)[^\0]*"
    )

    def file_arguments(self, run: Run) -> list[str]:
        if not run.files:
            return []
        # Jest would otherwise take the paths for regular expressions.
        return ["--runTestsByPath", *run.file_arguments]

    def read_tests(self, run: Run, launch: Launch) -> list[Outcome]:
        return read_json_report(run, launch.native)

    def listing(self, run: Run) -> list[str]:
        return run.with_arguments("--listTests", "--watchAll=false")

    def count(self, output: str) -> tuple[int, str]:
        count = 0
        for line in output.split("\n"):
            line = line.strip()
            # Package managers echo the script that they run, after `>` or `$`.
            if line.endswith(self.SUFFIXES) and not line.startswith((">", "$")):
                count += not is_clutter(line)
        return count, "test file"


FRAMEWORK = Jest()


def read_json_report(run: Run, path: Path) -> list[Outcome]:
    if not path.exists():
        raise NothingReported
    tests = []
    for file_report in json.loads(path.read_text("utf-8", "replace"))["testResults"]:
        tests += _read_file_report(run, file_report)
    return tests


def _read_file_report(run: Run, report: dict[str, Any]) -> list[Outcome]:
    file = run.relative(report["name"])
    tests = [_outcome(file, test) for test in report["assertionResults"]]
    # A file that cannot be loaded fails with no failed test in it.
    if report["status"] == FAILED and not any(test.result == FAILED for test in tests):
        detail = report.get("message", "")[:DETAIL_LIMIT]
        tests.append(Outcome(file=file, name="", result=FAILED, detail=detail))
    return tests


def _outcome(file: str, test: dict[str, Any]) -> Outcome:
    groups = [title for title in test["ancestorTitles"] if title]
    result: TestResult = SKIPPED
    if test["status"] in (PASSED, FAILED):
        result = test["status"]
    # Vitest has a null there for a thrown value that is no Error, such as a redirect.
    messages = "\n".join(filter(None, test.get("failureMessages") or ()))
    without_stack = messages.partition("\n    at ")[0]
    return Outcome(
        file=file,
        name=" > ".join([*groups, test["title"]]),
        result=result,
        detail=without_stack[:DETAIL_LIMIT],
    )
