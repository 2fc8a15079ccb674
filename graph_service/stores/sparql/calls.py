"""Those of a query's functions and periods that SPARQL has exactly. It has no arithmetic of dates."""

import re
from collections.abc import Sequence

from graph_service.query import tree
from graph_service.query.dates import DATE_PARTS, PERIOD_LENGTHS
from graph_service.query.functions import pattern_parts
from graph_service.stores.sparql.endpoint import literal
from graph_service.stores.sparql.terms import if_spelled, number_in
from graph_service.stores.sparql.vocabulary import DeclinedError

# Some servers' matching backtracks, so its time is a power of their number.
_MOST_WILDCARDS = 3
_FUNCTIONS = {
    "abs": "ABS({0})",
    "floor": "FLOOR({0})",
    "ceiling": "CEIL({0})",
    "truncate": "IF({0} < 0, CEIL({0}), FLOOR({0}))",
    "upper": "UCASE({0})",
    "length": "STRLEN({0})",
    "position": "IF(CONTAINS({0}, {1}), STRLEN(STRBEFORE({0}, {1})) + 1, 0)",
}


def _escaped(text: str) -> str:
    return re.sub(r"[\\.?*+{}()\[\]^$|]", r"\\\g<0>", text)


def call(part: tree.Call, values: Sequence[str]) -> str:
    constants = [each.value for each in part.arguments[1:] if isinstance(each, tree.Constant)]
    match part.function, constants if len(constants) == len(values) - 1 else None:
        case "coalesce" | "concat", _:
            return f"{part.function.upper()}({', '.join(values)})"
        case "number", _:
            return number_in(values[0])
        case "digits", _ if isinstance(part.arguments[0], tree.DatePart):
            return f"STR({values[0]})"
        case "replace", [str(old), str(new)] if old and not {"$", "\\"} & set(new):
            return f"REPLACE({values[0]}, {literal(_escaped(old))}, {literal(new)})"
        case "substring", [int(start), *rest] if all(isinstance(each, int) for each in rest):
            lengths = (f", {max(start + int(length) - max(start, 1), 0)}" for length in rest)
            return f"SUBSTR({values[0]}, {max(start, 1)}{''.join(lengths)})"
    return _FUNCTIONS[part.function].format(*values) if part.function in _FUNCTIONS else _declined()


def _declined() -> str:
    raise DeclinedError


def like(text: str, pattern: str) -> str:
    parts = pattern_parts(pattern)
    if parts.count(("%", True)) > _MOST_WILDCARDS:
        raise DeclinedError
    signs = ((r"[\s\S]*" if sign == "%" else r"[\s\S]") if wild else _escaped(sign) for sign, wild in parts)
    return if_spelled(text, "".join(signs), "true", "false")


def date_part(name: str, date: str) -> str:
    if name == "quarter":
        return f"xsd:integer(CEIL({date_part('month', date)} / 3))"
    if name not in DATE_PARTS:
        raise DeclinedError
    start, length = DATE_PARTS[name]
    return f"xsd:integer(SUBSTR({date}, {start + 1}, {length}))"


def period(unit: str, date: str) -> str:
    if unit == "quarter":
        return f'CONCAT({period("year", date)}, "-Q", STR({date_part(unit, date)}))'
    return f"SUBSTR({date}, 1, {PERIOD_LENGTHS[unit]})" if unit in PERIOD_LENGTHS else _declined()
