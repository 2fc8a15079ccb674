"""Full-text search whose cost does not grow with the graph."""

import json
import math
import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import combinations, pairwise
from string import ascii_lowercase

from graph_service.stores import Search
from graph_service.stores.sqlite.filtering import Condition
from service_runtime.language.text import is_unspaced

# Ranking reads every match, so only terms with fewer matches than this are ranked.
_COMMON = 400
_PER_COMMON_QUERY = 10
_MOST_JOINED = 12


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


def _by_rarity(matches: Iterable[Sequence[int]]) -> list[int]:
    scores: defaultdict[int, float] = defaultdict(float)
    for keys in matches:
        for key in keys:
            scores[key] += math.log(1 + _COMMON / len(keys))
    return sorted(scores, key=lambda key: (-scores[key], -key))


def matching_keys(connection: sqlite3.Connection, search: Search, strangers: set[str]) -> list[int]:
    """`strangers` gains each word that no name in the store is a slip away from."""
    passes = Condition(search.allowed)
    allowed = (
        f"EXISTS (SELECT 1 FROM nodes n WHERE n.key = search.rowid AND {passes.sql})" if search.allowed else "true"
    )

    def first(query: str, limit: int = _PER_COMMON_QUERY, order: str = "rowid DESC") -> list[int]:
        """Unless ranked, the nodes added last come first."""
        sql = f"""SELECT json_group_array(rowid) FROM (
                      SELECT rowid FROM search WHERE search MATCH :query AND {allowed} ORDER BY {order} LIMIT :limit)"""
        (keys,) = connection.execute(sql, {"query": query, "limit": limit, **passes.parameters}).fetchone()
        return list(json.loads(keys))

    def count(query: str) -> int:
        if search.allowed.scopes:
            in_scope[query] = first(query, _COMMON)
            return len(in_scope[query])
        sql = f"SELECT count(*) FROM (SELECT 1 FROM search WHERE search MATCH ? LIMIT {_COMMON})"
        return int(connection.execute(sql, [query]).fetchone()[0])

    # Under scopes, what the rest of the graph holds must sway nothing, so its counts and its bm25 are not used.
    in_scope: dict[str, list[int]] = {}

    if search.prefix:
        return [key for term in search.terms for key in first(f"names : {_quoted(term)} *", search.limit)]
    counts = {}
    for term in search.terms:
        query = _quoted(term) + " *" * (len(term) == 1 and is_unspaced(term))
        matches = count(query)
        if not matches and term in search.fuzzy:
            query = f"(names : {_any_of(_one_edit_from(term))})"
            if not (matches := count(query)) and not search.allowed.scopes:
                strangers.add(term)
        if matches:
            counts[query] = matches
    keys = []
    if rare := [query for query, matches in counts.items() if matches < _COMMON]:
        if in_scope:
            keys += _by_rarity([in_scope[query] for query in rare])[: search.limit]
        else:
            keys += first(" OR ".join(rare), search.limit, "bm25(search, 3.0, 1.0), rowid")
    # Words together pick a node out even where none of them would rank it high enough.
    common = [query for query in counts if query not in rare][:_MOST_JOINED]
    if len(common) > 2:
        nearly = (" AND ".join(some) for some in combinations(common, len(common) - 1))
        keys += first(" AND ".join(common)) or [key for query in nearly for key in first(query)]
    for one, other in pairwise(counts):
        keys += first(f"{one} AND {other}")
    for query in counts:
        if query not in rare:
            keys += first(f"names : {query}") or first(query)
    return list(dict.fromkeys(keys))
