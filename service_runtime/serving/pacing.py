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
# A call needs about ten turns of the loop, and would otherwise wait for a slice at each.
_MOST_TURNS = 8

_abandoned: ContextVar[threading.Event | None] = ContextVar("abandoned", default=None)


async def paced(items: Iterable[T]) -> AsyncIterator[T]:
    """The items, with turns for other calls whenever the work on them has taken a while: more as it goes on."""
    due, turns = time.monotonic() + _SLICE_SECONDS, 1
    for item in items:
        yield item
        if time.monotonic() > due:
            for _ in range(turns):
                await asyncio.sleep(0)
            due, turns = time.monotonic() + _SLICE_SECONDS, min(2 * turns, _MOST_TURNS)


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
