"""Mocha. Its suites are detected in node_suites.py, as a package's `test` script."""

from relay.testing.frameworks.base import REPORTERS
from relay.testing.frameworks.javascript import JavaScript


class Mocha(JavaScript):
    """Mocha, read through `reporters/mocha_report.cjs`.

    Its files share one process and any `spec` of its settings, so they are always run together.
    """

    COMMAND_PATTERN = r"(^|[\s/])(_|ts-)?mocha(\.js)?(\s|$)"
    SETTINGS_NAMES = (".mocharc*", "mocha.opts")
    PACKAGE_KEYS = ("mocha",)
    ENTRY_PATTERN = r"/mocha/bin/_?mocha(\.js)?$"
    ADDED_ARGUMENTS = ("--reporter", str(REPORTERS / "mocha_report.cjs"))
    RESULTS_ONLY_ARGUMENTS = ("--exit",)
    REMOVED_ARGUMENTS = r"(-R|--reporter)(=|\0)[^\0]*|-b|--bail"


FRAMEWORK = Mocha()
