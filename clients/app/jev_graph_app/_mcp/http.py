"""MCP over streamable HTTP, behind the tokens and origin checks of the other listeners."""

import asyncio
import signal
from collections.abc import Callable, Sequence

from mcp.server.mcpserver import MCPServer
from mcp.server.transport_security import TransportSecuritySettings
from starlette.datastructures import Headers
from starlette.types import Receive, Scope, Send

from explorer_service.api.web.origins import SameOrigin, host_names
from explorer_service.api.web.replies import refusal
from jev_graph import JevGraphError
from jev_graph_app._mcp.cancelling import Cancelling
from service_runtime.callers.auth import Authenticator, current_caller
from service_runtime.serving.http import serving_http
from service_runtime.serving.limits import PART_BYTES
from service_runtime.settings import ServerTls


async def serve_http(
    server: MCPServer,
    listen: str,
    authenticator: Authenticator,
    tls: ServerTls,
    graphs: Sequence[str],
    ready: Callable[[str], object],
) -> None:
    """Until a signal. A token must be for all of `graphs`."""
    unchecked = TransportSecuritySettings(enable_dns_rebinding_protection=False)
    app = server.streamable_http_app(
        stateless_http=True,
        json_response=True,
        json_cancel_on_disconnect=True,
        max_request_body_size=PART_BYTES,
        transport_security=unchecked,
    )
    cancelling = Cancelling(app)

    async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
        try:
            caller = await authenticator.caller(Headers(scope=scope).get("authorization", ""))
            for graph in graphs:
                caller.require("read", graph)
        except JevGraphError as error:
            return await refusal(error)(scope, receive, send)
        current_caller.set(caller)
        return await cancelling(scope, receive, send)

    stop = asyncio.Event()
    loop = asyncio.get_running_loop()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: loop.call_soon_threadsafe(stop.set))
    checked = SameOrigin(guarded, host_names(listen, tls, bool(authenticator)))
    async with server.session_manager.run(), serving_http(checked, listen, tls) as address:
        ready(f"{'https' if tls.cert_file else 'http'}://{address}/mcp")
        await stop.wait()
