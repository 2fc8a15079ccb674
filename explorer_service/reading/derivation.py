"""A form being made: the next choice, and what is known of each option given those made so far."""

from collections.abc import Iterator, Sequence
from enum import IntFlag
from typing import NamedTuple

import numpy as np
import numpy.typing as npt

from explorer_service.reading.catalog import Edges, Field, Hop, Kind, holder_of
from explorer_service.reading.forms import Form
from explorer_service.reading.grammar import KEYWORDS, SLOTS, Action, Choice, Grammar
from explorer_service.reading.linking import NAMES, leads_to
from explorer_service.reading.literals import Literal
from explorer_service.reading.sight import Sight


class Hint(IntFlag):
    """The shipped weights know these by position."""

    OFFERED = 1
    USED = 2
    # The words that name it are not yet accounted for. On a keyword: some such words are left.
    UNSAID = 4
    # An unused literal is one of its values. On a keyword: one is left. On a literal: it is a value of the item.
    HAS_VALUE = 8
    # It is on the subject. On a hop: it arrives. On a literal: it is the first unused.
    HERE = 16
    # It is on a route already taken.
    REACHED = 32
    # It is one hop from such a route. On a hop: it is on a shortest way.
    NEAR = 64
    # On a hop: it goes back the way it came. On a literal: it is guessed to be a value of the item.
    BACK = 128
    # On a hop: it is one hop off a shortest way. On a literal: it is in the item's range. On a keyword: a number
    # is left.
    IN_RANGE = 256


OFFERED, USED, UNSAID, HAS_VALUE, HERE, REACHED, NEAR, BACK, IN_RANGE = map(int, Hint)


class Step(NamedTuple):
    """What the network is given for one choice. The first three are options' numbers, and 0 for none."""

    last: int
    about: int
    here: int
    slot: int
    hints: npt.NDArray[np.uint16]


class Options:
    """Numbers all that can be chosen for one question: keywords, then words, items and literals."""

    def __init__(self, sight: Sight) -> None:
        self.sight, self.grammar = sight, Grammar(sight)
        linked = sight.linked
        self.actions: list[Action] = [*KEYWORDS, *[""] * len(linked.tokens), *sight.items, *linked.literals]
        self.numbers = {action: number for number, action in enumerate(self.actions)}
        # Sets of words are bits. An item's are those that name it, and a literal's are its own.
        naming = linked.strengths[:, sight.rows] >= NAMES
        self.words = [0] * len(self.actions)
        for word, item in zip(*np.nonzero(naming), strict=True):
            self.words[len(KEYWORDS) + len(linked.tokens) + item] |= 1 << int(word)
        self.naming_words = sum(1 << int(word) for word in np.flatnonzero(naming.any(axis=1)))
        for literal in linked.literals:
            self.words[self.numbers[literal]] = sum(1 << word for word in literal.words)
        self.constants = [each for each in linked.literals if each.linked or each.marked]

    def literal_words(self, literal: Literal) -> int:
        return self.words[self.numbers[literal]]


class Derivation:
    """Choices with one option are made unasked. It ends with a `form`, or with none at a choice with no option."""

    def __init__(self, options: Options, made: Sequence[Action] = ()) -> None:
        self._options = options
        self._choosing = options.grammar.form()
        self.made: list[Action] = []
        self.form: Form | None = None
        self.choice: Choice | None = next(self._choosing)
        for action in made:
            self._send(action)
        self.offered: Sequence[Action] = () if made or not self.choice else self.choice.options()

    def _send(self, action: Action) -> None:
        self.made.append(action)
        try:
            self.choice = self._choosing.send(action)
        except StopIteration as ended:
            self.choice, self.form = None, ended.value

    def choose(self, action: Action) -> None:
        self._send(action)
        while self.choice and len(offered := self.choice.options()) == 1:
            self._send(offered[0])
        self.offered = offered if self.choice else ()

    def step(self) -> Step:
        choice, numbers = self.choice, self._options.numbers
        assert choice
        hints = np.zeros(len(self._options.actions), np.uint16)
        hints[[numbers[action] for action in self.offered]] = list(self._hints(choice))
        last = next((action for action in reversed(self.made) if action != "here"), "here")
        here = choice.route[-1].end if choice.route else choice.start
        about = numbers[choice.about] if choice.about else 0
        return Step(numbers[last], about, numbers[here] if here else 0, SLOTS.index(choice.slot), hints)

    def _hints(self, choice: Choice) -> Iterator[int]:
        options, used = self._options, set(self.made)
        taken = said = 0
        for action in used:
            said |= (words := options.words[options.numbers[action]])
            taken |= words if isinstance(action, Literal) else 0
        unused = [each for each in options.constants if not options.literal_words(each) & taken]
        valued = {item for each in unused for item in (*each.values, *each.nodes)}
        left = UNSAID * bool(options.naming_words & ~said) | HAS_VALUE * any(each.linked for each in unused)
        left |= IN_RANGE * any(each.number is not None or bool(each.date) for each in unused)
        left |= NEAR * any(each.quoted or each.proper for each in unused)
        places = self._places(choice)
        for action in self.offered:
            hint = OFFERED | USED * (action in used)
            if isinstance(action, str):
                yield hint | left
            elif isinstance(action, Literal):
                overlaps = bool(options.literal_words(action) & taken)
                yield hint | USED * overlaps | HERE * (unused[:1] == [action]) | _fit(action, choice.about)
            else:
                hint |= UNSAID * bool(options.words[options.numbers[action]] & ~said)
                if isinstance(action, Hop):
                    yield hint | HAS_VALUE * any(leads_to(action, each) for each in unused) | self._way(action, choice)
                else:
                    yield hint | HAS_VALUE * (action in valued) | places.get(holder_of(action), 0)

    def _places(self, choice: Choice) -> dict[Kind | Edges, int]:
        sight, places = self._options.sight, dict[Kind | Edges, int]()
        if choice.start is None or choice.slot == "route":
            return places
        ends = {route[-1].end if route else choice.start for route in choice.reached}
        for hop in (hop for end in ends for hop in sight.exits.get(end, ())):
            places |= dict.fromkeys(filter(None, (hop.end, sight.catalog.edges.get(hop.name))), NEAR)
        edges = (sight.catalog.edges.get(route[-1].name) for route in choice.reached if route)
        reached: list[Kind | Edges] = [*ends, *filter(None, edges)]
        return places | dict.fromkeys(reached, REACHED) | {choice.start: HERE}

    def _way(self, hop: Hop, choice: Choice) -> int:
        sight, route = self._options.sight, choice.route
        assert choice.about
        holder = holder_of(choice.about)
        arrives = hop.end is holder or (isinstance(holder, Edges) and hop.name == holder.name)
        detour = 1 + (0 if arrives else sight.distance(hop.end, holder)) - sight.distance(hop.start, holder)
        known = any(each[:-1] == route and each[-1].plain == hop for each in choice.reached if each)
        hint = HERE * arrives | NEAR * (detour <= 0) | IN_RANGE * (detour == 1) | REACHED * known
        return hint | BACK * bool(route and hop.undoes(route[-1]))


def _fit(literal: Literal, about: Kind | Edges | Field | None) -> int:
    if not isinstance(about, Field):
        return HAS_VALUE * (about in literal.nodes)
    least, greatest, number = about.least, about.greatest, literal.number
    ranged = isinstance(least, int | float) and isinstance(greatest, int | float) and number is not None
    hint = IN_RANGE * (ranged and least <= number <= greatest)  # type: ignore[operator]
    return hint | HAS_VALUE * (about in literal.values) | BACK * (about in literal.guesses)


def follow(options: Options, actions: Sequence[Action]) -> list[tuple[Step, int]] | None:
    """Each choice that these actions meet, with the option taken. None if the grammar does not allow them."""
    derivation, steps = Derivation(options), []
    while derivation.offered and len(derivation.made) < len(actions):
        action = actions[len(derivation.made)]
        if action not in derivation.offered:
            return None
        steps.append((derivation.step(), options.numbers[action]))
        derivation.choose(action)
    return steps if derivation.form and derivation.made == list(actions) else None
