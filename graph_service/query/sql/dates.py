"""Translates what each dialect does with dates."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from sqlglot import exp

from graph_service.query.sql.values import Json, Value, call, cases, number, sides, text, unsupported, whole
from graph_service.query.values import MIDNIGHT, read_period
from service_runtime.language.periods import MONTHS
from service_runtime.language.spelling import quote

if TYPE_CHECKING:
    from graph_service.query.sql.terms import Terms

_NOW = Value({"now": {}}, "date", timed=True, nullable=False)
_PARTS = "year", "quarter", "month", "day", "hour", "minute", "second"
_IN_A_DAY = {"hour": 24, "minute": 1_440, "second": 86_400}
_PERIODS = "year", "quarter", "month", "week", "day"
# How long the text of each is.
_WIDTHS = {"year": 4, "month": 7, "day": 10}
_FORMATS = {"%Y": "year", "%Y-%m": "month", "%Y-%m-%d": "day", "%F": "day", "%A": "weekday"}
# Where each is in a date's text, from 1, with its length and the part that it is.
_FIELDS = {"m": (6, "month"), "d": (9, "day"), "H": (12, "hour"), "M": (15, "minute"), "S": (18, "second")}
_MYSQL_FIELDS = {"%W": "%A", "%M": "%B", "%i": "%M", "%s": "%S", **{f"%{same}": f"%{same}" for same in "YmdHS%"}}
_POSTGRES_FIELDS = {
    "YYYY": "%Y",
    "MM": "%m",
    "DD": "%d",
    "HH24": "%H",
    "MI": "%M",
    "SS": "%S",
    "FMDay": "%A",
    "FMMonth": "%B",
}
_JULIAN_1970 = 2_440_587.5
_AMOUNT = re.compile(r"\s*([-+]?\d{1,9})\s*([a-z]+)\s*", re.ASCII)


def is_dated(value: Value) -> bool:
    return value.kind == "date" or value.unit in _WIDTHS


def as_date(value: Value) -> Value:
    if value.kind not in ("date", "text", ""):
        raise unsupported(f"a {value.kind} as a date")
    if value.constant == "now":
        return _NOW
    if value.constant is not None and not read_period(str(value.constant), "iso"):
        raise unsupported(f"{quote(str(value.constant))} as a date: write it as 2024-03-05")
    return (
        value
        if value.kind == "date"
        else Value(value.json, "date", timed=":" in str(value.constant or ""), unit=value.unit)
    )


def _period(date: Value, unit: str) -> Json:
    return {"period": {"of": as_date(date).json, "unit": f"TIME_UNIT_{unit.upper()}"}}


def _shifted(date: Value, count: int, unit: str) -> Value:
    if unit not in (*_PERIODS, *_IN_A_DAY) or abs(count) >= 2**31:
        raise unsupported(f"an interval of {count} {quote(unit)}")
    json = {"shift": {"of": (date := as_date(date)).json, "count": count, "unit": f"TIME_UNIT_{unit.upper()}"}}
    return Value(json, "date", timed=date.timed or unit in _IN_A_DAY)


def day_of(value: Value) -> Value:
    date = as_date(value)
    return (
        Value(_period(date, "day"), "date", unit="day")
        if date.timed or (value.kind == "text" and value.constant is None)
        else date
    )


def _truncated(date: Value, unit: str, as_period: bool) -> Value:
    if unit not in _PERIODS:
        raise unsupported(f"a date cut to its {quote(unit)}")
    start = Value(_period(date, unit), "date", unit=unit)
    return start if as_period or unit in ("week", "day") else Value(_period(start, "day"), "date", unit="day")


def leading(date: Value, characters: int) -> Value | None:
    """The start of a date's text, if that is a period."""
    unit = next((unit for unit, width in _WIDTHS.items() if width == characters), None)
    return _as_period(date, unit) if unit else None


def _as_period(date: Value, unit: str) -> Value:
    return Value(
        _period(date, unit), "text", unit=unit, number={"year": as_date(date).json} if unit == "year" else None
    )


def as_text(date: Value) -> Value:
    if date.spelt or date.constant is not None:
        return Value(date.json, "text")
    return _formatted(date, "%Y-%m-%d %H:%M:%S" if date.timed else "%Y-%m-%d")


def _part(name: str, date: Value, terms: "Terms") -> Value:
    name = {"dayofmonth": "day", "day_of_month": "day", "day_of_week": "isodow", "dayofweek": "dow"}.get(name, name)
    if date.kind == "interval" and name in ("day", "epoch"):
        return (
            whole(call("truncate", date.json))
            if name == "day"
            else Value(_scaled(date.json, _IN_A_DAY["second"]), "number")
        )
    if name == "epoch":
        return replace(_counted(date, _IN_A_DAY["second"]), whole=False)
    weekday = {"weekday": as_date(date).json}
    if name == "isodow" or (name == "dow" and terms.dialect == "trino"):
        json = weekday
    elif name == "dow":
        json = call("remainder", weekday, number(7))
        json = sides("add", json, number(1)) if terms.dialect == "mysql" else json
    elif name in _PARTS:
        json = {name: as_date(date).json}
    else:
        raise unsupported(f"the {quote(name)} of a date")
    return Value(json, "number", whole=terms.dialect != "postgres")


def _scaled(days: Json, in_a_day: int) -> Json:
    """Rounded to take off the error of the division that made days of it."""
    return (
        days
        if in_a_day == 1
        else call("round", sides("multiply", days, number(in_a_day)), number(0 if in_a_day > 1_440 else 6))
    )


def _counted(date: Value, in_a_day: int) -> Value:
    since = _scaled(
        sides("subtract", (date := as_date(date)).json, _shifted(text("1970-01-01"), 0, "day").json), in_a_day
    )
    return Value(
        sides("add", since, number(_JULIAN_1970)) if in_a_day == 1 else since,
        "number",
        in_a_day > 1,
        counts=(date, in_a_day),
    )


def _days(later: Value, earlier: Value) -> Json:
    first = _shifted(later, 0, "day") if later.constant is not None else as_date(later)
    return sides("subtract", first.json, as_date(earlier).json)


def _formatted(date: Value, form: str) -> Value:
    if form in _FORMATS:
        return _as_period(date, _FORMATS[form])
    if form in ("%s", "%J"):
        return _counted(date, 1 if form == "%J" else _IN_A_DAY["second"])
    if "%" not in form.replace("%%", ""):
        raise unsupported("a date's format with no part of the date")
    pieces, of = [], as_date(date).json
    for piece in re.findall("%Y-%m-%d|%Y-%m|%.?|[^%]+", form, re.DOTALL):
        if piece in _FORMATS:
            pieces.append(_as_period(date, _FORMATS[piece]))
        elif piece[0] == "%" and piece[1:] in _FIELDS:
            start, name = _FIELDS[piece[1:]]
            pieces.append(
                Value(
                    call("substring", _shifted(date, 0, "day").json, number(start), number(2)),
                    "text",
                    number={name: of},
                )
            )
        elif piece in ("%w", "%u"):
            day = {"weekday": of} if piece == "%u" else call("remainder", {"weekday": of}, number(7))
            pieces.append(Value(call("concat", day), "text", number=day))
        elif piece == "%B":
            names = ((sides("equal", {"month": of}, number(n)), {"text": MONTHS[n - 1]}) for n in range(1, 13))
            pieces.append(Value(cases(names), "text"))
        elif piece[0] == "%" and piece != "%%":
            raise unsupported(f"{quote(piece)} in a date's format")
        else:
            pieces.append(text(piece.replace("%%", "%")))
    return (
        pieces[0] if len(pieces) == 1 else Value(call("concat", *(each.json for each in pieces), text("").json), "text")
    )


def _as_strftime(form: Value, fields: dict[str, str], pattern: str) -> str:
    if not isinstance(form.constant, str):
        raise unsupported("a date's format that is not constant")

    def field(found: re.Match[str]) -> str:
        if found[0] not in fields:
            raise unsupported(f"{quote(found[0])} in a date's format")
        return fields[found[0]]

    return re.sub(pattern, field, form.constant) if fields else form.constant


def _modified(values: Sequence[Value], terms: "Terms") -> Value:
    """SQLite's date, and the changes to it."""
    if values[1:] and values[0].epoch and values[1].constant == "unixepoch":
        column = values[0].json.get("add", {})
        if "property" in column.get("left", ()) and column["right"] == {"integer": 0}:
            values = [Value(column["left"], "date", timed=True), *values[2:]]
    date = as_date(values[0]) if values else _NOW
    for change in (str(value.constant or "").lower() for value in values[1:]):
        if change.startswith("start of ") and change[9:] in _WIDTHS:
            date = _truncated(date, change[9:], as_period=True)
        elif found := _AMOUNT.fullmatch(change):
            moved = _shifted(date, int(found[1]), unit := found[2].removesuffix("s"))
            if unit in ("month", "year") and date.unit not in ("month", "year"):
                differs = sides("not_equal", {"day": date.json}, {"day": moved.json})
                terms.unless(differs, "SQLite's months from a day that one of them lacks: begin with 'start of month'")
            date = moved
        else:
            raise unsupported(f"the date modifier {quote(change)}")
    return date


def _amounts(node: exp.Expr, terms: "Terms") -> list[tuple[int, str]]:
    amount = terms.value(node.this).constant if isinstance(node, exp.Interval) else None
    written = f"{amount} {node.text('unit')}".lower()
    if not re.fullmatch(f"({_AMOUNT.pattern}){{1,7}}", written, re.ASCII):
        raise unsupported("an interval that is not a constant whole number of some unit")
    return [(int(count), unit.removesuffix("s")) for count, unit in _AMOUNT.findall(written)]


def _moved(date: Value, interval: exp.Expr, sign: int, terms: "Terms") -> Value:
    for count, unit in _amounts(interval, terms):
        date = _shifted(date, sign * count, unit)
    return date


def with_interval(node: exp.Add | exp.Sub, terms: "Terms") -> Value | None:
    if isinstance(node.expression, exp.Interval):
        return _moved(terms.value(node.this), node.expression, 1 if isinstance(node, exp.Add) else -1, terms)
    is_first = isinstance(node.this, exp.Interval) and isinstance(node, exp.Add)
    return _moved(terms.value(node.expression), node.this, 1, terms) if is_first else None


def interval(node: exp.Interval, terms: "Terms") -> Value:
    lengths = {"week": 7, "day": 1, **{unit: 1 / count for unit, count in _IN_A_DAY.items()}}
    if any(unit not in lengths for _, unit in _amounts(node, terms)):
        raise unsupported("months or years as a length of time")
    return Value(number(sum(count * lengths[unit] for count, unit in _amounts(node, terms))), "interval")


def arithmetic(left: Value, right: Value, subtracts: bool, terms: "Terms") -> Value | None:
    if subtracts and left.counts and right.counts and left.counts[1] == right.counts[1]:
        return Value(_scaled(_days(left.counts[0], right.counts[0]), left.counts[1]), "number", left.whole)
    if "date" not in (left.kind, right.kind) or terms.dialect not in ("duckdb", "postgres", "trino"):
        return None
    if left.kind == "date" and right.kind == "number" and isinstance(right.constant, int):
        return _shifted(left, -right.constant if subtracts else right.constant, "day")
    if not subtracts or "number" in (left.kind, right.kind):
        raise unsupported("a date moved by an amount that is not constant")
    is_interval = terms.dialect == "trino" or as_date(left).timed or as_date(right).timed
    return Value(_days(left, right), "interval" if is_interval else "number", whole=not is_interval)


def _difference(unit: str, start: Value, end: Value, counts_boundaries: bool) -> Value:
    if counts_boundaries and unit in ("year", "quarter", "month"):
        years, more = (
            sides("subtract", {part: as_date(end).json}, {part: as_date(start).json}) for part in ("year", unit)
        )
        within = sides("add", sides("multiply", years, number(4 if unit == "quarter" else 12)), more)
        return whole(years if unit == "year" else within)
    if counts_boundaries and unit in ("day", "week"):
        start, end = day_of(start), day_of(end)
    elif unit not in ("day", "week", *_IN_A_DAY) or (counts_boundaries and unit != "second"):
        raise unsupported(f"the difference of two dates in {quote(unit)}")
    days = _days(end, start)
    amount = sides("divide", days, number(7)) if unit == "week" else _scaled(days, _IN_A_DAY.get(unit, 1))
    is_exact = unit == "second" or (unit == "day" and not (as_date(start).timed or as_date(end).timed))
    return whole(amount if is_exact else call("truncate", amount))


def function(name: str, nodes: Sequence[exp.Expr], terms: "Terms") -> Value | None:
    dialect, value = terms.dialect, terms.value

    def unit(node: exp.Expr) -> str:
        if not (node.is_string or (isinstance(node, exp.Column) and dialect == "mysql")):
            raise unsupported(f"{name}() with a unit that is not constant text")
        return node.name.lower().removesuffix("s")

    match name, nodes:
        case "now" | "current_timestamp" | "get_current_timestamp", []:
            return _NOW
        case "current_date" | "today" | "curdate", []:
            return day_of(_NOW)
        case "date" | "datetime" | "julianday" | "unixepoch", _ if dialect == "sqlite":
            date = _modified([*map(value, nodes)], terms)
            if name in ("julianday", "unixepoch"):
                return _counted(date, 1 if name == "julianday" else _IN_A_DAY["second"])
            return (
                day_of(replace(date, timed=date.timed or date.unit in ("month", "year")))
                if name == "date"
                else replace(date, timed=True)
            )
        case "strftime", [form, *rest] if dialect == "sqlite":
            return _formatted(_modified([*map(value, rest)], terms), _as_strftime(value(form), {}, ""))
        case "strftime", [one, other] if dialect == "duckdb":
            form, of = (one, other) if one.is_string and not other.is_string else (other, one)
            return _formatted(value(of), _as_strftime(value(form), {}, ""))
        case "date_format", [of, form]:
            return _formatted(value(of), _as_strftime(value(form), _MYSQL_FIELDS, "%.?"))
        case "to_char", [of, form] if dialect == "postgres":
            return _formatted(
                value(of), _as_strftime(value(form), _POSTGRES_FIELDS, "|".join([*_POSTGRES_FIELDS, "[^-/:. ]"]))
            )
        case "date", [of]:
            return day_of(value(of))
        case "dayname" | "monthname", [of]:
            return _formatted(value(of), "%A" if name == "dayname" else "%B")
        case "date_trunc" | "datetrunc", [which, of]:
            return _truncated(value(of), unit(which), terms.scope.statement.periods)
        case "date_part" | "datepart", [which, of]:
            return _part(unit(which), value(of), terms)
        case _, [of] if name in (*_PARTS, "dayofmonth", "day_of_month", "dayofweek", "day_of_week", "isodow", "epoch"):
            return _part(name, value(of), terms)
        case "date_diff" | "datediff" | "date_sub" | "timestampdiff", [which, start, end]:
            counts_boundaries = dialect == "duckdb" and name != "date_sub"
            return _difference(unit(which), value(start), value(end), counts_boundaries)
        case "datediff", [end, start] if dialect == "mysql":
            return _difference("day", value(start), value(end), True)
        case "date_add" | "date_sub" | "adddate" | "subdate", [of, length]:
            return _moved(value(of), length, 1 if "add" in name else -1, terms)
        case "date_add" | "timestampadd", [which, count, of] if isinstance(amount := value(count).constant, int):
            return _shifted(value(of), amount, unit(which))
    return None


def compared(kind: str, left: Value, right: Value, terms: "Terms") -> Json:
    """In a query a constant day stands for all of it. In SQL it is a moment, and in SQLite just text."""
    if left.kind == "date" and right.timed and not left.timed:
        mirrored = {"less": "greater", "at_most": "at_least", "greater": "less", "at_least": "at_most"}
        kind, left, right = mirrored.get(kind, kind), right, left
    written = str(right.constant) if read_period(str(right.constant), "iso") else None
    if terms.dialect == "sqlite":
        own, other = _width(left), len(written) if written else _width(right)
        if other < own and kind.endswith("equal") and other <= _WIDTHS["day"] and left.timed:
            raise unsupported("a time as equal to a day, which in SQLite it never is: use date()")
        if other < own:
            kind = {"at_most": "less", "greater": "at_least"}.get(kind, kind)
        elif other > own and written and not kind.endswith("equal"):
            kind, right = {"at_least": "greater", "less": "at_most"}.get(kind, kind), text(written[:own])
    if kind in ("less", "at_least") or left.unit == right.unit != "":
        return sides(kind, left.json, right.json)
    if written and left.timed and len(written) == _WIDTHS["day"]:
        return sides(kind, left.json, {"text": written + MIDNIGHT})
    is_span = right.unit in _PERIODS and right.kind == "date" and (left.timed or right.unit != "day")
    first = (
        _shifted(left, 0, "day")
        if left.unit and left.kind == "date" and right.constant is None and not right.unit
        else left
    )
    return sides(kind, first.json, _shifted(right, 0, "day").json if is_span else right.json)


def _width(date: Value) -> int:
    return len("2024-03-05 10:30:00") if date.timed else _WIDTHS.get(date.unit, 10) if date.kind == "text" else 10
