"""`node --test`, and the conventions of all JavaScript projects."""

from collections.abc import Iterable, Sequence

from relay.documents.manifest import Suite
from relay.state.view import ProjectView
from relay.testing import package_json
from relay.testing.frameworks import node_suites
from relay.testing.frameworks.base import REPORTERS, Run
from relay.testing.frameworks.javascript import JavaScript, add_node_options

_SCRIPT_SUFFIX = r"\.[cm]?[jt]sx?"


class Node(JavaScript):
    """Node's built-in runner, read through `reporters/node_report.mjs`.

    It also detects every package with a `test` script, and protects the settings of the
    JavaScript tools that have no module of their own.
    """

    COMMAND_PATTERN = r"(^|[\s/])(node|tsx)\s(.*\s)?--test(\s|$)"
    GIVES_WAY_TO = ("jest", "vitest")
    TEST_NAME_PATTERN = rf"(.*[._-](test|spec|test-d)|test(-.*)?){_SCRIPT_SUFFIX}"
    TEST_PATH_PATTERN = rf"(?s:(.*/)?__tests__/.*){_SCRIPT_SUFFIX}$"
    SETTINGS_NAMES = ("node.config.json", ".npmrc", ".nycrc*", ".c8rc*", "karma.conf.*")
    PACKAGE_KEYS = ("c8", "nyc")
    SELECTS_FILES = True
    ISOLATES_FILES = True

    def detect(self, project: ProjectView, files: Sequence[str]) -> Iterable[Suite]:
        return node_suites.detect(project, files)

    def restore_text(self, old: str, new: str) -> str:
        return package_json.restore_scripts(old, super().restore_text(old, new))

    def listen(self, run: Run) -> None:
        super().listen(run)
        options = [f"--test-reporter={(REPORTERS / 'node_report.mjs').as_uri()}"]
        # With several reporters Node wants a destination for each: ours, and the project's.
        for _ in range(1 + _reporters_without_destination(run)):
            options.append("--test-reporter-destination=stdout")
        add_node_options(run, " ".join(options))


FRAMEWORK = Node()


def _reporters_without_destination(run: Run) -> int:
    line = next(filter(FRAMEWORK.recognises, run.steps.lines), "")
    destinations = line.count("--test-reporter-destination")
    reporters = line.count("--test-reporter") - destinations
    return reporters - destinations
