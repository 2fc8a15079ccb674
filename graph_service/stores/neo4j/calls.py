"""A query's functions and what it works out from dates, as Cypher."""

from collections.abc import Callable

from graph_service.query.dates import DATE_PARTS, PERIOD_LENGTHS, WEEKDAYS
from graph_service.query.functions import ROUNDING_NUDGE, pattern_parts
from graph_service.stores.neo4j.terms import GIVE_UP, DeclinedError, Terms

# Java's matching backtracks, so its time is a power of their number.
_MOST_WILDCARDS = 3


def _whole(rounding: str) -> str:
    return f"CASE WHEN {{0}} IS :: INTEGER OR abs({{0}}) > 9e18 THEN {{0}} ELSE toInteger({rounding}) END"


# Each is given values that are not null.
_FUNCTIONS = {
    "abs": "abs({0})",
    "floor": _whole("floor({0})"),
    "ceiling": _whole("ceil({0})"),
    "truncate": _whole("{0}"),
    "round": f"CASE WHEN {{0}} IS :: INTEGER THEN {{0}} ELSE round({{0}} * {ROUNDING_NUDGE}, {{1}}, 'HALF_UP') END",
    "remainder": "CASE WHEN {1} <> 0 THEN {0} % {1} END",
    "power": "{0} ^ {1}",
    "sqrt": "sqrt({0})",
    "digits": f"CASE WHEN {{0}} IS :: INTEGER THEN toString({{0}}) ELSE toString({GIVE_UP}) END",
    "upper": "toUpper({0})",
    "trim": "btrim({0}, ' ')",
    "length": "size({0})",
    "position": "CASE WHEN {1} = '' THEN 1 WHEN {0} CONTAINS {1} THEN size(split({0}, {1})[0]) + 1 ELSE 0 END",
    "replace": "CASE {1} WHEN '' THEN {0} ELSE replace({0}, {1}, {2}) END",
}


def call(function: str, arguments: list[str], terms: Terms) -> str:
    if function == "coalesce":
        return f"coalesce({', '.join(arguments)})"
    if function == "concat":
        return f"({' + '.join(arguments)})"
    if function == "number":
        return terms.number_in(arguments[0])
    if function == "substring":
        return terms.applied(_substring, *arguments)
    value = terms.applied(_FUNCTIONS[function].format, *arguments)
    return terms.finite(value) if function in ("round", "remainder", "power", "sqrt") else value


def _substring(text: str, start: str, length: str = "") -> str:
    def within(place: str) -> str:
        return f"CASE WHEN {place} < 0 THEN 0 WHEN {place} > size({text}) THEN size({text}) ELSE {place} END"

    before = f"toInteger({start}) - 1"
    head = f"left({text}, {within(f'{before} + toInteger({length})')})" if length else text
    return f"substring({head}, {within(before)})"


def like(text: str, pattern: str, terms: Terms) -> str:
    parts = pattern_parts(pattern)
    if parts.count(("%", True)) > _MOST_WILDCARDS:
        raise DeclinedError
    signs = ((".*" if sign == "%" else ".") if wild else f"\\x{{{ord(sign):x}}}" for sign, wild in parts)
    return f"({text} =~ {terms.constant('(?s)' + ''.join(signs))})"


def _of_moment(date: str, body: Callable[[str], str], terms: Terms) -> str:
    def moment(text: str) -> str:
        # A day that the month lacks runs on into the next.
        first = f"localdatetime(left({text}, 8) + '01' + substring({text}, 10))"
        return f"CASE WHEN {text} >= '0001' THEN {first} + duration({{days: {date_part('day', text, terms)} - 1}}) END"

    return terms.applied(body, terms.applied(moment, date))


def date_part(name: str, date: str, terms: Terms) -> str:
    if name == "weekday":
        return _of_moment(date, "({}).dayOfWeek".format, terms)
    if name == "quarter":
        return f"(({date_part('month', date, terms)} + 2) / 3)"
    return "toInteger(substring({}, {}, {}))".format(date, *DATE_PARTS[name])


def period(unit: str, date: str, terms: Terms) -> str:
    if unit in PERIOD_LENGTHS:
        return f"left({date}, {PERIOD_LENGTHS[unit]})"
    if unit == "quarter":
        return terms.applied(lambda text: f"left({text}, 4) + '-Q' + toString({date_part(unit, text, terms)})", date)
    if unit == "week":
        return _of_moment(date, "toString(date.truncate('week', {}))".format, terms)
    return f"{list(WEEKDAYS)}[{date_part(unit, date, terms)} - 1]"


def seconds(date: str, terms: Terms) -> str:
    return _of_moment(date, "datetime({{datetime: {}, timezone: 'UTC'}}).epochSeconds".format, terms)


def shifted(date: str, count: int, unit: str, terms: Terms) -> str:
    moved = _of_moment(date, lambda moment: f"{moment} + duration({{{unit}s: {count}}})", terms)
    return terms.applied("CASE WHEN 1 <= ({0}).year <= 9999 THEN left(toString({0}) + ':00', 19) END".format, moved)
