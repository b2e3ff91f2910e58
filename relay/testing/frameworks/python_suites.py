"""Find the suites of Python projects: what they declare, or else what their files show."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from relay.caching import cached_property
from relay.documents.globs import is_under
from relay.documents.manifest import Suite
from relay.state.view import ProjectView
from relay.testing import declared
from relay.testing.declared import Declared
from relay.testing.makefile import Makefile
from relay.testing.project_folders import folders_with, outermost, path_in
from relay.testing.shell_words import Words, program_of

TEST_NAME = re.compile(r"(test_.*|.*_test|tests)\.py")
PYTEST_PATTERN = r"(^|[\s/]|-m)py\.?test(\s|$)"
UNITTEST_PATTERN = (
    r"-m ?(unittest|xmlrunner)\b|(manage\.py|django-admin(\.py)?|-m django) test\b"
    r"|(^|[\s/])run_?tests\.py\b|^python[\d.]* (\S*/)?tests?(\w*|/\w+)\.py\b"
)

_PROJECT_MARKERS = ("pyproject.toml", "setup.py", "setup.cfg", "pytest.ini", "tox.ini", "manage.py")
CONFIG_FILES = ("pyproject.toml", "setup.cfg", "pytest.ini", "pytest.toml", "tox.ini")
_SCRIPTS = ("runtests.py", "run_tests.py", "tests/runtests.py", "tests/run_tests.py")
_NAMES_ITS_TESTS = re.compile(r"testpaths|python_files")
_PYTEST_STYLE = re.compile(r"(?m)^(async )?def test|^(import|from) pytest|^class Test\w*:")
_STARTS_A_RUNNER = re.compile(r"\bmain\(|Runner\b|__main__")
_HOLDS_TESTS = re.compile(r"\bdef test|\bload_tests\b")
# What comes before the real command: a project manager, or coverage.py.
_LAUNCHER = re.compile(r"(poetry|uv|pdm|pipenv|hatch|rye)\0run\0(-[^\0]*\0)*")
_COVERAGE = re.compile(
    r"(python[\d.]*\0(?P<options>([^\0]*\0)*?)-m\0)?coverage\0run\0(.*?\0)??(?=-m\0|[^\0]*\.py)"
)
# pytest's options that decide what runs. The others shape reports, and often need a plugin.
_OPTIONS_WITH_A_VALUE = (
    "-m", "-k", "-c", "-o", "-p", "-W", "--ds", "--ignore", "--ignore-glob", "--deselect",
    "--import-mode", "--asyncio-mode", "--doctest-glob", "--pyargs",
)  # fmt: skip
_GENERATES = re.compile(r"msgfmt|protoc|compilemessages|build_ext|cythonize|generate|codegen")
_INSTALLS = re.compile(r"\b(install|sync|venv|virtualenv|develop)\b")


def detect(project: ProjectView, files: Sequence[str]) -> Iterator[Suite]:
    found = []
    for folder in outermost(folders_with(files, *_PROJECT_MARKERS)):
        found += _PythonProject(project, folder, files).suites()
    yield from found or _PythonProject(project, ".", files).suites()


@dataclass(frozen=True)
class _PythonProject:
    project: ProjectView
    folder: str
    all_files: Sequence[str]

    def suites(self) -> list[Suite]:
        if not self._tests and "--doctest" not in self._config:
            return []
        suites = []
        for command in self._declared() or self._conventional():
            suite = Suite("python", command.words, runner="", cwd=self.folder, env=command.env)
            if "manage.py" in command.words:
                suite = replace(suite, name="django")
            suites.append(suite)
        return suites

    @cached_property
    def _files(self) -> list[str]:
        """Relative to the project's own folder."""
        inside = [path for path in self.all_files if is_under(path, self.folder)]
        if self.folder == ".":
            return inside
        return [path.removeprefix(f"{self.folder}/") for path in inside]

    @cached_property
    def _tests(self) -> list[str]:
        """The files that are named like tests; with none, those that look like them inside."""
        named = [path for path in self._files if TEST_NAME.fullmatch(posixpath.basename(path))]
        if named:
            return named
        tests = []
        any_name_will_do = _NAMES_ITS_TESTS.search(self._config)
        for path in self._files:
            if path.endswith("conanfile.py"):  # Its `def test` is a step of a C++ package's build.
                continue
            is_candidate = any_name_will_do or re.search(r"(?i)(^|/)test|tests?\.py$", path)
            if path.endswith(".py") and is_candidate and _HOLDS_TESTS.search(self._text(path)):
                tests.append(path)
        return tests

    @cached_property
    def _config(self) -> str:
        return "\n".join(map(self._text, CONFIG_FILES))

    def _text(self, path: str) -> str:
        return self.project.loose_text(path_in(self.folder, path))

    def _has(self, path: str) -> bool:
        path = posixpath.normpath(path)
        return path == "." or any(is_under(file, path) for file in self._files)

    def _declared(self) -> list[Declared]:
        """The test commands of the first source that has any."""
        if commands := self._test_commands(declared.in_tox(self.project, self.folder)):
            return commands
        if Makefile.in_folder(self.project, self.folder).has("test"):
            recipes = declared.in_script(self.project, self.folder, "make test")
            text = " ".join(" ".join(command.words) for command in recipes)
            if commands := self._test_commands(recipes):
                # The tests may run in the user's checkout, where nothing is ever installed.
                if _GENERATES.search(text) and not _INSTALLS.search(text):
                    return [Declared(("make", "test"))]
                return commands
        return self._in_ci()

    def _in_ci(self) -> list[Declared]:
        """Nothing, if all that can be taken from there may be a small part of the tests."""
        commands = self._test_commands(declared.in_ci(self.project, self.folder))
        with_special = self._test_commands(
            declared.in_ci(self.project, self.folder, special_too=True)
        )
        if any(command.words == ("pytest",) for command in commands):
            return commands
        if with_special != commands:
            return []
        named_files = set()
        for command in commands:
            files = [word for word in command.words if word in self._tests]
            if not files:
                return commands
            named_files.update(files)
        if named_files == set(self._tests):
            return commands
        return []

    def _test_commands(self, commands: list[Declared]) -> list[Declared]:
        found = []
        for command in commands:
            if words := self._as_run_here(command.words):
                found.append(replace(command, words=words))
        if all("doctest" in command.words for command in found):
            return []
        kept = []
        for command in dict.fromkeys(found):
            # Whatever another pytest command selects, the plain one runs too.
            plain = replace(command, words=("pytest",))
            selects_less = command.words[0] == "pytest" and "--doctest" not in str(command.words)
            if command == plain or not selects_less or plain not in found:
                kept.append(command)
        return kept

    def _as_run_here(self, words: Words) -> Words:
        """A test command as it can run in the project's environment; empty if it is none."""
        line = _LAUNCHER.sub("", "\0".join(words))
        line = re.sub(r"\0-m(?=unittest|pytest|django|doctest|coverage)", "\0-m\0", line)
        words = tuple(_COVERAGE.sub("python\0\\g<options>", line).split("\0"))
        program = program_of(words)
        if program.endswith(".py") and program != "django-admin.py":
            words, program = ("python", *words), "python"
        if re.fullmatch(r"python[\d.]*|\$.*PYTHON.*", program):
            words, program = ("python", *words[1:]), "python"
        line = " ".join(words)
        if program in ("pytest", "py.test") or (program == "python" and "-m pytest" in line):
            while not re.search(r"py\.?test", words[0]):
                words = words[1:]
            return self._pytest_with(words[1:])
        is_test = re.search(UNITTEST_PATTERN, line) or "-m doctest" in line
        if not is_test or program not in ("python", "django-admin"):
            return ()
        if not all(self._has(word) for word in words if re.fullmatch(r"[^*]*\.py", word)):
            return ()
        # As a script, a file that only defines tests runs none of them, and exits 0.
        if words[1] in self._tests and not _STARTS_A_RUNNER.search(self._text(words[1])):
            return ()
        return _without_unknown_values(words)

    def _pytest_with(self, arguments: Words) -> Words:
        runs_doctests = "--doctest" in " ".join(arguments) + self._config
        kept = ["pytest"]
        remaining = list(_without_unknown_values(arguments))
        while remaining:
            word = remaining.pop(0)
            if word in _OPTIONS_WITH_A_VALUE and remaining:
                kept += [word, remaining.pop(0)]
            elif word == "--cov" and remaining and not remaining[0].startswith("-"):
                remaining.pop(0)
            elif word.startswith("-"):
                if self._decides_what_runs(word.partition("=")[0]):
                    kept.append(word)
            elif self._holds_tests(word) or (runs_doctests and self._has(word)):
                kept.append(word)
        return tuple(kept)

    def _decides_what_runs(self, option: str) -> bool:
        if option in _OPTIONS_WITH_A_VALUE or option.startswith("--doctest"):
            return True
        conftests = self._text("conftest.py") + self._text("tests/conftest.py")
        # The project's own, such as --runslow. One that takes a value may have lost it.
        return bool(re.search(rf"""["']{re.escape(option)}["'],\s*action=.store_true""", conftests))

    def _holds_tests(self, path: str) -> bool:
        path = posixpath.normpath(path)
        if path.endswith(".py"):
            return self._has(path)
        return path != "." and any(is_under(test, path) for test in self._tests)

    def _conventional(self) -> list[Declared]:
        uses_pytest = "pytest" in self._config + self._text("conftest.py")
        for script in _SCRIPTS:
            if script in self._files:
                return [Declared(("python", script))]
        if "manage.py" in self._files and not uses_pytest:
            return [Declared(("python", "manage.py", "test"))]
        texts = [self._text(path) for path in (*self._tests, "tests/__init__.py")]
        commands = []
        # pytest passes over this protocol, and so over the tests that it adds.
        if any(re.search(r"(?m)^def load_tests\b", text) for text in texts):
            commands.append(Declared(self._unittest()))
        if not commands or any(map(_PYTEST_STYLE.search, texts)):
            commands.insert(0, Declared(self._pytest()))
        return commands

    def _pytest(self) -> Words:
        names = [posixpath.basename(path) for path in self._tests]
        is_found = any(name.startswith("test_") or name.endswith("_test.py") for name in names)
        if re.search(r"python_files|testpaths.*\.py", self._config) or not names:
            return ("pytest",)
        # pytest does not look for unittest's conventional names.
        if is_found and "tests.py" in names:
            return ("pytest", "-o", "python_files=test_*.py *_test.py tests.py")
        if is_found:
            return ("pytest",)
        if all(name.startswith("test") for name in names):
            return ("pytest", "-o", "python_files=test*.py")
        return ("pytest", *self._tests)

    def _unittest(self) -> Words:
        folder = posixpath.commonpath([posixpath.dirname(path) for path in self._tests])
        # Discovery only enters packages.
        if folder and f"{folder}/__init__.py" not in self._files:
            return ("python", "-m", "unittest", "discover", "-s", folder)
        return ("python", "-m", "unittest")


def _without_unknown_values(words: Words) -> Words:
    """Without the words that hold a variable, and the options that those belong to."""
    kept: list[str] = []
    for word in words:
        if "$" not in word:
            kept.append(word)
        elif kept and not word.startswith("-") and kept[-1] in _OPTIONS_WITH_A_VALUE:
            kept.pop()
    return tuple(kept)
