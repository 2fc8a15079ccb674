"""Numbers and dates saved as text are grouped and ranked by what they mean, and returned as they were stored."""

from collections.abc import Awaitable, Callable, Iterator
from typing import Any, TypeAlias

from graph_service.query import tree
from graph_service.query.reference.source import MOST_HELD, batches
from graph_service.query.tree import Expression, Query, Select
from graph_service.query.values import MIDNIGHT, typed
from jev_graph import Value

Run: TypeAlias = Callable[[Query, int], Awaitable[list[list[Value]]]]

_PER_QUERY = 2_000


async def restore_spellings(query: Query, rows: list[list[Any]], run: Run) -> None:
    """Of several spellings of one value, a real number is shown, or else the first text in code point order."""
    for column in range(len(rows[0]) if rows else 0):
        spellings: dict[Any, Value] = {}
        for match, read in _origins(query, column):
            values = {row[column] for row in rows} - {None} - spellings.keys()
            for some in batches(values, _PER_QUERY):
                among = tree.Match(match.nodes, match.links, tree.all_of([match.where, tree.OneOf(read, tuple(some))]))
                found = await run(Select(among, (read.property,), (read.property,)), MOST_HELD)
                for (stored,) in sorted(found, key=lambda row: (isinstance(row[0], str), str(row[0])), reverse=True):
                    spellings[typed(stored, read.kind, True, read.dates)] = stored
        for row in rows if spellings else ():
            row[column] = spellings.get(row[column]) or _tidied(row[column])


def _tidied(value: Value) -> Value:
    return value.removesuffix(MIDNIGHT) if isinstance(value, str) else value


def _origins(query: Query, column: int) -> Iterator[tuple[tree.Match, tree.Typed]]:
    """The properties that a column's values were read from, each with a match that reaches it."""
    if isinstance(query, tree.Combination):
        for member in query.queries:
            yield from _origins(member, column)
    else:
        yield from _origins_of(query.columns[column], query.match)


def _origins_of(value: Expression | None, match: tree.Match) -> Iterator[tuple[tree.Match, tree.Typed]]:
    if isinstance(value, tree.Typed) and value.spelt:
        yield match, value
    elif isinstance(value, tree.Aggregate) and value.function in ("least", "greatest"):
        yield from _origins_of(value.operand, match)
    elif isinstance(value, tree.ValueOf):
        inner = value.query.match
        yield from _origins_of(
            value.query.columns[0], tree.joined(match, inner) if tree.free_variables(value) else inner
        )
