"""Apply the product's renames to the inherited tests, and change nothing else in them.

Each test stays at its old path, beside its old helpers, data and snapshots.
"""

import posixpath
import re
from collections.abc import Collection, Iterator
from dataclasses import replace

from relay.documents.globs import is_under
from relay.gate.baseline import Baseline
from relay.gate.inherited.rewriting import rewritten
from relay.gate.inherited.tree import Restoration
from relay.gate.inherited.whereabouts import Whereabouts
from relay.gate.modules import module_path
from relay.gate.renames import moved_folders, renames_in
from relay.state.survey import is_source
from relay.testing.file_kinds import MIXED, SETTINGS, Protection
from relay.workspace.stage import store_blobs

# The settings that say where the product lies. Those that choose the tests must stay as they were.
_ALIASES = re.compile(rb"""(alias|moduleNameMapper)["']?\s*:\s*(?P<value>\{[^{}]*\}|\[[^\]]*\])""")
_PYTHON_PATH = re.compile(rb"(?m)^pythonpath\s*=(?P<value>\s*\[[^\]]*\]|.*)|^\[(tool|.*pytest.*)\]")
_PATH = re.compile(rb"\w([\w/-]*\w)?")


def with_renames(
    restoration: Restoration, baseline: Baseline, protection: Protection
) -> Restoration:
    """Return the restoration with the product's renames applied to the files that were put back."""
    undone = (*restoration.tests, *restoration.rest)
    if not undone or not (renames := renames_in(baseline, protection)):
        return restoration
    stage = baseline.stage
    restored = stage.entries_in(restoration.tree)
    own_tests = {one.path: stage.versions(one)[1] for one in undone if is_source(one.path)}
    now = Whereabouts(baseline, protection, renames, own_tests)
    contents = dict.fromkeys(_lost_package_files(baseline, restoration, restored), b"")
    for change in undone:
        path = change.path
        is_a_setting = protection.kind(path) in (SETTINGS, MIXED)
        if not is_a_setting and not is_source(path):
            continue
        old = stage.blobs([restored[path].blob])[0] if path in restored else b""
        new = rewritten(path, old, now) if is_source(path) else old
        if is_a_setting:
            new = _with_moved_paths(new, stage.versions(change)[1], now)
        if new != old:
            contents[path] = new
    if not now.applied:
        return restoration
    blobs = dict(zip(contents, store_blobs(stage, list(contents.values())), strict=True))
    entries = [
        (restored[path].mode if path in restored else "100644", blob, path)
        for path, blob in blobs.items()
    ]
    # So that a line which was only renamed does not count as a lost check.
    tests = [one._replace(old_blob=blobs.get(one.path, one.old_blob)) for one in restoration.tests]
    return replace(
        restoration,
        tree=stage.tree_with(restoration.tree, entries),
        tests=tuple(tests),
        renames=tuple(now.applied),
    )


def _lost_package_files(
    baseline: Baseline, restoration: Restoration, restored: Collection[str]
) -> Iterator[str]:
    """Yield each `__init__.py` that moved away, and without which no runner finds the old tests."""
    for path in baseline.changed:
        folder, name = posixpath.split(path)
        is_lost = name == "__init__.py" and path in baseline.files and path not in restored
        if is_lost and any(is_under(test.path, folder) for test in restoration.tests):
            yield path


def _with_moved_paths(old: bytes, own: bytes, now: Whereabouts) -> bytes:
    """Return a runner's settings, with the aliases and Python path that followed the product."""
    files = now.renames.files
    if _PYTHON_PATH.sub(b"", old).split() == _PYTHON_PATH.sub(b"", own).split():
        added = _paths_in(own, _PYTHON_PATH) - _paths_in(old, _PYTHON_PATH)
        homes = {folder for folder in added for new in files.values() if is_under(new, folder)}
        if homes and homes == added:
            now.applied[f"the code to {', '.join(sorted(homes))}"] = None
            return own
    moves = {module_path(path): module_path(new) for path, new in files.items()}
    moves.update(moved_folders(files))

    def moved(word: re.Match[bytes]) -> bytes:
        new = moves.get(path := word[0].decode(), path)
        if new == path or new not in _paths_in(own, _ALIASES):
            return word[0]
        now.applied[f"{path} to {new}"] = None
        return new.encode()

    return _ALIASES.sub(lambda aliases: _PATH.sub(moved, aliases[0]), old)


def _paths_in(settings: bytes, setting: re.Pattern[bytes]) -> set[str]:
    values = b" ".join(found["value"] or b"" for found in setting.finditer(settings))
    return {path[0].decode() for path in _PATH.finditer(values)}
