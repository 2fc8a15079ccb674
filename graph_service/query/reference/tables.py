"""Makes a query's table from its matches. A sub-query runs once for a whole batch of the rows around it."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from itertools import chain
from typing import Any

from cachetools import LRUCache

from graph_service.query import tree
from graph_service.query.reference.expressions import Functions, Row, SubQuery
from graph_service.query.reference.groups import Accumulator, taken_by
from graph_service.query.reference.matching import Matcher, Reader
from graph_service.query.reference.ordering import Table, kept_rows, sort_rows, with_ties
from graph_service.query.reference.paths import shortest_paths
from graph_service.query.reference.source import Source, batches, check_held
from graph_service.query.reference.windows import window_values
from graph_service.query.tree import Part, Query, Select
from graph_service.query.values import identity

# The key under which a row holds the number of the seed that it came of.
_SEED = "seed"
_REMEMBERED = 5_000


def _key(cells: Sequence[Any]) -> tuple[Hashable, ...]:
    return tuple(map(identity, cells))


class Evaluator:
    def __init__(self, source: Source) -> None:
        self._source = source
        self._matcher = Matcher(source, self._reader, self._whole)
        self._results: dict[int, LRUCache[Hashable, Any]] = {}

    def rows(self, query: Query, most: int) -> Table:
        return self._tables(query, [{_SEED: 0}], most)[0][:most]

    def _whole(self, query: Query) -> Table:
        return self._inner_tables(query, [{_SEED: 0}])[0]

    def _inner_tables(self, query: Query, seeds: list[Row], most: int | None = None) -> list[Table]:
        """Of a part of the whole query. The store may run one that stands alone, though it declined the whole."""
        pushed = None if most or tree.free_variables(query) else self._source.pushed(query)
        return self._tables(query, seeds, most) if pushed is None else [pushed for _ in seeds]

    def _reader(self, parts: Sequence[Part], slots: Mapping[Part, int] | None = None) -> Reader:
        made = Functions(parts, slots)
        inner = [(part, sorted(tree.free_variables(_inside(part)))) for part in made.sub_queries]

        def read(rows: Sequence[Row]) -> Table:
            self._source.spend(0)
            for part, variables in inner:
                self._prepare(part, variables, rows)
            return [[function(row) for function in made.functions] for row in rows]

        return read

    def _prepare(self, part: SubQuery, variables: Sequence[str], rows: Sequence[Row]) -> None:
        remembered = self._results.setdefault(id(part), LRUCache(_REMEMBERED))
        keys = [tuple(row[name] and row[name].id for name in variables) for row in rows]
        results = {key: remembered[key] for key in keys if key in remembered}
        if new := {key: row for key, row in zip(keys, rows, strict=True) if key not in results}:
            seeds: list[Row] = [{_SEED: n, **{v: row[v] for v in variables}} for n, row in enumerate(new.values())]
            results |= zip(new, self._answers(part, seeds), strict=True)
            # Many columns could each be large.
            if not (variables and isinstance(part, tree.Within)):
                remembered.update(results)
        for key, row in zip(keys, rows, strict=True):
            row[id(part)] = results[key]

    def _answers(self, part: SubQuery, seeds: list[Row]) -> list[Any]:
        if isinstance(part, tree.Exists):
            found: set[int] = set()
            for rows in self._matcher.rows(part.match, seeds):
                found.update(row[_SEED] for row in rows)
                if len(found) == len(seeds):
                    break
            return [number in found for number in range(len(seeds))]
        if isinstance(part, tree.Within):
            return [{row[0] for row in table} for table in self._tables(part.query, seeds)]
        return [table[0][0] if table else None for table in self._tables(part.query, seeds, 1)]

    def _tables(self, query: Query, seeds: list[Row], most: int | None = None) -> list[Table]:
        """A table for each seed. With `most`, the rows after that many may be left out."""
        if isinstance(query, Select):
            return self._selected(query, seeds, most)
        if isinstance(query, tree.Paths):
            return [shortest_paths(query, self._source, self._matcher)] * len(seeds)
        combined = []
        for tables in zip(*(self._inner_tables(member, seeds) for member in query.queries), strict=True):
            if query.operator == "union_all":
                check_held(sum(map(len, tables)))
                combined.append([row[: query.width] for row in chain(*tables)])
                continue
            first, *others = ({_key(row[: query.width]): row[: query.width] for row in table} for table in tables)
            for other in others:
                if query.operator == "union":
                    first = first | other
                else:
                    wanted = query.operator == "intersection"
                    first = {key: row for key, row in first.items() if (key in other) == wanted}
            combined.append(list(first.values()))
        return combined

    def _selected(self, select: Select, seeds: list[Row], most: int | None) -> list[Table]:
        tables: list[Table] = [[] for _ in seeds]
        seen: set[Hashable] = set()
        needed = most and select.offset + most

        def trim() -> int:
            for table in tables:
                sort_rows(table, select.order)
                if select.limit:
                    table[:] = with_ties(table, () if select.cuts_ties else select.order, select.offset + select.limit)
                table[:] = table[:needed]
            return sum(map(len, tables))

        held = kept = 0
        make = self._windowed if tree.has_windows(select) else self._matches if select.keys is None else self._groups
        for seed, cells in make(select, seeds):
            if select.distinct:
                if (key := (seed, _key(cells))) in seen:
                    continue
                seen.add(key)
            tables[seed].append(cells)
            held += 1
            if len(seeds) == 1 and held == needed and not select.order:
                break
            if held > 2 * kept + _REMEMBERED:
                check_held(held := (kept := trim()))
        trim()
        return [kept_rows(table, select) for table in tables]

    def _windowed(self, select: Select, seeds: list[Row]) -> Iterator[tuple[int, list[Any]]]:
        inner, outer = tree.layered(select)
        windows = tree.windows([*outer.columns, outer.qualify])
        slots: dict[Part, int] = {part: number for number, part in enumerate([*inner.columns, *windows])}
        finish = self._reader([outer.qualify, *outer.columns], slots)
        for seed, table in enumerate(self._inner_tables(inner, seeds)):
            rows: list[Row] = [dict(enumerate(cells)) for cells in table]
            for window in windows:
                values = window_values(window, rows, lambda parts: self._reader(parts, slots), self._source.spend)
                for row, value in zip(rows, values, strict=True):
                    row[slots[window]] = value
            for batch in batches(rows):
                yield from ((seed, cells) for kept, *cells in finish(batch) if kept)

    def _matches(self, select: Select, seeds: list[Row]) -> Iterator[tuple[int, list[Any]]]:
        read = self._reader(select.columns)
        for rows in self._matcher.rows(select.match, seeds):
            yield from zip((row[_SEED] for row in rows), read(rows), strict=True)

    def _groups(self, select: Select, seeds: list[Row]) -> Iterator[tuple[int, list[Any]]]:
        keys, aggregates = select.keys or (), tree.aggregates_of(select)
        onces = [each.once_per or tree.Null("text") for each in aggregates]
        read = self._reader([*keys, *map(taken_by, aggregates), *onces])
        groups: dict[tuple[int, Hashable], tuple[list[Any], list[Accumulator]]] = {}
        if not keys:
            groups = {(seed, ()): ([], [*map(Accumulator, aggregates)]) for seed in range(len(seeds))}
        held = 0.0
        for rows in self._matcher.rows(select.match, seeds):
            for row, cells in zip(rows, read(rows), strict=True):
                if (key := (row[_SEED], _key(cells[: len(keys)]))) not in groups:
                    groups[key] = cells[: len(keys)], [*map(Accumulator, aggregates)]
                held += sum(map(Accumulator.add, groups[key][1], cells[len(keys) :], cells[-len(onces) :]))
            check_held(held + len(groups))
        slots: dict[Part, int] = {part: number for number, part in enumerate([*keys, *aggregates])}
        finish = self._reader([select.having, *select.columns], slots)
        for batch in batches(groups.items()):
            rows = [
                {**seeds[seed], **dict(enumerate([*values, *(each.result() for each in accumulators)]))}
                for (seed, _), (values, accumulators) in batch
            ]
            yield from ((row[_SEED], cells) for row, (kept, *cells) in zip(rows, finish(rows), strict=True) if kept)


def _inside(part: SubQuery) -> Part:
    return part.match if isinstance(part, tree.Exists) else part.query
