"""Mocha. Its suites are detected in node_suites.py, as a package's `test` script."""

from relay.testing.frameworks.base import REPORTERS, Run
from relay.testing.frameworks.javascript import JavaScript


class Mocha(JavaScript):
    """Mocha, read through `reporters/mocha_report.cjs`."""

    COMMAND_PATTERN = r"(^|[\s/])(_|ts-)?mocha(\.js)?(\s|$)"
    SETTINGS_NAMES = (".mocharc*", "mocha.opts")
    PACKAGE_KEYS = ("mocha",)
    SELECTS_FILES = True
    SHARES_SET_UP = True
    ENTRY_PATTERN = r"/mocha/bin/_?mocha(\.js)?$"
    ADDED_ARGUMENTS = ("--reporter", str(REPORTERS / "mocha_report.cjs"))
    RESULTS_ONLY_ARGUMENTS = ("--exit",)
    REMOVED_ARGUMENTS = r"(-R|--reporter)(=|\0)[^\0]*|-b|--bail"

    def can_select(self, run: Run) -> bool:
        # Mocha adds a file to the `spec` of its settings, so the reporter narrows the run instead.
        return False


FRAMEWORK = Mocha()
