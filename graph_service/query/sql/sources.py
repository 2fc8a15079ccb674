"""Reads FROM and its joins into a scope."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from sqlglot import exp

from graph_service.query.sql.joins import Joins
from graph_service.query.sql.scope import Item, Named, Scope, column_of
from graph_service.query.sql.tables import ITSELF, Table, spelt_as
from graph_service.query.sql.values import Json, Value, invalid, unsupported
from service_runtime.language.spelling import quote


@dataclass
class Rows:
    """A translated query. `keys` are what it groups by, and `is_single` if it is sure to have at most one row."""

    query: Json
    headings: list[str]
    values: list[Value]
    keys: list[Json] = field(default_factory=list)
    is_single: bool = False


Translate = Callable[[exp.Expr, Scope], Rows]


def conjuncts(test: exp.Expr | None) -> list[exp.Expr]:
    parts = [] if test is None else [*test.flatten(unnest=False)] if isinstance(test, exp.And) else [test]
    return [part for part in parts if part != exp.true()]


def with_named(node: exp.Expr, scope: Scope) -> Scope:
    """A scope inside the given one, which sees the queries of the statement's WITH."""
    named = scope.named
    for definition in node.args["with_"].expressions if node.args.get("with_") else ():
        named = {**named, definition.alias.casefold(): Named(definition, named)}
    return Scope(scope.statement, scope, named)


def read_from(select: exp.Select, scope: Scope, translate: Translate) -> Joins:
    required = conjuncts(where.this) if (where := select.args.get("where")) else []
    inner, optional = list[exp.Expr](), dict[Item, list[exp.Expr]]()
    clauses = [select.args.get("from_"), *(select.args.get("joins") or ())]
    if clauses[1:] and not clauses[0]:
        raise invalid("a JOIN needs a FROM")
    for clause in filter(None, clauses):
        side, kind, method = (clause.text(part).upper() for part in ("side", "kind", "method"))
        if (
            side not in ("", "LEFT")
            or kind not in ("", "INNER", "CROSS", side and "OUTER")
            or method not in ("", "NATURAL")
        ):
            raise unsupported(" ".join(filter(None, (method, side, kind, "JOIN"))))
        item = _item(clause.this, scope, translate)
        tests = [*_shared(clause, item, scope), *conjuncts(clause.args.get("on"))]
        scope.items.append(item)
        if side:
            item.optional, optional[item] = True, tests
        else:
            inner += tests
    return Joins(scope, [*inner, *required], optional)


def _shared(join: exp.Expr, item: Item, scope: Scope) -> list[exp.Expr]:
    """The equalities that USING or NATURAL stands for."""
    names = [each.name for each in join.args.get("using") or ()]
    if join.args.get("method"):
        names = [name for name in item.table.names if scope.own(exp.column(name, quoted=True))]
    tests: list[exp.Expr] = []
    for name in names:
        earlier = [(each, found) for each in scope.items if (found := spelt_as(name, each.table.names))]
        if not earlier or (own := spelt_as(name, item.table.names)) is None:
            raise invalid(f"USING needs the column {quote(name)} on both sides")
        item.shared.add(own)
        tests.append(exp.EQ(this=column_of(*earlier[0]), expression=column_of(item, own)))
    return tests


def _item(node: exp.Expr, scope: Scope, translate: Translate) -> Item:
    statement, alias = scope.statement, node.alias_or_name.casefold()
    if isinstance(node, exp.Subquery):
        rows = translate(node.this, Scope(statement, None, scope.named))
    elif not isinstance(node, exp.Table) or not isinstance(node.this, exp.Identifier):
        raise unsupported("a function in FROM")
    elif not node.db and (named := scope.named.get(node.name.casefold())):
        rows = translate(named.definition.this, Scope(statement, None, named.earlier))
        rows = _renamed(rows, named.definition.alias_column_names)
    elif node.alias_column_names:
        raise unsupported("new names for a table's columns")
    else:
        table = statement.tables.find(node.name, node.db)
        return Item(statement.variable(table.label), alias, table)
    return as_source(_renamed(rows, node.alias_column_names), alias, scope)


def _renamed(rows: Rows, names: Sequence[str]) -> Rows:
    if len(names) > len(rows.headings):
        raise invalid(f"a query of {len(rows.headings)} columns is given {len(names)} names")
    return replace(rows, headings=[*names, *rows.headings[len(names) :]])


def as_source(rows: Rows, alias: str, scope: Scope) -> Item:
    first, columns = rows.query, dict[str, Value]()
    while "columns" not in first:
        (first,) = (each["queries"][0] for each in first.values())
    for column, heading, value in zip(first["columns"], rows.headings, rows.values, strict=True):
        column["name"], number = heading or "column", 0
        while spelt_as(column["name"], columns):
            column["name"] = f"{heading}_{(number := number + 1)}"
        columns[column["name"]] = replace(value, number=None, test=None, counts=None)
    keys = tuple(column["name"] for column in first["columns"] if column["value"] in rows.keys)
    key = keys if rows.keys and all(each in [c["value"] for c in first["columns"]] for each in rows.keys) else ()
    table = Table("", columns, {name: name for name in columns}, key or (ITSELF,))
    return Item(variable := scope.statement.variable(alias or "rows"), alias or f"\0{variable}", table, rows.query)
