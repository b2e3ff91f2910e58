"""Any command, judged by the JUnit XML that `report` names, or else by its exit code."""

import re
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

from relay.documents.manifest import Suite
from relay.state.view import ProjectView
from relay.testing import junit, makefile
from relay.testing.frameworks.base import Framework, NoReport, NothingReported, Run
from relay.testing.results import Outcome
from relay.testing.steps import may_run_tests, steps_of
from relay.workspace.clutter import without_clutter

# How unittest, Django and Mocha say that nothing ran.
_NOTHING_RAN = re.compile(r"(?m)^(Ran 0 tests|\s*0 passing|Ran (\d+) tests?.*\s+OK \(skipped=\2\))")
# They wait for changes unless they believe that they are in CI.
_WATCHERS = re.compile(r"\b(craco|[\w-]*-rewired|[\w-]*-scripts|ng) test\b")


class Command(Framework):
    """The framework of every suite that no other recognises, such as `make test`.

    It also knows the test files of the languages that have no module of their own.
    """

    IS_FALLBACK = True
    TEST_NAME_PATTERN = (
        r"(.*[_-](unit)?(tests?|spec)|test_.*|(unit|self|run|all)?tests?)\.(c|cc|cpp|cxx|sh|lua|dart|exs|zig|pl)"
        r"|.*Tests?\.(cc|cpp|cs|fs|swift)|.*\.bats"
    )
    TEST_PATH_PATTERN = r"x?t/.*\.t$"
    SUPPORT_NAMES = ("*.approved.*", "*.expected", "*.expected.*", "*.feature")
    SETTINGS_NAMES = ("justfile",)
    BUILD_FILES = (*makefile.NAMES, "Makefile.am")

    def detect(self, project: ProjectView, files: Sequence[str]) -> Iterator[Suite]:
        targets = makefile.Makefile.in_folder(project, ".")
        for target in filter(targets.has, ("test", "tests", "check")):
            if any(map(may_run_tests, steps_of(project, ("make", target), ".").commands)):
                yield Suite("make", ("make", target), runner="")
                return
        if any(re.fullmatch(r"t/.*\.t", path) for path in files):
            yield Suite("perl", ("prove", "-lr", "t"), runner="command")

    def command(self, run: Run) -> list[str]:
        junit.note_stale(run, _reports(run))
        if _WATCHERS.search(" ".join(run.steps.lines)):
            run.env["CI"] = "true"
        return list(run.suite.command)

    def read(self, run: Run, output: str) -> list[Outcome] | None:
        if run.suite.report:
            if not (reports := junit.fresh(run, _reports(run))):
                raise NoReport(f"did not write {run.suite.report}")
            return junit.read_reports(reports, partial(_locate, run))
        if _NOTHING_RAN.search(output):
            raise NothingReported("ran no tests")
        return None


FRAMEWORK = Command()


def _reports(run: Run) -> list[Path]:
    """The files that the suite's `report` names."""
    if not run.suite.report:
        return []
    reports: list[Path] = []
    for path in sorted(run.folder.glob(run.suite.report)):
        if path.is_dir():
            reports += path.glob("*.xml")
        else:
            reports.append(path)
    return without_clutter(reports)


def _locate(run: Run, file: str, classname: str) -> tuple[str, list[str]]:
    """The test's file and the classes within it, from whichever attribute tells."""
    # Python's runners put the module into `classname`, as in `tests.test_fee.Fees`.
    if re.fullmatch(r"[\w.]{1,200}", classname):
        parts = classname.split(".")
        for depth in range(len(parts), 0, -1):
            module = "/".join(parts[:depth]) + ".py"
            if (run.folder / module).is_file():
                return run.relative(module), parts[depth:]
    if file:
        file = run.relative(file)
    if classname:
        return file, [classname]
    return file, []
