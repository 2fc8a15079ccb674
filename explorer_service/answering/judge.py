"""Gives each of a question's readings the chance that it is meant. Nothing changes these chances afterwards."""

from collections.abc import Sequence

import numpy as np

from explorer_service.answering.evidence import Evidence
from explorer_service.reading.model.weights import JudgeWeights
from service_runtime.encoder import Vector


class Judge:
    def __init__(self, weights: JudgeWeights) -> None:
        self._names = list(weights.linear)
        self._linear, self._output = np.array(list(weights.linear.values())), np.array(weights.output)
        hidden = [[unit[name] for unit in weights.hidden] for name in self._names]
        self._hidden = np.array(hidden).reshape(len(self._names), len(weights.hidden))

    def chances(self, readings: Sequence[Sequence[Evidence]]) -> Vector:
        """Of a reading's possible bodies of evidence, the best counts. What is left of 1 is that none is right."""
        rows = np.array([[each.get(name, 0) for name in self._names] for possible in readings for each in possible])
        logits = rows @ self._linear + np.tanh(rows @ self._hidden) @ self._output
        best = np.maximum.reduceat(logits, np.cumsum([0, *map(len, readings[:-1])]))
        return np.asarray(np.exp(best - np.logaddexp.reduce([0, *best])), np.float32)
