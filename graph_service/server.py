"""Puts the graph service together."""

from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager

from graph_service.catalog import open_catalog
from graph_service.seeds import SeedResolver
from graph_service.servicer import GraphServicer
from graph_service.settings import GraphServerSettings, StoreSettings
from graph_service.stores import GraphStore
from graph_service.write_servicer import WriteServicer
from service_runtime.server import serving


@asynccontextmanager
async def graph_server(
    settings: GraphServerSettings,
    graphs: Mapping[str, StoreSettings],
    stores: Mapping[str, GraphStore] | None = None,
    resolver: SeedResolver | None = None,
) -> AsyncIterator[str]:
    """Serves inside the block, and gives the address bound. `stores` and `resolver` replace the configured ones."""
    async with (
        open_catalog(stores or {}, graphs, resolver) as catalog,
        serving(
            settings, [GraphServicer(catalog, settings).service(), WriteServicer(catalog, settings).service()]
        ) as address,
    ):
        yield address
