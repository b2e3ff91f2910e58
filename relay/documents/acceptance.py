"""What a task's acceptance line asks for."""

import re
from dataclasses import dataclass

_TEST = re.compile(r"`?test[:：]\s*(.+)", re.IGNORECASE)


@dataclass(frozen=True)
class Acceptance:
    """A task's acceptance line.

    After `test:` comes a `selector` that names tests, or a `command` that the manifest lists.
    Free text has neither.
    """

    text: str
    selector: str = ""
    command: str = ""

    @classmethod
    def parse(cls, text: str, commands: tuple[str, ...] = ()) -> "Acceptance":
        match = _TEST.match(text)
        if match is None:
            return cls(text)

        # A command may itself end in a backtick, so try it as written first.
        as_written = match[1].strip()
        unquoted = as_written.strip("`")
        for command in (as_written, unquoted):
            if command in commands:
                return cls(text, command=command)

        path, separator, test_name = unquoted.partition("::")
        path = path.replace("\\", "/").removeprefix("./").rstrip("/") or "."
        return cls(text, selector=path + separator + test_name)

    @property
    def path(self) -> str:
        """The file or folder that the selector begins with, if it is not a bare test name."""
        return self.selector.partition("::")[0]
