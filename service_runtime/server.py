"""A gRPC server with health checks, reflection and a graceful stop."""

import asyncio
import re
import signal
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from dataclasses import dataclass

import grpc
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection

from jev_graph import FailedPreconditionError, InvalidArgumentError
from service_runtime.logs import configure_logging, log
from service_runtime.settings import LogSettings, ServerSettings

_ADDRESS = re.compile(r"unix:.+|(\[[0-9a-fA-F:.]+\]|[\w.-]+):(\d{1,5})")
_OPTIONS = (
    # Otherwise a second server shares the port silently.
    ("grpc.so_reuseport", 0),
    # A survey of the most nodes that a run may visit is larger than the default 4 MiB.
    ("grpc.max_receive_message_length", 32 << 20),
)


@dataclass(frozen=True)
class Service:
    """A service's full name, and the function that adds it to a server."""

    name: str
    register: Callable[[grpc.aio.Server], None]


def _bind(server: grpc.aio.Server, listen: str) -> str:
    match = _ADDRESS.fullmatch(listen)
    if not match or int(match[2] or 0) > 65_535:
        raise InvalidArgumentError("INVALID_CONFIG", f"cannot listen on {listen!r}: give HOST:PORT")
    try:
        port = server.add_insecure_port(listen)
    except RuntimeError:
        message = f"cannot listen on {listen}: the port is in use, or the address is not this machine's"
        raise FailedPreconditionError("CANNOT_LISTEN", message) from None
    return f"{match[1]}:{port}" if match[1] else listen


@asynccontextmanager
async def serving(
    settings: ServerSettings, services: Sequence[Service], on_stop: Callable[[], None] = lambda: None
) -> AsyncIterator[str]:
    """Serves inside the block, and gives the address bound. `on_stop` tells open calls to finish."""
    server = grpc.aio.server(options=_OPTIONS)
    checks = health.aio.HealthServicer()
    health_pb2_grpc.add_HealthServicer_to_server(checks, server)
    for service in services:
        service.register(server)
        await checks.set(service.name, health_pb2.HealthCheckResponse.SERVING)
    names = [service.name for service in services]
    reflection.enable_server_reflection([*names, health.SERVICE_NAME, reflection.SERVICE_NAME], server)
    address = _bind(server, settings.listen)
    await server.start()
    log.info("listening", address=address, services=names)
    try:
        yield address
    finally:
        await checks.enter_graceful_shutdown()
        on_stop()
        await server.stop(settings.shutdown_grace_seconds)
        log.info("stopped", address=address)


def run_server(server: AbstractAsyncContextManager[object], logs: LogSettings) -> None:
    """Serves until SIGTERM or SIGINT."""
    configure_logging(logs)
    asyncio.run(_serve_until_signal(server))


async def _serve_until_signal(server: AbstractAsyncContextManager[object]) -> None:
    stop = asyncio.Event()
    loop = asyncio.get_running_loop()
    async with server:
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *_: loop.call_soon_threadsafe(stop.set))
        await stop.wait()
