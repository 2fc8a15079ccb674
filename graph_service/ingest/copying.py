"""Reads a whole store as records, to load them into another."""

import asyncio
from collections import defaultdict
from collections.abc import Coroutine, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, TypeVar

from graph_service.ingest.databases import open_database
from graph_service.settings import StoreSettings
from graph_service.stores import EdgeRead, GraphStore
from graph_service.stores.filtering import NodeFilter
from graph_service.stores.records import Glosses, Record, check
from jev_graph import Edge, Step

T = TypeVar("T")
_NODES_PER_PAGE = 2_000


def database_records(path: Path, settings: StoreSettings) -> Iterator[Record]:
    store = open_database(path, settings)
    # The store gets a loop and a thread of its own, since whoever takes the records may be running a loop.
    runner = asyncio.Runner()
    with ThreadPoolExecutor(1) as thread:

        def run(call: Coroutine[Any, Any, T]) -> T:
            return thread.submit(runner.run, call).result()

        try:
            yield Glosses(run(store.outline()).glosses)
            after = ""
            while nodes := run(store.list_nodes(after, _NODES_PER_PAGE)):
                records: list[Record] = [*nodes, *run(_edges_from(store, [node.id for node in nodes]))]
                for record in records:
                    check(record)
                    yield record
                after = nodes[-1].id
        finally:
            run(store.close())
            thread.submit(runner.close).result()


async def _edges_from(store: GraphStore, ids: Sequence[str]) -> list[Edge]:
    degrees: dict[Step, dict[str, int]] = defaultdict(dict)
    for node_id, counts in (await store.count_relations(ids)).items():
        for step, count in counts.items():
            if step.direction == "out" and count:
                degrees[step][node_id] = count
    reads = [EdgeRead(list(by_node), step, max(by_node.values())) for step, by_node in degrees.items()]
    return [edge for edges in await store.read_edges(reads, NodeFilter()) for edge in edges]
