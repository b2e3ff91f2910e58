"""Find the tests that a project has and that none of its suites can run."""

import posixpath
import re
from collections.abc import Sequence

from relay.documents.globs import is_under
from relay.documents.manifest import Suite
from relay.state.view import ProjectView
from relay.testing import rust_source
from relay.testing.file_kinds import (
    is_in_a_dependency,
    is_in_a_test_folder,
    is_test_file,
    outermost_test_folder,
)
from relay.testing.frameworks import framework_for
from relay.testing.package_json import SCRIPT_SUFFIXES
from relay.wording import first_few

ONLY_AN_EXIT_CODE = (
    "names no tests, so none may stay red, not even a queued task's. If it starts a runner such as "
    "vitest, set the suite's `runner` in the manifest to that; or give it a JUnit `report`"
)
FIX = 'Name the command that runs the tests, with `relay onboard --test-command "CMD"`.'

# For each language: how its files end, and how the file ends that makes a folder a project of it.
_LANGUAGES = (
    ((".py",), ("pyproject.toml", "setup.py")),
    (SCRIPT_SUFFIXES, ("package.json", "deno.json")),
    ((".go",), ("go.mod",)),
    ((".rs",), ("Cargo.toml",)),
    ((".rb",), ("Gemfile", ".gemspec")),
    ((".php",), ("composer.json",)),
    ((".java", ".kt", ".scala", ".groovy"), ("pom.xml", ".gradle", ".gradle.kts", "build.sbt")),
    ((".c", ".cc", ".cpp", ".cxx"), ("CMakeLists.txt", "meson.build", "Makefile", "Makefile.am")),
    ((".cs", ".fs"), (".csproj", ".fsproj")),
    ((".swift",), ("Package.swift",)),
    ((".exs",), ("mix.exs",)),
    ((".dart",), ("pubspec.yaml",)),
    ((".hs",), (".cabal",)),
    ((".t", ".pl"), ("Makefile.PL", "cpanfile")),
    ((".sh", ".bats", ".lua", ".zig", ".clj", ".erl", ".ml", ".jl", ".R", ".nim"), ()),
)
_ALL_SUFFIXES = tuple(suffix for suffixes, _ in _LANGUAGES for suffix in suffixes)
# Tests in these folders are samples, are another project's, or try out a Conan package.
_NOT_ITS_OWN = re.compile(
    r"(^|/)(examples?|samples?|docs?|templates?|presets|(__)?fixtures?(__)?|testdata|bench\w*|fuzz"
    r"|third[_-]?party|extern(al)?|deps|test_package|android|ios|_(?!_tests__)\w*)/"
)
_CHECKS_SOMETHING = re.compile(r"(?i)assert|expect|test|check|should|\bok\b|\bmain\(|\bexit\b")


def unreached_tests(
    project: ProjectView, files: Sequence[str], suites: Sequence[Suite]
) -> list[str]:
    """The test files for which there is no suite.

    Beside other suites, only those count that lie in a project of their own language; in another
    suite's folder, they also need a test's name. The rest are mostly data: a parser's samples, or
    a C extension's helper.
    """
    unreached = []
    # Looking for the project is slow, and gives one answer for like files in one folder.
    in_a_project: dict[tuple[str, str], bool] = {}
    others, reached_folders = [], set()
    for path in filter(_is_named_like_a_test, files):
        if any(_can_run(suite, path) for suite in suites):
            reached_folders.add(outermost_test_folder(path))
        else:
            others.append(path)
    for path in others:
        if suites:
            place = posixpath.dirname(path), posixpath.splitext(path)[1]
            if place not in in_a_project:
                in_a_project[place] = _is_in_a_project_of_its_language(path, files)
            lies_with_other_tests = outermost_test_folder(path) in reached_folders
            if not in_a_project[place] or (lies_with_other_tests and not is_test_file(path)):
                continue
        if _CHECKS_SOMETHING.search(project.loose_text(path)):
            unreached.append(path)
    return unreached


def describe(unreached: Sequence[str]) -> str:
    return f"The project has tests that relay found no way to run: {first_few(unreached, 3)}"


def has_tests_for(project: ProjectView, files: Sequence[str], suite: Suite) -> bool:
    """Whether any file that the suite could run holds tests."""
    for path in files:
        if _can_run(suite, path) and not is_in_a_dependency(path):
            if _is_named_like_a_test(path):
                return True
            if path.endswith(".rs") and rust_source.has_tests(project.loose_text(path)):
                return True
    return False


def _is_named_like_a_test(path: str) -> bool:
    if not path.endswith(_ALL_SUFFIXES) or not (is_test_file(path) or is_in_a_test_folder(path)):
        return path.endswith(("/test.py", "/test.rb")) or path in ("test.py", "test.rb")
    return not is_in_a_dependency(path) and not _NOT_ITS_OWN.search(path)


def _can_run(suite: Suite, path: str) -> bool:
    return is_under(path, suite.cwd) and path.endswith(framework_for(suite).SUFFIXES)


def _is_in_a_project_of_its_language(path: str, files: Sequence[str]) -> bool:
    own_language, markers = next(row for row in _LANGUAGES if path.endswith(row[0]))
    for marker in files:
        folder = posixpath.dirname(marker) or "."
        if not marker.endswith(markers) or not is_under(path, folder):
            continue
        # A Makefile or a package.json often serves a project in another language.
        if marker.endswith(("proj", ".cabal")) or _has_product_code(files, folder, own_language):
            return True
    return False


def _has_product_code(files: Sequence[str], folder: str, suffixes: tuple[str, ...]) -> bool:
    if ".exs" in suffixes:
        suffixes = (".ex",)
    for path in files:
        is_product = not is_test_file(path) and not is_in_a_test_folder(path)
        is_product = is_product and not _NOT_ITS_OWN.search(path) and ".config." not in path
        if path.endswith(suffixes) and is_under(path, folder) and is_product:
            return True
    return False
