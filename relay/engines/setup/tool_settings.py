"""Put relay's entries into a coding tool's settings, or take them out, leaving all the rest."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from relay.agents.settings import CODEX_SERVER, TOOLS, Setting
from relay.documents import json_text, marked_block
from relay.errors import RelayError
from relay.state.project import Project

_EMPTY = "{}\n"
_ABSENT = object()


def settings_of(project: Project, tool: str) -> list[Setting]:
    """The tool's settings, in the .jsonc twin of their file where the project has that."""
    return [
        replace(one, file=f"{one.file}c") if (project.root / f"{one.file}c").exists() else one
        for one in TOOLS[tool].settings
    ]


def missing_from(project: Project, tool: str) -> list[str]:
    """The files that lack some of relay's entries for a tool."""
    lacking = [
        one.file for one in settings_of(project, tool) if not has(project.text(one.file), one)
    ]
    toml = TOOLS[tool].toml
    lacking += [toml] if toml and not _toml_has_server(project.text(toml) or "", toml) else []
    return list(dict.fromkeys(lacking))


def is_connected(project: Project, tool: str) -> bool:
    """Whether any entry that only this tool uses is there."""
    own = [one for one in settings_of(project, tool) if one.listed or one.file != ".mcp.json"]
    names = {one.file for one in own} | ({TOOLS[tool].toml} - {""})
    return any("relay" in project.loose_text(name) for name in names)


def has(text: str | None, setting: Setting) -> bool:
    found = _at(_load(text, setting.file), setting.path, setting.file)
    if setting.listed and not isinstance(found, list) and found is not _ABSENT:
        raise _unexpected(setting.file, setting.path, "a list")
    return found is not _ABSENT and (not setting.listed or setting.value in found)


def added(text: str | None, setting: Setting) -> str:
    """An entry that the user has written under the same name stays as it is."""
    if text and has(text, setting):
        return text
    add = json_text.with_item if setting.listed else json_text.with_value
    return add(text if text and text.strip() else _EMPTY, setting.path, setting.value)


def present_paths(text: str | None, settings: Iterable[Setting]) -> list[str]:
    """The parts of the settings' paths that a file has before relay adds to it."""
    prefixes = {(one.file, one.path[:end]) for one in settings for end in range(len(one.path) + 1)}
    found = (
        path
        for file, path in prefixes
        if text is not None and _at(_load(text, file), path, file) is not _ABSENT
    )
    return sorted(map("/".join, found))


def removed(text: str, settings: list[Setting], users_paths: list[str]) -> str | None:
    """The text without the settings and the containers made for them; None if nothing is left."""
    for setting in reversed(settings):
        found, path = _at(_load(text, setting.file), setting.path, setting.file), setting.path
        if setting.listed and isinstance(found, list) and setting.value in found:
            text = json_text.without(text, (*path, found.index(setting.value)))
        elif found == setting.value and "/".join(path) not in users_paths:
            # A hooks file's version stays for as long as the user has hooks there.
            is_needed = path == ("version",) and len(_load(text, setting.file)) > 1
            text = text if is_needed else json_text.without(text, path)
        for end in range(len(path), 0, -1):
            is_empty = _at(_load(text, setting.file), path[:end], setting.file) in ({}, [])
            if is_empty and "/".join(path[:end]) not in users_paths:
                text = json_text.without(text, path[:end])
    return None if text.strip() == "{}" and "" not in users_paths else text


def toml_added(text: str | None, name: str) -> str:
    if text and _toml_has_server(text, name):
        return text
    new = marked_block.with_block(text or "", CODEX_SERVER)
    _toml_has_server(new, name)  # Inline tables, for one, cannot be added to.
    return new


def _toml_has_server(text: str, name: str) -> bool:
    import tomlkit

    try:
        return "relay" in tomlkit.parse(text).get("mcp_servers", {})
    except (tomlkit.exceptions.TOMLKitError, TypeError) as error:
        raise RelayError(
            f"{name} cannot take relay's entry: {error}.", "Mend it, then repeat this."
        ) from None


def _load(text: str | None, name: str) -> Any:
    return json_text.loads(text, name, comments=True) if text and text.strip() else {}


def _at(value: Any, path: tuple[str, ...], name: str) -> Any:
    for depth, key in enumerate(path):
        if not isinstance(value, dict):
            raise _unexpected(name, path[:depth], "an object")
        if (value := value.get(key, _ABSENT)) is _ABSENT:
            break
    return value


def _unexpected(name: str, path: tuple[str, ...], expected: str) -> RelayError:
    what = ".".join(path) or "the top level"
    return RelayError(f"In {name}, {what} is not {expected}.", "Mend it, then repeat this.")
