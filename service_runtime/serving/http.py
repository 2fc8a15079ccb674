"""An ASGI application on uvicorn, inside a server's event loop."""

import asyncio
import math
import socket
import ssl
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager

import uvicorn
from starlette.types import ASGIApp

from service_runtime.serving.addresses import cannot_listen, split_address
from service_runtime.settings import ServerTls


class _Server(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        # The gRPC server decides when to stop.
        yield


@asynccontextmanager
async def serving_http(
    app: ASGIApp, listen: str, tls: ServerTls | None = None, grace_seconds: float = 1
) -> AsyncIterator[str]:
    """Serves inside the block, and gives the address bound. Open requests then have `grace_seconds` to end."""
    host, port = split_address(listen)
    tls = tls or ServerTls()
    try:
        listener = socket.create_server(
            (host.strip("[]"), port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
    except OSError:
        raise cannot_listen(listen) from None
    config = uvicorn.Config(
        app,
        log_config=None,
        access_log=False,
        lifespan="off",
        ws="none",
        server_header=False,
        proxy_headers=False,
        timeout_graceful_shutdown=math.ceil(grace_seconds),
        ssl_certfile=tls.cert_file,
        ssl_keyfile=tls.key_file,
        ssl_ca_certs=tls.client_ca_file,
        ssl_cert_reqs=ssl.CERT_REQUIRED if tls.client_ca_file else ssl.CERT_NONE,
    )
    server = _Server(config)
    with listener:
        running = asyncio.create_task(server.serve([listener]))
        try:
            yield f"{host}:{listener.getsockname()[1]}"
        finally:
            server.should_exit = True
            await running
