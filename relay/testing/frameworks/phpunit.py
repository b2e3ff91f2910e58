"""PHPUnit."""

import re
from collections.abc import Iterator, Sequence
from functools import partial

from relay.documents.globs import is_under
from relay.documents.manifest import Suite
from relay.state.view import ProjectView
from relay.testing import declared, junit, package_json
from relay.testing.frameworks.base import Framework, NoReport, NothingReported, Run
from relay.testing.project_folders import folders_with, outermost, path_in
from relay.testing.results import FAILED, Outcome
from relay.testing.shell_words import program_of

_SETTINGS = ("phpunit.xml", "phpunit.xml.dist", "phpunit.dist.xml")
# The end of a line of dots, such as "63 / 70 ( 90%)".
_PROGRESS = re.compile(r"(?m)^[.EFISRWDN]+ *(?:(\d+) / (\d+) \( *\d+%\))?$")


class PhpUnit(Framework):
    """PHPUnit, read from its JUnit log."""

    COMMAND_PATTERN = r"(^|[\s/])phpunit(\.phar)?(\s|$)"
    NEEDS_ARGUMENTS = True
    TEST_PATH_PATTERN = r"(.*/)?[Tt]ests?/.*(Test\.php|\.phpt)$"
    SETTINGS_NAMES = _SETTINGS
    MIXED_NAMES = ("composer.json",)
    SUFFIXES = (".php", ".phpt")

    def detect(self, project: ProjectView, files: Sequence[str]) -> Iterator[Suite]:
        tests = [path for path in files if re.match(self.TEST_PATH_PATTERN, path)]
        for folder in outermost(folders_with(files, "composer.json", *_SETTINGS)):
            inside = [path for path in tests if is_under(path, folder)]
            has_settings = any(path_in(folder, name) in files for name in _SETTINGS)
            if "pestphp/pest" in project.loose_text(path_in(folder, "composer.json")):
                yield Suite("php", ("pest",), runner="command", cwd=folder)
            elif arguments := _composer_arguments(project, folder):
                yield Suite("php", ("phpunit", *arguments), runner="phpunit", cwd=folder)
            elif has_settings:
                yield Suite("php", ("phpunit",), runner="phpunit", cwd=folder)
            elif inside:
                top = inside[0].removeprefix(f"{folder}/").partition("/")[0]
                yield Suite("php", ("phpunit", top), runner="phpunit", cwd=folder)

    def restore_text(self, old: str, new: str) -> str:
        return package_json.restore_keys(old, new, ("scripts",))

    def command(self, run: Run) -> list[str]:
        command = list(run.suite.command)
        # Before any path, after which PHPUnit 9 takes no option.
        position = len(command)
        for number, word in enumerate(command, 1):
            if self.recognises(word):
                position = number
        command[position:position] = ["--log-junit", str(run.reports / "junit.xml")]
        return command

    def read(self, run: Run, output: str) -> list[Outcome]:
        report = run.reports / "junit.xml"
        # PHPUnit creates the file first, and fills it last.
        if not report.exists() or not report.stat().st_size:
            raise NothingReported
        tests = junit.read_reports([report], partial(_locate, run))
        # stopOnFailure cannot be turned off from outside. It leaves the last line without a total.
        progress = _PROGRESS.findall(output)
        reached_the_end = any(total and done == total for done, total in progress)
        if progress and not reached_the_end and any(test.result == FAILED for test in tests):
            raise NoReport("stopped at its first failure; turn stopOnFailure off to see all tests")
        return tests


FRAMEWORK = PhpUnit()


def _composer_arguments(project: ProjectView, folder: str) -> list[str]:
    """What Composer's `test` script passes to PHPUnit, less the options for reports."""
    for command in declared.in_script(project, folder, "composer test"):
        words = command.words[1:] if program_of(command.words) == "php" else command.words
        line = " ".join(words[1:])
        if program_of(words) == "phpunit":
            return re.sub(r"--(coverage-(?!text)|log-)[\w-]+[= ]\S+|--cov\S+", "", line).split()
    return []


def _locate(run: Run, file: str, classname: str) -> tuple[str, list[str]]:
    return file and run.relative(file), [classname.rpartition(".")[2]] if classname else []
