"""Chooses among a node's routes on the CPU, from what was asked and what the user replied."""

import math
from collections.abc import Awaitable, Callable, Mapping

import numpy as np

from explorer_service.workflows.routers import phrasing
from explorer_service.workflows.routers.entailment import Entailment
from jev_graph.workflow.v1 import transcript_pb2 as pb
from service_runtime.encoder import Encoder
from service_runtime.language.text import FUNCTION_WORDS, name_key, stem, words
from service_runtime.lazy import Lazy
from service_runtime.serving.pacing import in_thread

# All are in log-odds. A reply with a negation mostly means no, and the model is surer than it should be.
_NEGATION, _TRUST = 2.0, 0.7
# What a cosine of 1 adds for a condition, and the cosine that adds nothing.
_LIKENESS, _UNLIKE = 16.0, 0.2
# The least that a neutral and a contradicted condition score, and what a reply adds by naming the route.
_NEUTRAL, _CONTRADICTED, _NAMED = -2.0, -4.0, 3.0
# The score of "no route fits", and the chance that the best route needs.
_NO_ROUTE, _SURE = -0.5, 0.55
# A reply that is less like the question than this, and that the model finds neutral, is about something else.
_OFF_TOPIC = 0.15
# The model is slow, so it judges only the likest conditions, and only the end of a long reply.
_MOST_JUDGED, _MOST_CHARACTERS = 8, 500


class LocalRouter:
    def __init__(self, model: str, encoder: Callable[[], Awaitable[Encoder]]) -> None:
        self._model, self._encoder = Lazy(lambda: Entailment(model)), encoder

    async def choose(self, routes: Mapping[str, str], asked: str, reply: str) -> pb.Step:
        """Only the fields that say where the step goes, and why. It has no target if the router is unsure."""
        chances = _outright(routes, reply)
        if chances is None:
            judge = _Judge(await self._model.get(), await self._encoder(), asked, reply[-_MOST_CHARACTERS:])
            chances = await in_thread(judge.chances, routes)
        verdict = pb.Verdict(model="local", any_holds=min(sum(chances.values()), 1), probabilities=chances)
        best = max(chances, key=chances.__getitem__, default="")
        return pb.Step(target=best if chances.get(best, 0) >= _SURE else "", rule=pb.RULE_LOCAL, verdict=verdict)


def _outright(routes: Mapping[str, str], reply: str) -> dict[str, float] | None:
    """What needs no model: the condition's own words, a plain yes or no, or a reply that gives up."""
    if same := [target for target, when in routes.items() if name_key(reply) and name_key(when) == name_key(reply)]:
        return {same[0]: 1.0}
    sides = {phrasing.side_of(when): target for target, when in routes.items()}
    if phrasing.is_unsure(reply) and not any(map(phrasing.is_unsure, routes.values())):
        return {}
    said = phrasing.said_outright(reply)
    if said is not None and said in sides and (None not in sides or len(reply.split()) <= 3):
        return {sides[said]: 1.0}
    return None


class _Judge:
    def __init__(self, model: Entailment, encoder: Encoder, asked: str, reply: str) -> None:
        self._model, self._encoder, self._asked, self._reply = model, encoder, asked, reply
        self._statement = phrasing.statement_of(asked)

    def chances(self, routes: Mapping[str, str]) -> dict[str, float]:
        sides = {target: side for target, when in routes.items() if (side := phrasing.side_of(when)) is not None}
        chances = self._described({target: when for target, when in routes.items() if target not in sides})
        if sides and (yes := self._yes()) is not None:
            left = 1 - sum(chances.values())
            chances |= {target: left * (yes if side else 1 - yes) for target, side in sides.items()}
        return chances

    def _yes(self) -> float | None:
        """The chance that the reply means yes. None if it answers something else."""
        if (said := phrasing.said_outright(self._reply)) is not None:
            return float(said)
        if phrasing.is_question(self._reply):
            return None
        logits, negated = (
            self._model.judge(self._reply, self._statement or self._asked),
            phrasing.is_negated(self._reply),
        )
        likeness = float(self._encoder.embed_once(self._reply) @ self._encoder.embed_once(self._asked))
        agreed = self._model.judge(self._reply, "I agree.") if likeness < _OFF_TOPIC and not negated else None
        if agreed and max(logits) != logits.entailment:
            return 1.0 if max(agreed) == agreed.entailment else None
        odds = _TRUST * (logits.entailment - logits.contradiction) + (-_NEGATION if negated else _NEGATION)
        return 1 / (1 + math.exp(-odds))

    def _described(self, routes: Mapping[str, str]) -> dict[str, float]:
        premise, said = self._reply, phrasing.said_outright(self._reply)
        if said is not None and self._statement:
            premise = f"{self._statement if said else f'It is not true that {self._statement}'} {premise}"
        hypotheses = {target: phrasing.hypothesis_of(when) for target, when in routes.items()}
        own = self._encoder.embed_once(premise)
        likeness = {target: float(own @ self._encoder.embed_once(text)) for target, text in hypotheses.items()}
        scores, stems = {}, {stem(word) for word in words(self._reply) if word not in FUNCTION_WORDS}
        denied = {*map(stem, words(phrasing.denied(self._reply)))}
        for target in sorted(likeness, key=lambda target: -likeness[target])[:_MOST_JUDGED]:
            logits = self._model.judge(premise, hypotheses[target])
            entailed = logits.entailment - float(np.logaddexp(logits.contradiction, logits.neutral))
            # A reply seldom spells a condition out, so only a contradiction counts much against one.
            doubted = max(entailed, _NEUTRAL if logits.neutral > logits.contradiction else _CONTRADICTED)
            name = {*map(stem, words(target))}
            named = -2 if name & denied else bool(name & stems) and not phrasing.is_negated(self._reply)
            scores[target] = _TRUST * doubted + _LIKENESS * (likeness[target] - _UNLIKE) + _NAMED * named
        total = float(np.logaddexp.reduce([_NO_ROUTE, *scores.values()]))
        return {target: math.exp(score - total) for target, score in scores.items()}
