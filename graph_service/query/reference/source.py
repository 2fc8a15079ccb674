"""The evaluator's reads. It runs in a thread, and each read runs on the event loop."""

import asyncio
from collections.abc import Coroutine, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import CancelledError, Future
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any, TypeVar

from graph_service.query import tree
from graph_service.query.tree import Condition, Variable
from graph_service.stores import EdgeRead, GraphStore, push_down
from graph_service.stores.filtering import NodeFilter
from jev_graph import Edge, InvalidArgumentError, Node, Step, Value

T = TypeVar("T")

BATCH = 500
# Of nodes, groups or distinct values in one place. It keeps one query to a few hundred MiB.
MOST_HELD = 250_000
_MOST_STARTS = 1_000_000
# Each node of a batch gives up to the first number of edges at once. A hub gives the rest in pages of the second.
_FIRST_EDGES, _HUB_EDGES = 50, 2_000
# With more steps than this, counting each node's relations is cheaper than trying them all.
_FEW_STEPS = 4


def too_much(what: str, name: str, most: float, other_cause: str = "") -> InvalidArgumentError:
    message = f"the query {what} ({name} is {most:,.10g}): narrow it with ids, labels or steps"
    message += other_cause and f". {other_cause}"
    return InvalidArgumentError("LIMIT_EXCEEDED", message, limit=name, value=f"{most:.10g}")


def batches(items: Iterable[T], size: int = BATCH) -> Iterator[list[T]]:
    stream = iter(items)
    while batch := list(islice(stream, size)):
        yield batch


@dataclass
class Work:
    """Counts the nodes and edges read, and the partial matches made."""

    most: int = 10_000_000
    done: int = 0

    def spend(self, amount: int) -> None:
        self.done += amount
        if self.done > self.most:
            raise too_much("takes too much work", "max_query_work", self.most)


def check_held(amount: float, most: int = MOST_HELD) -> None:
    if amount > most:
        raise too_much("holds too much at once", "held rows", most)


class Source:
    def __init__(self, store: GraphStore, loop: asyncio.AbstractEventLoop, work: Work, narrowed: bool) -> None:
        self._store = store
        self._loop = loop
        self._work = work
        self._narrowed = narrowed
        self._stopped = False
        self._reading: Future[Any] | None = None

    def stop(self) -> None:
        self._stopped = True
        if self._reading:
            self._reading.cancel()

    def spend(self, amount: int) -> None:
        if self._stopped:
            raise CancelledError
        self._work.spend(amount)

    def _wait(self, read: Coroutine[Any, Any, T]) -> T:
        if self._stopped:
            read.close()
            raise CancelledError
        self._reading = reading = asyncio.run_coroutine_threadsafe(read, self._loop)
        if self._stopped:
            reading.cancel()
        return reading.result()

    def nodes(self, ids: Iterable[str]) -> dict[str, Node]:
        found: dict[str, Node] = {}
        for batch in batches(dict.fromkeys(ids), 4 * BATCH):
            self.spend(len(batch))
            found |= self._wait(self._store.get_nodes(batch))
        return found

    def degrees(self, ids: Iterable[str]) -> dict[str, Mapping[Step, int]]:
        found: dict[str, Mapping[Step, int]] = {}
        for batch in batches(ids, 4 * BATCH):
            self.spend(len(batch))
            found |= self._wait(self._store.count_relations(batch))
        return found

    def pushed(self, query: tree.Query) -> list[list[Value]] | None:
        """All the rows of a part of the query, if the store runs that part itself."""
        rows = self._wait(push_down(self._store, query, MOST_HELD + 1)) if self._narrowed else None
        check_held(len(rows or ()))
        self.spend(len(rows or ()))
        return rows

    def candidates(self, variable: Variable, tests: Sequence[Condition]) -> Iterator[Sequence[Node]]:
        """At least the nodes that fit the variable and pass the tests."""
        ids = variable.ids or self._chosen_by_store(variable, tests)
        if ids is None and len(variable.labels) > 1:
            each = [self._chosen_by_store(replace(variable, labels=(label,)), tests) for label in variable.labels]
            if None not in each:
                ids = list(dict.fromkeys(node_id for some in each for node_id in some or ()))
        if ids is not None:
            yield from (list(self.nodes(batch).values()) for batch in batches(ids))
            return
        after = ""
        while page := self._wait(self._store.list_nodes(after, 4 * BATCH)):
            self.spend(len(page))
            yield from batches(page)
            after = page[-1].id

    def _chosen_by_store(self, variable: Variable, tests: Sequence[Condition]) -> Sequence[str] | None:
        for tried in dict.fromkeys((tuple(tests), tuple(filter(_is_plain, tests)), ())) if self._narrowed else ():
            query = tree.Select(tree.Match((variable,), (), tree.all_of(tried)), (tree.Element(variable.name),))
            if (rows := self._wait(push_down(self._store, query, _MOST_STARTS + 1))) is not None:
                check_held(len(rows), _MOST_STARTS)
                return [str(row[0]) for row in rows]
        return None

    def edges(
        self,
        ids: Sequence[str],
        steps: Sequence[Step],
        labels: tuple[str, ...] = (),
        among: Sequence[str] = (),
        counts: Mapping[str, Mapping[Step, int]] | None = None,
    ) -> Iterator[list[tuple[str, Edge, str]]]:
        """Batches of a near id, an edge and its far id. A self-loop comes once, even if both ways are followed."""
        starts = dict.fromkeys(steps, ids)
        if counts is None and len(steps) > _FEW_STEPS:
            counts = self._wait(self._store.count_relations(ids))
        if counts is not None:
            present = {step for node_id in ids for step in counts.get(node_id, ())}
            starts = {step: [i for i in ids if step in counts.get(i, ())] for step in steps if step in present}
        both_ways = set(steps)
        for step, node_ids in starts.items():
            reads = [EdgeRead(node_ids, step, _FIRST_EDGES, among=among)]
            while reads:
                read = reads.pop()
                (edges,) = self._wait(self._store.read_edges([read], NodeFilter(labels)))
                self.spend(len(edges) + 1)
                by_node: dict[str, list[tuple[str, Edge, str]]] = {}
                for edge in edges:
                    near, far = edge.ends(step.direction)
                    by_node.setdefault(near, []).append((near, edge, far))
                for near, found in by_node.items():
                    if len(found) == read.limit:
                        reads.append(EdgeRead([near], step, _HUB_EDGES, (found[-1][2], found[-1][1].id), among))
                repeats_loops = step.direction == "in" and step.reverse() in both_ways
                hops = (hop for found in by_node.values() for hop in found)
                yield from batches((hop for hop in hops if not (repeats_loops and hop[0] == hop[2])), 4 * BATCH)


def _is_plain(test: Condition) -> bool:
    """Whether any store that runs queries is likely to take it."""
    return not any(
        isinstance(part, tree.Name | tree.AnyItem | tree.Select | tree.Repeat)
        or (isinstance(part, tree.Typed) and (part.notation != "iso" or part.zone))
        for part in tree.walk(test)
    )
