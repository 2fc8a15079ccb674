"""A query's values as terms."""

import math
from dataclasses import replace
from typing import NoReturn

from explorer_service.reading.catalog import Field, Kind, Relation, holder_of
from explorer_service.reading.grammar.compiling.parts import Json
from explorer_service.reading.grammar.compiling.values import adds_up
from explorer_service.reading.grammar.forms import (
    Aggregate,
    Arithmetic,
    Condition,
    Converted,
    Figure,
    Form,
    Per,
    Ref,
    Route,
    Term,
    UnsayableError,
    find,
    is_aggregated,
    type_of,
    unit_of,
)
from explorer_service.reading.linking.literals import Literal
from service_runtime.language.units import UNITS, factor
from training.data.lifting.dates import is_today
from training.data.lifting.setting import Setting
from training.data.lifting.shapes import FUNCTIONS, aggregates, joined, number_in, only, product, unfiltered
from training.data.lifting.variables import Variables
from training.data.worlds.shorthand import metric_column

_PARTS = {
    "year": "year",
    "month": "month of year",
    "day": "day of month",
    "hour": "hour",
    "weekday": "weekday",
    "quarter": "quarter",
}
_DAYS_IN_YEAR, _CLOSE = 365.25, 0.02


def unsayable(what: str) -> NoReturn:
    raise UnsayableError(what)


class Terms:
    """Routes start at `root`. `places` keeps the variable of each Ref that was made."""

    def __init__(self, match: Json, setting: Setting, outer: dict[str, Kind]) -> None:
        self.setting, self.catalog, self.outer = setting, setting.catalog, outer
        self.variables = Variables(match, setting, outer)
        self.root = next(iter(self.variables.kinds), "") or unsayable("a query with no table")
        self.places: dict[Ref, str] = {}
        self.shown: set[str] = set()
        # The conditions of sub-queries that have joined this match.
        self.hoisted: list[Json] = []

    def conditions(self, tests: list[Json]) -> tuple[Condition, ...]:
        raise NotImplementedError

    def inner(self, query: Json) -> Form:
        raise NotImplementedError

    def route(self, name: str) -> Route:
        return self.variables.routes(self.root)[name][0]

    def ref(self, name: str, key: str = "") -> Ref:
        name, key = self.variables.owner(name, key) if key else (name, key)
        holder: Kind | Relation
        if step := self.variables.edge(name):
            holder, route = (
                self.variables.relation(step),
                max(self.route(step["start"]), self.route(step["end"]), key=len),
            )
        elif name in self.variables.kinds:
            holder, route = self.variables.kinds[name], self.route(name)
        else:
            unsayable("a sub-query that uses the outer one's values")
        metric = next((each for each in self.catalog.metrics.values() if metric_column(each.name) == key), None)
        item = metric or self.catalog.fields[holder].get(key) or (holder if key in ("", "name") else None)
        ref = Ref(item or unsayable("a column with no value"), route)
        self.places[ref] = name
        return ref

    def as_node(self, term: Term, by_key: bool = True) -> Term:
        """The node, for its name or its key."""
        if not (isinstance(term, Ref) and isinstance(held := term.item, Field) and isinstance(held.holder, Kind)):
            return term
        is_named = self.catalog.name_fields(held.holder) == [held] and not term.part
        return self.ref(self.places[term]) if is_named or (by_key and self.variables.is_only_key(held)) else term

    def term(self, value: Json, in_test: bool = False) -> Term:
        kind, part = only(value)
        if kind in ("variable", "name"):
            return self.ref(part)
        if kind == "property":
            return self.ref(part["of"], part["key"])
        if kind in _PARTS or kind == "period":
            return self._part(
                *(
                    (part["of"], part["unit"].removeprefix("TIME_UNIT_").lower())
                    if kind == "period"
                    else (part, _PARTS[kind])
                )
            )
        if kind == "query" and (counted := self._joined(part)):
            return counted
        if kind == "window":
            return self._window(part)
        plain, tests = unfiltered(value)
        if tests:
            return Figure("only", self.term(plain), self.conditions(tests))
        if kind in FUNCTIONS:
            return self._aggregate(kind, part)
        if kind in ("multiply", "divide"):
            return self._product(value, in_test)
        if kind in ("add", "subtract"):
            return self._sum(kind, part["left"], part["right"])
        unsayable(f"the value {part['function'] if kind == 'call' else kind}")

    def _part(self, value: Json, part: str) -> Term:
        ref = self.term(value)
        if not (isinstance(ref, Ref) and isinstance(ref.item, Field)):
            unsayable("a part of a computed date")
        self.places[dated := replace(ref, part=part) if ref.item.type == "date" else ref] = self.places[ref]
        return dated

    def _joined(self, query: Json) -> Term | None:
        """An aggregate in a sub-query that goes on from this match is one along a route."""
        own = {node["name"] for node in query.get("match", {}).get("nodes", ())}
        ends = {step[end] for step in query.get("match", {}).get("steps", ()) for end in ("start", "end")}
        if not (ends - own and aggregates(query["columns"])):
            return None
        self.variables.add(query["match"], self.outer)
        self.hoisted += (test for test in joined(query.get("where")) if test not in self.hoisted)
        value, last = query["columns"][0]["value"], query["match"]["steps"][-1]
        far = last["end"] if last["end"] in own else last["start"]
        is_degree = not last.get("types") and self.variables.kinds[far] is self.catalog.anything
        return self.term(
            {"count": {"of": {"variable": last["edge"] if is_degree else far}}} if value == {"count": {}} else value
        )

    def _counted(self) -> Ref:
        """What a count of rows counts: first a table that repeats the others, and one that the question names."""
        variables, setting = self.variables, self.setting

        def worth(name: str) -> float:
            if step := variables.edge(name):
                relation = variables.relation(step)
                return (
                    0.45 + setting.strength(relation) / 2
                    if relation.many_to_many or self.catalog.fields[relation]
                    else -1
                )
            finest = not any(move.many for route, _ in variables.routes(name).values() for move in route)
            return (
                setting.strength(variables.kinds[name]) + (1 + setting.marked) * 0.6 * finest - 2 * (name in self.shown)
            )

        names = [
            *(name for name in variables.kinds if "." not in name),
            *(s["edge"] for s in variables.steps if len(s.get("types", ())) == 1 and "edge" in s and "repeat" not in s),
        ]
        return self.ref(setting.either("counted", sorted(names, key=worth, reverse=True)[:3]))

    def _aggregate(self, function: str, part: Json) -> Term:
        if part.get("where"):
            unsayable("conditions that differ within a measure")
        of = self.term(part["of"]) if "of" in part else self._counted()
        if function == "count":
            of = (
                self.as_node(of, by_key=True)
                if not part.get("distinct") or self.setting.marked or self._is_key(of)
                else of
            )
            if isinstance(of, Ref) and isinstance(of.item, Field) and not part.get("distinct"):
                of = self.ref(self.places[of]) if self.setting.either("count of a column", (1, 0)) else self._counted()
            if (
                isinstance(of, Ref)
                and of.item is self.catalog.anything
                and of.route
                and not of.route[-1].types
                and not part.get("distinct")
            ):
                of = (
                    of
                    if of.route[-1].hop.relation.name or of.route[-1].repeats
                    else replace(of, item=self.catalog.any_relation)
                )
            return Aggregate("count" if type_of(of) in ("node", "edge") else "different", of)
        if isinstance(of, Ref) and of.item in self.catalog.metrics.values():
            return Aggregate("metric", of)
        if isinstance(of, Converted):
            return Converted(Aggregate(function, of.term), of.unit)
        if (
            function == "sum"
            and isinstance(of, Ref)
            and isinstance(of.item, Field)
            and of.item.truths
            and of.item.type == "boolean"
        ):
            truth = {"equal": {"left": part["of"], "right": {"boolean": True}}}
            return self.term({"count": {"where": truth}})
        if function == "percentile" and part["fraction"] != 0.5:
            return Aggregate(function, of, self.number(100 * part["fraction"]))
        return Aggregate("median" if function == "percentile" else function, of)

    def _is_key(self, term: Term) -> bool:
        return isinstance(term, Ref) and isinstance(term.item, Field) and self.variables.is_only_key(term.item)

    def number(self, wanted: float) -> Literal:
        for literal in self.setting.linked.literals:
            if literal.number and math.isclose(
                literal.number.value / (100 if literal.number.unit == "percent" and wanted < 1 else 1), wanted
            ):
                return literal
        unsayable("a number that is not said")

    def _window(self, window: Json) -> Term:
        if window["function"].endswith("_SUM") and window.get("order_by") and aggregates(window["of"]):
            return Figure("running total", self.term(window["of"]))
        unsayable("a window")

    def _contrast(self, kind: str, new: Json, old: Json) -> Term | None:
        if old.get("window", {}).get("function", "").endswith("_PREVIOUS") and old["window"]["of"] == new:
            return Figure("change" if kind == "difference" else "change rate", self.term(new))
        if "query" in new and "query" in old:
            return None
        (one, tests), (other, baseline) = unfiltered(new), unfiltered(old)
        if tests and baseline and (measure := self.term(one)) == self.term(other):
            return Figure(kind, measure, self.conditions(tests), self.conditions(baseline))
        return None

    def _sum(self, operator: str, left: Json, right: Json) -> Term:
        if operator == "subtract":
            if contrast := self._contrast("difference", left, right):
                return contrast
            if is_today(left, self.setting.now) or is_today(right, self.setting.now):
                self.setting.rough = True
                is_since = is_today(left, self.setting.now)
                return self._part(right if is_since else left, "days since" if is_since else "days until")
            if number_in(left) == self.setting.now.year or is_today(left.get("year", {}), self.setting.now):
                born = self.term(right.get("year", right))
                assert isinstance(born, Ref)
                self.setting.rough = True
                self.places[aged := replace(born, part="age")] = self.places[born]
                return aged
        sides = [self._operand(each) for each in (left, right)]
        self.setting.rough |= type_of(sides[0]) == "date"
        return Arithmetic(operator, *(sides[::-1] if operator == "add" and number_in(left) is not None else sides))

    def _operand(self, value: Json) -> Term | Literal | str:
        number = number_in(value)
        term = self.term(value) if number is None else "one" if number == 1 else self.number(number)
        return term.term if isinstance(term, Converted) else term

    def _multiplied(self, factors: list[Json]) -> Term:
        terms = [self._operand(each) for each in factors]
        refs = [each for each in terms if isinstance(each, Ref)]
        if len(terms) == len(refs) == 2:
            # A count comes before a price, whichever way the label has them.
            refs.sort(key=lambda r: (len(r.route), isinstance(getattr(r.item, "greatest", 0), float), r.item.name))
            terms = [*refs]
        found = terms[0]
        for term in terms[1:]:
            found = Arithmetic("multiply", found, term)
        return found  # type: ignore[return-value]

    def _product(self, value: Json, in_test: bool) -> Term:
        coefficient, above, below = product(value)
        if not above:
            unsayable("a constant over a value")
        if (
            len(above) == 1
            and not below
            and coefficient == 100
            and number_in(above[0].get("subtract", {}).get("right")) == 1
        ):
            _, new, old = product(above[0]["subtract"]["left"])
            if len(new) == len(old) == 1 and (growth := self._contrast("growth", new[0], old[0])):
                return growth
        if len(above) == len(below) == 1 and (figure := self._quotient(above[0], below[0], coefficient)):
            self.setting.rough |= coefficient == 1 and unit_of(figure) == "percent"
            return figure
        term = self._multiplied(above)
        if below:
            divisor = self._multiplied(below)
            if coefficient == 100 and not unit_of(divisor) == "cent" != unit_of(term):
                return Arithmetic("percent", term, divisor)
            counted = (
                divisor.of if isinstance(divisor, Aggregate) and divisor.function in ("count", "different") else None
            )
            is_each = (
                isinstance(counted, Ref)
                and isinstance(holder_of(counted.item), Kind)
                and not isinstance(term, Figure | Per)
            )
            per = Per("mean", counted, term) if is_each and isinstance(counted, Ref) else None
            term = per if per and adds_up(per, self.catalog) else Arithmetic("divide", term, divisor)
        return self._scaled(term, coefficient, in_test)

    def _scaled(self, term: Term, coefficient: float, in_test: bool) -> Term:
        if math.isclose(coefficient, 1):
            return term
        if (
            isinstance(term, Ref)
            and term.part == "days since"
            and math.isclose(1 / coefficient, _DAYS_IN_YEAR, rel_tol=_CLOSE)
        ):
            self.places[aged := replace(term, part="age")] = self.places[term]
            return aged
        units = [unit for unit in UNITS if math.isclose(factor(unit_of(term), unit) or 0, coefficient, rel_tol=_CLOSE)]
        said = [each for each in self.setting.linked.literals if each.unit in units]
        if said or (units and in_test):
            return Converted(term, said[0] if said else Literal("", unit=units[0]))
        if units or (coefficient == 0.01 and any(unit_of(ref) in ("percent", "cent") for ref in find(term, Ref))):
            self.setting.rough |= unit_of(term) != "percent"
            return term
        if coefficient < 1 and any(
            each.number and math.isclose(each.number.value * coefficient, 1) for each in self.setting.linked.literals
        ):
            return Arithmetic("divide", term, self.number(1 / coefficient))
        return Arithmetic("multiply", term, self.number(coefficient))

    def _quotient(self, above: Json, below: Json, coefficient: float) -> Term | None:
        if coefficient not in (1, 100):
            return None
        change = above.get("subtract", {})
        if change.get("right") == below and (growth := self._contrast("growth", change["left"], below)):
            return growth
        whole = below.get("window", {})
        if whole.get("of") == above and whole["function"].endswith("_SUM") and not whole.get("order_by"):
            return (
                Figure("share", self.term(above))
                if not whole.get("partition_by")
                else unsayable("a share within a group")
            )
        if "query" in below and aggregates(above):
            return self._share_of_query(above, below["query"])
        (part, tests), (_, others) = unfiltered(above), unfiltered(below)
        if tests and not others and aggregates(below) and (measure := self.term(part)) == self.term(below):
            return Figure("share", measure, self.conditions(tests))
        return self._contrast("ratio", above, below) if coefficient == 1 else None

    def _share_of_query(self, above: Json, query: Json) -> Term:
        """Its tests are settled with the whole form's: those that the sub-query lacks."""
        whole, measure = self.inner(query), self.term(above)
        same = [*(ref.item for ref in find(measure, Ref))] == [*(ref.item for ref in find(whole.columns[0], Ref))]
        if not (same and is_aggregated(measure)) or whole.tests:
            unsayable("a share of another query")
        return Figure("share of all", measure)
