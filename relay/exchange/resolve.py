"""Work out which versions a package needs."""

from collections.abc import Mapping, Sequence

from relay.errors import Refused
from relay.exchange.manifest import Json, Package, version_key
from relay.exchange.store import Store


def resolve(
    store: Store, wanted: Sequence[Json], preferred: Mapping[str, str], parent: str = ""
) -> list[Package]:
    """Dependencies before their dependants. An unpinned one takes its `preferred` version."""
    chosen: dict[str, tuple[Package, str]] = {}
    pinned: set[str] = set()

    def visit(dep: Json, path: tuple[str, ...]) -> str | None:
        """Return an id whose unpinned choice turned out to contradict a pin."""
        id, version = dep["id"], dep.get("version")
        asker = path[-1] if path else "you"
        if id in (one.partition("@")[0] for one in path) or len(path) > 100:
            circle = " → ".join([*path, id][-12:])
            raise Refused(f"The dependencies form a cycle: {circle}.", "Remove one of those links.")
        package = chosen[id][0] if id in chosen else store.get(id, version or preferred.get(id))
        if version and version_key(version) != version_key(package.version):
            if id not in pinned and preferred.get(id) != version:
                return f"{id}@{version}"
            raise conflict(id, (package.version, chosen[id][1]), (version, asker))
        if dep.get("digest", package.digest) != package.digest:
            raise Refused(
                f"{package.reference} does not have the digest that {asker} expects.",
                "The store's copy has changed or is another store's. Do not use it.",
            )
        pinned.update([id] if version else [])
        if id not in chosen:
            for inner in package.manifest["deps"]:
                if pin := visit(inner, (*path, package.reference)):
                    return pin
            chosen[id] = package, asker
        return None

    for dep in wanted:
        if pin := visit(dep, (parent,) if parent else ()):
            id, _, version = pin.partition("@")
            return resolve(store, wanted, {**preferred, id: version}, parent)
    return [package for package, _ in chosen.values()]


def conflict(id: str, one: tuple[str, str], other: tuple[str, str]) -> Refused:
    return Refused(
        f"Version conflict: {one[1]} needs {id}@{one[0]}, but {other[1]} needs {id}@{other[0]}.",
        "A workspace holds one version of each package. Choose versions that agree.",
    )
