"""`go test`."""

import re
from collections import defaultdict
from functools import cache
from pathlib import Path

from relay.testing.frameworks.base import NoReport, Run, json_lines
from relay.testing.results import FAILED, PASSED, SKIPPED, Outcome

SUFFIXES: tuple[str, ...] = (".go",)
SELECTS_FILES = False

_RESULTS = {"pass": PASSED, "fail": FAILED, "skip": SKIPPED}


def command(run: Run) -> list[str]:
    return run.with_arguments("-json", "-count=1")


def read(run: Run, output: str) -> list[Outcome]:
    results: dict[tuple[str, str], str] = {}
    printed: defaultdict[tuple[str, str], list[str]] = defaultdict(list)
    for event in json_lines(output):
        package = event.get("Package") or event.get("ImportPath", "").partition(" ")[0]
        key, action = (package, event.get("Test", "")), event.get("Action")
        printed[key].append(event.get("Output", ""))
        if action == "run" or action in _RESULTS:
            results[key] = _RESULTS.get(action, "")
    failing = {package for (package, name), result in results.items() if name and result == FAILED}
    if unfinished := [
        key for key, result in results.items() if not result and key[0] not in failing
    ]:
        raise NoReport(f"exited in the middle of {unfinished[0][1]}")
    tests = []
    for (package, name), result in results.items():
        if name or (result == FAILED and package not in failing):
            folder = _folder(run.folder, package)
            file = _test_files(folder).get(name.partition("/")[0], folder)
            detail = "".join(printed[package, name])[-1500:] if result == FAILED else ""
            tests.append(Outcome(run.relative(file), name, result or FAILED, detail))
    return tests


def listing(run: Run) -> list[str]:
    return run.with_arguments("-list=.")


def count(output: str) -> tuple[int, str]:
    return len(re.findall(r"(?m)^(?:Test|Example|Fuzz)\w*$", output)), "test"


@cache
def _folder(start: Path, package: str) -> Path:
    for folder in (start, *start.parents):
        if (folder / "go.mod").exists():
            module = re.search(r'(?m)^module\s+"?([^\s"]+)', (folder / "go.mod").read_text("utf-8"))
            return folder / package.removeprefix(module[1] if module else "").lstrip("/")
    return start


@cache
def _test_files(folder: Path) -> dict[str, Path]:
    """The file of each test function, which Go's report does not give."""
    return {
        name: path
        for path in folder.glob("*_test.go")
        for name in re.findall(r"(?m)^func (\w+)\(", path.read_text("utf-8", "replace"))
    }
