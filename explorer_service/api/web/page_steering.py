"""Steering from the page. A browser cannot write to an open request, so each reply is a request of its own."""

import asyncio
from collections.abc import AsyncIterator

from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from explorer_service.api.servicer import ExplorerServicer
from explorer_service.api.steer_call import read_start
from explorer_service.api.web.body import parsed
from explorer_service.api.web.replies import HEADERS, EventStream
from jev_graph import Event, NotFoundError
from jev_graph.v1.explorer_pb2 import SteerRequest
from service_runtime.callers.auth import current_caller


class PageSteering:
    def __init__(self, servicer: ExplorerServicer) -> None:
        self._servicer = servicer
        # By run id and token, so that only a run's own caller steers it.
        self._inboxes: dict[tuple[str, str], asyncio.Queue[SteerRequest]] = {}

    async def steer(self, _: Request, body: bytes, stream: EventStream) -> None:
        """The body has the first messages of Steer, one a line. If it has replies, no more are waited for."""
        lines = body.split(b"\n")
        inbox, key = asyncio.Queue[SteerRequest](1), ("", "")

        async def messages() -> AsyncIterator[SteerRequest]:
            for line in lines:
                yield parsed(line, SteerRequest)
            while len(lines) == 1:
                yield await inbox.get()

        async def send(event: Event) -> None:
            nonlocal key
            self._inboxes[key := (event.run_id, current_caller.get().token)] = inbox
            await stream.write(event)

        request, helm = await read_start(messages(), self._servicer.config)
        try:
            await self._servicer.explore(request, send, None, helm)
        finally:
            self._inboxes.pop(key, None)

    async def reply(self, request: Request, body: bytes, _: EventStream) -> Response:
        inbox = self._inboxes.get((request.query_params.get("run", ""), current_caller.get().token))
        if inbox is None:
            raise NotFoundError("NO_SUCH_RUN", "the run has ended, or is on another replica")
        if not inbox.full():
            inbox.put_nowait(parsed(body, SteerRequest))
        return JSONResponse({}, headers=HEADERS)
