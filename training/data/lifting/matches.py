"""A query's joins and sub-queries as tests and blocks."""

from collections.abc import Sequence
from dataclasses import replace

from explorer_service.reading.catalog import Field, Kind
from explorer_service.reading.grammar import forms
from explorer_service.reading.grammar.compiling.parts import Json, all_of
from explorer_service.reading.grammar.forms import (
    Aggregate,
    Block,
    Condition,
    Converted,
    Per,
    Ref,
    Route,
    Term,
    Test,
    find,
    is_aggregated,
    rewritten,
    type_of,
)
from training.data.lifting.setting import Setting
from training.data.lifting.shapes import aggregates, joined, number_in, within
from training.data.lifting.terms import unsayable
from training.data.lifting.tests import Tests


def _moved(condition: Condition, anchor: Route) -> Condition:
    """With routes that start that much earlier."""
    if isinstance(condition, Block):
        return replace(condition, anchor=(*anchor, *condition.anchor))

    def move(part: object) -> object:
        return replace(part, route=(*anchor, *part.route)) if isinstance(part, Ref) else part

    return rewritten(condition, move, own=True)


class Matches(Tests):
    def __init__(self, query: Json, setting: Setting, outer: dict[str, Kind], inner: bool = False) -> None:
        super().__init__(query["match"], setting, outer)
        self._query, self._is_inner = query, inner
        self._tests = [*joined(query.get("where")), *joined(query.get("having"))]
        self._tests += (test for step in query["match"].get("steps", ()) for test in joined(step.get("where")))
        self._ranking: tuple[Term, bool] | None = None
        self._merged: set[Route] = set()
        self._label_the_named()
        self._further = self._each_of_them()

    def _each_of_them(self) -> list[Json]:
        """To have as many different values as a list has is to have each. The first becomes a plain test."""
        for listed in (test for test in self._tests if "values" in test.get("among", ())):
            value, constants = listed["among"]["value"], listed["among"]["values"]
            for test in joined(self._query.get("having")):
                left, operator, right = self._compared(test) or ({}, "", {})
                if (
                    left.get("count", {}).get("distinct")
                    and operator in ("=", ">=")
                    and number_in(right) == len(constants)
                ):
                    first, *others = ({"equal": {"left": value, "right": each}} for each in constants)
                    self._tests = [first, *(each for each in self._tests if each not in (listed, test))]
                    self._query = self._query | {"having": None}
                    return others
        return []

    def _label_the_named(self) -> None:
        """A variable with no label is of the kind that has its name."""
        for left, _, right in filter(None, map(self._compared, self._tests)):
            name = left.get("property", {}).get("of")
            if self.variables.kinds.get(name) is self.catalog.anything and "text" in right:
                literals = self.setting.linked.literals
                kinds = (
                    k
                    for e in literals
                    for k in self.catalog.kinds.values()
                    if right["text"] in (s.name for s in e.seeds(k))
                )
                self.variables.kinds[name] = next(kinds, self.catalog.anything)

    def term(self, value: Json, in_test: bool = False) -> Term:
        if "column" in value:
            return self.term(
                next(each["value"] for each in self._query["columns"] if each.get("name") == value["column"])
            )
        if per := value.get("per"):
            key, measure = self.as_node(self.term(per["key"])), self.term(per["measure"])
            assert isinstance(key, Ref)
            self.setting.rough |= any(step.get("optional") for step in self.variables.steps)
            if isinstance(measure, Converted):
                return Converted(Per(per["function"], key, measure.term), measure.unit)
            return Per(per["function"], key, measure)
        return super().term(value, in_test)

    def _sub_select(self, query: Json) -> "Matches":
        return type(self)(query, self.setting, self.outer | self.variables.kinds, inner=True)

    def of_match(self, match: Json, wanted: bool) -> tuple[Condition, ...]:
        inner = self._sub_select(match)
        if len(inner.variables.borrowed) != 1:
            unsayable("a match that does not go on from one node")
        inner.root = inner.variables.borrowed[0]
        return self._from(inner.root, inner.own_tests(()), wanted)

    def _from(self, name: str, tests: tuple[Condition, ...], wanted: bool) -> tuple[Condition, ...]:
        """Tests whose routes start at a variable. They join this match's own, unless they would share its nodes."""
        anchor = self.route(name) if name in self.variables.kinds else unsayable("a match two levels in")
        taken = {route for route, _ in self.variables.routes(self.root).values()} | self._merged
        own = {(*anchor, ref.route[0]) for test in tests for ref in find(test, Ref, own=True) if ref.route}
        if not tests:
            return () if wanted else unsayable("a negation of nothing")
        if not wanted or any(route in taken and route[-1].many for route in own):
            return (Block("also" if wanted else "without", tests, anchor),)
        self._merged |= own
        return tuple(_moved(test, anchor) for test in tests)

    def of_query(self, left: Json, operator: str, query: Json) -> tuple[Condition, ...]:
        term = self.term(left, in_test=True)
        node = self.as_node(term)
        if (
            operator in ("=", "!=")
            and type_of(node) == "node"
            and query.get("match", {}).get("nodes")
            and "order_by" not in query
        ):
            inner = self._sub_select(query)
            other = inner.as_node(inner.term(query["columns"][0]["value"]))
            if isinstance(other, Ref) and isinstance(node, Ref) and other.item is node.item:
                inner.root = inner.places[other]
                tests = inner.own_tests(())
                is_alone = not aggregates(self._query.get("columns")) and not aggregates(self._query.get("order_by"))
                if not query.get("having") or (operator == "=" and is_alone and not node.route):
                    return self._from(self.places[node], tests, operator == "=")
        form = self.inner(query)
        column = form.columns[0]
        if type_of(column) == "node" or type_of(node) == type_of(Ref(form.subject)) == type_of(self._node_of(column)):
            term, form = node, replace(form, columns=(self._node_of(column),))
        items = [
            [ref.item for ref in find(each, Ref)]
            for each in (term, column.of if isinstance(column, Aggregate) else column)
        ]
        if isinstance(column, Aggregate) and items[0] == items[1] and not is_aggregated(term):
            if column.function == "mean" and not form.tests and operator in forms.ORDERINGS:
                return (Test(term, operator, ("average",)),)
            is_extreme = (
                column.function in ("least", "greatest")
                and operator == "="
                and not aggregates(self._query.get("columns"))
            )
            if is_extreme and not self._query.get("order_by") and self.setting.either("extreme", (True, False)):
                self._ranking = term, column.function == "greatest"
                return ()
        if (
            is_aggregated(term)
            and isinstance(column, Per)
            and column.function == "mean"
            and operator in forms.ORDERINGS
        ):
            return (Test(term, operator, ("average",)),)
        if is_aggregated(term) and operator == "=" and (isinstance(column, Per) or form.order):
            self._ranking = term, column.function == "greatest" if isinstance(column, Per) else form.descending
            return ()
        answers = (
            each
            for each in self.setting.linked.literals
            if each.rows and isinstance(term, Ref) and term.item in each.matches
        )
        if (
            (earlier := self.setting.previous)
            and (form.order, form.descending) == (earlier.order, earlier.descending)
            and form.order
        ):
            return (Test(term, operator, (next(answers, form),)),)
        return (Test(term, operator, (form,)),)

    def _node_of(self, term: Term) -> Term:
        if isinstance(term, Ref) and isinstance(term.item, Field) and self.variables.is_only_key(term.item):
            return replace(term, item=term.item.holder)
        return term

    def own_tests(self, others: Sequence[forms.Part]) -> tuple[Condition, ...]:
        """With a block for each branch whose route another has too, and a test for each table that is only joined."""
        paths = self.variables.routes(self.root)
        used = {self.places.get(ref, "") for part in others for ref in find(part, Ref, own=True)} | self.shown
        kept = {name for other in used if other in paths for name in paths[other][1]}
        owners: dict[Route, str] = {}
        for name in sorted(paths, key=lambda name: name not in kept):
            owners.setdefault(paths[name][0], name)
        twins = [
            name
            for name, (route, names) in paths.items()
            if owners[route] != name and all(owners[paths[n][0]] == n for n in names[:-1])
        ]
        tests, found = [*self._tests, *self.hoisted], list[Condition]()
        for twin in twins:
            names = {name for name, (_, along) in paths.items() if twin in along}
            steps = [step for step in self.variables.steps if {step["start"], step["end"]} & names]
            own = [test for test in tests if _variables_in(test) & (names | {step.get("edge") for step in steps})]
            if names & kept or any(
                "not_equal" not in test and _variables_in(test) & (paths.keys() - names) for test in own
            ):
                unsayable("two nodes on one route")
            tests = [test for test in tests if test not in own]
            nodes = [{"name": name, "labels": [self.variables.kinds[name].name]} for name in names]
            own = [test for test in own if not _variables_in(test) & (paths.keys() - names)]
            inner = self._sub_select({"match": {"nodes": nodes, "steps": steps}, "where": all_of(own)})
            inner.root = paths[twin][1][-2]
            found.append(Block("also", inner.own_tests(()), paths[inner.root][0]))
        found += self.conditions(tests)
        for further in (self.conditions([test]) for test in self._further):
            found.append(
                Block("also" if any(move.many for move in find(further[0], forms.Move)) else "intersection", further)
            )
        found += self.conditions([test for test in self.hoisted if test not in tests])
        return self.in_spoken_order([*self._idle([*others, *found], twins), *found])

    def _idle(self, parts: Sequence[forms.Part], twins: Sequence[str]) -> list[Test]:
        paths = self.variables.routes(self.root)
        routes = [ref.route for part in parts for ref in find(part, Ref, own=True)] + [
            b.anchor for b in parts if isinstance(b, Block)
        ]
        routes += (
            ref.route
            for b in parts
            if isinstance(b, Block) and not b.anchor
            for ref in find(b, Ref)
            if self._is_outer_joined(ref)
        )
        leaves = [
            name
            for name in paths
            if name != self.root and len(self.variables.at(name)) == 1 and not {*twins} & {*paths[name][1]}
        ]
        idle = [name for name in leaves if not any(route[: len(paths[name][0])] == paths[name][0] for route in routes)]
        found = []
        for name in (name for name in idle if not self.variables.at(name)[0][0].get("optional")):
            is_needed = any(move.many for move in paths[name][0]) or not self.setting.keys.tables or self._is_inner
            if self.setting.either("idle join", (is_needed, not is_needed)):
                found.append(Test(self.ref(name), "exists"))
        return found

    def _is_outer_joined(self, ref: Ref) -> bool:
        return any(
            step.get("optional") or step.get("implied") for step, _ in self.variables.at(self.places.get(ref, ""))
        )


def _variables_in(test: Json) -> set[str]:
    return {
        value
        for key, value in within(test, into_queries=True)
        if key in ("of", "variable", "start", "end") and isinstance(value, str)
    }
