"""Makes a form of an invented question's meaning, on one of its domain's worlds."""

from collections.abc import Iterable

from explorer_service.reading.catalog import Catalog, Edges, Field, Hop, Kind, holder_of
from explorer_service.reading.forms import Block, Form, Operand, Route, Term, Test, shared_length
from explorer_service.reading.linking import Linked
from explorer_service.reading.literals import Literal
from training.domains.filling import Spans
from training.domains.meanings import Check, Meaning, Move, Reference, Slot
from training.domains.worlds import Lifted, World
from training.reader.constants import in_spoken_order, tests_against
from training.reader.joined import UnsayableError


class Former:
    """Raises UnsayableError for a meaning that this world's graph cannot hold."""

    def __init__(self, world: World, linked: Linked, spans: Spans) -> None:
        self._world, self._linked, self._spans = world, linked, spans
        self._catalog = linked.glossary.catalog

    def form(self, meaning: Meaning) -> Form:
        subject = self._kind(self._world.labels[meaning.subject])
        (_, tests), *blocks = [(kind, self._tests(checks)) for kind, checks in meaning.blocks]
        columns = sorted(map(self._term, meaning.columns), key=lambda term: term.aggregated)
        order, group = (each and self._term(each) for each in (meaning.order, meaning.group))
        limit = self._limit(meaning.limit)
        form = Form(
            subject,
            tuple(columns),
            tests,
            tuple(Block(*each) for each in blocks),
            order,
            meaning.descending,
            limit,
            group,
            meaning.yes_no,
        )
        if self._world.bare:
            # With no labels, nothing else says what sort of node is meant, or what its values are.
            anchored = any(test.operator == "=" for test in tests) or any(
                term.route for term in (*columns, *filter(None, [order]))
            )
            if not anchored or (order and not order.aggregated):
                raise UnsayableError("a kind with no label")
        form = _from_first_column(form, self._catalog)
        return form._replace(tests=in_spoken_order(form.tests))

    def _kind(self, label: str) -> Kind:
        if label not in self._catalog.kinds:
            raise UnsayableError("a kind with no node")
        return self._catalog.kinds[label]

    def _hop(self, name: str, backward: bool, start: Kind, end: Kind) -> Hop:
        if not (hop := self._catalog.hop(name, backward, start, end)):
            raise UnsayableError("a relation with no edge")
        return hop

    def _move(self, move: Move) -> Hop:
        relation, name = self._world.domain.relations[move.relation], self._world.types[move.relation]
        src, dst = (self._kind(self._world.labels[label]) for label in (relation.src, relation.dst))
        backward = not relation.mutual and move.backward != name.startswith("~")
        hop = self._hop(name.lstrip("~"), backward, *((dst, src) if move.backward else (src, dst)))
        return hop._replace(either_way=relation.mutual and not move.repeats, repeats=move.repeats)

    def _term(self, reference: Reference) -> Term:
        route, kind = tuple(map(self._move, reference.moves)), self._kind(self._world.labels[reference.label])
        owner = reference.moves[-1].relation if reference.on_edge else reference.label
        key, function = self._world.keys[owner, reference.key] if reference.key else "", reference.function
        if isinstance(key, Lifted):
            hop = self._hop(key.type, False, kind, self._kind(key.label))
            return Term(hop.end, (*route, hop), "count" if function == "different" else function)
        holder = self._catalog.edges.get(route[-1].name) if reference.on_edge else kind
        item = holder and (self._catalog.fields[holder].get(key) if key else holder)
        if not item:
            raise UnsayableError("a property with no value")
        return Term(item, route, "different" if function == "count" and key else function)

    def _tests(self, checks: Iterable[Check]) -> tuple[Test, ...]:
        return tuple(self._test(check)._replace(otherwise=check.otherwise) for check in checks)

    def _test(self, check: Check) -> Test:
        term = self._term(check.reference)
        numbers = [{"number": each} for each in check.operands if isinstance(each, float)]
        if numbers:
            for test in tests_against(term, check.operator, numbers, self._linked, named=False):
                return test
            raise UnsayableError("a number that is not said")
        return Test(term, check.operator, tuple(self._operand(each, term, check.operator) for each in check.operands))

    def _operand(self, operand: Slot | float | Meaning | Reference, term: Term, operator: str) -> Operand:
        if isinstance(operand, Meaning):
            return self.form(operand)
        if isinstance(operand, Reference):
            return self._term(operand)
        assert isinstance(operand, Slot)
        exact, overlapping = self._literals(operand)
        linked = [each for each in (*exact, *overlapping) if term.item in (*each.nodes, *each.values)]
        typed = isinstance(term.item, Field) and term.item.type in ("date", "number")
        quantities = [each for each in (*exact, *overlapping) if each.date or each.number is not None]
        texts = [*linked, *exact] if operator in ("=", "!=") else exact
        found = quantities if typed or term.aggregated else texts
        if not found:
            raise UnsayableError("a constant that is not found")
        return found[0]

    def _literals(self, slot: Slot) -> tuple[list[Literal], list[Literal]]:
        (start, end), tokens = self._spans[slot.name], self._linked.tokens
        words = [number for number, token in enumerate(tokens) if token.start < end and start < token.end]
        touching = [each for each in self._linked.literals if set(words) & set(each.words)]
        touching.sort(key=lambda each: len(set(words) ^ set(each.words)))
        return [each for each in touching if list(each.words) == words], touching

    def _limit(self, limit: Slot | float | None) -> Literal | int | None:
        if limit is None or limit == 1:
            return 1 if limit else None
        said = (
            self._literals(limit)[0]
            if isinstance(limit, Slot)
            else [e for e in self._linked.literals if e.number == limit]
        )
        if not said:
            raise UnsayableError("a limit that is not said")
        return said[0]


def _from_first_column(form: Form, catalog: Catalog) -> Form:
    """The same form, with the first column's node as its subject."""
    first = form.columns[0]
    on_forward_edge = isinstance(holder_of(first.item), Edges) and not first.route[-1].backward
    stem = first.route[:-1] if on_forward_edge else first.route
    if not stem:
        return form

    def back_to(length: int) -> Route:
        return tuple(catalog.reverse(hop) for hop in reversed(stem[length:]))

    def moved(term: Term) -> Term:
        shared = shared_length(stem, term.route)
        if isinstance(holder_of(term.item), Edges) and shared == len(term.route):
            return term._replace(route=back_to(shared - 1))
        return term._replace(route=(*back_to(shared), *term.route[shared:]))

    tests = [
        test._replace(
            term=moved(test.term), operands=tuple(moved(e) if isinstance(e, Term) else e for e in test.operands)
        )
        for test in form.tests
    ]
    if not form.blocks and all(term.route[:1] == stem[:1] for term in form.terms()):
        tests += [Test(Term(form.subject, back_to(0)), "exists")] * (
            not tests and not isinstance(holder_of(first.item), Edges)
        )
    return form._replace(
        subject=stem[-1].end,
        columns=tuple(map(moved, form.columns)),
        tests=tuple(tests),
        blocks=tuple(block._replace(anchor=back_to(0)) for block in form.blocks),
        order=form.order and moved(form.order),
        group=form.group and moved(form.group),
    )
