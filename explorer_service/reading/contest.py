"""The readings of one question, ranked with what the walk found."""

import asyncio
import math
from collections import defaultdict
from collections.abc import Container, Hashable, Iterable, Mapping, Sequence

import numpy as np

from explorer_service.reading import evidence
from explorer_service.reading.candidate import Candidate
from explorer_service.reading.catalog import Kind
from explorer_service.reading.chains import chain_length
from explorer_service.reading.compiling import compile_form
from explorer_service.reading.corrections import correction
from explorer_service.reading.coverage import NEGATIONS, Coverage
from explorer_service.reading.forms import Form
from explorer_service.reading.paths import form_of_path, is_impossible, is_plain, untangled
from explorer_service.reading.remarks import assumptions, omissions, wording
from explorer_service.reading.search import Proposal, Search
from explorer_service.reading.timing import Timing
from explorer_service.reading.trials import Trial, Trials, first_proofs
from explorer_service.reading.weights import Ranking
from explorer_service.walk.decision import Target
from explorer_service.walk.inquiry import Conclusion
from explorer_service.walk.plan import Plan
from explorer_service.walk.ranking import Verdict
from explorer_service.walk.trails import trail_of
from explorer_service.walk.walk import Walk
from jev_graph import Reading
from service_runtime.encoder import Vector

# Readings are tried until those with rows hold this share of the likelihood, or these many have been.
_ENOUGH, _MOST_TRIED = 0.93, 6
# So many of the walk's answers become readings, if they have this score.
_FROM_WALK, _LEAST_FROM_WALK = 2, 0.1
# The log-probability of a form that the network could not have chosen.
_UNCHOSEN = -12.0
_SURE, _LIKELY = 0.85, 0.4
_SHORTEST_CHAIN = 2


class Contest:
    """`common` are the words that need no place in a reading. `rounds` keeps the evidence of each ranking."""

    def __init__(
        self,
        plan: Plan,
        search: Search,
        timing: Timing | None,
        ranking: Ranking,
        trials: Trials,
        common: Container[str],
        suggestions: Sequence[str],
    ) -> None:
        self._plan, self._search, self._ranking, self._trials = plan, search, ranking, trials
        self._timing, self._common, self._suggestions = timing, common, suggestions
        self._linked = search.options.sight.linked
        self._lack = search.lack
        self._by_query: dict[bytes, Candidate] = {}
        self._offered: list[Candidate] = []
        self._best = 0.0
        self.warnings: list[str] = []
        self.tried: list[Candidate] = []
        self.readings: list[Reading] = []
        self.rounds: list[Vector] = []

    def excuse(self, words: Container[str]) -> None:
        """These words are known to have a meaning on this graph."""
        known = np.array([token.word in words for token in self._linked.tokens])
        self._lack = np.where(known, self._lack.min(), self._lack)

    def _allows(self, form: Form) -> bool:
        labels, first = self._plan.filter.answer_labels, form.columns[0]
        if labels and not (isinstance(first.item, Kind) and first.item.name in labels):
            return False
        if is_impossible(form) or (self._timing and not self._timing.binds(form)):
            return False
        return all(len(term.route) <= self._plan.settings.max_depth for term in form.terms())

    def _enter(self, proposal: Proposal) -> Candidate:
        """Forms that make one query are one candidate."""
        form = self._timing.bound(proposal.form) if self._timing else proposal.form
        query = compile_form(form, self._linked.glossary.catalog)
        key = query.SerializeToString(deterministic=True)
        if known := self._by_query.get(key):
            likelihood = float(np.logaddexp(known.proposal.likelihood, proposal.likelihood))
            known.proposal = known.proposal._replace(likelihood=min(likelihood, 0))
        else:
            coverage = Coverage(self._linked, proposal.form, self._common)
            self._by_query[key] = Candidate(proposal, query, coverage, trail_of(query))
        return self._by_query[key]

    async def open(self, proposals: Sequence[Proposal]) -> None:
        proposals = [each._replace(form=form) for each in proposals for form in untangled(each.form)]
        entered = dict.fromkeys(self._enter(each) for each in proposals if self._allows(each.form))
        waiting = sorted(entered, key=lambda each: -each.proposal.likelihood)
        self._best = max((each.likelihood for each in (*proposals, *(c.proposal for c in waiting))), default=0)
        total, found = sum(math.exp(each.proposal.likelihood) for each in waiting), 0.0
        for candidate in waiting[:_MOST_TRIED]:
            trial = await self._try(candidate)
            if not (trial.response and evidence.is_nothing(trial.response.table)):
                found += math.exp(candidate.proposal.likelihood)
            if found >= _ENOUGH * total:
                break
        self._offered = self._rank({})
        self.readings = [self._reading(each, each.score) for each in self._offered]

    async def _try(self, candidate: Candidate) -> Trial:
        if candidate.trial is None:
            proofs = 0 if self.tried else first_proofs(candidate.query, self._plan.settings.max_nodes)
            candidate.trial = await self._trials.run(candidate.query, proofs)
            coverage, response = candidate.coverage, candidate.trial.response
            candidate.facts = (
                evidence.of_network(candidate.proposal, self._best, float(np.logaddexp.reduce(self._lack)))
                | evidence.of_words(coverage)
                | evidence.of_pairing(coverage)
                | evidence.of_constants(coverage)
                | evidence.of_shape(coverage)
                | evidence.of_table(response and response.table, coverage)
            )
            candidate.correction = correction(coverage, candidate.facts)
            self.tried.append(candidate)
        return candidate.trial

    def _rank(self, walked: Mapping[Candidate, evidence.Walked]) -> list[Candidate]:
        """Best first. What the scores leave of 1 is the chance that none is right."""
        if not self.tried:
            return []
        facts = [each.facts | evidence.of_walk(walked.get(each), each.trail is not None) for each in self.tried]
        self.rounds.append(np.array([list(each.values()) for each in facts], np.float32))
        logits = self._ranking.logits(self.rounds[-1]) + [each.correction for each in self.tried]
        together: defaultdict[Hashable, list[Candidate]] = defaultdict(list)
        for candidate, score in zip(self.tried, np.exp(logits - np.logaddexp.reduce([0, *logits])), strict=True):
            candidate.score = float(score)
            together[candidate.result if len(self.tried) > 1 else None].append(candidate)
        for alike in together.values():
            for candidate in alike:
                candidate.confidence = min(sum(each.score for each in alike), 1)
        return sorted(self.tried, key=lambda each: (-each.confidence, -each.score))

    def _reading(self, candidate: Candidate, score: float) -> Reading:
        assert candidate.trial
        return Reading(wording(candidate.query, self._linked.mentions.seeds), candidate.trial.query, round(score, 6))

    def _conclusion(self, candidate: Candidate, confidence: float) -> Conclusion:
        trial, coverage = candidate.trial, candidate.coverage
        assert trial
        warnings = [
            *self.warnings,
            *assumptions(coverage, self._suggestions),
            *omissions(coverage, self._lack, confidence < _SURE),
        ]
        if not trial.response:
            warnings, confidence = [*warnings, f"the reading could not be run: {trial.refusal}"], 0
        return Conclusion(self._reading(candidate, confidence), trial.response, confidence, warnings, candidate.void)

    async def _patiently(self, candidate: Candidate, confidence: float) -> Conclusion:
        if candidate.trial is None or (candidate.trial.response is None and candidate is not self.tried[0]):
            candidate.trial = await self._trials.run(candidate.query, patient=True)
        return self._conclusion(candidate, confidence)

    def so_far(self) -> Conclusion:
        if not self._offered:
            return Conclusion(warnings=["no reading of the question fits this graph"])
        return self._conclusion(self._offered[0], self._offered[0].confidence)

    async def chosen(self, number: int, confidence: float) -> Conclusion:
        return await self._patiently(self._offered[number], confidence)

    async def walked(self, walk: Walk, target: Target, confidence: float) -> Conclusion:
        candidate = await self._of_target(walk, target)
        if candidate is None or any(each.nodes and each.marked for each in candidate.coverage.unused):
            return Conclusion(confidence=confidence)
        return await self._patiently(candidate, confidence)

    async def _of_target(self, walk: Walk, target: Target) -> Candidate | None:
        for candidate in self._by_query.values():
            if candidate.trail and target in candidate.trail.targets(walk):
                return candidate
        branch = walk.branches[target.branch]
        labels = walk.nodes[next(iter(branch.reached))].labels
        form = form_of_path(self._linked, branch.seed, branch.steps, target.property, target.on_edge, labels)
        if form is None or not self._allows(form):
            return None
        followed = await asyncio.to_thread(self._search.follow, form)
        return self._enter(followed[0] if followed else Proposal(form, _UNCHOSEN, _UNCHOSEN))

    async def _spelt(self, walk: Walk, verdicts: Mapping[Target, Verdict]) -> Candidate | None:
        """On bare triples, the walk's best path that has a step for each noun of the question's chain."""
        if not self._linked.glossary.catalog.bare:
            return None
        nouns = max((chain_length(each.coverage) for each in self.tried), default=0)
        long_enough = [each for each in verdicts if len(walk.branches[each.branch].steps) >= nouns]
        if nouns < _SHORTEST_CHAIN or not long_enough:
            return None
        if candidate := await self._of_target(walk, max(long_enough, key=lambda each: verdicts[each].score)):
            await self._try(candidate)
        return candidate

    def _is_recalled(self, first: Candidate, walk: Walk, target: Target) -> bool:
        """Whether the question only lists, and the walk ends at passages, which hold what no schema tells of."""
        kinds, form = self._linked.glossary.catalog.kinds, first.proposal.form
        ends = (walk.nodes[node_id] for node_id in walk.branches[target.branch].reached)
        computes = form.yes_no or form.order or len(form.columns) > 1 or first.facts["aggregated"]
        negates = not NEGATIONS.isdisjoint(token.word for token in self._linked.tokens)
        passages = {name for name, kind in kinds.items() if kind.passages}
        return not (computes or negates or target.property or any(passages.isdisjoint(end.labels) for end in ends))

    async def conclude(self, walk: Walk, verdicts: Mapping[Target, Verdict], familiar: bool) -> Conclusion:
        targets = sorted(verdicts, key=lambda target: -verdicts[target].score)[:_FROM_WALK]
        if not targets:
            return await self.chosen(0, self._offered[0].confidence) if self._offered else self.so_far()
        best = verdicts[targets[0]].score
        for target in (target for target in targets if verdicts[target].score >= _LEAST_FROM_WALK):
            if candidate := await self._of_target(walk, target):
                await self._try(candidate)
        spelt = await self._spelt(walk, verdicts)
        ranked = self._rank({each: evidence.Walked(_walks_score(each, walk, verdicts), best) for each in self.tried})
        if not ranked:
            return self.so_far()
        first = ranked[0]
        # A profile knows its graph's paths, but not that a question is no path or that the graph lacks one.
        overruled = first.confidence >= (_SURE if first.trail else _LIKELY) and not (first.trail and first.result)
        if familiar and not overruled:
            return await self.walked(walk, targets[0], best)
        if first.confidence < _SURE and self._is_recalled(first, walk, targets[0]):
            return Conclusion(confidence=best)
        if spelt and _yields(first, spelt):
            alike = (each for each in ranked if each.result == spelt.result or _yields(each, spelt))
            return await self._patiently(spelt, min(sum(each.score for each in alike), 1))
        return await self._patiently(first, first.confidence)


def _yields(candidate: Candidate, spelt: Candidate) -> bool:
    """Whether a path gives way to the walk's, for a chain of nouns on bare triples.

    With no labels to go by, the network drops steps of such a chain, while the walk lines each noun up with one.
    """
    own, other = ({*each.proposal.form.terms()} for each in (candidate, spelt))
    steps, needed = (sum(len(term.route) for term in terms) for terms in (own, other))
    better_named = candidate.facts["shared"] + candidate.facts["passed over"] < (
        spelt.facts["shared"] + spelt.facts["passed over"]
    )
    return is_plain(candidate.proposal.form) and not (better_named and steps >= needed)


def _walks_score(candidate: Candidate, walk: Walk, verdicts: Mapping[Target, Verdict]) -> float | None:
    targets: Iterable[Target] = candidate.trail.targets(walk) if candidate.trail else ()
    return max((verdicts[target].score for target in targets if target in verdicts), default=None)
