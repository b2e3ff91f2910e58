"""npm, pnpm, Yarn and Bun."""

import posixpath
from collections.abc import Collection
from pathlib import Path

from relay.caching import cached_property
from relay.checkouts.managers.base import Manager, Place, as_table
from relay.testing import node_workspaces, package_json
from relay.testing.declared import table_in
from relay.testing.project_folders import path_in
from relay.testing.shell_words import Words
from relay.workspace.files import read_bytes

_REQUIRED = ("dependencies", "devDependencies")
# A package with one of these marks in npm's lock file may rightly be missing.
_MAY_BE_MISSING = ("optional", "devOptional", "peer", "link", "extraneous")


class Node(Manager):
    """One package, or a whole workspace."""

    INSTALLS_INTO = ("node_modules",)
    LOCK_FILES = ("package-lock.json", "pnpm-lock.yaml", "yarn.lock", "bun.lock", "bun.lockb")

    @cached_property
    def packages(self) -> list[str]:
        """The folders whose package.json it installs."""
        if not node_workspaces.workspace_globs(self.tree, self.folder):
            return [self.folder]
        named = [path for path in self.all_files() if path.endswith(f"/{package_json.NAME}")]
        folders = map(posixpath.dirname, named)
        return [self.folder, *node_workspaces.workspace_members(self.tree, self.folder, folders)]

    @property
    def package_folders(self) -> list[str]:
        return [path_in(folder, "node_modules") for folder in self.packages]

    def declared(self) -> dict[str, str]:
        declared: dict[str, str] = {}
        for folder in self.packages:
            for name, versions in self._listed(folder, *_REQUIRED, "optionalDependencies").items():
                declared[name] = f"{declared.get(name, '')} {versions}".strip()
        return declared

    def is_installed(self, place: Place) -> bool:
        for folder in self.packages:
            searched = [
                place.top / one / "node_modules" for one in (Path(folder), *Path(folder).parents)
            ]
            for name in self._listed(folder, *_REQUIRED):
                if not any((modules / name).exists() for modules in searched):
                    return False
        return not self.declared() or self._is_as_locked(place.top / self.folder)

    def command(self, place: Place, changed: Collection[str] | None = None) -> Words:
        return (node_workspaces.package_manager(self.tree, self.folder), "install")

    def _listed(self, folder: str, *kinds: str) -> dict[str, object]:
        package = package_json.read(self.tree, folder)
        return {name: one for kind in kinds for name, one in table_in(package, kind).items()}

    def _is_as_locked(self, folder: Path) -> bool:
        modules = folder / "node_modules"
        if lock := self.tree.raw(self.path("pnpm-lock.yaml")):
            # pnpm keeps a copy of the lock file that it installed from.
            return lock.split() == (read_bytes(modules / ".pnpm/lock.yaml") or b"").split()
        if lock := self.tree.raw(self.path("yarn.lock")):
            # Only Yarn 1 keeps this record. A later one is asked, which takes it a second.
            sources = table_in(as_table(read_bytes(modules / ".yarn-integrity")), "lockfileEntries")
            return bool(sources) and all(str(one).encode() in lock for one in sources.values())
        locked = table_in(self.json_of("package-lock.json"), "packages")
        for place in locked:
            entry = table_in(locked, place)
            if "node_modules/" in place and not any(map(entry.get, _MAY_BE_MISSING)):
                installed = as_table(read_bytes(folder / place / package_json.NAME))
                if installed.get("version") != entry.get("version"):
                    return False
        return True
