"""AVA. Its suites are detected in node_suites.py, as a package's `test` script."""

import os
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from relay.state.survey import is_artefact
from relay.testing import package_json
from relay.testing.frameworks.base import NothingReported, Run
from relay.testing.frameworks.javascript import JavaScript
from relay.testing.launches import Launch
from relay.testing.results import FAILED, Outcome
from relay.testing.tap_stream import parse_tap

_SEPARATOR = " › "
_ABOUT_A_FILE = re.compile(r"No tests found in ([^,]+)|(\S+) exited (with|due to)")
_FINISHED = re.compile(r"(?m)^# fail \d+")


class Ava(JavaScript):
    """AVA, read from its TAP."""

    COMMAND_PATTERN = r"(^|[\s/])ava(\s|$)"
    SETTINGS_NAMES = ("ava.config.*",)
    PACKAGE_KEYS = ("ava",)
    ENTRY_PATTERN = r"/ava/(entrypoints/)?cli\.m?js$"
    ADDED_ARGUMENTS = ("--tap", "--no-fail-fast")
    REMOVED_ARGUMENTS = r"-t|--tap|--fail-fast|-v|--verbose"
    REPORTS_ON_STDOUT = True

    def read_tests(self, run: Run, launch: Launch) -> list[Outcome]:
        text = launch.native.read_text("utf-8", "replace") if launch.native.exists() else ""
        if not _FINISHED.search(text):
            raise NothingReported
        files = _TestFiles(launch.cwd)
        tests = []
        for point in parse_tap(text):
            if about := _ABOUT_A_FILE.match(point.name):
                file, name = str(launch.cwd / (about[1] or about[2])), ""
            else:
                file, name = files.locate(point.name)
            test = point.as_outcome(name.replace(_SEPARATOR, " > "))
            if test.result == FAILED and not test.detail:
                test = replace(test, detail=point.name)
            tests.append(replace(test, file=file and run.relative(file)))
        return tests


FRAMEWORK = Ava()


class _TestFiles:
    """Finds a test's file again. TAP has only the shortened name with which AVA begins a title.

    That prefix changes as files are added, and a lone file gets none, so it cannot serve as an id.
    """

    def __init__(self, folder: Path) -> None:
        self._prefixes = {}
        for path in sorted(_scripts_in(folder)):
            relative = path.relative_to(folder).as_posix()
            if re.search(r"(?i)test|spec", relative):
                short = re.sub(r"(\.spec|\.test)?\.\w+$|test-|__tests__/", "", relative)
                self._prefixes[path] = short.split("/")
        self._texts: dict[Path, str] = {}

    def locate(self, title: str) -> tuple[str, str]:
        """The file, if it can be told, and the title without the prefix."""
        parts = title.split(_SEPARATOR)
        for length in range(len(parts) - 1, 0, -1):
            prefix, name = parts[:length], _SEPARATOR.join(parts[length:])
            files = [path for path, full in self._prefixes.items() if full[-length:] == prefix]
            if files:
                return str(self._best(files, name)), name
        files = [path for path in self._prefixes if re.search("""["']ava["']""", self._text(path))]
        if files:
            return str(self._best(files, title)), title
        return "", title

    def _best(self, files: list[Path], name: str) -> Path:
        return min(files, key=lambda path: (name not in self._text(path), len(path.parts)))

    def _text(self, path: Path) -> str:
        if path not in self._texts:
            self._texts[path] = path.read_text("utf-8", "replace")
        return self._texts[path]


def _scripts_in(top: Path) -> Iterator[Path]:
    for folder, subfolders, names in os.walk(top):
        subfolders[:] = [name for name in subfolders if not is_artefact(name)]
        for name in names:
            path = Path(folder, name)
            is_script = name.endswith(package_json.SCRIPT_SUFFIXES) and not name.endswith("-d.ts")
            if is_script and path.is_file():
                yield path
