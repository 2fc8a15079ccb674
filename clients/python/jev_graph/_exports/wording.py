"""Wording that the formats meant for reading share."""

from collections.abc import Iterator, Sequence

from jev_graph._findings import Findings
from jev_graph._shared.terminal import escaped
from jev_graph._table import Cell, cell_text

_READING_CHARACTERS = 400


def clipped(text: str, most: int) -> str:
    """On one line, and from at most `most` characters."""
    return escaped(text if len(text) <= most else text[: most - 1] + "…")


def verdict(result: Findings) -> Iterator[str]:
    """The outcome and the reading, in a sentence each, unless the question was only walked and answered."""
    if result.outcome == "unsure":
        yield f"No answer: the question was not understood well enough (confidence {result.confidence:.2f})."
    elif result.reading:
        yield f"Read as: {clipped(result.reading.text, _READING_CHARACTERS)} (confidence {result.confidence:.2f})."
        yield from ["No answer: the graph holds none."] if result.outcome == "none" else ()


def row_text(row: Sequence[Cell], most: int) -> str:
    return " | ".join(clipped(cell_text(cell), most) for cell in row)


def caveats(result: Findings) -> Iterator[str]:
    """Why the result may be incomplete or wrong, in a short sentence each."""
    if result.truncated:
        limits = ", ".join(dict.fromkeys(cut.limit for cut in result.cuts)) or "a limit"
        yield f"The result was cut by {clipped(limits, 80)}."
    if result.stats.degraded_decisions:
        yield f"Degraded: a fallback made {result.stats.degraded_decisions} of the decisions."
    if result.stop_reason != "sufficient" and (result.truncated or not result.reading):
        yield f"The walk stopped as {clipped(result.stop_reason, 20)}."
