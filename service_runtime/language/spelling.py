"""Words an error about a name that does not exist."""

from collections.abc import Iterable

from rapidfuzz import fuzz, process, utils

_MOST_LISTED = 8
_MOST_QUOTED = 80


def quote(text: str) -> str:
    """A user's text, short and with its control characters escaped."""
    return repr(text if len(text) <= _MOST_QUOTED else text[:_MOST_QUOTED] + "…")


def unknown(kind: str, name: str, known: Iterable[str]) -> str:
    """Says that `name` is no known `kind`, and offers the nearest or, failing that, some of the known."""
    choices = sorted(known)
    nearest = process.extractOne(
        name[:200], choices, scorer=fuzz.ratio, processor=utils.default_process, score_cutoff=60
    )
    if nearest:
        return f"unknown {kind} {quote(name)}; did you mean {quote(nearest[0])}?"
    listed = ", ".join(map(quote, choices[:_MOST_LISTED])) + (", …" if len(choices) > _MOST_LISTED else "")
    return f"unknown {kind} {quote(name)}; " + (f"there are: {listed}" if choices else "there are none")
