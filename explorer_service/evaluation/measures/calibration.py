"""From labelled decisions to the thresholds that would have made them best."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple, get_args

import numpy as np
from pydantic import BaseModel

from explorer_service.walk.deciding.decision import Thresholds
from service_runtime.settings import Score

Kind = Literal["continue", "expand", "allow", "answer", "confidence"]

GRID = [step / 100 for step in range(101)]
# A denied step is never walked, so the deny threshold may lose only this share of the right ones.
_DENIED_SHARE = 0.02
# The band is where the lowest right scores and the highest wrong ones overlap, less this share of each.
_BAND_TAIL = 0.1


class Labelled(BaseModel):
    """One score of a decider, and whether the right answer was yes."""

    version: Literal[1] = 1
    kind: Kind
    score: Score
    label: bool
    decider: str = "jev"
    question: str = ""


class Confusion(NamedTuple):
    threshold: float
    true_yes: int
    false_yes: int
    false_no: int
    true_no: int

    @property
    def accuracy(self) -> float:
        return (self.true_yes + self.true_no) / sum(self[1:])

    @property
    def recall(self) -> float:
        return self.true_yes / max(self.true_yes + self.false_no, 1)

    @property
    def precision(self) -> float:
        return self.true_yes / (self.true_yes + self.false_yes) if self.true_yes + self.false_yes else 1.0

    @property
    def balanced(self) -> float:
        """The mean of the accuracies on yes and on no. Most steps are wrong, so plain accuracy favours always no."""
        return (self.recall + self.true_no / max(self.true_no + self.false_yes, 1)) / 2


@dataclass(frozen=True)
class Calibration:
    """One kind of decision. Without both labels, nothing can be suggested."""

    current: Confusion
    curve: Sequence[Confusion]
    suggested: Confusion | None
    band: tuple[float, float] | None


def _calibrate(decisions: Sequence[Labelled], threshold: float) -> Calibration:
    yes, no = (np.sort([d.score for d in decisions if d.label == label]) for label in (True, False))

    def confusion(at: float) -> Confusion:
        false_no, true_no = int(np.searchsorted(yes, at)), int(np.searchsorted(no, at))
        return Confusion(at, len(yes) - false_no, len(no) - true_no, false_no, true_no)

    curve = [confusion(at) for at in GRID]
    if not (len(yes) and len(no)):
        return Calibration(confusion(threshold), curve, None, None)
    top = max(point.balanced for point in curve)
    # The middle of a plateau leaves the most room for scores to drift.
    best = [point for point in curve if point.balanced >= top - 1e-9]
    low, high = (
        float(np.quantile(yes, _BAND_TAIL, method="lower")),
        float(np.quantile(no, 1 - _BAND_TAIL, method="higher")),
    )
    return Calibration(
        confusion(threshold), curve, best[len(best) // 2], (round(low, 2), round(high, 2)) if low < high else None
    )


def calibrate(
    decisions: Sequence[Labelled], thresholds: Thresholds, min_confidence: float, precision: float
) -> dict[Kind, Calibration]:
    """The confidence suggested is the lowest that gives `precision`, if any does."""
    by_kind = {kind: [decision for decision in decisions if decision.kind == kind] for kind in get_args(Kind)}
    answers = by_kind.pop("confidence")
    found = {kind: _calibrate(rows, getattr(thresholds, f"{kind}_threshold")) for kind, rows in by_kind.items() if rows}
    if answers:
        whole = _calibrate(answers, min_confidence)
        enough = (point for point in whole.curve if point.true_yes and point.precision >= precision)
        found["confidence"] = replace(whole, suggested=next(enough, None), band=None)
    return found


def suggested_settings(calibrations: dict[Kind, Calibration]) -> dict[str, Any]:
    settings: dict[str, Any] = {}
    for kind, calibration in calibrations.items():
        if calibration.suggested is None or kind == "confidence":
            continue
        settings[f"{kind}_threshold"] = threshold = calibration.suggested.threshold
        if kind == "expand":
            settings["ambiguous_band"] = list(calibration.band or (threshold, threshold))
        if kind == "allow":
            safe = max(point.threshold for point in calibration.curve if point.recall >= 1 - _DENIED_SHARE)
            settings["deny_threshold"] = min(max(round(safe - 0.01, 2), 0.0), threshold)
    return settings
