"""A query's conditions as tests and blocks."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from explorer_service.reading.grammar.compiling.parts import COMPARISONS, Json, negated
from explorer_service.reading.grammar.forms import (
    Block,
    Condition,
    Converted,
    Ref,
    Term,
    Test,
    clauses,
    field_of,
    type_of,
)
from explorer_service.reading.linking.literals import Literal, words_in
from service_runtime.language.periods import WEEKDAYS
from training.data.lifting.constants import matching, of_number, of_text, operand_for, plain, spelling
from training.data.lifting.dates import Bounds, narrowed, period_in, said_as
from training.data.lifting.shapes import joined, number_in, only, within
from training.data.lifting.terms import Terms, unsayable

_OPERATORS = {name: operator for operator, name in COMPARISONS.items()}
_OPERATORS |= {"contains": "contains", "starts_with": "starts", "ends_with": "ends", "among": "="}
_NEGATED = {"=": "!=", "!=": "=", "<": ">=", "<=": ">", ">": "<=", ">=": "<", "contains": "lacks", "missing": "exists"}
_TURNED = {"<": ">", "<=": ">=", ">": "<", ">=": "<="}
_CONSTANTS = ("text", "number", "integer", "boolean", "said")


def is_constant(value: Json) -> bool:
    return not any(key in ("property", "variable", "name", "query", "count") for key, _ in within(value))


class Tests(Terms):
    def of_query(self, left: Json, operator: str, query: Json) -> tuple[Condition, ...]:
        raise NotImplementedError

    def of_match(self, match: Json, wanted: bool) -> tuple[Condition, ...]:
        raise NotImplementedError

    def conditions(self, tests: list[Json]) -> tuple[Condition, ...]:
        """All must hold. They come in the order in which the question says them."""
        tests = [part for test in tests for part in _apart(test)]
        found: list[Condition] = [*self._lifetimes(tests), *self._dated(tests), *self._full_names(tests)]
        found += (each for test in tests for each in self._clause(test))
        return self.in_spoken_order(self._ranges(self._without_self(found)))

    def in_spoken_order(self, found: Sequence[Condition]) -> tuple[Condition, ...]:
        """One that the question does not say, as with one that is inherited, comes last."""
        once = dict.fromkeys(clauses(tuple(found)))
        places = {
            c: min((p for t in c if (p := self.setting.place(t)) is not None), default=len(self.setting.linked.tokens))
            for c in once
        }
        return tuple(test for clause in sorted(once, key=places.__getitem__) for test in clause)

    def _without_self(self, found: list[Condition]) -> list[Condition]:
        """A route that turns back leaves out where it came from, so no test need say that."""
        named = [
            each.operands
            for each in found
            if isinstance(each, Test) and each.operator == "=" and type_of(each.term) == "node"
        ]
        return [
            each for each in found if not (isinstance(each, Test) and each.operator == "!=" and each.operands in named)
        ]

    def _ranges(self, found: list[Condition]) -> list[Condition]:
        alone = [test for test, *others in clauses(tuple(found)) if isinstance(test, Test) and not others]
        for low in (each for each in alone if each.operator == ">="):
            high = next((each for each in alone if each.operator == "<=" and each.term == low.term), None)
            said = [
                each for each in (*low.operands, *(high.operands if high else ())) if isinstance(each, Literal | str)
            ]
            if high and len(said) == 2 and high in found:
                found[found.index(low)] = Test(low.term, "between", tuple(said))
                found.remove(high)
        return found

    def _compared(self, test: Json) -> tuple[Json, str, Json] | None:
        kind, part = only(test)
        if kind not in COMPARISONS.values():
            return None
        operator, left, right = _OPERATORS[kind], part["left"], part["right"]
        return (right, _TURNED.get(operator, operator), left) if is_constant(left) else (left, operator, right)

    def _date_tested(self, test: Json) -> tuple[Ref, str, Json, str] | None:
        """The date, with the operator, the constant, and the part of the date that is compared."""
        left, operator, right = self._compared(test) or ({}, "", {})
        kind, part = only(left) if left else ("", {})
        value = (
            part["of"]
            if kind == "period" and "WEEKDAY" not in part["unit"]
            else part
            if kind in ("year", "month")
            else left
        )
        if "property" not in value or not is_constant(right) or "said" in right or operator == "!=":
            return None
        ref = self.term(value)
        held = field_of(ref)
        is_year = held and held.holds_years and not operand_for(ref, number_in(right) or 0, self.setting)
        return (
            (ref, operator, right, kind) if isinstance(ref, Ref) and held and (held.type == "date" or is_year) else None
        )

    def _dated(self, tests: list[Json]) -> Iterator[Test]:
        """Takes the bounds of each date out of `tests`."""
        by_date: dict[Ref, list[tuple[str, Json, str]]] = {}
        for test, tested in [(test, self._date_tested(test)) for test in tests]:
            if tested:
                by_date.setdefault(tested[0], []).append(tested[1:])
                tests.remove(test)
        for ref, own in by_date.items():
            bounds, now = Bounds(), self.setting.now
            months = [int(number_in(value) or 0) for _, value, part in own if part == "month" and number_in(value)]
            for operator, value, _ in (each for each in own if each[2] != "month" or not number_in(each[1])):
                bounds = narrowed(bounds, operator, period_in(value, now) or unsayable("a date that is no date"))
            if months and not bounds.first:
                said = [each for each in self.setting.linked.literals if each.period and [each.period.month] == months]
                yield Test(
                    replace(ref, part="month of year"),
                    own[0][0],
                    (said[0] if said else unsayable("a month that is not said"),),
                )
                continue
            if months and bounds.first:
                month = period_in({"text": f"{bounds.first.year}-{months[0]:02}"}, now) or unsayable("no month")
                bounds = narrowed(Bounds(), "=", month)
            operator, operands, exact = said_as(bounds, self.setting.linked.literals, now) or unsayable(
                "a period that is not said"
            )
            self.setting.rough |= not exact
            yield Test(ref, operator, operands)

    def _lifetimes(self, tests: list[Json]) -> Iterator[Test]:
        """Takes out of `tests` those that say that an edge holds now, has ended, or held at some time."""
        for step in self.variables.steps:
            relation = self.catalog.relations.get((step.get("types") or [""])[0])
            if not (relation and (lifetime := self.catalog.lifetimes.get(relation)) and "edge" in step):
                continue
            start, end = ({"property": {"of": step["edge"], "key": each.name if each else ""}} for each in lifetime)
            ending, opening = (
                [test for test in tests if any(value == date for _, value in within(test))] for date in (end, start)
            )
            said = [each for each in self.setting.linked.literals if each.period]
            operator = (
                "current" if ending == [{"missing": end}] else "ended" if ending == [negated({"missing": end})] else ""
            )
            if len(ending) == len(opening) == 1 and "any_of" in ending[0] and said:
                operator, ending = "during", [*ending, *opening]
            if operator:
                tests[:] = [test for test in tests if test not in ending]
                yield Test(self.ref(step["edge"]), operator, tuple(said[: operator == "during"]))

    def _full_names(self, tests: list[Json]) -> Iterator[Test]:
        """Takes out of `tests` a first and a last name that the question gives as one."""
        equalities = [
            (test, found)
            for test in tests
            if (found := self._compared(test)) and found[1] == "=" and "text" in found[2]
        ]
        for name, kind in list(self.variables.kinds.items()):
            own = [
                (test, right["text"])
                for test, (left, _, right) in equalities
                if left.get("property", {}).get("of") == name
            ]
            for (one, first), (other, last) in ((a, b) for a in own for b in own if a is not b):
                is_name = {self.ref(name, each.name) for each in self.catalog.name_fields(kind)} == {
                    self.term(only(t)[1]["left"]) for t in (one, other)
                }
                typed = spelling(f"{first} {last}", self.setting) if is_name else None
                literal = matching(kind, f"{first} {last}", self.setting) or (typed and self.setting.text(typed))
                if one in tests and other in tests and literal:
                    tests[:] = [test for test in tests if test not in (one, other)]
                    yield Test(self.ref(name), "=", (literal,))

    def _clause(self, test: Json) -> tuple[Condition, ...]:
        alternatives = joined(test, "any_of")
        if len(alternatives) == 1:
            return self._test(test)
        ways = [self.conditions(joined(each)) for each in alternatives]
        if not all(len(clauses(way)) == 1 and isinstance(way[0], Test) for way in ways):
            unsayable("a nested condition")
        first, *others = dict.fromkeys(
            replace(each, otherwise=False) for way in ways for each in way if isinstance(each, Test)
        )
        return first, *(replace(each, otherwise=True) for each in others)

    def _test(self, test: Json) -> tuple[Condition, ...]:
        is_negated = "none_of" in test
        kind, part = only(test := test["none_of"]["conditions"][0] if is_negated else test)
        if kind == "exists":
            return self.of_match(part, not is_negated)
        if kind == "all_of":
            inner = self.conditions(joined(test))
            is_period = (
                len(inner) == 1
                and isinstance(inner[0], Test)
                and inner[0].operator == "="
                and type_of(inner[0].term) == "date"
            )
            return (
                (replace(inner[0], operator="!="),)
                if is_period and isinstance(inner[0], Test)
                else (Block("without", inner),)
            )
        left, operator, right = self._compared(test) or (part, _OPERATORS.get(kind, kind), {})
        operator = _NEGATED.get(operator) or unsayable(f"the negation of {kind}") if is_negated else operator
        if kind == "missing":
            return self._presence(part, operator)
        if kind == "among" and "values" in part:
            return self._listed(part["value"], part["values"], operator)
        if kind not in _OPERATORS:
            unsayable(f"the condition {kind}")
        left, right = (left, right) if right else (part.get("value") or part["left"], part.get("right") or part)
        if "query" in right:
            return self.of_query(left, operator, right["query"])
        if "query" in left and not is_constant(right):
            return self.of_query(right, _TURNED.get(operator, operator), left["query"])
        term = self.term(left, in_test=True)
        if only(right)[0] in _CONSTANTS:
            return (self._against(term, operator, right),)
        other = self.term(right)
        if operator == "!=" and type_of(self.as_node(term)) == type_of(self.as_node(other)) == "node":
            return ()
        return (Test(term, operator, (other,)),)

    def _presence(self, value: Json, operator: str) -> tuple[Condition, ...]:
        term = self.term(value)
        name = self.places.get(term, "") if isinstance(term, Ref) else ""
        is_optional = any(step.get("optional") or step.get("implied") for step, _ in self.variables.at(name))
        if isinstance(node := self.as_node(term), Ref) and node.route and is_optional and type_of(node) == "node":
            return (Block("without", (Test(node, "exists"),)) if operator == "missing" else Test(node, "exists"),)
        return (Test(term, operator),)

    def _listed(self, left: Json, values: list[Json], operator: str) -> tuple[Condition, ...]:
        term = self.term(left)
        if type_of(term) == "weekday":
            days = tuple(sorted(WEEKDAYS.index(each["text"]) for each in values if each.get("text") in WEEKDAYS))
            said = [
                each for each in self.setting.linked.literals if each.period and days and each.period.weekdays == days
            ]
            if said:
                return (Test(term, operator, (said[0],)),)
        equalities = [{"equal": {"left": left, "right": each}} for each in values]
        if operator == "=":
            return self._clause({"any_of": {"conditions": equalities}}) if values[1:] else self.conditions(equalities)
        return self.conditions([negated(each) for each in equalities])

    def _against(self, term: Term, operator: str, constant: Json) -> Test:
        kind, value = only(constant)
        held, setting = field_of(term), self.setting
        if kind == "said":
            return self._as_said(term, operator, words_in(setting.linked.tokens, *value))
        if held and held.truths and operator in ("=", "!=") and isinstance(term, Ref):
            is_yes = value is True or plain(value) in (plain(held.truths[0]), "1" * (held.type == "boolean"))
            return Test(term, "true" if is_yes == (operator == "=") else "false")
        if type_of(term) == "weekday":
            said = [
                e
                for e in setting.linked.literals
                if e.period and [WEEKDAYS[day] for day in e.period.weekdays] == [value]
            ]
            return Test(term, operator, (said[0] if said else unsayable("a weekday that is not said"),))
        if type_of(term) == "date" or type_of(term) == "period":
            assert isinstance(term, Ref)
            date = {"property": {"of": self.places[term], "key": term.item.name}}
            tested = self.conditions([{"equal": {"left": date, "right": constant}}])
            is_one = operator == "!=" and isinstance(tested[0], Test)
            return (
                replace(tested[0], operator="!=")
                if is_one and isinstance(tested[0], Test)
                else unsayable("a test of a date")
            )
        if type_of(term) == "number" and (kind != "text" or str(value).lstrip("-").replace(".", "", 1).isdigit()):
            return of_number(term, operator, float(value), setting)
        term = term.term if isinstance(term, Converted) else term
        if not isinstance(term, Ref) or type_of(term) not in ("text", "node"):
            unsayable("text beside a value of another type")
        if value == "" and operator in ("=", "!="):
            return Test(term, "missing" if operator == "=" else "exists")
        named = self.as_node(term, by_key=False)
        assert isinstance(named, Ref)
        return of_text(named, operator, value if kind == "text" else plain(value), setting)

    def _as_said(self, term: Term, operator: str, words: range) -> Test:
        """Against whatever these words are."""
        kind, item = type_of(term), term.item if isinstance(term, Ref) else None
        near = [each for each in self.setting.linked.literals if set(each.words) & set(words)]
        near.sort(key=lambda each: len(set(each.words) ^ set(words)))
        if kind in ("text", "node"):
            linked = [each for each in near if item in each.matches and operator in ("=", "!=")]
            linked = [] if words in self.setting.strangers else linked
            return Test(term, operator, (linked[0] if linked else self.setting.text(words),))
        found = [each for each in near if (each.number if kind == "number" else each.period)]
        if found and found[0].period and found[0].period.month and kind == "date" and isinstance(term, Ref):
            term = replace(term, part="month of year")
        return Test(term, operator, (found[0] if found else unsayable("a constant that is not found"),))


def _apart(test: Json) -> list[Json]:
    """A range is two conditions, and so is to be in an intersection or a difference."""
    kind, part = only(test)
    if kind == "between":
        return [
            {how: {"left": part["value"], "right": part[end]}}
            for how, end in (("at_least", "low"), ("at_most", "high"))
        ]
    if kind == "none_of" and "any_of" in part["conditions"][0]:
        return [negated(each) for each in joined(part["conditions"][0], "any_of")]
    if kind == "none_of" and "none_of" in part["conditions"][0]:
        return _apart(part["conditions"][0]["none_of"]["conditions"][0])
    for how in {"intersection", "difference"} & part.get("query", {}).keys() if kind == "among" else ():
        first, *others = ({"among": part | {"query": query}} for query in part["query"][how]["queries"])
        return [first, *(each if how == "intersection" else negated(each) for each in others)]
    return [each for inner in joined(test) for each in _apart(inner)] if kind == "all_of" else [test]
