"""Scores a round with five kinds of noul: continue, allow, expand, answer and reading."""

from dataclasses import replace
from itertools import chain, zip_longest

from explorer_service.deciders.jev import wording
from explorer_service.deciders.jev.splitting import Splitter
from explorer_service.deciders.jev.state import State
from explorer_service.deciders.scored import ScoredDecider
from explorer_service.walk.decision import Context, Scores, Target
from explorer_service.walk.trails import trail_of
from jev_graph import Cut

# Under this score a reading that is a path is still walked, so that Jev can judge it by its facts.
_SURE_OF_PATH = 0.8


class JevScorer:
    def __init__(self, splitter: Splitter, prior: ScoredDecider) -> None:
        """`prior` orders the candidates, and so chooses which are asked about when there are too many."""
        self._splitter = splitter
        self._prior = prior

    async def score(self, context: Context) -> Scores:
        settings, frontier = self._splitter.client.settings, context.frontier
        prior = (await self._prior.decide(context)).scores
        steps = [(branch, group) for branch in frontier for group in branch.groups]
        steps.sort(key=lambda pair: -prior.allow.get((pair[0].id, pair[1].step), 0))
        cuts = []
        if len(steps) > settings.max_steps_asked:
            cuts.append(Cut("jev.max_steps_asked", f"asked about {settings.max_steps_asked} of {len(steps)} steps"))
            steps = steps[: settings.max_steps_asked]
        in_turn = zip_longest(
            *([(branch, node_id) for node_id in branch.reached] for branch in frontier if branch.groups)
        )
        nodes = list(filter(None, chain.from_iterable(in_turn)))[: settings.max_nodes_asked]
        properties = [target for branch in frontier for target in context.properties(branch)]
        properties = sorted(properties, key=lambda target: -prior.answer.get(target, 0))[
            : settings.max_properties_asked
        ]
        targets = [*(Target(branch.id) for branch in frontier), *properties]
        # Readings are judged once, in the first round that Jev answers.
        readings = () if JevScorer in context.memo else context.readings
        goes_on = bool(frontier) and not context.answer_only

        texts = [
            *([wording.CONTINUE] if goes_on else []),
            *(wording.allow(context, branch, group) for branch, group in steps),
            *(wording.expand(context, branch, node_id) for branch, node_id in nodes),
            *(wording.answer(context, target) for target in targets),
            *map(wording.reading, readings),
        ]
        if not texts:
            return Scores(0, model=settings.model)
        questions = [{"type": "noul", "instructions": text} for text in texts]
        with self._splitter.client.breaker.guard():
            reply = await self._splitter.ask(State(context, properties, settings).within, questions, context.meter)
        nouls = (float(reply.answers[f"q{number}"]["noul"]) for number in range(len(questions)))
        context.memo[JevScorer] = True
        scores = Scores(
            next(nouls) if goes_on else 0.0,
            allow={(branch.id, group.step): next(nouls) for branch, group in steps},
            expand={(branch.id, node_id): next(nouls) for branch, node_id in nodes},
            answer={target: next(nouls) for target in targets},
            model=reply.model or settings.model,
            cuts=cuts,
            warnings=prior.warnings,
            reading=list(nouls),
        )
        return replace(scores, proceed=0.0) if _is_settled(context, scores, settings.allow_threshold) else scores


def _is_settled(context: Context, scores: Scores, threshold: float) -> bool:
    """Whether one reading is believed, and more than all else."""
    best = max((*scores.reading, *scores.answer.values()), default=0)
    leaders = [reading for reading, score in zip(context.readings, scores.reading, strict=False) if score == best]
    if len(leaders) != 1 or best < threshold:
        return False
    return best >= _SURE_OF_PATH or not trail_of(leaders[0].query)
