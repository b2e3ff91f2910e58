"""package.json, through which every JavaScript framework is started and configured."""

import json
import re
from collections.abc import Iterable
from typing import Any

from relay.state.view import ProjectView
from relay.testing.project_folders import path_in

NAME = "package.json"
SCRIPT_SUFFIXES = (".js", ".mjs", ".cjs", ".jsx", ".ts", ".mts", ".cts", ".tsx")
# A command that runs a script in the workspace's packages.
RUNS_WORKSPACES = re.compile(
    r"\b(pnpm|npm|yarn)\b.*( -r\b|--recursive|workspaces?\b|-ws?\b|--filter\b| -F\b)"
    r"|\bbun\b.* (--filter|-F|--workspaces)\b|\b(turbo|lerna|nx)\s"
)
_BUILD_SCRIPT = re.compile(r"(pre|post)?(build|compile|bundle|generate)")


def read(project: ProjectView, folder: str) -> dict[str, Any]:
    """The package in a folder; empty if there is none that can be read."""
    try:
        package = json.loads(project.raw(path_in(folder, NAME)) or b"")
    except ValueError:
        return {}
    if isinstance(package, dict):
        return package
    return {}


def scripts_of(project: ProjectView, folder: str) -> dict[str, str]:
    scripts = read(project, folder).get("scripts")
    if not isinstance(scripts, dict):
        return {}
    return {name: str(script) for name, script in scripts.items()}


def restore_keys(old: str, new: str, keys: Iterable[str]) -> str:
    """The new package.json with the old one's values for some keys."""
    old_package, new_package = json.loads(old or "{}"), json.loads(new)
    if copy_keys(old_package, new_package, keys):
        return json.dumps(new_package)
    return new


def restore_scripts(old: str, new: str) -> str:
    """The new package.json with the old one's scripts. A build may have been given more to do."""
    if not old:  # A new package has no scripts to inherit.
        return new
    scripts = json.loads(old).get("scripts", {})
    package = json.loads(new)
    for name, script in package.get("scripts", {}).items():
        is_extended = set(scripts.get(name, "").split()) <= set(script.split())
        if _BUILD_SCRIPT.match(name) and is_extended:
            scripts[name] = script
    if scripts == package.get("scripts", {}):
        return new
    return json.dumps({**package, "scripts": scripts})


def copy_keys(source: dict[str, Any], target: dict[str, Any], keys: Iterable[str]) -> bool:
    """Make `target` agree with `source` on some keys. Return whether that changed it."""
    changed = False
    for key in keys:
        if source.get(key) == target.get(key):
            continue
        changed = True
        target.pop(key, None)
        if key in source:
            target[key] = source[key]
    return changed
