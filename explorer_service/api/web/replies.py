"""Events and errors as HTTP."""

import json
import math

from grpc import StatusCode
from starlette.responses import Response
from starlette.types import Send

from jev_graph import Event, JevGraphError
from jev_graph._shared.client import event_json
from service_runtime.serving.limits import RETRY_AFTER

HEADERS = {"Cache-Control": "no-store", "X-Content-Type-Options": "nosniff", "Referrer-Policy": "same-origin"}

# As google/rpc/code.proto maps them.
_STATUS_OF_CODE = {
    StatusCode.INVALID_ARGUMENT: 400,
    StatusCode.FAILED_PRECONDITION: 400,
    StatusCode.UNAUTHENTICATED: 401,
    StatusCode.PERMISSION_DENIED: 403,
    StatusCode.NOT_FOUND: 404,
    StatusCode.RESOURCE_EXHAUSTED: 429,
    StatusCode.UNAVAILABLE: 503,
    StatusCode.DEADLINE_EXCEEDED: 504,
}
_STATUS_OF_REASON = {"SLOW_REQUEST": 408, "REQUEST_TOO_LARGE": 413, "UNSUPPORTED_MEDIA_TYPE": 415}


def _error_json(error: JevGraphError) -> str:
    fields = {"code": error.code.name, "reason": error.reason, "message": error.message, "metadata": error.metadata}
    return json.dumps({"error": fields})


def refusal(error: JevGraphError) -> Response:
    status = _STATUS_OF_REASON.get(error.reason) or _STATUS_OF_CODE.get(error.code, 500)
    challenge = {"WWW-Authenticate": "Bearer"} if status == 401 else {}
    wait = {"Retry-After": str(math.ceil(float(error.metadata[RETRY_AFTER])))} if RETRY_AFTER in error.metadata else {}
    return Response(_error_json(error), status, HEADERS | challenge | wait, "application/json")


class EventStream:
    """Server-sent events. The response starts with the first, so that an error before it can be a status."""

    def __init__(self, send: Send) -> None:
        self.started = False
        self._send = send

    async def write(self, event: Event) -> None:
        if not self.started:
            self.started = True
            # The last stops nginx from holding events back.
            headers = {**HEADERS, "Content-Type": "text/event-stream; charset=utf-8", "X-Accel-Buffering": "no"}
            encoded = [(name.lower().encode(), value.encode()) for name, value in headers.items()]
            await self._send({"type": "http.response.start", "status": 200, "headers": encoded})
        message = f"event: {event.WhichOneof('kind')}\ndata: {event_json(event)}\n\n"
        await self._send({"type": "http.response.body", "body": message.encode(), "more_body": True})

    async def end(self, error: JevGraphError | None) -> None:
        message = f"event: error\ndata: {_error_json(error)}\n\n" if error else ""
        await self._send({"type": "http.response.body", "body": message.encode()})
