"""Put relay's entries into a coding tool's settings, or take them out, leaving all the rest."""

from collections.abc import Iterable
from typing import Any

from relay.agents.base import CodingTool
from relay.agents.settings import VERSION_PATH, Setting, TomlServer
from relay.documents import json_text, marked_block
from relay.errors import RelayError
from relay.state.project import Project

_EMPTY = "{}\n"
_ABSENT = object()


def settings_of(project: Project, tool: CodingTool) -> list[Setting]:
    """The tool's settings, in the .jsonc twin of their file where the project has that."""
    settings = []
    for setting in tool.settings:
        twin = f"{setting.file}c"
        if (project.root / twin).exists():
            setting = setting.in_file(twin)
        settings.append(setting)
    return settings


def missing_from(project: Project, tool: CodingTool) -> list[str]:
    """The files that lack some of relay's entries for a tool."""
    incomplete = []
    for setting in settings_of(project, tool):
        if not has(project.text(setting.file), setting) and setting.file not in incomplete:
            incomplete.append(setting.file)
    server = tool.toml_server
    if server and not _toml_has(project.text(server.file) or "", server):
        incomplete.append(server.file)
    return incomplete


def is_connected(project: Project, tool: CodingTool) -> bool:
    """Whether relay is named in any settings file that only this tool uses."""
    names = {setting.file for setting in settings_of(project, tool) if not setting.shared}
    if tool.toml_server:
        names.add(tool.toml_server.file)
    return any("relay" in project.loose_text(name) for name in names)


def has(text: str | None, setting: Setting) -> bool:
    found = _value_at(text, setting.path, setting.file)
    if found is _ABSENT:
        return False
    if not setting.listed:
        return True
    if not isinstance(found, list):
        raise _wrong_type(setting.file, setting.path, "a list")
    return setting.value in found


def added(text: str | None, setting: Setting) -> str:
    """The text with the setting. An entry that the user wrote under the same name stays."""
    if text and has(text, setting):
        return text
    if not text or not text.strip():
        text = _EMPTY
    if setting.listed:
        return json_text.with_item(text, setting.path, setting.value)
    return json_text.with_value(text, setting.path, setting.value)


def present_paths(text: str | None, settings: Iterable[Setting]) -> list[str]:
    """The parts of the settings' paths that a file has before relay adds to it.

    Keys are joined by "/". The empty path stands for the file itself.
    """
    if text is None:
        return []
    present = set()
    for setting in settings:
        for depth in range(len(setting.path) + 1):
            path = setting.path[:depth]
            if _value_at(text, path, setting.file) is not _ABSENT:
                present.add("/".join(path))
    return sorted(present)


def removed(text: str, settings: list[Setting], users_paths: list[str]) -> str | None:
    """The text without the settings and the containers made for them; None if nothing is left.

    `users_paths` are what `present_paths` found before connecting. Those stay.
    """
    for setting in reversed(settings):
        text = _without_setting(text, setting, users_paths)
        text = _without_empty_containers(text, setting, users_paths)
    if text.strip() == "{}" and "" not in users_paths:
        return None
    return text


def _without_setting(text: str, setting: Setting, users_paths: list[str]) -> str:
    found = _value_at(text, setting.path, setting.file)
    if setting.listed and isinstance(found, list) and setting.value in found:
        return json_text.without(text, (*setting.path, found.index(setting.value)))
    if found != setting.value or "/".join(setting.path) in users_paths:
        return text
    # A hooks file's version stays for as long as the user has hooks there.
    if setting.path == VERSION_PATH and len(_load(text, setting.file)) > 1:
        return text
    return json_text.without(text, setting.path)


def _without_empty_containers(text: str, setting: Setting, users_paths: list[str]) -> str:
    for depth in range(len(setting.path), 0, -1):
        path = setting.path[:depth]
        is_empty = _value_at(text, path, setting.file) in ({}, [])
        if is_empty and "/".join(path) not in users_paths:
            text = json_text.without(text, path)
    return text


def toml_added(text: str | None, server: TomlServer) -> str:
    if text and _toml_has(text, server):
        return text
    new_text = marked_block.with_block(text or "", server.block)
    _toml_has(new_text, server)  # Raises if the block broke the file, as after an inline table.
    return new_text


def _toml_has(text: str, server: TomlServer) -> bool:
    import tomlkit

    try:
        return "relay" in tomlkit.parse(text).get(server.table, {})
    except (tomlkit.exceptions.TOMLKitError, TypeError) as error:
        raise RelayError(
            f"{server.file} cannot take relay's entry: {error}.", "Mend it, then repeat this."
        ) from None


def _load(text: str | None, file: str) -> Any:
    if not text or not text.strip():
        return {}
    return json_text.loads(text, file, comments=True)


def _value_at(text: str | None, path: tuple[str, ...], file: str) -> Any:
    value = _load(text, file)
    for depth, key in enumerate(path):
        if not isinstance(value, dict):
            raise _wrong_type(file, path[:depth], "an object")
        if key not in value:
            return _ABSENT
        value = value[key]
    return value


def _wrong_type(file: str, path: tuple[str, ...], expected: str) -> RelayError:
    where = ".".join(path) or "the top level"
    return RelayError(f"In {file}, {where} is not {expected}.", "Mend it, then repeat this.")
