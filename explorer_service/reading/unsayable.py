"""Finds a question's words for an operation that no form has. The model would take the nearest that it knows."""

import re
from collections.abc import Iterator

from explorer_service.reading.coverage import Coverage
from explorer_service.reading.linking import Link

_STATISTIC = "median|variance|(standard )?deviation|percentile|quartile|correlation"
_SHARE = "percent|percentage|proportion|fraction|ratio|share"
_ORDINAL = r"second|third|fourth|fifth|\d+ ?(nd|rd|th)"
_OPERATIONS = (
    _STATISTIC,
    # After a number it is a unit.
    rf"(?<!\d )({_SHARE})(?= of\b)",
    f"(?<=what )({_SHARE})",
    r"difference(?= (between|in)\b)",
    "(multiplied|divided) by",
    rf"({_ORDINAL}) (\w\w\w+est|best|worst|most|least)",
)
_OPERATION = re.compile(rf"\b({'|'.join(_OPERATIONS)})\b")


def unsayable(coverage: Coverage) -> Iterator[str]:
    """As the question writes them. Words of a name, a value or a column that the form uses are no operation."""
    linked = coverage.linked
    said = " ".join(token.word.replace(" ", "") for token in linked.tokens)
    for found in _OPERATION.finditer(said):
        first = said.count(" ", 0, found.start())
        last = first + found[0].count(" ")
        is_spelt = linked.links[first, coverage.used, Link.PART_OF_NAME].any()
        if not (is_spelt or {first, last} <= coverage.taken):
            yield linked.question[linked.tokens[first].start : linked.tokens[last].end]
