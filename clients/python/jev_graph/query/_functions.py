"""The expressions that start from no other."""

from collections.abc import Iterable

from jev_graph.query._tree import Fields
from jev_graph.query._values import Condition, Expression, Operand, aggregate, enum_of, selected, test_of, value_of
from jev_graph.query._variables import Variable
from jev_graph.v1 import query_pb2 as pb


def count(
    of: Expression | None = None,
    *,
    distinct: bool = False,
    where: Condition | None = None,
    once_per: Variable | None = None,
) -> Expression:
    """The number of matches, or of the values of `of` that are not missing."""
    return aggregate("count", of, where, once_per, distinct=distinct)


def column(heading: str) -> Expression:
    """In `having`, `qualify` and `order_by`, the column with this heading."""
    return Expression({"column": heading})


def now() -> Expression:
    """The request's present moment."""
    return Expression({"now": {}})


def cases(*pairs: tuple[Condition, Operand], otherwise: "Operand | None" = None) -> Expression:
    """The value of the first pair whose condition is true."""
    listed = tuple({"when": test_of(when), "then": value_of(then)} for when, then in pairs)
    return Expression({"cases": {"cases": listed, "otherwise": None if otherwise is None else value_of(otherwise)}})


def window(
    function: str,
    of: Expression | None = None,
    *,
    partition_by: Expression | Iterable[Expression] = (),
    order_by: Expression | Iterable[Expression] = (),
    descending: bool = False,
    preceding: int | None = None,
    distance: int | None = None,
) -> Expression:
    """A "rank", a running "sum", the "previous" value or the like. `Window` in query.proto lists them."""
    fields = {
        "function": enum_of(pb.WindowFunction, "function", function),
        "of": None if of is None else selected("window", of),
        "partition_by": _several(partition_by),
        "order_by": tuple({"value": value, "descending": descending} for value in _several(order_by)),
        "preceding": preceding,
        "distance": distance,
    }
    return Expression({"window": fields})


def _several(values: Expression | Iterable[Expression]) -> tuple[Fields, ...]:
    return tuple(selected("window", value) for value in ([values] if isinstance(values, Expression | str) else values))
