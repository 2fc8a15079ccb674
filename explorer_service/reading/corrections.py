"""What a reading loses of its logit for the faults that the learned ranking underrates."""

from collections.abc import Mapping, Sequence

from rapidfuzz import fuzz

from explorer_service.reading.coverage import Coverage
from explorer_service.reading.direction import source_acts, usage
from explorer_service.reading.linking import FAINT, NAMES, Link
from explorer_service.reading.literals import TITLES, Literal
from explorer_service.reading.pairing import Pairing
from explorer_service.reading.unsayable import unsayable
from jev_graph import Seed
from service_runtime.text import identifier_words, stem, words

# The ranking's evidence says nothing of direction, and it favours a reading that has rows.
_BACKWARD = 2.5
# On held-back graphs such guesses were right 0.56 of the time, with a mean confidence of 0.78.
_GUESSED = 1.0
# An answer about another node is the worst kind, and the held-back graphs have few such near names.
_OTHER_NAME = 3.0
# The model never saw such questions, so it is sure of a reading that drops the value or the operation.
_DROPPED_VALUE, _OTHER_OPERATION = 3.0, 5.0
_BEFORE_A_VERB = {"who", "have", "has", "had"}
# A word this like another, out of 100, is a slip of the hand even in part of a name.
_SLIP = 85
# With one of these elsewhere in the question, word order no longer tells who acts.
_TURNING = {"by", "from", "have", "has"}


def _is_backward(coverage: Coverage) -> bool:
    """Whether its one step goes against the voice of the verb that spells the relation."""
    form, said = coverage.form, [token.word for token in coverage.linked.tokens]
    hops, names = list(form.hops()), list(form.literals())
    if len(hops) != 1 or hops[0].either_way or hops[0].start is not hops[0].end or form.columns[0].item != form.subject:
        return False
    hop, relation = hops[0], identifier_words(hops[0].name)
    asks_for_source = hop.backward == bool(form.columns[0].route)
    for place in (place for place in coverage.content if [stem(said[place])] == [*map(stem, relation[:1])]):
        acts, noun = usage(said, place, names[0].first)
        others = {said[at] for at in range(len(said)) if at != place + 1 and at not in coverage.taken}
        shape = source_acts(said[place], noun, " ".join(relation), hop.gloss)
        if not noun and _TURNING.isdisjoint(others) and (shape == 1 or relation[-1] == "by"):
            return asks_for_source != (acts * shape > 0)
    return False


def _is_guessed(facts: Mapping[str, float]) -> bool:
    """Whether it takes a step that no word names, beside a word that names nothing. Bare triples often need to."""
    return not facts["bare"] and facts["least explained"] > 1 - NAMES and facts["hop with no word"] > 1 - FAINT


def _is_cut(coverage: Coverage, name: Literal) -> bool:
    """Whether the question's name goes on past the node's, as "Harbour Lights" does past "Harbour"."""
    longer = (each for each in coverage.unused if each.proper and not {*each.words}.isdisjoint(name.words))
    rest = {word for each in longer for word in each.words}.intersection(coverage.content)
    return any(coverage.explained[word] < NAMES and coverage.linked.tokens[word].word not in TITLES for word in rest)


def _is_stretched(name: Literal, seeds: Sequence[Seed]) -> bool:
    """Whether it lacks the number that ends the node's name, or is misspelt and also partial or like several."""
    said, own = words(name.text), words(seeds[0].name)
    if seeds[0].match != "partial" or not own:
        return False
    if own[-1].isdigit() and own[-1] not in said:
        return True
    far = any(max(fuzz.ratio(word, other) for other in own) < _SLIP for word in said)
    return far and (len(said) < len(own) or len({seed.name.casefold() for seed in seeds}) > 1)


def _drops_value(coverage: Coverage) -> bool:
    """Whether a word that it leaves out is of a kind with a field's values, as "banana" is with apple and pear."""
    linked, used = coverage.linked, set(coverage.used)
    said, numbers = ["", *(token.word for token in linked.tokens), ""], linked.glossary.numbers
    for literal in (each for each in linked.literals if each.kindred and each.first in coverage.rare):
        before, word, after = said[literal.first : literal.first + 3]
        is_verb = before in _BEFORE_A_VERB or after == "by" or (word.endswith("ed") and stem(word) != word)
        is_schemas = linked.links[literal.first, :, Link.PART_OF_NAME].any()
        untested = any(numbers[held.holder] in used and numbers[held] not in used for held in literal.kindred)
        if untested and not (is_verb or is_schemas) and Pairing(coverage).words.get(literal.first, 0) < FAINT:
            return True
    return False


def correction(coverage: Coverage, facts: Mapping[str, float]) -> float:
    other = any(_is_cut(coverage, name) or _is_stretched(name, seeds) for name, seeds in coverage.named())
    astray = _BACKWARD * _is_backward(coverage) + _GUESSED * _is_guessed(facts) if facts["plain"] else 0
    dropped = _DROPPED_VALUE * _drops_value(coverage) + _OTHER_OPERATION * any(unsayable(coverage))
    return -(astray + dropped + _OTHER_NAME * other)
