"""Puts the explorer service together."""

from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager

from explorer_service.deciders.registry import Deciders
from explorer_service.exploration.decision import Decider
from explorer_service.gateway import CHANNEL_OPTIONS, Gateway
from explorer_service.servicer import ExplorerServicer
from explorer_service.settings import ExplorerConfig
from jev_graph._channels import open_async_channel
from service_runtime.server import serving


@asynccontextmanager
async def explorer_server(
    config: ExplorerConfig, decider: Decider | None = None
) -> AsyncIterator[tuple[str, ExplorerServicer]]:
    """Serves inside the block, and gives the address bound. `decider` replaces the configured default."""
    settings = config.explorer_service
    async with (
        aclosing(Deciders(config, decider)) as deciders,
        open_async_channel(settings.graph_service, settings.graph_tls.chosen(), *CHANNEL_OPTIONS) as channel,
    ):
        await deciders.prepare()
        gateway = Gateway(channel, settings)
        servicer = ExplorerServicer(config, gateway, deciders)
        async with serving(
            settings, config.auth, [servicer.service()], gateway.probe, on_stop=servicer.drain
        ) as address:
            yield address, servicer
