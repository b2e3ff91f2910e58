"""What some work changed in the product, as opposed to its tests and its documents."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from relay.caching import cached_property
from relay.gate.proof.file_roles import changes_code, is_tooling
from relay.syntax.definitions import (
    Definition,
    added_or_changed,
    definitions_in,
    names_used_by,
    other_code_in,
)
from relay.syntax.imports import imports_in
from relay.syntax.rearranging import is_rearranged
from relay.syntax.source import Source, can_parse, fingerprint, parse, reads_the_same
from relay.workspace.repo import Change, Repo

_DEPENDENCY_LIST = re.compile(
    r"(^|/)(package\.json|pyproject\.toml|setup\.py|requirements.*\.txt)$"
)


@dataclass(frozen=True)
class _File:
    """A changed file. A version is None if it does not exist or cannot be parsed."""

    change: Change
    old: Source | None
    new: Source | None

    @cached_property
    def old_definitions(self) -> list[Definition]:
        return definitions_in(self.old)

    @cached_property
    def new_definitions(self) -> list[Definition]:
        return definitions_in(self.new)


@dataclass(frozen=True)
class ProductChange:
    """Some changed files of the product, and the definitions in them that differ."""

    repo: Repo
    changes: Sequence[Change]

    @property
    def code(self) -> list[Change]:
        """The changes to source code, without those to nothing but comments and layout."""
        return [file.change for file in self._code_files]

    @property
    def changes_data(self) -> bool:
        """Whether a setting, a template or another file changed that is not code."""
        return len(self._code_files) < len(self._files)

    @property
    def old_sources(self) -> list[Source]:
        return [file.old for file in self._files if file.old]

    @property
    def new_sources(self) -> list[Source]:
        return [file.new for file in self._files if file.new]

    @property
    def unparsed(self) -> list[str]:
        """The source files that cannot be emptied."""
        files = [file for file in self._code_files if not file.change.deleted]
        return [file.change.path for file in files if file.new is None]

    @cached_property
    def functions(self) -> list[Definition]:
        """Those that were added or changed."""
        return [definition for definition in self._definitions if definition.is_function]

    @cached_property
    def added_functions(self) -> list[Definition]:
        return list(filter(self.is_added, self.functions))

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
                users += [one for one in file.new_definitions if names & names_used_by(one)]
        return [user for user in users if user.is_function] or users

    def drops_dependency(self, package: str) -> bool:
        """`package` is its name in an import, which need not be the name that is installed."""
        if not any(_DEPENDENCY_LIST.search(change.path) for change in self.changes):
            return False
        was_imported = _any_imports(self.old_sources, package)
        return was_imported and not _any_imports(self.new_sources, package)

    def is_added(self, definition: Definition) -> bool:
        """Whether a definition is new, as opposed to changed, moved or renamed."""
        if definition.is_anonymous:
            return self._adds_anonymous_functions and not self._was_moved(definition)
        if (definition.source.path, definition.name) in self._old_names:
            return False
        has_an_old_name = any(gone.short_name == definition.short_name for gone in self._gone)
        return not has_an_old_name and not self._was_moved(definition)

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
        for file in self._code_files:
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
    def only_rearranges(self) -> bool:
        """Whether code was moved or renamed, or has other types or imports, and no more."""
        unparsed = [file.change for file in self._code_files if not (file.old or file.new)]
        old_blobs = sorted(change.old_blob for change in unparsed if not change.added)
        new_blobs = sorted(change.new_blob for change in unparsed if not change.deleted)
        old = [file.old for file in self._code_files if file.old]
        new = [file.new for file in self._code_files if file.new]
        return old_blobs == new_blobs and is_rearranged(old, new)

    @property
    def only_renames(self) -> bool:
        """Whether it only rearranges code, and some definition has left its old name or place."""
        return bool(self._gone) and self.only_rearranges

    @cached_property
    def _code_files(self) -> list[_File]:
        return [file for file in self._files if changes_code(file.change)]

    @cached_property
    def _files(self) -> list[_File]:
        files = []
        for change in self.changes:
            old, new = None, None
            if can_parse(change.path) or changes_code(change):
                versions = self.repo.versions(change)
                old, new = (parse(change.path, version) for version in versions)
                if old and new and reads_the_same(old.root, new.root):
                    continue
                # In another language, relay can only tell that nothing but the spacing differs.
                if not (old and new) and versions[0].split() == versions[1].split():
                    continue
            files.append(_File(change, old=old, new=None if change.deleted else new))
        return files

    @cached_property
    def _definitions(self) -> list[Definition]:
        changed = []
        for file in self._code_files:
            changed += added_or_changed(file.old_definitions, file.new_definitions)
        # Moved code has its tests already, and they must not vouch for the rest.
        if self._gone and not self.only_rearranges:
            changed = [one for one in changed if not self._was_moved(one)] or changed
        # A benchmark or an example that comes with the work needs no test of its own.
        return [one for one in changed if not is_tooling(one.source.path)] or changed

    def _was_moved(self, definition: Definition) -> bool:
        """Whether a definition has the body of one that left its old name or place."""
        return any(gone.has_the_body_of(definition) for gone in self._gone)

    @cached_property
    def _adds_anonymous_functions(self) -> bool:
        """With no name to go by, only their number tells a new one from a changed one."""
        old = [one for file in self._files for one in file.old_definitions if one.is_anonymous]
        new = [one for file in self._files for one in file.new_definitions if one.is_anonymous]
        return len(new) > len(old)

    @cached_property
    def _old_names(self) -> set[tuple[str, str]]:
        return {(old.source.path, old.name) for file in self._files for old in file.old_definitions}

    @cached_property
    def _gone(self) -> list[Definition]:
        """The definitions that their file no longer has."""
        gone = []
        for file in self._files:
            names = {new.name for new in file.new_definitions}
            gone += [old for old in file.old_definitions if old.name not in names]
        return gone


def _any_imports(sources: list[Source], package: str) -> bool:
    mention = re.compile(rf"(?<![\w./-]){re.escape(package)}(?![\w-])")
    return any(mention.search(one.origin) for source in sources for one in imports_in(source))
