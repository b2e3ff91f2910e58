"""Turn untrusted words into Markdown that a forge shows, and does not act on.

A forge also scans raw text, as when a pull request's body becomes a commit message. Escapes and
code spans do not help there, so each trigger is split by an invisible character instead.
"""

import re

from relay.wording import fenced

# U+2060 WORD JOINER has no width, and unlike a zero-width space it allows no line break.
_JOINER = "\u2060"

# Each match is the first half of something that a forge acts on.
_TRIGGER = re.compile(
    r"""
      (?<![A-Za-z0-9]) @ (?=[\w-])                      # @someone, but not an email address
    | [\#!] (?=\d)                                       # #3, owner/repo#3, Gitea's !3
    | GH- (?=\d)                                        # GH-3
    | / (?:issues|pulls?|discussions) / (?=\d)          # the address of an issue
    | \[ (?= (?:skip|no|ci|actions) [ -] \w+ \] )       # [skip ci]
    | skip- (?=checks:)                                 # the trailer that does the same
    | < (?=!--)                                         # a comment, which could imitate a marker
    """,
    re.VERBOSE | re.IGNORECASE,
)
# The first half of a tag, or of a link that a forge makes out of plain prose.
_LINK_OR_TAG = re.compile(
    r"<(?=[A-Za-z/!?])|:(?=//)|www(?=\.)|@(?=[\w.-])|\[(?=\[)",
    re.IGNORECASE,
)
# An underscore inside a word, and an ampersand that starts no entity, mean nothing.
_MARKUP = re.compile(r"[\\`*\[\]|~$]|(?<![^\W_])_|_(?![^\W_])|&(?=#|\w+;)")
_STARTS_A_BLOCK = re.compile(r"[-+=>:]|#+(?: |$)|\d+[.)](?: |$)|\\\[")
_CODE_SPAN = re.compile(r"(?<!`)`([^`]+)`(?!`)")
# Terminal colours, control characters, and the marks that reorder or hide what a person reads.
_UNSEEN = re.compile(
    r"\x1b\[[0-9;]*[A-Za-z]|[\x00-\x08\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ufeff"
    r"\ud800-\udfff\U000e0000-\U000e007f]"
)


def inline(text: str) -> str:
    """Return the text as one line of prose, safe in a list item or a table cell.

    What the text has between single backticks is still shown as code.
    """
    parts = _CODE_SPAN.split(_one_line(text))
    line = "".join(code(part) if index % 2 else _prose(part) for index, part in enumerate(parts))
    return _JOINER + line if _STARTS_A_BLOCK.match(line) else line


def code(text: str) -> str:
    """Return the text as a code span on one line, safe in a list item or a table cell."""
    # A table ends a cell at any bare bar, and only a table reads `\|` inside a span as a bar.
    return "\\|".join(_span(part) for part in without_references(_one_line(text)).split("|"))


def block(text: str) -> str:
    """Return the text as a fenced block, which must start a line and not be indented."""
    body = without_references("\n".join(text.splitlines())).strip("\n")
    return fenced(body, "text")


def without_references(text: str) -> str:
    """Return plain text that looks the same, but mentions nobody and closes no issue.

    The issue's number is defused and not the keyword before it, since a Gitea has its own list.
    """
    return _split_after(_TRIGGER, _UNSEEN.sub("", text))


def _one_line(text: str) -> str:
    return " ".join(_UNSEEN.sub("", " ".join(text.split())).split())


def _prose(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", _split_after(_LINK_OR_TAG, without_references(text)))


def _span(text: str) -> str:
    if not text.strip():
        return text
    ticks = "`" * (_longest_backticks(text) + 1)
    padding = " " if "`" in text else ""
    return f"{ticks}{padding}{text}{padding}{ticks}"


def _split_after(pattern: re.Pattern[str], text: str) -> str:
    return pattern.sub(lambda match: match[0] + _JOINER, text)


def _longest_backticks(text: str) -> int:
    return max(map(len, re.findall("`+", text)), default=0)
