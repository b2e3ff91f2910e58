"""Read the Test Anything Protocol, with the nested subtests of its version 14."""

import re
from dataclasses import dataclass, replace

from relay.testing.frameworks.base import DETAIL_LIMIT, NoReport
from relay.testing.results import EMPTY, FAILED, PASSED, SKIPPED, Outcome, TestResult

_POINT = re.compile(r"(not )?ok\b(?: +\d+)?(?: +-)? *(.*)")
_DIRECTIVE = re.compile(r"(?i)(?:^|\s+)#\s*(skip|todo|time=).*")
_PLAN = re.compile(r"1\.\.(\d+)\b")
_SUBTEST_INDENT = 4


@dataclass(frozen=True)
class Point:
    """One `ok` or `not ok` line. A subtest has the points that it holds as its children."""

    name: str
    result: TestResult
    detail: str = ""
    children: "tuple[Point, ...]" = ()
    is_subtest: bool = False

    @classmethod
    def joining(cls, name: str, points: "list[Point]") -> "Point":
        """One point for several assertions, which is as bad as the worst of them."""
        for result in (FAILED, PASSED):
            for point in points:
                if point.result == result:
                    return cls(name, point.result, point.detail)
        return cls(name, SKIPPED)

    def as_outcome(self, name: str) -> Outcome:
        if self.result == PASSED and not name:
            return Outcome(file="", name="", result=EMPTY)
        detail = ""
        if self.result == FAILED:
            detail = self.detail or Point.joining(name, list(self.children)).detail
        return Outcome(file="", name=name, result=self.result, detail=detail[:DETAIL_LIMIT])


def parse_tap(text: str) -> list[Point]:
    """The outermost points. Raises `NoReport` if there are fewer than the stream has planned."""
    lines = text.splitlines()
    # The points that have been read at each depth, and that have no parent yet.
    waiting: dict[int, list[Point]] = {}
    plans: dict[int, int] = {}
    position = 0
    while position < len(lines):
        line = lines[position]
        position += 1
        depth = (len(line) - len(line.lstrip(" "))) // _SUBTEST_INDENT
        if plan := _PLAN.match(line.strip()):
            plans[depth] = plans.get(depth, 0) + int(plan[1])
        elif line.strip() == "}" and waiting.get(depth):
            # node-tap may put a subtest's points after its own, in braces.
            plans.pop(depth + 1, None)
            children = tuple(waiting.pop(depth + 1, ()))
            waiting[depth][-1] = replace(waiting[depth][-1], children=children, is_subtest=True)
        elif line.startswith("Bail out!"):
            raise NoReport("bailed out before its tests had finished")
        elif match := _POINT.fullmatch(line.strip()):
            detail, position = _diagnostics(lines, position)
            children = tuple(waiting.pop(depth + 1, ()))
            is_subtest = plans.pop(depth + 1, None) is not None or bool(children)
            name, result = _name_and_result(match)
            point = Point(name, result, detail, children, is_subtest or result == SKIPPED)
            waiting.setdefault(depth, []).append(point)
    points = waiting.get(0, [])
    if points and 0 not in plans:
        raise NoReport("exited before its tests had finished")
    if len(points) < plans.get(0, 0):
        raise NoReport(f"stopped after {len(points)} of {plans[0]} tests")
    return points


def outcomes_of(points: list[Point], parents: tuple[str, ...] = ()) -> list[Outcome]:
    """A test for each point and each subtest below it. A subtest's assertions count as one."""
    tests = []
    for point in points:
        titles = (*parents, point.name or "unnamed")
        subtests = [child for child in point.children if child.is_subtest]
        inner = outcomes_of(subtests, titles)
        assertions = [child for child in point.children if not child.is_subtest]
        if assertions and any(test.result == FAILED for test in inner):
            point = Point.joining(point.name, assertions)
        elif not assertions and any(test.result == point.result for test in inner):
            tests += inner  # A group has no result of its own.
            continue
        tests += [*inner, point.as_outcome(" > ".join(titles))]
    return tests


def _name_and_result(match: re.Match[str]) -> tuple[str, TestResult]:
    name = _DIRECTIVE.sub("", match[2]).removesuffix(" {").replace("\\#", "#").replace("\\\\", "\\")
    directive = _DIRECTIVE.search(match[2])
    if directive and directive[1] != "time=":
        return name, SKIPPED
    if match[1]:
        return name, FAILED
    return name, PASSED


def _diagnostics(lines: list[str], start: int) -> tuple[str, int]:
    """The YAML block that begins at a line, if one does, and the position after it."""
    if start >= len(lines) or lines[start].strip() != "---":
        return "", start
    last_line = lines[start].replace("---", "...")
    if last_line not in lines[start : start + 10_000]:
        return "", start
    end = lines.index(last_line, start)
    return "\n".join(lines[start + 1 : end]), end + 1
