"""A whole form as a query: its columns, groups and order."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime

from explorer_service.reading.catalog import Catalog, Field, Kind
from explorer_service.reading.grammar import forms
from explorer_service.reading.grammar.compiling.parts import Json, all_of, any_of, compared, constant, window
from explorer_service.reading.grammar.compiling.patterns import Pattern
from explorer_service.reading.grammar.compiling.values import Values, adds_up
from explorer_service.reading.grammar.forms import (
    Aggregate,
    Block,
    Condition,
    Figure,
    Form,
    Path,
    Per,
    Ref,
    Term,
    Test,
    UnsayableError,
    clauses,
    find,
    is_aggregated,
)


def shown_columns(form: Form, catalog: Catalog) -> list[Term]:
    """A ranking shows the figure that it is ranked by, and what it is ranked within."""
    columns = [Ref(each) for each in catalog.fields[form.subject].values() if form.everything and not each.guarded]
    figure = form.order if form.limit or is_aggregated(form.order) else None
    return list(dict.fromkeys(filter(None, (form.within, *(columns or form.columns), figure))))


def is_of_groups_that_pass(form: Form) -> bool:
    """As in "how many customers have over five orders"."""
    passing = form.group is not None and any(map(is_aggregated, form.tests))
    return passing and not form.order and all(map(is_aggregated, form.columns))


class Compiler:
    def __init__(self, catalog: Catalog, now: datetime) -> None:
        self._catalog, self._now = catalog, now
        self._names: set[str] = set()

    def query(self, form: Form, inner: bool = False) -> Json:
        if form.path:
            return _path(form.path, self._catalog.anything)
        of_rows = [each for each in form.tests if isinstance(each, Block) and each.kind in forms.ROW_BLOCKS]
        columns = form.columns if inner else shown_columns(form, self._catalog)
        query = self._select(replace(form, tests=tuple(t for t in form.tests if t not in of_rows)), columns)
        for block in of_rows:
            queries = [query, self._select(replace(form, tests=block.tests), columns)]
            query = {block.kind.replace("except", "difference"): {"queries": queries}}
        return query

    def _select(self, form: Form, columns: Sequence[Term]) -> Json:
        per = columns[-1]
        if isinstance(per, Per) and not (form.order or (per.function == "mean" and adds_up(per, self._catalog))):
            return self._of_each(form, columns[:-1], per)
        if form.group and is_of_groups_that_pass(form):
            passing = Test(form.group, "=", (replace(form, columns=(form.group,), group=None),))
            form = replace(form, tests=(*(each for each in form.tests if not is_aggregated(each)), passing), group=None)
        pattern = Pattern.of(form.subject, self._names)
        values = Values(pattern, self._catalog, self._now, lambda inner: self.query(inner, inner=True))
        tested = [clause for clause in clauses(form.tests) if is_aggregated(clause[0])]
        terms = [*([] if form.yes_no else columns), *filter(None, [form.order, form.group, form.within])]
        figures = [part for part in (*terms, *(test for clause in tested for test in clause)) if is_aggregated(part)]
        keys = [term for term in terms if not is_aggregated(term)]
        keys += [Ref(form.subject)] * (bool(figures) and _is_for_each_subject(form, figures, self._catalog))
        values.keys = [values.value(key) for key in keys]
        times = [key for key in keys if _is_time(key)]
        values.timeline = values.value((times or keys)[0]) if keys else None
        self._match(form, values, keys, figures)
        query: Json = {"match": pattern.match(), "yes_no": form.yes_no}
        if figures or not form.yes_no:
            shown = [values.value(column) for column in columns if not form.yes_no] or [{"count": {}}]
            query["columns"] = [{"value": column} for column in shown]
            query["group_by"] = _once([key for key in values.keys if key not in shown]) if figures else []
            query["distinct"] = not figures and form.limit in (None, "one")
            query |= _shape(form, values, tested, times if figures else [])
        return query | {"where": all_of(pattern.tests)}

    def _match(self, form: Form, values: Values, keys: Sequence[Term], figures: Sequence[forms.Part]) -> None:
        """Adds the steps that the figures need, and then the tests of rows."""
        pattern = values.pattern
        routes = [ref.route for figure in figures for ref in _measured(figure)]
        pattern.optional = _keeps_the_empty(form, keys, figures, routes)
        for route in routes:
            pattern.node(route)
        pattern.optional = False
        # A join repeats rows, which would change what the first few are, and slows a sum.
        repeats_matter = form.limit not in (None, "one") or not _only_counts(figures)
        apart: list[Condition] = []
        for clause in (clause for clause in clauses(form.tests) if not is_aggregated(clause[0])):
            own = [clause[0].anchor] if isinstance(clause[0], Block) else _routes(clause)
            if branch := next(filter(None, map(pattern.branch, own)), None):
                values.narrowing[branch] = (*values.narrowing.get(branch, ()), *clause)
            elif repeats_matter and any(move.many for route in own for move in pattern.unknown(route)):
                apart += clause
            else:
                values.require([clause])
        pattern.tests.append(values.holds(tuple(apart)))

    def _of_each(self, form: Form, keys: Sequence[Term], per: Per) -> Json:
        if any(map(is_aggregated, keys)):
            raise UnsayableError("an aggregate of aggregates beside other figures")
        rows = self._select(replace(form, columns=(*keys, per.measure), group=per.key), [*keys, per.measure])
        for number, column in enumerate(rows["columns"]):
            column["name"] = f"column {number}"
        *plain, measure = ({"property": {"of": "each", "key": column["name"]}} for column in rows["columns"])
        columns = [{"value": value} for value in (*plain, {per.function: {"of": measure}})]
        return {"match": {"sources": [{"name": "each", "query": rows}]}, "columns": columns}


def _once(values: Sequence[Json]) -> list[Json]:
    return [value for number, value in enumerate(values) if value not in values[:number]]


def _routes(conditions: Sequence[forms.Part]) -> list[forms.Route]:
    return [ref.route for each in conditions for ref in find(each, Ref, own=True)]


def _measured(figure: forms.Part) -> list[Ref]:
    keys = [per.key for per in find(figure, Per, own=True)]
    return [*keys, *(ref for aggregate in find(figure, Aggregate, own=True) for ref in find(aggregate, Ref))]


def _only_counts(figures: Sequence[forms.Part]) -> bool:
    aggregates = (each for figure in figures for each in find(figure, Aggregate, own=True))
    return all(each.function in ("count", "different") for each in aggregates)


def _is_time(term: Term) -> bool:
    return (
        isinstance(term, Ref) and isinstance(term.item, Field) and (term.item.type == "date" or term.item.holds_years)
    )


def _is_for_each_subject(form: Form, figures: Sequence[forms.Part], catalog: Catalog) -> bool:
    """Whether a field that tells the subjects apart stands for them, so that namesakes stay apart."""
    first = form.columns[0]
    if form.group or form.yes_no or not isinstance(first, Ref) or first.route or first.part:
        return False
    if form.everything:
        return True
    held = first.item
    # Many subjects may share one column of a key that has several.
    is_shared = isinstance(held, Field) and held.is_key and held is not catalog.key_field(form.subject)
    tells_apart = isinstance(held, Field) and (held.unique or held.is_name) and not is_shared
    return tells_apart and all(ref.route for figure in figures for ref in _measured(figure))


def _keeps_the_empty(
    form: Form, keys: Sequence[Term], figures: Sequence[forms.Part], routes: list[forms.Route]
) -> bool:
    """Whether a subject with nothing to aggregate stays: a count for each thing includes those with 0."""
    needed = {route[:length] for route in ((), *_routes(keys)) for length in range(len(route) + 1)}
    branches = {next(r[:n] for n in range(len(r) + 1) if r[:n] not in needed) for r in routes if r not in needed}
    if len({branch for branch in branches if branch[-1].many}) > 1:
        return True
    if Ref(form.subject) not in keys or not _only_counts(figures) or any(move.many for r in needed for move in r):
        return False
    plain = not any(find_any for figure in figures for find_any in (*find(figure, Figure), *find(figure, Per)))
    # These could only come last, or fail the test.
    last = form.descending and form.limit and is_aggregated(form.order)
    failing = any(
        isinstance(each, Test) and each.operator in (">", ">=") and "average" not in each.operands for each in figures
    )
    return plain and not (last or failing)


def _is_windowed(test: Test) -> bool:
    figures = find(test.term, Figure)
    return "average" in test.operands or any(
        f.kind in forms.SERIES or (f.kind, f.tests) == ("share", ()) for f in figures
    )


def _shape(form: Form, values: Values, tested: Sequence[Sequence[Condition]], times: Sequence[Term]) -> Json:
    having: list[Json | None] = []
    qualify: list[Json | None] = []
    for clause in tested:
        tests = [test for test in clause if isinstance(test, Test)]
        (qualify if any(map(_is_windowed, tests)) else having).append(any_of([values.test(test) for test in tests]))
    order: list[Json] = [{"value": values.value(time)} for time in times[:1]]
    shape: Json = {}
    if form.order:
        order = [{"value": values.value(form.order), "descending": form.descending}]
    if form.limit:
        number = None if isinstance(form.limit, str) else form.limit.number
        place, is_nth = (int(number.value), number.ordinal) if number else (1, False)
        if form.within:
            rank = window("dense_rank" if is_nth else "rank", None, order, [values.value(form.within)])
            qualify.append(compared(rank, "=" if is_nth else "<=", constant(place)))
            order = [{"value": values.value(form.within)}, *order]
        else:
            shape = {"offset": place - 1, "limit": 1} if is_nth else {"limit": place}
    return shape | {"having": all_of(having), "qualify": all_of(qualify), "order_by": order}


def _path(path: Path, anything: Kind) -> Json:
    # No node has a name that the graph lacks as its id, so such a path is empty.
    start, *end = ([seed.node_id for seed in each.seeds(anything)] or [each.text] for each in path.ends)
    types = [relation.name for relation in path.types]
    if end:
        ends = {"start_ids": start, "end_ids": end[0]}
        return {"shortest_paths": ends | {"types": types, "directed": path.directed, "length": path.kind == "distance"}}
    step = {"start": "node", "end": "other", "types": types, "either_way": True, "edge": "link"}
    headings = {"from": "src", "relation": "relation", "to": "dst"}
    return {
        "match": {"nodes": [{"name": "node", "ids": start}, {"name": "other"}], "steps": [step]},
        "columns": [{"name": heading, "value": {part: "link"}} for heading, part in headings.items()],
    }
