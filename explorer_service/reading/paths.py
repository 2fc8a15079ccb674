"""The form of a plain path: some steps from a named node, and perhaps a property at their end."""

from collections.abc import Collection, Sequence

from explorer_service.reading.catalog import Edges, Field, Holder, Kind, holder_of
from explorer_service.reading.forms import Form, Route, Term, Test
from explorer_service.reading.linking import Linked
from explorer_service.reading.literals import Literal
from jev_graph import Seed, Step

_MOST_ROUTES = 16


def form_of_path(
    linked: Linked,
    seed: Seed,
    steps: Sequence[Step],
    key: str = "",
    on_edge: bool = False,
    labels: Collection[str] = (),
) -> Form | None:
    """`labels` are some that its end has. None if the question does not name the seed, or the catalog lacks a part."""
    catalog = linked.glossary.catalog
    named = [(each, kind) for each in linked.literals for kind, (_, seeds) in each.nodes.items() if seed in seeds]
    if not named:
        return None
    literal, start = named[0]
    routes: list[tuple[Route, Kind]] = [((), start)]
    for step in steps:
        hops = [hop for hop in catalog.hops if hop.step == step]
        routes = [
            ((catalog.reverse(hop), *route), hop.end) for route, here in routes for hop in hops if hop.start is here
        ]
        del routes[_MOST_ROUTES:]
    for route, subject in sorted(routes, key=lambda each: each[1].name not in labels):
        test = Test(Term(start, route), "=", (literal,))
        holder: Holder | None = catalog.edges.get(steps[-1].type) if on_edge else subject
        item = holder and (catalog.fields[holder].get(key) if key else holder)
        if item and on_edge and route[0].backward:
            # A form starts at its edge's source.
            hop = catalog.reverse(route[0])
            return Form(hop.start, (Term(item, (hop,)),), (test._replace(term=Term(start, route[1:])),))
        if item:
            return Form(subject, (Term(item, route[:1] if on_edge else ()),), (test,))
    return None


def is_impossible(form: Form) -> bool:
    """Whether it wants one node to be two that the question names."""
    named: dict[Route, set[str]] = {}
    for term, operator, operands, _ in () if any(test.otherwise for test in form.tests) else form.tests:
        kind = term.item.holder if isinstance(term.item, Field) and term.item.unique else term.item
        if isinstance(kind, Kind) and operator == "=" and isinstance(name := operands[0], Literal):
            ids = {seed.node_id for seed in name.nodes.get(kind, (0, []))[1]}
            if ids and not term.function and named.setdefault(term.route, ids).isdisjoint(ids):
                return True
    return False


def untangled(form: Form) -> list[Form]:
    """Where it asks of an edge and wants one end to be two nodes, the forms that give each end one of them."""
    route = form.columns[0].route
    on_edge = len(route) == 1 and isinstance(holder_of(form.columns[0].item), Edges) and route[0].start is route[0].end
    if not (on_edge and len(form.tests) == 2 and form.tests[0].term.route in ((), route) and is_impossible(form)):
        return [form]
    return [
        form._replace(
            tests=tuple(t._replace(term=t.term._replace(route=end)) for t, end in zip(form.tests, ends, strict=True))
        )
        for ends in (((), route), (route, ()))
    ]


def is_plain(form: Form) -> bool:
    """Whether a walk from one name could give its answers."""
    if len(form.columns) != 1 or len(form.tests) != 1 or form.blocks or form.order or form.yes_no:
        return False
    (column,), (test,) = form.columns, form.tests
    named = isinstance(test.term.item, Kind) and test.operator == "=" and isinstance(test.operands[0], Literal)
    return named and not (column.function or test.term.function)
