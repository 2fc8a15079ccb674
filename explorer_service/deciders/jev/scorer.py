"""Scores a round with nouls for the walk, its answers and the readings, and with a choice for each doubt."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, zip_longest
from typing import Any

from explorer_service.deciders.jev import wording
from explorer_service.deciders.jev.choosing import choices, picked
from explorer_service.deciders.jev.splitting import Question, Splitter
from explorer_service.deciders.jev.state import State
from explorer_service.deciders.scored import ScoredDecider
from explorer_service.walk.deciding.decision import Context, Scores, Target
from explorer_service.walk.trails import trail_of
from jev_graph import Cut

# Under this score a reading that is a path is still walked, so that Jev can judge it by its facts.
_SURE_OF_PATH = 0.8
# Among dozens of nouls a stray yes is likely, so a candidate must also be picked from among its rivals. One that
# is not keeps this share of its noul, which leaves it under the default thresholds.
_UNPICKED = 0.4
# Every server takes so many questions in a request. So many of them are on going on, and on which candidate is best.
_TAKEN_BY_ALL, _GENERAL = 64, 4


@dataclass
class _Heard:
    """By their text: each reading's noul, which is asked for once, and those that were last picked."""

    nouls: dict[str, float] = field(default_factory=dict)
    picks: set[str] = field(default_factory=set)


def _picks(questions: Sequence[Question], answers: Mapping[int, Mapping[str, Any]]) -> dict[str, float]:
    return {text: chance for each in questions for text, chance in picked(each, answers[id(each)]).items()}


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
        heard: _Heard = context.memo.setdefault(JevScorer, _Heard())
        readings = [wording.reading(each) for each in context.readings]
        new = [text for text in dict.fromkeys(readings) if text not in heard.nouls]
        rivals = [text for text, noul in heard.nouls.items() if new and noul > settings.deny_threshold]
        goes_on = bool(frontier) and not context.answer_only
        room = _TAKEN_BY_ALL - _GENERAL - len(steps) - len(frontier) - len(new) - len(context.doubts)
        if new and room >= 0:
            # Readings ask about named nodes and their properties too, so the least likely give way to save a request.
            nodes, properties = nodes[:room], properties[: max(room - len(nodes), 0)]
        paths = {target: wording.answer(context, target) for target in (*(Target(b.id) for b in frontier), *properties)}

        texts = [
            *([wording.CONTINUE] if goes_on else []),
            *(wording.allow(context, branch, group) for branch, group in steps),
            *(wording.expand(context, branch, node_id) for branch, node_id in nodes),
            *map(wording.exact, (*paths.values(), *new)),
        ]
        # A question that was not read may be a search, which has many answers.
        of_paths = choices(wording.WHICH, paths.values() if readings else ())
        of_readings = choices(wording.WHICH, (*rivals, *new))
        of_doubts = {
            doubt: choices(wording.meaning(doubt), (wording.option(each.text) for each in doubt.options))
            for doubt in context.doubts
        }
        questions: list[Question] = [{"type": "noul", "instructions": text} for text in texts]
        questions += chain(of_paths, of_readings, *of_doubts.values())
        if not questions:
            return Scores(0, model=settings.model)
        if new and frontier and len(questions) > self._splitter.most_questions:
            return await self._readings_first(context)
        with self._splitter.client.breaker.guard():
            reply = await self._splitter.ask(State(context, properties, settings).within, questions, context.meter)
        answers = {id(question): reply.answers[f"q{number}"] for number, question in enumerate(questions)}
        nouls = (float(reply.answers[f"q{number}"]["noul"]) for number in range(len(texts)))
        taken = _picks(of_paths, answers) if readings else paths.values()
        meanings = {doubt: _picks(asked, answers) for doubt, asked in of_doubts.items()}
        scores = Scores(
            next(nouls) if goes_on else 0.0,
            allow={(branch.id, group.step): next(nouls) for branch, group in steps},
            expand={(branch.id, node_id): next(nouls) for branch, node_id in nodes},
            answer={target: next(nouls) * (1 if text in taken else _UNPICKED) for target, text in paths.items()},
            model=reply.model or settings.model,
            cuts=cuts,
            warnings=prior.warnings,
            option={
                each.id: chance
                for doubt, chances in meanings.items()
                for each in doubt.options
                if (chance := chances.get(wording.option(each.text)))
            },
        )
        heard.nouls.update(zip(new, nouls, strict=True))
        heard.picks = set(_picks(of_readings, answers)) if new else heard.picks
        judged = [heard.nouls[text] * (1 if text in heard.picks else _UNPICKED) for text in readings]
        scores = replace(scores, reading=judged)
        is_settled = new and _is_settled(context, scores, settings.allow_threshold)
        return replace(scores, proceed=0.0) if is_settled else scores

    async def _readings_first(self, context: Context) -> Scores:
        """For a round that needs several requests, where a reading that is believed saves all but one."""
        read = await self.score(replace(context, frontier=()))
        if _is_settled(context, read, self._splitter.client.settings.allow_threshold):
            return read
        return replace(await self.score(replace(context, doubts=())), option=read.option)


def _is_settled(context: Context, scores: Scores, threshold: float) -> bool:
    """Whether a reading is believed, and no less than any answer of the walk."""
    best = max(scores.reading)
    if best < max([threshold, *scores.answer.values()]):
        return False
    return best >= _SURE_OF_PATH or not trail_of(context.readings[scores.reading.index(best)].query)
