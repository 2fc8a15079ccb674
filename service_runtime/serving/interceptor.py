"""What surrounds every RPC: its token, its trace, its count, and the status of its errors."""

import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from functools import partial
from typing import Any

import grpc
from google.protobuf.message import DecodeError

from jev_graph import InvalidArgumentError, JevGraphError
from service_runtime.callers.auth import Authenticator, current_caller
from service_runtime.serving.limits import overloaded
from service_runtime.serving.metrics import RPC_SECONDS, RPCS
from service_runtime.serving.status import RpcContext, abort, as_failure
from service_runtime.tracing import serving_span

_OURS, _HEALTH = "/jev_graph.", "/grpc.health."
# An explorer lists the graphs to find the one that a caller means.
_FOR_MEMORY = ("jev_graph.v1.MemoryService/", "jev_graph.v1.GraphService/ListGraphs")


def _header(metadata: Any, name: str) -> str:
    return next((str(value) for key, value in metadata or () if key == name), "")


class Interceptor(grpc.aio.ServerInterceptor):
    """Health checks pass untouched, so they answer with no token and under overload."""

    def __init__(self, authenticator: Authenticator, max_requests: int) -> None:
        self._authenticator = authenticator
        self._most = max_requests
        self._open = 0
        self._handlers: dict[str, Any] = {}

    async def intercept_service(self, continuation: Callable[[Any], Awaitable[Any]], handler_call_details: Any) -> Any:
        method = handler_call_details.method
        if method.startswith(_HEALTH):
            return await continuation(handler_call_details)
        try:
            # Before the request is read, so that a stranger's costs nothing.
            await self._authenticator.identify(_header(handler_call_details.invocation_metadata, "authorization"))
        except JevGraphError as error:
            RPCS.labels("", error.reason).inc()
            return grpc.stream_stream_rpc_method_handler(partial(_refuse, error))
        if method not in self._handlers:
            handler = await continuation(handler_call_details)
            if handler is None or not method.startswith(_OURS):
                return handler
            self._handlers[method] = self._wrapped(method.lstrip("/"), handler)
        return self._handlers[method]

    def _wrapped(self, method: str, handler: Any) -> Any:
        """Our handlers are coroutines: those that stream call `context.write`."""
        kind = next(kind for kind in ("unary_unary", "unary_stream", "stream_stream") if getattr(handler, kind))
        behaviour = getattr(handler, kind)

        def parse(data: bytes) -> Any:
            try:
                return handler.request_deserializer(data)
            except DecodeError:
                raise InvalidArgumentError(
                    "MALFORMED_REQUEST", "the request is malformed or nested too deeply"
                ) from None

        async def handle(request: Any, context: RpcContext) -> Any:
            async with self._serving(method, context):
                parsed = (parse(data) async for data in request) if handler.request_streaming else parse(request)
                return await behaviour(parsed, context)

        return handler._replace(request_deserializer=None, **{kind: handle})

    @asynccontextmanager
    async def _serving(self, method: str, context: RpcContext) -> AsyncIterator[None]:
        metadata, began, outcome = context.invocation_metadata(), time.monotonic(), "CANCELLED"
        self._open += 1
        try:
            with serving_span(method, _header(metadata, "traceparent")):
                try:
                    if self._open > self._most:
                        message = f"this replica is serving its limit of {self._most} requests (max_requests)"
                        raise overloaded(message, "max_requests", self._most)
                    authorization = _header(metadata, "authorization")
                    current_caller.set(await self._authenticator.caller(authorization, method.startswith(_FOR_MEMORY)))
                    yield
                    outcome = "OK"
                except grpc.aio.InternalError:
                    raise  # the caller has gone
                except Exception as error:
                    raise as_failure(error) from None
        except JevGraphError as failure:
            outcome = failure.reason
            await abort(context, failure)
        finally:
            self._open -= 1
            name = method.rpartition("/")[2]
            RPCS.labels(name, outcome).inc()
            RPC_SECONDS.labels(name).observe(time.monotonic() - began)


async def _refuse(error: JevGraphError, _: object, context: RpcContext) -> None:
    await abort(context, error)
