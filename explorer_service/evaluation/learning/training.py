"""Fits a profile's two models. Which gold path an example means is unknown, so their total probability is raised."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from random import Random

import numpy as np
import numpy.typing as npt

from explorer_service.deciders.local.features import PRIOR, UNOFFERED, oddities
from explorer_service.deciders.local.profile import MOST_ACTIONS, Action, Profile
from explorer_service.evaluation.learning.lessons import Lesson, Moment
from service_runtime.language.text import stem

Floats = npt.NDArray[np.float64]

_EPOCHS = 10
_RATE = 0.2
_DECAY = 2e-3
_LEAST_WEIGHT = 0.02
_USUAL_SHARE = 0.1
_F1_SHARPNESS = 20


class _Table:
    """Weights by feature, learned with AdaGrad."""

    def __init__(self, width: int) -> None:
        self.rows: dict[str, int] = {}
        self.weights: Floats = np.zeros((0, width))
        self._squares = self.weights

    def index(self, features: list[str]) -> npt.NDArray[np.int64]:
        return np.array([self.rows.setdefault(feature, len(self.rows)) for feature in dict.fromkeys(features)])

    def allocate(self) -> None:
        self.weights = np.zeros((len(self.rows), self.weights.shape[1]))
        self._squares = np.full_like(self.weights, 0.05)

    def step(self, rows: npt.NDArray[np.int64], gradient: Floats) -> None:
        change = gradient - _DECAY * self.weights[rows]
        self._squares[rows] += change**2
        self.weights[rows] += _RATE * change / np.sqrt(self._squares[rows])


@dataclass(frozen=True)
class _Choice:
    """A moment as arrays. The last of `prior` stands for all offered actions that the profile has no number for."""

    action_rows: npt.NDArray[np.int64]
    stop_rows: npt.NDArray[np.int64]
    prior: Floats
    stop_prior: float


class _Trainer:
    def __init__(self, lessons: Sequence[Lesson]) -> None:
        taken = Counter(
            action for lesson in lessons for route in lesson.routes for _, action in route.choices if action
        )
        self.actions: list[Action] = sorted(action for action, _ in taken.most_common(MOST_ACTIONS))
        self.numbers = {action: number for number, action in enumerate(self.actions)}
        self.steps, self.stops = _Table(len(self.actions)), _Table(1)
        self._choices = [[self._choice(moment) for moment in lesson.moments] for lesson in lessons]
        self._lessons = lessons
        self.steps.allocate()
        self.stops.allocate()

    def _choice(self, moment: Moment) -> _Choice:
        prior = [PRIOR * moment.offered.get(action, UNOFFERED) for action in self.actions]
        others = [PRIOR * score for action, score in moment.offered.items() if action not in self.numbers]
        return _Choice(
            self.steps.index(moment.wording.for_action(moment.branch.steps)),
            self.stops.index(moment.wording.for_stop(moment.branch.steps)),
            np.array([*prior, np.logaddexp.reduce([*others, -50])]),
            PRIOR * moment.untrained_stop,
        )

    def learn(self, number: int) -> int:
        """One step on one lesson. Gives the number of its likeliest route."""
        choices, routes = self._choices[number], self._lessons[number].routes
        logits = np.array([c.prior + np.append(self.steps.weights[c.action_rows].sum(axis=0), 0) for c in choices])
        log_actions = logits - np.logaddexp.reduce(logits, axis=1, keepdims=True)
        stop_logits = np.array([c.stop_prior + self.stops.weights[c.stop_rows].sum() for c in choices])
        log_stop, log_go = -np.logaddexp(0, -stop_logits), -np.logaddexp(0, stop_logits)
        scores = np.array(
            [
                _F1_SHARPNESS * route.path.f1
                + sum(
                    log_go[at] + log_actions[at, self.numbers.get(action, -1)] if action else log_stop[at]
                    for at, action in route.choices
                )
                for route in routes
            ]
        )
        taken, stopped = np.zeros_like(logits), np.zeros(len(choices))
        for route, share in zip(routes, np.exp(scores - np.logaddexp.reduce(scores)), strict=True):
            for at, action in route.choices:
                if action:
                    taken[at, self.numbers.get(action, -1)] += share
                else:
                    stopped[at] += share
        for at, choice in enumerate(choices):
            went = taken[at].sum()
            if went > 1e-3:
                self.steps.step(choice.action_rows, (taken[at] - went * np.exp(log_actions[at]))[:-1])
            if went + stopped[at] > 1e-3:
                self.stops.step(choice.stop_rows, stopped[at] - (went + stopped[at]) * np.exp(log_stop[at]))
        return int(scores.argmax())


def train(lessons: Sequence[Lesson], encoder: str) -> Profile:
    """The same lessons give the same profile."""
    trainer, order, random = _Trainer(lessons), list(range(len(lessons))), Random(0)
    likeliest = {}
    for _ in range(_EPOCHS):
        random.shuffle(order)
        likeliest = {number: trainer.learn(number) for number in order}
    wordings = set()
    held: Counter[str] = Counter()
    odd: Counter[tuple[str, str]] = Counter()
    for number, lesson in enumerate(lessons):
        at, action = lesson.routes[likeliest[number]].choices[-1]
        end, untrained = lesson.moments[at], lesson.untrained
        wordings.add(end.wording)
        held.update(stem(cue.forms[0]) for cue in untrained.reading(end.branch.seed).cues if cue.forms)
        held.update(map(str, end.branch.steps))
        path, key = untrained.of_branch(end.branch), action[0] if action else ""
        odd.update(oddities(untrained, end.branch.seed, end.branch.steps, path, key).items())
    action_weights = {
        feature: [(number, round(weight, 3)) for number, weight in enumerate(row) if abs(weight) >= _LEAST_WEIGHT]
        for feature, row in zip(trainer.steps.rows, trainer.steps.weights.tolist(), strict=True)
    }
    stop_weights = zip(trainer.stops.rows, trainer.stops.weights[:, 0].tolist(), strict=True)
    return Profile(
        encoder=encoder,
        relations=sorted(lessons[0].context.schema.relations),
        examples=len(lessons),
        actions=trainer.actions,
        phrases=frozenset(phrase for wording in wordings for phrase in wording.phrases),
        wordings=frozenset(wording.checksum for wording in wordings),
        usual=frozenset(oddity for (oddity, about), count in odd.items() if count >= _USUAL_SHARE * held[about]),
        action_weights={feature: pairs for feature, pairs in action_weights.items() if pairs},
        stop_weights={feature: round(weight, 3) for feature, weight in stop_weights if abs(weight) >= _LEAST_WEIGHT},
    )
