"""Checks every edge of a memory graph, and prints the report."""

import asyncio
from collections import Counter

from graph_service.query.census import edges_leaving
from graph_service.settings import StoreSettings
from graph_service.stores.registry import open_store
from jev_graph._shared.memory import EDGE_TYPES, Problem, problems
from jev_graph._shared.terminal import counted, escaped
from jev_graph_app.cli.output import print_json, print_table

_NODES_PER_PAGE = 1_000


async def _check(settings: StoreSettings) -> tuple[Counter[str], list[Problem]]:
    store = open_store(settings.model_copy(update={"writable": False}))
    counts, found, after = Counter(dict.fromkeys(EDGE_TYPES, 0)), list[Problem](), ""
    try:
        while nodes := await store.list_nodes(after, _NODES_PER_PAGE):
            for edge, src, dst in (await edges_leaving(store, nodes, 2**31 - 1))[0]:
                counts[edge.type] += 1
                found += problems(edge, src, dst)
            after = nodes[-1].id
    finally:
        await store.close()
    return counts, found


def check_store(settings: StoreSettings, as_json: bool) -> bool:
    """Whether every edge is sound."""
    counts, found = asyncio.run(_check(settings))
    if as_json:
        print_json({"edge_counts": dict(sorted(counts.items())), "problems": [each._asdict() for each in found]})
    else:
        print_table(["type", "edges"], [[name, f"{count:,}"] for name, count in sorted(counts.items())])
        for problem in found:
            print(escaped(f"{problem.kind}: {problem.edge_id}: {problem.detail}"))
        print(f"{counted(len(found), 'problem')} in {counted(counts.total(), 'edge')}.")
    return not found
