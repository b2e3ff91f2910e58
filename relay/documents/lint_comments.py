"""The comments that keep Prettier and markdownlint away from tasks, log entries and decisions.

These hold whatever an agent said. A linter would fault it, and a formatter would change it: to
Prettier, `__tests__` is bold text, and becomes `**tests**`.
"""

import re

from relay.documents.markdown import newline_of

_PRETTIER_START = "<!-- prettier-ignore-start -->"
_PRETTIER_END = "<!-- prettier-ignore-end -->"
_MARKDOWNLINT_OFF = "<!-- markdownlint-disable-file -->"
# In a file that the user wrote, relay signs its line, to take it out again.
_SIGNED = f"{_MARKDOWNLINT_OFF} <!-- relay:added -->"
_SIGNED_LINE = re.compile(rf"^{_SIGNED}\r?$\n?", re.MULTILINE)

# The lines that close a file. What relay adds to the file goes above them.
FOOTER_LINES = (_PRETTIER_END, _SIGNED)
ALL_LINES = (_MARKDOWNLINT_OFF, _PRETTIER_START, *FOOTER_LINES)


def guarded(title: str, body: str = "") -> str:
    """The text of a new file, whose body both tools leave alone."""
    paragraphs = (title, f"{_MARKDOWNLINT_OFF}\n{_PRETTIER_START}", body.strip("\n"), _PRETTIER_END)
    return "\n\n".join(filter(None, paragraphs)) + "\n"


def footer_start(text: str) -> int:
    """Where the closing comment begins; the end of the text if it ends in none."""
    start = text.rfind("\n", 0, len(text.rstrip())) + 1
    if text[start:].rstrip() in FOOTER_LINES:
        return start
    return len(text)


def above_the_footer(text: str, start: int, end: int) -> int:
    """Return `end`, or where the closing comment begins if that lies before it."""
    for line in FOOTER_LINES:
        found = text.find(f"\n{line}", start, end)
        if found != -1:
            end = found + 1
    return end


def with_markdownlint_off(text: str) -> str:
    if _MARKDOWNLINT_OFF in text:
        return text
    newline = newline_of(text)
    return text + newline + _SIGNED + newline


def without_signed_line(text: str) -> str:
    """Undo `with_markdownlint_off`, byte for byte."""
    line = _SIGNED_LINE.search(text)
    if line is None:
        return text
    before, after = text[: line.start()], text[line.end() :]
    if after:
        return before + after
    return before.removesuffix(newline_of(text))
