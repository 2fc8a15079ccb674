"""A query's tree as one SQLAlchemy statement."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import sqlalchemy as sa
from sqlalchemy import func

from graph_service.query import tree
from graph_service.query.dates import shifted
from graph_service.query.planning import Follow, Scan, Start, Test, plan
from graph_service.query.tree import Condition, Expression, Part, Query, Select
from graph_service.stores.relational import summaries
from graph_service.stores.relational.dialects import Sql, Term, raw
from graph_service.stores.relational.expressions import Expressions
from graph_service.stores.relational.layout import DeclinedError, Joined, Layout
from graph_service.stores.relational.statement import Layers, Sight, Statement, rows_of, selecting
from graph_service.stores.relational.terms import Cells, equal, single, term, where, whole_number

_FEW_ROWS = 200
_DAY = 86_400
# Not every database takes an offset with no limit.
_ALL_ROWS = 2**31 - 1
_COMBINED = {"union": sa.union, "union_all": sa.union_all, "intersection": sa.intersect, "difference": sa.except_}


def compile_query(query: Query, layout: Layout, most: int | None) -> Statement:
    """Raises DeclinedError for what has no sure translation."""
    statement = _Compiler(layout).query(query, Sight())
    return statement if most is None else replace(statement, sql=statement.sql.limit(_number(most)))


def _number(number: int) -> Sql:
    return raw(str(int(number)))


def _tables_in(table: sa.FromClause) -> list[sa.FromClause]:
    if isinstance(table, sa.FromGrouping):
        return _tables_in(table.element)
    return [*_tables_in(table.left), *_tables_in(table.right)] if isinstance(table, sa.Join) else [table]


def _around(statement: Statement, width: int | None = None) -> Statement:
    table, terms = statement.as_table()
    return selecting(rows_of(table), terms[:width])


def _plainer(aggregate: tree.Aggregate, match: tree.Match) -> tree.Aggregate:
    """A match of one variable has a row for each node, so counting them takes no ids, which may be dear to make."""
    only = tree.Element(match.nodes[0].name) if len(match.nodes) == 1 and not (match.links or match.sources) else None
    if aggregate.function == "count" and only and aggregate.operand == only and not aggregate.once_per:
        return replace(aggregate, operand=None, distinct=False)
    return aggregate


class _Compiler:
    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self._dialect = layout.dialect
        expressions = Expressions(layout.dialect, self)
        self._value, self._test = expressions.value, expressions.test

    def query(self, query: Query, outer: Sight) -> Statement:
        if isinstance(query, Select):
            return self._select(query, outer)
        if isinstance(query, tree.Paths):
            raise DeclinedError
        self._check_derivable(query)
        selects = [_around(self.query(member, outer), query.width) for member in query.queries]
        if len({tuple(each.space for each in select.terms) for select in selects}) > 1:
            raise DeclinedError
        columns = zip(*(select.terms for select in selects), strict=True)
        terms = [next((each for each in column if not each.whole), column[0]) for column in columns]
        return _around(Statement(_COMBINED[query.operator](*(select.sql for select in selects)), terms))

    def _check_derivable(self, query: Query) -> None:
        if tree.free_variables(query) and not self._dialect.correlates_derived_tables:
            raise DeclinedError

    def _select(self, select: Select, outer: Sight) -> Statement:
        if tree.has_windows(select):
            select, base, sight = self._windowed(select, outer)
        else:
            base, sight = self._matched(select.match, outer)
            base, sight = (base, sight) if select.keys is None else self._grouped(select, base, sight, outer)
        statement = selecting(base, [self._value(column, sight) for column in select.columns])
        if select.distinct or select.limit or select.offset:
            self._check_derivable(select)
        if select.distinct:
            statement = _around(replace(statement, sql=statement.sql.distinct()))
        if select.cuts_ties:
            cut = self._ordered(select, statement).sql.limit(_number(select.limit or _ALL_ROWS))
            statement = _around(replace(statement, sql=cut.offset(_number(select.offset)) if select.offset else cut))
        elif select.limit or select.offset:
            statement = self._with_ties(select, statement)
        return self._ordered(select, statement)

    def _ordered(self, select: Select, statement: Statement) -> Statement:
        # By name, since the database cannot tell that two expressions with parameters are the same.
        labels = statement.over(statement.sql.selected_columns)
        return replace(statement, sql=statement.sql.order_by(*self._ordering(select, labels)))

    def _ordering(self, select: Select, terms: Sequence[Term]) -> list[Sql]:
        keys = (self._dialect.ordering(terms[k.column].sql, k.descending, k.missing_first) for k in select.order)
        return [sql for key in keys for sql in key]

    def _with_ties(self, select: Select, statement: Statement) -> Statement:
        """The first and the last place that a row and its ties have must reach those that are wanted."""
        table, terms = statement.as_table()
        places = (function.over(order_by=self._ordering(select, terms)) for function in (func.rank(), func.count()))
        table, (*terms, first, last) = selecting(rows_of(table), [*terms, *map(whole_number, places)]).as_table()
        tests = [first.sql <= _number(select.offset + select.limit)] if select.limit else []
        return selecting(rows_of(table).where(*tests, last.sql > _number(select.offset)), terms)

    def _windowed(self, select: Select, outer: Sight) -> tuple[Select, sa.Select[Any], Sight]:
        self._check_derivable(select)
        inner, select = tree.layered(select)
        table, terms = self._select(inner, outer).as_table()
        layers = Layers(rows_of(table), dict(zip(inner.columns, terms, strict=True)))
        value = partial(self._value, sight=Sight(known=layers.values))
        found = tree.windows([*select.columns, select.qualify])
        layers.wrap({each: summaries.window(each, value, self._dialect) for each in found})
        sight = Sight(known=layers.values)
        return select, layers.base.where(*(self._test(t, sight) for t in tree.conjuncts(select.qualify))), sight

    def _matched(self, match: tree.Match, outer: Sight) -> tuple[sa.Select[Any], Sight]:
        bound, tables, tests = dict(outer.bound), list(outer.tables), list[Sql]()
        source: sa.FromClause | None = None
        for move in plan(match, outer.bound):
            if isinstance(move, Test):
                continue
            joined = self._joined(move, Sight(bound, tuple(tables)))
            bound |= joined.bound
            tables += [] if joined.table is None else _tables_in(joined.table)
            if isinstance(move, Start) and move.join:
                tests += self._joining(move.variable, move.join, Sight(bound, tuple(tables)))
            part = None if isinstance(move, Start) else move.link if isinstance(move, Follow) else move.source
            if part and part.optional:
                if source is None or joined.table is None or tree.free_variables(part) & outer.bound.keys():
                    # Not every database lets a join's condition use the variables of the query around it.
                    raise DeclinedError
                on = sa.and_(*joined.tests, self._test(part.where, Sight(bound, tuple(tables))))
                source = self._layout.join(source, joined.table, on, optional=True)
                continue
            is_on = self._layout.tests_joins and source is not None and joined.table is not None and not outer.bound
            tests += [] if is_on else joined.tests
            if joined.table is not None:
                on = sa.and_(sa.true(), *(joined.tests if is_on else ()))
                source = joined.table if source is None else self._layout.join(source, joined.table, on, False)
        sight = Sight(bound, tuple(tables))
        tests += [*self._narrowings(match.where, sight), *(self._test(t, sight) for t in tree.conjuncts(match.where))]
        base = sa.select().correlate(*outer.tables or [None]).where(*tests)
        return base if source is None else base.select_from(source), sight

    def _joined(self, move: Start | Follow | Scan, sight: Sight) -> Joined:
        if isinstance(move, Start):
            return self._layout.start(move.variable)
        if isinstance(move, Follow):
            if move.link.repeat:
                raise DeclinedError
            return self._layout.follow(move, sight.bound)
        name, (table, terms) = move.source.name, self.query(move.source.query, Sight()).as_table()
        if not move.join or self._dialect.joins_on_any_value:
            return Joined(table, [], {name: Cells(terms, self._dialect)})
        # SQLite makes an index of a bare column, and an offset keeps it from merging this SELECT into the next.
        own = self._value(move.join[0], Sight({name: Cells(terms, self._dialect)}, (table,)))
        table, (*terms, own) = selecting(rows_of(table).limit(raw("-1")).offset(raw("0")), [*terms, own]).as_table()
        return Joined(table, [equal(own, self._value(move.join[1], sight))], {name: Cells(terms, self._dialect)})

    def _joining(self, variable: tree.Variable, sides: Sequence[Expression], sight: Sight) -> list[Sql]:
        """The equality as one of bare columns. Without it every pair is tried, which the reference avoids."""
        if self._dialect.joins_on_any_value:
            return []
        one, other = (self._value(side, sight) for side in sides)
        if any(isinstance(side, tree.Element) for side in sides):
            return [one.indexed == other.sql] if one.indexed is not None and one.space == other.space else []
        is_spelt = any(isinstance(side, tree.Typed) and side.in_text for side in sides)
        if one.indexed is not None and other.indexed is not None and not is_spelt:
            return [one.indexed == other.indexed]
        if variable.size > _FEW_ROWS:
            raise DeclinedError
        return []

    def _narrowings(self, where: Condition, sight: Sight) -> Iterator[Sql]:
        """Tests that add nothing to `where`, but that an index can answer."""
        for test in tree.conjuncts(where):
            match test:
                case tree.Compare(sign, tree.Typed() as read, tree.Constant(value)) if read.zone:
                    # The index is in UTC, from which no zone is a day away.
                    bound = (
                        shifted(str(value), _DAY if sign in ("<", "<=") else -_DAY, "second") if sign != "=" else None
                    )
                    found = self._dialect.narrowing(sign, self._value(read, sight), [bound]) if bound else None
                case tree.Compare(sign, tree.Typed() as read, tree.Constant(value)):
                    found = self._dialect.narrowing(sign, self._value(read, sight), [value])
                case tree.OneOf(tree.Typed() as read, values) if not read.zone:
                    found = self._dialect.narrowing("=", self._value(read, sight), values)
                case _:
                    found = None
            if found is not None:
                yield found

    def _grouped(
        self, select: Select, base: sa.Select[Any], sight: Sight, outer: Sight
    ) -> tuple[sa.Select[Any], Sight]:
        plainer = {each: _plainer(each, select.match) for each in tree.aggregates_of(select)}
        keys, aggregates = select.keys or (), [*dict.fromkeys(plainer.values())]
        if not keys and (not aggregates or select.having != tree.TRUE):
            raise DeclinedError
        read = [*keys, *(each.once_per for each in aggregates if each.once_per)]
        layers = Layers(base, {part: self._value(part, sight) for part in read})
        layers.values |= {each: self._taken(each, sight) for each in aggregates if each.operand or each.where}
        if keys or any(summaries.needs_windows(each, self._dialect) for each in aggregates):
            # The keys get names in an inner statement, for the reason that the order's do.
            self._check_derivable(select)
            layers.wrap()
            summaries.prepare(aggregates, keys, layers, self._dialect)
            assert layers.table is not None
            base = rows_of(layers.table, outer).group_by(*(sql for key in keys for sql in layers.values[key].columns))
            sight = Sight(outer.bound, (*outer.tables, layers.table))
        known: dict[Part, Term] = {key: layers.values[key] for key in keys}
        known |= {given: summaries.aggregate(each, layers, self._dialect) for given, each in plainer.items()}
        sight = replace(sight, known=known)
        return base if select.having == tree.TRUE else base.having(self._test(select.having, sight)), sight

    def _taken(self, aggregate: tree.Aggregate, sight: Sight) -> Term:
        value = self._value(aggregate.operand, sight) if aggregate.operand else term(raw("1"), "number")
        return where(self._test(aggregate.where, sight), value) if aggregate.where else value

    def only_value(self, query: Select, sight: Sight) -> Term:
        if query.offset or any(key.column for key in query.order[: None if query.cuts_ties else 1]):
            inner = _around(self._select(query, sight), 1)
        else:
            first = replace(query, columns=query.columns[:1], order=query.order[:1], limit=None, cuts_ties=False)
            inner = self._select(first, sight)
        if len(inner.terms[0].columns) > 1:
            raise DeclinedError
        return inner.terms[0].holding((inner.sql.limit(raw("1")) if query.limit else inner.sql).scalar_subquery())

    def within(self, value: Term, query: Query, sight: Sight) -> Sql:
        inner = self.query(query, sight)
        (column, *others), only = inner.terms, inner.sql.order_by(None)
        if column.space != value.space:
            raise DeclinedError
        if others or len(column.columns) > 1:
            self._check_derivable(query)
            table, (column, *_) = inner.as_table()
            only = rows_of(table).add_columns(single(column, self._dialect))
        return single(value, self._dialect).in_(only)

    def exists(self, match: tree.Match, sight: Sight) -> Sql:
        return self._matched(match, sight)[0].add_columns(raw("1")).exists()
