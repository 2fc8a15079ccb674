"""The constants that a question may hold: names, values, numbers, units and periods."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from explorer_service.reading.catalog import Catalog, Field, Item, Kind
from jev_graph import Node, Seed, Step, Value
from jev_graph.v1.graph_pb2 import ValueMention
from jev_graph.v1.query_pb2 import Query
from service_runtime.language.amounts import find_amounts
from service_runtime.language.calendar import Period
from service_runtime.language.numbers import Number
from service_runtime.language.periods import Calendar, find_periods
from service_runtime.language.text import Token, signs_after, words
from service_runtime.language.units import find_units

_QUOTED = re.compile(r"""["“《「]([^"“”》」]+)["”》」]|(?<!\w)['‘]((?:[^'‘’]|(?<=\w)['’](?=\w))+)['’](?!\w)""")
# Of the nodes that one span may name, those this close to the best are all meant.
_AS_GOOD = 0.97
# A match with this score differs at most in case, and one under that shares only a word or two.
_EXACT, _WEAK = 0.95, 0.5


class Match(NamedTuple):
    """What a literal may be, of one field or kind: stored values, or for a kind, seeds or else names."""

    score: float
    values: tuple[Value, ...] = ()
    seeds: tuple[Seed, ...] = ()


@dataclass(eq=False)
class Literal:
    """Some of the question's `words`, and what they may be.

    It has no words if it is a value that the question may mean without spelling it, or is `inherited` from the
    previous reading. With `rows`, it is that reading's answers. A `unit` with no number is one to answer in.
    """

    text: str
    words: range = range(0)
    number: Number | None = None
    unit: str = ""
    period: Period | None = None
    matches: dict[Item, Match] = field(default_factory=dict)
    # The steps that lead on from its nodes, where they are known.
    steps: set[Step] = field(default_factory=set)
    inherited: bool = False
    rows: Query | None = None

    @property
    def guessed(self) -> bool:
        return not (self.words or self.inherited)

    @property
    def is_text(self) -> bool:
        return not (self.matches or self.number or self.period or self.unit)

    @property
    def score(self) -> float:
        return max((match.score for match in self.matches.values()), default=0)

    def seeds(self, item: Item) -> Sequence[Seed]:
        return self.matches[item].seeds if item in self.matches else ()


@dataclass(frozen=True)
class Mentions:
    """What the graph service found in a question. `nodes` and `steps` are by id, for the best seeds."""

    seeds: Sequence[Seed] = ()
    nodes: Mapping[str, Node] = field(default_factory=dict)
    steps: Mapping[str, Iterable[Step]] = field(default_factory=dict)
    values: Sequence[ValueMention] = ()


def words_in(tokens: Sequence[Token], start: int, end: int) -> range:
    inside = [number for number, token in enumerate(tokens) if token.start < end and start < token.end]
    return range(inside[0], inside[-1] + 1) if inside else range(0)


def typed_text(question: str, tokens: Sequence[Token], span: range) -> str:
    """The words as they were typed, with any signs that quotes around them take in."""
    for quoted in _QUOTED.finditer(question):
        if words_in(tokens, *quoted.span()) == span:
            # A sentence's own punctuation is often put inside the quotes.
            return quoted[quoted.lastindex or 0].rstrip(".,?")
    end = tokens[span[-1]].end
    return question[tokens[span[0]].start : end] + signs_after(question, end)


class _Spans:
    def __init__(self, question: str, tokens: Sequence[Token]) -> None:
        self._question, self._tokens = question, tokens
        self.found: dict[range, Literal] = {}

    def at(self, start: int, end: int) -> Literal:
        """The literal of these characters. With no word among them, it is not kept."""
        literal = Literal(
            self._question[start:end] + signs_after(self._question, end), words_in(self._tokens, start, end)
        )
        return self.found.setdefault(literal.words, literal) if literal.words else literal


def find_literals(
    question: str, tokens: Sequence[Token], mentions: Mentions, catalog: Catalog, calendar: Calendar
) -> list[Literal]:
    """In the order of the question."""
    spans, periods = _Spans(question, tokens), find_periods(question, calendar)
    for start, end, period in periods:
        spans.at(start, end).period = period
    days = [(start, end) for start, end, period in periods if period.unit == "day" and not period.moment]
    numbers = [each for each in find_amounts(question) if not any(a <= each.start and each.end <= b for a, b in days)]
    for number in numbers:
        spans.at(number.start, number.end).number = number
    taken = [*(each[:2] for each in numbers), *(each[:2] for each in periods)]
    for start, end, symbol in find_units(question):
        if not any(first <= start and end <= last for first, last in taken):
            spans.at(start, end).unit = symbol
    for value in mentions.values:
        _add_value(spans.at(value.start, value.end), value, catalog)
    for seed in mentions.seeds:
        if node := mentions.nodes.get(seed.node_id):
            _add_seed(spans.at(seed.start, seed.end), seed, node, mentions, catalog)
    found = [each for each in spans.found.values() if not each.is_text]
    whole = (each for each in found if not any(_is_a_scrap_of(each, other) for other in found))
    return sorted(whole, key=lambda each: (each.words.start, each.words.stop))


def _is_a_scrap_of(part: Literal, whole: Literal) -> bool:
    """Whether it only happens to match something, as the day of a date may, or one word of an exact value."""
    if part.number or part.period or part.unit or not set(part.words) < set(whole.words):
        return False
    return bool(whole.period and whole.period.unit == "day") or (whole.score >= _EXACT and part.score < _WEAK)


def _add_value(literal: Literal, value: ValueMention, catalog: Catalog) -> None:
    holder = catalog.relations.get(value.relation) if value.relation else catalog.kinds.get(value.label)
    if holder and (held := catalog.fields[holder].get(value.key)):
        is_whole_name = isinstance(holder, Kind) and catalog.name_fields(holder) == [held]
        for item in (held, holder) if is_whole_name else (held,):
            match = literal.matches.setdefault(item, Match(value.score))
            literal.matches[item] = match._replace(values=(*match.values, value.value))


def _add_seed(literal: Literal, seed: Seed, node: Node, mentions: Mentions, catalog: Catalog) -> None:
    held = {item: match for item, match in literal.matches.items() if isinstance(item, Field)}
    for kind in filter(None, map(catalog.kinds.get, node.labels or [""])):
        # A lookup gives only some of the nodes that hold a value, and a test of the value gives them all.
        if seed.match != "name" and any(each.holder is kind and not each.unique for each in held):
            continue
        is_a_scrap = seed.match != "name" and 2 * len(literal.words) < len(words(seed.name))
        if is_a_scrap and held and not any(each.holder is kind for each in held):
            continue
        # The whole value of a key that tells nodes apart, such as a code, is as good as a name.
        for each, match in held.items() if seed.match == "text" else ():
            if each.holder is kind and match.score >= 1 and node.properties.get(each.name) in match.values:
                seed = replace(seed, match="name", score=match.score)
        for item in dict.fromkeys((kind, catalog.anything)):
            seeds = literal.seeds(item) or (seed,)
            if seed.score >= _AS_GOOD * seeds[0].score or seed.name.casefold() == seeds[0].name.casefold():
                literal.matches[item] = Match(seeds[0].score, (), tuple(dict.fromkeys((*seeds, seed))))
                literal.steps.update(mentions.steps.get(seed.node_id, ()))
