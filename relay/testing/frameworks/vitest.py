"""Vitest. Its suites are detected in node_suites.py, as a package's `test` script."""

import json
import re
import shutil
from pathlib import Path

from relay.testing.frameworks import jest
from relay.testing.frameworks.base import Run
from relay.testing.frameworks.javascript import JavaScript
from relay.testing.launches import Launch
from relay.testing.results import Outcome

_FIRST_THAT_BAILS = (0, 31)
_FIRST_THAT_LISTS_FILES = (2, 1)
_IN_SOURCE_TESTS = re.compile(r"(?ms)^if \(import\.meta\.vitest\).*?(^\}|\Z)")


class Vitest(JavaScript):
    """Vitest, whose JSON report and list of files have the shape of Jest's."""

    COMMAND_PATTERN = r"(^|[\s/])vitest(\s|$)"
    SETTINGS_NAMES = ("vitest.*", "vite.config.*")
    PACKAGE_KEYS = ("vitest",)
    INLINE_TEST_MARK = "if (import.meta.vitest)"
    SELECTS_FILES = True
    ISOLATES_FILES = True
    SELECTING_ARGUMENTS = ("--passWithNoTests=true",)
    ENTRY_PATTERN = r"/vitest/vitest\.mjs$"
    ADDED_ARGUMENTS = (
        "--reporter=default",
        "--reporter=json",
        "--outputFile.json={report}",
        "--run",
    )
    REMOVED_ARGUMENTS = r"--(bail|outputFile(\.json)?)(=|\0)[^\0]*|--run|-w|--watch(=\w+)?"

    def restore_text(self, old: str, new: str) -> str:
        if not (inherited := _IN_SOURCE_TESTS.search(old)):
            return super().restore_text(old, new)
        if _IN_SOURCE_TESTS.search(new):
            return _IN_SOURCE_TESTS.sub(lambda _: inherited[0], new, count=1)
        return f"{new}\n{inherited[0]}"

    def added_arguments(self, run: Run) -> tuple[str, ...]:
        if () < _installed_version(run) < _FIRST_THAT_BAILS:  # It stops at an unknown option.
            return self.ADDED_ARGUMENTS
        return (*self.ADDED_ARGUMENTS, "--bail=0")

    def file_arguments(self, run: Run) -> list[str]:
        return [path.removeprefix("./") for path in run.file_arguments]

    def read_tests(self, run: Run, launch: Launch) -> list[Outcome]:
        return jest.read_json_report(run, launch.native)

    def listing(self, run: Run) -> list[str] | None:
        if _installed_version(run) < _FIRST_THAT_LISTS_FILES:
            return None
        arguments = [word for word in run.steps.commands[0] if word not in ("run", "--run")]
        own_arguments = arguments[[Path(word).name for word in arguments].index("vitest") + 1 :]
        return ["vitest", "list", "--filesOnly", *own_arguments]

    def count(self, output: str) -> tuple[int, str]:
        return jest.FRAMEWORK.count(output)


FRAMEWORK = Vitest()


def _installed_version(run: Run) -> tuple[int, ...]:
    """Empty if it cannot be found."""
    program = shutil.which("vitest", path=run.env.get("PATH"))
    if program is None or not FRAMEWORK.recognises(" ".join(run.steps.lines)):
        return ()
    package = Path(program).parent.parent / "vitest" / "package.json"
    if not package.exists():
        return ()
    major, minor = json.loads(package.read_bytes())["version"].split(".")[:2]
    return int(major), int(minor)
