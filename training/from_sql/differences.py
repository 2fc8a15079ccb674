"""Explains a table that is not the gold one, by finding where a query's meaning differs from SQLite's.

Each difference is a way to restate the SQL. It explains a table only if SQLite then gives that very table.
"""

import re
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial
from itertools import combinations
from pathlib import Path

import sqlglot
from sqlglot import exp

from graph_service.query.values import read_date, read_number
from jev_graph import Table
from jev_graph.v1 import graph_pb2 as pb
from training.from_sql.selects import outermost
from training.gold import agrees

_Restate = Callable[[exp.Expr], None]
_DAY = re.compile(r"\d{4}-\d\d-\d\d")
# Each more would multiply the statements to try.
_MOST_AT_ONCE = 3


def differences(sql: str, table: Table, database: Path, schema: pb.GetSchemaResponse) -> tuple[str, ...]:
    """The fewest that explain the table, or none if they cannot."""
    statement = sqlglot.parse_one(sql, read="sqlite")
    properties = _properties(statement, schema)
    numbers = {each.key.casefold() for each in properties if each.type == pb.PROPERTY_TYPE_NUMBER}
    dates = {each.key.casefold() for each in properties if each.type == pb.PROPERTY_TYPE_DATE}
    in_text = {each.key.casefold() for each in properties if each.in_text}
    known: dict[str, _Restate] = {
        "a sub-query's every row counts, not its first": _test_every_row,
        "a bare column splits its group": _group_by_bare_columns,
        "missing values come last": _order_missing_last,
        "numbers in text compare as numbers": partial(_read, numbers & in_text, "AS_NUMBER", "NUMERIC"),
        "text among numbers is missing": partial(_read, numbers - in_text, "AS_NUMBER", "NUMERIC"),
        "text among dates is missing": partial(_read, dates, "IF_DATE", "TEXT"),
        "a day stands for all of it": _extend_days,
        "dates in text compare as dates": partial(_read, dates, "AS_DATE", "TEXT"),
        "ties at a limit are kept": _keep_ties,
        "ties for a group's min or max are kept": _keep_extreme_ties,
    }
    with closing(sqlite3.connect(f"{database.resolve().as_uri()}?mode=ro", uri=True)) as connection:
        connection.text_factory = partial(bytes.decode, errors="replace")
        connection.create_function("AS_NUMBER", 1, _as_number)
        connection.create_function("AS_DATE", 1, _as_date)
        connection.create_function("IF_DATE", 1, lambda value: _as_date(value) and value)
        for size in range(1, _MOST_AT_ONCE + 1):
            for chosen in combinations(known, size):
                restated = statement.copy()
                for name in chosen:
                    known[name](restated)
                if _gives(connection, restated, table):
                    return chosen
    return ()


def _gives(connection: sqlite3.Connection, statement: exp.Expr, table: Table) -> bool:
    try:
        return agrees(table, connection.execute(statement.sql("sqlite")).fetchall())
    except sqlite3.Error:
        return False


def _as_number(value: str | bytes | float | None) -> bytes | float | None:
    return read_number(value) if isinstance(value, str) else value


def _as_date(value: object) -> str | None:
    return read_date(value, "month_first") if isinstance(value, str) else None


def _properties(statement: exp.Expr, schema: pb.GetSchemaResponse) -> list[pb.PropertySchema]:
    """Those of the tables that the statement reads."""
    tables = {table.name.casefold() for table in statement.find_all(exp.Table)}
    owners = [(label.label, label.properties) for label in schema.labels]
    owners += [(relation.type, relation.properties) for relation in schema.relations]
    return [each for name, properties in owners if name.casefold() in tables for each in properties]


def _read(columns: set[str], function: str, affinity: str, statement: exp.Expr) -> None:
    for column in list(statement.find_all(exp.Column)):
        is_returned = isinstance(column.parent, exp.Select) and not column.parent.args.get("group")
        if column.name.casefold() in columns and not is_returned and not isinstance(column.parent, exp.Like):
            # sqlglot would write the type NUMERIC as REAL.
            column.replace(exp.var(f"CAST({function}({column.sql('sqlite')}) AS {affinity})"))


def _extend_days(statement: exp.Expr) -> None:
    for test in list(statement.find_all(exp.GT, exp.LTE)):
        if _DAY.fullmatch(day := test.expression.name):
            test.set("expression", exp.Literal.string(f"{day} 23:59:59"))


def _order_missing_last(statement: exp.Expr) -> None:
    for order in statement.find_all(exp.Ordered):
        order.set("nulls_first", False)


def _bare_columns(select: exp.Select) -> Iterator[exp.Expr]:
    clauses = [clause for name in ("having", "order") if (clause := select.args.get(name))]
    return (part.copy() for part in outermost([*select.expressions, *clauses]) if isinstance(part, exp.Column))


def _group_by_bare_columns(statement: exp.Expr) -> None:
    for select in list(statement.find_all(exp.Select)):
        if select.args.get("group") or any(isinstance(part, exp.AggFunc) for part in outermost(select.expressions)):
            select.group_by(*_bare_columns(select), copy=False)


def _test_every_row(statement: exp.Expr) -> None:
    for test in list(statement.find_all(exp.EQ, exp.NEQ, exp.GT, exp.GTE, exp.LT, exp.LTE)):
        if not isinstance(query := test.expression, exp.Subquery):
            continue
        if isinstance(test, exp.EQ | exp.NEQ):
            among = exp.In(this=test.this, query=query)
            test.replace(among if isinstance(test, exp.EQ) else exp.Not(this=among))
        elif isinstance(query.this, exp.Select) and not (column := query.this.expressions[0]).find(exp.AggFunc):
            extreme = exp.Max if isinstance(test, exp.GT | exp.GTE) else exp.Min
            column.replace(extreme(this=column.copy()))


def _keep_ties(statement: exp.Expr) -> None:
    for select in reversed(list(statement.find_all(exp.Select))):
        if (order := select.args.get("order")) and (limit := select.args.get("limit")):
            _keep_ranks(select, exp.Window(this=exp.Rank(), order=order.pop()), limit.pop().expression)


def _keep_extreme_ties(statement: exp.Expr) -> None:
    for select in list(statement.find_all(exp.Select)):
        extremes = [column for column in select.expressions if isinstance(column, exp.Min | exp.Max)]
        if len(extremes) == 1 and (group := select.args.get("group")):
            descending = isinstance(extreme := extremes[0], exp.Max)
            order = exp.Order(expressions=[exp.Ordered(this=extreme.this.copy(), desc=descending)])
            extreme.replace(extreme.this)
            rank = exp.Window(this=exp.Rank(), partition_by=group.pop().expressions, order=order)
            _keep_ranks(select, rank, exp.Literal.number(1))


def _keep_ranks(select: exp.Select, rank: exp.Window, last: exp.Expr) -> None:
    # sqlglot writes QUALIFY as a SELECT around this one, which needs a name for each column.
    named = [each if each.is_star else each.as_(f"c{n}") for n, each in enumerate(select.expressions)]
    select.set("expressions", named)
    select.set("qualify", exp.Qualify(this=exp.LTE(this=rank, expression=last)))
