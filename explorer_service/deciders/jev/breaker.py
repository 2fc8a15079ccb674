"""A circuit breaker, so that an outage costs each round nothing."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from jev_graph import UnavailableError


class Breaker:
    """Opens after `failures` outages in a row, then lets one call through every `seconds`."""

    def __init__(self, failures: int, seconds: float) -> None:
        self._most = failures
        self._seconds = seconds
        self._failures = 0
        self._next_try = 0.0

    @contextmanager
    def guard(self) -> Iterator[None]:
        if self._failures >= self._most:
            if time.monotonic() < self._next_try:
                raise UnavailableError(
                    "JEV_UNAVAILABLE", f"Jev failed {self._most} times in a row, so calls are paused"
                )
            self._next_try = time.monotonic() + self._seconds
        try:
            yield
        except UnavailableError:
            self._failures += 1
            self._next_try = time.monotonic() + self._seconds
            raise
        self._failures = 0
