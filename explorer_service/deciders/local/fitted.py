"""Scores paths with a profile: the probability of their steps, one after another, and then of stopping."""

import math
from collections.abc import Mapping

import numpy as np

from explorer_service.deciders.local.features import PRIOR, UNOFFERED, Wording, oddities, untrained_actions
from explorer_service.deciders.local.paths import PathScore, UntrainedPaths
from explorer_service.deciders.local.profile import Action, Profile
from explorer_service.walk.branch import Branch
from explorer_service.walk.deciding.decision import Context, Target
from explorer_service.walk.graph import Group
from jev_graph import Step

# A wording is familiar if the examples hold this share of its words and pairs, and all but this share of its content.
_FAMILIAR, _NEW_CONTENT = 0.85, 0.13
_PLAUSIBLE_SEED = 0.7
# Log-probabilities: for each e-fold of a seed's score, and for a seed that leaves an unfamiliar wording.
_SEED, _UNFAMILIAR_SEED = 6.0, -5.0


def _log_sigmoid(x: float) -> float:
    return -float(np.logaddexp(0, -x))


class FittedPaths:
    """Scores are log-probabilities times `scale`."""

    def __init__(self, context: Context, untrained: UntrainedPaths, profile: Profile, scale: float) -> None:
        self.context = context
        self._untrained = untrained
        self._profile = profile
        self._scale = scale
        self._roots = [branch for branch in context.branches if not branch.steps]
        self._wordings = {
            b.seed: Wording.of(context.question, b.seed, untrained.names_beside(b.seed)) for b in self._roots
        }
        self._best_seed = max(branch.seed.score for branch in self._roots) or 1
        self._scores: dict[tuple[int, Step | None], PathScore] = {}
        self._actions: dict[int, Mapping[Action, float]] = {}
        self._best_ending = -math.inf
        plausible = (b for b in self._roots if b.seed.score >= _PLAUSIBLE_SEED * self._best_seed)
        self._applies = any(self._is_familiar(self._wordings[branch.seed]) for branch in plausible)

    def _is_familiar(self, wording: Wording) -> bool:
        known = self._profile.phrases
        new_content = sum(word not in known for word in wording.content)
        return sum(phrase in known for phrase in wording.phrases) >= _FAMILIAR * len(
            wording.phrases
        ) and new_content <= _NEW_CONTENT * len(wording.content)

    def applies(self) -> bool:
        """False once the question proves unlike the examples.

        Either its words are new, or the profile would end on a path that fits them in a way that no example's does.
        """
        if not self._applies:
            return False
        untrained, context = self._untrained, self.context
        going_on, endings = -math.inf, []
        for branch in context.frontier:
            endings.append((self.of_branch(branch).answer, branch.seed, branch.steps, untrained.of_branch(branch), ""))
            for group in branch.groups:
                path = self.of_step(branch, group)
                endings.append(
                    (path.answer, branch.seed, (*branch.steps, group.step), untrained.of_step(branch, group), "")
                )
                going_on = max(going_on, path.prefix)
            for target in context.properties(branch):
                if (score := self.of_property(context, target)) is not None:
                    endings.append((score, branch.seed, branch.steps, untrained.of_branch(branch), target.property))
        score, seed, steps, path, key = max(endings, key=lambda ending: ending[0])
        if score > max(going_on, self._best_ending):
            self._best_ending = score
            seen = self._wordings[seed].checksum in self._profile.wordings
            self._applies = seen or self._profile.usual.issuperset(oddities(untrained, seed, steps, path, key))
        return self._applies

    def _split(self, reaching: float, wording: Wording, steps: tuple[Step, ...], untrained: PathScore) -> PathScore:
        stop = PRIOR * (untrained.answer - untrained.prefix)
        stop += sum(self._profile.stop_weights.get(feature, 0) for feature in wording.for_stop(steps))
        return PathScore(reaching + self._scale * _log_sigmoid(stop), reaching + self._scale * _log_sigmoid(-stop), [])

    def _log_probabilities(self, branch: Branch) -> Mapping[Action, float]:
        if branch.id not in self._actions:
            offered = untrained_actions(self.context, self._untrained, branch)
            learned = self._profile.logits(self._wordings[branch.seed].for_action(branch.steps))
            logits = dict(zip(self._profile.actions, learned + PRIOR * UNOFFERED, strict=True))
            for action, score in offered.items():
                number = self._profile.numbers.get(action)
                logits[action] = PRIOR * score + (0 if number is None else learned[number])
            total = np.logaddexp.reduce([*logits.values(), -50])
            self._actions[branch.id] = {action: float(logits[action] - total) for action in offered}
        return self._actions[branch.id]

    def of_branch(self, branch: Branch) -> PathScore:
        if branch.parent:
            return self.of_step(branch.parent, branch.last_group)
        if (branch.id, None) not in self._scores:
            wording = self._wordings[branch.seed]
            prior = _SEED * math.log(max(branch.seed.score, 0.01) / self._best_seed)
            prior += 0 if self._is_familiar(wording) else _UNFAMILIAR_SEED
            self._scores[branch.id, None] = self._split(
                self._scale * prior, wording, (), self._untrained.of_branch(branch)
            )
        return self._scores[branch.id, None]

    def of_step(self, branch: Branch, group: Group) -> PathScore:
        if (branch.id, group.step) not in self._scores:
            reaching = self.of_branch(branch).prefix + self._scale * self._log_probabilities(branch)[group.step]
            steps, untrained = (*branch.steps, group.step), self._untrained.of_step(branch, group)
            self._scores[branch.id, group.step] = self._split(reaching, self._wordings[branch.seed], steps, untrained)
        return self._scores[branch.id, group.step]

    def of_property(self, context: Context, target: Target) -> float | None:
        if target.on_edge:
            return None
        branch = context.branches[target.branch]
        return (
            self.of_branch(branch).prefix + self._scale * self._log_probabilities(branch)[target.property, "property"]
        )
