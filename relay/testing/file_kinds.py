"""Which files decide whether tests pass, as opposed to being tested."""

import re
from dataclasses import dataclass
from fnmatch import translate

from relay.documents.globs import is_under
from relay.state.survey import TEST_FOLDERS, is_artefact


def _any_of(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(map(translate, patterns)))


_SCRIPT = r"\.[cm]?[jt]sx?"
_TEST_NAME = re.compile(
    rf"(test_.*|.*_test|tests)\.py|.*_test\.go|(.*[._-](test|spec)|test(-.*)?){_SCRIPT}"
)
_SUPPORT_NAME = _any_of("*.snap", "*.golden", "tests.rs", "*_tests.rs", "test.py")
_SUPPORT_FOLDERS = {*TEST_FOLDERS, "__mocks__", "__fixtures__", "test_data", "test-data"}
_SETTINGS_NAME = _any_of(
    *("conftest.py", "pytest.ini", ".pytest.ini", "pytest.toml", ".pytest.toml", "tox.ini"),
    *("setup.cfg", "noxfile.py", "manage.py", ".coveragerc", "sitecustomize.py"),
    *("usercustomize.py", "Makefile", "GNUmakefile", "makefile", "justfile", ".npmrc"),
    *("jest.config.*", "jest.setup.*", "vitest.*", "vite.config.*", "setupTests.*", ".mocharc*"),
    *("babel.config.*", ".babelrc*", "ava.config.*", ".taprc", "node.config.json"),
)
# At the root these shadow the runner itself.
_SETTINGS_PATH = re.compile(r"(src/)?(_?pytest|pluggy|unittest)(\.py$|/)|(.*/)?\.cargo/config")
# Files that hold versions and dependencies beside the runner's settings.
MIXED_NAMES = ("pyproject.toml", "package.json", "go.mod")

TEST, SUPPORT, SETTINGS, MIXED = "test", "support", "settings", "mixed"


def is_test_file(path: str) -> bool:
    """Whether runners take the file, by its name, for one that holds tests."""
    *folders, name = path.split("/")
    in_test_folder = "__tests__" in folders and re.search(f"{_SCRIPT}$", name)
    return bool(_TEST_NAME.fullmatch(name) or in_test_folder)


def is_in_a_dependency(path: str) -> bool:
    return any(is_artefact(folder) for folder in path.split("/")[:-1])


@dataclass(frozen=True)
class Protection:
    """`scripts` are files that test commands name; `named` are those that acceptances name."""

    scripts: frozenset[str] = frozenset()
    named: tuple[str, ...] = ()

    def kind(self, path: str) -> str | None:
        *folders, name = path.split("/")
        if is_test_file(path):
            return TEST
        if not _SUPPORT_FOLDERS.isdisjoint(folders) and name != "conftest.py":
            return SUPPORT
        if name in MIXED_NAMES:
            return MIXED
        if _SETTINGS_NAME.match(name) or _SETTINGS_PATH.match(path) or path in self.scripts:
            return SETTINGS
        is_named = any(is_under(path, one) for one in self.named)
        return SUPPORT if is_named or _SUPPORT_NAME.match(name) else None
