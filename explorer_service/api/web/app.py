"""The listener's routes."""

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response
from starlette.routing import Route

from explorer_service.api.servicer import ExplorerServicer
from explorer_service.api.web.body import parsed
from explorer_service.api.web.endpoint import Calls
from explorer_service.api.web.origins import SameOrigin, host_names
from explorer_service.api.web.page_reads import MOST_EXPORT_BYTES, PageReads, export
from explorer_service.api.web.page_steering import PageSteering
from explorer_service.api.web.page_teaching import PageTeaching, Teacher
from explorer_service.api.web.replies import HEADERS, EventStream, refusal
from jev_graph import InvalidArgumentError
from jev_graph._shared.client import live_page
from jev_graph.v1.explorer_pb2 import ExploreRequest
from service_runtime.callers.auth import Authenticator
from service_runtime.settings import AuthSettings

_PATH = "/v1/explore"


async def _no_route(_: Request, error: Exception) -> Response:
    assert isinstance(error, HTTPException)
    response = refusal(InvalidArgumentError("NO_SUCH_ROUTE", f"the routes are GET / and POST {_PATH}"))
    response.status_code = error.status_code
    response.headers.update(error.headers or {})
    return response


def web_app(servicer: ExplorerServicer, auth: AuthSettings, listen: str, teacher: Teacher | None = None) -> Starlette:
    authenticator, page = Authenticator(auth), live_page()

    # It holds no data, and a browser could not send a token for it. The rest of its policy is inside it.
    async def show_page(_: Request) -> Response:
        return HTMLResponse(page, headers={**HEADERS, "Content-Security-Policy": "frame-ancestors 'none'"})

    async def explore(_: Request, body: bytes, stream: EventStream) -> None:
        await servicer.explore(parsed(body, ExploreRequest), stream.write)

    calls, reads, steering = Calls(servicer.config, authenticator), PageReads(servicer), PageSteering(servicer)
    own = reads.schema, reads.examples, reads.names, reads.relations, reads.table, steering.steer, steering.reply
    names = host_names(listen, servicer.config.explorer_service.tls, bool(authenticator))
    return Starlette(
        routes=[
            Route("/", show_page),
            calls.route(_PATH, explore),
            *(calls.route(f"/page/{handler.__name__}", handler) for handler in own),
            calls.route("/page/teach", PageTeaching(servicer, teacher).teach),
            calls.route("/page/export", export, MOST_EXPORT_BYTES),
        ],
        middleware=[Middleware(SameOrigin, names=names)],
        exception_handlers={HTTPException: _no_route},
    )
