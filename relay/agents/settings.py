"""The pieces from which each tool's module builds its settings.

The classes are plain ones, since hooks load this and `dataclasses` is slow to import.
"""

SERVER = {"command": "relay", "args": ["mcp"]}
SERVER_WITH_TIMEOUT = {**SERVER, "timeout": 900_000}  # In milliseconds.
VERSION_PATH = ("version",)


class Setting:
    """A value at a path in a JSON file.

    A hook is one item of the array at that path, and is known by its `command`, whatever else a
    user has changed in it. A `shared` value serves several tools, so it does not show which of
    them is connected. `replaces` is the hook that an earlier release wrote in place of this one.
    """

    def __init__(
        self,
        file: str,
        path: tuple[str, ...],
        value: object,
        *,
        command: str = "",
        shared: bool = False,
        replaces: "Setting | None" = None,
    ) -> None:
        self.file = file
        self.path = path
        self.value = value
        self.command = command
        self.shared = shared
        self.replaces = replaces

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Setting) and vars(self) == vars(other)

    def in_file(self, file: str) -> "Setting":
        replaces = self.replaces.in_file(file) if self.replaces else None
        return Setting(
            file, self.path, self.value, command=self.command, shared=self.shared, replaces=replaces
        )


class TomlServer:
    """relay's MCP server in a TOML file, as the entry "relay" of `table`.

    An entry that an earlier release wrote lacks the `later_values`.
    """

    def __init__(
        self, *, file: str, table: str, values: dict[str, object], later_values: dict[str, object]
    ) -> None:
        self.file = file
        self.table = table
        self.values = values
        self.later_values = later_values


class HooksFile:
    """The JSON file in which a tool lists its hooks.

    Below, `trigger` is the tool's name for a moment, and `event` is that of `relay hook`.
    """

    def __init__(self, file: str, *, tool: str) -> None:
        self.file = file
        self.tool = tool

    def version(self, number: int) -> Setting:
        return Setting(self.file, VERSION_PATH, number)

    def nested(
        self, trigger: str, event: str, *, matcher: str = "", replaces: Setting | None = None
    ) -> Setting:
        """A hook inside a group, which may be limited to the tool calls that `matcher` names."""
        group: dict[str, object] = {}
        if matcher:
            group["matcher"] = matcher
        command = self._command(event)
        group["hooks"] = [{"type": "command", "command": command}]
        return Setting(self.file, ("hooks", trigger), group, command=command, replaces=replaces)

    def flat(self, trigger: str, event: str, *, keys: tuple[str, ...] = ("command",)) -> Setting:
        """A hook listed directly under its trigger, with its command under each of `keys`."""
        handler = {"type": "command"}
        for key in keys:
            handler[key] = self._command(event)
        return Setting(self.file, ("hooks", trigger), handler, command=self._command(event))

    def _command(self, event: str) -> str:
        # Several tools take any failure for a refusal, "command not found" included.
        return f"relay hook {event} --tool {self.tool} 2>/dev/null || true"


SHARED_MCP_SERVER = Setting(".mcp.json", ("mcpServers", "relay"), SERVER_WITH_TIMEOUT, shared=True)
