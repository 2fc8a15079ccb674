"""A catalog's verified questions by their words, so that only a few are ever compared with a question."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import lru_cache
from heapq import nsmallest

from rapidfuzz import process
from rapidfuzz.distance import OSA

from explorer_service.answering.verified.constants import constants_of
from explorer_service.answering.verified.names import may_be_a_node
from explorer_service.answering.verified.question import Question
from explorer_service.answering.verified.spelling import Word, bases, is_slip, words_of
from explorer_service.answering.verified.template import Template, telling
from explorer_service.reading.catalog import Catalog
from explorer_service.reading.linking.literals import Mentions
from explorer_service.walk.graph import Graph
from explorer_service.walk.seeding import MATCHES

_CACHED_GRAPHS = 16
_MOST_ALIKE, _MOST_NEAR = 12, 3


def _fixed_words(asked: Question) -> list[Word]:
    """Those that can be no constant."""
    loose = {place for span in asked.constants for place in span}
    loose |= {place for place, word in enumerate(asked.words) if place and asked.text[word.start].isupper()}
    return [word for place, word in enumerate(asked.words) if place not in loose]


def _outside(taught: Question, slots: Iterable[range]) -> frozenset[str]:
    inside = {place for span in (*slots, *taught.numbers, *taught.periods) for place in span}
    return frozenset(telling([word for place, word in enumerate(taught.words) if place not in inside]))


class Index:
    def __init__(self, catalog: Catalog) -> None:
        self._catalog, self._lessons = catalog, catalog.verified
        self._mentions: dict[int, Mentions] = {}
        # By question, once it has been compared with one: the telling words that are in no slot.
        self._needed: dict[int, frozenset[str]] = {}
        self._having: defaultdict[str, set[int]] = defaultdict(set)
        self._spellings: dict[str, str] = {}
        # By question: all its words, and the telling ones that are neither digits nor spelt in its query.
        self._words: list[frozenset[str]] = []
        self._fixed: list[frozenset[str]] = []
        # The first question that has the same other words, and constants of the same things.
        self._shapes: list[int] = []
        firsts: dict[object, int] = {}
        for number, lesson in enumerate(self._lessons):
            words, constants = words_of(lesson.question), list(constants_of(lesson.query, catalog))
            spelt = {base for each in constants if isinstance(each.value, str) for base in bases(words_of(each.value))}
            self._words.append(frozenset(bases(words)))
            self._fixed.append(frozenset(base for base in telling(words) if not (base in spelt or base.isdecimal())))
            left = tuple(base for base in bases(words) if not (base in spelt or base.isdecimal()))
            self._shapes.append(firsts.setdefault((left, *((each.labels, each.about) for each in constants)), number))
            for word in words:
                self._having[word.base].add(number)
                self._spellings[word.text] = word.base

    def _with(self, text: str, base: str) -> set[int]:
        if base in self._having:
            return self._having[base]
        near = process.extract(text, list(self._spellings), scorer=OSA.distance, score_cutoff=1)
        return {number for word, *_ in near if is_slip(text, word) for number in self._having[self._spellings[word]]}

    def alike(self, asked: Question) -> list[int]:
        """Those that have each word of it that can be no constant. The likest first, and of equals the latest."""
        having = [self._with(word.text, word.base) for word in _fixed_words(asked)]
        own = frozenset(bases(asked.words))
        sharing = (self._having[base] for base in own if base in self._having)
        found = set.intersection(*having) if having else set[int]().union(*sharing)
        ranked = sorted(found, key=lambda n: (len(self._fixed[n] - own), len(self._words[n] ^ own), -n))
        # Many may differ only in their constants, and must not crowd out the rest.
        seen, kept = Counter[int](), []
        for number in ranked:
            seen[self._shapes[number]] += 1
            kept += [number] * (seen[self._shapes[number]] <= _MOST_NEAR)
        named = {place for span in (*asked.names, *asked.numbers) for place in span}
        slips = sum(word.base not in self._having for place, word in enumerate(asked.words) if place not in named)
        return [number for number in kept[:_MOST_ALIKE] if len(self._needed.get(number, own) - own) <= slips]

    def near(self, asked: Question, close: bool = False) -> list[int]:
        """Those that it may be a paraphrase of. A `close` one has each of its telling words that is no constant."""
        needed = {*telling(_fixed_words(asked))} if close else set()
        own = {*telling(asked.words)}
        shared = Counter(number for base in own for number in self._having.get(base, ()))
        found = (number for number, count in shared.items() if 2 * count >= len(self._fixed[number]))
        found = (number for number in found if needed <= self._words[number])
        nearest = nsmallest(_MOST_NEAR, found, key=lambda n: (len(self._fixed[n] - own) - shared[n], -n))
        return [number for number in nearest if not close or own.issuperset(self._needed.get(number, ()))]

    async def template(self, number: int, graph: Graph, asked: Question) -> Template:
        lesson = self._lessons[number]
        if number not in self._mentions:
            constants = constants_of(lesson.query, self._catalog)
            is_plain = not any(may_be_a_node(each) or (each.field and each.field.meanings) for each in constants)
            start = None if is_plain else await graph.start(lesson.question, MATCHES, reading=True)
            self._mentions[number] = start.mentions if start else Mentions()
        template = Template(lesson, self._mentions[number], self._catalog, asked.calendar.now)
        self._needed[number] = _outside(template.taught, (slot.words for slot in template.slots))
        return template


index_of = lru_cache(_CACHED_GRAPHS)(Index)
