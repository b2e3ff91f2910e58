"""What some work changed in the product, as opposed to its tests and its documents."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from relay.caching import cached_property
from relay.state.survey import is_source
from relay.syntax.definitions import (
    Definition,
    added_or_changed,
    definitions_in,
    names_used_by,
    other_code_in,
)
from relay.syntax.imports import imports_in
from relay.syntax.source import Source, can_parse, fingerprint, parse, reads_the_same
from relay.workspace.repo import Change, Repo

_DOCUMENTATION = re.compile(
    r"(?i)(docs?|documentation|\.github|\.changeset)/.*|[^/]*\.(md|rst)"
    r"|(changes|changelog|history|news|authors|license|readme)[^/]*|\.git\w+|.*\.relay-bak-.*"
)
_TOOLING = re.compile(
    r"(^|/)(\.\w[^/]*|scripts?|tools?|docs?|examples?|bench\w*|build|dist|ci)/"
    r"|(^|/)(\.[^/]*|setup\.py|tasks\.py|[gG]\w+file\.\w+|[^/]*[.-](conf|config|min)\.\w+)$"
)
_DEPENDENCY_LIST = re.compile(
    r"(^|/)(package\.json|pyproject\.toml|setup\.py|requirements.*\.txt)$"
)


def is_tooling(path: str) -> bool:
    return bool(_TOOLING.search(path))


def is_documentation(path: str) -> bool:
    return bool(_DOCUMENTATION.fullmatch(path)) and not ("/" not in path and is_source(path))


@dataclass(frozen=True)
class _File:
    """A changed file. A version is None if it does not exist or cannot be parsed."""

    change: Change
    old: Source | None
    new: Source | None

    @cached_property
    def old_definitions(self) -> list[Definition]:
        return definitions_in(self.old)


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

    @cached_property
    def users_of_changed_imports(self) -> list[Definition]:
        """The functions in which a name now stands for something else; or else the constants."""
        users = []
        for file in self._files:
            if file.old and file.new and not is_tooling(file.change.path):
                names = {one.name for one in imports_in(file.old) ^ imports_in(file.new)}
                users += [one for one in definitions_in(file.new) if names & names_used_by(one)]
        return [user for user in users if user.is_function] or users

    def drops_dependency(self, package: str) -> bool:
        """`package` is its name in an import, which need not be the name that is installed."""
        if not any(_DEPENDENCY_LIST.search(change.path) for change in self.changes):
            return False
        was_imported = _any_imports(self.old_sources, package)
        return was_imported and not _any_imports(self.new_sources, package)

    def is_added(self, definition: Definition) -> bool:
        """False for one that was changed, or moved from another file."""
        return definition.short_name not in self._old_names

    @cached_property
    def only_adds_constants_beside_functions(self) -> bool:
        """Whether any new behaviour must come from the functions, and not from a table or class."""
        for file in self._files:
            if file.new is None or other_code_in(file.old) != other_code_in(file.new):
                return False
        return all(map(self.is_added, self.constants))

    @cached_property
    def old_functions(self) -> dict[Definition, Definition]:
        """What each changed function was. Empty if one is new, or shares its name with another."""
        old_versions = {}
        for function in self.functions:
            file = next(file for file in self._files if file.new == function.source)
            namesakes = [old for old in file.old_definitions if old.name == function.name]
            if len(namesakes) != 1:
                return {}
            old_versions[function] = namesakes[0]
        return old_versions

    def added_parameters(self, function: Definition) -> set[str]:
        added = set(function.parameters)
        for file in self._files:
            for old in file.old_definitions:
                if old.name == function.name:
                    added -= old.parameters
        return added

    @cached_property
    def only_deletes(self) -> bool:
        """Whether whole files, definitions or imports are gone, and nothing else differs."""
        for file in self._files:
            if file.change.deleted:
                continue
            if file.old is None or file.new is None:
                return False
            old_words = fingerprint(file.old.root)
            # `in` moves the iterator on, so the remaining words must come in their old order.
            for word in fingerprint(file.new.root):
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
            if old and new and reads_the_same(old.root, new.root):
                continue
            files.append(_File(change, old=old, new=None if change.deleted else new))
        return files

    @cached_property
    def _definitions(self) -> list[Definition]:
        changed = []
        for file in self._files:
            changed += added_or_changed(file.old_definitions, definitions_in(file.new))
        # A benchmark or an example that comes with the work needs no test of its own.
        return [one for one in changed if not is_tooling(one.source.path)] or changed

    @cached_property
    def _old_names(self) -> set[str]:
        return {old.short_name for file in self._files for old in file.old_definitions}


def _any_imports(sources: list[Source], package: str) -> bool:
    mention = re.compile(rf"(?<![\w./-]){re.escape(package)}(?![\w-])")
    return any(mention.search(one.origin) for source in sources for one in imports_in(source))
