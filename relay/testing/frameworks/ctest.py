"""CTest, with the CMake build that it needs."""

import posixpath
import re
from collections.abc import Iterator, Sequence

from relay.documents.globs import is_under
from relay.documents.manifest import Suite
from relay.state import layout
from relay.state.view import ProjectView
from relay.testing import c_source
from relay.testing.c_source import CMAKE_LIST
from relay.testing.frameworks.base import DETAIL_LIMIT, Framework, NoReport, Run
from relay.testing.project_folders import folders_with, outermost, path_in
from relay.testing.results import FAILED, PASSED, SKIPPED, Outcome, TestResult
from relay.testing.shell_words import Words
from relay.workspace.process import shell_line, shell_words

_OTHER_PACKAGES = ("pyproject.toml", "setup.py", "package.json", "Cargo.toml")
_HAS_TESTS = re.compile(r"(?im)^\s*\w*(add_tests?|discover_tests)\s*\(")
_TEST_TARGET = re.compile(r"(?im)^\s*add_executable\s*\(\s*((?:[\w-]+[_-])?(?:unit)?tests?)\s")
# An option that is off until the tests are wanted, such as FMT_BUILD_TESTS.
_TEST_OPTION = re.compile(r"(?im)^\s*option\s*\(\s*(\w*?(?<![a-z])(?:unit_?)?test(?:s|ing)?)\s")
_NEEDS_MORE = re.compile(
    r"(?i)fuzz|perf|bench|network|gpu|cuda|integration|install|valgrind|disable"
)
# The reason for a failure can go on over several lines.
_RESULT = re.compile(
    r"(?m)^ *\d+/(\d+) Test +#\d+: (.+?) \.+ *(?:\*\*\*)?(\w.*?)(?: +[\d.]+ sec)?$"
)
_SUMMARY = re.compile(r"(?m)^\d+% tests passed|^No tests were found")


class CTest(Framework):
    """CTest, read from the line that it prints for each test."""

    COMMAND_PATTERN = r"(^|[\s/])ctest(\s|$)"
    BUILD_FILES = (CMAKE_LIST,)
    SETTINGS_NAMES = ("CTestCustom.cmake*", "CMakePresets.json")
    SUFFIXES = c_source.SUFFIXES
    TEST_LIST_INPUTS = (CMAKE_LIST, ".cmake")

    def detect(self, project: ProjectView, files: Sequence[str]) -> Iterator[Suite]:
        lists = [path for path in files if path.endswith((CMAKE_LIST, ".cmake"))]
        for folder in outermost(folders_with(files, CMAKE_LIST)):
            text = "\n".join(project.loose_text(path) for path in lists if is_under(path, folder))
            if self._only_builds_an_extension(files, folder):
                continue
            # A folder of relay's own, so that the user's build keeps its settings.
            output = posixpath.normpath(f"{layout.BUILD}/cmake/{folder}")
            build = _build_command(folder, output, text)
            output = posixpath.relpath(output, folder)
            if _HAS_TESTS.search(text):
                command = ("ctest", "--test-dir", output)
                yield Suite("ctest", command, runner="ctest", cwd=folder, build=build)
                continue
            # CTest knows of none, so the test programs are run as the project's developers do.
            for path in lists:
                below = posixpath.relpath(posixpath.dirname(path) or ".", folder)
                if below in (".", "test", "tests"):
                    for name in _TEST_TARGET.findall(project.loose_text(path)):
                        program = posixpath.normpath(f"{output}/{below}/{name}")
                        yield Suite(name, (program,), cwd=folder, build=build)

    def is_test_only(self, project: ProjectView, path: str) -> bool:
        return path.endswith(self.SUFFIXES) and c_source.is_test_program(project, path)

    def _only_builds_an_extension(self, files: Sequence[str], folder: str) -> bool:
        """Whether it is a package of another language, and has no tests in C or C++."""
        inside = [path for path in files if is_under(path, folder)]
        if not any(path_in(folder, name) in inside for name in _OTHER_PACKAGES):
            return False
        return not any("test" in path and path.endswith(self.SUFFIXES) for path in inside)

    def command(self, run: Run) -> list[str]:
        run.env["CTEST_OUTPUT_ON_FAILURE"] = "1"
        return list(run.suite.command)

    def read(self, run: Run, output: str) -> list[Outcome]:
        if not _SUMMARY.search(output):
            raise NoReport("exited before its tests had finished")
        lines = list(_RESULT.finditer(output))
        if lines and len(lines) < int(lines[-1][1]):
            raise NoReport(f"stopped after {len(lines)} of {lines[-1][1]} tests")
        tests = []
        for line in lines:
            result, detail = _result_of(line[3]), ""
            if result == FAILED:
                printed = re.split(r"\n +Start +\d+:|\n\d+% tests", output[line.end() :])[0]
                detail = f"{line[3]}{printed[-DETAIL_LIMIT:]}"
            tests.append(Outcome(file="", name=line[2], result=result, detail=detail))
        return tests


FRAMEWORK = CTest()


def _build_command(folder: str, output: str, lists_text: str) -> Words:
    configure = ["cmake", "-S", folder, "-B", output]
    # A project that defaults to Release would have every assert() compiled away.
    configure.append("-DCMAKE_BUILD_TYPE=Debug")
    for option in dict.fromkeys(_TEST_OPTION.findall(lists_text)):
        if not _NEEDS_MORE.search(option):
            configure.append(f"-D{option}=ON")
    build = ["cmake", "--build", output, "--parallel", "4"]
    return shell_words(f"{shell_line(configure)} && {shell_line(build)}")


def _result_of(status: str) -> TestResult:
    if status == "Passed":
        return PASSED
    # A plain "Not Run" is a test whose program is missing.
    if status in ("Skipped", "Not Run (Disabled)"):
        return SKIPPED
    return FAILED
