"""What the JavaScript frameworks share: the hook that makes them report, and their files."""

import json
import posixpath
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import PurePosixPath

from relay.state.view import ProjectView
from relay.testing import package_json
from relay.testing.frameworks.base import REPORTERS, Listening, Run
from relay.testing.launches import Launch
from relay.testing.project_folders import path_in
from relay.testing.results import Outcome
from relay.testing.shell_words import variables_set_by

_HOOK = f"--require {json.dumps(str(REPORTERS / 'node_hook.cjs'), ensure_ascii=False)}"
# The report of a runner that was given its arguments on the command line.
REPORT = "report"
_SETUP_FILES = re.compile(r"""(?:setupFiles\w*|globalSetup)["']?\s*:\s*(\[[^\]]*|\S+)""")
_ALIASES = re.compile(
    r"""(?:resolve\s*:\s*\{\s*)?["']?(?:moduleNameMapper|alias)["']?\s*:\s*\{[^{}]*\}"""
)
_WORD = re.compile(r"[^\s,{}]+")
_BUILD_FOLDER = re.compile(r"(?<![^/])\.?(dist|build|out|lib|tmp)([-.]\w+)?/((umd|esm|cjs)/)?")


class JavaScript(Listening):
    """A runner that `reporters/node_hook.cjs` recognises when Node starts it."""

    MIXED_NAMES = (package_json.NAME,)
    SUFFIXES: tuple[str, ...] = package_json.SCRIPT_SUFFIXES
    TEST_LIST_INPUTS = ("tsconfig.json", "tsconfig.test.json", "pnpm-workspace.yaml")

    PACKAGE_KEYS: tuple[str, ...] = ()
    """The keys of package.json that configure it."""

    ENTRY_PATTERN = "(?!)"
    """A regular expression for the real path of the runner's program."""

    ADDED_ARGUMENTS: tuple[str, ...] = ()
    """What makes it report on every test. `{report}` stands for the file to write."""

    REMOVED_ARGUMENTS = "(?!)"
    """A regular expression for the project's arguments that clash with those, parted by NUL."""

    SELECTING_ARGUMENTS: tuple[str, ...] = ()
    """What the hook puts before the paths of the only files to run, if it can choose them."""

    RESULTS_ONLY_ARGUMENTS: tuple[str, ...] = ()
    """What the hook adds where only the tests' results are wanted.

    Coverage takes time, and a test that fails may leave a server open that keeps the runner alive.
    """

    READS_ARGUMENTS_AT_ONCE = False
    """Whether the hook can take the added arguments away again before any test sees them."""

    REPORTS_ON_STDOUT = False

    def restore_text(self, old: str, new: str) -> str:
        return package_json.restore_keys(old, new, self.PACKAGE_KEYS)

    def helpers_named_by_settings(self, project: ProjectView, folder: str) -> Iterator[str]:
        for path in project.names_in(folder):
            if not re.search(r"(^|/)(package\.json|(jest|vitest|vite)\.config\.\w+)$", path):
                continue
            for value in _SETUP_FILES.findall(project.loose_text(path)):
                for name in re.findall(r"""["']([^"']+)["']""", value):
                    yield posixpath.normpath(path_in(folder, name.replace("<rootDir>", ".")))

    def keeps_the_tests_as_they_were(self, old: str, new: str) -> bool:
        """Whether it only adds aliases, through which the product may now import itself."""
        old_aliases, new_aliases = (" ".join(_ALIASES.findall(text)) for text in (old, new))
        if not set(_WORD.findall(old_aliases)) < set(_WORD.findall(new_aliases)):
            return False
        old_rest, new_rest = (_WORD.findall(_ALIASES.sub("", text)) for text in (old, new))
        return old_rest == new_rest and not re.search(r"(?i)mock|stub|fake", new_aliases)

    def can_select(self, run: Run) -> bool:
        # A runner that is given paths already would run ours as well, or read them differently.
        arguments = run.steps.lines[-1].split()[1:] if run.steps.commands else []
        names_paths = any(word[0] != "-" and word not in ("run", "test") for word in arguments)
        return super().can_select(run) and not names_paths

    def listen(self, run: Run) -> None:
        from relay.testing.frameworks import all_frameworks

        runners = []
        for name, framework in all_frameworks().items():
            if isinstance(framework, JavaScript):
                runner = {
                    "name": name,
                    "entry": framework.ENTRY_PATTERN,
                    "add": framework.added_arguments(run),
                    "remove": framework.REMOVED_ARGUMENTS,
                    "select": framework.SELECTING_ARGUMENTS,
                    "resultsOnly": framework.RESULTS_ONLY_ARGUMENTS,
                    "readsArgumentsAtOnce": framework.READS_ARGUMENTS_AT_ONCE,
                    "reportsOnStdout": framework.REPORTS_ON_STDOUT,
                }
                runners.append(runner)
        (run.reports / "hook.json").write_text(json.dumps(runners))
        add_node_options(run, _HOOK)

    def command(self, run: Run) -> list[str]:
        arguments = self.file_arguments(run)
        if self.needs_arguments(run):
            report = str(run.reports / REPORT)
            added = [argument.replace("{report}", report) for argument in self.added_arguments(run)]
            arguments = [*added, *arguments]
        return run.with_arguments(*arguments)

    def added_arguments(self, run: Run) -> tuple[str, ...]:
        return self.ADDED_ARGUMENTS

    def file_arguments(self, run: Run) -> list[str]:
        return run.file_arguments

    def read(self, run: Run, output: str) -> list[Outcome] | None:
        if self.needs_arguments(run):
            report = run.reports / REPORT
            if self.REPORTS_ON_STDOUT:
                report.write_text(output, "utf-8", "replace")
            return self.read_launch(run, Launch(run.suite.runner, cwd=run.folder, native=report))
        return super().read(run, output)

    def needs_arguments(self, run: Run) -> bool:
        """Whether the hook may not reach the runner, although the command line does."""
        if not self.ADDED_ARGUMENTS or not run.steps.takes_arguments:
            return False
        if _replaces_node_options(run):
            return self.recognises(run.steps.lines[-1])
        # The manifest says that this program, which relay does not know, starts the runner.
        return not run.suite.detected and not any(map(self.recognises, run.steps.lines))

    def read_launch(self, run: Run, launch: Launch) -> list[Outcome]:
        sources: dict[str, str] = {}
        tests = []
        for test in self.read_tests(run, launch):
            if test.file not in sources:
                sources[test.file] = _source_of(run, test.file)
            tests.append(replace(test, file=sources[test.file]))
        return tests

    def read_tests(self, run: Run, launch: Launch) -> list[Outcome]:
        """The tests of a launch, in the files that were really run."""
        return super().read_launch(run, launch)


def add_node_options(run: Run, options: str) -> None:
    existing = run.env.get("NODE_OPTIONS", "")
    if options not in existing:
        run.env["NODE_OPTIONS"] = f"{existing} {options}".strip()


def _replaces_node_options(run: Run) -> bool:
    settings = [word for words in run.steps.commands for word in variables_set_by(words)]
    return any(word.startswith("NODE_OPTIONS=") for word in settings)


def _source_of(run: Run, file: str) -> str:
    """For a test that was compiled, such as dist/fee.test.js, the file that people edit."""
    if not (built := _BUILD_FOLDER.search(file)):
        return file
    before, after = file[: built.start()], file[built.end() :]
    for source_folder in ("src", ".", "test", "tests"):
        source = PurePosixPath(before, source_folder, after)
        for suffix in (source.suffix.replace("js", "ts"), ".tsx", source.suffix):
            if (run.root / source.with_suffix(suffix)).is_file():
                return str(source.with_suffix(suffix))
    return file
