"""The nodes and edges behind a row. A second query finds them, so they need nothing more of a store."""

from collections import defaultdict
from collections.abc import Collection, Hashable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import starmap
from typing import Any, NamedTuple, TypeAlias

from graph_service.query import tree
from graph_service.query.profile import Profile
from graph_service.query.reference.source import MOST_HELD
from graph_service.query.spellings import Run
from graph_service.query.tree import Condition, Element, Expression, Match, Query, Select
from graph_service.query.values import identity, kind_of
from graph_service.stores import EdgeRead, GraphStore, scans, table_keys
from graph_service.stores.filtering import NodeFilter
from graph_service.stores.records import derived_id
from jev_graph import Edge, Node, Step, Value
from service_runtime.language.spelling import quote

_MOST_MATCHES = 20
# Rows that are asked about together get their matches in no order, so more are read than are kept.
_READ_PER_ROW = 50
_MOST_SOURCE_ROWS = 3
_MOST_PATH_EDGES = 200
_MOST_PARALLEL_EDGES = 10_000
# Where a store scans, a row with no key is found by hashing every row of its table.
_MOST_HASHED_ROWS = 200_000

_Key: TypeAlias = tuple[Hashable, ...]
_Pins: TypeAlias = dict[Expression, Value]
_Way: TypeAlias = tuple[str, Step, str]


@dataclass
class Proof:
    """Not `complete` if more matches stand behind its row."""

    nodes: list[Node] = field(default_factory=list)
    edges: list[Edge] = field(default_factory=list)
    complete: bool = True


class _Trace(NamedTuple):
    """A proof's ids, and from which node to which its edges are to be looked for."""

    node_ids: Sequence[str] = ()
    edge_ids: Sequence[str] = ()
    ways: Collection[_Way] = ()
    complete: bool = True


def too_costly(query: Query, profile: Profile, store: GraphStore) -> list[str]:
    """A warning for each table whose rows would take far longer to find than the query takes."""
    tables = profile.keys.tables if scans(store) else {}
    labels = {label: None for part in tree.walk(query) if isinstance(part, tree.Variable) for label in part.labels}
    keyless = (label for label in labels if label in tables and label in profile.labels and not tables[label].key)
    return [
        f"there is no proof, since {quote(label)} is large and has no key: name one in store.tables.mapping"
        for label in keyless
        if profile.labels[label].count > _MOST_HASHED_ROWS
    ]


def with_witnesses(query: Query) -> Query:
    """With further columns, that tell which matches each row came of."""
    if not isinstance(query, Select) or query.distinct:
        return query
    sources = tuple(replace(source, query=with_witnesses(source.query)) for source in query.match.sources)
    query = replace(query, match=replace(query.match, sources=sources))
    return replace(query, columns=(*query.columns, *(mark for mark in _marks(query) if mark not in query.columns)))


def _marks(select: Select) -> Sequence[Expression]:
    if select.keys is not None:
        return select.keys
    cells = (cell for source in select.match.sources for cell in _cells(source, telling=True))
    return [*(Element(node.name) for node in select.match.nodes), *cells]


def _cells(source: tree.Source, telling: bool = False) -> list[tree.Property]:
    """All of them, or only those that tell its rows apart."""
    query = source.query
    if isinstance(query, Select):
        marks = _marks(query) if telling and not query.distinct else query.columns
        numbers = [number for number, column in enumerate(query.columns) if column in marks]
    else:
        numbers = [*range(query.width if isinstance(query, tree.Combination) else 1 if query.length else 5)]
    return [tree.Property(source.name, str(number)) for number in numbers]


class Prover:
    """Proves a table's rows together, in a few calls to the store."""

    def __init__(self, store: GraphStore, run: Run) -> None:
        self._store = store
        self._run = run
        self._members: dict[Query, dict[Any, list[Value]]] = {}

    async def prove(self, query: Query, rows: Sequence[list[Value]]) -> list[Proof]:
        """`query` is as `with_witnesses` gives it."""
        traces = await self._traces(query, rows)
        node_ids = sorted({node_id for trace in traces for node_id in trace.node_ids})
        nodes = await self._store.get_nodes(node_ids) if node_ids else {}
        ways = {way for trace in traces for way in trace.ways}
        known = self._of_foreign_keys(ways, {edge_id for trace in traces for edge_id in trace.edge_ids})
        edges = {edge.id: edge for edge in known.values()} | await self._edges(ways - known.keys())
        return [
            Proof(
                [nodes[i] for i in dict.fromkeys(trace.node_ids) if i in nodes],
                [edges[i] for i in dict.fromkeys(trace.edge_ids) if i in edges],
                trace.complete,
            )
            for trace in traces
        ]

    async def _traces(self, query: Query, rows: Sequence[list[Value]]) -> list[_Trace]:
        if isinstance(query, tree.Combination):
            return await self._of_combination(query, rows)
        if isinstance(query, tree.Paths):
            whole = replace(query, length=False)
            return [_of_paths(await self._run(whole, MOST_HELD) if query.length else [row]) for row in rows]
        return await self._of_select(query, rows)

    async def _of_combination(self, query: tree.Combination, rows: Sequence[list[Value]]) -> list[_Trace]:
        keys = [tuple(map(identity, row[: query.width])) for row in rows]
        found: dict[_Key, list[_Trace]] = {key: [] for key in keys}
        members = query.queries[:1] if query.operator == "difference" else query.queries
        for member in map(with_witnesses, members if rows else ()):
            if member not in self._members:
                own = await self._run(member, MOST_HELD)
                self._members[member] = {tuple(map(identity, each[: query.width])): each for each in reversed(own)}
            held = {key: self._members[member][key] for key in found if key in self._members[member]}
            for key, trace in zip(held, await self._traces(member, [*held.values()]), strict=True):
                found[key].append(trace)
        return [_merged(found[key]) if found[key] else _Trace(complete=False) for key in keys]

    async def _of_select(self, select: Select, rows: Sequence[list[Value]]) -> list[_Trace]:
        traces = [_Trace(complete=False)] * len(rows)
        # Rows whose cells are of the same kinds can be asked about in one query.
        alike: defaultdict[Hashable, dict[int, _Pins]] = defaultdict(dict)
        for place, row in enumerate(rows):
            if (pins := _pins(select, row)) is not None:
                alike[tuple((pin, kind_of(value)) for pin, value in pins.items())][place] = pins
        for group in alike.values():
            for place, trace in zip(group, await self._of_pins(select, [*group.values()]), strict=True):
                traces[place] = _merged([trace, *await self._of_inner_values(select, rows[place])])
        return traces

    async def _of_inner_values(self, select: Select, row: list[Value]) -> list[_Trace]:
        traces = []
        for column, value in zip(select.columns, row, strict=True):
            if isinstance(column, tree.ValueOf) and not tree.free_variables(column):
                traces += await self._traces(replace(column.query, columns=column.query.columns[:1]), [[value]])
        return traces

    async def _of_pins(self, select: Select, rows: Sequence[_Pins]) -> list[_Trace]:
        """A row that the one query for them all leaves in doubt is asked about alone."""
        match = _behind(select, rows)
        if not (shown := _shown(match)):
            return [_Trace()] * len(rows)
        if len(rows) == 1:
            return [await self._of_matches(match, await self._run(Select(match, shown), _MOST_MATCHES + 1))]
        columns, most = (*shown, *(pin for pin in rows[0] if pin not in shown)), _READ_PER_ROW * len(rows)
        found, places = await self._run(Select(match, columns), most), [columns.index(pin) for pin in rows[0]]
        by_row: defaultdict[_Key, list[list[Value]]] = defaultdict(list)
        for each in found:
            by_row[tuple(identity(each[at]) for at in places)].append(each)
        traces = []
        for pins in rows:
            own = by_row[tuple(map(identity, pins.values()))][: _MOST_MATCHES + 1]
            is_known = len(own) > _MOST_MATCHES or (own and len(found) < most)
            traces += [await self._of_matches(match, own)] if is_known else await self._of_pins(select, [pins])
        return traces

    async def _of_matches(self, match: Match, rows: list[Any]) -> _Trace:
        """Each of `rows` starts with what is `_shown` of a match."""
        shown = _shown(match)
        variables = [each.variable for each in shown if isinstance(each, Element)]
        node_ids: set[str] = set()
        edge_ids: set[str] = set()
        ways: set[_Way] = set()
        for bound in (dict(zip(variables, row, strict=False)) for row in rows[:_MOST_MATCHES]):
            node_ids.update(filter(None, (bound[node.name] for node in match.nodes)))
            for link in (link for link in match.links if bound[link.edge]):
                if link.repeat:
                    for relation, src, dst, edge_id in bound[link.edge]:
                        node_ids.update((src, dst))
                        edge_ids.add(edge_id)
                        ways.add((src, Step(relation, "out"), dst))
                else:
                    edge_ids.add(bound[link.edge])
                    ways.update((bound[link.start], step, bound[link.end]) for step in link.steps)
        traces = [_Trace(sorted(node_ids), sorted(edge_ids), ways, len(rows) <= _MOST_MATCHES)]
        for source in match.sources:
            places = [shown.index(cell) for cell in _cells(source)]
            own = [*{tuple(identity(row[at]) for at in places): [row[at] for at in places] for row in rows}.values()]
            own = [row for row in own if not source.optional or any(cell is not None for cell in row)]
            traces += await self._traces(source.query, own[:_MOST_SOURCE_ROWS])
            traces.append(_Trace(complete=len(own) <= _MOST_SOURCE_ROWS))
        return _merged(traces)

    def _of_foreign_keys(self, ways: set[_Way], edge_ids: set[str]) -> dict[_Way, Edge]:
        """Such an edge has only its ends, so it need not be read."""
        bare, found = table_keys(self._store).one_out, dict[_Way, Edge]()
        for near, step, far in (way for way in ways if way[1].type in bare):
            edge = Edge("", step.type, *((near, far) if step.direction == "out" else (far, near)))
            edge.id = derived_id(edge)
            if edge.id in edge_ids:
                found[near, step, far] = edge
        return found

    async def _edges(self, ways: set[_Way]) -> dict[str, Edge]:
        if len({step for _, step, _ in ways}) > _MOST_MATCHES:
            counts = await self._store.count_relations(list({near for near, _, _ in ways}))
            ways = {(near, step, far) for near, step, far in ways if step in counts.get(near, ())}
        found = await self._store.read_edges(list(_reads(ways)), NodeFilter()) if ways else ()
        return {edge.id: edge for some in found for edge in some}


def _reads(ways: Collection[_Way]) -> Iterator[EdgeRead]:
    """For those edges and no others. Nodes that go to the same neighbours share a read."""
    fars: defaultdict[tuple[str, Step], set[str]] = defaultdict(set)
    for near, step, far in ways:
        fars[near, step].add(far)
    nears: defaultdict[tuple[Step, frozenset[str]], list[str]] = defaultdict(list)
    for (near, step), own in fars.items():
        nears[step, frozenset(own)].append(near)
    for (step, among), node_ids in nears.items():
        yield EdgeRead(node_ids, step, _MOST_PARALLEL_EDGES * len(among), among=sorted(among))


def _of_paths(rows: list[Any]) -> _Trace:
    """Of too many edges, those of one path."""
    if not (complete := len(rows) <= _MOST_PATH_EDGES):
        rows = _one_path(rows)
    node_ids = sorted({end for src, _, dst, _, _ in rows for end in (src, dst)})
    ways = {(src, Step(relation, "out"), dst) for src, relation, dst, _, _ in rows}
    return _Trace(node_ids, sorted(row[4] for row in rows), ways, complete)


def _one_path(rows: list[Any]) -> list[Any]:
    """The rows are in order of distance, so an edge that touches the one before leads on from it."""
    path = rows[:1]
    for row in rows:
        if row[3] == path[-1][3] + 1 and {row[0], row[2]} & {path[-1][0], path[-1][2]}:
            path.append(row)
    return path


def _merged(traces: Sequence[_Trace]) -> _Trace:
    return _Trace(
        [node_id for trace in traces for node_id in trace.node_ids],
        [edge_id for trace in traces for edge_id in trace.edge_ids],
        {way for trace in traces for way in trace.ways},
        all(trace.complete for trace in traces),
    )


def _shown(match: Match) -> tuple[Expression, ...]:
    variables = [*(node.name for node in match.nodes), *(link.edge for link in match.links)]
    return *map(Element, variables), *(cell for source in match.sources for cell in _cells(source))


def _pins(select: Select, row: list[Value]) -> _Pins | None:
    """What the matches that give the row have in common. None if they cannot be told."""
    cells = dict(zip(select.columns, row, strict=True))
    marks, edges = _marks(select), {link.edge for link in select.match.links}
    if any(mark not in cells or isinstance(cells[mark], list | dict) for mark in marks):
        return None
    pins = {mark: cells[mark] for mark in marks}
    if select.keys is None:
        # Parallel edges give rows of their own.
        own = {c: v for c, v in cells.items() if tree.free_variables(c) & edges and not tree.windows([c])}
        pins |= {column: value for column, value in own.items() if not isinstance(value, list | dict)}
    match tree.aggregates_of(select):
        case [tree.Aggregate("least" | "greatest", operand) as only] if operand and cells.get(only) is not None:
            pins[operand] = cells[only]
    by_id = {*map(Element, edges)}
    return {pin: value for pin, value in pins.items() if pin not in by_id or kind_of(value) is None}


def _behind(select: Select, rows: Sequence[_Pins]) -> Match:
    """The matches that give the rows, and perhaps others, joined to the sub-matches that they need."""
    match, taken = select.match, [*dict.fromkeys(each.where for each in tree.aggregates_of(select))]
    if taken and None not in taken:
        match = tree.narrowed(match, taken[0] if len(taken) == 1 else tree.AnyOf(tuple(taken)))  # type: ignore[arg-type]
    inlined = _needed(match)
    for inner in inlined:
        match = tree.joined(match, inner)
    pins = {pin: tuple({identity(row[pin]): row[pin] for row in rows}.values()) for pin in rows[0]}
    ids = {pin.variable: tuple(map(str, own)) for pin, own in pins.items() if isinstance(pin, Element) and all(own)}
    narrowed = ids.keys() - {link.end for link in match.links if link.optional}
    nodes = (replace(n, ids=ids[n.name], size=len(ids[n.name])) if n.name in narrowed else n for n in match.nodes)
    tests = (t for t in tree.conjuncts(match.where) if not (isinstance(t, tree.Exists) and t.match in inlined))
    return Match(tuple(nodes), match.links, tree.all_of([*tests, *starmap(_pinned, pins.items())]), match.sources)


def _needed(match: Match) -> list[Match]:
    inner = (t.match for t in tree.conjuncts(match.where) if isinstance(t, tree.Exists) and not t.hidden)
    return [each for one in inner for each in (one, *_needed(one))]


def _pinned(expression: Expression, values: tuple[Value, ...]) -> Condition:
    """The values are all of one kind."""
    if (kind := kind_of(values[0])) is None:
        return tree.Missing(expression)
    read = tree.Typed(expression, kind) if isinstance(expression, tree.Property) else expression
    return tree.OneOf(read, values)  # type: ignore[arg-type]
