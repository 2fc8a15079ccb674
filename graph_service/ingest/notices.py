"""What a person should know about how their files were read. It goes to the log, and to whoever listens."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from service_runtime.logs import log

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
