"""unittest, Django's runner, and scripts such as runtests.py that start either."""

import json
import shutil

from relay.testing import doctests
from relay.testing.frameworks import command, pytest, python_suites
from relay.testing.frameworks.base import REPORTERS, Framework, NothingReported, Run
from relay.testing.results import Outcome


class Unittest(Framework):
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
        # relay cannot tell a script that has its own runner from one that runs nothing.
        if run.suite.detected:
            raise NothingReported
        return command.FRAMEWORK.read(run, output)


FRAMEWORK = Unittest()
