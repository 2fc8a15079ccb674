"""`notifications/cancelled` over HTTP, for the protocol's revisions before 2026-07-28.

Later ones cancel by closing the request. A stateless server of the library drops the notification, as callers choose
their requests' ids and so could end each other's. Here `initialize` gives each caller a secret session id, which
it sends back with every request and which nothing is kept for.
"""

import json
import secrets
from contextlib import suppress
from typing import Any

from anyio import CancelScope
from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_SESSION = "mcp-session-id"
_CANCELLED = {"code": -32800, "message": "Request cancelled"}


def _parsed(body: bytes | bytearray) -> dict[str, Any]:
    """The application says what is wrong with any other body."""
    with suppress(ValueError, RecursionError):
        if isinstance(message := json.loads(body), dict):
            return message
    return {}


class Cancelling:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app
        self._running: dict[tuple[str, str], CancelScope] = {}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        session, body, call = Headers(scope=scope).get(_SESSION), bytearray(), CancelScope()
        asked: dict[str, Any] = {}
        is_answered = False

        def key(request_id: object) -> tuple[str, str]:
            return session or "", repr(request_id)

        async def read() -> Message:
            """The application reads the body, under its own limit of size."""
            message = await receive()
            body.extend(message.get("body", b""))
            if message["type"] == "http.request" and not message.get("more_body"):
                asked.update(_parsed(body))
                match asked:
                    case {"method": "tools/call", "id": str() | int() as request_id} if session:
                        self._running[key(request_id)] = call
                    case {"method": "notifications/cancelled", "params": {"requestId": request_id}}:
                        if other := self._running.get(key(request_id)):
                            other.cancel()
            return message

        def forget() -> None:
            if self._running.get(key(asked.get("id"))) is call:
                del self._running[key(asked.get("id"))]

        async def write(message: Message) -> None:
            nonlocal is_answered
            is_answered = True
            forget()
            if message["type"] == "http.response.start" and asked.get("method") == "initialize":
                MutableHeaders(scope=message)[_SESSION] = secrets.token_urlsafe()
            await send(message)

        try:
            with call:
                await self._app(scope, read, write)
        finally:
            forget()
        if call.cancelled_caught and not is_answered:
            await JSONResponse({"jsonrpc": "2.0", "id": asked["id"], "error": _CANCELLED})(scope, receive, send)
