"""The actions by which the grammar makes a given form. It passes over "as it is" where there is nothing else."""

from collections.abc import Iterator, Sequence

from explorer_service.reading.catalog import Field, Relation, holder_of
from explorer_service.reading.grammar import forms
from explorer_service.reading.grammar.choosing import Action
from explorer_service.reading.grammar.forms import (
    Aggregate,
    Arithmetic,
    Block,
    Condition,
    Converted,
    Figure,
    Form,
    Move,
    Path,
    Per,
    Ref,
    Route,
    is_aggregated,
)
from explorer_service.reading.linking.literals import Literal


def actions_of(form: Form) -> list[Action]:
    return list(_path(form.path) if form.path else _Speller().form(form))


def _path(path: Path) -> Iterator[Action]:
    yield path.kind
    for end in path.ends:
        yield from _literal(end)
    yield from (*path.types, "directed" if path.directed else "end")


def _literal(literal: Literal) -> Iterator[Action]:
    is_text = literal.words and not (literal.matches or literal.number or literal.period or literal.unit)
    yield from ("text", literal.words[0], literal.words[-1]) if is_text else (literal,)


def _move(move: Move) -> Iterator[Action]:
    is_linked = not move.hop.relation.name
    yield "linked" if is_linked else move.hop
    yield from move.types
    if move.either_way and (move.types or not is_linked):
        yield "either way"
    if move.repeats:
        yield from ("within", move.most) if move.most else ("repeat",)


def _route(route: Route) -> Iterator[Action]:
    for place, move in enumerate(route, 1):
        yield from _move(move)
        yield from [move.hop.end] * (not move.hop.relation.name and place < len(route))
    if not (route and route[-1].repeats and not route[-1].hop.relation.name):
        yield "here"


class _Speller:
    def __init__(self) -> None:
        self._has_subject = False

    def form(self, form: Form, inner: bool = False) -> Iterator[Action]:
        yield from ["yes or no"] * form.yes_no + ["everything"] * form.everything
        for column in form.columns:
            yield from self._term(column)
        yield from ["end"] * (not (inner or form.yes_no or form.everything))
        yield from self._tests(form.tests)
        if form.order:
            yield "descending" if form.descending else "ascending"
            yield from self._term(form.order)
            yield form.limit or "end"
            yield from self._key(form.within) if form.limit else ()
        else:
            yield "end"
        of_blocks = [each for block in form.tests if isinstance(block, Block) for each in block.tests]
        if any(map(is_aggregated, (*form.columns, form.order, *form.tests, *of_blocks))):
            yield from self._key(form.group)

    def _key(self, key: Ref | None) -> Iterator[Action]:
        yield from self._term(key) if key else ["end"]

    def _ref(self, ref: Ref) -> Iterator[Action]:
        yield ref.item
        if self._has_subject:
            yield from _route(ref.route)
        elif isinstance(holder_of(ref.item), Relation):
            yield from (move.hop for move in ref.route)
        self._has_subject = True
        if isinstance(ref.item, Field) and (ref.item.type == "date" or ref.item.holds_years):
            yield ref.part or "as it is"

    def _term(self, term: object) -> Iterator[Action]:
        match term:
            case Ref() | Aggregate("metric"):
                yield from self._ref(next(forms.find(term, Ref)))
            case Aggregate("count", Ref(Relation(name=""), route)):
                yield from ("links", *self._ref(Ref(route[-1].hop.start, route[:-1])))
            case Aggregate(function, of, percentile):
                yield from (function, *filter(None, [percentile]), *self._term(of))
            case Arithmetic(operator, left, right):
                yield from (operator, *self._term(left), *self._term(right))
            case Per(function, key, measure):
                yield from (f"{function} per", *self._term(key), *self._term(measure))
            case Converted(inner, unit):
                yield from (*self._term(inner), unit)
            case Figure(kind, measure, tests, baseline):
                yield from (kind, *self._term(measure))
                yield from () if kind in forms.SERIES else self._tests(tests)
                yield from self._tests(baseline) if baseline else ()
            case Literal():
                yield from _literal(term)
            case str():
                yield term

    def _tests(self, tests: Sequence[Condition]) -> Iterator[Action]:
        for test in tests:
            if isinstance(test, Block):
                yield test.kind
                yield from ("at", test.anchor[-1].hop.end, *_route(test.anchor)) if test.anchor else ()
                yield from self._tests(test.tests)
                continue
            yield from (*["or"] * test.otherwise, *self._term(test.term), test.operator)
            for operand in test.operands:
                if isinstance(operand, Form):
                    yield from ("query", *_Speller().form(operand, inner=True))
                else:
                    yield from (*["compare"] * isinstance(operand, forms.Part), *self._term(operand))
        yield "end"
