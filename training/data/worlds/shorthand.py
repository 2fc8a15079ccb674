"""Writes a label's shorthand out as plain SQL or Cypher."""

import re
from datetime import date, timedelta
from typing import NamedTuple

import sqlglot
from sqlglot import exp

from training.data.worlds.spec import Spec, SpecError, listed

_DURING = re.compile(r"during\(([^,()]+), *'([^']+)'(?:, *'([^']+)')?\)")
_PATH = re.compile(r"(CONNECTION|DISTANCE|ABOUT) '((?:[^']|'')+)'(?: '((?:[^']|'')+)')?(?: VIA ([^']+?))?( DIRECTED)?")
_MONTHS_IN_QUARTER = 3


class PathLabel(NamedTuple):
    """A question about the graph itself, which neither SQL nor Cypher says briefly."""

    kind: str
    names: list[str]
    types: list[str]
    directed: bool


def path_label(label: str) -> PathLabel | None:
    if not (found := _PATH.fullmatch(label)):
        return None
    names = [name.replace("''", "'") for name in found.group(2, 3) if name]
    return PathLabel(found[1], names, listed(found[4] or ""), bool(found[5]))


def bounds(period: str) -> tuple[date, date]:
    """The first day of "2024", "2024-Q1", "2024-03" or "2024-03-05", and the first day after it."""
    year, *rest = period.split("-")
    if len(rest) == 2:
        return date.fromisoformat(period), date.fromisoformat(period) + timedelta(1)
    first, months = 0, 12
    if rest and rest[0].startswith("Q"):
        first, months = _MONTHS_IN_QUARTER * (int(rest[0][1:]) - 1), _MONTHS_IN_QUARTER
    elif rest:
        first, months = int(rest[0]) - 1, 1
    years, month = divmod(first + months, 12)
    return date(int(year), first + 1, 1), date(int(year) + years, month + 1, 1)


def with_periods(label: str) -> str:
    def spelt(found: re.Match[str]) -> str:
        start, end = bounds(found[2])[0], bounds(found[3] or found[2])[1]
        return f"({found[1]} >= '{start}' AND {found[1]} < '{end}')"

    return _DURING.sub(spelt, label)


def plain_sql(label: str, spec: Spec, defined: bool = False) -> str:
    """If `defined`, a computed field stays a column, and a metric is the sum of a column of its name."""
    tree = _parse(with_periods(label).replace("today()", f"DATE '{spec.now:%Y-%m-%d}'"))
    for select in list(tree.find_all(exp.Select)):
        _name_tables(select, spec)
    return (_with_stand_ins if defined else _with_definitions)(tree, spec).sql("duckdb")


def tables_of(title: str, spec: Spec) -> list[str]:
    """The aliases of the tables that a definition uses, and of those between them. Each comes after its parents."""
    definition = spec.definitions[title]
    expression = _with_definitions(_parse(with_periods(definition.sql)), spec)
    own = (column.table for column in expression.find_all(exp.Column) if not column.find_ancestor(exp.Select))
    used = {*own, *filter(None, [definition.alias])}
    if not used or not used <= spec.tables.keys():
        raise SpecError(f"the definition {title} must name each of its columns with its table's alias")

    def between(alias: str) -> set[str]:
        parents = {column.target for column in spec.tables[alias].columns.values()} - {"", alias}
        found = {each for parent in parents for each in between(parent)}
        return found | {alias} if found or alias in used else found

    needed = used | between([alias for alias in spec.tables if alias in used][-1]) if len(used) > 1 else used
    return [alias for alias in spec.tables if alias in needed]


def grain(metric: str, spec: Spec) -> str:
    """The alias of the metric's finest table."""
    return tables_of(metric, spec)[-1]


def metric_column(metric: str) -> str:
    return f"metric {metric}"


def _parse(sql: str) -> exp.Expr:
    return sqlglot.parse_one(sql, read="duckdb")


def _name_tables(select: exp.Select, spec: Spec) -> None:
    seen: dict[str, str] = {}
    for clause in filter(None, (select.args.get("from_"), *select.args.get("joins", ()))):
        table = clause.this
        if not (isinstance(table, exp.Table) and table.name in spec.tables):
            continue
        alias, short = table.alias_or_name, table.name
        table.replace(exp.alias_(exp.table_(spec.tables[short].names[0], quoted=True), alias, table=True))
        written = clause.args.get("on")
        is_joined = written and {column.table for column in written.find_all(exp.Column)} - {alias, ""}
        if seen and not is_joined:
            # The parser takes a join with no condition for a cross join.
            clause.set("kind", None)
            clause.set("on", exp.and_(_key_join(alias, short, seen, spec), written))
        seen[alias] = short


def _key_join(alias: str, short: str, seen: dict[str, str], spec: Spec) -> exp.Expr:
    """Along the one foreign key to or from the last table that has any."""
    for other in reversed(seen.items()):
        joins = [
            exp.column(name, child, quoted=True).eq(exp.column(spec.tables[to].key or "", parent, quoted=True))
            for (child, own), (parent, to) in (((alias, short), other), (other, (alias, short)))
            for name, column in spec.tables[own].columns.items()
            if column.target == to
        ]
        if len(joins) == 1:
            return joins[0]
        if joins:
            break
    raise SpecError(f"no one foreign key joins {alias} to the tables before it: write its ON")


def _metric_called(node: exp.Expr, spec: Spec) -> str:
    called = node.this if isinstance(node, exp.Filter) else node
    return called.name if isinstance(called, exp.Anonymous) and called.name in spec.definitions else ""


def _with_definitions(tree: exp.Expr, spec: Spec) -> exp.Expr:
    def expanded(node: exp.Expr) -> exp.Expr:
        name = f"{node.table}.{node.name}" if isinstance(node, exp.Column) else _metric_called(node, spec)
        if name not in spec.definitions:
            return node
        sql = with_periods(spec.definitions[name].sql).replace("today()", f"DATE '{spec.now:%Y-%m-%d}'")
        body = exp.paren(_with_definitions(_parse(sql), spec))
        where = _with_definitions(node.expression, spec) if isinstance(node, exp.Filter) else node
        for aggregate in list(body.find_all(exp.AggFunc)) if isinstance(node, exp.Filter) else ():
            if isinstance(own := aggregate.parent, exp.Filter):
                own.expression.set("this", exp.and_(own.expression.this, where.this))
            else:
                aggregate.replace(exp.Filter(this=aggregate.copy(), expression=where.copy()))
        return body

    return tree.transform(expanded)


def _with_stand_ins(tree: exp.Expr, spec: Spec) -> exp.Expr:
    def stand_in(node: exp.Expr) -> exp.Expr:
        if isinstance(node, exp.Anonymous) and node.name in spec.definitions:
            return exp.Sum(this=exp.column(metric_column(node.name), grain(node.name, spec), quoted=True))
        return node

    return tree.transform(stand_in)
