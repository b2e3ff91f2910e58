"""Read JUnit XML, which many runners can write."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from relay.testing.frameworks.base import DETAIL_LIMIT, NoReport, Run
from relay.testing.results import FAILED, PASSED, SKIPPED, Outcome

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element

# Given a test case's `file` and `classname`: its file in the project, and the classes within that.
Locate = Callable[[str, str], tuple[str, list[str]]]


def note_stale(run: Run, paths: Iterable[Path]) -> None:
    """Before the run: a report that an earlier one left must not speak for this one."""
    run.stale_reports.update((path, path.stat().st_mtime_ns) for path in paths)


def fresh(run: Run, paths: Iterable[Path]) -> list[Path]:
    return [path for path in paths if (path, path.stat().st_mtime_ns) not in run.stale_reports]


def read_reports(paths: Iterable[Path], locate: Locate, separator: str = "::") -> list[Outcome]:
    """Return the reports' tests. In a name, `separator` follows each class."""
    from xml.etree import ElementTree

    cases: list[Element] = []
    for path in paths:
        try:
            cases += ElementTree.fromstring(path.read_bytes()).iter("testcase")
        except (ElementTree.ParseError, LookupError) as error:  # LookupError: unknown encoding.
            raise NoReport(f"wrote a report that is not XML ({error})") from None
    return [_outcome(case, locate, separator) for case in cases]


def _outcome(case: "Element", locate: Locate, separator: str) -> Outcome:
    file, classes = locate(case.get("file", ""), case.get("classname", ""))
    name = separator.join([*classes, case.get("name", "")])
    if failures := case.findall("failure") + case.findall("error"):
        detail = failures[0].text or failures[0].get("message", "")
        without_stack = detail.partition("\n\tat ")[0]
        return Outcome(file=file, name=name, result=FAILED, detail=without_stack[-DETAIL_LIMIT:])
    if case.find("skipped") is not None:
        return Outcome(file=file, name=name, result=SKIPPED)
    return Outcome(file=file, name=name, result=PASSED)
