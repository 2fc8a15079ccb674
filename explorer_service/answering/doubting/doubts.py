"""Finds the words over which readings disagree, and puts what each takes them for as an option."""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from explorer_service.answering.candidate import Candidate
from explorer_service.answering.coverage import STANDS_FOR, Coverage, runs
from explorer_service.answering.doubting.aspects import Aspect, Pin
from explorer_service.reading.grammar.forms import Move, Ref, find
from explorer_service.reading.linking.literals import Literal
from explorer_service.reading.model.labels import operations_of
from explorer_service.reading.wording.forms import Wording
from jev_graph import Doubt, Option, Span
from service_runtime.encoder import Vector

# A span takes in the words around its strongest that have this share of its weight.
_AS_STRONG = 0.5
# With less than this weight on any word, a difference is put down to the whole question.
_FAINT = 0.15
# The kinds and relations on the way say less of an aspect than its own fields and literals do.
_ON_THE_WAY = 0.6


class Alternative(NamedTuple):
    """An option, with the likeliest reading that takes it."""

    option: Option
    candidate: Candidate


class Question(NamedTuple):
    """A doubt, with the readings behind its options."""

    words: range
    alternatives: list[Alternative]


def span_text(coverage: Coverage, words: range) -> tuple[str, int, int]:
    linked = coverage.linked
    start, end = linked.tokens[words[0]].start, linked.tokens[words[-1]].end
    return linked.question[start:end], start, end


def as_doubt(question: Question, coverage: Coverage) -> Doubt:
    return Doubt(*span_text(coverage, question.words), tuple(each.option for each in question.alternatives))


def _weights(aspect: Aspect, coverage: Coverage) -> Vector:
    """By word, how surely it stands for the aspect."""
    part = aspect.part
    own = coverage.pointing([*(ref.item for ref in find(part, Ref)), *find(part, Literal)])
    for literal in find(part, Literal):
        own[literal.words] = 1
    asked = coverage.decoder.operations[:, np.array(operations_of(part))].max(axis=1, initial=0)
    return np.asarray(np.maximum.reduce([own, asked, _ON_THE_WAY * coverage.standing_for(part)]))


def spans_of(candidate: Candidate, wording: Wording, pins: Sequence[Pin]) -> list[Span]:
    coverage = candidate.coverage
    aspects = [each for each in candidate.aspects.values() if each.role != "routes"]
    weights = np.array([_weights(each, coverage) for each in aspects])
    left_out = {word for words in coverage.left_out for word in words}
    found = [(words, "") for words in coverage.left_out]
    for number, aspect in enumerate(aspects):
        own = np.flatnonzero((weights.argmax(axis=0) == number) & (weights[number] >= STANDS_FOR)).tolist()
        spans = runs(set(own) - left_out)
        is_a_chain = spans[1:] and not all(map(wording.goes_without_saying, find(aspect.part, Move)))
        found += (
            (each, _link(each, aspect, coverage, wording) if is_a_chain else aspect.text(wording)) for each in spans
        )
    # A pick may give words a meaning that the network would never take them for.
    for pin in (each for each in pins if not (each.whole or any(_overlap(each.words, words) for words, _ in found))):
        if picked := [aspect.text(wording) for key, aspect in candidate.aspects.items() if key in pin.has]:
            found.append((pin.words, wording.say("comma").join(picked)))
    found.sort(key=lambda each: each[0].start)
    return [Span(*span_text(coverage, words), meaning, Pin(words, asks=True).id) for words, meaning in found]


def _link(words: range, aspect: Aspect, coverage: Coverage, wording: Wording) -> str:
    """The steps that these words of a chain stand for, or else what the chain leads to."""
    on_the_way = [item for move in find(aspect.part, Move) for item in (move.hop.relation, move.hop.end) if item.name]
    chances = {item: coverage.pointing([item])[words] for item in on_the_way}
    meant = sorted((item for item in chances if chances[item].max() >= STANDS_FOR), key=lambda i: chances[i].argmax())
    if not meant or any(_overlap(each.words, words) for each in find(aspect.part, Literal)):
        return aspect.without_routes().text(wording)
    return wording.say("comma").join(map(wording.noun, meant))


class _Difference(NamedTuple):
    """The aspects that only the rival has, and those that only the leader has."""

    rival: Candidate
    added: dict[str, Aspect]
    removed: dict[str, Aspect]
    weights: Vector


def _changes(leader: Candidate, rival: Candidate) -> tuple[dict[str, Aspect], dict[str, Aspect]]:
    """What the rival adds, and what it removes. Routes count only where nothing else differs."""
    ours, theirs = leader.aspects, rival.aspects
    added, removed = ({key: a[key] for key in a if key not in b} for a, b in ((theirs, ours), (ours, theirs)))
    if any(each.role != "routes" for each in (*added.values(), *removed.values())):
        added, removed = ({k: each for k, each in side.items() if each.role != "routes"} for side in (added, removed))
    return added, removed


def _difference(
    leader: Candidate, rival: Candidate, added: dict[str, Aspect], removed: dict[str, Aspect]
) -> _Difference:
    sides = [
        np.max([_weights(each, leader.coverage) for each in side.values()], axis=0) for side in (added, removed) if side
    ]
    # What both sides hold, such as the value of a test whose field is in doubt, tells less than what only one does.
    weights = (
        np.max(sides, axis=0) - _ON_THE_WAY * np.min(sides, axis=0) * (len(sides) > 1)
        if sides
        else leader.coverage.held * 0
    )
    return _Difference(rival, added, removed, weights)


def _span(weights: Vector) -> range:
    if weights.max() < _FAINT:
        return range(len(weights))
    strong = runs(np.flatnonzero(weights >= _AS_STRONG * weights.max()).tolist())
    return next(words for words in strong if int(weights.argmax()) in words)


def _overlap(one: range, other: range) -> bool:
    return one.start < other.stop and other.start < one.stop


def questions(
    leader: Candidate, rivals: Sequence[Candidate], wording: Wording, asked: Sequence[range] = ()
) -> list[Question]:
    """One for each span that is `asked` about or left out, and then for each that `rivals`, best first, disagree on."""
    groups: dict[range, list[_Difference]] = {words: [] for words in (*asked, *leader.coverage.left_out)}
    first = list(groups)
    for difference in (_difference(leader, rival, *_changes(leader, rival)) for rival in rivals):
        words = _span(difference.weights)
        touched = (each for each in first if difference.weights[each].max() >= _FAINT)
        placed = (
            each
            for each in groups
            if _overlap(each, words) and (len(each) < len(difference.weights)) == (len(words) < len(difference.weights))
        )
        groups.setdefault(next(touched, None) or next(placed, words), []).append(difference)
    found = [Question(words, list(_alternatives(words, leader, group, wording))) for words, group in groups.items()]
    return [each for each in found if each.alternatives[1:] or each.words in first]


def _single_differences(leader: Candidate, rivals: Sequence[Candidate]) -> Iterator[_Difference]:
    """A rival's other columns, clauses, order and group, each by itself and each once."""
    seen = set()
    for rival in rivals:
        changes = _changes(leader, rival)
        for roles in (("kind", "column"), ("clause",), ("order",), ("group",), ("routes",)):
            added, removed = ({key: each for key, each in side.items() if each.role in roles} for side in changes)
            if (added or removed) and (keys := frozenset([*added, *removed])) not in seen:
                seen.add(keys)
                yield _difference(leader, rival, added, removed)


def questions_by_aspect(leader: Candidate, rivals: Sequence[Candidate], wording: Wording) -> list[Question]:
    """One for each span that is left out, and for each aspect that `rivals` change. They can all be settled at once."""
    coverage = leader.coverage
    left_out: dict[range, list[_Difference]] = {words: [] for words in coverage.left_out}
    changed: dict[Hashable, tuple[range, list[_Difference]]] = {}
    held = _weights(Aspect("routes", leader.form), coverage) >= STANDS_FOR
    for each in _single_differences(leader, rivals):
        if touched := next((words for words in left_out if each.weights[words].max() >= _FAINT), None):
            left_out[touched].append(each)
            continue
        # Against something more for words that have their place, the only option would be to call them filler.
        if not each.removed and each.weights.max() >= _FAINT and held[each.weights.argmax()]:
            continue
        # What is only added is known by its words, and anything else by what it replaces.
        if (key := frozenset(each.removed) or _span(each.weights)) not in changed:
            own = np.max([0 * each.weights, *(_weights(aspect, coverage) for aspect in each.removed.values())], axis=0)
            changed[key] = _span(own if own.max() >= STANDS_FOR else each.weights), []
        changed[key][1].append(each)
    groups = (*left_out.items(), *changed.values())
    found = [Question(words, list(_alternatives(words, leader, group, wording))) for words, group in groups]
    return [each for each in found if each.alternatives[1:] or each.words in left_out]


def _kept(words: range, leader: Candidate, group: Sequence[_Difference]) -> tuple[dict[str, Aspect], set[str]]:
    """The least that a reading must have and lack to take the words as the leader does, and as no rival does.

    A rival may differ elsewhere too, and a pick says nothing of that.
    """

    def nearest(aspects: dict[str, Aspect]) -> str:
        return max(aspects, key=lambda key: _weights(aspects[key], leader.coverage)[words].max())

    has, lacks = dict[str, Aspect](), set[str]()
    for each in sorted(group, key=lambda each: (not each.removed, len(each.removed))):
        if has.keys().isdisjoint(each.removed) and lacks.isdisjoint(each.added):
            if each.removed and not (has and each.added):
                key = nearest(each.removed)
                has[key] = each.removed[key]
            elif each.added:
                lacks.add(nearest(each.added))
    return has, lacks


def whole_question(leader: Candidate, rivals: Sequence[Candidate], wording: Wording) -> Question:
    """Its options are whole readings, each with a table and a wording of its own."""
    words, alternatives = range(len(leader.coverage.held)), list[Alternative]()
    taken: set[Hashable] = set()
    for each in (each for each in (leader, *rivals) if each.table is not None and not each.void):
        text = wording.reading(each.form, each.query)
        if taken.isdisjoint({each.result, text}):
            taken |= {each.result, text}
            alternatives.append(Alternative(Option(Pin(words, each.whole, whole=True).id, text), each))
    return Question(words, alternatives)


def _alternatives(
    words: range, leader: Candidate, group: Sequence[_Difference], wording: Wording
) -> Iterator[Alternative]:
    def option(has: dict[str, Aspect], lacks: Iterable[str]) -> Option:
        texts = [aspect.text(wording) for aspect in has.values()]
        return Option(
            Pin(words, frozenset(has), frozenset(lacks)).id,
            wording.say("comma").join(texts) or wording.say("leave out"),
        )

    is_left_out = words in leader.coverage.left_out
    own, others = ({}, {key for each in group for key in each.added}) if is_left_out else _kept(words, leader, group)
    leaders = Alternative(option(own, others), leader)
    rivals = [Alternative(option(each.added, each.removed), each.rival) for each in group]
    # To leave out what was asked comes after every way of keeping it.
    tables: set[Hashable] = {leader.result}
    texts = {leaders.option.text}
    yield from [leaders] * (not is_left_out)
    for each in rivals:
        if each.candidate.result not in tables and each.option.text not in texts:
            tables.add(each.candidate.result)
            texts.add(each.option.text)
            yield each
    yield from [leaders] * is_left_out
