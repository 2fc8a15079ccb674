"""Numbers and dates saved as text are grouped and ranked by what they mean, and returned as they were stored."""

from collections.abc import Awaitable, Callable, Iterator, Sequence
from typing import Any, TypeAlias

from graph_service.query import tree
from graph_service.query.reference.source import MOST_HELD, batches
from graph_service.query.tree import Expression, Query, Select
from graph_service.query.values import MIDNIGHT, kind_of, typed
from jev_graph import Value

Run: TypeAlias = Callable[[Query, int], Awaitable[list[list[Value]]]]

_PER_QUERY = 2_000
_PICKING = "least", "greatest", "previous", "next"


async def restore_spellings(query: Query, sorts: Sequence[str], rows: list[list[Any]], run: Run) -> None:
    """Of several spellings of one value, a real number is shown, or else the first text in code point order."""
    for column, sort in enumerate(sorts):
        spellings: dict[Any, Value] = {}
        for match, read in _origins(query, column):
            values = {row[column] for row in rows if _could_be(row[column], read)} - spellings.keys()
            for some in batches(values, _PER_QUERY):
                among = tree.narrowed(match, tree.OneOf(read, tuple(some)))
                found = await run(Select(among, (read.property,), (read.property,)), MOST_HELD)
                for (stored,) in sorted(found, key=lambda row: (isinstance(row[0], str), str(row[0])), reverse=True):
                    spellings[typed(stored, read.kind, True, read.notation, read.zone)] = stored
        is_worked_out = sort == "date" and not _is_stored(query, column)
        for row in rows if spellings or is_worked_out else ():
            if kind_of(row[column]) in ("number", "text"):
                row[column] = spellings.get(row[column]) or _tidied(row[column])


def _could_be(value: Value, read: tree.Typed) -> bool:
    """A column of a union may hold other values too."""
    return kind_of(value) == ("text" if read.kind == "date" else read.kind)


def _tidied(value: Value) -> Value:
    return value.removesuffix(MIDNIGHT) if isinstance(value, str) else value


def _is_stored(query: Query, column: int) -> bool:
    if not isinstance(query, Select):
        return isinstance(query, tree.Combination) and any(_is_stored(each, column) for each in query.queries)
    if not isinstance(value := query.columns[column], tree.Property):
        return False
    source = _source_of(value, query.match)
    return source is None or _is_stored(source, int(value.key))


def _source_of(cell: tree.Property, match: tree.Match) -> Query | None:
    return next((source.query for source in match.sources if source.name == cell.variable), None)


def _origins(query: Query, column: int) -> Iterator[tuple[tree.Match, tree.Typed]]:
    """The properties that a column's values were read from, each with a match that reaches it."""
    if isinstance(query, tree.Combination):
        for member in query.queries:
            yield from _origins(member, column)
    elif isinstance(query, Select):
        yield from _origins_of(query.columns[column], query.match)


def _origins_of(value: Expression | None, match: tree.Match) -> Iterator[tuple[tree.Match, tree.Typed]]:
    if isinstance(value, tree.Typed) and value.spelt:
        yield match, value
    elif isinstance(value, tree.Property) and (source := _source_of(value, match)):
        yield from _origins(source, int(value.key))
    elif isinstance(value, tree.Aggregate | tree.Window) and value.function in _PICKING:
        yield from _origins_of(value.operand, match)
    elif isinstance(value, tree.ValueOf):
        inner = value.query.match
        yield from _origins_of(
            value.query.columns[0], tree.joined(match, inner) if tree.free_variables(value) else inner
        )
