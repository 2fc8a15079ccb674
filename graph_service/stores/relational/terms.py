"""Values in SQL, and how they are compared."""

import math
import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, Literal, TypeVar

import sqlalchemy as sa
from sqlalchemy import func

from graph_service.query.functions import fitted
from graph_service.query.tree import Kind, Operator, Typed
from graph_service.query.values import COUNTS
from graph_service.stores.relational.dialects import Dialect, Sql, Term, raw
from graph_service.stores.relational.layout import DeclinedError
from graph_service.stores.relational.notations import of_count, of_text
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


def _decode_whole(value: Any) -> Value:
    return fitted(int(value)) if math.isfinite(value) else None


def term(sql: Sql, kind: Kind, indexed: Sql | None = None, whole: bool = False) -> Term:
    return Term((sql,), kind, _decode_whole if whole else _DECODERS[kind], indexed, whole=whole)


def whole_number(sql: Sql) -> Term:
    return term(sql, "number", whole=True)


def where(test: Sql, value: Term) -> Term:
    """The value, or a missing one unless the test holds."""
    return value.holding(*(sa.case((test, column)) for column in value.columns))


def single(value: Term, dialect: Dialect) -> Sql:
    return value.sql if len(value.columns) == 1 else supported(dialect.packed(value.columns))


def as_kind(value: Term, read: Typed, dialect: Dialect) -> Term:
    """The meaning of `Typed`, for a value that is all of one kind."""
    if value.space == read.kind:
        return value
    if value.space not in _DECODERS and value.space not in ("node", "edge"):
        raise DeclinedError
    if value.space == "number" and read.notation in COUNTS:
        return term(supported(of_count(value.sql, read, dialect)), "date")
    if value.space not in ("number", "boolean") and read.kind == "text":
        return term(value.sql, "text")
    if value.space not in ("number", "boolean") and read.in_text:
        return term(supported(of_text(value.sql, read, dialect)), read.kind)
    return term(dialect.null(read.kind), read.kind)


class Unreadable:
    """A `Bound` that declines whatever its subclass does not say."""

    def identity(self) -> Term:
        raise DeclinedError

    def name(self) -> Term:
        raise DeclinedError

    def of_edge(self, part: Literal["relation", "src", "dst"]) -> Term:
        raise DeclinedError

    def labelled(self, labels: Sequence[str]) -> Sql:
        raise DeclinedError

    def among(self, ids: Sequence[str]) -> Sql:
        raise DeclinedError


@dataclass(frozen=True)
class Cells(Unreadable):
    """A row of a source."""

    terms: Sequence[Term]
    dialect: Dialect

    def stored(self, key: str) -> Term:
        return self.terms[int(key)]

    def typed(self, read: Typed) -> Term:
        cell = self.stored(read.property.key)
        return cell.retype(cell.sql, read) if cell.retype else as_kind(cell, read, self.dialect)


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
