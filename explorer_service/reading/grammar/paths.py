"""The form of a plain path: some steps from a named node, and perhaps a property at their end."""

from collections.abc import Collection, Sequence

from explorer_service.reading.catalog import Catalog, Field, Holder, Kind
from explorer_service.reading.grammar.forms import (
    Aggregate,
    Arithmetic,
    Form,
    Move,
    Ref,
    Route,
    Test,
    clauses,
    field_of,
    find,
)
from explorer_service.reading.linking.literals import Literal
from jev_graph import Seed, Step

_MOST_ROUTES = 16


def form_of_path(
    catalog: Catalog,
    literals: Sequence[Literal],
    seed: Seed,
    steps: Sequence[Step],
    key: str = "",
    on_edge: bool = False,
    labels: Collection[str] = (),
) -> Form | None:
    """`labels` are some that its end has. None if the question does not name the seed, or the catalog lacks a part."""
    kinds = catalog.kinds.values()
    named = [
        (each, kind) for each in literals for kind in kinds if seed.node_id in (s.node_id for s in each.seeds(kind))
    ]
    if not named:
        return None
    literal, start = min(named, key=lambda each: not each[1].name)
    routes: list[tuple[Route, Kind]] = [((), start)]
    for step in steps:
        hops = [hop for hop in catalog.hops if hop.relation.name == step.type and hop.step == step]
        routes = [
            ((Move(catalog.reverse(h)), *route), h.end) for route, here in routes for h in hops if h.start is here
        ]
        del routes[_MOST_ROUTES:]
    for route, subject in sorted(routes, key=lambda each: each[1].name not in labels):
        holder: Holder = route[0].hop.relation if on_edge else subject
        item = catalog.fields[holder].get(key) if key else holder
        if item and on_edge and route[0].hop.backward:
            # A form starts at its edge's source.
            hop = catalog.reverse(route[0].hop)
            return Form(hop.start, (Ref(item, (Move(hop),)),), (Test(Ref(start, route[1:]), "=", (literal,)),))
        if item:
            return Form(
                subject, (Ref(item, route[:1] if on_edge else ()),), (Test(Ref(start, route), "=", (literal,)),)
            )
    return None


def is_impossible(form: Form) -> bool:
    """Whether it wants one thing to be two that the question names."""
    wanted: dict[tuple[Route, object], set[object]] = {}
    for test, *others in clauses(form.tests):
        if isinstance(test, Test) and isinstance(ref := test.term, Ref) and test.operator == "=" and not others:
            match = test.operands[0].matches.get(ref.item) if isinstance(test.operands[0], Literal) else None
            own: set[object] = {*match.values, *(seed.node_id for seed in match.seeds)} if match else set()
            is_list = isinstance(ref.item, Field) and ref.item.lists
            if own and not is_list and wanted.setdefault((ref.route, ref.item), own).isdisjoint(own):
                return True
    return False


def is_idle(form: Form) -> bool:
    """Whether it sets a thing against itself, as "salary - salary" and a loop do, or adds up rows' own numbers."""
    if form.path:
        return len({*form.path.ends}) < len(form.path.ends)
    added = (field_of(each.of) for each in find(form, Aggregate) if each.function == "sum")
    if any(each and each.numbers_its_rows for each in added):
        return True
    sums = ([*find(each, Ref)] for each in find(form, Arithmetic) if not any(find(each, Aggregate)))
    return any(refs[1:] and len({*refs}) == 1 for refs in sums) or any(t.term in t.operands for t in find(form, Test))


def is_plain(form: Form) -> bool:
    """Whether a walk from one name could give its answers."""
    if len(form.columns) != 1 or len(form.tests) != 1 or form.order or form.yes_no:
        return False
    (column,), (test,) = form.columns, form.tests
    if not (isinstance(column, Ref) and isinstance(test, Test) and isinstance(test.term, Ref)):
        return False
    return isinstance(test.term.item, Kind) and test.operator == "=" and isinstance(test.operands[0], Literal)
