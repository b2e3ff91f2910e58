"""`go test`."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path

from relay.documents.globs import is_under
from relay.documents.manifest import Suite
from relay.state.view import ProjectView
from relay.testing import declared
from relay.testing.frameworks.base import DETAIL_LIMIT, WHOLE_FILE, Framework, NoReport, Run
from relay.testing.launches import json_lines
from relay.testing.project_folders import folders_with
from relay.testing.results import FAILED, PASSED, SKIPPED, Outcome, TestResult

_RESULTS: dict[str, TestResult] = {"pass": PASSED, "fail": FAILED, "skip": SKIPPED}
_RUNNABLE = re.compile(r"Test(?!Main$)|Example|Fuzz")

# A package and the name of a test in it. With no name, the package as a whole.
_Key = tuple[str, str]


class Go(Framework):
    """Go's built-in tests, read from the events of `go test -json`."""

    COMMAND_PATTERN = r"^go test\b"
    NEEDS_ARGUMENTS = True
    TEST_NAME_PATTERN = r".*_test\.go"
    SUPPORT_NAMES = ("*.golden",)
    MIXED_NAMES = ("go.mod",)
    SUFFIXES = (".go",)
    BUILDS_TEST_FILES_TOGETHER = True

    def detect(self, project: ProjectView, files: Sequence[str]) -> Iterator[Suite]:
        for folder in folders_with(files, "go.mod"):
            if any(path.endswith("_test.go") and is_under(path, folder) for path in files):
                command = ("go", "test", *_build_tags(project, folder), "./...")
                yield Suite("go", command, runner="go", cwd=folder)

    def restore(self, old: bytes, new: bytes, *, added: bool) -> bytes:
        # A new go.mod makes a nested module, which hides its packages from `./...`.
        if added:
            return WHOLE_FILE
        return new

    def command(self, run: Run) -> list[str]:
        # -count=1 turns off Go's cache of test results.
        return run.with_arguments("-json", "-count=1", "-failfast=false")

    def follow_up(self, run: Run, output: str) -> list[str] | None:
        """A panic ends its package's process, so the tests after it are run in another."""
        results, _ = _read_events(output)
        finished = {(package, name) for (package, name), result in results.items() if result}
        remaining: set[str] = set()
        for package in _crashed_packages(output):
            for function in _files_by_function(_package_folder(run.folder, package)):
                if _RUNNABLE.match(function) and (package, function) not in finished:
                    remaining.add(function)
        # Our -run would take the place of the project's own.
        if not remaining or any(word.startswith(("-run", "--run")) for word in run.suite.command):
            return None
        return [*self.command(run), f"-run=^({'|'.join(sorted(remaining))})$"]

    def read(self, run: Run, output: str) -> list[Outcome]:
        results, printed = _read_events(output)
        packages_with_failed_tests = set()
        for (package, name), result in results.items():
            if name and result == FAILED:
                packages_with_failed_tests.add(package)

        tests = []
        for (package, name), result in results.items():
            has_failed_tests = package in packages_with_failed_tests
            if result is None and not has_failed_tests:
                raise NoReport(f"exited in the middle of {name}")
            # A package's own result matters only if no test explains it, as when it won't build.
            if not name and (result != FAILED or has_failed_tests):
                continue
            detail = ""
            if result == FAILED:
                detail = "".join(printed[package, name])[-DETAIL_LIMIT:]
            file = _file_of(run, package, name)
            tests.append(Outcome(file=file, name=name, result=result or FAILED, detail=detail))
        return tests

    def listing(self, run: Run) -> list[str]:
        return run.with_arguments("-list=.")

    def count(self, output: str) -> tuple[int, str]:
        return len(re.findall(r"(?m)^(?:Test|Example|Fuzz)\w*$", output)), "test"


FRAMEWORK = Go()


def _read_events(output: str) -> tuple[dict[_Key, TestResult | None], dict[_Key, list[str]]]:
    """Each test's result, which is None if it began and never ended, and what it printed."""
    results: dict[_Key, TestResult | None] = {}
    printed: defaultdict[_Key, list[str]] = defaultdict(list)
    for event in json_lines(output):
        # The compiler's output comes under `ImportPath`, as "pkg [pkg.test]".
        package = event.get("Package") or event.get("ImportPath", "").partition(" ")[0]
        key = (package, event.get("Test", ""))
        printed[key].append(event.get("Output", ""))
        action = event.get("Action", "")
        # A follow-up may repeat a test whose name two packages share. Its failure stands.
        if (action == "run" or action in _RESULTS) and results.get(key) != FAILED:
            results[key] = _RESULTS.get(action)
    return results, printed


def _crashed_packages(output: str) -> set[str]:
    return {
        event["Package"]
        for event in json_lines(output)
        if event.get("Output", "").startswith("panic: ")
    }


def _build_tags(project: ProjectView, folder: str) -> list[str]:
    """Those that CI uses in every run of the tests. Tags that only some runs use need more."""
    found = set()
    for command in declared.in_ci(project, folder):
        if command.words[:2] == ("go", "test"):
            tags = re.search(r"-tags[= ]([\w,]+)( |$)", " ".join(command.words))
            found.add(tags[1] if tags else "")
    if len(found) == 1 and "" not in found:
        return [f"-tags={found.pop()}"]
    return []


def _file_of(run: Run, package: str, test_name: str) -> str:
    """The test's file, which Go's report does not give; failing that, its package's folder."""
    folder = _package_folder(run.folder, package)
    function = test_name.partition("/")[0]
    return run.relative(_files_by_function(folder).get(function, folder))


@cache
def _package_folder(start: Path, package: str) -> Path:
    for folder in (start, *start.parents):
        go_mod = folder / "go.mod"
        if not go_mod.exists():
            continue
        if module := re.search(r'(?m)^module\s+"?([^\s"]+)', go_mod.read_text("utf-8")):
            package = package.removeprefix(module[1])
        return folder / package.lstrip("/")
    return start


@cache
def _files_by_function(folder: Path) -> dict[str, Path]:
    files = {}
    for path in folder.glob("*_test.go"):
        for function in re.findall(r"(?m)^func (\w+)\(", path.read_text("utf-8", "replace")):
            files[function] = path
    return files
