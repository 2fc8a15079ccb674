"""Values in SQL, and how they are compared."""

import operator
from collections.abc import Callable
from decimal import Decimal
from typing import Any, TypeVar

import sqlalchemy as sa
from sqlalchemy import func

from graph_service.query.functions import fitted
from graph_service.query.tree import Kind, Operator
from graph_service.stores.relational.dialects import Dialect, Sql, Term, raw
from graph_service.stores.relational.layout import DeclinedError
from jev_graph import Value

T = TypeVar("T")

ORDERINGS: dict[str, Callable[[Any, Any], Any]] = {
    "=": operator.eq,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


def decode_number(value: Any) -> Value:
    if isinstance(value, Decimal):
        value = int(value) if value.as_tuple().exponent == 0 else float(value)
    return fitted(value)


def decode_text(value: str | bytes) -> str:
    return value if isinstance(value, str) else value.decode(errors="replace")


_DECODERS: dict[Kind, Callable[[Any], Value]] = {
    "number": decode_number,
    "text": decode_text,
    "date": decode_text,
    "boolean": bool,
}


def term(sql: Sql, kind: Kind, indexed: Sql | None = None) -> Term:
    return Term((sql,), kind, _DECODERS[kind], indexed)


def supported(sql: T | None) -> T:
    if sql is None:
        raise DeclinedError
    return sql


def equal(left: Term, right: Term) -> Sql:
    if left.space != right.space:
        either_missing = sa.or_(left.columns[0].is_(None), right.columns[0].is_(None))
        return sa.case((either_missing, sa.null()), else_=raw("0")) == raw("1")
    return sa.and_(*map(operator.eq, left.columns, right.columns))


def compared(dialect: Dialect, sign: Operator, left: Term, right: Term) -> Sql:
    if sign == "=":
        return equal(left, right)
    if sign in ORDERINGS:
        return ORDERINGS[sign](left.sql, right.sql)  # type: ignore[no-any-return]
    text, part = left.sql, right.sql
    if sign == "ends_with":
        start = dialect.length(text) - dialect.length(part) + raw("1")
        return func.substr(text, sa.case((start < raw("1"), raw("1")), else_=start)) == part
    position = supported(dialect.position(text, part))
    return position > raw("0") if sign == "contains" else position == raw("1")
