"""A query's tree as one SQLAlchemy statement."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import accumulate, count
from typing import Any

import sqlalchemy as sa
from sqlalchemy import func

from graph_service.query import tree
from graph_service.query.planning import Follow, Start, plan
from graph_service.query.tree import Condition, Expression, Part, Query, Select
from graph_service.stores.relational.dialects import Sql, Term, arithmetic, raw
from graph_service.stores.relational.layout import Bound, DeclinedError, Layout
from graph_service.stores.relational.terms import compared, supported, term

_FEW_ROWS = 200
_SUMMARIES = {"count": "count", "sum": "sum", "mean": "avg"}
_COMBINED = {"union": sa.union, "intersection": sa.intersect, "difference": sa.except_}


@dataclass(frozen=True)
class Statement:
    """`terms` say which of its columns make each cell."""

    sql: Any
    terms: Sequence[Term]

    def decode(self, rows: Iterable[Sequence[Any]]) -> list[list[Any]]:
        ends = accumulate(len(each.columns) for each in self.terms)
        cells = [(each.decode, end - len(each.columns), end) for each, end in zip(self.terms, ends, strict=True)]
        return [[None if row[at] is None else decode(*row[at:end]) for decode, at, end in cells] for row in rows]

    def as_table(self) -> tuple[sa.FromClause, list[Term]]:
        table = self.sql.subquery()
        columns = iter(table.c)
        return table, [replace(t, columns=tuple(next(columns) for _ in t.columns), indexed=None) for t in self.terms]


@dataclass(frozen=True)
class _Sight:
    """The variables in sight and the tables that hold them. In a group, `known` has its keys and aggregates."""

    bound: Mapping[str, Bound] = field(default_factory=dict)
    tables: tuple[sa.FromClause, ...] = ()
    known: Mapping[Part, Term] = field(default_factory=dict)


def compile_query(query: Query, layout: Layout, most: int) -> Statement:
    """Raises DeclinedError for what has no sure translation."""
    statement = _Compiler(layout).query(query, _Sight())
    return replace(statement, sql=statement.sql.limit(raw(str(int(most)))))


def selecting(base: sa.Select[Any], terms: Sequence[Term]) -> Statement:
    names = (f"c{number}" for number in count())
    return Statement(base.add_columns(*(sql.label(next(names)) for each in terms for sql in each.columns)), terms)


def _from(table: sa.FromClause, outer: _Sight | None = None) -> sa.Select[Any]:
    return sa.select().select_from(table).correlate(*outer.tables if outer and outer.tables else [None])


def _tables_in(table: sa.FromClause) -> list[sa.FromClause]:
    if isinstance(table, sa.FromGrouping):
        return _tables_in(table.element)
    return [*_tables_in(table.left), *_tables_in(table.right)] if isinstance(table, sa.Join) else [table]


class _Compiler:
    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self._dialect = layout.dialect

    def query(self, query: Query, outer: _Sight) -> Statement:
        if isinstance(query, Select):
            return self._select(query, outer)
        if isinstance(query, tree.Paths):
            raise DeclinedError
        self._check_derivable(query)
        members = [self.query(member, outer).as_table() for member in query.queries]
        selects = [selecting(_from(table), terms[: query.width]) for table, terms in members]
        if len({tuple(each.space for each in select.terms) for select in selects}) > 1:
            raise DeclinedError
        combined = Statement(_COMBINED[query.operator](*(select.sql for select in selects)), selects[0].terms)
        table, terms = combined.as_table()
        return selecting(_from(table), terms)

    def _check_derivable(self, query: Query) -> None:
        if tree.free_variables(query) and not self._dialect.correlates_derived_tables:
            raise DeclinedError

    def _select(self, select: Select, outer: _Sight) -> Statement:
        base, sight = self._matched(select.match, outer)
        if select.keys is not None:
            base, sight = self._grouped(select, base, sight, outer)
        statement = selecting(base, [self._value(column, sight) for column in select.columns])
        if select.distinct:
            self._check_derivable(select)
            table, terms = replace(statement, sql=statement.sql.distinct()).as_table()
            statement = selecting(_from(table), terms)
        if select.limit:
            self._check_derivable(select)
            table, terms = statement.as_table()
            rank = func.rank().over(order_by=self._ordering(select, terms))
            table, (*terms, ranks) = selecting(_from(table), [*terms, term(rank, "number")]).as_table()
            statement = selecting(_from(table).where(ranks.sql <= raw(str(int(select.limit)))), terms)
        # By name, since the database cannot tell that two expressions with parameters are the same.
        named = iter(statement.sql.selected_columns)
        labels = [replace(each, columns=tuple(next(named) for _ in each.columns)) for each in statement.terms]
        return replace(statement, sql=statement.sql.order_by(*self._ordering(select, labels)))

    def _ordering(self, select: Select, terms: Sequence[Term]) -> list[Sql]:
        return [sql for key in select.order for sql in self._dialect.ordering(terms[key.column].sql, key.descending)]

    def _matched(self, match: tree.Match, outer: _Sight) -> tuple[sa.Select[Any], _Sight]:
        bound, tables, tests = dict(outer.bound), list(outer.tables), list[Sql]()
        source: sa.FromClause | None = None
        for move in plan(match, outer.bound):
            if not isinstance(move, Start | Follow):
                continue
            if isinstance(move, Follow) and move.link.repeat:
                raise DeclinedError
            joined = self._layout.start(move.variable) if isinstance(move, Start) else self._layout.follow(move, bound)
            bound |= joined.bound
            tables += [] if joined.table is None else _tables_in(joined.table)
            if isinstance(move, Start) and move.join and not self._dialect.joins_on_any_value:
                tests += self._joining(move.variable, move.join, _Sight(bound, tuple(tables)))
            if isinstance(move, Follow) and move.link.optional:
                if source is None or joined.table is None or tree.free_variables(move.link) & outer.bound.keys():
                    # Not every database lets a join's condition use the variables of the query around it.
                    raise DeclinedError
                on = sa.and_(*joined.tests, self._test(move.link.where, _Sight(bound, tuple(tables))))
                source = self._layout.join(source, joined.table, on, optional=True)
                continue
            tests += joined.tests
            if joined.table is not None:
                source = joined.table if source is None else self._layout.join(source, joined.table, sa.true(), False)
        sight = _Sight(bound, tuple(tables))
        tests += self._narrowings(match.where, sight)
        base = sa.select().correlate(*outer.tables or [None]).where(*tests, self._test(match.where, sight))
        return base if source is None else base.select_from(source), sight

    def _joining(self, variable: tree.Variable, sides: Sequence[Expression], sight: _Sight) -> list[Sql]:
        """The equality as one of bare columns. Without it every pair is tried, which the reference avoids."""
        one, other = (self._value(side, sight).indexed for side in sides)
        if one is not None and other is not None and not any(isinstance(s, tree.Typed) and s.in_text for s in sides):
            return [one == other]
        if variable.size > _FEW_ROWS and not any(isinstance(side, tree.Element) for side in sides):
            raise DeclinedError
        return []

    def _narrowings(self, where: Condition, sight: _Sight) -> Iterator[Sql]:
        """Tests that add nothing to `where`, but that an index can answer."""
        for test in tree.conjuncts(where):
            match test:
                case tree.Compare(sign, tree.Typed() as read, tree.Constant(value)):
                    found = self._dialect.narrowing(sign, self._value(read, sight), [value])
                case tree.OneOf(tree.Typed() as read, values):
                    found = self._dialect.narrowing("=", self._value(read, sight), values)
                case _:
                    found = None
            if found is not None:
                yield found

    def _grouped(
        self, select: Select, base: sa.Select[Any], sight: _Sight, outer: _Sight
    ) -> tuple[sa.Select[Any], _Sight]:
        keys, aggregates = select.keys or (), tree.aggregates([*select.columns, select.having])
        operands = [each.operand for each in aggregates if each.operand]
        values = {part: self._value(part, sight) for part in dict.fromkeys([*keys, *operands])}
        if not keys and not aggregates:
            raise DeclinedError
        if keys:
            # The keys get names in an inner statement, for the reason that the order's do.
            self._check_derivable(select)
            table, terms = selecting(base, list(values.values())).as_table()
            values = dict(zip(values, terms, strict=True))
            base = _from(table, outer).group_by(*(sql for key in keys for sql in values[key].columns))
            sight = _Sight(outer.bound, (*outer.tables, table))
        known: dict[Part, Term] = {key: values[key] for key in keys}
        known |= {each: self._aggregate(each, values[each.operand] if each.operand else None) for each in aggregates}
        sight = replace(sight, known=known)
        if select.having == tree.TRUE:
            return base, sight
        if not keys:
            raise DeclinedError
        return base.having(self._test(select.having, sight)), sight

    def _aggregate(self, aggregate: tree.Aggregate, operand: Term | None) -> Term:
        if operand is None:
            return term(func.count(), "number")
        if aggregate.function in ("least", "greatest"):
            extreme = func.min if aggregate.function == "least" else func.max
            return replace(operand, columns=(extreme(operand.sql),), indexed=None)
        value = operand.columns[0]
        if aggregate.function == "mean":
            value = self._dialect.real(value)
        if aggregate.distinct:
            value = (value if aggregate.function == "mean" else self._single(operand)).distinct()
        return term(getattr(func, _SUMMARIES[aggregate.function])(value), "number")

    def _value(self, part: Expression, sight: _Sight) -> Term:
        if sight.known and part in sight.known:
            return sight.known[part]
        match part:
            case tree.Constant(value, kind):
                return term(self._constant(value), kind)
            case tree.Element(variable):
                return sight.bound[variable].identity()
            case tree.Name(variable):
                return sight.bound[variable].name()
            case tree.Property(variable, key):
                return sight.bound[variable].stored(key)
            case tree.Typed():
                return sight.bound[part.property.variable].typed(part)
            case tree.Lowered(operand):
                return term(supported(self._dialect.lowered(self._value(operand, sight).sql)), "text")
            case tree.DatePart(name, operand):
                return term(self._dialect.date_part(name, self._value(operand, sight)), "number")
            case tree.Seconds(operand):
                return term(supported(self._dialect.seconds(self._value(operand, sight))), "number")
            case tree.Arithmetic(sign, left, right):
                one, other = self._value(left, sight).sql, self._value(right, sight).sql
                if sign == "/":
                    divisor = func.nullif(self._dialect.real(other), raw("0"))
                    return term(arithmetic(self._dialect.real(one), sign, divisor), "number")
                return term(arithmetic(self._dialect.wide(one), sign, self._dialect.wide(other)), "number")
            case tree.ValueOf(query):
                inner = self._select(
                    replace(query, columns=query.columns[:1], order=query.order[:1], limit=None), sight
                )
                only = inner.sql.limit(raw("1")) if query.limit else inner.sql
                return replace(inner.terms[0], columns=(only.scalar_subquery(),), indexed=None)
        raise DeclinedError

    def _constant(self, value: tree.Scalar) -> Sql:
        if isinstance(value, str) and "\0" in value:
            raise DeclinedError
        return self._dialect.constant(value)

    def _test(self, part: Condition, sight: _Sight) -> Sql:
        match part:
            case tree.AllOf(conditions):
                return sa.and_(sa.true(), *(self._test(each, sight) for each in conditions))
            case tree.AnyOf(conditions):
                return sa.or_(sa.false(), *(self._test(each, sight) for each in conditions))
            case tree.Not(condition):
                return sa.not_(self._test(condition, sight))
            case tree.Compare("=", operand, tree.Constant(value)):
                return self._one_of(self._value(operand, sight), (value,))
            case tree.Compare(sign, left, right):
                return compared(self._dialect, sign, self._value(left, sight), self._value(right, sight))
            case tree.OneOf(tree.Element(variable), ids) if variable in sight.bound:
                return sight.bound[variable].among([*map(str, ids)])
            case tree.OneOf(operand, values) if not isinstance(operand, tree.Element):
                return self._one_of(self._value(operand, sight), values)
            case tree.Within(operand, query):
                return self._within(self._value(operand, sight), query, sight)
            case tree.Missing(operand):
                return self._value(operand, sight).columns[0].is_(None)
            case tree.Labelled(variable, labels):
                return sight.bound[variable].labelled(labels)
            case tree.Exists(match):
                return self._matched(match, sight)[0].add_columns(raw("1")).exists()
        raise DeclinedError

    def _one_of(self, value: Term, constants: Sequence[tree.Scalar]) -> Sql:
        listed = [*map(self._constant, constants)]
        return value.sql == listed[0] if len(listed) == 1 else value.sql.in_(listed)

    def _within(self, value: Term, query: Query, sight: _Sight) -> Sql:
        inner = self.query(query, sight)
        (column, *others), only = inner.terms, inner.sql.order_by(None)
        if column.space != value.space:
            raise DeclinedError
        if others or len(column.columns) > 1:
            self._check_derivable(query)
            table, (column, *_) = inner.as_table()
            only = _from(table).add_columns(self._single(column))
        return self._single(value).in_(only)

    def _single(self, value: Term) -> Sql:
        return value.sql if len(value.columns) == 1 else supported(self._dialect.packed(value.columns))
