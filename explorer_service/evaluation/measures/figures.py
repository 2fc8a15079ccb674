"""Scores a result against an example's answers."""

from collections.abc import Sequence
from statistics import fmean, median
from typing import NamedTuple

from explorer_service.evaluation.examples import Example
from jev_graph import NodeCell, Result
from jev_graph._shared.client import value_text


class Figures(NamedTuple):
    hits1: float
    f1: float
    recall: float
    nodes: float
    rounds: float
    model_requests: float
    input_tokens: float
    degraded: float
    latency_ms: float


def measure(example: Example, result: Result) -> Figures:
    matches = [example.matched_by(answer) for answer in result.answers]
    if result.table and not matches:
        # A computed value is in the table alone.
        matches = [
            example.answers & {value_text(c) for c in row if not isinstance(c, NodeCell)} for row in result.table.rows
        ]
    matched, stats = frozenset[str]().union(*matches), result.stats
    if not example.answers:
        hits1 = f1 = float(not (result.answers or (result.table and result.table.rows)))
        recall = 1.0
    else:
        hits1, f1 = float(any(matches[:1])), min(2 * len(matched) / (len(example.answers) + len(matches)), 1)
        recall = len(matched | example.held_by(result.nodes)) / len(example.answers)
    return Figures(
        hits1,
        f1,
        recall,
        len(result.nodes),
        stats.rounds,
        stats.model_requests,
        stats.input_tokens,
        stats.degraded_decisions,
        stats.elapsed_ms,
    )


def mean_figures(rows: Sequence[Figures]) -> Figures:
    """Means, but the median of latency."""
    return Figures(*map(fmean, zip(*rows, strict=True)))._replace(latency_ms=median(row.latency_ms for row in rows))
