"""Finds a match's rows, a batch at a time."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple, TypeAlias

from graph_service.query import tree
from graph_service.query.planning import Follow, Scan, Start, Test, plan
from graph_service.query.reference.expressions import Row
from graph_service.query.reference.source import Source, batches, check_held
from graph_service.query.tree import Condition, Match, Part, Variable
from jev_graph import Edge, Node

Batches: TypeAlias = Iterator[list[Row]]
# Each is a near id, an edge and its far id.
Hops: TypeAlias = list[tuple[str, Edge, str]]
# Gives the values of some parts in each of some rows.
Reader: TypeAlias = Callable[[Sequence[Row]], list[list[Any]]]

# Starts of repeated steps that are walked together. Each holds all that it reaches.
_WALKS = 50


class Trail(NamedTuple):
    """A repeated step's walk, as its last edge and the walk before that. The empty walk has neither."""

    edge: Edge | None = None
    before: "Trail | None" = None

    @property
    def id(self) -> list[list[str]]:
        """The type, src, dst and id of each edge. Only a proof asks for it."""
        edges: list[list[str]] = []
        trail: Trail | None = self
        while trail and trail.edge:
            edges.append([trail.edge.type, trail.edge.src, trail.edge.dst, trail.edge.id])
            trail = trail.before
        return edges


def _fits(node: Node, variable: Variable) -> bool:
    labelled = not variable.labels or any(label in variable.labels for label in node.labels)
    return labelled and (not variable.ids or node.id in variable.ids)


def _bound_by(move: Start | Scan) -> str:
    return move.variable.name if isinstance(move, Start) else move.source.name


class Matcher:
    """`table` gives all the rows of a source's query."""

    def __init__(
        self, source: Source, reader: Callable[[Sequence[Part]], Reader], table: Callable[[tree.Query], list[list[Any]]]
    ) -> None:
        self._source = source
        self._reader = reader
        self._table = table
        self._scans: dict[Start | Scan, dict[Hashable, list[Node]]] = {}

    def rows(self, match: Match, seeds: list[Row]) -> Batches:
        """Each seed binds the match's free variables, and is copied into the rows that come of it."""
        found: Batches = iter([seeds])
        outer = tree.free_variables(match)
        once = len(seeds) == 1 and not outer
        for move in plan(match, outer):
            if isinstance(move, Test):
                found = self._passing(found, move.condition)
            elif isinstance(move, Scan) and move.source.optional:
                found = self._or_missing(found, partial(self._paired, move=move), move.source.where, [move.source.name])
            elif isinstance(move, Start) and move.join and isinstance(move.join[0], tree.Element):
                found = self._looked_up(found, move, move.join[1])
            elif isinstance(move, Start | Scan):
                found, once = self._scanned(found, move) if once else self._paired(found, move), False
            elif move.link.optional:
                missing = [move.far, move.link.edge]
                found = self._or_missing(found, partial(self._followed, move=move), move.link.where, missing)
            else:
                found = self._followed(found, move)
        return found

    def kept(self, condition: Condition) -> Callable[[list[Row]], list[Row]]:
        read = self._reader([condition])
        return lambda rows: [row for row, (truth,) in zip(rows, read(rows), strict=True) if truth]

    def crossable(self, walk: tree.Repeat | tree.Paths) -> Callable[[Hops], Hops]:
        """Keeps the hops whose edges the walk may follow."""
        if walk.along == tree.TRUE:
            return lambda hops: hops
        read = self._reader([walk.along])

        def crossed(hops: Hops) -> Hops:
            truths = read([{walk.via: edge} for _, edge, _ in hops])
            return [hop for hop, (truth,) in zip(hops, truths, strict=True) if truth]

        return crossed

    def _passing(self, found: Batches, condition: Condition) -> Batches:
        return filter(None, map(self.kept(condition), found))

    def _candidates(self, move: Start | Scan) -> Batches:
        if isinstance(move, Scan):
            table = enumerate(self._table(move.source.query))
            nodes = (Node(str(n), properties={str(at): cell for at, cell in enumerate(row)}) for n, row in table)
            return batches({move.source.name: node} for node in nodes)
        return self._fitting(self._source.candidates(move.variable, move.tests), move)

    def _fitting(self, pages: Iterable[Iterable[Node]], start: Start) -> Batches:
        rows: Batches = (
            [{start.variable.name: node} for node in page if _fits(node, start.variable)] for page in pages
        )
        for test in start.tests:
            rows = self._passing(rows, test)
        return rows

    def _scanned(self, found: Batches, move: Start | Scan) -> Batches:
        """The first variable of a match that runs once is never held."""
        for (seed,) in found:
            yield from ([seed | row for row in rows] for rows in self._candidates(move))

    def _looked_up(self, found: Batches, start: Start, node_id: Part) -> Batches:
        name, read = start.variable.name, self._reader([node_id])
        for rows in found:
            ids = [each for (each,) in read(rows)]
            fetched = self._fitting([self._source.nodes(filter(None, ids)).values()], start)
            nodes = {row[name].id: row for some in fetched for row in some}
            yield [row | nodes[each] for row, each in zip(rows, ids, strict=True) if each in nodes]

    def _paired(self, found: Batches, move: Start | Scan) -> Batches:
        name = _bound_by(move)
        read = self._reader(move.join[1:] if move.join else [])
        for rows in found:
            index = self._index(move)
            keyed = zip(rows, read(rows), strict=True)
            for batch in batches({**row, name: node} for row, key in keyed for node in index.get(tuple(key), ())):
                self._source.spend(len(batch))
                yield batch

    def _index(self, move: Start | Scan) -> dict[Hashable, list[Node]]:
        if move not in self._scans:
            index: dict[Hashable, list[Node]] = {}
            read, held = self._reader(move.join[:1] if move.join else []), 0
            for rows in self._candidates(move):
                check_held(held := held + len(rows))
                for row, key in zip(rows, read(rows), strict=True):
                    if None not in key:
                        index.setdefault(tuple(key), []).append(row[_bound_by(move)])
            self._scans[move] = index
        return self._scans[move]

    def _or_missing(
        self, found: Batches, extend: Callable[[Batches], Batches], test: Condition, variables: Sequence[str]
    ) -> Batches:
        """The rows as extended, where those pass the test. A row with no such extension lacks the variables."""
        kept, place = self.kept(test), id(extend)
        for rows in found:
            unmatched = dict(enumerate(rows))
            for batch in map(kept, extend(iter([[{**row, place: n} for n, row in enumerate(rows)]]))):
                for row in batch:
                    unmatched.pop(row[place], None)
                yield batch
            yield [{**row, **dict.fromkeys(variables)} for row in unmatched.values()]

    def _followed(self, found: Batches, move: Follow) -> Batches:
        return (batch for rows in found for batch in self._extended(rows, move))

    def _extended(self, rows: list[Row], move: Follow) -> Batches:
        waiting: dict[Hashable, list[Row]] = {}
        for row in rows:
            if row[move.near] and (move.brings or row[move.far]):
                waiting.setdefault((row[move.near].id, None if move.brings else row[move.far].id), []).append(row)
        starts = list({row[move.near].id: None for (row, *_) in waiting.values()})
        ends = move.brings.ids if move.brings else list({row[move.far].id: None for (row, *_) in waiting.values()})
        hops: Iterable[Sequence[tuple[str, Edge | Trail, str]]] = ()
        if starts and move.link.repeat:
            hops = self._walked(starts, move, move.link.repeat)
        elif starts:
            hops = self._source.edges(starts, move.steps, move.brings.labels if move.brings else (), ends)
        for some in hops:
            if move.brings:
                nodes = {i: n for i, n in self._source.nodes(hop[2] for hop in some).items() if _fits(n, move.brings)}
                reached = ((near, edge, nodes[far]) for near, edge, far in some if far in nodes)
                grown = ({**r, move.link.edge: e, move.far: n} for near, e, n in reached for r in waiting[near, None])
            else:
                grown = ({**r, move.link.edge: e} for near, e, far in some for r in waiting.get((near, far), ()))
            for batch in batches(grown):
                self._source.spend(len(batch))
                yield batch

    def _walked(self, starts: list[str], move: Follow, repeat: tree.Repeat) -> Iterator[list[tuple[str, Trail, str]]]:
        passable, crossable = self.kept(repeat.through), self.crossable(repeat)
        for some in batches(starts, _WALKS):
            # Each is keyed by where a walk began and where it is.
            frontier = {(start, start): Trail() for start in some}
            reached: dict[tuple[str, str], Trail] = {}
            length = 0
            while frontier:
                if length >= repeat.least:
                    reached |= frontier
                if length == repeat.most:
                    break
                origins: dict[str, list[str]] = {}
                for origin, here in frontier:
                    origins.setdefault(here, []).append(origin)
                ids = list(origins)
                if length and repeat.through != tree.TRUE:
                    nodes = self._source.nodes(ids).values()
                    ids = [row[repeat.via].id for row in passable([{repeat.via: node} for node in nodes])]
                following: dict[tuple[str, str], Trail] = {}
                for hops in (hops for batch in batches(ids) for hops in self._source.edges(batch, move.steps)):
                    for near, edge, far in crossable(hops):
                        for origin in origins[near]:
                            if (origin, far) not in reached:
                                following.setdefault((origin, far), Trail(edge, frontier[origin, near]))
                    check_held(len(reached) + len(following))
                frontier, length = following, length + 1
            yield from batches((origin, trail, end) for (origin, end), trail in reached.items())
