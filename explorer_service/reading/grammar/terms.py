"""The choices that make a term."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from explorer_service.reading.catalog import Field, Item, Kind, Metric, Relation
from explorer_service.reading.grammar import forms
from explorer_service.reading.grammar.choosing import FIGURES, PER, Action, Choice, Choosing, Scope
from explorer_service.reading.grammar.forms import (
    Aggregate,
    Arithmetic,
    Condition,
    Converted,
    Figure,
    Per,
    Ref,
    Term,
    is_aggregated,
    type_of,
    unit_of,
)
from explorer_service.reading.grammar.routes import LONGEST_ROUTE, Routes, linked
from explorer_service.reading.linking.literals import Literal
from explorer_service.reading.linking.pruning import PrunedSchema
from service_runtime.language.units import factor

_DEEPEST = 4


class Wanted(NamedTuple):
    """What a term may be: of one row, aggregated, or either; and which `types`, which are those of `type_of`.

    `depth` counts the arithmetic around it. A figure is not made of figures.
    """

    rows: bool = True
    aggregates: bool = True
    types: tuple[str, ...] = ("node", "text", "number", "date", "boolean", "period")
    depth: int = 0
    figures: bool = True


ANY, KEY = Wanted(), Wanted(aggregates=False, depth=_DEEPEST)
_MEASURE = Wanted(rows=False, types=("number",), depth=1, figures=False)
_OF = {
    "count": ("node", "edge"),
    "different": ("text", "number", "date", "period"),
    "least": ("text", "number", "date"),
    "greatest": ("text", "number", "date"),
}


class Terms:
    """`tests` chooses the conditions of a figure: in a slot, in a scope, and perhaps none."""

    def __init__(self, schema: PrunedSchema, tests: Callable[[str, Scope, bool], Choosing[tuple[Condition, ...]]]):
        self._schema, self._tests = schema, tests
        self.routes = Routes(schema)
        self._numbers = [each for each in schema.literals if each.number and not each.number.ordinal]
        self._percentiles = [each for each in schema.literals if each.number and 0 < each.number.value < 100]
        self._openings: dict[tuple[Kind | None, Wanted], list[Action]] = {}

    def openings(self, scope: Scope, wanted: Wanted) -> list[Action]:
        if (key := (scope.start, wanted)) not in self._openings:
            self._openings[key] = self._list_openings(scope, wanted)
        return self._openings[key]

    def _list_openings(self, scope: Scope, wanted: Wanted) -> list[Action]:
        schema, start = self._schema, scope.start
        near = [item for item in schema.pointable if not start or schema.distance(start, item) <= LONGEST_ROUTE]
        found: list[Action] = [item for item in near if wanted.rows and self._fits(item, wanted.types)]
        numeric = "number" in wanted.types
        if wanted.aggregates:
            functions = (name for name in forms.AGGREGATES if numeric or name in ("least", "greatest"))
            found += (name for name in functions if self.openings(scope, _argument(name, wanted)))
            found = [each for each in found if each != "percentile" or self._percentiles]
        if wanted.aggregates and numeric:
            found += (item for item in near if isinstance(item, Metric))
            found += ["links"] * bool(schema.hops)
            found += [*FIGURES, *PER] if wanted.figures else ["mean per"] * (wanted.depth == 1)
        if numeric and wanted.depth < _DEEPEST and (wanted.aggregates or any(self._fits(i, ("number",)) for i in near)):
            found += forms.ARITHMETIC
        return found

    def _fits(self, item: Item, types: Sequence[str]) -> bool:
        if isinstance(item, Field):
            return item.type in types or (item.type == "date" and "number" in types)
        if isinstance(item, Relation):
            timed = "timed edge" in types and item in self._schema.catalog.lifetimes
            return timed or ("edge" in types and (item.many_to_many or bool(self._schema.catalog.fields[item])))
        return isinstance(item, Kind) and "node" in types

    def choose(self, slot: str, scope: Scope, wanted: Wanted, about: Item | None = None) -> Choosing[Term]:
        opening = yield Choice(slot, lambda: self.openings(scope, wanted), scope, about)
        return (yield from self.opened(opening, scope, wanted))

    def key(self, slot: str, scope: Scope) -> Choosing[Ref]:
        term = yield from self.choose(slot, scope, KEY)
        assert isinstance(term, Ref)
        return term

    def opened(self, opening: Action, scope: Scope, wanted: Wanted) -> Choosing[Term]:
        if isinstance(opening, Metric):
            return Aggregate("metric", Ref(opening, (yield from self.routes.to(opening, scope))))
        if isinstance(opening, Kind | Relation | Field):
            route = yield from self.routes.to(opening, scope)
            return Ref(opening, route, (yield from self._part(opening, scope, wanted.types)))
        assert isinstance(opening, str)
        if opening == "links":
            return (yield from self._degree(scope))
        if opening in forms.AGGREGATES:
            place = (yield Choice("percentile", lambda: self._percentiles, scope)) if opening == "percentile" else None
            return Aggregate(opening, (yield from self.choose("aggregated", scope, _argument(opening, wanted))), place)
        if opening in PER:
            key = yield from self.key("key", scope)
            return Per(PER[opening], key, (yield from self.choose("measure", scope, _MEASURE._replace(depth=2))))
        if opening in FIGURES:
            return (yield from self._figure(opening, scope))
        return (yield from self._arithmetic(opening, scope, wanted))

    def _part(self, item: Item, scope: Scope, types: Sequence[str]) -> Choosing[str]:
        if not (isinstance(item, Field) and (item.type == "date" or item.holds_years)):
            return ""
        parts = ["as it is"] * (item.type in types) + ["age"] * ("number" in types)
        if item.type == "date":
            parts += forms.PERIODS if "period" in types else ()
            parts += forms.CYCLES if "node" in types or "period" in types else ()
            parts += forms.ELAPSED[1:] if "number" in types else ()
        chosen = yield Choice("part", lambda: parts, scope, item)
        return "" if chosen == "as it is" else str(chosen)

    def _degree(self, scope: Scope) -> Choosing[Term]:
        catalog = self._schema.catalog
        nodes = yield from self.choose("aggregated", scope, KEY._replace(types=("node",)))
        assert isinstance(nodes, Ref) and isinstance(nodes.item, Kind)
        out = linked(catalog.any_relation, nodes.item, catalog.anything)
        return Aggregate("count", Ref(catalog.any_relation, (*nodes.route, out)))

    def _figure(self, kind: str, scope: Scope) -> Choosing[Term]:
        measure = yield from self.choose("measure", scope, _MEASURE)
        if kind in forms.SERIES:
            return Figure(kind, measure)
        tests = yield from self._tests("figure test", scope, kind == "share")
        baseline = (yield from self._tests("baseline test", scope, False)) if kind in forms.CONTRASTS else ()
        return Figure(kind, measure, tests, baseline)

    def _arithmetic(self, operator: str, scope: Scope, wanted: Wanted) -> Choosing[Term]:
        types = ("number", "date") if operator == "subtract" else ("number",)
        wanted = wanted._replace(types=types, depth=wanted.depth + 1, figures=False)
        # A constant cannot set the subject.
        left = yield from self._operand("left", scope, wanted, constants=bool(scope.start) and operator != "multiply")
        if not isinstance(left, Literal | str):
            aggregated = is_aggregated(left)
            wanted = wanted._replace(rows=not aggregated, aggregates=aggregated, types=(type_of(left),))
        constants = wanted.types == ("number",) and not isinstance(left, Literal | str)
        return Arithmetic(operator, left, (yield from self._operand("right", scope, wanted, constants)))

    def _operand(self, slot: str, scope: Scope, wanted: Wanted, constants: bool) -> Choosing[Term | Literal | str]:
        others: list[Action] = [*self._numbers, "one"] if constants else []
        opening = yield Choice(slot, lambda: [*self.openings(scope, wanted), *others], scope)
        if isinstance(opening, Literal) or opening == "one":
            return opening if isinstance(opening, Literal) else "one"
        return (yield from self.opened(opening, scope, wanted))

    def converted(self, term: Term, scope: Scope) -> Choosing[Term]:
        """In a unit that the question names, if there is one that fits."""
        units = [each for each in self._schema.literals if factor(unit_of(term), each.unit) not in (None, 1)]
        chosen = (yield Choice("unit", lambda: ["as it is", *units], scope)) if units else None
        return Converted(term, chosen) if isinstance(chosen, Literal) else term


def _argument(function: str, wanted: Wanted) -> Wanted:
    types = _OF.get(function, ("number",))
    if function in ("least", "greatest"):
        types = tuple(each for each in types if each in wanted.types)
    return Wanted(aggregates=False, types=types, depth=_DEEPEST if function == "different" else 0)
