"""The sets of nodes that the last reading speaks of, and how a new query is confined to one."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, count

from explorer_service.reading.catalog import Catalog, Kind
from explorer_service.reading.trials import is_aggregate
from explorer_service.walk.graph import Graph
from jev_graph import NodeCell
from jev_graph._shared.wire import parts
from jev_graph.v1.query_pb2 import (
    Among,
    Column,
    Condition,
    Conditions,
    Expression,
    Match,
    Query,
    SubMatch,
    Variable,
)

# The fields that hold the name of a variable.
_NAMING = {
    "Variable": ("name",),
    "MatchStep": ("start", "end", "edge"),
    "Expression": ("variable", "name"),
    "Property": ("of",),
    "Labelled": ("variable",),
}
_MOST_REFERENTS = 3


def copy(query: Query) -> Query:
    return Query.FromString(query.SerializeToString())


@dataclass(frozen=True)
class Referent:
    """`query` lists the nodes, in its one column. `members` are the first two."""

    query: Query
    kind: Kind | None
    members: Sequence[NodeCell]

    @property
    def several(self) -> bool:
        return len(self.members) > 1


def _variables(expression: Expression) -> list[str]:
    return [name for part in parts(expression) if isinstance(part, Expression) for name in _own(part)]


def _own(expression: Expression) -> Iterator[str]:
    return filter(None, (expression.variable, expression.name, expression.property.of))


def _listing(last: Query, variable: str, ranked: bool) -> Query | None:
    """The nodes of one variable that are behind the last table. Unless `ranked`, also those that a limit left out."""
    query, own = copy(last), Expression(variable=variable)
    keys = [*(column.value for column in last.columns if not is_aggregate(column.value)), *last.group_by]
    for field in (
        "columns",
        "yes_no",
        "group_by",
        *(() if ranked and last.HasField("limit") else ("order_by", "limit")),
    ):
        query.ClearField(field)  # type: ignore[arg-type]
    query.columns.add(value=own)
    if query.HasField("having") or any(is_aggregate(order.value) for order in query.order_by):
        if own not in keys:
            return None
        query.group_by.extend(key for key in keys if key != own)
    query.distinct = not (query.group_by or any(is_aggregate(order.value) for order in query.order_by))
    return query


async def referents(last: Query, catalog: Catalog, graph: Graph, ranked: bool = True) -> list[Referent]:
    """What was answered, and then what was named."""
    listings: list[tuple[Query | None, Sequence[str]]]
    if combined := last.WhichOneof("combine"):
        first = getattr(last, combined).queries[:1]
        listed = [each for each in first if len(each.columns) == 1 and not last.yes_no]
        listings = [(last, n.labels) for q in listed for n in q.match.nodes if n.name == q.columns[0].value.variable]
    else:
        nodes = {node.name: node for node in last.match.nodes}
        shown = [name for column in last.columns for name in _variables(column.value) if name in nodes]
        pinned = [part for part in parts(last) if isinstance(part, Variable) and part.ids]
        listings = [
            (_named(nodes[name]) if nodes[name].ids else _listing(last, name, ranked), nodes[name].labels)
            for name in dict.fromkeys(shown)
        ]
        listings += [(_named(node), node.labels) for node in pinned if node.name not in shown]
    found = []
    for query, labels in listings[:_MOST_REFERENTS]:
        cells = [row.cells[0].node for row in (await graph.table(query, 2)).table.rows] if query else []
        if query and (members := [NodeCell(cell.node_id, cell.name) for cell in cells if cell.node_id]):
            found.append(Referent(query, catalog.kinds.get(labels[0] if labels else ""), members))
    return found


def _named(node: Variable) -> Query:
    return Query(match=Match(nodes=[node]), columns=[Column(value=Expression(variable=node.name))])


def _names(query: Query) -> set[str]:
    held = ((part, field) for part in parts(query) for field in _NAMING.get(part.DESCRIPTOR.name, ()))
    return {getattr(part, field) for part, field in held} - {""}


def _renamed(query: Query, taken: set[str], fixed: dict[str, str]) -> Query:
    names, query = dict(fixed), copy(query)
    for name in sorted(_names(query) - fixed.keys()):
        spellings = chain([name], (f"{name}{number}" for number in count(2)))
        names[name] = next(new for new in spellings if new not in taken and new not in names.values())
    for part in list(parts(query)):
        for field in _NAMING.get(part.DESCRIPTOR.name, ()):
            if name := getattr(part, field):
                setattr(part, field, names[name])
    return query


def _require(holder: Query | SubMatch, condition: Condition) -> None:
    both = [
        each for whole in (holder.where, condition) for each in whole.all_of.conditions or [whole] if each.ListFields()
    ]
    if both:
        holder.where.CopyFrom(
            Condition(all_of=Conditions(conditions=both)) if len(both) > 1 else copy(Query(where=both[0])).where
        )


def _ignores_repeats(query: Query) -> bool:
    """Whether the table stays the same if a match is found twice."""
    sums = (
        part for part in parts(query) if isinstance(part, Expression) and part.WhichOneof("kind") in ("sum", "mean")
    )
    counts = [part.count for part in parts(query) if isinstance(part, Expression) and part.HasField("count")]
    aggregated = any(is_aggregate(column.value) for column in query.columns)
    return (
        not any(True for _ in sums)
        and all(each.distinct for each in counts)
        and (query.distinct or query.yes_no or aggregated)
    )


def confined(query: Query, referent: Referent, by_name: bool) -> Query | None:
    """The query, about all of the referent's nodes and no others. None if it has no place for them.

    That place is where it names the first of them, or if not `by_name`, its first variable of their kind.
    """
    query, placed = copy(query), False
    labels = [referent.kind.name] if referent.kind and referent.kind.name else []
    wholes = [part for part in parts(query) if isinstance(part, Query) or (by_name and isinstance(part, SubMatch))]
    for whole in wholes:
        fitting = (
            node
            for node in whole.match.nodes
            if (referent.members[0].node_id in node.ids if by_name else node.labels == labels and not node.ids)
        )
        if node := next(fitting, None):
            node.ClearField("ids")
            _confine(whole, node, referent.query, _names(query))
            placed = True
    return query if placed else None


def _confine(whole: Query | SubMatch, node: Variable, listing: Query, taken: set[str]) -> None:
    if listing.HasField("limit") or listing.HasField("having") or listing.WhichOneof("combine"):
        among = Among(value=Expression(variable=node.name), query=_renamed(listing, taken, {}))
        return _require(whole, Condition(among=among))
    listing = _renamed(listing, taken, {listing.columns[0].value.variable: node.name})
    own = next(each for each in listing.match.nodes if each.name == node.name)
    node.ids.extend(own.ids)
    listing.match.nodes.remove(own)
    if listing.match.steps and isinstance(whole, Query) and not _ignores_repeats(whole):
        inner = SubMatch(match=listing.match)
        _require(inner, listing.where)
        return _require(whole, Condition(exists=inner))
    whole.match.nodes.extend(listing.match.nodes)
    whole.match.steps.extend(listing.match.steps)
    return _require(whole, listing.where)
