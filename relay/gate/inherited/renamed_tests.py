"""Apply the product's renames to the inherited tests, and change nothing else in them.

Each test stays at its old path, beside its old helpers, data and snapshots.
"""

import posixpath
import re
from dataclasses import replace

from relay.gate.baseline import Baseline
from relay.gate.inherited.rewriting import rewritten
from relay.gate.inherited.tree import Restoration
from relay.gate.inherited.whereabouts import Whereabouts
from relay.gate.modules import module_path
from relay.gate.renames import moved_folders, renames_in
from relay.state.survey import is_source
from relay.testing.file_kinds import MIXED, SETTINGS, Protection
from relay.workspace.stage import store_blob

# The settings that say where the product lies. Those that choose the tests must stay as they were.
_PRODUCT_PLACES = re.compile(
    rb"""(alias|moduleNameMapper)["']?\s*:\s*(\{[^{}]*\}|\[[^\]]*\])|\bpythonpath\b.*"""
)


def with_renames(
    restoration: Restoration, baseline: Baseline, protection: Protection
) -> Restoration:
    """Return the restoration with the product's renames applied to the files that were put back."""
    undone = (*restoration.tests, *restoration.rest)
    if all(change.added for change in undone) or not (renames := renames_in(baseline, protection)):
        return restoration
    stage = baseline.stage
    restored = stage.entries_in(restoration.tree)
    own_tests = {one.path: stage.versions(one)[1] for one in undone if is_source(one.path)}
    now = Whereabouts(baseline, protection, renames, own_tests)
    entries, blobs = [], {}
    for change in undone:
        path, kind = change.path, protection.kind(change.path)
        if path not in restored or not (is_source(path) or kind in (SETTINGS, MIXED)):
            continue
        [old] = stage.blobs([restored[path].blob])
        new = rewritten(path, old, now) if is_source(path) else old
        if kind in (SETTINGS, MIXED):
            new = _with_moved_paths(new, stage.versions(change)[1], now)
        if new != old:
            blobs[path] = store_blob(stage, new)
            entries.append((restored[path].mode, blobs[path], path))
    # A runner finds the tests of a package that has moved only if their folder is still one.
    for path in baseline.files - restored.keys():
        folder, name = posixpath.split(path)
        if name == "__init__.py" and any(test.startswith(f"{folder}/") for test in blobs):
            entries.append(("100644", store_blob(stage, b""), path))
    # So that a line which was only renamed does not count as a lost check.
    tests = [one._replace(old_blob=blobs.get(one.path, one.old_blob)) for one in restoration.tests]
    return replace(
        restoration,
        tree=stage.tree_with(restoration.tree, entries),
        tests=tuple(tests),
        renames=tuple(now.applied),
    )


def _with_moved_paths(old: bytes, own: bytes, now: Whereabouts) -> bytes:
    """Return a runner's settings, with the aliases that the work moved along with the product."""
    moves = {module_path(path): module_path(new) for path, new in now.renames.files.items()}
    moves.update(moved_folders(now.renames.files))
    own_places = b" ".join(place[0] for place in _PRODUCT_PLACES.finditer(own))

    def moved(word: re.Match[bytes]) -> bytes:
        new = moves.get(path := word[0].decode())
        if not new or new == path or new.encode() not in own_places:
            return word[0]
        now.applied[f"{path} to {new}"] = None
        return new.encode()

    return _PRODUCT_PLACES.sub(lambda place: re.sub(rb"\w([\w/-]*\w)?", moved, place[0]), old)
