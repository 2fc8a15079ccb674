"""From a Query message to its table: checks it, adds the caller's filter, and has it run."""

import asyncio
import heapq
import sys
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import groupby, product
from typing import Any, Protocol, Self, TypeAlias, cast

from graph_service.access.guarded import for_queries
from graph_service.access.profiling import missed_by
from graph_service.access.restricting import restricted
from graph_service.query import tree
from graph_service.query.checking.matches import Always
from graph_service.query.checking.names import UnseenPropertyError
from graph_service.query.checking.queries import Checked, check
from graph_service.query.dates import Clock
from graph_service.query.planning import pairings
from graph_service.query.profile import Profile
from graph_service.query.profile.misfits import Audit
from graph_service.query.profile.properties import profile_properties
from graph_service.query.profile.sampling import find_unseen, take_profile
from graph_service.query.proofs import Proof, Prover, too_costly, with_witnesses
from graph_service.query.reference import reference_rows
from graph_service.query.reference.ordering import with_ties
from graph_service.query.reference.source import Work, batches, too_much
from graph_service.query.spellings import Run, restore_spellings
from graph_service.query.tree import DateForms, Query, Select
from graph_service.query.values import identity
from graph_service.stores import GraphStore, QueryStore, push_down, runs_queries
from graph_service.stores.filtering import Filter
from jev_graph import Node, Value
from jev_graph.v1 import query_pb2
from service_runtime.serving.pacing import paced

Cell: TypeAlias = "Node | Value"

# Rows read past a limit at the first try, in case they tie with the last.
_SPARE_ROWS = 32
# Longer tables are sorted and converted in a thread.
QUICK_ROWS = 200
# So many rows are worked on before other calls get a turn.
_AT_ONCE = 2_000


@dataclass
class Table:
    """`proofs` go with the first rows. A node in a cell has only its id and its name."""

    columns: Sequence[str]
    rows: list[list[Cell]]
    complete: bool = True
    proofs: list[Proof] = field(default_factory=list)
    warnings: Sequence[str] = ()
    statement: str | None = None


class Defined(Protocol):
    """The graph's definitions, as one caller sees them."""

    @property
    def profile(self) -> Profile:
        """With the computed fields among its properties."""

    @property
    def metric_tables(self) -> Mapping[str, str]:
        """For each metric, the table whose rows it aggregates."""

    @property
    def dataset_tables(self) -> Mapping[str, str]:
        """For each dataset that is not named as its table is, that table."""

    def expanded(self, query: query_pb2.Query) -> tuple[query_pb2.Query, Sequence[Always]]:
        """The query in stored terms alone, and the filters for the inside of its paths, which it cannot state."""


@dataclass
class Evaluation:
    """One query of one caller. Only one that `is_asked`, and is no sample, reads government ids."""

    store: GraphStore
    profile: Profile
    wanted: Filter = field(default_factory=Filter)
    date_order: DateForms | None = None
    work: Work = field(default_factory=Work)
    clock: Clock = field(default_factory=Clock)
    defined: Defined | None = None
    is_asked: bool = True

    @classmethod
    async def of(cls, store: GraphStore, wanted: Filter | None = None, **fields: Any) -> Self:
        """For use outside the service: with a profile of its own, and by default no limit of work."""
        wanted = wanted or Filter()
        return cls(
            store,
            await take_profile(store, await store.outline(), wanted),
            wanted,
            **{"work": Work(sys.maxsize), **fields},
        )

    async def table(self, message: query_pb2.Query, max_rows: int, proofs: int = 0, explain: bool = False) -> Table:
        checked = await self.checked(message)
        for match in (part for part in tree.walk(checked.query) if isinstance(part, tree.Match)):
            if pairings(match) > self.work.most:
                raise too_much("pairs up nodes that nothing joins", "max_query_work", self.work.most)
        query = restricted(checked.query, self.wanted)
        pushed: list[bool] = []
        run = partial(self.rows, noted=pushed)
        unproved = too_costly(checked.query, self.profile, self.store) if proofs else []
        proved = 0 if unproved else proofs
        table = await self._table(with_witnesses(query) if proved else query, checked, max_rows, proved, run)
        table.proofs += [Proof(complete=False) for _ in table.rows[: proofs - proved]]
        table.warnings = (*table.warnings, *unproved, *missed_by(checked.query, self.store))
        # Whoever set the filter may not be the one who reads the statement, which would spell it out.
        if explain and all(pushed) and not self.wanted:
            table.statement = await self._statement(query, checked, table)
        return table

    async def _statement(self, query: Query, checked: Checked, table: Table) -> str | None:
        if isinstance(query, Select) and not query.offset:
            query = replace(query, limit=None, cuts_ties=False)
        most = len(table.rows) if table.rows and (checked.limit or not table.complete) else None
        store = cast(QueryStore, for_queries(self.store))
        return await store.statement(query, most, None if checked.yes_no else checked.headings)

    async def _table(self, query: Query, checked: Checked, max_rows: int, proofs: int, run: Run) -> Table:
        prover = Prover(self.store, self.rows)
        if checked.yes_no:
            found = await run(query, 1)
            shown = (await prover.prove(query, found[:1]) or [Proof()]) if proofs else []
            return Table(["answer"], [[bool(found)]], True, shown, checked.warnings)
        found = await _limited(query, checked.limit, max_rows, run)
        complete, found = len(found) <= max_rows, found[:max_rows]
        cells = await self._cells(query, checked, found)
        order = partial(_final_order, query, found, cells)
        places = order() if len(found) <= QUICK_ROWS else await asyncio.to_thread(order)
        shown = await prover.prove(query, [found[place] for place in places[:proofs]])
        rows = list[list[Cell]]()
        async for some in paced(batches(places, _AT_ONCE)):
            for place in some:
                rows.append(cells[place])
                # No other call is served while a whole table is freed at once.
                found[place] = []
        return Table(checked.headings, rows, complete, shown, checked.warnings)

    async def rows(self, query: Query, most: int, noted: list[bool] | None = None) -> list[list[Value]]:
        """`noted` gains whether the store ran it."""
        store = for_queries(self.store) if self.is_asked else self.store
        pushed = await push_down(store, query, most)
        if noted is not None:
            noted.append(pushed is not None)
        return await reference_rows(store, query, most, self.work, narrowed=True) if pushed is None else pushed

    async def checked(self, message: query_pb2.Query) -> Checked:
        message, always = self.defined.expanded(message) if self.defined else (message, ())
        audit = Audit(self.profile, self._visible_rows, str(self.clock.zone))
        while True:
            try:
                checked = check(message, self.profile, self.date_order, self.clock, always)
            except UnseenPropertyError as error:
                if not await self._look_for(error):
                    raise
                continue
            if not await audit.finds_more(checked.query):
                return replace(checked, warnings=(*checked.warnings, *audit.warnings))

    async def _visible_rows(self, query: Query, most: int, only_pushed: bool) -> list[list[Value]] | None:
        query = restricted(query, self.wanted)
        if (rows := await push_down(self.store, query, most)) is not None or (only_pushed and runs_queries(self.store)):
            return rows
        return await reference_rows(self.store, query, most, Work(self.work.most), narrowed=True)

    async def _look_for(self, unseen: UnseenPropertyError) -> bool:
        is_edge, key = unseen.declared.is_edge, unseen.key
        for owner in unseen.declared.owners:
            holders = (self.profile.relations if is_edge else self.profile.labels)[owner]
            if holders.sampled and (values := await find_unseen(self.store, self.wanted, owner, is_edge, key)):
                # It is rarer than one in the sample.
                rare = replace(profile_properties({key: value} for value in values)[key], holders=1)
                holders.properties = {**holders.properties, key: rare}
                return True
        return False

    async def _cells(self, query: Query, checked: Checked, found: list[list[Value]]) -> list[list[Cell]]:
        sorts, cells = checked.sorts, list[list[Any]]()
        async for some in paced(batches(found, _AT_ONCE)):
            cells += (row[: len(sorts)] for row in some)
        await restore_spellings(query, sorts, cells, self.rows)
        columns = [number for number, sort in enumerate(sorts) if sort == "node"]
        nodes: dict[str, Node] = {}
        async for rows in paced(batches(cells, _AT_ONCE) if columns else ()):
            if ids := {i for row in rows for number in columns if (i := row[number]) is not None and i not in nodes}:
                named = await self.store.get_nodes([*ids])
                nodes |= {i: Node(i, name=node.name) async for i, node in paced(named.items())}
            async for row, number in paced(product(rows, columns)):
                # A node deleted since its row was read keeps its id as a name.
                row[number] = row[number] and (nodes.get(row[number]) or Node(row[number], name=row[number]))
        return cells


async def _limited(query: Query, limit: int | None, max_rows: int, run: Run) -> list[list[Value]]:
    """The query's rows, or one more than `max_rows` of them. A store is asked for a plain number of rows."""
    if not isinstance(query, Select) or limit is None or query.offset:
        return await run(query, max_rows + 1)
    unlimited = replace(query, limit=None, cuts_ties=False)
    if query.cuts_ties:
        return await run(unlimited, min(limit, max_rows + 1))
    most = min(limit + _SPARE_ROWS * bool(query.order), max_rows + 1)
    found = with_ties(await run(unlimited, most), query.order, limit)
    if query.order and len(found) == most <= max_rows:
        return with_ties(await run(unlimited, max_rows + 1), query.order, limit)
    return found


def _final_order(query: Query, found: list[list[Value]], cells: list[list[Cell]]) -> list[int]:
    """The rows' places. Those that tie are put in the order of their cells, so that every store gives one table."""
    order = tree.order_of(query)

    def tie(place: int) -> list[Hashable]:
        return [identity(found[place][key.column]) for key in order]

    def by_cells(place: int) -> list[tuple[Any, ...]]:
        pairs = zip(cells[place], found[place], strict=False)
        return [_rank(cell if isinstance(cell, Node) else value) for cell, value in pairs]

    places: list[int] = []
    for _, tied in groupby(range(len(found)), tie):
        # No other thread runs during a sort, so a long one is made of short ones.
        parts = [sorted((by_cells(place), place) for place in some) for some in batches(tied, _AT_ONCE)]
        places += (place for _, place in (heapq.merge(*parts) if parts[1:] else parts[0]))
    return places


def _rank(cell: Cell) -> tuple[Any, ...]:
    if isinstance(cell, Node):
        return 0, cell.name, cell.id
    if cell is None:
        return (4,)
    if isinstance(cell, bool | list | dict):
        return 3, identity(cell)
    return 2 if isinstance(cell, str) else 1, cell
