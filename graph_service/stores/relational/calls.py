"""A query's functions and periods as SQL."""

from collections.abc import Sequence

import sqlalchemy as sa
from sqlalchemy import func

from graph_service.query import tree
from graph_service.query.dates import PERIOD_LENGTHS, WEEKDAYS
from graph_service.query.functions import ROUNDING_NUDGE
from graph_service.stores.relational.dialects import Dialect, Sql, Term, arithmetic, joined_text, raw
from graph_service.stores.relational.layout import DeclinedError
from graph_service.stores.relational.terms import supported, term, whole_number

_ZERO, _ONE = raw("0"), raw("1")


def call(part: tree.Call, arguments: Sequence[Term], dialect: Dialect) -> Term:
    first, values = arguments[0], [each.sql for each in arguments]
    if part.function == "coalesce":
        return term(func.coalesce(*values), part.kind, whole=all(each.whole for each in arguments))
    if part.kind != "number":
        return term(dialect.exact(_text(part.function, arguments, dialect)), part.kind)
    match part.function:
        case "floor" | "ceiling" | "truncate" | "round" if first.whole:
            return first.holding(first.sql)
        case "floor":
            return whole_number(dialect.floor(first.sql))
        case "ceiling":
            return whole_number(func.ceiling(first.sql))
        case "truncate":
            return whole_number(dialect.truncated(first.sql))
        case "round":
            nudged = arithmetic(dialect.real(first.sql), "*", dialect.constant(ROUNDING_NUDGE))
            return term(supported(dialect.rounded(first.sql, nudged, values[1])), "number")
        case "abs":
            return first.holding(func.abs(dialect.wide(first.sql)))
        case "remainder":
            return term(supported(dialect.remainder(*arguments)), "number", whole=first.whole and arguments[1].whole)
        case "sqrt":
            return term(sa.case((first.sql >= _ZERO, func.sqrt(dialect.real(first.sql)))), "number")
        case "power":
            base, exponent = map(dialect.real, values)
            is_real = (
                sa.or_(base >= _ZERO, exponent == func.ceiling(exponent)),
                sa.or_(base != _ZERO, exponent >= _ZERO),
            )
            return term(sa.case((sa.and_(*is_real), dialect.finite(func.power(base, exponent)))), "number")
        case "length":
            return whole_number(dialect.length(first.sql))
        case "position":
            return whole_number(supported(dialect.position(*values)))
        case "number":
            return term(supported(dialect.read_text(first.sql, "number", "iso")), "number")
    raise DeclinedError


def _text(function: str, arguments: Sequence[Term], dialect: Dialect) -> Sql:
    values = [each.sql for each in arguments]
    match function:
        case "concat":
            return joined_text(*values)
        case "digits":
            return supported(dialect.digits(arguments[0]))
        case "upper":
            # Few databases know that it has two capitals.
            return supported(dialect.uppered(func.replace(values[0], dialect.constant("ß"), dialect.constant("ss"))))
        case "trim":
            return dialect.trimmed(values[0])
        case "replace":
            return dialect.replaced(*values)
        case "substring":
            start, *length = (dialect.whole(t.sql if t.whole else dialect.truncated(t.sql)) for t in arguments[1:])
            first = _at_least(start, _ONE)
            rest = [_at_least(arithmetic(arithmetic(start, "+", each), "-", first), _ZERO) for each in length]
            return func.substr(values[0], first, *rest)
    raise DeclinedError


def _at_least(number: Sql, least: Sql) -> Sql:
    return sa.case((number < least, least), else_=number)


def date_part(name: str, date: Term, dialect: Dialect) -> Term:
    if name == "quarter":
        months = arithmetic(dialect.real(dialect.date_part("month", date)), "/", raw("3"))
        return whole_number(dialect.whole(func.ceiling(months)))
    return whole_number(supported(dialect.weekday(date)) if name == "weekday" else dialect.date_part(name, date))


def period(unit: str, date: Term, dialect: Dialect) -> Term:
    if unit in PERIOD_LENGTHS:
        text = dialect.period(unit, date)
    elif unit == "quarter":
        number = dialect.as_text(date_part(unit, date, dialect).sql)
        text = joined_text(dialect.period("year", date), raw("'-Q'"), number)
    elif unit == "week":
        text = supported(dialect.monday(date))
    else:
        names = ((raw(str(number)), raw(f"'{name}'")) for number, name in enumerate(WEEKDAYS, 1))
        text = sa.case(*names, value=supported(dialect.weekday(date)))
    return term(dialect.exact(text), "text")
