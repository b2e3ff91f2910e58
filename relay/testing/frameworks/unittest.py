"""unittest under any runner, such as Django's or xmlrunner, and scripts that start one."""

import json
import shutil

from relay.testing import doctests
from relay.testing.frameworks import pytest, python_suites
from relay.testing.frameworks.base import REPORTERS, Listening, NothingReported, Run
from relay.testing.results import Outcome


class Unittest(Listening):
    """Read through `reporters/relay_unittest_report.py`. Detected in python_suites.py."""

    COMMAND_PATTERN = python_suites.UNITTEST_PATTERN
    GIVES_WAY_TO = ("pytest",)
    SELECTS_FILES = True
    SETTINGS_NAMES = ("manage.py", "runtests.py", "run_tests.py")
    SUFFIXES = (".py",)
    INLINE_TEST_SUFFIXES = (".py",)

    def restore_text(self, old: str, new: str) -> str:
        return doctests.with_examples_of(old, new)

    def is_inline_test(self, test: Outcome) -> bool:
        # A doctest is named after its module, as in `shop.fee.cap`.
        name = test.name.partition("[")[0]
        return "::" not in name and name.partition(".")[0] in test.file[:-3].split("/")

    def listen(self, run: Run) -> None:
        shutil.copy(REPORTERS / "relay_unittest_report.py", run.workdir / "sitecustomize.py")
        if run.files and not run.by_name:
            run.env["RELAY_TEST_FILES"] = json.dumps([str(run.root / path) for path in run.files])
        # A runtests.py may just as well start pytest.
        pytest.FRAMEWORK.listen(run)

    def read(self, run: Run, output: str) -> list[Outcome] | None:
        # The listener was where the tests were, so the script that relay chose does not run them.
        if run.suite.detected and (run.reports / "loaded-tests").exists():
            raise NothingReported
        return super().read(run, output)


FRAMEWORK = Unittest()
