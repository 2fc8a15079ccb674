"""Puts the explorer service together."""

from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager

import grpc

from explorer_service.deciders.registry import Deciders
from explorer_service.exploration.decision import Decider
from explorer_service.gateway import CHANNEL_OPTIONS, Gateway
from explorer_service.servicer import ExplorerServicer
from explorer_service.settings import ExplorerConfig
from service_runtime.server import serving


@asynccontextmanager
async def explorer_server(
    config: ExplorerConfig, decider: Decider | None = None
) -> AsyncIterator[tuple[str, ExplorerServicer]]:
    """Serves inside the block, and gives the address bound. `decider` replaces the configured default."""
    settings = config.explorer_service
    async with (
        aclosing(Deciders(config, decider)) as deciders,
        grpc.aio.insecure_channel(settings.graph_service, CHANNEL_OPTIONS) as channel,
    ):
        await deciders.prepare()
        servicer = ExplorerServicer(config, Gateway(channel, settings.graph_service), deciders)
        async with serving(settings, [servicer.service()], servicer.drain) as address:
            yield address, servicer
