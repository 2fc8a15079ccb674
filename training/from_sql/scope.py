"""The tables that a SELECT reads, and which of their columns a name stands for."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeAlias

from sqlglot import exp

from graph_service.stores.sql.mapping import Entity, GraphMapping, Way
from graph_service.stores.sql.wording import noun

# A part of a Query, as protobuf JSON.
Json: TypeAlias = dict[str, Any]


class UntranslatableError(ValueError):
    """The message names what a query cannot say, in the same words for every statement that needs it."""


@dataclass(frozen=True, eq=False)
class Source:
    """One use of a table. Its variable is a node, or an edge of `way` if the table was mapped to edges."""

    variable: str
    alias: str
    entity: Entity
    way: Way | None = None

    def fields(self) -> list["Field"]:
        return [Field(self, column) for column in self.entity.shown]

    def key(self) -> list["Field"]:
        return [Field(self, column) for column in self.entity.table.key]


class Field(NamedTuple):
    source: Source
    column: str

    def value(self) -> Json:
        return {"property": {"of": self.source.variable, "key": self.column}}


@dataclass
class Scope:
    """`taken` holds the names of the variables of the whole statement."""

    mapping: GraphMapping
    outer: "Scope | None" = None
    taken: set[str] = field(default_factory=set)
    sources: list[Source] = field(default_factory=list)

    def inner(self, select: exp.Select) -> "Scope":
        scope = Scope(self.mapping, self, self.taken)
        if not (first := select.args.get("from_")):
            raise UntranslatableError("a SELECT from no table")
        for clause in (first, *select.args.get("joins", ())):
            if not isinstance(clause.this, exp.Table):
                raise UntranslatableError("a sub-query in FROM")
            if any(clause.args.get(part) for part in ("side", "using", "method")):
                raise UntranslatableError("an outer, natural or USING join")
            scope.add(*self._mapped(clause.this.name), alias=clause.this.alias_or_name)
        return scope

    def add(self, entity: Entity, way: Way | None = None, alias: str = "") -> Source:
        variable = kind = noun(entity.table).replace(" ", "_")
        number = 1
        while variable in self.taken:
            number += 1
            variable = f"{kind}{number}"
        self.taken.add(variable)
        self.sources.append(source := Source(variable, alias.casefold(), entity, way))
        return source

    def _mapped(self, table: str) -> tuple[Entity, Way | None]:
        nodes = [(entity, None) for entity in self.mapping.nodes.values()]
        links = [(way.link, way) for way in self.mapping.ways if way.link]
        for entity, way in (*nodes, *links):
            if entity.table.name.casefold() == table.casefold():
                return entity, way
        raise UntranslatableError("a table that the mapping lacks")

    def written_fields(self, alias: str = "") -> list[Field]:
        """The columns of the tables that the statement itself names, or of one of them."""
        written = (source for source in self.sources if source.alias)
        return [each for source in written if alias.casefold() in ("", source.alias) for each in source.fields()]

    def find(self, node: exp.Expr) -> Field | None:
        """None for anything but a column of this SELECT or of one around it."""
        column = node.unnest()
        if not isinstance(column, exp.Column):
            return None
        for each in self.written_fields(column.table):
            if each.column.casefold() == column.name.casefold():
                return each
        return self.outer.find(column) if self.outer else None
