"""The readings of one question: tried, judged together with what the walk found, and concluded."""

import math
from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

from explorer_service.answering import evidence, remarks, withholding
from explorer_service.answering.candidate import Candidate
from explorer_service.answering.coverage import Coverage
from explorer_service.answering.doubting.asking import Asking
from explorer_service.answering.doubting.doubts import spans_of
from explorer_service.answering.doubting.hearing import Hearing, may_be_shown
from explorer_service.answering.evidence import Evidence, Walked
from explorer_service.answering.judge import Judge
from explorer_service.answering.pool import Pool
from explorer_service.answering.trials import Trials, first_proofs, is_nothing
from explorer_service.reading.grammar.forms import UnsayableError
from explorer_service.reading.grammar.paths import form_of_path, is_plain
from explorer_service.reading.linking.chains import chain_length
from explorer_service.reading.model.decoding import Proposal
from explorer_service.reading.previous import trace_of
from explorer_service.reading.wording.forms import Wording
from explorer_service.walk.deciding.decision import Target
from explorer_service.walk.graph import Start
from explorer_service.walk.inquiry import Conclusion, Standing
from explorer_service.walk.plan import Plan
from explorer_service.walk.result.ranking import Verdict
from explorer_service.walk.walk import Walk
from jev_graph import Doubt, Reading, Span
from service_runtime.language.spelling import quote
from service_runtime.serving.pacing import in_thread, meanwhile

# Readings are tried until those with rows hold this share of the likelihood, or these many have been.
_ENOUGH, MOST_TRIED = 0.95, 6
# So many of the walk's answers become readings, if they have this score.
_FROM_WALK, _LEAST_FROM_WALK = 2, 0.1
# The log-probability of a form that the network could not have chosen.
_UNCHOSEN = -12.0
_SURE, _LIKELY = 0.85, 0.4
_SHORTEST_CHAIN = 2


class Readings:
    """`candidates` are those that are judged, and `offered` those behind `readings`.

    `rounds` keeps the evidence of each judgement, for training.
    """

    def __init__(self, plan: Plan, start: Start, pool: Pool, judge: Judge, trials: Trials, wording: Wording) -> None:
        self._plan, self._start, self.pool, self._judge, self._trials = plan, start, pool, judge, trials
        self.wording = wording
        self.asking = Asking(pool, trials, wording, start.mentions)
        self._evidence: dict[Candidate, Evidence] = {}
        self._worded: dict[Candidate, tuple[str, str]] = {}
        self._spans: dict[Coverage, list[Span]] = {}
        self._was_busy = False
        self.offered: list[Candidate] = []
        self.candidates: list[Candidate] = []
        self.warnings: list[str] = []
        self.readings: list[Reading] = []
        self.rounds: list[list[tuple[Candidate, Evidence]]] = []
        self.hearing: Hearing | None = None

    async def open(self) -> None:
        """Tries and judges the pool's likeliest. It is called again after a pin."""
        self.candidates, self._evidence = self.pool.candidates[:MOST_TRIED], {}
        total, found = sum(math.exp(each.prior) for each in self.candidates), 0.0
        for candidate in self.candidates:
            await meanwhile(self._try(candidate), partial(self._prepare, candidate))
            # One that ran out of time counts as found, so that a busy server tries no more than an idle one.
            if (candidate.trial and candidate.trial.timed_out) or (candidate.table and not is_nothing(candidate.table)):
                found += math.exp(candidate.prior)
            if found >= _ENOUGH * total:
                break
        self.offered = [each for each in await self._judged({}) if each.trial]
        self.readings = [self._reading(each, each.score) for each in self.offered]

    def _prepare(self, candidate: Candidate) -> None:
        """Works out what needs no table, so that it takes no time of its own."""
        self._words_of(candidate)
        if candidate is self.candidates[0]:
            self._spans_of(candidate)
            for each in self.candidates:
                self._evidence_of(each)

    def _words_of(self, candidate: Candidate) -> tuple[str, str]:
        """Its text and its trace."""
        if candidate not in self._worded:
            self._worded[candidate] = self.wording.reading(candidate.form, candidate.query), trace_of(candidate.form)
        return self._worded[candidate]

    def _spans_of(self, candidate: Candidate) -> list[Span]:
        # Each pin gives it a new coverage.
        if candidate.coverage not in self._spans:
            self._spans[candidate.coverage] = spans_of(candidate, self.wording, self.pool.pins)
        return self._spans[candidate.coverage]

    async def read_again(self, walk: Walk, standing: Standing) -> Sequence[Doubt] | None:
        if self.asking.asked or self.pool.is_settled or not self.offered:
            return None
        if self.hearing is None:
            self.offered = self._told_apart([self.offered[0], *filter(may_be_shown, self.offered[1:])])
            self.readings = [self._reading(each, each.score) for each in self.offered]
            self.hearing = await in_thread(Hearing, self.pool, self.wording)
        hearing = self.hearing
        believed, doubts = standing.believed, list[Doubt]()
        if isinstance(believed, Target):
            if self._are_passages(walk, believed):
                return None
            leader = await self._of_target(walk, believed, hearing.pool)
        else:
            leader = None if believed is None else self.offered[believed]
        if leader:
            hearing.excuse(leader)
            if not leader.coverage.left_out:
                return None
            may_ask = isinstance(believed, Target) or not hearing.is_over
            if may_ask and (doubts := await in_thread(hearing.doubts, leader, True)):
                hearing.rounds += 1
                return doubts
        if not hearing.is_over and (not hearing.rounds or standing.judged == len(self.offered)):
            added, doubts = await in_thread(hearing.next_round, self.offered)
            self.offered += added
            self.readings += (self._reading(each, 0) for each in added)
        # Asking now about the words that a path would leave out saves a request once it is believed.
        if standing.ahead and (path := await self._of_target(walk, standing.ahead, hearing.pool)):
            doubts += await in_thread(hearing.doubts, path, True)
        return doubts if doubts or 0 < standing.judged < len(self.offered) else None

    def _told_apart(self, candidates: Sequence[Candidate]) -> list[Candidate]:
        """A decider reads only their wording. Of those that are worded alike, the first that leaves out no word."""
        alike = defaultdict(list)
        for each in candidates:
            alike[self._words_of(each)[0]].append(each)
        return [min(own, key=lambda each: bool(each.coverage.left_out)) for own in alike.values()]

    def pick(self, option_ids: Sequence[str]) -> None:
        if self.hearing:
            self.hearing.pick(option_ids)

    async def _pin_picks(self) -> None:
        """For a decider that settles doubts, and leaves the readings to the judge."""
        pins = self.hearing.pins if self.hearing else []
        for pin in pins:
            if any(pin.admits(each.aspects) for each in self.pool.candidates):
                await in_thread(self.pool.pin, pin)
        if pins:
            await self.open()

    async def _try(self, candidate: Candidate, patient: bool = False) -> None:
        if candidate.trial is None or (patient and candidate.trial.timed_out):
            is_first = patient or not any(each.trial for each in self.candidates)
            proofs = first_proofs(candidate.query, self._plan.settings.max_nodes) if is_first else 0
            candidate.trial = await self._trials.run(candidate.query, proofs, patient)
            self._was_busy |= candidate.trial.timed_out

    async def _judged(self, walked: Mapping[Candidate, Walked]) -> list[Candidate]:
        """Best first. The first has been run to its end, and so has any that could have come before it."""
        rivals = self._competing(walked)
        while (ranked := self._rank(rivals, walked)) and (ranked[0].trial is None or ranked[0].trial.timed_out):
            await self._try(ranked[0], patient=True)
        # The judge learned from tried readings alone. But an idle server might have tried what a busy one did not.
        tried = [each for each in rivals if each.trial]
        return ranked if self._was_busy or tried == rivals else self._rank(tried, walked)

    def _evidence_of(self, candidate: Candidate) -> Evidence:
        if candidate not in self._evidence:
            mass, best = self.pool.mass, max(each.proposal.likelihood for each in self.candidates)
            proposal = candidate.proposal._replace(likelihood=min(candidate.proposal.likelihood - mass, 0))
            own = evidence.of_reading(replace(candidate, proposal=proposal), best - mass)
            own["chosen"] = float(any(not pin.asks for pin in self.pool.pins))
            own["doubt of the last"] = own["follows"] * (1 - self._plan.previous.score if self._plan.previous else 0)
            self._evidence[candidate] = own
        return self._evidence[candidate]

    def _possible(self, candidate: Candidate, walked: Walked | None) -> list[Evidence]:
        """A reading whose table is not known is as strong a rival as it could be, and supports no other."""
        known = self._evidence_of(candidate) | evidence.of_walk(walked, candidate.trail is not None)
        is_open = candidate.trial is None or candidate.trial.timed_out
        tables = evidence.POSSIBLE_TABLES if is_open else [evidence.of_table(candidate.table, candidate.form)]
        return [known | each for each in tables]

    def _competing(self, walked: Mapping[Candidate, Walked]) -> list[Candidate]:
        """Where the walk is sure of the likeliest reading, and that holds every word, only others that do compete."""
        if not self.candidates:
            return []
        first = max(self.candidates, key=lambda each: each.prior)
        is_confirmed = first in walked and (walked[first].own or 0) >= _SURE and not first.coverage.left_out
        return [each for each in self.candidates if not (is_confirmed and each.coverage.left_out)]

    def _rank(self, rivals: Sequence[Candidate], walked: Mapping[Candidate, Walked]) -> list[Candidate]:
        if not rivals:
            return []
        possible = [self._possible(each, walked.get(each)) for each in rivals]
        self.rounds.append([(each, own[0]) for each, own in zip(rivals, possible, strict=True) if not own[1:]])
        together: defaultdict[Hashable, list[Candidate]] = defaultdict(list)
        by_form = {each.form: each for each in rivals}
        for candidate, score in zip(rivals, self._judge.chances(possible).tolist(), strict=True):
            candidate.score = score
            # To list things, or all that is recorded of them, is to give the same things.
            listing = by_form.get(replace(candidate.form, everything=False), candidate)
            together[listing.result if rivals[1:] else None].append(candidate)
        for alike in together.values():
            for candidate in alike:
                candidate.confidence = min(sum(each.score for each in alike), 1)
        return sorted(rivals, key=lambda each: (-each.confidence, -each.score))

    def _reading(self, candidate: Candidate, score: float) -> Reading:
        query = candidate.trial.query if candidate.trial else candidate.query
        text, trace = self._words_of(candidate)
        return Reading(text, query, round(score, 6), trace)

    def _conclusion(self, candidate: Candidate, confidence: float, merges: bool = True) -> Conclusion:
        trial, wording = candidate.trial, self.wording
        assert trial
        names = [*self._start.suggestions, *(seed.name for seed in self._start.seeds if seed.match != "name")]
        absent = list(remarks.absences(candidate, names, wording))
        left_out = [] if candidate.void else list(remarks.omissions(candidate, names, wording))
        is_unasked = not (self.pool.pins or self.hearing)
        is_guessed = is_unasked and withholding.is_a_guess(candidate, self.candidates)
        assumed = list(remarks.assumptions(candidate, wording, merges))
        assumed = [wording.say("a guess")] if is_guessed and self._plan.min_confidence else assumed
        left_out += (
            wording.say("no place", quote(w)) for w in withholding.loose_pronouns(candidate, self._plan.previous)
        )
        if is_unasked and withholding.is_a_detour(candidate):
            left_out.append(wording.say("a detour"))
        warnings = [*self.warnings, *assumed, *absent, *left_out]
        if self.pool.is_settled:
            confidence = 1.0
        if not trial.response:
            warnings, confidence = [*warnings, wording.say("not run", trial.refusal or "it took too long")], 0
        withheld = bool(self.asking.asked or is_guessed or (left_out and not self.pool.is_settled))
        reading = self._reading(candidate, confidence)
        spans = self._spans_of(candidate)
        return Conclusion(reading, trial.response, confidence, warnings, candidate.void, withheld, (), spans)

    async def _concluded(self, candidate: Candidate, confidence: float) -> Conclusion:
        await self._try(candidate, patient=True)
        if self.hearing:
            self.hearing.excuse(candidate)
        conclusion = self._conclusion(candidate, confidence)
        if not self._plan.min_confidence and not self.asking.asked:
            return conclusion
        if doubts := await self.asking.which_nodes(candidate):
            conclusion = replace(self._conclusion(candidate, confidence, merges=False), withheld=True, doubts=doubts)
        elif self.asking.asked or not conclusion.passes(self._plan.min_confidence):
            conclusion = replace(conclusion, doubts=await self.asking.doubts(candidate))
        return conclusion

    def so_far(self) -> Conclusion:
        if not self.offered:
            return Conclusion(warnings=[self.wording.say("no reading")])
        conclusion = self._conclusion(self.offered[0], self.offered[0].confidence)
        return replace(conclusion, withheld=conclusion.withheld or self.asking.may_merge(self.offered[0]))

    async def chosen(self, number: int, confidence: float, by_person: bool = False) -> Conclusion:
        if not by_person:
            return await self._concluded(self.offered[number], confidence)
        await self._try(self.offered[number], patient=True)
        return replace(self._conclusion(self.offered[number], confidence), withheld=False)

    async def walked(self, walk: Walk, target: Target, confidence: float) -> Conclusion:
        if self.pool.is_settled:
            return await self.chosen(0, confidence)
        if candidate := await self._of_target(walk, target, self.hearing.pool if self.hearing else self.pool):
            return await self._concluded(candidate, confidence)
        if self._are_passages(walk, target):
            return Conclusion(confidence=confidence)
        return Conclusion(warnings=[self.wording.say("no reading of the path")])

    async def _of_target(self, walk: Walk, target: Target, pool: Pool) -> Candidate | None:
        for candidate in pool.candidates:
            if candidate.trail and target in candidate.trail.targets(walk):
                return candidate
        branch, decoder = walk.branches[target.branch], self.pool.decoder
        schema, labels = decoder.inputs.schema, walk.nodes[next(iter(branch.reached))].labels
        form = form_of_path(
            schema.catalog, schema.literals, branch.seed, branch.steps, target.property, target.on_edge, labels
        )
        if form is None:
            return None
        proposal = Proposal(form, _UNCHOSEN, _UNCHOSEN)
        with suppress(UnsayableError):
            proposal, _ = await in_thread(decoder.follow, form)
        return next(filter(pool.admits, pool.add([proposal], walked=True)), None)

    def _are_passages(self, walk: Walk, target: Target) -> bool:
        """Passages hold what no schema tells of."""
        kinds = self.pool.decoder.inputs.schema.catalog.kinds
        ends = (walk.nodes[node_id] for node_id in walk.branches[target.branch].reached)
        passages = {name for name, kind in kinds.items() if kind.passages}
        return not (target.property or any(passages.isdisjoint(end.labels) for end in ends))

    def _is_recalled(self, first: Candidate, walk: Walk, target: Target) -> bool:
        """Whether the question only lists, and the walk ends at passages."""
        computes = any(has and asked.max() > _LIKELY for has, asked in first.coverage.operations.values())
        return not computes and self._are_passages(walk, target)

    def _is_adrift(self, first: Candidate) -> bool:
        """Whether a Chinese reading of bare triples found nothing.

        Among thousands of relations the network picks one that the node lacks, while the walk sees only its own.
        """
        _, negating = first.coverage.operations["negation"]
        is_bare = not any(self.wording.catalog.kinds)
        return is_bare and self.wording.language == "zh" and first.result is None and negating.max() < _LIKELY

    def _spelt_out(self, first: Candidate, walk: Walk, verdicts: Mapping[Target, Verdict]) -> Target | None:
        """On bare triples, the walk's best path with a step for each noun of the question's chain.

        With no labels to go by, the network drops steps of such a chain, while the walk lines each noun up with one.
        """
        schema = self.pool.decoder.inputs.schema
        if any(schema.catalog.kinds) or not is_plain(first.form):
            return None
        nouns = max((chain_length(schema.linked, said.words) for _, said in first.equated if said.words), default=0)
        is_whole = first.trail is not None and len(first.trail.steps) >= nouns
        if nouns < _SHORTEST_CHAIN or (is_whole and first.confidence >= _SURE):
            return None
        long_enough = (each for each in verdicts if len(walk.branches[each.branch].steps) >= nouns)
        return max(long_enough, key=lambda each: verdicts[each].score, default=None)

    async def conclude(self, walk: Walk, verdicts: Mapping[Target, Verdict], fitted: bool) -> Conclusion:
        await self._pin_picks()
        targets = sorted(verdicts, key=lambda target: -verdicts[target].score)[:_FROM_WALK]
        if not targets or self.pool.is_settled:
            return await self.chosen(0, self.offered[0].confidence) if self.offered else self.so_far()
        best = verdicts[targets[0]].score
        for target in (target for target in targets if verdicts[target].score >= _LEAST_FROM_WALK):
            if (candidate := await self._of_target(walk, target, self.pool)) and candidate not in self.candidates:
                self.candidates.append(candidate)
            if candidate:
                await self._try(candidate)
        ranked = await self._judged(
            {each: Walked(_walks_score(each, walk, verdicts), best) for each in self.candidates}
        )
        if not ranked:
            return self.so_far()
        first = ranked[0]
        # A profile knows its graph's paths, but not that a question is no path or that the graph lacks one.
        overruled = first.confidence >= (_SURE if is_plain(first.form) else _LIKELY) and not (
            first.trail and first.result
        )
        if fitted and not overruled:
            path = await self._of_target(walk, targets[0], self.pool)
            if path:
                # A profile steps aside where a word is new to it, so here it has accounted for them all.
                path.coverage = self.pool.coverage(path.form, range(len(path.coverage.held)))
            return await self._concluded(path, best) if path else Conclusion(confidence=best)
        spelt = targets[0] if self._is_adrift(first) else self._spelt_out(first, walk, verdicts)
        if spelt and not fitted:
            path = await self._of_target(walk, spelt, self.pool)
            if path and path is not first:
                return await self._concluded(path, verdicts[spelt].score)
        is_sure = first.confidence >= _SURE and first.result and not first.coverage.left_out
        if not is_sure and self._is_recalled(first, walk, targets[0]):
            return Conclusion(confidence=best)
        return await self._concluded(first, first.confidence)


def _walks_score(candidate: Candidate, walk: Walk, verdicts: Mapping[Target, Verdict]) -> float | None:
    targets: Sequence[Target] = list(candidate.trail.targets(walk)) if candidate.trail else ()
    return max((verdicts[target].score for target in targets if target in verdicts), default=None)
