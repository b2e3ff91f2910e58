"""What some work changed in the product, as opposed to its tests and its documents."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from relay.state.survey import is_source
from relay.syntax.definitions import Definition, constants_in, functions_in
from relay.syntax.source import Source, can_parse, fingerprint, parse
from relay.workspace.repo import Change, Repo

_DOCUMENTATION = re.compile(
    r"(?i)(docs?|documentation|\.github|\.changeset)/.*|([^/]*|.*/(readme|change)[^/]*)\.(md|rst)"
    r"|(changes|changelog|history|news|authors|license|readme)[^/]*|\.git\w+|.*\.relay-bak-.*"
)


def is_documentation(path: str) -> bool:
    return bool(_DOCUMENTATION.fullmatch(path)) and not ("/" not in path and is_source(path))


@dataclass(frozen=True)
class _File:
    """A changed file. A version is None if it does not exist or cannot be parsed."""

    change: Change
    old: Source | None
    new: Source | None


@dataclass(frozen=True)
class ProductChange:
    """Some changed files of the product, and the definitions in them that differ."""

    repo: Repo
    changes: Sequence[Change]

    @property
    def is_empty(self) -> bool:
        """Whether nothing changed but comments and layout."""
        return not self._files

    @property
    def old_sources(self) -> list[Source]:
        return [file.old for file in self._files if file.old]

    @property
    def new_sources(self) -> list[Source]:
        return [file.new for file in self._files if file.new]

    @property
    def unparsed(self) -> list[str]:
        """The source files that cannot be emptied."""
        paths = []
        for file in self._files:
            if file.new is None and not file.change.deleted and is_source(file.change.path):
                paths.append(file.change.path)
        return paths

    @cached_property
    def functions(self) -> list[Definition]:
        """Those that were added or changed."""
        return [definition for definition in self._definitions if definition.is_function]

    @cached_property
    def constants(self) -> list[Definition]:
        return [definition for definition in self._definitions if not definition.is_function]

    def is_added(self, definition: Definition) -> bool:
        """False for one that was changed, or moved from another file."""
        return definition.short_name not in self._old_names

    @cached_property
    def only_deletes(self) -> bool:
        """Whether whole files, definitions or imports are gone, and nothing else differs."""
        for file in self._files:
            if file.change.deleted:
                continue
            if file.old is None or file.new is None:
                return False
            old_words = iter(fingerprint(file.old.root).split("\0"))
            # `in` moves the iterator on, so the remaining words must come in their old order.
            for word in fingerprint(file.new.root).split("\0"):
                if not word.startswith("block of") and word not in old_words:
                    return False
        return not self.functions

    @cached_property
    def _files(self) -> list[_File]:
        files = []
        for change in self.changes:
            old, new = None, None
            if can_parse(change.path):
                old, new = (parse(change.path, version) for version in self.repo.versions(change))
            if old and new and fingerprint(old.root) == fingerprint(new.root):
                continue
            files.append(_File(change, old=old, new=None if change.deleted else new))
        return files

    @cached_property
    def _definitions(self) -> list[Definition]:
        changed = []
        for file in self._files:
            known = {(old.name, old.own_code) for old in _defined_in(file.old)}
            for definition in _defined_in(file.new):
                if (definition.name, definition.own_code) not in known:
                    changed.append(definition)
        return changed

    @cached_property
    def _old_names(self) -> set[str]:
        return {old.short_name for file in self._files for old in _defined_in(file.old)}


def _defined_in(source: Source | None) -> list[Definition]:
    if source is None:
        return []
    return functions_in(source) + constants_in(source)
