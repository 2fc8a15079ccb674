"""Wording that the formats meant for reading share."""

from collections.abc import Iterator

from jev_graph._findings import Findings
from jev_graph._shared.terminal import escaped


def clipped(text: str, most: int) -> str:
    """On one line, and from at most `most` characters."""
    return escaped(text if len(text) <= most else text[: most - 1] + "…")


def caveats(result: Findings) -> Iterator[str]:
    """Why the result may be incomplete or wrong, in a short sentence each."""
    if result.truncated:
        limits = ", ".join(dict.fromkeys(cut.limit for cut in result.cuts)) or "a limit"
        yield f"The result was cut by {clipped(limits, 80)}."
    if result.stats.degraded_decisions:
        yield f"Degraded: a fallback made {result.stats.degraded_decisions} of the decisions."
    if result.stop_reason != "sufficient":
        yield f"The walk stopped as {clipped(result.stop_reason, 20)}."
