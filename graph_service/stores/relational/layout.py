"""What the compiler needs to know of a store."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, Protocol

from sqlalchemy import FromClause

from graph_service.query import tree
from graph_service.query.planning import Follow
from graph_service.stores.relational.dialects import Dialect, Sql, Term


class DeclinedError(Exception):
    """The store cannot be sure of giving the reference's table for this query."""


class Bound(Protocol):
    """A node or an edge of a match, as the tables of a statement hold it. Each method may decline."""

    def identity(self) -> Term: ...

    def stored(self, key: str) -> Term: ...

    def typed(self, read: tree.Typed) -> Term: ...

    def name(self) -> Term: ...

    def of_edge(self, part: Literal["relation", "src", "dst"]) -> Term: ...

    def labelled(self, labels: Sequence[str]) -> Sql: ...

    def among(self, ids: Sequence[str]) -> Sql: ...


@dataclass(frozen=True)
class Joined:
    """A table for a statement to join, what its rows must satisfy, and the variables that it binds."""

    table: FromClause | None
    tests: Sequence[Sql]
    bound: Mapping[str, Bound]


class Layout(Protocol):
    @property
    def tests_joins(self) -> bool:
        """Whether a join that is not optional can have a condition of its own."""

    @property
    def dialect(self) -> Dialect: ...

    def start(self, variable: tree.Variable) -> Joined: ...

    def follow(self, move: Follow, bound: Mapping[str, Bound]) -> Joined: ...

    def join(self, left: FromClause, right: FromClause, on: Sql, optional: bool) -> FromClause: ...
