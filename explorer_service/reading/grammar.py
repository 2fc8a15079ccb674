"""The choices that make a form. Only those are offered that keep it valid on the graph."""

from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeAlias, TypeVar

from explorer_service.reading.catalog import Edges, Field, Holder, Hop, Item, Kind, holder_of
from explorer_service.reading.forms import (
    AGGREGATES,
    NODE_BLOCKS,
    ORDERINGS,
    ROW_BLOCKS,
    TEXT_TESTS,
    WITH_NO_VALUE,
    Block,
    Form,
    Operand,
    Route,
    Term,
    Test,
)
from explorer_service.reading.literals import Literal
from explorer_service.reading.sight import Sight

# The shipped weights know these two lists by position.
KEYWORDS = (
    *("end", "here", "either way", "repeat", "yes or no", "all", "or", "at", "ascending", "descending"),
    *("one", "query", "compare", "=", "!=", "between"),
    *AGGREGATES,
    *ORDERINGS,
    *TEXT_TESTS,
    *WITH_NO_VALUE,
    *NODE_BLOCKS,
    *ROW_BLOCKS,
)
SLOTS = (
    *("first column", "column", "test", "first test", "anchor", "aggregated", "route", "operator", "operand"),
    *("upper bound", "compared", "inner column", "inner test", "direction", "order", "limit", "group"),
)
_LONGEST_ROUTE, MOST_COLUMNS, _MOST_TESTS, _MOST_BLOCKS = 5, 6, 5, 2
_MOST_ROWS = 10_000

Action: TypeAlias = str | Item | Literal


class Choice(NamedTuple):
    """`options` lists what may be chosen, which takes some work. `about` is the item that the choice concerns.

    In a route, `route` is the part chosen so far. `reached` are the routes that the form already has.
    """

    slot: str
    options: Callable[[], Sequence[Action]]
    about: Holder | Field | None = None
    start: Kind | None = None
    route: Route = ()
    reached: frozenset[Route] = frozenset()


T = TypeVar("T")
Choosing: TypeAlias = Generator[Choice, Any, T]


@dataclass
class _Scope:
    """Where routes start, and those taken from there."""

    start: Kind
    routes: set[Route] = field(default_factory=lambda: {()})


class Grammar:
    def __init__(self, sight: Sight) -> None:
        self._sight = sight
        self._literals = sight.linked.literals
        self._things: list[Holder | Field] = [*sight.kinds, *sight.edges, *sight.fields]

    def form(self, inner: bool = False) -> Choosing[Form]:
        """An `inner` form is one that a test compares with."""
        extra = () if inner else ("all", "yes or no")
        first = yield Choice("inner column" if inner else "first column", lambda: self._openings(None, *extra))
        yes_no = first == "yes or no"
        if yes_no:
            first = yield Choice("aggregated", lambda: self._sight.kinds)
        column, scope = yield from self._first_term(first)
        columns = [column]
        while not (inner or yes_no) and len(columns) < MOST_COLUMNS:
            opening = yield self._choice("column", lambda: self._openings(scope.start, "all", "end"), scope)
            if opening == "end":
                break
            columns.append((yield from self._term(opening, scope)))
        form = Form(scope.start, tuple(columns), yes_no=yes_no)
        form = yield from self._conditions(form, scope, inner)
        return form if inner or yes_no else (yield from self._shape(form, scope))

    def _choice(
        self, slot: str, options: Callable[[], Sequence[Action]], scope: _Scope, about: Holder | Field | None = None
    ) -> Choice:
        return Choice(slot, options, about, scope.start, (), frozenset(scope.routes))

    def _within_reach(self, start: Kind | None) -> list[Holder | Field]:
        return [each for each in self._things if not start or self._sight.distance(start, each) <= _LONGEST_ROUTE]

    def _openings(self, start: Kind | None, *keywords: str, aggregates: bool = True) -> list[Action]:
        things = self._within_reach(start)
        functions = [name for name in AGGREGATES if aggregates and any(_takes(name, each) for each in things)]
        allowed = [word for word in keywords if word != "all" or any(self._has_fields(each) for each in things)]
        return [*allowed, *functions, *(each for each in things if not isinstance(each, Edges))]

    def _has_fields(self, thing: Holder | Field) -> bool:
        return isinstance(thing, Kind) and bool(self._sight.catalog.fields[thing])

    def _item(self, opening: Action, scope: _Scope | None) -> Choosing[tuple[Holder | Field, str]]:
        if not isinstance(opening, str):
            assert isinstance(opening, Kind | Field)
            return opening, ""

        def options() -> list[Action]:
            things = self._within_reach(scope.start if scope else None)
            return [each for each in things if (self._has_fields(each) if opening == "all" else _takes(opening, each))]

        item = yield (self._choice("aggregated", options, scope) if scope else Choice("aggregated", options))
        return item, opening

    def _first_term(self, opening: Action) -> Choosing[tuple[Term, _Scope]]:
        """Its node is the subject. For an edge, that is the edge's source."""
        item, function = yield from self._item(opening, None)
        holder = holder_of(item)
        if isinstance(holder, Kind):
            return Term(item, (), function), _Scope(holder)
        hops = self._sight.hops
        hop = yield Choice("route", lambda: [hop for hop in hops if hop.name == holder.name and not hop.backward], item)
        return Term(item, (hop,), function), _Scope(hop.start, {(), (hop,)})

    def _term(self, opening: Action, scope: _Scope) -> Choosing[Term]:
        item, function = yield from self._item(opening, scope)
        return Term(item, (yield from self._route(item, scope)), function)

    def _route(self, item: Holder | Field, scope: _Scope) -> Choosing[Route]:
        route: Route = ()
        reached = frozenset(scope.routes)
        while True:
            options = self._ways_on(item, scope.start, route)
            chosen = yield Choice("route", options, item, scope.start, route, reached)
            if chosen == "here":
                scope.routes.update(route[:length] for length in range(len(route) + 1))
                return route
            if isinstance(chosen, Hop):
                route = (*route, chosen)
            else:
                route = (*route[:-1], route[-1]._replace(either_way=chosen != "repeat", repeats=chosen == "repeat"))

    def _ways_on(self, item: Holder | Field, start: Kind, route: Route) -> Callable[[], list[Action]]:
        def options() -> list[Action]:
            holder, here, left = holder_of(item), route[-1].end if route else start, _LONGEST_ROUTE - len(route)
            on_edge = isinstance(holder, Edges)
            arrived = bool(route) and route[-1].name == holder.name if on_edge else here is holder
            found: list[Action] = ["here"] if arrived else []
            if route and route[-1].start is here and route[-1] == route[-1].plain:
                found += ["either way"] * (not route[-1].backward) + ["repeat"] * (not on_edge)
            for hop in self._sight.exits.get(here, ()) if left else ():
                if (on_edge and hop.name == holder.name) or self._sight.distance(hop.end, holder) < left:
                    found.append(hop)
            return found

        return options

    def _conditions(self, form: Form, scope: _Scope, inner: bool) -> Choosing[Form]:
        """The form's own tests, and then its blocks."""
        plain = not any(column.aggregated for column in form.columns) and not form.yes_no
        outer = (*NODE_BLOCKS, *ROW_BLOCKS) if plain else NODE_BLOCKS
        kinds = () if inner else outer
        slot = "inner test" if inner else "test"
        tests, ending = yield from self._tests(slot, scope, None, kinds, aggregates=not inner)
        blocks: list[Block] = []
        while ending != "end":
            anchor: Route = ()
            own, keywords = _Scope(scope.start), ("at",) * (ending in NODE_BLOCKS)
            opening = yield self._first_test(own, ending, *keywords)
            if opening == "at":
                kind = yield self._choice("anchor", lambda: self._kinds_near(scope.start), scope)
                anchor, own = (yield from self._route(kind, scope)), _Scope(kind)
                opening = yield self._first_test(own, ending)
            following = kinds if len(blocks) + 1 < _MOST_BLOCKS else ()
            found, after = yield from self._tests(slot, own, opening, following, aggregates=ending in ROW_BLOCKS)
            blocks.append(Block(ending, found, anchor))
            ending = after
        return form._replace(tests=tests, blocks=tuple(blocks))

    def _kinds_near(self, start: Kind) -> list[Action]:
        return [each for each in self._within_reach(start) if isinstance(each, Kind)]

    def _first_test(self, scope: _Scope, block: str, *keywords: str) -> Choice:
        aggregates = block in ROW_BLOCKS
        return self._choice("first test", lambda: self._openings(scope.start, *keywords, aggregates=aggregates), scope)

    def _tests(
        self, slot: str, scope: _Scope, opening: Action | None, endings: Sequence[str], aggregates: bool
    ) -> Choosing[tuple[tuple[Test, ...], str]]:
        """With the keyword that ended them."""
        tests: list[Test] = []
        while True:
            if opening is None:
                opening = yield self._choice(slot, self._after(tuple(tests), scope, endings, aggregates), scope)
            if isinstance(opening, str) and opening in ("end", *endings):
                return tuple(tests), opening
            otherwise = opening == "or"
            if otherwise:
                opening = yield self._choice("first test", self._alternatives(tests[-1], scope), scope)
            assert opening is not None
            term = yield from self._term(opening, scope)
            tests.append((yield from self._test(term, scope, slot == "inner test"))._replace(otherwise=otherwise))
            opening = None

    def _after(
        self, tests: Sequence[Test], scope: _Scope, endings: Sequence[str], aggregates: bool
    ) -> Callable[[], Sequence[Action]]:
        if len(tests) >= _MOST_TESTS:
            return lambda: ["end"]
        return lambda: self._openings(scope.start, "end", *endings, *("or",) * bool(tests), aggregates=aggregates)

    def _alternatives(self, test: Test, scope: _Scope) -> Callable[[], Sequence[Action]]:
        return lambda: [each for each in self._openings(scope.start) if isinstance(each, str) == test.term.aggregated]

    def _test(self, term: Term, scope: _Scope, inner: bool) -> Choosing[Test]:
        operator = yield self._choice("operator", lambda: self._operators(term, inner), scope, term.item)
        operands: list[Operand] = []
        for slot in ("operand", "upper bound")[: 0 if operator in WITH_NO_VALUE else 1 + (operator == "between")]:
            chosen = yield self._choice(slot, lambda: self._operands(term, operator, inner), scope, term.item)
            if chosen == "query":
                chosen = yield from self.form(inner=True)
            elif chosen == "compare":
                other = yield self._choice("compared", lambda: self._comparable(term, scope.start), scope, term.item)
                chosen = Term(other, (yield from self._route(other, scope)))
            operands.append(1 if chosen == "one" else chosen)
        return Test(term, operator, tuple(operands))

    def _operators(self, term: Term, inner: bool) -> list[Action]:
        held = term.item if isinstance(term.item, Field) else None
        if term.aggregated:
            bare = []
        elif held:
            bare = ["exists", "missing", *(("true", "false") if held.truths else ())]
        else:
            bare = ["exists"] * bool(term.route)
        with_value = ("=", "!=", *ORDERINGS, "between", *TEXT_TESTS)
        return [*bare, *(operator for operator in with_value if self._operands(term, operator, inner))]

    def _operands(self, term: Term, operator: str, inner: bool) -> list[Action]:
        item, literals = term.item, self._literals
        held = item if isinstance(item, Field) and term.function not in ("count", "different") else None
        kind = held.type if held else "number" if term.aggregated else "node"
        found: list[Action]
        if operator in TEXT_TESTS:
            return list(literals) if kind in ("text", "node") else []
        if kind == "boolean" or (kind == "node" and operator not in ("=", "!=")):
            return []
        if kind == "node":
            found = [each for each in literals if item in each.nodes or each.marked]
        elif kind == "number":
            found = [*(each for each in literals if each.number is not None), "one"]
        elif kind == "date":
            found = [each for each in literals if _is_date(each, whole=operator == "between")]
        else:
            found = [each for each in literals if operator in ("=", "!=") or each.marked]
        if operator == "between" or term.aggregated:
            return found
        return [*found, *("query",) * (not inner), *("compare",) * bool(held)]

    def _comparable(self, term: Term, start: Kind) -> list[Action]:
        assert isinstance(term.item, Field)
        return [each for each in self._within_reach(start) if isinstance(each, Field) and each.type == term.item.type]

    def _shape(self, form: Form, scope: _Scope) -> Choosing[Form]:
        """Its order, its limit and its groups."""
        combined = any(block.kind in ROW_BLOCKS for block in form.blocks)
        direction = "end"
        if not combined:
            direction = yield self._choice("direction", lambda: ["end", "ascending", "descending"], scope)
        if direction != "end":
            opening = yield self._choice("order", lambda: self._openings(scope.start), scope)
            order = yield from self._term(opening, scope)
            limits = [each for each in self._literals if isinstance(each.number, int) and 1 < each.number <= _MOST_ROWS]
            limit = yield self._choice("limit", lambda: ["end", "one", *limits], scope, order.item)
            limit = None if limit == "end" else 1 if limit == "one" else limit
            form = form._replace(order=order, descending=direction == "descending", limit=limit)
        shaping = [*filter(None, [form.order]), *(test.term for test in form.all_tests() if test.term.aggregated)]
        if not any(term.aggregated for term in (*form.columns, *shaping)):
            return form
        # One row has no order, and is not tested.
        endings = ("end",) * (not shaping or not all(column.aggregated for column in form.columns))
        key = yield self._choice("group", lambda: self._openings(scope.start, *endings, aggregates=False), scope)
        return form if key == "end" else form._replace(group=(yield from self._term(key, scope)))


def _takes(function: str, thing: Holder | Field) -> bool:
    if not isinstance(thing, Field):
        return function == "count"
    if function in ("sum", "mean"):
        return thing.type == "number"
    return function == "different" or (function != "count" and thing.type != "boolean")


def _is_date(literal: Literal, whole: bool) -> bool:
    if literal.date:
        return bool(literal.date.text) or not whole
    return isinstance(literal.number, int) and len(str(literal.number)) == len("2000")
