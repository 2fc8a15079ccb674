"""Checks a whole query: its columns, conditions and expressions, which may hold further queries."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import count
from typing import Any, Final, cast

from graph_service.query import tree
from graph_service.query.checking import grouping, names
from graph_service.query.checking.matches import MatchChecker, Sight
from graph_service.query.checking.operands import Operand, Reader, Sort, any_item, invalid, mismatch
from graph_service.query.profile import Profile
from graph_service.query.tree import Aggregate, Condition, Constant, DateForms, Expression, Operator, Query, Select
from jev_graph.v1 import query_pb2 as pb
from service_runtime.spelling import quote, unknown

_ARITHMETIC: dict[str, Any] = {"add": "+", "subtract": "-", "multiply": "*", "divide": "/"}
_OPERATORS: dict[str, Operator] = {
    "equal": "=",
    "not_equal": "=",
    "less": "<",
    "at_most": "<=",
    "greater": ">",
    "at_least": ">=",
    "contains": "contains",
    "starts_with": "starts_with",
    "ends_with": "ends_with",
}
_ANY_ROW = Constant(1, "number")


@dataclass(frozen=True)
class Checked:
    """The table has the first columns of `query`, one for each heading. A `limit` with no order is kept here."""

    query: Query
    headings: tuple[str, ...]
    sorts: tuple[Sort, ...]
    yes_no: bool = False
    limit: int | None = None
    warnings: tuple[str, ...] = ()


@dataclass(frozen=True)
class _Place:
    """Where an expression stands. `aggregated` are the variables that an aggregate may range over, if one may stand."""

    sight: Sight
    aggregated: set[str] | None = None
    columns: Mapping[str, Operand] = field(default_factory=dict)


def check(message: pb.Query, profile: Profile, date_order: DateForms | None = None) -> Checked:
    checker = _Checker(profile, date_order)
    return replace(checker.query(message, {}, "table"), warnings=tuple(checker.reader.warnings))


class _Checker:
    def __init__(self, profile: Profile, date_order: DateForms | None) -> None:
        self._profile = profile
        self.reader = Reader(date_order)
        variables = (f"v{number}" for number in count())
        self._matches = MatchChecker(profile, variables, self._where, self.reader.warnings)

    def query(self, message: pb.Query, outer: Sight, use: str, sort: Sort | None = None) -> Checked:
        """`use` is "table", or for a sub-query how its columns are read: "keys", "stored", or "typed" as `sort`."""
        if message.yes_no and use != "table":
            raise invalid("only the outermost query can be `yes_no`: use `exists`")
        if operator := message.WhichOneof("combine"):
            return self._combination(message, operator, outer, use, sort)
        if message.HasField("limit") and not (message.limit and (message.order_by or use == "table")):
            raise invalid("a limit is at least 1, and in a sub-query it needs an `order_by`")
        if not (message.columns or message.yes_no):
            raise invalid("a query needs `columns`, `yes_no`, or a union, intersection or difference")
        return self._select(message, outer, use, sort)

    def _combination(self, message: pb.Query, operator: Any, outer: Sight, use: str, sort: Sort | None) -> Checked:
        members = getattr(message, operator).queries
        if extra := [field.name for field, _ in message.ListFields() if field.name not in (operator, "yes_no")]:
            raise invalid(f"`{operator}` does not go with `{extra[0]}`: match the nodes that are `among` its rows")
        if len(members) < 2:
            raise invalid(f"`{operator}` needs at least two queries")
        first = self.query(members[0], outer, "keys" if use == "table" else use, sort)
        sort = sort or (first.sorts[0] if use == "typed" else None)
        checked = [first, *(self.query(each, outer, "keys" if use == "table" else use, sort) for each in members[1:])]
        if len({len(each.sorts) for each in checked}) > 1:
            raise invalid(f"the queries of `{operator}` have different numbers of columns")
        for sorts in map(set, zip(*(each.sorts for each in checked), strict=True)):
            if len(sorts) > 1 and (operator != "union" or sorts & {"node", "edge"}):
                raise mismatch(f"a column of `{operator}` mixes {' and '.join(sorted(sorts))}")
            if len(sorts) > 1 and use != "stored":
                return self._combination(message, operator, outer, "stored", None)
        query = tree.Combination(operator, tuple(each.query for each in checked), len(first.sorts))
        return Checked(query, first.headings, first.sorts, message.yes_no)

    def _select(self, message: pb.Query, outer: Sight, use: str, sort: Sort | None) -> Checked:
        match, sight = self._matches.check(message.match, message.where if message.HasField("where") else None, outer)
        local = tree.declared(match)
        operands = [self._operand(column.value, _Place(sight, local)) for column in message.columns]
        headings = [column.name or each.words for column, each in zip(message.columns, operands, strict=True)]
        after = _Place(sight, local, dict(zip(headings, operands, strict=True)))
        having = self._condition(message.having, after) if message.HasField("having") else tree.TRUE
        ordering = [self._order_key(self._operand(order.value, after)) for order in message.order_by]
        keys = [self.reader.key(self._operand(key, _Place(sight))) for key in message.group_by]
        stated = [*(operand.expression for operand in operands), *ordering]
        aggregated = bool(keys or message.HasField("having") or tree.aggregates(stated))
        in_table: Final = "keys" if aggregated or message.distinct else "stored"
        columns = self._columns(operands, in_table if use == "table" else use, sort)
        select = Select(match, tuple(columns) or (_ANY_ROW,))
        if aggregated:
            keys += [c for c in columns if not tree.aggregates([c]) and tree.free_variables(c) & local]
            if message.distinct and not all(
                key in columns or grouping.is_fixed(key, columns, local) for key in ordering
            ):
                raise invalid("distinct groups can only be ordered by their columns")
        elif message.distinct:
            keys = list(select.columns)
            for number, (key, order) in enumerate(zip(ordering, message.order_by, strict=True)):
                if not grouping.is_fixed(key, keys, local):
                    ordering[number] = Aggregate("greatest" if order.descending else "least", key)
        if aggregated or message.distinct:
            keys += list(grouping.implied_keys([*columns, having, *ordering], keys, local))
            distinct = aggregated and message.distinct
            select = replace(select, keys=tuple(dict.fromkeys(keys)), having=having, distinct=distinct)
        if not message.yes_no and (use == "table" or message.limit):
            select = _ordered(select, ordering, message)
        sorts = tuple(sort or operand.sort for operand in operands)
        return Checked(select, tuple(headings), sorts, message.yes_no, message.limit or None)

    def _columns(self, operands: Sequence[Operand], use: str, sort: Sort | None) -> list[Expression]:
        if use == "typed":
            if len(operands) != 1:
                raise invalid(f"a sub-query that gives values needs one column, not {len(operands)}")
            return [self.reader.single(operands[0], sort)]
        return [self.reader.key(operand) if use == "keys" else operand.expression for operand in operands]

    def _order_key(self, operand: Operand) -> Expression:
        if operand.sort == "edge":
            raise mismatch(f"the edge {quote(operand.words)} has no order: order by one of its properties")
        if isinstance(operand.expression, tree.Element):
            return tree.Name(operand.expression.variable)
        return self.reader.single(operand)

    def _where(self, message: pb.Condition | None, sight: Sight) -> Condition:
        return tree.TRUE if message is None else self._condition(message, _Place(sight))

    def _condition(self, message: pb.Condition, place: _Place) -> Condition:
        if not (kind := message.WhichOneof("kind")):
            raise invalid("a condition is empty, or of a kind that this server does not know")
        part = getattr(message, kind)
        match kind:
            case "all_of" | "any_of" | "none_of":
                if not (tests := tuple(self._condition(each, place) for each in part.conditions)):
                    raise invalid(f"`{kind}` needs at least one condition")
                if kind == "all_of":
                    return tree.all_of(tests)
                either = tests[0] if len(tests) == 1 else tree.AnyOf(tests)
                return either if kind == "any_of" else tree.Not(either)
            case "between":
                return self._between(*(self._operand(each, place) for each in (part.value, part.low, part.high)))
            case "among":
                return self._among(part, place)
            case "missing":
                return tree.Missing(self.reader.key(self._operand(part, place)))
            case "exists":
                where = part.where if part.HasField("where") else None
                return tree.Exists(self._matches.check(part.match, where, place.sight)[0])
            case "labelled":
                if not (labels := names.known_labels(part.labels, self._profile)):
                    raise invalid("`labelled` needs at least one label")
                return tree.Labelled(names.find_node(part.variable, place.sight).variable, labels)
        left, right = self._operand(part.left, place), self._operand(part.right, place)
        test = self.reader.compare(_OPERATORS[kind], left, right, part.ignore_case)
        return tree.Not(test) if kind == "not_equal" else test

    def _between(self, value: Operand, low: Operand, high: Operand) -> Condition:
        if isinstance(low.expression, Constant) and isinstance(high.expression, Constant):
            # One item of a list must be within both bounds.
            bounds = self.reader.against(">=", value, low.expression), self.reader.against("<=", value, high.expression)
            return any_item(value, tree.all_of(bounds))
        return tree.all_of([self.reader.compare(">=", value, low), self.reader.compare("<=", value, high)])

    def _among(self, message: pb.Among, place: _Place) -> Condition:
        operand = self._operand(message.value, place)
        if message.HasField("query") == bool(message.values):
            raise invalid("`among` needs either `values` or a `query`")
        if message.HasField("query"):
            inner = self.query(message.query, place.sight, "typed", operand.sort)
            return tree.Within(self.reader.single(operand), inner.query)
        values = [self._operand(value, place).expression for value in message.values]
        if not all(isinstance(value, Constant) for value in values):
            raise invalid("the `values` of `among` are constants: use `any_of` for others")
        return self.reader.among(operand, cast(list[Constant], values))

    def _operand(self, message: pb.Expression, place: _Place) -> Operand:
        if not (kind := message.WhichOneof("kind")):
            raise invalid("an expression is empty, or of a kind that this server does not know")
        part = getattr(message, kind)
        match kind:
            case "variable":
                declared = names.find(part, place.sight)
                return Operand(tree.Element(declared.variable), "edge" if declared.is_edge else "node", part)
            case "property":
                return names.find_property(part.of, part.key, place.sight, self._profile)
            case "name":
                return Operand(tree.Name(names.find_node(part, place.sight).variable), "text", f"{part}.name")
            case "column":
                if part not in place.columns:
                    raise invalid(unknown("column", part, place.columns) if place.columns else "no column is in sight")
                return place.columns[part]
            case "text":
                return Operand(Constant(part, "text"), "text", quote(part))
            case "boolean":
                return Operand(Constant(part, "boolean"), "boolean", str(part).lower())
            case "number" | "integer":
                if not math.isfinite(part):
                    raise invalid(f"{part} is not a finite number")
                number = int(part) if part == int(part) and abs(part) < 2**53 else part
                return Operand(Constant(number, "number"), "number", str(number))
            case "add" | "subtract" | "multiply" | "divide":
                left, right = self._operand(part.left, place), self._operand(part.right, place)
                words = f"{_bracketed(left)} {_ARITHMETIC[kind]} {_bracketed(right)}"
                if kind == "subtract" and "date" in (left.sort, right.sort):
                    return Operand(self.reader.days_between(left, right), "number", words)
                sides = (self.reader.single(side, "number") for side in (left, right))
                return Operand(tree.Arithmetic(_ARITHMETIC[kind], *sides), "number", words)
            case "year" | "month" | "day" | "hour":
                date = self._operand(part, place)
                return Operand(tree.DatePart(kind, self.reader.single(date, "date")), "number", f"{kind}({date.words})")
            case "query":
                return self._value_of(part, place)
        return self._aggregate(kind, part, place)

    def _aggregate(self, function: tree.Function, message: pb.Aggregate, place: _Place) -> Operand:
        if place.aggregated is None:
            raise invalid(
                f"`{function}` can stand only in `columns`, `having` and `order_by`, and in no other aggregate"
            )
        if not message.HasField("of"):
            if function != "count" or message.distinct:
                raise invalid(f"`{function}` needs `of`")
            return Operand(Aggregate("count"), "number", "count")
        operand = self._operand(message.of, _Place(place.sight))
        if not tree.free_variables(operand.expression) & place.aggregated:
            raise invalid(f"`{function}` must be of a variable that its own query matches")
        words = f"{function}({'distinct ' * message.distinct}{operand.words})"
        if function == "count":
            return Operand(Aggregate(function, self.reader.key(operand), message.distinct), "number", words)
        sort = "number" if function in ("sum", "mean") else operand.sort
        if sort in ("node", "edge"):
            raise mismatch(f"{sort}s have no {function}: use `order_by` and `limit`")
        return Operand(Aggregate(function, self.reader.single(operand, sort), message.distinct), sort, words)

    def _value_of(self, message: pb.Query, place: _Place) -> Operand:
        inner = self.query(message, place.sight, "typed")
        select = inner.query
        if not (
            isinstance(select, Select) and (select.keys == () or (select.limit == 1 and select.order[0].column == 0))
        ):
            raise invalid("this sub-query could give several values: make it an aggregate, or test with `among`")
        return Operand(tree.ValueOf(select), inner.sorts[0], inner.headings[0])


def _bracketed(operand: Operand) -> str:
    return f"({operand.words})" if isinstance(operand.expression, tree.Arithmetic) else operand.words


def _ordered(select: Select, keys: Sequence[Expression], message: pb.Query) -> Select:
    columns = [*select.columns, *(key for key in dict.fromkeys(keys) if key not in select.columns)]
    order = (tree.Order(columns.index(key), each.descending) for key, each in zip(keys, message.order_by, strict=True))
    return replace(select, columns=tuple(columns), order=tuple(order), limit=(message.limit or None) if keys else None)
