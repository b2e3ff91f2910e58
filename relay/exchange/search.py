"""Find packages by words and filters."""

import json
from collections import Counter
from collections.abc import Sequence

from relay.documents import relevance
from relay.exchange.catalog import Catalog, Row
from relay.exchange.manifest import Json, first, length

_BUDGET, _DESCRIPTION, _MOST_WORDS = 8000, 250, 100
_SCORE = "3 * (instr(name, ?) > 0) + 2 * (instr(tags, ?) > 0) + (instr(words, ?) > 0)"


def search(catalog: Catalog, query: str, limit: int) -> Json:
    result = _search(catalog, query, limit)
    # A file copied into the store by hand changes only its own package's folder.
    if not result["results"] or catalog.is_behind_on(one["id"] for one in result["results"]):
        catalog.catch_up(thoroughly=True)
        return _search(catalog, query, limit)
    return result


def related(catalog: Catalog, terms: Sequence[str], most: int) -> list[Json]:
    """The packages that best match some of a task's words: two of them, or one in a name or tag."""
    if not (terms := terms[:20]):
        return []
    total = " + ".join([_SCORE] * len(terms))
    rows = catalog.select(
        "id, name || tags || words", f"{total} >= 2", [t for t in terms for _ in range(3)]
    )
    scores = relevance.scores(terms, [text for _, text in rows])
    return [catalog.entry(rows[i][0]) for i in sorted(scores, key=lambda i: -scores[i])[:most]]


def _search(catalog: Catalog, query: str, limit: int) -> Json:
    kind, tags, words = _parse(query)
    rows = _matching(catalog, kind, tags, words)
    # Of copies that score alike, the oldest stands for all, so that none can hide its original.
    rows.sort(key=lambda row: (-row[1], row[3], row[0]))
    copies = Counter(row[2] for row in rows)
    folded = sorted({row[2]: row for row in reversed(rows)}.values())
    folded.sort(key=lambda row: (row[1], row[3]), reverse=True)
    results: list[Json] = []
    size = 0
    for id, _, content, *_ in folded[:limit]:
        entry = catalog.entry(id)
        if length(entry["description"]) > _DESCRIPTION:
            entry["description"] = first(entry["description"], _DESCRIPTION - 1) + "…"
        entry.update({"duplicates": copies[content] - 1} if copies[content] > 1 else {})
        size += length(json.dumps(entry, ensure_ascii=False, separators=(",", ":")))
        if size > _BUDGET and results:
            break
        results.append(entry)
    result: Json = {"total": len(folded), "shown": len(results), "results": results}
    if not folded:
        result["note"] = "Nothing matches. Try fewer or shorter words, or no filter."
    elif len(folded) > len(results):
        result["refine"] = _refinements(folded, rows, tags)
    return result


def _parse(query: str) -> tuple[str, list[str], list[str]]:
    kind, tags, words = "", [], []
    for token in query.encode(errors="replace").decode().lower().split()[:_MOST_WORDS]:
        prefix, _, value = token.partition(":")
        if value and prefix == "type":
            kind = value
        elif value and prefix == "tag":
            tags.append(value)
        else:
            words.append(token)
    return kind, tags, words


def _matching(catalog: Catalog, kind: str, tags: list[str], words: list[str]) -> list[Row]:
    """Rows of id, score, content key, creation time and tags."""
    thrice = [word for word in words for _ in range(3)]
    tests = ["(instr(words, ?) OR instr(name, ?) OR instr(tags, ?))"] * len(words)
    tests += ["instr(tags, ?)"] * len(tags) + ["instr(name, ?) = 1"] * bool(kind)
    values = [*thrice, *thrice, *(f" {tag} " for tag in tags), *([f"{kind}/"] if kind else [])]
    score = " + ".join([_SCORE] * len(words)) or "0"
    return catalog.select(
        f"id, {score}, content, created, tags", " AND ".join(tests) or "1", values
    )


def _refinements(folded: list[Row], rows: list[Row], filtered: list[str]) -> Json:
    tagged = [row[4] for row in rows if row[4].strip()][:5000]
    counts = Counter(" ".join(tagged).split())
    return {
        "types": dict(Counter(row[0].partition("/")[0].lower() for row in folded).most_common()),
        "tags": dict([one for one in counts.most_common() if one[0] not in filtered][:8]),
        "advice": "Narrow the search with more words, or with type:NAME or tag:NAME.",
    }
