"""Finds the constants that stand for a question's names and values."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from explorer_service.answering.verified.constants import EQUALITIES, TEXT_TESTS, Constant, Edit, Nodes, Values
from explorer_service.answering.verified.question import Filling, Question
from explorer_service.answering.verified.spelling import bases, words_of
from explorer_service.reading.catalog import Catalog, Kind
from jev_graph import Node, Seed
from service_runtime.language.text import FUNCTION_WORDS, words

# Of the nodes that some words may name, those this close to the best are all meant.
_AS_GOOD = 0.97
# A lookup gives only so many seeds, so past this a name is taken as a value.
_MOST_NAMESAKES = 12
# Where fewer of the nodes than this have names of their own, a name is a value that many are meant to share.
_TELLS_APART = 0.6
_OF_A_PLACE = "an", "ese", "ish", "ch", "i"


def is_an_id(constant: Constant) -> bool:
    return constant.role == "id" or (constant.role in EQUALITIES and constant.against.HasField("variable"))


def _is_a_name(constant: Constant) -> bool:
    is_name = constant.field.is_name if constant.field else constant.against.WhichOneof("kind") in ("name", "call")
    return constant.role in EQUALITIES and bool(constant.variable) and is_name


def may_be_a_node(constant: Constant) -> bool:
    is_key = constant.refers or (constant.field and constant.field.is_key)
    return is_an_id(constant) or _is_a_name(constant) or (constant.role in EQUALITIES and bool(is_key))


def _key(node: Node, kind: Kind, catalog: Catalog) -> object:
    return node.properties.get(key.name) if (key := catalog.key_field(kind)) else None


def _label_of(constant: Constant) -> tuple[str, ...]:
    return (constant.refers.name,) if constant.refers else constant.labels


def _value_of(node: Node, constant: Constant, catalog: Catalog) -> object:
    """What the constant would be, if it stood for the node."""
    if _label_of(constant) and {*_label_of(constant)}.isdisjoint(node.labels):
        return None
    if constant.refers:
        return _key(node, constant.refers, catalog)
    return node.id if is_an_id(constant) else node.properties.get(constant.field.name) if constant.field else node.name


def _is_of(node: Node, constant: Constant, catalog: Catalog) -> bool:
    value = _value_of(node, constant, catalog)
    return value == constant.value or str(value).casefold() == str(constant.value).casefold() != "none"


@dataclass
class NameSlot:
    """It takes a stored value if `by_value`, and a node if it has `labels`: one of them, unless they are empty.

    With `frozen`, the query has other constants that may have been taken from this one.
    """

    words: range
    said: tuple[str, ...]
    constants: list[Constant]
    by_value: bool
    labels: tuple[str, ...] | None
    catalog: Catalog
    frozen: bool = False

    def fill(self, asked: Question, span: range) -> Filling | None:
        own = asked.words[span.start : span.stop]
        is_given = any(seed.match == "given" for seed in asked.seeds.get(span, ()))
        if tuple(word.text for word in own) == self.said and not is_given:
            return Filling(span)
        found = None if self.frozen else self._other(asked, span)
        if not found and span not in asked.names and bases(own) == bases(words_of(" ".join(self.said))):
            return Filling(span)
        return found

    def _other(self, asked: Question, span: range) -> Filling | None:
        if any(each.role in TEXT_TESTS for each in self.constants):
            return self._text(asked, span)
        seeds, values = self._seeds(asked, span), self._values(asked, span)
        if values and (self.labels is None or len(seeds) > _MOST_NAMESAKES or self._is_shared):
            return Filling(span, dict.fromkeys(self.constants, Values(values)))
        return self.of_nodes(asked, span, seeds) if 0 < len(seeds) <= _MOST_NAMESAKES else None

    def _text(self, asked: Question, span: range) -> Filling | None:
        """Any words could be looked for in a text, so only quotes tell them from a further condition."""
        if span in asked.quoted:
            return Filling(span, dict.fromkeys(self.constants, Values((asked.quoted[span],))))
        if not all(asked.text[word.start].isupper() for word in asked.words[span.start : span.stop]):
            return None
        return Filling(span, dict.fromkeys(self.constants, Values((asked.typed(span),))), sure=False)

    @property
    def _is_shared(self) -> bool:
        fields = (each.field for each in self.constants if each.field)
        return any(each.distinct < _TELLS_APART * each.holder.count for each in fields)

    def _values(self, asked: Question, span: range) -> tuple[str, ...]:
        fields = {(each.field.holder.name, each.field.name) for each in self.constants if each.field}
        found = [each for each in asked.values.get(span, ()) if (each.label or each.relation, each.key) in fields]
        best = [each.value for each in found if each.score == max(other.score for other in found)]
        spellings = (each.value for each in found if any(words(each.value) == words(one) for one in best))
        return tuple(dict.fromkeys(spellings)) if self.by_value else ()

    def _seeds(self, asked: Question, span: range) -> list[Seed]:
        if self.labels is None:
            return []
        values = [(each.label, each.value) for each in asked.values.get(span, ())]

        def is_meant(seed: Seed, node: Node) -> bool:
            if seed.match == "text":
                kinds = filter(None, map(self.catalog.kinds.get, node.labels))
                return any((kind.name, _key(node, kind, self.catalog)) in values for kind in kinds)
            if any(value == seed.name for _, value in values):
                return True
            # A scrap of a name is not that name, and nor are words that are something else in full.
            return seed.match != "partial" or (2 * len(span) >= len(words(seed.name)) and span not in asked.names)

        nodes = ((seed, asked.nodes[seed.node_id]) for seed in asked.seeds.get(span, ()))
        seeds = [s for s, node in nodes if is_meant(s, node) and (not self.labels or {*self.labels} & {*node.labels})]
        return [s for s in seeds if s.score >= _AS_GOOD * seeds[0].score or words(s.name) == words(seeds[0].name)]

    def of_nodes(self, asked: Question, span: range, seeds: Sequence[Seed]) -> Filling | None:
        nodes, edits = [asked.nodes[seed.node_id] for seed in seeds], dict[Constant, Edit]()
        for constant in self.constants:
            values = [_value_of(node, constant, self.catalog) if constant.test else node.name for node in nodes]
            if is_an_id(constant):
                edits[constant] = Values(tuple(node.id for node in nodes))
            elif constant.role in ("equal", "not_equal") and may_be_a_node(constant) and not constant.refers:
                edits[constant] = Nodes(tuple(node.id for node in nodes))
            elif len(scalars := [each for each in values if isinstance(each, str | int | float)]) < len(values):
                return None
            elif _is_a_name(constant) and sum(s.name == seeds[0].name for s in asked.seeds[span]) > len(seeds):
                # A list of names cannot say which of its namesakes is meant.
                return None
            else:
                edits[constant] = Values(tuple(dict.fromkeys(scalars)))
        return Filling(span, edits, tuple(seeds))


def _spelling(taught: Question, constant: Constant) -> list[range]:
    """The places of the words that spell a text, or that the graph's definitions say it means."""
    own, said = bases(words_of(constant.value)) if isinstance(constant.value, str) else (), bases(taught.words)
    spans = [range(first, first + len(own)) for first in range(len(said)) if own and said[first:][: len(own)] == own]
    # "IN" is a state only where it is spelt so.
    spans = [
        s for s in spans if not FUNCTION_WORDS.issuperset(words(taught.typed(s))) or taught.typed(s) == constant.value
    ]
    key = constant.field.name if constant.field else None
    meant = (s for s, values in taught.values.items() if any((v.key, v.value) == (key, constant.value) for v in values))
    return spans or [span for span in meant if span]


def _hinting(taught: Question, constant: Constant, taken: Collection[range]) -> list[range]:
    """A word that is made from the value, as "US" is from USA, and "French" from France."""
    value = words(constant.value) if isinstance(constant.value, str) and constant.role in EQUALITIES else []
    spans = []
    for place, word in enumerate(taught.words if value and constant.field else ()):
        typed, shortened = taught.text[word.start : word.end], value[0][: len(word.text)]
        is_short = typed.isupper() and word.text[1:] and word.text in ("".join(each[0] for each in value), shortened)
        is_adjective = typed.istitle() and word.text[:2] == value[0][:2] and word.text.endswith(_OF_A_PLACE)
        if (is_short or is_adjective) and not any(place in span for span in taken):
            spans.append(range(place, place + 1))
    return spans if len(spans) == 1 else []


def name_slots(taught: Question, constants: Sequence[Constant], catalog: Catalog) -> Iterator[NameSlot]:
    """The longest first. They may overlap."""
    spelt: dict[range, list[Constant]] = {}
    texts = [each for each in constants if each.role in (*EQUALITIES, *TEXT_TESTS, "operand") and not is_an_id(each)]
    spans = {each: _spelling(taught, each) for each in texts}
    taken = [*taught.names, *(span for own in spans.values() for span in own)]
    for constant in texts:
        for span in spans[constant] or _hinting(taught, constant, taken):
            spelt.setdefault(span, []).append(constant)
    for span in sorted({*spelt, *filter(None, taught.seeds)}, key=lambda span: (-len(span), span.start)):
        own = spelt.get(span, [])
        nodes = [taught.nodes[seed.node_id] for seed in taught.seeds.get(span, ())]
        keys = [c for c in constants if may_be_a_node(c) and any(_is_of(node, c, catalog) for node in nodes)]
        nodes = [node for node in nodes if any(_is_of(node, each, catalog) for each in keys)]
        # A first name alone is a value, and so is a number that the words spell.
        keys = [each for each in keys if not _is_part(each, own, catalog) and not _is_spelt_apart(each, span, spelt)]
        is_a_number = span in taught.numbers and not own and not any(map(is_an_id, keys))
        if is_a_number or not (keys or any(each.test for each in own)):
            continue
        found = [*dict.fromkeys([*own, *keys])]
        labels = next(filter(None, map(_label_of, keys)), nodes[0].labels[:1] if keys else None)
        others = [each for each in constants if each not in found and not any(each in own for own in spelt.values())]
        said = tuple(word.text for word in taught.words[span.start : span.stop])
        frozen = any(_may_follow(each, said, found, nodes if keys else (), catalog) for each in others)
        by_value = all(each in own for each in keys)
        yield NameSlot(span, said, found, by_value, None if labels is None else tuple(labels), catalog, frozen)


def _is_part(constant: Constant, own: Sequence[Constant], catalog: Catalog) -> bool:
    held = constant.field
    siblings = [each for each in catalog.fields[held.holder].values() if each.is_name] if held and held.is_name else []
    return constant in own and len(siblings) > 1


def _is_spelt_apart(constant: Constant, span: range, spelt: dict[range, list[Constant]]) -> bool:
    places = [other for other, own in spelt.items() if constant in own]
    return bool(places) and all(other.stop <= span.start or span.stop <= other.start for other in places)


def _may_follow(
    other: Constant, said: Sequence[str], own: Sequence[Constant], nodes: Sequence[Node], catalog: Catalog
) -> bool:
    """Whether a constant that no words spell holds these words, is another value for them, or is their node's."""
    if isinstance(other.value, str) and not is_an_id(other) and {*said} <= {*words(other.value)}:
        return True
    if not other.field or other.field.truths:
        return False
    is_another = any((each.field, each.role) == (other.field, other.role) and not may_be_a_node(each) for each in own)
    return is_another or any(_is_of(node, other, catalog) for node in nodes)
