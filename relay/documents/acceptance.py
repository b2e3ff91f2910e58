"""What a task's acceptance line asks for."""

import re
from typing import NamedTuple

_TEST = re.compile(r"`?test[:：]\s*(.+)", re.IGNORECASE)
_PERSON = re.compile(r"`?person[:：]\s*(.+?)`?$", re.IGNORECASE | re.DOTALL)
# What a Markdown formatter rewrites: emphasis marks, escapes and runs of spaces.
_MARKUP = re.compile(r"[*\\]|(?<![^\W_])_|_(?![^\W_])|  ")
# What Prettier makes of a name such as `__tests__` or `__init__.py`.
_MADE_BOLD = re.compile(r"(?<![\w*])\*\*(\w+)\*\*(?![\w*])")


def to_markdown(text: str) -> str:
    """An acceptance as TASKS.md holds it: in a code span, if a formatter could change its test."""
    if _needs_a_code_span(text):
        return f"`{text}`"
    return text


def from_markdown(value: str) -> str:
    """Undo `to_markdown`, and mend a test that had no code span and was formatted."""
    if value.startswith("`") and value.endswith("`") and _needs_a_code_span(value[1:-1]):
        return value[1:-1]
    if not _needs_a_code_span(value):
        return value
    if "/" in value:  # Without one, a backslash may be part of a Windows path.
        value = value.replace("\\_", "_")
    return _MADE_BOLD.sub(r"__\1__", value)


def _needs_a_code_span(text: str) -> bool:
    if "`" in text or "\n" in text:
        return False
    return bool(_TEST.match(text) and _MARKUP.search(text))


class Acceptance(NamedTuple):
    """A task's acceptance line.

    After `test:` comes a `selector` that names tests, or a `command` that the manifest lists.
    After `person:` comes what a person must `sign_off`. Free text has none of these.
    """

    text: str
    selector: str = ""
    command: str = ""
    sign_off: str = ""

    @classmethod
    def parse(cls, text: str, commands: tuple[str, ...] = ()) -> "Acceptance":
        if person := _PERSON.match(text):
            return cls(text, sign_off=person[1])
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
