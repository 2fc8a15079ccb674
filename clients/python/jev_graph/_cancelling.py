"""Lets a task that is cancelled end the calls that a `Client` makes for it in another thread."""

import asyncio
from collections.abc import Callable
from concurrent.futures import Future
from contextvars import ContextVar
from typing import Any, ParamSpec, TypeVar

P = ParamSpec("P")
T = TypeVar("T")

# Done once nobody waits for the thread's result.
_abandoned: ContextVar[Future[None] | None] = ContextVar("abandoned", default=None)


async def cancellably(work: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> T:
    """`asyncio.to_thread`, but a cancel reaches the server, and so the store's statement."""
    abandoned: Future[None] = Future()
    before = _abandoned.set(abandoned)
    try:
        return await asyncio.to_thread(work, *args, **kwargs)
    finally:
        abandoned.set_result(None)
        _abandoned.reset(before)


def watched(call: Any) -> Any:
    if abandoned := _abandoned.get():
        abandoned.add_done_callback(lambda _: call.cancel())
    return call


def unary(method: Any, request: object, **options: Any) -> Any:
    """A plain call is quicker, but nothing can cancel it."""
    return watched(method.future(request, **options)).result() if _abandoned.get() else method(request, **options)
