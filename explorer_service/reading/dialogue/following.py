"""Reads a question that follows on from the last reading."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from explorer_service.reading.dialogue.completing import Completion, completions, fitting
from explorer_service.reading.dialogue.cues import Pointer, after_opener, find_pointer, is_sentence
from explorer_service.reading.dialogue.referents import confined, referents
from explorer_service.reading.dialogue.swapping import constant_of, names_schema, swapped
from explorer_service.reading.linking import Linked
from explorer_service.reading.literals import Literal
from explorer_service.reading.remarks import wording
from explorer_service.reading.trials import Trials, first_proofs
from explorer_service.walk.decision import Target
from explorer_service.walk.ending import is_empty
from explorer_service.walk.graph import Graph
from explorer_service.walk.inquiry import Conclusion, Inquiry, Reader, Settled, Turn, Unread
from explorer_service.walk.plan import Plan
from explorer_service.walk.ranking import Verdict
from explorer_service.walk.seeding import begin
from explorer_service.walk.walk import Walk
from jev_graph import InvalidArgumentError, Reading, Seed
from jev_graph._shared.wire import parts
from jev_graph.v1.query_pb2 import Query, Variable
from service_runtime.spelling import quote

# A later completion must be this much surer than an earlier one, since a pronoun mostly means the last answer.
_MARGIN = 0.1
# A reading with no rows counts for this share of its confidence: it is often about the wrong node.
_EMPTY = 0.5
_SUPERLATIVES = frozenset("most least fewest best worst first last".split())


async def follow(asked: Turn, linked: Linked, graph: Graph, reader: Reader) -> Turn | None:
    opener, pointer = after_opener(linked), find_pointer(linked)
    if pointer is None and (not opener or is_sentence(linked, opener)):
        return None
    assert asked.plan.previous
    following = _Following(asked, asked.plan.previous, linked, graph, reader)
    try:
        return await (following.pointed(pointer, opener) if pointer else following.elided(opener))
    except InvalidArgumentError as error:
        raise InvalidArgumentError(error.reason, f"the previous reading does not fit: {error.message}") from None


@dataclass
class _Following:
    asked: Turn
    last: Reading
    linked: Linked
    graph: Graph
    reader: Reader

    def _declined(self, why: str) -> Turn:
        return self.asked._replace(inquiry=Settled((), Conclusion(warnings=[f"{why}: ask the whole question"])))

    async def _names(self) -> list[Seed]:
        ids = [node_id for part in parts(self.last.query) if isinstance(part, Variable) for node_id in part.ids]
        nodes = await self.graph.nodes(ids) if ids else {}
        return [Seed(node.id, 1.0, name=node.name) for node in nodes.values()]

    async def pointed(self, pointer: Pointer, opener: int) -> Turn:
        question, cut = self.linked.question, self.linked.tokens[opener].start
        lead = "" if is_sentence(self.linked, opener) or not opener else "What is "
        shift = len(lead) - cut
        moved = replace(pointer, start=pointer.start + shift, end=pointer.end + shift)
        return await self._completed(lead + question[cut:], moved, quote(question[pointer.start : pointer.end]))

    async def elided(self, opener: int) -> Turn:
        """A phrase alone is another constant, another end of a ranking, or something else to tell of the same nodes."""
        tokens = self.linked.tokens[opener:]
        phrase = self.linked.question[tokens[0].start : tokens[-1].end]
        if (literal := constant_of(self.linked, opener)) and (query := swapped(self.last.query, self.linked, literal)):
            return await self._swapped(query, literal)
        if any(token.word in _SUPERLATIVES or token.word.endswith("est") for token in tokens):
            pointer = Pointer(len("Which "), len("Which one"), "part", plural=True)
            return await self._completed(f"Which one is {phrase}?", pointer, "", ranked=False)
        named = (each for each in self.linked.literals if each.first >= opener)
        if any(each.marked for each in named) or (literal and not names_schema(self.linked, literal)):
            return self._declined(f"the last reading has no one place for {quote(phrase)}")
        lead = f"What is {phrase} of "
        return await self._completed(f"{lead}them?", Pointer(len(lead), len(lead + "them"), "subject", True), "")

    async def _swapped(self, query: Query, literal: Literal) -> Turn:
        settings = self.asked.plan.settings
        trial = await Trials(self.graph, settings.max_rows).run(query, first_proofs(query, settings.max_nodes))
        if trial.response is None:
            raise InvalidArgumentError("INVALID_QUERY", trial.refusal)
        seeds = [seed for _, named in literal.nodes.values() for seed in named]
        guessed = [
            seed for seed in seeds if seed.match != "name" and seed.node_id.encode() in query.SerializeToString()
        ]
        warnings = [f"took {quote(literal.text)} to mean {quote(seed.name)}" for seed in guessed[:1]]
        reading = Reading(wording(query, [*await self._names(), *seeds]), trial.query, self.last.score)
        conclusion = Conclusion(reading, trial.response, self.last.score, warnings)
        return self.asked._replace(inquiry=Settled([reading], conclusion))

    async def _completed(self, question: str, pointer: Pointer, pronoun: str, ranked: bool = True) -> Turn:
        glossary = self.linked.glossary
        found = await referents(self.last.query, glossary.catalog, self.graph, ranked)
        names, best, most = await self._names(), None, -_MARGIN - 1
        for referent in fitting(pointer, found, glossary.encoder):
            ways = list(completions(question, pointer, referent))
            # A noun reads best, but only a name tells which end of a relation between its own kind is meant.
            looped = any(hop.start is hop.end is referent.kind for hop in glossary.catalog.hops)
            for completion in ways if looped else reversed(ways):
                turn = await self._read(completion, names, pronoun)
                if turn and (worth := _worth(turn.inquiry)) > most + _MARGIN:
                    best, most = turn, worth
        return best or self._declined(f"it is not clear what {pronoun or 'this'} means in the last answer")

    async def _read(self, completion: Completion, names: Sequence[Seed], pronoun: str) -> Turn | None:
        first = completion.referent.members[0]
        given = (first.node_id,) if completion.by_name else ()
        plan = replace(self.asked.plan, question=completion.question, seed_ids=given, previous=None)
        walk, start = await begin(plan, self.graph)
        inquiry = await self.reader.read(plan, start, self.graph)
        if isinstance(inquiry, Unread):
            return None
        told = [f"took {pronoun} to mean {quote(first.name)}"] if pronoun and not completion.referent.several else []
        seeds = [*names, *start.seeds]
        about = _About(
            inquiry, completion, plan, self.graph, seeds, self.last.score, told if completion.by_name else []
        )
        return Turn(plan, walk, start, about) if about.readings else None


def _worth(inquiry: Inquiry | Unread) -> float:
    assert isinstance(inquiry, _About)
    own = inquiry.inner.so_far()
    if not (own.reading and own.response and inquiry.about(own.reading)):
        return 0
    return own.confidence * (_EMPTY if is_empty(own.response.table) else 1)


@dataclass
class _About:
    """An inquiry into the completed question, made to speak of the referent. It is no surer than the last reading."""

    inner: Inquiry
    completion: Completion
    plan: Plan
    graph: Graph
    seeds: Sequence[Seed]
    ceiling: float
    warnings: Sequence[str]

    @property
    def _is_whole(self) -> bool:
        return self.completion.by_name and not self.completion.referent.several

    def about(self, reading: Reading) -> Reading | None:
        score = min(reading.score, self.ceiling)
        if self._is_whole:
            return replace(reading, score=score)
        query = confined(reading.query, self.completion.referent, self.completion.by_name)
        return query and Reading(wording(query, self.seeds), query, score)

    @cached_property
    def _offered(self) -> dict[int, Reading]:
        return {number: about for number, each in enumerate(self.inner.readings) if (about := self.about(each))}

    @property
    def readings(self) -> Sequence[Reading]:
        return list(self._offered.values())

    async def _settle(self, own: Conclusion, ceiling: float) -> Conclusion:
        confidence, warnings = min(own.confidence, ceiling), [*self.warnings, *own.warnings]
        reading = own.reading and self.about(own.reading)
        if self._is_whole:
            return replace(own, reading=reading, confidence=confidence, warnings=warnings)
        if reading is None:
            return Conclusion(warnings=[*warnings, "the reading has no place for the last answer"])
        settings = self.plan.settings
        proofs = first_proofs(reading.query, settings.max_nodes)
        trial = await Trials(self.graph, settings.max_rows).run(reading.query, proofs)
        if trial.response is None:
            return Conclusion(reading, None, 0, [*warnings, f"the reading could not be run: {trial.refusal}"])
        return Conclusion(replace(reading, query=trial.query), trial.response, confidence, warnings, own.void)

    def so_far(self) -> Conclusion:
        return Conclusion(warnings=["time ran out before the follow-up was answered"])

    async def chosen(self, number: int, confidence: float) -> Conclusion:
        return await self._settle(await self.inner.chosen(list(self._offered)[number], confidence), 1)

    async def walked(self, walk: Walk, target: Target, confidence: float) -> Conclusion:
        return await self._settle(await self.inner.walked(walk, target, confidence), self.ceiling)

    async def conclude(self, walk: Walk, verdicts: Mapping[Target, Verdict], familiar: bool) -> Conclusion:
        return await self._settle(await self.inner.conclude(walk, verdicts, familiar), self.ceiling)
