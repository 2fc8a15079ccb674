"""Whether whole answers were right, and how well their confidence foretold it."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

from explorer_service.evaluation.bench import Outcome
from explorer_service.evaluation.examples import Example
from explorer_service.evaluation.measures.rows import same_rows
from jev_graph._shared.wire import write_value
from jev_graph.v1.query_pb2 import Table

_BINS = 10


class Mark(NamedTuple):
    """`guessed` says whether the best guess was right, given or not. A run that failed has no confidence."""

    verdict: Literal["right", "declined", "wrong"]
    guessed: bool
    confidence: float | None


class Whole(NamedTuple):
    """Shares of the questions. Declining one that has no answer is right."""

    right: float
    declined: float
    wrong: float
    precision: float
    calibration_error: float


class Point(NamedTuple):
    """At this threshold: the share of best guesses that are given, and the share of those that are right."""

    threshold: float
    answered: float
    precision: float


def _best_guess(outcome: Outcome) -> Table:
    if outcome.conclusion.response:
        return Table() if outcome.conclusion.void else outcome.conclusion.response.table
    table = Table()
    for answer in outcome.result.answers:
        cell = table.rows.add().cells.add()
        if answer.property:
            write_value(answer.value, cell.value)
        else:
            cell.node.node_id, cell.node.name = answer.node_id, answer.text
    return table


def mark(example: Example, outcome: Outcome) -> Mark:
    if outcome.error and outcome.error.reason != "NO_SEED":
        return Mark("wrong", False, None)
    guessed = same_rows(_best_guess(outcome), example.table)
    confidence = None if outcome.error else outcome.result.confidence
    if outcome.error or outcome.result.outcome == "unsure":
        return Mark("declined" if example.table else "right", guessed, confidence)
    return Mark("right" if guessed else "wrong", guessed, confidence)


def _scored(marks: Sequence[Mark]) -> list[tuple[float, bool]]:
    return [(each.confidence, each.guessed) for each in marks if each.confidence is not None]


def whole(marks: Sequence[Mark]) -> Whole:
    right, declined, wrong = (sum(each.verdict == name for each in marks) / len(marks) for name in Whole._fields[:3])
    scored = _scored(marks)
    bins = [min(int(confidence * _BINS), _BINS - 1) for confidence, _ in scored]
    gaps = np.bincount(np.array(bins, np.intp), [confidence - guessed for confidence, guessed in scored])
    return Whole(right, declined, wrong, right / (right + wrong or 1), float(np.abs(gaps).sum()) / (len(scored) or 1))


def curve(marks: Sequence[Mark]) -> list[Point]:
    scored, points = _scored(marks), []
    for threshold in (step / 100 for step in range(101)):
        if given := [guessed for confidence, guessed in scored if confidence >= threshold]:
            points.append(Point(threshold, len(given) / len(marks), sum(given) / len(given)))
    return points
