"""All that a question gives the lifting of its query."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import TypeVar

from explorer_service.reading.catalog import Catalog, Field, Item
from explorer_service.reading.grammar.forms import Form, Part, Ref, find
from explorer_service.reading.linking.links import Link, Linked
from explorer_service.reading.linking.literals import Literal, Match, typed_text
from graph_service.stores.table_keys import Keys
from service_runtime.language.text import identifier_words, stem
from training.data.lessons import Label

T = TypeVar("T")


@dataclass
class Setting:
    """`values` gives the words that were marked as each value. `answers` are the previous question's, as text.

    With `marked`, the query was written by this project's conventions. `rough` is set when a form gives up some
    exactness, such as where a day begins, so that its rows may differ a little.
    """

    linked: Linked
    now: datetime
    keys: Keys = field(default_factory=Keys)
    labels: list[Label] = field(default_factory=list)
    values: dict[str, range] = field(default_factory=dict)
    previous: Form | None = None
    answers: Sequence[str] = ()
    marked: bool = False
    rough: bool = False
    # Names that the graph does not have, whatever a part of them matches.
    strangers: list[range] = field(default_factory=list)
    taken: dict[str, int] = field(default_factory=dict)
    offered: dict[str, int] = field(default_factory=dict)
    made: dict[object, Literal] = field(default_factory=dict)

    @property
    def catalog(self) -> Catalog:
        return self.linked.glossary.catalog

    def either(self, name: str, ways: Sequence[T]) -> T:
        """The first way, unless this attempt takes another."""
        self.offered[name] = len(ways)
        return ways[min(self.taken.get(name, 0), len(ways) - 1)]

    def text(self, words: range) -> Literal:
        return self.made.setdefault(words, Literal(typed_text(self.linked.question, self.linked.tokens, words), words))

    def guess(self, item: Item, value: str) -> Literal:
        said = item.meanings.get(value, value) if isinstance(item, Field) else value
        literal = self.made.setdefault(said, Literal(" ".join(identifier_words(said)[:8]) or said))
        literal.matches[item] = Match(0.5, (value,))
        return literal

    def strength(self, item: Item) -> float:
        """How surely the question speaks of it."""
        number = self.linked.glossary.numbers.get(item)
        marked = any(item in label.parts for label in self.labels)
        return 1.0 if marked else 0.0 if number is None else float(self.linked.strengths[:, number].max())

    def names_column(self, held: Field) -> bool:
        """Whether the question asks for this very column, in words that are not its table's."""
        own = {*map(stem, identifier_words(held.name))} - {*map(stem, identifier_words(held.holder.name))}
        said = {stem(token.word) for token in self.linked.tokens}
        return any(held in label.parts for label in self.labels) or not said.isdisjoint(own)

    def place(self, part: Part) -> int | None:
        """Where the question says it."""
        places = [each.words.start for each in find(part, Literal) if each.words]
        places += (
            self.values[str(v)].start
            for e in find(part, Literal)
            for m in e.matches.values()
            for v in m.values
            if str(v) in self.values
        )
        for item in () if places else (ref.item for ref in find(part, Ref)):
            places += (label.words.start for label in self.labels if item in label.parts)
            if (number := self.linked.glossary.numbers.get(item)) is not None:
                places += (word for word, link in enumerate(self.linked.links[:, number]) if link >= Link.PART_OF_NAME)
        return min(places, default=None)
