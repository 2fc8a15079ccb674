"""The words that a catalog's items go by, and what they mean to an encoder."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from explorer_service.reading.catalog import Catalog, Field, Hop, Item, Kind, holder_of
from service_runtime.encoder import Encoder, Vector
from service_runtime.text import FUNCTION_WORDS, identifier_words, stem

_MOST_WORDS, _SHOWN_EXAMPLES, _EXAMPLE_CHARACTERS = 6, 3, 24


def name_words(item: Item) -> list[str]:
    return identifier_words(item.name) or ["thing"]


def _content(words: Sequence[str]) -> list[str]:
    return [word for word in words if word not in FUNCTION_WORDS] or list(words)


def description(item: Item) -> str:
    """What an item is like, apart from its name: its examples, or what it belongs or leads to."""
    if isinstance(item, Hop) and item.end.name:
        return " ".join(name_words(item.end))
    examples = item.examples if isinstance(item, Kind | Hop | Field) else ()
    if isinstance(item, Field) and item.type != "text":
        examples = ()
    shown = ", ".join(str(example)[:_EXAMPLE_CHARACTERS] for example in examples[:_SHOWN_EXAMPLES])
    return shown or " ".join(name_words(item if isinstance(item, Hop) else holder_of(item)))


class Glossary:
    """Rows follow `catalog.items`. Making one embeds every name, and blocks meanwhile."""

    def __init__(self, catalog: Catalog, encoder: Encoder) -> None:
        self.catalog, self.encoder = catalog, encoder
        self.numbers = {item: number for number, item in enumerate(catalog.items)}
        self.names = [" ".join(name_words(item)) for item in catalog.items]
        own = [_content(name_words(item)) for item in catalog.items]
        glossed = [_content(identifier_words(item.gloss)) for item in catalog.items]
        worded = [[*name, *gloss][:_MOST_WORDS] for name, gloss in zip(own, glossed, strict=True)]
        self.words = list(dict.fromkeys(word for words in worded for word in words))
        places = {word: number for number, word in enumerate(self.words)}
        # Each item's words, by their place in `words`. A short list repeats.
        self.word_places = np.array([np.resize([places[word] for word in words], _MOST_WORDS) for words in worded])
        self.name_vectors = self._vectors(self.names)
        self.word_vectors = self._vectors(self.words)
        self.stems = [tuple(dict.fromkeys(map(stem, words))) for words in own]
        self.by_stem: defaultdict[str, list[int]] = defaultdict(list)
        for number, words in enumerate(worded):
            for each in dict.fromkeys(map(stem, words)):
                self.by_stem[each].append(number)

    def _vectors(self, texts: Sequence[str]) -> Vector:
        return np.array([self.encoder.embed(text) for text in texts], np.float32).reshape(-1, self.encoder.size)
