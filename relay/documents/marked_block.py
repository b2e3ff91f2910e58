"""relay's block in a file that belongs to the user, such as .gitignore."""

import re

from relay.documents.markdown import newline_of

START, END = "# relay:start", "# relay:end"
_BLOCK = re.compile(rf"^{START}\b.*?^{END}[^\n]*\n?", re.MULTILINE | re.DOTALL)


def with_block(text: str, body: str) -> str:
    """The text with relay's block at its end, unless it has one already."""
    if _BLOCK.search(text):
        return text
    newline = newline_of(text)
    block = f"{START}\n{body}{END}\n".replace("\n", newline)
    if not text:
        return block
    return text + newline + block


def block_in(text: str) -> str:
    """relay's block with its markers, or "" if there is none."""
    block = _BLOCK.search(text)
    return block[0] if block else ""


def without_block(text: str) -> str:
    """Undo `with_block`, byte for byte."""
    block = _BLOCK.search(text)
    if block is None:
        return text
    before, after = text[: block.start()], text[block.end() :]
    if after:
        # The line end that `with_block` added may be all that parts the user's two lines.
        return before + after
    return before.removesuffix(newline_of(text))
