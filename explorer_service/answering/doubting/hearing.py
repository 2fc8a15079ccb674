"""Puts a question's readings and doubts to a decider, round by round, and looks further where its picks point."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from explorer_service.answering.candidate import Candidate
from explorer_service.answering.coverage import Coverage
from explorer_service.answering.doubting.aspects import Pin, read_pin
from explorer_service.answering.doubting.doubts import Alternative, Question, as_doubt, questions_by_aspect
from explorer_service.answering.pool import Pool
from explorer_service.reading.catalog import Hop, Item
from explorer_service.reading.grammar.forms import Ref, clauses, find
from explorer_service.reading.grammar.holding import attributes_of
from explorer_service.reading.linking.literals import Literal
from explorer_service.reading.model.labels import CONSTANT
from explorer_service.reading.wording.forms import Wording
from jev_graph import Doubt, Option

MOST_ROUNDS = 3
# For one round. With these, a request fits the 8,192 tokens of a small model.
_READINGS, _DOUBTS, _OPTIONS, _RIVALS = 10, 6, 16, 128
# After a round, so many readings are varied: by so many other options at each choice, and by so many in all.
_VARIED, _OPTIONS_TRIED, _MOST_DETOURS = 2, 8, 48
# In the second round, so many clauses of the first reading are left out in turn.
_SHORTENED = 2
# A word is taken to stand for something with this chance, and perhaps to with this.
_LIKELY, _POSSIBLY = 0.5, 0.1


def _plain(coverage: Coverage, words: range) -> frozenset[int]:
    """Those of the words that are no name, number or period, and ask for no operation that the reading lacks."""
    signs = [coverage.chance_of(CONSTANT), *(asked for has, asked in coverage.operations.values() if not has)]
    return frozenset(word for word in words if all(sign[word] < _LIKELY for sign in signs))


def _unasked(coverage: Coverage) -> list[Item]:
    """The reading's relations and fields that no word stands for."""
    items: list[Item] = [*(hop.relation for hop in find(coverage.form, Hop)), *attributes_of(coverage.form)]
    return [item for item in dict.fromkeys(items) if item.name and coverage.pointing([item]).max() < _LIKELY]


def may_be_shown(candidate: Candidate) -> bool:
    """A decider may be a hosted model, which is sent a stored value only if the question may refer to it."""
    guessed = (each for each in find(candidate.form, Literal) if each.guessed)
    return all(candidate.coverage.pointing([each]).max() >= _POSSIBLY for each in guessed)


class _Meaning(NamedTuple):
    """What picking an option says. The words that it `excuses` need no other place in a reading that it admits.

    `filler` needs no place in any. One that `departs` is not what the reading in question took them for.
    """

    pin: Pin
    excuses: frozenset[int]
    filler: bool
    departs: bool


class Hearing:
    """The question is read again with a decider's picks pinned. Its methods block.

    The readings that the picks rule out only fall behind, so that a wrong pick loses none. `options` holds the reading
    behind each option that was offered.
    """

    def __init__(self, pool: Pool, wording: Wording) -> None:
        pool.widen()
        # What is found here stays out of a person's doubts, whose options a later call must find again by itself.
        self.pool, self._wording = pool.fork(), wording
        self.rounds = 0
        self.options: dict[str, Candidate] = {}
        self._meanings: dict[str, _Meaning] = {}
        self._picked: list[_Meaning] = []
        # The options of each doubt that awaits a pick, and of each that got none.
        self._open: list[list[Pin]] = []
        self._refused: list[list[Pin]] = []
        self._varied: set[Candidate] = set()

    @property
    def pins(self) -> list[Pin]:
        return [each.pin for each in self._picked]

    def pick(self, option_ids: Sequence[str]) -> None:
        self._picked += (self._meanings[each] for each in option_ids)
        self._refused += (pins for pins in self._open if not any(pin.id in option_ids for pin in pins))
        self._open = []

    def excuse(self, candidate: Candidate) -> None:
        fitting = (each for each in self._picked if each.filler or each.pin.admits(candidate.aspects))
        if words := {word for each in fitting for word in each.excuses}:
            candidate.coverage = self.pool.coverage(candidate.form, words)

    def _ranked(self) -> list[Candidate]:
        """Those that agree with the most picks, and with "none of these", come first. Then the likeliest."""

        def agreement(candidate: Candidate) -> int:
            keys = candidate.aspects.keys()
            refused = sum(any(pin.has and pin.has <= keys for pin in pins) for pins in self._refused)
            return sum(each.pin.admits(keys) for each in self._picked) - refused

        candidates = [each for each in self.pool.candidates if may_be_shown(each)]
        return sorted(candidates, key=agreement, reverse=True) if self._picked or self._refused else candidates

    def _look_further(self) -> None:
        if pins := [each.pin for each in self._picked if each.departs]:
            self.pool.read_under(pins, self._ranked())
        for _ in range(_VARIED):
            if best := next((each for each in self._ranked() if each not in self._varied), None):
                self._varied.add(best)
                self.pool.add(self.pool.decoder.detours(best.form, _OPTIONS_TRIED, _MOST_DETOURS))

    def _shortened(self, candidate: Candidate) -> list[Candidate]:
        """It without each of its last clauses. The network seldom leaves out words, but they may be filler."""
        form, own = candidate.form, clauses(candidate.form.tests)
        kept = ([test for each in own if each is not clause for test in each] for clause in own[1:][-_SHORTENED:])
        found = self.pool.add(self.pool.decoder.rerouted([replace(form, tests=tuple(tests)) for tests in kept]))
        return [each for each in found if may_be_shown(each)]

    def _text(self, candidate: Candidate) -> str:
        return self._wording.reading(candidate.form, candidate.query)

    def next_round(self, offered: Sequence[Candidate]) -> tuple[list[Candidate], list[Doubt]]:
        """Readings to add to those `offered`, and the doubts about the likeliest that has not been judged."""
        if self.rounds:
            self._look_further()
        unjudged = [] if self.rounds else list(offered)
        texts, added = set(map(self._text, offered)), list[Candidate]()
        shortened = self._shortened(offered[0]) if self.rounds == 1 else []
        ranked = [each for each in self._ranked() if each not in offered]
        for candidate in (*ranked[:1], *shortened, *ranked[1:]):
            if len(unjudged) + len(added) < _READINGS and (text := self._text(candidate)) not in texts:
                texts.add(text)
                added.append(candidate)
        self.rounds += 1
        # After the last round, a pick could only account for words.
        return added, [doubt for leader in [*unjudged, *added][:1] for doubt in self.doubts(leader, self.is_over)]

    @property
    def is_over(self) -> bool:
        return self.rounds >= MOST_ROUNDS

    def doubts(self, leader: Candidate, only_left_out: bool) -> list[Doubt]:
        """None is put twice."""
        self.excuse(leader)
        left_out = leader.coverage.left_out
        if only_left_out and not left_out:
            return []
        rivals = [each for each in self._ranked() if each is not leader and not each.void][:_RIVALS]
        found: list[Doubt] = []
        for words, alternatives in questions_by_aspect(leader, rivals, self._wording):
            if words in left_out:
                *others, filler = alternatives
                alternatives = [*self._unsaid(leader, words), *others[: _OPTIONS - 2], filler]
            is_new = any(each.option.id not in self._meanings for each in alternatives[:_OPTIONS])
            if is_new and (words in left_out or not only_left_out) and len(found) < _DOUBTS:
                offered = [self._offer(each, leader, words) for each in alternatives[:_OPTIONS]]
                self._open.append([self._meanings[each.option.id].pin for each in offered])
                found.append(as_doubt(Question(words, offered), leader.coverage))
        return found

    def _unsaid(self, leader: Candidate, words: range) -> Iterator[Alternative]:
        """The words may stand for a step or a field that the reading has, and that no other word asks for."""
        coverage, wording = leader.coverage, self._wording
        if (items := _unasked(coverage)) and _plain(coverage, words) == frozenset(words):
            text = wording.say("comma").join(wording.term(Ref(item)) for item in items)
            yield Alternative(Option(Pin(words, leader.whole).id, text), leader)

    def _offer(self, alternative: Alternative, leader: Candidate, words: range) -> Alternative:
        option, coverage, wording = alternative.option, leader.coverage, self._wording
        is_filler, is_left_out = option.text == wording.say("leave out"), words in coverage.left_out
        # A difference that is put down to the whole question says nothing of any word in it.
        is_placed = is_left_out or len(words) < len(coverage.held)
        excused = frozenset(words if is_filler else _plain(coverage, words)) if is_placed else frozenset()
        pin = read_pin(option.id, words.stop)
        self._meanings[option.id] = _Meaning(pin, excused, is_filler, alternative.candidate is not leader)
        self.options[option.id] = alternative.candidate
        if is_filler and is_placed:
            option = Option(option.id, wording.say("filler"))
        return alternative._replace(option=option)
