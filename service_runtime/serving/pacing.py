"""Keeps long work from holding up the event loop, and from outliving its call."""

import asyncio
import threading
import time
from collections.abc import AsyncIterator, Callable, Iterable
from contextvars import ContextVar, copy_context
from typing import ParamSpec, TypeVar

P = ParamSpec("P")
T = TypeVar("T")

_SLICE_SECONDS = 0.0005

_abandoned: ContextVar[threading.Event | None] = ContextVar("abandoned", default=None)


async def paced(items: Iterable[T]) -> AsyncIterator[T]:
    """The items, with a turn for other calls whenever the work on them has taken a while."""
    due = time.monotonic() + _SLICE_SECONDS
    for item in items:
        yield item
        if time.monotonic() > due:
            await asyncio.sleep(0)
            due = time.monotonic() + _SLICE_SECONDS


async def in_thread(work: Callable[P, T], *arguments: P.args, **named: P.kwargs) -> T:
    """Like `asyncio.to_thread`, but once it is cancelled, the work ends at its next `checkpoint`."""
    context, abandoned = copy_context(), threading.Event()
    context.run(_abandoned.set, abandoned)
    try:
        return await asyncio.get_running_loop().run_in_executor(None, lambda: context.run(work, *arguments, **named))
    finally:
        abandoned.set()


def checkpoint() -> None:
    if (abandoned := _abandoned.get()) and abandoned.is_set():
        raise asyncio.CancelledError
