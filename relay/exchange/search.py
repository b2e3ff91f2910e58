"""Find packages by words and filters."""

import json
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from relay.documents import relevance
from relay.exchange.catalog import Catalog
from relay.exchange.manifest import Json, utf16_length, utf16_prefix

# The most characters in all of the results together, and in one description.
_RESULTS_LIMIT = 8000
_DESCRIPTION_LIMIT = 250
_MOST_WORDS = 100
_MOST_RELATED_TERMS = 20
_MOST_PACKAGES_COUNTED_FOR_TAGS = 5000
_MOST_SUGGESTED_TAGS = 8

# SQL for one word. Each takes the word three times: see `_once_per_column`.
_WORD_SCORE = "3 * (instr(name, ?) > 0) + 2 * (instr(tags, ?) > 0) + (instr(words, ?) > 0)"
_HAS_WORD = "(instr(words, ?) OR instr(name, ?) OR instr(tags, ?))"


class _Query(NamedTuple):
    """A search's `type:` filter, its `tag:` filters and its other words."""

    kind: str
    tags: list[str]
    words: list[str]


class _Match(NamedTuple):
    """A package that a query found."""

    id: str
    score: int
    content_key: str
    created: str
    tags: str


def search(catalog: Catalog, query: str, limit: int) -> Json:
    parsed = _parse(query)
    result = _search(catalog, parsed, limit)
    # A file copied into the store by hand changes only its own package's folder.
    shown_ids = [entry["id"] for entry in result["results"]]
    if not shown_ids or catalog.is_behind_on(shown_ids):
        catalog.catch_up(thoroughly=True)
        return _search(catalog, parsed, limit)
    return result


def related(catalog: Catalog, terms: Sequence[str], most: int) -> list[Json]:
    """The packages that best match some of a task's words: two of them, or one in a name or tag."""
    terms = terms[:_MOST_RELATED_TERMS]
    if not terms:
        return []
    rows = catalog.select(
        columns="id, name || tags || words",
        where=f"{_score_sql(terms)} >= 2",
        values=_once_per_column(terms),
    )
    package_ids = [package_id for package_id, _ in rows]
    scores = relevance.scores(terms, [text for _, text in rows])
    best_first = sorted(scores, key=lambda position: -scores[position])
    return [catalog.entry(package_ids[position]) for position in best_first[:most]]


def _parse(query: str) -> _Query:
    # SQLite refuses the lone surrogates that JSON can carry.
    query = query.encode(errors="replace").decode()
    kind = ""
    tags = []
    words = []
    for token in query.lower().split()[:_MOST_WORDS]:
        prefix, _, value = token.partition(":")
        if value and prefix == "type":
            kind = value
        elif value and prefix == "tag":
            tags.append(value)
        else:
            words.append(token)
    return _Query(kind=kind, tags=tags, words=words)


def _search(catalog: Catalog, query: _Query, limit: int) -> Json:
    matches = _matching(catalog, query)
    matches.sort(key=lambda match: (-match.score, match.created, match.id))
    copies = Counter(match.content_key for match in matches)
    distinct = _without_copies(matches)
    entries = _entries(catalog, distinct[:limit], copies)

    result: Json = {"total": len(distinct), "shown": len(entries), "results": entries}
    if not distinct:
        result["note"] = "Nothing matches. Try fewer or shorter words, or no filter."
    elif len(distinct) > len(entries):
        result["refine"] = _refinements(distinct, matches, query)
    return result


def _matching(catalog: Catalog, query: _Query) -> list[_Match]:
    conditions = [_HAS_WORD for _ in query.words]
    condition_values = _once_per_column(query.words)
    for tag in query.tags:
        conditions.append("instr(tags, ?)")
        condition_values.append(f" {tag} ")
    if query.kind:
        conditions.append("instr(name, ?) = 1")
        condition_values.append(f"{query.kind}/")

    rows = catalog.select(
        columns=f"id, {_score_sql(query.words)}, content, created, tags",
        where=" AND ".join(conditions) or "1",
        values=_once_per_column(query.words) + condition_values,
    )
    return list(map(_Match._make, rows))


def _score_sql(words: Sequence[str]) -> str:
    return " + ".join(_WORD_SCORE for _ in words) or "0"


def _once_per_column(words: Sequence[str]) -> list[str]:
    values = []
    for word in words:
        values += [word, word, word]
    return values


def _without_copies(matches: list[_Match]) -> list[_Match]:
    """One match for each set of files: best first, then newest first, then by id.

    `matches` comes best first and then oldest first. So of copies that score alike, the oldest
    stands for all, and none can hide its original.
    """
    by_content: dict[str, _Match] = {}
    for match in matches:
        by_content.setdefault(match.content_key, match)
    distinct = sorted(by_content.values(), key=lambda match: match.id)
    distinct.sort(key=lambda match: (match.score, match.created), reverse=True)
    return distinct


def _entries(catalog: Catalog, matches: list[_Match], copies: Counter[str]) -> list[Json]:
    """The results for as many matches as fit, and always for the first."""
    entries: list[Json] = []
    size = 0
    for match in matches:
        entry = catalog.entry(match.id)
        if utf16_length(entry["description"]) > _DESCRIPTION_LIMIT:
            entry["description"] = utf16_prefix(entry["description"], _DESCRIPTION_LIMIT - 1) + "…"
        if duplicates := copies[match.content_key] - 1:
            entry["duplicates"] = duplicates

        size += utf16_length(json.dumps(entry, ensure_ascii=False, separators=(",", ":")))
        if size > _RESULTS_LIMIT and entries:
            break
        entries.append(entry)
    return entries


def _refinements(distinct: list[_Match], matches: list[_Match], query: _Query) -> Json:
    """The types and tags by which a search with too many results could be narrowed."""
    kinds = Counter(match.id.partition("/")[0].lower() for match in distinct)

    tag_lists = [match.tags for match in matches if match.tags.strip()]
    tags = Counter(" ".join(tag_lists[:_MOST_PACKAGES_COUNTED_FOR_TAGS]).split())
    for tag in query.tags:
        tags.pop(tag, None)

    return {
        "types": dict(kinds.most_common()),
        "tags": dict(tags.most_common(_MOST_SUGGESTED_TAGS)),
        "advice": "Narrow the search with more words, or with type:NAME or tag:NAME.",
    }
