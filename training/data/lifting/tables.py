"""A whole query as a form."""

from collections.abc import Sequence
from dataclasses import replace

from explorer_service.reading.catalog import Field, Kind
from explorer_service.reading.grammar.compiling.parts import Json, all_of
from explorer_service.reading.grammar.forms import (
    Aggregate,
    Block,
    Converted,
    Figure,
    Form,
    Ref,
    Term,
    Test,
    find,
    is_aggregated,
    rewritten,
    type_of,
)
from explorer_service.reading.linking.literals import Literal, words_in
from training.data.lifting.matches import Matches
from training.data.lifting.setting import Setting
from training.data.lifting.shapes import aggregates, is_truth, joined, mapped, number_in, only, simplified, within
from training.data.lifting.terms import unsayable

_COMBINED = {"union": "union", "intersection": "intersection", "difference": "except"}
_FEWEST_OF_EVERYTHING = 4


def lift(query: Json, setting: Setting) -> Form:
    query = simplified(query)
    if kind := next((kind for kind in _COMBINED if kind in query), ""):
        return _combined(_COMBINED[kind], query[kind]["queries"], setting)
    return _select(query, setting, {})


def _select(query: Json, setting: Setting, outer: dict[str, Kind], inner: bool = False) -> Form:
    if "match" not in query:
        unsayable("a combination in a sub-query")
    if not query["match"].get("nodes") and len(sources := query["match"].get("sources", ())) == 1:
        return _of_source(query, sources[0], setting, outer, inner)
    return _Select(query, setting, outer, inner).form()


def _of_source(query: Json, source: Json, setting: Setting, outer: dict[str, Kind], is_inner: bool) -> Form:
    """A query of another's rows, as one query."""
    rows = source["query"]
    cells = {
        column.get("name"): column["value"]
        for column in rows.get("columns") or unsayable("a combination in a sub-query")
    }

    def inlined(part: Json) -> Json:
        is_cell = part.keys() == {"property"} and part["property"]["of"] == source["name"]
        return cells[part["property"]["key"]] if is_cell else part

    own = mapped({key: value for key, value in query.items() if key != "match"}, inlined)
    is_grouped, tests = (
        bool(rows.get("group_by") or rows.get("having") or aggregates(rows["columns"])),
        joined(own.get("where")),
    )
    late = "qualify" if any(key == "window" for key, _ in within(tests)) else "having" if aggregates(tests) else "where"
    merged = rows | own | {"where": rows.get("where"), late: all_of([rows.get(late), *tests])}
    keys = [*rows.get("group_by", ()), *(value for value in cells.values() if not aggregates(value))]
    if not aggregates(query["columns"]):
        return _select(merged | ({"group_by": keys} if is_grouped else {}), setting, outer, is_inner)
    if "limit" in rows:
        unsayable("an aggregate of the first few")
    *plain, last = own["columns"]
    function, part = only(last["value"])
    if not is_grouped:
        distinct = (
            {function: {"of": part.get("of", keys[0]), "distinct": True}} if rows.get("distinct") else last["value"]
        )
        return _select(merged | {"columns": [*plain, {"value": distinct}]}, setting, outer, is_inner)
    keys = [key for key in keys if key not in [each["value"] for each in plain]] or unsayable("an aggregate of one row")
    key = next((key for key in keys if "variable" in key), keys[0])
    if function == "count":
        counted = {
            "columns": [{"value": {"count": {"of": key, "distinct": True}}}],
            "group_by": [key] * bool(merged.get("having")),
        }
        return _select(merged | counted, setting, outer, is_inner)
    if function not in ("mean", "median", "least", "greatest") or merged.get("having"):
        unsayable("an aggregate of aggregates")
    each = {"per": {"function": function, "key": key, "measure": part["of"]}}

    def with_per(value: Json) -> Json:
        return each if value == last["value"] else value

    return _select(mapped(merged | {"group_by": []}, with_per), setting, outer, is_inner)


def _combined(kind: str, queries: Sequence[Json], setting: Setting) -> Form:
    if len(queries) != 2:
        unsayable("a combination of combinations")
    one, other = (_select(query, setting, {}) for query in queries)
    if one.subject is not other.subject or not other.tests or len(one.columns) != len(other.columns):
        unsayable("a combination of unlike tables")
    one = replace(one, group=one.group or other.group)
    by_rows = replace(one, tests=(*one.tests, Block(kind, other.tests)))
    if kind == "union":
        last = other.tests[0]
        is_pair = len(one.tests) == len(other.tests) == 1 and isinstance(last, Test) and isinstance(one.tests[0], Test)
        either = (
            [replace(one, tests=(*one.tests, replace(last, otherwise=True)))]
            if is_pair and isinstance(last, Test)
            else []
        )
        return setting.either("combination", [*either, by_rows])
    by_nodes = replace(one, tests=(*one.tests, Block("also" if kind == "intersection" else "without", other.tests)))
    first, theirs = one.columns[0], [ref for test in other.tests for ref in find(test, Ref)]
    of_subject = not (isinstance(first, Ref) and isinstance(first.item, Field)) or first.item.unique
    ours = [ref for test in one.tests for ref in find(test, Ref)]
    clash = {ref.route[:1] or ref for ref in ours} & {ref.route[:1] or ref for ref in theirs}
    together = [replace(one, tests=(*one.tests, *other.tests))] * (kind == "intersection" and of_subject and not clash)
    ways = [by_nodes, by_rows] if of_subject and not any(map(is_aggregated, other.tests)) else [by_rows, by_nodes]
    return setting.either("combination", [*together, *ways])


class _Select(Matches):
    def inner(self, query: Json) -> Form:
        return _select(query, self.setting, self.outer | self.variables.kinds, inner=True)

    def _columns(self, values: Sequence[Json]) -> list[Term]:
        terms = list(dict.fromkeys(map(self.term, values)))
        counts_itself = any(
            isinstance(each, Aggregate) and isinstance(each.of, Ref) and self.places.get(each.of) in self.shown
            for each in self._figures()
        )
        for place, term in enumerate(terms):
            if isinstance(term, Ref) and isinstance(term.item, Field) and not counts_itself and not self._is_inner:
                terms[place] = self.as_node(
                    term,
                    by_key=not self.setting.names_column(term.item)
                    or ("." in self.places[term] and self.setting.marked),
                )
        for name in {self.places[term] for term in terms if isinstance(term, Ref)} & self.variables.kinds.keys():
            parts = [self.ref(name, each.name) for each in self.catalog.name_fields(self.variables.kinds[name])]
            said = {token.word for token in self.setting.linked.tokens}
            if (
                parts[1:]
                and all(part in terms for part in parts)
                and (self.setting.marked or said.isdisjoint({"name", "names"}))
            ):
                self.setting.rough = True
                terms = [self.ref(name) if term in parts else term for term in terms]
        return sorted(dict.fromkeys(terms), key=is_aggregated)

    def _figures(self) -> list[Term]:
        values = [each["value"] for each in (*self._query.get("columns", ()), *self._query.get("order_by", ()))]
        values += (compared[0] for test in joined(self._query.get("having")) if (compared := self._compared(test)))
        return [self.term(value) for value in values if aggregates(value)]

    def _start_at(self, first: Term) -> None:
        name = self.places[next(find(first, Ref))]
        step = self.variables.edge(name)
        self.root = step["end" if step.get("backward") else "start"] if step and step.get("types") else name
        if step and not step.get("types"):
            self.root = next(
                step[end]
                for end in ("start", "end")
                if self.variables.kinds[step[end]] is not self.catalog.anything or end == "end"
            )
        self.places.clear()

    def form(self) -> Form:
        query = self._query
        values = [column["value"] for column in query["columns"]]
        if is_truth(values[0]) or query.get("yes_no"):
            return self._yes_or_no(values[0])
        self.shown = {
            self.places[ref]
            for v in values
            if not aggregates(v) and "per" not in v and "query" not in v
            for ref in find(self.term(v), Ref)
            if ref in self.places
        }
        self.shown |= {
            self.places[key] for value in query.get("group_by", ()) if isinstance(key := self.term(value), Ref)
        }
        # The subject is that of the first column that stays, so the shape is worked out from each end in turn.
        self._start_at(self._shaped(values).columns[0])
        form = self._shaped(values)
        own = [each for each in self.catalog.fields[form.subject].values() if not each.computed]
        shown = {ref.item for value in values if "property" in value for ref in find(self.term(value), Ref)}
        if len(values) >= _FEWEST_OF_EVERYTHING and shown.issuperset(own) and not self._figures():
            self.setting.rough = True
            form = replace(form, columns=(Ref(form.subject),), everything=True)
            self.variables.steps = [step for step in self.variables.steps if not step.get("implied")]
            self.variables.kinds = {name: kind for name, kind in self.variables.kinds.items() if "." not in name}
        form = replace(form, tests=self.own_tests([*form.columns, *filter(None, (form.order, form.within))]))
        if self._ranking:
            form = replace(form, order=self._ranking[0], descending=self._ranking[1], limit="one")
        if len(form.columns) == 1 and isinstance(alone := form.columns[0], Figure) and alone.kind == "only":
            form = replace(form, columns=(alone.measure,), tests=self.in_spoken_order([*form.tests, *alone.tests]))
        return self._with_shares(self._grouped(form))

    def _yes_or_no(self, value: Json) -> Form:
        test = value["cases"]["cases"][0]["when"] if is_truth(value) else None
        left, operator, right = (self._compared(test) if test else None) or ({}, "", {})
        if test and not ("count" in left and (operator, number_in(right)) in ((">", 0), (">=", 1))):
            self._tests += joined(test)
        named = {
            self.places[ref]: self.setting.place(each)
            for each in self.conditions(list(self._tests))
            for ref in find(each, Ref, own=True)
            if self.places.get(ref) in self.variables.kinds
        }
        self.root = min(named, key=lambda name: named[name] or 0, default=self.root)
        self._merged.clear()
        subject = self.ref(self.root)
        return Form(self.variables.kinds[self.root], (subject,), self.own_tests([subject]), yes_no=True)

    def _shaped(self, values: Sequence[Json]) -> Form:
        query, columns = self._query, self._columns(values)
        form = Form(self.variables.kinds[self.root], tuple(columns))
        orders, limit, place = query.get("order_by", ()), query.get("limit"), query.get("offset", 0) + 1
        if "limit_said" in query:
            words = words_in(self.setting.linked.tokens, *query["limit_said"])
            limit = next(
                int(each.number.value) for each in self.setting.linked.literals if each.number and each.words == words
            )
        ranked = next(filter(None, map(self._compared, joined(query.get("qualify")))), None)
        if ranked:
            window = ranked[0].get("window") or unsayable("a test of a computed window")
            orders, number = window.get("order_by") or unsayable("a window"), int(number_in(ranked[2]) or 0)
            limit, place = (1, number) if ranked[1] == "=" else (number - (ranked[1] == "<"), 1)
            keys = [self.as_node(self.term(key)) for key in window.get("partition_by", ())]
            form = replace(form, within=keys[0] if keys and isinstance(keys[0], Ref) else None)
        if not orders:
            return (
                unsayable("a limit with no order")
                if limit and not self._is_inner and not self._figures() and limit > 1
                else form
            )
        order = self.term(orders[0]["value"])
        order = order.term if isinstance(order, Converted) else order
        order = self.as_node(order, by_key=False) if self.as_node(order, by_key=False) in columns else order
        descending = bool(orders[0].get("descending"))
        if not limit and not descending and order in columns and type_of(order) == "period":
            return form
        form = replace(form, order=order, descending=descending, limit=self._limit(limit, place))
        if (
            form.limit == "one"
            and columns == [order]
            and not (is_aggregated(order) or form.within or type_of(order) == "node")
        ):
            return Form(form.subject, (Aggregate("greatest" if descending else "least", order),))
        implied = [form.within, order if limit or is_aggregated(order) else None]
        return replace(form, columns=tuple(each for each in columns if each not in implied) or tuple(columns))

    def _limit(self, limit: int | None, place: int) -> Literal | str | None:
        if limit is None or limit == 1 == place:
            return "one" if limit else None
        if place > 1 and limit > 1:
            unsayable("several rows after the first")
        said = [each for each in self.setting.linked.literals if each.number and each.number.value == max(limit, place)]
        fitting = [each for each in said if each.number and each.number.ordinal == (place > 1)]
        return min(fitting, key=lambda each: each.inherited) if fitting else unsayable("a limit that is not said")

    def _grouped(self, form: Form) -> Form:
        figures = [each for each in (*form.columns, form.order, *form.tests) if each and is_aggregated(each)]
        plain = [each for each in (*form.columns, form.within, form.order) if isinstance(each, Ref)]
        grouped = [self.as_node(self.term(key)) for key in self._query.get("group_by", ())] if figures else []
        keys = [key for key in grouped if isinstance(key, Ref) and key not in plain]
        nodes = [ref.route for ref in plain if type_of(ref) == "node"]
        keys = [
            key
            for key in keys
            if not any(key.route[: len(r)] == r and not any(m.many for m in key.route[len(r) :]) for r in nodes)
        ]
        keys.sort(key=lambda key: type_of(key) != "node")
        first = form.columns[0]
        if (
            not (keys or self._query.get("having"))
            and all(map(is_aggregated, form.columns))
            and any(map(is_aggregated, form.tests))
        ):
            return replace(form, group=Ref(form.subject))
        tells_apart = (
            isinstance(first, Ref) and isinstance(first.item, Field) and (first.item.unique or first.item.is_name)
        )
        if not keys or (tells_apart and keys[0] == Ref(form.subject)):
            return form
        return replace(form, group=keys[0])

    def _with_shares(self, form: Form) -> Form:
        """A share of what a sub-query gives is that of each row, or with no rows, that of the form's tests."""
        shares = [each for each in find(form, Figure, own=True) if each.kind == "share of all"]
        if not shares:
            return form
        if not all(map(is_aggregated, form.columns)) and form.tests:
            unsayable("a share of another query")
        tests = () if not all(map(is_aggregated, form.columns)) else form.tests
        return rewritten(
            replace(form, tests=()), lambda part: Figure("share", part.measure, tests) if part in shares else part
        )
