"""What a person should know about how their files were read. It goes to the log, and to whoever listens."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from service_runtime.logs import log

_PATIENCE_SECONDS, _EVERY_SECONDS = 2, 5
_listeners: list[Callable[[str], None]] = []


@contextmanager
def listening(listener: Callable[[str], None]) -> Iterator[None]:
    """For commands, which show no log. Files may be read in any thread, so this holds for the whole process."""
    _listeners.append(listener)
    try:
        yield
    finally:
        _listeners.remove(listener)


def tell(notice: str) -> None:
    log.info("reading files", notice=notice)
    for listener in _listeners:
        listener(notice)


@contextmanager
def showing_progress(work: str) -> Iterator[None]:
    """Tells how long the block has taken, once that is more than a moment."""
    done, began = threading.Event(), time.monotonic()

    def tick() -> None:
        seconds = _PATIENCE_SECONDS
        while not done.wait(seconds):
            tell(f"{work} ({time.monotonic() - began:.0f} s)")
            seconds = _EVERY_SECONDS

    ticking = threading.Thread(target=tick, daemon=True)
    ticking.start()
    try:
        yield
    finally:
        done.set()
        ticking.join()
