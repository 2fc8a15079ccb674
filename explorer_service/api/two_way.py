"""The opening of a two-way call."""

import asyncio
from collections.abc import AsyncIterator
from typing import Any

from explorer_service.settings import ExplorerConfig
from jev_graph import InvalidArgumentError
from service_runtime.serving.limits import check_limit


async def opening(requests: AsyncIterator[Any], config: ExplorerConfig) -> tuple[Any, float]:
    """The `start` of the first message, and the seconds that each pause may take."""
    try:
        first = await asyncio.wait_for(anext(requests, None), config.limits.reading_seconds)
    except TimeoutError:
        first = None
    if first is None or not first.HasField("start"):
        raise InvalidArgumentError("INVALID_REQUEST", "the first message must be a start, sent promptly")
    start, most = first.start, config.limits.pause_seconds
    seconds = start.pause_seconds if start.HasField("pause_seconds") else min(config.exploration.pause_seconds, most)
    if not seconds > 0:
        raise InvalidArgumentError("INVALID_REQUEST", "pause_seconds must be more than 0")
    check_limit("pause_seconds", seconds, most)
    return start, seconds
