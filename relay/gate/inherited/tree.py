"""Build the tree of the inherited run: the new code with the baseline's protected files."""

import posixpath
from dataclasses import dataclass
from typing import NamedTuple

from relay.gate.baseline import Baseline
from relay.state.survey import is_source
from relay.testing.build_files import with_test_rules_of
from relay.testing.file_kinds import (
    BUILD,
    MIXED,
    SETTINGS,
    SUPPORT,
    TEST,
    Protection,
    is_in_a_test_folder,
)
from relay.testing.frameworks import all_frameworks
from relay.testing.frameworks.base import WHOLE_FILE
from relay.workspace.repo import Change
from relay.workspace.stage import store_blob

# No test runner loads such a file by itself, as it may a helper or a mock.
_DATA_LANGUAGES = (".sql", ".html", ".css")


@dataclass(frozen=True)
class Restoration:
    """The tree of the inherited run, and the changes that were undone to make it.

    `tests` are the test files that differ; `rest` the fixtures, data and settings that do.
    `renames` are those of the product's that were applied to them, in words for a person.
    """

    tree: str
    tests: tuple[Change, ...]
    rest: tuple[Change, ...]
    renames: tuple[str, ...] = ()

    @property
    def paths(self) -> tuple[str, ...]:
        return tuple(change.path for change in (*self.tests, *self.rest))

    @property
    def touches_every_test(self) -> bool:
        """Whether what was undone could affect any test. New data cannot: no old test names it."""
        return not all(_is_new_data(change) for change in self.rest)


class _Entry(NamedTuple):
    """A file as git's index holds it."""

    mode: str
    blob: str
    path: str


def restore(baseline: Baseline, protection: Protection) -> Restoration:
    """Build the tree of the new code with the baseline's tests, fixtures and test settings."""
    entries = []
    tests = []
    rest = []
    for change in baseline.changes:
        kind = protection.kind(change.path)
        entry = _inherited_entry(baseline, change, protection)
        if entry is None:
            continue
        entries.append(entry)
        if kind == TEST:
            tests.append(change)
        else:
            rest.append(change)
    if not entries:
        return Restoration(tree=baseline.snapshot_tree, tests=(), rest=())
    tree = baseline.stage.tree_with(baseline.snapshot_tree, entries)
    return Restoration(tree=tree, tests=tuple(tests), rest=tuple(rest))


def _inherited_entry(baseline: Baseline, change: Change, protection: Protection) -> _Entry | None:
    """Return what the inherited run has in place of a changed file; None if the change stays."""
    kind = protection.kind(change.path)
    frameworks = all_frameworks().values()
    if any(framework.is_mixed_source(change.path) for framework in frameworks):
        # Whether a module exists is part of the new code, which declares it.
        if change.added or (change.deleted and kind is None):
            return None
        if kind is None:
            return _partly_restored(baseline, change)
    if kind is None or (change.deleted and change.path in protection.with_tests_inside):
        return None
    if kind == BUILD:
        return _restored_build_file(baseline, change, protection)
    if kind == MIXED and not change.deleted:
        return _partly_restored(baseline, change)
    if kind == SETTINGS and not change.added:
        old, new = (text.decode(errors="replace") for text in baseline.stage.versions(change))
        if any(framework.keeps_the_tests_as_they_were(old, new) for framework in frameworks):
            return None
    return _old_entry(change)


def _restored_build_file(
    baseline: Baseline, change: Change, protection: Protection
) -> _Entry | None:
    """Return a build file with the new list of sources and the old rules for the tests."""
    folder, among_tests = posixpath.dirname(change.path), is_in_a_test_folder(change.path)
    if change.added and not among_tests and folder and not baseline.has(folder):
        return None  # It builds a new part of the product.
    if change.added or change.deleted:
        return _old_entry(change)
    added, deleted = set(), set()
    for source in baseline.changes:
        if is_source(source.path) and protection.kind(source.path) is None:
            stem = posixpath.splitext(posixpath.basename(source.path))[0]
            if source.added:
                added.add(stem)
            elif source.deleted:
                deleted.add(stem)
    # As Latin-1, which turns any bytes into text and back.
    old, new = (version.decode("latin-1") for version in baseline.stage.versions(change))
    text = with_test_rules_of(old, new, added=added, deleted=deleted, among_tests=among_tests)
    if text == new:
        return None
    blob = store_blob(baseline.stage, text.encode("latin-1"))
    return _Entry(mode=change.new_mode, blob=blob, path=change.path)


def _partly_restored(baseline: Baseline, change: Change) -> _Entry | None:
    """Return the new file, with each framework's part of it as it was at the baseline."""
    old, new = baseline.stage.versions(change)
    name = posixpath.basename(change.path)
    content = new
    for framework in all_frameworks().values():
        is_marked = framework.INLINE_TEST_MARK and framework.INLINE_TEST_MARK.encode() in old
        is_its_source = is_marked or name.endswith(framework.INLINE_TEST_SUFFIXES)
        if name in framework.MIXED_NAMES or is_its_source:
            content = framework.restore(old, content, added=change.added)
            if content == WHOLE_FILE:
                break
    if content == new:
        return None
    if content == WHOLE_FILE:
        return _old_entry(change)
    return _Entry(mode=change.new_mode, blob=store_blob(baseline.stage, content), path=change.path)


def _old_entry(change: Change) -> _Entry:
    # For an added file the old mode is all zeros, which removes it from the index.
    return _Entry(*change.old_entry)


def _is_new_data(change: Change) -> bool:
    may_be_loaded = is_source(change.path) and not change.path.endswith(_DATA_LANGUAGES)
    if not change.added or may_be_loaded:
        return False
    return Protection().kind(change.path) == SUPPORT
