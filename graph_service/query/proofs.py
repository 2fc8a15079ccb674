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
    marks: Sequence[Expression] = query.keys or ()
    if query.keys is None:
        marks = [Element(node.name) for node in query.match.nodes]
    return replace(query, columns=(*query.columns, *(mark for mark in marks if mark not in query.columns)))


class Prover:
    def __init__(self, store: GraphStore, run: Run) -> None:
        self._store = store
        self._run = run
        self._members: dict[Query, dict[Any, list[Value]]] = {}

    async def prove(self, query: Query, row: list[Value]) -> Proof:
        """`query` is as `with_witnesses` gives it."""
        if isinstance(query, tree.Combination):
            return await self._of_combination(query, row)
        if (match := _behind(query, row)) is None:
            return Proof(complete=False)
        proof = await self._of_match(match)
        for column, value in zip(query.columns, row, strict=True):
            if isinstance(column, tree.ValueOf) and not tree.free_variables(column):
                proof = _merged(
                    [proof, await self.prove(replace(column.query, columns=column.query.columns[:1]), [value])]
                )
        return proof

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
        if not variables:
            return Proof()
        rows: list[Any] = await self._run(Select(match, tuple(map(Element, variables))), _MOST_MATCHES + 1)
        node_ids: set[str] = set()
        edge_ids: set[str] = set()
        reads: set[tuple[str, Step, str]] = set()
        for bound in (dict(zip(variables, row, strict=True)) for row in rows[:_MOST_MATCHES]):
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
        return Proof([nodes[i] for i in sorted(nodes)], edges, len(rows) <= _MOST_MATCHES)

    async def _edges(self, wanted: set[tuple[str, Step, str]], ids: set[str]) -> list[Edge]:
        if len({step for _, step, _ in wanted}) > _MOST_MATCHES:
            counts = await self._store.count_relations(list({near for near, _, _ in wanted}))
            wanted = {(near, step, far) for near, step, far in wanted if step in counts.get(near, ())}
        reads = [EdgeRead([near], step, _MOST_PARALLEL_EDGES, among=[far]) for near, step, far in wanted]
        found = await self._store.read_edges(reads, NodeFilter()) if reads else ()
        edges = {edge.id: edge for some in found for edge in some if edge.id in ids}
        return [edges[i] for i in sorted(edges)]


def _merged(proofs: Sequence[Proof]) -> Proof:
    nodes = {node.id: node for proof in proofs for node in proof.nodes}
    edges = {edge.id: edge for proof in proofs for edge in proof.edges}
    return Proof([*nodes.values()], [*edges.values()], all(proof.complete for proof in proofs))


def _behind(select: Select, row: list[Value]) -> Match | None:
    """The matches that give the row, joined to the sub-matches that they need. None if they cannot be told."""
    cells = dict(zip(select.columns, row, strict=True))
    marks = [Element(node.name) for node in select.match.nodes] if select.keys is None else select.keys
    if any(mark not in cells or isinstance(cells[mark], list | dict) for mark in marks):
        return None
    pins = {mark: cells[mark] for mark in marks}
    if select.keys is None:
        # Parallel edges give rows of their own.
        edges = {link.edge for link in select.match.links}
        pins |= {c: v for c, v in cells.items() if tree.free_variables(c) & edges and not isinstance(v, list | dict)}
    match tree.aggregates([*select.columns, select.having]):
        case [tree.Aggregate("least" | "greatest", operand) as only] if operand and cells.get(only) is not None:
            pins[operand] = cells[only]
    match, inlined = select.match, _needed(select.match)
    for inner in inlined:
        match = tree.joined(match, inner)
    ids = {pin.variable: (str(value),) for pin, value in pins.items() if isinstance(pin, Element) and value}
    optional = {link.end for link in match.links if link.optional}
    nodes = (replace(n, ids=ids[n.name], size=1) if n.name in ids.keys() - optional else n for n in match.nodes)
    tests = (t for t in tree.conjuncts(match.where) if not (isinstance(t, tree.Exists) and t.match in inlined))
    edge_variables = {link.edge for link in match.links}
    return Match(tuple(nodes), match.links, tree.all_of([*tests, *_pinned(pins, edge_variables)]))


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
