"""The pieces from which each tool's module builds its settings.

The classes are plain ones, since hooks load this and `dataclasses` is slow to import.
"""

SERVER = {"command": "relay", "args": ["mcp"]}
SERVER_WITH_TIMEOUT = {**SERVER, "timeout": 900_000}  # In milliseconds.
VERSION_PATH = ("version",)


class Setting:
    """A value at a path in a JSON file.

    A `listed` value is one item of the array at that path. A `shared` one serves several tools,
    so it does not show which of them is connected.
    """

    def __init__(
        self,
        file: str,
        path: tuple[str, ...],
        value: object,
        *,
        listed: bool = False,
        shared: bool = False,
    ) -> None:
        self.file = file
        self.path = path
        self.value = value
        self.listed = listed
        self.shared = shared

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Setting) and vars(self) == vars(other)

    def in_file(self, file: str) -> "Setting":
        return Setting(file, self.path, self.value, listed=self.listed, shared=self.shared)


class TomlServer:
    """relay's MCP server in a TOML file: `block` is the text that adds it to `table`."""

    def __init__(self, *, file: str, table: str, block: str) -> None:
        self.file = file
        self.table = table
        self.block = block


class HooksFile:
    """The JSON file in which a tool lists its hooks.

    Below, `trigger` is the tool's name for a moment, and `event` is that of `relay hook`.
    """

    def __init__(self, file: str, *, tool: str) -> None:
        self.file = file
        self.tool = tool

    def version(self, number: int) -> Setting:
        return Setting(self.file, VERSION_PATH, number)

    def nested(self, trigger: str, event: str, *, matcher: str = "") -> Setting:
        """A hook inside a group, which may be limited to the tool calls that `matcher` names."""
        group: dict[str, object] = {}
        if matcher:
            group["matcher"] = matcher
        group["hooks"] = [{"type": "command", "command": self._command(event)}]
        return Setting(self.file, ("hooks", trigger), group, listed=True)

    def flat(self, trigger: str, event: str, *, keys: tuple[str, ...] = ("command",)) -> Setting:
        """A hook listed directly under its trigger, with its command under each of `keys`."""
        handler = {"type": "command"}
        for key in keys:
            handler[key] = self._command(event)
        return Setting(self.file, ("hooks", trigger), handler, listed=True)

    def _command(self, event: str) -> str:
        # Several tools take any failure for a refusal, "command not found" included.
        return f"relay hook {event} --tool {self.tool} 2>/dev/null || true"


SHARED_MCP_SERVER = Setting(".mcp.json", ("mcpServers", "relay"), SERVER_WITH_TIMEOUT, shared=True)
