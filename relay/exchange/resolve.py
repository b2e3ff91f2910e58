"""Work out which versions a package needs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from relay.errors import Refused
from relay.exchange.manifest import Json, Package, version_key
from relay.exchange.store import Store

_MOST_DEPTH = 100


class Requirement(NamedTuple):
    """A version of some package, and who needs it, in words for a message."""

    version: str
    needed_by: str


def resolve(
    store: Store, wanted: Sequence[Json], preferred: Mapping[str, str], parent: str = ""
) -> list[Package]:
    """Dependencies before their dependants. An unpinned one takes its `preferred` version.

    `parent` is the reference of the package that wants them, if a package does.
    """
    ancestors = (parent,) if parent else ()
    attempt = _Attempt(store, preferred)
    try:
        for dependency in wanted:
            attempt.visit(dependency, ancestors)
    except _LatePin as pin:
        preferred = {**preferred, pin.package_id: pin.version}
    else:
        return list(attempt.chosen.values())
    return resolve(store, wanted, preferred, parent)


def conflict(package_id: str, first: Requirement, second: Requirement) -> Refused:
    return Refused(
        f"Version conflict: {first.needed_by} needs {package_id}@{first.version}, "
        f"but {second.needed_by} needs {package_id}@{second.version}.",
        "A workspace holds one version of each package. Choose versions that agree.",
    )


class _LatePin(Exception):
    """A pin contradicts a version that was chosen freely, so the choosing must start again."""

    def __init__(self, package_id: str, version: str) -> None:
        super().__init__(package_id, version)
        self.package_id = package_id
        self.version = version


@dataclass
class _Attempt:
    """One depth-first walk of the dependencies, with what it has chosen so far, by id."""

    store: Store
    preferred: Mapping[str, str]
    chosen: dict[str, Package] = field(default_factory=dict)
    needed_by: dict[str, str] = field(default_factory=dict)
    pinned: set[str] = field(default_factory=set)

    def visit(self, dependency: Json, ancestors: tuple[str, ...]) -> None:
        package_id = dependency["id"]
        needed_by = ancestors[-1] if ancestors else "you"
        _require_no_cycle(package_id, ancestors)

        package = self._choose(package_id, dependency.get("version"), needed_by)
        if dependency.get("digest", package.digest) != package.digest:
            raise Refused(
                f"{package.reference} does not have the digest that {needed_by} expects.",
                "The store's copy has changed or is another store's. Do not use it.",
            )
        if package_id in self.chosen:
            return

        for child in package.manifest["deps"]:
            self.visit(child, (*ancestors, package.reference))
        self.chosen[package_id] = package
        self.needed_by[package_id] = needed_by

    def _choose(self, package_id: str, version: str | None, needed_by: str) -> Package:
        package = self.chosen.get(package_id)
        if package is None:
            package = self.store.get(package_id, version or self.preferred.get(package_id))
        if not version:
            return package

        if version_key(version) != version_key(package.version):
            if package_id not in self.pinned and self.preferred.get(package_id) != version:
                raise _LatePin(package_id, version)
            earlier = Requirement(package.version, self.needed_by[package_id])
            raise conflict(package_id, earlier, Requirement(version, needed_by))
        self.pinned.add(package_id)
        return package


def _require_no_cycle(package_id: str, ancestors: tuple[str, ...]) -> None:
    ancestor_ids = [reference.partition("@")[0] for reference in ancestors]
    if package_id in ancestor_ids or len(ancestors) > _MOST_DEPTH:
        chain = " → ".join([*ancestors, package_id][-12:])
        raise Refused(f"The dependencies form a cycle: {chain}.", "Remove one of those links.")
