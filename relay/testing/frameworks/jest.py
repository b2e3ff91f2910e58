"""Jest. Its suites are detected in node.py, as a package's `test` script."""

import json
from typing import Any

from relay.testing import package_json
from relay.testing.frameworks.base import DETAIL_LIMIT, Framework, NoReport, Run, report_text
from relay.testing.results import FAILED, PASSED, SKIPPED, Outcome, TestResult


class Jest(Framework):
    """Jest, read from its JSON report."""

    COMMAND_PATTERN = r"(^|[\s/])jest(\.js)?(\s|$)|react-scripts test"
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
    MIXED_NAMES = (package_json.NAME,)
    SUFFIXES = package_json.SCRIPT_SUFFIXES
    SELECTS_FILES = True

    def restore_text(self, old: str, new: str) -> str:
        return package_json.restore_keys(old, new, ("jest", "babel"))

    def command(self, run: Run) -> list[str]:
        arguments = ["--json", f"--outputFile={run.report}"]
        if run.files:
            # Jest would otherwise take the paths for regular expressions.
            arguments += ["--runTestsByPath", *run.file_arguments]
        return run.with_arguments(*arguments)

    def read(self, run: Run, output: str) -> list[Outcome]:
        tests = []
        for file_report in json.loads(report_text(run))["testResults"]:
            tests += _read_file_report(run, file_report)
        if not tests:
            raise NoReport("ran no tests")
        return tests

    def listing(self, run: Run) -> list[str]:
        return run.with_arguments("--listTests")

    def count(self, output: str) -> tuple[int, str]:
        count = 0
        for line in output.split("\n"):
            line = line.strip()
            # Package managers echo the script that they run, after `>` or `$`.
            if line.endswith(self.SUFFIXES) and not line.startswith((">", "$")):
                count += 1
        return count, "test file"


FRAMEWORK = Jest()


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
    messages = "\n".join(test.get("failureMessages") or ())
    without_stack = messages.partition("\n    at ")[0]
    return Outcome(
        file=file,
        name=" > ".join([*groups, test["title"]]),
        result=result,
        detail=without_stack[:DETAIL_LIMIT],
    )
