"""What word order and a relation's name suggest of the way that a step within one kind goes.

These are only cues. The network has learned when to trust each.
"""

import re
from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

from explorer_service.reading.catalog import Relation
from explorer_service.reading.linking.links import Link, Linked
from service_runtime.language.text import FUNCTION_WORDS

_BY, _OF, _HAS, _CHINESE_BY = "by", "of", "has", "被"
_VERB_ENDINGS = "s", "ed"
_ENDING = re.compile("(e?s|ed|ing|e)$")
# "Looked after by": a word's "by" or "of" may stand this far after it.
_REACH = 2


class Cues(NamedTuple):
    """Each is 1 for the stored direction, -1 for the other, and 0 where it says nothing."""

    # The way that leads from whoever acts, or from what the name calls its node: "owns", "owned by", "parent of".
    from_agent: float
    from_noun: float
    # The same, where the question spells the name.
    from_spelt_agent: float
    from_spelt_noun: float
    # The way that word order gives: to a named node if the name is spelt, or only meant; and to a node with no name.
    as_spelt: float
    as_meant: float
    as_spelt_with_no_name: float


def cues(linked: Linked, relation: Relation, far_end: range) -> Cues:
    """`far_end` holds the words that name the node which the route leads to, if any do."""
    name = linked.glossary.phrases[relation][0].words
    agent, noun = _roles(name)
    said, is_spelt = _said(linked, relation, far_end)
    order = _order([token.word for token in linked.tokens], said, far_end, is_spelt) if said else 0
    as_spelt = is_spelt * order * (-1 if name[-1] in (_BY, _OF) or name[0] == _CHINESE_BY else 1)
    return Cues(
        from_agent=agent,
        from_noun=noun,
        from_spelt_agent=agent * is_spelt,
        from_spelt_noun=noun * is_spelt,
        as_spelt=as_spelt if far_end else 0,
        as_meant=0 if is_spelt else order * agent,
        as_spelt_with_no_name=0 if far_end else as_spelt,
    )


def _roles(name: Sequence[str]) -> tuple[int, int]:
    """Whether the edge's source is the agent of a verb, and whether it is what a noun names."""
    if name[-1] == _BY or name[0] == _CHINESE_BY:
        return -1, 0
    if name[-1] == _OF:
        return 0, 1
    is_a_verb = name[0] != _HAS and (not name[0].isascii() or any(word.endswith(_VERB_ENDINGS) for word in name))
    return (1, 0) if is_a_verb else (0, -1)


def _said(linked: Linked, relation: Relation, far_end: range) -> tuple[range, bool]:
    """The words that are most like the relation's name, and whether they spell it."""
    number = linked.glossary.numbers[relation]
    links, strengths = linked.links[:, number], linked.strengths[:, number].copy()
    strengths[far_end.start : far_end.stop] = 0
    first = last = int(strengths.argmax())
    if not (strengths[first] and links[first]):
        return range(0), False
    while last + 1 < len(links) and strengths[last + 1] == strengths[first]:
        last += 1
    # "Dependents" has the stem of "depends", but is no form of that verb.
    name = {_ENDING.sub("", word) for word in linked.glossary.phrases[relation][0].words}
    return range(first, last + 1), _ENDING.sub("", linked.tokens[first].word) in name


def _order(words: Sequence[str], said: range, far_end: range, is_spelt: bool) -> int:
    """1 if the far end is the object of these words, and -1 if it is their subject."""
    after = words[said.stop :]
    is_after = far_end.start >= said.stop if far_end else len(after) > 1 or not FUNCTION_WORDS.issuperset(after)
    close = after[: min(_REACH, far_end.start - said.stop) if far_end and is_after else _REACH]
    is_turned = _BY in close or (is_spelt and _OF in close[:1])
    is_turned |= bool(far_end) and _CHINESE_BY in words[far_end.stop : said.start]
    return 1 if is_after != is_turned else -1


def times_spelt(linked: Linked, relation: Relation) -> int:
    spelt = linked.links[:, linked.glossary.numbers[relation]] >= Link.PART_OF_NAME
    return sum(is_spelt for is_spelt, _ in groupby(spelt.tolist()))
