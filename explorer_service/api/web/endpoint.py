"""Explore over HTTP, with what surrounds an RPC: its token, its trace, its count, and the status of its errors."""

import asyncio
import time
from contextlib import suppress

from starlette.requests import ClientDisconnect, Request
from starlette.types import Receive, Scope, Send

from explorer_service.api.servicer import ExplorerServicer
from explorer_service.api.web.body import read_request
from explorer_service.api.web.replies import EventStream, refusal
from jev_graph import JevGraphError
from service_runtime.auth import Authenticator, current_caller
from service_runtime.limits import overloaded
from service_runtime.metrics import RPC_SECONDS, RPCS
from service_runtime.status import as_failure
from service_runtime.tracing import serving_span

PATH = "/v1/explore"
_METHOD = f"POST {PATH}"


async def _disconnection(receive: Receive) -> None:
    while (await receive())["type"] != "http.disconnect":
        pass


class ExploreEndpoint:
    def __init__(self, servicer: ExplorerServicer, authenticator: Authenticator) -> None:
        self._servicer = servicer
        self._authenticator = authenticator
        self._most = servicer.config.explorer_service.max_requests
        self._patience = servicer.config.limits.reading_seconds
        self._open = 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request, stream = Request(scope, receive), EventStream(send)
        began, outcome, failure = time.monotonic(), "CANCELLED", None
        self._open += 1
        try:
            with serving_span(_METHOD, request.headers.get("traceparent", "")):
                try:
                    await self._explore(request, stream)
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
            RPCS.labels(_METHOD, outcome).inc()
            RPC_SECONDS.labels(_METHOD).observe(time.monotonic() - began)
        with suppress(TimeoutError):
            async with asyncio.timeout(self._patience):
                await (
                    refusal(failure)(scope, receive, send) if failure and not stream.started else stream.end(failure)
                )

    async def _explore(self, request: Request, stream: EventStream) -> None:
        # Before the body is read, so that a stranger's costs nothing.
        current_caller.set(self._authenticator.caller(request.headers.get("authorization", "")))
        if self._open > self._most:
            message = f"this replica is serving its limit of {self._most} requests (max_requests)"
            raise overloaded(message, "max_requests", self._most)
        asked = await read_request(request, self._patience)
        running = asyncio.create_task(self._servicer.explore(asked, stream.write))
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
        running.result()
