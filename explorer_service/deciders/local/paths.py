"""Scores the paths of one run, each as an answer and as the start of a longer path."""

import math
from dataclasses import dataclass
from typing import Protocol

from explorer_service.deciders.local.alignment import Alignment, Fit, Reading
from explorer_service.deciders.local.grammar import read_cues
from explorer_service.deciders.local.lexicon import Lexicon
from explorer_service.walk.branch import Branch
from explorer_service.walk.deciding.decision import Context, Target
from explorer_service.walk.graph import Group
from jev_graph import Seed, Step
from jev_graph._shared.client import value_text
from service_runtime.language.text import tokenize
from service_runtime.serving.pacing import checkpoint

# Another mention this sure is a name, and its words are no cues.
_SURELY_A_NAME = 0.75
_HANDFUL = 5


@dataclass(frozen=True)
class PathScore:
    answer: float
    prefix: float
    alignments: list[Alignment]
    fits: tuple[Fit, ...] = ()


class Paths(Protocol):
    def of_branch(self, branch: Branch) -> PathScore: ...

    def of_step(self, branch: Branch, group: Group) -> PathScore: ...

    def of_property(self, context: Context, target: Target) -> float | None:
        """None if no word of the question could mean the property."""


class UntrainedPaths:
    def __init__(self, context: Context, lexicon: Lexicon) -> None:
        self._lexicon = lexicon
        self._weights = lexicon.weights
        self._support = context.support
        self._tokens = tokenize(context.question)
        self._best_seed = max(branch.seed.score for branch in context.branches) or 1
        self._readings: dict[tuple[int, int, frozenset[int]], Reading] = {}
        self._by_seed: dict[str, Reading] = {}
        self._scores: dict[tuple[int, Step | None], PathScore] = {}

    def names_beside(self, seed: Seed) -> list[Seed]:
        others = (mention.seed for mention in self._support.others(seed))
        return [
            other
            for other in others
            if other.match == "passage" or (other.score >= _SURELY_A_NAME and other.match != "text")
        ]

    def reading(self, seed: Seed) -> Reading:
        if seed.node_id not in self._by_seed:
            names = self.names_beside(seed)
            skipped = {i for i, token in enumerate(self._tokens) if any(n.start <= token.start < n.end for n in names)}
            key = seed.start, seed.end, frozenset(skipped)
            if key not in self._readings:
                self._readings[key] = Reading(read_cues(self._tokens, seed.start, seed.end, skipped), self._lexicon)
            self._by_seed[seed.node_id] = self._readings[key]
        return self._by_seed[seed.node_id]

    def of_branch(self, branch: Branch) -> PathScore:
        if branch.parent:
            return self.of_step(branch.parent, branch.last_group)
        if (branch.id, None) not in self._scores:
            weights, seed, reading = self._weights, branch.seed, self.reading(branch.seed)
            commonest = max(branch.groups, key=lambda group: group.edge_count, default=None)
            alignments, focus = reading.start(commonest.step if commonest else None)
            prior = weights.seed * math.log(max(seed.score, 0.01) / self._best_seed)
            alignments = [alignment._replace(score=alignment.score + prior) for alignment in alignments]
            # What the question names is seldom what it asks for. What it describes often is.
            described = seed.match in ("text", "embedding", "passage")
            answer = alignments[0].score + (focus * 1.5 if described else -weights.named_answer)
            answer += weights.passage_seed * (seed.match == "passage")
            self._scores[branch.id, None] = PathScore(answer, reading.as_prefix(alignments), alignments)
        return self._scores[branch.id, None]

    def of_step(self, branch: Branch, group: Group) -> PathScore:
        step = group.step
        if (branch.id, step) not in self._scores:
            checkpoint()
            weights, reading, before = self._weights, self.reading(branch.seed), self.of_branch(branch)
            cost = weights.step + weights.incoming * (step.direction == "in")
            cost += weights.fan_out * math.log(max(group.edge_count / group.node_count / _HANDFUL, 1))
            cost += weights.turning_back * branch.only_turns_back(group)
            fit = reading.step_fit(step, branch.offered(step.reverse()) is not None)
            alignments = reading.extend(before.alignments, fit, cost)
            fits = (*before.fits, fit)
            answer, prefix = reading.as_answer(alignments, fits), reading.as_prefix(alignments)
            if group.edge_count <= 2 * _HANDFUL and self._lexicon.end(step).passages and branch.seed.match != "passage":
                answer += weights.passage_end
            self._scores[branch.id, step] = PathScore(answer, prefix, alignments, fits)
        return self._scores[branch.id, step]

    def of_property(self, context: Context, target: Target) -> float | None:
        branch = context.branches[target.branch]
        holders = (
            map(context.edges.__getitem__, branch.edge_ids())
            if target.on_edge
            else map(context.nodes.__getitem__, branch.reached)
        )
        values = ((holder.properties.get(target.property), getattr(holder, "name", None)) for holder in holders)
        value = next((value for value, name in values if value not in (name, None, "", [], {})), None)
        if value is None:
            return None
        reading, before = self.reading(branch.seed), self.of_branch(branch)
        kind = self._lexicon.kind_of_values(target.property, [value_text(value)[:40]])
        fit = reading.property_fit(target.property, kind)
        if not fit.relation and not fit.focus:
            return None
        # An edge's property is asked for in place of its relation, so that step costs less for lack of a word.
        cost = self._weights.property - self._weights.unnamed_step * target.on_edge
        return reading.as_answer(reading.extend(before.alignments, fit, cost), (*before.fits, fit))
