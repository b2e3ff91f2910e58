"""Rank texts against a query by BM25, in English and Chinese.

There is no index to go stale: one pass over the joined texts per term is quick enough.
"""

import math
import re
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import accumulate

_CJK = r"\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_WORD = re.compile(rf"[{_CJK}]+|[^\W_{_CJK}]+")
_IS_CJK = re.compile(rf"[{_CJK}]")
_SUFFIX = re.compile(r"(?<=\w{4})(?:ations?|ings?|ies|ied|ed|es|e|s|y)$|(?<=\w{3})s$")
_STOP_WORDS = frozenset(
    "a an and are as at be but by for from has have in into is it its not of on or so that the "  # noqa: SIM905
    "this to was were when with test tests py js ts src add fix make use".split()
)
_MOST_TERMS = 80
_MOST_QUERY_CHARACTERS = 20_000
_MOST_WORD_CHARACTERS = 60
# BM25's parameters k1 and b.
_SATURATION = 1.2
_LENGTH_WEIGHT = 0.5


def terms_of(query: str) -> list[str]:
    """Word stems, and pairs of characters for scripts that have no spaces."""
    words = _WORD.findall(query[:_MOST_QUERY_CHARACTERS].lower())
    # A query of nothing but stop words keeps them.
    if significant_words := [word for word in words if word not in _STOP_WORDS]:
        words = significant_words

    terms = []
    for word in words:
        if _IS_CJK.match(word):
            for start in range(max(1, len(word) - 1)):
                terms.append(word[start : start + 2])
        else:
            terms.append(_SUFFIX.sub("", word[:_MOST_WORD_CHARACTERS]))
    return list(dict.fromkeys(terms))[:_MOST_TERMS]


def scores(terms: Sequence[str], texts: Sequence[str]) -> dict[int, float]:
    """The score of each text that matches at all, by its position."""
    lowered = [text.lower() for text in texts]
    corpus = "\n".join(lowered)
    # Where each text ends in the corpus, to tell which one a match is in.
    ends = list(accumulate(len(text) + 1 for text in lowered))

    totals: defaultdict[int, float] = defaultdict(float)
    for term in terms:
        matches = _pattern(term).finditer(corpus)
        counts = Counter(bisect_right(ends, match.start()) for match in matches)
        rarity = math.log(1 + (len(texts) - len(counts) + 0.5) / (len(counts) + 0.5))
        for index, count in counts.items():
            relative_length = len(lowered[index]) * len(texts) / len(corpus)
            damping = _SATURATION * (1 - _LENGTH_WEIGHT + _LENGTH_WEIGHT * relative_length)
            totals[index] += rarity * count * (_SATURATION + 1) / (count + damping)
    return totals


def around_match(terms: Sequence[str], text: str, width: int) -> str:
    """A stretch of a long text that shows why it matched."""
    if len(text) <= width:
        return text
    lowered = text.lower()
    match_starts = []
    for term in terms:
        if match := _pattern(term).search(lowered):
            match_starts.append(match.start())

    start = max(0, min(match_starts, default=0) - width // 4)
    end = start + width
    excerpt = text[start:end]
    if start > 0:
        excerpt = "…" + excerpt
    if end < len(text):
        excerpt += "…"
    return excerpt


def _pattern(term: str) -> re.Pattern[str]:
    """What finds a term at the start of a word."""
    literal = re.escape(term)
    if _IS_CJK.match(term):
        return re.compile(literal)
    # The literal comes before the lookbehind, since the regex engine finds a literal quickly.
    pattern = rf"{literal}(?<![a-z0-9]{literal})"
    # A short term or a number begins too many other words, so it must be whole, or a plural.
    if len(term) <= 3 or term[-1].isdigit():
        pattern += r"(?:e?s)?(?![a-z0-9])"
    return re.compile(pattern)
