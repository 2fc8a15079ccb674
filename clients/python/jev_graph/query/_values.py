"""The conditions and the expressions that a query is built from."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NoReturn, TypeAlias

from jev_graph.query._constants import Constant, constant
from jev_graph.query._tree import Block, Fields, Slot
from jev_graph.v1 import query_pb2 as pb

if TYPE_CHECKING:
    from jev_graph.query._builder import Query
    from jev_graph.query._variables import Variable

Operand: TypeAlias = "Expression | Query | Constant"
Types: TypeAlias = str | Iterable[str]

_COMPARISONS = {
    field.name for field in pb.Condition.DESCRIPTOR.fields if field.message_type is pb.Comparison.DESCRIPTOR
}


def _block_of(query: object) -> Block | None:
    return getattr(query, "_block", None)


def value_of(operand: object) -> Fields:
    if block := _block_of(operand):
        return {"query": block}
    return operand._fields if isinstance(operand, Expression) else constant(operand)


def test_of(condition: object) -> Fields:
    if not isinstance(condition, Condition):
        hint = "match(...).exists()" if type(condition).__name__ in ("Query", "Step") else 'x["key"] == value'
        raise TypeError(f"a condition is needed, such as {hint}, and this is a {type(condition).__name__}")
    return condition._fields


def joined(kind: str, tests: Iterable[Fields]) -> Fields:
    """Flat, so that a long run of & or | does not count against the limit of depth."""
    parts = tuple(part for test in tests for part in (test[kind]["conditions"] if kind in test else (test,)))
    return parts[0] if len(parts) == 1 else {kind: {"conditions": parts}}


def texts_of(what: str, given: Types) -> tuple[str, ...]:
    texts = tuple(given) if isinstance(given, Iterable) and not isinstance(given, str) else (given,)
    for text in texts:
        if not isinstance(text, str):
            raise TypeError(f"{what} must be text, not {type(text).__name__}")
    return texts


@dataclass(frozen=True, eq=False, repr=False)
class Condition:
    """True, false or unknown. Join conditions with & and |, and negate one with ~."""

    _fields: Fields

    def __and__(self, other: "Condition") -> "Condition":
        return Condition(joined("all_of", (self._fields, test_of(other))))

    def __or__(self, other: "Condition") -> "Condition":
        return Condition(joined("any_of", (self._fields, test_of(other))))

    def __invert__(self) -> "Condition":
        return Condition({"none_of": {"conditions": (self._fields,)}})

    def __bool__(self) -> NoReturn:
        raise TypeError(
            "a condition is not a Python bool: use & | ~ for `and`, `or` and `not`, "
            "x.between(a, b) for a <= x <= b, and x.among(...) for `in`"
        )

    def ignore_case(self) -> "Condition":
        """The same comparison, with text in lower case."""
        ((kind, sides),) = self._fields.items()
        if kind not in _COMPARISONS:
            raise TypeError('ignore_case() goes on one comparison, as in (x["key"] == "text").ignore_case()')
        return Condition({kind: {**sides, "ignore_case": True}})


@dataclass(frozen=True, eq=False, repr=False)
class Expression:
    """Something with a value. Comparing it gives a `Condition`, and + - * / give another expression."""

    _fields: Fields

    def _compared(self, kind: str, other: object) -> Condition:
        return Condition({kind: {"left": self._fields, "right": value_of(other)}})

    def __eq__(self, other: Operand) -> Condition:  # type: ignore[override]
        return self._compared("equal", other)

    def __ne__(self, other: Operand) -> Condition:  # type: ignore[override]
        return self._compared("not_equal", other)

    def __lt__(self, other: Operand) -> Condition:
        return self._compared("less", other)

    def __le__(self, other: Operand) -> Condition:
        return self._compared("at_most", other)

    def __gt__(self, other: Operand) -> Condition:
        return self._compared("greater", other)

    def __ge__(self, other: Operand) -> Condition:
        return self._compared("at_least", other)

    def __hash__(self) -> int:
        return id(self)

    def __add__(self, other: Operand) -> "Expression":
        return _arithmetic("add", self, other)

    def __radd__(self, other: Operand) -> "Expression":
        return _arithmetic("add", other, self)

    def __sub__(self, other: Operand) -> "Expression":
        return _arithmetic("subtract", self, other)

    def __rsub__(self, other: Operand) -> "Expression":
        return _arithmetic("subtract", other, self)

    def __mul__(self, other: Operand) -> "Expression":
        return _arithmetic("multiply", self, other)

    def __rmul__(self, other: Operand) -> "Expression":
        return _arithmetic("multiply", other, self)

    def __truediv__(self, other: Operand) -> "Expression":
        return _arithmetic("divide", self, other)

    def __rtruediv__(self, other: Operand) -> "Expression":
        return _arithmetic("divide", other, self)

    def __neg__(self) -> "Expression":
        return _arithmetic("subtract", 0, self)

    def __abs__(self) -> "Expression":
        return call("abs", self)

    def __round__(self, digits: int = 0) -> "Expression":
        return call("round", self, digits)

    def _not_a_condition(self, *_: object) -> NoReturn:
        raise TypeError("a value is not a condition: compare it, with each comparison in brackets: (x > 1) & (y < 2)")

    __bool__ = __invert__ = __and__ = __rand__ = __or__ = __ror__ = _not_a_condition

    def __contains__(self, _: object) -> NoReturn:
        raise TypeError("`in` gives a Python bool: use x.contains(text)")

    def contains(self, text: Operand) -> Condition:
        return self._compared("contains", text)

    def starts_with(self, text: Operand) -> Condition:
        return self._compared("starts_with", text)

    def ends_with(self, text: Operand) -> Condition:
        return self._compared("ends_with", text)

    def like(self, pattern: str) -> Condition:
        """In the pattern, % is any text and _ is any one character."""
        return self._compared("like", pattern)

    def between(self, low: Operand, high: Operand) -> Condition:
        """Both ends are included."""
        return Condition({"between": {"value": self._fields, "low": value_of(low), "high": value_of(high)}})

    def among(self, values: "Iterable[Constant] | Query") -> Condition:
        """It is one of the constants, or in the query's one column."""
        if block := _block_of(values):
            return Condition({"among": {"value": self._fields, "query": block}})
        if isinstance(values, str) or not isinstance(values, Iterable):
            raise TypeError("among() takes a list of values, not one string")
        return Condition({"among": {"value": self._fields, "values": tuple(map(value_of, values))}})

    def missing(self) -> Condition:
        return Condition({"missing": self._fields})

    def year(self) -> "Expression":
        return Expression({"year": self._fields})

    def quarter(self) -> "Expression":
        return Expression({"quarter": self._fields})

    def month(self) -> "Expression":
        return Expression({"month": self._fields})

    def day(self) -> "Expression":
        return Expression({"day": self._fields})

    def weekday(self) -> "Expression":
        """From 1 for Monday to 7."""
        return Expression({"weekday": self._fields})

    def hour(self) -> "Expression":
        return Expression({"hour": self._fields})

    def minute(self) -> "Expression":
        return Expression({"minute": self._fields})

    def second(self) -> "Expression":
        return Expression({"second": self._fields})

    def period(self, unit: str) -> "Expression":
        """The "year", "quarter", "month", "week", "day" or "weekday" that the date is in, such as "2024-03"."""
        return Expression({"period": {"of": self._fields, "unit": enum_of(pb.TimeUnit, "unit", unit)}})

    def shift(self, count: int, unit: str) -> "Expression":
        """The date, later by so many of a unit from "second" to "year"."""
        return Expression({"shift": {"of": self._fields, "count": count, "unit": enum_of(pb.TimeUnit, "unit", unit)}})

    def sum(
        self, *, distinct: bool = False, where: Condition | None = None, once_per: "Variable | None" = None
    ) -> "Expression":
        """An aggregate takes only the matches `where` is true, and a value `once_per` node or edge of a variable."""
        return aggregate("sum", self, where, once_per, distinct=distinct)

    def mean(
        self, *, distinct: bool = False, where: Condition | None = None, once_per: "Variable | None" = None
    ) -> "Expression":
        return aggregate("mean", self, where, once_per, distinct=distinct)

    def least(self, *, where: Condition | None = None) -> "Expression":
        return aggregate("least", self, where, None)

    def greatest(self, *, where: Condition | None = None) -> "Expression":
        return aggregate("greatest", self, where, None)

    def median(self, *, where: Condition | None = None, once_per: "Variable | None" = None) -> "Expression":
        return aggregate("median", self, where, once_per)

    def percentile(
        self, fraction: float, *, where: Condition | None = None, once_per: "Variable | None" = None
    ) -> "Expression":
        """The fraction is from 0 to 1."""
        return aggregate("percentile", self, where, once_per, fraction=fraction)

    def deviation(self, *, where: Condition | None = None, once_per: "Variable | None" = None) -> "Expression":
        """The standard deviation of a sample."""
        return aggregate("deviation", self, where, once_per)


def aggregate(
    kind: str, of: Expression | None, where: Condition | None, once_per: Expression | None, **more: object
) -> Expression:
    slot = None if once_per is None else value_of(once_per).get("variable", False)
    if not isinstance(slot, Slot | None):
        raise TypeError("once_per= takes a node() or an edge()")
    value, test = None if of is None else selected(kind, of), None if where is None else test_of(where)
    return Expression({kind: {"of": value, "where": test, "once_per": slot, **more}})


def enum_of(enum: Any, what: str, name: str) -> int:
    prefix = enum.Name(0).removesuffix("UNSPECIFIED")
    numbers = {key.removeprefix(prefix).lower(): number for key, number in enum.items() if number}
    if name not in numbers:
        raise ValueError(f"the {what} is one of {', '.join(numbers)}, and not {name!r}")
    return int(numbers[name])


def call(function: str, *arguments: Operand) -> Expression:
    """A function such as "coalesce", "upper" or "substring". `Call` in query.proto lists them."""
    return Expression({"call": {"function": function, "arguments": tuple(map(value_of, arguments))}})


def _arithmetic(kind: str, left: Operand, right: Operand) -> Expression:
    return Expression({kind: {"left": value_of(left), "right": value_of(right)}})


def selected(method: str, value: object) -> Fields:
    """A bare string would be taken for a constant, which is never what was meant."""
    if isinstance(value, str):
        raise TypeError(f"{method}() takes values, such as variable[{value!r}], and not their names")
    return value_of(value)
