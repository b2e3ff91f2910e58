"""What relay knows of a package manager."""

import json
import posixpath
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

from relay.caching import cached_property
from relay.state.view import ProjectView
from relay.testing.declared import table_in
from relay.testing.project_folders import path_in
from relay.testing.shell_words import Words
from relay.workspace import files

LISTS_DEPENDENCIES = re.compile(
    r"(^|/)(package\.json|pyproject\.toml|Gemfile|composer\.json)$"
    r"|requirements.*\.txt$|[.-]lock(b|\.json|\.yaml)?$"
)


class Place(NamedTuple):
    """The top of a checkout, and the environment in which a manager runs there."""

    top: Path
    env: Mapping[str, str]


@dataclass(frozen=True)
class Manager(ABC):
    """The dependencies that one folder of a tree declares, and how to install them.

    `tree` is the whole repository, and `all_files` lists it.
    """

    tree: ProjectView
    folder: str
    all_files: Callable[[], list[str]]

    # The names of the folder that it fills, and of the files in which it pins versions.
    INSTALLS_INTO: ClassVar[tuple[str, ...]]
    LOCK_FILES: ClassVar[tuple[str, ...]] = ()

    @abstractmethod
    def declared(self) -> dict[str, str]:
        """Each dependency that the project names itself, with the versions that it accepts."""

    @abstractmethod
    def is_installed(self, place: Place) -> bool:
        """Whether a checkout has what the tree declares and pins."""

    @abstractmethod
    def command(self, place: Place, changed: Collection[str] | None = None) -> Words:
        """What installs them, when run in the folder. `changed` may narrow that to some names."""

    def removal(self, place: Place, earlier: "Manager") -> Words:
        """What uninstalls the dependencies that are no longer declared, unless `command` does."""
        return ()

    def undeclared(self, place: Place, modules: Collection[str]) -> dict[str, str]:
        """Return the package of each Python module that is installed, and that no list brings."""
        return {}

    @property
    def main_list(self) -> str:
        """The file that lists the Python packages which the product needs; empty if none does."""
        return ""

    def other_settings(self) -> object:
        """What else, beside `declared` and the lock files, changes the result of an install."""
        return None

    def installs_inside(self, place: Place) -> bool:
        """Whether the command would leave all that lies outside a checkout alone."""
        return True

    @property
    def package_folders(self) -> list[str]:
        """Where it may install."""
        return [self.path(name) for name in self.INSTALLS_INTO]

    @property
    def key(self) -> str:
        return f"{type(self).__name__} {self.folder}"

    @property
    def lock_files(self) -> list[str]:
        return [self.path(name) for name in self.LOCK_FILES]

    @property
    def lists(self) -> list[str]:
        """The files in its folder and below that name dependencies, lock files included."""
        named = filter(LISTS_DEPENDENCIES.search, self.all_files())
        below = [path for path in named if Path(path).is_relative_to(self.folder)]
        return list(dict.fromkeys((*below, *self.lock_files)))

    @cached_property
    def digest(self) -> str:
        """Changes with the result of an install, and not with a script or a description."""
        locks = [(self.tree.raw(path) or b"").split() for path in self.lock_files]
        return files.digest(sorted(self.declared().items()), locks, self.other_settings())

    def path(self, name: str) -> str:
        return posixpath.normpath(path_in(self.folder, name))

    def has(self, name: str) -> bool:
        return self.tree.tree.is_file(self.path(name))

    def json_of(self, name: str) -> dict[str, Any]:
        return as_table(self.tree.raw(self.path(name)))


def as_table(content: bytes | None) -> dict[str, Any]:
    """A JSON object; empty if there is none that can be read. The installer will say why."""
    try:
        return table_in(json.loads(content or b""))
    except ValueError:
        return {}
