"""Trains an adapter on the choices that made the forms of some examples."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from explorer_service.reading.model.adapter import Adapter, Layout, general_name
from explorer_service.reading.model.decoding import Moment, log_softmax
from explorer_service.reading.model.inputs import Inputs
from service_runtime.encoder import Vector
from service_runtime.language.text import stem

_MOST_WORDS, _MOST_ACTIONS = 1_000, 250
_UNITS, _EPOCHS, _BATCH = 48, 16, 64
_RATE, _DECAY, _DROPOUT = 0.004, 0.05, 0.2
_MOMENTUM, _MEMORY = 0.9, 0.99
_NEVER = -1e4


class Course(NamedTuple):
    """One question's choices, each with the option taken."""

    options: Inputs
    choices: Sequence[tuple[Moment, int]]


def _layout(courses: Sequence[Course], network: str) -> Layout:
    """It holds no word of a name or a value, and none that only one question has."""
    words, stems, actions = set[str](), Counter[str](), Counter[str]()
    for options, choices in courses:
        linked, taken = options.schema.linked, [options.options[option] for _, option in choices]
        named = {word for each in linked.literals if each in taken or each.matches for word in each.words}
        named |= {each for each in taken if isinstance(each, int)}
        said = {token.word for number, token in enumerate(linked.tokens) if number not in named}
        words |= said
        stems.update(sorted({*map(stem, said)}))
        actions.update(map(general_name, taken))
    kept = {each for each, count in stems.most_common(_MOST_WORDS) if count > 1}
    vocabulary = sorted(word for word in words if stem(word) in kept)
    return Layout(network=network, vocabulary=vocabulary, actions=sorted(dict(actions.most_common(_MOST_ACTIONS))))


def adapt(courses: Sequence[Course], network: str) -> Adapter:
    layout, chance = _layout(courses, network), np.random.default_rng(0)
    size, blocks, priors, targets = len(layout.actions) + 1, [], [], []
    for options, choices in courses:
        columns, moments = layout.columns(options), [moment for moment, _ in choices]
        blocks.append(layout.inputs(options, moments, columns))
        # Options that share an action, as all literals do, are one option here.
        prior = np.full((size, len(moments)), _NEVER, np.float32)
        np.logaddexp.at(prior, columns, np.stack([moment.scores for moment in moments]).T)
        priors.append(prior.T)
        targets += [columns[option] for _, option in choices]
    inputs, scores, wanted = np.vstack(blocks), np.vstack(priors), np.eye(size, dtype=np.float32)[targets]
    hidden = chance.normal(0, 0.05, (inputs.shape[1], _UNITS)).astype(np.float32)
    output = np.zeros((_UNITS, size), np.float32)
    optimisers = _Adam(hidden), _Adam(output)
    for epoch in range(_EPOCHS):
        for rows in np.array_split(chance.permutation(len(inputs)), -(-len(inputs) // _BATCH)):
            given = inputs[rows] * (chance.random((len(rows), inputs.shape[1]), np.float32) > _DROPOUT)
            given /= 1 - _DROPOUT
            units = np.maximum(given @ hidden, 0)
            errors = (np.exp(log_softmax(scores[rows] + units @ output)) - wanted[rows]) / len(rows)
            gradients = given.T @ (errors @ output.T * (units > 0)), units.T @ errors
            for optimiser, gradient in zip(optimisers, gradients, strict=True):
                optimiser.step(gradient, _RATE * (1 - epoch / _EPOCHS))
    matrices = {name: each.astype(float).round(3).tolist() for name, each in (("hidden", hidden), ("output", output))}
    return Adapter(**layout.model_dump(), **matrices)


class _Adam:
    """Changes its matrix in place."""

    def __init__(self, matrix: Vector) -> None:
        self._matrix, self._mean, self._square = matrix, np.zeros_like(matrix), np.zeros_like(matrix)

    def step(self, gradient: Vector, rate: float) -> None:
        self._mean += (1 - _MOMENTUM) * (gradient - self._mean)
        self._square += (1 - _MEMORY) * (gradient * gradient - self._square)
        self._matrix -= rate * (self._mean / (np.sqrt(self._square) + 1e-5) + _DECAY * self._matrix)
