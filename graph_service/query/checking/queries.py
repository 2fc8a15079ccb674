"""Checks a whole query: what kind it is, its columns, its groups and its order."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import count
from typing import Any, Literal, TypeAlias

from graph_service.query import tree
from graph_service.query.checking import grouping, names
from graph_service.query.checking.aggregates import Place
from graph_service.query.checking.matches import Always, MatchChecker, Sight
from graph_service.query.checking.operands import Operand, Reader, Sort, invalid, mismatch
from graph_service.query.checking.repeats import without_needless_once
from graph_service.query.checking.terms import TermChecker
from graph_service.query.dates import Clock
from graph_service.query.profile import Profile
from graph_service.query.profile.properties import PropertyProfile
from graph_service.query.tree import Aggregate, Condition, Constant, DateForms, Expression, Query, Select
from jev_graph import Step
from jev_graph.v1 import query_pb2 as pb

# A query gives the table, or the rows of a source. In any other, its columns are read in one of the last three ways.
_Use: TypeAlias = Literal["table", "source", "keys", "stored", "typed"]

_ANY_ROW = Constant(1, "number")


@dataclass(frozen=True)
class Checked:
    """The table has the first columns of `query`, whose `words` head them. A `limit` with no order is kept here."""

    query: Query
    columns: tuple[Operand, ...]
    yes_no: bool = False
    limit: int | None = None
    warnings: tuple[str, ...] = ()

    @property
    def headings(self) -> tuple[str, ...]:
        return tuple(column.words for column in self.columns)

    @property
    def sorts(self) -> tuple[Sort, ...]:
        return tuple(column.sort for column in self.columns)


def check(
    message: pb.Query,
    profile: Profile,
    date_order: DateForms | None = None,
    clock: Clock | None = None,
    always: Sequence[Always] = (),
) -> Checked:
    checker = _Checker(profile, date_order, clock or Clock(), always)
    return replace(checker.query(message, {}, "table"), warnings=tuple(checker.reader.warnings))


class _Checker:
    def __init__(self, profile: Profile, date_order: DateForms | None, clock: Clock, always: Sequence[Always]) -> None:
        self._profile = profile
        self.reader = Reader(date_order, str(clock.zone))
        self._names = (f"v{number}" for number in count())
        self._matches = MatchChecker(profile, self._names, self._where, self._rows, self.reader.warnings, always)
        self._terms = TermChecker(profile, self.reader, clock, self._names, self._matches, self._values)

    def _where(self, message: pb.Condition | None, sight: Sight) -> Condition:
        return tree.TRUE if message is None else self._terms.condition(message, Place(sight))

    def _rows(self, message: pb.Query) -> tuple[Query, tuple[Operand, ...]]:
        checked = self.query(message, {}, "source")
        return checked.query, checked.columns

    def _values(self, message: pb.Query, sight: Sight, sort: Sort | None) -> tuple[Query, Operand]:
        checked = self.query(message, sight, "typed", sort)
        return checked.query, checked.columns[0]

    def query(self, message: pb.Query, outer: Sight, use: _Use, sort: Sort | None = None) -> Checked:
        if message.yes_no and use != "table":
            raise invalid("only the outermost query can be `yes_no`: use `exists`")
        if kind := message.WhichOneof("combine") or ("shortest_paths" if message.HasField("shortest_paths") else ""):
            if extra := [field.name for field, _ in message.ListFields() if field.name not in (kind, "yes_no")]:
                raise invalid(f"`{kind}` does not go with `{extra[0]}`: make it the source of another query")
            if kind == "shortest_paths":
                return self._paths(message, use, sort)
            return self._combination(message, kind, outer, use, sort)
        is_counted = message.order_by or message.cut_ties
        if message.HasField("limit") and not (message.limit and (is_counted or use == "table")):
            raise invalid("a limit is at least 1, and in a sub-query it needs an `order_by`")
        if message.offset and not is_counted:
            raise invalid("an offset needs an `order_by`")
        if not (message.columns or message.yes_no):
            raise invalid("a query needs `columns`, `yes_no`, `shortest_paths`, or a union, intersection or difference")
        return self._select(message, outer, use, sort)

    def _paths(self, message: pb.Query, use: _Use, sort: Sort | None) -> Checked:
        asked = message.shortest_paths
        if not (asked.start_ids and asked.end_ids):
            raise invalid("`shortest_paths` needs `start_ids` and `end_ids`")
        if use == "typed" and not (asked.length and sort in (None, "number")):
            raise invalid("of shortest paths, only the `length` is a value, and it is a number")
        types = names.known_types(asked.types, self._profile) or tuple(self._profile.relations)
        steps = tuple(Step(name, way) for name in types for way in ("out", "in") if way == "out" or not asked.directed)
        ends = (tuple(dict.fromkeys(ids)) for ids in (asked.start_ids, asked.end_ids))
        most, length = asked.most if asked.HasField("most") else None, asked.length or message.yes_no
        passable, along = self._matches.on_the_way(via := next(self._names), types)
        paths = tree.Paths(next(ends), next(ends), steps, most, length, via, passable, passable, along)
        shown: dict[str, Sort] = {"length": "number"} if length else {"from": "node", "relation": "text", "to": "node"}
        return Checked(paths, tuple(Operand(_ANY_ROW, kind, words) for words, kind in shown.items()), message.yes_no)

    def _combination(self, message: pb.Query, operator: Any, outer: Sight, use: _Use, sort: Sort | None) -> Checked:
        members, keeps_repeats = getattr(message, operator).queries, getattr(message, operator).keep_repeats
        if len(members) < 2:
            raise invalid(f"`{operator}` needs at least two queries")
        if keeps_repeats and operator != "union":
            raise invalid("only a union can `keep_repeats`")
        each_use: _Use = use if use not in ("table", "source") else "source" if keeps_repeats else "keys"
        first = self.query(members[0], outer, each_use, sort)
        sort = sort or (first.sorts[0] if use == "typed" else None)
        checked = [first, *(self.query(each, outer, each_use, sort) for each in members[1:])]
        if len({len(each.columns) for each in checked}) > 1:
            raise invalid(f"the queries of `{operator}` have different numbers of columns")
        columns = [*zip(*(each.columns for each in checked), strict=True)]
        for sorts in (
            {each.sort for each in column if not isinstance(each.expression, tree.Null)} for column in columns
        ):
            if len(sorts) > 1 and (operator != "union" or sorts & {"node", "edge"}):
                raise mismatch(f"a column of `{operator}` mixes {' and '.join(sorted(sorts))}")
            if len(sorts) > 1 and each_use == "keys":
                return self._combination(message, operator, outer, "stored", None)
        queries = tuple(each.query for each in checked)
        query = tree.Combination("union_all" if keeps_repeats else operator, queries, len(columns))
        return Checked(query, tuple(map(_combined, columns)), message.yes_no)

    def _select(self, message: pb.Query, outer: Sight, use: _Use, sort: Sort | None) -> Checked:
        terms = self._terms
        match, sight = self._matches.check(message.match, message.where if message.HasField("where") else None, outer)
        local = tree.declared(match)
        operands = [terms.operand(column.value, Place(sight, local)) for column in message.columns]
        headings = [column.name or each.words for column, each in zip(message.columns, operands, strict=True)]
        after = Place(sight, local, dict(zip(headings, operands, strict=True)))
        having = terms.condition(message.having, after) if message.HasField("having") else tree.TRUE
        qualify = terms.condition(message.qualify, after) if message.HasField("qualify") else tree.TRUE
        ordering = [terms.order_key(terms.operand(order.value, after)) for order in message.order_by]
        keys = [self.reader.key(terms.operand(key, Place(sight))) for key in message.group_by]
        if tree.windows([having]):
            raise invalid("`having` comes before the windows: test one in `qualify`")
        stated = [*(operand.expression for operand in operands), qualify, *ordering]
        aggregated = bool(keys or message.HasField("having") or tree.aggregates(stated))
        in_table: _Use = "keys" if aggregated or message.distinct else "stored"
        columns = self._columns(operands, in_table if use in ("table", "source") else use, sort)
        select = Select(match, tuple(columns) or (_ANY_ROW,), None, having, qualify=qualify)
        if aggregated or tree.windows(stated) or qualify != tree.TRUE:
            if message.distinct and not all(grouping.is_fixed(key, columns, local) for key in ordering):
                raise invalid("distinct groups, or distinct rows with windows, can only be ordered by their columns")
            select = replace(select, distinct=message.distinct)
            keys += [column for column in columns if grouping.is_key(column, local)]
        elif message.distinct:
            aggregated, keys = True, list(select.columns)
            for number, (key, order) in enumerate(zip(ordering, message.order_by, strict=True)):
                if not grouping.is_fixed(key, keys, local):
                    ordering[number] = Aggregate("greatest" if order.descending else "least", key)
        if aggregated:
            keys += list(grouping.implied_keys([*columns, having, qualify, *ordering], keys, local))
            select = replace(select, keys=tuple(dict.fromkeys(keys)))
        if message.offset or (not message.yes_no and (use == "table" or message.limit)):
            select = _ordered(select, ordering, message)
        shown = (
            _as_column(each, value, heading, sort)
            for each, value, heading in zip(operands, columns, headings, strict=True)
        )
        return Checked(
            without_needless_once(select, self._profile), tuple(shown), message.yes_no, message.limit or None
        )

    def _columns(self, operands: Sequence[Operand], use: _Use, sort: Sort | None) -> list[Expression]:
        if use == "typed":
            if len(operands) != 1:
                raise invalid(f"a sub-query that gives values needs one column, not {len(operands)}")
            return [self.reader.single(operands[0], sort)]
        return [self.reader.key(operand) if use == "keys" else self.reader.shown(operand) for operand in operands]


def _as_column(operand: Operand, value: Expression, heading: str, sort: Sort | None) -> Operand:
    profile = operand.profile if value == operand.expression else None
    period = operand.period if sort in (None, "text") else None
    return replace(operand, expression=value, sort=sort or operand.sort, words=heading, profile=profile, period=period)


def _combined(columns: Sequence[Operand]) -> Operand:
    """One column of a combination. If its values are not all of one sort, it is like a property that holds them all."""
    stated = [each for each in columns if not isinstance(each.expression, tree.Null)] or columns
    first, profile = replace(stated[0], words=columns[0].words), None
    if any(each.profile or each.sort != first.sort for each in stated):
        profile = PropertyProfile.merged(each.profile or PropertyProfile.of_kind(each.sort) for each in stated)
    return replace(
        first,
        sort=profile.commonest_kind if profile else first.sort,
        profile=profile,
        sampled=any(each.sampled for each in stated),
        order=first.order if all(each.order == first.order for each in stated) else (),
        period=first.period if all(each.period == first.period for each in stated) else None,
        labels=tuple({label: None for c in stated for label in c.labels}) if all(c.labels for c in stated) else (),
    )


def _ordered(select: Select, keys: Sequence[Expression], message: pb.Query) -> Select:
    columns = [*select.columns, *(key for key in dict.fromkeys(keys) if key not in select.columns)]
    order = tuple(
        tree.Order(columns.index(key), each.descending, each.missing_first)
        for key, each in zip(keys, message.order_by, strict=True)
    )
    limit = (message.limit or None) if keys or message.cut_ties else None
    cuts_ties = message.cut_ties and bool(limit or message.offset)
    return replace(select, columns=tuple(columns), order=order, limit=limit, offset=message.offset, cuts_ties=cuts_ties)
