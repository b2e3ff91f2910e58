"""Hide secrets in a diff, whose hunks may show only the middle of a private key."""

import re
from collections.abc import Iterable

from relay.secrets import shapes

_HIDDEN = f"[{shapes.PRIVATE_KEY}, hidden]"
_BASE64 = r"[A-Za-z0-9+/=]"
# A shorter run of letters could be a word, unless it fills a line as the end of a key does.
_PART_OF_A_KEY = rf"(?m)(?<!^)(?:{_BASE64}{{16,}}|(?<=^.){_BASE64}+(?=\r?$))"


def redact_diff(diff: str, versions: Iterable[bytes]) -> str:
    """The diff with no secret on any line. `versions` are its files, before and after."""
    texts = [version.decode(errors="replace") for version in versions]
    pieces = {piece for text in texts for piece in _pieces_of_keys(text)}

    def hide(match: re.Match[str]) -> str:
        # git cuts the line short that it quotes in a hunk's heading.
        is_cut_short = len(match[0]) >= 16 and any(one.startswith(match[0]) for one in pieces)
        return _HIDDEN if match[0] in pieces or is_cut_short else match[0]

    if pieces:
        diff = re.sub(_PART_OF_A_KEY, hide, diff)
    return shapes.redact(diff)


def _pieces_of_keys(text: str) -> Iterable[str]:
    for span in shapes.spans(text):
        if span.kind == shapes.PRIVATE_KEY:
            yield from re.findall(f"{_BASE64}+", shapes.whole_key(text, span))
