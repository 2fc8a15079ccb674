"""The listener's routes."""

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response
from starlette.routing import Route

from explorer_service.api.servicer import ExplorerServicer
from explorer_service.api.web.endpoint import PATH, ExploreEndpoint
from explorer_service.api.web.origins import SameOrigin
from explorer_service.api.web.replies import HEADERS, refusal
from jev_graph import InvalidArgumentError
from jev_graph._shared.client import live_page
from service_runtime.addresses import is_loopback, split_address
from service_runtime.auth import Authenticator
from service_runtime.settings import AuthSettings


async def _no_route(_: Request, error: Exception) -> Response:
    assert isinstance(error, HTTPException)
    response = refusal(InvalidArgumentError("NO_SUCH_ROUTE", f"the routes are GET / and POST {PATH}"))
    response.status_code = error.status_code
    response.headers.update(error.headers or {})
    return response


def web_app(servicer: ExplorerServicer, auth: AuthSettings, listen: str) -> Starlette:
    authenticator, page, host = Authenticator(auth), live_page(), split_address(listen)[0]

    # It holds no data, and a browser could not send a token for it. The rest of its policy is inside it.
    async def show_page(_: Request) -> Response:
        return HTMLResponse(page, headers={**HEADERS, "Content-Security-Policy": "frame-ancestors 'none'"})

    # A site that points its own name at this address has neither a token nor the certificate.
    any_name = bool(servicer.config.explorer_service.tls.cert_file or (authenticator and not is_loopback(host)))
    return Starlette(
        routes=[Route("/", show_page), Route(PATH, ExploreEndpoint(servicer, authenticator), methods=["POST"])],
        middleware=[Middleware(SameOrigin, names=None if any_name else {"localhost", host.lower()})],
        exception_handlers={HTTPException: _no_route},
    )
