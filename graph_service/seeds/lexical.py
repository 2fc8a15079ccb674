"""Finds seeds by their words: whole names first, then full-text search."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import islice
from typing import TypeVar

from rapidfuzz import fuzz

from graph_service.seeds import SeedLookup
from graph_service.seeds.matching import SHORTEST_TYPO, Candidate, Matcher, without_ending
from graph_service.seeds.passages import match_passages
from graph_service.seeds.question import Question, work_on
from graph_service.stores import GraphStore, Outline, Search
from graph_service.stores.filtering import NodeFilter
from graph_service.stores.naming import IRI_STARTS, Naming
from graph_service.stores.rdf_terms import local_name
from jev_graph import Node, Seed
from service_runtime.language.text import FUNCTION_WORDS, identifier_words, name_key, search_terms, signs_after, stem
from service_runtime.serving.pacing import checkpoint, paced

T = TypeVar("T")

_LEAST_SCORE = 0.12
_LEAST_SHARE_OF_BEST = 0.3
_BACKING, _UNBACKED = 0.3, 0.8
_CONFIDENT = 0.8
_SEARCH_RESULTS = 40
_MOST_TERMS = 48
_MOST_CHARACTERS = 6
_MOST_TYPOS = 4
_LONGEST_TYPO = 24
_SUGGESTIONS = 5
_NAMESPACES = 3
_NO_INDEX = "the store has no full-text index, so only exact names were looked up (on Neo4j, run jev-graph index)"


class LexicalResolver:
    def __init__(self) -> None:
        self._schema: tuple[Outline | None, frozenset[str]] = None, frozenset()
        self._passages: tuple[Outline | None, bool] = None, False

    async def resolve(self, text: str, store: GraphStore, outline: Outline, allowed: NodeFilter) -> SeedLookup:
        async def done(work: Callable[[], T]) -> T:
            return await work_on(text, work)

        async def matches(nodes: Iterable[Node]) -> list[Candidate]:
            return await done(lambda: [*_matches(question, matcher, [*filter(allowed.passes, nodes)], store.naming)])

        question = await done(lambda: Question(text, self._schema_terms(outline)))
        matcher = await done(lambda: Matcher(question))
        nodes = filter(allowed.passes, await store.find_named(await done(matcher.names)))
        candidates = [candidate async for node in paced(nodes) for candidate in matcher.whole_names(node)]
        unsettled = partial(_search_for, question, candidates)
        if (namespaces := _namespaces(outline)) and (await done(lambda: unsettled(passages=False))) is not None:
            nodes = filter(allowed.passes, (await store.get_nodes(matcher.iris(namespaces))).values())
            candidates += (candidate for node in nodes for candidate in matcher.whole_names(node))
        warnings = []
        passages = bool(allowed) or await self._has_passages(store, outline)
        if search := await done(lambda: unsettled(passages)):
            found = await store.search(search)
            if found is None:
                warnings.append(_NO_INDEX)
            candidates += await matches(found or ())
        if (search := await done(lambda: _search_for_stems(question, candidates))) and not warnings:
            candidates += await matches(await store.search(search) or ())
        if (search := _search_for_characters(question, candidates)) and not warnings:
            candidates += await matches(filter(store.naming.passage, await store.search(search) or ()))
        seeds = await done(lambda: _rank(question, candidates))
        if not seeds:
            with_id = filter(allowed.passes, (await store.get_nodes([text.strip()])).values())
            seeds = [Seed(node.id, 1.0, text, 0, len(text), "name", node.name) for node in with_id]
        return SeedLookup(seeds, () if seeds else await _nearest_names(question, store, outline, allowed), warnings)

    async def _has_passages(self, store: GraphStore, outline: Outline) -> bool:
        """If so, any word of a question may be worth a search."""
        if self._passages[0] is not outline:
            edges = [edge for relation in list(outline.relations.values())[:64] for edge in relation.examples[:2]]
            nodes = await store.get_nodes(list({end: None for edge in edges for end in (edge.src, edge.dst)}))
            self._passages = outline, any(map(store.naming.passage, nodes.values()))
        return self._passages[1]

    def _schema_terms(self, outline: Outline) -> frozenset[str]:
        if self._schema[0] is not outline:
            texts = [*outline.relations, *outline.labels, *outline.glosses.values()]
            terms = frozenset(stem(term) for text in texts for term in search_terms(identifier_words(text)))
            self._schema = outline, terms
        return self._schema[1]


def _namespaces(outline: Outline) -> list[str]:
    """The commonest starts of the nodes' IRIs, if they have any."""
    edges = (edge for relation in islice(outline.relations.values(), 32) for edge in relation.examples[:2])
    iris = (end for edge in edges for end in (edge.src, edge.dst) if end.startswith(IRI_STARTS))
    return [start for start, _ in Counter(iri.removesuffix(local_name(iri)) for iri in iris).most_common(_NAMESPACES)]


def _matches(question: Question, matcher: Matcher, nodes: Sequence[Node], naming: Naming) -> Iterator[Candidate]:
    passages = []
    for node in nodes:
        checkpoint()
        yield from matcher.whole_names(node)
        if text := naming.passage(node):
            passages.append((node, text))
        else:
            yield from matcher.parts(node, naming.texts(node))
    yield from match_passages(question, matcher, passages)


def _search_for_stems(question: Question, found: Sequence[Candidate]) -> Search | None:
    """Other languages inflect their names, so a word of theirs that matched nothing is tried without its ending."""
    matched = {index for candidate in found for index in range(candidate.first, candidate.last + 1)}
    loose = [word for index, word in enumerate(question.words) if index not in matched and not word.isascii()]
    stems = [without_ending(word) for word in dict.fromkeys(loose) if len(word) > SHORTEST_TYPO]
    return Search(stems[:_MOST_TYPOS], _SEARCH_RESULTS, prefix=True) if stems else None


def _search_for_characters(question: Question, found: Sequence[Candidate]) -> Search | None:
    """A word of one character is in no pair, so where no pair was found, each character is tried alone."""
    solid = [index for index, weight in enumerate(question.weights) if question.unspaced[index] and weight > 0.2]
    if not solid or any(c.first <= index <= c.last for c in found for index in solid):
        return None
    return Search(list(dict.fromkeys(question.words[index] for index in solid))[:_MOST_CHARACTERS], _SEARCH_RESULTS)


def _search_for(question: Question, named: Sequence[Candidate], passages: bool) -> Search | None:
    """What to search for, or None if whole names already account for all that looks like a name."""
    settled = {i for c in named if c.score >= _CONFIDENT for i in range(c.first, c.last + 1)}
    loose = [index for index, weight in enumerate(question.weights) if weight > 0.2 and index not in settled]
    if settled and not any(passages or question.marked[index] or not question.cased for index in loose):
        return None
    weights: dict[str, float] = {}
    for index, word in enumerate(question.words):
        term = question.pair(index) or ("" if question.pair(index - 1) else word)
        weight = sum(question.weights[index : index + 1 + bool(question.pair(index))])
        if term and weight > 0.25:
            weights[term] = max(weight, weights.get(term, 0))
    kept = set(sorted(weights, key=lambda term: -weights[term])[:_MOST_TERMS])
    typos = [
        question.words[index]
        for index in sorted(loose, key=lambda index: -question.weights[index])
        if question.weights[index] >= 1
        and SHORTEST_TYPO <= len(question.words[index]) <= _LONGEST_TYPO
        and question.words[index].isalpha()
    ]
    return Search([term for term in weights if term in kept], _SEARCH_RESULTS, typos[:_MOST_TYPOS]) if kept else None


def _rank(question: Question, candidates: Sequence[Candidate]) -> list[Seed]:
    strongest: dict[tuple[int, int], Candidate] = {}
    for candidate in sorted(candidates, key=lambda candidate: -candidate.score):
        strongest.setdefault((candidate.first, candidate.last), candidate)
    rivals = list(strongest.values())[:64]
    best: dict[str, tuple[float, Candidate]] = {}
    for candidate in candidates:
        score = candidate.score * min((_overshadowed(candidate, rival) for rival in rivals), default=1)
        if score > best.get(candidate.node.id, (0,))[0]:
            best[candidate.node.id] = score, candidate
    # Of several nodes that fit one mention, prefer those that other words of the question fit too.
    backed = {
        c.node.id
        for c in candidates
        if c.score >= _BACKING and (c.last < best[c.node.id][1].first or best[c.node.id][1].last < c.first)
    }
    contested = {(c.first, c.last) for node_id, (_, c) in best.items() if node_id in backed}
    for node_id, (score, c) in best.items():
        best[node_id] = score * (_UNBACKED if (c.first, c.last) in contested and node_id not in backed else 1), c
    ranked = sorted(best.values(), key=lambda pair: (-pair[0], pair[1].node.id))
    least = max(_LEAST_SCORE, ranked[0][0] * _LEAST_SHARE_OF_BEST) if ranked else 0
    # Each further node for one mention ranks lower, so that a common name does not crowd out the other mentions.
    seen: Counter[tuple[int, int]] = Counter()
    seeds = []
    for score, c in ranked:
        if score >= least:
            start, end = (question.tokens[c.first].start, question.tokens[c.last].end) if question.tokens else (0, 0)
            end += len(signs_after(question.text, end))
            seed = Seed(c.node.id, round(score, 4), question.text[start:end], start, end, c.match, c.node.name)
            seeds.append((score * 0.88 ** seen[c.first, c.last], seed))
            seen[c.first, c.last] += 1
    return [seed for _, seed in sorted(seeds, key=lambda pair: -pair[0])]


def _overshadowed(candidate: Candidate, rival: Candidate) -> float:
    """The factor by which a stronger match on the same words weakens this one."""
    if rival.score <= candidate.score or rival.last < candidate.first or candidate.last < rival.first:
        return 1.0
    inside = rival.first <= candidate.first and candidate.last <= rival.last
    if candidate.match != "name" and rival.match == "name":
        holds_rival = candidate.first <= rival.first and rival.last <= candidate.last and not inside
        return 1.0 if holds_rival else 0.45
    if (rival.first, rival.last) == (candidate.first, candidate.last):
        return 1.0
    return 0.55 if inside else 0.8


async def _nearest_names(question: Question, store: GraphStore, outline: Outline, allowed: NodeFilter) -> list[str]:
    wanted = [word for word in question.words if word not in FUNCTION_WORDS][:12] or question.words[:12]
    starts = list(dict.fromkeys(word[:length] for length in (4, 2) for word in wanted))
    nodes = list(await store.search(Search(starts, 50, prefix=True)) or ())
    if sum(map(allowed.passes, nodes)) < _SUGGESTIONS:
        examples = [edge for relation in list(outline.relations.values())[:16] for edge in relation.examples[:8]]
        nodes += (await store.get_nodes([end for edge in examples for end in (edge.src, edge.dst)])).values()

    def distance(name: str) -> tuple[float, str]:
        parts = name_key(name).split()
        return -max((fuzz.ratio(word, part) for word in wanted for part in parts), default=0), name

    return sorted({node.name[:80] for node in nodes if allowed.passes(node)}, key=distance)[:_SUGGESTIONS]
