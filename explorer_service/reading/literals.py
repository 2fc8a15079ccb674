"""The spans of a question that may stand for a constant: names, values, numbers, dates and other words."""

import re
from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby

from explorer_service.reading.catalog import Catalog, Field, Kind
from explorer_service.reading.quantities import Date, dates, numbers
from jev_graph import Node, Seed, Step, Value
from jev_graph.v1.graph_pb2 import ValueMention
from service_runtime.text import FUNCTION_WORDS, Token, name_key, signs_after, stem, words

_QUOTED = re.compile(r"""["“]([^"“”]+)["”]|(?<!\w)['‘]((?:[^'‘’]|(?<=\w)['’](?=\w))+)['’](?!\w)""")
# Words that punctuation joins, as in an address, a code or a time.
_JOINED = re.compile(r"[\w+(]*\w(?:[^\w\s,;'’\"]+\w+)+")
# Of the nodes that one span may name, those this close to the best are all meant.
_AS_GOOD = 0.97
_IN_A_NAME = (" ", ". ", "-", " of ")
_ABBREVIATED = re.compile(r"\b(?:[A-Z]|Mrs?|Ms|Dr|Prof|St)\.$")
# These stand before a surname without being part of the name.
TITLES = frozenset("professor prof doctor sir dame lady lord miss captain president senator judge saint st".split())


@dataclass(eq=False)
class Literal:
    """The question's words `first` to `last`, and what they may be. `values` and `nodes` come with a score."""

    first: int
    last: int
    text: str
    number: int | float | None = None
    date: Date | None = None
    quoted: bool = False
    proper: bool = False
    values: dict[Field, tuple[float, list[Value]]] = field(default_factory=dict)
    nodes: dict[Kind, tuple[float, list[Seed]]] = field(default_factory=dict)
    # The steps that lead on from those nodes, where they are known.
    steps: set[Step] = field(default_factory=set)
    # For a field of few values, the one that the words seem to mean without spelling it.
    guesses: dict[Field, Value] = field(default_factory=dict)
    # The fields whose values are things of its sort.
    kindred: set[Field] = field(default_factory=set)

    @property
    def words(self) -> range:
        return range(self.first, self.last + 1)

    @property
    def linked(self) -> bool:
        return bool(self.values or self.nodes)

    @property
    def marked(self) -> bool:
        """Whether the way it is written says that it is a constant."""
        return self.quoted or self.proper or any(character.isdigit() for character in self.text)


@dataclass(frozen=True)
class Mentions:
    """What the graph service found in a question. `nodes` and `steps` are by id, for the best seeds."""

    seeds: Sequence[Seed] = ()
    nodes: Mapping[str, Node] = field(default_factory=dict)
    steps: Mapping[str, Iterable[Step]] = field(default_factory=dict)
    values: Sequence[ValueMention] = ()


class _Spans:
    def __init__(self, question: str, tokens: Sequence[Token]) -> None:
        self._question, self._tokens = question, tokens
        self.found: dict[tuple[int, int], Literal] = {}

    def at(self, start: int, end: int) -> Literal:
        """The literal of these characters. With no word among them, it is not kept."""
        inside = [number for number, token in enumerate(self._tokens) if token.start < end and start < token.end]
        if not inside:
            return Literal(0, 0, "")
        end += len(signs_after(self._question, end))
        return self.found.setdefault((inside[0], inside[-1]), Literal(inside[0], inside[-1], self._question[start:end]))


def find_literals(
    question: str, tokens: Sequence[Token], mentions: Mentions, catalog: Catalog, terms: Container[str]
) -> list[Literal]:
    """`terms` are the stems of the schema's words."""
    spans = _Spans(question, tokens)
    for quoted in _QUOTED.finditer(question):
        start, text = quoted.start(quoted.lastindex or 0), quoted[quoted.lastindex or 0]
        # A sentence's own punctuation is often put inside the quotes.
        spans.at(start, start + len(text.rstrip(".,?"))).quoted = True
    for joined in _JOINED.finditer(question):
        spans.at(*joined.span())
    dated = list(dates(question))
    for start, end, date in dated:
        spans.at(start, end).date = date
    for start, end, number in numbers(question):
        if not any(first <= start and end <= last for first, last, date in dated if date.day or not date.month):
            spans.at(start, end).number = number
    for start, end in _capitalised_runs(question, tokens):
        spans.at(start, end).proper = True
    for value in mentions.values:
        holder = catalog.edges.get(value.relation) if value.relation else catalog.kinds.get(value.label)
        if holder and (held := catalog.fields[holder].get(value.key)):
            _, spellings = spans.at(value.start, value.end).values.setdefault(held, (value.score, []))
            spellings.append(value.value)
    whole: list[ValueMention | Seed] = [*mentions.values, *(seed for seed in mentions.seeds if seed.match != "partial")]
    strangers = [
        token
        for token in tokens
        if (_capitalised(question, token) or token.word.isdigit())
        and not (token.word in FUNCTION_WORDS or token.word in TITLES or stem(token.word) in terms)
        and not any(each.start <= token.start < each.end for each in whole)
    ]
    for seed in mentions.seeds:
        if other := _other_name(question, seed, strangers):
            spans.at(*other).proper = True
        elif node := mentions.nodes.get(seed.node_id):
            _name(spans.at(seed.start, seed.end), seed, node, mentions, catalog)
    codes = [each for each in spans.found.values() if each.values and _JOINED.fullmatch(each.text) and each.marked]
    for code in (code for code in codes if code.first < code.last):
        for part in [span for span, each in spans.found.items() if each is not code and each.first in code.words]:
            if part[1] <= code.last:
                del spans.found[part]
    whole_words = (each for each in spans.found.values() if each.quoted or each.date or each in codes)
    named = {word for literal in whole_words for word in literal.words}
    for number, token in enumerate(tokens):
        if number not in named and token.word not in FUNCTION_WORDS:
            spans.at(token.start, token.end)
    return [spans.found[span] for span in sorted(spans.found)]


def _other_name(question: str, seed: Seed, strangers: Iterable[Token]) -> tuple[int, int] | None:
    """Where the question has a name that only shares a part with the seed's: another first name, or another number."""
    if seed.match != "partial":
        return None
    named = name_key(seed.name).split()
    # A whole name that is misspelt is still that name, unless it is a single word of a longer one.
    if len(words(seed.mention)) >= len(named) and (len(named) > 1 or seed.mention.islower()):
        return None
    for token in (token for token in strangers if token.word not in named):
        if token.word.isdigit() and not any(word.isdigit() for word in named):
            continue
        if question[token.end : seed.start] in (" ", ". ") or question[seed.end : token.start] in _IN_A_NAME:
            return min(token.start, seed.start), max(token.end, seed.end)
    return None


def _name(literal: Literal, seed: Seed, node: Node, mentions: Mentions, catalog: Catalog) -> None:
    for kind in filter(None, map(catalog.kinds.get, node.labels or [""])):
        # A lookup gives only some of the nodes that hold a value, and a test of the value gives them all.
        if seed.match != "name" and any(held.holder is kind and not held.unique for held in literal.values):
            continue
        if seed.match != "name" and literal.values and 2 * len(literal.words) < len(words(seed.name)):
            continue
        # The whole value of a key that tells nodes apart, such as a code, is as good as a name.
        for held, (score, spellings) in literal.values.items() if seed.match == "text" else ():
            if held.holder is kind and held.unique and score >= 1 and node.properties.get(held.name) in spellings:
                seed = replace(seed, match="name", score=score)
        best, seeds = literal.nodes.setdefault(kind, (seed.score, []))
        if seed.score >= _AS_GOOD * best or seed.name.casefold() == seeds[0].name.casefold():
            seeds.append(seed)
            literal.steps.update(mentions.steps.get(seed.node_id, ()))


def _capitalised(question: str, token: Token) -> bool:
    before = question[: token.start].rstrip()
    opens_sentence = before[-1:] in ".?!" and (token.word in FUNCTION_WORDS or not _ABBREVIATED.search(before))
    return question[token.start].isupper() and not opens_sentence and token.word not in ("i", "mr", "mrs", "ms", "dr")


def _capitalised_runs(question: str, tokens: Sequence[Token]) -> Iterable[tuple[int, int]]:
    for is_run, members in groupby(tokens, lambda token: _capitalised(question, token)):
        run = list(members)
        start = run[0].start
        for token, following in zip(run, [*run[1:], None], strict=True) if is_run else ():
            if following is None or "," in question[token.end : following.start]:
                yield start, token.end
                start = following.start if following else start
