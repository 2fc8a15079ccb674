"""Refuses input past a limit, and keeps replies within a client's."""

from collections.abc import Iterable, Iterator
from typing import TypeVar

from google.protobuf.message import Message

from jev_graph import InvalidArgumentError, ResourceExhaustedError

M = TypeVar("M", bound=Message)

# A message is filled to this size. One record more (see graph_service.stores.records) still fits a client's 4 MiB.
PART_BYTES = 1 << 20
RETRY_AFTER = "retry_after_seconds"


def check_limit(name: str, value: float, limit: float) -> None:
    if value > limit:
        message = f"{name} is {value:,.10g}, over the limit of {limit:,.10g}"
        raise InvalidArgumentError("LIMIT_EXCEEDED", message, limit=name, value=f"{limit:.10g}")


def overloaded(message: str, limit: str, value: float, retry_seconds: float = 1) -> ResourceExhaustedError:
    hint = f"{max(retry_seconds, 0.1):.1f}"
    return ResourceExhaustedError("OVERLOADED", message, limit=limit, value=f"{value:.10g}", **{RETRY_AFTER: hint})


def in_parts(messages: Iterable[M]) -> Iterator[list[M]]:
    """`messages` in lists of at most PART_BYTES, or of one larger message. There is always a first list."""
    part: list[M] = []
    size = 0
    for message in messages:
        added = message.ByteSize() + 8
        if part and size + added > PART_BYTES:
            yield part
            part, size = [], 0
        part.append(message)
        size += added
    yield part
