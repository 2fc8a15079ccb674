"""A form in the making, and what the network is told of each of its choices."""

from collections.abc import Sequence
from enum import IntEnum, auto
from functools import cached_property
from typing import NamedTuple

import numpy as np
import numpy.typing as npt

from explorer_service.reading.catalog import Field, Hop, Item, Kind, Relation, holder_of
from explorer_service.reading.grammar.actions import actions_of
from explorer_service.reading.grammar.choosing import SLOTS, Action, Choice
from explorer_service.reading.grammar.forms import Form, Move, UnsayableError
from explorer_service.reading.grammar.naming import name_of
from explorer_service.reading.grammar.questions import Grammar
from explorer_service.reading.linking.direction import Cues, cues, times_spelt
from explorer_service.reading.linking.literals import Literal
from explorer_service.reading.model.inputs import Inputs
from service_runtime.encoder import Vector
from service_runtime.language.units import factor

_SLOT_NUMBERS = {slot: number for number, slot in enumerate(SLOTS)}
_LONGEST = 90


class Sign(IntEnum):
    """What is known of an option at one choice. The shipped weights know these by position."""

    USED = 0
    OF_SUBJECT = auto()
    ONE_HOP = auto()
    TWO_HOPS = auto()
    TO_MANY = auto()
    REACHED = auto()
    HAS_UNUSED_LITERAL = auto()
    ON_TAKEN_ROUTE = auto()
    SHORTEST = auto()
    ARRIVES = auto()
    TURNS_BACK = auto()
    NAMED_NODE_HAS_IT = auto()
    MATCH = auto()
    OVERLAPS_USED = auto()
    IN_RANGE = auto()
    SAME_DIMENSION = auto()
    EARLIER = auto()
    EARLIER_AFTER_LAST = auto()
    EARLIER_AFTER_LAST_TWO = auto()
    # A relation that the question spells more often than the form has taken it: this hop's, or any, for an ending.
    OWED = auto()
    # Each of the `Cues` follows.
    CUES = auto()


SIGNS = Sign.CUES + len(Cues._fields)
_OF_A_HOP = slice(Sign.ON_TAKEN_ROUTE, Sign.NAMED_NODE_HAS_IT + 1)


class Step(NamedTuple):
    """One choice. `context` holds the options that were chosen last, that it is about, and that is the subject."""

    context: tuple[int, int, int]
    slot: int
    offered: npt.NDArray[np.intp]
    signs: Vector


class Space:
    """All that the derivations of one question share."""

    def __init__(self, inputs: Inputs) -> None:
        self.inputs, self.schema, self.grammar = inputs, inputs.schema, Grammar(inputs.schema)
        self._by_subject: dict[Kind | None, Vector] = {}
        self._holders = {item: holder_of(item) for item in self.schema.pointable}
        spelt = ((each, times_spelt(self.schema.linked, each)) for each in self.schema.relations)
        self._spelt = {relation: times for relation, times in spelt if times}
        self._cues: dict[tuple[Relation, range], tuple[Vector, Vector]] = {}

    @cached_property
    def _earlier(self) -> dict[tuple[str, ...], list[int]]:
        """The options that came after each run of up to two actions in the previous reading."""
        names, found = ["", "", *self.schema.linked.earlier], dict[tuple[str, ...], list[int]]()
        numbers = {name_of(option): number for number, option in enumerate(self.inputs.options) if names[2:]}
        for place in (place for place in range(2, len(names)) if names[place] in numbers):
            for length in range(3):
                found.setdefault(tuple(names[place - length : place]), []).append(numbers[names[place]])
        return found

    def _of_subject(self, start: Kind | None) -> Vector:
        if start not in self._by_subject:
            signs = self._by_subject[start] = np.zeros((len(self.inputs.options), SIGNS), np.float32)
            ways = self.schema.ways(start) if start else {}
            for item, holder in self._holders.items():
                if (way := ways.get(holder)) is not None:
                    signs[self.inputs.numbers[item], Sign.TO_MANY] = any(hop.many for hop in way)
                    if len(way) <= 2:
                        signs[self.inputs.numbers[item], Sign.OF_SUBJECT + len(way)] = 1
        return self._by_subject[start]

    def step(self, choice: Choice, offered: Sequence[Action], made: Sequence[Action]) -> Step:
        numbers, scope = self.inputs.numbers, choice.scope
        signs = self._of_subject(scope.start).copy()
        for action in made:
            signs[numbers[action], Sign.USED] = 1
        said: set[object] = {word for each in made for word in (each.words if isinstance(each, Literal) else (each,))}
        unused = [each for each in self.schema.literals if each not in said and said.isdisjoint(each.words)]
        taken = [each.relation for each in made if isinstance(each, Hop)]
        owed = [relation for relation, times in self._spelt.items() if times > taken.count(relation)]
        for each in offered if owed else ():
            if each.relation in owed if isinstance(each, Hop) else each in ("here", "end"):
                signs[numbers[each], Sign.OWED] = 1
        if choice.slot == "route":
            self._of_hops(signs, choice, offered, unused)
            self._of_directions(signs, choice.about, offered, unused)
        elif choice.about:
            self._of_literals(signs, choice.about, offered, unused)
        elif reached := {end for route in scope.routes if route for end in (route[-1].hop.end, route[-1].hop.relation)}:
            signs[[numbers[item] for item, holder in self._holders.items() if holder in reached], Sign.REACHED] = 1
        for item, match in (pair for each in unused if not each.guessed for pair in each.matches.items()):
            if (number := numbers.get(item)) is not None:
                signs[number, Sign.HAS_UNUSED_LITERAL] = max(signs[number, Sign.HAS_UNUSED_LITERAL], match.score)
        last = ["", "", *map(name_of, made[-2:])] if self._earlier else []
        for length in range(3) if last else ():
            signs[self._earlier.get(tuple(last[len(last) - length :]), []), Sign.EARLIER + length] = 1
        about = made[-1] if made else None, choice.about, scope.start
        context = [0 if each is None else numbers.get(each, 0) for each in about]
        places = np.array([numbers[action] for action in offered])
        return Step((context[0], context[1], context[2]), _SLOT_NUMBERS[choice.slot], places, signs)

    def _of_hops(self, signs: Vector, choice: Choice, offered: Sequence[Action], unused: Sequence[Literal]) -> None:
        assert choice.about
        schema, route, target = self.schema, choice.route, holder_of(choice.about)
        taken = {known[-1].hop for known in choice.scope.routes if known and known[:-1] == route}
        named = {step for each in unused if choice.about in each.matches for step in each.steps}
        signs[self.inputs.numbers["here"], Sign.ON_TAKEN_ROUTE] = route in choice.scope.routes
        for hop in (each for each in offered if isinstance(each, Hop)):
            arrives = target in (hop.end, hop.relation)
            is_shortest = arrives or schema.distance(hop.end, target) < schema.distance(hop.start, target)
            turns_back = bool(route) and hop.relation is route[-1].hop.relation and Move(hop).undoes(route[-1])
            named_has_it = arrives and bool(named) and hop.step.reverse() in named
            signs[self.inputs.numbers[hop], _OF_A_HOP] = hop in taken, is_shortest, arrives, turns_back, named_has_it
        signs[self.inputs.numbers["here"], Sign.NAMED_NODE_HAS_IT] = (
            bool(route) and route[-1].hop.step.reverse() in named
        )

    def _of_directions(
        self, signs: Vector, about: Item | None, offered: Sequence[Action], unused: Sequence[Literal]
    ) -> None:
        scores = {each.words: each.matches[about].score for each in unused if each.words and about in each.matches}
        far_end = max(scores, key=scores.__getitem__, default=range(0))
        for hop in (each for each in offered if isinstance(each, Hop) and each.start is each.end):
            if (key := (hop.relation, far_end)) not in self._cues:
                forward = np.array(cues(self.schema.linked, *key), np.float32)
                self._cues[key] = forward, -forward
            signs[self.inputs.numbers[hop], Sign.CUES :] = self._cues[key][hop.backward]

    def _of_literals(self, signs: Vector, about: Item, offered: Sequence[Action], unused: Sequence[Literal]) -> None:
        for literal in (each for each in offered if isinstance(each, Literal)):
            row = signs[self.inputs.numbers[literal]]
            row[Sign.MATCH] = min(literal.matches[about].score, 1) if about in literal.matches else 0
            row[Sign.OVERLAPS_USED] = literal not in unused
            if literal.number and isinstance(about, Field):
                row[Sign.SAME_DIMENSION] = factor(literal.number.unit, about.unit) is not None
                if isinstance(about.least, int | float) and isinstance(about.greatest, int | float):
                    row[Sign.IN_RANGE] = about.least <= literal.number.value <= about.greatest


class Derivation:
    """It takes by itself each action that is the only one offered. With no `form` and none `offered`, it is stuck."""

    def __init__(self, space: Space, made: Sequence[Action] = ()) -> None:
        self._space, self._choices = space, space.grammar.form()
        self.made: list[Action] = []
        self.form: Form | None = None
        self.offered: Sequence[Action] = ()
        self._choice = next(self._choices)
        for action in made:
            self._send(action)
        self._settle()

    def _send(self, action: Action) -> None:
        self.made.append(action)
        try:
            self._choice = self._choices.send(action)
        except StopIteration as stop:
            self.form = stop.value

    def _settle(self) -> None:
        while not self.form and len(offered := self._choice.options()) == 1:
            self._send(offered[0])
        self.offered = () if self.form or len(self.made) > _LONGEST else offered

    def choose(self, action: Action) -> None:
        self._send(action)
        self._settle()

    def step(self) -> Step:
        return self._space.step(self._choice, self.offered, self.made)


def steps_of(form: Form, space: Space) -> list[tuple[Step, int]]:
    """Each choice that makes the form, with the option taken. Raises UnsayableError if the grammar cannot."""
    derivation, steps, done = Derivation(space), [], 0
    for action in actions_of(form):
        while derivation.made[done : done + 1] == ["as it is"] != [action]:
            done += 1
        if done == len(derivation.made) and "as it is" in derivation.offered and action not in derivation.offered:
            steps.append((derivation.step(), space.inputs.numbers["as it is"]))
            derivation.choose("as it is")
            done += 1
        if done == len(derivation.made) and action in derivation.offered:
            steps.append((derivation.step(), space.inputs.numbers[action]))
            derivation.choose(action)
        if derivation.made[done : done + 1] != [action]:
            last = name_of(derivation.made[done - 1]) if done else "nothing"
            raise UnsayableError(f"the grammar does not offer {name_of(action)} after {last}")
        done += 1
    if not derivation.form:
        raise UnsayableError("the grammar asks for more")
    return steps
