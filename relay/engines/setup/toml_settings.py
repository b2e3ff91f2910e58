"""Put relay's MCP server into a coding tool's TOML settings, or bring it up to date."""

import json
from typing import Any

from relay.agents.settings import TomlServer
from relay.documents import marked_block
from relay.documents.markdown import newline_of
from relay.errors import RelayError


def with_server(text: str | None, server: TomlServer) -> str:
    """The text with the server. An entry that the user wrote, outside relay's block, stays."""
    text = text or ""
    entry = _entry(text, server)
    if entry is None:
        lines = [f"[{server.table}.relay]\n"]
        for key, value in server.values.items():
            lines.append(f"{key} = {json.dumps(value)}\n")
        text = marked_block.with_block(text, "".join(lines))
    elif block := marked_block.block_in(text):
        text = text.replace(block, _completed(block, entry, server), 1)
    _entry(text, server)  # Raises if the block broke the file, as after an inline table.
    return text


def timeout_in(text: str | None, server: TomlServer) -> object:
    """Return the timeout of the file's entry for relay, or None if it has none."""
    entry = _entry(text or "", server)
    return entry.get(server.timeout_key) if isinstance(entry, dict) else None


def _completed(block: str, entry: Any, server: TomlServer) -> str:
    """Return the block with the keys that it lacks. A value that the user changed stays.

    `entry` is as the whole file has it, since keys below the block belong to its table too.
    """
    import tomlkit

    body, end_marker, rest = block.replace("\r\n", "\n").rpartition(marked_block.END)
    document = _parse(body, server)
    in_block = document.get(server.table, {}).get("relay")
    if not isinstance(in_block, dict):
        return block
    for key, value in server.values.items():
        if key not in entry:
            in_block[key] = value
    new_body = tomlkit.dumps(document)
    if new_body == body:
        return block
    return (new_body + end_marker + rest).replace("\n", newline_of(block))


def _entry(text: str, server: TomlServer) -> Any:
    servers = _parse(text, server).get(server.table, {})
    if not isinstance(servers, dict):
        raise _cannot_take_entry(server, f"{server.table} is not a table")
    return servers.get("relay")


def _parse(text: str, server: TomlServer) -> Any:
    import tomlkit

    try:
        return tomlkit.parse(text)
    except tomlkit.exceptions.TOMLKitError as error:
        raise _cannot_take_entry(server, str(error)) from None


def _cannot_take_entry(server: TomlServer, why: str) -> RelayError:
    return RelayError(
        f"{server.file} cannot take relay's entry: {why}.", "Mend it, then repeat this."
    )
