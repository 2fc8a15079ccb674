"""The nodes and edges behind a row. A second query finds them, so they need nothing more of a store."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from graph_service.query import tree
from graph_service.query.reference.source import MOST_HELD
from graph_service.query.spellings import Run
from graph_service.query.tree import Condition, Element, Expression, Match, Query, Select
from graph_service.query.values import identity, kind_of
from graph_service.stores import EdgeRead, GraphStore
from graph_service.stores.filtering import NodeFilter
from jev_graph import Edge, Node, Step, Value

_MOST_MATCHES = 20
# Each takes a query of its own.
_MOST_SOURCE_ROWS = 3
_MOST_PATH_EDGES = 200
_MOST_PARALLEL_EDGES = 10_000


@dataclass
class Proof:
    """Not `complete` if more matches stand behind its row."""

    nodes: list[Node] = field(default_factory=list)
    edges: list[Edge] = field(default_factory=list)
    complete: bool = True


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
    def __init__(self, store: GraphStore, run: Run) -> None:
        self._store = store
        self._run = run
        self._members: dict[Query, dict[Any, list[Value]]] = {}

    async def prove(self, query: Query, row: list[Value]) -> Proof:
        """`query` is as `with_witnesses` gives it."""
        if isinstance(query, tree.Combination):
            return await self._of_combination(query, row)
        if isinstance(query, tree.Paths):
            return await self._of_paths(
                await self._run(replace(query, length=False), MOST_HELD) if query.length else [row]
            )
        if (match := _behind(query, row)) is None:
            return Proof(complete=False)
        proof = await self._of_match(match)
        for column, value in zip(query.columns, row, strict=True):
            if isinstance(column, tree.ValueOf) and not tree.free_variables(column):
                inner = replace(column.query, columns=column.query.columns[:1])
                proof = _merged([proof, await self.prove(inner, [value])])
        return proof

    async def _of_paths(self, rows: list[Any]) -> Proof:
        """Of too many edges, those of one path."""
        if not (complete := len(rows) <= _MOST_PATH_EDGES):
            rows = _one_path(rows)
        nodes = await self._store.get_nodes(sorted({end for src, _, dst, _, _ in rows for end in (src, dst)}))
        reads = {(src, Step(relation, "out"), dst) for src, relation, dst, _, _ in rows}
        return Proof([nodes[i] for i in sorted(nodes)], await self._edges(reads, {row[4] for row in rows}), complete)

    async def _of_combination(self, query: tree.Combination, row: list[Value]) -> Proof:
        key, proofs = tuple(map(identity, row[: query.width])), []
        for member in map(with_witnesses, query.queries[:1] if query.operator == "difference" else query.queries):
            if member not in self._members:
                rows = await self._run(member, MOST_HELD)
                self._members[member] = {tuple(map(identity, each[: query.width])): each for each in reversed(rows)}
            if key in self._members[member]:
                proofs.append(await self.prove(member, self._members[member][key]))
        return _merged(proofs) if proofs else Proof(complete=False)

    async def _of_match(self, match: Match) -> Proof:
        variables = [*(node.name for node in match.nodes), *(link.edge for link in match.links)]
        cells = [cell for source in match.sources for cell in _cells(source)]
        if not variables and not cells:
            return Proof()
        rows: list[Any] = await self._run(Select(match, (*map(Element, variables), *cells)), _MOST_MATCHES + 1)
        node_ids: set[str] = set()
        edge_ids: set[str] = set()
        reads: set[tuple[str, Step, str]] = set()
        for bound in (dict(zip(variables, row, strict=False)) for row in rows[:_MOST_MATCHES]):
            node_ids.update(filter(None, (bound[node.name] for node in match.nodes)))
            for link in (link for link in match.links if bound[link.edge]):
                if link.repeat:
                    for relation, src, dst, edge_id in bound[link.edge]:
                        node_ids.update((src, dst))
                        edge_ids.add(edge_id)
                        reads.add((src, Step(relation, "out"), dst))
                else:
                    edge_ids.add(bound[link.edge])
                    reads.update((bound[link.start], step, bound[link.end]) for step in link.steps)
        nodes = await self._store.get_nodes(sorted(node_ids))
        edges = await self._edges(reads, edge_ids)
        proofs = [Proof([nodes[i] for i in sorted(nodes)], edges, len(rows) <= _MOST_MATCHES)]
        for source in match.sources:
            places = [len(variables) + cells.index(cell) for cell in _cells(source)]
            own = [*{tuple(identity(row[at]) for at in places): [row[at] for at in places] for row in rows}.values()]
            own = [row for row in own if not source.optional or any(cell is not None for cell in row)]
            proofs += [await self.prove(source.query, row) for row in own[:_MOST_SOURCE_ROWS]]
            proofs.append(Proof(complete=len(own) <= _MOST_SOURCE_ROWS))
        return _merged(proofs) if match.sources else proofs[0]

    async def _edges(self, wanted: set[tuple[str, Step, str]], ids: set[str]) -> list[Edge]:
        if len({step for _, step, _ in wanted}) > _MOST_MATCHES:
            counts = await self._store.count_relations(list({near for near, _, _ in wanted}))
            wanted = {(near, step, far) for near, step, far in wanted if step in counts.get(near, ())}
        reads = [EdgeRead([near], step, _MOST_PARALLEL_EDGES, among=[far]) for near, step, far in wanted]
        found = await self._store.read_edges(reads, NodeFilter()) if reads else ()
        edges = {edge.id: edge for some in found for edge in some if edge.id in ids}
        return [edges[i] for i in sorted(edges)]


def _one_path(rows: list[Any]) -> list[Any]:
    """The rows are in order of distance, so an edge that touches the one before leads on from it."""
    path = rows[:1]
    for row in rows:
        if row[3] == path[-1][3] + 1 and {row[0], row[2]} & {path[-1][0], path[-1][2]}:
            path.append(row)
    return path


def _merged(proofs: Sequence[Proof]) -> Proof:
    nodes = {node.id: node for proof in proofs for node in proof.nodes}
    edges = {edge.id: edge for proof in proofs for edge in proof.edges}
    return Proof([*nodes.values()], [*edges.values()], all(proof.complete for proof in proofs))


def _behind(select: Select, row: list[Value]) -> Match | None:
    """The matches that give the row, joined to the sub-matches that they need. None if they cannot be told."""
    cells = dict(zip(select.columns, row, strict=True))
    marks = _marks(select)
    if any(mark not in cells or isinstance(cells[mark], list | dict) for mark in marks):
        return None
    pins = {mark: cells[mark] for mark in marks}
    if select.keys is None:
        # Parallel edges give rows of their own.
        edges = {link.edge for link in select.match.links}
        own = {c: v for c, v in cells.items() if tree.free_variables(c) & edges and not tree.windows([c])}
        pins |= {column: value for column, value in own.items() if not isinstance(value, list | dict)}
    match aggregates := tree.aggregates_of(select):
        case [tree.Aggregate("least" | "greatest", operand) as only] if operand and cells.get(only) is not None:
            pins[operand] = cells[only]
    match, taken = select.match, [*dict.fromkeys(each.where for each in aggregates)]
    if taken and None not in taken:
        match = tree.narrowed(match, taken[0] if len(taken) == 1 else tree.AnyOf(tuple(taken)))  # type: ignore[arg-type]
    inlined = _needed(match)
    for inner in inlined:
        match = tree.joined(match, inner)
    ids = {pin.variable: (str(value),) for pin, value in pins.items() if isinstance(pin, Element) and value}
    optional = {link.end for link in match.links if link.optional}
    nodes = (replace(n, ids=ids[n.name], size=1) if n.name in ids.keys() - optional else n for n in match.nodes)
    tests = (t for t in tree.conjuncts(match.where) if not (isinstance(t, tree.Exists) and t.match in inlined))
    edge_variables = {link.edge for link in match.links}
    return Match(tuple(nodes), match.links, tree.all_of([*tests, *_pinned(pins, edge_variables)]), match.sources)


def _needed(match: Match) -> list[Match]:
    inner = (t.match for t in tree.conjuncts(match.where) if isinstance(t, tree.Exists) and not t.hidden)
    return [each for one in inner for each in (one, *_needed(one))]


def _pinned(pins: dict[Expression, Value], edges: set[str]) -> Iterator[Condition]:
    for expression, value in pins.items():
        if (kind := kind_of(value)) is None:
            yield tree.Missing(expression)
        elif not (isinstance(expression, Element) and expression.variable in edges):
            read = tree.Typed(expression, kind) if isinstance(expression, tree.Property) else expression
            yield tree.OneOf(read, (value,))  # type: ignore[arg-type]
