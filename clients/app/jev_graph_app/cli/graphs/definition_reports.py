"""Prints what a graph's definitions define."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

from graph_service.catalog import Graph, open_catalog
from graph_service.definitions.serving import Compiled
from graph_service.ingest.notices import listening
from graph_service.settings import StoreSettings
from graph_service.stores import GraphStore
from jev_graph_app.cli.output import note, print_table


@asynccontextmanager
async def opened(settings: StoreSettings, store: GraphStore | None = None) -> AsyncIterator[Graph]:
    """To be read once. What is left out of its definitions is printed."""
    settings = settings.model_copy(update={"writable": False, "watch_seconds": 0})
    with listening(note):
        async with open_catalog({"": store} if store else {}, {"": settings}) as catalog:
            yield catalog.graphs[""]


def summary(defined: Compiled) -> dict[str, Any]:
    glossary = defined.glossary
    return {
        "metrics": [{"name": name, "of": each.table, "sql": each.sql} for name, each in glossary.metrics.items()],
        "fields": [{"name": key, "of": of.name, "type": each.kind} for (of, key), each in glossary.fields.items()],
        "always_filtered": sorted({each.owner.name for each in glossary.always}),
        "questions": len(defined.questions),
        "left_out": defined.notes,
    }


async def summary_of(store: GraphStore, settings: StoreSettings) -> dict[str, Any]:
    async with opened(settings, store) as graph:
        return summary(await graph.definitions.current())


def print_summary(defined: dict[str, Any]) -> None:
    for part, headings in (("metrics", ["metric", "of", "sql"]), ("fields", ["computed field", "of", "type"])):
        if defined.get(part):
            print()
            print_table(headings, [list(each.values()) for each in defined[part]])
    if defined.get("always_filtered"):
        print()
        print_table(["always filtered"], [[name] for name in defined["always_filtered"]])
