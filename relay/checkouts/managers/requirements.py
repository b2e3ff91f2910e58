"""Python's requirement lines, and how they stand to the packages of a virtual environment."""

import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from relay.testing import virtual_environments

if TYPE_CHECKING:
    from importlib.metadata import Distribution

    from packaging.requirements import Requirement

# A new environment may come with these.
_SEEDED = ("pip", "setuptools", "wheel")


def plain_name(name: str) -> str:
    """A package's name as indexes compare it."""
    return re.sub(r"[-_.]+", "-", name).lower()


def parse_requirements(lines: Iterable[object]) -> "list[Requirement]":
    """Those lines that name a package. The installer will complain of any that is malformed."""
    from packaging.requirements import InvalidRequirement, Requirement

    requirements = []
    for line in lines:
        with suppress(InvalidRequirement):
            requirements.append(Requirement(str(line)))
    return requirements


def unmet_requirements(
    requirements: "list[Requirement]", installed: dict[str, str]
) -> "list[Requirement]":
    """Markers are judged for relay's own Python, so at worst the installer is asked in vain."""
    unmet = []
    for one in filter(_applies, requirements):
        version = installed.get(plain_name(one.name))
        if version is None or (version and not one.specifier.contains(version, True)):
            unmet.append(one)
    return unmet


def needed_by_nothing(names: set[str], venv: Path, *, but: str) -> list[str]:
    """Those of some packages that are installed, and that none of the others needs."""
    needs = {}
    for name, package in _packages_in(venv, but).items():
        required = filter(_applies, parse_requirements(package.requires or ()))
        needs[name] = {plain_name(one.name) for one in required}
    unneeded = names & needs.keys()
    while needed := unneeded & set().union(*(needs[name] for name in needs.keys() - unneeded)):
        unneeded -= needed
    return sorted(unneeded)


def undeclared_providers(
    modules: Iterable[str], declared: "list[Requirement]", venv: Path, *, but: str
) -> dict[str, str]:
    """Return the installed package of each module that the declared packages do not bring."""
    packages = _packages_in(venv, but)
    # A list may give these by a path or a URL, without their names.
    direct = [name for name, package in packages.items() if package.read_text("direct_url.json")]
    brought = _brought_by([*declared, *parse_requirements((*direct, *_SEEDED))], packages)
    records = {name: f"\n{package.read_text('RECORD')}" for name, package in packages.items()}
    found = {}
    for module in sorted(modules):
        its_files = re.compile(rf"\n{module}[/.]")
        providers = [name for name, record in records.items() if its_files.search(record)]
        if providers and brought.isdisjoint(providers):
            found[module] = min(providers)
    return found


def _brought_by(requirements: "list[Requirement]", packages: "dict[str, Distribution]") -> set[str]:
    """Return the names of some packages and of all that they require, on any platform."""
    pending, seen = list(requirements), set[tuple[str, frozenset[str]]]()
    while pending:
        wanted = pending.pop()
        name, extras = plain_name(wanted.name), frozenset(map(plain_name, wanted.extras))
        if name in packages and (name, extras) not in seen:
            seen.add((name, extras))
            for needed in parse_requirements(packages[name].requires or ()):
                only_with = re.findall(r'extra == "(.*?)"', str(needed.marker))
                if not only_with or extras.intersection(map(plain_name, only_with)):
                    pending.append(needed)
    return {name for name, _ in seen}


def _packages_in(venv: Path, but: str) -> "dict[str, Distribution]":
    """Return what is installed, by name, `but` for the project, whose record may be out of date."""
    from importlib.metadata import distributions

    packages: dict[str, Distribution] = {}
    for package in distributions(path=list(map(str, virtual_environments.site_folders(venv)))):
        packages.setdefault(plain_name(package.name or ""), package)
    packages.pop(plain_name(but), None)
    return packages


def _applies(requirement: "Requirement") -> bool:
    return requirement.marker is None or requirement.marker.evaluate({"extra": ""})
