"""Gives each word of a question at most one part of a form, so that a word said twice needs two parts."""

from collections import defaultdict

from explorer_service.reading.catalog import Item, holder_of
from explorer_service.reading.coverage import Coverage
from explorer_service.reading.forms import Route
from explorer_service.reading.linking import Link

# A step, the node at its end, or a property there; and which of the question's forms it is in.
_Part = tuple[int, Route, Item]


def _parts(coverage: Coverage) -> list[_Part]:
    parts: dict[_Part, None] = {}
    for number, form in enumerate(coverage.form.forms()):
        parts[number, (), form.subject] = None
        for term in form.terms():
            for length, hop in enumerate(term.route, 1):
                parts |= dict.fromkeys((number, term.route[:length], item) for item in (hop.plain, hop.end))
            parts |= dict.fromkeys((number, term.route, item) for item in (holder_of(term.item), term.item))
    return list(parts)


class Pairing:
    """`words` has each content word's link to its own part, and `hops` each step's link to its own word."""

    def __init__(self, coverage: Coverage) -> None:
        linked, parts = coverage.linked, _parts(coverage)
        rows = [linked.glossary.numbers[item] for *_, item in parts]
        strengths, spelt = linked.strengths[:, rows], linked.links[:, rows, Link.PART_OF_NAME] > 0
        pairs = sorted((-strengths[word, part], word, part) for word in coverage.content for part in range(len(parts)))
        self.words: dict[int, float] = {}
        held: defaultdict[int, list[int]] = defaultdict(list)
        for _, word, part in pairs:
            said = [linked.tokens[other].word for other in held[part]]
            # A name of several words takes each of them once.
            in_name = spelt[word, part] and linked.tokens[word].word not in said and spelt[held[part], part].all()
            if word not in self.words and (not said or in_name):
                self.words[word] = float(strengths[word, part])
                held[part].append(word)
        own = {part: max((self.words[word] for word in held[at]), default=0) for at, part in enumerate(parts)}
        self.hops = [
            max(strength, own[number, route, route[-1].end], own.get((number, route[:-1], route[-1].start), 0) / 2)
            for (number, route, item), strength in own.items()
            if route and item == route[-1].plain
        ]
