"""Finds where a question says the constants of its query."""

import math
from collections.abc import Iterator

from explorer_service.reading.catalog import Field, Item, Kind
from explorer_service.reading.grammar.compiling.constants import number_for
from explorer_service.reading.grammar.forms import (
    Converted,
    Ref,
    Term,
    Test,
    UnsayableError,
    field_of,
    type_of,
    unit_of,
)
from explorer_service.reading.linking.links import guesses
from explorer_service.reading.linking.literals import Literal
from explorer_service.reading.linking.pruning import Room
from service_runtime.language.text import name_key, stem, words
from service_runtime.language.units import factor
from training.data.lifting.setting import Setting

# "More than one" is often written as "at least 2", and the other way round.
_SHIFTED = {">=": (">", -1), ">": (">=", 1), "<=": ("<", 1), "<": ("<=", -1)}


def plain(value: object) -> str:
    return name_key(str(int(value) if isinstance(value, float) and value.is_integer() else value))


def spelling(text: str, setting: Setting) -> range | None:
    """The words that spell it, in any case or inflection."""
    said, wanted = [stem(token.word) for token in setting.linked.tokens], [*map(stem, words(text))]
    starts = (first for first in range(len(said)) if wanted and said[first : first + len(wanted)] == wanted)
    return next((range(first, first + len(wanted)) for first in starts), None)


def matching(item: Item, value: object, setting: Setting) -> Literal | None:
    """A literal that the lookup found, the longest first, or else an inherited one."""

    def holds(literal: Literal) -> bool:
        match = literal.matches.get(item)
        return match is not None and plain(value) in {
            *map(plain, match.values),
            *(plain(seed.name) for seed in match.seeds),
        }

    marked = set(setting.values.get(str(value), ()))
    found = [
        each for each in setting.linked.literals if holds(each) and (not marked or marked.intersection(each.words))
    ]
    return max(
        found, key=lambda each: (bool(each.words), plain(each.text) == plain(value), len(each.words)), default=None
    )


def of_text(term: Ref, operator: str, value: str, setting: Setting) -> Test:
    item, marked = term.item, setting.values.get(value)
    if operator in ("=", "!=") and (literal := matching(item, value, setting)):
        return Test(term, operator, (literal,))
    typed = spelling(value, setting)
    listed = (*item.values, *item.meanings) if isinstance(item, Field) else item.names if isinstance(item, Kind) else ()
    if operator in ("=", "!=") and value in listed and (marked or typed or _is_likely(item, value, setting)):
        return Test(term, operator, (setting.guess(item, value),))
    if typed or (marked and operator not in ("=", "!=")):
        return Test(term, operator, (setting.text(typed or marked or range(0)),))
    for literal in (each for each in setting.linked.literals if each.inherited):
        if not literal.matches and plain(literal.text) == plain(value):
            return Test(term, operator, (literal,))
        if literal.rows and item in literal.matches and [plain(value)] == [*map(plain, setting.answers)]:
            return Test(term, operator, (literal,))
    if marked and setting.text(marked).text.casefold() in value.casefold() and isinstance(item, Field):
        setting.rough = True
        return Test(term, "contains" if operator == "=" else "lacks", (setting.text(marked),))
    raise UnsayableError("a value that is not said")


def _is_likely(item: Item, value: str, setting: Setting) -> bool:
    likely = guesses(setting.linked, list(setting.linked.glossary.numbers), Room().guesses)
    return any(item in each.matches and value in each.matches[item].values for each in likely)


def _saying(term: Term, wanted: float, setting: Setting) -> Iterator[Literal]:
    numbers = sorted((each for each in setting.linked.literals if each.number), key=lambda each: each.inherited)
    yield from (each for each in numbers if math.isclose(number_for(term, each), wanted, rel_tol=1e-6))
    for each in (
        each for each in numbers if each.number and math.isclose(number_for(term, each), wanted, rel_tol=0.05)
    ):
        if each.number and each.number.unit and each.number.unit != unit_of(term) != "":
            setting.rough = True
            yield each
    for each in (each for each in numbers if each.number and each.number.value == wanted):
        setting.rough = True
        yield each


def operand_for(term: Term, wanted: float, setting: Setting) -> Literal | str | None:
    fixed = {0: "zero", 1: "one"}.get(wanted)  # type: ignore[call-overload]
    return next(_saying(term, wanted, setting), fixed)


def of_number(term: Term, operator: str, wanted: float, setting: Setting) -> Test:
    if isinstance(term, Converted):
        wanted /= factor(unit_of(term.term), term.unit.unit) or 1
        term = term.term
    if literal := next(_saying(term, wanted, setting), None):
        return Test(term, operator, (literal,))
    shifted, by = _SHIFTED.get(operator, (operator, 0))
    if by and (literal := next(_saying(term, wanted + by, setting), None)):
        return Test(term, shifted, (literal,))
    held = field_of(term)
    if held and plain(wanted) in held.meanings and type_of(term) == "number" and operator in ("=", "!="):
        return Test(term, operator, (setting.guess(held, plain(wanted)),))
    for how, number in ((operator, wanted), (shifted, wanted + by)):
        if number in (0, 1):
            return Test(term, how, ("one" if number else "zero",))
    raise UnsayableError("a number that is not said")
