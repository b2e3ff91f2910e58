"""Any command, judged by the JUnit XML that `report` names, or else by its exit code."""

import re
from pathlib import Path
from typing import TYPE_CHECKING

from relay.testing.frameworks.base import NoReport, Run
from relay.testing.results import FAILED, PASSED, SKIPPED, Outcome

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element

SUFFIXES: tuple[str, ...] = ("",)
SELECTS_FILES = False

# How unittest, Django and Mocha say that nothing ran.
_NOTHING_RAN = re.compile(r"(?m)^(Ran 0 tests|\s*0 passing|Ran (\d+) tests?.*\s+OK \(skipped=\2\))")


def command(run: Run) -> list[str]:
    run.stale_reports.update(_signatures(run))
    return list(run.suite.command)


def read(run: Run, output: str) -> list[Outcome] | None:
    from xml.etree import ElementTree

    if not run.suite.report:
        if _NOTHING_RAN.search(output):
            raise NoReport("ran no tests")
        return None
    # A report left by an earlier run must not speak for this one.
    fresh = [Path(one[0]) for one in _signatures(run) if one not in run.stale_reports]
    if not fresh:
        raise NoReport(f"did not write {run.suite.report}")
    try:
        roots = [ElementTree.fromstring(path.read_bytes()) for path in fresh]
    except (ElementTree.ParseError, LookupError) as error:
        raise NoReport(f"wrote a report that is not XML ({error})") from None
    return [_outcome(run, case) for root in roots for case in root.iter("testcase")]


def listing(run: Run) -> None:
    return None


def count(output: str) -> tuple[int, str]:
    return 0, "test file"


def _signatures(run: Run) -> list[tuple[str, int]]:
    found = sorted(run.folder.glob(run.suite.report)) if run.suite.report else []
    reports = [one for path in found for one in (path.glob("*.xml") if path.is_dir() else [path])]
    return [(str(path), path.stat().st_mtime_ns) for path in reports]


def _outcome(run: Run, case: "Element") -> Outcome:
    file, classes = _locate(run, case.get("file", ""), case.get("classname", ""))
    name = "::".join([*classes, case.get("name", "")])
    for failure in (*case.iterfind("failure"), *case.iterfind("error")):
        return Outcome(file, name, FAILED, (failure.text or failure.get("message", ""))[-1500:])
    return Outcome(file, name, PASSED if case.find("skipped") is None else SKIPPED)


def _locate(run: Run, file: str, classname: str) -> tuple[str, list[str]]:
    """The test's file and the classes within it, from whichever attribute tells."""
    parts = classname.split(".") if re.fullmatch(r"[\w.]{1,200}", classname) else []
    for depth in range(len(parts), 0, -1):
        module = "/".join(parts[:depth]) + ".py"
        if (run.folder / module).is_file():
            return run.relative(module), parts[depth:]
    return run.relative(file) if file else "", [classname] if classname else []
