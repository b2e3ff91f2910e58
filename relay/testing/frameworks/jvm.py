"""What Maven and Gradle share: their wrappers, their layout, and their JUnit reports."""

import re
import shutil
from functools import partial
from pathlib import Path

from relay.state.view import ProjectView
from relay.testing import declared, junit
from relay.testing.frameworks.base import Framework, NoReport, Run
from relay.testing.project_folders import path_in
from relay.testing.results import Outcome
from relay.testing.shell_words import program_of

GRADLE_FILES = ("build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts")
_SOURCE_SUFFIXES = (".java", ".kt", ".groovy", ".scala")


class Jvm(Framework):
    """A build tool that leaves a report for each test class in each module's output folder."""

    NEEDS_ARGUMENTS = True
    RUNS_WITHOUT_TESTS = True
    TEST_PATH_PATTERN = r"(.*/)?src/\w*[Tt]est\w*/.*(Tests?|Spec|IT)\.(java|kt|groovy|scala)$"
    SUFFIXES = _SOURCE_SUFFIXES

    REPORTS = ""
    """A glob for the reports, from a module's folder."""

    OPTIONS: tuple[str, ...] = ()
    """What makes it run every test, even after a failure."""

    def command(self, run: Run) -> list[str]:
        junit.note_stale(run, self._reports(run))
        return run.with_arguments(*self.OPTIONS)

    def read(self, run: Run, output: str) -> list[Outcome]:
        # Failing tests do not fail the build, so this is a module that was never tested.
        if re.search(r"(?m)^(\[INFO\] )?BUILD FAIL(URE|ED)", output):
            raise NoReport("did not build, or crashed")
        tests = []
        for report in junit.fresh(run, self._reports(run)):
            module = report.parents[self.REPORTS.count("/")]
            tests += junit.read_reports([report], partial(_locate, run, module))
        return tests

    def _reports(self, run: Run) -> list[Path]:
        return sorted(run.folder.glob(f"**/{self.REPORTS}"))


def is_built_with_gradle(project: ProjectView, folder: str) -> bool:
    """Of a project that has both, the tool that was used here, or else the one that CI uses."""

    def has(*names: str) -> bool:
        return any(project.tree.exists(path_in(folder, name)) for name in names)

    if not has("pom.xml") or not has(*GRADLE_FILES):
        return not has("pom.xml")
    if has(".gradle") != has("target"):
        return has(".gradle")
    programs = {program_of(command.words) for command in declared.in_ci(project, folder)}
    return programs.isdisjoint({"mvn", "mvnw"})


def program(project: ProjectView, folder: str, name: str, wrapper: str, downloads: str) -> str:
    """The project's wrapper, unless its tool was never downloaded here and another is installed."""
    if not project.tree.is_file(path_in(folder, wrapper)):
        return name
    if shutil.which(name) and not any(Path.home().glob(f"{downloads}/*/*/*/")):
        return name
    return f"./{wrapper}"


def _locate(run: Run, module: Path, file: str, classname: str) -> tuple[str, list[str]]:
    outer, *nested = classname.split("$")
    if re.fullmatch(r"[\w.]{1,300}", outer):
        for source_folder in sorted(module.glob("src/*/*/")):
            for suffix in _SOURCE_SUFFIXES:
                source = source_folder / (outer.replace(".", "/") + suffix)
                if source.is_file():
                    return run.relative(source), nested
    return "", [classname]
