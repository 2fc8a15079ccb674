"""Keeps long work from holding up the event loop or outliving its call, and fills a call's waits with work."""

import asyncio
import threading
import time
from collections.abc import AsyncGenerator, AsyncIterator, Callable, Coroutine, Iterable
from contextlib import aclosing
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


async def meanwhile(call: Coroutine[object, object, T], work: Callable[[], object]) -> T:
    """The call's outcome. The work is done while the call waits for its reply."""
    task = asyncio.create_task(call)
    try:
        # One turn starts the task, and in the next gRPC sends its request.
        await asyncio.sleep(0)
        await asyncio.sleep(0)
        work()
        return await task
    finally:
        task.cancel()


async def read_ahead(items: AsyncGenerator[T, None], most: int) -> AsyncGenerator[T, None]:
    """The items, up to `most` of which are made while the caller is busy with an earlier one."""
    made: asyncio.Queue[tuple[T] | BaseException | None] = asyncio.Queue(most)
    # The task's own `cancelling` cannot tell this, since a TaskGroup that fails may leave it set.
    is_wanted = True

    async def make() -> None:
        try:
            async with aclosing(items):
                async for item in items:
                    await made.put((item,))
        except (Exception, asyncio.CancelledError) as error:
            # A call on a channel that was closed is cancelled too, and the caller must hear of that.
            if not is_wanted:
                raise
            await made.put(error)
        else:
            await made.put(None)

    making = asyncio.create_task(make())
    try:
        while (got := await made.get()) is not None:
            if isinstance(got, BaseException):
                raise got
            yield got[0]
    finally:
        is_wanted = False
        if making.cancel():
            await asyncio.wait([making])


def checkpoint() -> None:
    if (abandoned := _abandoned.get()) and abandoned.is_set():
        raise asyncio.CancelledError
