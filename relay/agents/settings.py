"""The pieces from which each tool's module builds its settings.

The classes are plain ones, since hooks load this and `dataclasses` is slow to import.
"""

SERVER = {"command": "relay", "args": ["mcp"]}
TIMEOUT_KEY = "timeout"  # In milliseconds.
SERVER_WITH_TIMEOUT = {**SERVER, TIMEOUT_KEY: 900_000}
VERSION_PATH = ("version",)


class Setting:
    """A value at a path in a JSON file.

    A hook is one item of the array at that path, and is known by its `command`, whatever else a
    user has changed in it. Its `outdated_matchers` are those that earlier releases wrote. A
    `shared` value serves several tools, so it does not show which of them is connected.
    """

    def __init__(
        self,
        file: str,
        path: tuple[str, ...],
        value: object,
        *,
        command: str = "",
        outdated_matchers: tuple[str, ...] = (),
        shared: bool = False,
    ) -> None:
        self.file = file
        self.path = path
        self.value = value
        self.command = command
        self.outdated_matchers = outdated_matchers
        self.shared = shared

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Setting) and vars(self) == vars(other)

    def in_file(self, file: str) -> "Setting":
        return Setting(**{**vars(self), "file": file})


class TomlServer:
    """relay's MCP server in a TOML file, as the entry "relay" of `table`.

    `timeout_key` names the value that says for how many seconds the tool waits for a call.
    """

    def __init__(
        self, *, file: str, table: str, timeout_key: str, values: dict[str, object]
    ) -> None:
        self.file = file
        self.table = table
        self.timeout_key = timeout_key
        self.values = values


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
        self,
        trigger: str,
        event: str,
        *,
        matcher: str = "",
        outdated_matchers: tuple[str, ...] = (),
    ) -> Setting:
        """A hook inside a group, which may be limited to the tool calls that `matcher` names."""
        group: dict[str, object] = {}
        if matcher:
            group["matcher"] = matcher
        command = self._command(event)
        group["hooks"] = [{"type": "command", "command": command}]
        return Setting(
            self.file,
            ("hooks", trigger),
            group,
            command=command,
            outdated_matchers=outdated_matchers,
        )

    def flat(self, trigger: str, event: str, *, keys: tuple[str, ...] = ("command",)) -> Setting:
        """A hook listed directly under its trigger, with its command under each of `keys`."""
        handler = {"type": "command"}
        for key in keys:
            handler[key] = self._command(event)
        return Setting(self.file, ("hooks", trigger), handler, command=self._command(event))

    def _command(self, event: str) -> str:
        return hook_command(event, self.tool)


def hook_command(event: str, tool: str) -> str:
    """Return the shell line by which a tool calls one of relay's hooks."""
    # Several tools take any failure for a refusal, "command not found" included.
    return f"relay hook {event} --tool {tool} 2>/dev/null || true"


SHARED_MCP_SERVER = Setting(".mcp.json", ("mcpServers", "relay"), SERVER_WITH_TIMEOUT, shared=True)
