"""A verified question as words and slots, and the ways that another question fits it."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import cache

from explorer_service.answering.verified.constants import (
    Constant,
    Edit,
    Edits,
    constants_of,
    fix_now,
    has_now,
    put,
    rename_columns,
)
from explorer_service.answering.verified.dates import DateSlot, date_slots, dated, moved_today
from explorer_service.answering.verified.names import name_slots
from explorer_service.answering.verified.numbers import number_slot
from explorer_service.answering.verified.question import Filling, Question, Slot
from explorer_service.answering.verified.spelling import Word, is_slip
from explorer_service.reading.catalog import Catalog
from explorer_service.reading.linking.literals import Mentions
from jev_graph._shared.wire import parts
from jev_graph.v1.graph_pb2 import VerifiedQuestion
from jev_graph.v1.query_pb2 import Query, Variable
from service_runtime.language.periods import Calendar, find_periods
from service_runtime.language.text import FUNCTION_WORDS

_MOST_SLOT_WORDS = 24
# So much later, every period that depends on the present is another.
_LATER = timedelta(days=3_700)
_PRESENT = frozenset("now 现 在 目 前".split())
# Function words that a paraphrase must keep.
_TELLING = frozenset(
    "all also and both but by each how many much no not or than when where who why 不 没 每 和".split()
)
_NEGATING = frozenset("no not never none without except excluding non neither nor cannot 不 没 未 无 非 除".split())
_LEAST_SHARED = 0.5


def _overlap(one: range, other: range) -> bool:
    return one.start < other.stop and other.start < one.stop


def telling(words: Sequence[Word]) -> list[str]:
    return [word.base for word in words if word.text not in FUNCTION_WORDS or word.text in _TELLING]


@dataclass
class Fit:
    """`fillings` are by slot. A `paraphrase` that is `close` differs only in words such as "of" and "show me"."""

    template: "Template"
    fillings: list[Filling]
    paraphrase: bool = False
    close: bool = False
    # Of a follow-up: the question that it stands for.
    whole_question: str = ""

    @property
    def wins(self) -> bool:
        return not self.paraphrase and all(each.sure for each in self.fillings)

    @property
    def changes(self) -> int:
        return sum(bool(each.edits) for each in self.fillings)

    def refilled(self, place: int, filling: Filling) -> "Fit":
        return replace(self, fillings=[*self.fillings[:place], filling, *self.fillings[place + 1 :]])

    def query(self) -> Query | None:
        return self.template.query(self.fillings)


class Template:
    """`mentions` are what the graph finds in the verified question, and `now` is when the other is asked."""

    def __init__(self, lesson: VerifiedQuestion, mentions: Mentions, catalog: Catalog, now: datetime) -> None:
        self.lesson, self._catalog, self._now = lesson, catalog, now
        then = datetime.fromisoformat(lesson.now).replace(tzinfo=None) if lesson.now else now
        self.taught = taught = Question(lesson.question, mentions, Calendar(then, catalog.fiscal_start))
        self._constants = list(constants_of(lesson.query, catalog))
        self.slots: list[Slot] = []
        for named in name_slots(taught, [each for each in self._constants if not dated(each)], catalog):
            if self._is_free(named.words):
                self.slots.append(named)
        spans = [span for span in taught.periods if span and self._is_free(span)]
        periods = list(date_slots(taught, spans, self._unclaimed()))
        self.slots += periods
        self._today = moved_today(self._unclaimed(), then, now) if lesson.now else {}
        dates = [each for each in self._unclaimed() if dated(each)]
        for period in periods:
            period.frozen = any(each not in self._today for each in dates)
        numbers = [each for each in self._unclaimed() if each not in dates and each not in self._today]
        spelt = [span for span in taught.numbers if span and self._is_free(span)]
        figures = [number_slot(taught, span, numbers, catalog) for span in spelt]
        self.slots += figures
        # The 30 of "in their 20s" follows from the 20.
        bounded = {(each.labels, each.about) for each in self._unclaimed() if each.test and each in numbers}
        for figure in figures:
            if any((each.labels, each.about) in bounded for each in figure.constants):
                figure.constants = []
        self.slots.sort(key=lambda slot: slot.words.start)
        self._is_stale = any(self._is_outdated(span, periods) for span in spans)

    def _is_free(self, span: range) -> bool:
        return not any(_overlap(span, slot.words) for slot in self.slots)

    def _unclaimed(self) -> list[Constant]:
        claimed = {each for slot in self.slots for each in slot.constants}
        return [each for each in self._constants if each not in claimed]

    def _is_outdated(self, span: range, placed: Sequence[DateSlot]) -> bool:
        """Whether a period such as "last month" has moved on, and the query may hold the old one where it cannot."""
        taught, own = self.taught, next((slot for slot in placed if slot.words == span), None)
        if own and (self.lesson.now or not own.dates):
            return False
        later = taught.calendar._replace(now=self._now if self.lesson.now else self._now + _LATER)
        period = taught.periods[span]
        if any(each.period[:2] == period[:2] for each in find_periods(taught.text, later)):
            return False
        tested = [each for each in self._unclaimed() if each.test and each not in self._today]
        recurs = period.month or period.weekdays or {word.text for word in self._words(span)} <= _PRESENT
        if recurs:
            return bool(own) or any(map(dated, tested))
        return bool(own) or (bool(tested) and not has_now(self.lesson.query))

    def _words(self, span: range) -> Sequence[Word]:
        return self.taught.words[span.start : span.stop]

    def fit(self, asked: Question, is_word: Callable[[str], bool]) -> Fit | None:
        """`is_word` tells a word from a slip of typing."""
        slots, taught = {slot.words.start: slot for slot in self.slots}, self.taught.words
        named = {place for span in asked.names for place in span}

        def same(place: int, meant: Word) -> bool:
            typed = asked.words[place]
            if typed.base == meant.base:
                return typed.text == meant.text or not (place in named and asked.text[typed.start].isupper() and place)
            return place not in named and is_slip(typed.text, meant.text) and not is_word(typed.text)

        @cache
        def rest(first: int, place: int) -> tuple[Filling, ...] | None:
            while first < len(taught) and first not in slots:
                if place == len(asked.words) or not same(place, taught[first]):
                    return None
                first, place = first + 1, place + 1
            if first == len(taught):
                return () if place == len(asked.words) else None
            slot = slots[first]
            for stop in range(min(len(asked.words), place + max(_MOST_SLOT_WORDS, len(slot.words))), place, -1):
                others = rest(slot.words.stop, stop)
                if others is not None and (filling := slot.fill(asked, range(place, stop))):
                    return filling, *others
            return None

        fillings = None if self._is_stale else rest(0, 0)
        return None if fillings is None else Fit(self, list(fillings), close=True)

    def paraphrase(self, asked: Question) -> Fit | None:
        """Its constants fill the slots in their order, it has no others, and it shares most of the telling words."""
        fillings: list[Filling] = []
        for slot in self.slots:
            spelt = (range(first, first + len(slot.words)) for first in range(len(asked.words) - len(slot.words) + 1))
            spans = sorted({*asked.constants, *spelt}, key=lambda span: (span.start, -len(span)))
            free = (span for span in spans if not any(_overlap(span, each.words) for each in fillings))
            found = (slot.fill(asked, span) for span in free)
            if not (filling := next((each for each in found if each and each.sure), None)):
                return None
            fillings.append(filling)
        theirs = list(_outside(asked, [each.words for each in fillings]))
        ours = list(_outside(self.taught, [slot.words for slot in self.slots]))
        added = {place for place, word in theirs if word.base not in {each.base for _, each in ours}}
        if self._is_stale or any(added.intersection(span) for span in (*asked.names, *asked.numbers, *asked.periods)):
            return None
        one, other = (telling([word for _, word in side]) for side in (theirs, ours))
        negations = [sum(word.text in _NEGATING for _, word in side) for side in (theirs, ours)]
        negated = any(
            f"{prefix}{word}" in {*one} ^ {*other} for word in (*one, *other) for prefix in ("un", "in", "non")
        )
        shared = len({*one} & {*other}) / max(len({*one}), len({*other}), 1)
        if negated or negations[0] != negations[1] or shared < _LEAST_SHARED:
            return None
        return Fit(self, fillings, paraphrase=True, close=one == other)

    def query(self, fillings: Sequence[Filling]) -> Query | None:
        """None if two slots share a constant, and want it to be different things."""
        wanted: dict[Constant, Edit | None] = {}
        for slot, filling in zip(self.slots, fillings, strict=True):
            for constant in slot.constants:
                if wanted.setdefault(constant, filling.edits.get(constant)) != filling.edits.get(constant):
                    return None
        edits: Edits = self._today | {constant: edit for constant, edit in wanted.items() if edit}
        query = Query()
        query.CopyFrom(self.lesson.query)
        for old, copy in zip(self._constants, list(constants_of(query, self._catalog)), strict=True):
            if old in edits:
                put(copy, edits[old])
        for node in (part for part in parts(query) if isinstance(part, Variable)):
            node.ids[:] = list(dict.fromkeys(node.ids))
        rename_columns(query, edits)
        fix_now(query, self._now)
        return query

    @property
    def names(self) -> Mapping[str, str]:
        return {node.id: node.name for node in self.taught.nodes.values()}


def _outside(question: Question, spans: Sequence[range]) -> Iterator[tuple[int, Word]]:
    return ((place, word) for place, word in enumerate(question.words) if not any(place in span for span in spans))
