"""Which files decide whether tests pass, as opposed to being tested.

Each framework names its own files. This module puts those names together, and ranks the kinds.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from fnmatch import translate
from functools import cache
from typing import Final, Literal

from relay.documents.globs import is_under
from relay.state.survey import TEST_FOLDERS, is_artefact
from relay.testing.frameworks import all_frameworks

FileKind = Literal["test", "support", "settings", "mixed", "build"]

TEST: Final = "test"
# Fixtures, snapshots, data and helpers.
SUPPORT: Final = "support"
# Whatever configures or starts the runner.
SETTINGS: Final = "settings"
# A file that holds versions and dependencies beside the runner's settings.
MIXED: Final = "mixed"
# A Makefile or the like, which lists the product's sources beside the rules for the tests.
BUILD: Final = "build"

_TEST_FOLDER = re.compile(
    r"(?i)(unit|integration|functional|android)?[_-]?tests?|.*\.tests|testsuite"
)


def is_test_file(path: str) -> bool:
    """Whether runners take the file, by its name, for one that holds tests."""
    patterns = _patterns()
    name = path.rpartition("/")[2]
    return bool(patterns.test_name.fullmatch(name) or patterns.test_path.match(path))


def is_in_a_test_folder(path: str) -> bool:
    return bool(outermost_test_folder(path)) or path.startswith("t/")


def outermost_test_folder(path: str) -> str:
    """Empty if the file is in none."""
    folders = path.split("/")[:-1]
    for depth, name in enumerate(folders, 1):
        if _is_test_folder(name):
            return "/".join(folders[:depth])
    return ""


@cache
def _is_test_folder(name: str) -> bool:
    return name in _patterns().support_folders or bool(_TEST_FOLDER.fullmatch(name))


def is_in_a_dependency(path: str) -> bool:
    return any(is_artefact(folder) for folder in path.split("/")[:-1])


@dataclass(frozen=True)
class Protection:
    """The rule for which of a project's files the gate protects, and as what.

    `scripts` are files that test commands name; `named` are those that acceptances name. Three
    sets overrule a file's name: `tests`, `product`, and `with_tests_inside`, which are both.
    """

    scripts: frozenset[str] = frozenset()
    named: tuple[str, ...] = ()
    tests: frozenset[str] = frozenset()
    product: frozenset[str] = frozenset()
    with_tests_inside: frozenset[str] = frozenset()

    def kind(self, path: str) -> FileKind | None:
        """None for a file that is not protected, such as the code under test."""
        if path in self.with_tests_inside:
            return MIXED
        if path in self.product:
            return None
        if is_test_file(path) or path in self.tests:
            return TEST
        patterns = _patterns()
        name = path.rpartition("/")[2]
        if name in patterns.build_names:
            return BUILD
        if is_in_a_test_folder(path) and name not in patterns.settings_among_tests:
            return SUPPORT
        if name in patterns.mixed_names:
            return MIXED
        if patterns.settings_name.match(name) or patterns.settings_path.match(path):
            return SETTINGS
        if path in self.scripts:
            return SETTINGS
        if patterns.support_name.match(name) or any(is_under(path, named) for named in self.named):
            return SUPPORT
        return None


class _Patterns:
    """All frameworks' names for files, merged so that classifying a path takes few matches."""

    def __init__(self) -> None:
        frameworks = all_frameworks().values()
        self.support_folders = {*TEST_FOLDERS, "test_data", "test-data"}
        self.settings_among_tests: set[str] = set()
        self.mixed_names: set[str] = set()
        self.build_names: set[str] = set()
        support_globs: list[str] = []
        settings_globs: list[str] = []
        for framework in frameworks:
            self.support_folders.update(framework.SUPPORT_FOLDERS)
            self.settings_among_tests.update(framework.SETTINGS_AMONG_TESTS)
            self.mixed_names.update(framework.MIXED_NAMES)
            self.build_names.update(framework.BUILD_FILES)
            support_globs += framework.SUPPORT_NAMES
            settings_globs += framework.SETTINGS_NAMES
        self.support_name = _any_of(map(translate, support_globs))
        self.settings_name = _any_of(map(translate, settings_globs))
        self.settings_path = _any_of(framework.SETTINGS_PATH_PATTERN for framework in frameworks)
        self.test_name = _any_of(framework.TEST_NAME_PATTERN for framework in frameworks)
        self.test_path = _any_of(framework.TEST_PATH_PATTERN for framework in frameworks)


@cache
def _patterns() -> _Patterns:
    return _Patterns()


def _any_of(patterns: Iterable[str]) -> re.Pattern[str]:
    matches_nothing = "(?!)"
    return re.compile("|".join(pattern for pattern in patterns if pattern) or matches_nothing)
