"""Translates whole statements: their columns, order and limit, and their combinations."""

from collections.abc import Mapping
from dataclasses import replace

from google.protobuf.json_format import ParseDict, ParseError
from sqlglot import ErrorLevel, exp

from graph_service.query.checking.sizes import check_size
from graph_service.query.profile import Profile
from graph_service.query.sql.grouping import first_of, group
from graph_service.query.sql.parsing import dialect_of, parse
from graph_service.query.sql.passes import HEADING, normalised
from graph_service.query.sql.scope import Scope, Statement
from graph_service.query.sql.sources import Rows, read_from, with_named
from graph_service.query.sql.tables import Tables
from graph_service.query.sql.terms import Terms
from graph_service.query.sql.values import Json, Value, all_of, invalid, merged, unsupported
from jev_graph import InvalidArgumentError
from jev_graph.v1.query_pb2 import Query

_COMBINATIONS: dict[type[exp.Expr], str] = {exp.Union: "union", exp.Intersect: "intersection", exp.Except: "difference"}
_MOST_ROWS = 2**31 - 1
_LONGEST_HEADING = 200


def translate(
    text: str,
    dialect: str,
    profile: Profile,
    periods: bool,
    metrics: Mapping[str, str] | None = None,
    datasets: Mapping[str, str] | None = None,
) -> tuple[Query, list[tuple[str, Query]]]:
    """The query, and some constructs that are exact only if another query says no."""
    own = "" if profile.keys.converted else profile.keys.dialect
    statement = Statement(Tables(profile, datasets), dialect_of(dialect, own), periods, metrics or {})
    if "\0" in text or text != text.encode(errors="replace").decode():
        raise invalid("the SQL holds a character that is no text")
    try:
        tree = parse(text, statement.dialect)
        _note_headings(tree, statement.dialect)
        rows = _query(normalised(tree), Scope(statement))
        if any(value.kind == "interval" for value in rows.values):
            raise unsupported("an interval as a column: take its days with extract(), or use date_diff()")
        doubts = {str(test): (construct, test | {"yes_no": True}) for construct, test in statement.doubts}
        return _message(rows.query), [(construct, _message(test)) for construct, test in doubts.values()]
    except (RecursionError, ParseError):
        raise InvalidArgumentError("LIMIT_EXCEEDED", "the SQL is nested too deeply") from None


def _message(query: Json) -> Query:
    check_size(message := ParseDict(query, Query()))
    return message


def _note_headings(tree: exp.Expr, dialect: str) -> None:
    """A column with no name is headed by its SQL, before the passes change that."""
    while isinstance(tree, exp.SetOperation | exp.Subquery):
        tree = tree.this
    for column in tree.expressions:
        if not isinstance(column, exp.Column | exp.Alias | exp.Star):
            column.meta[HEADING] = column.sql(
                dialect, comments=False, normalize_functions=False, unsupported_level=ErrorLevel.IGNORE
            )


def _query(node: exp.Expr, outer: Scope) -> Rows:
    if isinstance(node, exp.Subquery):
        return _query(node.this, outer)
    scope = with_named(node, outer)
    if isinstance(node, exp.Select):
        return _select(node, scope)
    if not (kind := _COMBINATIONS.get(type(node))):
        raise unsupported("a table or a join in brackets")
    if (repeats := not node.args.get("distinct")) and kind != "union":
        raise unsupported(f"{node.key.upper()} ALL")
    first, last = _query(node.this, scope), _query(node.expression, scope)
    if len(first.values) != len(last.values):
        raise invalid(f"the sides of {node.key.upper()} have {len(first.values)} and {len(last.values)} columns")
    goes_on = kind in first.query and first.query[kind].get("keep_repeats", False) == repeats
    queries = [*(first.query[kind]["queries"] if goes_on else [first.query]), last.query]
    values = [merged(pair, pair[0].json) for pair in zip(first.values, last.values, strict=True)]
    return Rows({kind: {"queries": queries} | ({"keep_repeats": True} if repeats else {})}, first.headings, values)


def _returned(select: exp.Select, scope: Scope) -> list[tuple[str, exp.Expr]]:
    found: list[tuple[str, exp.Expr]] = []
    for column in select.expressions:
        if isinstance(star := column.this if isinstance(column, exp.Column) else column, exp.Star):
            left_out = {each.name.casefold() for each in star.args.get("except_") or ()}
            every = [*scope.starred(column.text("table"))]
            if left_out - {name.casefold() for name, _ in every}:
                raise invalid("EXCLUDE names a column that the * lacks")
            found += [(name, each) for name, each in every if name.casefold() not in left_out]
        else:
            is_named = isinstance(column, exp.Column | exp.Alias)
            heading = column.alias_or_name if is_named else column.meta.get(HEADING, "")[:_LONGEST_HEADING]
            found.append((heading, column.unalias()))
    if not found:
        raise invalid("a SELECT needs a column")
    return found


def _select(select: exp.Select, scope: Scope) -> Rows:
    joins = read_from(select, scope, _query)
    returned = _returned(select, scope)
    aliases = {
        each.alias.casefold(): each.unalias() for each in reversed(select.expressions) if isinstance(each, exp.Alias)
    }
    terms = Terms(scope, _query, aliases)
    values = [terms.value(node) for _, node in returned]

    def key(node: exp.Expr, by_heading: bool = False) -> Value:
        """It may be a column's number. In ORDER BY, a heading comes before a table's column."""
        if isinstance(node, exp.Literal) and node.is_int:
            if not 1 <= int(node.name) <= len(values):
                raise invalid(f"there is no column number {node.name}")
            return values[int(node.name) - 1]
        is_bare = by_heading and isinstance(node, exp.Column) and not node.table
        headed = [
            value for (name, _), value in zip(returned, values, strict=True) if name.casefold() == node.name.casefold()
        ]
        return headed[0] if is_bare and headed else terms.value(node)

    def part(name: str) -> exp.Expr | None:
        return select.args.get(name)

    query: Json = {"match": joins.match(terms.condition)}
    query |= {"where": all_of([*map(terms.condition, joins.tests)])} if joins.tests else {}
    query["columns"] = [
        {"value": v.json} | ({"name": name} if name else {}) for (name, _), v in zip(returned, values, strict=True)
    ]
    grouping, ordering = part("group"), part("order")
    keys = [*map(key, grouping.expressions)] if grouping else []
    if having := part("having"):
        query["having"] = terms.after_grouping([each.json for each in keys]).condition(having.this)
    tests = [terms.condition(qualify.this)] if (qualify := part("qualify")) else []
    orders = []
    for each in ordering.expressions if ordering else ():
        is_all = isinstance(each.this, exp.Var) and each.name.upper() == "ALL"
        orders += [terms.order(each, value) for value in (values if is_all else [key(each.this, by_heading=True)])]
    if (distinct := part("distinct")) and (on := distinct.args.get("on")):
        if tests:
            raise unsupported("DISTINCT ON beside QUALIFY")
        tests.append(first_of([key(each, by_heading=True).json for each in on.expressions], orders))
    elif distinct:
        query["distinct"] = True
    query |= {"qualify": all_of(tests)} if tests else {}
    query |= {"order_by": orders} if orders else {}
    query |= _counts(part("limit"), part("offset"))
    rows = Rows(query, [name for name, _ in returned], values)
    rows = group(rows, keys, bool(grouping and grouping.args.get("all")), joins, scope.statement)
    return replace(rows, is_single=rows.is_single or (rows.query.get("limit") == 1 and "cut_ties" in rows.query))


def _counts(limit: exp.Expr | None, offset: exp.Expr | None) -> Json:
    counts: Json = {}
    for name, clause in (("limit", limit), ("offset", offset)):
        if clause is not None and not (name == "limit" and clause.expression == exp.Neg(this=exp.Literal.number(1))):
            if not (isinstance(count := clause.expression, exp.Literal) and count.is_int):
                raise unsupported(f"a {name.upper()} that is not a whole number")
            counts[name] = min(int(count.name), _MOST_ROWS)
    if counts.get("limit") == 0:
        raise unsupported("LIMIT 0")
    options = limit and limit.args.get("limit_options")
    if options and options.args.get("with_ties"):
        if counts.get("offset"):
            raise unsupported("WITH TIES beside OFFSET")
        return counts
    return counts and counts | {"cut_ties": True}
