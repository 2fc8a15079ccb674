"""The actions by which the grammar makes a given form."""

from collections.abc import Iterator, Sequence

from explorer_service.reading.catalog import Edges, holder_of
from explorer_service.reading.forms import ROW_BLOCKS, Form, Route, Term, Test
from explorer_service.reading.grammar import MOST_COLUMNS, Action
from explorer_service.reading.literals import Literal


def actions_of(form: Form, inner: bool = False) -> Iterator[Action]:
    first, *others = form.columns
    yield from ["yes or no"] * form.yes_no
    yield from filter(None, (first.function, first.item))
    if isinstance(holder_of(first.item), Edges):
        yield from first.route
    for column in others:
        yield from _term(column)
    if not (inner or form.yes_no) and len(form.columns) < MOST_COLUMNS:
        yield "end"
    yield from _tests(form.tests)
    for block in form.blocks:
        yield block.kind
        if block.anchor:
            yield from ("at", block.anchor[-1].end, *_route(block.anchor))
        yield from _tests(block.tests)
    yield "end"
    if not (inner or form.yes_no):
        yield from _shape(form)


def _shape(form: Form) -> Iterator[Action]:
    if form.order:
        yield "descending" if form.descending else "ascending"
        yield from _term(form.order)
        yield form.limit if isinstance(form.limit, Literal) else "one" if form.limit else "end"
    elif not any(block.kind in ROW_BLOCKS for block in form.blocks):
        yield "end"
    terms = [*form.columns, *filter(None, [form.order]), *(test.term for test in form.all_tests())]
    if any(term.aggregated for term in terms):
        yield from _term(form.group) if form.group else ["end"]


def _route(route: Route) -> Iterator[Action]:
    for hop in route:
        yield hop.plain
        yield from ["either way"] if hop.either_way else ["repeat"] * hop.repeats
    yield "here"


def _term(term: Term) -> Iterator[Action]:
    yield from filter(None, (term.function, term.item))
    yield from _route(term.route)


def _tests(tests: Sequence[Test]) -> Iterator[Action]:
    for test in tests:
        yield from ["or"] * test.otherwise
        yield from _term(test.term)
        yield test.operator
        for operand in test.operands:
            if isinstance(operand, Form):
                yield from ("query", *actions_of(operand, inner=True))
            elif isinstance(operand, Term):
                yield from ("compare", *_term(operand))
            else:
                yield operand if isinstance(operand, Literal) else "one"
