"""Reads a whole store as records, to load them into another."""

import asyncio
from collections import defaultdict
from collections.abc import Coroutine, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any, Protocol, TypeVar

from graph_service.stores import EdgeRead, GraphStore
from graph_service.stores.filtering import NodeFilter
from graph_service.stores.records import Glosses, Record, check
from jev_graph import Edge, Step

T = TypeVar("T")
_NODES_PER_PAGE = 2_000


class Run(Protocol):
    def __call__(self, call: Coroutine[Any, Any, T]) -> T: ...


@contextmanager
def using(store: GraphStore) -> Iterator[Run]:
    """Runs the store's calls, and closes it. It gets its own loop and thread, since the caller may run a loop."""
    runner = asyncio.Runner()
    with ThreadPoolExecutor(1) as thread:

        def run(call: Coroutine[Any, Any, T]) -> T:
            return thread.submit(runner.run, call).result()

        try:
            yield run
        finally:
            run(store.close())
            thread.submit(runner.close).result()


def store_records(store: GraphStore) -> Iterator[Record]:
    with using(store) as run:
        yield Glosses(run(store.outline()).glosses)
        after = ""
        while nodes := run(store.list_nodes(after, _NODES_PER_PAGE)):
            records: list[Record] = [*nodes, *run(_edges_from(store, [node.id for node in nodes]))]
            for record in records:
                check(record)
                yield record
            after = nodes[-1].id


async def _edges_from(store: GraphStore, ids: Sequence[str]) -> list[Edge]:
    degrees: dict[Step, dict[str, int]] = defaultdict(dict)
    for node_id, counts in (await store.count_relations(ids)).items():
        for step, count in counts.items():
            if step.direction == "out" and count:
                degrees[step][node_id] = count
    reads = [EdgeRead(list(by_node), step, max(by_node.values())) for step, by_node in degrees.items()]
    return [edge for edges in await store.read_edges(reads, NodeFilter()) for edge in edges]
