"""Reads a question against a graph, or says why it is left to the walk."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from pathlib import Path
from typing import TypeAlias

from explorer_service.answering.doubting.aspects import Pin, bad_choice, read_pin
from explorer_service.answering.judge import Judge
from explorer_service.answering.memo import Memo
from explorer_service.answering.pool import Pool, name_nodes
from explorer_service.answering.readings import Readings
from explorer_service.answering.trials import Trials
from explorer_service.answering.verified.index import index_of
from explorer_service.answering.verified.teacher import TAUGHT, Reviewed, Teacher
from explorer_service.reading.catalog import Catalog, Field, Kind
from explorer_service.reading.language import language_of, to_account_for
from explorer_service.reading.linking.glossary import Glossary
from explorer_service.reading.linking.links import MOST_WORDS, Link, Linked, link, unasked
from explorer_service.reading.linking.literals import Mentions, find_literals
from explorer_service.reading.linking.pruning import PrunedSchema
from explorer_service.reading.linking.vocabulary import Vocabulary
from explorer_service.reading.model.adapter import Adapter
from explorer_service.reading.model.decoding import Decoder
from explorer_service.reading.model.labels import NOT_HELD
from explorer_service.reading.model.weights import SHIPPED, Weights
from explorer_service.reading.previous import Previous, read_previous
from explorer_service.reading.wording.forms import Wording
from explorer_service.walk.graph import Graph, Start
from explorer_service.walk.inquiry import Inquiry, Unread
from explorer_service.walk.plan import Plan
from service_runtime.language.periods import Calendar
from service_runtime.language.text import stem, tokenize, words
from service_runtime.lazy import Lazy
from service_runtime.serving.pacing import in_thread

_CACHED_GRAPHS = 16
# With no word spelt like the graph's, and one that is this surely not held, a question has nothing to do with it.
_FOREIGN_TO_IT = 0.5
# A reading with this log-probability needs nothing of the question before.
_PLAIN = -0.25
_OPENS_A_QUESTION = frozenset("how which who what where when list".split())
_POINTS_BACK = frozenset("about it its he his him she her they their them this that these those one ones else".split())
_OTHER_LANGUAGE = "only English and Chinese are read, and no path accounts for every word of this question"

_Decode: TypeAlias = Callable[[PrunedSchema], Decoder]


@lru_cache(_CACHED_GRAPHS)
def _lazy_glossary(catalog: Catalog, vocabulary: Vocabulary) -> list[Glossary]:
    return []


async def glossary_of(catalog: Catalog, vocabulary: Vocabulary) -> Glossary:
    """Only the first call for a catalog needs a thread."""
    if not (made := _lazy_glossary(catalog, vocabulary)):
        await in_thread(lambda: made.append(Glossary(catalog, vocabulary)))
    return made[0]


class ReaderModel:
    """The weights that all of a server's runs share."""

    def __init__(self, folder: str | None) -> None:
        self.weights = Lazy(lambda: Weights(Path(folder).expanduser() if folder else SHIPPED)).get
        self.judge = lru_cache(1)(lambda weights: Judge(weights.manifest.judge))


@dataclass(frozen=True)
class LearnedReader:
    """`adapter` is what a profile learned of this graph's questions. An `outdated` profile has none that fits."""

    model: ReaderModel
    adapter: Adapter | None = None
    outdated: bool = False
    memo: Memo | None = None

    def may_read(self, question: str) -> bool:
        return 0 < len(tokenize(question)) <= MOST_WORDS

    async def read(self, plan: Plan, start: Start, graph: Graph) -> Inquiry | Unread:
        inquiry = await self._taught_or_read(plan, start, graph)
        if plan.choices and isinstance(inquiry, Unread):
            raise bad_choice(plan.choices[0])
        return inquiry

    async def _taught_or_read(self, plan: Plan, start: Start, graph: Graph) -> Inquiry | Unread:
        if not (teacher := await self._teacher(plan, start, graph)):
            return await self._read(plan, start, graph)
        if taught := await teacher.answer():
            return taught
        own = tuple(choice for choice in plan.choices if not choice.startswith(TAUGHT))
        inquiry = await self._read(replace(plan, choices=own), start, graph)
        if isinstance(inquiry, Unread):
            return inquiry if start.seeds else await teacher.offer() or inquiry
        return Reviewed(inquiry, teacher)

    async def _teacher(self, plan: Plan, start: Start, graph: Graph) -> Teacher | None:
        """If the graph has verified questions that could bear on this one."""
        if not start.defined or start.schema.are_passages(plan.filter.answer_labels) or _has_unnamed_seeds(plan, start):
            return None
        if not (catalog := await graph.catalog(start)).verified:
            return None
        vocabulary = (await self.model.weights()).vocabulary
        glossary = await glossary_of(catalog, vocabulary)

        def is_word(word: str) -> bool:
            return vocabulary.knows(word) or stem(word) in glossary.by_stem

        wording = Wording(catalog, language_of(plan.question, start.seeds, glossary) or "en")
        return Teacher(plan, start, graph, await in_thread(index_of, catalog), wording, is_word)

    async def _read(self, plan: Plan, start: Start, graph: Graph) -> Inquiry | Unread:
        question, seeds, labels = plan.question, start.seeds, plan.filter.answer_labels
        if _is_described(start) or _is_a_bare_name(question, start) or start.schema.are_passages(labels):
            return Unread(search=True)
        if not self.may_read(question):
            long = f"the question has over {MOST_WORDS} words, so it was walked and not read"
            return Unread(long, doubted=True) if tokenize(question) else Unread(search=True)
        if _has_unnamed_seeds(plan, start):
            return Unread()
        catalog, weights = await graph.catalog(start), await self.model.weights()
        if not catalog.kinds or any(kind.passages for kind in catalog.kinds.values() if kind.name in labels):
            return Unread(search=True)
        glossary = await glossary_of(catalog, weights.vocabulary)
        if not (language := language_of(question, seeds, glossary)):
            return Unread(_OTHER_LANGUAGE, unexplained=to_account_for(question, seeds))
        adapter = self.adapter if self.adapter and self.adapter.network == weights.manifest.network else None
        pins = [read_pin(choice, len(tokenize(question))) for choice in plan.choices]
        bias = adapter.bias if adapter else None
        decode = partial(self.memo.decoder if self.memo else Decoder, weights=weights, bias=bias)
        pool = await in_thread(_fitting_pool, plan, start.mentions, glossary, decode, adapter, pins)
        if not (seeds or pins or adapter or _concerns_the_graph(pool)):
            return Unread()
        trials = Trials(graph, plan.settings.max_rows, self.memo.trials if self.memo else None)
        readings = Readings(plan, start, pool, self.model.judge(weights), trials, Wording(catalog, language))
        if self.outdated or (self.adapter and not adapter):
            readings.warnings.append("the profile was fitted with other weights of the reader: fit it again")
        await readings.open()
        return readings


def linked_question(plan: Plan, mentions: Mentions, glossary: Glossary) -> Linked:
    catalog: Catalog = glossary.catalog
    previous = read_previous(plan.previous.trace, plan.previous.query, catalog) if plan.previous else Previous([], [])
    calendar = Calendar(plan.now, catalog.fiscal_start, previous.period)
    literals = find_literals(plan.question, tokenize(plan.question), mentions, catalog, calendar)
    return link(plan.question, [*literals, *previous.literals], glossary, previous.actions)


def _pool(
    plan: Plan, mentions: Mentions, glossary: Glossary, decode: _Decode, adapter: Adapter | None, pins: Sequence[Pin]
) -> Pool:
    linked = linked_question(plan, mentions, glossary)
    name_nodes(linked.literals, pins)
    known = [place for place, token in enumerate(linked.tokens) if adapter and stem(token.word) in adapter.words]
    schema = PrunedSchema(linked, lacking=unasked(linked))
    return Pool(decode(schema), plan, known)


def _fitting_pool(
    plan: Plan, mentions: Mentions, glossary: Glossary, decode: _Decode, adapter: Adapter | None, pins: Sequence[Pin]
) -> Pool:
    """A question that is complete is read with nothing before it, whatever choices are made about it later."""

    def pool_of(asked: Plan, named: Sequence[Pin] = ()) -> Pool:
        return _pool(asked, mentions, glossary, decode, adapter, named)

    if not plan.previous:
        pool = pool_of(plan, pins)
    else:
        alone = replace(plan, previous=None)
        pool = pool_of(alone)
        if _is_plain(pool) or _mean_the_same(pool, following := pool_of(plan)):
            plan = alone
        else:
            pool = following
        # Only the choice of a node changes what the network is shown.
        if any(pin.node for pin in pins):
            pool = pool_of(plan, pins)
    for pin in pins:
        pool.pin(pin)
    return pool


def _is_plain(alone: Pool) -> bool:
    """Whether the question is surely read with nothing before it, and has no word that points back."""
    said = [token.word for token in alone.decoder.inputs.schema.linked.tokens]
    is_sure = any(first.prior > _PLAIN for first in alone.candidates[:1])
    return is_sure and said[0] in _OPENS_A_QUESTION and _POINTS_BACK.isdisjoint(said)


def _mean_the_same(alone: Pool, following: Pool) -> bool:
    return any(one.query == other.query for one in alone.candidates[:1] for other in following.candidates[:1])


def _concerns_the_graph(pool: Pool) -> bool:
    linked = pool.decoder.inputs.schema.linked
    # One word that is neither a node's name nor the schema's is at most a value that was seen a while ago.
    if len(linked.tokens) == 1 and not linked.earlier and any(each.equated for each in pool.candidates[:1]):
        return any(isinstance(item, Field) and not item.is_name for each in linked.literals for item in each.matches)
    if linked.links.max() >= Link.PART_OF_NAME or linked.earlier:
        return True
    if not any(linked.glossary.vocabulary.knows(token.word) or not token.word.isascii() for token in linked.tokens):
        return False
    said = (pair for each in pool.candidates[:1] for pair in each.equated)
    names_a_stranger = any(isinstance(item, Kind) or item not in literal.matches for item, literal in said)
    return not names_a_stranger and bool(pool.decoder.labels[:, NOT_HELD].max() < _FOREIGN_TO_IT)


def _has_unnamed_seeds(plan: Plan, start: Start) -> bool:
    return any(not seed.mention for seed in start.seeds[: len(plan.seed_ids)])


def _is_a_bare_name(question: str, start: Start) -> bool:
    return any(seed.match == "name" and words(seed.mention) == words(question) for seed in start.seeds[:1])


def _is_described(start: Start) -> bool:
    """Whether the question tells of a passage. A long name that only shares a value's word is not that."""
    for seed in start.seeds[:1]:
        node = start.mentions.nodes.get(seed.node_id)
        valued = any(each.start <= seed.start and seed.end <= each.end for each in start.mentions.values)
        named = node and node.labels and valued and not start.schema.are_passages(node.labels)
        return seed.match == "embedding" or (seed.match == "passage" and not named)
    return False
