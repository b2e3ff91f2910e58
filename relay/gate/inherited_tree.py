"""Build the tree of the inherited run: the new code with the baseline's protected files."""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from relay.gate.baseline import Baseline
from relay.state.survey import is_source
from relay.testing.file_kinds import MIXED, SUPPORT, TEST, Protection
from relay.workspace.repo import Change
from relay.workspace.stage import set_entries, store_blob

_PACKAGE_KEYS = ("scripts", "jest", "vitest", "mocha", "ava", "tap", "babel", "c8", "nyc")
_RUST_TESTS = re.compile(
    r"^#\[cfg\(test\)\]\s*(?:pub )?mod (\w+) \{.*?^\}", re.MULTILINE | re.DOTALL
)


@dataclass(frozen=True)
class Restoration:
    """`tests` are the test files that differ; `rest` the fixtures, data and settings that do."""

    tree: str
    tests: tuple[Change, ...]
    rest: tuple[Change, ...]

    @property
    def paths(self) -> tuple[str, ...]:
        return tuple(change.path for change in (*self.tests, *self.rest))

    @property
    def touches_every_test(self) -> bool:
        """New data alone cannot: no inherited test names it."""
        return any(
            not one.added or is_source(one.path) or Protection().kind(one.path) != SUPPORT
            for one in self.rest
        )


def restore(baseline: Baseline, protection: Protection) -> Restoration:
    stage = baseline.stage
    entries = []
    tests: list[Change] = []
    rest: list[Change] = []
    for change in baseline.changes:
        kind = protection.kind(change.path)
        is_rust_source = change.path.endswith(".rs") and "src" in change.path.split("/")
        if is_rust_source and (change.added or (change.deleted and kind is None)):
            continue  # Its `mod` line is part of the new code.
        in_part = kind == MIXED or (is_rust_source and kind is None)
        if in_part and not change.deleted:
            old, new = stage.versions(change)
            if (content := _partly_restored(change, old, new)) == new:
                continue
            blob = store_blob(stage, content) if content else change.old_blob
            entries.append((change.new_mode if content else change.old_mode, blob, change.path))
        elif kind:
            entries.append((change.old_mode, change.old_blob, change.path))
        else:
            continue
        (tests if kind == TEST else rest).append(change)
    if not entries:
        return Restoration(baseline.snapshot_tree, (), ())
    stage.reset(baseline.snapshot_tree)
    set_entries(stage, entries)
    return Restoration(stage.tree(), tuple(tests), tuple(rest))


def _partly_restored(change: Change, old: bytes, new: bytes) -> bytes:
    """The new file with the old one's part in testing. Empty means the old file, whole."""
    if change.path.endswith("go.mod"):
        return b"" if change.added else new  # A nested module hides its packages from `./...`.
    restorers: dict[str, Callable[[str, str], str]] = {"toml": _toml, "json": _json, "rs": _rust}
    try:
        before, after = old.decode("utf-8-sig"), new.decode("utf-8-sig")
        restored = restorers[change.path.rpartition(".")[2]](before, after)
    except (ValueError, AttributeError, TypeError, RecursionError):
        return b""
    return new if restored == after else restored.encode()


def _toml(old: str, new: str) -> str:
    import tomlkit

    before, after = tomlkit.parse(old).unwrap(), tomlkit.parse(new).unwrap()
    tools = after.setdefault("tool", {})
    changed = _copy_keys(before.get("tool", {}), tools, ("pytest", "coverage"))
    return tomlkit.dumps(after) if changed else new


def _json(old: str, new: str) -> str:
    before, after = json.loads(old or "{}"), json.loads(new)
    if "scripts" in after and not old:
        before["scripts"] = after["scripts"]  # A new package has nothing to inherit.
    return json.dumps(after) if _copy_keys(before, after, _PACKAGE_KEYS) else new


def _copy_keys(source: dict[str, Any], target: dict[str, Any], keys: tuple[str, ...]) -> bool:
    different = [key for key in keys if source.get(key) != target.get(key)]
    for key in different:
        target.pop(key, None)
        target.update({key: source[key]} if key in source else {})
    return bool(different)


def _rust(old: str, new: str) -> str:
    inherited = {module[1]: module[0] for module in _RUST_TESTS.finditer(old)}
    return _RUST_TESTS.sub(lambda module: inherited.get(module[1], module[0]), new)
