"""Admits the runs that can finish in time, starts them as the processor allows, and refuses the rest at once."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field

from explorer_service.walk.clock import Clock
from service_runtime.serving.limits import overloaded

# So many runs start at once. More start only while the process has time to spare, as when runs wait for a model.
_FEW, _BUSY_SHARE, _TICK_SECONDS = 4, 0.5, 0.003
# The share of a run's time that the work ahead of it may be expected to take.
_MARGIN = 0.8
# The seconds a run are a moving mean. One slow run, such as the first on a graph, moves it only so far.
_FIRST_GUESS, _WEIGHT, _MOST_SURPRISE = 0.05, 0.05, 5


@dataclass(eq=False)
class Ticket:
    """`elsewhere` is the time that its run has waited for a model, which holds up no other."""

    began: float = field(default_factory=time.monotonic)
    elsewhere: float = 0.0


class Admission:
    def __init__(self) -> None:
        self._seconds_a_run = _FIRST_GUESS
        self._waiting = 0
        self._started: set[Ticket] = set()
        self._line, self._left = asyncio.Lock(), asyncio.Event()
        self._last_end = 0.0

    @property
    def backlog_seconds(self) -> float:
        return (self._waiting + len(self._started)) * self._seconds_a_run

    def _require(self, seconds: float, clock: Clock) -> None:
        if self._waiting + len(self._started) >= _FEW and seconds > _MARGIN * (left := clock.seconds_left()):
            message = f"this replica has {self.backlog_seconds:.1f} s of work ahead, and the run has {left:.1f} s"
            raise overloaded(message, "timeout_seconds", round(left, 3), self.backlog_seconds)

    @asynccontextmanager
    async def admitted(self, clock: Clock) -> AsyncIterator[Ticket]:
        self._require(self.backlog_seconds + self._seconds_a_run, clock)
        self._waiting += 1
        try:
            async with self._line:
                stood_in_line = len(self._started) >= _FEW
                await self._until_room(clock)
                # The runs ahead may have taken longer than was thought.
                if stood_in_line and not clock.interrupted:
                    self._require((len(self._started) + 2) * self._seconds_a_run, clock)
        finally:
            self._waiting -= 1
        self._started.add(ticket := Ticket())
        try:
            yield ticket
        finally:
            self.release(ticket)

    async def _until_room(self, clock: Clock) -> None:
        while len(self._started) >= _FEW and clock.seconds_left():
            wall, processor = time.monotonic(), time.process_time()
            self._left.clear()
            with suppress(TimeoutError):
                async with asyncio.timeout(_TICK_SECONDS):
                    await self._left.wait()
            if time.process_time() - processor < _BUSY_SHARE * (time.monotonic() - wall):
                return

    def release(self, ticket: Ticket) -> None:
        """Also for a run that pauses for a person."""
        if ticket in self._started:
            self._started.remove(ticket)
            self._left.set()
            now = time.monotonic()
            taken = min(now - self._last_end, max(now - ticket.began - ticket.elsewhere, 0))
            self._seconds_a_run += _WEIGHT * (min(taken, _MOST_SURPRISE * self._seconds_a_run) - self._seconds_a_run)
            self._last_end = now
