"""Answers a question from the verified ones that it fits, or offers them where it only resembles one."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

from explorer_service.answering.doubting import namesakes
from explorer_service.answering.doubting.aspects import Pin, bad_choice, digest, read_pin
from explorer_service.answering.trials import Trial, Trials, first_proofs, result_of, uncut
from explorer_service.answering.verified.following import followed, last_question, trace_of
from explorer_service.answering.verified.index import Index
from explorer_service.answering.verified.names import NameSlot
from explorer_service.answering.verified.question import Question
from explorer_service.answering.verified.template import Fit
from explorer_service.reading.linking.links import MOST_WORDS
from explorer_service.reading.linking.literals import Literal, words_in
from explorer_service.reading.wording.forms import Wording, sentence
from explorer_service.walk.deciding.decision import Target
from explorer_service.walk.graph import Graph, Start
from explorer_service.walk.inquiry import Conclusion, Inquiry, Settled, Standing
from explorer_service.walk.plan import Plan
from explorer_service.walk.result.ranking import Verdict
from explorer_service.walk.seeding import MATCHES
from explorer_service.walk.walk import Walk
from jev_graph import Doubt, Option, Reading, Span
from jev_graph._shared.wire import read_value
from jev_graph.v1.query_pb2 import Query
from service_runtime.language.periods import Calendar
from service_runtime.language.spelling import quote
from service_runtime.language.text import tokenize

# The start of each choice that takes a verified question, and the choice that takes none.
TAUGHT = "taught:"
_UNTAUGHT = f"{TAUGHT}none"
_MOST_RIVALS = 3


def _choice(fit: Fit) -> str:
    return TAUGHT + digest(fit.template.lesson.question)


def _rows(trial: Trial) -> object:
    return result_of(trial.response.table) if trial.response else trial


class Teacher:
    """For one question. `is_word` tells a word from a slip of typing."""

    def __init__(
        self, plan: Plan, start: Start, graph: Graph, index: Index, wording: Wording, is_word: Callable[[str], bool]
    ) -> None:
        self._plan, self._start, self._graph, self._index = plan, start, graph, index
        self._wording, self._is_word = wording, is_word
        self._asked = Question(plan.question, start.mentions, Calendar(plan.now, wording.catalog.fiscal_start))
        self._tokens = tokenize(plan.question)
        self._trials = Trials(graph, plan.settings.max_rows)
        self._picked = [each for each in plan.choices if each.startswith(TAUGHT)]
        self._pins = [read_pin(each, len(self._tokens)) for each in plan.choices if each not in self._picked]
        self._names = {node.id: node.name for node in start.mentions.nodes.values()}
        self._fits: list[Fit] = []

    @property
    def _is_declined(self) -> bool:
        """Whether the choices are about the reader's own readings."""
        return self._picked[-1:] == [_UNTAUGHT] or not (self._picked or all(pin.node for pin in self._pins))

    async def _usable(self, fit: Fit | None) -> list[Fit]:
        if not (fit and (query := fit.query()) and self._lists_what_is_wanted(query)):
            return []
        for check in (check for filling in fit.fillings for check in filling.checks):
            response = (await self._trials.run(check, patient=True)).response
            if not (response and read_value(response.table.rows[0].cells[0].value)):
                return []
        return [fit]

    def _lists_what_is_wanted(self, query: Query) -> bool:
        wanted, first = self._plan.filter.answer_labels, query.columns[0].value.variable if query.columns else ""
        return not wanted or any(node.name == first and {*node.labels} & {*wanted} for node in query.match.nodes)

    async def answer(self) -> Settled | None:
        """If a verified question wins, or was picked."""
        if self._is_declined:
            return None
        self._fits = await self._fitting(self._asked) or await self._following()
        if self._picked:
            if not (fits := [fit for fit in await self._offers() if _choice(fit) == self._picked[-1]]):
                raise bad_choice(self._picked[-1])
        else:
            winners = [fit for fit in self._fits if fit.wins]
            fits = [fit for fit in winners if fit.changes == min(each.changes for each in winners)]
        return await self._settled(fits[: 1 + _MOST_RIVALS]) if fits else None

    async def _fitting(self, asked: Question) -> list[Fit]:
        fits: list[Fit] = []
        for number in self._index.alike(asked):
            template = await self._index.template(number, self._graph, asked)
            fits += await self._usable(template.fit(asked, self._is_word))
            if any(fit.wins and not fit.changes for fit in fits):
                break
        return fits

    async def _following(self) -> list[Fit]:
        previous = self._plan.previous
        if not (previous and (text := last_question(previous.trace, self._asked))):
            return []
        mentions = (await self._graph.start(text, MATCHES, reading=True)).mentions
        self._names |= {node.id: node.name for node in mentions.nodes.values()}
        last = Question(text, mentions, self._asked.calendar)
        fit = next((each for each in await self._fitting(last) if each.query() == uncut(previous.query)), None)
        return await self._usable(fit and followed(fit, last, self._asked))

    async def _offers(self, close: bool = False) -> list[Fit]:
        offers = {_choice(fit): fit for fit in self._fits}
        for number in self._index.near(self._asked, close):
            template = await self._index.template(number, self._graph, self._asked)
            offers = {_choice(fit): fit for fit in await self._usable(template.paraphrase(self._asked))} | offers
        return sorted(offers.values(), key=lambda fit: not fit.close)

    async def _run(self, fit: Fit, proved: bool = False) -> Trial:
        query = fit.query() or Query()
        proofs = first_proofs(query, self._plan.settings.max_nodes) if proved else 0
        return await self._trials.run(query, proofs, patient=True)

    def _reading(self, fit: Fit, query: Query, score: float) -> Reading:
        names = {**fit.template.names, **self._names}
        text = self._wording.say("taught", sentence(fit.query() or query, names), quote(fit.template.lesson.question))
        return Reading(text, query, score, trace_of(fit.whole_question or self._plan.question))

    def _token_span(self, span: range) -> range:
        words = self._asked.words
        return words_in(self._tokens, words[span[0]].start, words[span[-1]].end) if span else span

    def _narrowed(self, fit: Fit, place: int, node: str) -> Fit | None:
        """With only the node of that digest in one of its slots."""
        slot, filling = fit.template.slots[place], fit.fillings[place]
        seeds = [seed for seed in filling.seeds if digest(seed.node_id) == node]
        narrowed = slot.of_nodes(self._asked, filling.words, seeds) if seeds and isinstance(slot, NameSlot) else None
        return fit.refilled(place, narrowed) if narrowed else None

    def _pinned(self, fit: Fit) -> Fit | None:
        places = {self._token_span(filling.words): place for place, filling in enumerate(fit.fillings)}
        for pin in (pin for pin in self._pins if pin.node):
            if pin.words not in places:
                return None
            if pin.node != "all":
                if not (narrowed := self._narrowed(fit, places[pin.words], pin.node)):
                    return None
                fit = narrowed
        return fit

    async def _which_nodes(self, fit: Fit, trial: Trial) -> list[Doubt]:
        """A doubt for each name of several nodes, unless the answer is the same for each of them."""
        doubts, settled = [], {pin.words for pin in self._pins}
        for place, filling in enumerate(fit.fillings):
            seeds, words = filling.seeds, self._token_span(filling.words)
            are_twins = len({s.name.casefold() for s in seeds}) == 1 and len({s.name for s in seeds}) == len(seeds)
            for seed in () if not seeds[1:] or are_twins or words in settled else seeds:
                one = self._narrowed(fit, place, digest(seed.node_id))
                if not one or _rows(await self._run(one)) != _rows(trial):
                    text, start = self._asked.typed(filling.words), self._asked.words[filling.words[0]].start
                    options = namesakes.options(Literal(text, words), seeds, self._start.mentions, self._wording)
                    doubts.append(Doubt(text, start, start + len(text), tuple(options)))
                    break
        return doubts

    def _assumptions(self, fit: Fit) -> list[str]:
        say, found = self._wording.say, []
        for filling in (each for each in fit.fillings if each.seeds):
            said = quote(self._asked.typed(filling.words))
            if filling.seeds[0].match == "partial":
                found.append(
                    say("took", said, self._wording.some([*dict.fromkeys(quote(s.name) for s in filling.seeds)]))
                )
            found += [say("merged", said, len(filling.seeds))] * bool(filling.seeds[1:])
        return found

    def _doubt(self, fits: Sequence[Fit], *others: Option) -> Doubt:
        options = (Option(_choice(fit), self._reading(fit, fit.query() or Query(), 0).text) for fit in fits)
        return Doubt(self._plan.question, 0, len(self._plan.question), (*options, *others))

    async def _settled(self, fits: Sequence[Fit]) -> Settled | None:
        if not (fits := [*filter(None, map(self._pinned, fits))]):
            return None
        fit, *rivals = fits
        trial = await self._run(fit, proved=True)
        reading, warnings = self._reading(fit, trial.query, 1.0), self._assumptions(fit)
        if not trial.response:
            warnings.append(self._wording.say("not run", trial.refusal))
            return Settled([reading], Conclusion(replace(reading, score=0), None, 0, warnings))
        others = [
            each for each in rivals if each.query() != fit.query() and _rows(await self._run(each)) != _rows(trial)
        ]
        doubts = [self._doubt([fit, *others])] if others else await self._which_nodes(fit, trial)
        question, count = self._plan.question, len(self._tokens)
        spans = [Span(question, 0, len(question), reading.text, Pin(range(count), asks=True).id)] * (
            count <= MOST_WORDS
        )
        asked = doubts if self._plan.min_confidence else ()
        return Settled([reading], Conclusion(reading, trial.response, 1.0, warnings, False, bool(doubts), asked, spans))

    async def offer(self) -> Settled | None:
        """For a question that nothing else could read."""
        if self._is_declined or not (offers := await self._offers()):
            return None
        reading = self._reading(offers[0], offers[0].query() or Query(), 0.0)
        return Settled([reading], Conclusion(reading, withheld=True, doubts=[self._doubt(offers)]))

    async def review(self, conclusion: Conclusion) -> Conclusion:
        """Adds a doubt to one that is unsure, or that a question taught in nearly the same words contradicts."""
        least = self._plan.min_confidence
        if self._plan.choices or not (least and conclusion.reading):
            return conclusion
        is_sure = conclusion.passes(least)
        offers = [fit for fit in await self._offers(is_sure) if fit.close or not is_sure]
        own = result_of(conclusion.response.table) if conclusion.response else conclusion
        if not offers or (is_sure and own in [_rows(await self._run(fit)) for fit in offers]):
            return conclusion
        doubt = self._doubt(offers, *[Option(_UNTAUGHT, conclusion.reading.text)] * is_sure)
        return replace(conclusion, withheld=conclusion.withheld or is_sure, doubts=[doubt, *conclusion.doubts])


@dataclass
class Reviewed:
    """The reader's inquiry, with what was taught as one more option."""

    inquiry: Inquiry
    teacher: Teacher

    @property
    def readings(self) -> Sequence[Reading]:
        return self.inquiry.readings

    async def read_again(self, walk: Walk, standing: Standing) -> Sequence[Doubt] | None:
        return await self.inquiry.read_again(walk, standing)

    def pick(self, option_ids: Sequence[str]) -> None:
        self.inquiry.pick(option_ids)

    def so_far(self) -> Conclusion:
        return self.inquiry.so_far()

    async def chosen(self, number: int, confidence: float, by_person: bool = False) -> Conclusion:
        conclusion = await self.inquiry.chosen(number, confidence, by_person)
        return conclusion if by_person else await self.teacher.review(conclusion)

    async def walked(self, walk: Walk, target: Target, confidence: float) -> Conclusion:
        return await self.teacher.review(await self.inquiry.walked(walk, target, confidence))

    async def conclude(self, walk: Walk, verdicts: Mapping[Target, Verdict], fitted: bool) -> Conclusion:
        return await self.teacher.review(await self.inquiry.conclude(walk, verdicts, fitted))
