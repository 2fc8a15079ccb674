"""Hands events to a subscriber, so that neither its faults nor its pace can harm a run."""

import asyncio
import copy
import inspect
import logging
import threading
from collections import deque
from collections.abc import Awaitable, Callable
from typing import TypeAlias

from jev_graph.v1.event_pb2 import Event

Subscriber: TypeAlias = Callable[[Event], object]

QUEUE_SIZE = 1_000
_CLOSING_SECONDS = 5

_log = logging.getLogger("jev_graph")


class InlineSubscriber:
    """A subscriber that is called before the stream goes on, so it misses nothing and is never behind."""

    def __init__(self) -> None:
        self._lock = threading.Lock()

    def __call__(self, event: Event) -> None:
        with self._lock:
            self._receive(event)

    def _receive(self, event: Event) -> None:
        raise NotImplementedError


async def _awaited(outcome: Awaitable[object]) -> None:
    await outcome


class Subscription:
    """A subscriber of a client. `dropped` counts the events that it missed, and `failures` those that it raised on.

    Any but a built-in subscriber has a thread and a queue of its own, which drops its oldest event when full.
    """

    def __init__(self, subscriber: Subscriber, queue_size: int, loop: asyncio.AbstractEventLoop | None) -> None:
        if not callable(subscriber) or queue_size < 1:
            raise TypeError("a subscriber is a function of one event, and its queue holds at least one")
        self.subscriber = subscriber
        self.dropped = 0
        self.failures = 0
        self.last_error: BaseException | None = None
        self._loop = loop
        self._queue: deque[Event] = deque(maxlen=queue_size)
        self._changed = threading.Condition()
        self._closing = False
        self._thread: threading.Thread | None = None

    def _publish(self, event: Event) -> None:
        if isinstance(self.subscriber, InlineSubscriber):
            try:
                self.subscriber(event)
            except Exception as error:
                self._fail(error)
            return
        with self._changed:
            if self._thread is None:
                self._thread = threading.Thread(target=self._work, name="jev-graph subscriber", daemon=True)
                self._thread.start()
            self.dropped += len(self._queue) == self._queue.maxlen
            # A copy, since a message can be changed.
            self._queue.append(copy.copy(event))
            self._changed.notify()

    def _next(self) -> Event | None:
        with self._changed:
            self._changed.wait_for(lambda: self._queue or self._closing)
            return self._queue.popleft() if self._queue else None

    def _work(self) -> None:
        with asyncio.Runner() as runner:
            while (event := self._next()) is not None:
                try:
                    outcome = self.subscriber(event)
                    if inspect.isawaitable(outcome) and self._loop:
                        asyncio.run_coroutine_threadsafe(_awaited(outcome), self._loop).result()
                    elif inspect.isawaitable(outcome):
                        runner.run(_awaited(outcome))
                except BaseException as error:
                    self._fail(error)

    def _fail(self, error: BaseException) -> None:
        self.failures, self.last_error = self.failures + 1, error
        if self.failures == 1:
            _log.warning("a subscriber raised %s; its subscription counts any more", type(error).__name__)

    def _close(self) -> None:
        """Gives the subscriber a few seconds to catch up, and drops the rest."""
        with self._changed:
            self._closing = True
            self._changed.notify()
        if self._thread:
            self._thread.join(_CLOSING_SECONDS)
        with self._changed:
            self.dropped += len(self._queue)
            self._queue.clear()
