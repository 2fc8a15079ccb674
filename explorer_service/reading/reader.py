"""Reads a question against a graph, or says why it is left to the walk."""

from collections import ChainMap
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from explorer_service.reading.adapter import Adapter
from explorer_service.reading.catalog import Catalog
from explorer_service.reading.contest import Contest
from explorer_service.reading.dialogue.following import follow
from explorer_service.reading.glossary import Glossary
from explorer_service.reading.language import is_english, is_graphs_own, may_be_english
from explorer_service.reading.linking import MOST_WORDS, Link, Linked, embed_words, link
from explorer_service.reading.search import Beam, Proposal, Search
from explorer_service.reading.sight import Sight
from explorer_service.reading.timing import Timing, find_timing
from explorer_service.reading.trials import Trials
from explorer_service.reading.weights import SHIPPED, Weights
from explorer_service.walk.graph import Graph, Start
from explorer_service.walk.inquiry import Inquiry, Turn, Unread
from explorer_service.walk.plan import Plan
from jev_graph import JevGraphError, UnavailableError
from service_runtime.encoder import Encoder
from service_runtime.lazy import Lazy
from service_runtime.pacing import in_thread
from service_runtime.text import tokenize

BEAM = Beam(width=6, reach=5.0)
_CACHED_GRAPHS = 16
# With no link this strong, a question has nothing to do with the graph.
_FAINTEST = 0.5
_OTHER_LANGUAGE = "the question is not in English, and none of its words is one of the graph's own"

glossary_of = lru_cache(_CACHED_GRAPHS)(Glossary)


class ReaderModel:
    """The weights that all of a server's runs share."""

    def __init__(self, folder: str | None, encoder: Callable[[], Awaitable[Encoder]]) -> None:
        self.weights = Lazy(lambda: Weights(Path(folder).expanduser() if folder else SHIPPED)).get
        self.encoder = encoder


@dataclass(frozen=True)
class LearnedReader:
    """`adapter` is what a profile learned of this graph's questions."""

    model: ReaderModel
    adapter: Adapter | None = None

    def may_read(self, question: str) -> bool:
        return may_be_english(question) and len(tokenize(question)) <= MOST_WORDS

    async def prepare(self, question: str) -> None:
        if self.may_read(question) and tokenize(question):
            # `read` meets the same error, and says what it means.
            with suppress(JevGraphError):
                encoder, weights = await self.model.encoder(), await self.model.weights()
                if weights.suit(encoder):
                    await in_thread(embed_words, question, encoder)

    async def follow(self, asked: Turn, graph: Graph) -> Turn | None:
        if not self.may_read(asked.plan.question):
            return None
        try:
            encoder = await self.model.encoder()
        except UnavailableError:
            return None
        catalog = await graph.catalog(asked.start)
        if not catalog.kinds:
            return None
        linked = await in_thread(lambda: link(asked.plan.question, asked.start.mentions, glossary_of(catalog, encoder)))
        return await follow(asked, linked, graph, self)

    async def read(self, plan: Plan, start: Start, graph: Graph) -> Inquiry | Unread:
        question, seeds = plan.question, start.seeds
        if _is_described(start) or start.schema.are_passages(plan.filter.answer_labels):
            return Unread()
        if any(not seed.mention for seed in seeds[: len(plan.seed_ids)]):
            return Unread()
        if _is_only_a_name(question, start):
            return Unread()
        if len(tokenize(question)) > MOST_WORDS:
            return Unread(f"the question has over {MOST_WORDS} words, so it was walked and not read", doubted=True)
        if not may_be_english(question):
            return _in_other_language(question, start)
        try:
            encoder = await self.model.encoder()
        except UnavailableError as error:
            return Unread(f"the question was walked and not read: {error.message}")
        if not is_english(question, seeds, encoder):
            return _in_other_language(question, start)
        weights = await self.model.weights()
        if not weights.suit(encoder):
            return Unread(
                f"the question was walked and not read: the reader needs the encoder {weights.manifest.encoder}"
            )
        catalog = await graph.catalog(start)
        labels = plan.filter.answer_labels
        if not catalog.kinds or any(kind.passages for kind in catalog.kinds.values() if kind.name in labels):
            return Unread()
        adapter = self.adapter if self.adapter and self.adapter.network == weights.checksum else None
        found = await in_thread(_propose, question, start, catalog, encoder, weights, adapter)
        if found is None:
            return Unread()
        search, proposals, timing = found
        known = adapter.words if adapter else {}
        trials = Trials(graph, plan.settings.max_rows)
        contest = Contest(
            plan,
            search,
            timing,
            weights.manifest.ranking,
            trials,
            ChainMap(weights.vocabulary, known),
            start.suggestions,
        )
        contest.excuse(known)
        if self.adapter and not adapter:
            contest.warnings.append("the profile was fitted with other weights of the reader: fit it again")
        await contest.open(proposals)
        return contest


def _is_described(start: Start) -> bool:
    """Whether the question tells of a passage. A long name that only shares a value's word is not that."""
    for seed in start.seeds[:1]:
        node = start.mentions.nodes.get(seed.node_id)
        valued = any(each.start <= seed.start and seed.end <= each.end for each in start.mentions.values)
        named = node and node.labels and valued and not start.schema.are_passages(node.labels)
        return seed.match == "embedding" or (seed.match == "passage" and not named)
    return False


def _is_only_a_name(question: str, start: Start) -> bool:
    return any(
        seed.match == "name" and not tokenize(question[: seed.start] + question[seed.end :]) for seed in start.seeds[:1]
    )


def _in_other_language(question: str, start: Start) -> Unread:
    keys = [key for node in start.mentions.nodes.values() for key in node.properties]
    # Passages are in the language of the names around them, whatever that of the schema.
    keys += [seed.name for seed in start.seeds[:1] if start.schema.has_passages() and not seed.name.isascii()]
    return (
        Unread() if is_graphs_own(question, start.seeds, start.schema, keys) else Unread(_OTHER_LANGUAGE, doubted=True)
    )


def _propose(
    question: str, start: Start, catalog: Catalog, encoder: Encoder, weights: Weights, adapter: Adapter | None
) -> tuple[Search, list[Proposal], Timing | None] | None:
    """None if the question links to nothing."""
    glossary, bias = glossary_of(catalog, encoder), adapter.bias if adapter else None
    timing = find_timing(question, start.mentions, catalog)
    if timing and tokenize(timing.rest):
        search = Search(Sight(link(timing.rest, start.mentions, glossary)), weights, bias)
        if (proposals := search.likeliest(BEAM)) and timing.binds(proposals[0].form):
            return search, proposals, timing
    linked = link(question, start.mentions, glossary)
    if not (start.seeds or adapter or _links_to_something(linked)):
        return None
    search = Search(Sight(linked), weights, bias)
    return search, search.likeliest(BEAM), None


def _links_to_something(linked: Linked) -> bool:
    return bool(linked.strengths.max() >= _FAINTEST or linked.links[..., Link.VALUE].any())
