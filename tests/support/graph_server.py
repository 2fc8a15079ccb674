"""A graph service in this process, on stores that a test made."""

from contextlib import asynccontextmanager

import grpc
import pytest

from graph_service import StoreSettings
from graph_service.server import graph_server
from graph_service.settings import GraphServerSettings
from jev_graph._errors import from_rpc_error
from jev_graph.v1.graph_pb2_grpc import GraphServiceStub
from service_runtime.settings import AuthSettings


@asynccontextmanager
async def serving(limits=None, **stores):
    graphs = {name: StoreSettings(glosses={"r": "relates to"}) for name in stores}
    async with (
        graph_server(
            GraphServerSettings(listen="127.0.0.1:0", **limits or {}), AuthSettings(), graphs, stores
        ) as address,
        grpc.aio.insecure_channel(address) as channel,
    ):
        yield GraphServiceStub(channel)
    for opened in stores.values():
        await opened.close()


async def pages(method, request):
    found = [await method(request)]
    while found[-1].next_page_token:
        request.page_token = found[-1].next_page_token
        found.append(await method(request))
    return found


async def reason(call):
    with pytest.raises(grpc.RpcError) as raised:
        await call
    return from_rpc_error(raised.value, "").reason
