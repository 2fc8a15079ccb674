"""Expressions and conditions as SQL."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Protocol

import sqlalchemy as sa
from sqlalchemy import func

from graph_service.query import tree
from graph_service.query.tree import Condition, Expression, Query, Select
from graph_service.stores.relational import calls
from graph_service.stores.relational.dialects import Dialect, Sql, Term, arithmetic, raw
from graph_service.stores.relational.layout import DeclinedError
from graph_service.stores.relational.statement import Sight
from graph_service.stores.relational.terms import compared, supported, term, whole_number


class SubQueries(Protocol):
    def only_value(self, query: Select, sight: Sight) -> Term: ...

    def within(self, value: Term, query: Query, sight: Sight) -> Sql: ...

    def exists(self, match: tree.Match, sight: Sight) -> Sql: ...


class Expressions:
    def __init__(self, dialect: Dialect, inner: SubQueries) -> None:
        self._dialect = dialect
        self._inner = inner

    def value(self, part: Expression, sight: Sight) -> Term:
        if sight.known and part in sight.known:
            return sight.known[part]
        dialect = self._dialect
        match part:
            case tree.Constant(value, kind):
                return term(self._constant(value), kind, whole=kind == "number" and isinstance(value, int))
            case tree.Null(kind):
                return term(dialect.null(kind), kind, whole=kind == "number")
            case tree.Element(variable):
                return sight.bound[variable].identity()
            case tree.Name(variable):
                return sight.bound[variable].name()
            case tree.Relation(variable):
                return sight.bound[variable].of_edge("relation")
            case tree.End(variable, side):
                return sight.bound[variable].of_edge(side)
            case tree.Property(variable, key):
                return sight.bound[variable].stored(key)
            case tree.Typed():
                return sight.bound[part.property.variable].typed(part)
            case tree.Lowered(operand):
                return term(supported(dialect.lowered(self.value(operand, sight).sql)), "text")
            case tree.DatePart(name, operand):
                return calls.date_part(name, self.value(operand, sight), dialect)
            case tree.Period(unit, operand):
                return calls.period(unit, self.value(operand, sight), dialect)
            case tree.Seconds(operand):
                return whole_number(supported(dialect.seconds(self.value(operand, sight))))
            case tree.Shift(operand, count, length):
                text, instant = supported(dialect.shifted(self.value(operand, sight), count, length))
                return replace(term(dialect.exact(text), "date"), instant=instant)
            case tree.Call(_, arguments):
                return calls.call(part, [self.value(each, sight) for each in arguments], dialect)
            case tree.Cases():
                return self._cases(part, sight)
            case tree.Arithmetic(sign, left, right):
                one, other = self.value(left, sight), self.value(right, sight)
                if sign == "/":
                    divisor = func.nullif(dialect.real(other.sql), raw("0"))
                    return term(arithmetic(dialect.real(one.sql), sign, divisor), "number")
                sql = arithmetic(dialect.wide(one.sql), sign, dialect.wide(other.sql))
                return term(sql, "number", whole=one.whole and other.whole)
            case tree.ValueOf(query):
                return self._inner.only_value(query, sight)
        raise DeclinedError

    def _cases(self, part: tree.Cases, sight: Sight) -> Term:
        given = [*(case.then for case in part.cases), part.otherwise]
        values = [None if each is None or isinstance(each, tree.Null) else self.value(each, sight) for each in given]
        if not (stated := [*filter(None, values)]):
            return self.value(part.cases[0].then, sight)
        if len({each.space for each in stated}) > 1:
            raise DeclinedError
        tests = [self.test(case.when, sight) for case in part.cases]

        def column(number: int) -> Sql:
            *thens, otherwise = (each.columns[number] if each else sa.null() for each in values)
            return sa.case(*zip(tests, thens, strict=True), else_=otherwise if values[-1] else None)

        first = next((each for each in stated if not each.whole), stated[0])
        return first.holding(*map(column, range(len(first.columns))))

    def _constant(self, value: tree.Scalar) -> Sql:
        if isinstance(value, str) and not self._dialect.holds(value):
            raise DeclinedError
        return self._dialect.constant(value)

    def test(self, part: Condition, sight: Sight) -> Sql:
        match part:
            case tree.AllOf(conditions):
                return sa.and_(sa.true(), *(self.test(each, sight) for each in conditions))
            case tree.AnyOf(conditions):
                return sa.or_(sa.false(), *(self.test(each, sight) for each in conditions))
            case tree.Not(condition):
                return sa.not_(self.test(condition, sight))
            case tree.Compare("=", operand, tree.Constant(value)):
                return self._one_of(self.value(operand, sight), (value,))
            case tree.Compare(sign, left, right):
                return compared(self._dialect, sign, self.value(left, sight), self.value(right, sight))
            case tree.Like(operand, pattern) if self._dialect.holds(pattern):
                return self._dialect.like(self.value(operand, sight).sql, pattern)
            case tree.OneOf(tree.Element(variable), ids) if variable in sight.bound:
                return sight.bound[variable].among([*map(str, ids)])
            case tree.OneOf(operand, values) if not isinstance(operand, tree.Element):
                return self._one_of(self.value(operand, sight), values)
            case tree.Within(operand, query):
                return self._inner.within(self.value(operand, sight), query, sight)
            case tree.Missing(operand):
                return self.value(operand, sight).columns[0].is_(None)
            case tree.Labelled(variable, labels):
                return sight.bound[variable].labelled(labels)
            case tree.Exists(match):
                return self._inner.exists(match, sight)
        raise DeclinedError

    def _one_of(self, value: Term, constants: Sequence[tree.Scalar]) -> Sql:
        if value.space.startswith(("row of", "edge ")):
            # It is a key, and they are ids.
            raise DeclinedError
        listed = [*map(self._constant, constants)]
        return value.sql == listed[0] if len(listed) == 1 else value.sql.in_(listed)
