"""The immutable values that a query is built from."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NoReturn, TypeAlias

from jev_graph.query._constants import Constant, constant
from jev_graph.query._tree import Block, Fields, Slot, message_of
from jev_graph.v1 import query_pb2 as pb

Operand: TypeAlias = "Expression | Query | Constant"
Types: TypeAlias = str | Iterable[str]
Repeat: TypeAlias = tuple[int, int | None] | None

_COMPARISONS = {
    field.name for field in pb.Condition.DESCRIPTOR.fields if field.message_type is pb.Comparison.DESCRIPTOR
}
_SUB_MATCH_FIELDS = {"where"}


def _value(operand: object) -> Fields:
    if isinstance(operand, Query):
        operand = operand.value()
    return operand._fields if isinstance(operand, Expression) else constant(operand)


def _test(condition: object) -> Fields:
    if not isinstance(condition, Condition):
        hint = "match(...).exists()" if isinstance(condition, Query | Step) else 'x["key"] == value'
        raise TypeError(f"a condition is needed, such as {hint}, and this is a {type(condition).__name__}")
    return condition._fields


def _joined(kind: str, tests: Iterable[Fields]) -> Fields:
    """Flat, so that a long run of & or | does not count against the limit of depth."""
    parts = tuple(part for test in tests for part in (test[kind]["conditions"] if kind in test else (test,)))
    return parts[0] if len(parts) == 1 else {kind: {"conditions": parts}}


def _texts(what: str, given: Types) -> tuple[str, ...]:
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
        return Condition(_joined("all_of", (self._fields, _test(other))))

    def __or__(self, other: "Condition") -> "Condition":
        return Condition(_joined("any_of", (self._fields, _test(other))))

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
        return Condition({kind: {"left": self._fields, "right": _value(other)}})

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

    def between(self, low: Operand, high: Operand) -> Condition:
        """Both ends are included."""
        return Condition({"between": {"value": self._fields, "low": _value(low), "high": _value(high)}})

    def among(self, values: "Iterable[Constant] | Query") -> Condition:
        """It is one of the constants, or in the query's one column."""
        if isinstance(values, Query):
            return Condition({"among": {"value": self._fields, "query": values._block}})
        if isinstance(values, str):
            raise TypeError("among() takes a list of values, not one string")
        return Condition({"among": {"value": self._fields, "values": tuple(map(_value, values))}})

    def missing(self) -> Condition:
        return Condition({"missing": self._fields})

    def year(self) -> "Expression":
        return Expression({"year": self._fields})

    def month(self) -> "Expression":
        return Expression({"month": self._fields})

    def day(self) -> "Expression":
        return Expression({"day": self._fields})

    def hour(self) -> "Expression":
        return Expression({"hour": self._fields})

    def sum(self, *, distinct: bool = False) -> "Expression":
        return Expression({"sum": {"of": self._fields, "distinct": distinct}})

    def mean(self, *, distinct: bool = False) -> "Expression":
        return Expression({"mean": {"of": self._fields, "distinct": distinct}})

    def least(self) -> "Expression":
        return Expression({"least": {"of": self._fields}})

    def greatest(self) -> "Expression":
        return Expression({"greatest": {"of": self._fields}})


def _arithmetic(kind: str, left: Operand, right: Operand) -> Expression:
    return Expression({kind: {"left": _value(left), "right": _value(right)}})


@dataclass(frozen=True, eq=False, repr=False)
class Step:
    """An edge between two variables, for `match`."""

    _fields: Fields


@dataclass(frozen=True, eq=False, repr=False)
class Variable(Expression):
    """A node or an edge of a match. `variable["key"]` is one of its properties."""

    def __getitem__(self, key: str) -> Expression:
        if not isinstance(key, str):
            raise TypeError(f"a property's key must be text, not {type(key).__name__}")
        return Expression({"property": {"of": self._fields["variable"], "key": key}})

    @property
    def name(self) -> Expression:
        """The node's name."""
        return Expression({"name": _node_slot(self)})

    def labelled(self, *labels: str) -> Condition:
        """The node has one of the labels."""
        return Condition({"labelled": {"variable": _node_slot(self), "labels": _texts("a label", labels)}})

    def to(
        self,
        types: Types,
        end: "Variable",
        *,
        backward: bool = False,
        either_way: bool = False,
        optional: bool = False,
        repeat: Repeat = None,
        edge: "Variable | None" = None,
        where: Condition | None = None,
    ) -> Step:
        """A step to `end` along an edge of one of `types`, or of any type if there are none.

        `repeat` is the least and the most edges in a row, with None for no most. `edge` comes from `edge()`.
        """
        if edge is not None and not (isinstance(edge, Variable) and edge._fields["variable"].is_edge):
            raise TypeError("edge= takes a variable made by edge()")
        if repeat is not None and not (isinstance(repeat, tuple | list) and len(repeat) == 2):
            raise TypeError("repeat= takes (least, most), such as (1, 3), or (1, None) for no most")
        return Step(
            {
                "start": _node_slot(self),
                "end": _node_slot(end),
                "types": _texts("a relation type", types),
                "backward": backward,
                "either_way": either_way,
                "optional": optional,
                "repeat": None if repeat is None else {"least": repeat[0], "most": repeat[1]},
                "edge": None if edge is None else edge._fields["variable"],
                "where": None if where is None else _test(where),
            }
        )


def _node_slot(variable: object) -> Slot:
    slot = variable._fields["variable"] if isinstance(variable, Variable) else None
    if not isinstance(slot, Slot) or slot.is_edge:
        raise TypeError(f"a node() is needed here, not {'an edge()' if slot else 'a ' + type(variable).__name__}")
    return slot


@dataclass(frozen=True, eq=False, repr=False)
class Query:
    """Made by `match`. Each method gives a new query, and one that is called again adds to what it gave."""

    _block: Block

    def _with(self, **fields: object) -> "Query":
        if not self._block.slots and not self._block.steps:
            raise TypeError("a union, intersection or difference takes only yes_no(): refine each query before it")
        return Query(self._block.updated(**fields))

    def _extended(self, field: str, more: Iterable[Fields]) -> "Query":
        return self._with(**{field: (*self._block.fields.get(field, ()), *more)})

    def _narrowed(self, field: str, conditions: Iterable[Condition]) -> "Query":
        earlier = [self._block.fields[field]] if field in self._block.fields else []
        tests = [*earlier, *map(_test, conditions)]
        return self._with(**{field: _joined("all_of", tests)}) if tests else self

    def _combined(self, kind: str, others: "Iterable[Query]") -> "Query":
        return Query(Block(fields={kind: {"queries": tuple(query._block for query in (self, *others))}}))

    def where(self, *conditions: Condition) -> "Query":
        """Keeps the matches for which all are true."""
        return self._narrowed("where", conditions)

    def returns(self, /, *values: "Expression | Query", **named: Operand) -> "Query":
        """The columns. A keyword is its column's heading. With an aggregate, the other columns form the groups."""
        columns = [{"value": _selected("returns", value)} for value in values]
        headed = [{"value": _value(value), "name": heading} for heading, value in named.items()]
        return self._extended("columns", [*columns, *headed])

    def group_by(self, *values: Expression) -> "Query":
        """Groups by these too, without returning them."""
        return self._extended("group_by", [_selected("group_by", value) for value in values])

    def having(self, *conditions: Condition) -> "Query":
        """Keeps the groups for which all are true."""
        return self._narrowed("having", conditions)

    def order_by(self, *keys: "Expression | Query | str", descending: bool = False) -> "Query":
        """A string is a column's heading."""
        values = (_value(column(key) if isinstance(key, str) else key) for key in keys)
        return self._extended("order_by", [{"value": value, "descending": descending} for value in values])

    def limit(self, rows: int) -> "Query":
        """Keeps the first rows, and any that tie with the last of them."""
        return self._with(limit=rows)

    def distinct(self) -> "Query":
        return self._with(distinct=True)

    def yes_no(self) -> "Query":
        """Gives one boolean: whether there is any row."""
        return Query(self._block.updated(yes_no=True))

    def union(self, other: "Query", *more: "Query") -> "Query":
        return self._combined("union", (other, *more))

    def intersection(self, other: "Query", *more: "Query") -> "Query":
        return self._combined("intersection", (other, *more))

    def difference(self, other: "Query", *more: "Query") -> "Query":
        return self._combined("difference", (other, *more))

    def exists(self) -> Condition:
        """There is such a match, given the variables of the query around it."""
        if self._block.fields.keys() - _SUB_MATCH_FIELDS:
            raise TypeError("exists() takes a match and its where(), and nothing else")
        return Condition({"exists": self._block})

    def value(self) -> Expression:
        """Its one value, for use in another query."""
        return Expression({"query": self._block})

    def to_message(self) -> pb.Query:
        return message_of(self._block)

    def __bool__(self) -> NoReturn:
        raise TypeError("a query is not a Python bool: run it, or make it a condition with exists()")


def _selected(method: str, value: object) -> Fields:
    """A bare string would be taken for a constant, which is never what was meant."""
    if isinstance(value, str):
        raise TypeError(f"{method}() takes values, such as variable[{value!r}], and not their names")
    return _value(value)


def node(*labels: str, ids: str | Iterable[str] | None = None) -> Variable:
    """A variable for a node with one of the labels and one of the ids. What is left out sets no limit."""
    wanted = () if ids is None else _texts("an id", ids)
    if ids is not None and not wanted:
        raise ValueError("ids is empty, which would match every node: leave it out if that is meant")
    return Variable({"variable": Slot(_texts("a label", labels), wanted)})


def edge() -> Variable:
    """A variable for the edge of the step that takes it as `edge=`."""
    return Variable({"variable": Slot(is_edge=True)})


def match(*parts: Variable | Step, distinct_edges: bool = False) -> Query:
    """A query over nodes and steps. A variable belongs to the outermost match that uses it."""
    if not parts:
        raise TypeError("match() needs a node or a step")
    slots = tuple(_node_slot(part) for part in parts if not isinstance(part, Step))
    steps = tuple(part._fields for part in parts if isinstance(part, Step))
    return Query(Block(slots, steps, distinct_edges))


def count(of: Expression | None = None, *, distinct: bool = False) -> Expression:
    """The number of matches, or of the values of `of` that are not missing."""
    return Expression({"count": {"of": None if of is None else _selected("count", of), "distinct": distinct}})


def column(heading: str) -> Expression:
    """In `having` and `order_by`, the column with this heading."""
    return Expression({"column": heading})
