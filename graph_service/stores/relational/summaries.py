"""Aggregates and windows as SQL."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import sqlalchemy as sa
from sqlalchemy import func

from graph_service.query import tree
from graph_service.query.tree import Aggregate, Expression
from graph_service.stores.relational.dialects import Dialect, Sql, Term, arithmetic, raw
from graph_service.stores.relational.layout import DeclinedError
from graph_service.stores.relational.statement import Layers
from graph_service.stores.relational.terms import single, term, where, whole_number

_NAMES = {"mean": "avg", "least": "min", "greatest": "max", "previous": "lag", "next": "lead"}
_SPREADS = "percentile", "deviation"
_ZERO, _ONE = raw("0"), raw("1")


def needs_windows(aggregate: Aggregate, dialect: Dialect) -> bool:
    return _drops_repeats(aggregate) or (aggregate.function in _SPREADS and _native(aggregate, _ZERO, dialect) is None)


def _drops_repeats(aggregate: Aggregate) -> bool:
    return bool(aggregate.once_per) or (aggregate.distinct and aggregate.function in _SPREADS)


def _native(aggregate: Aggregate, number: Sql, dialect: Dialect) -> Sql | None:
    real = dialect.real(number)
    return (
        dialect.deviation(real) if aggregate.function == "deviation" else dialect.percentile(real, aggregate.fraction)
    )


def prepare(aggregates: Sequence[Aggregate], keys: Sequence[Expression], layers: Layers, dialect: Dialect) -> None:
    """`layers` has the keys, each `once_per`, and under each aggregate what it takes. It gains what windows add."""

    def group(*more: Any) -> list[Sql]:
        return [sql for part in (*keys, *more) for sql in layers.values[part].columns]

    if repeating := [each for each in aggregates if _drops_repeats(each)]:
        places = {
            each: func.row_number().over(partition_by=group(each, *filter(None, [each.once_per]))) for each in repeating
        }
        layers.wrap({each: where(place == _ONE, layers.values[each]) for each, place in places.items()})
    gaps = {}
    for each in (each for each in aggregates if each.function in _SPREADS and _native(each, _ZERO, dialect) is None):
        value, peers = layers.values[each].sql, group() or None
        if each.function == "deviation":
            gap = arithmetic(value, "-", func.avg(value).over(partition_by=peers))
        else:
            place = func.row_number().over(partition_by=peers, order_by=dialect.ordering(value, False, False))
            last = arithmetic(func.count(value).over(partition_by=peers), "-", _ONE)
            wanted = arithmetic(dialect.real(last), "*", dialect.constant(float(each.fraction)))
            gap = arithmetic(arithmetic(place, "-", _ONE), "-", wanted)
        gaps[each, "gap"] = term(gap, "number")
    if gaps:
        layers.wrap(gaps)


def aggregate(part: Aggregate, layers: Layers, dialect: Dialect) -> Term:
    if (operand := layers.values.get(part)) is None:
        return whole_number(func.count())
    if part.scale:
        total = dialect.exact_sum(
            lambda sql: func.sum(sql.distinct() if part.distinct else sql), operand.sql, part.scale
        )
        return term(total, "number")
    if part.function not in _SPREADS:
        value = (single(operand, dialect) if part.distinct else operand.columns[0]) if part.function != "mean" else None
        value = dialect.real(operand.sql) if value is None else value
        return _summary(part.function, operand, _function(part.function)(value.distinct() if part.distinct else value))
    if (gaps := layers.values.get((part, "gap"))) is None:
        return term(_native(part, operand.sql, dialect), "number")  # type: ignore[arg-type]
    gap, value = gaps.sql, operand.sql
    if part.function == "deviation":
        others = func.nullif(arithmetic(func.count(value), "-", _ONE), _ZERO)
        return term(func.sqrt(arithmetic(func.sum(arithmetic(gap, "*", gap)), "/", others)), "number")
    # A row's gap is how far it is past the wanted place.
    low, high = dialect.real(func.max(sa.case((gap <= _ZERO, value)))), func.min(sa.case((gap >= _ZERO, value)))
    back = arithmetic(arithmetic(high, "-", low), "*", func.max(sa.case((gap <= _ZERO, gap))))
    return term(arithmetic(low, "-", back), "number")


def _function(name: str) -> Callable[..., Any]:
    # Trino's driver registers its own lag and lead for every dialect, and they cannot be cached.
    if name in ("previous", "next"):
        return partial(sa.Function, _NAMES[name])
    return getattr(func, _NAMES.get(name, name))  # type: ignore[no-any-return]


def _summary(function: str, operand: Term, sql: Sql) -> Term:
    if function in ("least", "greatest"):
        return operand.holding(sql)
    return term(sql, "number", whole=function == "count" or (function == "sum" and operand.whole))


def window(part: tree.Window, value: Callable[[Expression], Term], dialect: Dialect) -> Term:
    if any(isinstance(each, tree.Constant) for each in (*part.partition, *(key.value for key in part.order))):
        raise DeclinedError
    over: dict[str, Any] = {
        "partition_by": [sql for each in part.partition for sql in value(each).columns] or None,
        "order_by": [s for k in part.order for s in dialect.ordering(value(k.value).sql, k.descending, k.missing_first)]
        or None,
    }
    function = _function(part.function)
    if part.function in ("previous", "next") and part.operand:
        operand = value(part.operand)
        return operand.holding(*(function(sql, raw(str(part.rows))).over(**over) for sql in operand.columns))
    over |= {} if part.rows is None else {"rows": (-part.rows, 0)}
    if part.operand is None:
        return whole_number(function().over(**over))
    operand = value(part.operand)
    if part.scale:
        return term(dialect.exact_sum(lambda sql: func.sum(sql).over(**over), operand.sql, part.scale), "number")
    taken = dialect.real(operand.sql) if part.function == "mean" else operand.columns[0]
    return _summary(part.function, replace(operand, retype=None), function(taken).over(**over))
