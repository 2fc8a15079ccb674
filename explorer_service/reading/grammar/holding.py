"""What a form holds of a question: the items and the literals that its words can stand for."""

from collections.abc import Iterator, Sequence

from explorer_service.reading.catalog import Catalog, Field, Hop, Item, Kind, Metric, Relation, holder_of
from explorer_service.reading.grammar.forms import (
    Block,
    Form,
    Part,
    Ref,
    Test,
    find,
    rewritten,
    type_of,
    unit_of,
)
from explorer_service.reading.linking.links import Link, Linked
from explorer_service.reading.linking.literals import Literal
from explorer_service.reading.linking.pruning import PrunedSchema
from service_runtime.language.text import FUNCTION_WORDS, identifier_words, words
from service_runtime.language.units import are_at_odds, are_other_currencies, factor

# Nobody designs a schema with this many relations.
_FREELY_NAMED = 500
_TITLES = "mr", "mrs", "ms", "miss", "dr", "prof"
_NEGATING_PREFIXES = "un", "in", "non", "dis"


def held_by(part: Part, catalog: Catalog) -> set[Item | Literal]:
    """With the kinds and relations on its routes. A kind and the fields that make its names stand for each other."""
    items: set[Item] = {*(ref.item for ref in find(part, Ref)), *find(part, Relation)}
    items |= {holder_of(item) for item in items}
    items |= {each for hop in find(part, Hop) for each in (hop.relation, hop.start, hop.end)}
    for ref in find(part, Ref):
        if isinstance(ref.item, Kind):
            items.update(each for each in catalog.fields[ref.item].values() if each.is_name or each.is_key)
    for form in (form for form in find(part, Form) if form.everything):
        items.update(catalog.fields[form.subject].values())
    return {*items, *find(part, Literal)}


def other_names_of(part: Part, schema: PrunedSchema) -> list[Relation]:
    """The relations that stand for the part's own, as "instrument" does for "instrument played".

    That is so only where relations were named freely, so that one fact has many names, and the named node lacks them.
    """
    if len(schema.catalog.relations) < _FREELY_NAMED:
        return []
    phrases, own = schema.linked.glossary.phrases, {step.type for each in find(part, Literal) for step in each.steps}
    taken = [{*phrases[hop.relation][0].stems} for hop in find(part, Hop) if hop.relation.name in own]
    others = {each: {*phrases[each][0].stems} for each in schema.relations if each.name not in own}
    return [each for each, name in others.items() if any(name <= words or words <= name for words in taken)]


def equated_by(form: Form) -> list[tuple[Item, Literal]]:
    """Each name or text that it wants something to be."""
    tests = (test for test in find(form, Test) if test.operator in ("=", "!="))
    pairs = [(test.term, test.operands[0]) for test in tests if type_of(test.term) in ("node", "text")]
    pairs += [(Ref(form.subject), end) for end in form.path.ends] if form.path else []
    return [(term.item, said) for term, said in pairs if isinstance(term, Ref) and isinstance(said, Literal)]


def with_known_names(form: Form, literals: Sequence[Literal]) -> Form:
    """Free text is no stranger's name if it lies within a node's exact name, or only adds a title to a found one."""

    def is_the_name(said: Literal, name: Literal, item: Item) -> bool:
        title, *rest = words(said.text) or [""]
        is_exact = any(seed.match == "name" for seed in name.seeds(item))
        is_titled = title in _TITLES and bool(name.seeds(item)) and rest == words(name.text)
        return is_titled or (is_exact and set(said.words) <= set(name.words))

    known = {
        said: name
        for item, said in equated_by(form)
        for name in literals
        if said.words and not said.matches and is_the_name(said, name, item)
    }
    return rewritten(form, lambda part: known.get(part, part) if isinstance(part, Literal) else part) if known else form


def contradicted(form: Form, linked: Linked) -> list[int]:
    """The words that the form goes against, whatever the network takes them for.

    Those are a unit that it ignores; a flag's negated name, where the flag must be set; a number in a field's name,
    where the field must equal it; and the rest of a name, where only its start was found.
    """
    found = [*_rest_of_names(form, linked), *_ignored_units(form, linked)]
    is_negated = any(each.kind in ("without", "except") for each in find(form, Block))
    for test in (each for each in find(form, Test) if isinstance(each.term, Ref) and not is_negated):
        name = [word for ref in find(test.term, Ref) for word in identifier_words(ref.item.name)]
        if test.operator == "true":
            opposites = {prefix + word for prefix in _NEGATING_PREFIXES for word in name}
            found += (place for place, token in enumerate(linked.tokens) if token.word in opposites)
        for said in (each for each in test.operands if isinstance(each, Literal) and test.operator == "="):
            found += said.words if said.number and said.text in name else ()
    return found


def _ignored_units(form: Form, linked: Linked) -> Iterator[int]:
    """One to answer in, where a figure stays in another, and one that cannot be converted."""
    shown = [ref.item for each in form.columns for ref in find(each, Ref) if isinstance(ref.item, Field)]
    is_converted = any(each.unit for each in find(form, Literal))
    for asked in (each for each in linked.literals if each.unit and not each.number and not is_converted):
        if any(
            factor(each.unit, asked.unit) not in (None, 1) or _clashes(asked, each.unit, each.name) for each in shown
        ):
            yield from asked.words
    for test in find(form, Test):
        for said in (each for each in test.operands if isinstance(each, Literal) and each.number):
            names = " ".join(ref.item.name for ref in find(test.term, Ref))
            yield from said.words if _clashes(said, unit_of(test.term), names) else ()


def _clashes(said: Literal, unit: str, name: str) -> bool:
    """Whether it cannot be converted for a field of that unit and name."""
    return are_at_odds(said.number.unit if said.number else said.unit, unit) or are_other_currencies(said.text, name)


def _rest_of_names(form: Form, linked: Linked) -> Iterator[int]:
    """Capitalised words that run on from a node's name, and are nothing else that the graph has."""
    question, tokens = linked.question, linked.tokens
    taken = {word for each in find(form, Literal) for word in each.words}
    is_title_case = not any(question[token.start].islower() for token in tokens)
    for item, said in equated_by(form) if not is_title_case else ():
        if said.words and said.seeds(item) and (after := said.words.stop) < len(tokens) and after not in taken:
            token = tokens[after]
            runs_on = question[tokens[after - 1].end : token.start] == " " and question[token.start].isupper()
            if runs_on and token.word not in FUNCTION_WORDS and linked.links[after].max() < Link.SPELT_LIKE:
                yield after


def attributes_of(part: Part) -> list[Field | Metric]:
    return list(dict.fromkeys(ref.item for ref in find(part, Ref) if isinstance(ref.item, Field | Metric)))
