"""Asks the last query again with another constant: "And Quillon Audio?", "What about after 2000?"."""

from collections.abc import Callable, Iterator, Mapping
from functools import partial

from explorer_service.reading.catalog import Catalog, Field, Item, Kind
from explorer_service.reading.dialogue.cues import kind_named
from explorer_service.reading.dialogue.referents import copy
from explorer_service.reading.linking import NAMES, Linked
from explorer_service.reading.literals import Literal
from jev_graph._shared.wire import parts
from jev_graph.v1.query_pb2 import Comparison, Condition, Expression, MatchStep, Query, Variable
from service_runtime.text import FUNCTION_WORDS, stem

# The comparisons that a word before a number or a date allows.
_ABOVE, _BELOW = ("greater", "at_least"), ("less", "at_most")
_SENSES = {
    **dict.fromkeys("after since over above more greater higher later".split(), _ABOVE),
    **dict.fromkeys("before under below less fewer lower earlier".split(), _BELOW),
}
_COMPARISONS = ("equal", "not_equal", *_ABOVE, *_BELOW)
# Function words that would change what is asked.
_CHANGING = frozenset("not no t both all each or and also".split())

Change = Callable[[], object]


def constant_of(linked: Linked, first: int) -> Literal | None:
    """The name, value, number or date that the words from `first` on give, if they say nothing else."""
    known = [each for each in linked.literals if each.linked or each.date or each.number is not None]
    for literal in sorted((each for each in known if each.first >= first), key=lambda each: -len(each.words)):
        items: list[Item] = [*literal.nodes, *literal.values]
        meant = [linked.glossary.numbers[item] for item in items]
        others = (number for number in range(first, len(linked.tokens)) if number not in literal.words)
        if all(_is_idle(linked, number, meant) for number in others):
            return literal
    return None


def names_schema(linked: Linked, literal: Literal) -> bool:
    """Whether the words are also those of a label, a property or a relation type."""
    return all(stem(linked.tokens[word].word) in linked.glossary.by_stem for word in literal.words)


def _is_idle(linked: Linked, number: int, meant: list[int]) -> bool:
    word = linked.tokens[number].word
    names_it = any(linked.strengths[number, item] >= NAMES for item in meant) or bool(kind_named(linked, number))
    return word not in _CHANGING and (word in FUNCTION_WORDS or word in _SENSES or names_it)


def swapped(last: Query, linked: Linked, literal: Literal) -> Query | None:
    """None unless the constant fits exactly one place."""
    query, catalog = copy(last), linked.glossary.catalog
    senses = [_SENSES[token.word] for token in linked.tokens[: literal.first] if token.word in _SENSES]
    whole = list(parts(query))
    holders = {part.name: catalog.kinds.get((*part.labels, "")[0]) for part in whole if isinstance(part, Variable)}
    edges = {part.edge: catalog.edges.get((*part.types, "")[0]) for part in whole if isinstance(part, MatchStep)}
    fields = {name: catalog.fields[holder] for name, holder in (holders | edges).items() if holder}
    changes = [] if senses else list(_of_nodes(whole, catalog, literal))
    for condition in (part for part in whole if isinstance(part, Condition)):
        changes += _of_test(condition, fields, literal, senses[0] if senses else ())
    if len(changes) != 1:
        return None
    changes[0]()
    return query


def _of_nodes(whole: list[object], catalog: Catalog, literal: Literal) -> Iterator[Change]:
    for node in (part for part in whole if isinstance(part, Variable) and part.ids):
        kind: Kind | None = catalog.kinds.get((*node.labels, "")[0])
        if kind in literal.nodes:
            ids = [seed.node_id for seed in literal.nodes[kind][1]]
            yield partial(node.ids.__setitem__, slice(None), ids)


def _of_test(
    condition: Condition, fields: Mapping[str, Mapping[str, Field]], literal: Literal, sense: tuple[str, ...]
) -> Iterator[Change]:
    how = condition.WhichOneof("kind")
    if how not in _COMPARISONS or (sense and how in ("equal", "not_equal")):
        return
    test: Comparison = getattr(condition, how)
    held, old = fields.get(test.left.property.of, {}).get(test.left.property.key), test.right.WhichOneof("kind")
    if held and held.type == "date":
        date = literal.date.text if literal.date else literal.text if isinstance(literal.number, int) else ""
        new = Expression(text=date) if date and old == "text" else None
    elif held and old == "text":
        spellings = literal.values[held][1] if held in literal.values else []
        new = Expression(text=str(spellings[0])) if len(set(spellings)) == 1 else None
    else:
        new = Expression(number=literal.number) if old == "number" and literal.number is not None else None
    if new is not None:
        changed = Comparison(left=test.left, right=new, ignore_case=test.ignore_case)
        yield partial(condition.CopyFrom, Condition(**{how if how in sense or not sense else sense[0]: changed}))  # type: ignore[arg-type]
