"""A statement, and the values that its columns hold."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, count
from typing import Any

import sqlalchemy as sa

from graph_service.query.tree import Part
from graph_service.stores.relational.dialects import Term
from graph_service.stores.relational.layout import Bound


@dataclass(frozen=True)
class Statement:
    """`terms` say which of its columns make each cell."""

    sql: Any
    terms: Sequence[Term]

    def decode(self, rows: Iterable[Sequence[Any]]) -> list[list[Any]]:
        ends = accumulate(len(each.columns) for each in self.terms)
        cells = [(each.decode, end - len(each.columns), end) for each, end in zip(self.terms, ends, strict=True)]
        return [[None if row[at] is None else decode(*row[at:end]) for decode, at, end in cells] for row in rows]

    def as_table(self) -> tuple[sa.FromClause, list[Term]]:
        table = self.sql.subquery()
        return table, self.over(table.c)

    def over(self, columns: Iterable[Any]) -> list[Term]:
        """Its terms, in other columns."""
        each = iter(columns)
        return [term.holding(*(next(each) for _ in term.columns)) for term in self.terms]


@dataclass(frozen=True)
class Sight:
    """The variables in sight and the tables that hold them. `known` has a group's keys and aggregates, or windows."""

    bound: Mapping[str, Bound] = field(default_factory=dict)
    tables: tuple[sa.FromClause, ...] = ()
    known: Mapping[Part, Term] = field(default_factory=dict)


def selecting(base: sa.Select[Any], terms: Sequence[Term]) -> Statement:
    names = (f"c{number}" for number in count())
    return Statement(base.add_columns(*(sql.label(next(names)) for each in terms for sql in each.columns)), terms)


def rows_of(table: sa.FromClause, outer: Sight | None = None) -> sa.Select[Any]:
    return sa.select().select_from(table).correlate(*outer.tables if outer and outer.tables else [None])


class Layers:
    """Gives values names, by putting one SELECT around another."""

    def __init__(self, base: sa.Select[Any], values: dict[Any, Term]) -> None:
        self.base = base
        self.values = values
        self.table: sa.FromClause | None = None

    def wrap(self, more: Mapping[Any, Term] | None = None) -> None:
        values = {**self.values, **(more or {})}
        self.table, terms = selecting(self.base, list(values.values())).as_table()
        self.base, self.values = rows_of(self.table), dict(zip(values, terms, strict=True))
