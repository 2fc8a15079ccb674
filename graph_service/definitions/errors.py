"""The two ways in which a definition fails: it is wrong, or it is right and cannot be used here."""

from collections.abc import Iterator
from contextlib import contextmanager

from jev_graph import InvalidArgumentError


class UnusableError(Exception):
    """Its text says why."""


def wrong(problem: str) -> InvalidArgumentError:
    return InvalidArgumentError("BAD_DEFINITIONS", problem)


@contextmanager
def defining(part: str, notes: list[str] | None = None) -> Iterator[None]:
    """Errors name the part. One that cannot be used is left out with a note, or is an error if there are no `notes`."""
    try:
        yield
    except (UnusableError, InvalidArgumentError) as error:
        problem = error.message if isinstance(error, InvalidArgumentError) else str(error)
        is_wrong = isinstance(error, InvalidArgumentError) and error.reason != "UNSUPPORTED_SQL"
        if is_wrong or notes is None:
            raise wrong(f"{part}: {problem}") from None
        notes.append(f"{part} is left out: {problem}")
