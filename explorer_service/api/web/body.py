"""Reads a message from a request's body, within limits."""

import asyncio
from typing import TypeVar

from google.protobuf.json_format import Parse, ParseError
from google.protobuf.message import Message
from starlette.requests import Request

from jev_graph import DeadlineExceededError, InvalidArgumentError
from service_runtime.serving.limits import PART_BYTES

_MOST_PROBLEM_CHARACTERS = 300

M = TypeVar("M", bound=Message)


def _check_size(size: int, most: int) -> None:
    if size > most:
        message = f"the body is over the limit of {most:,} bytes (request_bytes)"
        raise InvalidArgumentError("REQUEST_TOO_LARGE", message, limit="request_bytes", value=str(most))


async def read_body(request: Request, seconds: float, most: int = PART_BYTES) -> bytes:
    # A form cannot send this type, and another site's script must first ask leave, which is never given.
    if request.headers.get("content-type", "").partition(";")[0].strip().lower() != "application/json":
        raise InvalidArgumentError("UNSUPPORTED_MEDIA_TYPE", "send the header Content-Type: application/json")
    _check_size(int(request.headers.get("content-length", 0)), most)
    body = bytearray()
    try:
        async with asyncio.timeout(seconds):
            async for chunk in request.stream():
                body += chunk
                _check_size(len(body), most)
    except TimeoutError:
        message = f"the body did not arrive within {seconds:g} s (reading_seconds)"
        raise DeadlineExceededError("SLOW_REQUEST", message) from None
    return bytes(body)


def parsed(body: bytes, kind: type[M]) -> M:
    try:
        if not body.lstrip().startswith(b"{"):
            raise ParseError("it must be a JSON object")
        return Parse(body.decode(), kind())
    except (ParseError, UnicodeDecodeError) as error:
        problem = " ".join(str(error)[:_MOST_PROBLEM_CHARACTERS].split())
        raise InvalidArgumentError("MALFORMED_REQUEST", f"the body is not a valid {kind.__name__}: {problem}") from None
