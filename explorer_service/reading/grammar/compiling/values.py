"""A form's terms and conditions, as the expressions and tests of one match."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from datetime import datetime

from explorer_service.reading.catalog import Catalog, Field, Kind, Metric, Relation, holder_of
from explorer_service.reading.grammar import forms
from explorer_service.reading.grammar.compiling.constants import against, in_lifetime, node_ids, number_for
from explorer_service.reading.grammar.compiling.parts import (
    Json,
    all_of,
    any_of,
    compared,
    computed,
    constant,
    negated,
    percent,
    window,
)
from explorer_service.reading.grammar.compiling.patterns import Pattern
from explorer_service.reading.grammar.forms import (
    Aggregate,
    Arithmetic,
    Block,
    Condition,
    Converted,
    Figure,
    Form,
    Per,
    Ref,
    Term,
    Test,
    UnsayableError,
    clauses,
    field_of,
    find,
    is_aggregated,
    unit_of,
)
from explorer_service.reading.linking.literals import Literal
from service_runtime.language.calendar import period_of
from service_runtime.language.units import factor

_NUMBERED_PARTS = {"month of year": "month", "day of month": "day", "hour": "hour"}
# Repeated rows do not change these.
_IDEMPOTENT = ("count", "different", "least", "greatest")
_ADDITIVE = {"count", "sum", "metric", "add", "subtract"}


class Values:
    """`sub_query` compiles a form that is compared with.

    `narrowing` are tests that only narrow what is aggregated along an optional branch. A series runs in the order of
    `timeline`, apart for each of the other `keys`.
    """

    def __init__(self, pattern: Pattern, catalog: Catalog, now: datetime, sub_query: Callable[[Form], Json]) -> None:
        self.pattern, self._catalog, self._now, self._sub_query = pattern, catalog, now, sub_query
        self.narrowing: dict[forms.Route, tuple[Condition, ...]] = {}
        self.timeline: Json | None = None
        self.keys: list[Json] = []

    def within(self, pattern: Pattern) -> "Values":
        return Values(pattern, self._catalog, self._now, self._sub_query)

    def value(self, term: Term | Literal | str, where: tuple[Condition, ...] = ()) -> Json:
        """`where` narrows its aggregates."""
        match term:
            case Ref():
                return self._ref(term)
            case Aggregate():
                return self._aggregate(term, where)
            case Arithmetic("percent", left, right):
                return percent(self.value(left, where), self.value(right, where))
            case Arithmetic(operator, left, right):
                return computed(operator, self._beside(left, right, where), self._beside(right, left, where))
            case Figure():
                return self._figure(term)
            case Per("mean", key, measure) if adds_up(term, self._catalog):
                keys = Aggregate("count" if isinstance(key.item, Kind) else "different", key)
                return computed("divide", self.value(measure, where), self.value(keys, where))
            case Converted(inner, unit):
                return computed("multiply", self.value(inner, where), constant(factor(unit_of(inner), unit.unit)))
            case Literal(number=number) if number:
                return constant(number.value / 100 if number.unit == "percent" else number.value)
            case "one":
                return constant(1)
        raise UnsayableError("an aggregate of aggregates beside other figures")

    def _beside(self, term: Term | Literal | str, other: object, where: tuple[Condition, ...]) -> Json:
        """A percentage is a fraction in arithmetic, as in a price times one less its discount."""
        if isinstance(term, Ref) and unit_of(term) == "percent" and unit_of(other) != "percent":
            return computed("divide", self.value(term), constant(100))
        return self.value(term, where)

    def _ref(self, ref: Ref) -> Json:
        variable = self.pattern.variable(ref)
        if not isinstance(ref.item, Field):
            return {"variable": variable}
        value, today = {"property": {"of": variable, "key": ref.item.name}}, period_of(self._now, "day").first
        if ref.part in _NUMBERED_PARTS:
            return {_NUMBERED_PARTS[ref.part]: value}
        if ref.part == "age":
            return _age(value, ref.item, today)
        if ref.part in forms.ELAPSED:
            now = {"shift": {"of": constant(today), "count": 0, "unit": "TIME_UNIT_DAY"}}
            return computed("subtract", *((now, value) if ref.part == "days since" else (value, now)))
        return {"period": {"of": value, "unit": f"TIME_UNIT_{ref.part.upper()}"}} if ref.part else value

    def _aggregate(self, term: Aggregate, where: tuple[Condition, ...]) -> Json:
        refs = list(find(term.of, Ref))
        branches = dict.fromkeys(self.pattern.branch(ref.route) for ref in refs)
        tests = (*where, *(test for branch in branches for test in self.narrowing.get(branch, ())))
        if isinstance(metric := refs[0].item, Metric):
            return {"metric": {"name": metric.name, "of": self.pattern.node(refs[0].route), "where": self.holds(tests)}}
        parts: Json = {"of": self.value(term.of), "where": self.holds(tests)}
        if term.function in ("count", "different"):
            return {"count": parts | {"distinct": True}}
        if term.percentile and term.percentile.number:
            parts["fraction"] = term.percentile.number.value / 100
        if term.function not in _IDEMPOTENT:
            parts["once_per"] = self._grain(refs)
        return {term.function: parts}

    def _grain(self, refs: Sequence[Ref]) -> str:
        """The variable that settles all of them, if the match may repeat it."""
        towards = {move: _is_many_back(move, self._catalog) for move in self.pattern.moves}
        edges_first = sorted(refs, key=lambda ref: isinstance(holder_of(ref.item), Kind))
        finest = next((ref for ref in edges_first if all(_settles(ref, each, self._catalog) for each in refs)), None)
        if finest and self.pattern.may_repeat(finest.route, isinstance(holder_of(finest.item), Relation), towards):
            return self.pattern.variable(finest)
        return ""

    def _figure(self, figure: Figure) -> Json:
        value = self.value(figure.measure, figure.tests)
        if figure.kind == "share":
            return percent(value, self.value(figure.measure) if figure.tests else window("sum", value))
        if figure.kind == "only":
            return value
        if figure.kind in forms.CONTRASTS:
            baseline = self.value(figure.measure, figure.baseline)
        elif self.timeline is None:
            raise UnsayableError("a series with nothing to run along")
        else:
            others = [key for key in self.keys if key != self.timeline]
            function = "sum" if figure.kind == "running total" else "previous"
            baseline = window(function, value, [{"value": self.timeline}], others)
        if figure.kind in ("running total", "ratio"):
            return computed("divide", value, baseline) if figure.kind == "ratio" else baseline
        change = computed("subtract", value, baseline)
        return change if figure.kind in ("difference", "change") else percent(change, baseline)

    def holds(self, conditions: tuple[Condition, ...]) -> Json | None:
        """With variables of its own for the routes that the match lacks."""
        inner = self.within(self.pattern.inner())
        inner.require(clauses(conditions))
        return inner.pattern.holds()

    def require(self, wanted: Iterable[Sequence[Condition]]) -> None:
        for clause in wanted:
            tests = [each for each in clause if isinstance(each, Test)]
            if isinstance(block := clause[0], Block):
                inner = self.within(self.pattern.inner(block.anchor))
                inner.require(clauses(block.tests))
                held = inner.pattern.holds()
                self.pattern.tests.append(negated(held) if block.kind == "without" else held)
            elif len({ref.route for test in tests for ref in find(test.term, Ref)}) > 1 and len(tests) > 1:
                self.pattern.tests.append(any_of([self.holds((replace(test, otherwise=False),)) for test in tests]))
            elif not self._pinned(tests):
                self.pattern.tests.append(any_of([self.test(test) for test in tests]))

    def _pinned(self, clause: Sequence[Test]) -> bool:
        named = [node_ids(test.term, test.operands[0]) if test.operator == "=" else [] for test in clause]
        term = clause[0].term
        return all(named) and isinstance(term, Ref) and self.pattern.pin(term.route, [i for ids in named for i in ids])

    def test(self, test: Test) -> Json | None:
        """None if it holds wherever its route does."""
        term, operator, value = test.term, test.operator, self.value(test.term)
        held = field_of(term)
        if isinstance(term, Ref) and isinstance(term.item, Relation):
            said = test.operands[0].period if test.operands and isinstance(test.operands[0], Literal) else None
            period = said or period_of(self._now, "day")
            return in_lifetime(value["variable"], self._catalog.lifetimes[term.item], operator, period)
        if operator in ("exists", "missing"):
            return ({"missing": value} if operator == "missing" else negated({"missing": value})) if held else None
        if held and held.truths and operator in ("true", "false"):
            return compared(value, "=", constant(held.truths[operator == "false"]))
        if operator == "between":
            low, high = sorted(test.operands, key=lambda operand: _size(term, operand))
            return all_of([self._compare(value, term, ">=", low), self._compare(value, term, "<=", high)])
        return self._compare(value, term, operator, test.operands[0])

    def _compare(self, value: Json, term: Term, operator: str, operand: forms.Operand) -> Json:
        if operand == "average" and is_aggregated(term):
            return compared(value, operator, window("mean", value))
        if operand == "average":
            operand = _overall(Aggregate("mean", term))
        if isinstance(operand, Form):
            return self._against_form(value, operator, operand)
        if isinstance(operand, Literal) and operand.rows:
            inside = {"among": {"value": value, "query": operand.rows}}
            return inside if operator == "=" else negated(inside)
        if isinstance(operand, Literal | str):
            return against(value, term, operator, operand, self._now)
        return compared(value, operator, self.value(operand))

    def _against_form(self, value: Json, operator: str, form: Form) -> Json:
        column = form.columns[0]
        single = is_aggregated(column) and not (form.group or form.order)
        if not single and operator in ("=", "!="):
            inside = {"among": {"value": value, "query": self._sub_query(form)}}
            return inside if operator == "=" else negated(inside)
        if not single:
            # To exceed several values is to exceed them all.
            name, function = self.pattern.name("others"), "greatest" if ">" in operator else "least"
            rows = self._sub_query(form)
            rows["columns"][0]["name"] = "value"
            extreme = {function: {"of": {"property": {"of": name, "key": "value"}}}}
            query = {"match": {"sources": [{"name": name, "query": rows}]}, "columns": [{"value": extreme}]}
            return compared(value, operator, {"query": query})
        return compared(value, operator, {"query": self._sub_query(form)})


def _overall(aggregate: Aggregate) -> Form:
    """The aggregate over every node that has the value, whatever leads to it."""
    refs = list(find(aggregate, Ref))
    route, holder = refs[0].route, holder_of(refs[0].item)
    if isinstance(holder, Kind) and all(ref.route == route for ref in refs):
        rooted = forms.rewritten(aggregate, lambda part: replace(part, route=()) if isinstance(part, Ref) else part)
        return Form(holder, (rooted,))
    return Form(next(ref.route for ref in refs if ref.route)[0].hop.start, (aggregate,))


def adds_up(per: Per, catalog: Catalog) -> bool:
    """Whether the whole's measure is the sum of each key's. It is not so of the actors of films, who are in several."""
    aggregates = list(find(per.measure, Aggregate))
    measured = ([*find(each, Ref)] for each in aggregates)
    is_of_one_key = all(any(_settles(ref, per.key, catalog) for ref in refs) for refs in measured)
    operators = {each.operator for each in find(per.measure, Arithmetic) if is_aggregated(each)}
    return is_of_one_key and {each.function for each in aggregates} | operators <= _ADDITIVE


def _settles(ref: Ref, other: Ref, catalog: Catalog) -> bool:
    """Whether each node or edge of `ref` has only one of `other`."""
    shared = next(n for n in range(len(ref.route), -1, -1) if ref.route[:n] == other.route[:n])
    back = ref.route[shared : len(ref.route) - isinstance(holder_of(ref.item), Relation)]
    return not (any(_is_many_back(move, catalog) for move in back) or any(move.many for move in other.route[shared:]))


def _is_many_back(move: forms.Move, catalog: Catalog) -> bool:
    return move.either_way or move.repeats or not move.hop.relation.name or catalog.reverse(move.hop).many


def _age(born: Json, held: Field, today: datetime) -> Json:
    """In whole years."""
    if held.holds_years:
        return computed("subtract", constant(today.year), born)
    years = computed("subtract", constant(today.year), {"year": born})
    day_of_year = computed("add", computed("multiply", {"month": born}, constant(100)), {"day": born})
    early = compared(day_of_year, ">", constant(100 * today.month + today.day))
    return {"cases": {"cases": [{"when": early, "then": computed("subtract", years, constant(1))}], "otherwise": years}}


def _size(term: Term, operand: object) -> float:
    """What orders the two ends of a range."""
    if isinstance(operand, Literal) and operand.number and forms.type_of(term) == "number":
        return number_for(term, operand)
    return -1 if operand == "zero" else 0
