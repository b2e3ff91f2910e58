"""Changes to relay's own files and to `protectedPaths`, which the tests cannot judge."""

from collections.abc import Mapping
from typing import Any

from relay.documents.globs import matcher
from relay.gate.baseline import Baseline
from relay.gate.verdict import Evidence, Hold
from relay.projection import scaffold, templates
from relay.state import layout
from relay.state.project import Project
from relay.state.written import was_written_by_relay

# What `sync` and `restructure` keep up to date. None of it bears on a verdict.
_HARMLESS_KEYS = {"codeRoots", "docsRoots", "restructuredAt", "templatesFrom"}


def own_file_holds(project: Project, baseline: Baseline, evidence: Evidence) -> list[Hold]:
    manifest = baseline.manifest or project.manifest
    is_protected = matcher(manifest.protected_paths)
    holds = []
    for path in sorted(baseline.changed):
        if is_protected(path):
            holds.append(Hold(f"{path} changed, and is in protectedPaths", (path,)))
        elif layout.is_setting(path):
            by_relay = was_written_by_relay(project, path, project.raw(path))
            if what := _needs_a_person(project, baseline, path, by_relay):
                holds.append(Hold(what, (path,)))
            else:
                evidence.listed.append(path)
    return holds


def _needs_a_person(project: Project, baseline: Baseline, path: str, by_relay: bool) -> str | None:
    if path != layout.MANIFEST:
        is_stock = path == layout.VERIFY and project.text(path) == templates.built_in(path)
        is_new = baseline.manifest is None and scaffold.is_ours(project.raw(path))
        return None if by_relay or is_stock or is_new else f"relay's own file {path} changed"
    if baseline.manifest is None:
        return None
    keys = _changed_keys(baseline.manifest.raw, project.manifest.raw, by_relay)
    return f"The manifest changed: {', '.join(keys)}" if keys else None


def _changed_keys(old: Mapping[str, Any], new: Mapping[str, Any], by_relay: bool) -> list[str]:
    def flat(manifest: Mapping[str, Any]) -> dict[str, Any]:
        gate = {f"gate.{key}": value for key, value in (manifest.get("gate") or {}).items()}
        return {**{key: value for key, value in manifest.items() if key != "gate"}, **gate}

    before, after = flat(old), flat(new)

    def only_grew(smaller: dict[str, Any], larger: dict[str, Any], key: str) -> bool:
        return set(smaller.get(key) or ()) <= set(larger.get(key) or ())

    changed = {key for key in {*before, *after} if before.get(key) != after.get(key)}
    if before.get("allowedTopLevel") and only_grew(before, after, "allowedTopLevel"):
        changed.discard("allowedTopLevel")
    if by_relay or only_grew(after, before, "gate.knownFailures"):
        changed.discard("gate.knownFailures")
    return sorted(changed - _HARMLESS_KEYS if by_relay else changed)
