"""Values as SPARQL expressions. An error stands for a missing value, and for an unknown truth."""

from graph_service.query import tree
from graph_service.query.functions import SPARE_DECIMALS
from graph_service.query.values import ISO_DATE_PATTERN, MIDNIGHT, NUMBER_ORNAMENTS, NUMBER_PATTERN
from graph_service.stores.sparql.endpoint import iris, literal
from graph_service.stores.sparql.vocabulary import LAST_TEXT, DeclinedError, Literals

# Nothing ever binds it.
MISSING = "?missing"
MAY_BE_NUMBERS = ("number", "any")
_INFINITY = '"INF"^^xsd:double'
# Up to here, a double holds every integer.
_EXACT = 2**53
# A little under 2**63, so that rounding cannot hide an overflow.
_WITHIN_64_BITS = "9.2e18"
# What stands in for a missing value in MIN and in MAX, since servers differ on what an error does to those.
_BOUNDS = {
    "number": (_INFINITY, '"-INF"^^xsd:double'),
    "boolean": ("true", "false"),
    "text": (LAST_TEXT, '""'),
    "date": (LAST_TEXT, '""'),
}


def constant(value: tree.Scalar) -> str:
    if isinstance(value, str):
        return literal(value)
    if isinstance(value, bool):
        return str(value).lower()
    if abs(value) >= _EXACT:
        raise DeclinedError
    return f'"{value!r}"^^xsd:{"integer" if isinstance(value, int) else "double"}'


def stored(term: str, literals: Literals) -> str:
    """A literal as `rdf_terms` reads it: an integer, a double, a boolean or a plain string."""
    if literals.odd:
        raise DeclinedError
    casts = {
        "text": f"STR({term})",
        "integer": f"xsd:integer(STR({term}))",
        "real": f"xsd:double(STR({term}))",
        "boolean": f'(STR({term}) IN ("true", "1"))',
    }
    first, *others = [form for form in casts if form in literals.datatypes] or ["text"]
    value = casts[first]
    for form in others:
        datatypes = ", ".join(iris(sorted(set(literals.datatypes[form]))))
        value = f"IF(DATATYPE({term}) IN ({datatypes}), {casts[form]}, {value})"
    return value


def typed(value: str, read: tree.Typed) -> str:
    """`value` is as `stored` gives it."""
    if read.notation != "iso" or read.zone:
        raise DeclinedError
    is_text, otherwise = f"DATATYPE({value}) = xsd:string", MISSING
    if read.in_text:
        spelled = _date(value) if read.kind == "date" else number_in(value)
        otherwise = f"IF({is_text}, {spelled}, {MISSING})"
    tests = {"number": f"isNumeric({value})", "text": is_text, "boolean": f"DATATYPE({value}) = xsd:boolean"}
    return f"IF({tests[read.kind]}, {value}, {otherwise})" if read.kind in tests else otherwise


def if_spelled(text: str, pattern: str, value: str, otherwise: str = MISSING) -> str:
    # In some dialects, $ also matches before a last line break.
    return f'IF(REGEX(CONCAT({text}, "#"), {literal(f"^{pattern}#$")}), {value}, {otherwise})'


def number_in(text: str) -> str:
    plain = f'REPLACE({text}, {literal(f"[{NUMBER_ORNAMENTS}]")}, "")'
    return if_spelled(text, NUMBER_PATTERN, f'IF(CONTAINS({text}, "."), xsd:double({plain}), xsd:integer({plain}))')


def _date(text: str) -> str:
    seconds = f'IF(SUBSTR({text}, 17, 1) = ":", SUBSTR({text}, 17, 3), ":00")'
    time = f'IF(STRLEN({text}) = 10, "{MIDNIGHT}", CONCAT("T", SUBSTR({text}, 12, 5), {seconds}))'
    return if_spelled(text, ISO_DATE_PATTERN, f"CONCAT(SUBSTR({text}, 1, 10), {time})")


def key(value: str) -> str:
    """SPARQL groups by term, and so would keep 1 apart from 1.0, and 0.0 from -0.0."""
    return f"IF(isNumeric({value}) && ABS({value}) < {_EXACT}, xsd:double({value}) + 0, {value})"


def is_missing(value: str) -> str:
    return f"COALESCE(STRLEN(STR({value})) < 0, true)"


def _finite(real: str) -> str:
    return f"IF(ABS({real}) < {_INFINITY}, {real}, {MISSING})"


def _fitted(exact: str, real: str) -> str:
    return f"IF(ABS({real}) < {_WITHIN_64_BITS}, {exact}, {_finite(real)})"


def arithmetic(sign: str, left: str, right: str) -> str:
    real = f"(xsd:double({left}) {sign} xsd:double({right}))"
    return _finite(real) if sign == "/" else _fitted(f"({left} {sign} {right})", real)


def aggregate(part: tree.Aggregate, operand: str, alike: str, kind: str) -> tuple[list[str], str]:
    """What to gather of each group, and the aggregate's value, in which {0}, {1} and {2} stand for those.

    `alike` holds the operand's `key`. Both are variables, since on some servers an error spoils even a COUNT.
    """
    function, once = part.function, "DISTINCT " * part.distinct
    if part.once_per or function in ("percentile", "deviation"):
        raise DeclinedError
    count = f"COUNT({once}{alike})"
    if function == "count":
        return [count], "{0}"
    if function in ("least", "greatest"):
        name, bound = ("MIN", _BOUNDS[kind][0]) if function == "least" else ("MAX", _BOUNDS[kind][1])
        gathered, value = [f"{name}(COALESCE({operand}, {bound}))"], "{1}"
    elif part.scale:
        # Doubles add whole numbers with no error, so cents are added.
        gathered, spare = [f"SUM({once}COALESCE(xsd:double({alike}), 0) * 1e{part.scale})"], f"1e{SPARE_DECIMALS}"
        value = _finite(f"ROUND({{1}} * {spare}) / {spare} / 1e{part.scale}")
    else:
        # The first sum counts only if all are integers. Its overflow is an error on some servers.
        real = f"COALESCE(xsd:double({alike}), 0)"
        gathered = [f"SUM({once}COALESCE({operand}, 0))", f"SUM({once}{real})"]
        total = _fitted("IF(BOUND({1}) && DATATYPE({1}) = xsd:integer, {1}, {2})", "{2}")
        value = total if function == "sum" else f"xsd:double({total}) / {{0}}"
    return [count, *gathered], f"IF({{0}} > 0, {value}, {MISSING})"
