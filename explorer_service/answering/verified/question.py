"""A question's words, and the constants that runs of them may be."""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Protocol

from explorer_service.answering.verified.constants import Constant, Edits
from explorer_service.answering.verified.spelling import covered, words_of
from explorer_service.reading.linking.literals import Mentions
from jev_graph import Seed
from jev_graph.v1.graph_pb2 import ValueMention
from jev_graph.v1.query_pb2 import Query
from service_runtime.language.amounts import find_amounts
from service_runtime.language.calendar import Period
from service_runtime.language.numbers import Number
from service_runtime.language.periods import Calendar, find_periods

_QUOTED = re.compile(r"""["“「]([^"“”「」]+)["”」]|(?<!\w)['‘]([^'‘’]+)['’](?!\w)""")
# "In 2023" and "last year" fill one place.
_BEFORE_A_PERIOD = frozenset("in on during 在".split())


class Question:
    """Each of its tables is by the places of some words."""

    def __init__(self, text: str, mentions: Mentions, calendar: Calendar) -> None:
        self.text, self.nodes, self.calendar = text, mentions.nodes, calendar
        self.words = words = words_of(text)
        self.numbers: dict[range, Number] = {covered(words, *each[:2]): each for each in find_amounts(text)}
        self.quoted = {covered(words, *each.span()): each[each.lastindex or 0] for each in _QUOTED.finditer(text)}
        self.periods: dict[range, Period] = {}
        for start, end, period in find_periods(text, calendar):
            span = covered(words, start, end)
            is_led = span.start and words[span.start - 1].text in _BEFORE_A_PERIOD
            self.periods[range(span.start - bool(is_led), span.stop)] = period
        self.values: defaultdict[range, list[ValueMention]] = defaultdict(list)
        for value in mentions.values:
            self.values[covered(words, value.start, value.end)].append(value)
        self.seeds: defaultdict[range, list[Seed]] = defaultdict(list)
        for seed in mentions.seeds:
            if seed.match in ("name", "partial", "given", "text") and seed.node_id in self.nodes:
                self.seeds[covered(words, seed.start, seed.end)].append(seed)

    def typed(self, span: range) -> str:
        return self.text[self.words[span[0]].start : self.words[span[-1]].end]

    def before(self, span: range, count: int = 1) -> set[str]:
        return {word.text for word in self.words[max(span.start - count, 0) : span.start]}

    @property
    def names(self) -> list[range]:
        """The words that are a whole name, or a value."""
        whole = [span for span, seeds in self.seeds.items() if any(s.match in ("name", "given") for s in seeds)]
        return [span for span in (*whole, *self.values) if span]

    @property
    def constants(self) -> list[range]:
        """All the runs of words that could fill a slot."""
        spans = *self.numbers, *self.periods, *self.quoted, *self.values, *self.seeds
        return [span for span in dict.fromkeys(spans) if span]


@dataclass
class Filling:
    """What some words put into a slot. With no `edits`, the slot keeps its constants.

    `seeds` are the nodes that the words were taken for, and each of `checks` must give a yes. One that is
    not `sure` is only offered.
    """

    words: range
    edits: Edits = field(default_factory=dict)
    seeds: tuple[Seed, ...] = ()
    checks: tuple[Query, ...] = ()
    sure: bool = True


class Slot(Protocol):
    """Words of a verified question that are a parameter, with the constants of its query that stand for them."""

    @property
    def words(self) -> range: ...

    @property
    def constants(self) -> list[Constant]: ...

    def fill(self, asked: Question, span: range) -> Filling | None:
        """None unless those words are a constant that can be placed exactly."""
