"""Tests of a value against what the question says."""

from datetime import datetime, timedelta

from explorer_service.reading.catalog import Field, Lifetime
from explorer_service.reading.grammar.compiling.parts import Json, all_of, among, any_of, compared, constant, negated
from explorer_service.reading.grammar.forms import Ref, Term, field_of, type_of, unit_of
from explorer_service.reading.linking.literals import Literal
from service_runtime.language.calendar import Period, period_of
from service_runtime.language.periods import WEEKDAYS
from service_runtime.language.units import SCALE, UNITS, factor

_TEXT_TESTS = {"contains": "contains", "lacks": "contains", "starts": "starts_with", "ends": "ends_with"}
# A lookup gives only so many seeds. Past this there may be others, so they are matched by name.
_MOST_NAMESAKES = 12
_SIGNIFICANT_DIGITS = 15


def node_ids(term: Term, operand: object) -> list[str]:
    seeds = operand.seeds(term.item) if isinstance(operand, Literal) and isinstance(term, Ref) else ()
    return [seed.node_id for seed in seeds] if len(seeds) <= _MOST_NAMESAKES else []


def number_for(term: Term, literal: Literal) -> int | float:
    """In the term's unit."""
    assert literal.number
    value, unit, own, held = literal.number.value, literal.number.unit, unit_of(term), field_of(term)
    dimension = UNITS[own].dimension if own in UNITS else ""
    if dimension == "length" and literal.number.unscaled is not None:
        value, unit = literal.number.unscaled, "m"
    # "Over a third" of a percentage.
    if not unit and 0 < value < 1 and not any(map(str.isdigit, literal.text)):
        unit = "fraction"
    if not own and held and isinstance(held.greatest, float) and held.greatest <= 1:
        own = "fraction"
    # Nobody says a sum of money in cents without saying so.
    scale = factor(unit or ("money" if dimension == "money" else ""), own) or 1
    if dimension == SCALE and (literal.number.scaled or value >= UNITS[own].size):
        scale = 1 / UNITS[own].size
    return value if scale == 1 else float(f"{value * scale:.{_SIGNIFICANT_DIGITS}g}")


def period_for(term: Term, period: Period) -> Period:
    """Dates with no times tell only which day "this morning" was on."""
    held, last = field_of(term), period.after - timedelta(seconds=1)
    if held and held.type == "date" and not held.has_times and period.after - period.first < timedelta(1):
        return period._replace(first=period_of(period.first, "day").first, after=period_of(last, "day").after)
    return period


def against(value: Json, term: Term, operator: str, operand: Literal | str, now: datetime) -> Json:
    kind = type_of(term)
    if operand == "now":
        return _within(value, operator, period_of(now, "day")._replace(moment=now))
    if isinstance(operand, str):
        return compared(value, operator, constant(int(operand == "one")))
    if ids := node_ids(term, operand) if operator in ("=", "!=") else []:
        return among(value, ids, operator)
    value = {"name": value["variable"]} if kind == "node" else value
    if operator in _TEXT_TESTS:
        test = {_TEXT_TESTS[operator]: {"left": value, "right": {"text": operand.text}, "ignore_case": True}}
        return negated(test) if operator == "lacks" else test
    if operand.period and (kind != "number" or not operand.number or _is_of_years(term, operand)):
        return _against_period(value, kind, operator, period_for(term, operand.period))
    if kind == "number" and operand.number:
        return compared(value, operator, constant(number_for(term, operand)))
    match = operand.matches.get(term.item) if isinstance(term, Ref) else None
    if match and operator in ("=", "!="):
        return among(value, [*match.values, *(seed.name for seed in match.seeds)], operator)
    return compared(value, operator, constant(match.values[0] if match and match.values else operand.text), not match)


def _is_of_years(term: Term, literal: Literal) -> bool:
    """Whether a literal that is a number too means its period, as "the 1990s" does."""
    held = field_of(term)
    return bool(held and held.holds_years and literal.period and literal.period.unit != "year")


def _against_period(value: Json, kind: str, operator: str, period: Period) -> Json:
    if kind == "weekday":
        return among(value, [WEEKDAYS[day] for day in period.weekdays], operator)
    if kind == "month of year":
        return _against_day_of_year(value["month"], operator, period.month, period.day)
    if kind == "number":
        first, last = period.first.year, (period.after - timedelta(seconds=1)).year
        return _in_bounds(value, operator, constant(first), constant(last + 1))
    return compared(value, operator, {"text": period.typed}) if period.typed else _within(value, operator, period)


def _within(value: Json, operator: str, period: Period) -> Json:
    if period.moment and operator not in ("=", "!="):
        # A date with no time is its whole day, so one that is today is neither past nor to come.
        moment = period_of(period.moment, period.unit if period.unit in ("hour", "minute") else "day")
        return _in_bounds(value, operator, constant(moment.first), constant(moment.after))
    return _in_bounds(value, operator, constant(period.first), constant(period.after))


def _in_bounds(value: Json, operator: str, first: Json, after: Json) -> Json:
    if operator in ("=", "!="):
        inside = {"all_of": {"conditions": [compared(value, ">=", first), compared(value, "<", after)]}}
        return inside if operator == "=" else negated(inside)
    return compared(value, "<" if "<" in operator else ">=", after if operator in ("<=", ">") else first)


def _against_day_of_year(date: Json, operator: str, month: int, day: int) -> Json:
    if not day:
        return compared({"month": date}, operator, constant(month))
    same_month = compared({"month": date}, "=", constant(month))
    inside = {"all_of": {"conditions": [same_month, compared({"day": date}, operator, constant(day))]}}
    if operator == "=":
        return inside
    other_month = compared({"month": date}, operator if operator == "!=" else operator[0], constant(month))
    return {"any_of": {"conditions": [other_month, inside]}}


def in_lifetime(edge: str, lifetime: Lifetime, operator: str, period: Period) -> Json | None:
    """An edge with no beginning has always held, and one with no end still does."""

    def test(held: Field | None, how: str, or_missing: bool = True) -> Json | None:
        if held is None:
            return None
        value = {"property": {"of": edge, "key": held.name}}
        dated = _against_period(value, held.type, how, period)
        return any_of([dated, {"missing": value}]) if or_missing else dated

    if operator == "ended":
        return test(lifetime.end, "<=", or_missing=False)
    begun = None if operator == "after" else test(lifetime.start, "<" if operator == "before" else "<=")
    return all_of([begun, None if operator == "before" else test(lifetime.end, ">" if operator == "after" else ">=")])
