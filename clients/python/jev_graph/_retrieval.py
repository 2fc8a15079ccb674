"""What the retrievers and tools of agent frameworks share."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from jev_graph._client import Client
from jev_graph._errors import NotFoundError
from jev_graph._exports.brief import paths
from jev_graph._exports.wording import caveats
from jev_graph._result import Result
from jev_graph._table import NodeCell, cell_text

# What an agent is told of the options that it may set.
ARGUMENTS = {
    "choices": "The ids of all the options picked so far from this question's `doubts`, in the order of picking.",
    "now": 'The moment that "last month" counts from, such as 2025-06-15T12:00:00. By default, the present.',
    "time_zone": "Where days begin, such as Europe/Oslo.",
    "explain": "Adds the `statement` that the database ran.",
}


class Passage(NamedTuple):
    text: str
    score: float
    metadata: dict[str, Any]


def with_arguments(options: Mapping[str, Any], **arguments: Any) -> dict[str, Any]:
    """Agents fill in what they have no use for with an empty value, which must not undo an option."""
    return {**options, **{name: value for name, value in arguments.items() if value}}


def ask(client: Client, question: str, options: Mapping[str, Any]) -> Result:
    """To an agent, a question about nothing in the graph is one more that was declined."""
    try:
        return client.explore(question, **options)
    except NotFoundError as error:
        if error.reason != "NO_SEED":
            raise
        return Result(question, stop_reason="sufficient", outcome="unsure", warnings=[error.message])


def passages(result: Result, most: int) -> list[Passage]:
    """One for each row or answer. Each says what it answers, and if the list is not whole."""
    if result.outcome != "answered":
        return []
    proofs, found = dict(reversed(list(paths(result)))), []
    if result.table and result.reading:
        for row in result.table.rows:
            said = "; ".join(f"{name}: {cell_text(cell)}" for name, cell in zip(result.table.columns, row, strict=True))
            node_id = next((cell.node_id for cell in row if isinstance(cell, NodeCell)), "")
            found.append((f"Asked for {result.reading.text}.\n{said}", result.confidence, node_id))
    else:
        found = [(answer.text, answer.score, answer.node_id) for answer in result.answers]
    whole = len(found) <= most and not result.truncated
    notes = [*caveats(result), *([f"Only {most} of {len(found)} results are given."] if len(found) > most else [])]
    shared = {"reading": result.reading.text if result.reading else "", "complete": whole}
    shared |= {"statement": result.statement} if result.statement else {}
    return [
        Passage(
            "\n".join(filter(None, (text, proofs.get(node_id), *notes))),
            score,
            {**shared, "score": score, "node_id": node_id},
        )
        for text, score, node_id in found[:most]
    ]
