"""A call over HTTP, with what surrounds an RPC: its token, its trace, its count, and the status of its errors."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Coroutine
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Route
from starlette.types import Receive, Scope, Send

from explorer_service.api.web.body import read_body
from explorer_service.api.web.replies import EventStream, refusal
from explorer_service.settings import ExplorerConfig
from jev_graph import JevGraphError
from service_runtime.callers.auth import Authenticator, current_caller
from service_runtime.serving.limits import PART_BYTES, overloaded
from service_runtime.serving.metrics import RPC_SECONDS, RPCS
from service_runtime.serving.status import as_failure
from service_runtime.tracing import serving_span

# It gives a whole response, or writes to the stream.
Handler = Callable[[Request, bytes, EventStream], Coroutine[Any, Any, Response | None]]


async def _disconnection(receive: Receive) -> None:
    while (await receive())["type"] != "http.disconnect":
        pass


@dataclass(frozen=True)
class _Application:
    serve: Callable[[Scope, Receive, Send], Awaitable[None]]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await self.serve(scope, receive, send)


class Calls:
    """All the open calls of one listener."""

    def __init__(self, config: ExplorerConfig, authenticator: Authenticator) -> None:
        self._authenticator = authenticator
        self._most = config.explorer_service.max_requests
        self._patience = config.limits.reading_seconds
        self._open = 0

    def route(self, path: str, handler: Handler, most_bytes: int = PART_BYTES) -> Route:
        # Starlette takes any callable but a function for an ASGI application.
        return Route(path, _Application(partial(self._serve, f"POST {path}", handler, most_bytes)), methods=["POST"])

    async def _serve(
        self, method: str, handler: Handler, most_bytes: int, scope: Scope, receive: Receive, send: Send
    ) -> None:
        request, stream, reply = Request(scope, receive), EventStream(send), None
        began, outcome, failure = time.monotonic(), "CANCELLED", None
        self._open += 1
        try:
            with serving_span(method, request.headers.get("traceparent", "")):
                try:
                    reply = await self._handle(handler, most_bytes, request, stream)
                except ClientDisconnect:
                    raise
                except Exception as error:
                    raise as_failure(error) from None
            outcome = "OK"
        except ClientDisconnect:
            return
        except JevGraphError as error:
            outcome, failure = error.reason, error
        finally:
            self._open -= 1
            RPCS.labels(method, outcome).inc()
            RPC_SECONDS.labels(method).observe(time.monotonic() - began)
        with suppress(TimeoutError):
            async with asyncio.timeout(self._patience):
                reply = refusal(failure) if failure and not stream.started else reply
                await (reply(scope, receive, send) if reply else stream.end(failure))

    async def _handle(
        self, handler: Handler, most_bytes: int, request: Request, stream: EventStream
    ) -> Response | None:
        # Before the body is read, so that a stranger's costs nothing.
        current_caller.set(await self._authenticator.caller(request.headers.get("authorization", "")))
        if self._open > self._most:
            message = f"this replica is serving its limit of {self._most} requests (max_requests)"
            raise overloaded(message, "max_requests", self._most)
        running = asyncio.create_task(handler(request, await read_body(request, self._patience, most_bytes), stream))
        # A write to a closed connection raises nothing, and a round may be long, so the end is watched for.
        tasks = running, asyncio.create_task(_disconnection(request.receive))
        try:
            await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.wait(tasks)
        # The servicer also cancels a run whose caller stops reading.
        if running.cancelled():
            raise ClientDisconnect
        return running.result()
