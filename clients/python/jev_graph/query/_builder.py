"""A query, and the functions that start one."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NoReturn

from jev_graph.query._functions import column
from jev_graph.query._tree import Block, Fields, Slot, message_of
from jev_graph.query._values import (
    Condition,
    Expression,
    Operand,
    Types,
    joined,
    selected,
    test_of,
    texts_of,
    value_of,
)
from jev_graph.query._variables import Source, Step, Variable, node_slot
from jev_graph.v1 import query_pb2 as pb

_SUB_MATCH_FIELDS = {"where"}


@dataclass(frozen=True, eq=False, repr=False)
class Query:
    """Made by `match`. Each method gives a new query, and one that is called again adds to what it gave."""

    _block: Block

    def _with(self, **fields: object) -> "Query":
        if not self._block.slots and not self._block.steps:
            raise TypeError("a union, intersection, difference or path takes only yes_no(): refine it as a source()")
        return Query(self._block.updated(**fields))

    def _extended(self, field: str, more: Iterable[Fields]) -> "Query":
        return self._with(**{field: (*self._block.fields.get(field, ()), *more)})

    def _narrowed(self, field: str, conditions: Iterable[Condition]) -> "Query":
        earlier = [self._block.fields[field]] if field in self._block.fields else []
        tests = [*earlier, *map(test_of, conditions)]
        return self._with(**{field: joined("all_of", tests)}) if tests else self

    def _combined(self, kind: str, others: "Iterable[Query]", **more: bool) -> "Query":
        return Query(Block(fields={kind: {"queries": tuple(query._block for query in (self, *others)), **more}}))

    def where(self, *conditions: Condition) -> "Query":
        """Keeps the matches for which all are true."""
        return self._narrowed("where", conditions)

    def returns(self, /, *values: "Expression | Query", **named: Operand) -> "Query":
        """The columns. A keyword is its column's heading. With an aggregate, the other columns form the groups."""
        columns = [{"value": selected("returns", value)} for value in values]
        headed = [{"value": value_of(value), "name": heading} for heading, value in named.items()]
        return self._extended("columns", [*columns, *headed])

    def group_by(self, *values: Expression) -> "Query":
        """Groups by these too, without returning them."""
        return self._extended("group_by", [selected("group_by", value) for value in values])

    def having(self, *conditions: Condition) -> "Query":
        """Keeps the groups for which all are true."""
        return self._narrowed("having", conditions)

    def qualify(self, *conditions: Condition) -> "Query":
        """Keeps the rows for which all are true, once the windows are worked out."""
        return self._narrowed("qualify", conditions)

    def order_by(
        self, *keys: "Expression | Query | str", descending: bool = False, missing_first: bool = False
    ) -> "Query":
        """A string is a column's heading."""
        values = (value_of(column(key) if isinstance(key, str) else key) for key in keys)
        way = {"descending": descending, "missing_first": missing_first}
        return self._extended("order_by", [{"value": value, **way} for value in values])

    def limit(self, rows: int, *, cut_ties: bool = False) -> "Query":
        """Keeps the first rows, and unless `cut_ties`, any that tie with the last of them."""
        return self._with(limit=rows, cut_ties=cut_ties)

    def offset(self, rows: int) -> "Query":
        """Leaves out the first rows."""
        return self._with(offset=rows)

    def distinct(self) -> "Query":
        return self._with(distinct=True)

    def yes_no(self) -> "Query":
        """Gives one boolean: whether there is any row."""
        return Query(self._block.updated(yes_no=True))

    def union(self, other: "Query", *more: "Query", keep_repeats: bool = False) -> "Query":
        return self._combined("union", (other, *more), keep_repeats=keep_repeats)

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


def node(*labels: str, ids: str | Iterable[str] | None = None) -> Variable:
    """A variable for a node with one of the labels and one of the ids. What is left out sets no limit."""
    wanted = () if ids is None else texts_of("an id", ids)
    if ids is not None and not wanted:
        raise ValueError("ids is empty, which would match every node: leave it out if that is meant")
    return Variable({"variable": Slot(texts_of("a label", labels), wanted)})


def edge() -> Variable:
    """A variable for the edge of the step that takes it as `edge=`."""
    return Variable({"variable": Slot(is_edge=True)})


def match(*parts: Variable | Step | Source, distinct_edges: bool = False) -> Query:
    """A query over nodes, steps and sources. A variable belongs to the outermost match that uses it."""
    if not parts:
        raise TypeError("match() needs a node or a step")
    slots = tuple(
        each._slot if isinstance(each, Source) else node_slot(each) for each in parts if not isinstance(each, Step)
    )
    steps = tuple(part._fields for part in parts if isinstance(part, Step))
    optional = {part._slot: part._where for part in parts if isinstance(part, Source) and part._where}
    return Query(Block(slots, steps, distinct_edges, optional=optional))


def source(query: Query) -> Source:
    """The query's rows, for `match`."""
    return Source(Slot(rows=query._block))


def shortest_paths(
    start_ids: str | Iterable[str],
    end_ids: str | Iterable[str],
    *,
    types: Types = (),
    directed: bool = False,
    most: int | None = None,
    length: bool = False,
) -> Query:
    """Each edge of the shortest paths, as from, relation and to. With `length`, how many edges one such path has."""
    ends = {"start_ids": texts_of("an id", start_ids), "end_ids": texts_of("an id", end_ids)}
    rest = {"types": texts_of("a relation type", types), "directed": directed, "most": most, "length": length}
    return Query(Block(fields={"shortest_paths": ends | rest}))
