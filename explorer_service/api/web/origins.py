"""Keeps the pages of other sites out, though the browser that shows them can reach this listener."""

import re
from collections.abc import Collection

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Receive, Scope, Send

from explorer_service.api.web.replies import refusal
from jev_graph import PermissionDeniedError
from service_runtime.language.spelling import quote
from service_runtime.serving.addresses import is_loopback, split_address
from service_runtime.settings import ServerTls

# A browser never looks these up, so no site can point one somewhere else.
_IP_ADDRESS = re.compile(r"\d+\.\d+\.\d+\.\d+|\[[0-9a-f:.]+\]")


def host_names(listen: str, tls: ServerTls, has_tokens: bool) -> set[str] | None:
    """None for any: a site that points its own name at this address has neither a token nor the certificate."""
    host = split_address(listen)[0]
    return None if tls.cert_file or (has_tokens and not is_loopback(host)) else {"localhost", host.lower()}


class SameOrigin:
    """Against DNS rebinding, Host must be an IP address or one of `names`. None lets any name in."""

    def __init__(self, app: ASGIApp, names: Collection[str] | None) -> None:
        self._app = app
        self._names = names

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            self._check(scope.get("method", ""), Headers(scope=scope))
        except PermissionDeniedError as error:
            await refusal(error)(scope, receive, send)
        else:
            await self._app(scope, receive, send)

    def _check(self, method: str, headers: Headers) -> None:
        host = headers.get("host", "").lower()
        name = re.sub(r":\d*$", "", host)
        if not (self._names is None or name in self._names or _IP_ADDRESS.fullmatch(name)):
            message = f"this listener does not answer to the name {quote(name)}: use its IP address or localhost"
            raise PermissionDeniedError("UNKNOWN_HOST", message)
        # Any site may link to the page.
        if method in ("GET", "HEAD"):
            return
        # The browser's own verdict holds behind a proxy that rewrites Host. It gives one only to HTTPS and loopback.
        if "sec-fetch-site" in headers:
            same = headers["sec-fetch-site"] == "same-origin"
        else:
            same = "origin" not in headers or headers["origin"].lower() in (f"http://{host}", f"https://{host}")
        if not same:
            raise PermissionDeniedError("CROSS_ORIGIN", "only the page that this listener serves may call it")
