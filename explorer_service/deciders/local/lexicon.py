"""How well a word fits each relation type, property key and kind of node of one graph."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
from rapidfuzz.distance import Prefix

from explorer_service.deciders.local.kinds import KINDS, QUANTITY_WORDS, YEAR_WORDS, shape_of
from explorer_service.deciders.local.weights import Weights
from explorer_service.walk.graph import Schema
from jev_graph import Step
from service_runtime.encoder import Encoder, Vector, unit
from service_runtime.language.text import FUNCTION_WORDS, identifier_words, is_unspaced, search_terms, stem

# Any two single words are somewhat alike to a sentence encoder. What these share is taken out.
_PLAIN_WORDS = """thing time way day part case point fact hand eye water money side house line end idea body door
air make take come see want look use feel try leave good new first long little old big high"""
# The commonest relation types, which a word's fit to any other is compared with.
_RIVALS = 48
_EXAMPLES_PER_TEXT = 11
_AGENT = re.compile("(er|or)$")
_CACHED_NAMES, _CACHED_WORDS, _CACHED_PAIRS = 16_000, 2_000, 16_000


@dataclass(frozen=True, eq=False)
class Concept:
    """A relation type, property key or label: the words of its name, and phrases for it with their terms."""

    words: tuple[str, ...]
    phrases: tuple[str, ...]
    terms: tuple[str, ...]
    gloss_terms: tuple[str, ...]


def _content(words: list[str]) -> list[str]:
    return [term for term in search_terms(words) if term not in FUNCTION_WORDS] or search_terms(words)


def _phrase(words: list[str]) -> str:
    return ("" if all(map(is_unspaced, words)) else " ").join(words)


def spelled_alike(word: str, term: str) -> float:
    if word == term or stem(word) == stem(term):
        return 1.0
    if is_unspaced(word):
        return 0.3 if len(word) == 1 and word in term else 0.0
    if len(word) > 4 and len(term) > 4 and _AGENT.sub("", stem(word)) == _AGENT.sub("", stem(term)):
        return 0.9
    shared, shorter = Prefix.similarity(word, term), min(len(word), len(term))
    if shorter >= 4 and shared >= max(4, min(shorter - 2, 6)):
        # A name that is the start of the word is often its abbreviation.
        if shared == len(term):
            return 0.8
        return 0.7 if shared >= 5 or shared == shorter else 0.45
    return 0.6 if shorter >= 5 and (word.endswith(term) or term.endswith(word)) else 0.0


def embed_fixed_words(encoder: Encoder) -> None:
    """Those that every graph's words are compared with, which would otherwise hold up the first walk."""
    of_kinds = (text for kind in KINDS.values() for text in (*kind.nouns, *kind.names) if text.isascii())
    for text in (*_PLAIN_WORDS.split(), *of_kinds):
        encoder.embed(text)


class Lexicon:
    """Without an encoder, only spelling counts. Safe to share between threads."""

    def __init__(self, schema: Schema, encoder: Encoder | None, weights: Weights) -> None:
        self.weights = weights
        # The steps and property keys that have been scored, and so embedded.
        self.met: set[object] = set()
        self._schema = schema
        self.end = schema.end
        self._encoder = encoder
        self._labels = sorted(schema.labels)[:_RIVALS]
        self._commonest = sorted(schema.relations, key=lambda name: (-schema.relations[name].count, name))[:_RIVALS]
        of_graph, of_words, of_pairs = map(lru_cache, (_CACHED_NAMES, _CACHED_WORDS, _CACHED_PAIRS))
        self._nouns = of_graph(self._nouns_of_end)
        self.relation = of_graph(lambda name: self._concept(name, schema.relation(name).gloss))
        self.key = of_graph(self._concept)
        self.kinds_of_end = of_graph(self._kinds_of_end)
        self._centre = of_graph(self._centre_of)
        self._vector = of_graph(self._vector_of_name)
        self._word_vector = of_words(self._vector_of_word)
        self.best_similarity = of_words(self._best_similarity)
        self.kinds_of_word = of_words(self._kinds_of_word)
        self.names_kind = of_words(self._names_kind)
        self.similarity = of_pairs(self._similarity)
        self.word_similarity = of_pairs(self._word_similarity)
        self.kind_fit = of_pairs(self._kind_fit)

    def ends_alike(self, step: Step) -> bool:
        """Whether the relation joins things of one kind, so that only the wording can tell its direction."""
        one, other = self.end(step), self.end(step.reverse())
        if one.labels and other.labels:
            return one.labels[0] in other.labels or other.labels[0] in one.labels
        if self._encoder is None:
            return not set(one.examples).isdisjoint(other.examples)
        kinds = self.kinds_of_end(step), self.kinds_of_end(step.reverse())
        return sum(share * kinds[1].get(kind, 0) for kind, share in kinds[0].items()) > 0.5

    def _concept(self, name: str, gloss: str = "") -> Concept:
        words = identifier_words(re.split(r"[/#]", name)[-1] if "://" in name else name) or [name]
        glosses = [*filter(None, map(identifier_words, re.split(r"[,;，；、/]", gloss)))]
        gloss_terms = tuple(term for part in glosses for term in _content(part))
        return Concept(tuple(words), tuple(map(_phrase, (words, *glosses))), tuple(_content(words)), gloss_terms)

    @cached_property
    def _rivals(self) -> list[Concept]:
        relations = self._schema.relations
        names = self._commonest
        keys: set[str] = set()
        for relation in (relations[name] for name in names):
            keys.update(relation.property_keys, relation.src.property_keys, relation.dst.property_keys)
        return [*map(self.relation, names), *map(self.key, sorted(keys)[:_RIVALS])]

    @cached_property
    def _plain(self) -> Vector:
        assert self._encoder
        return unit(np.mean([self._encoder.embed(word) for word in _PLAIN_WORDS.split()], axis=0))

    @cached_property
    def _domain(self) -> Vector:
        """The direction that the graph's relation names share. With only a few, it would be their own."""
        if len(self._rivals) < 5:
            return np.zeros_like(self._plain)
        return unit(np.mean([self._vector(concept.phrases[0], False) for concept in self._rivals], axis=0))

    def _vector_of_name(self, text: str, out_of_domain: bool) -> Vector:
        assert self._encoder
        return self._project(self._encoder.embed(text), out_of_domain)

    def _vector_of_word(self, word: str, out_of_domain: bool) -> Vector:
        assert self._encoder
        return self._project(self._encoder.embed_word(word), out_of_domain)

    def _project(self, vector: Vector, out_of_domain: bool) -> Vector:
        vector = unit(vector - (vector @ self._plain) * self._plain)
        if out_of_domain:
            return unit(vector - self.weights.domain * (vector @ self._domain) * self._domain)
        return vector

    def _word_similarity(self, word: str, text: str) -> float:
        alike = spelled_alike(word, text)
        # One character alone means too many things, and a model with few of them mostly sees their script.
        if (
            self._encoder is None
            or alike == 1
            or (is_unspaced(word) and (len(word) < 2 or not self._encoder.reads_cjk))
        ):
            return alike
        meant = float(self._word_vector(word, True) @ self._vector(text, True))
        if head := self._head(word):
            meant = max(meant, self.weights.part * float(self._word_vector(head, True) @ self._vector(text, True)))
        return max(alike, meant, alike + (1 - alike) * meant * 0.6)

    def _head(self, word: str) -> str:
        """The last part of a compound: "builder" of "shipbuilder"."""
        assert self._encoder
        knows = self._encoder.knows
        return next((word[cut:] for cut in range(4, len(word) - 3) if knows(word[:cut]) and knows(word[cut:])), "")

    def _similarity(self, word: str, concept: Concept) -> float:
        whole = max(self.word_similarity(word, phrase) for phrase in concept.phrases)
        terms = (*concept.terms, *concept.gloss_terms)
        part = max((self.word_similarity(word, term) for term in terms), default=0)
        return max(whole, part * (1 if len(concept.terms) == 1 else self.weights.part))

    def _best_similarity(self, word: str) -> float:
        return max((self.similarity(word, concept) for concept in self._rivals), default=0)

    def strength(self, similarity: float) -> float:
        """From 0 to 1, and still rising a little up to an exact match."""
        weights = self.weights
        ramp = min(max((similarity - weights.floor) / (weights.full - weights.floor), 0), 1)
        return ramp * (0.8 + 0.2 * similarity)

    def share(self, word: str, similarity: float) -> float:
        """How much of a word is left for a concept with that similarity, beside the best fitting one."""
        lead = max(self.best_similarity(word) - similarity, 0)
        return self.weights.leftover + (1 - self.weights.leftover) * math.exp(-lead / self.weights.rivalry)

    def _centre_of(self, step: Step) -> Vector:
        examples = [" ".join(example.replace("_", " ").split()[:8]) for example in self.end(step).examples]
        cuts = range(0, len(examples), _EXAMPLES_PER_TEXT)
        texts = [", ".join(examples[cut : cut + _EXAMPLES_PER_TEXT]) for cut in cuts]
        return unit(np.mean([self._vector(text, False) for text in texts or [""]], axis=0))

    def _kinds_of_word(self, word: str) -> Mapping[str, float]:
        fits = {}
        for name, kind in KINDS.items():
            nouns = [noun for noun in kind.nouns if is_unspaced(noun) == is_unspaced(word)]
            best = max((self._noun_similarity(word, noun) for noun in nouns), default=0)
            if best > 0.55:
                fits[name] = min((best - 0.55) / 0.2, 1)
        return fits

    def _noun_similarity(self, word: str, noun: str) -> float:
        if stem(word) == stem(noun):
            return 1.0
        if self._encoder is None or is_unspaced(word):
            return 0.0
        return float(self._word_vector(word, False) @ self._vector(noun, False))

    def kind_of_values(self, name: str, examples: Sequence[str]) -> str:
        """ "time" or "number" if most of the examples of a property or a relation are such."""
        if (shape := shape_of(examples)) != "year":
            return shape
        terms = self.key(name).terms

        def nearness(words: Sequence[str]) -> float:
            return max((self._noun_similarity(term, word) for term in terms for word in words), default=0)

        is_event = any(term.endswith("ed") and not term.endswith("eed") for term in terms)
        return "number" if not is_event and nearness(QUANTITY_WORDS) > nearness(YEAR_WORDS) else "time"

    def _kinds_of_end(self, step: Step) -> Mapping[str, float]:
        end = self.end(step)
        if shaped := self.kind_of_values(step.type, end.examples):
            return {shaped: 1.0}
        labelled: dict[str, float] = {}
        for term in (term for label in end.labels[:4] for term in self.key(label).terms[-1:]):
            labelled |= {kind: max(fit, labelled.get(kind, 0)) for kind, fit in self.kinds_of_word(term).items()}
        if self._encoder is None or max(labelled.values(), default=0) > 0.8 or not self._centre(step).any():
            return labelled
        fits = {
            name: max(float(self._centre(step) @ self._vector(names, False)) for names in kind.names)
            for name, kind in KINDS.items()
            if kind.names
        }
        # Names that resemble no kind leave their share with none.
        odds = {name: math.exp((fit - 0.25) / 0.04) for name, fit in fits.items()}
        return {name: max(odd / (1 + sum(odds.values())), labelled.get(name, 0)) for name, odd in odds.items()}

    def _label_fit(self, word: str, label: str) -> float:
        best = max((self._noun_similarity(word, term) for term in self.key(label).terms), default=0)
        return 1.0 if best == 1 else min(max((best - 0.35) / 0.4, 0), 0.9)

    def _names_kind(self, word: str) -> float:
        """How surely the word names a kind of node."""
        return max([0.0, *self.kinds_of_word(word).values(), *(self._label_fit(word, label) for label in self._labels)])

    def _nouns_of_end(self, step: Step) -> tuple[str, ...]:
        """What the step's nodes are called by the relations that point at them: clubs, if "member_of_club" does."""
        examples = set(self.end(step).examples)
        return tuple(
            concept.terms[-1]
            for name in self._commonest
            if (concept := self.relation(name)).terms[-1] == concept.words[-1]
            and not concept.words[-1].endswith(("s", "ed"))
            and len(examples.intersection(self._schema.relation(name).dst.examples))
            >= max(min(len(examples) // 2, 4), 2)
        )

    def _kind_fit(self, word: str, step: Step) -> float:
        """From 0 to 1, how well the word describes the nodes that the step reaches."""
        end, kinds = self.end(step), self.kinds_of_end(step)
        broad = max((fit * kinds.get(kind, 0) for kind, fit in self.kinds_of_word(word).items()), default=0)
        if end.labels:
            fit = max(self._label_fit(word, label) for label in end.labels[:8])
            # Where the graph has a label for the very word, a related label is another thing.
            if fit < 1 and any(self._label_fit(word, label) == 1 for label in self._labels):
                return 0.25 * max(fit, broad)
            return max(0.7 * broad, fit)
        if any(stem(word) == stem(noun) for noun in self._nouns(step)):
            return 1.0
        if self._encoder is None or is_unspaced(word):
            return broad
        return max(
            broad, 0.6 * min(max((float(self._word_vector(word, False) @ self._centre(step)) - 0.25) / 0.3, 0), 1)
        )
