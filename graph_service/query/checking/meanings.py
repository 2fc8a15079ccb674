"""What follows for a query from a property's meaning: an enum's order, a decimal's scale, a list saved as text."""

from collections.abc import Mapping, Sequence

from graph_service.query import tree
from graph_service.query.profile.properties import PropertyProfile
from graph_service.query.tree import Case, Cases, Compare, Condition, Constant, Expression
from graph_service.query.values import decimals_of

# With more, too few of a double's digits are left for the whole part.
_MOST_DECIMALS = 8


def place(text: Expression, order: Sequence[str]) -> Expression:
    """From 0. It is missing for any other value."""
    tests = (Compare("=", text, Constant(value, "text")) for value in order)
    return Cases(tuple(Case(test, Constant(number, "number")) for number, test in enumerate(tests)))


def at_place(number: Expression, order: Sequence[str]) -> Expression:
    tests = (Compare("=", number, Constant(each, "number")) for each in range(len(order)))
    return Cases(tuple(Case(test, Constant(value, "text")) for value, test in zip(order, tests, strict=True)))


def scale_of(number: Expression | None, scales: Mapping[Expression, int | None]) -> int:
    """How many decimals it has at most, or 0 if that is not known. `scales` has those of the properties."""

    def scale(part: Expression) -> float:
        match part:
            case Constant(int() | float() as value):
                return decimals_of(float(value))
            case tree.Null():
                return 0
            case tree.Arithmetic("*", left, right):
                return scale(left) + scale(right)
            case tree.Arithmetic("+" | "-", left, right):
                return max(scale(left), scale(right))
            case tree.Call("coalesce" | "abs", arguments):
                return max(map(scale, arguments))
            case tree.Call("round", (_, Constant(int() as digits))):
                return digits
            case Cases(cases, otherwise):
                return max(map(scale, [*(case.then for case in cases), *filter(None, [otherwise])]))
            case tree.Aggregate("sum" | "least" | "greatest", operand) if operand:
                return scale(operand)
        return float("inf") if (known := scales.get(part)) is None else known

    found = scale(number) if number else 0
    return int(found) if found <= _MOST_DECIMALS else 0


def spells_json(test: Condition) -> bool:
    """Whether it looks for a list's brackets or quotes, as LIKE '%"red"%' does, and so means all the text."""
    texts = (
        part.pattern if isinstance(part, tree.Like) else part.value
        for part in tree.walk(test)
        if isinstance(part, tree.Like | Constant)
    )
    return any(mark in str(text) for text in texts for mark in '[]"')


def duration_warning(words: str, profile: PropertyProfile) -> str:
    if profile.signs["two fields"] and not profile.stated.read_as:
        remedy = "for hours, set `read_as: hours_minutes` in store.properties"
        return f"{words} is read in seconds, with 3:45 as minutes and seconds: {remedy}"
    return f"{words} is read in seconds"
