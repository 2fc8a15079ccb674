"""Finds nodes through Neo4j's Lucene indexes. Each gives rows of NODE, or None if there is no index."""

import re
from collections.abc import Awaitable, Callable, Sequence
from typing import Any, TypeAlias

from graph_service.stores import Search
from graph_service.stores.filtering import NodeFilter
from graph_service.stores.neo4j.encoding import id_of
from graph_service.stores.neo4j.filtering import condition
from graph_service.stores.neo4j.setup import INDEX, NAME_INDEX
from jev_graph import FailedPreconditionError
from service_runtime.language.text import is_unspaced, stem

Rows: TypeAlias = list[list[Any]]

NODE = f"{id_of('n')}, labels(n), properties(n)"
_MOST_PHRASES, _PER_PHRASE, _PER_TERM = 400, 6, 4
_TOO_MANY_CLAUSES = re.compile("TooMany(Nested)?Clauses")


def _phrase(text: str) -> str:
    return '"' + re.sub(r'["\\]', " ", text) + '"'


def _clause(term: str, search: Search) -> str:
    if not term.isalnum() or is_unspaced(term):
        return _phrase(term)
    if search.prefix:
        return f"{term}*"
    root = stem(term) if len(stem(term)) > 3 and term.startswith(stem(term)) else term
    return f"({term} {root} {root}s^0.8 {f'{term}~1^0.3' * (term in search.fuzzy)})"


class FullText:
    def __init__(self, read: Callable[..., Awaitable[Rows]]) -> None:
        self._read = read
        # Lucene takes 1,024 clauses, and a term is several for each indexed property. What fits is learned.
        self._most_terms = 64

    async def _query(self, index: str, queries: Sequence[tuple[str, int]], allowed: NodeFilter) -> Rows | None:
        passes, parameters = condition(allowed, "node")
        # LIMIT takes no variable, and the index's own limit would come before the filter.
        options = "{}" if allowed else "{limit: query[1]}"
        query = f"""UNWIND $queries AS query CALL (query) {{
                        CALL db.index.fulltext.queryNodes('{index}', query[0], {options}) YIELD node
                        WITH node WHERE {passes} WITH node LIMIT $most RETURN collect(node) AS found
                    }} UNWIND found[..query[1]] AS n WITH DISTINCT n RETURN {NODE}"""
        try:
            most = max((limit for _, limit in queries), default=0)
            return await self._read(query, queries=queries, most=most, **parameters)
        except FailedPreconditionError as error:
            if "no such fulltext" not in error.message:
                raise
            return None

    async def named(self, names: Sequence[str], allowed: NodeFilter) -> Rows | None:
        phrases = [name for name in sorted(names, key=len)[:_MOST_PHRASES] if name.strip()]
        # An index keeps words joined by underscores as one word.
        queries = [(f"{_phrase(name)} {_phrase('_'.join(name.split()))}", _PER_PHRASE) for name in phrases]
        if (found := await self._query(INDEX, queries, allowed)) is None:
            return None
        return found + (await self._query(NAME_INDEX, queries, allowed) or [])

    async def search(self, search: Search) -> Rows | None:
        clauses = [_clause(term, search) for term in search.terms]
        while True:
            most = min(self._most_terms, len(clauses)) or 1
            together = [(" ".join(clauses[at : at + most]), search.limit) for at in range(0, len(clauses), most)]
            try:
                return await self._query(INDEX, [*together, *((each, _PER_TERM) for each in clauses)], search.allowed)
            except FailedPreconditionError as error:
                plain = [*map(_phrase, search.terms)]
                if not _TOO_MANY_CLAUSES.search(error.message) or (most == 1 and clauses == plain):
                    raise
                self._most_terms, clauses = max(most * 2 // 3, 1), clauses if most > 1 else plain
