"""Proposes forms for a translated SQL statement, the likeliest first. Running them tells which holds."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import islice, product

from explorer_service.reading.catalog import Edges, Field, Kind, holder_of
from explorer_service.reading.forms import AGGREGATES, Block, Form, Route, Term, Test
from explorer_service.reading.glossary import name_words
from explorer_service.reading.linking import Linked
from explorer_service.reading.literals import Literal
from graph_service.stores.sql.mapping import GraphMapping
from service_runtime.text import stem
from training.reader.constants import in_spoken_order, tests_against
from training.reader.joined import Joined, Json, UnsayableError

_OPERATORS = {"equal": "=", "not_equal": "!=", "less": "<", "at_most": "<=", "greater": ">", "at_least": ">="}
_OPERATORS |= {"contains": "contains", "starts_with": "starts", "ends_with": "ends"}
_NEGATED = {"=": "!=", "contains": "lacks", "missing": "exists"}
_COMBINED = ("union", "intersection", "difference")
_MOST_WAYS = 6


def _only(part: Json) -> tuple[str, Json]:
    return next(iter(part.items()))


def _parts(condition: Json | None, kind: str) -> list[Json]:
    if not condition:
        return []
    return (
        [p for each in condition[kind]["conditions"] for p in _parts(each, kind)] if kind in condition else [condition]
    )


def _apart(condition: Json) -> list[Json]:
    """To be in an intersection or a difference is two conditions."""
    among = condition.get("among", {})
    for kind in {"intersection", "difference"} & among.get("query", {}).keys():
        first, *others = ({"among": among | {"query": query}} for query in among["query"][kind]["queries"])
        return [first, *(each if kind == "intersection" else {"none_of": {"conditions": [each]}} for each in others)]
    return [condition]


def _sayable(*makers: Callable[[], Iterator[Form]]) -> Iterator[Form]:
    for make in makers:
        with suppress(UnsayableError):
            yield from make()


class Proposer:
    def __init__(self, linked: Linked, mapping: GraphMapping) -> None:
        self.linked, self.mapping, self.catalog = linked, mapping, linked.glossary.catalog
        self.said = {stem(token.word) for token in linked.tokens}
        self.strengths = dict(zip(linked.glossary.numbers, linked.strengths.max(axis=0), strict=True))

    def forms(self, query: Json) -> Iterator[Form]:
        """May raise UnsayableError."""
        kind = next((kind for kind in _COMBINED if kind in query), "")
        for form in self._combined(kind, query[kind]["queries"]) if kind else _Select(self, query).forms():
            blocks = tuple(block._replace(tests=in_spoken_order(block.tests)) for block in form.blocks)
            yield form._replace(tests=in_spoken_order(form.tests), blocks=blocks)

    def _combined(self, kind: str, queries: Sequence[Json]) -> Iterator[Form]:
        if len(queries) != 2 or not all("match" in query for query in queries):
            raise UnsayableError("a combination of combinations")

        def joined(follow: bool) -> Iterator[Form]:
            sides = (islice(_Select(self, query, follow).forms(), 2) for query in queries)
            for one, other in product(*sides):
                if one.subject is other.subject and other.tests and not other.blocks:
                    yield from _combinations(kind, one, other)

        yield from _sayable(lambda: joined(False), lambda: joined(True))


def _combinations(kind: str, one: Form, other: Form) -> Iterator[Form]:
    by_rows = one._replace(blocks=(*one.blocks, Block(kind, other.tests)))
    if kind == "union":
        if len(one.tests) == len(other.tests) == 1:
            yield one._replace(tests=(*one.tests, other.tests[0]._replace(otherwise=True)))
        yield by_rows
        return
    by_nodes = one._replace(blocks=(*one.blocks, Block("also" if kind == "intersection" else "without", other.tests)))
    first = one.columns[0].item
    of_subject = not isinstance(first, Field) or first.unique or any(test.term.route for test in other.tests)
    apart = not {test.term.route[:1] for test in one.tests} & {t.term.route[:1] for t in other.tests if t.term.route}
    same_field = {test.term for test in one.tests} & {test.term for test in other.tests}
    if kind == "intersection" and of_subject and apart and not same_field:
        yield one._replace(tests=(*one.tests, *other.tests))
    yield from (by_nodes, by_rows) if of_subject else (by_rows, by_nodes)


class _Select:
    """With `follow`, a first column that refers to another table makes that the subject."""

    def __init__(self, proposer: Proposer, query: Json, follow: bool = False) -> None:
        if "match" not in query:
            raise UnsayableError("a combination in a sub-query")
        self._proposer, self._query, self._follow = proposer, query, follow
        self.joined = Joined(query["match"], proposer.catalog, proposer.mapping)
        values = [column["value"] for column in query["columns"]]
        self._values = sorted(values, key=lambda value: _only(value)[0] in AGGREGATES)
        self.root = self._counted = ""

    def forms(self) -> Iterator[Form]:
        for counted in self._countable() if "'count': {" in repr(self._query) else [""]:
            self._counted = counted
            yield from _sayable(lambda: self._rooted(self.joined.node_of(self.place(self._values[0])[0])))

    def _countable(self) -> list[str]:
        """What a count of rows may count: first a table that repeats the others, and one that the question names."""
        joined, strengths = self.joined, self._proposer.strengths
        plain = {self.place(value)[0] for value in self._values if _only(value)[0] not in AGGREGATES}

        def worth(variable: str) -> float:
            if variable in joined.edges:
                edges = self._proposer.catalog.edges.get(joined.edges[variable][1].name)
                return 0.1 + float(strengths[edges]) / 2 if edges else -1
            finest = not any(hop.backward for route in joined.routes(variable).values() for hop in route)
            return float(strengths[joined.kinds[variable]]) + 0.6 * finest - (variable in plain)

        return sorted([*joined.kinds, *joined.edges], key=worth, reverse=True)[:3]

    def place(self, value: Json, follow: bool = False) -> tuple[str, str]:
        """A value's variable and key."""
        kind, part = _only(value)
        if kind == "variable":
            return str(part), ""
        if kind == "property":
            follow = follow or (self._follow and value is self._values[0])
            return self.joined.owner(part["of"], part["key"], follow)
        if kind not in AGGREGATES:
            raise UnsayableError("arithmetic")
        if kind == "count" and not part.get("distinct"):
            return self._counted, ""
        variable, key = self.place(part["of"], follow=kind == "count" and "id" in repr(part).lower())
        held = self.joined.term(self.joined.node_of(variable), variable, key).item
        return variable, "" if kind == "count" and isinstance(held, Field) and self.joined.is_key(held) else key

    def _term(self, value: Json) -> Term:
        kind = _only(value)[0]
        term = self.joined.term(self.root, *self.place(value))
        if kind == "count" and isinstance(term.item, Field):
            kind = "different"
        return term._replace(function=kind) if kind in AGGREGATES else term

    def _column(self, value: Json) -> Term:
        """A name that the question does not ask for by its column is the node."""
        term = self._term(value)
        if isinstance(term.item, Field) and not term.function and self.joined.is_name(term.item):
            own = {*map(stem, name_words(term.item))} - {*map(stem, name_words(term.item.holder))}
            if self._proposer.said.isdisjoint({*own, "name", "titl"}):
                return term._replace(item=term.item.holder)
        return term

    def _columns(self) -> tuple[Term, ...]:
        columns = tuple(dict.fromkeys(map(self._column, self._values)))
        subject = self.joined.kinds[self.root]
        everything = len(self._proposer.catalog.fields[subject])
        if len(columns) >= max(everything, 4) and not any(term.route or term.function for term in columns):
            return (Term(subject, (), "all"),)
        return columns

    def _rooted(self, root: str) -> Iterator[Form]:
        self.root, query = root, self._query
        if root not in self.joined.kinds:
            raise UnsayableError("a subject that is an edge")
        form = Form(self.joined.kinds[root], self._columns())
        if orders := query.get("order_by"):
            order, limit = self._term(orders[0]["value"]), self._limit(query.get("limit"))
            form = form._replace(order=order, descending=orders[0]["descending"], limit=limit)
        elif "limit" in query:
            raise UnsayableError("a limit with no order")
        for filled in self.conditioned(form):
            yield from self._grouped(filled)

    def conditioned(self, form: Form) -> Iterator[Form]:
        conditions = [*_parts(self._query.get("where"), "all_of"), *_parts(self._query.get("having"), "all_of")]
        conditions = [part for condition in conditions for part in _apart(condition)]
        ways = [list(islice(self._ways(condition, form), 3)) for condition in conditions]
        for chosen in islice(product(*ways), _MOST_WAYS):
            filled = form._replace(
                tests=tuple(test for way in chosen for test in way.tests),
                blocks=tuple(block for way in chosen for block in way.blocks),
            )
            for way in (way for way in chosen if way.order):
                filled = filled._replace(order=way.order, descending=way.descending, limit=1)
            yield from self._with_joins(filled)

    def _with_joins(self, form: Form) -> Iterator[Form]:
        """A table that is only joined asks that there be such a row."""
        own = form._replace(tests=tuple(test._replace(operands=()) for test in form.tests), blocks=())
        taken: list[Route] = [*(term.route for term in own.terms()), *(block.anchor for block in form.blocks)]
        idle = [leaf for leaf in self.joined.leaves(self.root) if leaf.route not in taken]
        tests = tuple(Test(leaf, "exists") for leaf in idle)
        if any(leaf.route[-1].backward or leaf.route[-1].many for leaf in idle):
            yield form._replace(tests=(*form.tests, *tests))
        yield form
        if idle:
            yield form._replace(tests=(*form.tests, *tests))

    def _grouped(self, form: Form) -> Iterator[Form]:
        yield form
        for key in self._query.get("group_by", ())[:1]:
            term = self._term(key)
            yield form._replace(group=term._replace(item=holder_of(term.item)))
            yield form._replace(group=term)

    def _limit(self, limit: int | None) -> Literal | int | None:
        spoken = [each for each in self._proposer.linked.literals if each.number == limit]
        if limit is not None and limit != 1 and not spoken:
            raise UnsayableError("a limit that is not said")
        return limit if limit in (None, 1) else spoken[0]

    def _ways(self, condition: Json, form: Form) -> Iterator[Form]:
        """Each way to say a condition, as the tests, blocks or order of a form."""
        bare = Form(form.subject, ())
        alternatives = _parts(condition, "any_of")
        if len(alternatives) > 1:
            for ways in product(*(islice(self._ways(each, form), 2) for each in alternatives)):
                if all(way.tests for way in ways):
                    tests = [test for way in ways for test in way.tests]
                    yield bare._replace(tests=(tests[0], *(test._replace(otherwise=True) for test in tests[1:])))
            return
        negated = "none_of" in condition
        kind, part = _only(condition["none_of"]["conditions"][0] if negated else condition)
        operator = _OPERATORS.get(kind, "=" if kind == "among" else kind)
        if operator in ("all_of", "any_of") or (negated and operator not in _NEGATED):
            raise UnsayableError("a nested condition")
        operator = _NEGATED[operator] if negated else operator
        left = part if kind == "missing" else part.get("left") or part["value"]
        inner = part.get("query") or part.get("right", {}).get("query")
        if inner:
            yield from _sayable(lambda: self._through_keys(left, operator, inner, bare))
            yield from _sayable(lambda: self._against_query(left, operator, inner, form))
        elif kind == "missing":
            yield bare._replace(tests=(Test(self._term(left), operator),))
        elif "property" in part.get("right", ()):
            yield bare._replace(tests=(Test(self._term(left), operator, (self._term(part["right"]),)),))
        elif kind == "among":
            either = [{"not_equal" if negated else "equal": {"left": left, "right": each}} for each in part["values"]]
            yield from () if negated else self._ways({"any_of": {"conditions": either}}, form)
        else:
            term, constants = self._term(left), [part[name] for name in ("right", "low", "high") if name in part]
            named = isinstance(term.item, Field) and self.joined.is_name(term.item)
            for test in tests_against(term, operator, constants, self._proposer.linked, named):
                yield bare._replace(tests=(test,))

    def _through_keys(self, left: Json, operator: str, query: Json, bare: Form) -> Iterator[Form]:
        """To be among the rows that refer to one's own key is to have such a neighbour."""
        inner = _Select(self._proposer, query)
        if operator not in ("=", "!=") or query.keys() & {"limit", "having"} or "property" not in inner._values[0]:
            return
        follow = inner.joined.kinds.get(inner.place(inner._values[0])[0]) is not self.joined.kinds.get(
            self.place(left)[0]
        )
        (here, key), (inner.root, other) = self.place(left, follow), inner.place(inner._values[0], follow)
        kind = self.joined.kinds.get(here)
        if kind is None or kind is not inner.joined.kinds.get(inner.root) or key != other:
            return
        anchor, held = self.joined.routes(self.root).get(here, ()), self._proposer.catalog.fields[kind].get(key)
        for form in inner.conditioned(Form(kind, ())) if held and (held.unique or follow) else ():
            if form.tests and not form.blocks and operator == "=":
                moved = (
                    test._replace(term=test.term._replace(route=(*anchor, *test.term.route))) for test in form.tests
                )
                yield bare._replace(tests=tuple(moved))
            if form.tests and not form.blocks:
                yield bare._replace(blocks=(Block("also" if operator == "=" else "without", form.tests, anchor),))

    def _against_query(self, left: Json, operator: str, query: Json, form: Form) -> Iterator[Form]:
        term, bare = self._term(left), Form(form.subject, ())
        for inner in islice(_Select(self._proposer, query).forms(), 2):
            column = inner.columns[0]
            if inner.order == column and inner.limit == 1:
                column = column._replace(function="greatest" if inner.descending else "least")
                inner = inner._replace(columns=(column,), order=None, descending=False, limit=None)
            extreme = column.function in ("least", "greatest") and column.item is term.item
            if extreme and operator == "=" and not (form.order or any(each.aggregated for each in form.columns)):
                yield bare._replace(order=term, descending=column.function == "greatest")
            if not (inner.order or inner.blocks or isinstance(column.item, Edges | Kind)):
                yield bare._replace(tests=(Test(term, operator, (inner,)),))
