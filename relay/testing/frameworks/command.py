"""Any command, judged by the JUnit XML that `report` names, or else by its exit code."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from relay.documents.manifest import Suite
from relay.state.view import ProjectView
from relay.testing.frameworks.base import DETAIL_LIMIT, Framework, NoReport, Run
from relay.testing.results import FAILED, PASSED, SKIPPED, Outcome

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element

# How unittest, Django and Mocha say that nothing ran.
_NOTHING_RAN = re.compile(r"(?m)^(Ran 0 tests|\s*0 passing|Ran (\d+) tests?.*\s+OK \(skipped=\2\))")


class Command(Framework):
    """The framework of every suite that no other recognises, such as `make test`."""

    IS_FALLBACK = True
    SETTINGS_NAMES = ("Makefile", "GNUmakefile", "makefile", "justfile")

    def detect(self, project: ProjectView, files: Sequence[str]) -> Iterator[Suite]:
        if re.search(rb"(?m)^test\s*:", project.raw("Makefile") or b""):
            yield Suite("tests", ("make", "test"), runner="command")

    def command(self, run: Run) -> list[str]:
        # A report left by an earlier run must not speak for this one.
        run.stale_reports.update(_reports_with_times(run))
        return list(run.suite.command)

    def read(self, run: Run, output: str) -> list[Outcome] | None:
        if run.suite.report:
            return _read_junit(run)
        if _NOTHING_RAN.search(output):
            raise NoReport("ran no tests")
        return None


FRAMEWORK = Command()


def _reports_with_times(run: Run) -> list[tuple[str, int]]:
    """Each file that the suite's `report` names, and when it was last written."""
    if not run.suite.report:
        return []
    reports: list[Path] = []
    for path in sorted(run.folder.glob(run.suite.report)):
        if path.is_dir():
            reports += path.glob("*.xml")
        else:
            reports.append(path)
    return [(str(path), path.stat().st_mtime_ns) for path in reports]


def _read_junit(run: Run) -> list[Outcome]:
    from xml.etree import ElementTree

    fresh = [report for report in _reports_with_times(run) if report not in run.stale_reports]
    if not fresh:
        raise NoReport(f"did not write {run.suite.report}")
    cases: list[Element] = []
    for path, _ in fresh:
        try:
            cases += ElementTree.fromstring(Path(path).read_bytes()).iter("testcase")
        except (ElementTree.ParseError, LookupError) as error:  # LookupError: unknown encoding.
            raise NoReport(f"wrote a report that is not XML ({error})") from None
    return [_outcome(run, case) for case in cases]


def _outcome(run: Run, case: "Element") -> Outcome:
    file, classes = _locate(run, case.get("file", ""), case.get("classname", ""))
    name = "::".join([*classes, case.get("name", "")])
    if failures := case.findall("failure") + case.findall("error"):
        detail = failures[0].text or failures[0].get("message", "")
        return Outcome(file=file, name=name, result=FAILED, detail=detail[-DETAIL_LIMIT:])
    if case.find("skipped") is not None:
        return Outcome(file=file, name=name, result=SKIPPED)
    return Outcome(file=file, name=name, result=PASSED)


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
