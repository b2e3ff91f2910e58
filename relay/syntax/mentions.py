"""The single words by which a test may name the product's code, where no import accounts for them.

These are mostly methods. Strings and the keys of expected data are never among them.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from relay.syntax import references
from relay.syntax.names import Word, words_in
from relay.syntax.source import parse, text

# A product may have had an `equal` of its own. That gives it no say over `assert.equal`.
_ASSERTION = re.compile(r"(assert\w*|expect|should|pytest|t|to|not) \. \w+|.* (assert|to[A-Z])\w*")
# A docstring that was put back has its line breaks escaped.
_DOCTEST_LINE = re.compile(rb"(?:>>>|  \.\.\.) (?:(?!\\n).)*")


class Mention(NamedTuple):
    """A name. Its `lead` has the two words before it too, which tell `cart.add` from `seen.add`."""

    word: Word
    lead: str
    # As the `total` of `body.total`, which is a key of some JSON unless a class has such a getter.
    may_be_data: bool = False
    # As in `{ total }`, where it is a variable too.
    is_shorthand: bool = False


def mentions_in(path: str, content: bytes) -> list[Mention]:
    """Return the words of a test file that a rename in the product may change."""
    return [one for one in _mentions(path, content) if not _ASSERTION.fullmatch(one.lead)]


def _mentions(path: str, content: bytes) -> Iterator[Mention]:
    source, words = parse(path, content), words_in(path, content)
    if source is None or any(one.name == "*" for one in references.imported_names(source)):
        yield from _all_but_keys(words)
    if source is None:
        return
    for line in _DOCTEST_LINE.finditer(content):
        example = words_in(path, line[0])
        yield from _all_but_keys([Word(one.text, line.start() + one.start) for one in example])
    places = {word.start: index for index, word in enumerate(words)}
    taken = filter(None, map(references.member_taken_from, source.nodes))
    for member in (*taken, *references.faked_members(source)):
        # The word of a string starts at its quote.
        index = places.get(member.start_byte, places.get(member.start_byte - 1, 0))
        yield Mention(
            Word(text(member), member.start_byte),
            _lead(words, index, text(member)),
            may_be_data=references.is_read_as_data(member),
            is_shorthand=member.type == "shorthand_property_identifier",
        )


def _all_but_keys(words: list[Word]) -> Iterator[Mention]:
    """Yield each word, less `:total`, `total:` and `total=`."""
    for index, word in enumerate(words):
        following = "".join(one.text for one in words[index + 1 : index + 3])
        is_a_symbol = words[index - 1] == Word(":", word.start - 1)
        if not is_a_symbol and not re.match(r":(?!:)|=(?!=)", following):
            yield Mention(word, _lead(words, index, word.text))


def _lead(words: list[Word], index: int, name: str) -> str:
    return " ".join([*(word.text for word in words[max(0, index - 2) : index]), name])
