"""A step within one kind goes the way that its verb's voice says, where the question spells that verb."""

from collections.abc import Sequence
from dataclasses import replace

from explorer_service.reading.catalog import Catalog
from explorer_service.reading.grammar.forms import Aggregate, Form, Move, Ref, find, rewritten
from explorer_service.reading.linking.literals import Literal
from service_runtime.language.text import FUNCTION_WORDS, Token, identifier_words, stem

# With one of these elsewhere in the question, word order no longer tells who acts.
_TURNING = frozenset({"by", "from", "have", "has", "whose", "s", "of"})


def in_its_voice(form: Form, tokens: Sequence[Token], catalog: Catalog) -> Form:
    """The network leans to the direction that has edges, so it would say whom a person with no pupils learns from."""
    moves, first = set(find(form, Move)), form.columns[0] if form.columns else None
    asked = first.of if isinstance(first, Aggregate) else first
    if len(moves) != 1 or asked != Ref(form.subject) or form.yes_no:
        return form
    (move,), names = moves, [each.words.start for each in find(form, Literal) if each.words and each.matches]
    if move.either_way or move.hop.start is not move.hop.end or not move.hop.relation.name or len(names) > 1:
        return form
    words = [token.word for token in tokens]
    is_source = _is_source(identifier_words(move.hop.relation.name), words, names[0] if names else len(words))
    if is_source is None or is_source != move.hop.backward or not (names or form.order):
        return form
    turned = replace(move, hop=catalog.reverse(move.hop))
    return rewritten(form, lambda part: turned if part == move else part)


def _is_source(relation: Sequence[str], words: Sequence[str], other: int) -> bool | None:
    """Whether what is asked for is the edge's source. `other` is where the question says the other end."""
    verb = relation[0] if relation else ""
    is_passive = relation[-1:] == ["by"]
    is_a_verb = verb.endswith(("s", "ed")) and not verb.endswith("ss") and verb not in FUNCTION_WORDS
    # In "used parts", the participle only describes a noun.
    is_a_verb = is_a_verb and (len(relation) == 1 or relation[-1] in FUNCTION_WORDS)
    places = [place for place, word in enumerate(words) if stem(word) == stem(verb)]
    if not is_a_verb or len(places) != 1 or words[places[0] - 1] in ("the", "a", "an"):
        return None
    (place,) = places
    has_by = words[place + 1 : place + 2] == ["by"]
    if not _TURNING.isdisjoint([*words[:place], *words[place + 1 + has_by :]]):
        return None
    acts = (other > place) != has_by
    return acts != is_passive
