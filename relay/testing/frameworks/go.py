"""`go test`."""

import posixpath
import re
import shlex
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from relay.documents.globs import is_under
from relay.documents.manifest import Suite
from relay.state.view import ProjectView
from relay.testing import declared
from relay.testing.frameworks.base import DETAIL_LIMIT, WHOLE_FILE, Framework, NoReport, Run
from relay.testing.launches import json_lines
from relay.testing.project_folders import folders_with, path_in
from relay.testing.results import FAILED, PASSED, SKIPPED, Outcome, TestResult
from relay.workspace import process

_RESULTS: dict[str, TestResult] = {"pass": PASSED, "fail": FAILED, "skip": SKIPPED}
_IMPORTS_TESTING = re.compile(r'(?m)^(import)?\s*"testing"$')
_DECIDING_FLAG = re.compile(r"(?<!\S)-(?:short|race|tags[= ][\w,]+|skip[= ][^\s$]+)(?!\S)")
_LEAVES_PACKAGES_OUT = re.compile(r"""go list \./\.\.\. *\| *grep -v +["']?([\w./-]+)""")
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
                yield _suite_in(project, folder)

    def is_test_only(self, project: ProjectView, path: str) -> bool:
        """A helper that imports `testing`, unless it is a product with tests of its own."""
        if not path.endswith(".go") or not _IMPORTS_TESTING.search(project.loose_text(path)):
            return False
        neighbours = project.names_in(posixpath.dirname(path) or ".")
        return "/" in path and not any(name.endswith("_test.go") for name in neighbours)

    def restore(self, old: bytes, new: bytes, *, added: bool) -> bytes:
        # A new go.mod makes a nested module, which hides its packages from `./...`.
        if added:
            return WHOLE_FILE
        return new

    def command(self, run: Run) -> list[str]:
        # -count=1 turns off Go's cache of test results.
        return _with_flags(run, "-json", "-count=1", "-failfast=false")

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

        packages = {package for package, _ in results}
        folders = {package: _package_folder(run.folder, package) for package in packages}
        files = {package: _files_by_function(folder) for package, folder in folders.items()}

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
            # Go's report names no file. Where none has the function, the package's folder must do.
            file = run.relative(files[package].get(name.partition("/")[0], folders[package]))
            tests.append(Outcome(file=file, name=name, result=result or FAILED, detail=detail))
        return tests

    def listing(self, run: Run) -> list[str]:
        return _with_flags(run, "-list=.")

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


def _suite_in(project: ProjectView, folder: str) -> Suite:
    """With the flags that the project gives every run. Those of only some runs may need more."""
    commands = declared.in_make_or_ci(project, folder, "go", "test")
    flags_of_each = [_DECIDING_FLAG.findall(" ".join(command.words)) for command in commands]
    flags = []
    for flag in next(iter(flags_of_each), []):
        if all(flag in others for others in flags_of_each):
            flags.append(flag.replace(" ", "="))
    command = ("go", "test", *flags, "./...")
    makefile = project.loose_text(path_in(folder, "Makefile"))
    left_out = _LEAVES_PACKAGES_OUT.search(makefile)
    if left_out and left_out[1].strip("/") != "vendor":
        packages = f"$(go list ./... | grep -v {left_out[1]})"
        command = ("sh", "-c", f'{shlex.join(command[:-1])} "$@" {packages}', "go")
    return Suite("go", command, runner="go", cwd=folder)


def _with_flags(run: Run, *flags: str) -> list[str]:
    command = run.with_arguments(*flags)
    # The race detector needs a C compiler, which CI has and this machine may lack.
    if run.suite.detected and "-race" in command:
        has_cgo = process.run(["go", "env", "CGO_ENABLED"], run.folder, 60, run.env).output
        if has_cgo.strip() != "1":
            command.remove("-race")
    return command


def _package_folder(start: Path, package: str) -> Path:
    for folder in (start, *start.parents):
        go_mod = folder / "go.mod"
        if not go_mod.exists():
            continue
        if module := re.search(r'(?m)^module\s+"?([^\s"]+)', go_mod.read_text("utf-8")):
            package = package.removeprefix(module[1])
        return folder / package.lstrip("/")
    return start


def _files_by_function(folder: Path) -> dict[str, Path]:
    files = {}
    for path in folder.glob("*_test.go"):
        for function in re.findall(r"(?m)^func (\w+)\(", path.read_text("utf-8", "replace")):
            files[function] = path
    return files
