"""The choices that make tests."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from explorer_service.reading.catalog import Item, Kind, Relation
from explorer_service.reading.grammar import forms
from explorer_service.reading.grammar.choosing import Action, Choice, Choosing, Scope
from explorer_service.reading.grammar.forms import (
    Block,
    Condition,
    Form,
    Operand,
    Ref,
    Term,
    Test,
    field_of,
    find,
    is_aggregated,
    type_of,
)
from explorer_service.reading.grammar.terms import KEY, Terms, Wanted
from explorer_service.reading.linking.literals import Literal, typed_text
from explorer_service.reading.linking.pruning import PrunedSchema

_MOST_TESTS, _DEEPEST, _LONGEST_TEXT = 6, 2, 16
_TESTED = Wanted(types=("node", "text", "number", "date", "boolean", "timed edge"))
_COMPARISONS = ("=", "!=", *forms.ORDERINGS, "between")


class Conditions:
    """`inner` chooses a form to compare with, whose column has the given type."""

    def __init__(self, schema: PrunedSchema, inner: Callable[[str], Choosing[Form]]) -> None:
        self._schema, self._inner = schema, inner
        self.terms = Terms(schema, self._of_figure)

    def _of_figure(self, slot: str, scope: Scope, optional: bool) -> Choosing[tuple[Condition, ...]]:
        return (yield from self.choose(slot, scope, optional=optional, depth=1))

    def choose(
        self,
        slot: str,
        scope: Scope,
        optional: bool = True,
        depth: int = 0,
        aggregates: bool = False,
        blocks: Sequence[str] = forms.NODE_BLOCKS,
        opening: Action | None = None,
    ) -> Choosing[tuple[Condition, ...]]:
        """Up to "end". `opening` is a first choice that is already made."""
        found: list[Condition] = []
        wanted = _TESTED._replace(aggregates=aggregates)

        def options() -> list[Action]:
            if len(found) >= _MOST_TESTS:
                return ["end"]
            keywords = ["end"] * bool(found or optional) + ["or"] * (bool(found) and isinstance(found[-1], Test))
            return [*keywords, *(blocks if depth < _DEEPEST else ()), *self.terms.openings(scope, wanted)]

        while (opening := opening or (yield Choice(slot, options, scope))) != "end":
            assert opening is not None
            if isinstance(opening, str) and opening in blocks:
                found.append((yield from self._block(opening, scope, depth + 1)))
            elif opening == "or":
                aggregated = is_aggregated(found[-1])
                alike = wanted._replace(rows=not aggregated, aggregates=aggregated)
                term = yield from self.terms.choose("alternative", scope, alike)
                found.append(replace((yield from self._test(term, scope, depth)), otherwise=True))
            else:
                found.append(
                    (yield from self._test((yield from self.terms.opened(opening, scope, wanted)), scope, depth))
                )
            opening = None
        return tuple(found)

    def _block(self, kind: str, scope: Scope, depth: int) -> Choosing[Block]:
        own, anchor, of_rows = Scope(scope.start), Ref(self._schema.catalog.anything), kind in forms.ROW_BLOCKS
        opening = None
        if not of_rows:
            wanted = _TESTED._replace(aggregates=False)
            opening = yield Choice("block test", lambda: ["at", *self.terms.openings(own, wanted)], own)
        if opening == "at":
            chosen = yield from self.terms.choose("anchor", scope, KEY._replace(types=("node",)))
            assert isinstance(chosen, Ref) and isinstance(chosen.item, Kind)
            own, anchor, opening = Scope(chosen.item), chosen, None
        tests = yield from self.choose("block test", own, False, depth, of_rows, opening=opening)
        return Block(kind, tests, anchor.route)

    def _test(self, term: Term, scope: Scope, depth: int) -> Choosing[Test]:
        about, nests = next(find(term, Ref)).item, depth < _DEEPEST
        operator = yield Choice("operator", lambda: self._operators(term, nests), scope, about)
        operands: list[Operand] = []
        for slot in ("operand", "upper bound")[: 0 if operator in forms.WITH_NO_VALUE else 1 + (operator == "between")]:
            chosen = yield Choice(slot, lambda: self._operands(term, operator, nests), scope, about)
            if chosen == "query":
                chosen = yield from self._inner(type_of(term))
            elif chosen == "compare":
                aggregated = is_aggregated(term)
                wanted = Wanted(not aggregated, aggregated, (type_of(term),), depth=1, figures=False)
                chosen = yield from self.terms.choose("compared", scope, wanted, about)
            elif chosen == "text":
                chosen = yield from self.text(scope, about)
            operands.append(chosen)
        return Test(term, operator, tuple(operands))

    def text(self, scope: Scope, about: Item | None) -> Choosing[Literal]:
        """Some of the question's words, as they were typed."""
        question, tokens = self._schema.linked.question, self._schema.linked.tokens
        first = yield Choice("first word", lambda: range(len(tokens)), scope, about)
        last = yield Choice("last word", lambda: range(first, min(first + _LONGEST_TEXT, len(tokens))), scope, about)
        return self._schema.texts.setdefault(
            span := range(first, last + 1), Literal(typed_text(question, tokens, span), span)
        )

    def _operators(self, term: Term, nests: bool) -> list[Action]:
        kind, held = type_of(term), field_of(term)
        if isinstance(term, Ref) and isinstance(term.item, Relation):
            ends = self._schema.catalog.lifetimes[term.item].end is not None
            dated = forms.LIFETIME_TESTS[2:] if self._operands(term, "during", nests) else ()
            return ["current", *["ended"] * ends, *dated]
        bare: list[Action] = []
        if isinstance(term, Ref) and held:
            bare = ["exists", "missing", *(("true", "false") if held.truths else ())]
        elif isinstance(term, Ref) and kind == "node" and term.route:
            bare = ["exists"]
        operators = (*_COMPARISONS, *forms.TEXT_TESTS)
        return [*bare, *(operator for operator in operators if self._operands(term, operator, nests))]

    def _operands(self, term: Term, operator: str, nests: bool) -> list[Action]:
        kind, held, literals = type_of(term), field_of(term), self._schema.literals
        is_equality = operator in ("=", "!=")
        if operator in forms.TEXT_TESTS:
            said_before = (each for each in literals if each.inherited and not (each.rows or each.period))
            return ["text", *said_before] if kind in ("text", "node") else []
        if kind == "boolean" or (kind in ("node", "weekday") and not is_equality):
            return []
        item = term.item if isinstance(term, Ref) and not term.part else None
        linked = [each for each in literals if item in each.matches and (is_equality or not each.rows)]
        periods = [each for each in literals if each.period]
        found: list[Action]
        if kind in ("node", "text"):
            found = [*linked, *(each for each in literals if each.inherited and each.is_text), "text"]
        elif kind in ("date", "edge"):
            found = [*periods, *["now"] * (kind == "date")]
        elif kind == "weekday":
            return [each for each in periods if each.period and each.period.weekdays]
        elif kind == "month of year":
            return [each for each in periods if each.period and each.period.month]
        else:
            years = periods if held and held.holds_years else []
            found = [*dict.fromkeys([*(each for each in literals if each.number), *linked, *years]), "zero", "one"]
        if operator == "between" or kind == "edge":
            return found
        averaged = kind == "number" and operator in forms.ORDERINGS
        return [*found, *["query"] * nests, "compare", *["average"] * averaged]
