"""Puts the explorer service together."""

from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager, nullcontext
from typing import TYPE_CHECKING

from explorer_service.api.gateway import CHANNEL_OPTIONS, Gateway
from explorer_service.api.memory_servicer import MemoryReads
from explorer_service.api.servicer import ExplorerServicer
from explorer_service.deciders.registry import Deciders
from explorer_service.settings import ExplorerConfig
from explorer_service.workflows.servicer import WorkflowServicer
from jev_graph._shared.channels import open_async_channel
from service_runtime.serving.server import HttpListener, serving

if TYPE_CHECKING:
    from explorer_service.api.web.page_teaching import Teacher


def _http_listener(
    servicer: ExplorerServicer, config: ExplorerConfig, teacher: "Teacher | None"
) -> HttpListener | None:
    if not (listen := config.explorer_service.http_listen):
        return None
    from explorer_service.api.web.app import web_app

    return HttpListener(web_app(servicer, config.auth, listen, teacher), listen)


@asynccontextmanager
async def explorer_server(
    config: ExplorerConfig, given: Deciders | None = None, teacher: "Teacher | None" = None
) -> AsyncIterator[tuple[str, ExplorerServicer]]:
    """Serves inside the block, and gives the address bound. Deciders that are `given` stay open afterwards."""
    settings = config.explorer_service
    async with (
        nullcontext(given) if given else aclosing(Deciders(config)) as deciders,
        open_async_channel(settings.graph_service, settings.graph_tls.chosen(), *CHANNEL_OPTIONS) as channel,
    ):
        await deciders.prepare()
        gateway = Gateway(channel, settings)
        servicer = ExplorerServicer(config, gateway, deciders)
        workflows = WorkflowServicer(servicer)
        services = [servicer.service(), workflows.service(), MemoryReads(servicer).service()]
        http = _http_listener(servicer, config, teacher)
        async with (
            aclosing(workflows),
            serving(settings, config.auth, services, gateway.probe, on_stop=servicer.drain, http=http) as address,
        ):
            yield address, servicer
