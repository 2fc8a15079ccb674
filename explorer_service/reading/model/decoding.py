"""Runs the network on one question: a beam search for its likeliest forms, and the likelihood of any other."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

import numpy as np

from explorer_service.reading.catalog import Hop
from explorer_service.reading.grammar.actions import actions_of
from explorer_service.reading.grammar.choosing import Action
from explorer_service.reading.grammar.forms import Form, UnsayableError
from explorer_service.reading.linking.pruning import PrunedSchema
from explorer_service.reading.model.derivation import Derivation, Space, Step, steps_of
from explorer_service.reading.model.inputs import Inputs
from explorer_service.reading.model.weights import Weights
from service_runtime.encoder import Vector
from service_runtime.serving.pacing import checkpoint

_NEVER = -1e4


class Beam(NamedTuple):
    """At most `width` forms grow at once, and none whose log-probability is `reach` under the best."""

    width: int
    reach: float


class Moment(NamedTuple):
    """One choice as the network saw it. `attention` is by word."""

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
Bias: TypeAlias = Callable[[Inputs, Sequence[Moment]], Vector]


@dataclass
class _Draft:
    derivation: Derivation
    memory: Vector
    likelihood: float = 0.0
    weakest: float = 0.0


def log_softmax(scores: Vector) -> Vector:
    shifted = scores - scores.max(axis=-1, keepdims=True)
    return np.asarray(shifted - np.log(np.exp(shifted).sum(axis=-1, keepdims=True)), np.float32)


class Decoder:
    """Making one runs the encoder. `labels` and `operations` are probabilities, by word."""

    def __init__(self, schema: PrunedSchema, weights: Weights, bias: Bias | None = None) -> None:
        self.inputs = Inputs(schema)
        self._space, self._weights, self.bias = Space(self.inputs), weights, bias
        self._encoded = weights.encode({name: array[None] for name, array in self.inputs.arrays.items()})
        self._words, self._start = slice(1, 1 + self.inputs.words), self._encoded.pop("memory")[0]
        self.labels: Vector = np.exp(log_softmax(self._encoded.pop("labels")[0, self._words]))
        self.operations: Vector = 0.5 + 0.5 * np.tanh(self._encoded.pop("operations")[0, self._words] / 2)

    def _ask(self, steps: Sequence[Step], drafts: Sequence[_Draft]) -> tuple[Vector, list[Moment]]:
        """Log-probabilities by draft and option. Each draft's memory moves on."""
        checkpoint()
        given = {
            "context": np.array([[step.context for step in steps]]),
            "slots": np.array([[step.slot for step in steps]]),
            "signs": np.array([[step.signs for step in steps]]),
            "memory": np.array([[draft.memory for draft in drafts]]),
        }
        scores, memories, states, attention = self._weights.choose(self._encoded | given)
        offered, moments = np.full(scores.shape, _NEVER, np.float32), []
        for row, (step, draft) in enumerate(zip(steps, drafts, strict=True)):
            offered[row, step.offered], draft.memory = scores[row, step.offered], memories[row]
            moments.append(
                Moment(tuple(draft.derivation.made), step, offered[row], states[row], attention[row, self._words])
            )
        return log_softmax(offered + self.bias(self.inputs, moments) if self.bias else offered), moments

    def likeliest(self, beam: Beam) -> list[Proposal]:
        return self._complete([_Draft(Derivation(self._space), self._start)], beam)

    def _complete(self, drafts: list[_Draft], beam: Beam) -> list[Proposal]:
        found: list[Proposal] = []
        while drafts:
            found += (Proposal(d.derivation.form, d.likelihood, d.weakest) for d in drafts if d.derivation.form)
            if drafts := [draft for draft in drafts if draft.derivation.offered]:
                chances, _ = self._ask([draft.derivation.step() for draft in drafts], drafts)
                totals = chances + np.array([draft.likelihood for draft in drafts], np.float32)[:, None]
                best = (-totals).argsort(axis=None)[: beam.width].tolist()
                floor = max(totals.flat[best[0]], *(each.likelihood for each in found), _NEVER / 2) - beam.reach
                kept = [divmod(place, totals.shape[1]) for place in best if totals.flat[place] >= floor]
                drafts = list(self._grown(drafts, chances, kept))
        return sorted(found, key=lambda each: -each.likelihood)

    def _grown(self, drafts: Sequence[_Draft], chances: Vector, kept: Sequence[tuple[int, int]]) -> Iterator[_Draft]:
        for place, (row, option) in enumerate(kept):
            old, chance = drafts[row], float(chances[row, option])
            # A derivation cannot be copied, so it is made again for all but its last child.
            again = any(later == row for later, _ in kept[place + 1 :])
            derivation = Derivation(self._space, old.derivation.made) if again else old.derivation
            derivation.choose(self.inputs.options[option])
            yield _Draft(derivation, old.memory, old.likelihood + chance, min(old.weakest, chance))

    def _along(self, form: Form) -> Iterator[tuple[_Draft, Vector, Moment, int]]:
        """Each choice of the form, with the draft just before it is taken."""
        draft = _Draft(Derivation(self._space), self._start)
        for step, option in steps_of(form, self._space):
            chances, (moment,) = self._ask([step], [draft])
            yield draft, chances, moment, option
            (draft,) = self._grown([draft], chances, [(0, option)])

    def follow(self, form: Form) -> tuple[Proposal, list[tuple[Moment, int]]]:
        """The form's likelihood, and each choice with the option taken. May raise UnsayableError."""
        path = [(float(chances[0, option]), moment, option) for _, chances, moment, option in self._along(form)]
        taken = [chance for chance, *_ in path]
        return Proposal(form, sum(taken), min(taken, default=0)), [(moment, option) for _, moment, option in path]

    def detours(self, form: Form, each: int, most: int) -> list[Proposal]:
        """Forms that take one of the `each` next best options at one choice, and then go on as is likeliest."""
        try:
            choices = list(self._along(form))
        except UnsayableError:
            # The walk may find a path along a relation that the schema was cut without.
            return []
        starts = []
        for draft, chances, moment, option in choices:
            others = [
                other for other in moment.step.offered[np.argsort(-chances[0, moment.step.offered])] if other != option
            ]
            starts += [
                (draft.likelihood + chances[0, other], moment.made, other, chances, draft) for other in others[:each]
            ]
        drafts = [
            next(self._grown([_Draft(Derivation(self._space, made), old.memory, *_scores(old))], chances, [(0, other)]))
            for _, made, other, chances, old in sorted(starts, key=lambda start: -start[0])[:most]
        ]
        found: list[Proposal] = []
        while drafts:
            found += (Proposal(d.derivation.form, d.likelihood, d.weakest) for d in drafts if d.derivation.form)
            if drafts := [draft for draft in drafts if draft.derivation.offered]:
                chances, _ = self._ask([draft.derivation.step() for draft in drafts], drafts)
                drafts = list(self._grown(drafts, chances, list(enumerate(chances.argmax(axis=1).tolist()))))
        return sorted(found, key=lambda each: -each.likelihood)

    def rerouted(self, forms: Sequence[Form]) -> list[Proposal]:
        """Each form's own choices, along the likeliest routes. One that the grammar cannot make is left out."""
        drafts = [_Draft(Derivation(self._space), self._start) for _ in forms]
        plans, found = [_off_route(actions_of(form)) for form in forms], list[Proposal]()
        while drafts:
            chances, _ = self._ask([draft.derivation.step() for draft in drafts], drafts)
            kept = []
            for row, (draft, plan) in enumerate(zip(drafts, plans, strict=True)):
                offered, planned = draft.derivation.offered, plan[len(_off_route(draft.derivation.made)) :][:1]
                if allowed := [each for each in offered if each in planned] or [*filter(_is_of_route, offered)]:
                    options = [self.inputs.numbers[each] for each in allowed]
                    kept.append((row, options[chances[row, options].argmax()]))
            grown = list(self._grown(drafts, chances, kept))
            found += (Proposal(d.derivation.form, d.likelihood, d.weakest) for d in grown if d.derivation.form)
            plans = [plans[row] for (row, _), draft in zip(kept, grown, strict=True) if draft.derivation.offered]
            drafts = [draft for draft in grown if draft.derivation.offered]
        return found


def _is_of_route(action: Action) -> bool:
    """With "as it is", which a form's actions may pass over."""
    return isinstance(action, Hop) or action in ("here", "as it is")


def _off_route(actions: Iterable[Action]) -> list[Action]:
    return [action for action in actions if not _is_of_route(action)]


def _scores(draft: _Draft) -> tuple[float, float]:
    return draft.likelihood, draft.weakest
