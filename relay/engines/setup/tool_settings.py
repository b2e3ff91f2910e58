"""Put relay's entries into a coding tool's settings, or take them out, leaving all the rest."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from relay.agents.base import CodingTool
from relay.agents.settings import (
    SERVER_WITH_TIMEOUT,
    TIMEOUT_KEY,
    VERSION_PATH,
    Setting,
    hook_command,
)
from relay.documents import json_text
from relay.engines.setup import toml_settings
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


def unwanted_hooks(project: Project, tool: CodingTool) -> list[Setting]:
    """Return relay's own hooks in a tool's files that are not among the tool's settings."""
    wanted = settings_of(project, tool)
    places = {(setting.file, setting.path, setting.command) for setting in wanted}
    unwanted = []
    for file in dict.fromkeys(setting.file for setting in wanted if setting.command):
        if "relay" not in project.loose_text(file):
            continue
        triggers = _value_at(project.text(file), ("hooks",), file)
        for trigger, entries in triggers.items() if isinstance(triggers, dict) else ():
            path = ("hooks", trigger)
            for command in _own_commands(entries, tool):
                if (file, path, command) not in places:
                    unwanted.append(Setting(file, path, None, command=command))
    return unwanted


def _own_commands(entries: object, tool: CodingTool) -> Iterator[str]:
    """Yield the commands of a trigger's hooks that are, to the letter, as relay writes them."""
    for entry in entries if isinstance(entries, list) else ():
        if isinstance(entry, dict):
            yield from _own_commands(entry.get("hooks"), tool)
            event = re.match(r"relay hook (\w+)", str(entry.get("command")))
            if event and entry["command"] == hook_command(event[1], tool.name):
                yield entry["command"]


def outdated_files(project: Project, tool: CodingTool) -> list[str]:
    """Return the files that lack some of relay's entries for a tool, or have an unwanted hook."""
    outdated = [hook.file for hook in unwanted_hooks(project, tool)]
    for setting in settings_of(project, tool):
        if not has(project.text(setting.file), setting):
            outdated.append(setting.file)
    if server := tool.toml_server:
        text = project.text(server.file)
        if toml_settings.with_server(text, server) != text:
            outdated.append(server.file)
    return list(dict.fromkeys(outdated))


def is_connected(project: Project, tool: CodingTool) -> bool:
    """Whether relay is named in any settings file that only this tool uses."""
    names = {setting.file for setting in settings_of(project, tool) if not setting.shared}
    if tool.toml_server:
        names.add(tool.toml_server.file)
    return any("relay" in project.loose_text(name) for name in names)


def call_timeout(project: Project, tool: CodingTool) -> float | None:
    """Return the seconds that the project's settings give a tool for a call of relay's server."""
    if server := tool.toml_server:
        return _positive(toml_settings.timeout_in(project.text(server.file), server))
    for setting in settings_of(project, tool):
        if setting.value == SERVER_WITH_TIMEOUT:
            found = _value_at(
                project.text(setting.file), (*setting.path, TIMEOUT_KEY), setting.file
            )
            if milliseconds := _positive(found):
                return milliseconds / 1000
    return None


def _positive(value: object) -> float | None:
    return float(value) if isinstance(value, int | float) and value > 0 else None


def has(text: str | None, setting: Setting) -> bool:
    """Whether the text has the setting, as relay writes it today or as a user changed it."""
    if not setting.command:
        return _value_at(text, setting.path, setting.file) is not _ABSENT
    path = _find_hook(text, setting)
    if path is None:
        return False
    return _group_of(text, setting, path).get("matcher") not in setting.outdated_matchers


def _group_of(text: str | None, setting: Setting, path: tuple[str | int, ...]) -> Any:
    """Return the trigger's entry in which `_find_hook` found a hook."""
    return _value_at(text, setting.path, setting.file)[path[len(setting.path)]]


def _find_hook(text: str | None, setting: Setting) -> tuple[str | int, ...] | None:
    """The path of a hook's entry: its whole group, unless the user has other hooks in that."""
    entries = _value_at(text, setting.path, setting.file)
    if entries is _ABSENT:
        return None
    if not isinstance(entries, list):
        raise _wrong_type(setting.file, setting.path, "a list")
    for index, entry in enumerate(entries):
        handlers = entry.get("hooks", [entry]) if isinstance(entry, dict) else None
        if not isinstance(handlers, list):
            continue
        for position, handler in enumerate(handlers):
            if not isinstance(handler, dict) or handler.get("command") != setting.command:
                continue
            if len(handlers) == 1:
                return (*setting.path, index)
            return (*setting.path, index, "hooks", position)
    return None


def added(text: str | None, setting: Setting) -> str:
    """The text with the setting. An entry that the user wrote under the same name stays."""
    if text and has(text, setting):
        return text
    if not text or not text.strip():
        text = _EMPTY
    if not setting.command:
        return json_text.with_value(text, setting.path, setting.value)
    if outdated := _find_hook(text, setting):
        return _with_todays_matcher(text, setting, outdated)
    return json_text.with_item(text, setting.path, setting.value)


def _with_todays_matcher(text: str, setting: Setting, path: tuple[str | int, ...]) -> str:
    """Return the text with a hook's matcher renewed. The user's hooks beside it keep theirs."""
    assert isinstance(setting.value, dict)
    is_whole_group = len(path) == len(setting.path) + 1
    if is_whole_group:
        return json_text.with_value(text, (*path, "matcher"), setting.value["matcher"])
    own_group = {**setting.value, "hooks": [_group_of(text, setting, path)["hooks"][path[-1]]]}
    return json_text.with_item(json_text.without(text, path), setting.path, own_group)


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
    if setting.command:
        while isinstance(found, list) and (path := _find_hook(text, setting)):
            text = json_text.without(text, path)
        return text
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
