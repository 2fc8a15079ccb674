"""What a plain path loses of its logit for two faults that the learned ranking underrates."""

from collections.abc import Mapping

from explorer_service.question.coverage import Coverage
from explorer_service.question.direction import source_acts, usage
from explorer_service.question.linking import NAMES
from service_runtime.text import identifier_words, stem

# The ranking's evidence says nothing of direction, and it favours a reading that has rows.
_BACKWARD = 2.5
# On held-back graphs such guesses were right 0.56 of the time, with a mean confidence of 0.78.
_GUESSED = 1.0
_FAINT = 0.35
# With one of these elsewhere in the question, word order no longer tells who acts.
_TURNING = {"by", "from", "have", "has"}


def _is_backward(coverage: Coverage) -> bool:
    """Whether its one step goes against the voice of the verb that spells the relation."""
    form, words = coverage.form, [token.word for token in coverage.linked.tokens]
    hops, names = list(form.hops()), list(form.literals())
    if len(hops) != 1 or hops[0].either_way or hops[0].start is not hops[0].end or form.columns[0].item != form.subject:
        return False
    hop, relation = hops[0], identifier_words(hops[0].name)
    asks_for_source = hop.backward == bool(form.columns[0].route)
    for place in (place for place in coverage.content if [stem(words[place])] == [*map(stem, relation[:1])]):
        acts, noun = usage(words, place, names[0].first)
        others = {words[at] for at in range(len(words)) if at != place + 1 and at not in coverage.taken}
        shape = source_acts(words[place], noun, " ".join(relation), hop.gloss)
        if not noun and _TURNING.isdisjoint(others) and (shape == 1 or relation[-1] == "by"):
            return asks_for_source != (acts * shape > 0)
    return False


def _is_guessed(facts: Mapping[str, float]) -> bool:
    """Whether it takes a step that no word names, beside a word that names nothing. Bare triples often need to."""
    return not facts["bare"] and facts["least explained"] > 1 - NAMES and facts["hop with no word"] > 1 - _FAINT


def correction(coverage: Coverage, facts: Mapping[str, float]) -> float:
    return -(_BACKWARD * _is_backward(coverage) + _GUESSED * _is_guessed(facts)) if facts["plain"] else 0.0
