"""Reads an ExploreRequest from a request's body, within limits."""

import asyncio

from google.protobuf.json_format import Parse, ParseError
from starlette.requests import Request

from jev_graph import DeadlineExceededError, InvalidArgumentError
from jev_graph.v1.explorer_pb2 import ExploreRequest
from service_runtime.limits import PART_BYTES

_MOST_PROBLEM_CHARACTERS = 300


def _check_size(size: int) -> None:
    if size > PART_BYTES:
        message = f"the body is over the limit of {PART_BYTES:,} bytes (request_bytes)"
        raise InvalidArgumentError("REQUEST_TOO_LARGE", message, limit="request_bytes", value=str(PART_BYTES))


async def read_request(request: Request, seconds: float) -> ExploreRequest:
    # A form cannot send this type, and another site's script must first ask leave, which is never given.
    if request.headers.get("content-type", "").partition(";")[0].strip().lower() != "application/json":
        raise InvalidArgumentError("UNSUPPORTED_MEDIA_TYPE", "send the header Content-Type: application/json")
    _check_size(int(request.headers.get("content-length", 0)))
    body = bytearray()
    try:
        async with asyncio.timeout(seconds):
            async for chunk in request.stream():
                body += chunk
                _check_size(len(body))
    except TimeoutError:
        message = f"the body did not arrive within {seconds:g} s (reading_seconds)"
        raise DeadlineExceededError("SLOW_REQUEST", message) from None
    try:
        if not body.lstrip().startswith(b"{"):
            raise ParseError("it must be a JSON object")
        return Parse(body.decode(), ExploreRequest())
    except (ParseError, UnicodeDecodeError) as error:
        problem = " ".join(str(error)[:_MOST_PROBLEM_CHARACTERS].split())
        raise InvalidArgumentError("MALFORMED_REQUEST", f"the body is not an ExploreRequest: {problem}") from None
