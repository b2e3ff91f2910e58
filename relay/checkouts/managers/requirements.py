"""Python's requirement lines, and how they stand to the packages of a virtual environment."""

import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from relay.testing import virtual_environments

if TYPE_CHECKING:
    from packaging.requirements import Requirement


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
    """Those of some packages that are installed, and that none of the others needs.

    What the package `but` needs does not count, since the project's own record is out of date.
    """
    from importlib.metadata import distributions

    needs = {}
    for package in distributions(path=list(map(str, virtual_environments.site_folders(venv)))):
        required = filter(_applies, parse_requirements(package.requires or ()))
        needs[plain_name(package.name or "")] = {plain_name(one.name) for one in required}
    needs.pop(plain_name(but), None)
    unneeded = names & needs.keys()
    while needed := unneeded & set().union(*(needs[name] for name in needs.keys() - unneeded)):
        unneeded -= needed
    return sorted(unneeded)


def _applies(requirement: "Requirement") -> bool:
    return requirement.marker is None or requirement.marker.evaluate({"extra": ""})
