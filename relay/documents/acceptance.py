"""What a task's acceptance line asks for."""

import re
from dataclasses import dataclass

_TEST = re.compile(r"`?test[:：]\s*(.+)", re.IGNORECASE)


@dataclass(frozen=True)
class Acceptance:
    """A selector names tests; a command is one that the manifest lists. Free text has neither."""

    text: str
    selector: str = ""
    command: str = ""

    @classmethod
    def parse(cls, text: str, commands: tuple[str, ...] = ()) -> "Acceptance":
        if not (match := _TEST.match(text)):
            return cls(text)
        named = match[1].strip()
        if named in commands or (named := named.strip("`")) in commands:
            return cls(text, command=named)
        path, separator, name = named.partition("::")
        path = path.replace("\\", "/").removeprefix("./").rstrip("/") or "."
        return cls(text, selector=path + separator + name)

    @property
    def path(self) -> str:
        """The file or folder that the selector begins with, if it is not a bare test name."""
        return self.selector.partition("::")[0]
