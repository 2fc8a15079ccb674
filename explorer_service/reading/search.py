"""Runs the network on one question: a beam search for its likeliest forms, and the likelihood of any other."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

import numpy as np

from explorer_service.reading.derivation import Derivation, Options, Step
from explorer_service.reading.features import features_of
from explorer_service.reading.forms import Form
from explorer_service.reading.grammar import Action
from explorer_service.reading.inputs import inputs_of
from explorer_service.reading.sight import Sight
from explorer_service.reading.spelling import actions_of
from explorer_service.reading.weights import Weights
from service_runtime.encoder import Vector


class Beam(NamedTuple):
    """At most `width` forms grow at once, and none whose log-probability is `reach` under the best."""

    width: int
    reach: float


class Moment(NamedTuple):
    """One choice as the network saw it. `attention` is by place."""

    made: Sequence[Action]
    step: Step
    scores: Vector
    state: Vector
    attention: Vector


class Proposal(NamedTuple):
    """Log-probabilities of the form, and of its least likely choice."""

    form: Form
    likelihood: float
    weakest: float


# What to add to the options' scores, for each of some choices.
Bias: TypeAlias = Callable[[Options, Sequence[Moment]], Vector]


@dataclass
class _Draft:
    derivation: Derivation
    memory: Vector
    likelihood: float = 0.0
    weakest: float = 0.0


def log_softmax(scores: Vector) -> Vector:
    shifted = scores - scores.max(axis=-1, keepdims=True)
    return np.asarray(shifted - np.log(np.exp(shifted).sum(axis=-1, keepdims=True)), np.float32)


class Search:
    """Making one runs the network's encoder. `lack` has a logit for each word: that the graph has nothing for it."""

    def __init__(self, sight: Sight, weights: Weights, bias: Bias | None = None) -> None:
        encoder = sight.linked.glossary.encoder
        self.options = Options(sight)
        self._weights, self._bias = weights, bias
        inputs = inputs_of([features_of(sight)], weights.vocabulary, encoder.embed_word, encoder.embed)
        self._encoded = weights.encode(inputs)
        self.lack: Vector = self._encoded.pop("lack")[0, : len(sight.linked.tokens)]

    def _start(self) -> _Draft:
        return _Draft(Derivation(self.options), np.zeros(self._weights.manifest.memory, np.float32))

    def _ask(self, drafts: Sequence[_Draft]) -> tuple[Vector, list[Moment]]:
        """The log-probabilities of each draft's options. Its memory moves on."""
        steps = [draft.derivation.step() for draft in drafts]
        count = len(self.options.actions)
        hints = np.zeros((len(steps), self._encoded["sorts"].shape[1]), np.int64)
        hints[:, :count] = [step.hints for step in steps]
        given = {"steps": np.array([step[:4] for step in steps], np.int64), "hints": hints}
        given["memory"] = np.stack([draft.memory for draft in drafts])
        scores, memories, states, attention = self._weights.choose(given | self._encoded)
        scores = scores[:, :count]
        for draft, memory in zip(drafts, memories, strict=True):
            draft.memory = memory
        made = (tuple(draft.derivation.made) for draft in drafts)
        moments = [Moment(*parts) for parts in zip(made, steps, scores, states, attention, strict=True)]
        return log_softmax(scores + self._bias(self.options, moments) if self._bias else scores), moments

    def likeliest(self, beam: Beam) -> list[Proposal]:
        drafts, found, best = [self._start()], list[Proposal](), -np.inf
        while drafts := [draft for draft in drafts if draft.derivation.offered]:
            chances, _ = self._ask(drafts)
            totals = chances + np.array([draft.likelihood for draft in drafts], np.float32)[:, None]
            floor = max(best, float(totals.max())) - beam.reach
            places = (divmod(int(at), totals.shape[1]) for at in np.argsort(-totals, axis=None)[: beam.width])
            kept = [(row, option) for row, option in places if totals[row, option] > floor]
            drafts = list(self._grown(drafts, kept, chances))
            for draft in drafts:
                if draft.derivation.form:
                    found.append(Proposal(draft.derivation.form, draft.likelihood, draft.weakest))
                    best = max(best, draft.likelihood)
        return sorted((each for each in found if each.likelihood > best - beam.reach), key=lambda e: -e.likelihood)

    def _grown(self, drafts: Sequence[_Draft], kept: Sequence[tuple[int, int]], chances: Vector) -> Iterator[_Draft]:
        for place, (row, option) in enumerate(kept):
            old, chance = drafts[row], float(chances[row, option])
            # A derivation cannot be copied, so it is made again for all but its last child.
            again = any(later == row for later, _ in kept[place + 1 :])
            derivation = Derivation(self.options, old.derivation.made) if again else old.derivation
            derivation.choose(self.options.actions[option])
            yield _Draft(derivation, old.memory, old.likelihood + chance, min(old.weakest, chance))

    def follow(self, form: Form) -> tuple[Proposal, list[tuple[Moment, int]]] | None:
        """The form's likelihood, and each choice with the option taken. None if the grammar does not allow it."""
        draft, actions, path = self._start(), list(actions_of(form)), []
        derivation = draft.derivation
        while derivation.offered and len(derivation.made) < len(actions):
            if (action := actions[len(derivation.made)]) not in derivation.offered:
                return None
            chances, (moment,) = self._ask([draft])
            chance = float(chances[0, self.options.numbers[action]])
            draft.likelihood, draft.weakest = draft.likelihood + chance, min(draft.weakest, chance)
            path.append((moment, self.options.numbers[action]))
            derivation.choose(action)
        whole = derivation.form and derivation.made == actions
        return (Proposal(form, draft.likelihood, draft.weakest), path) if whole else None
