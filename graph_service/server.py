"""Puts the graph service together."""

from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager

from graph_service.api.memory_servicer import MemoryServicer
from graph_service.api.servicer import GraphServicer
from graph_service.api.write_servicer import WriteServicer
from graph_service.catalog import open_catalog
from graph_service.seeds import SeedResolver
from graph_service.settings import GraphServerSettings, StoreSettings
from graph_service.stores import GraphStore
from service_runtime.serving.server import serving
from service_runtime.settings import AuthSettings


@asynccontextmanager
async def graph_server(
    settings: GraphServerSettings,
    auth: AuthSettings,
    graphs: Mapping[str, StoreSettings],
    stores: Mapping[str, GraphStore] | None = None,
    resolver: SeedResolver | None = None,
) -> AsyncIterator[str]:
    """Serves inside the block, and gives the address bound. `stores` and `resolver` replace the configured ones."""
    options = (
        # A survey of the most nodes that a run may visit is larger than the default 4 MiB.
        ("grpc.max_receive_message_length", max(32 << 20, 2 * settings.max_write_bytes)),
        # A client looks its name up again only when a connection ends, and that is how it finds new replicas.
        ("grpc.max_connection_age_ms", min(settings.max_connection_age_seconds * 1_000, 2**31 - 1)),
    )
    async with open_catalog(stores or {}, graphs, resolver) as catalog:
        services = [each(catalog, settings).service() for each in (GraphServicer, WriteServicer, MemoryServicer)]
        async with serving(settings, auth, services, catalog.probe, options) as address:
            yield address
