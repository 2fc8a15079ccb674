"""Says what a SELECT groups by. A query also groups by each column that is no aggregate, which SQL does not."""

from collections.abc import Sequence
from dataclasses import replace

from graph_service.query.sql.joins import Joins
from graph_service.query.sql.scope import Field, Statement, fields_in, free_variables
from graph_service.query.sql.sources import Rows
from graph_service.query.sql.tables import DST, ITSELF, SRC
from graph_service.query.sql.values import (
    Json,
    Value,
    all_of,
    has_windows,
    is_aggregate,
    number,
    own_parts,
    replaced,
    sides,
    unsupported,
)
from service_runtime.language.spelling import quote

_AFTER = "columns", "having", "qualify", "order_by"


def first_of(partition: Sequence[Json], order: Sequence[Json]) -> Json:
    """That a row is the first of those that agree on some values."""
    window = {"function": "WINDOW_FUNCTION_ROW_NUMBER", "partition_by": [*partition], "order_by": [*order]}
    return sides("equal", {"window": window}, number(1))


def _is_plain(value: Json) -> bool:
    return not any(map(is_aggregate, own_parts([value]))) and not has_windows([value])


def _as_value(field: Field) -> Json:
    if kind := {ITSELF: "variable", SRC: "src", DST: "dst"}.get(field.column):
        return {kind: field.variable}
    return {"property": {"of": field.variable, "key": field.column}}


def group(rows: Rows, stated: Sequence[Value], by_all: bool, joins: Joins, statement: Statement) -> Rows:
    query, columns = rows.query, [value.json for value in rows.values]
    after = {part: query[part] for part in _AFTER if part in query}
    aggregates = [part for part in own_parts([after]) if is_aggregate(part)]
    keys = [key.json for key in stated]
    keys += [value for value in columns if by_all and _is_plain(value) and any(fields_in([value]))]
    if not (keys or aggregates or "having" in query):
        return replace(rows, keys=columns if query.get("distinct") else [], is_single=joins.has_one_row())
    # The month of strftime('%m') is as fixed as its text.
    keys += [key.number for key in stated if key.number and key.number in own_parts([after])]
    read = [*dict.fromkeys(filter(joins.is_own, fields_in([after], keys)))]
    fixed = joins.determined_by(field for key in keys for field in fields_in([key]) if key == _as_value(field))
    if loose := [field for field in read if field not in fixed]:
        if statement.dialect == "sqlite" and _has_one_extreme(aggregates, after):
            return _at_extreme(rows, keys, aggregates[0])
        _doubt_loose(query, keys, loose, statement)
    if not keys:
        # With no match there is still a row.
        for field in read:
            after = _outside_aggregates(after, value := _as_value(field), {"least": {"of": value}})
        unordered = {name: part for name, part in (query | after).items() if name != "order_by"}
        return replace(rows, query=unordered, is_single=True)
    unreturned = [key for key in keys if key not in columns or not any(fields_in([key]))]
    if not unreturned:
        query = {name: part for name, part in query.items() if name != "distinct"}
    group_by = [_node_for(key, joins) for key in unreturned]
    others = {**after, "columns": [value for value in columns if not _is_plain(value)]}
    for field in filter(joins.is_own, fields_in([others], [*filter(_is_plain, columns), *group_by])):
        if (
            {"variable": field.variable} not in group_by
            and _as_value(field) not in group_by
            and field in {*read, *fixed}
        ):
            group_by.append(_as_value(field))
    if not (group_by or aggregates or "having" in query):
        # To group by what is returned, and aggregate nothing, is just to drop repeats.
        more = {"group_by": keys} if has_windows([after]) else {"distinct": True}
        return replace(rows, query=query | more, keys=keys)
    return replace(rows, query=query | ({"group_by": group_by} if group_by else {}), keys=keys)


def _node_for(key: Json, joins: Joins) -> Json:
    """A node stands for its key."""
    node = joins.node_keyed_by(Field(key["property"]["of"], key["property"]["key"])) if "property" in key else None
    return {"variable": node} if node else key


def _outside_aggregates(part: Json, old: Json, new: Json) -> Json:
    def changed(inner: object) -> object:
        if isinstance(inner, list):
            return [*map(changed, inner)]
        return _outside_aggregates(inner, old, new) if isinstance(inner, dict) else inner

    if part == old or is_aggregate(part) or "match" in part:
        return new if part == old else part
    return {name: changed(inner) for name, inner in part.items()}


def _doubt_loose(query: Json, keys: Sequence[Json], loose: Sequence[Field], statement: Statement) -> None:
    """SQLite and MySQL take such a column from any row of its group. That is exact if the rows all agree."""
    name = loose[0].column.lstrip("\0")
    construct = f"the column {quote(name)}, which is neither aggregated nor the same throughout a group"
    values = [*keys, *map(_as_value, loose)]
    rows: Json = {part: query[part] for part in ("match", "where") if part in query}
    rows |= {"columns": [{"name": str(n), "value": value} for n, value in enumerate(values)], "distinct": True}
    if free_variables(rows):
        raise unsupported(construct)
    cells = [{"property": {"of": "rows", "key": str(n)}} for n in range(len(keys))]
    several = sides("greater", {"count": {}}, number(1))
    test = {"match": {"sources": [{"name": "rows", "query": rows}]}, "group_by": cells, "having": several}
    statement.doubts.append((construct, test))


def _has_one_extreme(aggregates: Sequence[Json], after: Json) -> bool:
    if not aggregates or any(each != aggregates[0] for each in aggregates) or has_windows([after]):
        return False
    ((function, fields),) = aggregates[0].items()
    return function in ("least", "greatest") and "where" not in fields


def _at_extreme(rows: Rows, keys: Sequence[Json], extreme: Json) -> Rows:
    """Beside a lone min or max, SQLite takes the other columns from a row that has that value."""
    ((function, fields),) = extreme.items()
    order = [{"value": fields["of"]} | ({"descending": True} if function == "greatest" else {})]
    query = rows.query | {
        part: replaced(rows.query[part], extreme, fields["of"]) for part in _AFTER if part in rows.query
    }
    if not keys and not query.keys() & {"having", "offset", "distinct"}:
        return replace(rows, query=query | {"order_by": order, "limit": 1, "cut_ties": True}, is_single=True)
    tests = [first_of(keys, order), *([query.pop("having")] if "having" in query else [])]
    return replace(rows, query=query | {"qualify": all_of(tests)}, is_single=not keys)
