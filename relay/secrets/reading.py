"""Read bytes of any length as text, holding only a piece at a time."""

import codecs
import re
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import NamedTuple

from relay.secrets.shapes import LONGEST_SECRET

LONGEST_LINE = 4096
_PIECE = 256 * 1024
_ENCODINGS = (
    (re.escape(codecs.BOM_UTF32_LE), "utf-32"),
    (re.escape(codecs.BOM_UTF32_BE), "utf-32"),
    (re.escape(codecs.BOM_UTF16_LE), "utf-16"),
    (re.escape(codecs.BOM_UTF16_BE), "utf-16"),
    # With no byte order mark, UTF-16 shows as ASCII in every other byte.
    (rb"(?:[\t\r\n -~]\0){8}", "utf-16-le"),
    (rb"(?:\0[\t\r\n -~]){8}", "utf-16-be"),
)


class Window(NamedTuple):
    """A stretch of a long text, with some context on either side.

    `text[start:end]` is this window's own part, and begins on `line`.
    """

    text: str
    start: int
    end: int
    line: int


def windows(chunks: Iterable[bytes]) -> Iterator[Window]:
    """Overlapping windows. Whatever starts in a window's own part can be judged in that window."""
    margin = 2 * LONGEST_SECRET
    text, start, line = "", 0, 1
    for piece in _decoded(chunks):
        if len(text) > start + 2 * margin:
            end = len(text) - margin
            yield Window(text=text, start=start, end=end, line=line)
            line += text.count("\n", start, end)
            text, start = text[end - margin :], margin
        text += piece
    yield Window(text=text, start=start, end=len(text), line=line)


def lines(chunks: Iterable[bytes]) -> Iterator[tuple[int, str]]:
    """Each line with its number. A line comes in parts if it has `LONGEST_LINE` or more."""
    number, unfinished = 1, ""
    for piece in _decoded(chunks):
        *finished, unfinished = (unfinished + piece).split("\n")
        for line in finished:
            for start in range(0, len(line), LONGEST_LINE):
                yield number, line[start : start + LONGEST_LINE]
            number += 1
        while len(unfinished) >= LONGEST_LINE:
            yield number, unfinished[:LONGEST_LINE]
            unfinished = unfinished[LONGEST_LINE:]
    if unfinished:
        yield number, unfinished


def is_blank(chunks: Iterable[bytes]) -> bool:
    return not any(piece.strip() for piece in _decoded(chunks))


def _decoded(chunks: Iterable[bytes]) -> Iterator[str]:
    remaining = iter(chunks)
    head = b""
    for chunk in remaining:
        head += chunk
        if len(head) >= 16:  # Enough to tell the encoding.
            break
    decoder = _decoder_for(head)
    for chunk in chain([head], remaining):
        for start in range(0, len(chunk), _PIECE):
            yield decoder.decode(chunk[start : start + _PIECE])
    yield decoder.decode(b"", final=True)


def _decoder_for(head: bytes) -> codecs.IncrementalDecoder:
    for pattern, encoding in _ENCODINGS:
        if re.match(pattern, head):
            return codecs.getincrementaldecoder(encoding)("replace")
    # Escaped, so that two binary files that differ also differ as text.
    return codecs.getincrementaldecoder("utf-8-sig")("surrogateescape")
