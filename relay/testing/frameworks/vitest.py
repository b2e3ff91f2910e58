"""Vitest. Its suites are detected in node.py, as a package's `test` script."""

from relay.testing import package_json
from relay.testing.frameworks import jest
from relay.testing.frameworks.base import Framework, Run
from relay.testing.results import Outcome


class Vitest(Framework):
    """Vitest, whose JSON report and list of files have the shape of Jest's."""

    COMMAND_PATTERN = r"(^|[\s/])vitest(\s|$)"
    SETTINGS_NAMES = ("vitest.*", "vite.config.*")
    MIXED_NAMES = (package_json.NAME,)
    SUFFIXES = package_json.SCRIPT_SUFFIXES
    SELECTS_FILES = True

    def restore_text(self, old: str, new: str) -> str:
        return package_json.restore_keys(old, new, ("vitest",))

    def command(self, run: Run) -> list[str]:
        reporters = ["--reporter=default", "--reporter=json", f"--outputFile.json={run.report}"]
        filters = [path.removeprefix("./") for path in run.file_arguments]
        return run.with_arguments(*reporters, *filters)

    def read(self, run: Run, output: str) -> list[Outcome]:
        return jest.FRAMEWORK.read(run, output)

    def listing(self, run: Run) -> list[str]:
        return ["vitest", "list", "--filesOnly"]

    def count(self, output: str) -> tuple[int, str]:
        return jest.FRAMEWORK.count(output)


FRAMEWORK = Vitest()
