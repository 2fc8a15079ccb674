"""Finds where a question says the constants of its gold query."""

from collections.abc import Iterator, Sequence
from itertools import product

from explorer_service.reading.catalog import Field, Kind
from explorer_service.reading.forms import Form, Term, Test
from explorer_service.reading.linking import Linked
from explorer_service.reading.literals import Literal
from service_runtime.text import name_key, stem
from training.reader.joined import Json, UnsayableError

# "More than one" is often written as "at least 2", and the other way round.
_SHIFTED = {">=": (">", -1), ">": (">=", 1), "<=": ("<", 1), "<": ("<=", -1)}


def tests_against(term: Term, operator: str, constants: Sequence[Json], linked: Linked, named: bool) -> Iterator[Test]:
    """`named` is whether the term's field gives the node its name."""
    if not all(constant.keys() & {"text", "number", "integer"} for constant in constants):
        raise UnsayableError("arithmetic")
    values = [next(iter(constant.values())) for constant in constants]
    held = term.item if isinstance(term.item, Field) and not term.aggregated else None
    spoken = [_saying(value, held, linked) for value in values]
    if held and held.truths and operator in ("=", "!="):
        truth = _text(values[0]) == _text(held.truths[0])
        if not (held.type == "number" and spoken[0]):
            yield Test(term, "true" if truth == (operator == "=") else "false")
    for operands in product(*spoken):
        kind = held.holder if held else None
        if named and operator in ("=", "!=") and isinstance(kind, Kind) and kind in operands[0].nodes:
            yield Test(term._replace(item=kind), operator, operands)
        yield Test(term, operator, operands)
    if len(values) == 1 and isinstance(values[0], float):
        shifted, by = _SHIFTED.get(operator, (operator, 0))
        yield from (Test(term, shifted, (each,)) for each in _saying(values[0] + by, held, linked) if by)
        yield from (Test(term, how, (1,)) for how, add in ((operator, 0), (shifted, by)) if values[0] + add == 1)


def _text(value: object) -> str:
    return name_key(str(int(value) if isinstance(value, float) and value.is_integer() else value))


def _saying(value: str | float, held: Field | None, linked: Linked) -> list[Literal]:
    """Those that may say it, the surest first."""
    text = _text(value)

    def sureness(literal: Literal) -> int:
        if name_key(literal.text) == text or (literal.number is not None and _text(literal.number) == text):
            return 4
        if held in literal.values and held and text in map(_text, literal.values[held][1]):
            return 3
        if held and (_text(literal.guesses.get(held)) == text or (held.type == "date" and literal.date)):
            return 2
        return stem(name_key(literal.text)) == stem(text)

    return sorted(filter(sureness, linked.literals), key=lambda each: (-sureness(each), -len(each.text)))[:2]


def in_spoken_order(tests: Sequence[Test]) -> tuple[Test, ...]:
    """By where their first constants stand. Those with none keep their place after the test before."""
    clauses: list[list[Test]] = []
    for test in tests:
        clauses += [] if test.otherwise else [[]]
        clauses[-1].append(test)
    place, places = -1, []
    for clause in clauses:
        literals = Form(Kind(""), (), tuple(clause)).literals()
        places.append(place := min((each.first for each in literals), default=place))
    ordered = sorted(zip(places, clauses, strict=True), key=lambda pair: pair[0])
    return tuple(test for _, clause in ordered for test in clause)
