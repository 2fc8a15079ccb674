"""Checks the values that are worked out from others in one row. One that is made of constants is a constant."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple, get_args

from graph_service.query import dates, tree
from graph_service.query.checking.operands import Operand, Reader, Sort, invalid, mismatch
from graph_service.query.functions import FUNCTIONS
from graph_service.query.profile.properties import PropertyProfile
from graph_service.query.tree import Condition, Constant, Expression, Kind
from graph_service.query.values import read_number, read_period
from jev_graph.v1 import query_pb2 as pb
from service_runtime.language.spelling import unknown

# As a property that nothing holds, it can be read as any kind.
NULL = Operand(tree.Null("text"), "text", "null", PropertyProfile())

_MONTHS = {"year": 12, "quarter": 3, "month": 1}
_SECONDS = {"week": 604_800, "day": 86_400, "hour": 3_600, "minute": 60, "second": 1}
# The calendar has 9,999 years.
_FARTHEST = {"month": 120_000, "second": 320_000_000_000}
_MOST_DIGITS = 15


class _Signature(NamedTuple):
    """The last `optional` of the arguments may be left out."""

    takes: tuple[Kind, ...]
    gives: Kind
    optional: int = 0


_SIGNATURES = {
    **dict.fromkeys(("abs", "floor", "ceiling", "truncate", "sqrt"), _Signature(("number",), "number")),
    **dict.fromkeys(("power", "remainder"), _Signature(("number", "number"), "number")),
    **dict.fromkeys(("lower", "upper", "trim"), _Signature(("text",), "text")),
    **dict.fromkeys(("length", "number"), _Signature(("text",), "number")),
    "round": _Signature(("number", "number"), "number", 1),
    "position": _Signature(("text", "text"), "number"),
    "substring": _Signature(("text", "number", "number"), "text", 1),
    "replace": _Signature(("text", "text", "text"), "text"),
}


def _folded(made: Expression, kind: Kind, function: Callable[..., Any], *arguments: Expression) -> Expression:
    if not all(isinstance(argument, Constant) for argument in arguments):
        return made
    value = function(*(argument.value for argument in arguments if isinstance(argument, Constant)))
    return tree.Null(kind) if value is None else Constant(value, kind)


def _called(function: str, kind: Kind, *arguments: Expression) -> Expression:
    return _folded(tree.Call(function, arguments, kind), kind, FUNCTIONS[function], *arguments)


def _unit(number: Any) -> Any:
    return pb.TimeUnit.Name(number).removeprefix("TIME_UNIT_").lower() if number in pb.TimeUnit.values() else ""


def date_part(name: Any, of: Operand, reader: Reader) -> Operand:
    date = reader.beside(of, "date")
    part = _folded(tree.DatePart(name, date), "number", partial(dates.date_part, name), date)
    return Operand(part, "number", f"{name}({of.words})")


def period(of: Operand, number: int, reader: Reader) -> Operand:
    if (unit := _unit(number)) not in get_args(tree.PeriodUnit):
        raise invalid(f"a period's unit is one of {', '.join(get_args(tree.PeriodUnit))}")
    date = reader.beside(of, "date")
    text = _folded(tree.Period(unit, date), "text", partial(dates.period, unit), date)
    return Operand(text, "text", f"{unit}({of.words})", period=unit)


def shift(of: Operand, count: int, number: int, reader: Reader) -> Operand:
    if (given := _unit(number)) not in _MONTHS | _SECONDS:
        raise invalid(f"a shift's unit is one of {', '.join(_MONTHS | _SECONDS)}")
    unit: Any = "month" if given in _MONTHS else "second"
    if abs(amount := count * (_MONTHS | _SECONDS)[given]) > _FARTHEST[unit]:
        raise invalid(f"a shift of {count:,} {given}s leaves the calendar")
    date = reader.beside(of, "date")
    if amount:
        date = _folded(tree.Shift(date, amount, unit), "date", partial(dates.shifted, count=amount, unit=unit), date)
    return Operand(
        date, "date", f"{of.words} {'-' if count < 0 else '+'} {abs(count)} {given}{'s' * (abs(count) != 1)}"
    )


def call(function: str, arguments: Sequence[Operand], reader: Reader) -> Operand:
    words = f"{function}({', '.join(argument.words for argument in arguments)})"
    if function in ("coalesce", "concat") and not arguments:
        raise invalid(f"`{function}` needs at least one argument")
    if function == "coalesce":
        sort, values = _alike(arguments, reader)
        if sort in ("node", "edge"):
            tests = [tree.Not(tree.Missing(value)) for value in values[:-1]]
            return cases(tests, arguments, reader)
        made = tree.Call(function, tuple(values), sort) if len(values) > 1 else values[0]
        return Operand(made, sort, words, period=_shared_period(arguments))
    if function == "concat":
        return Operand(_called(function, "text", *(_as_text(each, reader) for each in arguments)), "text", words)
    if function not in _SIGNATURES:
        raise invalid(unknown("function", function, [*_SIGNATURES, "coalesce", "concat"]))
    takes, gives, optional = _SIGNATURES[function]
    if not len(takes) - optional <= len(arguments) <= len(takes):
        counts = " or ".join(map(str, range(len(takes) - optional, len(takes) + 1)))
        raise invalid(f"`{function}` takes {counts} argument{'s' * (len(takes) > 1)}, not {len(arguments)}")
    values = [
        _as_text(each, reader) if kind == "text" else reader.beside(each, kind)
        for each, kind in zip(arguments, takes, strict=False)
    ]
    if function == "lower":
        return Operand(_folded(tree.Lowered(values[0]), gives, str.lower, values[0]), gives, words)
    return Operand(_rounded(*values) if function == "round" else _called(function, gives, *values), gives, words)


def _as_text(operand: Operand, reader: Reader) -> Expression:
    """Text as it is stored, and else a number's digits or a date's text."""
    if operand.sort == "number":
        digits = _called("digits", "text", reader.single(operand))
        is_spelt = operand.profile and operand.profile.in_text("number")
        return tree.Call("coalesce", (reader.single(operand, "text"), digits), "text") if is_spelt else digits
    return operand.expression if operand.sort == "date" and not operand.profile else reader.single(operand, "text")


def _rounded(number: Expression, digits: Expression | None = None) -> Expression:
    places = 0 if digits is None else digits.value if isinstance(digits, Constant) else None
    if not isinstance(places, int) or abs(places) > _MOST_DIGITS:
        raise invalid(f"`round` takes a constant whole number of digits, from -{_MOST_DIGITS} to {_MOST_DIGITS}")
    if places >= 0:
        return _called("round", "number", number, Constant(places, "number"))
    unit = Constant(10**-places, "number")
    return tree.Arithmetic("*", _rounded(tree.Arithmetic("/", number, unit)), unit)


def cases(tests: Sequence[Condition], values: Sequence[Operand], reader: Reader) -> Operand:
    """The last of the values is for when no test holds."""
    if not tests:
        return values[0]
    sort, (*read, otherwise) = _alike(values, reader)
    made = tree.Cases(tuple(map(tree.Case, tests, read)), None if values[-1] is NULL else otherwise)
    stated = [value for value in values if value is not NULL]
    labels = {label: None for value in stated for label in value.labels} if all(v.labels for v in stated) else {}
    return Operand(made, sort, "case", period=_shared_period(values), labels=tuple(labels))


def _shared_period(operands: Sequence[Operand]) -> tree.PeriodUnit | None:
    units = {operand.period for operand in operands if operand is not NULL}
    return units.pop() if len(units) == 1 else None


def _alike(operands: Sequence[Operand], reader: Reader) -> tuple[Sort, list[Expression]]:
    """The sort that all can be read as, and each as that. Text comes last, since a date or a number may be text too."""
    stated = [operand for operand in operands if operand is not NULL]
    sorts: list[Sort] = sorted({each.sort for each in stated} | {"text"}, key=lambda sort: (sort == "text", sort))
    for sort in sorts:
        if all(_can_be(each, sort) for each in stated):
            is_node = sort in ("node", "edge")
            return sort, [
                NULL.expression if is_node and each is NULL else reader.beside(each, sort) for each in operands
            ]
    unlike = " and ".join({each.sort: each.described() for each in stated}.values())
    raise mismatch(f"values that stand for each other are of one type, unlike {unlike}")


def _can_be(operand: Operand, sort: Sort) -> bool:
    if isinstance(operand.expression, Constant) and operand.sort == "text" and sort in ("number", "date"):
        text = str(operand.expression.value)
        return (read_number(text) if sort == "number" else read_period(text, "day_first")) is not None
    return operand.holds(sort)
