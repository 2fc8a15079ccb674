"""What a form accounts for in its question, and what it leaves out or assumes."""

from collections.abc import Container, Iterator
from functools import cached_property

import numpy as np

from explorer_service.reading.catalog import Field, Hop, Item, Kind, holder_of
from explorer_service.reading.forms import Form, Term
from explorer_service.reading.linking import NAMES, Linked
from explorer_service.reading.literals import Literal
from jev_graph import Seed
from service_runtime.encoder import Vector
from service_runtime.text import FUNCTION_WORDS

# "t" is what is left of "n't".
NEGATIONS = frozenset("not no never none nobody nothing neither nor without except excluding t".split())


class Coverage:
    """`common` holds the words that belong to no one domain, such as "average" and "fewer"."""

    def __init__(self, linked: Linked, form: Form, common: Container[str]) -> None:
        self.linked, self.form = linked, form
        self._common = common
        self.taken = {word for literal in form.literals() for word in literal.words}
        self.content = [
            number
            for number, token in enumerate(linked.tokens)
            if number not in self.taken and token.word not in FUNCTION_WORDS
        ]

    def _items(self) -> Iterator[Item]:
        catalog = self.linked.glossary.catalog
        for term in self.form.terms():
            yield from (term.item, holder_of(term.item))
        for hop in self.form.hops():
            yield from (hop.plain, catalog.reverse(hop.plain), hop.start, hop.end)

    @cached_property
    def used(self) -> list[int]:
        """The glossary's numbers for the items of the form."""
        return [self.linked.glossary.numbers[item] for item in self._items()]

    @cached_property
    def explained(self) -> Vector:
        """By word, how strongly it names something that the form uses."""
        return np.asarray(self.linked.strengths[:, self.used].max(axis=1))

    @cached_property
    def rare(self) -> list[int]:
        """The content words that belong to some domain."""
        return [word for word in self.content if self.linked.tokens[word].word not in self._common]

    def grounds(self, item: Item) -> float:
        """How strongly any word names the item. A hop is also named by the kind that it leaves."""
        items = (item.plain, item.start) if isinstance(item, Hop) else (item,)
        return float(self.linked.strengths[:, [self.linked.glossary.numbers[each] for each in items]].max())

    @cached_property
    def unused(self) -> list[Literal]:
        """The constants with a word that the form neither takes nor explains."""
        loose = {word for word in self.content if self.explained[word] < NAMES or self.linked.names_node(word)}
        constants = (each for each in self.linked.literals if each.linked or each.marked or each.number is not None)
        return [each for each in constants if loose.intersection(each.words)]

    @cached_property
    def equated(self) -> list[tuple[Term, Literal]]:
        """The names and the texts that something must equal, or must not."""
        return [
            (test.term, operand)
            for form in self.form.forms()
            for test in form.all_tests()
            for operand in test.operands
            if isinstance(operand, Literal) and test.operator in ("=", "!=") and not test.term.function
            if isinstance(test.term.item, Kind) or (isinstance(test.term.item, Field) and test.term.item.type == "text")
        ]

    def named(self) -> Iterator[tuple[Literal, list[Seed]]]:
        for term, literal in self.equated:
            if isinstance(term.item, Kind) and term.item in literal.nodes:
                yield literal, literal.nodes[term.item][1]

    def unknown(self) -> list[tuple[Term, Literal]]:
        """Those of `equated` that were found nowhere."""
        return [
            (term, each) for term, each in self.equated if term.item not in (*each.nodes, *each.values, *each.guesses)
        ]
