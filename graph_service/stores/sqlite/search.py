"""Full-text search whose cost does not grow with the graph."""

import sqlite3
from collections.abc import Iterable
from itertools import pairwise
from string import ascii_lowercase

from graph_service.stores import Search

# Ranking reads every match, so only terms with fewer matches than this are ranked.
_COMMON = 400
_PER_COMMON_QUERY = 10


def _quoted(term: str) -> str:
    return '"' + term.replace('"', '""') + '"'


def _any_of(terms: Iterable[str]) -> str:
    return "(" + " OR ".join(map(_quoted, terms)) + ")"


def _one_edit_from(word: str) -> list[str]:
    letters = sorted({*ascii_lowercase, *word})
    edits: set[str] = set()
    for cut in range(len(word) + 1):
        left, right = word[:cut], word[cut:]
        edits.update((left + right[1:], left + right[1:2] + right[:1] + right[2:]))
        edits.update(left + letter + rest for letter in letters for rest in (right, right[1:]))
    return sorted(edits)


def matching_keys(connection: sqlite3.Connection, search: Search) -> list[int]:
    def first(query: str, limit: int) -> list[int]:
        sql = "SELECT rowid FROM search WHERE search MATCH ? LIMIT ?"
        return [key for (key,) in connection.execute(sql, [query, limit])]

    def count(query: str) -> int:
        sql = f"SELECT count(*) FROM (SELECT 1 FROM search WHERE search MATCH ? LIMIT {_COMMON})"
        return int(connection.execute(sql, [query]).fetchone()[0])

    if search.prefix:
        return [key for term in search.terms for key in first(f"names : {_quoted(term)} *", search.limit)]
    counts = {}
    for term in search.terms:
        query = _quoted(term)
        matches = count(query)
        if not matches and term in search.fuzzy:
            query = f"(names : {_any_of(_one_edit_from(term))})"
            matches = count(query)
        if matches:
            counts[query] = matches
    keys = []
    if rare := [query for query, matches in counts.items() if matches < _COMMON]:
        sql = "SELECT rowid FROM search WHERE search MATCH ? ORDER BY bm25(search, 3.0, 1.0), rowid LIMIT ?"
        keys += [key for (key,) in connection.execute(sql, [" OR ".join(rare), search.limit])]
    # Two neighbouring words pick a node out even where neither would rank it high enough.
    for one, other in pairwise(counts):
        keys += first(f"{one} AND {other}", _PER_COMMON_QUERY)
    for query in counts:
        if query not in rare:
            keys += first(f"names : {query}", _PER_COMMON_QUERY) or first(query, _PER_COMMON_QUERY)
    return list(dict.fromkeys(keys))
