"""What one call of the service has: its time, its events and what it has spent."""

import asyncio
import time
import uuid
from typing import Any

from explorer_service.walk.clock import Clock
from jev_graph.workflow.v1.service_pb2 import Event, Usage


class Call:
    """Events wait in a queue, so that a time-out never cuts the sending of one short. None ends them."""

    def __init__(self, clock: Clock) -> None:
        self.id = uuid.uuid4().hex
        self.clock = clock
        self.usage = Usage()
        self.events: asyncio.Queue[Event | None] = asyncio.Queue()
        self._began = time.monotonic()
        self._sequence = 0

    def emit(self, **kind: Any) -> None:
        self._sequence += 1
        elapsed_ms = (time.monotonic() - self._began) * 1000
        self.events.put_nowait(Event(run_id=self.id, sequence=self._sequence, elapsed_ms=elapsed_ms, **kind))
