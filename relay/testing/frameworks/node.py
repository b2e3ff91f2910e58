"""`node --test`, and the conventions that all JavaScript frameworks share."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from relay.documents.manifest import Suite
from relay.state.view import ProjectView
from relay.testing import package_json
from relay.testing.frameworks.base import (
    REPORTERS,
    Framework,
    NoReport,
    Run,
    json_lines,
    report_text,
)
from relay.testing.project_folders import folders_with, outermost
from relay.testing.results import EMPTY, PASSED, Outcome

_SCRIPT_SUFFIX = r"\.[cm]?[jt]sx?"
# npm's placeholder, and scripts that only run those of the workspace's packages.
_RUNS_NO_TESTS_ITSELF = re.compile(
    r"no test specified|(pnpm|npm|yarn)\b.*( -r\b|--recursive|workspaces|-ws\b)"
)


class Node(Framework):
    """Node's built-in runner, read through `reporters/node_report.mjs`.

    It also detects every package with a `test` script, and protects the settings of the
    JavaScript tools that have no module of their own.
    """

    COMMAND_PATTERN = r"(^|[\s/])(node|tsx)\s(.*\s)?--test(\s|$)"
    GIVES_WAY_TO = ("jest", "vitest")
    TEST_NAME_PATTERN = rf"(.*[._-](test|spec)|test(-.*)?){_SCRIPT_SUFFIX}"
    TEST_PATH_PATTERN = rf"(?s:(.*/)?__tests__/.*){_SCRIPT_SUFFIX}$"
    SETTINGS_NAMES = ("node.config.json", ".npmrc", ".mocharc*", "ava.config.*", ".taprc")
    MIXED_NAMES = (package_json.NAME,)
    SUFFIXES = package_json.SCRIPT_SUFFIXES
    SELECTS_FILES = True

    def detect(self, project: ProjectView, files: Sequence[str]) -> Iterator[Suite]:
        testable = []
        for folder in folders_with(files, package_json.NAME):
            script = package_json.package_script(project, folder)
            if script and not _RUNS_NO_TESTS_ITSELF.search(script):
                testable.append(folder)
        for folder in outermost(testable):
            yield Suite("node", (_package_manager(files), "test"), runner="", cwd=folder)

    def restore_text(self, old: str, new: str) -> str:
        return package_json.restore_keys(old, new, ("scripts", "mocha", "ava", "tap", "c8", "nyc"))

    def command(self, run: Run) -> list[str]:
        # Through the environment, because Node takes no options after a script's file names.
        options = [run.env.get("NODE_OPTIONS", "")]
        options.append(f"--test-reporter={(REPORTERS / 'node_report.mjs').as_uri()}")
        # With several reporters Node wants a destination for each: ours, and the project's.
        for _ in range(1 + _reporters_without_destination(run)):
            options.append("--test-reporter-destination=stdout")
        run.env["NODE_OPTIONS"] = " ".join(options).strip()
        run.env["RELAY_TEST_REPORT"] = str(run.report)
        return run.with_arguments(*run.file_arguments)

    def read(self, run: Run, output: str) -> list[Outcome]:
        records = list(json_lines(report_text(run)))
        if not records or "finished" not in records[-1]:
            raise NoReport("exited before its tests had finished")
        return [_outcome(run, record) for record in records if "finished" not in record]


FRAMEWORK = Node()


def _package_manager(files: Sequence[str]) -> str:
    if "pnpm-lock.yaml" in files or "pnpm-workspace.yaml" in files:
        return "pnpm"
    if "yarn.lock" in files:
        return "yarn"
    return "npm"


def _reporters_without_destination(run: Run) -> int:
    try:
        script = package_json.script_in((run.folder / package_json.NAME).read_bytes())
    except OSError:
        script = ""
    command_line = " ".join([*run.suite.command, script])
    destinations = command_line.count("--test-reporter-destination")
    reporters = command_line.count("--test-reporter") - destinations
    return reporters - destinations


def _outcome(run: Run, record: dict[str, Any]) -> Outcome:
    name = " > ".join(record["path"])
    file = run.relative(_url_to_path(record["file"]) or name)
    if name.endswith(package_json.SCRIPT_SUFFIXES) and run.relative(name) == file:
        # Node reports a file that is empty or exits early as one pass named after the file.
        if record["result"] == PASSED:
            return Outcome(file=file, name="", result=EMPTY)
        return Outcome(file=file, name="", result=record["result"])
    return Outcome(file=file, name=name, result=record["result"], detail=record["detail"])


def _url_to_path(file: str) -> str:
    from urllib.parse import urlparse
    from urllib.request import url2pathname

    if file.startswith("file:"):
        return url2pathname(urlparse(file).path)
    return file
