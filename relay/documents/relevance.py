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
_COMMON = frozenset(
    "a an and are as at be but by for from has have in into is it its not of on or so that the "  # noqa: SIM905
    "this to was were when with test tests py js ts src add fix make use".split()
)
_MOST_TERMS = 80
_SATURATION, _LENGTH_WEIGHT = 1.2, 0.5


def terms_of(query: str) -> list[str]:
    """Word stems, and pairs of characters for scripts that have no spaces."""
    words = _WORD.findall(query[:20000].lower())
    terms: list[str] = []
    for word in [one for one in words if one not in _COMMON] or words:
        if _IS_CJK.match(word):
            terms += [word[start : start + 2] for start in range(max(1, len(word) - 1))]
        else:
            terms.append(_SUFFIX.sub("", word[:60]))
    return list(dict.fromkeys(terms))[:_MOST_TERMS]


def scores(terms: Sequence[str], texts: Sequence[str]) -> dict[int, float]:
    """The score of each text that matches at all, by its position."""
    lowered = [text.lower() for text in texts]
    corpus, ends = "\n".join(lowered), list(accumulate(len(text) + 1 for text in lowered))
    found: defaultdict[int, float] = defaultdict(float)
    for term in terms:
        counts = Counter(bisect_right(ends, one.start()) for one in _pattern(term).finditer(corpus))
        rarity = math.log(1 + (len(texts) - len(counts) + 0.5) / (len(counts) + 0.5))
        for index, count in counts.items():
            length = len(lowered[index]) * len(texts) / len(corpus)
            damping = _SATURATION * (1 - _LENGTH_WEIGHT + _LENGTH_WEIGHT * length)
            found[index] += rarity * count * (_SATURATION + 1) / (count + damping)
    return found


def around_match(terms: Sequence[str], text: str, width: int) -> str:
    """A stretch of a long text that shows why it matched."""
    if len(text) <= width:
        return text
    hits = (_pattern(term).search(text.lower()) for term in terms)
    start = max(0, min((hit.start() for hit in hits if hit), default=0) - width // 4)
    return (
        ("…" if start else "")
        + text[start : start + width]
        + ("…" if text[start + width :] else "")
    )


def _pattern(term: str) -> re.Pattern[str]:
    literal = re.escape(term)
    if _IS_CJK.match(term):
        return re.compile(literal)
    # The literal comes first, which the regex engine searches for quickly.
    ending = "" if len(term) > 3 and not term[-1].isdigit() else r"(?:e?s)?(?![a-z0-9])"
    return re.compile(rf"{literal}(?<![a-z0-9]{literal}){ending}")
