"""Scores the reader on the graphs that its network never saw, and finds the threshold that suits it."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from explorer_service.answering.judge import Judge
from training.stages.calibrate import shares
from training.stages.examine import Heat

PRECISION = 0.95
_THRESHOLDS = [step / 20 for step in range(1, 20)]


class Verdict(NamedTuple):
    confidence: float
    right: bool
    withheld: bool


def verdict(judge: Judge, heat: Heat) -> Verdict:
    scores = judge.chances([[each] for each in heat.evidence])
    confidences = np.bincount(heat.tables, scores)[heat.tables]
    best = int(np.lexsort((scores, confidences))[-1])
    return Verdict(float(confidences[best]), heat.right[best], heat.withheld[best])


def evaluate(judge: Judge, heats: Sequence[Heat]) -> dict[str, Any]:
    """The threshold is the lowest at which the answers given, to questions that have one or not, reach PRECISION."""
    last = [heat for heat in heats if heat.last]
    confidence, right, withheld = map(np.array, zip(*(verdict(judge, heat) for heat in last), strict=True))
    weights, answerable = np.array(shares(last)), np.array([heat.answerable for heat in last])

    def given(threshold: float) -> Any:
        return (confidence >= threshold) & ~withheld & (answerable | ~right)

    threshold = next(
        (each for each in _THRESHOLDS if weights @ (given(each) & right) >= PRECISION * weights @ given(each)), 1.0
    )
    outcomes = {
        "best guess right": right[answerable],
        "right": (given(threshold) & right)[answerable],
        "wrong": (given(threshold) & ~right)[answerable],
        "answered with no answer": given(threshold)[~answerable],
    }
    by_source = {}
    for source in sorted({heat.source for heat in last}):
        own = np.array([heat.source == source for heat in last])
        masks = [own[answerable]] * 3 + [own[~answerable]]
        figures = {
            name: round(float(each[mask].mean()), 3)
            for (name, each), mask in zip(outcomes.items(), masks, strict=True)
            if mask.any()
        }
        by_source[source] = {"questions": int(own.sum())} | figures
    return {"threshold": threshold, "sources": by_source}
