"""The lines that one version of a text adds to another, apart from those that it rewrites."""

from collections.abc import Sequence
from difflib import SequenceMatcher, get_close_matches

from relay.documents.markdown import newline_of
from relay.wording import words_in

# Lines to insert, by the number of the old line before which they go, counted from 0.
AddedLines = dict[int, list[str]]


def added_lines(old: str, new: str) -> AddedLines:
    old_lines, new_lines = _lines(old), _lines(new)
    added = {}
    matcher = SequenceMatcher(None, old_lines, new_lines, autojunk=False)
    for kind, old_start, old_end, start, end in matcher.get_opcodes():
        if kind == "equal":
            continue
        lines = _without_rewrites(new_lines[start:end], old_lines[old_start:old_end])
        if any(map(str.strip, lines)):
            added[old_end] = lines
    return added


def with_added_lines(text: str, old: str, added: AddedLines) -> str:
    """Return a text with the lines that were added to `old`, of which it is another version."""
    newline = newline_of(text)
    lines = text.removesuffix("\n").split("\n") if text else []
    blocks = SequenceMatcher(None, _lines(old), _lines(text), autojunk=False).get_matching_blocks()
    kept = {block.a + at: block.b + at for block in blocks for at in range(block.size)}
    for number in sorted(added, reverse=True):
        # Above the next line that both versions have.
        place = min((at for was, at in kept.items() if was >= number), default=len(lines))
        lines[place:place] = [line + newline.removesuffix("\n") for line in added[number]]
    return "\n".join(lines) + "\n" if added else text


def _without_rewrites(lines: list[str], replaced: list[str]) -> list[str]:
    """Return some new lines, less the one that shares most of its words with each replaced one."""
    lines = list(lines)
    for old in filter(words_in, replaced):
        candidates: list[Sequence[str]] = [words_in(line) for line in lines]
        for closest in get_close_matches(words_in(old), candidates, n=1):
            del lines[candidates.index(closest)]
    return lines


def _lines(text: str) -> list[str]:
    return [line.rstrip() for line in text.removesuffix("\n").split("\n")] if text else []
