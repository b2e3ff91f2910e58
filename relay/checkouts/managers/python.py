"""pip, uv and Poetry."""

import os
import posixpath
import re
from collections.abc import Collection
from pathlib import Path
from typing import TYPE_CHECKING, Any

from relay.caching import cached_property
from relay.checkouts.managers.base import Manager, Place
from relay.checkouts.managers.requirements import (
    needed_by_nothing,
    parse_requirements,
    plain_name,
    undeclared_providers,
    unmet_requirements,
)
from relay.testing import declared, virtual_environments
from relay.testing.declared import table_in
from relay.testing.shell_words import Words
from relay.workspace import files, process

if TYPE_CHECKING:
    from packaging.requirements import Requirement

# The extras and groups that tests need, as opposed to those for docs or for production.
_FOR_TESTS = ("dev", "develop", "development", "test", "tests", "testing")
_REQUIREMENTS_FILE = re.compile(
    rf"((({'|'.join(_FOR_TESTS)}|base|common|local)|requirements)[-_./]){{1,3}}txt"
)
_INCLUDES_ANOTHER = re.compile(r"(?:-r|--requirement)[ =]*(\S+)")
_LIST = re.compile(r"requirements.*\.(txt|in)$|pyproject\.toml$")
_OTHER_TOOLS_LOCK = re.compile(r"(requirements[^/]*|pdm)\.lock$|pylock[^/]*\.toml$")
_UNREAD_LIST = re.compile(r"(^|/)(Pipfile|pixi\.toml|[^/]*(environment|conda)[^/]*\.ya?ml)$")
_SETUP_FILE = re.compile(r"(^|/)setup\.(py|cfg)$")
_LOCKED_PACKAGE = re.compile(r'\[\[package\]\]\s+name = "([^"]+)"\s+version = "([^"]+)"')


class _Python(Manager):
    """What the three have in common: the standard lists in pyproject.toml, and site-packages."""

    INSTALLS_INTO = virtual_environments.NAMES

    def declared(self) -> dict[str, str]:
        found: dict[str, str] = {}
        for one in self._requirements():
            found[plain_name(one.name)] = f"{found.get(plain_name(one.name), '')} {one}".strip()
        return found

    def is_installed(self, place: Place) -> bool:
        installed, locked = self._installed(place), self._locked()
        # A lock file also lists the packages of other platforms, which are not installed.
        if any(name in locked and installed[name] not in locked[name] for name in installed):
            return False
        return not unmet_requirements(self._requirements(), installed)

    def removal(self, place: Place, earlier: Manager) -> Words:
        """One that only an extra of another package needs comes back with the next install."""
        assert isinstance(earlier, _Python)
        dropped = earlier.declared().keys() - self._names_mentioned()
        dropped |= earlier._locked().keys() - self._locked().keys()
        if not dropped or (venv := self._environment(place)) is None:
            return ()
        if not (names := needed_by_nothing(dropped, venv, but=self._own_name)):
            return ()
        pip = self._pip(place)
        return (*pip, "uninstall", *([] if pip[0] == "uv" else ["--yes"]), *names)

    def undeclared(self, place: Place, modules: Collection[str]) -> dict[str, str]:
        # Every word of every list, since a package is in doubt wherever one names it.
        paths = self.all_files()
        locks = map(self.tree.loose_text, filter(_OTHER_TOOLS_LOCK.search, paths))
        text = "\n".join((self._text_of_lists(paths), *locks))
        named = {*re.findall(r"[\w.-]+(?: *\[[\w ,.-]*\])?", text), *self._locked()}
        unnamed = [one for one in modules if plain_name(one) not in map(plain_name, named)]
        if not unnamed or not self.main_list or self._has_an_unread_list():
            return {}
        if (venv := self._environment(place)) is None:
            return {}
        installed = self._installed(place)
        unmet = unmet_requirements(self._requirements(), installed)
        if any(plain_name(one.name) not in installed for one in unmet):
            return {}  # What that one requires is unknown.
        declared = [*self._requirements(), *parse_requirements(named)]
        return undeclared_providers(unnamed, declared, venv, but=self._own_name)

    @property
    def main_list(self) -> str:
        has_one = "project" in self._pyproject or self._poetry_settings
        return self.path("pyproject.toml") if has_one else ""

    def installs_inside(self, place: Place) -> bool:
        venv = self._environment(place)
        return venv is not None and venv.is_relative_to(place.top)

    def _requirements(self) -> "list[Requirement]":
        return self._in_pyproject

    @cached_property
    def _pyproject(self) -> dict[str, Any]:
        return declared.toml_table(self.tree, self.path("pyproject.toml"))

    @cached_property
    def _in_pyproject(self) -> "list[Requirement]":
        return _listed_in(self._pyproject)

    @property
    def _poetry_settings(self) -> dict[str, Any]:
        return table_in(self._pyproject, "tool", "poetry")

    @property
    def _own_name(self) -> str:
        return str((table_in(self._pyproject, "project") or self._poetry_settings).get("name"))

    def _has_an_unread_list(self) -> bool:
        """Whether the repository declares packages in a way that relay does not understand."""
        paths = self.all_files()
        setup = "".join(map(self.tree.loose_text, filter(_SETUP_FILE.search, paths)))
        return bool(
            any(map(_UNREAD_LIST.search, paths))
            or re.search(r"(install|extras)[_-]require", setup)
            or "dependencies" in str(table_in(self._pyproject, "project").get("dynamic"))
            # Only its lock file tells what the extras in Poetry's own tables bring.
            or (self._poetry_settings and not self.lock_files)
        )

    def _pip(self, place: Place) -> Words:
        venv = self._environment(place)
        if venv is None:
            return ("python", "-m", "pip")
        path = (
            os.path.relpath(venv, place.top / self.folder)
            if venv.is_relative_to(place.top)
            else venv
        )
        python = Path(path, process.VENV_PROGRAMS, "python").as_posix()
        if "pip" in self._installed(place):
            return (python, "-m", "pip")
        # uv makes environments that have no pip.
        is_of_uv = b"\nuv = " in (files.read_bytes(venv / "pyvenv.cfg") or b"")
        return ("uv", "pip") if is_of_uv else ("pip", "--python", python)

    def _files_nearby(self) -> list[str]:
        """Those of its folder and of `requirements/`, where lists of dependencies are kept."""
        return [*self.tree.names_in(self.folder), *self.tree.names_in(self.path("requirements"))]

    def _names_mentioned(self) -> set[str]:
        """Every word of the lists, so also of the extras and groups that tests do not need."""
        text = self._text_of_lists(self._files_nearby())
        return {*self.declared(), *map(plain_name, re.findall(r"[\w.-]+", text))}

    def _text_of_lists(self, paths: list[str]) -> str:
        """Return the text of the lists among some files, without comments."""
        return re.sub("#.*", "", "\n".join(map(self.tree.loose_text, filter(_LIST.search, paths))))

    def _locked(self) -> dict[str, set[str]]:
        """The versions of each package in the lock file."""
        locked: dict[str, set[str]] = {}
        for path in self.lock_files:
            for name, version in _LOCKED_PACKAGE.findall(self.tree.loose_text(path)):
                locked.setdefault(plain_name(name), set()).add(version)
        return locked

    def _extras(self) -> list[str]:
        return _for_tests(table_in(self._pyproject, "project", "optional-dependencies"))

    def _environment(self, place: Place) -> Path | None:
        return virtual_environments.find(place.top, self.folder, place.env)

    def _installed(self, place: Place) -> dict[str, str]:
        """The version of each package, by the name of its record."""
        venv = self._environment(place)
        installed: dict[str, str] = {}
        for site in virtual_environments.site_folders(venv) if venv else ():
            for record in (*site.glob("*.dist-info"), *site.glob("*.egg-info")):
                name, _, rest = record.stem.partition("-")
                installed.setdefault(plain_name(name), rest.partition("-")[0])
        return installed


class Uv(_Python):
    LOCK_FILES = ("uv.lock",)

    @cached_property
    def members(self) -> list[str]:
        """The other folders of its workspace."""
        if not table_in(self._pyproject, "tool", "uv", "workspace"):
            return []
        lock = self.tree.loose_text(self.path("uv.lock"))
        folders = re.findall(r'(?m)^source = \{ (?:editable|virtual) = "(\w.*)" \}', lock)
        return [self.path(folder) for folder in folders]

    def installs_inside(self, place: Place) -> bool:
        return True  # It makes .venv, whatever environment is active.

    def command(self, place: Place, changed: Collection[str] | None = None) -> Words:
        # Or it would remove what the user has installed by hand.
        words = ["uv", "sync", "--inexact"]
        if table_in(self._pyproject, "tool", "uv", "workspace"):
            words.append("--all-packages")
        groups = _for_tests(table_in(self._pyproject, "dependency-groups"))
        words += [f"--group={group}" for group in groups if group != "dev"]
        return (*words, *(f"--extra={extra}" for extra in self._extras()))

    def _requirements(self) -> "list[Requirement]":
        requirements = list(self._in_pyproject)
        for member in self.members:
            requirements += _listed_in(declared.toml_table(self.tree, f"{member}/pyproject.toml"))
        return requirements


class Poetry(_Python):
    LOCK_FILES = ("poetry.lock",)

    def command(self, place: Place, changed: Collection[str] | None = None) -> Words:
        return ("poetry", "install", *(f"--extras={extra}" for extra in self._extras()))

    def other_settings(self) -> list[object]:
        """All that its lock file must agree with. A stale one makes every install fail."""
        settings = self._poetry_settings
        return [
            *map(settings.get, ("dependencies", "dev-dependencies", "group", "extras", "source")),
            table_in(self._pyproject, "project", "optional-dependencies"),
            table_in(self._pyproject, "dependency-groups"),
        ]

    def _requirements(self) -> "list[Requirement]":
        """Its own tables give versions in a form of their own, and the lock file pins them."""
        settings = self._poetry_settings
        tables = [table_in(settings, "dependencies"), table_in(settings, "dev-dependencies")]
        for group in _for_tests(table_in(settings, "group")):
            tables.append(table_in(settings, "group", group, "dependencies"))
        names = [
            name for table in tables for name in table if not table_in(table, name).get("optional")
        ]
        return [
            *self._in_pyproject,
            *parse_requirements(name for name in names if name != "python"),
        ]


class Pip(_Python):
    """Also any other tool whose projects list their dependencies in the standard places."""

    @cached_property
    def requirements_files(self) -> list[str]:
        """From its own folder."""
        paths = self._files_nearby()
        names = [os.path.relpath(path, self.folder).replace(os.sep, "/") for path in paths]
        return [
            name for name in names if "requirements" in name and _REQUIREMENTS_FILE.fullmatch(name)
        ]

    @property
    def main_list(self) -> str:
        for_tests = re.compile("|".join((*_FOR_TESTS, "local")))
        names = [name for name in self.requirements_files if not for_tests.search(name)]
        if names and "dependencies" not in table_in(self._pyproject, "project"):
            return self.path(names[0])
        return super().main_list

    def other_settings(self) -> list[str]:
        """Some lines name no package, such as a path or a URL."""
        return self._lines

    def command(self, place: Place, changed: Collection[str] | None = None) -> Words:
        if changed is None:
            # pip leaves alone what is there, but would fetch a URL anew.
            unmet = unmet_requirements(self._in_pyproject, self._installed(place))
            wanted = [one for one in self._in_pyproject if not one.url or one in unmet]
        else:
            wanted = [one for one in self._in_pyproject if plain_name(one.name) in changed]
        arguments = [word for name in self.requirements_files for word in ("-r", name)]
        arguments += map(str, wanted)
        return (*self._pip(place), "install", *arguments) if arguments else ()

    def arguments_for_everything(self) -> Words:
        """Return what `pip install` needs in an empty environment, with the project itself."""
        words = [word for name in self.requirements_files for word in ("-r", name)]
        if "build-system" not in self._pyproject and not self.has("setup.py"):
            return (*words, *map(str, self._in_pyproject))
        extras = ",".join(self._extras())
        groups = _for_tests(table_in(self._pyproject, "dependency-groups"))
        words += ["--editable", f".[{extras}]" if extras else "."]
        return (*words, *(f"--group={group}" for group in groups))

    def _requirements(self) -> "list[Requirement]":
        # A hash or another option may follow on the line.
        return [
            *self._in_pyproject,
            *parse_requirements(line.partition(" --")[0] for line in self._lines),
        ]

    @cached_property
    def _lines(self) -> list[str]:
        """Those of the requirements files and of the files that they include, without comments."""
        paths, lines = [self.path(name) for name in self.requirements_files], []
        for path in paths:  # It grows meanwhile.
            text = re.sub(r"\\\r?\n", " ", self.tree.loose_text(path))
            for line in filter(
                None, map(str.strip, re.sub(r"(?m)(^|\s)#.*", "", text).split("\n"))
            ):
                lines.append(line)
                if included := _INCLUDES_ANOTHER.match(line):
                    other = self.tree.inside(posixpath.join(posixpath.dirname(path), included[1]))
                    if other and other not in paths:
                        paths.append(other)
        return lines


def _listed_in(pyproject: dict[str, Any]) -> "list[Requirement]":
    project = table_in(pyproject, "project")
    lists = [project.get("dependencies"), table_in(pyproject, "tool", "uv").get("dev-dependencies")]
    for table in (
        table_in(project, "optional-dependencies"),
        table_in(pyproject, "dependency-groups"),
    ):
        lists += [table[name] for name in _for_tests(table)]
    requirements = parse_requirements(
        line for one in lists if isinstance(one, list) for line in one
    )
    # An extra may name the project itself, to take in another extra.
    return [
        one for one in requirements if plain_name(one.name) != plain_name(str(project.get("name")))
    ]


def _for_tests(table: dict[str, Any]) -> list[str]:
    return [name for name in table if name in _FOR_TESTS]
