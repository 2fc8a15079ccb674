"""A gRPC server with access control, health checks, reflection and a graceful stop."""

import asyncio
import logging
import signal
import sys
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import AbstractAsyncContextManager, AsyncExitStack, ExitStack, asynccontextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING

import grpc
from grpc_health.v1 import health_pb2_grpc
from grpc_reflection.v1alpha import reflection

from jev_graph import FailedPreconditionError
from jev_graph._shared.channels import check_pem, read_pem
from service_runtime.callers.auth import Authenticator
from service_runtime.logs import configure_logging, log
from service_runtime.serving.addresses import cannot_listen, is_loopback, split_address
from service_runtime.serving.garbage import collect_garbage
from service_runtime.serving.health import Health
from service_runtime.serving.interceptor import Interceptor
from service_runtime.settings import AuthSettings, LogSettings, ServerSettings
from service_runtime.tracing import exporting

if sys.platform == "win32":
    from asyncio import run as _run_loop
else:
    from uvloop import run as _run_loop

if TYPE_CHECKING:
    from starlette.types import ASGIApp

_SWITCH_SECONDS = 0.0002
_OPTIONS = (
    # Otherwise a second server shares the port silently.
    ("grpc.so_reuseport", 0),
    # Past these, gRPC cancels calls that wait to be accepted. They should be refused with a reason instead.
    ("grpc.server.max_pending_requests", 20_000),
    ("grpc.server.max_pending_requests_hard_limit", 30_000),
    # Otherwise a client that pings to notice a frozen replica is dropped for it.
    ("grpc.http2.min_ping_interval_without_data_ms", 1_000),
    ("grpc.keepalive_permit_without_calls", 1),
    # A caller that vanishes without a word is noticed within a minute.
    ("grpc.keepalive_time_ms", 30_000),
    ("grpc.keepalive_timeout_ms", 20_000),
)


@dataclass(frozen=True)
class Service:
    """A service's full name, and the function that adds it to a server."""

    name: str
    register: Callable[[grpc.aio.Server], None]


@dataclass(frozen=True)
class HttpListener:
    """An application that is served beside the services, with their TLS and their drain. It checks tokens itself."""

    app: "ASGIApp"
    listen: str


def check_exposure(listen: str, settings: ServerSettings, has_tokens: bool) -> None:
    authenticates = has_tokens or settings.tls.client_ca_file
    if not (authenticates or settings.allow_unauthenticated or is_loopback(split_address(listen)[0])):
        message = (
            f"{listen} is open to other machines, and no caller is authenticated: "
            "set auth.tokens, auth.jwt or tls.client_ca_file, or pass --allow-unauthenticated"
        )
        raise FailedPreconditionError("UNAUTHENTICATED_LISTENER", message)


def _check_listener(listen: str, settings: ServerSettings, has_tokens: bool) -> None:
    check_exposure(listen, settings, has_tokens)
    if has_tokens and not (settings.tls.cert_file or is_loopback(split_address(listen)[0])):
        log.warning("tokens will cross the network in the clear, since TLS is off", address=listen)


def _bind(server: grpc.aio.Server, settings: ServerSettings, has_tokens: bool) -> str:
    listen, tls = settings.listen, settings.tls
    host = None if listen.startswith("unix:") else split_address(listen)[0]
    if host:
        _check_listener(listen, settings, has_tokens)
    check_pem(tls.client_ca_file, tls.cert_file, tls.key_file)
    key, certificate, authorities = map(read_pem, (tls.key_file, tls.cert_file, tls.client_ca_file))
    try:
        if key and certificate:
            credentials = grpc.ssl_server_credentials([(key, certificate)], authorities, bool(authorities))
            port = server.add_secure_port(listen, credentials)
        else:
            port = server.add_insecure_port(listen)
    except RuntimeError:
        raise cannot_listen(listen) from None
    return f"{host}:{port}" if host else listen


@asynccontextmanager
async def serving(
    settings: ServerSettings,
    auth: AuthSettings,
    services: Sequence[Service],
    probe: Callable[[], Awaitable[object]],
    options: Sequence[tuple[str, int]] = (),
    on_stop: Callable[[], None] = lambda: None,
    http: HttpListener | None = None,
) -> AsyncIterator[str]:
    """Serves inside the block, and gives the address bound. Readiness follows `probe`. `on_stop` starts the drain."""
    authenticator = Authenticator(auth)
    server = grpc.aio.server(
        interceptors=[Interceptor(authenticator, settings.max_requests)], options=[*_OPTIONS, *options]
    )
    names = [service.name for service in services]
    health = Health(names, probe)
    health_pb2_grpc.add_HealthServicer_to_server(health, server)
    for service in services:
        service.register(server)
    reflection.enable_server_reflection([*names, "grpc.health.v1.Health", reflection.SERVICE_NAME], server)
    async with AsyncExitStack() as stack, AsyncExitStack() as http_stack:
        admin = http_address = None
        if settings.admin_listen:
            from service_runtime.serving.admin import admin_app
            from service_runtime.serving.http import serving_http

            admin = await stack.enter_async_context(serving_http(admin_app(health), settings.admin_listen))
        address = _bind(server, settings, bool(authenticator))
        grace = settings.shutdown_grace_seconds
        if http:
            from service_runtime.serving.http import serving_http

            _check_listener(http.listen, settings, bool(authenticator))
            http_address = await http_stack.enter_async_context(
                serving_http(http.app, http.listen, settings.tls, grace)
            )
        await server.start()
        following = asyncio.create_task(health.follow())
        log.info("listening", address=address, admin=admin, http=http_address, services=names)
        try:
            yield address
        finally:
            following.cancel()
            health.stop()
            on_stop()
            await asyncio.gather(server.stop(grace), http_stack.aclose())
            await asyncio.wait([following])
            log.info("stopped", address=address)


def adopt_http_logs() -> None:
    """Gives uvicorn's warnings the format of ours. For commands only, after `configure_logging`."""
    logging.getLogger("uvicorn").handlers = logging.getLogger("jev_graph").handlers


def run_server(name: str, server: AbstractAsyncContextManager[object], logs: LogSettings) -> None:
    """Serves until SIGTERM or SIGINT."""
    configure_logging(logs)
    adopt_http_logs()
    with exporting(name):
        _run_loop(_serve_until_signal(server))


async def _serve_until_signal(server: AbstractAsyncContextManager[object]) -> None:
    stop = asyncio.Event()
    loop = asyncio.get_running_loop()
    with ExitStack() as handlers:
        async with server:
            handlers.callback(asyncio.create_task(collect_garbage()).cancel)
            # The loop waits this long for a busy thread, several times in each call.
            sys.setswitchinterval(_SWITCH_SECONDS)
            # Windows has no `loop.add_signal_handler`.
            for number in (signal.SIGINT, signal.SIGTERM):
                previous = signal.signal(number, lambda *_: loop.call_soon_threadsafe(stop.set))
                handlers.callback(signal.signal, number, previous)
            await stop.wait()
