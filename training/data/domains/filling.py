"""Fills a question's slots from a world, so that it usually has an answer."""

import random
import re
from typing import TypeAlias

from training.data.domains.meanings import Check, Meaning, Move, Reference, Slot
from training.data.domains.values import Datum, spoken_number
from training.data.domains.worlds import Thing, World

Spans: TypeAlias = dict[str, tuple[int, int]]
_Walked: TypeAlias = dict[tuple[Move, ...], tuple[Thing, dict[str, Datum]]]

_TRIES = 25
_SLOT = re.compile(r"\{(\d+)(?::\w+)?\}")


class _DeadEndError(Exception):
    pass


def fill(question: str, meaning: Meaning, world: World, chance: random.Random, apart: bool) -> tuple[str, Spans] | None:
    """The question, and where each slot stands in it. With `apart`, its values may be unrelated."""
    for _ in range(_TRIES):
        filler = _Filler(world, chance, apart)
        try:
            filler.meaning(meaning)
        except _DeadEndError:
            continue
        text, spans = "", {}
        for number, part in enumerate(_SLOT.split(question)):
            if number % 2:
                spans[part] = len(text), len(text) + len(filler.texts[part])
            text += filler.texts[part] if number % 2 else part
        if len(set(filler.texts.values())) == len(filler.texts):
            return text, spans
    return None


class _Filler:
    def __init__(self, world: World, chance: random.Random, apart: bool) -> None:
        self._world, self._chance, self._apart = world, chance, apart
        self.texts: dict[str, str] = {}

    def meaning(self, meaning: Meaning) -> None:
        things = self._world.things[meaning.subject]
        subject = self._chance.choice(things)
        for kind, checks in meaning.blocks:
            walked: _Walked = {(): (self._chance.choice(things) if kind == "without" else subject, {})}
            for column in meaning.columns if not (kind or self._apart) else ():
                self._reach(column.moves, walked)
            for check in checks:
                anew = check.otherwise or check.operator == "!="
                self._check(check, {(): (self._chance.choice(things), {})} if anew else walked)
        if isinstance(meaning.limit, Slot):
            self.texts[meaning.limit.name] = spoken_number(self._chance.choice((2, 3, 3, 4, 5, 10)), self._chance)

    def _reach(self, moves: tuple[Move, ...], walked: _Walked) -> tuple[Thing, dict[str, Datum]]:
        if moves not in walked:
            ways = self._reach(moves[:-1], walked)[0].ways[moves[-1].relation, moves[-1].backward]
            ways = [way for way in ways if len(moves) < 2 or way[0] is not walked[moves[:-2]][0]]
            if not ways:
                raise _DeadEndError
            walked[moves] = self._chance.choice(ways)
        return walked[moves]

    def _check(self, check: Check, walked: _Walked) -> None:
        reference, things = check.reference, self._world.things[check.reference.label]
        for place, operand in enumerate(check.operands):
            if isinstance(operand, Meaning):
                self.meaning(operand)
            elif isinstance(operand, Slot) and operand.name not in self.texts:
                loose = (self._apart or place > 0) and not reference.on_edge
                thing, on_edge = (self._chance.choice(things), {}) if loose else self._reach(reference.moves, walked)
                text = self._text(reference, thing, on_edge, operand)
                self.texts[operand.name] = self._part(text, check.operator)
        if not check.operands and not self._apart:
            self._reach(reference.moves, walked)

    def _text(self, reference: Reference, thing: Thing, on_edge: dict[str, Datum], slot: Slot) -> str:
        if reference.function in ("count", "different"):
            return spoken_number(self._chance.randint(1, 4), self._chance)
        value = (on_edge if reference.on_edge else thing.values).get(reference.key) if reference.key else thing.name
        if value in (None, ""):
            raise _DeadEndError
        owner = reference.moves[-1].relation if reference.on_edge else reference.label
        return self._world.sources[owner, reference.key].spoken(value, slot.part) if reference.key else str(value)

    def _part(self, text: str, operator: str) -> str:
        words = re.findall(r"\w+", text)
        part = {
            "contains": self._chance.choice(words),
            "starts": words[0][: self._chance.choice((1, 3, 20))],
            "ends": words[-1],
        }
        return str(part.get(operator, text))
