"""The tables that a SELECT reads, and which of their columns a name stands for."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from sqlglot import exp

from graph_service.query.sql.tables import DST, ITSELF, SRC, Table, Tables, spelt_as
from graph_service.query.sql.values import Json, Value, inner_parts, invalid, is_aggregate
from jev_graph import InvalidArgumentError
from service_runtime.language.spelling import quote, unknown
from service_runtime.language.text import identifier_words
from service_runtime.serving.limits import check_limit

# An alias or a WITH is written out wherever it is used, so a short text could make a query of any size.
_MOST_WORK, _MOST_VARIABLES = 200_000, 32
_OWN = {ITSELF: "variable", SRC: "src", DST: "dst"}


@dataclass
class Statement:
    """What all the SELECTs of one text share. It is exact unless the query of one of its `doubts` says yes."""

    tables: Tables
    dialect: str
    periods: bool
    # The table of each metric.
    metrics: Mapping[str, str]
    doubts: list[tuple[str, Json]] = field(default_factory=list)
    _variables: set[str] = field(default_factory=set)
    _work: int = 0

    def variable(self, label: str) -> str:
        name = stem = "_".join(identifier_words(label))[:40] or "row"
        number = 1
        while name in self._variables:
            name = f"{stem}{(number := number + 1)}"
        self._variables.add(name)
        check_limit("query variables", len(self._variables), 2 * _MOST_VARIABLES)
        return name

    def spend(self, part: Json) -> None:
        self._work += 1
        if self._work > _MOST_WORK:
            raise InvalidArgumentError("LIMIT_EXCEEDED", "the SQL is too large once its aliases are written out")
        for inner in inner_parts(part):
            self.spend(inner)


class Field(NamedTuple):
    variable: str
    column: str


@dataclass(eq=False)
class Item:
    """One use of a table: a node, an edge if the table is a link, or a source if it has `rows`.

    `shared` are the columns that a USING has merged with an earlier table's.
    """

    variable: str
    alias: str
    table: Table
    rows: Json | None = None
    optional: bool = False
    shared: set[str] = field(default_factory=set)
    # Set where a table had to become a source. Its `rows` then gain each column that is read.
    inner: "Item | None" = None

    @property
    def is_node(self) -> bool:
        return self.rows is None and not self.table.link

    def value(self, column: str) -> Value:
        json: Json = {"property": {"of": self.variable, "key": column}}
        if self.inner and self.rows is not None:
            if (own := {"name": column, "value": self.inner.value(column).json}) not in self.rows["columns"]:
                self.rows["columns"].append(own)
        elif column in _OWN:
            json = {_OWN[column]: self.variable}
        known = self.table.columns.get(column) or Value({})
        if known.epoch and self.rows is None:
            json = {"add": {"left": json, "right": {"integer": 0}}}
        return replace(known, json=json, nullable=known.nullable or self.optional)


class Named(NamedTuple):
    """A query of a WITH, and those that it can see."""

    definition: exp.CTE
    earlier: "Mapping[str, Named]"


@dataclass
class Scope:
    statement: Statement
    outer: "Scope | None" = None
    named: Mapping[str, Named] = field(default_factory=dict)
    items: list[Item] = field(default_factory=list)

    def in_sight(self) -> list[Item]:
        return [*self.items, *(self.outer.in_sight() if self.outer else ())]

    def starred(self, alias: str = "") -> Iterator[tuple[str, exp.Column]]:
        """The heading and the column of each that a star stands for."""
        items = [item for item in self.items if item.alias and alias.casefold() in ("", item.alias)]
        if not items:
            raise invalid(unknown("table", alias, self._aliases()) if alias else "a * needs a table")
        for item in items:
            shown = (name for name in item.table.names if alias or name not in item.shared)
            yield from ((name, column_of(item, name)) for name in shown)

    def _aliases(self) -> list[str]:
        return [item.alias for item in self.in_sight() if item.alias[:1] not in "\0"]

    def own(self, column: exp.Column) -> tuple[Item, str] | None:
        """None unless it is of one of this SELECT's own tables."""
        alias, found = column.table.casefold(), []
        for item in (each for each in self.items if each.alias and alias in ("", each.alias, _marked(each))):
            name = spelt_as(column.name, item.table.names)
            if name is not None and (alias or name not in item.shared):
                found.append((item, item.table.names[name]))
        if len(found) > 1:
            raise invalid(f"several tables have the column {quote(column.name)}: say which is meant")
        return found[0] if found else None

    def find(self, node: exp.Expr) -> tuple[Item, str] | None:
        """None for anything but a column of this SELECT or of one around it."""
        if not isinstance(node, exp.Column):
            return None
        is_own_table = any(node.table and item.alias == node.table.casefold() for item in self.items)
        return self.own(node) or (self.outer.find(node) if self.outer and not is_own_table else None)

    def unseen(self, column: exp.Column) -> Value:
        """A column that was not found. A graph may have it all the same, if it was only sampled."""
        items = [item for item in self.in_sight() if item.alias and column.table.casefold() in ("", item.alias)]
        if len(items) == 1 and items[0].table.is_open:
            return items[0].value(column.name)
        if column.table and not items:
            raise invalid(unknown("table", column.table, self._aliases()))
        problem = unknown("column", column.name, (name for item in items for name in item.table.names))
        raise InvalidArgumentError(
            "UNKNOWN_PROPERTY", f"for {quote(column.table)}, {problem}" if column.table else problem
        )


def _marked(item: Item) -> str:
    return f"\0{id(item)}"


def column_of(item: Item, name: str) -> exp.Column:
    return exp.column(name, _marked(item), quoted=True)


def fields_in(parts: Iterable[Json], skipped: Iterable[Json] = (), within: bool = False) -> Iterator[Field]:
    """Those read outside aggregates and the skipped values. The aggregates `within` a sub-query are its own."""
    for part in parts:
        if part in skipped or (is_aggregate(part) and not within):
            continue
        if "property" in part:
            yield Field(part["property"]["of"], part["property"]["key"])
        if "metric" in part:
            yield Field(part["metric"]["of"], ITSELF)
        yield from (Field(part[kind], column) for column, kind in _OWN.items() if kind in part)
        yield from (Field(part[end], ITSELF) for end in ("start", "end") if end in part)
        yield from fields_in(inner_parts(part), skipped, within or "match" in part)


def declared_in(part: Json) -> Iterator[str]:
    """The variables of all its matches."""
    yield from (each["name"] for kind in ("nodes", "sources") for each in part.get(kind, ()))
    yield from (step["edge"] for step in part.get("steps", ()) if "edge" in step)
    for inner in inner_parts(part):
        yield from declared_in(inner)


def free_variables(part: Json) -> set[str]:
    return {each.variable for each in fields_in([part], within=True)} - set(declared_in(part))
