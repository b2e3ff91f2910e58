"""Bundler and Composer."""

import re
from collections.abc import Collection
from typing import Any

from relay.checkouts.managers.base import Manager, Place, as_table
from relay.testing.declared import table_in
from relay.testing.environment import OWN_GEMS
from relay.testing.shell_words import Words
from relay.workspace import process
from relay.workspace.files import read_bytes

_CHECK_SECONDS = 60


class Bundler(Manager):
    INSTALLS_INTO = (OWN_GEMS, "vendor/bundle")
    LOCK_FILES = ("Gemfile.lock",)

    def declared(self) -> dict[str, str]:
        gemfile = self.tree.loose_text(self.path("Gemfile"))
        return dict(re.findall(r"""(?m)^\s*gem[ (]+["']([^"']+)["'](.*)""", gemfile))

    def is_installed(self, place: Place) -> bool:
        check = ("bundle", "check", "--dry-run")
        return process.run(check, place.top / self.folder, _CHECK_SECONDS, place.env).code == 0

    def command(self, place: Place, changed: Collection[str] | None = None) -> Words:
        return ("bundle", "install")


class Composer(Manager):
    INSTALLS_INTO = ("vendor",)
    LOCK_FILES = ("composer.lock",)

    def declared(self) -> dict[str, str]:
        package = self.json_of("composer.json")
        listed = {**table_in(package, "require"), **table_in(package, "require-dev")}
        # The others are PHP itself and its extensions.
        return {name: str(versions) for name, versions in listed.items() if "/" in name}

    def other_settings(self) -> list[dict[str, Any]]:
        """An install also writes the autoloader for the project's own code."""
        package = self.json_of("composer.json")
        return [table_in(package, "autoload"), table_in(package, "autoload-dev")]

    def is_installed(self, place: Place) -> bool:
        if any("classmap" in autoload for autoload in self.other_settings()):
            return False  # Any new class outdates that map.
        record = as_table(read_bytes(place.top / self.folder / "vendor/composer/installed.json"))
        installed, locked = _versions(record), _versions(self.json_of("composer.lock"))
        if locked:
            return locked.items() <= installed.items()
        return self.declared().keys() <= installed.keys()

    def command(self, place: Place, changed: Collection[str] | None = None) -> Words:
        return ("composer", "install")


def _versions(record: dict[str, Any]) -> dict[str, str]:
    packages = [*record.get("packages", ()), *record.get("packages-dev", ())]
    return {package.get("name"): package.get("version") for package in packages}
